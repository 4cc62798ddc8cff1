"""The released import path of the rule that the recorder takes."""

from adk_inspect.adk.results import ToolErrorRule

__all__ = ["ToolErrorRule"]
