"""Where an address begins and ends, once a part of it has been found."""

import re

from adk_inspect.common.masking import word_set
from adk_inspect.redaction.text import cues
from adk_inspect.redaction.text.cues import GRAMMAR, PLACES
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import is_common
from adk_inspect.redaction.text.passage import Passage
from adk_inspect.redaction.text.quantities import UNIT

_PLACE_WORDS = (cues.STREET_WORDS - {"via", "run", "close", "place", "way", "u"}) | word_set("""
    north south east west new city town beach lake springs falls valley port fort saint mount
    united states kingdom republic island county upper lower bay salt el la las los
""")
CONNECTORS = cues.NAME_PARTICLES | word_set("in upon am an sur do des las los ten v z na")
STATES = (
    "A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]|T[NX]"
    "|UT|V[AT]|W[AIVY]|A[AEP]"
)
_REVERSED_PART = lazy_regex(r"[ ,]{1,3}+([\w'/-]{1,30}+)")
# What may stand before an anchor: a building's number, or a street that no list describes.
_LEAD = lazy_regex(
    r"(?<![\w$€£.:,/-])(?:\d{1,6}[A-Za-z]?,? ){0,2}"
    r"(?:(?:[A-Z][\w'-]{1,24}\.? ){1,3}\d{1,5}\.?,?\s{1,3})?$"
)
_PART = lazy_regex(
    r"(?P<gap>[ \t,.>#\r\n-]{0,8}+)(?P<word>[^\W_]{1,30}+(?:['/-][^\W_]{1,20}+){0,3})"
)
_NOT_A_PART = lazy_regex(
    r"[@_]|[.,:]\d\d(?!\d)|\.[a-z]|[ a-z]{0,12}:|%|(?<=\d)[ -]\d{3,4}[ -]\d{3}"
)
COUNT = lazy_regex(rf"[\d-]+ ?{UNIT}\b")
POSTCODE_AHEAD = lazy_regex(
    r"(?:[ ,>\r\n]{1,4}[a-z]{2,20}+){0,3}[ ,>\r\n]{1,4}(?:\d{5}\b|[a-z]{1,2}\d\w? \d[a-z])"
)
_REST_OF_SHORT_LINE = lazy_regex(r"(?: [A-Z][\w'-]{1,20}){0,3} ?(?:[,\r\n]|$)")
_STATE_AND_ZIP = lazy_regex(rf"(?i)(?:{STATES})[ ,\r\n]{{1,4}}(?:usa,? )?\d{{5}}\b")
_ABBREVIATIONS = word_set("st rd ave av blvd dr ln ct apt ste no nr col jl str u ul n s e w")
_NUMBER_AHEAD = lazy_regex(r"\.? \d{1,4}\b")
_MOST_PARTS = 24


def start_of_address(text: str, start: int) -> int:
    lead = _LEAD.search(text, max(0, start - 60), start)
    return (
        lead.start()
        if lead and GRAMMAR.isdisjoint(set(lead[0].lower().split()) - CONNECTORS)
        else start
    )


def start_before_postcode(text: str, position: int) -> int:
    """Grow an address to the left: over names, and over any words if a house number leads them."""
    backwards = text[max(0, position - 120) : position][::-1]
    taken = read = 0
    is_unbroken = True
    while part := _REVERSED_PART.match(backwards, read):
        word, read = part[1][::-1], part.end()
        plain = word.lower()
        if plain.partition("'")[0] in GRAMMAR and plain != "the":
            break
        is_unbroken &= word[0].isupper() or plain in _PLACE_WORDS or not is_common(plain)
        if (is_unbroken and word[0].isalnum()) or (word[0].isdigit() and len(word) <= 5):
            taken, is_unbroken = read, True
    return position - taken


def end_of_address(passage: Passage, position: int) -> int:
    """Grow an address to the right, through flat, town, region, postcode and country."""
    text, lower = passage.text, passage.lower
    end = position
    previous = lower[max(0, position - 5) : position].rpartition(" ")[2]
    for _ in range(_MOST_PARTS):
        part = _PART.match(lower, position)
        if not part or _NOT_A_PART.match(lower, part.end()):
            break
        is_full_stop = "." in part["gap"] and "," not in part["gap"]
        if (is_full_stop and previous not in _ABBREVIATIONS) or part["gap"].count("\n") > 1:
            break
        word = part["word"]
        if _is_part(passage, part, previous):
            end = part.end()
        elif word not in CONNECTORS or text[part.start("word")].isupper():
            break
        position, previous = part.end(), word
    return end


def _is_part(passage: Passage, part: re.Match[str], previous: str) -> bool:
    word, start = part["word"], part.start("word")
    typed = passage.text[start : part.end()]
    if not word.replace("-", "").replace("'", "").isalpha():
        is_short = len(word) <= 6 or (len(word) <= 10 and word.count("-") == 1) or "-" in word[:2]
        return is_short and previous != "in" and not COUNT.match(passage.lower, start)
    if word in _PLACE_WORDS or word in PLACES:
        return True
    has_postcode = POSTCODE_AHEAD.match(passage.lower, part.end()) is not None
    if word.partition("'")[0] in GRAMMAR:
        is_state = _STATE_AND_ZIP.match(passage.lower, start) is not None
        is_initials = len(word) == 2 and typed.isupper() and not passage.text.isupper()
        is_unit = previous in cues.UNITS or (previous.isdigit() and has_postcode)
        return (
            is_state
            or is_initials
            or (len(word) == 1 and is_unit)
            or (
                word == "no"
                and not previous.isdigit()
                and bool(_NUMBER_AHEAD.match(passage.lower, part.end()))
            )
        )
    if not is_common(word) or has_postcode:
        return True
    if "." in part["gap"] or "\n" in part["gap"]:
        is_own_line = "\n" in part["gap"] and _REST_OF_SHORT_LINE.match(passage.text, part.end())
        return bool(is_own_line) and typed[0].isupper() and word not in cues.GREETINGS
    ahead = _PART.match(passage.lower, part.end())
    is_named = (
        ahead and ahead["gap"] == " " and (ahead["word"] in _PLACE_WORDS or ahead["word"] in PLACES)
    )
    return (
        typed[0].isupper() or (bool(is_named) and passage.text.islower())
    ) and not word.endswith("day")
