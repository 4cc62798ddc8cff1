"""What a word is likely to be, from the word lists beside this module."""

import re
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path


def word_set(words: str) -> frozenset[str]:
    """The words of a space-separated list. An underscore stands for a space within a phrase."""
    return frozenset(word.replace("_", " ") for word in words.split())


def _load(name: str) -> frozenset[str]:
    return frozenset((Path(__file__).parent / "words" / f"{name}.txt").read_text("ascii").split())


GRAMMAR = _load("grammar")
COMMON = _load("common") | GRAMMAR
PLACES = _load("places")
GIVEN_NAMES = _load("given_names")
SURNAMES = _load("surnames")
BRANDS = _load("brands")
_PROPER = PLACES | BRANDS
NEVER_NAMES = (COMMON | _PROPER) - GIVEN_NAMES - SURNAMES

DETERMINERS = word_set("a an the my your our his her their its any each every another no some")
NAME_PARTICLES = word_set(
    "al bin binti da de del della den der di dos du el ibn la le st ten van von"
)
TITLES = word_set("mr mrs ms mx miss dr prof herr frau mme mlle monsieur madame senor senora sra")

_LONGEST_WORD = 30
_ENDINGS = (
    *("s", "es", "ed", "ing", "ly", "er", "ers", "est", "ment", "ments", "ness", "ful", "less"),
    *("able", "ion", "ions", "ation", "ations", "ive", "ity", "ally", "ings", "edly", "ingly"),
)
_BEGINNINGS = ("un", "re", "pre", "dis", "mis", "non", "de", "over", "under", "sub", "auto")
_ENGLISH_ENDING = re.compile(
    r"...(?:tions?|sions?|ments?|ness|[ai]ble|ity|ities|ous|ously|ize[dr]?|ology|ful|ally|ical"
    r"|tional|tive|ship|ware|ism|[^v]ists?|[ae]nce|ating|ated)$"
)
_CONTRACTION = re.compile(r"'(?:t|m|d|ve|ll|re|am|clock)$")


class Word(Enum):
    """How likely a word is to be part of a person's name."""

    ORDINARY = auto()  # a common word, a place or a brand
    AMBIGUOUS = auto()  # one of those that is also a name: Bill, Rose, Austin
    NAME = auto()
    UNKNOWN = auto()


def _is_inflection(word: str) -> bool:
    for ending in _ENDINGS:
        if word.endswith(ending) and len(stem := word[: -len(ending)]) >= 2:
            if len(stem) > 2 and stem in COMMON:
                return True
            if ending[0] in "aei" and stem + "e" in COMMON:
                return True
            if len(stem) > 3 and stem[-1] == stem[-2] and stem[:-1] in COMMON:
                return True
            if stem[-1] == "i" and stem[:-1] + "y" in COMMON:
                return True
    return False


def is_common(word: str) -> bool:
    """Whether a lower-case word is everyday vocabulary, in any inflection."""
    return word in COMMON or (len(word) <= _LONGEST_WORD and _is_derived(word))


@lru_cache(maxsize=16384)
def _is_derived(word: str) -> bool:
    if word in GIVEN_NAMES:
        return False
    if _is_inflection(word) or _ENGLISH_ENDING.search(word):
        return True
    rests = (word[len(start) :] for start in _BEGINNINGS if word.startswith(start))
    return any(len(rest) > 3 and (rest in COMMON or _is_inflection(rest)) for rest in rests)


def classify(word: str) -> Word:
    """Judge a lower-case word, which may hold hyphens and apostrophes."""
    if word in NEVER_NAMES or len(word) > _LONGEST_WORD or word.isdigit():
        return Word.ORDINARY
    return _classify(word)


@lru_cache(maxsize=16384)
def _classify(word: str) -> Word:
    if _CONTRACTION.search(word):
        return Word.ORDINARY
    if "-" in word:
        parts = {classify(part) for part in word.split("-")}
        if Word.NAME in parts or parts == {Word.AMBIGUOUS}:
            return Word.NAME
        return Word.ORDINARY if Word.ORDINARY in parts else Word.UNKNOWN
    word = word.replace("'", "")
    ordinary = len(word) == 1 or word in _PROPER or is_common(word)
    if word in GIVEN_NAMES or word in SURNAMES:
        return Word.AMBIGUOUS if ordinary or len(word) == 2 else Word.NAME
    return Word.ORDINARY if ordinary else Word.UNKNOWN
