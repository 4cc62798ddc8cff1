"""What the finders report, and how their findings become masked text."""

from enum import StrEnum
from typing import NamedTuple

KEPT_CHARACTERS = 4


class Kind(StrEnum):
    """A kind of value and its mask. Where findings overlap, the earlier kind names the mask."""

    SECRET = "[SECRET]"  # noqa: S105
    EMAIL = "[EMAIL]"
    IP = "[IP]"
    GOV_ID = "[GOV_ID]"
    DOB = "[DOB]"
    ADDRESS = "[ADDRESS]"
    PHONE = "[PHONE]"
    NAME = "[NAME]"
    ID = "[ID]"  # an identifier whose last four characters would say nothing, or too much
    NUMBER = "****"


class Span(NamedTuple):
    """Characters to hide behind `mask`: a `Kind`, or an operator's label."""

    start: int
    end: int
    mask: str


_RANK: dict[str, int] = {kind: rank for rank, kind in enumerate(Kind)}
NUMBER = Kind.NUMBER  # the commonest kind, and an enum's attributes are slow to read


def render(text: str, spans: list[Span]) -> str:
    """Replace the spans. Overlapping ones merge, so one more span never reveals anything."""
    parts: list[str] = []
    mask, masked_until, hidden_until = "", 0, 0
    for start, end, kind in sorted(set(spans)):
        if end <= start:
            continue
        if start >= masked_until:
            if mask:
                parts.append(_written(mask, text[hidden_until:masked_until]))
            parts.append(text[masked_until:start])
            mask, hidden_until = kind, start
        elif (_RANK.get(kind, -1), kind) < (_RANK.get(mask, -1), mask):
            mask = kind
        if kind is NUMBER:
            hidden_until = max(hidden_until, _start_of_last_four(text, start, end))
        if end > masked_until:
            masked_until = end
    return "".join(parts) + _written(mask, text[hidden_until:masked_until]) + text[masked_until:]


def masked_number(number: str) -> str:
    return _written(NUMBER, number[_start_of_last_four(number, 0, len(number)) :])


def _written(mask: str, tail: str) -> str:
    if mask is not NUMBER:
        return mask
    return mask + (tail if tail.isalnum() else "".join(filter(str.isalnum, tail)))


def _start_of_last_four(text: str, start: int, end: int) -> int:
    """Where a number's readable tail starts. One of four characters or fewer has none."""
    tail = end - KEPT_CHARACTERS
    if tail > start and text[tail - 1 : end].isalnum():
        return tail
    seen = 0
    for position in range(end - 1, start - 1, -1):
        if text[position].isalnum():
            if seen == KEPT_CHARACTERS:
                return tail
            seen += 1
            tail = position
    return end
