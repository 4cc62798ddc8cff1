"""Whether a tool's result is a failure. ADK has no flag for it, only people's conventions."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import Any

from adk_inspect.adk.results import NO_ERROR, STATUS_KEYS, Layer, layers, reads_as_failure

REFUSALS = ("declined", "rejected", "denied", "refused")
_ABOUT_THE_CALL = frozenset({*STATUS_KEYS, "message", "detail", "details"})


@dataclass(frozen=True)
class ToolErrorRule:
    """A result failed if any of these holds for it, or for the value that it wraps.

    Args:
        keys: It has a value under one of these.
        statuses: Its `status` is one of these, or an HTTP error.
        flags: One of these is false.
        phrases: It is text that begins with one of these, or in a usual way such as `Error:`.
        tools: Rules that take this one's place for single tools.
    """

    keys: tuple[str, ...] = (
        *("error", "isError", "is_error", "error_details", "errors", "exception"),
        *("error_message", "errorMessage", "error_msg", "error_code", "errorCode"),
    )
    statuses: tuple[str, ...] = (
        *("error", "failed", "failure", "fail", "timeout", "not_found"),
        *REFUSALS,
    )
    flags: tuple[str, ...] = ("success", "succeeded", "successful", "ok", "is_success", "approved")
    phrases: tuple[str, ...] = ()
    tools: Mapping[str, "ToolErrorRule"] = field(default_factory=dict, hash=False)

    def failed(self, response: object, tool: str = "", own: Container[str] = ()) -> bool:
        """`own` are the statuses and flags that would be the record's, and not the call's."""
        rule = self.tools.get(tool, self)
        if (rule.statuses, rule.flags) != (self.statuses, self.flags):
            own = ()  # the operator has said what this tool's statuses mean
        return any(rule._layer_failed(layer, own) for layer in layers(response))

    def _layer_failed(self, layer: Layer, own: Container[str]) -> bool:
        if isinstance(layer, str):
            phrases = tuple(phrase.casefold() for phrase in self.phrases)
            start = layer[:300].strip().casefold()
            is_refusal = start in REFUSALS and start not in own and self._is_bad(start)
            return is_refusal or start.startswith(phrases) or reads_as_failure(layer)
        if any(_tells_of_error(key, layer[key]) for key in layer.keys() & self.keys):
            return True
        signs = {k for k in layer.keys() & self.flags if layer[k] in (False, "false", "False")}
        signs.update(str(s).lower() for k in STATUS_KEYS if self._is_bad(s := layer.get(k)))
        return any(sign not in own for sign in signs) or bool(signs and _is_only_a_message(layer))

    def _is_bad(self, status: object) -> bool:
        if isinstance(status, str):
            return status.lower() in map(str.lower, self.statuses)
        return bool(self.statuses) and isinstance(status, int | float) and 400 <= status < 600


def _tells_of_error(key: str, value: object) -> bool:
    if isinstance(value, str):
        return not NO_ERROR.fullmatch(value[:30])
    return bool(value) and not (key == "errors" and isinstance(value, int))  # a report's count


def _is_only_a_message(values: Mapping[str, Any]) -> bool:
    """A failure that comes with nothing else has no record to be about."""
    return values.get("status") == "failed" and len(values) > 1 and values.keys() <= _ABOUT_THE_CALL
