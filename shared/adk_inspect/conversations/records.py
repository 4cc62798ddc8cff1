"""Finds ids in tools' data, and the record that each stands for. Values match by equality alone."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import islice, takewhile
from typing import Any, NamedTuple

from adk_inspect.adk.payloads import unpacked
from adk_inspect.ledger.arguments import holds_id, plain_id
from adk_inspect.ledger.english import PREPOSITIONS, name_words, stem, word_set
from adk_inspect.redaction.credentials import is_credential
from adk_inspect.redaction.text.keys import kind_of_key
from adk_inspect.redaction.text.lexicon import is_common

Path = tuple[str, ...]
_ID_WORDS = word_set("id ids number numbers no ref reference key code sku uuid")
_WRAPPERS = word_set("result results data content text output response body records rows")
_NAMES = ("name", "title")
_WORD = re.compile(r"[\w@+]+(?:[.-][\w@+]+)*")
_IN_GROUPS, _NO_DIGIT = re.compile(r"\b\d{2,6}(?:[ -]\d{2,6})+\b"), re.compile(r"\D")
_LETTERS = re.compile("[A-Z]{6,8}")  # a booking's code need have no digit
_DEEPEST, _MOST_FIELDS, _MOST_LISTED, _LONGEST_TEXT = 12, 40, 10, 50_000
_LONGEST_ID, _SHORTEST_UNIQUE = 80, 6


class Record(NamedTuple):
    path: Path
    values: dict[str, Any]


class Sighting(NamedTuple):
    """One place where an id stands."""

    id: str
    nouns: frozenset[str] | None = None  # what its place calls it; None in speech
    rank: int = 0  # the higher, the surer that `record` is its own, and does not just refer to it
    record: Record | None = None
    parent: Record | None = None  # the nearest record around that one with a name

    def could_be(self, key: str) -> bool:
        """Order 7 is not item 7, so a short number must also be called the same."""
        is_unique = len(self.id) >= _SHORTEST_UNIQUE or not self.id.isdigit()
        return is_unique or self.nouns is None or not _nouns(key) or bool(self.nouns & _nouns(key))


def ids_among(args: object, path: Path = ()) -> Iterator[tuple[Path, str | int]]:
    """Each id in a call's arguments. A postcode has the shape of one, and is none."""
    if len(path) > _DEEPEST or is_credential(path[-1] if path else "", args):
        return
    if isinstance(args, dict):
        for key, value in args.items():
            yield from ids_among(value, (*path, key))
    elif isinstance(args, list):
        for value in args:
            yield from () if isinstance(value, list) else ids_among(value, path)
    elif path and (value := _as_id(args)) is not None:
        text = str(value).strip()
        if holds_id(path[-1], value) or (_LETTERS.fullmatch(text) and not is_common(text.lower())):
            kind = kind_of_key(path[-1])
            if not (kind and kind.name in ("ADDRESS", "DOB", "NAME")) and " " not in text:
                yield path, value


def in_speech(wanted: Container[str], text: str) -> Iterator[Sighting]:
    """In a sentence, the words before a number say what it is: "order 2", but not "2 nights"."""
    words = _WORD.findall(text[:_LONGEST_TEXT].casefold())
    joined = (_NO_DIGIT.sub("", number) for number in _IN_GROUPS.findall(text[:_LONGEST_TEXT]))
    yield from (Sighting(number) for number in joined if number in wanted)
    for at, word in enumerate(words):
        if word in wanted:
            is_counted = len(word) < 3 and len(words) > 2
            yield Sighting(
                word, _nouns(" ".join(words[max(at - 3, 0) : at])) if is_counted else None
            )


def in_data(
    wanted: Container[str], data: object, tool: str = "", given: Container[str] = ()
) -> Iterator[Sighting]:
    """`data` is the result of `tool`, which was `given` some ids itself."""
    about = _nouns(" ".join(takewhile(lambda word: word not in PREPOSITIONS, name_words(tool))))
    top = data if isinstance(data, dict) else {"result": data}
    pending: list[tuple[Any, Path, Record | None, bool]] = [(top, (), None, True)]
    while pending:
        values, path, parent, is_alone = pending.pop()
        if isinstance(values, list):
            is_alone = is_alone and len(values) == 1
            for item in map(unpacked, values):
                if isinstance(item, dict | list):
                    pending.append((item, path, parent, is_alone))
                elif (found := plain_id(_as_id(item) or "")) in wanted:
                    yield Sighting(found, _nouns(path[-1]))
            continue
        is_top = _WRAPPERS.issuperset(path)
        holder = about if is_top else _nouns(path[-1])
        here = Record(path, values)
        named = here if any(isinstance(values.get(key), str) for key in _NAMES) else parent
        for key, stored in values.items():
            value = unpacked(stored)
            is_map = isinstance(value, dict)
            if (found := plain_id(key)) in wanted:
                own = Record((*path, key), value) if is_map else None
                yield Sighting(found, holder, 3 * is_map, own, named)
            if is_map or isinstance(value, list):
                if len(path) < _DEEPEST and not is_credential(key, value):
                    pending.append((value, (*path, key), named, is_alone))
            elif (found := plain_id(_as_id(value) or "")) in wanted:
                is_answer = is_top and is_alone and bool(given)  # so it is the record asked for
                rank = _rank(key, values, holder, found in given if is_answer else None)
                nouns = (_nouns(key) if key not in _WRAPPERS else None) or holder
                yield Sighting(found, nouns, rank, here if rank else None, parent)
            elif isinstance(value, str) and " " in value:
                words = in_speech(wanted, value)
                yield from (word._replace(nouns=frozenset()) for word in words)


def _rank(
    key: str, values: dict[str, Any], holder: frozenset[str], was_asked_for: bool | None
) -> int:
    """In a list of `items`, `item_id` is a record's own id, and `product_id` refers to another."""
    keys = [other for other in islice(values, _MOST_FIELDS) if names_id(other)]
    own = [other for other in keys if _nouns(other) <= holder]
    if key in own:
        return 3
    return 0 if own or was_asked_for is False else 2 if was_asked_for else int(keys == [key])


@lru_cache(maxsize=4096)
def names_id(key: str) -> bool:
    return not _ID_WORDS.isdisjoint(name_words(key)[-1:])


@lru_cache(maxsize=4096)
def _nouns(key: str) -> frozenset[str]:
    return frozenset(stem(word) for word in name_words(key) if word not in _ID_WORDS)


def _as_id(value: object) -> str | int | None:
    """Some stores turn every number into a float."""
    if isinstance(value, str):
        return value if 0 < len(value) <= _LONGEST_ID else None
    is_whole = type(value) is int or (isinstance(value, float) and value.is_integer())
    return int(value) if is_whole and abs(value) < 10**40 else None  # type: ignore[arg-type,call-overload]


def name_of(record: Record) -> Record:
    return record._replace(values={k: record.values[k] for k in _NAMES if k in record.values})


def essentials(value: object, depth: int, most_records: int = 0) -> Any:
    """The part of some data that says what it is: maps down to `depth`, and others' names."""
    value = unpacked(value)
    if isinstance(value, dict):
        fields = islice(value.items(), _MOST_FIELDS if depth else 0)
        return {key: essentials(item, depth - 1, most_records) for key, item in fields}
    if isinstance(value, list):
        is_nested = any(isinstance(item, dict | list) for item in value[:_MOST_LISTED])
        if is_nested and (len(value) > most_records or not depth):
            named = (item for item in value[:_MOST_LISTED] if isinstance(item, dict))
            return [name for item in named if (name := name_of(Record((), item)).values)]
        return [essentials(item, depth - is_nested, most_records) for item in value[:_MOST_LISTED]]
    return value
