"""People's names, from the name lists, from capitals, and from the words that introduce them."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from adk_inspect.redaction.text.finders import runs_on
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import (
    BRANDS,
    COMMON,
    DETERMINERS,
    GIVEN_NAMES,
    GRAMMAR,
    NAME_PARTICLES,
    NEVER_NAMES,
    PLACES,
    SURNAMES,
    TITLES,
    Word,
    classify,
    word_set,
)
from adk_inspect.redaction.text.name_cues import GREETINGS, INTRODUCTIONS, RELATIONS, Words
from adk_inspect.redaction.text.passage import BEYOND_ASCII, Passage, tokens_of
from adk_inspect.redaction.text.spans import Kind, Span

_LONGEST_NAME = 6
_HINT_WORDS = frozenset(cue.split()[0].partition("'")[0] for cue in GREETINGS | INTRODUCTIONS)
_HINT_WORDS |= word_set("m am im this its wife husband son daughter") - {"under", "go"}
_BEFORE_A_GIVEN_NAME = word_set("i'm im i_am this_is ok okay alright")
_BEFORE_ADDRESSED = (", ", "hi ", "hello ", "thanks ", "thank you ")
_ANNOUNCING_WORDS = word_set("name mr mrs")
_PERSONAL_VERBS = word_set("""
    said says wrote writes asked told replied called mentioned lives here speaking who phoned
""")
_NOT_BEFORE_A_NAME = DETERMINERS - {"her", "its"} | word_set(
    "in at near san santa saint st fort port new"
)
_NOT_AFTER_A_NAME = word_set("""
    day logistics insurance holdings industries services solutions systems technologies
    inc ltd llc gmbh corp co plc group bank hotel resort airport airlines airways university
    college hospital pro max mini plus ultra edition series plan collection station museum
""")
# Much is sold under its designer's name.
_GOODS = word_set("""
    bag boots coat collection dress handbag jacket jeans perfume shirt shirts shoes sneakers suit
    sunglasses sweater
""")
_BEFORE_A_PERSON = word_set("to from with for and him her that")
_MONTH_NAMES = word_set("jan april may jun june august max")
_SURNAME_SHAPE = lazy_regex(
    r"^(?:mc|o'|d')...|...(?:ov|ova|ev|eva|sk[iay]|ck[iay]|wicz|czyk|enko|chuk|[ov]ic|[oe]vich|sson"
    r"|sen|dottir|nen|escu|eanu|poulos|akis|idis|oglu|yan|dze|shvili|berg|stein|mann|strom|qvist"
    r"|[nrl]ez|elli|etti|ucci|moto|mura|kawa|zadeh)$"
)
_ADDRESS_FOLLOWS = lazy_regex(r" ?[<(,] ?[\w.+-]{1,64}@")
_SIGNATURE_DASH = lazy_regex(r"(?:^|\s)(?:--?|~) ?$")
_UNSPACED_NAME = lazy_regex(
    "(?:\u6211\u53eb|\u540d\u5b57\u662f|\u59d3\u540d: ?|\u6c0f\u540d: ?|\u540d\u524d\u306f)"
    "([\u3400-\u9fff]{2,5})"
)


@runs_on(shapes=[BEYOND_ASCII])
def _unspaced_names(passage: Passage) -> Iterator[Span]:
    for match in _UNSPACED_NAME.finditer(passage.text):
        yield Span(*match.span(1), Kind.NAME)


@runs_on()
def _names(passage: Passage) -> Iterable[Span]:
    suspects = _suspects(passage)
    if len(suspects) == 1 and (span := _addressed_name(passage, *suspects)):
        return [span]
    return _names_in(Words(passage, suspects)) if suspects else ()


def _addressed_name(passage: Passage, word: str) -> Span | None:
    """The short way for the commonest case, as in "Thanks Maria." and "Of course, Maria!"."""
    lower = passage.lower
    start, end = lower.index(word), lower.rindex(word) + len(word)
    is_set_off = lower.endswith(_BEFORE_ADDRESSED, 0, start) and lower[end : end + 1] in ",.!?"
    is_name = end - start == len(word) and is_set_off and classify(word) is Word.NAME
    return Span(start, end, Kind.NAME) if is_name else None


def _names_in(words: Words) -> Iterator[Span]:
    found: set[str] = set()
    last = -1
    for index in _candidates(words.lower):
        if index <= last or words.is_in_user_id(index):
            continue
        word = words.lower[index]
        end = _end_of_name(words, index)
        is_repeated = word in found and classify(word) is Word.UNKNOWN
        if is_repeated or _is_name(words, index, end):
            first = _start_of_name(words, index, last)
            last = end
            found.update(words.lower[index : end + 1])
            yield Span(words.matches[first].start(), words.matches[end].end(), Kind.NAME)
        elif words.at(end + 1) in _GOODS:
            last = end


def _candidates(words: list[str]) -> list[int]:
    """Where a name could start: at any but an ordinary word, and after "name is" at that too."""
    return [
        index
        for index, (previous, word) in enumerate(pairwise(["", *words]))
        if (word not in NEVER_NAMES and classify(word) is not Word.ORDINARY)
        or previous in ("mr", "mrs")
        or (previous == "is" and words[index - 2] == "name")
    ]


def looks_like_person(value: str) -> bool:
    """Whether a value that is the name of something reads as a person's."""
    words = tokens_of(value[:100])
    if not 0 < len(words) <= _LONGEST_NAME or "_" in value or not "".join(words).isalpha():
        return False
    kinds = [classify(w) for w in words if len(w) > 1 and w not in NAME_PARTICLES | TITLES]
    if Word.ORDINARY in kinds:
        is_given = kinds[0] is Word.NAME and words[0] in GIVEN_NAMES
        return len(kinds) == 2 and (kinds[1] is Word.NAME or is_given)
    return len(kinds) > 1 or words[0] in GIVEN_NAMES or Word.NAME in kinds or not value.isascii()


def _suspects(passage: Passage) -> set[str]:
    """The words that could be part of a name. Most sentences have none, or only a "will"."""
    suspects = passage.words & _ANNOUNCING_WORDS
    for word in filter(str.isalpha, passage.unusual):
        kind = classify(word)
        if kind is Word.AMBIGUOUS:
            is_capitalised = word not in passage.text or word.title() in passage.text
            if word in _MONTH_NAMES and passage.lower.count(word) == 1 and _is_date(passage, word):
                continue
            opens_text = word in GIVEN_NAMES and word in passage.tokens[:2] and word not in GRAMMAR
            if is_capitalised or opens_text or not _HINT_WORDS.isdisjoint(passage.words):
                suspects.add(word)
        elif kind is not Word.ORDINARY:
            suspects.add(word)
    return suspects


def _is_date(passage: Passage, month: str) -> bool:
    start = passage.lower.index(month)
    return "0" in passage.shape[max(0, start - 4) : start + len(month) + 2]


def _continues_name(words: Words, index: int, is_capitalised: bool) -> bool:
    word = words.lower[index]
    kind = classify(word)
    if kind is Word.ORDINARY or words.touches_digit(index):
        return False
    if words.is_capitalised(index):
        return word not in GRAMMAR or words.ends_clause(index)
    if kind is Word.AMBIGUOUS:
        return not is_capitalised and word in SURNAMES and word not in ("said", "long", "day")
    return kind is Word.NAME or not is_capitalised


def _end_of_name(words: Words, first: int) -> int:
    """The last word of a name that starts at `first`, across initials and particles."""
    is_capitalised = words.is_capitalised(first)
    last = first
    for index in range(first + 1, first + _LONGEST_NAME):
        if not words.adjoins_previous(index):
            break
        word = words.lower[index]
        if _continues_name(words, index, is_capitalised):
            last = index
        elif words.touches_digit(index):
            break
        elif len(word) == 1 and (words.is_capitalised(index) or word not in ("a", "i")):
            last = index if word not in ("a", "i") else last
        elif word not in NAME_PARTICLES:
            is_surname = index == first + 1 and words.lower[first] in GIVEN_NAMES
            is_surname = is_surname and classify(words.lower[first]) is Word.NAME
            if is_surname and is_capitalised and words.is_title_case(index):
                return last if word in GRAMMAR or word in _NOT_AFTER_A_NAME else index
            break
    return last


def _start_of_name(words: Words, index: int, taken: int) -> int:
    """Reach back from a listed surname to a first name or an initial that no list holds."""
    if index - 1 <= taken or not words.adjoins_previous(index):
        return index
    word = words.lower[index - 1]
    if len(word) == 1:
        is_initial = words.is_capitalised(index - 1) and (
            word not in ("a", "i") or words.gap_before(index) != " "
        )
        return _start_of_name(words, index - 1, max(taken, index - 4)) if is_initial else index
    is_alike = words.is_capitalised(index - 1) == words.is_capitalised(index)
    return index - (is_alike and classify(word) is Word.UNKNOWN)


def _is_name(words: Words, first: int, last: int) -> bool:
    word = words.lower[first]
    kind = classify(word)
    cue = "" if kind is Word.NAME and last > first else words.cue(first)
    if cue in INTRODUCTIONS:
        return _follows_introduction(words, first, cue)
    if kind is Word.ORDINARY or (kind is not Word.NAME and words.touches_digit(first)):
        return False
    is_followed = words.adjoins_previous(last + 1) and words.is_capitalised(last + 1)
    if is_followed and words.lower[last + 1] in _NOT_AFTER_A_NAME:
        return False
    if last > first and words.adjoins_previous(last + 1) and words.lower[last + 1] in _GOODS:
        return False
    is_thing = words.adjoins_previous(first) and words.lower[first - 1] in _NOT_BEFORE_A_NAME
    if kind is Word.NAME:
        return not is_thing or (
            word in GIVEN_NAMES and (last > first or words.at(first - 1) == "at")
        )
    if is_thing:
        return False
    if last > first:
        return _is_full_name(words, first, last, cue)
    return _is_single_name(words, first, cue)


def _follows_introduction(words: Words, index: int, cue: str) -> bool:
    word = words.lower[index]
    if cue == "ms" and words.gap_before(index - 1).strip()[-1:].isdigit():
        return False
    if classify(word) is Word.ORDINARY:
        is_certain = cue == "name is" or cue in ("mr", "mrs")
        return is_certain and word not in GRAMMAR and words.is_title_case(index)
    if word in GRAMMAR or cue == "miss":
        return words.is_capitalised(index) or words.ends_clause(index) or cue == "name is"
    return True


def _is_full_name(words: Words, first: int, last: int, cue: str) -> bool:
    """Judge several words in a row, the first of which is unlisted or also an ordinary word."""
    word, final = words.lower[first], words.lower[last]
    if classify(word) is Word.AMBIGUOUS:
        if word not in GIVEN_NAMES or (word in PLACES and final in PLACES):
            return bool(cue) and words.is_capitalised(first)
        if words.is_capitalised(first):
            return True
        is_answer = words.matches[first].start() == 0 and words.ends_clause(last)
        if is_answer and final in SURNAMES and word not in GRAMMAR:
            return True
        return bool(cue) or (final in SURNAMES and classify(final) is Word.NAME)
    if len(final) == 1:
        return bool(cue) and words.is_title_case(first)
    if words.is_title_case(first) and (words.is_title_case(last) or words.is_capitalised(last)):
        return True
    is_answer = words.matches[first].start() == 0 or cue in ("it's", "its")
    is_alone = words.ends_clause(last) or words.at(last + 1) == "and"
    if is_answer and is_alone and last == first + 1 and min(len(word), len(final)) > 3:
        return True
    is_telling = classify(final) is Word.NAME or _SURNAME_SHAPE.search(final) is not None
    return is_telling or (bool(cue) and (is_alone or cue not in ("by", "under", "it's", "its")))


def _is_single_name(words: Words, index: int, cue: str) -> bool:
    word = words.lower[index]
    is_ambiguous = classify(word) is Word.AMBIGUOUS
    if is_ambiguous and word not in GIVEN_NAMES:
        return bool(cue) and word not in COMMON and words.is_title_case(index)
    if not words.is_title_case(index):
        if len(words.at(index - 1)) == len(words.at(index - 2)) == 1 and words.is_capitalised(
            index
        ):
            return not is_ambiguous and len(word) > 4 and words.is_capitalised(index - 1)
        if cue in RELATIONS and not is_ambiguous:
            return not word.endswith(("ed", "ing", "s", "nt"))  # rather a mistyped verb
        is_addressed = cue in GREETINGS or (is_ambiguous and cue in _BEFORE_A_GIVEN_NAME)
        return is_addressed and words.ends_clause(index) and len(word) > 2
    if cue:
        is_date = is_ambiguous and cue in ("by", "it s", "its") and not words.ends_clause(index)
        is_question = word in GRAMMAR and not words.ends_clause(index) and cue in GREETINGS
        return not (is_date or is_question or (is_ambiguous and cue == "by"))
    if len(words.at(index - 1)) == 1 and words.gap_before(index) == ". ":
        return words.is_capitalised(index - 1) and not is_ambiguous  # after an initial
    if words.adjoins_previous(index + 1) and words.lower[index + 1] in _PERSONAL_VERBS:
        return True
    end = words.matches[index].end()
    if _ADDRESS_FOLLOWS.match(words.text, end):
        return True
    if end >= len(words.text) - 2 and _SIGNATURE_DASH.search(words.gap_before(index)):
        return True
    if is_ambiguous:
        return _stands_out(words, index)
    return _SURNAME_SHAPE.search(word) is not None


def _stands_out(words: Words, index: int) -> bool:
    """A lone capital within a sentence, as in "I gave it to Mark today"."""
    word = words.lower[index]
    if word not in COMMON or word in PLACES or word in _MONTH_NAMES or word in BRANDS:
        return False
    starts_title = words.adjoins_previous(index + 1) and words.is_title_case(index + 1)
    return (
        words.at(index - 1) in _BEFORE_A_PERSON
        and words.adjoins_previous(index)
        and not starts_title
    )


FINDERS = (_names, _unspaced_names)
