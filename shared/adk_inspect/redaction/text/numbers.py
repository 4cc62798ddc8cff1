"""Numbers and codes that identify someone: phones, cards, accounts, orders, government ids.

Whatever reads as an amount, a date, a time or a version is set aside first. The rest is masked
by its length and its label; a shape only chooses the mask, so a mistyped number is hidden too.
"""

import re
from collections.abc import Iterator

from adk_inspect.redaction.text import quantities
from adk_inspect.redaction.text.cues import GRAMMAR
from adk_inspect.redaction.text.finders import matching, runs_on
from adk_inspect.redaction.text.labels import Label, label_before
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import NAME, UNKNOWN, english, is_common
from adk_inspect.redaction.text.passage import Passage, count_digits, end_of_match
from adk_inspect.redaction.text.quantities import CURRENCY, YEAR
from adk_inspect.redaction.text.spans import ID_PREFIXES, NUMBER, Kind, Span

# A word with a digit in it, through its hyphens and the dots and slashes between digits.
_PIECE = lazy_regex(
    r"(?<![a-z0-9])(?=(?:[a-z]++[-_]){0,4}+[a-z]*+\d)"
    r"[a-z0-9]++(?:[-_][a-z0-9]++|(?<=\d)[./]\d[a-z0-9]*+)*+"
)
_MORE_DIGITS = lazy_regex(r"[\W_]{1,7}[a-z]{0,4}\d")
# What no label makes an identifier: prices, dates, times and small counts.
_PLAIN = lazy_regex(
    r"(?<![a-z0-9_-])(?:(?:(?<=[$€£])\d{1,6}+(?:,\d{3})?+(?:\.\d\d)?+|20\d\d-[01]\d-[0-3]\d"
    r"|\d\d?:\d\d|\d\d?(?:st|nd|rd|th)?, 20[23]\d)(?![a-z0-9]|[-./:,]\d)"
    r"|\d\d?+(?:(?:st|nd|rd|th)\b|(?:-\d\d?+(?= [a-z]++s\b))?"
    r"(?![a-z0-9]|[-_][a-z]|[\W_]{1,7}+[a-z]{0,4}+\d)))"
)
_NEEDS_LABEL = lazy_regex(r"[a-z]{0,3}\d{3}(?![a-z0-9]|[-_][a-z]|[\W_]{1,7}+[a-z]{0,4}+\d)")
# Error codes, standards, and the names of releases and models.
_TECHNICAL = lazy_regex(
    r"0x[0-9a-f]{1,16}"
    r"|(?:e|err|error|ora|http|cve|rfc|iso|kb|ts|sku|sqlstate)[-_](?!\d{7})[\d_-]{1,11}"
    r"|(?:e\d|err|kb\d\d|iso)\d{3,5}"
    rf"|(?:[a-z]{{2,20}}[-_]){{1,5}}(?:{YEAR}[-_]\d\d[-_]\d\d|v?\d\d?(?:\.\d{{1,3}}){{1,3}})"
    r"|(?:gpt|gemini|claude|llama|mistral|python)-?[a-z0-9.-]{1,40}"
)
_GAP = lazy_regex(r"(?!\. $)[ \t]{0,3}[-.*_/\u00b7\u2022]?[ \t]{0,3}|[ -]{0,2}[()][ -]{0,2}")
_EXTENSION = lazy_regex(r",? ?(?:x|ext\.?|extension) ?\d{1,6}\b")
_PHONE = lazy_regex(
    r"[+(].*|0\d{0,4}[-. /]\d.{5,13}|\d{3}[-. ]\d{4}"
    r"|(?:1[-. ]{0,2})?\(?\d{3}[-. )]{1,3}\d{3}[-. ]{1,3}\d{4}(?:x\d+)?"
)
_GOV_ID = lazy_regex(r"\d{3}[- ]\d\d[- ]\d{4}|\d{3}\.\d{3}\.\d{3}-\d\d|[a-z]{2}\d{6}[a-d]")
_spaced_national_insurance = matching(Kind.GOV_ID, "00 00 00", r"\b[a-z]{2} ?(?:\d\d ?){3}[a-d]\b")
_IBAN = lazy_regex(r"[a-z]{2} ?\d\d(?:[ -]{0,2}[a-z0-9]{4}){2,7}+(?:[ -]?\d[a-z0-9]{0,2})?")
_IBAN_GROUP = lazy_regex(r"[a-z0-9]+")
_RUN = lazy_regex(r"\d+|[a-z]+")
_YEARS = lazy_regex(rf"{YEAR}(?:\W{{1,3}}{YEAR})*")
_WORD_SUFFIX = lazy_regex(r"[-_]([a-z]{3,})$")
_FILE_ENDING = lazy_regex(r"\.[a-z][a-z\d]{1,4}\b")
_STAMP = lazy_regex(
    r"(?<![a-z\d])20[1-3]\d(?:([-_]?)(?:0[1-9]|1[0-2])(?:\1[0-3]\d(?:[-_t][0-2]\d{5})?)?)?(?![a-z\d])"
)
_LONGEST_PHONE = 15
_NUMBERED_FIELD = lazy_regex(r"A?a{2,}(?:Aa{2,})+0")  # the shape of "AddressLine1"
_FLIGHT = lazy_regex(r"[a-z]{2,3}\d{2,4}")
_SHORT_CODE = lazy_regex(r"(?:[a-df-uwyz]-?|[a-z]{2,3}-|[a-z]{3})\d{4}|\d{4}[a-z]{2}|\d{3}[a-z]{3}")
_CAPITALS_BEFORE = lazy_regex(
    rf"(?<![\w.-])(?!(?i:{CURRENCY}) )[A-Z]{{1,6}}[ .](?:[A-Z\d]{{1,5}}[ .]){{0,2}}$"
)
_CAPITALS_AFTER = lazy_regex(r"(?: (?=\d{0,3}[A-Z])[A-Z\d]{1,5}\b(?!')|\.[A-Z\d]{1,5}\b){1,4}")
_LISTED_ALONE = lazy_regex(r"(?<=[a-z], )\d{5}(?:[.,!]|$)")


@runs_on(needs_digit=True)
def _numbers(passage: Passage) -> Iterator[Span]:
    lower, shape = passage.lower, passage.shape
    position = 0
    while (digit := shape.find("0", position)) >= 0:
        if plain := _PLAIN.match(lower, digit):
            position = plain.end()
            continue
        word_start = max(position, lower.rfind(" ", position, digit) + 1)
        if not (piece := _PIECE.search(lower, word_start)):
            break
        start, position = piece.span()
        label = label_before(passage, start)
        if not label.is_direct and _NEEDS_LABEL.match(lower, start):
            continue
        if end := quantities.end_of_quantity(lower, start):
            position = end
        elif iban := _iban_at(passage, start):
            position = iban.end
            yield iban
        elif end := quantities.end_of_readable(lower, start, label):
            position = end
        else:
            start, label = _with_prefix(passage, start, label)
            position = _end_of_groups(lower, piece, label)
            if span := _judge(passage, start, position, label):
                yield span


def _with_prefix(passage: Passage, start: int, label: Label) -> tuple[int, Label]:
    """Take in the letters that lead a labelled code, as in "policy HOM 4471 902"."""
    if label.kind and not label.is_direct and passage.shape[start - 2 : start] in ("A ", "A."):
        prefix = _CAPITALS_BEFORE.search(passage.text, max(0, start - 20), start)
        is_code = prefix and GRAMMAR.isdisjoint(prefix[0].lower().split())
        if prefix and is_code and (outer := label_before(passage, prefix.start())).is_direct:
            return prefix.start(), outer
    return start, label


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
        is_alike = len(after[0]) == len(piece[0]) or len(after[0]) > 2
        is_group = is_alike and after[0].isdigit() and not lower.startswith(":", after.end())
        if not (is_unfinished or is_group) and quantities.starts_quantity(lower, after.start()):
            break
        piece = after
    return end


def _joins(left: str, gap: str, right: str, takes_letters: bool) -> bool:
    """Whether two pieces are groups of one number. Only a labelled one has groups of letters."""
    if len(left) >= 8 and left.isalnum() and (len(right) >= 7 or gap != " " or len(right) < 3):
        return False
    if gap in ("\n", "\r\n", ","):
        return len(left) == len(right) == 4
    if not _GAP.fullmatch(gap) or (gap == " (" and len(left) == 4 and left[0] != "0"):
        return False
    if left[-1].isdigit() and right[0].isdigit() and (left[0].isdigit() or len(left) <= 4):
        return takes_letters or len(left) > 2 or not any(map(str.isalpha, right[:3]))
    return takes_letters and gap == " " and len(left) <= 6


def _judge(passage: Passage, start: int, end: int, label: Label) -> Span | None:
    text, lower = passage.text, passage.lower
    is_file = _FILE_ENDING.match(lower, end) is not None
    while (word := _WORD_SUFFIX.search(lower, max(start, end - 16), end)) and is_common(word[1]):
        end = word.start()
    value = lower[start:end]
    if (is_file or not label.is_direct) and _is_dated_name(value, is_file):
        return None
    is_whole = end - start >= len(lower) - 1 and passage.is_speech and not value.endswith("00")
    is_answer = end - start >= len(lower) - 1 or _LISTED_ALONE.match(lower, start) is not None
    is_field = not label.is_direct and _NUMBERED_FIELD.fullmatch(passage.shape, start, end)
    if is_field or not _identifies(
        value, label, 4 if passage.is_strict or is_whole else 6 - is_answer
    ):
        return None
    if label.is_direct and label.kind is not Kind.PHONE and not value.isdigit():
        groups = _CAPITALS_AFTER.match(text, end)  # as in "KJ19 XRT"
        end = groups.end() if groups and not is_common(groups[0].split()[0].lower()) else end
    start -= lower.endswith("(", 0, start) and ")" in value
    start -= lower.endswith("+", 0, start)
    kind = _kind_of(lower[start:end], label)
    return Span(start, end_of_match(_EXTENSION, lower, end) if kind is Kind.PHONE else end, kind)


def _identifies(value: str, label: Label, shortest: int) -> bool:
    """`shortest`: the fewest digits that identify someone with no word to say so."""
    runs = _RUN.findall(value)
    length = sum(map(len, runs))
    if label.vouches_for(value) and runs[0] not in ID_PREFIXES:
        return False
    if label.is_explicit:
        return length >= 3
    if label.is_direct:
        is_count = _YEARS.fullmatch(value) or (length < 6 and value.endswith("00"))
        return length >= (6 if label.kind is Kind.PHONE else 4) and not is_count
    digits = "".join(filter(str.isdigit, runs))
    if length > len(digits):
        return not _TECHNICAL.fullmatch(value) and _is_code(value, runs, digits, label)
    is_round = all(run.endswith("000") and len(run.rstrip("0")) <= 3 for run in runs)
    if is_round or (length < 12 and _YEARS.fullmatch(value)):
        return False
    if len(runs) > 1:
        return length >= 7 or (length == 6 and label.kind is not None and len(runs) == 3)
    return length >= min(shortest, 5 if label.kind and not digits.endswith("00") else 6)


def _is_dated_name(value: str, is_file: bool) -> bool:
    """As in "statement-2026-09" and "invoice-20260901.pdf". A name and a year is a user."""
    if not (stamp := _STAMP.search(value)):
        return False
    words = _RUN.findall(value.replace(stamp[0], " "))
    could_be_id = len(stamp[0]) > 4 and stamp[0].isdigit() and not ID_PREFIXES.isdisjoint(words)
    could_be_id |= english().names.issuperset(words)
    is_worded = any(len(word) > 3 for word in words) and not could_be_id
    return (is_file or is_worded) and all(len(word) < 3 or is_common(word) for word in words)


def _is_code(value: str, runs: list[str], digits: str, label: Label) -> bool:
    """Tell "AB12345", "X7K9PQ" and "jlopez84" from "utf-8", "1080p" and "retry_3_times"."""
    if len(digits) >= 6 or max(len(run) for run in runs if run.isdigit()) >= 5:
        return True
    if _SHORT_CODE.fullmatch(value) or (len(digits) >= 4 and runs[0] in ID_PREFIXES):
        return True
    words = [run for run in runs if run.isalpha() and len(run) > 2]
    kinds = [english()[word] for word in words]
    if runs[-1] == digits:  # a name and a number, as in "ana_diaz_4821" and "maria84"
        listed = sum(run in english().names for run in runs)
        is_user = len(runs) == 3 and listed + (len(digits) == 4) * (1 + (UNKNOWN in kinds)) > 1
        if is_user or NAME in kinds or (listed and value.isalnum() and len(digits) == 2):
            return True
    length = sum(map(len, runs))
    if (
        length < 6
        or _FLIGHT.fullmatch(value)
        or (runs[0] == digits and len(runs) == 2 and len(runs[1]) > 5)
    ):
        return False
    if any(len(w) > 3 and kind is not UNKNOWN for w, kind in zip(words, kinds, strict=True)):
        return False
    if len(runs) >= 4 or (length >= 12 and len(runs) == 3) or label.kind:
        return True
    if not value.isalnum():
        return len(digits) >= 4 and len(runs) == 2 and kinds == [UNKNOWN]
    return len(runs) == 3 or any(len(word) > 3 for word in words)


def _kind_of(value: str, label: Label) -> Kind:
    is_too_long = label.kind is Kind.PHONE and len(value) > _LONGEST_PHONE
    if label.is_direct and label.kind and not is_too_long:
        return label.kind
    digits = count_digits(value)
    if _GOV_ID.fullmatch(value) or (label.kind is Kind.GOV_ID and digits <= 13):
        return Kind.GOV_ID
    is_dialled = label.kind is Kind.PHONE and 7 <= digits <= _LONGEST_PHONE and value[0].isdigit()
    is_phone = is_dialled or (digits <= _LONGEST_PHONE + 4 and _PHONE.fullmatch(value))
    return Kind.PHONE if is_phone else NUMBER
