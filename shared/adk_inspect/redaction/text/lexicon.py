"""What a word is likely to be, in English and a conversation's other languages."""

import errno
import string
from bisect import bisect
from collections.abc import Iterator
from functools import cache, lru_cache

from adk_inspect.redaction.text.cues import GRAMMAR, GREETINGS, PLACES
from adk_inspect.redaction.text.languages import (
    MOST_KEPT,
    english_list,
    frequencies,
    listed_names,
    tables,
    vocabulary,
)
from adk_inspect.redaction.text.lazy import lazy_regex

# Zipf frequencies. Few names reach the first in English, or the second in any Latin script.
EVERYDAY, UBIQUITOUS = 4.2, 5.6
_USUAL, _RAREST = 3.5, 2.2
_LONGEST_WORD, _MOST_REMEMBERED = 40, 30_000
_ENDINGS = ("s", "es", "ed", "d", "ing", "ly", "er", "ers", "able", "ment", "ness", "less")
_BEGINNING = lazy_regex(r"^(?:un|re|pre|dis|mis|non|de|over|under|sub|auto|mal|multi)(?=.{4})")
_ENGLISH_ENDING = lazy_regex(
    r"...(?:[ts]ions?|ments?|ness|[ai]bl[ey]|it(?:y|ies)|ous(?:ly)?|i[sz]e[dr]|izes?|ology|ful"
    r"|ally|ical|ional|istic|[ae]nc[ey]|ator|tive|ship|ware|ism|[^uv]ists?|at(?:ing|ed))$"
)

# Not an enum, which is slow to read.
ORDINARY = "ordinary"  # a word of the language, or a place
POSSIBLE = "possible"  # a less usual word, or one that is also a surname: Brown, Durham
GIVEN = "given"  # a word or a place that is also a given name: Bill, Austin
NAME = "name"
UNKNOWN = "unknown"


class _English:
    def __init__(self) -> None:
        self.zipf = frequencies("en")
        for word in english_list("trade").union(GRAMMAR, map(str.lower, errno.errorcode.values())):
            self.zipf[word] = max(EVERYDAY, self.zipf.get(word, 0))
        self.sure_names, words = english_list("names"), tables()["en"].names_also_words
        self.names = self.sure_names.union(words, *listed_names("en"))
        doubtful = {name for name in self.names if self.zipf.get(name, 0) < UBIQUITOUS} - GRAMMAR
        self.everyday = {word for word, zipf in self.zipf.items() if zipf >= EVERYDAY}
        self.everyday -= doubtful | words
        self.everyday.update(f"{n:0{width}}" for n in range(100) for width in (1, 2))


_english = cache(_English)


@cache
def _rare_english() -> dict[str, float]:
    return {w: zipf for w, zipf in frequencies("en", _RAREST, "large").items() if zipf <= 3}


class Lexicon(dict[str, str]):
    """The kind of any folded, lower-case word.

    `languages` are those that the text has shown. One that is only `hinted` at adds its names and
    its introductions, and vouches for no word.
    """

    def __init__(self, languages: frozenset[str], hinted: frozenset[str]) -> None:
        self.languages, self.hinted, own = languages, hinted, _english()
        self.english, self.everyday, self.names = own.zipf, own.everyday, own.names
        self._named = sorted((languages | hinted) - {"en"})
        self.tables = [tables()[code] for code in ("en", *self._named)]
        self.common = GRAMMAR.union(*(tables()[code].common for code in languages))
        self.introductions = frozenset().union(*(t.introductions for t in self.tables))
        self.cues = self.introductions.union(*(t.before_names for t in self.tables))
        self.after_names = frozenset().union(*(t.after_names for t in self.tables))
        self.last_words = {cue.split()[-1] for cue in self.introductions}
        self.nouns_have_capitals = any(tables()[code].nouns_have_capitals for code in languages)
        self.could_be_word = lru_cache(maxsize=4096)(self._could_be_word)

    def __missing__(self, word: str) -> str:
        if len(word) > _LONGEST_WORD or not word.isalpha():
            return ORDINARY if word.isdigit() else UNKNOWN
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        kind = self[word] = self._classify(word)
        return kind

    def foreign(self, word: str) -> float:
        return max((vocabulary(code).zipf.get(word, 0) for code in self.languages), default=0)

    def zipf(self, word: str) -> float:
        return max(self.english.get(word, 0), self.foreign(word))

    def is_listed(self, word: str) -> bool:
        """Whether any list has it as a name, whatever else it is."""
        lists = (names for code in self._named for names in listed_names(code))
        return word in self.names or any(word in names for names in lists)

    def _classify(self, word: str) -> str:
        if word in self.everyday or (len(word) == 1 and word.isascii()):
            return ORDINARY
        if any(word in table.names_also_words for table in self.tables):
            return GIVEN
        if word in self.common:
            return ORDINARY
        foreign = self.foreign(word)
        if word in _english().sure_names:
            return GIVEN if word in PLACES or len(word) < 3 or foreign >= 5.3 else NAME
        for code in self._named:
            if kind := self._as_name(code, word, self.zipf(word)):
                return kind
        if word in self.names and word not in PLACES:
            is_word = word in self.english or foreign or len(word) < 5
            return POSSIBLE if is_word or self._is_derived(word) else NAME
        is_usual = foreign >= EVERYDAY + 0.3 or self.english.get(word, 0) >= _USUAL
        if is_usual or word in PLACES or (word.isascii() and self._is_derived(word)):
            return ORDINARY
        return POSSIBLE if foreign or word in self.english else UNKNOWN

    def _as_name(self, code: str, word: str, zipf: float) -> str | None:
        """A name may take an ending or a prefix. The commoner it then is, the less that says."""
        table, (given, surnames) = tables()[code], listed_names(code)
        if word in table.names:
            return NAME
        stems = {word[: -len(end)] for end in table.name_endings if word.endswith(end)}
        forms = {stem + end for stem in stems if len(stem) > 2 for end in ("", *table.name_endings)}
        forms |= {word[len(start) :] for start in table.prefixes if word.startswith(start)}
        if not table.names.isdisjoint(forms):
            return NAME if zipf < EVERYDAY + 0.4 else GIVEN
        if word in given:
            return NAME if zipf < _USUAL and word[3:] else GIVEN if zipf < 5.3 else POSSIBLE
        is_listed = word in surnames or not given.isdisjoint(forms)
        return (POSSIBLE if zipf or self.could_be_word(word) else NAME) if is_listed else None

    def _is_derived(self, word: str) -> bool:
        """Whether an English word has an ending or relatives, which names seldom have."""
        english = self.english
        tails = (word[cut:] for cut in range(3, len(word) - 5))  # as in "okaforstatement"
        if _ENGLISH_ENDING.search(word) and (word in english or self.everyday.isdisjoint(tails)):
            return True
        relatives = (f"{word.removesuffix('e')}ed", f"{word}s", f"{word}ly")
        if len(word) > 3 and word not in self.names and not english.keys().isdisjoint(relatives):
            return True
        bases = {word, _BEGINNING.sub("", word)}
        stems = {base.removesuffix(ending) for base in bases for ending in _ENDINGS} - {word}
        return any(
            form not in self.names and (english.get(form, 0) >= _USUAL or f"{form}ed" in english)
            for stem in stems
            for form in (stem, f"{stem}e", stem.removesuffix(stem[-2:-1]), f"{stem[:-1]}y")
            if len(form) > 3
        )

    def _could_be_word(self, word: str, is_doubted: bool = False) -> bool:
        """Whether an unknown word is a form of a known one, two joined, a typo or just rare.

        Where it stands as a name would, it `is_doubted`, and only the clearer cases count.
        """
        if len(word) > _LONGEST_WORD:
            return False
        if any(self._has_stem(code, word, is_doubted) for code in self.languages):
            return True
        for cut in range(2, len(word) - 1):
            first, second = word[:cut], word[cut:]
            is_joined = self._is_part(second) and (self._is_part(first) or self._is_linked(first))
            if is_joined and (
                len(word) > 7 or not is_doubted or not GREETINGS.isdisjoint((first, second))
            ):
                return True
        meant = self.everyday if len(word) > (6 if is_doubted else 3) else GREETINGS
        slips = set(_slips(word))
        usual = (self.foreign(slip) >= _USUAL for slip in slips if self.languages and word[5:])
        if not meant.isdisjoint(slips) or (not is_doubted and any(usual)):
            return True
        if (
            not is_doubted
            and word[6:]
            and any(self[s] is ORDINARY for s in slips & self.english.keys())
        ):
            return True
        return (
            word.isascii()
            and _rare_english().get(word, 0) >= (2.7 if is_doubted else _RAREST)
            and (len(word) > 6 or not is_doubted)
        )

    def _has_stem(self, code: str, word: str, is_doubted: bool) -> bool:
        zipf, in_order = vocabulary(code)
        for form in {word, *map(word.removeprefix, tables()[code].prefixes)}:
            place = bisect(in_order, stem := form[: max(4 + is_doubted, len(form) * 3 // 5)])
            near = in_order[place - 1 : place + 1] if stem[3:] else ()
            if (form != word and form in zipf) or any(other.startswith(stem) for other in near):
                return True
        return False

    def _is_part(self, word: str) -> bool:
        """The shorter a part of a compound is, the commoner it must be."""
        least = UBIQUITOUS + 0.4 if len(word) < 3 else 4.4 if len(word) < 5 else _USUAL
        return self.zipf(word) >= least and word not in _english().sure_names

    def _is_linked(self, first: str) -> bool:
        return (
            bool(self.languages)
            and first[-1] in "sne"
            and len(first) > 4
            and self._is_part(first[:-1])
        )


def _slips(word: str) -> Iterator[str]:
    """One letter too many, two swapped, one missing or, in a longer word, one wrong."""
    for cut in range(len(word) + 1):
        start, rest = word[:cut], word[cut:]
        yield from (start + rest[1:], start + rest[1:2] + rest[:1] + rest[2:])
        for letter in string.ascii_lowercase if cut else "":
            yield start + letter + rest
            if len(word) > 5:
                yield start + letter + rest[1:]


@lru_cache(maxsize=MOST_KEPT)
def lexicon_of(languages: frozenset[str], hinted: frozenset[str]) -> Lexicon:
    return Lexicon(languages, hinted)


@cache
def english() -> Lexicon:
    return lexicon_of(frozenset(), frozenset())


def is_everyday(word: str) -> bool:
    """Whether a lower-case word is so usual in English that it cannot be masked everywhere."""
    return english().english.get(word, 0) >= EVERYDAY and english()[word] is not NAME


def is_rare_english(word: str) -> bool:
    """Such words include places and surnames that no list of names has."""
    return word in _rare_english()


def is_common(word: str) -> bool:
    """Whether a lower-case word is English vocabulary, and not only a name or a place."""
    kind = english()[word] if word.isalpha() and word not in PLACES else UNKNOWN
    is_given = kind is GIVEN and word in tables()["en"].names_also_words
    return kind is ORDINARY or is_given or (kind is POSSIBLE and is_everyday(word))
