"""The rule for words: one is shown because its language, or the app, vouches for it.

Names are frequent words too, so lists of names, capitals and introductions can overrule that.
"""

from collections.abc import Iterator, Set

from adk_inspect.common.masking import word_set
from adk_inspect.redaction.text import unspaced
from adk_inspect.redaction.text.cues import DETERMINERS, GRAMMAR, MONTHS, NAME_PARTICLES, PLACES
from adk_inspect.redaction.text.finders import runs_on
from adk_inspect.redaction.text.folding import lower
from adk_inspect.redaction.text.keys import kind_of_key
from adk_inspect.redaction.text.labels import LABEL_WORDS
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import (
    GIVEN,
    NAME,
    ORDINARY,
    UNKNOWN,
    english,
    is_rare_english,
)
from adk_inspect.redaction.text.passage import BEYOND_ASCII, NOT_SPEECH, PIECE, Passage, read
from adk_inspect.redaction.text.spans import Kind, Span

_CUE_GAP = lazy_regex(r"[ \t]{0,2}[.,:!-]?[ \t*\"']{0,4}(?:\r?\n){0,2} {0,4}")
_SENTENCE_START = lazy_regex(r"[.!?:\n|\"(*]")
_TITLE_CASE = lazy_regex(r"(?:Ma?c|D[ei]|L[ae])?.[^\WA-Z]+")
_WORD_AND_NUMBER = lazy_regex(r"(?![a-f\d]+$)[a-z]{5,}\d+[a-z]*")
_CODE_GAP = lazy_regex(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[a-z])(?=\d{4})")
_CODE = lazy_regex(rf"(?:[^\W{unspaced.CHARACTERS}]|[.:/+-]){{1,128}}")
_BEFORE_A_TOWN = word_set("san santa saint st fort port")
_BEFORE_A_PERSON = word_set("by for from to under with")
_BEFORE_A_NOUN = _BEFORE_A_PERSON | {"is", "was"}
_SPEECH = word_set("said says told called")
_AFTER_A_PERSON = _SPEECH | word_set("is was has and or to")
_SUFFIXES = word_set("jr sr ii iii iv md phd")
_SHORT_MONTHS = frozenset(month[:3] for month in MONTHS)
_INITIALS = lazy_regex(r"(?<![\w.])(?:[A-Z]\. ?|[B-HJ-Z] [A-Z] )$")
_LONGEST_NAME = 6
_Marks = dict[int, Kind]  # by the index of a word


def hidden_words(passage: Passage, found: list[Span], vouched: Set[str]) -> list[Span]:
    """Those that nothing `found` covers. `vouched` are the app's own words."""
    lexicon = passage.lexicon
    suspects = {
        word
        for word, kind in passage.unusual.items()
        if kind is NAME or not (word in vouched or word in LABEL_WORDS)
    }
    if not suspects and lexicon.last_words.isdisjoint(passage.words):
        return []
    covered = bytearray(len(passage.text))
    for start, end, mask in found:
        covered[start:end] = bytes([1 + (mask is Kind.NAME)]) * (end - start)
    spans = [*unspaced.hidden_words(passage, vouched)] if BEYOND_ASCII in passage.marks else []
    marks = dict.fromkeys(introduced(passage), Kind.NAME)
    for index in passage.indexes_of(suspects):
        word, cover = passage.tokens[index], covered[passage.start(index)]
        if cover == 2 and covered[passage.end(index) - 1]:
            marks[index] = Kind.NAME
        elif cover or index in marks or unspaced.RUN.match(word):
            continue
        elif passage.unusual[word] is UNKNOWN and (pieces := _pieces(passage, index)):
            spans += _hidden_pieces(passage, pieces, vouched)
        elif kind := _judge(passage, index):
            marks[index] = kind
    rows = _rows(passage, marks, vouched)
    spans += (
        span
        for first, last, kind in rows
        for span in _uncovered(passage, first, last, kind, covered)
    )
    if spans and _is_unknown_language(passage):
        spans = [span._replace(mask=Kind.WORD) for span in spans]
    return [span for span in spans if covered.find(0, span.start, span.end) >= 0]


def _judge(passage: Passage, index: int) -> Kind | None:
    word, typed = passage.tokens[index], passage.typed(index)
    kind = passage.lexicon[word]
    if kind is NAME:
        return None if passage.at(index - 1) in _BEFORE_A_TOWN else Kind.NAME
    if not word.isalpha():  # as passwords and user names are made
        is_field = passage.is_key or kind_of_key(typed) not in (None, Kind.SECRET)  # `address1`
        return Kind.WORD if _WORD_AND_NUMBER.fullmatch(word) and not is_field else None
    is_acronym = len(word) < 5 and typed.isupper() and (passage.is_cased or not passage.is_speech)
    is_short = is_acronym or len(word) < 3 + (passage.key == NOT_SPEECH and typed.islower())
    if word.isascii() and is_short and kind is not GIVEN:
        return None
    return (_judge_unknown if kind is UNKNOWN else _judge_known)(passage, index, word)


def _judge_unknown(passage: Passage, index: int, word: str) -> Kind | None:
    """It is hidden unless it can be explained."""
    lexicon, is_lower = passage.lexicon, passage.typed(index).islower() and word.isascii()
    is_cued = bool(_cue(passage, index))
    is_title = _is_title(passage, index) and not lexicon.nouns_have_capitals
    is_bare = _is_alone(passage) and passage.at(index - 1) not in DETERMINERS
    is_doubted = is_cued or is_title or passage.is_strict or is_bare
    is_called = passage.text.startswith("(", passage.end(index))
    is_jargon = passage.is_key or is_called or (len(word) == 3 and not is_doubted)
    if is_jargon and is_lower and not passage.is_strict:
        return None
    is_named = is_title and (is_cued or (lexicon.languages and _stands_out(passage, index)))
    is_named = is_named or (passage.is_strict and is_rare_english(word))
    if not is_named and (kind_of_key(word) or lexicon.could_be_word(word, is_doubted)):
        return None
    return Kind.NAME if is_cued else Kind.WORD


def _judge_known(passage: Passage, index: int, word: str) -> Kind | None:
    """A word that may also be a name is hidden where it is used as one."""
    lexicon, is_cued = passage.lexicon, bool(_cue(passage, index))
    stands_out = _stands_out(passage, index)
    is_given, zipf = lexicon[word] is GIVEN, lexicon.zipf(word)
    beside = (passage.at(index - 1), passage.at(index + 1))
    if word in _SHORT_MONTHS and any(other[:1].isdigit() for other in beside):
        return None
    if word in GRAMMAR or word in MONTHS:
        is_date = word in MONTHS and not (is_cued and passage.at(index - 1) != "for")
        is_name = (is_cued or stands_out) and passage.ends_clause(index) and not is_date
        is_bare = passage.is_strict or is_cued or _is_alone(passage)
        has_surname = is_given and beside[1] in passage.unusual and lexicon.is_listed(beside[1])
        is_name |= is_bare and has_surname and (is_cued or beside[0] not in GRAMMAR)
        return Kind.NAME if is_name else None
    is_listed = is_given or lexicon.is_listed(word)
    if is_cued and (stands_out or ((is_listed or zipf < 3.5) and _ends_phrase(passage, index))):
        return Kind.NAME
    following = passage.at(index + 1) if _adjoins(passage, index + 1) else ""
    is_pair = following in passage.unusual or (is_given and lexicon.is_listed(following))
    is_pair = is_pair and following not in lexicon.common and following not in lexicon.everyday
    if passage.at(index - 1) in DETERMINERS or (word in PLACES and not is_pair):
        return None
    is_title, is_next_title = _is_title(passage, index), following and _is_title(passage, index + 1)
    is_full_name = is_given and is_pair and is_title == bool(is_next_title)
    if is_full_name and (is_title or lexicon.is_listed(following)):
        return Kind.NAME
    if _is_alone(passage) or passage.is_strict:
        if is_listed and zipf < (4.9 if is_given else 4.2):
            return Kind.NAME
        if zipf < 3.4 and not (lexicon.foreign(word) or lexicon.could_be_word(word, True)):
            return Kind.WORD
    is_subject = following in _SPEECH or (following, passage.at(index + 2)) == ("is", "my")
    if (is_subject and is_title and is_listed) or (
        is_given and stands_out and _has_few_capitals(passage)
    ):
        return Kind.NAME
    is_thing = (is_next_title and not is_pair) or (lexicon.nouns_have_capitals and not is_given)
    if not is_title or is_thing:
        return None
    is_in_title = _adjoins(passage, index) and _stands_out(passage, index - 1)
    is_likely = is_given or zipf < 4.6 or lexicon.languages or beside[0] in _BEFORE_A_PERSON
    is_set_apart = stands_out and not is_in_title and is_likely
    if is_listed and (is_set_apart or zipf < (4.4 if is_given else 3.9)):
        return Kind.NAME
    return Kind.WORD if stands_out and zipf < (3.7 if lexicon.foreign(word) else 3.2) else None


@runs_on()
def _introduced_names(passage: Passage) -> Iterator[Span]:
    """For learning, since a name that is also a word is hidden elsewhere only if it is known."""
    marks = dict.fromkeys(introduced(passage), Kind.NAME)
    return (passage.span(*row) for row in _rows(passage, marks, frozenset()))


def introduced(passage: Passage) -> Iterator[int]:
    """After "my name is", even an everyday word is a name if it has a capital."""
    lexicon = passage.lexicon
    for last in passage.indexes_of(lexicon.last_words & passage.words):
        word = passage.at(index := last + 1)
        if word.isalpha() and _cue(passage, index) in lexicon.introductions:
            is_word = word in lexicon.common and not (
                word in passage.unusual and passage.ends_clause(index)
            )
            is_odd = word in passage.unusual or (
                lexicon.foreign(word) and passage.ends_clause(index)
            )
            if not (is_word or passage.at(last - 1).isdigit()) and (
                is_odd or _is_title(passage, index)
            ):
                yield index
    for after in passage.indexes_of(lexicon.after_names & passage.words):
        if passage.at(after - 1) in passage.unusual and _adjoins(passage, after):
            yield after - 1


def _rows(passage: Passage, marks: _Marks, vouched: Set[str]) -> Iterator[tuple[int, int, Kind]]:
    """Each hidden word with the initials, particles and further names on either side of it."""
    last = -1
    for index in sorted(marks):
        if index > last:
            first = _reach(
                passage, index, range(index - 1, max(last, index - 3), -1), marks, vouched
            )
            last = _reach(passage, index, range(index + 1, index + _LONGEST_NAME), marks, vouched)
            is_name = any(marks.get(n) is Kind.NAME for n in range(first, last + 1))
            yield first, last, Kind.NAME if is_name else Kind.WORD


def _reach(passage: Passage, start: int, way: range, marks: _Marks, vouched: Set[str]) -> int:
    lexicon, reached, is_title = passage.lexicon, start, _is_title(passage, start)
    is_name, is_onward = marks[start] is Kind.NAME, way.step > 0
    for index in way:
        if not _adjoins(passage, index + (not is_onward)):
            break
        word, typed = passage.tokens[index], passage.typed(index)
        if len(word) == 1 or word in NAME_PARTICLES:
            is_initial = typed.isupper() if is_title else is_name and not lexicon.languages
            is_own = len(word) == 1 and word not in GRAMMAR and passage.gap(index) != "'"
            reached = index if is_initial and is_own else reached
            continue
        is_surname = is_onward and lexicon.is_listed(word)
        is_shouted = typed.isupper() and passage.typed(start).isupper() and passage.is_cased
        is_alike = is_shouted or _is_title(passage, index)
        if index in marks or (is_onward and (word in _SUFFIXES or (is_shouted and is_surname))):
            belongs = True
        elif word in lexicon.common or word in lexicon.cues or word in vouched:
            if is_onward:  # "Noor Best"
                belongs = is_surname and is_alike and passage.ends_clause(index)
            else:  # "under will turner"
                belongs = lexicon[word] is GIVEN and passage.at(index - 1) in _BEFORE_A_NOUN
        elif is_title:
            is_second = reached == start or len(passage.tokens[reached]) == 1
            is_likely = is_second and is_onward and (is_name or word in passage.rare)
            is_likely = is_likely or is_surname or lexicon.zipf(word) < 3.6
            is_likely = is_likely or (is_name and is_onward and passage.ends_clause(index))
            is_likely = is_likely or (_has_few_capitals(passage) and _stands_out(passage, index))
            belongs = _is_title(passage, index) and (is_likely or word in passage.unusual)
        else:
            has_no_case = typed.upper() == typed.lower() and is_onward
            is_rare = lexicon.zipf(word) < (4.3 if is_surname or has_no_case else 3.5)
            is_last = _ends_phrase(passage, index) or passage.at(index + 1) in _AFTER_A_PERSON
            is_likely = lexicon[word] is GIVEN or (is_surname and is_last)
            belongs = word in passage.unusual and (is_rare or is_likely)
        if not belongs:
            break
        reached = index
    return reached


def _uncovered(
    passage: Passage, first: int, last: int, kind: Kind, covered: bytearray
) -> list[Span]:
    """A name that is part of a number or an address has that one's mask."""
    free = [n for n in range(first, last + 1) if covered[passage.start(n)] != 1]
    return [passage.span(free[0], free[-1], kind)] if free else []


def _pieces(passage: Passage, index: int) -> list[tuple[int, int]]:
    """The words of "notesForMaria"."""
    typed = passage.typed(index)
    if not typed.isalpha() or typed.islower() or typed.isupper() or _TITLE_CASE.fullmatch(typed):
        return []
    return [
        p.span() for p in PIECE.finditer(passage.text, passage.start(index), passage.end(index))
    ]


def _hidden_pieces(
    passage: Passage, pieces: list[tuple[int, int]], vouched: Set[str]
) -> list[Span]:
    lexicon, hidden = passage.lexicon, []
    for start, end in pieces:
        kind = lexicon[word := lower(passage.text[start:end])]
        is_rare = (
            kind is UNKNOWN and word[3:] and word not in vouched and not lexicon.could_be_word(word)
        )
        if kind is NAME or is_rare:
            hidden.append(Span(start, end, Kind.WORD if is_rare else Kind.NAME))
    return passage.in_rows(hidden)


def _is_title(passage: Passage, index: int) -> bool:
    """Capitalised as a name is, unlike "PayPal" and "HTTP"."""
    typed = passage.typed(index)
    return typed[0].isupper() and typed[-1].islower() and bool(_TITLE_CASE.fullmatch(typed))


def _has_few_capitals(passage: Passage) -> bool:
    """English also gives them to headings, products and days, and German to all nouns."""
    lexicon = passage.lexicon
    is_foreign = (
        not (lexicon.common - GRAMMAR).isdisjoint(passage.words) if lexicon.languages else False
    )
    return is_foreign and not lexicon.nouns_have_capitals


def _stands_out(passage: Passage, index: int) -> bool:
    """Whether it has a capital that no sentence, heading or table gave it."""
    is_heading = passage.gap(index + 1)[:1] == ":"
    return _is_title(passage, index) and not (
        is_heading or _SENTENCE_START.search(passage.gap(index))
    )


def _adjoins(passage: Passage, index: int) -> bool:
    gap, both = passage.gap(index), passage.at(index - 1) + passage.at(index)
    is_initial = gap in (". ", ".", "'") and len(passage.tokens[index - 1]) == 1
    is_ticketed = gap == "/" and passage.typed(index).isupper()  # "NGUYEN/MAI"
    is_near = gap in (" ", "-", "_", "  ", "   ") or is_initial or is_ticketed
    return is_near and both.isalpha() and (both.isascii() or not unspaced.RUN.search(both))


def _ends_phrase(passage: Passage, index: int) -> bool:
    following = passage.at(index + 1)
    return (
        passage.ends_clause(index) or following in ("and", "from") or following in passage.unusual
    )


def _cue(passage: Passage, index: int) -> str:
    for cue in (f"{passage.at(index - 2)} {passage.at(index - 1)}", passage.at(index - 1)):
        if cue in passage.lexicon.cues and _CUE_GAP.fullmatch(gap := passage.gap(index)):
            if cue == "ms" and not passage.is_speech:  # a unit, or Microsoft
                return ""
            is_new_sentence = ("." in gap or "!" in gap) and len(cue) > 4
            return "" if is_new_sentence and not passage.ends_clause(index) else cue
    start = passage.start(index)
    initials = len(passage.at(index - 1)) == 1 and _INITIALS.search(passage.text, start - 4, start)
    return initials[0] if initials else ""


def _is_alone(passage: Passage) -> bool:
    """People give their name as a message on its own, or beside a number."""
    if not passage.is_speech or len(passage.tokens) > 8 or "the" in passage.words:
        return False
    others = passage.words - passage.lexicon.common - passage.lexicon.cues - passage.unusual.keys()
    return sum(map(str.isalpha, others)) <= passage.has_digit


def _is_unknown_language(passage: Passage) -> bool:
    """Then a list of names, or a word that looks like a greeting, says nothing."""
    kinds = [*passage.unusual.values()]
    return kinds.count(UNKNOWN) > max(2, len(passage.words) / 2)


def looks_like_person(value: str) -> bool:
    """Whether a value that is the name of something reads as a person's."""
    if "_" in value or len(value) > 100:
        return False
    passage = read(value, english())
    if not "".join(passage.tokens).isalpha() or len(passage.tokens) > _LONGEST_NAME:
        return False
    lexicon = passage.lexicon
    if unspaced.RUN.match(passage.lower):
        return any(span.mask is Kind.NAME for span in unspaced.hidden_words(passage, frozenset()))
    words = [w for w in passage.tokens if len(w) > 1 and w not in NAME_PARTICLES | lexicon.cues]
    kinds = [lexicon[word] for word in words]
    if ORDINARY in kinds:
        return len(kinds) == 2 and NAME in kinds
    is_listed = all(map(lexicon.is_listed, words)) and GIVEN in kinds
    is_rare = len(kinds) > 1 and any(
        lexicon[w] is UNKNOWN and not lexicon.could_be_word(w, True) for w in words
    )
    return NAME in kinds or is_listed or is_rare


def words_of_code(code: str) -> str:
    """A name in any case style as a sentence; empty if no programmer would write it so."""
    return _CODE_GAP.sub(" ", code) if _CODE.fullmatch(code) else ""
