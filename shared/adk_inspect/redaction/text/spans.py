"""What the finders report, and how their findings become masked text."""

from collections.abc import Iterable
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
    NUMBER = "****"


class Span(NamedTuple):
    """Characters to hide behind `mask`: a `Kind`, or an operator's label."""

    start: int
    end: int
    mask: str


_RANK: dict[str, int] = {kind: rank for rank, kind in enumerate(Kind)}
_NUMBER = Kind.NUMBER


def render(text: str, spans: Iterable[Span]) -> str:
    """Replace the spans. Overlapping ones merge, so one more span never reveals anything."""
    parts: list[str] = []
    cluster: list[Span] = []
    end = 0
    for span in sorted(spans):
        if span.start >= end:
            if cluster:
                parts.append(_mask_of(text, cluster, end))
            parts.append(text[end : span.start])
            cluster = []
        cluster.append(span)
        end = max(end, span.end)
    if cluster:
        parts.append(_mask_of(text, cluster, end))
    return "".join(parts) + text[end:]


def _mask_of(text: str, cluster: list[Span], end: int) -> str:
    mask, shown = cluster[0].mask, 0
    for span in cluster:
        if span.mask is _NUMBER:
            shown = max(shown, _start_of_last_four(text, span))
        elif _RANK.get(span.mask, -1) < _RANK.get(mask, -1):
            mask = span.mask
    if mask is not _NUMBER:
        return mask
    tail = text[shown:end]
    return mask + (tail if tail.isalnum() else "".join(filter(str.isalnum, tail)))


def _start_of_last_four(text: str, span: Span) -> int:
    """Where a number's readable tail starts. One of four characters or fewer has none."""
    tail = span.end - KEPT_CHARACTERS
    if tail > span.start and text[tail - 1 : span.end].isalnum():
        return tail
    seen = 0
    for position in range(span.end - 1, span.start - 1, -1):
        if text[position].isalnum():
            if seen == KEPT_CHARACTERS:
                return tail
            seen += 1
            tail = position
    return span.end
