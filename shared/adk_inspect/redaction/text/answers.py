"""What a customer's reply holds, judged by the question before it."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, pairwise

from adk_inspect.common.masking import word_set
from adk_inspect.redaction.text.cues import DETERMINERS, GRAMMAR, GREETINGS, NAME_PARTICLES, TITLES
from adk_inspect.redaction.text.dates import BIRTH_WORDS, DATE, readings
from adk_inspect.redaction.text.labels import label_before
from adk_inspect.redaction.text.languages import in_english
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import NAME, UNKNOWN, english
from adk_inspect.redaction.text.passage import BEYOND_ASCII, Passage, end_of_match, tokens_of
from adk_inspect.redaction.text.spans import Kind, Span
from adk_inspect.redaction.text.spoken import spelled_runs
from adk_inspect.redaction.text.unspaced import RUN as UNSPACED_RUN

_PHRASES_BY_TOPIC = {
    "password": "password passphrase pass_word fi_key wifi_key network_key",
    "answer": """
        security_question security_questions security_answer secret_question secret_answer
        secret_word challenge_question memorable maiden nickname childhood favorite favourite
        first_school first_car first_pet first_dog first_cat first_teacher first_job first_employer
        first_concert primary_school elementary_school high_school best_friend grow_up grew_up
        birthplace madchenname soltera jeune_fille first_holiday first_vacation first_kiss you_meet
        get_married honeymoon mascot oldest eldest youngest
    """,
    "code": """
        pin passcode pincode cvv cvv2 cvc otp geheimzahl security_code verification_code digit_code
        access_code time_code sms_code authentication_code code_we code_i code_that code_you
        door_code gate_code entry_code alarm_code code_from digits_on
        de_seguridad de_verificacion code_secret
    """,
    "birth": f"{' '.join(BIRTH_WORDS)} o_b naciste",
    "government": "ssn social_security your_social passport national_insurance tax_id",
    "address": "address",
    "postcode": "zip zipcode postcode post_code postal_code",
    "number": """
        account_number order_number card_number policy_number customer_number membership_number
        booking_number confirmation_number reference_number claim_number customer_id member_id
        last_four last_4
    """,
    "digits": "digit digits the_code",
    "name": """
        name names surname username whom who_am who_i who_do who_is who_s who_are address_you
        i_call
    """,
    "again": "again match incorrect repeat once_more one_more re_enter your_time re_ready",
}
_TOPICS = {
    tuple(phrase.split()) if " " in phrase else phrase: topic
    for topic, phrases in _PHRASES_BY_TOPIC.items()
    for phrase in word_set(phrases)
}
# A name or a birth is a security question with these words, and a name is nobody's with those.
_OF_SECRETS = {
    "name": word_set("pet dog cat mother father mum mom dad mothers fathers teacher school"),
    "birth": word_set("where city town place hospital"),
}
_NAMED_THINGS = word_set("app business city company file hotel item plan product restaurant store")
# These mention a thing without asking for it.
_ASIDE = lazy_regex(r"(?:(?<=\w )(?:when|after) you|\bnever (?:ask|share))\b[^,.?!\n]*+")
_SENTENCE = lazy_regex(r"(?:[^.!?:\n]++|\.(?! |$))++(?::(?:\s*+(?:[-*]|\d\.) [^\n]*+)++)?[.!?]?")
_REQUESTING = word_set("""
    please provide enter tell give share confirm need require verify type state ask what kindly
    know may can could take ready again match incorrect favor bitte veuillez pls plz input read
""")
_YES_OR_NO = word_set("would do did does have has is are was shall should")
_CIRCUMSTANCES = word_set("when where why")
_RECALLING = word_set("remember recall know have mind tell give provide confirm share what")
_GUARDED = frozenset({"password", "birth", "address"})
_PLAIN_STOPS = str.maketrans("\uff1f\u061f\u3002\uff01", "??.!")
SECRETS = frozenset({"password", "answer", "code"})
_WORDED = frozenset({"password", "answer", "name"})
_CLAUSE_BREAK = lazy_regex(r"[,;!?\n]|\.(?<!\b\w\.)(?<!\b(?:st|mr|ms|dr)\.)(?<!mrs\.)\s|\bbut\b")
_DIGITS = lazy_regex(
    r"(?<![\w$€£])(?<!\d[.,:/])[a-z]{0,3}\d(?:[ -]?\d|(?<!\d\d)(?:, |,? and )\d\b)*+"
    r"(?![\w%]|[.,:/]\d)"
)
_JOINED = lazy_regex(r"(?:[-_!@#$%^&*+]+\w+)+")  # the rest of "blue-horse-42"
_PART_BREAK = lazy_regex(r"[,\n]|(?P<stop>[;!\u3002]|(?:(?<=\d)|(?<=\w{4}))\.\s)")
_WHOLE_DATE = lazy_regex(r"20\d\d-[01]\d-[0-3]\d|[0-3]\d-[0-3]\d-20\d\d")
_NO_POSTCODE = lazy_regex(r"[a-z]+\d{6,}|\d{10,}")
_AMOUNT_FOLLOWS = lazy_regex(r" ?(?:dollars|euros|pounds|times|credits?|usd|eur|gbp)\b")
# What people say around an answer, and what they say in place of one.
_AROUND = (GRAMMAR | GREETINGS | TITLES) - {"will", "may", "best"} | word_set("""
    ah alright answer believe called certainly course definitely er erm first full go going good
    great guess hmm hmmm last maiden middle name named nope oops probably problem right say
    speaking spelled spelt surname think try uh uhh um umm wait well yep yup wow actually fine
    thing ugh grew born dog cat pet mother mom mum school lol ha haha anyway honestly like pretty
    nombre llamo soy mi es ist mein meine ich bin heisse je suis appelle est sono meu sou holder
""")
_OF_NAMES = GRAMMAR | NAME_PARTICLES
_INSTEAD = word_set("""
    why what how can cant cannot t dont not never forgot forget forgotten remember recall know idea
    lost want need help cancel change reset check skip stop later agent human person moment second
    minute sec let hold wrong rather prefer could give tell send already ask adopted stolen report
""")
_LONGEST_QUESTION, _LONGEST_ANSWER = 2000, 5
_NUMBERED = {"code": Kind.SECRET, "password": Kind.SECRET, "government": Kind.GOV_ID}
_NUMBERED |= {"postcode": Kind.ADDRESS, "number": Kind.NUMBER}
_NUMBERED |= {"answer": Kind.SECRET, "digits": Kind.SECRET}


def topics_of(asked: str, earlier: frozenset[str]) -> frozenset[str]:
    """What an agent's message asks for. To "try again" is to be asked the `earlier` question."""
    topics, said = set[str](), set[str]()
    asked = asked[-_LONGEST_QUESTION:]
    kept = english().everyday if asked.isascii() else ()  # "ten" is Vietnamese only with its accent
    if not _has_topic(in_english(tokens_of(asked), kept)):
        return frozenset()
    for sentence in _SENTENCE.findall(_ASIDE.sub("", asked.translate(_PLAIN_STOPS))):
        words = in_english(typed := tokens_of(sentence), kept)
        before, said = said, set(_topics_in(words) if _has_topic(words) else ())
        is_bare = len(words) < 6 and sentence[-1] not in ".!"
        if words != typed and len(words) < 5:  # it may be another language's imperative
            is_bare |= not _GUARDED.isdisjoint(said.difference(_topics_in(typed)))
        if words and ("?" in sentence or is_bare or not _REQUESTING.isdisjoint(words)):
            if words[0] in _YES_OR_NO and _RECALLING.isdisjoint(words):
                said = {"code" if topic == "password" else topic for topic in said} - _WORDED
            elif words[0] in _CIRCUMSTANCES and _YES_OR_NO.intersection(words[1:2]):
                said = {"code" if topic == "password" else topic for topic in said} - {"name"}
            topics |= said or (before & {"code"} if "it" in words else said)  # "please enter it"
    return earlier if topics == {"again"} else frozenset(topics - {"again"})


def _has_topic(words: list[str]) -> bool:
    return not (_TOPICS.keys().isdisjoint(words) and _TOPICS.keys().isdisjoint(pairwise(words)))


def _topics_in(words: list[str]) -> Iterator[str]:
    for n, pair in enumerate(pairwise([*words, ""])):
        if not (topic := _TOPICS.get(pair) or _TOPICS.get(pair[0])):
            continue
        owners = words[n + 2 : n + 5] if words[n + 1 : n + 2] == ["of"] else words[n - 1 : n]
        if set(words[max(0, n - 4) : n] + owners).intersection(_OF_SECRETS.get(topic, ())):
            yield "answer"
        if topic != "name" or _NAMED_THINGS.isdisjoint(owners):
            yield topic


def find(passage: Passage, topics: frozenset[str], asked: str) -> Iterator[Span]:
    lower = passage.lower
    runs = [run for run in spelled_runs(passage) if len("".join(run[2])) > 2] if topics else []
    is_foreign = passage.lexicon.languages or BEYOND_ASCII in passage.marks
    if is_foreign and topics and passage.marks.isdisjoint("@?"):
        yield from _in_any_language(passage, topics)
    if "birth" in topics:
        is_brief = len(passage.tokens) <= 2 * _LONGEST_ANSWER  # else it takes a day, month and year
        dates = [date.span() for date in DATE.finditer(lower) if is_brief or readings(date[0])]
        dates = dates or [(start, end) for start, end, _ in runs if len(topics) == 1]
        yield from (Span(start, end, Kind.DOB) for start, end in dates)
        lower = DATE.sub(lambda date: date[0] if date[0].isdigit() else " " * len(date[0]), lower)
    if kind := next((kind for topic, kind in _NUMBERED.items() if topic in topics), None):
        yield from (Span(start, end, kind) for start, end, _ in runs)
        for number in _DIGITS.finditer(lower):
            if len(number[0]) > 2 and (own := _kind_of_number(passage, number, kind)):
                yield Span(*number.span(), own)
    if topics & _WORDED:
        kind = Kind.NAME if topics.isdisjoint(("password", "answer")) else Kind.SECRET
        echoed = set(tokens_of(asked[-_LONGEST_QUESTION:]))
        words = (passage.span(n, n, kind) for n in sorted(_stated_words(passage, echoed, kind)))
        for row in passage.in_rows(word for word in words if lower[word.start] != " "):
            is_secret = kind is Kind.SECRET
            yield row._replace(end=end_of_match(_JOINED, lower, row.end)) if is_secret else row


def _in_any_language(passage: Passage, topics: frozenset[str]) -> Iterator[Span]:
    """A short reply with a number holds the address or the day that was asked for."""
    tokens = passage.tokens
    numbers = [n for n, token in enumerate(tokens) if token[0].isdigit()]
    is_unspaced = bool(UNSPACED_RUN.search(passage.lower))
    if not numbers or len(tokens) > _LONGEST_ANSWER * (8 if is_unspaced else 4):
        return
    if topics == {"birth"} and numbers[1:]:
        yield passage.span(numbers[0], numbers[-1], Kind.DOB)
    elif "address" in topics and topics <= {"address", "postcode"} and tokens[1:]:
        own = _around_numbers(passage, numbers)
        yield passage.span(own[0], own[-1], Kind.ADDRESS)


def _around_numbers(passage: Passage, numbers: list[int]) -> list[int]:
    """The words between the commas that hold a number, and of the like parts beside those.

    A part with two of the language's small words is a remark, and so is a further sentence.
    """
    tokens, common = passage.tokens, passage.lexicon.common
    breaks = [found.start() for found in _PART_BREAK.finditer(passage.lower)]
    stops = [found.start() for found in _PART_BREAK.finditer(passage.lower) if found["stop"]]
    told = {bisect(stops, passage.start(n)) for n in numbers}
    parts = groupby(range(len(tokens)), lambda n: bisect(breaks, passage.start(n)))
    own = list[int]()
    for part in ([*group] for _, group in parts):
        words = [n for n in part if tokens[n] not in common or n in numbers]
        is_like = len(part) - len(words) < 2 and bisect(stops, passage.start(part[0])) in told
        if is_like or any(n in numbers for n in part):
            own += words
        elif part[0] > numbers[-1]:
            break
        elif part[0] < numbers[0]:
            own = []
    return own


def _kind_of_number(passage: Passage, number: re.Match[str], asked: Kind) -> Kind | None:
    """A reply may hold more than was asked for. A number's own label or shape says so."""
    label = label_before(passage, number.start())
    is_amount = label.vouches_for(number[0]) or _AMOUNT_FOLLOWS.match(passage.lower, number.end())
    if is_amount or _WHOLE_DATE.fullmatch(number[0]):
        return None
    is_other = asked is Kind.ADDRESS and (label.is_direct or _NO_POSTCODE.fullmatch(number[0]))
    return Kind.NUMBER if is_other else asked


def _stated_words(passage: Passage, echoed: set[str], kind: Kind) -> Iterator[int]:
    """All of a clause that only states something, and the unusual words of any other."""
    tokens, around = passage.tokens[:60], echoed.union(_AROUND, passage.lexicon.common - _OF_NAMES)
    longest = _LONGEST_ANSWER * (2 if UNSPACED_RUN.search(passage.lower, 0, 600) else 1)
    breaks = [match.start() for match in _CLAUSE_BREAK.finditer(passage.lower, 0, 600)]
    for _, group in groupby(range(len(tokens)), lambda n: bisect(breaks, passage.start(n))):
        clause = {n: tokens[n] for n in group}
        said = {n: w for n, w in clause.items() if w not in around}
        if kind is Kind.SECRET:
            yield from (n for n, w in said.items() if w[4:] and not (w.isalpha() or w.isdigit()))
        words = [n for n, word in said.items() if word.isalpha() and len(word.encode()) > 1]
        after = max((n for n, word in clause.items() if word in ("called", "named")), default=-1)
        bare = [n for n in words if n > after and passage.at(n - 1) not in ("i", "we", "she", "he")]
        if not _INSTEAD.isdisjoint(clause.values()) or len(bare) > longest:
            bare = []
        elif kind is Kind.NAME and not all(passage.typed(n).istitle() for n in bare):
            bare = [
                n for n in bare if passage.at(n - 1) not in DETERMINERS or passage.gap(n) != " "
            ]
            is_alone = len(clause) <= 3 and len(bare) == 1 and tokens[bare[0]] in passage.rare
            is_alone |= len(tokens) == 1 and "your" in echoed
            likely = {n + step for n in bare if tokens[n] in passage.unusual for step in (-1, 0, 1)}
            # Whoever gives their name a capital does not go on to write it without one.
            if titled := [n for n in bare if passage.gap(n) == " " and passage.typed(n).istitle()]:
                likely = {*titled, titled[-1] + 1} | {n for n in likely if n == min(clause)}
            bare = [n for n in bare if is_alone or n in likely]
        yield from (n for n in words if n in bare or _stands_out(passage, n))


def _stands_out(passage: Passage, index: int) -> bool:
    if (kind := passage.lexicon[word := passage.tokens[index]]) in (NAME, UNKNOWN):
        return kind is NAME or (len(word) > 3 and not passage.lexicon.could_be_word(word, True))
    is_stated = passage.at(index - 1) in ("is", "was", "s", "its") and passage.ends_clause(index)
    is_capitalised = passage.gap(index) == " " and passage.typed(index).istitle()
    return word not in _INSTEAD and (is_capitalised or (is_stated and word in passage.rare))
