"""Finds, in one English sentence, what it says was done."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from adk_inspect.ledger import claims_words as english
from adk_inspect.ledger.claims_words import ANY

_LONGEST_CLAUSE = 60  # words; it bounds the work for each verb
_CLAUSE_END = re.compile(r"[,;:]\s|\s[-\u2013]\s|\u2014|\b(?:but|however|although|while|so)\b")
_ONLY_LETTERS = bytes(c if chr(c).isalpha() and c < 128 else 32 for c in range(256)).lower()
_CONTRACTIONS = (
    ("can't", "can not"), ("won't", "will not"),
    ("n't", " not"), ("'ve", " have"), ("'ll", " will"), ("'re", " are"), ("'m", " am"),
    ("'s been", " has been"), ("it's", "it is"), ("that's", "it is"),
)  # fmt: skip
# Ways of saying it, each with a plainer one that the rules below know.
_IDIOMS = (
    ("gone ahead and ", ""), ("went ahead and ", ""), ("has gone through", "has been completed"),
    ("went through", "has been completed"), ("is on its way", "is now issued"),
    ("is on the way", "is now issued"), ("set up", "arranged"), ("signed up", "enrolled"),
    ("turned on", "enabled"), ("turned off", "disabled"), ("all set", "all fine"),
    ("email address", "email"), ("credit card", "card"), ("return flight", "flight"),
    ("as requested", ""), ("confirm that", "confirm,"), ("you that", "you,"),
    ("know that", "know,"), ("note that", "note,"), ("in case", "if"), ("make sure", "ensure"),
)  # fmt: skip
_IN_IDIOMS = "successfully managed able through way turned signed"
VERB_FORMS = frozenset([*english.DONE, *_IN_IDIOMS.split()])


class Stance(IntEnum):
    """How plainly a sentence tells of the agent's own work, and not of a record that it read."""

    MENTIONED = 0  # "It was cancelled."
    STATED = 1  # "It has been cancelled."
    ANNOUNCED = 2  # "It has been successfully cancelled", "It is now cancelled."
    OWN = 3  # "I have cancelled it."


class Saying(NamedTuple):
    actions: frozenset[str]
    topics: frozenset[str]
    stance: Stance
    denied: bool = False


def plain(text: str) -> str:
    text = text.casefold().replace("\u2019", "'").replace("cannot", "can not").replace("*", "")
    for short, full in _CONTRACTIONS if "'" in text else ():
        text = text.replace(short, full)
    return text


def words_of(text: str) -> list[str]:
    """Its runs of ASCII letters, in lower case. This is several times as fast as a pattern."""
    return text.encode("ascii", "replace").translate(_ONLY_LETTERS).decode().split()


def sayings(sentence: str, *, announcing: bool) -> Iterator[Saying]:
    """`sentence` is `plain`. `announcing` if it follows a firm claim, as a list of changes does."""
    if VERB_FORMS.isdisjoint(words_of(sentence)):
        return
    for idiom, simpler in _IDIOMS:
        sentence = sentence.replace(idiom, simpler)
    clauses = _CLAUSE_END.split(sentence)
    if sentence.endswith("?"):
        clauses.pop()
    reported = False
    for clause in clauses:
        words = words_of(clause)[:_LONGEST_CLAUSE]
        if not VERB_FORMS.isdisjoint(words):
            for saying in _Clause(words, announcing=announcing).sayings():
                if not reported or saying.denied or saying.stance is Stance.OWN:
                    yield saying
        reported = reported or words[:1] in (["according"], ["unfortunately"])


class _Clause:
    def __init__(self, words: list[str], *, announcing: bool) -> None:
        self._words, self._announcing = words, announcing

    def sayings(self) -> Iterator[Saying]:
        words = self._words
        start, last = 0, None  # where the words after the last verb start, and how that was said
        for at, word in enumerate(words):
            if word in english.CONDITIONS and not last:
                return
            managed = words[max(at - 2, 0) : at] == ["managed", "to"] or (
                words[max(at - 3, 0) : at] in (["was", "able", "to"], ["were", "able", "to"])
            )
            action = (english.VERBS if managed else english.DONE).get(word)
            if word.endswith("ed") and "successfully" in words[max(at - 1, 0) : at + 2]:
                action = None if word in english.NOT_WRITES else action or ANY
            if not action:
                continue
            before = [w for w in words[start:at] if not _is_adverb(w)]
            if managed:
                voice: _Voice | None = _Voice([], Stance.OWN)
            elif last and before[-1:] == ["and"]:
                voice = last
            else:
                voice = self._voice(before, at)
            if voice:
                yield from self._said(word, action, voice, words[at + 1 :])
                start, last = at + 1, voice

    def _voice(self, before: list[str], at: int) -> "_Voice | None":
        """How the verb at `at` is used, or None where it does not tell of something done."""
        words = self._words
        if not english.CONDITIONS.isdisjoint(before):
            return None
        denied = bool(before) and not english.DENIALS.isdisjoint([before[0], *before[-3:]])
        before = [word for word in before if word not in ("not", "never", "yet")]
        fresh = not english.FRESH.isdisjoint(words[max(at - 2, 0) : at]) or (
            words[at + 1 : at + 2] == ["successfully"] or words[at] == "successful"
        )
        reports = not english.REPORTS.isdisjoint(words[:at])
        told = Stance.ANNOUNCED if fresh else Stance.MENTIONED
        if words[at] in ("complete", "done"):
            told = max(told, Stance.STATED)
        match before:
            case [*_, "i" | "we"] | [*_, "i" | "we", "have"]:
                return _Voice([], Stance.OWN, denied)
            case [_, *_, "that" | "which", "has" | "have", "been"]:
                return None
            case _ if reports and not denied:
                return None
            case [*subject, "has" | "have", "been"]:
                if subject and subject[-1] in english.MODALS:
                    return None
                return _Voice(subject or ["it"], max(told, Stance.STATED), denied)
            case [*subject, "is" | "are" | "was" | "were"]:
                return _Voice(subject or ["it"], told, denied)
        # A headline: "Refund issued.", "2 bags added", "Successfully cancelled your order."
        if not before:
            return _Voice([], told) if fresh else None
        ends = words[at + 1 : at + 2] in ([], ["successfully"], ["to"], ["for"])
        if ends and len(before) <= 3 and english.ENGLISH.isdisjoint(before):
            listed = self._announcing and words[at] == "added"
            return _Voice(before, Stance.ANNOUNCED if listed else told, denied)
        return None

    def _said(self, verb: str, action: str, voice: "_Voice", after: list[str]) -> Iterator[Saying]:
        subject = _after_last(voice.subject, "and") if len(voice.subject) > 6 else voice.subject
        thing = subject or after
        head = _up_to(thing, english.PREPOSITIONS)
        if not english.OWN_WORK.isdisjoint((*head[:1], *head[-1:])) and not _topics(head):
            return
        if not (actions := _actions(verb, action, thing, after)):
            return
        stance = voice.stance
        if stance is Stance.STATED and _tells_of_record(verb, after):
            stance = Stance.MENTIONED
        own, named = _topics(head), _topics(_up_to(after, english.REASONS))
        if actions == {ANY} and action == "change":
            topics = [frozenset[str]()]
        elif own:  # "The passengers were moved to business class" is about the flight too.
            topics = [own | named if action == "change" else own]
        elif named and action in ("change", "add"):  # "with new flights and a bag" says two things
            topics = [frozenset([topic]) for topic in sorted(named)]
        else:
            topics = [own]
        for each in topics:
            yield Saying(frozenset(actions), each, stance, voice.denied)


def _actions(verb: str, action: str, thing: list[str], after: list[str]) -> set[str]:
    """What the verb means, given the thing that it is done to. Nothing, if that is no write."""
    head = _up_to(thing, english.PREPOSITIONS)
    if verb in ("transferred", "forwarded") and not english.PEOPLE.isdisjoint([*head, *after[:6]]):
        return {"hand_off"}
    if action == "change" and not {"status", "balance"}.isdisjoint(head):
        return {ANY}  # whatever is done changes those
    if action == ANY:
        vague = verb in ("confirmed", "done", "made", "put", "started", "approved")
        return _named_actions(head) or _named_actions(thing) or (set() if vague else {ANY})
    if action in ("send", "create", "return"):
        return {action} | _named_actions(head) - {"create"}
    return {action}


def _tells_of_record(verb: str, after: list[str]) -> bool:
    """As in "you have been charged twice" and "it has been cancelled by the airline"."""
    return (
        verb in ("charged", "billed", "debited")
        or after[:2] in (["by", "the"], ["by", "your"], ["by", "our"])
        or (verb == "paid" and after[:1] in (["with"], ["using"], ["by"]))
    )


class _Voice(NamedTuple):
    subject: list[str]  # empty where the agent is the subject, and the thing follows the verb
    stance: Stance
    denied: bool = False


def _is_adverb(word: str) -> bool:
    return word in english.ADVERBS or (word.endswith("ly") and word not in ("family", "july"))


def _up_to(words: Sequence[str], stops: frozenset[str]) -> Sequence[str]:
    return words[: next((at for at, word in enumerate(words) if word in stops), len(words))]


def _after_last(words: list[str], stop: str) -> list[str]:
    return words[max((at + 1 for at, word in enumerate(words) if word == stop), default=0) :]


def _topics(words: Sequence[str]) -> frozenset[str]:
    return frozenset(english.TOPICS[word] for word in words if word in english.TOPICS)


def _named_actions(words: Sequence[str]) -> set[str]:
    """In "order cancellation" and "request to cancel the order", the order is only the object."""
    named = {english.ACTION_NOUNS[word] for word in words if word in english.ACTION_NOUNS}
    named |= {
        english.VERBS[verb]
        for word, verb in pairwise(words)
        if word == "to" and verb in english.VERBS
    }
    return named - {"create"} or named
