"""Numbers and codes that identify someone: phones, cards, accounts, orders, government ids.

Whatever reads as an amount, a date, a time or a version is set aside first. The rest is masked
by its length and its label; a shape only chooses the mask, so a mistyped number is hidden too.
"""

import re
from collections.abc import Iterator

from adk_inspect.redaction.text.dates import MONTH
from adk_inspect.redaction.text.labels import Label, label_before
from adk_inspect.redaction.text.lexicon import is_common, word_set
from adk_inspect.redaction.text.passage import Passage
from adk_inspect.redaction.text.spans import Kind, Span

_PIECE = re.compile(
    r"(?<![a-z0-9])(?=(?:[a-z]++[-_]){0,4}+[a-z]*+\d)"
    r"[a-z0-9]++(?:[-_][a-z0-9]++|(?<=\d)[./]\d[a-z0-9]*+)*+"
)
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
_AMOUNT = re.compile(rf"{_FIGURE}(?:-{_FIGURE})?(?:,\d\d,\d{{3}})?[km]?{_END}")
_AFTER_CURRENCY = re.compile(rf"(?:[$€£¥₹₩₽₺]|\b{_CURRENCY}\.?) ?$")
_QUANTITY = re.compile(
    rf"(?:{_TIME}(?:-{_TIME})?|{_DATE}t{_TIME}|{_CURRENCY}{_FIGURE}"
    rf"|\d{{1,3}}(?:,\d\d){{0,3}}(?:,\d{{3}}){{1,3}}(?:\.\d{{1,4}})?(?!,\d)|\d\d?/\d\d"
    rf"|\d{{1,3}}(?:[ .]\d{{3}}){{1,3}},\d\d|{_DAY}(?:st|nd|rd|th)|{_DAY}(?= {MONTH} {_YEAR})"
    rf"|(?:\d{{1,6}}-)?\d{{1,4}}[ -]?{UNIT}|\d{{1,4}}(?:x\d{{1,4}}){{1,2}}(?:[cm]m)?){_END}"
)
_MEASURE = re.compile(rf"{_FIGURE} ?(?:[%€$£¥₹\u5186\u5143]|(?:{_CURRENCY}|{UNIT})\b)")
# An explicit label overrules these: "sort code 20-11-12" is no date.
_READABLE_SHAPE = re.compile(
    rf"(?:{_DATE}(?:[-/]{_DATE})?|{_YEAR}[-/](?:{_YEAR}|\d\d)|{_MONTH}/{_YEAR}|\d{{1,7}}\.\d\d?"
    r"|\d\d?\.\d{3,18}|v?\d\d?\.\d\d?\.\d{1,5}(?:-[a-z]{1,8}\d{0,3})?|v\d{1,3}(?:\.\d{1,5}){1,3}"
    r"|\d{2,3}\.0\.\d{1,5}\.\d{1,4}|(?:127|0)\.0\.0\.[01]|255\.255\.255\.0"
    rf"|[1-9]\d{{0,4}}0-[1-9]\d{{0,4}}00|\d\d[03]0-\d\d[03]0|[1-9]\d?(?:\.\d{{3}})?\.\d00){_END}"
)
_AFTER_MONTH = re.compile(rf"\b{MONTH} $")
_DAY_AND_YEAR = re.compile(rf"(?:{_DAY},? )?{_YEAR}{_END}")
_TECHNICAL = re.compile(
    r"0x[0-9a-f]{1,16}|(?:e|err|error|ora|http|cve|rfc|iso|kb|ts|sku|sqlstate)[-_][\d_-]{1,11}"
    r"|(?:e\d|err|kb\d\d|iso)\d{3,5}"
    rf"|(?:[a-z]{{2,20}}[-_]){{1,5}}(?:{_YEAR}[-_]\d\d[-_]\d\d|v?\d\d?(?:\.\d{{1,3}}){{1,3}})"
    r"|(?:gpt|gemini|claude|llama|mistral|python)-?[a-z0-9.-]{1,40}"
)
_GAP = re.compile(r"[ \t]{0,3}[-.*_/\u00b7\u2022]?[ \t]{0,3}|[ -]{0,2}[()][ -]{0,2}")
_EXTENSION = re.compile(r",? ?(?:x|ext\.?|extension) ?\d{1,6}\b")
_PHONE = re.compile(
    r"[+(].*|0\d{0,4}[-. /]\d.{5,13}|(?:1[-. ]{0,2})?\(?\d{3}[-. )]{1,3}\d{3}[-. ]{1,3}\d{4}(?:x\d+)?"
    r"|\d{3}[-. ]\d{4}"
)
_GOV_ID = re.compile(r"\d{3}[- ]\d\d[- ]\d{4}|\d{3}\.\d{3}\.\d{3}-\d\d|[a-z]{2}\d{6}[a-d]")
_SPACED_NINO = re.compile(r"\b[a-z]{2} ?\d\d \d\d \d\d ?[a-d]\b")
_IBAN = re.compile(r"[a-z]{2} ?\d\d(?:[ -]{0,2}[a-z0-9]{4}){2,7}+(?:[ -]?\d[a-z0-9]{0,2})?")
_IBAN_GROUP = re.compile(r"[a-z0-9]+")
_RUN = re.compile(r"\d+|[a-z]+")
_YEARS = re.compile(rf"{_YEAR}(?:\W{{1,3}}{_YEAR})*")
_WORD_SUFFIX = re.compile(r"[-_]([A-Z]?[a-z]{3,})$")
_LONGEST_PHONE = 15

_LOCATOR_WORDS = word_set("pnr locator booking confirmation reservation reference ref")
_LOCATOR = re.compile(
    r"\b(?:pnr|locator|booking|confirmation|reservation|reference|ref)"
    r"(?P<tag>[ _]?(?:code|number|no|id|ref|reference))?(?: is| was)?[ :#=\"'*.]{1,5}"
    r"(?P<code>[a-z]{5,8})\b"
)
_DIGIT_WORDS = word_set("zero one two three four five six seven eight nine oh double triple")
_DIGIT_WORD = f"(?:{'|'.join(sorted(_DIGIT_WORDS))})"
_SPOKEN = re.compile(rf"\b{_DIGIT_WORD}(?:[ ,-]{{1,3}}{_DIGIT_WORD}\b){{5,}}+")


def find_numbers(passage: Passage) -> Iterator[Span]:
    lower = passage.lower
    position = 0
    while piece := _PIECE.search(lower, position):
        start, position = piece.span()
        if position - start < 3 and lower[position : position + 1] in (",", "?", ""):
            continue
        if end := _end_of_quantity(lower, start):
            position = end
        elif iban := _iban_at(lower, start):
            position = iban.end
            yield iban
        else:
            label = label_before(passage, start)
            if end := _end_of_readable(lower, start, label):
                position = end
                continue
            position = _end_of_groups(lower, piece, label)
            if span := _judge(passage, start, position, label):
                yield span


def find_numbers_in_letters(passage: Passage) -> Iterator[Span]:
    """Booking codes that happen to hold no digit, and numbers dictated word by word."""
    if not _LOCATOR_WORDS.isdisjoint(passage.words):
        for match in _LOCATOR.finditer(passage.lower):
            is_marked = match["tag"] or passage.text[slice(*match.span("code"))].isupper()
            is_odd = len(re.findall("[aeiouy]", match["code"])) < 2
            if (is_marked or is_odd) and not is_common(match["code"]):
                yield Span(*match.span("code"), Kind.NUMBER)
    if len(_DIGIT_WORDS & passage.words) >= 3:
        for match in _SPOKEN.finditer(passage.lower):
            is_government = label_before(passage, match.start()).kind is Kind.GOV_ID
            yield Span(*match.span(), Kind.GOV_ID if is_government else Kind.PHONE)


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
    if label.is_explicit and label.kind:
        return 0
    is_labelled = label.is_direct and label.kind
    if (match := _MEASURE.match(lower, start)) and not (is_labelled and len(match[0]) > 12):
        return match.end()
    match = _READABLE_SHAPE.match(lower, start)
    return match.end() if match and not (is_labelled and label.kind is Kind.GOV_ID) else 0


def _iban_at(lower: str, start: int) -> Span | None:
    """An IBAN in groups, some of which may be all letters, without the words that follow it."""
    if not (match := _IBAN.match(lower, start)) or " " not in match[0]:
        return None
    end = start
    for index, group in enumerate(_IBAN_GROUP.finditer(lower, start, match.end() + 1)):
        if group.end() > match.end() or (index > 1 and group[0].isalpha()):
            break
        end = group.end()
    return Span(start, end, Kind.NUMBER) if _count_digits(lower[start:end]) >= 9 else None


def _end_of_groups(lower: str, piece: re.Match[str], label: Label) -> int:
    """Follow a number that is typed in groups, stopping before a date or a count after it."""
    takes_letters = bool(label.is_direct and label.kind)
    while True:
        end = piece.end()
        after = _PIECE.search(lower, end, end + 80)
        if not after or not _joins(piece[0], lower[end : after.start()], after[0], takes_letters):
            return end
        if _end_of_quantity(lower, after.start()):
            return end
        if len(after[0]) > 4 and _READABLE_SHAPE.match(lower, after.start()):
            return end
        piece = _PIECE.match(lower, after.start()) or after


def _joins(left: str, gap: str, right: str, takes_letters: bool) -> bool:
    if len(left) >= 8 and left.isalnum() and (len(right) >= 7 or gap != " " or len(right) < 3):
        return False
    if gap in ("\n", "\r\n"):
        return len(left) == len(right) == 4
    if gap == ". " or not _GAP.fullmatch(gap):
        return False
    if left[-1].isdigit() and right[0].isdigit() and (left[0].isdigit() or len(left) <= 4):
        return True
    return takes_letters and gap == " " and len(left) <= 6


def _count_digits(value: str) -> int:
    return sum(map(str.isdigit, value))


def _judge(passage: Passage, start: int, end: int, label: Label) -> Span | None:
    text, lower = passage.text, passage.lower
    suffix = _WORD_SUFFIX.search(text, max(start, end - 16), end)
    if suffix and is_common(suffix[1].lower()):
        end = suffix.start()
    value = lower[start:end]
    if not _identifies(value, label, is_whole_text=end - start >= len(lower) - 1):
        return None
    if nino := _SPACED_NINO.search(lower, max(0, start - 3), end + 3):
        return Span(min(start, nino.start()), max(end, nino.end()), Kind.GOV_ID)
    if lower[start - 1 : start] == "(" and ")" in value:
        start -= 1
    if lower[start - 1 : start] == "+":
        start -= 1
    kind = _kind_of(lower[start:end], label)
    if kind is Kind.PHONE and (extension := _EXTENSION.match(lower, end)):
        end = extension.end()
    return Span(start, end, kind)


def _identifies(value: str, label: Label, *, is_whole_text: bool) -> bool:
    runs = _RUN.findall(value)
    digits = "".join(filter(str.isdigit, runs))
    length = sum(map(len, runs))
    if label.is_direct and label.kind:
        if label.is_explicit:
            return length >= 3
        is_count = _YEARS.fullmatch(value) or (length < 6 and value.endswith("00"))
        return length >= (6 if label.kind is Kind.PHONE else 4) and not is_count
    if label.is_direct:
        # A card or a phone number is one whatever the word before it.
        return length == len(digits) and (length >= 14 or bool(_is_personal_shape(value)))
    if length > len(digits):
        return not _TECHNICAL.fullmatch(value) and _is_code(runs, digits, label)
    if _YEARS.fullmatch(value) and (length < 12 or digits[:3] == digits[4:7]):
        return False
    if len(runs) > 1:
        return length >= 7 or (length == 6 and label.kind is not None and len(runs) == 3)
    if digits.endswith("000") and len(digits.rstrip("0")) <= 3:
        return False
    return length >= (5 if label.kind or is_whole_text else 6)


def _is_personal_shape(value: str) -> bool:
    return len(value) > 10 and bool(_PHONE.fullmatch(value) or _GOV_ID.fullmatch(value))


def _is_code(runs: list[str], digits: str, label: Label) -> bool:
    """Tell "AB12345" and "X7K9P2" from "utf-8", "1080p" and "retry_3_times"."""
    if len(digits) >= 6 or max(len(run) for run in runs if run.isdigit()) >= 5:
        return True
    letters = [run for run in runs if run.isalpha()]
    if any(len(run) > 3 and is_common(run) for run in letters):
        return len(digits) >= 4 and runs[0] in _ID_PREFIXES
    length = sum(map(len, runs))
    if len(digits) >= 4 and runs[0] in _ID_PREFIXES:
        return True
    return length >= 6 and (len(runs) >= 4 or (length >= 12 and len(runs) >= 3) or bool(label.kind))


_ID_PREFIXES = word_set("""
    acc account acct bk book booking case clm cus cust customer inv invoice mem member ord order
    pol ref res rma tkt txn user usr
""")


def _kind_of(value: str, label: Label) -> Kind:
    digits = _count_digits(value)
    if label.is_direct and label.kind:
        return Kind.NUMBER if label.kind is Kind.PHONE and digits > _LONGEST_PHONE else label.kind
    if _GOV_ID.fullmatch(value):
        return Kind.GOV_ID
    if digits <= _LONGEST_PHONE + 4 and _PHONE.fullmatch(value):
        return Kind.PHONE
    if label.kind is Kind.GOV_ID and digits <= 13:
        return Kind.GOV_ID
    if label.kind is Kind.PHONE and 7 <= digits <= 13 and value[0].isdigit():
        return Kind.PHONE
    longest = max(map(len, _IBAN_GROUP.findall(value)))
    is_key = longest >= 20 and len(_RUN.findall(value)) >= 8
    return Kind.SECRET if is_key else Kind.NUMBER
