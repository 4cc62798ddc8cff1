"""Numbers and codes that identify someone: phones, cards, accounts, orders, government ids.

Whatever reads as an amount, a date, a time or a version is set aside first. The rest is masked
by its length and its label; a shape only chooses the mask, so a mistyped number is hidden too.
"""

import re
from collections.abc import Iterator

from adk_inspect.redaction.text.dates import MONTH
from adk_inspect.redaction.text.finders import runs_on
from adk_inspect.redaction.text.labels import Label, label_before
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import (
    BRANDS,
    GIVEN_NAMES,
    GRAMMAR,
    SURNAMES,
    Word,
    classify,
    is_common,
    word_set,
)
from adk_inspect.redaction.text.passage import Passage, count_digits
from adk_inspect.redaction.text.spans import NUMBER, Kind, Span

_PIECE = lazy_regex(
    r"(?<![a-z0-9])(?=(?:[a-z]++[-_]){0,4}+[a-z]*+\d)"
    r"[a-z0-9]++(?:[-_][a-z0-9]++|(?<=\d)[./]\d[a-z0-9]*+)*+"
)
_MORE_DIGITS = lazy_regex(r"[\W_]{1,7}[a-z]{0,4}\d")
_END = r"(?![a-z0-9]|[-./]\d)"
_CURRENCY = r"(?:usd|eur|gbp|jpy|cad|aud|chf|inr|cny|sek|nok|dkk|pln|brl|mxn|zar|krw|idr|rs|kr)"
_FIGURE = r"(?:\d{1,3}(?:[ ,.']\d{3}(?!\d)){1,4}|\d{1,9})(?:[.,]\d{1,4})?"
UNIT = (
    r"(?:(?:second|sec|minute|min|hour|hr|day|night|week|month|year|time|item|unit|piece|token|byte"
    r"|point|mile|dollar|euro|pound|cent|rupee|peso|buck|row|record|request|user|order|result|star"
    r"|step|word|character|view|guest|adult|ticket|seat|attempt|file|event|credit|share)s"
    r"|business days?|working days?|day|week|month|year|hour|minute|people|percent|million|yen"
    r"|euro|ms|[kmgt]i?b|kg|km|cm|mm|ml|mg|lbs?|oz|mah|kwh|[kmg]?hz|rpm|px|[ap]m)"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[ap]m|z| ?[+-]\d\d:?\d\d(?!\d))?"
_DAY, _MONTH, _YEAR = r"(?:[0-2]?\d|3[01])", r"(?:0?\d|1[0-2])", r"(?:19|20)\d\d"
_DATE = (
    rf"(?:{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}|(?:{_DAY}[-/.]{_MONTH}|{_MONTH}[-/.]{_DAY})[-/.]"
    rf"(?:{_YEAR}|\d\d)|{_DAY}[-/]?{MONTH}[-/]?(?:{_YEAR}|\d\d))"
)
# The commonest numbers, tried first: prices, dates, times, small counts, and lone runs of digits.
_PLAIN = lazy_regex(
    r"(?<![a-z0-9_-])(?:(?:(?<=[$€£])\d{1,6}+(?:,\d{3})?+(?:\.\d\d)?+|20\d\d-[01]\d-[0-3]\d"
    r"|\d\d?:\d\d)(?![a-z0-9]|[-./:,]\d)"
    r"|(?:\d\d?+(?:-\d\d?+(?= [a-z]++s\b))?|(?P<lone>\d{3,}+))"
    r"(?![a-z0-9]|[-_][a-z]|[\W_]{1,7}+[a-z]{0,4}+\d))"
)
_AMOUNT = lazy_regex(rf"{_FIGURE}(?:-{_FIGURE})?(?:,\d\d,\d{{3}})?[km]?{_END}")
_AFTER_CURRENCY = lazy_regex(rf"(?:[$€£¥₹₩₽₺]|\b{_CURRENCY}\.?) ?$")
_QUANTITY = lazy_regex(
    rf"(?:{_TIME}(?:-{_TIME})?|{_DATE}t{_TIME}|{_CURRENCY}{_FIGURE}"
    rf"|\d{{1,3}}(?:,\d\d){{0,3}}(?:,\d{{3}}){{1,3}}(?:\.\d{{1,4}})?(?!,\d)|\d\d?/\d\d"
    rf"|\d{{1,3}}(?:[ .]\d{{3}}){{1,3}},\d\d|{_DAY}(?:st|nd|rd|th)|{_DAY}(?= {MONTH} {_YEAR})"
    rf"|(?:\d{{1,6}}-)?\d{{1,4}}[ -]?{UNIT}|\d{{1,4}}(?:x\d{{1,4}}){{1,2}}(?:[cm]m)?){_END}"
)
_MEASURE = lazy_regex(rf"{_FIGURE} ?(?:[%€$£¥₹\u5186\u5143]|(?:{_CURRENCY}|{UNIT})\b)")
# An explicit label overrules these: "sort code 20-11-12" is no date.
_READABLE_SHAPE = lazy_regex(
    rf"(?:{_DATE}(?:[-/]{_DATE})?|{_YEAR}[-/](?:{_YEAR}|\d\d)|{_MONTH}/{_YEAR}|\d{{1,7}}\.\d\d?"
    r"|\d\d?\.\d{3,18}|1\d\d\.\d{5,6}"
    r"|v?\d\d?\.\d\d?\.\d{1,5}(?:-[a-z]{1,8}\d{0,3})?|v\d{1,3}(?:\.\d{1,5}){1,3}"
    r"|\d{2,3}\.0\.\d{1,5}\.\d{1,4}|(?:127|0)\.0\.0\.[01]|255\.255\.255\.0"
    rf"|[1-9]\d{{0,4}}0-[1-9]\d{{0,4}}00|\d\d?\.?[03]0-\d\d?\.?[03]0"
    rf"|(?<=\" )[2-5]0\d \d{{1,7}}|[1-9]\d?(?:\.\d{{3}})?\.\d00){_END}"
)
_DATE_OR_PRICE = lazy_regex(rf"(?:{_DATE}|{_MONTH}/{_YEAR}|\d{{1,7}}\.\d\d){_END}")
_COUNT_OF_THINGS = lazy_regex(r"(?<= )\d (?!thanks|pls)[a-z]{3,20}s\b")
_AFTER_MONTH = lazy_regex(rf"\b{MONTH} $")
_DAY_AND_YEAR = lazy_regex(rf"(?:{_DAY},? )?{_YEAR}{_END}")
_TECHNICAL = lazy_regex(
    r"0x[0-9a-f]{1,16}|(?:e|err|error|ora|http|cve|rfc|iso|kb|ts|sku|sqlstate)[-_][\d_-]{1,11}"
    r"|(?:e\d|err|kb\d\d|iso)\d{3,5}"
    rf"|(?:[a-z]{{2,20}}[-_]){{1,5}}(?:{_YEAR}[-_]\d\d[-_]\d\d|v?\d\d?(?:\.\d{{1,3}}){{1,3}})"
    r"|(?:gpt|gemini|claude|llama|mistral|python)-?[a-z0-9.-]{1,40}"
)
_GAP = lazy_regex(r"[ \t]{0,3}[-.*_/\u00b7\u2022]?[ \t]{0,3}|[ -]{0,2}[()][ -]{0,2}")
_EXTENSION = lazy_regex(r",? ?(?:x|ext\.?|extension) ?\d{1,6}\b")
_PHONE = lazy_regex(
    r"[+(].*|0\d{0,4}[-. /]\d.{5,13}|\d{3}[-. ]\d{4}"
    r"|(?:1[-. ]{0,2})?\(?\d{3}[-. )]{1,3}\d{3}[-. ]{1,3}\d{4}(?:x\d+)?"
)
_GOV_ID = lazy_regex(r"\d{3}[- ]\d\d[- ]\d{4}|\d{3}\.\d{3}\.\d{3}-\d\d|[a-z]{2}\d{6}[a-d]")
_SPACED_NINO = lazy_regex(r"\b[a-z]{2} ?\d\d \d\d \d\d ?[a-d]\b")
_IBAN = lazy_regex(r"[a-z]{2} ?\d\d(?:[ -]{0,2}[a-z0-9]{4}){2,7}+(?:[ -]?\d[a-z0-9]{0,2})?")
_IBAN_GROUP = lazy_regex(r"[a-z0-9]+")
_RUN = lazy_regex(r"\d+|[a-z]+")
_YEARS = lazy_regex(rf"{_YEAR}(?:\W{{1,3}}{_YEAR})*")
_WORD_SUFFIX = lazy_regex(r"[-_]([A-Z]?[a-z]{2,})$")
_LONGEST_PHONE = 15

_FLIGHT = lazy_regex(r"[a-z]{2,3}\d{2,4}")
_LETTER_AND_SERIAL = lazy_regex(r"[a-df-uwyz]\d{4}(?<!00)")
_CAPITALS_BEFORE = lazy_regex(r"(?<![\w-])[A-Z]{1,5} $")
_CAPITALS_AFTER = lazy_regex(r"(?: (?=\d{0,3}[A-Z])[A-Z\d]{1,4}\b(?!')){1,4}")
_CURRENCY_CODE = lazy_regex(_CURRENCY)
_LISTED_ALONE = lazy_regex(r"(?<=[a-z], )\d{5}(?:[.,!]|$)")
_ID_PREFIXES = word_set("""
    acc account acct bk book booking case clm cus cust customer emp inv invoice mem member mrn ord
    order pol ref res rma tkt txn user usr
""")


@runs_on(needs_digit=True)
def _numbers(passage: Passage) -> Iterator[Span]:
    lower, shape = passage.lower, passage.shape
    position = 0
    while (digit := shape.find("0", position)) >= 0:
        if plain := _PLAIN.match(lower, digit):
            position = plain.end()
            if plain["lone"] and (span := _judge_lone_digits(passage, digit, position)):
                yield span
            continue
        word_start = max(position, lower.rfind(" ", position, digit) + 1)
        if not (piece := _PIECE.search(lower, word_start)):
            break
        start, position = piece.span()
        if end := _end_of_quantity(lower, start):
            position = end
        elif iban := _iban_at(passage, start):
            position = iban.end
            yield iban
        else:
            label = label_before(passage, start)
            if end := _end_of_readable(lower, start, label):
                position = end
                continue
            start, label = _with_prefix(passage, start, label)
            position = _end_of_groups(lower, piece, label)
            if span := _judge(passage, start, position, label):
                yield span


def _with_prefix(passage: Passage, start: int, label: Label) -> tuple[int, Label]:
    """Take in the letters that lead a labelled code, as in "policy HOM 4471 902"."""
    if label.kind and not label.is_direct and "A " in passage.shape[start - 2 : start]:
        prefix = _CAPITALS_BEFORE.search(passage.text, max(0, start - 6), start)
        if prefix and not _CURRENCY_CODE.match(prefix[0].lower()):
            outer = label_before(passage, prefix.start())
            if outer.is_direct and prefix[0].strip().lower() not in GRAMMAR:
                return prefix.start(), outer
    return start, label


def _judge_lone_digits(passage: Passage, start: int, end: int) -> Span | None:
    """The short way for most numbers in a chat: one run of digits, with no other near it."""
    lower = passage.lower
    digits = lower[start:end]
    label = label_before(passage, start)
    first, label = _with_prefix(passage, start, label)
    is_answer = len(digits) >= len(lower) - 1 or _LISTED_ALONE.match(lower, start) is not None
    if not _identifies(digits, [digits], label, is_answer=is_answer):
        return None
    if len(digits) <= 4 and _end_of_quantity(lower, start):
        return None
    if len(digits) <= 9 and _AFTER_CURRENCY.search(lower, max(0, start - 5), start):
        return None
    if not label.is_explicit and _MEASURE.match(lower, start):
        return None
    return _span_of(lower, first, end, label)


def _end_of_quantity(lower: str, start: int) -> int:
    """Where the amount, time or count that starts here ends; 0 if none does."""
    match = _QUANTITY.match(lower, start)
    if not match and _AFTER_CURRENCY.search(lower, max(0, start - 5), start):
        match = _AMOUNT.match(lower, start)
    if not match and (match := _DAY_AND_YEAR.match(lower, start)):
        return match.end() if _AFTER_MONTH.search(lower, max(0, start - 12), start) else 0
    return match.end() if match else 0


def _end_of_readable(lower: str, start: int, label: Label) -> int:
    """The same for shapes that an identifier can also have, unless the label says it is one."""
    if label.is_explicit and label.readable is None:
        return 0
    is_labelled = label.is_direct
    if (match := _MEASURE.match(lower, start)) and not (is_labelled and len(match[0]) > 12):
        return match.end()
    match = _READABLE_SHAPE.match(lower, start)
    return match.end() if match and not (is_labelled and label.kind is Kind.GOV_ID) else 0


def _iban_at(passage: Passage, start: int) -> Span | None:
    """An IBAN in groups, some of which may be all letters, without the words that follow it."""
    lower = passage.lower
    if not (match := _IBAN.match(lower, start)) or " " not in match[0]:
        return None
    end = start
    for index, group in enumerate(_IBAN_GROUP.finditer(lower, start, match.end() + 1)):
        if group.end() > match.end() or (index > 1 and is_common(group[0])):
            break
        end = group.end()
    return Span(start, end, Kind.NUMBER) if count_digits(lower[start:end]) >= 9 else None


def _end_of_groups(lower: str, piece: re.Match[str], label: Label) -> int:
    """Follow a number that is typed in groups, stopping before a date or a count after it."""
    start = piece.start()
    is_dialled = piece[0][0] == "0" or lower[start - 1 : start] in ("+", "(")
    while _MORE_DIGITS.match(lower, end := piece.end()):
        after = _PIECE.search(lower, end, end + 16)
        after = after and _PIECE.match(lower, after.start())
        if not after or not _joins(piece[0], lower[end : after.start()], after[0], label.is_direct):
            break
        is_unfinished = is_dialled and end - start < 9
        is_alike = after[0].isdigit() and (len(after[0]) == len(piece[0]) or len(after[0]) > 2)
        is_group = is_alike and lower[after.end() : after.end() + 1] != ":"
        if not (is_unfinished or is_group) and _starts_quantity(lower, after):
            break
        if not is_alike and end - start > 11 and _COUNT_OF_THINGS.match(lower, after.start()):
            break
        piece = after
    return end


def _starts_quantity(lower: str, piece: re.Match[str]) -> bool:
    start = piece.start()
    return bool(_end_of_quantity(lower, start) or _DATE_OR_PRICE.match(lower, start))


def _joins(left: str, gap: str, right: str, takes_letters: bool) -> bool:
    if len(left) >= 8 and left.isalnum() and (len(right) >= 7 or gap != " " or len(right) < 3):
        return False
    if gap in ("\n", "\r\n", ","):
        return len(left) == len(right) == 4
    if gap == ". " or not _GAP.fullmatch(gap):
        return False
    if left[-1].isdigit() and right[0].isdigit() and (left[0].isdigit() or len(left) <= 4):
        return takes_letters or len(left) > 2 or not any(map(str.isalpha, right[:3]))
    return takes_letters and gap == " " and len(left) <= 6


def _judge(passage: Passage, start: int, end: int, label: Label) -> Span | None:
    text, lower = passage.text, passage.lower
    suffix = _WORD_SUFFIX.search(text, max(start, end - 16), end)
    if suffix and len(suffix[1]) > 2 and is_common(suffix[1].lower()):
        end = suffix.start()
    value = lower[start:end]
    if not _identifies(value, _RUN.findall(value), label, is_answer=end - start >= len(lower) - 1):
        return None
    if not label.is_direct and _is_product_model(lower, start, value):
        return None
    if " " in value and (nino := _SPACED_NINO.search(lower, max(0, start - 3), end + 3)):
        return Span(min(start, nino.start()), max(end, nino.end()), Kind.GOV_ID)
    if label.is_direct and label.kind is not Kind.PHONE and not value.isdigit():
        end = _end_of_capitals(text, end)
    return _span_of(lower, start, end, label)


def _end_of_capitals(text: str, end: int) -> int:
    """Take in the last groups of a code such as "KJ19 XRT", which need hold no digit."""
    groups = _CAPITALS_AFTER.match(text, end)
    first = groups[0].split()[0].lower() if groups else ""
    if not groups or is_common(first) or _CURRENCY_CODE.fullmatch(first):
        return end
    return end if _end_of_quantity(text[end : end + 24].lower(), 1) else groups.end()


def _span_of(lower: str, start: int, end: int, label: Label) -> Span:
    if lower[start - 1] == "(" and start and ")" in lower[start:end]:
        start -= 1
    if lower[start - 1] == "+" and start:
        start -= 1
    if label.is_direct and label.kind is NUMBER:
        return Span(start, end, NUMBER)
    kind = _kind_of(lower[start:end], label)
    if kind is Kind.PHONE and (extension := _EXTENSION.match(lower, end)):
        end = extension.end()
    return Span(start, end, kind)


def _identifies(value: str, runs: list[str], label: Label, *, is_answer: bool) -> bool:
    """`is_answer`: the value is the whole text, or stands as bare in a list."""
    length = sum(map(len, runs))
    if label.vouches_for(value) and runs[0] not in _ID_PREFIXES:
        return False
    if label.is_explicit:
        return length >= 3
    if label.is_direct:
        is_count = _YEARS.fullmatch(value) or (length < 6 and value.endswith("00"))
        return length >= (6 if label.kind is Kind.PHONE else 4) and not is_count
    digits = "".join(filter(str.isdigit, runs))
    if length > len(digits):
        return not _TECHNICAL.fullmatch(value) and _is_code(value, runs, digits, label)
    if _YEARS.fullmatch(value) and (length < 12 or digits[:3] == digits[4:7]):
        return False
    if len(runs) > 1:
        return length >= 7 or (length == 6 and label.kind is not None and len(runs) == 3)
    if digits.endswith("000") and len(digits.rstrip("0")) <= 3:
        return False
    return length >= (5 if is_answer or (label.kind and not digits.endswith("00")) else 6)


def _is_product_model(lower: str, start: int, value: str) -> bool:
    if value.isdigit() or len(value) > 11 or count_digits(value) > 5:
        return False
    return not BRANDS.isdisjoint(lower[max(0, start - 24) : start].split()[-2:])


def _is_code(value: str, runs: list[str], digits: str, label: Label) -> bool:
    """Tell "AB12345", "X7K9PQ" and "jlopez84" from "utf-8", "1080p" and "retry_3_times"."""
    if len(digits) >= 6 or max(len(run) for run in runs if run.isdigit()) >= 5:
        return True
    if (len(digits) >= 4 and runs[0] in _ID_PREFIXES) or _LETTER_AND_SERIAL.fullmatch(value):
        return True
    words = [run for run in runs if run.isalpha() and len(run) > 2]
    kinds = [classify(word) for word in words]
    if _is_handle(runs, kinds):
        return True
    length = sum(map(len, runs))
    if length < 6 or _FLIGHT.fullmatch(value):
        return False
    if any(len(w) > 3 and kind is not Word.UNKNOWN for w, kind in zip(words, kinds, strict=True)):
        return False
    if len(runs) >= 4 or (length >= 12 and len(runs) == 3) or label.kind:
        return True
    if not value.isalnum():
        return len(digits) >= 4 and len(runs) == 2 and kinds == [Word.UNKNOWN]
    return len(runs) == 3 or (Word.UNKNOWN in kinds and (length == 6 or len(digits) > 1))


def _is_handle(runs: list[str], kinds: list[str]) -> bool:
    """A name and a number, as in "ana_diaz_4821" and "pvaldez1"."""
    if not runs[-1].isdigit() or not all(map(str.isalpha, runs[:-1])):
        return False
    if len(runs) == 3 and len(runs[-1]) == 4 and runs[0] in GIVEN_NAMES:
        return True
    is_initial_and_surname = kinds == [Word.UNKNOWN] and runs[0][1:] in SURNAMES
    return Word.NAME in kinds or is_initial_and_surname


def _kind_of(value: str, label: Label) -> Kind:
    if (
        label.is_direct
        and label.kind
        and (len(value) <= _LONGEST_PHONE or label.kind is not Kind.PHONE)
    ):
        return label.kind
    digits = count_digits(value)
    if _GOV_ID.fullmatch(value):
        return Kind.GOV_ID
    if digits <= _LONGEST_PHONE + 4 and _PHONE.fullmatch(value):
        return Kind.PHONE
    if label.kind is Kind.GOV_ID and digits <= 13:
        return Kind.GOV_ID
    if label.kind is Kind.PHONE and 7 <= digits <= _LONGEST_PHONE and value[0].isdigit():
        return Kind.PHONE
    longest = max(map(len, _IBAN_GROUP.findall(value)))
    is_key = longest >= 20 and len(_RUN.findall(value)) >= 8
    return Kind.SECRET if is_key else Kind.NUMBER


FINDERS = (_numbers,)
