"""Postal addresses: a street line or a postcode is the anchor, and the rest grows from it."""

import re
import string
from collections.abc import Callable, Iterator

from adk_inspect.common.masking import word_set
from adk_inspect.redaction.text import address_bounds as bounds
from adk_inspect.redaction.text import cues
from adk_inspect.redaction.text.cues import GRAMMAR, PLACES
from adk_inspect.redaction.text.finders import Find, matching, runs_on
from adk_inspect.redaction.text.languages import words_for
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import is_common
from adk_inspect.redaction.text.passage import BEYOND_ASCII, Passage
from adk_inspect.redaction.text.spans import Kind, Span

_HOUSE = r"\d{1,6}[a-z]?(?:[-/]\d{1,4}[a-z]?){0,2}"
_NAME = r"(?:[^\W\d_][\w'-]{0,24}+\.?|\d{1,3} ?(?:st|nd|rd|th))"
_START = r"(?<![\w$€£.:/-])"
_STREETS = cues.STREETS | cues.VAGUE_STREETS | cues.LEADING_STREETS
_NUMBER_FIRST = lazy_regex(
    rf"{_START}{_HOUSE}(?=,? {{1,3}}(?P<name>(?:{_NAME} {{1,3}}){{0,4}}?)"
    rf"(?P<type>{'|'.join(sorted(_STREETS))})\b(?![_'-])"
    rf"(?! (?:{'|'.join(sorted(cues.STREETS))})\b))"  # in "12 Park Lane" the park is the name
)
_TYPE_FIRST = lazy_regex(
    rf"(?P<type>[a-z]++)\.? (?P<name>(?:{_NAME} ){{0,4}}?{_NAME}),? (?:no?\.? ?|#)?{_HOUSE}\b"
)
_COMPOUND_ENDINGS = word_set("""
    strasse str weg platz gasse allee damm ufer straat laan gracht plein kade gatan vagen vej veien
    vegen gade gata katu ntie vegur braut dreef steeg singel torget stigen kuja
""")
_ENDINGS = tuple(_COMPOUND_ENDINGS)
_TYPE_LAST = lazy_regex(
    rf"\b(?:[a-z-]{{2,40}}(?:{'|'.join(_ENDINGS)})"
    rf"|(?P<name>[a-z-]{{3,30}}+) (?:{'|'.join(cues.TRAILING_STREETS)}))\.? ?{_HOUSE}\b"
)
# Streets known by their capitals: "Alder Road", "the corner of Elm and", "at 305 Whitfield Forks".
_CAPITALISED = lazy_regex(
    r"\b(?:(?:[A-Z][a-z]{2,20}+ ){1,2}(?:Street|Road|Avenue|Boulevard|Crescent)\b"
    r"|(?<=corner of )[A-Z\d][\w.'-]{0,24}+ (?:[\w.'-]{1,24}+ ){0,4}?(?=(?:and|&) )[^ ]+"
    r"|(?<= at )\d{3,5}(?: [A-Z][a-z]{2,20}+){2})"
)
_BOX_WORDS = word_set("box postfach apartado apt apartment flat suite psc plot house h blk")
_BOX = lazy_regex(
    r"\b(?:(?:p\.? ?o\.? ?|gpo |post office |(?:psc|unit) \d{1,5},? )box|postfach|apartado"
    r"|apt\.?|apartment|flat|suite|blk|(?:plot|house|flat|h\.?) ?no\.?|plot)"
    r" ?#?\d{1,6}[a-z]?\b(?![.,:]\d|%)"
)
# In the continental order, a postcode stands between the house number and the town.
_BEFORE_TOWN = lazy_regex(
    r" \d{1,4}[a-z]?(?:[-/]\d{1,3})?(?:, |,?\r?\n)"
    r"((?:\d{4} ?[A-Z]{2}|\d{4,5}|\d{3} \d\d|\d\d-\d{3}|\d{4}-\d{3}),?\s([A-Z][a-z]{2,}))"
)
_POSTCODE = lazy_regex(
    rf"\b(?:(?<=[a-zO,] )(?:(?!ID)(?:{bounds.STATES}) \d{{5}}(?:-\d{{4}})?"
    rf"|(?!in|or|me|ok|hi|id|oh)(?:{bounds.STATES.lower()}) \d{{5}}"
    r"|(?:NSW|VIC|QLD|TAS|ACT|[SW]A|NT),? \d{4}(?<!20[23]\d))"
    r"|(?i:[a-z]{1,2}\d[a-z\d]? \d(?!st|nd|rd|th|[ap]m|[gmt]b)[abd-hjlnp-uw-z]{2}"
    r"|[a-z]\d[a-z] \d[a-z]\d))\b"
)
_POSTCODE_SHAPE = lazy_regex(r" 0(?:0{2,5}\b|[aA][aA0])")
_AFTER_PLACE = lazy_regex(r"[a-z]{4,14}+(?:,| -)? (?:\d{3}-\d{4}|\d{5,6})\b(?![.,-]\d| [a-z]+s\b)")
_POSTCODE_WORDS = word_set("zip zipcode postcode postal post plz cep eircode")
_LABELLED_POSTCODE = lazy_regex(
    r"\b(?:zip ?(?:code)?|post(?:al)? ?code|plz|cep|eircode)(?: is| was| to)?[ :=\"']{1,4}"
    r"([a-z]{0,2}\d[a-z\d]{1,6}(?:[ -](?:\d[a-z\d]{2,3}))?)\b"
)
_ZIP = lazy_regex(r"(?<![\w$€£#.,-])\d{5}(?:-\d{4})?(?![\w-]|[.,]\d)")
_MOVING_WORDS = word_set("""
    address live lives living located moved moving reside ship shipped deliver delivered send sent
    resides residing situated property mail direccion adresse wohne
""")
_CUE = lazy_regex(
    r"\b(?:(?P<sure>address(?: is| was| to| as| with|(?: it)? should be"
    r"|\? it'?s|\? it is|(?<=new address))"
    r"|adresse (?:ist|est)|(?:live|lives|living|resid[a-z]{1,3}|located|situated|property)"
    r" (?:at|on)|direccion es)"
    r"|(?:mov|ship|deliver|sen|mail)[a-z]{1,4}(?: [a-z]{2,9}){0,2}? to|(?:ship|deliver|mail) to)"
    r"[:\s]{1,4}"
)
_UNSPACED = (
    "(?:〒 ?\\d{3}-?\\d{4} ?)?[\u3400-\u9fff]{2,8}[市区都県省]"
    "[\u3400-\u9fff]{1,16}\\d[\\d丁目番地号室楼栋层单元-]{1,20}"
)
_PREPOSITION = lazy_regex(r"(?:\b(?:at|to|is|on|from|address|no)|^|[:\n])\W{0,3}$")

_OTHER_LABELS = words_for("address")
_OTHER_STREETS = words_for("street")
# The street's name, the house's number, and further numbers with their labels, as of a flat.
_AFTER_STREET = lazy_regex(
    r"(?:\.? ?[^\s\d.,!?]{1,25}+[.,]?){1,6} ?\d{1,4}[^\s.,!?]{0,4}+"
    r"(?:,? [^\s\d.,!?]{1,8}+\.? ?\d{1,4}\b){0,3}"
    r"| \d{1,4}(?:, [^\d.,!?\n]{1,25}+){1,3}"
)
_TO_THE_FULL_STOP = lazy_regex(
    r"[ :,](?:[^\d.!?\n@]|(?<=\b\w\w)\.){3,60}\d{1,4}(?!\d)"
    r"(?:[^.!?\n@]|(?<=\b\w\w)\.|(?<=\b\w)\.){0,60}(?<=\w)"
)

_Anchors = Iterator[tuple[int, int]]
_unspaced_addresses = matching(Kind.ADDRESS, BEYOND_ASCII, _UNSPACED)


def _grown(find_anchors: Callable[[Passage], _Anchors]) -> Find:
    """Turn a function that finds the core of an address into one that finds all of it."""

    def find(passage: Passage) -> Iterator[Span]:
        covered = 0
        for start, end in sorted(find_anchors(passage)):
            if end > covered and not bounds.COUNT.match(passage.lower, end - 1):
                covered = bounds.end_of_address(passage, end)
                yield Span(bounds.start_of_address(passage.text, start), covered, Kind.ADDRESS)

    return find


@runs_on(words=word_set("street road avenue boulevard crescent corner"), shapes=["000 Aa"])
@_grown
def _capitalised_streets(passage: Passage) -> _Anchors:
    for match in _CAPITALISED.finditer(passage.text):
        if GRAMMAR.isdisjoint(match[0].lower().split()[:-1]):
            yield match.span()
    for index in passage.indexes_of({"street", "road", "avenue"}):  # after a word that is a name
        word = passage.at(index - 1)
        if word.isalpha() and not is_common(word) and passage.gap(index) == " ":
            yield passage.start(index - 1), passage.end(index)


@runs_on(needs_digit=True)
def _streets_before_number(passage: Passage) -> list[Span]:
    """As in "Lindenweg 4" and "Kossuth utca 12"."""
    foreign = passage.rare.difference(passage.lexicon.english)
    is_compound = [word for word in foreign if word.rstrip(string.digits).endswith(_ENDINGS)]
    if not is_compound and cues.TRAILING_STREETS.isdisjoint(passage.words):
        return []
    found = (m.span() for m in _TYPE_LAST.finditer(passage.lower) if not is_common(m["name"] or ""))
    return list(_grown(lambda _: found)(passage))


@runs_on(words=_BOX_WORDS | _POSTCODE_WORDS, needs_digit=True)
@_grown
def _labelled_parts(passage: Passage) -> _Anchors:
    yield from (match.span() for match in _BOX.finditer(passage.lower))
    yield from (match.span(1) for match in _LABELLED_POSTCODE.finditer(passage.lower))
    if passage.words & {"zip", "zipcode"}:
        yield from (match.span() for match in _ZIP.finditer(passage.lower))


@runs_on(shapes=[" 00000", "AA 0000", "A, 0000", " 000-0000", " 0AA", " 0aa", " 0A0", " 0a0"])
@_grown
def _postcodes(passage: Passage) -> _Anchors:
    if not _POSTCODE_SHAPE.search(passage.shape):
        return
    for match in (*_POSTCODE.finditer(passage.text), *passage.matches(_AFTER_PLACE, PLACES)):
        yield bounds.start_before_postcode(passage.text, match.start()), match.end()


@runs_on(shapes=["0, 00", "0a, 00", "\n00"])
@_grown
def _towns(passage: Passage) -> _Anchors:
    return (m.span(1) for m in _BEFORE_TOWN.finditer(passage.text) if not is_common(m[2].lower()))


@runs_on(words=_STREETS, needs_digit=True)
@_grown
def _streets(passage: Passage) -> _Anchors:
    """As in "14 Alder Road" and "Calle Mayor 4". English "via" and "place" lead to other things."""
    for match in _NUMBER_FIRST.finditer(passage.lower):
        if not bounds.COUNT.match(passage.lower, match.start()) and _is_street(passage, match):
            yield match.start(), match.end("type")
    for match in passage.matches(_TYPE_FIRST, cues.LEADING_STREETS):
        name = [word for word in match["name"].split() if word not in bounds.CONNECTORS]
        is_english = match["type"] in ("via", "place") and not passage.text[match.start()].isupper()
        is_english &= len(name) < 2 or all(map(is_common, name))
        if GRAMMAR.isdisjoint(name) and not is_english:
            yield match.span()


def _is_street(passage: Passage, match: re.Match[str]) -> bool:
    name, kind, end = match["name"].replace(".", " ").split(), match["type"], match.end("type")
    if not name:
        return kind in cues.LEADING_STREETS - {"via", "place"} or kind == "broadway"
    if kind in cues.LEADING_STREETS - cues.STREETS - cues.VAGUE_STREETS:
        return False
    is_titled = passage.text[match.start("name") : end].istitle()
    is_placed = _PREPOSITION.search(passage.before(match.start(), 12))
    is_high = match[0][1:2].isdigit() and kind in ("drive", "dr", "court", "ct", "way", "close")
    is_likely = kind in cues.STREETS or is_titled or is_placed or (is_high and len(name) < 3)
    has_postcode = bounds.POSTCODE_AHEAD.match(passage.lower, end)
    return GRAMMAR.isdisjoint(set(name) - {"the", "don"}) and bool(is_likely or has_postcode)


@runs_on(words=_MOVING_WORDS)
@_grown
def _announced_addresses(passage: Passage) -> _Anchors:
    """After "I live at", any run of address parts that holds a number or a kind of street."""
    for cue in passage.matches(_CUE, _MOVING_WORDS):
        end = bounds.end_of_address(passage, cue.end())
        parts = re.findall(r"[^\W_]+", passage.lower[cue.end() : end])
        is_titled = not passage.text[cue.end() : end].islower()
        names = [part for part in parts if part.isalpha() and len(part) > 2]
        is_telling = names and (is_titled or not all(map(is_common, names)))
        is_exact = any(part[0].isdigit() for part in parts) or (
            cue["sure"] and not cues.STREET_WORDS.isdisjoint(parts)
        )
        if is_exact and is_telling and (cue["sure"] or len(parts) > 3):
            yield cue.end(), end


@runs_on(words=_OTHER_LABELS)
def _labelled_in_other_languages(passage: Passage) -> Iterator[Span]:
    """The rest of the sentence after a word for "address", if that holds a house number."""
    for index in passage.indexes_of(_OTHER_LABELS):
        found = _TO_THE_FULL_STOP.match(passage.lower, passage.end(index))
        if found and passage.lexicon.languages:
            words = range(index + 1, len(passage.tokens))
            first = next(n for n in words if passage.tokens[n] not in passage.lexicon.common)
            yield Span(passage.start(first), found.end(), Kind.ADDRESS)


@runs_on(words=_OTHER_STREETS, needs_digit=True)
def _streets_in_other_languages(passage: Passage) -> Iterator[Span]:
    for index in passage.indexes_of(_OTHER_STREETS if passage.lexicon.languages else set()):
        if found := _AFTER_STREET.match(passage.lower, passage.end(index)):
            yield Span(passage.start(index), found.end(), Kind.ADDRESS)
