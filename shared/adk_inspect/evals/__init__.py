"""Runs an exported conversation under `adk eval`, with no live tool."""

from adk_inspect.evals.metrics import expected_writes, no_problems
from adk_inspect.evals.recorded_tools import RecordedTools, recorded_app

__all__ = ["RecordedTools", "expected_writes", "no_problems", "recorded_app"]
