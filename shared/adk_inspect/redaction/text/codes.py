"""Identifiers that need hold no digit: booking codes, user names, and whatever is spelled out."""

import string
from collections.abc import Iterator

from adk_inspect.redaction.text.finders import runs_on
from adk_inspect.redaction.text.labels import label_before
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import GRAMMAR, Word, classify, is_common, word_set
from adk_inspect.redaction.text.passage import Passage
from adk_inspect.redaction.text.spans import Kind, Span

_BOOKING_WORDS = word_set("""
    pnr locator booking bookings confirmation reservation reservations reference ref itinerary
""")
_ID_WORDS = _BOOKING_WORDS | word_set("id ids account member membership voucher flight flights")
_LETTERS_ONLY = lazy_regex(r"(?<![\w./@-])[a-z]{5,12}+(?![\w@(=]|[./-]\w)")
# Runs of letters that no word in a Latin script is likely to hold, and most random codes do.
_UNPRONOUNCEABLE = lazy_regex(
    r"q[^uai]|[^aeiouy]{5}|[jv][^aeiouylrsn]|[bcfgkpqvwxz][jqxv]|[hjkw]{3}|[fgjpvwx]z|x[bdgkmnrw]"
    r"|z[bdfgjpqrvx]|^[^aeiouys]{3}(?<!chr|thr|phr|thw)"
)
_SYSTEM_ERROR = lazy_regex(r"e(?:acces|addr|again|conn|exist|host|inval|net|no[detm]|pipe|timed)")
_CODE_LENGTH = 6
_USUAL_LENGTHS = (6, 10, 12)

_HANDLE = lazy_regex(
    r"\b(?:user ?name|user[ _]?id|user(?= [a-z]{6})|login(?: name| id)?|screen ?name|gamertag"
    r"|handle(?= is)|(?:logged|signed) in as|(?:failed|accepted) password for"
    r"|benutzername|usuario|identifiant)"
    r"(?P<link>\W{0,2}(?: [a-z]{1,8}+){0,4}? (?:is|was|it's|its|should be))?[ :=\"'*`(]{1,6}@?"
    r"(?P<handle>[a-z][\w.-]{1,40}[a-z\d])(?![\w@(]|\.\w|'t)"
)

_DIGIT_WORDS = word_set("zero one two three four five six seven eight nine niner oh")
_LETTER_WORDS = word_set("""
    alpha alfa bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike
    november oscar papa quebec romeo sierra tango uniform victor whiskey xray yankee zulu
""")
_BETWEEN_SYMBOLS = word_set("double triple dash hyphen underscore dot capital")
_LONE_LETTERS = frozenset("bcefghjklnopqruvwxyz")  # the others stand alone in "it's" and "I'd"
_SYMBOLS = _DIGIT_WORDS.union(_LETTER_WORDS, string.ascii_lowercase, string.digits)
_SYMBOL = "|".join(sorted(_DIGIT_WORDS | _LETTER_WORDS))
_ONE_SPELLED = lazy_regex(
    rf"(?:(?:{'|'.join(sorted(_BETWEEN_SYMBOLS))}) ){{0,2}}"
    rf"\b({_SYMBOL}|[a-z]|\d{{1,4}})\b(?!'|[.:]\d)(?: (?:as in|for|like) \1[a-z-]{{2,12}}+)?"
)
_SPELLING_GAP = lazy_regex(r"[ ,.-]{1,4}")
_FEWEST_SPELLED = 5


@runs_on(words=_ID_WORDS, shapes=["AAAAAA"])
def _letter_codes(passage: Passage) -> Iterator[Span]:
    """A word that no list holds is a code if enough speaks for it: label, capitals, spelling."""
    if not any(len(word) > 4 for word in filter(str.isalpha, passage.unusual)):
        return
    is_booking = not _BOOKING_WORDS.isdisjoint(passage.words)
    stands_out = len(passage.tokens) == 1 or "a" in passage.shape
    has_id_word = not _ID_WORDS.isdisjoint(passage.words)
    for match in _LETTERS_ONLY.finditer(passage.lower):
        word, (start, end) = match[0], match.span()
        if word not in passage.unusual or classify(word) is not Word.UNKNOWN:
            continue
        label = label_before(passage, start)
        is_odd = _UNPRONOUNCEABLE.search(word) is not None
        is_in_capitals = passage.text[start:end].isupper()
        if label.vouches_for(word) or _SYSTEM_ERROR.match(word):
            continue
        if label.is_direct and label.kind is not Kind.PHONE:
            is_code = label.is_explicit or is_odd or is_in_capitals
        elif is_in_capitals:
            is_place = passage.lower.endswith((" in ", " at ", " of ", " from "), 0, start)
            is_likely = len(word) in _USUAL_LENGTHS and (is_odd or stands_out)
            is_code = is_likely and not is_place
            is_code |= has_id_word and len(word) >= _CODE_LENGTH and (is_odd or stands_out)
        else:
            is_code = is_odd and len(word) == _CODE_LENGTH and is_booking
        if is_code:
            yield Span(start, end, Kind.NUMBER)


@runs_on(
    words=word_set("""
    user username userid login screen screenname gamertag handle logged signed benutzername usuario
    identifiant password
""")
)
def _user_names(passage: Passage) -> Iterator[Span]:
    for match in _HANDLE.finditer(passage.lower):
        handle = match["handle"]
        is_word = is_common(handle) or classify(handle) is Word.ORDINARY
        is_stated = match["link"] or not match[0].startswith("login")
        if not is_word and handle not in GRAMMAR and (is_stated or not handle.isalpha()):
            yield Span(*match.span("handle"), Kind.NUMBER if handle[-4:].isdigit() else Kind.ID)


@runs_on(words=(_DIGIT_WORDS | _LETTER_WORDS | _LONE_LETTERS) - {"one", "oh", "hotel"})
def _spelled_out(passage: Passage) -> Iterator[Span]:
    """As in "five five five, 0 1 4 two", "Q 7 X 2 L M" and "K as in kilo, bravo, nine"."""
    if sum(map(_SYMBOLS.__contains__, passage.tokens)) < 3:
        return
    lower = passage.lower
    symbols: list[str] = []
    start = end = 0
    for match in _ONE_SPELLED.finditer(lower):
        if not symbols or not _SPELLING_GAP.fullmatch(lower, end, match.start()):
            yield from _judge_spelling(passage, symbols, start, end)
            symbols, start = [], match.start()
        symbols.append(match[1])
        end = match.end()
    yield from _judge_spelling(passage, symbols, start, end)


def _judge_spelling(passage: Passage, symbols: list[str], start: int, end: int) -> Iterator[Span]:
    said = [symbol for symbol in symbols if not symbol.isdigit()]
    if len(symbols) < _FEWEST_SPELLED or len(said) < 2 or set(said) == {"x"}:
        return
    if "".join(symbols) in "abcdefghijklmnopqrstuvwxyz":
        return
    label = label_before(passage, start)
    if label.kind in (Kind.GOV_ID, Kind.PHONE):
        yield Span(start, end, label.kind)
    else:
        is_word = all(len(symbol) == 1 and symbol.isalpha() for symbol in symbols)
        yield Span(start, end, Kind.NAME if is_word and not label.is_direct else Kind.ID)


FINDERS = (_letter_codes, _user_names, _spelled_out)
