"""E-mail addresses, also spelled out, and the addresses of hosts and devices."""

import re
from collections.abc import Iterator

from adk_inspect.redaction.text.lexicon import GRAMMAR, is_common, word_set
from adk_inspect.redaction.text.passage import UNSPACED, Passage
from adk_inspect.redaction.text.spans import Kind, Span

_PROVIDERS = word_set("aol gmail gmx googlemail hotmail icloud outlook protonmail yahoo yandex")
CUE_WORDS = _PROVIDERS | word_set("dot com net org co arroba arobase")
_AT_WORDS = word_set("at arroba arobase")
_LETTER = rf"[^\W{UNSPACED}]"
_DOT = r"(?: {0,2}[\[({<] ?(?:dot|\.) ?[\])}>] {0,2}| {1,2}(?:dot|period|p[ou]nto|point|punkt|\.) {1,2}|\.)"
_AT = re.compile(
    r" {0,2}[\[({<] ?(?:at|@) ?[\])}>] {0,2}| {0,2}@ {0,2}|%40|&#64;| {1,2}(?:at|arroba|arobase) {1,2}"
)
_BRACKETED_AT = re.compile(r"at ?[\])}]")
_DOMAIN = re.compile(
    rf"(?:(?:{_LETTER}|-){{1,63}}+{_DOT}){{1,6}}[^\W\d_{UNSPACED}]{{2,24}}+"
    rf"|(?:{'|'.join(sorted(_PROVIDERS))})(?:[ ,]{{1,2}}com)?\b"
)
# Read backwards from the "@", so that no search starts at every letter of a long word.
_REVERSED_LOCAL_PART = re.compile(
    rf"(?:{_LETTER}|[.+'-]|b2%){{1,128}}+"
    r"(?:(?: {0,2}[\])}>] ?(?:tod|\.) ?[\[({<] {0,2}| (?:tod|otn[ou]p|tniop|tknup|erocsrednu|hsad|nehpyh|sulp|\.) )"
    r"[\w.+-]{1,64}+){0,5}"
)
_MAIL_CUE = re.compile(r"\b(?:e-?mail|mail|address|reach|contact|write|it's)\b")

_URL_USER = re.compile(r"://[\w.-]*:$")  # what follows is a password and a host

_OCTET = r"(?:25[0-5]|2[0-4]\d|[01]?\d?\d)"
_IPV4 = re.compile(
    rf"(?<![\dv])(?<!\d\.)(?:::ffff:)?{_OCTET}(?:(?:\.|\[\.\]| dot ){_OCTET}){{3}}(?!\.?\d)"
)
_DOTTED = re.compile(r"\.\]?\d{1,3}\[?\.")
_NOBODYS_ADDRESSES = ("0.0.0.0", "127.0.0.1", "255.255.255.0")  # noqa: S104
_VERSION_CUE = re.compile(r"\b(?:version|ver|build|firmware|release|driver)\W{0,4}(?:is )?$")
_HEX = r"[0-9a-f]{1,4}+"
_IPV6_OR_MAC = re.compile(
    rf"(?<![a-z0-9])(?:{_HEX}(?::{_HEX}){{7}}|(?:{_HEX}:){{1,6}}(?::{_HEX}){{1,6}}"
    rf"|{_HEX}(?::{_HEX}){{1,6}}::|[0-9a-f]{{2}}(?::[0-9a-f]{{2}}){{5}})(?![a-z0-9])"
)


def find_emails(passage: Passage) -> Iterator[Span]:
    lower = passage.lower
    spelled = not _AT_WORDS.isdisjoint(passage.words) and not CUE_WORDS.isdisjoint(passage.words)
    if not (
        spelled or "@" in lower or "%40" in lower or "&#64;" in lower or _BRACKETED_AT.search(lower)
    ):
        return
    for at in _AT.finditer(lower):
        domain = _DOMAIN.match(lower, at.end())
        local = domain and _REVERSED_LOCAL_PART.match(passage.before(at.start(), 200)[::-1])
        if domain and local and (name := local[0][::-1].lstrip("'.-")):
            start = at.start() - len(name)
            if _is_address(name, at[0], domain[0], passage.before(start, 40)):
                yield Span(start, domain.end(), Kind.EMAIL)


def _is_address(name: str, at: str, domain: str, before: str) -> bool:
    """Tell "jo at example dot com" from "log in at example.com" and "thanks @jo.smith"."""
    if at.strip() not in ("at", "@") or at == "@":
        return _URL_USER.search(before) is None
    if name in GRAMMAR or domain.startswith("www"):
        return False
    if domain.partition(".")[0] in _PROVIDERS or " " in domain or at == " @ ":
        return True
    return not is_common(name) and (not name.isalpha() or _MAIL_CUE.search(before) is not None)


def find_hosts(passage: Passage) -> Iterator[Span]:
    lower = passage.lower
    if (lower.count(".") >= 3 and _DOTTED.search(lower)) or "dot" in passage.words:
        for match in _IPV4.finditer(lower):
            is_version = _VERSION_CUE.search(passage.before(match.start(), 20))
            if match[0] not in _NOBODYS_ADDRESSES and not is_version:
                yield Span(*match.span(), Kind.IP)
    if "::" in lower or lower.count(":") >= 5:
        for match in _IPV6_OR_MAC.finditer(lower):
            if any(map(str.isdigit, match[0])):
                yield Span(*match.span(), Kind.IP)
