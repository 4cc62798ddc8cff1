"""The ADK plugin that records runs, and the format that it writes."""

import logging
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adk_inspect.recorder.plugin import InvocationRecorder

__all__ = ["InvocationRecorder"]

logger = logging.getLogger(__name__)


def __getattr__(name: str) -> Any:
    # Functions and the Pulumi program import the row schema, and must not import google-adk.
    if name == "InvocationRecorder":
        from adk_inspect.recorder.plugin import InvocationRecorder

        return InvocationRecorder
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
