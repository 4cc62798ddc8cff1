"""One form for a value however it is spelled, so that two values can be compared."""

from collections.abc import Set
from itertools import pairwise

from adk_inspect.redaction.text.cues import ABBREVIATIONS, TITLES
from adk_inspect.redaction.text.dates import DATE, Day, readings
from adk_inspect.redaction.text.folding import plain
from adk_inspect.redaction.text.known_index import UMLAUTS
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.passage import tokens_of
from adk_inspect.redaction.text.spans import Kind
from adk_inspect.redaction.text.spoken import characters_of

_LONGEST = 400
_SHORTEST_NUMBER, _SHORTEST_NAME = 5, 4
# No country's calling code begins with another's, so its first digits give its length.
_DIALLING_PREFIX = lazy_regex(
    r"^(?:(?:\+|00)(?:[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3})"
    r"|1(?=\d{10}$))?0?"
)
_NOT_DIALLED = lazy_regex(r"(?:x|ext).*|[^\d+]")
_PHONE = lazy_regex(r"[\d\s()+./-]{7,}")
_DIGITS = lazy_regex(r"\d+")
_SPELLED_AT = lazy_regex(r" ?[\[({<]at[\])}>] ?| at |%40")
_SPELLED_DOT = lazy_regex(r" ?[\[({<]dot[\])}>] ?| dot ")


def canonical(kind: str, value: str, birth_dates: Set[Day] = frozenset()) -> str:
    """A date that reads in two ways is taken for one of the `birth_dates`, if it can be."""
    lower = plain(value[:_LONGEST]).strip()
    lower = characters_of(lower) or lower
    words = tokens_of(lower)
    if kind is Kind.EMAIL:
        return _SPELLED_DOT.sub(".", _SPELLED_AT.sub("@", lower)).replace(" ", "")
    if kind is Kind.IP:
        return lower
    if kind is Kind.DOB and (days := readings(lower)):
        return str(next((day for day in days if day in birth_dates), days[0]))
    if kind is Kind.PHONE and (dialled := _NOT_DIALLED.sub("", lower)):
        return _DIALLING_PREFIX.sub("", dialled)
    if kind is Kind.NAME:
        surname, _, given = lower.partition(",")
        words = [word for word in tokens_of(f"{given} {surname}") if word not in TITLES]
    elif kind is Kind.ADDRESS:
        words = [ABBREVIATIONS.get(word, word) for word in words]
    return "".join(words)


def quotable_parts(kind: str, value: str) -> set[str]:
    """What a customer may quote in place of the whole: an id's number, a surname or a postcode."""
    if kind is Kind.NAME:
        before, comma, _ = value[:_LONGEST].partition(",")
        words = tokens_of(before)
        return {"".join(words[start:]) for start in range(not comma, len(words))}
    words = tokens_of(value[:_LONGEST])
    if kind is Kind.ADDRESS:
        numbered = [(a, b) for a, b in pairwise([*words, ""]) if not a.isalpha()]
        return {form for a, b in numbered for form in (a, a + b) if len(b) <= 4 or form == a}
    numbers = _DIGITS.findall(" ".join(words)) if kind is Kind.NUMBER else []
    return set(numbers) if len(numbers) == 1 else set()


def spellings(typed: str) -> set[str]:
    """The canonical forms that a typed value may stand for; none if it could be guessed."""
    lower = plain(typed[:_LONGEST]).strip()
    if "@" in lower:
        forms = {canonical(Kind.EMAIL, lower)}
    else:
        forms = {canonical(kind, lower) for kind in (Kind.NUMBER, Kind.NAME, Kind.ADDRESS, Kind.IP)}
        forms.add(canonical(Kind.NAME, typed.lower().translate(UMLAUTS)))
        if _PHONE.fullmatch(lower):
            forms.add(canonical(Kind.PHONE, lower))
        if DATE.fullmatch(lower):
            forms.update(map(str, readings(lower)))
    letters = "".join(tokens_of(lower))
    shortest = _SHORTEST_NAME if letters.isalpha() else _SHORTEST_NUMBER
    if len(letters.encode()) < shortest and not readings(lower):
        return set()
    return {form for form in forms if len(form.encode()) >= shortest}
