"""Gathers the values that a conversation's data and messages show to be personal."""

import copy
import re
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from itertools import repeat
from typing import Any, Literal, NamedTuple

import orjson

from adk_inspect.redaction.text import answers, credentials, keys, rules
from adk_inspect.redaction.text.cues import GRAMMAR
from adk_inspect.redaction.text.fields import labelled_positions, value_at
from adk_inspect.redaction.text.known_index import KnownIndex
from adk_inspect.redaction.text.lexicon import UNKNOWN, english, lexicon_of
from adk_inspect.redaction.text.passage import Passage, read, tokens_of
from adk_inspect.redaction.text.slots import Slot, Within, slots_of, wanted_keys
from adk_inspect.redaction.text.spans import NUMBER, Kind, Span, merged
from adk_inspect.redaction.text.spoken import characters_of
from adk_inspect.redaction.text.unspaced import RUN as UNSPACED_RUN
from adk_inspect.redaction.text.words import hidden_words, looks_like_person, words_of_code

MOST_ENTRIES = 300_000
_SELF_EVIDENT_NUMBER = re.compile(r"\d{5}|(?:\d\D{0,4}){6}")
_MOST_REMEMBERED, _LONGEST_REMEMBERED, _LONGEST_HEARD = 4096, 100, 60_000
_ENTRY_BYTES, _LONGEST_LABEL, _MOST_VOUCHED = 110, 8, 20_000
_LONGEST_LATE = 4  # words
_ADDED_KINDS = {"name": Kind.NAME, "address": Kind.ADDRESS, "id": Kind.NUMBER}
_TOP = Slot("", None, Within.UNKNOWN)
_WITHOUT_TEXT = (int, float, type(None))

_Pending = list[tuple[Slot, object]]


class Finds(NamedTuple):
    """Where the masks of one text stand. The text itself is not kept."""

    by_rules: list[Span]  # these hold whatever is learnt later
    revision: int
    in_all: list[Span]  # these hold for that revision


class KnownValues:
    """The personal values of one conversation. Fill it in one thread; any number may then read it.

    It also notes the conversation's languages, and the words that the app itself uses in it.
    `own_keys` are further keys whose values count, beside the usual ones. `is_incomplete`
    makes masking strict. It is set past the limit on size, and by a caller that could not read
    all. In `finds`, maskers leave their work for later requests.
    """

    def __init__(self, own_keys: Iterable[str] = (), languages: Iterable[str] = ()) -> None:
        self.index = KnownIndex()
        self.is_incomplete = self.has_lost_secrets = False
        self._wanted = wanted_keys(tuple(own_keys))
        self.languages, self._hinted = frozenset[str](), frozenset(languages)
        self.vouched: set[str] = set()
        self.finds: dict[Hashable, Finds] = {}
        self._topics = self._owed = frozenset[str]()
        # Conversations repeat their values, so each is judged once.
        self._seen: set[tuple[Slot, str] | tuple[Kind, str]] = set()

    def __deepcopy__(self, memo: object) -> "KnownValues":
        """The sets hold only what never changes, so one level of copies is enough."""
        other = copy.copy(self)
        other.index, other._seen, other.vouched = copy.copy(self.index), set(), set(self.vouched)
        other.finds = self.finds.copy()
        vars(other.index).update((name, part.copy()) for name, part in vars(self.index).items())
        return other

    @property
    def revision(self) -> int:
        """It changes only when something new is learnt."""
        return self.index.growth + len(self.vouched) + len(self.languages)

    @property
    def size(self) -> int:
        """About how many bytes this holds."""
        entries = len(self.index) + 2 * len(self._seen) + len(self.vouched) + 7 * len(self.finds)
        return (entries + 20) * _ENTRY_BYTES

    def add(self, kind: Literal["name", "address", "id"], value: str) -> None:
        """Add a value known from elsewhere, such as the ticket's requester or the user id."""
        self._add(_ADDED_KINDS[kind], value)

    def gather(self, value: object) -> None:
        """Add what stands under identity keys, at any depth and also in JSON held in strings."""
        pending: _Pending = [(_TOP, value)]
        while pending:
            slot, item = pending.pop()
            if isinstance(item, (list, tuple)):
                pending += zip(repeat(slot), item)
            elif isinstance(item, str):
                self._visit_text(slot, item, pending)
            elif isinstance(item, (dict, Mapping)):
                self._visit_map(item, slot.inner, pending)
            elif slot.judge and (digits := _whole_number(item)):
                self._visit_text(slot, digits, pending)

    def holds(self, name: str) -> bool:
        """Whether a known value stands in an id or a name, however its words are joined."""
        spellings = {name, "_".join(words_of_code(name).split())}
        return any(self.index.find(Passage(text, english())) for text in spellings)

    def hear(self, text: str, *, by_customer: bool, asked: str | None = None) -> None:
        """Add what one message gives away. `asked` is the agent's last text before a customer's.

        Call it for each message in order. A value that the rules find here, thanks to the words
        around it or to the question, is then hidden wherever else it stands.
        """
        passage = self._read(text[:_LONGEST_HEARD])
        found = rules.lessons(passage)
        if by_customer and asked:
            topics = answers.topics_of(asked, self._topics)
            # "Hang on", "No problem", and only then the password.
            is_late = not topics and "?" not in asked and len(passage.tokens) <= _LONGEST_LATE
            given = [*answers.find(passage, self._owed if is_late else topics, asked)]
            given = [s for s in given if not (is_late and _is_usual(passage, s))]
            self._topics, self._owed = topics, frozenset() if given else topics & answers.SECRETS
            found += given
        for start, end, mask in merged(found):
            value, kind = passage.text[start:end], Kind(mask)
            if self._is_new((kind, value)):
                self._add(kind, value)
                if spelled := characters_of(value):
                    self._add(kind, spelled)

    def vouch(self, key: str, value: str) -> None:
        """A tool's name or an allow-listed value. If it is a label, its words stay readable."""
        if len(self.vouched) > _MOST_VOUCHED or not self._is_new((Kind.WORD, value)):
            return
        words = tokens_of(value[:_LONGEST_REMEMBERED])
        rare = {word for word in words if word.isalpha()} - english().everyday - self.vouched
        if not rare or len(words) > _LONGEST_LABEL or not keys.could_hold_label(key):
            return
        passage = self._read(value[:_LONGEST_REMEMBERED], key or "value")
        has_grammar = not (GRAMMAR - {"and", "of"}).isdisjoint(words)
        is_sentence = has_grammar and len(words) > 2 and not value.istitle()
        if not (is_sentence or looks_like_person(value) or rules.ALL.find(passage)):
            names = (s for s in hidden_words(passage, [], frozenset()) if s.mask is Kind.NAME)
            named = (w for start, end, _ in names for w in tokens_of(passage.text[start:end]))
            rare -= {word for word in named if passage.lexicon[word] is UNKNOWN}
            self.vouched.update(rare, UNSPACED_RUN.findall(passage.lower))

    def _read(self, text: str, key: str = "") -> Passage:
        passage = read(text, lexicon_of(self.languages, self._hinted), key)
        self.languages = passage.lexicon.languages
        return passage

    def _is_new(self, visit: tuple[Slot, str] | tuple[Kind, str]) -> bool:
        is_new = visit not in self._seen
        if len(visit[1]) <= _LONGEST_REMEMBERED and len(self._seen) < _MOST_REMEMBERED:
            self._seen.add(visit)
        return is_new

    def _visit_map(self, item: Mapping[object, object], within: Within, pending: _Pending) -> None:
        for slot, value in zip(slots_of(item, within, self._wanted), item.values(), strict=True):
            if isinstance(value, str):
                if slot.judge or slot.is_region or ":" in value or "=" in value:
                    self._visit_text(slot, value, pending)
            elif slot.judge or not isinstance(value, _WITHOUT_TEXT):
                pending.append((slot, value))
        if "value" in item and (label := label_in(item)):
            pending.append((slots_of([label], within, self._wanted)[0], item["value"]))

    def _visit_text(self, slot: Slot, text: str, pending: _Pending) -> None:
        if not self._is_new((slot, text)):
            return
        if text.lstrip().startswith(("{", "[", '"')):
            with suppress(orjson.JSONDecodeError):
                pending.append((slot, orjson.loads(text)))
                return
        if slot.is_region and len(self.index) < MOST_ENTRIES:
            self.index.add_region(text)
        if slot.judge and (kind := slot.judge(text)):
            self._add(kind, text)
        elif ": " in text or '":' in text or "=" in text:
            self._visit_labels(text)

    def _visit_labels(self, text: str) -> None:
        """Prose, a Python repr, or JSON that is cut short or nested too deeply to parse."""
        for label, position, _ in labelled_positions(text, self._wanted):
            if judge := slots_of([label], Within.UNKNOWN, self._wanted)[0].judge:
                start, end, _ = value_at(text, position)
                if kind := judge(text[start:end]):
                    self._add(kind, text[start:end])

    def _add(self, kind: Kind, value: str) -> None:
        """As the index fills up, it keeps its room for what nothing else would hide."""
        filled = len(self.index) / MOST_ENTRIES
        if filled > 0.5 and kind in (NUMBER, Kind.PHONE) and _SELF_EVIDENT_NUMBER.search(value):
            return
        if filled > 1 and kind is not Kind.SECRET:
            self.is_incomplete = True
            for word in tokens_of(value[:_LONGEST_REMEMBERED]) if kind is Kind.NAME else ():
                if word in english().english:  # strict masking might let it through
                    self.index.add(kind, word)
        elif filled > 1.25:
            self.is_incomplete = self.has_lost_secrets = True
        else:
            self.index.add(kind, value)


def _is_usual(passage: Passage, span: Span) -> bool:
    word = passage.lower[span.start : span.end]
    return word.isalpha() and passage.lexicon.zipf(word) >= credentials.USUAL_WORD


def _whole_number(value: object) -> str:
    """Ids are often stored as numbers, and some stores turn every number into a float."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if type(value) is int and value.bit_length() <= 128 else ""


def label_in(item: Mapping[Any, object]) -> str | None:
    """The label of a pair such as {"name": "phone", "value": ...}."""
    labels = (item.get(key) for key in ("key", "field", "label", "name", "type"))
    return next((label for label in labels if isinstance(label, str)), None)
