"""Values under a label: forms, pasted configuration, JSON, XML, CSV and Markdown tables."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache

from adk_inspect.common.masking import word_set
from adk_inspect.redaction.text import keys
from adk_inspect.redaction.text.address_bounds import end_of_address
from adk_inspect.redaction.text.credentials import could_be_secret, is_reference
from adk_inspect.redaction.text.cues import GRAMMAR
from adk_inspect.redaction.text.finders import runs_on
from adk_inspect.redaction.text.keys import key_words, kind_of_key
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import ORDINARY, english, is_common
from adk_inspect.redaction.text.passage import Passage, count_digits, end_of_match, tokens_of
from adk_inspect.redaction.text.spans import Kind, Span
from adk_inspect.redaction.text.words import looks_like_person

PLACEHOLDERS = word_set("""
    none null nil undefined unknown true false yes no na n_a tbd redacted anonymous pending missing
    not_provided not_set not_found required optional string same default
""")
LOCALITY_KEYS = word_set("""
    city town suburb locality county province region state country ort stadt ville ciudad cidade
    citta
""")
_Label = tuple[str, int, str]
_ENDINGS = LOCALITY_KEYS | word_set("name names first last value")
_ADDRESS_LABELS = word_set("address street zip postcode postal")
_NUMBERED_RECORD = lazy_regex(r"#[A-Za-z]{0,3}\d{6,}")  # no house has such a number
_SEPARATOR = lazy_regex(r"[:=|>\t](?:(?<==)>|(?<=:)=)?(?!(?<=\d:)\d|(?<=:)//)")
# Read backwards from the separator, so that no search starts at every word.
_REVERSED_KEY = lazy_regex(
    r"[:=|>\t](?=[ \"'*`\\\]]{0,12}+(?:\)[^()\n]{1,24}\( ?)?"
    r"((\d{0,2}+[^\W\d][\w.-]{0,59}+)(?: [\w'-]{1,20}+){0,3}+)(<?))"
)
# Between a separator and its value: markup, a type annotation, spaces, or one line break.
_LEAD_IN = lazy_regex(
    r"(?:\*\*|__|</(?:strong|b|em|label|span|t[dh]|dt)>(?:\s{0,12}<(?:td|dd|span)>)?"
    r"| ?(?:&?str|[Ss]tring|SecretStr) ?=)?"
    r"[ \t]{0,40}+(?:\r?\n[ \t]{0,12}+(?![^\n]{0,40}[:=]))?(?:(?:[-*\u2022]|\d\d?[.)]) )?+\[?"
)
_YAML_BLOCK = lazy_regex(r"[|>][+-]?\r?\n( {1,40}+)(\S[^\n]*+(?:\n\1[^\n]*+)*+)")
# A label and its value with no separator: table cells, a Dockerfile, and a call's arguments.
_PAIR = lazy_regex(
    r"<t[dh]>([\w '.-]{2,40}+)</t[dh]>\s{0,24}<td>([^<]{1,200}+)"
    r"|\.((?:set|with)\w{2,40}+)\([\"']([^\"'\n]{1,200}+)[\"']\)"
    r"|\b(?:ENV|ARG|setx|setenv) ([A-Z_]{3,60}+) \"?([^\s\"]{1,200}+)"
    r"|\(\s?[\"']([\w.-]{2,60}+)[\"'], ?[\"']([^\"'\n]{1,200}+)[\"']\s?\)"
)
_QUOTED = lazy_regex(r"""(\\?["'`])((?:(?!\1)(?:\\.|[^\n])){0,600}+)\1""")
_BARE = lazy_regex(r"[^\n\r|<>{}\[\]\t;\"]{1,200}+")
_NEXT_LABEL = lazy_regex(
    r"(?:[,.] {1,8}(?:[A-Za-z]{1,10}+ ){0,2}| {1,8})[A-Za-z_-]{1,20}+(?: [a-z]{1,10}+){0,2} ?[:=]"
    r"|&\w{1,20}="
)
_BARE_SECRET = lazy_regex(r"(?:(?i:bearer|basic|token|digest) )?(\S++)")
_SECRET_END = lazy_regex(r"[&;,]\w{1,40}=|</|[\"'`]?[,;.)}\]]{0,3}$")
_REST_OF_LINE = lazy_regex(r"[^\r\n]{0,120}+")
_NAME_END = lazy_regex(r"[^\w .,'/-]|\d|(?<=\w\w\w)\. |, (?!\w+$)")
_SENTENCE_GOES_ON = lazy_regex(r"(?<=\w{4})\. [A-Z]| (?:and (?![A-Z])|(?:but|please|because) )")
_NAMED_BEFORE = lazy_regex(  # name: DB_PASSWORD, value: ...
    r"(?i)\b(?:name|key|field|label)\W{1,5}([a-z][\w. -]{1,60}?)[\"',\s]{1,24}value\W{1,3}$"
)
_CODE = lazy_regex(r"[A-Z\d(+][A-Z\d ./()-]{3,40}(?<![A-Z]{3})")
_SHORT_DATE = lazy_regex(r"\w{1,12}(?:[ ,./'-]{1,2}\w{1,12}){0,2}(?<=\d)")
_TABLE_RULE = lazy_regex(r"[^\n]{0,400}+\n[| :]{0,8}+--")
_MORE_WORDS = lazy_regex(r"(?:(?:, (?=[\w-]{0,12}\d)| )\w[\w!-]{0,40}+){1,20}+(?=[;\r\n]|$)")
_HEADING_LINE = lazy_regex(r"\n((?:[^,;|\t\n:@=]{0,48}+[,;|\t])++[^,;|\t\n:@=]{0,48}+)(?=\n)")
_NEXT_LINE = lazy_regex(r"\n([^\n]*+)")
_CELL = {d: lazy_regex(rf'(?:^|{re.escape(d)})("[^"]*+"|[^{re.escape(d)}]*+)') for d in ",;|\t"}


@runs_on(shapes=[":", "=", "|", "</", "\t"])
def _labelled_values(passage: Passage) -> Iterator[Span]:
    text = passage.text
    covered = {True: 0, False: 0}  # secrets apart: raw text shows the other values
    for key, position, separator in labelled_positions(text):
        if key.lower().endswith("value"):
            named = _NAMED_BEFORE.search(text, max(0, position - 120), position)
            key = named[1] if named else key
        is_secret = kind_of_key(key) is Kind.SECRET
        span = position > covered[is_secret] and _labelled_value(passage, key, position, separator)
        if span:
            covered[is_secret] = span.end
            yield span


@runs_on(words=["env", "arg", "setx", "setenv"], shapes=["<aa>", "('", '("'])
def _paired_values(passage: Passage) -> Iterator[Span]:
    for pair in _PAIR.finditer(passage.text):
        value = pair.lastindex or 0
        if not kind_of_key(pair[value]) and (kind := kind_of_value(pair[value - 1], pair[value])):
            yield Span(*pair.span(value), kind)


def labelled_positions(text: str, wanted: Set[str] = frozenset()) -> Iterator[_Label]:
    """Each key that may announce a value, the position after its separator, and the separator."""
    labels = [m for m in _REVERSED_KEY.finditer(text[::-1]) if _may_end_key(m[2], wanted)]
    for label in reversed(labels):
        separator = _SEPARATOR.match(text, len(text) - label.end())
        if separator and (separator[0] != ">" or label[3]):
            yield label[1][::-1], separator.end(), separator[0]


@lru_cache(maxsize=4096)
def _may_end_key(backwards: str, wanted: Set[str]) -> bool:
    key = backwards[::-1]
    whole, last = "".join(words := key_words(key)), "".join(words[-1:])
    is_ending = last in _ENDINGS or whole.rstrip("s") in keys.LAST_WORDS or bool(kind_of_key(key))
    return is_ending or any(whole.endswith(other) or other.endswith(whole) for other in wanted)


def value_at(text: str, position: int) -> tuple[int, int, bool]:
    """The start and end of the value after a separator, and whether it is in quotes."""
    lead_in = _LEAD_IN.match(text, position)
    start = lead_in.end() if lead_in else position
    if quoted := _QUOTED.match(text, start):
        return *quoted.span(2), True
    if not (bare := _BARE.match(text, start)):
        return start, start, False
    following = _NEXT_LABEL.search(text, start, bare.end())
    value = text[start : following.start() if following else bare.end()]
    return start, start + len(value.rstrip(" ,.*")), False


def kind_of_value(key: str, value: str) -> Kind | None:
    """What a whole value is, if its key says so and the value could be that."""
    kind = kind_of_key(key)
    if kind is None:
        return Kind.NAME if keys.is_bare_name(key) and looks_like_person(value) else None
    words = tokens_of(value[:200])
    if kind is Kind.SECRET:
        return kind if value.strip(" *") and " ".join(words) not in PLACEHOLDERS else None
    if not words or " ".join(words) in PLACEHOLDERS:
        return None
    has_digit = not "".join(words).isalpha()
    if kind is Kind.EMAIL or "@" in value:
        return Kind.EMAIL if "@" in value and kind is not Kind.NAME else None
    if kind is Kind.NAME:
        if has_digit and " " not in value.strip():
            return Kind.NUMBER if len(value) > 2 else None  # `passengers` is often a count
        return kind if not keys.is_role(key) or looks_like_person(value) else None
    is_rare = has_digit or not all(map(is_common, words))
    if kind is Kind.ADDRESS and not _NUMBERED_RECORD.fullmatch(value):
        is_named = not (value if len(words) < 4 else value[1:]).islower()
        return kind if (is_rare or is_named) and "://" not in value else None
    kind = Kind.NUMBER if kind is Kind.ADDRESS else kind
    return kind if has_digit or (is_rare and kind is Kind.NUMBER) else None


def _labelled_value(passage: Passage, key: str, position: int, separator: str) -> Span | None:
    kind = kind_of_key(key)
    if kind is None:
        last = "".join(key_words(key)[-1:])
        if last in LOCALITY_KEYS and not _ADDRESS_LABELS.isdisjoint(passage.words):
            kind = Kind.ADDRESS
        elif last in ("first", "last") and separator == ">":
            key, kind = "first_name", Kind.NAME
        elif last != "name":
            return None
    text = passage.text
    start, end, is_quoted = value_at(text, position)
    is_heading = separator == "|" and kind is not Kind.SECRET and _TABLE_RULE.match(text, end)
    if is_heading or (separator in "|\t" and kind_of_key(text[max(start, end - 80) : end])):
        return None  # the next heading of a table
    if kind is Kind.SECRET:
        return _secret(text, start, end, is_quoted or separator in "|>", separator)
    if kind is Kind.ADDRESS:
        if kind_of_value("address", text[start:end]) is not kind:
            return None
        if not is_quoted:  # the line may go on as a sentence, and the address past the line
            sentence = _SENTENCE_GOES_ON.search(text, start, end)
            end = sentence.start() if sentence else end_of_address(passage, end)
        return Span(start, end, kind)
    if not is_quoted and separator != ">":
        if kind not in (Kind.NAME, None):
            shape = _SHORT_DATE if kind is Kind.DOB else _CODE  # any other is for its own finder
            is_whole = shape.fullmatch(text, start, end) and count_digits(text[start:end]) > 1
            return Span(start, end, kind) if is_whole and kind is not Kind.EMAIL else None
        end = _end_of_name(text, start, end, is_certain=bool(kind) and not keys.is_role(key))
    if kind is None:
        *before, last = key.split()
        key = key if len(before) == 1 and before[0].lower() not in GRAMMAR else last
    found = kind_of_value(key, text[start:end])
    return Span(start, end, found) if found else None


def _secret(text: str, start: int, end: int, is_delimited: bool, separator: str) -> Span | None:
    if block := _YAML_BLOCK.match(text, start):
        return Span(*block.span(2), Kind.SECRET)
    if not is_delimited:
        if not (token := _BARE_SECRET.match(text, start, start + 4096)):
            return None
        start, end = token.span(1)
        if closing := _SECRET_END.search(text, start + 1, end):
            end = closing.start()
        rest = text[start : end_of_match(_REST_OF_LINE, text, start)].lower().split()
        is_prose = separator == ":" and not GRAMMAR.isdisjoint(rest)
        is_remark = is_prose and is_common(text[start:end].lower())  # "password: click on the link"
        end = end if is_prose else end_of_match(_MORE_WORDS, text, end)
        if is_remark or is_reference(token[1]) or not could_be_secret(text[start:end]):
            return None
    value = text[start:end]
    # Quotes say that even "changed" is the password, not a remark about it.
    is_secret = not is_delimited or (kind_of_value("password", value) and not is_reference(value))
    return Span(start, end, Kind.SECRET) if is_secret else None


def _end_of_name(text: str, start: int, end: int, *, is_certain: bool) -> int:
    """Cut an unquoted value where it turns into a sentence, as in "Customer: Jo wants help"."""
    if stop := _NAME_END.search(text, start, end):
        end = end if stop[0].isdigit() and " " not in text[start:end] else stop.start()
    last = start
    for word in re.finditer(r"[^ ]+", text[start:end]):
        plain = word[0].lower().strip(".,")
        is_ordinary = plain in GRAMMAR or (len(plain) > 3 and english()[plain] is ORDINARY)
        if is_ordinary and (not word[0].istitle() or (last == start and not is_certain)):
            break
        last = start + word.end()
    return last


@runs_on(shapes=["\n"])
def _tables(passage: Passage) -> Iterator[Span]:
    """Mask the columns whose heading names a kind of value."""
    text, position = f"\n{passage.text}", 0
    while line := _HEADING_LINE.search(text, position):
        position, delimiter = line.end(), max(_CELL, key=line[0].count)
        headings = _headings(line[1], delimiter)
        while (row := _NEXT_LINE.match(text, position)) and delimiter in row[0]:
            if not (headings or delimiter == "|"):
                break
            for heading, cell in zip(headings, _CELL[delimiter].finditer(row[1]), strict=False):
                value = cell[1].strip(' "\r')
                if kind := kind_of_value(heading, value):
                    start = position + cell.start(1) + cell[1].index(value)
                    yield Span(start, start + len(value), kind)
            position = row.end()


def _headings(line: str, delimiter: str) -> list[str]:
    cells = [cell[1].strip(' "*\r') for cell in _CELL[delimiter].finditer(line)]
    named = [cell for cell in cells if cell]
    if len(named) < 2 or any(len(key_words(c)) > 4 or c[0].isdigit() for c in named):
        return []
    kinds = set(map(kind_of_key, named))
    if Kind.ADDRESS in kinds:
        cells = ["address" if cell.lower() in LOCALITY_KEYS else cell for cell in cells]
    if kinds & {Kind.DOB, Kind.EMAIL, Kind.PHONE}:
        return ["full name" if keys.is_bare_name(cell) else cell for cell in cells]
    return cells if any(kinds) or any(map(keys.is_bare_name, named)) else []
