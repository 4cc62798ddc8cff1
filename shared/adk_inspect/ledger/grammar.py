"""Reads what an answer says was done. It knows English grammar, and nothing of any tool."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from adk_inspect.ledger import english
from adk_inspect.ledger.arguments import ID_SHAPE, plain_id
from adk_inspect.ledger.english import is_participle, stem, word_set

LONGEST_ANSWER = 20_000  # characters; what follows is not read
_LONGEST_SENTENCE = 120  # words
_SENTENCE = re.compile(r"[^\s*>#-](?:[^.!?\n\u3002\uff01\uff1f]|[.!?](?=\w))*+[^\n]?")
_IS_JSON = re.compile(r'\s*(```\w*\s*)?(\[\s*)?\{\s*"')
_JSON_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"(\s*:)?')
_TOKEN = re.compile(r"#?\w+(?:-\w+)*|[,;:](?!\d)|\s-\s|[\u2013\u2014]")
_MAY_CLAIM = re.compile(
    rf"ed\b|ing (?:you|this|it)|(?:transfer|connect) you"
    rf"|\b(?:{'|'.join(english.IRREGULAR)}|through|able)\b"
)
_ASIDE = re.compile(r"\([^()]*\)")
_LIST = re.compile(r"(?:\n\s{0,8}+(?:[-*\u2022]|\d\d?[.)]) .*){1,40}")
_LISTED_ID = re.compile(r"^\W*+(?:\d\d?[.)] )?\W*+(?:[a-z]++\W++){0,2}([\w-]*\d[\w-]*).*", re.M)
_BREAKS = word_set("; : \u2013 \u2014 - but however although while so")
_PLAINER = {
    "\u2019": "'", "\\u2019": "'", "cannot": "can not", "can't": "can not", "won't": "will not",
    "n't": " not", "'ve": " have", "'ll": " will", "'re": " are", "'m": " am",
    "'s been": " has been", "it's": "it is", "that's": "it is", "gone ahead and ": "",
    "went ahead and ": "", "has gone through": "has been done", "went through": "has been done",
    "turned on": "enabled", "turned off": "disabled", "set up": "arranged", "all set": "all well",
    "as requested": "", "in case": "if", "make sure": "ensure", "now that": "once",
    "confirmed that": "see", "confirm that": "confirm:", "know that": "know:", "you that": "you:",
    "note that": "note:",
}  # fmt: skip
_IDIOM = re.compile("|".join(map(re.escape, sorted(_PLAINER, key=len, reverse=True))))
_TROUBLE = "(?:error|problem|issue|discrepancy|mistake)"
# These tell of no failure of the agent's: what may happen, what it mended, and what led to that.
_NOT_ITS_OWN = re.compile(
    rf"\b(?:if|should you|was \w+ed (?:due to|because of|after))\b[^.!?\n]*"
    rf"|\b(?:i|have) (?:fixed|resolved) \w+ (?:\w+ )?{_TROUBLE}(?: with)?"
)
_ADMISSION = re.compile(
    rf"""\b(?:unable|could\ not|can\ not|unfortunately|fail(?:ed|ure|s)|unsuccessful|went\ wrong
    |not\ (?:be\ |been\ )?(?:able|possible|go\ through|work|succeed|available|enough|sufficient
      |eligible|allowed|permitted|found|valid|match|cover|have\ (?:enough|sufficient))
    |(?:an?|some)\ (?:\w+\ )?{_TROUBLE}|am\ afraid
    |(?:issue|problem)s\ with|no\ (?:\w+\ )?available|unavailable|declined|rejected
    |denied|refused|insufficient|timed\ out|is\ down|(?<!you\ )(?:did\ not|tried\ to)
    |invalid|exceed(?:s|ed)|out\ of\ stock|sold\ out|ha(?:d|ving)\ (?:trouble|difficult\w+))\b""",
    re.VERBOSE,
)
# Beside an announcement, these are about what the customer came with.
_HINT = re.compile(rf"\b(?:the (?:\w+ )?{_TROUBLE}|try again(?! now))\b")
_UNDER_WAY = re.compile(r"\b(?:pending|a?wait|approv|review|once|until|progress|started|will\b)")
_PASSING_ON = frozenset(
    map(stem, ("transfer", "connect", "escalate", "forward", "route", "hand", "pass"))
)
_NO_THINGS = english.DETERMINERS | {"and"}
_QUESTION_OPENERS = english.DETERMINERS | english.AUXILIARIES | english.MODALS
_FINISHED = ("successful", "done", "complete")
_MARKS_AN_ID = word_set("id number no reference")


class Stance(IntEnum):
    """How plainly a sentence tells of the agent's own work, and not of a record that it read."""

    MENTIONED = 0  # "It was cancelled."
    STATE = 1  # "It is now cancelled."
    STATED = 2  # "It has been cancelled."
    ANNOUNCED = 3  # "It has been successfully cancelled."
    OWN = 4  # "I have cancelled it."


class Claim(NamedTuple):
    """One thing that an answer says was done. Its words are stems."""

    verb: str  # empty for an operator's phrase, which may be about anything
    stance: Stance
    sentence: tuple[int, int]  # where it stands in the text
    head: frozenset[str] = frozenset()  # what it was done to: "the return request"
    words: frozenset[str] = frozenset()  # with what narrows that down: "for order 7"
    ids: tuple[tuple[str, str], ...] = ()  # among those, each number with the word before it
    is_yours: bool = False
    hands_over: bool = False  # the customer, or their case, went to somebody else
    is_plain: bool = False  # its sentence says just that, of the customer's own thing


@dataclass
class Answer:
    """What it admits matters only after a failure, so that is read when somebody asks."""

    claims: Sequence[Claim]
    is_read: bool  # not so for another language, or for too long a text
    opening: tuple[int, int]
    plain: str
    is_english: bool
    denies: bool  # it has one of the operator's admissions, or says that a deed was not done

    @cached_property
    def admits_failure(self) -> bool:
        told = _NOT_ITS_OWN.sub("", self.plain) if self.is_english else ""
        return self.denies or bool(
            _ADMISSION.search(told) or (not self.claims and _HINT.search(told))
        )

    @property
    def says_under_way(self) -> bool:
        return bool(_UNDER_WAY.search(self.plain))


class Reader:
    """Reads by the rules for English, and by the operator's phrases for any language."""

    def __init__(self, claims: Sequence[str] = (), admissions: Sequence[str] = ()) -> None:
        self._claims = [_plain(phrase).strip() for phrase in claims if phrase.strip()]
        self._admissions = [_plain(phrase).strip() for phrase in admissions if phrase.strip()]

    def read(self, text: str) -> Answer:
        places = [*_sentences(text[:LONGEST_ANSWER])]
        spoken = "\n".join(text[start:end] for start, end in places)
        is_english, whole = not english.is_foreign(spoken), _plain(spoken)
        claims: list[Claim] = []
        admits = by_phrase = any(phrase in whole for phrase in self._admissions)
        for place, sentence in zip(places, whole.split("\n") if places else (), strict=True):
            if self._has_operators_claim(sentence):
                claims.append(Claim("", Stance.ANNOUNCED, place))
                by_phrase = True
            elif is_english and _MAY_CLAIM.search(sentence):
                clauses = _clauses(sentence)
                for clause in clauses:
                    for claim, denied in _claims(clause, place, len(clauses) == 1):
                        admits = admits or (denied and claim.stance > Stance.MENTIONED)
                        claims += [] if denied else [_with_its_list(claim, text)]
        is_read = (is_english or by_phrase) and len(text) <= LONGEST_ANSWER
        return Answer(claims, is_read, places[0] if places else (0, 0), whole, is_english, admits)

    def _has_operators_claim(self, sentence: str) -> bool:
        """An admission in the sentence wins, since "no ha sido" holds "ha sido"."""
        return (
            any(phrase in sentence for phrase in self._claims)
            and not sentence.endswith(("?", "\uff1f"))
            and not any(phrase in sentence for phrase in self._admissions)
        )


def tells_of_failure(words: Sequence[str]) -> bool:
    """Whether a status does, such as `not_eligible` or `validation_error`."""
    is_error = words[-1:] == ["error"] and english.DENIALS.isdisjoint(words)
    return is_error or bool(_ADMISSION.search(" ".join(words)))


def claiming_sentences(text: str) -> Iterator[str]:
    """Those in which `Reader` may find an English claim."""
    if _MAY_CLAIM.search(text := text.lower()):
        yield from filter(_MAY_CLAIM.search, _SENTENCE.findall(text))


def _plain(text: str) -> str:
    text = text.casefold().replace("\u2019", "'").replace("\\u2019", "'").replace("*", "")
    return _IDIOM.sub(lambda found: _PLAINER[found[0]], text)


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    """Of an answer in JSON, only its values are speech."""
    parts = [(0, len(text))]
    if _IS_JSON.match(text):
        parts = [found.span(1) for found in _JSON_STRING.finditer(text) if not found[2]]
        text = text.replace("\\n", "\n\n")
    return (found.span() for part in parts for found in _SENTENCE.finditer(text, *part))


def _clauses(sentence: str) -> list[list[str]]:
    """A comma ends a clause only where it does not stand in a list: "the lamp, desk and chair"."""
    # An aside is left out, so that it breaks nothing, but its ids still say what is meant.
    sentence = _ASIDE.sub(
        lambda aside: " ".join(re.findall(r"#?[\w-]*\d[\w-]*", aside[0])), sentence
    )
    tokens = [token.strip() for token in _TOKEN.findall(sentence)[:_LONGEST_SENTENCE]]
    clauses: list[list[str]] = [[]]
    openers = _QUESTION_OPENERS if sentence.endswith("?") else english.DETERMINERS
    for word, following, third in zip(
        tokens, [*tokens[1:], ""], [*tokens[2:], "", ""], strict=False
    ):
        if word == "," and following not in openers:
            is_its_id = third in ("", ",") and ID_SHAPE.fullmatch(following)  # "your order, R771."
            if is_its_id or english.AUXILIARIES.isdisjoint(clauses[-1]):
                continue
        if word == "," or word in _BREAKS:
            clauses.append(["according"] if clauses[-1][:1] == ["according"] else [])
        else:
            clauses[-1].append(word)
    return clauses[:-1] if sentence.endswith("?") else clauses


def _claims(
    words: list[str], place: tuple[int, int], is_alone: bool
) -> Iterator[tuple[Claim, bool]]:
    """Each deed that a clause tells of, and whether it says that it was not done."""
    start, voice = 0, None  # where the words after the last verb start, and how that was said
    for at, word in enumerate(words):
        if word in english.CONDITIONS and not voice:
            return
        managed = words[at - 1 : at] == ["to"] and words[at - 2] in ("able", "managed")
        if not (managed or is_participle(word) or word.endswith("ing")):
            if words[at + 1 : at + 2] == ["you"] and _passes_on_at_once(words, at):
                yield Claim(stem(word), Stance.OWN, place, is_yours=True, hands_over=True), False
            continue
        before, after = [w for w in words[start:at] if not _is_adverb(w)], words[at + 1 :]
        if word.endswith("ing") and not managed:  # "I am transferring you"
            if stem(word) in _PASSING_ON and before in ([], ["i", "am"]) and after:
                claim = _claim(word, Stance.OWN, [], after, place)
                if after[0] == "you" or (before and claim.hands_over):
                    yield claim._replace(hands_over=True), False
            continue
        if not (voice and before[-1:] == ["and"]):  # else it goes with the verb before it
            fresh = "successfully" in words[max(at - 3, 0) : at + 2] or word in _FINISHED
            if not (said := _voice(before, after, fresh, "now" in words[start : at + 2])):
                continue
            voice = said
        start, (subject, stance, denied) = at + 1, voice
        if denied or stance is Stance.OWN or english.REPORTS.isdisjoint([*words[:at], *after[:1]]):
            claim = _claim(word, stance, subject, after, place)
            is_plain = is_alone and bool(subject) and english.CONDITIONS.isdisjoint(after)
            is_headline = words[:at] == subject and not after
            is_told = claim.is_yours and claim.verb not in english.LIGHT  # "is issued" tells a rule
            yield claim._replace(is_plain=is_plain and (is_told or is_headline)), denied


def _with_its_list(claim: Claim, text: str) -> Claim:
    """In "These orders were cancelled:", each line that follows begins with what is meant."""
    points_on = not claim.ids and not claim.words.isdisjoint(map(stem, ("these", "following")))
    if not (points_on and (listed := _LIST.match(text, claim.sentence[1], LONGEST_ANSWER))):
        return claim
    ids = (
        ("", plain_id(line[1]))
        for line in _LISTED_ID.finditer(_plain(listed[0]))
        if english.DENIALS.isdisjoint(_TOKEN.findall(line[0])) and not _ADMISSION.search(line[0])
    )
    return claim._replace(ids=tuple(ids))


def _passes_on_at_once(words: list[str], at: int) -> bool:
    """As in "while I transfer you" and "I will connect you now", which are no offers."""
    before = [word for word in words[:at] if not _is_adverb(word)]
    is_now = before == ["i"] or (before == ["i", "will"] and "now" in words)
    return is_now and stem(words[at]) in _PASSING_ON and english.CONDITIONS.isdisjoint(words)


def _is_adverb(word: str) -> bool:
    return word in english.ADVERBS or (word.endswith("ly") and word not in ("family", "july"))


def _voice(
    before: list[str], after: list[str], fresh: bool, now: bool
) -> tuple[list[str], Stance, bool] | None:
    """The verb's subject unless that is the agent, its stance, and whether it is denied."""
    if not english.CONDITIONS.isdisjoint(before):
        return None
    denied = bool(before) and not english.DENIALS.isdisjoint([before[0], *before[-4:]])
    before = [word for word in before if word not in ("not", "never", "yet")]
    told = Stance.ANNOUNCED if fresh else Stance.STATE if now else Stance.MENTIONED
    match before:
        case [*_, "that" | "which" | "what", "i" | "we" | "is" | "are" | "was" | "were"]:
            return None
        case [_, *_, "that" | "which", "has" | "have", "been"]:
            return None
        case [*_, "i" | "we"] | [*_, "i" | "we", "have"]:
            return [], Stance.OWN, denied
        case [*_, "i" | "we", "was" | "were", "able", "to"] | [*_, "i" | "we", "managed", "to"]:
            return [], Stance.OWN, denied
        case ["i" | "we", _, *_, "and"] if after and after[0] in english.DETERMINERS:
            return [], Stance.OWN, denied  # "I found the fault and unlocked your account"
        case [*_, "you", "have"]:  # the customer may well have done it themselves
            return [], Stance.MENTIONED, denied
        case [*subject, "has" | "have", "been"] if english.MODALS.isdisjoint(subject[-1:]):
            by_others = after[:1] == ["by"]
            return subject or ["it"], told if by_others else max(told, Stance.STATED), denied
        case [*subject, "is" | "are" | "was" | "were"]:
            return subject or ["it"], told, denied
        case [*subject, "is" | "are", "being"]:
            return subject or ["it"], Stance.STATE, denied
    # A headline: "Refund issued.", "2 bags added", "Successfully cancelled your order."
    ends = not after or after[0] in ("successfully", "to", "for")
    is_bare = (english.AUXILIARIES | english.MODALS | {"you"}).isdisjoint(before)
    if (before and ends and len(before) <= 3 and is_bare) or (fresh and not before):
        return before, told, denied
    return None


def _claim(
    verb: str, stance: Stance, subject: list[str], after: list[str], place: tuple[int, int]
) -> Claim:
    if "and" in subject and not english.AUXILIARIES.isdisjoint(subject):  # two clauses in one
        subject = subject[len(subject) - subject[::-1].index("and") :]
    stops = {"to", "with", "using", "by", "as", "which", *english.AUXILIARIES, *english.MODALS}
    rest = [*takewhile(lambda word: word not in stops and not is_participle(word), after)]
    thing = subject or rest
    head = (
        [thing[0], *takewhile(lambda w: w not in english.PREPOSITIONS, thing[1:])] if thing else []
    )
    # "The request to cancel" is about cancelling.
    head += [word for marker, word in pairwise(thing) if marker == "to"]
    named = [*subject, *rest]
    ids: list[tuple[str, str]] = []
    for before, word in pairwise(["", *named]):
        if not word.replace("-", "").isalpha():
            marker = "#" if word[0] == "#" or before in _MARKS_AN_ID else stem(before)
            is_listed = ids and (before == "and" or plain_id(before) == ids[-1][1])
            ids.append((ids[-1][0] if is_listed else marker, plain_id(word)))
    to_a_person = not english.PEOPLE.isdisjoint(after[:8]) or verb.startswith("escalat")
    return Claim(
        stem(verb),
        stance,
        place,
        frozenset(stem(word) for word in head if word.isalpha() and word not in _NO_THINGS),
        frozenset(map(stem, [*named, *after[len(rest) : len(rest) + 4]])),
        tuple(ids),
        not {"your", "you"}.isdisjoint(head),
        stem(verb) in _PASSING_ON and (to_a_person or head == ["you"]),
    )
