"""Dates, which stay readable unless the words around them make them dates of birth."""

from collections.abc import Iterator

from adk_inspect.common.masking import word_set
from adk_inspect.redaction.text.cues import MONTHS
from adk_inspect.redaction.text.finders import runs_on
from adk_inspect.redaction.text.languages import words_for
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.passage import MASKED, Passage
from adk_inspect.redaction.text.spans import Kind, Span

Day = tuple[int, int, int]  # the year of its century, the month and the day

MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|ene|abr|ago|dic|fev|avr|mai|jui|aou|okt"
    r"|dez|gen|mag|giu|lug|set|ott|out|mei)[a-z]{0,7}+\.?"
)
_DAY_WORD = r"(?:(?:twenty|thirty)[ -])?(?:first|second|third|[a-z]{3,9}th)"
_DAY = rf"(?:\d\d?(?:st|nd|rd|th|er|\.)?|{_DAY_WORD})"
_YEAR = (
    r"(?:\d{4}|'?\d\d(?!:\d)|(?:nineteen|two thousand(?: and)?) [a-z]{3,9}"
    r"(?:[ -](?:one|two|three|four|five|six|seven|eight|nine))?)"
)
_GAP = r"(?: of | de |[ ,/.-]{0,3})"
DATE = lazy_regex(
    r"(?<![a-z0-9])(?:\d{1,4} ?[-/. \u5e74] ?\d\d? ?[-/. \u6708] ?\d{1,4}\u65e5?"
    rf"|(?:the )?{_DAY}{_GAP}{MONTH}(?:{_GAP}{_YEAR})?|\d{{4}}{_GAP}{MONTH}{_GAP}{_DAY}"
    rf"|{MONTH}{_GAP}(?:\d{{4}}|(?:the )?{_DAY}(?:{_GAP}{_YEAR})?)"
    r"|\d{8}|\d{6}|\d\d?/\d\d?(?:\d\d)?|(?:19|20)\d\d)(?![a-su-z0-9])"
)
BIRTH_WORDS = word_set("""
    dob birth birthday birthdate dateofbirth born bday geb naci nacido fodd
""") | words_for("birthday")
CUE_WORDS = BIRTH_WORDS | word_set("b ne nee nato nata \u751f")
_CUE_OPENINGS = CUE_WORDS | {"d", "do"}
_CUE = lazy_regex(
    rf"(?:{'|'.join(BIRTH_WORDS)}|d[./]?o[./]?b|b-day|ne\(?e?\)?(?= le)|nat[oa](?= il))(?![a-z])"
    r"|\u751f[\u5e74\u65e5]"
)
_OTHER_OCCASION = lazy_regex(
    r"\b(?:order|deliver|arriv|ship|gift|present|party|cake|dinner|book|expir|issued|updated|creat)"
    f"|{MASKED}"
)
_SAID_AFTER = lazy_regex(r"(?: is| was|,? that's| ?\() ?(?:my |her |his |the )?(?:date of )?$")
DATE_PART = lazy_regex(rf"\d+|(?<![a-z]){MONTH}")
_DAY_AND_ANY_MONTH = lazy_regex(r"\b\d\d?\.? (?:[^\s\d.,]{2,12}\.?,? ){1,3}$")
_REACH = 70
_LAST_CENTURY = frozenset(map(str, range(1920, 2000)))
_EVENT_BEFORE = lazy_regex(r"\b(?:on|since|from|until|to|in|of|dated?|before|after)\W{1,3}$")


@runs_on(words=CUE_WORDS)
def _announced_dates(passage: Passage) -> Iterator[Span]:
    lower = passage.lower
    for cue in passage.matches(_CUE, _CUE_OPENINGS):
        near = DATE.search(lower, cue.end(), cue.end() + _REACH + 40)
        between = lower[cue.end() : near.start()] if near else ""
        if near and len(between) <= _REACH and not _OTHER_OCCASION.search(between):
            day = _DAY_AND_ANY_MONTH.search(between) if near[0].isdigit() else None
            start = cue.end() + day.start() if day else near.start()
            yield Span(start, near.start() + len(near[0].rstrip(".")), Kind.DOB)
        if link := _SAID_AFTER.search(lower, max(0, cue.start() - 24), cue.start()):
            dates = DATE.finditer(lower, max(0, link.start() - 30), link.start())
            yield from (Span(*d.span(), Kind.DOB) for d in dates if d.end() == link.start())


@runs_on(words=_LAST_CENTURY)
def _old_dates(passage: Passage) -> Iterator[Span]:
    """A full date in the last century, given as a fact on its own, is taken for a birth date."""
    lower = passage.lower
    for date in DATE.finditer(lower):
        is_old = not _LAST_CENTURY.isdisjoint(DATE_PART.findall(date[0])) and readings(date[0])
        if is_old and not _EVENT_BEFORE.search(lower, max(0, date.start() - 10), date.start()):
            yield Span(*date.span(), Kind.DOB)


def readings(date: str) -> list[Day]:
    """Each day that a lower-case date could stand for, the likeliest first."""
    parts = DATE_PART.findall(date)[:3]
    splits = [parts]
    if len(parts) == 1 and len(digits := parts[0]) in (6, 8):
        splits = [[digits[:2], digits[2:4], digits[4:]], [digits[:-4], digits[-4:-2], digits[-2:]]]
    orders: list[Day] = []
    for a, b, c in (map(number_of, split) for split in splits if len(split) == 3):
        orders += [] if parts[0][0].isalpha() else [(c, b, a), (a, b, c)]
        orders += [] if parts[1:] and parts[1][0].isalpha() else [(c, a, b)]
    return [(y % 100, month, day) for y, month, day in orders if 0 < month <= 12 and 0 < day <= 31]


def days_in(text: str) -> set[Day]:
    """Each day that a lower-case text could name, however it writes them."""
    return {day for date in DATE.finditer(text) for day in readings(date[0])}


def number_of(part: str) -> int:
    if part.isdecimal():
        return int(part[:5])
    return next((n for n, name in enumerate(MONTHS, 1) if name.startswith(part[:3])), 0)
