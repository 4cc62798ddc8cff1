"""Finds known values in text, in any case, accents or spacing, however many there are.

Every rule here only gains matches as values are added, so knowing more never unmasks anything.
"""

from collections.abc import Iterator
from itertools import pairwise

from adk_inspect.common.masking import word_set
from adk_inspect.redaction.text import cues
from adk_inspect.redaction.text.cues import GRAMMAR, PLACES
from adk_inspect.redaction.text.dates import DATE, Day, readings
from adk_inspect.redaction.text.folding import plain
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import GIVEN, NAME, UNKNOWN, english, is_common, is_everyday
from adk_inspect.redaction.text.passage import PIECE, Passage, end_of_match, tokens_of
from adk_inspect.redaction.text.spans import NUMBER, Kind, Span

UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
_LONGEST_VALUE, _LONGEST_PHRASE = 400, 48  # longer phrases are recognised by their beginning
_GENERIC_ID = lazy_regex(r"(?:u|user|test|testuser|demo|guest|admin|default|anon|id)\d{0,3}|..00")
_NOT_NAME_PARTS = cues.TITLES | cues.NAME_PARTICLES | word_set("jr sr ii iii and the of")
_NO_SECRETS = GRAMMAR - {"will", "may"} | {"password", "token"}
_BEFORE_A_NAME = cues.GREETINGS | cues.TITLES | word_set("am m im is s its was called name named")
_BEFORE_A_WORD = cues.DETERMINERS | word_set("i we you they to please this that it not")
_DATE_CONTEXT = word_set("in of on by since until from last next early late")
_COMPACT = lazy_regex(r"0(?:00000|[aA]{3}00)")  # the shapes of "19900415" and "15apr90"
_LETTERS = lazy_regex(r"[^\W\d_]{3,}")
_AMOUNT_OR_TIME = lazy_regex(r"(?<=[$€£])\d|\d[.:,/]\d")
_REST_OF_TOKEN = lazy_regex(r"[\w+/=.-]{1,400}+")
_ADDRESS_GAP = lazy_regex(r"[^:<>]{0,4}")
_TRAILING_SYMBOLS = lazy_regex(r"[!@#$%^&*=]{0,4}")


class KnownIndex:
    """Known values as whole phrases without their separators, as single words, and as dates."""

    def __init__(self) -> None:
        self.birth_dates: set[Day] = set()
        self._birth_years: set[str] = set()
        self._phrases: dict[str, Kind] = {}
        self._raised: set[tuple[str, Kind]] = set()  # phrases that took a stricter kind
        self._longest: dict[str, int] = {}  # of the phrases, by their first 1, 2 and 3 characters
        self._openings: set[str] = set()  # the everyday words that a phrase may begin with
        self._names: set[str] = set()
        self._address_words: set[str] = set()
        self._street_words: set[str] = set()
        self._street_pairs: set[tuple[str, str]] = set()

    def __len__(self) -> int:
        words = len(self._names) + len(self._address_words)
        return len(self._phrases) + len(self.birth_dates) + len(self._street_pairs) + words

    @property
    def growth(self) -> int:
        """It rises whenever something new is added."""
        return sum(map(len, vars(self).values()))

    def add(self, kind: Kind, value: str) -> None:
        value = value[:_LONGEST_VALUE]
        if not (words := tokens_of(value)):
            return
        if "@" in value and kind is not Kind.SECRET:
            self._add_rare_names(value.partition("@")[0])
        elif kind in (Kind.NAME, Kind.ADDRESS):
            for spelling in {value, value if value.isascii() else value.lower().translate(UMLAUTS)}:
                (self._add_name if kind is Kind.NAME else self._add_address)(spelling)
        elif kind is Kind.DOB and (days := readings(" ".join(words))):
            self.birth_dates.update(days)
            self._birth_years.update(f"{c}{day[0]:02}" for day in days for c in ("", 19, 20))
            if not any(map(readings, DATE.findall(value.lower()))):  # it would not be found again
                self._add_identifier(words, kind)
        else:
            self._add_identifier(words, kind)

    def add_region(self, value: str) -> None:
        """A town, state or country, which is masked only beside the rest of an address."""
        self._address_words.update(tokens_of(value[:_LONGEST_PHRASE]))

    def _add_phrase(self, words: list[str], kind: Kind) -> None:
        whole = "".join(words)[:_LONGEST_PHRASE]
        before = self._phrases.get(whole)
        if before is None or kind is Kind.SECRET or before is NUMBER:  # its mask hides the least
            self._phrases[whole] = kind
            self._raised.update([(whole, kind)] if before not in (None, kind) else ())
        if len(whole) > self._longest.get(whole[:3], 0):
            for start in (whole[:1], whole[:2], whole[:3]):
                self._longest[start] = max(len(whole), self._longest.get(start, 0))
        # Any everyday word that the phrase begins with, since it may be typed in other groups.
        self._openings |= english().everyday & {words[0], whole[:1].strip("ai"), whole[:2]}

    def _add_rare_names(self, value: str) -> None:
        """E-mail addresses and user ids usually spell a name."""
        words = _LETTERS.findall(plain(value))
        self._names.update(word for word in words if word not in PLACES and not is_common(word))

    def _add_name(self, value: str) -> None:
        words = tokens_of(value)
        if len(words) > 1 and len(words[0]) == 1 and not words[0].isascii():
            for part in (words, words[:2], words[-2:]):  # a script without spaces
                self._add_phrase(part, Kind.NAME)
            return
        parts = [w for w in words if len(w) > 1 and w not in _NOT_NAME_PARTS] or [*words]
        short = (words[0][:length] for length in range(3, min(len(words[0]), 7)))  # Daniel is Dan
        parts += [n for n in english().names.intersection(short) if english()[n] in (NAME, GIVEN)]
        self._names.update(part for part in parts if len(part) > 1)
        if len(words) > 1 and any(len(w) < 4 or w not in parts or is_everyday(w) for w in words):
            for order in (words, [words[-1], *words[:-1]]):
                self._add_phrase(order, Kind.NAME)

    def _add_address(self, value: str) -> None:
        lines = [tokens_of(line) for line in value.replace("\n", ",").split(",")]
        streets = [n for n, line in enumerate(lines) if not cues.STREET_WORDS.isdisjoint(line)]
        for number, line in enumerate(lines):
            words = [cues.ABBREVIATIONS.get(word, word) for word in line]
            self._address_words.update(words)
            for left, right in pairwise(["", *words]):  # postcodes, with or without their space
                if len(left + right) >= 5 and not left.isalpha() and not right.isalpha():
                    self._add_phrase([left, right] if left else [right], Kind.ADDRESS)
            if number <= max(streets, default=0):  # the rest names the town
                end = next(
                    (n + 1 for n, w in enumerate(words) if n > 1 and w in cues.STREETS), None
                )
                street = [word for word in words[:end] if word not in GRAMMAR]
                self._street_words.update(word for word in street if not word.isdigit())
                pairs = (pair for pair in pairwise(street) if not PLACES.issuperset(pair))
                pairs = (pair for pair in pairs if not any(map(self._is_street_name, pair)))
                self._street_pairs.update(pair for pair in pairs if len("".join(pair)) > 4)

    def _add_identifier(self, words: list[str], kind: Kind) -> None:
        whole = "".join(words)
        if kind in (Kind.SECRET, Kind.DOB):
            if len(whole) > 1 + whole.isdigit() and whole not in _NO_SECRETS:
                self._add_phrase(words, kind)
            return
        is_word = len(words) < 3 and all(map(is_common, words))
        if len(whole) < 4 or is_word or _GENERIC_ID.fullmatch(whole):
            return
        self._add_phrase(words, kind)
        if kind is Kind.PHONE:
            for length in (7, 10):  # without the area or country code
                self._add_phrase([whole[-length:]], kind)
        elif kind is NUMBER and len(words) > 1:
            if words[-1].isdigit() and len(words[-1]) >= 5:
                self._add_phrase(words[-1:], kind)
            if len(words) > 2 or whole.isalpha():  # a user id such as "jo_okafor_1234"
                self._add_rare_names(" ".join(word for word in words if len(word) > 3))

    def find(self, passage: Passage) -> list[Span]:
        spans = [*self._find_phrases(passage)] if self._phrases else []
        if self._names and (passage.unusual or not self._names.isdisjoint(passage.words)):
            spans += passage.in_rows(self._find_names(passage))
        if not self._street_words.isdisjoint(passage.words):
            spans += self._find_addresses(passage)
        has_year = not self._birth_years.isdisjoint(passage.words)
        if has_year or (self._birth_years and _COMPACT.search(passage.shape)):
            dates = DATE.finditer(passage.lower)
            born = (date for date in dates if not self.birth_dates.isdisjoint(readings(date[0])))
            spans += (Span(*date.span(), Kind.DOB) for date in born)
        return spans

    def _find_phrases(self, passage: Passage) -> Iterator[Span]:
        """Look up each run of whole words, without the separators between them."""
        words, longest = passage.tokens, self._longest
        odd = passage.rare | (passage.words & self._openings)
        openings = {word for word in odd if word[:3] in longest}
        for first in passage.indexes_of(openings):
            phrase = ""
            for last in range(first, len(words)):
                phrase += words[last]
                if kind := self._phrases.get(phrase[:_LONGEST_PHRASE]):
                    yield from _phrase_span(passage, passage.span(first, last, kind), len(phrase))
                if len(phrase) >= longest.get(phrase[:3], 0):
                    break

    def _find_names(self, passage: Passage) -> Iterator[Span]:
        joined = [w for w, kind in passage.unusual.items() if kind is UNKNOWN and w[4:5].isalpha()]
        suspects = (self._names & passage.words).union(filter(self._holds_name, joined))
        for index in passage.indexes_of(suspects):
            word, start, end = passage.tokens[index], passage.start(index), passage.end(index)
            if word not in self._names:  # as in "notesForOkafor"
                pieces = PIECE.finditer(passage.text, start, end)
                yield from (Span(*p.span(), Kind.NAME) for p in pieces if self._holds_name(p[0]))
            elif (
                is_common(word)
                and passage.at(index - 1) in ("a", "an", "the")
                and passage.typed(index).islower()
            ):
                continue  # "an olive tree"
            elif not (is_everyday(word) or word in passage.lexicon.common) or self._is_used_as_name(
                passage, index
            ):
                yield Span(start, end, Kind.NAME)

    def _holds_name(self, word: str) -> bool:
        word, names = word[:80].lower(), self._names
        lengths = range(3 + word.isalpha(), 16)
        parts = (word[n : n + length] for length in lengths for n in range(len(word) - length + 1))
        return word in names or not (is_common(word) or names.isdisjoint(parts))

    def _is_used_as_name(self, passage: Passage, index: int) -> bool:
        """Tell "thanks, Bill" from "your bill", and "I am May" from "you may" and "in May"."""
        word, start = passage.tokens[index], passage.start(index)
        before, after = passage.gap(index), passage.gap(index + 1)
        previous = passage.at(index - 1) if len(before) <= 2 else ""
        following = passage.at(index + 1) if len(after) == 1 else ""
        starts = not {".", "!", "?", "\n"}.isdisjoint(before)
        is_set_off = passage.ends_clause(index) or following in ("and", "from", "here")
        if ({previous, following} - {word}) & self._names or "_" in (before, after):
            return True
        is_dated = previous in _DATE_CONTEXT or previous[:1].isdigit() or following[:1].isdigit()
        if word in cues.MONTHS and is_dated:
            return False
        is_introduced = previous in _BEFORE_A_NAME or passage.at(index - 2) == "thank"
        if (is_set_off and (starts or is_introduced)) or (is_introduced and word not in GRAMMAR):
            return True
        nearby = passage.shape[max(0, start - 80) : start + 80]
        if "a" not in nearby or "A" not in nearby:
            return word not in GRAMMAR and previous not in _BEFORE_A_WORD
        is_verb = starts and (word in GRAMMAR or following in _BEFORE_A_WORD | {"me", "as"})
        is_product = not starts and is_common(following) and passage.typed(index + 1).istitle()
        return passage.text[start].isupper() and not (is_verb or is_product)

    def _find_addresses(self, passage: Passage) -> Iterator[Span]:
        """A run of address words counts if it has a street's rare word, or two of its words."""
        words = (self._address_words & passage.words).union(cues.ABBREVIATIONS, ["in"])
        run: dict[int, str] = {}
        for index in (*passage.indexes_of(words), -9):
            if run and (index - 1 not in run or not _ADDRESS_GAP.fullmatch(passage.gap(index))):
                telling = [n for n, word in run.items() if word not in GRAMMAR or len(word) == 1]
                is_street = not self._street_pairs.isdisjoint(pairwise(run[n] for n in telling))
                if is_street or any(map(self._is_street_name, run.values())):
                    yield passage.span(telling[0], telling[-1], Kind.ADDRESS)
                run = {}
            run[index] = cues.ABBREVIATIONS.get(passage.at(index), passage.at(index))

    def _is_street_name(self, word: str) -> bool:
        is_other = word in cues.STREET_WORDS or word in PLACES or is_everyday(word)
        return len(word) > 3 and word in self._street_words and not is_other


def _phrase_span(passage: Passage, span: Span, length: int) -> Iterator[Span]:
    lower, (start, end, kind) = passage.lower, span
    if length >= _LONGEST_PHRASE:
        end = end_of_match(_REST_OF_TOKEN, lower, end)
    if kind is Kind.SECRET:
        yield Span(start, end_of_match(_TRAILING_SYMBOLS, lower, end), kind)
    elif length > 6 or kind is Kind.DOB or not _AMOUNT_OR_TIME.search(lower, start, end):
        yield Span(start, end, kind)
