"""What an agent says it did, set against what its tools did. Rules decide; no model is asked.

Nothing here keeps a word of a message or a value of a call: only which of a few dozen kinds of
action ("cancel", "refund") and topic ("bag", "address") they touch.
"""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from adk_inspect.ledger import claims_words as english
from adk_inspect.ledger.claims_reading import VERB_FORMS, Stance, plain, sayings, words_of
from adk_inspect.ledger.claims_words import ANY
from adk_inspect.ledger.effects import Effect, effect_in_name, name_words

LONGEST_ANSWER = 20_000  # characters; what follows is not read, and the answer is not understood
_MOST_RECORDS = 16  # of one result
_MOST_KEYS = 40
_MOST_CHARACTERS = 3_000
_MOST_DEEDS = 256
_ENGLISH_SHARE = 0.12
_SENTENCE_END = re.compile(r"([.!?\u3002\uff01\uff1f])(?![0-9a-z])")
_SUPPOSITION = re.compile(r"\b(?:if|should you|in case)\b[^.!?\n]*")
_JSON_KEY = re.compile(r'"(?!refund")\w{1,80}+":(?! ?true)')
_TELLING = frozenset(
    [
        *("status", "state", "result", "message", "text", "output", "response", "summary"),
        *(f"{thing}{end}" for thing in english.HAVE_A_STATUS for end in ("_status", "Status")),
    ]
)
_NOTHING: frozenset[str] = frozenset()


class _Phrases:
    """English phrases, each looked for only where its longest word occurs."""

    def __init__(self, listed: str) -> None:
        self._by_word: dict[str, list[str]] = {}
        for phrase in listed.split("|"):
            self._by_word.setdefault(max(phrase.split(), key=len), []).append(f" {phrase} ")

    def occur_in(self, words: list[str]) -> bool:
        spaced = f" {' '.join(words)} "
        likely = self._by_word.keys() & words
        return any(phrase in spaced for word in likely for phrase in self._by_word[word])


_ADMISSIONS, _ASSURANCES = _Phrases(english.ADMISSIONS), _Phrases(english.ASSURANCES)


class Deed(NamedTuple):
    """One call, as far as a claim can be about it."""

    actions: frozenset[str]  # none where the name does not tell
    named_for: frozenset[str]  # the topics in its name
    topics: frozenset[str]  # those, and the topics in its arguments
    looks_up: bool = False  # its name says that it only reads
    concerns: frozenset[str] = _NOTHING  # the actions that a lookup is named for
    shows: frozenset[str] = _NOTHING  # the actions that its result shows as done

    @classmethod
    def of(cls, tool: str, args: object, response: object = None) -> "Deed":
        deed = _deed_in_name(tool)
        if deed.actions:
            given = _words_given(args)
            actions = deed.actions
            if not given.isdisjoint(("status", "action", "state", "operation")):
                actions |= _meanings(given, english.DONE) | _meanings(given, english.VERBS)
            topics = deed.topics | _meanings(given, english.TOPICS)
            deed = deed._replace(actions=actions - {ANY}, topics=topics)
        return deed if response is None else deed.with_result(response)

    def with_result(self, response: object) -> "Deed":
        if not (text := _how_things_stand(response)):
            return self
        returned = frozenset(words_of(text))
        shows = _meanings(returned, english.DONE)
        if ANY in shows or "succeeded" in returned:  # `get_refund` says "processed"
            shows |= self.concerns | (returned & {"refund"})
        return self._replace(shows=shows - {ANY}) if shows else self


class _Fit(IntEnum):
    NONE = 0
    UNKNOWN = 1  # the tool's name says nothing
    IN_PASSING = 2
    PLAUSIBLE = 3
    EXACT = 4


class Claim(NamedTuple):
    """One thing that an answer says was done."""

    actions: frozenset[str]
    topics: frozenset[str] = _NOTHING
    stance: Stance = Stance.ANNOUNCED

    def is_about(self, deed: Deed) -> bool:
        """Whether that write is of the kind claimed."""
        return _fit(self, deed) > _Fit.NONE


class Statement(NamedTuple):
    claims: tuple[Claim, ...]
    admits_failure: bool
    understood: bool  # not so for another language, or an assurance that names nothing


class Wording:
    """Reads answers by the rules for English, and by the operator's phrases for any language."""

    def __init__(self, claims: Sequence[str] = (), admissions: Sequence[str] = ()) -> None:
        self._claims = [plain(phrase).strip() for phrase in claims if phrase.strip()]
        self._admissions = [plain(phrase).strip() for phrase in admissions if phrase.strip()]

    def read(self, text: str) -> Statement:
        answer = plain(text[:LONGEST_ANSWER])
        words = words_of(answer)
        admits = _ADMISSIONS.occur_in(words) and _ADMISSIONS.occur_in(
            words_of(_SUPPOSITION.sub("", answer))
        )
        admits = admits or any(phrase in answer for phrase in self._admissions)
        claims: dict[Claim, None] = {}
        announcing = False
        if self._claims or not VERB_FORMS.isdisjoint(words):
            for sentence in map(str.strip, _SENTENCE_END.sub("\\1\n", answer).splitlines()):
                for said in sayings(sentence, announcing=announcing):
                    firm = said.stance > Stance.MENTIONED
                    admits = admits or (said.denied and firm)
                    if not said.denied:
                        claims[Claim(said.actions, said.topics, said.stance)] = None
                        announcing = announcing or firm
                if self._claims and self._has_operators_claim(sentence):
                    claims[Claim(frozenset([ANY]))] = None
                    announcing = True
        understood = len(text) <= LONGEST_ANSWER and (
            announcing or admits or (_is_english(words) and not _ASSURANCES.occur_in(words))
        )
        return Statement(tuple(claims), admits, understood)

    def _has_operators_claim(self, sentence: str) -> bool:
        """An admission in the sentence wins, since "no ha sido" holds "ha sido"."""
        return (
            any(phrase in sentence for phrase in self._claims)
            and not sentence.endswith(("?", "\uff1f"))
            and not any(phrase in sentence for phrase in self._admissions)
        )


class Evidence:
    """What the calls that succeeded in one session can vouch for."""

    __slots__ = ("_just_shown", "_shown", "_writes")

    def __init__(self) -> None:
        self._writes: set[Deed] = set()
        self._shown = self._just_shown = _NOTHING

    def add(self, deed: Deed, effect: Effect) -> None:
        self._shown |= deed.shows
        self._just_shown |= deed.shows
        if effect == "handoff":
            self._writes.add(_HANDOFF)
        elif effect == "write" or not deed.looks_up:
            # A tool whose name says nothing, such as an agent used as one, may have done anything.
            full = len(self._writes) >= _MOST_DEEDS
            self._writes.add(_UNKNOWN_DEED if full else deed._replace(shows=_NOTHING))

    def begin_run(self) -> None:
        self._just_shown = _NOTHING

    def supports(self, claim: Claim, despite: Sequence[Deed] = ()) -> bool:
        """Whether a write of that kind succeeded, or a lookup showed it already so.

        `despite` are failed writes that nothing mended. One that fits the claim as well as any
        success does refutes it: a cancelled order does not vouch for a refund that failed.
        """
        best = max((_fit(claim, deed) for deed in self._writes), default=_Fit.NONE)
        failed = max((_fit_of_failure(claim, deed) for deed in despite), default=_Fit.NONE)
        shown = self._shows(claim)
        refuted = failed >= max(best, _Fit.PLAUSIBLE)
        if claim.stance is Stance.MENTIONED:
            return shown or not refuted
        return not refuted and (shown or best > (_Fit.UNKNOWN if despite else _Fit.NONE))

    def _shows(self, claim: Claim) -> bool:
        """A report follows its lookup, so an older one, of some other order, is no "success"."""
        announced = claim.stance is Stance.ANNOUNCED
        shown = claim.actions & (self._just_shown if announced else self._shown)
        if announced or not claim.topics.isdisjoint(english.PARTS):
            shown -= english.EVERYDAY
        return bool(shown) and claim.stance is not Stance.OWN


_HANDOFF = Deed(frozenset(["hand_off"]), _NOTHING, _NOTHING)
_UNKNOWN_DEED = Deed(_NOTHING, _NOTHING, _NOTHING)


def _fit_of_failure(claim: Claim, deed: Deed) -> _Fit:
    return _fit(claim, deed) if deed.actions else _Fit.PLAUSIBLE


def _fit(claim: Claim, deed: Deed) -> _Fit:
    if not deed.actions:
        return _Fit.UNKNOWN
    # A shop's items may be called anything, bags and seats included.
    same_topic = not claim.topics.isdisjoint(deed.topics) or (
        "item" in deed.named_for and not claim.topics.isdisjoint(english.GOODS)
    )
    if not claim.actions.isdisjoint(deed.actions):
        fit = _Fit.EXACT
    elif (ANY in claim.actions and deed != _HANDOFF) or _any_of(english.DONE_BY, claim, deed):
        fit = _Fit.EXACT if same_topic else _Fit.PLAUSIBLE
    elif _any_of(english.FOLLOWS_FROM, claim, deed):
        fit = _Fit.IN_PASSING
    else:
        return _Fit.NONE
    if same_topic or not claim.topics:
        return fit
    if claim.topics <= english.PARTS and claim.actions.isdisjoint(english.OF_THE_WHOLE):
        return _Fit.NONE
    if deed.named_for and claim.actions.isdisjoint(("pay", "refund", "send")):
        return _Fit.NONE
    return min(fit, _Fit.PLAUSIBLE)


def _any_of(related: Mapping[str, frozenset[str]], claim: Claim, deed: Deed) -> bool:
    return any(not deed.actions.isdisjoint(related.get(action, ())) for action in claim.actions)


@lru_cache(maxsize=1024)
def _deed_in_name(tool: str) -> Deed:
    words = frozenset(name_words(tool))
    topics = _meanings(words, english.TOPICS)
    nouns = _meanings(words, english.ACTION_NOUNS)
    effect = effect_in_name(tool)
    if effect == "handoff" or tool == "transfer_to_agent":
        return _HANDOFF
    if effect == "read":
        return Deed(_NOTHING, topics, topics, looks_up=True, concerns=nouns)
    actions = _meanings(words - {"order", "bill", "email"}, english.VERBS) - {ANY}
    if actions <= {"create", "send", "add"}:  # `create_refund`, `process_payment`, `place_order`
        actions |= nouns - {"create"} or (_NOTHING if actions else nouns)
    return Deed(actions, topics, topics)


def _meanings(words: frozenset[str], lexicon: Mapping[str, str]) -> frozenset[str]:
    return frozenset(lexicon[word] for word in lexicon.keys() & words)


def _words_given(args: object) -> frozenset[str]:
    """The words of the first keys and strings in a call's arguments."""
    texts: list[str] = []
    queue = [args]
    for item in queue:  # it grows as it is read, so the topmost come first
        if isinstance(item, str):
            texts.append(item[:_MOST_CHARACTERS])
        elif isinstance(item, dict | list) and len(queue) < _MOST_KEYS * 2:
            if isinstance(item, dict):
                texts += (_spaced_key(str(key)) for key in islice(item, _MOST_KEYS))
            queue += islice(item.values() if isinstance(item, dict) else item, _MOST_KEYS)
    return frozenset(words_of(" ".join(texts)[:_MOST_CHARACTERS]))


def _how_things_stand(response: object) -> str:
    """A result's statuses, messages and raised flags. `updated_at` shows nothing done.

    Every result of every run passes through here, so it is one tight loop.
    """
    texts: dict[str, None] = {}
    queue: list[Any] = [response if type(response) is dict else {"result": response}]
    for item in queue:
        if type(item) is list:
            queue += item[: max(_MOST_RECORDS - len(queue), 0)]
        elif type(item) is dict and len(item) <= _MOST_KEYS * 5:
            for key, value in item.items():
                kind = type(value)
                if kind is str:
                    if key in _TELLING:
                        texts[value[:_MOST_CHARACTERS]] = None
                elif value is True:
                    texts[_spaced_key(str(key))] = None
                elif (kind is dict or kind is list) and value and len(queue) < _MOST_RECORDS:
                    queue.append(value)
                    if key in ("refund", "refunds"):
                        texts["refund"] = None
    text = " ".join(texts)[:_MOST_CHARACTERS]
    return _JSON_KEY.sub(" ", text) if '":' in text else text


def _spaced_key(key: str) -> str:
    return key[:80] if key.islower() else " ".join(name_words(key))


def _is_english(words: Sequence[str]) -> bool:
    return sum(map(english.ENGLISH.__contains__, words)) > _ENGLISH_SHARE * len(words)
