"""Why a tool failed, in a form that groups equal failures and stores none of their words."""

import re
from collections.abc import Iterator
from functools import lru_cache

from adk_inspect.adk.results import STATUS_KEYS, layers
from adk_inspect.common.keys import keyed_hash
from adk_inspect.runs.names import masker_for
from adk_inspect.runs.schema import Reason, TableRow

_LONGEST_MESSAGE, _LONGEST_VALUE, _MOST_VALUES, _HASH_LENGTH = 500, 80, 200, 12
_MESSAGE_KEYS = ("error", "error_message", "errorMessage", "message", "reason", "detail", "code")
# What stands before a status code, and not before an order's number or an amount.
_CODE = r"(^|(http|status|code|error|returned|answered|with|failed)[^\w$€£¥₹]+|\()(?!\d+[.,]\d)"
_RUN = r"[^\s\u3000-\u9fff\uff00-\uffef]*"  # Chinese and Japanese put no space after a value
# These are the words of protocols and of programming languages, which every trade shares.
_REASONS: dict[Reason, re.Pattern[str]] = {
    "timeout": re.compile(rf"time[d ]* ?out|deadline|{_CODE}(408|504)\b"),
    "rate_limited": re.compile(
        rf"rate ?limit|too many requests|quota|resource exhausted|{_CODE}429\b"
    ),
    "unavailable": re.compile(rf"unavailable|\bconnect|{_CODE}50[023]\b"),
    "not_found": re.compile(
        rf"not f(ou|i)nd|not exist|no such|unknown (?!error)|{_CODE}(404|410)\b"
    ),
    "refused": re.compile(
        r"denied|declined|refused|rejected|forbidden|unauthori[sz]ed|permission|not allowed"
        rf"|can ?not be|{_CODE}40[1239]\b"
    ),
    "invalid": re.compile(rf"invalid|validation|malformed|value error|{_CODE}(400|422)\b"),
}
_OWN_NUMBER = re.compile(rf"{_CODE}(4[0-2]|50)\d\b|\b(error|code)\W?\d{{3,4}}\b")
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_VALUE = re.compile(
    r"""(?<!\w)(["'`]).{1,80}?\1(?!\w)|\[[A-Z_]+\]|\*{4}\w*"""
    rf"|{_RUN}[\d@/]{_RUN}|(?<=[a-z] )[A-Z]\w*"
)
# In "Card Expired", a capital marks no name.
_HEADLINE = re.compile(r"(?:^|(?<=\())(?:[A-Z][a-z]+:? )+[A-Z][a-z]+(?=\.?(?:\)|$))")
_WORD = re.compile(r"[^\W\d_]+")


def failure_message(response: object) -> str:
    """What a failed result says about its failure, without the record that it may also hold."""
    return " ".join(_said(response, 0))[:_LONGEST_MESSAGE]


def _said(response: object, depth: int) -> Iterator[str]:
    for layer in layers(response):
        if isinstance(layer, str):
            yield layer[:_LONGEST_MESSAGE]
            continue
        for value in map(layer.get, (*_MESSAGE_KEYS, "error_code", *STATUS_KEYS)):
            if isinstance(value, dict) and depth < 2:
                yield from _said(value, depth + 1)
            elif type(value) in (str, int):
                yield f"({str(value)[:_LONGEST_MESSAGE]})"


def _values_in(arguments: object) -> list[str]:
    """A call's short values, which its failure may repeat. The longest is first."""
    pending, values = [arguments], set[str]()
    for value in pending:
        if isinstance(value, str) and 1 < len(value) <= _LONGEST_VALUE:
            values.add(value)
        elif isinstance(value, dict | list) and len(pending) < _MOST_VALUES:
            pending += value.values() if isinstance(value, dict) else value
    return sorted(values, key=lambda value: (-len(value), value))[:_MOST_VALUES]


def reason_columns(message: str, arguments: object, key: bytes | None) -> TableRow:
    """Without a key, a guessed message could be checked against its hash, so there is none."""
    message = message[:_LONGEST_MESSAGE]
    for value in _values_in(arguments):
        if value.lower() in message.lower():
            message = re.sub(rf"(?i)(?<!\w){re.escape(value)}(?!\w)", " ", message)
    spaced = _WORD_BREAK.sub(" ", message).lower()
    reason = next((name for name, signs in _REASONS.items() if signs.search(spaced)), "other")
    numbers = (re.sub(r"\D", "", found[0]) for found in _OWN_NUMBER.finditer(spaced))
    message = _HEADLINE.sub(lambda found: found[0].lower(), message)
    words = " ".join(filter(None, [_own_words(_VALUE.sub(" ", message)), *numbers]))
    hashed = keyed_hash(key, "reason", words)[:_HASH_LENGTH] if key and words else None
    return {"reason": reason, "reason_hash": hashed}


@lru_cache(maxsize=256)
def _own_words(message: str) -> str:
    return " ".join(_WORD.findall(_VALUE.sub(" ", masker_for().mask(message)).lower()))
