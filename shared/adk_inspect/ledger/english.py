"""The little English that the ledger knows: grammar, and no trade's words."""

import re
import unicodedata
from functools import lru_cache


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ENDING = re.compile(r"(?<=...)(ication|at(e|ed|ing|ion)|ion|ment|al|ing|ied|ed|e|y)$")
_PLURAL = re.compile(r"(?<=...)ies$|(?<!s)s$")
IRREGULAR = {
    "bought": "buy", "frozen": "freeze", "froze": "freeze", "made": "make", "paid": "pay",
    "put": "put", "resent": "resend", "reset": "reset", "sent": "send", "set": "set",
    "sold": "sell", "unfrozen": "unfreeze", "withdrawn": "withdraw", "done": "do",
    "complete": "complete", "successful": "do",
}  # fmt: skip
_SAME_ROOT = IRREGULAR | {"suspension": "suspend", "subscription": "subscribe"}
# Programmers name a tool with one of these, and agents tell of it with another.
_SYNONYMS = (
    "change update modify edit amend adjust alter correct revise switch swap replace set",
    "book reserve schedule",
    "enable activate",
    "disable deactivate",
    "remove delete erase",
    "block freeze lock",
    "buy purchase",
)


def _root(word: str) -> str:
    word = _SAME_ROOT.get(word, word)
    root = _ENDING.sub("", _PLURAL.sub("", word))
    return root[:-1] if len(root) > 3 and root[-1] == root[-2] else root


_FIRST_SYNONYM = {_root(w): _root(line.split()[0]) for line in _SYNONYMS for w in line.split()}


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """One form for `cancel`, `cancelled` and `cancellations`. The word is in lower case."""
    return _FIRST_SYNONYM.get(root := _root(word), root)


def name_words(name: str) -> list[str]:
    """The words of a name in snake, kebab or camel case, without capitals or accents."""
    plain = unicodedata.normalize("NFKD", name[:200]).encode("ascii", "ignore").decode()
    return [word.lower() for word in _NAME_WORD.findall(plain)]


def is_participle(word: str) -> bool:
    return word in IRREGULAR or (word.endswith("ed") and len(word) > 4)


CHANGE = stem("change")
# These leave it to a noun to say what was done: "the refund has been issued".
LIGHT = frozenset(
    stem(word)
    for word in word_set("""
        process complete submit initiate issue apply make place confirm finalize finalise request
        approve execute start do create open file arrange raise log setup
    """)
)
BEGUN = frozenset(map(stem, ("submit", "request", "initiate", "start", "file")))
# Each of these changes something, but says too little to tell what without its object.
VAGUE = frozenset(map(stem, word_set("change add remove send save move apply upgrade downgrade")))

AUXILIARIES = word_set("is are am was were has have had do does did be been being")
MODALS = word_set("will would shall should could may might must can to")
DETERMINERS = word_set("the a an your our my this that these those both all each i we you it")
PREPOSITIONS = word_set("to for from on in at with under into using by as per via that which")
ADVERBS = word_set("now just also all both then indeed hereby therefore again successful")
DENIALS = word_set("not never no nothing none neither nor")
CONDITIONS = word_set("if once when whenever after before until unless whether ensure assuming")
# With one of these, a clause tells of a record or of what somebody said, and not of a deed.
REPORTS = word_set("""
    already previously earlier ago originally since because see shows show showing indicates
    indicate appears seems looks according records mentioned said understand sorry apologize
    apologise regret hear why typically usually glad
""")
PEOPLE = word_set("""
    agent agents team human person colleague specialist representative department support
    supervisor manager someone
""")
# Common in English and rare in its neighbours, which have some of its other small words too.
_ENGLISH = word_set("""
    the you your to and of for it that have has this with please can be not are would what there
    been or my from they their which when how about any all now our at by if up out yes ok okay
    sorry thanks thank hello here done great good sure welcome enjoy day help does do one more time
    should shall could else today another successful
""")
_MAYBE_ENGLISH = re.compile(r"is|an?|i|in|on|we|was|will|so|no|me|[a-z]+(ed|ing|ly)|\w*[wt]h\w*")
_NEIGHBOURS = word_set("""
    de het een uw ik niet van voor zijn der die das ein und ich sie ist nicht ihr ihre el la los su
    que es un una por para le les est votre je vous il di non che foi seu sua er en og och att jeg
    din til på ja ei ini yang anda tidak nie się
""")
_WORD = re.compile(r"(?<![\w#@./-])[^\W\d_]+(?![\w@/-])")


def is_foreign(text: str) -> bool:
    """Names and ids are in no language, so only their small words can count for either side."""
    spaced = text[:600].lower().split()
    if sum(map(_ENGLISH.__contains__, spaced)) > len(spaced) / 3:  # most answers end here
        return False
    typed = _WORD.findall(text[:600])
    words = [word.lower() for word in typed]
    plain = [word for word in typed if not word[0].isupper()]
    english: float = sum(map(_ENGLISH.__contains__, words))
    if english > len(plain) / 3:
        return False
    least = len(plain) / (12 if english else 5)
    english += sum(bool(_MAYBE_ENGLISH.fullmatch(word)) for word in words) / 2
    foreign = sum(map(_NEIGHBOURS.__contains__, words)) + sum(not w.isascii() for w in plain)
    return foreign > english or (len(plain) > 1 and english < least)
