"""The handlers: one module for each function that answers HTTP requests."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adk_inspect.pipeline.route import Function

# Each is a module here with a FUNCTION, and a folder in functions/.
NAMES = (
    "sessions",
    "timeline",
    "state",
    "artifacts_list",
    "artifact_download",
    "traces",
    "verdicts",
    "dashboards",
    "break_glass",
    "audit",
    "ui",
)


def all_functions() -> "list[Function]":
    return [import_module(f"{__name__}.{name}").FUNCTION for name in NAMES]
