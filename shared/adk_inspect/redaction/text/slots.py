"""What a place in tool data holds, judged by its key, the keys beside it and the keys above it."""

import re
from collections.abc import Callable, Iterable
from enum import IntEnum, auto
from functools import lru_cache, partial
from typing import NamedTuple

from adk_inspect.common.masking import DEFAULT_IDENTITY_KEYS, NUMBERED_THINGS, VAGUE_KEYS, word_set
from adk_inspect.redaction.text import keys
from adk_inspect.redaction.text.cues import PLACES, STREET_WORDS
from adk_inspect.redaction.text.fields import LOCALITY_KEYS, kind_of_value
from adk_inspect.redaction.text.keys import key_words, kind_of_key
from adk_inspect.redaction.text.lexicon import GIVEN, NAME, english, is_common
from adk_inspect.redaction.text.passage import tokens_of
from adk_inspect.redaction.text.spans import Kind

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
_CONTACT_KINDS = frozenset({Kind.EMAIL, Kind.PHONE, Kind.DOB, Kind.GOV_ID})
_CODE = re.compile(r"#?[A-Z0-9]{1,40}(?:-[A-Z0-9]{3,12}){0,4}")
_MOST_LAYOUTS, _LONGEST_LAYOUT = 512, 1000
_LAYOUTS: dict[tuple[object, ...], list["Slot"]] = {}

Judge = Callable[[str], Kind | None]


class Within(IntEnum):
    """What the enclosing keys say that a map describes."""

    UNKNOWN = auto()
    PERSON = auto()
    NAME = auto()
    ADDRESS = auto()
    SECRET = auto()
    THING = auto()
    RECORD = auto()  # an order, a booking, an account


class Slot(NamedTuple):
    key: str
    judge: Judge | None  # says what a value here is; None where nothing personal is expected
    inner: Within  # what a map here describes
    is_region: bool = False  # a town or country, personal only beside the rest of an address


class _Key(NamedTuple):
    text: str
    last_word: str
    is_identity: bool
    is_listed: bool  # configured in full, such as "pet_name", so that no guess is needed
    is_bare_name: bool
    kind: Kind | None
    opens: Within | None  # None: a map under this key is within whatever the key is


@lru_cache(maxsize=8)
def wanted_keys(keys: tuple[str, ...]) -> frozenset[str]:
    """The usual keys and the configured ones, in the one spelling that `slots_of` compares."""
    keys = (*DEFAULT_IDENTITY_KEYS, *keys)
    return frozenset("".join(key_words(key.rpartition(":")[2])) for key in keys)


def slots_of(names: Iterable[object], within: Within, wanted: frozenset[str]) -> list[Slot]:
    """One slot for each key of a map. Records repeat their keys, so each layout is judged once."""
    layout = (within, wanted, *names)
    if (slots := _LAYOUTS.get(layout)) is None:
        siblings = [_read_key(str(name)[-keys.LONGEST_KEY :], wanted) for name in layout[2:]]
        around = _within_by_siblings(siblings, within)
        slots = [_slot(key, within, *around) for key in siblings]
        if len(_LAYOUTS) >= _MOST_LAYOUTS:
            _LAYOUTS.clear()
        if sum(len(str(name)) for name in layout[2:]) < _LONGEST_LAYOUT:
            _LAYOUTS[layout] = slots
    return slots


def _slot(key: _Key, within: Within, name: Within, town: Within) -> Slot:
    if key.is_bare_name:  # under "from_name" and the like, the value decides
        within = name if keys.is_bare_name(key.text) else Within.UNKNOWN
    elif key.last_word in LOCALITY_KEYS or key.last_word in ("line", "lines"):
        within = town
    is_region = within is Within.ADDRESS and key.last_word in LOCALITY_KEYS
    judge = None if is_region and not key.is_identity else _judge_of(key, within)
    return Slot(key.text, judge, key.opens or within, is_region)


@lru_cache(maxsize=4096)
def _read_key(key: str, wanted: frozenset[str]) -> _Key:
    kind = kind_of_key(key)
    qualifier, last = ("", "", *key_words(key))[-2:]
    is_name = last in ("name", "names") and qualifier not in _THINGS | _NOT_PEOPLE
    bare_name = kind is None and (is_name or keys.is_bare_name(key))
    endings = set(keys.key_endings(key))
    if not (bare_name or kind):
        endings -= {"name", *VAGUE_KEYS}  # "name" does not stand for "product_name"
    is_vague = kind is None and last in VAGUE_KEYS and last in wanted
    is_identity = kind is Kind.SECRET or is_vague or not wanted.isdisjoint(endings)
    is_listed = not wanted.isdisjoint(endings - {"name", "names", "displayname"})
    opens = _opened_by(key, kind, last, bare_name)
    return _Key(key, last, is_identity, is_listed, bare_name, kind, opens)


def _opened_by(key: str, kind: Kind | None, last: str, bare_name: bool) -> Within | None:
    if kind is Kind.SECRET:
        return Within.SECRET
    if kind is Kind.ADDRESS:
        return Within.ADDRESS
    if keys.is_role(key) or last in _PERSONAL_PARENTS:
        return Within.PERSON
    if kind is Kind.NAME or bare_name:
        return Within.NAME
    if last in ("info", "details", "record"):
        return Within.PERSON if keys.is_role(" ".join(key_words(key)[:-1])) else None
    if last.removesuffix("s") in NUMBERED_THINGS - _THINGS:
        return Within.RECORD
    return Within.THING if last.removesuffix("s") in _THINGS else Within.UNKNOWN


def _within_by_siblings(siblings: list[_Key], within: Within) -> tuple[Within, Within]:
    """A name beside an e-mail address is a person's, and a city beside a street is an address."""
    kinds = {key.kind for key in siblings}
    has_contact, has_address = not _CONTACT_KINDS.isdisjoint(kinds), Kind.ADDRESS in kinds
    has_owner = any(key.last_word == "id" and keys.is_role(key.text[:-2]) for key in siblings)
    if within is Within.THING:
        name: Within = Within.UNKNOWN if has_contact else within
    elif has_contact or within in (Within.PERSON, Within.ADDRESS, Within.NAME):
        name = Within.PERSON
    elif any(key.last_word in _THING_FIELDS for key in siblings):
        name = Within.THING
    else:
        name = Within.PERSON if has_owner or has_address else Within.UNKNOWN
    return name, Within.ADDRESS if has_address else within


def _judge_of(key: _Key, within: Within) -> Judge | None:
    if key.is_bare_name and not key.is_listed:
        judge = partial(kind_of_value, "full_name" if within is Within.PERSON else "name")
        return judge if key.is_identity and within is not Within.THING else None
    if key.is_identity:
        if key.kind:
            return partial(kind_of_value, key.text)
        return _kind_by_shape if key.last_word in VAGUE_KEYS else _name_or_number
    if within in (Within.RECORD, Within.PERSON) and key.text in _ID_FIELDS:
        return partial(kind_of_value, "order_id")
    if key.opens is Within.RECORD:
        return _code_or_nothing
    if within is Within.ADDRESS:
        is_other = key.last_word in _NOT_ADDRESS_PARTS or key.kind
        return None if is_other else partial(kind_of_value, "address")
    if within in (Within.NAME, Within.PERSON):
        parts = _NAME_PARTS if within is Within.NAME else ("first", "last")
        return partial(kind_of_value, "full_name") if key.text.lower() in parts else None
    if within is Within.SECRET and key.last_word in ("value", "key"):
        return partial(kind_of_value, "password")
    return None


def _code_or_nothing(text: str) -> Kind | None:
    """A value under a key such as "reservations", which may as well be a status or an amount."""
    is_code = len(text) > 5 and _CODE.fullmatch(text) and not is_common(text.lower())
    return Kind.NUMBER if is_code else None


def _name_or_number(text: str) -> Kind:
    """A value under one of the operator's own keys."""
    return Kind.NUMBER if any(map(str.isdigit, text[:200])) else Kind.NAME


def _kind_by_shape(text: str) -> Kind | None:
    words = tokens_of(text[:200])
    if not STREET_WORDS.isdisjoint(words) and any(word[0].isdigit() for word in words):
        return Kind.ADDRESS
    is_person = len(words) > 1 and english()[words[0]] in (NAME, GIVEN) and words[0] not in PLACES
    return Kind.NAME if is_person and len(words) < 5 and text.istitle() else None
