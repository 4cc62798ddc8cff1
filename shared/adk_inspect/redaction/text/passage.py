"""Text in the one spelling that the finders read, with the way back to what was typed."""

import re
import string
import unicodedata
from array import array
from functools import lru_cache

from adk_inspect.redaction.text.spans import Span

# Scripts written without spaces: each character counts as a word.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
TOKEN = re.compile(rf"[^\W_{UNSPACED}]+|[{UNSPACED}]")

_UNDECOMPOSABLE = {
    **dict(zip("øØłŁđĐðÐħ\u0131ς", "oOlLdDdDhi\u03c3", strict=True)),
    **dict(zip("ßẞæÆœŒþÞ", ("ss", "SS", "ae", "Ae", "oe", "Oe", "th", "Th"), strict=True)),
    **dict.fromkeys("\u2018\u2019\u02bc\u00b4", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"'),
    **dict(zip("\u2212\u3002\u2028\u2029\u2116\u2122", "-.\n\n# ", strict=True)),
}
_INVISIBLE_CATEGORIES = frozenset({"Cf", "Mn", "Mc", "Me"})
_LONGEST_EXPANSION = 3
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_ESCAPED_LINE_BREAK = re.compile(r"\\[nrt](?=[A-Z\\])")
_WORD_BYTES = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))
_PROSE_BYTES = f"{string.ascii_letters} .,!?'\"".encode()
_DIGITS = b"0123456789"


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    if character in _UNDECOMPOSABLE:
        return _UNDECOMPOSABLE[character]
    category = unicodedata.category(character)
    if category in _INVISIBLE_CATEGORIES:
        return ""
    if category == "Nd":
        return str(unicodedata.digit(character))
    if category == "Pd":
        return "-"
    if category == "Cs":
        return "\ufffd"
    if "\uac00" <= character <= "\ud7af":  # Hangul would fall apart into its letters
        return character
    parts = unicodedata.normalize("NFKD", character)
    plain = "".join(p for p in parts if unicodedata.category(p) not in _INVISIBLE_CATEGORIES)
    return plain if len(plain) <= _LONGEST_EXPANSION else character


def _fold(text: str) -> tuple[str, "array[int] | None"]:
    """Plain letters, digits and punctuation, and where each came from if any of them moved."""
    table = {ord(c): _fold_character(c) for c in set(_NON_ASCII.findall(text))}
    folded = text.translate(table)
    if all(len(replacement) == 1 for replacement in table.values()):
        return folded, None
    origins = array("L")
    for position, character in enumerate(text):
        origins.extend([position] * len(table.get(ord(character), character)))
    origins.append(len(text))
    return folded, origins


def _lower(folded: str) -> str:
    return folded.lower().replace("ς", "\u03c3")


def count_digits(folded: str) -> int:
    encoded = folded.encode()
    return len(encoded) - len(encoded.translate(None, _DIGITS))


def tokens_of(value: str) -> list[str]:
    """The words and numbers of `value`, spelled as `Passage.lower` spells them."""
    if value.isascii():
        return value.lower().encode().translate(_WORD_BYTES).decode().split()
    return TOKEN.findall(_lower(_fold(value)[0]))


class Passage:
    """One text without accents, invisible characters or wide forms, and cheap facts about it.

    Finders look at `words` and `has_digit` first, so that most texts meet few patterns.
    `is_prose` says that it has only plain letters, spaces and the punctuation of a sentence.
    `key` is the name that the text is stored under, if it has one.
    """

    __slots__ = ("_origins", "has_digit", "is_prose", "key", "lower", "text", "tokens", "words")

    def __init__(self, text: str, key: str = "") -> None:
        self.key = key
        self._origins = None
        if not text.isascii():
            text, self._origins = _fold(text)
        if "\\" in text:
            text = _ESCAPED_LINE_BREAK.sub(" \n", text)
        self.text = text
        self.lower = _lower(text)
        encoded = self.lower.encode()
        rest = encoded.translate(None, _PROSE_BYTES)
        self.is_prose = not rest
        self.has_digit = bool(rest) and rest.translate(None, _DIGITS) != rest
        if text.isascii():
            self.tokens = encoded.translate(_WORD_BYTES).decode().split()
        else:
            self.tokens = TOKEN.findall(self.lower)
        self.words = set(self.tokens)

    def before(self, position: int, reach: int) -> str:
        """The lower-case text that leads up to `position`, starting with the key if in reach."""
        if position < reach and self.key:
            return f"{' '.join(tokens_of(self.key))}: {self.lower[:position]}"
        return self.lower[max(0, position - reach) : position]

    def as_typed(self, spans: list[Span]) -> list[Span]:
        """The same spans as positions in the original text."""
        if (origins := self._origins) is None:
            return spans
        return [
            Span(origins[start], max(origins[end], origins[end - 1] + 1), mask)
            for start, end, mask in spans
        ]
