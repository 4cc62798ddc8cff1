"""What a call's arguments say about which calls belong together."""

import json
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import orjson

from adk_inspect.ledger.english import name_words

Subject = tuple[tuple[str, tuple[str, ...]], ...]
"""The records that a call is about: the name of each argument that holds ids, with those ids."""

_RECORDS = frozenset(
    """id ids number numbers no ref reference key sku order orders invoice account booking
    reservation ticket subscription item items customer user email card""".split()  # noqa: SIM905
)
# A second try often changes these, and is still about the same record.
_OF_ONE_TRY = frozenset({"idempotency", "trace", "token", "nonce", "date", "time", "slot"})
# So it is with these, unless the tool is named for them or nothing else is named.
_MEANS = frozenset({"payment", "method", "card", "coupon", "promo", "request", "new"})
_WITH_DIGIT = re.compile(r"(?<![\w-])[a-z_-]*+\d[\w-]*")
ID_SHAPE = re.compile(r"#?(?=.*\d)(?=.*[A-Za-z]|\d{5})[\w-]{3,64}")
_MOST_IDS, _LONGEST_ID = 8, 80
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
        return (*ids.items(),)
    means = _MEANS.difference(_words_of(tool))
    return (*(item for item in ids.items() if means.isdisjoint(_words_of(item[0]))),) or (
        *ids.items(),
    )


def ids_in(text: str) -> set[str]:
    """The words that have a digit."""
    return set(_WITH_DIGIT.findall(text.casefold()))


def plain_id(value: object) -> str:
    return str(value)[:_LONGEST_ID].strip().lstrip("#").casefold()


def holds_id(key: str, value: object) -> bool:
    words = _words_of(key[:100]) or [""]
    is_shaped = isinstance(value, str) and ID_SHAPE.fullmatch(value)
    return _OF_ONE_TRY.isdisjoint(words) and bool(is_shaped or words[-1] in _RECORDS)


def _ids(args: object, *, nested: bool) -> Iterator[tuple[str, tuple[str, ...]]]:
    for key, value in args.items() if isinstance(args, dict) else ():
        if isinstance(value, dict):
            yield from () if nested else _ids(value, nested=True)
            continue
        values = value if isinstance(value, list) else [value]
        if all(isinstance(item, str | int) for item in values) and holds_id(key, value):
            yield sys.intern(key[:100]), tuple(sorted(map(plain_id, values[:_MOST_IDS])))


def same_subject(one: Subject, other: Subject) -> bool:
    return all(dict(other).get(key, ids) == ids for key, ids in one)
