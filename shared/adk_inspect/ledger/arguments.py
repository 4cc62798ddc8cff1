"""What a call's arguments say about which calls belong together. Only hashes are kept."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import orjson

from adk_inspect.ledger.effects import name_words

Subject = dict[str, int]
"""The records that a call is about: a hash of each id, by the name of its argument."""

_RECORDS = frozenset(
    """id ids number numbers no ref reference key sku order orders invoice account booking
    reservation ticket subscription item items customer user email card""".split()  # noqa: SIM905
)
# A second try often changes these, and is still about the same record.
_OF_ONE_TRY = frozenset({"idempotency", "trace", "token", "nonce", "date", "time", "slot"})
# So it is with these, unless the tool is named for them or nothing else is named.
_MEANS = frozenset({"payment", "method", "card", "coupon", "promo", "request", "new"})
_ID_SHAPE = re.compile(r"#?(?=.*\d)(?=.*[A-Za-z]|\d{5})[\w-]{3,64}")
_MOST_IDS = 8
_words_of = lru_cache(maxsize=1024)(name_words)


def fingerprint(args: object) -> int:
    """Equal for equal arguments, in whatever order their keys stand."""
    try:
        return hash(orjson.dumps(args or {}, option=orjson.OPT_SORT_KEYS))
    except orjson.JSONEncodeError:  # A model may write a number or a character that orjson refuses.
        return hash(json.dumps(args, sort_keys=True, default=repr))


def subject(tool: str, args: object) -> Subject:
    ids = dict(islice(_ids(args, nested=False), _MOST_IDS))
    if len(ids) < 2:
        return ids
    means = _MEANS.difference(_words_of(tool))
    return {key: value for key, value in ids.items() if means.isdisjoint(_words_of(key))} or ids


def _ids(args: object, *, nested: bool) -> Iterator[tuple[str, int]]:
    for key, value in args.items() if isinstance(args, dict) else ():
        if isinstance(value, dict):
            yield from () if nested else _ids(value, nested=True)
            continue
        words = _words_of(key[:100]) or [""]
        values = value if isinstance(value, list) else [value]
        if _OF_ONE_TRY.isdisjoint(words) and all(isinstance(item, str | int) for item in values):
            is_shaped = isinstance(value, str) and _ID_SHAPE.fullmatch(value)
            if is_shaped or words[-1] in _RECORDS:
                ids = frozenset(str(item).strip().lstrip("#").casefold() for item in values)
                yield key[:100], hash(ids)


def same_subject(one: Subject, other: Subject) -> bool:
    return all(other.get(key, value) == value for key, value in one.items())
