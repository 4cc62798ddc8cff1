"""A span's name and attributes."""

import re
from collections.abc import Mapping
from typing import Any

from adk_inspect.common.roles import Level
from adk_inspect.redaction.redactor import Redactor
from adk_inspect.redaction.shown import REDACTED, Shown, spaced
from adk_inspect.stores.traces import attributes as keys
from adk_inspect.stores.traces.attributes import Treatment
from adk_inspect.stores.traces.base import KINDS, MAX_VALUE, Span

_HTTP_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
_NO_CALL = "<not specified>"
_NUMBER = re.compile(r"-?\d{1,8}(\.\d{1,20})?(e-\d{1,3})?", re.ASCII)  # too short for an account
_FIRST_ITEM = re.compile(r"""[\[(]["']([\w.-]+)["'].*""")  # Cloud Trace gives a list as text


def span_name(redactor: Redactor, span: Span) -> Shown:
    """ADK's names are an operation and a name. Programs build others from anything, even data."""
    operation, subject = span.name.partition(" ")[0], span.subject
    if operation in KINDS:
        named = redactor.name(subject, by_developer=span.kind != "tool" or _tool_exists(span))
        return spaced(redactor.name(operation, by_developer=True), *[named] * bool(subject))
    if redactor.level is not Level.METADATA:
        # Its end may have been cut inside a value, which the masker would then not know.
        return redactor.key(span.name) if len(span.name) < MAX_VALUE else REDACTED
    if operation in _HTTP_METHODS:
        return spaced(redactor.name(operation, by_developer=True), *[REDACTED] * bool(subject))
    return redactor.name(span.name)


def _tool_exists(span: Span) -> bool:
    """For a name that a model made up, ADK opens a span on a bare BaseTool, and fails it."""
    return not span.failed or span.metadata.get(keys.TOOL_TYPE, "BaseTool") != "BaseTool"


def number(value: object) -> int | float | None:
    if not _NUMBER.fullmatch(text := str(value)):
        return None
    parsed = float(text)
    return int(parsed) if parsed.is_integer() else round(parsed, 6)


def attributes(
    redactor: Redactor, stored: Mapping[str, Any], known: Mapping[str, Treatment]
) -> dict[str, Shown | int | float]:
    """The `known` attributes, each by its treatment. A value of another type is hidden."""
    return {
        key: _treated(redactor, stored[key], treatment)
        for key, treatment in known.items()
        if stored.get(key) not in (None, "", _NO_CALL)
    }


def metadata(redactor: Redactor, span: Span) -> dict[str, Shown | int | float]:
    named: Mapping[str, Treatment] = {keys.TOOL: "name"} if _tool_exists(span) else {}
    return attributes(redactor, span.metadata, {**keys.METADATA, **named})


def _treated(redactor: Redactor, value: object, treatment: Treatment) -> Shown | int | float:
    if treatment == "number":
        return REDACTED if (parsed := number(value)) is None else parsed
    if not isinstance(value, str):
        return REDACTED
    if treatment == "id":
        return redactor.id(value)
    if treatment in ("name", "code", "tool"):
        first = listed[1] if (listed := _FIRST_ITEM.fullmatch(value)) else value
        return redactor.name(first, by_developer=treatment == "name")
    return (redactor.text(value) if treatment == "text" else redactor.thought(value)) or REDACTED
