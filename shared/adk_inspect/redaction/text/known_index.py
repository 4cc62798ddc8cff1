"""Finds known values in text, in any case, accents or spacing, however many there are.

Every rule here only gains matches as values are added, so knowing more never unmasks anything.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, pairwise

from adk_inspect.redaction.text.addresses import STREET_WORDS
from adk_inspect.redaction.text.dates import MONTHS, spellings
from adk_inspect.redaction.text.lexicon import (
    DETERMINERS,
    GRAMMAR,
    NAME_PARTICLES,
    TITLES,
    is_common,
    word_set,
)
from adk_inspect.redaction.text.names import GREETINGS
from adk_inspect.redaction.text.passage import TOKEN, Passage, count_digits, tokens_of
from adk_inspect.redaction.text.spans import Kind, Span

_LONGEST_PHRASE = 48  # longer values are recognised by their beginning
_LONGEST_VALUE = 400
_GENERIC_ID = re.compile(r"(?:u|user|test|testuser|demo|guest|admin|default|anon|id)\d{0,3}")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_NOT_NAME_PARTS = TITLES | NAME_PARTICLES | word_set("jr sr ii iii and the of")
_BEFORE_A_NAME = GREETINGS | TITLES | word_set("am m im name surname named called")
_BEFORE_A_WORD = DETERMINERS | word_set("i we you they to please this that it not")
_ABBREVIATIONS = {
    "street": "st",
    "road": "rd",
    "avenue": "ave",
    "boulevard": "blvd",
    "lane": "ln",
    "drive": "dr",
    "court": "ct",
    "place": "pl",
    "apartment": "apt",
    "suite": "ste",
}
_SINGLE_LETTERS = frozenset("bcefghjklnopqruvwxyz")
_CLAUSE_END = re.compile(r" ?(?:[,.!?;:)\r\n]|'s\b|$| here\b)")
_SENTENCE_START = re.compile(r"(?:^|[.!?\n])\W{0,3}$")
_DATE_CONTEXT = word_set("in of on by since until from last next early late")
_AMOUNT_OR_TIME = re.compile(r"(?<=[$€£])\d|\d[.:,/]\d")
_REST_OF_TOKEN = re.compile(r"[\w+/=.-]*+")
_TRAILING_SYMBOLS = re.compile(r"[!@#$%^&*=]{0,4}")


class KnownIndex:
    """Known values as whole phrases without their separators, and as single words."""

    def __init__(self) -> None:
        self._phrases: dict[str, frozenset[Kind]] = {}
        self._lengths: dict[str, set[int]] = {}  # of the phrases, by their first two characters
        self._fewest_digits = _LONGEST_PHRASE
        self._first_words: set[str] = set()
        self._name_words: set[str] = set()
        self._address_words: set[str] = set()
        self._telling_address_words: set[str] = set()
        self._address_pairs: set[tuple[str, str]] = set()

    def __len__(self) -> int:
        words = len(self._first_words) + len(self._name_words) + len(self._address_words)
        return len(self._phrases) + len(self._address_pairs) + words

    def add(self, kind: Kind, value: str) -> None:
        value = value[:_LONGEST_VALUE]
        if not (words := tokens_of(value)):
            return
        if "@" in value and kind is not Kind.SECRET:
            self._add_mailbox(value)
        elif kind in (Kind.NAME, Kind.ADDRESS):
            add = self._add_name if kind is Kind.NAME else self._add_address
            add(words)
            if not value.isascii():
                add(tokens_of(value.lower().translate(_UMLAUTS)))
        elif kind is Kind.DOB:
            for spelling in spellings(value):
                self._add_phrase([spelling], kind)
        else:
            self._add_identifier(words, kind)

    def add_region(self, value: str) -> None:
        """A country or state, which is masked only beside the rest of an address."""
        self._address_words.update(tokens_of(value[:_LONGEST_PHRASE]))

    def _add_phrase(self, words: list[str], kind: Kind) -> None:
        phrase = "".join(words)[:_LONGEST_PHRASE]
        self._phrases[phrase] = _with(self._phrases.get(phrase, frozenset()), kind)
        self._lengths.setdefault(phrase[:2], set()).add(len(phrase))
        if digits := count_digits(phrase):
            self._fewest_digits = min(self._fewest_digits, digits)
        else:
            self._first_words.update((words[0], "".join(words)))

    def _add_mailbox(self, address: str) -> None:
        """In "jo.okafor@example.com", the part before the "@" usually spells a name."""
        words = tokens_of(address.partition("@")[0])
        self._name_words.update(w for w in words if len(w) > 2 and w.isalpha() and not is_common(w))

    def _add_name(self, words: list[str]) -> None:
        if not words[0].isascii() and len(words[0]) == 1 and len(words) > 1:
            for part in (words, words[:2], words[-2:]):  # a script without spaces
                self._add_phrase(part, Kind.NAME)
            return
        parts = [w for w in words if len(w) > 1 and w not in _NOT_NAME_PARTS] or words
        self._name_words.update(part for part in parts if len(part) > 1)
        if len(words) > 1 and len("".join(words)) > 4:
            self._add_phrase(words, Kind.NAME)
            self._add_phrase([words[-1], *words[:-1]], Kind.NAME)
            joined = (left + right for left, right in pairwise(words[:6]))  # "Dong-hyun" as one
            self._name_words.update(word for word in joined if not is_common(word))

    def _add_address(self, words: list[str]) -> None:
        words = [_ABBREVIATIONS.get(word, word) for word in words]
        self._address_words.update(words)
        self._telling_address_words.update(word for word in words if word not in GRAMMAR)
        self._address_pairs.update(
            pair for pair in pairwise(words) if GRAMMAR.isdisjoint(pair) and len("".join(pair)) > 4
        )
        for left, right in pairwise(["", *words]):  # postcodes, with or without their space
            if len(left + right) >= 5 and not left.isalpha() and not right.isalpha():
                self._add_phrase([left, right], Kind.ADDRESS)
        if len(words) == 1 and len(words[0]) > 3:
            self._address_pairs.add((words[0], ""))  # a whole value, such as the town "Reading"

    def _add_identifier(self, words: list[str], kind: Kind) -> None:
        whole = "".join(words)
        if len(whole) < 4 or _GENERIC_ID.fullmatch(whole):
            return
        if (
            whole.isalpha()
            and all(map(is_common, words))
            and (kind is not Kind.SECRET or whole in ("password", "token"))
        ):
            return
        if kind is Kind.NUMBER and whole.isdigit() and len(whole) == 4 and whole.endswith("00"):
            return
        self._add_phrase(words, kind)
        if kind is Kind.PHONE:
            for length in (7, 8, 9, 10):  # without the country or area code
                self._add_phrase([whole[-max(length, 4) :]], kind)
        elif kind is Kind.NUMBER and len(words) > 1:
            if words[-1].isdigit() and len(words[-1]) >= 5:
                self._add_phrase(words[-1:], kind)
            elif whole.isalpha():  # a user id such as "jo.okafor"
                self._add_mailbox(" ".join(words))

    def find(self, passage: Passage) -> Iterator[Span]:
        words = passage.words
        has_phrase = self._phrases and (
            not self._first_words.isdisjoint(words)
            or len(_SINGLE_LETTERS & words) > 2
            or (passage.has_digit and self._may_hold_number(passage))
        )
        has_name = not self._name_words.isdisjoint(words)
        has_address = not self._telling_address_words.isdisjoint(words)
        if has_phrase:
            yield from self._find_phrases(passage)
        if has_name or has_address:
            tokens = list(TOKEN.finditer(passage.lower))
            if has_name:
                yield from self._find_names(passage, tokens)
            if has_address:
                yield from self._find_addresses(passage, tokens)

    def _may_hold_number(self, passage: Passage) -> bool:
        """Whether the text has as many digits as the known value that has the fewest."""
        return count_digits(passage.lower) >= self._fewest_digits

    def _find_phrases(self, passage: Passage) -> Iterator[Span]:
        """Look up the text without its separators, from the start of each word to the end of one."""
        lower, words = passage.lower, passage.tokens
        joined = "".join(words)
        offsets = list(accumulate(map(len, words), initial=0))
        starts: list[int] = []
        for first, offset in enumerate(offsets):
            for length in self._lengths.get(joined[offset : offset + 2], ()):
                kinds = self._phrases.get(joined[offset : offset + length])
                if not kinds or offset + length > len(joined):
                    continue
                last = bisect_left(offsets, offset + length) - 1
                if offsets[last + 1] == offset + length or length == _LONGEST_PHRASE:
                    starts = starts or _starts_of(words, lower)
                    start, end = starts[first], starts[last] + len(words[last])
                    yield from _phrase_spans(lower, start, end, length, kinds)

    def _find_names(self, passage: Passage, tokens: list[re.Match[str]]) -> Iterator[Span]:
        known = self._name_words
        start = end = -1
        for index, token in enumerate(tokens):
            if token[0] not in known:
                continue
            before = tokens[index - 1] if index else None
            after = tokens[index + 1] if index + 1 < len(tokens) else None
            if is_common(token[0]) and not self._is_used_as_name(passage, before, token, after):
                continue
            if end < 0 or passage.text[end : token.start()] not in (" ", "-", "  "):
                if end >= 0:
                    yield Span(start, end, Kind.NAME)
                start = token.start()
            end = token.end()
        if end >= 0:
            yield Span(start, end, Kind.NAME)

    def _is_used_as_name(
        self,
        passage: Passage,
        before: re.Match[str] | None,
        token: re.Match[str],
        after: re.Match[str] | None,
    ) -> bool:
        """Tell "thanks, Bill" from "your bill", and "I am May" from "you may" and "in May"."""
        text, word = passage.text, token[0]
        previous = before[0] if before and token.start() - before.end() <= 2 else ""
        following = after[0] if after and after.start() - token.end() == 1 else ""
        if {previous, following} & self._name_words - {word}:
            return True
        if word in MONTHS and (previous in _DATE_CONTEXT or (previous + following)[:1].isdigit()):
            return False
        if word in MONTHS and following[:1].isdigit():
            return False
        ends_clause = _CLAUSE_END.match(text, token.end()) is not None
        starts = _SENTENCE_START.search(text, max(0, token.start() - 4), token.start()) is not None
        if previous in TITLES or (starts and ends_clause):
            return True
        if text[token.start()].isupper() and not text.isupper():
            if starts:
                return word not in GRAMMAR and following not in _BEFORE_A_WORD | {"me", "as"}
            is_product = after and following and text[after.start()].isupper() and following != "i"
            return not (is_product and is_common(following)) and previous not in ("the", "a")
        is_introduced = previous in _BEFORE_A_NAME or previous in ("is", "s", "its")
        if word in GRAMMAR:
            is_thanked = passage.before(token.start(), 12).rstrip(" ,").endswith("thank you")
            return (is_introduced or is_thanked) and (ends_clause or following in ("and", "from"))
        return is_introduced or (
            previous not in _BEFORE_A_WORD and (text.islower() or text.isupper())
        )

    def _find_addresses(self, passage: Passage, tokens: list[re.Match[str]]) -> Iterator[Span]:
        run: list[tuple[str, re.Match[str]]] = []
        for token in tokens:
            word = _ABBREVIATIONS.get(token[0], token[0])
            is_part = word in self._address_words or (run and word in _ABBREVIATIONS.values())
            if run and (not is_part or token.start() - run[-1][1].end() > 4):
                yield from self._address_in(passage, run)
                run = []
            if is_part:
                run.append((word, token))
        yield from self._address_in(passage, run)

    def _address_in(self, passage: Passage, run: list[tuple[str, re.Match[str]]]) -> Iterator[Span]:
        """A run of address words counts if it has a rare word, or two that belong together."""
        words = [word for word, _ in run]
        is_address = not self._address_pairs.isdisjoint(pairwise(words)) or any(
            (
                len(word) > 3
                and word in self._telling_address_words
                and not word.isdigit()
                and word not in STREET_WORDS
                and not is_common(word)
            )
            or ((word, "") in self._address_pairs and not passage.text[token.start()].islower())
            for word, token in run
        )
        telling = [token for word, token in run if word not in GRAMMAR or len(word) == 1]
        if is_address and telling:
            yield Span(telling[0].start(), telling[-1].end(), Kind.ADDRESS)


def _starts_of(words: list[str], text: str) -> list[int]:
    starts = []
    position = 0
    for word in words:
        starts.append(position := text.index(word, position))
        position += len(word)
    return starts


def _phrase_spans(
    lower: str, start: int, end: int, length: int, kinds: frozenset[Kind]
) -> Iterator[Span]:
    if length == _LONGEST_PHRASE and (
        rest := _REST_OF_TOKEN.match(lower, end, end + _LONGEST_VALUE)
    ):
        end = rest.end()
    for kind in kinds:
        if kind is Kind.SECRET and (symbols := _TRAILING_SYMBOLS.match(lower, end)):
            yield Span(start, symbols.end(), kind)
        elif length > 6 or kind is Kind.DOB or not _AMOUNT_OR_TIME.search(lower, start, end):
            yield Span(start, end, kind)


_KIND_SETS: dict[frozenset[Kind], frozenset[Kind]] = {}


def _with(kinds: frozenset[Kind], kind: Kind) -> frozenset[Kind]:
    """`kinds` and one more, as a set shared by all the phrases that have those kinds."""
    grown = kinds | {kind}
    return _KIND_SETS.setdefault(grown, grown)
