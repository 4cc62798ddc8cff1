"""Every function that answers HTTP requests."""

from importlib import import_module

from adk_inspect.endpoints.route import Function

# Each is a module here with a FUNCTION, and a folder in functions/.
NAMES = (
    "sessions",
    "timeline",
    "state",
    "artifacts_list",
    "artifact_download",
    "traces",
    "dashboards",
    "break_glass",
    "audit",
    "ui",
)


def all_functions() -> list[Function]:
    return [import_module(f"adk_inspect.endpoints.{name}").FUNCTION for name in NAMES]
