"""What a key in tool data or state says about its value, and whether it is data itself."""

import re

from adk_inspect.common.masking import word_set
from adk_inspect.conversations.records import names_id
from adk_inspect.redaction.text.keys import is_role, key_words, kind_of_key
from adk_inspect.redaction.text.lexicon import is_common
from adk_inspect.redaction.text.slots import Slot, Within
from adk_inspect.redaction.text.spans import Kind

# Facts about a person that have no shape, so that the masker would let them through.
_SENSITIVE = word_set("""
    age gender sex pronouns nationality citizenship ethnicity race religion marital birth
    birthplace health medical diagnosis diagnoses symptom symptoms medication medications allergy
    allergies prescription prescriptions disability pregnant salary income employer username
    conditions smoker immigration signature photo avatar latitude longitude lat lng lon
    coordinates gps
""")
_NOTES = word_set("""
    note notes comment comments remark remarks memo summary thought instructions feedback bio
""")
_REASONS = word_set("""
    error errors err exception reason message msg detail details description cause code result text
""")
# Of a person's own record, only these say how they stand with the business, and not who they are.
_STANDING = word_set("""
    account active at balance city code country created currency customer date found id is language
    level loyalty member membership name plan points segment since state status subscription success
    tier town type updated user verified
""")
_OF_A_RECORD = word_set("detail details info information profile record")
_LAST_DIGITS = re.compile(r"last.?(4|four|digits)", re.IGNORECASE)
_FIELD_SHAPE = re.compile(r"(?!.*\d{3})[$@]?[^\W\d](?:[\w: -]{0,62}\w)?")
_PROGRAMMERS_CASE = re.compile(r"[$@]?[a-z_][\w:-]*")
_LONGEST_ABBREVIATION = 3


def is_personal(slot: Slot, *, holds_map: bool) -> bool:
    """Whether the key alone says that all under it describes a person. An id does not."""
    words = key_words(slot.key)
    is_sensitive = not _SENSITIVE.isdisjoint(words) and not names_id(slot.key)
    if is_sensitive or _LAST_DIGITS.search(slot.key):
        return True
    if kind_of_key(slot.key) not in (None, Kind.NUMBER) and not is_role(slot.key):
        return True
    if holds_map:  # not all in a `customer` or an `order` is
        return slot.inner in (Within.NAME, Within.ADDRESS)
    # Under `destination` or `name`, the values decide. Elsewhere even these words are a person's.
    return slot.judge is not None and slot.judge("Blue Lamp") in (Kind.NAME, Kind.ADDRESS)


def tells_standing(key: str) -> bool:
    """No list holds all that describes a person, so in their record the rule is turned round."""
    return names_id(key) or holds_reason(key) or _STANDING.issuperset(key_words(key))


def is_about_person(tool: str) -> bool:
    """As `get_employee` and `get_user_details` are."""
    words = [word for word in key_words(tool.partition("_by_")[0]) if word not in _OF_A_RECORD]
    return len(words) == 2 and is_role(words[1])


def describes_goods_too(key: str) -> bool:
    """A perfume has a gender, and a toy an age."""
    return _SENSITIVE.intersection(key_words(key)) in ({"gender"}, {"age"})


def holds_town(key: str) -> bool:
    return key_words(key)[-1:] in (("city",), ("town",))


def holds_notes(key: str) -> bool:
    return not _NOTES.isdisjoint(key_words(key)[-1:])


def holds_reason(key: str) -> bool:
    """Whether a result that failed would say why under this key."""
    return not _REASONS.isdisjoint(key_words(key))


def is_ordinary(key: str) -> bool:
    """Whether it is made of everyday words, and abbreviations such as `id`."""
    words = key_words(key)
    return any(map(is_common, words)) and all(
        len(word) <= _LONGEST_ABBREVIATION or is_common(word) for word in words
    )


def looks_like_field(key: str) -> bool:
    """Programs also use ids, dates and people's names as keys. A path cannot hold a dot."""
    if not _FIELD_SHAPE.fullmatch(key):
        return False
    return bool(_PROGRAMMERS_CASE.fullmatch(key) or is_ordinary(key) or kind_of_key(key))
