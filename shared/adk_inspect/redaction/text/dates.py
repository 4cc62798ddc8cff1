"""Dates, which stay readable unless the words around them make them dates of birth."""

import re
from collections.abc import Iterator

from adk_inspect.redaction.text.lexicon import word_set
from adk_inspect.redaction.text.passage import Passage
from adk_inspect.redaction.text.spans import Kind, Span

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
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
_DATE = re.compile(
    r"(?<![a-z0-9])(?:\d{1,4} ?[-/. \u5e74] ?\d\d? ?[-/. \u6708] ?\d{1,4}\u65e5?"
    rf"|(?:the )?{_DAY}{_GAP}{MONTH}(?:{_GAP}{_YEAR})?|\d{{4}}{_GAP}{MONTH}{_GAP}{_DAY}"
    rf"|{MONTH}{_GAP}(?:\d{{4}}|(?:the )?{_DAY}(?:{_GAP}{_YEAR})?)"
    r"|\d{8}|\d{6}|\d\d?/\d\d?(?:\d\d)?|(?:19|20)\d\d)(?![a-su-z0-9])"
)
CUE_WORDS = word_set("""
    b dob birth birthday birthdate dateofbirth born bday geburtsdatum geboren nacimiento naci
    nee naissance nascita nascimento geboortedatum \u751f
""")
_CUE = re.compile(
    r"(?<![a-z])(?:d[./]?o[./]?b|(?:dateof)?birth(?:day|date)?|born|b-?day|geburtsdatum|geboren"
    r"|nacimiento|naci|nee(?= le)|naissance|nascita|nascimento|geboortedatum)(?![a-z])|\u751f[\u5e74\u65e5]"
)
_OTHER_OCCASION = re.compile(
    r"\b(?:order|deliver|arriv|ship|gift|present|party|cake|dinner|book|expir|issued|updated|creat)"
)
_SAID_AFTER = re.compile(r"(?: is| was|,? that's| ?\() ?(?:my |her |his |the )?(?:date of )?$")
_REACH = 70
_LAST_CENTURY = re.compile(r"(?<!\d)19[2-9]\d(?!\d)")
_EVENT_BEFORE = re.compile(r"\b(?:on|since|from|until|to|in|of|dated?|before|after)\W{1,3}$")
_TIME_AFTER = re.compile(r"[ t,]{1,2}\d\d?:\d\d|[-./ ]?\d")


def find_birth_dates(passage: Passage) -> Iterator[Span]:
    lower, words = passage.lower, passage.words
    if "19" in lower and _LAST_CENTURY.search(lower):
        yield from _old_dates(lower)
    if CUE_WORDS.isdisjoint(words):
        return
    for cue in _CUE.finditer(lower):
        near = _DATE.search(lower, cue.end(), cue.end() + _REACH + 40)
        between = lower[cue.end() : near.start()] if near else ""
        if near and len(between) <= _REACH and not _OTHER_OCCASION.search(between):
            yield Span(near.start(), near.start() + len(near[0].rstrip(".")), Kind.DOB)
        if link := _SAID_AFTER.search(lower, max(0, cue.start() - 24), cue.start()):
            for date in _DATE.finditer(lower, max(0, link.start() - 30), link.start()):
                if date.end() == link.start():
                    yield Span(*date.span(), Kind.DOB)


def _old_dates(lower: str) -> Iterator[Span]:
    """A full date in the last century, given as a fact on its own, is taken for a birth date."""
    for date in _DATE.finditer(lower):
        start, end = date.span()
        is_full = _LAST_CENTURY.search(date[0]) and any(spellings(date[0]))
        is_event = _EVENT_BEFORE.search(lower, max(0, start - 10), start)
        if is_full and not is_event and not _TIME_AFTER.match(lower, end):
            yield Span(start, end, Kind.DOB)


def spellings(date: str) -> Iterator[str]:
    """The usual ways to write a date, without separators. Day and month may be either way round."""
    parts = re.findall(r"\d+|\b(?!the)[a-z]{3,}", date.lower())[:3]
    if len(parts) == 1 and len(parts[0]) == 8:
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    numbers = [_number_of(part) for part in parts]
    if len(numbers) != 3 or not all(numbers):
        return
    year, first, second = numbers if numbers[0] > 31 else reversed(numbers)
    for day, month in ((first, second), (second, first)):
        if month > 12 or day > 31:
            continue
        name = MONTHS[month - 1]
        ordinal = "th" if 10 < day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
        yield f"{year}{month:02}{day:02}"
        yield f"{year}{month}{day}"
        for d in (f"{day}", f"{day:02}", f"{day}{ordinal}", f"{day}{ordinal}of"):
            for m in (f"{month}", f"{month:02}", name, name[:3], name[:4]):
                for y in (f"{year}", f"{year % 100:02}"):
                    if len(d + m + y) >= 6:
                        yield from (d + m + y, m + d + y)


def _number_of(part: str) -> int:
    if part.isdecimal():
        return int(part[:5])
    return next((n for n, name in enumerate(MONTHS, 1) if name.startswith(part[:3])), 0)
