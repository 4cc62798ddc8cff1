"""Text in the one spelling that the finders read, with the way back to what was typed."""

import re
import string
from collections.abc import Iterable, Set
from itertools import accumulate, compress, count
from operator import add

from adk_inspect.redaction.text import folding
from adk_inspect.redaction.text.languages import MOST_AT_ONCE
from adk_inspect.redaction.text.languages.telling import language_of
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import GIVEN, NAME, ORDINARY, Lexicon, lexicon_of
from adk_inspect.redaction.text.spans import NUMBER, Kind, Span

# Scripts written without spaces: each character counts as a word.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
BEYOND_ASCII = "\0"  # what any other script looks like in a shape
NOT_SPEECH = "-"  # the key of a text that is itself a key, a file name or an id
MASKED = "\x7f"  # what stands in for each character of a mask that the text already holds

PIECE = lazy_regex(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")  # of "notesFor2" and "HTTPError"
_TOKEN = lazy_regex(rf"[^\W_{UNSPACED}]+|[{UNSPACED}]")
_MASK = lazy_regex(
    rf"\[(?:{'|'.join(kind.name for kind in Kind)}|redacted)(?:#\w{{6}})?\]"
    r"|\*\*\*\*(?:(?:[^\W_]{4})?#\w{6}|[^\W_]{4})(?![^\W_])"
)
_STRETCH = lazy_regex(rf"[^\W_](?:[^{MASKED}\r\n]*[^\W_])?")  # of one line, without a mask
_BULLET = lazy_regex(r"(?:(?<=\n)|(?<=\n  ))\d\d?[.)] ")
_ESCAPED_LINE_BREAK = lazy_regex(r"\\[nrt](?=[A-Z\\])")
_CLAUSE_END = lazy_regex(r" ?(?:[,.!?;:)\"\r\n]|- |$)")
_WORD_BYTES = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))
_SHAPE_BYTES = bytes.maketrans(
    f"{string.ascii_letters}{string.digits}".encode(), b"a" * 26 + b"A" * 26 + b"0" * 10
)


def count_digits(folded: str) -> int:
    return folded.encode().translate(_SHAPE_BYTES).count(b"0")


def end_of_match(pattern: re.Pattern[str], text: str, position: int) -> int:
    """`position`, moved past whatever the pattern matches there."""
    match = pattern.match(text, position)
    return match.end() if match else position


def tokens_of(value: str) -> list[str]:
    """The words and numbers of `value`, spelled as `Passage.lower` spells them."""
    if value.isascii():
        return value.lower().encode().translate(_WORD_BYTES).decode().split()
    return _TOKEN.findall(folding.plain(value))


class Passage:
    """One folded text, and cheap facts about it.

    `text`, `lower` and `shape` have the same positions. In the shape, "Flat 4b" reads "Aaaa 0a",
    and `marks` are its characters other than "a" and spaces. `tokens` are the words and numbers
    in order, and `words` the same as a set. `rare` leaves out the everyday ones, and `unusual`
    gives the kind of each that is not ordinary. `key` is the name that the text is stored under.
    """

    def __init__(self, text: str, lexicon: Lexicon, key: str = "", strict: bool = False) -> None:
        self.key, self.is_strict, self.is_speech = key, strict, not key
        self._origins = None
        self._starts: list[int] = []
        if not text.isascii():
            text, self._origins = folding.fold(text)
        if "\\" in text:
            text = _ESCAPED_LINE_BREAK.sub(" \n", text)
        if "[" in text or "****" in text:
            text = _MASK.sub(lambda mask: MASKED * len(mask[0]), text)
        self.text, self.lower = text, folding.lower(text)
        if text.isascii():
            self._spaced = self.lower.encode().translate(_WORD_BYTES).decode()
            self.tokens = self._spaced.split()
        else:
            self.tokens = _TOKEN.findall(self.lower)
            self._starts = [token.start() for token in _TOKEN.finditer(self.lower)]
            self._spaced, text = "", folding.NON_ASCII.sub(BEYOND_ASCII, text)
        shape = text.encode().translate(_SHAPE_BYTES)
        self.shape = shape.decode()
        self.marks = frozenset(shape.translate(None, b"a ").decode())
        self.is_cased = not self.text.isupper()
        self.has_digit = "0" in self.marks
        self.words = set(self.tokens)
        self.rare = self.words - lexicon.everyday
        self.is_key = key == NOT_SPEECH and "." not in self.marks and " " not in self.text
        self.use(lexicon)

    def use(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.unusual = {w: kind for w in self.rare if (kind := lexicon[w]) is not ORDINARY}

    def indexes_of(self, words: Set[str]) -> Iterable[int]:
        return compress(count(), map(words.__contains__, self.tokens)) if words else ()

    def matches(self, pattern: re.Pattern[str], words: Set[str]) -> list[re.Match[str]]:
        """The pattern's matches in `lower` that begin at one of the words."""
        starts = map(self.start, self.indexes_of(words))
        return [match for start in starts if (match := pattern.match(self.lower, start))]

    def at(self, index: int) -> str:
        return self.tokens[index] if 0 <= index < len(self.tokens) else ""

    def start(self, index: int) -> int:
        if not self._starts:
            parts = self._spaced.split(" ")
            starts = map(add, accumulate(map(len, parts), initial=0), count())
            self._starts = list(compress(starts, parts))
        return self._starts[index]

    def end(self, index: int) -> int:
        return self.start(index) + len(self.tokens[index])

    def typed(self, index: int) -> str:
        start = self.start(index)
        return self.text[start : start + len(self.tokens[index])]

    def gap(self, index: int) -> str:
        """What stands before a token. The text's two ends count as line breaks."""
        if not 0 < index < len(self.tokens):
            return "\n"
        return self.text[self.end(index - 1) : self._starts[index]]

    def ends_clause(self, index: int) -> bool:
        return _CLAUSE_END.match(self.text, self.end(index)) is not None

    def span(self, first: int, last: int, kind: Kind) -> Span:
        return Span(self.start(first), self.end(last), kind)

    def in_rows(self, words: Iterable[Span]) -> list[Span]:
        """Spans that are in order, with those that follow each other joined into one."""
        rows: list[Span] = []
        for word in words:
            is_next = rows and self.text[rows[-1].end : word.start] in ("", " ", "-", "  ")
            rows.append(rows.pop()._replace(end=word.end) if is_next else word)
        return rows

    def before(self, position: int, reach: int) -> str:
        """The lower-case text that leads up to `position`, starting with the key if in reach."""
        if position < reach and self.key:
            return f"{' '.join(tokens_of(self.key[-reach:]))}: {self.lower[:position]}"
        return self.lower[max(0, position - reach) : position]

    def as_typed(self, spans: list[Span]) -> list[Span]:
        """The same spans as positions in the original text, around its masks and line breaks."""
        if MASKED in self.marks or "\n" in self.marks:
            spans = [piece for span in spans for piece in self._pieces(*span)]
        if (origins := self._origins) is None:
            return spans
        return [
            Span(origins[start], max(origins[end], origins[end - 1] + 1), mask)
            for start, end, mask in spans
            if end > start
        ]

    def _pieces(self, start: int, end: int, mask: str) -> list[Span]:
        value = self.text[start:end]
        if MASKED not in value and ("\n" not in value or mask is Kind.SECRET):
            return [Span(start, end, mask)]
        mask = Kind.ID if mask is NUMBER else mask  # each piece would show four characters
        pieces = (piece.span() for piece in _STRETCH.finditer(self.text, start, end))
        return [Span(end_of_match(_BULLET, self.text, first), last, mask) for first, last in pieces]


def read(text: str, lexicon: Lexicon, key: str = "", strict: bool = False) -> Passage:
    """A passage with that lexicon, and with any further language that its words show."""
    passage = Passage(text, lexicon, key, strict)
    while passage.unusual and len(known := passage.lexicon.languages) < MOST_AT_ONCE:
        strange = {
            word
            for word, kind in passage.unusual.items()
            if kind not in (NAME, GIVEN) and word.isalpha() and not passage.lexicon.foreign(word)
        }
        if not (code := strange and language_of(strange, passage.tokens, known)):
            break
        passage.use(lexicon_of(known | {code}, lexicon.hinted))
    return passage
