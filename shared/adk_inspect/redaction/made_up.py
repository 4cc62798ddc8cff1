"""Made-up values that have the kind and shape of real ones.

Each is drawn from a keyed hash of one word or number. So a word gets the same stand-in wherever it
stands, alone or as a part, and nobody without the key can tell which word that was.
"""

import re
import string
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from random import Random

from adk_inspect.common.keys import keyed_hash
from adk_inspect.redaction.text import cues
from adk_inspect.redaction.text.canonical import canonical
from adk_inspect.redaction.text.dates import DATE_PART, number_of, readings
from adk_inspect.redaction.text.folding import plain
from adk_inspect.redaction.text.languages import listed_names
from adk_inspect.redaction.text.lexicon import NAME, english
from adk_inspect.redaction.text.passage import UNSPACED
from adk_inspect.redaction.text.spans import Kind, shown_prefix
from adk_inspect.redaction.text.spoken import characters_of

TOKEN = re.compile(rf"(?<![\w.])\d+\.\d\d?(?![\w.]\w)(?!\w)|[{UNSPACED}]+|[^\W_{UNSPACED}]+")
_LETTERS_AND_NUMBER = re.compile(r"([^\W\d_]*)(\d{4,})([^\W\d_]*)")
_GROUPED_DIGITS = re.compile(r"\+?[\d ().-]{7,}")
_RESERVED_DOMAINS = ("example.com", "example.org", "example.net")
_STREETS = ("street", "road", "avenue", "lane")
_SHARED_ENDS = (10, 4)  # a number without its country code, and a card's last four
_BIRTH_YEARS = range(1950, 2000)
_TRIES, _MOST_JOINED = 20, 9


@cache
def _names() -> list[str]:
    """Only those that the masker would take for names, so that they read as such."""
    given, _ = listed_names("en")
    return sorted(n for n in given if n.isascii() and len(n) > 3 and english()[n] == NAME)


class MadeUp:
    """The stand-ins of one conversation. None equals another, or a word that is `taken`."""

    def __init__(self, key: bytes, conversation: Sequence[str]) -> None:
        self._key, self._conversation = key, conversation
        self.taken: set[str] = set()
        self.names: set[str] = set()  # the words that are to become names
        self._drawn: dict[tuple[str, str], str] = {}
        self._domains: dict[str, list[str]] = {}

    def value(self, kind: str, real: str) -> str:
        """For what the masker would hide behind this kind of mask."""
        if kind is Kind.SECRET:
            return kind
        if kind is Kind.EMAIL and "@" in (address := canonical(kind, real)):
            return self._email(real if "@" in real else address)
        if kind is Kind.IP:
            number = self._draw("ip", real.lower(), lambda random: str(random.randint(1, 254)))
            return f"2001:db8::{number}" if ":" in real else f"192.0.2.{number}"
        if kind is Kind.DOB and real.isdecimal() and len(real) == 4:
            return self._year(int(real) % 100, _BIRTH_YEARS)
        if kind is Kind.DOB and (born := self.date(real, _BIRTH_YEARS)):
            return born
        if kind is Kind.ADDRESS:
            return self._each(real, self._address_word)
        real = characters_of(plain(real)) or real
        if _GROUPED_DIGITS.fullmatch(real) and not TOKEN.fullmatch(real):
            digits = iter(self._digits("".join(filter(str.isdecimal, real))))
            return "".join(next(digits) if c.isdecimal() else c for c in real)
        prefix = shown_prefix(real) if kind is Kind.NUMBER else ""
        return prefix + self.words(real[len(prefix) :])

    def words(self, real: str) -> str:
        """Each word and number is replaced, and what stands between them stays."""
        return self._each(real, self._token)

    def _each(self, real: str, stand_in: Callable[[str], str]) -> str:
        """Tokens that are also written as one, like a postcode's, share that one's stand-in."""
        tokens, new = TOKEN.findall(real), list[str]()
        while (start := len(new)) < len(tokens):
            runs = (tokens[start : start + length] for length in range(_MOST_JOINED, 1, -1))
            run = next((run for run in runs if len(run) > 1 and self._is_code("".join(run))), [])
            whole = self._token("".join(run)) if run else ""
            if run and len(whole) == sum(map(len, run)):
                letters = iter(whole)
                new += ("".join(islice(letters, len(token))) for token in run)
            else:
                new.append(stand_in(tokens[start]))
        replaced = iter(new)
        return TOKEN.sub(lambda _: next(replaced), real)

    def _is_code(self, word: str) -> bool:
        return len(word) > 4 and not word.isalpha() and plain(word) in self.taken

    def word_for(self, passage: str) -> str:
        """One word for a whole passage, whose lengths and repeats could be read like a cipher."""
        return self._draw("passage", passage, _syllables)

    def time(self, real: str) -> str:
        def draw(random: Random) -> str:
            return ":".join(f"{random.randrange(limit):02}" for limit in (24, 60, 60))

        return self._draw("time", real, draw)[: 3 * real.count(":") + 2]

    def date(self, real: str, years: range) -> str | None:
        """Another day, in the same format. It is past the 12th, so it reads in only one way."""
        lower = plain(real)
        if not (days := readings(lower)) or len(lower) != len(real):
            return None

        def draw(random: Random) -> str:
            return (
                f"{self._year(day[0], years)}-{random.randint(1, 12):02}-{random.randint(13, 20)}"
            )

        day = next((day for day in days if ("date", str(day)) in self._drawn), days[0])
        year, month, of_month = self._draw("date", str(day), draw).split("-")
        parts = [*DATE_PART.finditer(lower)]
        if len(parts) != 3:
            return f"{year}{month}{of_month}"[-len(real) :]
        left = [(day[0], year), (day[1], month), (day[2], of_month)]
        written, end, is_year_first = "", 0, len(parts[0][0]) == 4 and parts[0][0].isdecimal()
        for part in parts:
            fits = [pair for pair in left if pair[0] == number_of(part[0]) % 100]
            is_year, is_month = part[0].isdecimal() and len(part[0]) > 2, part[0][0].isalpha()
            new = year if is_year else month if is_month else (fits or left)[is_year_first - 1][1]
            left = [pair for pair in left if pair[1] is not new] or left
            if is_month:
                new = cues.MONTHS[int(month) - 1][: None if len(part[0]) > 4 else 3]
            new = _cased(new if is_year or is_month else new[-2:], real[slice(*part.span())])
            written, end = written + real[end : part.start()] + new, part.end()
        return re.sub(r"(?<=\d)(st|nd|rd)\b", "th", written + real[end:])

    def _year(self, of_century: int, years: range) -> str:
        others = [year for year in years if year % 100 != of_century]
        return str(self._random("year", f"{of_century} {years}").choice(others))

    def _email(self, real: str) -> str:
        local, _, domain = real.rpartition("@")
        domains = self._domains.setdefault(plain(local), [])
        domains += [domain.lower()] * (domain.lower() not in domains)
        beyond, place = divmod(domains.index(domain.lower()), len(_RESERVED_DOMAINS))
        return f"{self.words(local)}@{f'mail{beyond}.' * bool(beyond)}{_RESERVED_DOMAINS[place]}"

    def _address_word(self, real: str) -> str:
        word = cues.ABBREVIATIONS.get(plain(real), plain(real))
        if word in cues.STREET_WORDS:
            new = "unit" if word in cues.UNITS else self._random("street", word).choice(_STREETS)
            return _cased(new, real)
        return self._token(real)

    def _token(self, real: str) -> str:
        word = plain(real)
        if "." in word:
            whole, _, part = word.partition(".")
            if not part.strip("0"):
                return f"{self._digits(whole)}.{part}"
            shape = "9" * len(whole) + "." + "9" * len(part.rstrip("0"))
            return self._shaped(f"{whole}.{part.rstrip('0')}", shape).ljust(len(word), "0")
        if word.isdecimal():
            return self._digits(word)
        if found := _LETTERS_AND_NUMBER.fullmatch(real):
            # The stand-ins of single letters would be a cipher, and a mask shows such a prefix.
            before, digits, after = found.groups()
            before = self._token(before) if len(before) > 1 else before
            return before + self._digits(digits) + (after and self._shaped(plain(real), after))
        if word in self.names and len(word) > 1:
            return _cased(self._draw("name", word, lambda random: random.choice(_names())), real)
        if word.isalpha() and len(word) > 3 and not real.isupper():
            return _cased(self._draw("word", word, _syllables), real)
        if word.isalpha():
            return _cased(self._drawn.get(("word", word)) or self._letters(word), real)
        return "".join(map(_cased, self._shaped(word, word), real.ljust(len(word))))

    def _letters(self, word: str) -> str:
        return self._drawn.setdefault(("word", word), self._shaped(word, word))

    def _digits(self, real: str) -> str:
        end = next((real[-n:] for n in _SHARED_ENDS if len(real) > n), "")
        return self._shaped(real, real[: len(real) - len(end)]) + (end and self._digits(end))

    def _shaped(self, real: str, shape: str) -> str:
        """A digit for each digit of `shape`, and a letter for each letter."""

        def draw(random: Random) -> str:
            letters = "abcdef" if set(shape) <= set(string.hexdigits) else string.ascii_lowercase
            return "".join(
                random.choice(letters if c.isalpha() else "123456789") if c.isalnum() else c
                for c in shape
            )

        is_whole = len(shape) == len(real)
        new = self._draw("shape", real, draw, unlike=None if is_whole else shape)
        return new.upper() if shape.isupper() else new

    def _draw(
        self, purpose: str, real: str, draw: Callable[[Random], str], unlike: str | None = None
    ) -> str:
        """With `unlike` it is only a piece of a stand-in, and need not differ from all others."""
        if (drawn := self._drawn.get((purpose, real))) is None:
            random = self._random(purpose, real)
            tries = [draw(random) for _ in range(_TRIES)]
            others = [new for new in tries if new not in (real, unlike)] or tries
            drawn = next((new for new in others if unlike or new not in self.taken), others[0])
            self._drawn[purpose, real] = drawn
            self.taken.add(drawn)
        return drawn

    def _random(self, purpose: str, real: str) -> Random:
        seed = keyed_hash(self._key, "stand-in", *self._conversation, purpose, real)
        return Random(seed)  # noqa: S311 - the seed is the secret, and is used once


def _syllables(random: Random) -> str:
    return "".join(random.choice("bdfgklmnprstvz") + random.choice("aeiou") for _ in range(3))


def _cased(new: str, like: str) -> str:
    return new.upper() if like.isupper() else new.title() if like[:1].isupper() else new
