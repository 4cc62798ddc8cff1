"""What the finders report, and how a hidden value reads."""

from enum import StrEnum
from typing import NamedTuple

from adk_inspect.common.masking import NUMBERED_THINGS, word_set
from adk_inspect.redaction.text.lazy import lazy_regex

_KEPT_CHARACTERS = 4
ID_PREFIXES = NUMBERED_THINGS | word_set("""
    acc bk book cert certificate clm cus cust emp inv mem mrn ord paypal pol receipt ref refund res
    rma ticket tkt txn usr voucher
""")
PREFIX_WORDS = ID_PREFIXES | word_set("bank credit debit gift id no number travel")
# A first letter says what kind of record it is, as in C1001 for a customer and L1001 for a line.
_PREFIX = lazy_regex(r"(?i)#?(?:((?:[a-z]{2,12}[_-]){1,3})(?=[a-z]?\d)|[a-z]-?(?=\d{4,}$))?")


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
    WORD = "[WORD]"  # one that nothing vouches for
    ID = "[ID]"  # an identifier whose last four characters would say nothing, or too much
    NUMBER = "****"


class Span(NamedTuple):
    """Characters to hide behind `mask`: a `Kind`, or an operator's label."""

    start: int
    end: int
    mask: str


_RANK: dict[str, int] = {kind: rank for rank, kind in enumerate(Kind)}
NUMBER = Kind.NUMBER  # the commonest kind, and an enum's attributes are slow to read


def merged(spans: list[Span]) -> list[Span]:
    """The spans in order, with overlapping ones joined, so one more span never reveals anything."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if joined and span.start < (last := joined[-1]).end:
            is_inside = span.end < last.end - _KEPT_CHARACTERS
            if is_inside and last.mask is NUMBER and span.mask is Kind.NAME:
                continue  # "ana_diaz_4821" hides its name as a number too
            mask = min(last.mask, span.mask, key=lambda mask: (_RANK.get(mask, 0.5), mask))
            joined[-1] = Span(last.start, max(last.end, span.end), mask)
        elif span.end > span.start:
            joined.append(span)
    return joined


def shown_prefix(value: str) -> str:
    match = _PREFIX.match(value)
    words = (match[1] or "").lower().replace("-", "_").split("_")[:-1] if match else []
    return match[0] if match and PREFIX_WORDS.issuperset(words) else ""


def written(mask: str, value: str, tag: str = "") -> str:
    """A number keeps its last four characters, and a prefix that says what kind of id it is."""
    tag = tag and f"#{tag}"
    if mask is not NUMBER:
        return f"{mask[:-1]}{tag}]"
    prefix = shown_prefix(value)
    characters = "".join(filter(str.isalnum, value[len(prefix) :]))
    is_long = len(characters) + (len(prefix.strip("#-")) == 1) > _KEPT_CHARACTERS
    tail = characters[-_KEPT_CHARACTERS:] if is_long else ""
    return f"{prefix}{mask}{tail}{tag}"
