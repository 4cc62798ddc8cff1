"""One spelling for text: no accents, invisible characters, wide forms or foreign digits."""

import unicodedata
from array import array
from contextlib import suppress
from functools import lru_cache

from adk_inspect.redaction.text.lazy import lazy_regex

NON_ASCII = lazy_regex(r"[^\x00-\x7f]")
_ASCII = frozenset(map(chr, range(128)))
_UNDECOMPOSABLE = {
    **dict(zip("øØłŁđĐðÐħ\u0131ς", "oOlLdDdDhi\u03c3", strict=True)),
    **dict(zip("ßẞæÆœŒþÞ", ("ss", "SS", "ae", "Ae", "oe", "Oe", "th", "Th"), strict=True)),
    "\u0640": "",  # which only stretches an Arabic word
    **dict.fromkeys("\u2018\u2019\u02bc\u00b4", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"'),
    **dict(zip("\u2212\u3002\u2028\u2029\u2116\u2122", "-.\n\n# ", strict=True)),
}
_BY_CATEGORY = {"Cf": "", "Mn": "", "Mc": "", "Me": "", "Pd": "-", "Cs": "\ufffd"}
_LONGEST_EXPANSION = 3


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    if character in _UNDECOMPOSABLE:
        return _UNDECOMPOSABLE[character]
    category = unicodedata.category(character)
    if category in ("Mn", "Mc") and "VOWEL SIGN" in (name := unicodedata.name(character, "")):
        with suppress(KeyError):  # in Indian scripts it is a vowel, and no accent
            return unicodedata.lookup(name.replace("VOWEL SIGN", "LETTER"))
    if category in _BY_CATEGORY:
        return _BY_CATEGORY[category]
    if category == "Nd":
        return str(unicodedata.digit(character))
    if "\uac00" <= character <= "\ud7af":  # Hangul would fall apart into its letters
        return character
    parts = unicodedata.normalize("NFKD", character)
    bare = "".join(p for p in parts if _BY_CATEGORY.get(unicodedata.category(p)) != "")
    return bare if len(bare) <= _LONGEST_EXPANSION else character


def _table(text: str) -> dict[str, str]:
    return {character: _fold_character(character) for character in set(text) - _ASCII}


def fold(text: str) -> tuple[str, "array[int] | None"]:
    """The folded text, and where each of its characters came from if any of them moved."""
    table = _table(text)
    folded = NON_ASCII.sub(lambda match: table[match[0]], text)
    if all(len(replacement) == 1 for replacement in table.values()):
        return folded, None
    origins = array("L", (n for n, c in enumerate(text) for _ in table.get(c, c)))
    origins.append(len(text))
    return folded, origins


def lower(folded: str) -> str:
    return folded.lower().replace("ς", "\u03c3")


def plain(text: str) -> str:
    """Folded and in lower case."""
    return lower(text if text.isascii() else text.translate(str.maketrans(_table(text))))
