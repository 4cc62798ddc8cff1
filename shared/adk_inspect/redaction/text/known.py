"""Gathers the values that a conversation's tool calls, results and state show to be personal."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import IntEnum, auto
from functools import lru_cache
from typing import Literal, NamedTuple

import orjson

from adk_inspect.redaction.text.addresses import STREET_WORDS
from adk_inspect.redaction.text.fields import (
    LOCALITY_KEYS,
    kind_of_value,
    labelled_positions,
    value_at,
)
from adk_inspect.redaction.text.keys import (
    DEFAULT_IDENTITY_KEYS,
    NUMBERED_THINGS,
    VAGUE_KEYS,
    is_bare_name,
    is_role,
    key_endings,
    key_words,
    kind_of_key,
)
from adk_inspect.redaction.text.known_index import KnownIndex
from adk_inspect.redaction.text.lexicon import GIVEN_NAMES, PLACES, word_set
from adk_inspect.redaction.text.passage import tokens_of
from adk_inspect.redaction.text.spans import Kind

# One step is one value visited, or this many characters of text searched for keys.
MOST_STEPS = 3_000_000
_CHARACTERS_PER_STEP = 16
MOST_ENTRIES = 300_000

_THINGS = word_set("""
    agent airline app article attachment brand carrier catalog category company event file flight
    function hotel item merchant model organization package plan product project restaurant room
    service sku store subscription team tier tool variant
""")
_PERSONAL_PARENTS = word_set("profile people identity author")
_NOT_PEOPLE = word_set("""
    bank branch bucket business city class column country database domain field folder host method
    queue region state status table test type
""")
_ID_FIELDS = word_set("id number no reference ref code")
_THING_FIELDS = word_set("sku price quantity qty args")
_NAME_PARTS = word_set("first last given family middle full text value")
_NOT_ADDRESS_PARTS = word_set(
    "type kind label status id use country code notes instructions at verified"
)
_ADDED_KINDS = {"name": Kind.NAME, "address": Kind.ADDRESS, "id": Kind.NUMBER}


class _Within(IntEnum):
    """What the enclosing keys say that a map describes."""

    UNKNOWN = auto()
    PERSON = auto()
    NAME = auto()
    ADDRESS = auto()
    SECRET = auto()
    THING = auto()
    RECORD = auto()  # an order, a booking, an account


class _Key(NamedTuple):
    text: str
    last_word: str
    is_identity: bool
    is_bare_name: bool
    needs_siblings: bool
    kind: Kind | None
    opens: _Within | None  # None: a map under this key is within whatever the key is


@lru_cache(maxsize=8)
def _run_together(keys: tuple[str, ...]) -> frozenset[str]:
    return frozenset("".join(key_words(key.rpartition(":")[2])) for key in keys)


@lru_cache(maxsize=4096)
def _read_key(key: str, wanted: frozenset[str]) -> _Key:
    kind = kind_of_key(key)
    last = "".join(key_words(key)[-1:])
    qualifier = "".join(key_words(key)[-2:-1])
    is_name = last in ("name", "names") and qualifier not in _THINGS | _NOT_PEOPLE
    bare_name = kind is None and (is_name or is_bare_name(key))
    endings = set(key_endings(key))
    if not (bare_name or kind):
        endings -= {"name", *VAGUE_KEYS}  # "name" does not stand for "product_name"
    is_vague = kind is None and last in VAGUE_KEYS and last in wanted
    is_identity = kind is Kind.SECRET or is_vague or not wanted.isdisjoint(endings)
    needs_siblings = bare_name or last in LOCALITY_KEYS or last in ("line", "lines", "value")
    opens = _opened_by(key, kind, last, bare_name)
    return _Key(key, last, is_identity, bare_name, needs_siblings, kind, opens)


def _opened_by(key: str, kind: Kind | None, last: str, bare_name: bool) -> _Within | None:
    if kind is Kind.SECRET:
        return _Within.SECRET
    if kind is Kind.ADDRESS:
        return _Within.ADDRESS
    if is_role(key) or last in _PERSONAL_PARENTS:
        return _Within.PERSON
    if kind is Kind.NAME or bare_name:
        return _Within.NAME
    if last in ("info", "details", "record"):
        return _Within.PERSON if is_role(" ".join(key_words(key)[:-1])) else None
    if last.removesuffix("s") in NUMBERED_THINGS - _THINGS:
        return _Within.RECORD
    return _Within.THING if last.removesuffix("s") in _THINGS else _Within.UNKNOWN


class KnownValues:
    """The personal values of one conversation. Fill it in one thread, then mask with it.

    `keys` are the keys whose values count; credentials count whatever `keys` says. Past the limits
    on work and size `is_incomplete` is set, and a masker that knows these values hides all text.
    """

    def __init__(self, keys: Iterable[str] = DEFAULT_IDENTITY_KEYS) -> None:
        self.index = KnownIndex()
        self.is_incomplete = False
        self._wanted = _run_together(tuple(keys))
        self._keys: dict[object, _Key] = {}
        self._seen: set[tuple[str, str, _Within]] = set()
        self._steps = 0

    def add(self, kind: Literal["name", "address", "id"], value: str) -> None:
        """Add a value known from elsewhere, such as the ticket's requester or the user id."""
        self._add(_ADDED_KINDS[kind], value)

    def gather(self, value: object) -> None:
        """Add what stands under identity keys, at any depth and also in JSON held in strings."""
        pending = [(self._key(""), value, _Within.UNKNOWN)]
        while pending and not self.is_incomplete:
            key, item, within = pending.pop()
            if isinstance(item, str):
                self._visit_value(key, item, within, pending)
            elif isinstance(item, (dict, Mapping)):
                self._visit_map(item, key.opens or within, pending)
            elif isinstance(item, (list, tuple)):
                self._spend(len(item) + 1)
                pending += [(key, element, within) for element in item]
            elif type(item) is int and item.bit_length() <= 128:
                self._visit_value(key, str(item), within, pending)

    def _key(self, key: object) -> _Key:
        if len(self._keys) > 4096:
            self._keys.clear()
        read = self._keys[key] = _read_key(str(key)[-80:], self._wanted)
        return read

    def _spend(self, steps: int) -> None:
        self._steps += steps
        self.is_incomplete |= self._steps > MOST_STEPS

    def _visit_map(
        self,
        item: Mapping[object, object],
        within: _Within,
        pending: list[tuple[_Key, object, _Within]],
    ) -> None:
        self._spend(len(item) + 1)
        cached = self._keys
        takes_all = within in (_Within.ADDRESS, _Within.NAME, _Within.SECRET)
        siblings = None
        for name, value in item.items():
            key = cached.get(name) or self._key(name)
            if key.needs_siblings:
                siblings = siblings or [cached.get(other) or self._key(other) for other in item]
                if key.last_word == "value" and (label := _label_in(item)):
                    pending.append((cached.get(label) or self._key(label), value, within))
                pending.append((key, value, _judged_by_siblings(key, siblings, within)))
            elif key.text in _ID_FIELDS and within in (_Within.RECORD, _Within.PERSON):
                pending.append((cached.get("order_id") or self._key("order_id"), value, within))
            elif key.is_identity or takes_all:
                pending.append((key, value, within))
            elif isinstance(value, str):
                if ":" in value or "=" in value:
                    pending.append((key, value, within))
            elif not isinstance(value, (int, float)):
                pending.append((key, value, within))

    def _visit_value(
        self,
        key: _Key,
        text: str,
        within: _Within,
        pending: list[tuple[_Key, object, _Within]],
    ) -> None:
        if self._is_repeat((key.text, text, within)):
            return
        if text.lstrip()[:1] in ("{", "[", '"'):
            self._spend(len(text) // _CHARACTERS_PER_STEP)
            with suppress(orjson.JSONDecodeError):
                pending.append((key, orjson.loads(text), within))
                return
        if within is _Within.ADDRESS and key.last_word in ("country", "state", "code"):
            self.index.add_region(text)
        if kind := self._kind_of(key, text, within):
            self._add(kind, text)
        elif ": " in text or '":' in text or "=" in text:
            # Prose, a Python repr, or JSON that is cut short or nested too deeply to parse.
            self._spend(len(text) // _CHARACTERS_PER_STEP)
            for label, position, _ in labelled_positions(text):
                self._spend(1)
                inner = self._keys.get(label) or self._key(label)
                if inner.is_identity:
                    start, end, _ = value_at(text, position)
                    if kind := self._kind_of(inner, text[start:end], _Within.UNKNOWN):
                        self._add(kind, text[start:end])

    def _is_repeat(self, visit: tuple[str, str, _Within]) -> bool:
        """Conversations repeat their values, and looking one up is cheaper than adding it again."""
        if visit in self._seen:
            return True
        if len(visit[1]) < 200 and len(self._seen) < 20_000:
            self._seen.add(visit)
        return False

    def _kind_of(self, key: _Key, text: str, within: _Within) -> Kind | None:
        if key.is_bare_name:
            if not key.is_identity or within is _Within.THING:
                return None
            is_person = within in (_Within.PERSON, _Within.ADDRESS, _Within.NAME)
            return kind_of_value("full_name" if is_person else "name", text)
        if key.is_identity:
            if key.kind is None and key.last_word in VAGUE_KEYS:
                return _kind_by_shape(text)
            if key.kind is None:  # one of the operator's keys
                return Kind.NUMBER if any(map(str.isdigit, text[:200])) else Kind.NAME
            return kind_of_value(key.text, text)
        if within is _Within.ADDRESS and "address" in self._wanted:
            return None if key.last_word in _NOT_ADDRESS_PARTS or key.kind else Kind.ADDRESS
        if within is _Within.NAME and "name" in self._wanted:
            return kind_of_value("full_name", text) if key.last_word in _NAME_PARTS else None
        return (
            Kind.SECRET if within is _Within.SECRET and key.last_word in ("value", "key") else None
        )

    def _add(self, kind: Kind, value: str) -> None:
        self.index.add(kind, value)
        self.is_incomplete |= len(self.index) > MOST_ENTRIES


def _label_in(item: Mapping[object, object]) -> str | None:
    """The label of a pair such as {"name": "phone", "value": ...}."""
    labels = (item.get(key) for key in ("key", "field", "label", "name", "type"))
    return next((label for label in labels if isinstance(label, str)), None)


def _kind_by_shape(text: str) -> Kind | None:
    words = tokens_of(text[:200])
    if not STREET_WORDS.isdisjoint(words) and any(word[0].isdigit() for word in words):
        return Kind.ADDRESS
    is_person = len(words) > 1 and words[0] in GIVEN_NAMES and words[0] not in PLACES
    return Kind.NAME if is_person and len(words) < 5 and text.istitle() else None


def _judged_by_siblings(key: _Key, siblings: list[_Key], within: _Within) -> _Within:
    """A name beside an e-mail address is a person's, and a city beside a street is an address."""
    kinds = {sibling.kind for sibling in siblings}
    if not key.is_bare_name:
        return _Within.ADDRESS if Kind.ADDRESS in kinds and key.last_word != "value" else within
    if len(key_words(key.text)) > 1 and not is_bare_name(key.text):
        return _Within.UNKNOWN  # under "from_name" and the like, the value decides
    has_contact = not kinds.isdisjoint((Kind.EMAIL, Kind.PHONE, Kind.DOB, Kind.GOV_ID))
    if within is _Within.THING:
        return _Within.UNKNOWN if has_contact else within
    if has_contact or within in (_Within.PERSON, _Within.ADDRESS, _Within.NAME):
        return _Within.PERSON
    if any(sibling.last_word in _THING_FIELDS for sibling in siblings):
        return _Within.THING
    has_owner = any(s.last_word == "id" and is_role(s.text[:-2]) for s in siblings)
    return _Within.PERSON if has_owner or Kind.ADDRESS in kinds else _Within.UNKNOWN
