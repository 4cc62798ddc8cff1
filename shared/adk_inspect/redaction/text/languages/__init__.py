"""Each language's table, its words and its names. docs/masking.md describes the tables.

Word frequencies are from wordfreq by Robyn Speer (data under CC BY-SA 4.0), which draws on the
freely available SUBTLEX lists of Marc Brysbaert and others. Further names are from Mimesis.
"""

import tomllib
from collections.abc import Container
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import orjson

from adk_inspect.common.masking import word_set
from adk_inspect.redaction.text.folding import plain

MOST_AT_ONCE, MOST_KEPT = 5, 16  # in one session, and in one process; each takes up to 10 MB
_FOLDER = Path(__file__).parent
_NAME_LOCALES = {"nb": "no", "sh": "hr"}
_UNSPACED_SCRIPTS = ("CJK", "HANGUL", "HIRAGANA")
_Words = frozenset[str]


class Table(NamedTuple):
    script: str
    glossary: dict[str, str]  # for a word of a key, a label or a question, the English one
    nouns_have_capitals: bool = False
    common: _Words = frozenset()
    introductions: _Words = frozenset()
    before_names: _Words = frozenset()
    after_names: _Words = frozenset()
    names: _Words = frozenset()
    names_also_words: _Words = frozenset()
    name_endings: _Words = frozenset()
    prefixes: _Words = frozenset()


@cache
def tables() -> dict[str, Table]:
    return {path.stem: _table(path) for path in sorted(_FOLDER.glob("*.toml"))}


def _table(path: Path) -> Table:
    read = tomllib.loads(path.read_text("utf-8"))
    del read["language"]
    script, meanings = read.pop("script"), read.pop("glossary", {}).items()
    glossary = {word: meaning for meaning, words in meanings for word in word_set(plain(words))}
    if script in _UNSPACED_SCRIPTS:  # in a sentence, each of their characters counts as a word
        glossary |= {" ".join(word): meaning for word, meaning in glossary.items()}
    lists = {key: v if v is True else word_set(plain(v)) for key, v in read.items()}
    return Table(script, glossary, **lists)  # type: ignore[arg-type]


def in_english(words: list[str], kept: Container[str] = ()) -> list[str]:
    """The same words, with the English one in place of each that a glossary has."""
    if _openings().isdisjoint(words):
        return [*words]
    meanings, text = _glossary(), " ".join(words)
    for phrase in _phrases():
        text = text.replace(phrase, meanings[phrase])
    return [word if word in kept else meanings.get(word, word) for word in text.split()]


def words_for(meaning: str) -> _Words:
    """In all languages."""
    return frozenset(word for word, english in _glossary().items() if english == meaning)


@cache
def _openings() -> _Words:
    return frozenset(entry.partition(" ")[0] for entry in _glossary())


@cache
def _phrases() -> list[str]:
    return sorted((entry for entry in _glossary() if " " in entry), key=len, reverse=True)


@cache
def _glossary() -> dict[str, str]:
    return {word: english for t in tables().values() for word, english in t.glossary.items()}


def english_list(name: str) -> _Words:
    return frozenset((_FOLDER / "en" / f"{name}.txt").read_text("ascii").split())


def frequencies(code: str, least: float = 3.0, size: str = "small") -> dict[str, float]:
    """Words by Zipf frequency: 3 is once in a million words, and each step is ten times more."""
    import wordfreq  # a function that shows no text never pays for it

    # Its other functions keep every word of the list in memory for good.
    buckets = wordfreq.read_cBpack(wordfreq.available_languages(size)[code])
    del buckets[round((9 - least) * 100) :]
    words: dict[str, float] = {}
    for step in reversed(range(len(buckets))):
        folded = buckets[step] if code == "en" else plain(" ".join(buckets[step])).split()
        words |= dict.fromkeys(folded, wordfreq.cB_to_zipf(-step))  # the commonest spelling counts
    return words


class Vocabulary(NamedTuple):
    zipf: dict[str, float]
    in_order: list[str]


@lru_cache(maxsize=MOST_KEPT)
def vocabulary(code: str) -> Vocabulary:
    words = frequencies(code)
    return Vocabulary(words, sorted(words))


@lru_cache(maxsize=2 * MOST_KEPT)
def listed_names(code: str) -> tuple[_Words, _Words]:
    """Given names and surnames. Importing Mimesis would add a third of a second to a cold start."""
    package = find_spec("mimesis")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("The masker needs the package mimesis.")
    path = (
        Path(package.origin).with_name("datasets") / _NAME_LOCALES.get(code, code) / "person.json"
    )
    people = orjson.loads(path.read_bytes()) if path.exists() else {}
    lists = (people.get(part, []) for part in ("names", "surnames"))
    names = (chain(*by_sex.values()) if isinstance(by_sex, dict) else by_sex for by_sex in lists)
    given, surnames = (frozenset(plain("\n".join(some)).split("\n")) for some in names)
    return given, surnames
