"""Whether a tool's result is a failure. ADK has no flag for it, only people's conventions."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from adk_inspect.adk.results import (
    NO_ERROR,
    REFUSALS,
    STATUS_KEYS,
    Layer,
    layers,
    plain_key,
    reads_as_failure,
    refusal_in,
    says_success,
)

_STATUS_KEYS = frozenset(map(plain_key, STATUS_KEYS))
_ABOUT_THE_CALL = _STATUS_KEYS | {"message", "detail", "details", "code"}
_HTTP_ERROR = re.compile(r"[45]\d\d")


@dataclass(frozen=True)
class ToolErrorRule:
    """A result failed if any of these holds for it, or for the value that it wraps.

    A key matches in any case and style, so `is_error` also stands for `isError`.

    Args:
        keys: It has a value under one of these.
        statuses: Its `status` is one of these, or an HTTP error.
        flags: One of these is false.
        phrases: It is text that begins with one of these, or in a usual way such as `Error:`.
        tools: Rules that take this one's place for single tools.
    """

    keys: tuple[str, ...] = (
        *("error", "is_error", "error_details", "errors", "exception"),
        *("error_message", "error_messages", "error_msg", "error_code"),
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
            is_refusal = (word := refusal_in(layer)) and word not in own and self._is_bad(word)
            is_listed = layer[:300].strip().casefold().startswith(phrases)
            return is_refusal or is_listed or reads_as_failure(layer)
        values = {plain_key(key): value for key, value in layer.items()}
        keys, flags = (values.keys() & map(plain_key, some) for some in (self.keys, self.flags))
        statuses = [values[key] for key in values.keys() & _STATUS_KEYS]
        if says_success(layer):
            keys.discard("errorcode")  # some services send one with every answer
        if any(_tells_of_error(key, values[key]) for key in keys):
            return True
        # With nothing else in it, it has no record to be about.
        if self.statuses and _ABOUT_THE_CALL.issuperset(k for k, v in values.items() if v):
            message = values.get("message")
            if len(values) > 1 and (
                values.get("status") == "failed" or values.get("status") is False
            ):
                return True
            if not says_success(layer) and isinstance(message, str) and reads_as_failure(message):
                return True
            statuses.append(values.get("code") if message else None)
        signs = {key for key in flags if values[key] in (False, "false", "False")}
        signs.update(str(status).lower() for status in statuses if self._is_bad(status))
        return any(sign not in own for sign in signs)

    def _is_bad(self, status: object) -> bool:
        if isinstance(status, str) and not _HTTP_ERROR.fullmatch(status):
            return status.lower() in map(str.lower, self.statuses)
        is_code = isinstance(status, str) or (
            isinstance(status, int | float) and 400 <= status < 600
        )
        return bool(self.statuses) and is_code


def _tells_of_error(key: str, value: object) -> bool:
    if isinstance(value, str):
        return not NO_ERROR.fullmatch(value[:30])
    return bool(value) and not (key == "errors" and isinstance(value, int))  # a report's count
