"""A conversation with a made-up value wherever the redactor would hide a real one.

It is read twice. The first reading notes what the reader can see and what is hidden, because a
hidden value that the reader can see elsewhere stays, and every other is replaced everywhere.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from adk_inspect.adk.payloads import unpacked
from adk_inspect.adk.results import is_reason, says_success
from adk_inspect.common.masking import DEFAULT_IDENTITY_KEYS
from adk_inspect.redaction.allow_list import NOTHING, AllowList
from adk_inspect.redaction.credentials import is_credential
from adk_inspect.redaction.made_up import TOKEN, MadeUp
from adk_inspect.redaction.redactor import MASKED_BEYOND, MAX_DEPTH, MAX_MASKED, MAX_TEXT
from adk_inspect.redaction.shown import SHORTENED, Shown, ShownList, ShownMap
from adk_inspect.redaction.text import Masker
from adk_inspect.redaction.text.dates import Day, days_in, readings
from adk_inspect.redaction.text.fields import LOCALITY_KEYS
from adk_inspect.redaction.text.folding import plain
from adk_inspect.redaction.text.known import label_in
from adk_inspect.redaction.text.lexicon import english, is_common, is_everyday
from adk_inspect.redaction.text.passage import NOT_SPEECH
from adk_inspect.redaction.text.spans import Kind, Span
from adk_inspect.redaction.text.words import words_of_code

T = TypeVar("T")
Phrase = tuple[str, ...]
_LONGEST_LABEL, _LONGEST_PHRASE, _COST_OF_A_VALUE = 4, 40, 10
_SECRET = Shown(Kind.SECRET)
_FIELD_WORDS = {word for key in DEFAULT_IDENTITY_KEYS for word in key.split("_")}
_DAY_OR_TIME = re.compile(
    r"(?<!\d)(?:(\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4})|\d\d?:\d\d(?::\d\d)?)(?!\d)"
    r"|(?<=\d)[TZ](?![A-Za-z])"
)
_LAST_FOUR = re.compile(
    r"(?i)(?:\bend(?:s|ing)(?: in| with)?|last[ _]?(?:four|4)[a-z_ ]{0,12}|[*•]{2})\W{0,4}(\d{4})\b"
)


class TooMuchToMaskError(Exception):
    pass


class _Phrases:
    """Runs of words, found in one pass over a text however many there are."""

    def __init__(self, phrases: Iterable[Phrase] = ()) -> None:
        self._all = {phrase for phrase in phrases if 0 < len(phrase) <= _LONGEST_PHRASE}
        self._lengths = defaultdict[str, set[int]](set)
        for phrase in self._all:
            self._lengths[phrase[0]].add(len(phrase))

    def within(self, words: Phrase) -> Iterator[tuple[int, Phrase]]:
        for start, word in enumerate(words):
            for length in sorted(self._lengths.get(word, ()), reverse=True):
                if (phrase := words[start : start + length]) in self._all:
                    yield start, phrase

    def spans(self, text: str, mask: str) -> Iterator[Span]:
        tokens = [*TOKEN.finditer(text)]
        for start, phrase in self.within(_phrase(text)):
            yield Span(tokens[start].start(), tokens[start + len(phrase) - 1].end(), mask)


class StandIns:
    def __init__(self, masker: Masker, made_up: MadeUp) -> None:
        self._spans, self._made_up = lru_cache(maxsize=None)(masker.spans), made_up
        self.spent = 0
        self._is_noting = True
        self._visible: set[Phrase] = set()  # each stretch of text that the reader can see
        self._unlisted: set[Phrase] = set()
        self._regions: set[Phrase] = set()
        self._arguments: set[Phrase] = set()
        self._telling: set[str] = set()  # masked words that cannot also be something harmless
        self._seen: set[Phrase] = set()
        self._seen_words: set[str] = set()
        self._seen_days: set[Day] = set()
        self._passed = self._seen_regions = _Phrases()

    def read(self, build: Callable[["StandIns"], T]) -> T:
        """`build` makes something of the conversation, with the other methods. It runs twice."""
        build(self)
        wanted = _Phrases(self._unlisted | self._regions)
        self._seen = {found for text in self._visible for _, found in wanted.within(text)}
        self._seen |= self._visible
        self._seen_words.update(word for text in self._visible for word in text)
        self._passed = _Phrases(self._arguments)
        self._seen_regions = _Phrases(self._regions & self._seen)
        self._telling -= {word for region in self._regions & self._seen for word in region}
        self._is_noting, self.spent = False, 0
        return build(self)

    def text(self, value: str) -> Shown:
        return self._text("", value, is_listed=True)

    def data(self, data: object, allowed: AllowList, *, is_arguments: bool = False) -> ShownMap:
        """A call's arguments or its result."""
        values = data if isinstance(data, dict) else {} if data is None else {"result": data}
        if is_credential("", values):
            return ShownMap()
        if is_arguments and self._is_noting:
            labels = map(phrase_of, leaves(values))
            self._arguments.update(label for label in labels if len(label) <= _LONGEST_LABEL)
        return self._map(values, allowed, 0)

    def state(self, values: Mapping[str, Any], allowed: AllowList) -> ShownMap:
        listed = AllowList(children={key: allowed.at(key) for key in values})
        return self._map(dict(values), listed, 0)

    def _map(self, values: dict[str, Any], allowed: AllowList, depth: int) -> ShownMap:
        is_pair = "value" in values and is_credential(label_in(values) or "", None)
        shown = ShownMap()
        for key, value in values.items():
            is_secret = is_credential(key, value) or (is_pair and key == "value")
            name = self._key(key, is_visible=is_secret or not depth or allowed is not NOTHING)
            shown[name] = (
                _SECRET if is_secret else self._value(key, value, allowed.under(key), depth)
            )
        return shown

    def _value(self, key: str, value: object, allowed: AllowList, depth: int) -> Any:
        self._spend(0)
        if depth >= MAX_DEPTH or is_credential("", inner := unpacked(value)):
            return SHORTENED if depth >= MAX_DEPTH else _SECRET
        if isinstance(value, dict):
            return self._map(value, allowed, depth + 1)
        if isinstance(value, list):
            return ShownList(self._value(key, item, allowed, depth + 1) for item in value)
        if inner is not value:
            return Shown(json.dumps(self._value(key, inner, allowed, depth), ensure_ascii=False))
        if value is None or isinstance(value, bool):
            # Any stand-in that followed the value would give away all the others.
            return value if allowed.whole or value is None else False
        if isinstance(value, str):
            if not depth and says_success({key: value}):  # the call's status shows as much
                return Shown(value)
            is_listed = allowed.whole or (allowed.under("error").whole and is_reason(value))
            return self._text(key, value, is_listed=is_listed)
        return self._number(key, value, allowed.whole) if isinstance(value, int | float) else None

    def _number(self, key: str, value: float, is_listed: bool) -> float | Shown:
        digits = f"{value:.2f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
        if (new := self._text(key, digits, is_listed=is_listed)) == digits and is_listed:
            return value
        try:
            return type(value)(new)
        except ValueError:
            return new

    def _key(self, key: str, *, is_visible: bool) -> Shown:
        """Below a hidden value a key may be data too, unless it is in everyday words."""
        words = _phrase(re.sub(r"(?<!\d)\d$", "", words_of_code(key[:200])))  # as in address1
        if is_visible:
            self._seen_words.update(words)
        is_field = key.isidentifier() and all(
            word in _FIELD_WORDS or word in self._seen_words or is_everyday(word) for word in words
        )
        is_person = key.istitle() and english().is_listed(key.lower())  # "Baker" and "Hope"
        if is_visible or (is_field and not is_person):
            return self._text(NOT_SPEECH, key, is_listed=True, is_value=False)
        return self._text(NOT_SPEECH, key, is_listed=False)

    def _text(self, key: str, text: str, *, is_listed: bool, is_value: bool = True) -> Shown:
        read = text[: MAX_TEXT + MASKED_BEYOND]
        self._spend(len(read))
        spans = [span for span in self._spans(key, read) if span.start < MAX_TEXT]
        end = max([MAX_TEXT, *(span.end for span in spans)])
        pieces = [*_pieces(read[:end], spans)]
        if self._is_noting:
            self._note(key, pieces, is_listed=is_listed, is_value=is_value)
            return Shown()
        words = _phrase(read[:end])
        stays = is_listed or words in self._seen
        is_prose = len(words) > _LONGEST_LABEL and " " in read
        written = []
        for piece, mask in pieces:
            if mask:
                written.append(self._masked(mask, piece))
            elif stays:
                written.append(self._readable(key, piece))
            else:
                written.append(self._prose(piece) if is_prose else self._label(piece))
        return Shown("".join(written) + f" {SHORTENED}" * (len(text) > end))

    def _note(
        self, key: str, pieces: Sequence[tuple[str, str]], *, is_listed: bool, is_value: bool
    ) -> None:
        whole = _phrase("".join(piece for piece, _ in pieces))
        self._made_up.taken.update(whole)
        if not is_listed:
            self._unlisted.add(whole)
        if words_of_code(key[-100:]).lower().rpartition(" ")[2] in LOCALITY_KEYS:
            self._regions.add(whole)
        for piece, mask in pieces:
            words = _phrase(piece)
            if not mask and is_listed and is_value:
                self._visible.add(words)
                self._seen_days |= days_in(plain(piece))
            elif mask and mask is not Kind.SECRET:
                self._telling.update(filter(_is_telling, words))
                if mask is Kind.NAME:
                    self._made_up.names.update(words)

    def _masked(self, mask: str, real: str) -> str:
        """A town that the reader can see on its own also stays within an address."""
        towns = self._seen_regions.spans(real, "town") if mask is Kind.ADDRESS else ()
        return "".join(
            piece if is_town else self._made_up.value(mask, piece)
            for piece, is_town in _pieces(real, towns)
        )

    def _readable(self, key: str, text: str) -> str:
        """The masker hides a value where it is sure. A stand-in must replace it everywhere."""
        label = f"{key} " * (key != NOT_SPEECH)
        ends = {found.start(1) - len(label) for found in _LAST_FOUR.finditer(label + text)}

        def replaced(token: re.Match[str]) -> str:
            is_hidden = token.start() in ends or plain(token[0]) in self._telling
            return self._made_up.words(token[0]) if is_hidden else token[0]

        return TOKEN.sub(replaced, text)

    def _label(self, text: str) -> str:
        def moment(found: re.Match[str]) -> str:
            if found[1] and not self._seen_days.isdisjoint(readings(found[1])[:1]):
                return found[1]  # the reader can see it in other words
            if found[1]:
                return self._made_up.date(found[1], range(2020, 2030)) or words(found[1])
            return self._made_up.time(found[0]) if ":" in found[0] else found[0]

        words = self._made_up.words
        written, end = "", 0
        for found in _DAY_OR_TIME.finditer(text):
            written, end = written + words(text[end : found.start()]) + moment(found), found.end()
        return written + words(text[end:])

    def _prose(self, text: str) -> str:
        """Only what the agent passed to a tool survives of a hidden sentence."""
        written = []
        for piece, is_passed in _pieces(text, self._passed.spans(text, "passed")):
            if not (is_passed and (words := _phrase(piece))):
                written.append(f" {self._made_up.word_for(piece)} " if _phrase(piece) else piece)
            else:
                written.append(
                    self._readable("", piece) if words in self._seen else self._label(piece)
                )
        return "".join(written)

    def _spend(self, characters: int) -> None:
        self.spent += characters + _COST_OF_A_VALUE
        if self.spent > MAX_MASKED:
            raise TooMuchToMaskError


def leaves(data: object, depth: int = 0) -> Iterator[object]:
    """The single values in some data, at any depth and also in JSON held in strings."""
    data = unpacked(data)
    if not isinstance(data, dict | list):
        yield data
    elif depth < MAX_DEPTH:
        for item in data.values() if isinstance(data, dict) else data:
            yield from leaves(item, depth + 1)


def phrase_of(value: object) -> Phrase:
    return _phrase(str(value)[:MAX_TEXT])


def _phrase(text: str) -> Phrase:
    """Its words, however they are cased or accented. 59.90 and 59.9 are one word."""
    words = map(plain, TOKEN.findall(text))
    return tuple(word.rstrip("0").rstrip(".") if "." in word else word for word in words)


def _is_telling(word: str) -> bool:
    return len(word) > 4 if not word.isalpha() else len(word) > 2 and not is_common(word)


def _pieces(text: str, spans: Iterable[Span]) -> Iterator[tuple[str, str]]:
    """The whole text in pieces, each with its span's mask, or with none between the spans."""
    position = 0
    for start, end, mask in spans:
        if start >= position:
            yield from [(text[position:start], "")] * (start > position)
            yield text[start:end], mask
            position = end
    yield from [(text[position:], "")] * (position < len(text))
