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


def render(text: str, spans: Iterable[Span]) -> str:
    """Replace the spans. Overlapping ones merge, so one more span never reveals anything."""
    clusters: list[list[Span]] = []
    ends: list[int] = []
    for span in sorted(spans):
        if ends and span.start < ends[-1]:
            clusters[-1].append(span)
            ends[-1] = max(ends[-1], span.end)
        else:
            clusters.append([span])
            ends.append(span.end)
    parts = []
    position = 0
    for cluster, end in zip(clusters, ends, strict=True):
        parts += (text[position : cluster[0].start], _mask_of(text, cluster, end))
        position = end
    return "".join(parts) + text[position:]


def _mask_of(text: str, cluster: list[Span], end: int) -> str:
    mask = min((span.mask for span in cluster), key=lambda mask: _RANK.get(mask, -1))
    if mask is not Kind.NUMBER:
        return mask
    shown = max(_start_of_last_four(text, span) for span in cluster)
    return mask + "".join(filter(str.isalnum, text[shown:end]))


def _start_of_last_four(text: str, span: Span) -> int:
    """Where a number's readable tail starts. One of four characters or fewer has none."""
    seen = 0
    tail = span.end
    for position in range(span.end - 1, span.start - 1, -1):
        if text[position].isalnum():
            if seen == KEPT_CHARACTERS:
                return tail
            seen += 1
            tail = position
    return span.end
