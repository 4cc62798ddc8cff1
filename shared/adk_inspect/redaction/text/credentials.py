"""Secrets, known by their shape or by the sentence around them."""

import re
from collections.abc import Iterator

from adk_inspect.common.masking import word_set
from adk_inspect.redaction.text.cues import GRAMMAR
from adk_inspect.redaction.text.finders import matching, runs_on
from adk_inspect.redaction.text.labels import label_before
from adk_inspect.redaction.text.languages import words_for
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import is_common
from adk_inspect.redaction.text.passage import UNSPACED, Passage, tokens_of
from adk_inspect.redaction.text.spans import Kind, Span

_PREFIXED = lazy_regex(
    r"(?a)(?<![A-Za-z0-9])(?:(?:[sprw]k|key)[-_](?:live|test|prod|proj|ant)[-_][\w-]{6,}+|sk[-_][\w-]{16,}+"
    r"|(?:gh[pousr]|github_pat|whsec|hf|npm|shp(?:at|ss|ca)|dop_v1|gsk)_(?![a-z_]++\b)\w{12,}+"
    r"|(?:xox[a-z]|xapp|glpat|GOCSPX)-[\w-]{8,}+|(?:AKIA|ASIA)[A-Z0-9]{12,}+|AIza[\w-]{20,}+"
    r"|(?:ya29\.|SG\.|hvs\.|1//0|eyJ)[\w.=+/-]{16,}+|\$(?:2[aby]|argon2\w{1,2}|[56y])\$\S{16,}+)"
)
# Each word or mark, and a pattern for the secret that stands in a text that holds it.
_IN_CONTEXT = {
    "://": r"://[^\s:/@]{0,128}+:(?!\d{1,5}[/?])([^\s\"']{1,128})@(?=[\w\[])"
    r"|://(\w{20,128}+)@|[?&](?:code|key|[a-z-]{0,12}signature)=([\w%/.~+-]{12,}+)",
    "bearer basic": r"b(?:earer|asic) {1,3}(?![a-z-]{1,24}+(?![\w~+/=]|\.\w))([\w.~+/=-]{8,}+)",
    " -a": r"\s-u ['\"]?[^\s:]{1,64}+:([^\s'\"]++)|\bredis-cli\b[^\n]{0,80}? -a (\S++)"
    r"|\b(?:mysql\w{0,5}|sshpass|login)\b[^\n]{0,80}? -p ?(\S++)",
    "--a": r"--user ['\"]?[^\s:]{1,64}+:([^\s'\"]++)"
    r"|--[a-z-]{0,20}(?:password|token|secret|api-key) {1,3}([^\s-]\S*+)",
    "cookie": r"cookie(?:: {0,3}([\w.-]{1,64}+=[^\r\n'\"]*+)| ([\w.-]{1,64}+=\S++))",
    "auth": r"auth ?[=:] ?\w{0,16}\(['\"][^'\"]{1,64}+['\"], ?['\"]([^'\"]{1,128}+)",
    "question": r"security question\b[^\n]{0,80}?\banswer(?: is| was|:| -)? (?!to |is )(\w++)",
    "identified": r"identified (?:with \w{1,30} )?by ['\"]([^'\"\n]{1,128}+)",
    "login": r"login [^\s:]{1,64}+\s{1,9}password (\S++)",
    "begin": r"-{3,5} ?begin [a-z ]{0,24}private key[a-z ]{0,8}-{3,5}"
    r"(?:[^-]++|-(?!-{2,4} ?end))*+(?:-{3,5} ?end [a-z ]{0,40}-{0,5})?",
    "code otp pin": r"\b(\d{3} ?\d{1,5}) is (?:your|my|the) (?:\w{1,20} ){0,3}(?:code|otp|pin)\b",
    "password": r"(?<!\S)((?=\S{0,40}[\d!@#$%&*])\S{4,64}+) (?:is|was|as) (?:my|the|your)"
    r" (?:new |old |current )?password",
    "@": r"@[\w.-]{3,80}+(?: ?/ |:)((?=\w{0,40}[a-z]\W?\d)[\w!#$%^&*]{6,40}+)(?![.@/-]\w)",
    "00/00": r"\d{4}[ ,|]{1,3}\d\d/\d\d(?:\d\d)?[ ,|]{1,3}(\d{3,4})(?![\w.,:/]?\d)",  # a card's
    "slack webhooks": r"(?:slack\.com/services|/api/webhooks)/([\w/-]++)",
}
_LONG_TOKEN = lazy_regex(r"(?a)(?<![\w+/-])[\w+/-]{20,}+={0,2}")
_RUNS = bytes(chr(byte) in "aA0_+/.$=-" for byte in range(256))
_LONG_RUN = b"\x01" * 14
_PRONOUNCEABLE = lazy_regex(r"[A-Z]?[a-z]{3,}")
_RUN = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+|\d+")

SECRET_WORDS = word_set("""
    password passwords passwd pw pwd pass passcode passphrase passwort contrasena passe senha pin
    puk verification cvv cvv2 cvc otp 2fa mfa code key apikey token secret phrase credentials
    creds login answer word
""")
_OTHER_CUES = words_for("password") - SECRET_WORDS
OTHER_SIGNS = frozenset(tokens_of(word)[0] for word in _OTHER_CUES)
_OTHER_CUE = lazy_regex(
    rf"(?<![^\W{UNSPACED}])(?:{'|'.join(sorted(_OTHER_CUES, key=len, reverse=True))})"
    rf"(?![^\W\d{UNSPACED}])"
)
_SAID = lazy_regex(
    rf"[^\d.,!?\n\u3002]{{0,16}}?(?P<code>[a-z]{{0,20}}\d[a-z\d]{{3,20}})"
    rf"|:? (?P<link>(?:[^\s.,!?]{{1,8}} ){{0,2}})"
    rf"(?P<word>[^\s.,!?{UNSPACED}]{{4,40}}+)(?=[.,!\n]|$)"
)
USUAL_WORD = 4.5  # a Zipf frequency
_CUE = lazy_regex(
    r"\b(?:(?P<phrase>(?:seed|recovery|secret) phrase|passphrase)"
    r"|(?P<password>pass ?words?|pass(?= is )|passwd|pwd?|passwort|contrasena|mot de passe|senha"
    r"|(?:security|secret) (?:answer|word)|memorable word|answer to (?:my|the) security question)"
    r"|(?P<digits>(?:pin|puk|passcode|cv[vc]2?|otp|2fa|mfa)(?: code| number)?"
    r"|verification value"
    r"|(?:security|verification|access|auth\w{0,10}|login|sms|time|digit|backup|recovery|reset"
    r"|gate|door|the|my) code)"
    r"|(?P<token>key|apikey|token|secret|credentials|creds|login|pass))\b"
)
_LINK = lazy_regex(
    r"(?: (?:for|on|of) [^\s:]{1,40}(?: [^\s:]{1,20}){0,2}?)?"
    r"(?:(?:'s| (?:is|was|ist|es|est|to|as|should be|will be))(?: now| still| just| set to)?:?"
    r"| ?[:=]| -) {1,3}"
)
_NEXT_TOKEN = lazy_regex(r"\s{0,3}+(\S++)")
_SHORT_CODE = lazy_regex(
    r"[^\d\n.?!$€£#]{0,32}?(?<![\w-])(\d(?:[ -]?\d){2,11}+)(?![\w%]|[.,:/]\d| (?:times|sec|min))"
)
_NOT_A_CODE = lazy_regex(r"\b(?:card|account|order|error|ending|since|in|call|phone|charged?)\b")
_LONG_WORD = lazy_regex(r"[a-z]{12,200}+\b(?![.@:])|[a-z]{6,}+$")
_PHRASE = lazy_regex(r"[a-z]{2,12}+(?:[ ,]{1,2}[a-z]{2,12}+){2,23}+")
_QUOTED = lazy_regex(r"""(["'`])(.{3,120}?)\1(?!\w)""")
_STRONG = lazy_regex(r"[A-Za-z][^A-Za-z]{0,3}\d|\d[A-Za-z]{3}|[A-Za-z][!#$%^&*@]+\w")
_READABLE_TOKEN = lazy_regex(r"://|@.*\.[a-z]|^\d+[-+]?[a-z]+$|^v?[\d.]+$|^[A-Z][A-Z_]*[-_]\d+$")
_SYMBOL_IN_WORD = lazy_regex(r"[!@#$%^&*](?<=\w.)(?!\*)")
_PASSWORD_SHAPE = lazy_regex(
    r"(?<![^\s\"'`(])(?=\S{0,40}\d)(?=[\w.-]{0,40}[!@#$%^&*])(?=\S{0,40}[a-z].?[a-z])(?!\w{2,8}#\d)"
    r"[\w!@#$%^&*.-]{8,40}+(?![^\s\"'`),?])"
)
# Code that fetches a secret, or a template's slot for one.
_REFERENCE = lazy_regex(
    r"\$\{|\{\{|\([\"']|\$[A-Z_]{4,}$|%\(?\w*\)?s$|<[a-zA-Z_ -]+>$"
    r"|(?:process\.env|self|this|settings|config|request|req)\.[A-Za-z_.]+\W*$"
    r"|[a-zA-Z_]{2,}(?:\.[a-zA-Z_]+)*(?:\(\)|[(\[][\"']|\([a-z_]+[,)])|(?:str|string|bytes)\W*$"
)
_PUNCTUATION = ".,;:?()\"'`"
_DESCRIPTIONS = word_set("""
    bad blank broken case correct different due empty expired false fine forgotten good hidden
    incorrect invalid long lost mandatory necessary new nil none null okay old optional ready
    redacted reset right safe same secure sent set short stolen strong true undefined unknown valid
    weak work wrong change unlock access use login continue proceed expire
""")


FINDERS = [matching(Kind.SECRET, *entry) for entry in _IN_CONTEXT.items()]


@runs_on(words=SECRET_WORDS)
def _in_sentences(passage: Passage) -> Iterator[Span]:
    covered = 0
    for cue in _CUE.finditer(passage.lower):
        if cue.start() >= covered and (found := _after_cue(passage, cue)):
            covered = found[1]
            yield Span(*found, Kind.SECRET)
            is_change = passage.lower.startswith(" to ", covered)
            if is_change and (new := _strong_token(passage.text, covered + 4, 5, 1)):
                yield Span(*new, Kind.SECRET)


@runs_on(words=OTHER_SIGNS)
def _in_other_languages(passage: Passage) -> Iterator[Span]:
    """What ends the clause after a word for "password", unless that is an everyday word."""
    lexicon = passage.lexicon
    for cue in _OTHER_CUE.finditer(passage.lower) if lexicon.languages else ():
        if not (said := _SAID.match(passage.lower, cue.end())):
            continue
        is_linked = all(w in lexicon.common or len(w) < 3 for w in tokens_of(said["link"] or ""))
        if said["code"] or (is_linked and lexicon.zipf(said["word"]) < USUAL_WORD):
            yield Span(*said.span("code" if said["code"] else "word"), Kind.SECRET)


def is_reference(value: str) -> bool:
    return _REFERENCE.match(value[:200].lstrip("\"'`")) is not None


def could_be_secret(value: str) -> bool:
    """Whether what follows "password" is one, rather than "wrong", "required" or "${VARIABLE}"."""
    word = value.strip(_PUNCTUATION + "!*").lower()
    is_remark = word in GRAMMAR or word.partition("-")[0] in _DESCRIPTIONS or word.endswith("n't")
    is_verb = word.endswith(("ed", "ing", "ly")) and is_common(word)
    return bool(word) and not (is_remark or is_verb or is_reference(value))


@runs_on()
def _keys(passage: Passage) -> Iterator[Span]:
    first = passage.shape.encode().translate(_RUNS).find(_LONG_RUN) if passage.unusual else -1
    if first < 0:
        return
    for match in _PREFIXED.finditer(passage.text, first):
        yield Span(match.start(), match.start() + len(match[0].rstrip(".")), Kind.SECRET)
    for match in _LONG_TOKEN.finditer(passage.text, first):
        label = label_before(passage, match.start())
        is_id = label.is_direct and label.kind is Kind.NUMBER
        if not is_id and _looks_random(match[0]) and not label.vouches_for(match[0].lower()):
            yield Span(*match.span(), Kind.SECRET)


@runs_on(shapes=[a + b for a in "aA0" for b in "!@#$%^&"] + ["*0", "a*a", "0*a"], needs_digit=True)
def _unlabelled_passwords(passage: Passage) -> Iterator[Span]:
    """What no one would type except as a password."""
    text = passage.text
    is_expected = not SECRET_WORDS.isdisjoint(passage.words) or " " not in text.strip()
    for match in _PASSWORD_SHAPE.finditer(text) if _SYMBOL_IN_WORD.search(text) else ():
        value = match[0].rstrip(".")
        is_odd = not value.islower() and _SYMBOL_IN_WORD.search(value.strip("!*$#%"))
        if (is_expected or is_odd) and not _READABLE_TOKEN.search(value):
            yield Span(match.start(), match.start() + len(value), Kind.SECRET)


def _looks_random(token: str) -> bool:
    """Random text keeps changing between cases and digits; identifiers and paths hold words."""
    runs = _RUN.findall(token)
    if token.islower() or token.isupper():
        return token.isalnum() and len(runs) >= 8
    in_words = sum(len(word) for word in _PRONOUNCEABLE.findall(token) if is_common(word.lower()))
    return sum(map(str.isalpha, runs)) * 6 > len(token) and in_words * 3 < len(token)


def _after_cue(passage: Passage, cue: re.Match[str]) -> tuple[int, int] | None:
    text, lower = passage.text, passage.lower
    link = _LINK.match(lower, cue.end())
    start = link.end() if link else cue.end() + 1
    is_vague = cue[0] in ("the code", "my code")
    if cue.lastgroup == "digits":
        code = _SHORT_CODE.match(lower, cue.end())
        if code and not _NOT_A_CODE.search(lower, start, code.start(1)):
            return None if is_vague and len(code[1]) < 4 else code.span(1)
    elif cue.lastgroup != "token" and (quoted := _QUOTED.match(text, start)):
        return quoted.span(2)
    phrase = link and cue.lastgroup == "phrase" and _PHRASE.match(lower, start)
    if phrase and could_be_secret(phrase[0].split()[0]):
        return phrase.span()
    if link and cue.lastgroup in ("password", "phrase") and (said := _stated_password(text, start)):
        return said
    if is_vague:
        return None
    word = (link or cue.start() < 8) and _LONG_WORD.match(lower, start)
    if word and not is_common(word[0]) and (cue.lastgroup == "password" or link):
        return word.span()
    if cue.lastgroup == "password":
        return _strong_token(text, cue.end(), 5, 8)
    return _strong_token(text, link.end() if link else cue.end(), 8, 3 if link else 1)


def _stated_password(text: str, start: int) -> tuple[int, int] | None:
    """The word after "my password is". An everyday word counts only if it ends the clause."""
    token = _NEXT_TOKEN.match(text, start, start + 256)
    if not token or not could_be_secret(token[1]):
        return None
    value = token[1].rstrip(_PUNCTUATION)
    rest = text[token.end() : token.end() + 5]
    ends_clause = value != token[1] or rest[:1] != " " or rest in (" and ", " but ")
    if len(value) < 4 or (is_common(value.lower()) and not ends_clause):
        return None
    return token.start(1), token.start(1) + len(value)


def _strong_token(text: str, position: int, shortest: int, reach: int) -> tuple[int, int] | None:
    """The first of the next few tokens that mixes letters with digits or symbols."""
    limit, around = position + 400, text[position - 1 : position + 1]
    if around[0] != " " and not around.strip(" ,.?!)").isalpha():
        return None  # part of a key, such as login_url
    for _ in range(reach):
        if not (token := _NEXT_TOKEN.match(text, position, limit)):
            break
        position = token.end()
        value = token[1].strip(_PUNCTUATION)
        if len(value) >= shortest and _STRONG.search(value) and not _READABLE_TOKEN.search(value):
            start = token.start(1) + token[1].index(value)
            return start, start + len(value)
    return None
