"""Runs the finders over a text and replaces what they find."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import blake2b
from itertools import starmap

from adk_inspect.common.masking import check_language, compile_pattern
from adk_inspect.redaction.text import fields, rules, words
from adk_inspect.redaction.text.canonical import canonical, quotable_parts
from adk_inspect.redaction.text.keys import LONGEST_KEY
from adk_inspect.redaction.text.known import Finds, KnownValues
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.lexicon import english, lexicon_of
from adk_inspect.redaction.text.passage import NOT_SPEECH, Passage, read
from adk_inspect.redaction.text.spans import NUMBER, Kind, Span, merged, written

Part = tuple[int, int]
_MOST_REMEMBERED, _LONGEST_REMEMBERED, _MOST_SPANS = 4096, 200, 16
_PRICE_COUNT_OR_TIME = lazy_regex(r"[0-9]{1,2}(?::[0-9]{2}){0,2}|[0-9]{1,5}\.[0-9]{1,2}")
_NAME_PART = lazy_regex(r"[^\s,._/]+")
_SURROGATE = lazy_regex("[\ud800-\udfff]")


def mask_secrets(text: str, known: KnownValues | None = None, part: Part | None = None) -> str:
    """`text` with its passwords, keys and tokens masked, and its personal data left as it is."""
    passage = Passage(text, english())
    found = [*rules.SECRETS.find(passage), *(known.index.find(passage) if known else ())]
    secrets = passage.as_typed([span for span in found if span.mask is Kind.SECRET])
    return _replaced(text, merged(secrets), lambda mask, _: mask, part)


class Masker:
    """Hides personal data and secrets in text. Build one per app; threads may share it.

    `patterns` maps a label to an RE2 expression, whose matches become `[LABEL]`. The names and the
    introductions of `languages` count even in a text that does not show itself to be in them.
    """

    def __init__(
        self, patterns: Mapping[str, str] | None = None, languages: Iterable[str] = ()
    ) -> None:
        entries = (patterns or {}).items()
        self._patterns = [(compile_pattern(*entry), f"[{entry[0].upper()}]") for entry in entries]
        self._languages = frozenset(languages)
        for code in self._languages:
            check_language(code)
        self._rules = object()  # tells the finds of this masker and its copies from another's
        self._known = KnownValues()
        self._is_strict = False
        self._tag: Callable[[str], str] | None = None
        self._masked: dict[tuple[str, str, int, bool], str] = {}
        self._room = 0  # the masker that requests share remembers nothing

    def knowing(
        self, known: KnownValues, *, strict: bool = False, tag: Callable[[str], str] | None = None
    ) -> "Masker":
        """A masker for one request, which also hides the `known` values wherever they stand.

        A `strict` one also hides less usual words and typos, as any does while `known` is
        incomplete. `tag` turns a value's canonical form into the tag that its mask carries.
        """
        masker = copy.copy(self)
        masker._known, masker._is_strict, masker._tag = known, strict, tag
        masker._masked, masker._room = {}, _MOST_REMEMBERED
        return masker

    def mask(self, text: str, part: Part | None = None) -> str:
        """`text` with its personal values masked, and otherwise exactly as it was.

        A `part` of it is masked as it is within the whole.
        """
        if part:
            return _replaced(text, self._find("", text), self._written, part)
        return self.mask_field("", text)

    def mask_key(self, key: str) -> str:
        """Like `mask`, for a map key, a file name or an id, in a programmer's words."""
        return self.mask_field(NOT_SPEECH, key)

    def mask_field(self, key: str, value: str) -> str:
        """Like `mask`, with the key that `value` is stored under as its label."""
        # Values repeat within a conversation. What is learnt later may change their masks.
        field = (key, value, self._known.revision, self._known.is_incomplete)
        if (masked := self._masked.get(field)) is None:
            masked = _replaced(value, self._find(key, value), self._written)
            if len(value) <= _LONGEST_REMEMBERED and len(self._masked) < self._room:
                self._masked[field] = masked
        return masked

    def spans(self, key: str, text: str) -> list[Span]:
        """What `mask_field` hides, in order."""
        return [*self._find(key, text)]

    def values(self, key: str, text: str) -> set[str]:
        """The canonical forms of what `mask_field` hides and of its parts, except secrets."""
        spans, born = self._find(key, text), self._known.index.birth_dates
        hidden = [(mask, text[start:end]) for start, end, mask in spans if mask != Kind.SECRET]
        wholes = {canonical(mask, value, born) for mask, value in hidden}
        return wholes.union(*starmap(quotable_parts, hidden))

    def is_plain_name(self, name: str) -> bool:
        """Whether a code or a name that anyone could have made up holds only harmless words."""
        spaced = words.words_of_code(name)
        lower = " ".join(
            word if len(word) < 5 and word.isupper() else word.lower() for word in spaced.split()
        )

        def is_plain(languages: frozenset[str]) -> bool:
            texts = {name, lower}
            return not any(self._find(NOT_SPEECH, t, t == lower, languages) for t in texts)

        # A code is too short to show its language, so a phrase may be in one of the app's.
        hinted = self._languages - {"en"} if " " in spaced else None
        return bool(spaced) and (is_plain(frozenset()) or bool(hinted and is_plain(hinted)))

    def knows(self, name: str) -> bool:
        """Whether an id or a name holds a known value, or a key or token."""
        return self._known.holds(name) or (len(name) > 19 and mask_secrets(name) != name)

    def _find(
        self, key: str, text: str, strict: bool = False, languages: frozenset[str] = frozenset()
    ) -> list[Span]:
        key = key[-LONGEST_KEY:]
        kind = fields.kind_of_value(key, text) if key else None
        if key and not self._patterns:  # most fields are decided by their key or their shape
            if kind and (kind is not NUMBER or (text.isdigit() and text.isascii())):
                return [Span(0, len(text), kind)]
            if not kind and _PRICE_COUNT_OR_TIME.fullmatch(text):
                return []
        known = self._known
        strict = strict or self._is_strict or known.is_incomplete
        languages = known.languages | languages if languages else known.languages
        digest = blake2b(f"{len(key)} {key}{text}".encode(errors="surrogatepass"), digest_size=16)
        before = known.finds.get(which := (digest.digest(), strict, languages, self._rules))
        if before and before.revision == known.revision:
            return before.in_all
        passage = read(text, lexicon_of(languages, self._languages), key, strict)
        by_rules = before.by_rules if before else rules.ALL.find(passage)
        found = by_rules + known.index.find(passage)
        if passage.text != text:
            found += self._matches(passage.text)
        found += words.hidden_words(passage, found, known.vouched)
        spans = [*passage.as_typed(found), *self._matches(text)]
        spans = merged([*spans, Span(0, len(text), kind)] if kind else spans)
        if len(found) <= _MOST_SPANS and (before or len(known.finds) < self._room):
            known.finds[which] = Finds(by_rules, known.revision, spans)
        return spans

    def _matches(self, text: str) -> Iterator[Span]:
        for pattern, mask in self._patterns:  # RE2 reads UTF-8, which cannot hold surrogates
            matches = pattern.finditer(_SURROGATE.sub("\ufffd", text))
            yield from (Span(match.start(), match.end(), mask) for match in matches)

    def _written(self, mask: str, value: str) -> str:
        tag, born = None if mask is Kind.SECRET else self._tag, self._known.index.birth_dates
        if tag and mask is Kind.NAME:  # so that a part reads the same alone and in a full name
            parts = _NAME_PART.findall(value) or [value]
            return " ".join(written(mask, part, tag(canonical(mask, part))) for part in parts)
        return written(mask, value, tag(canonical(mask, value, born)) if tag else "")


def _replaced(
    text: str, spans: list[Span], write: Callable[[str, str], str], part: Part | None = None
) -> str:
    pieces: list[str] = []
    position, last = part or (0, len(text))
    for start, end, mask in spans:
        if start < last and end > position:
            pieces += text[position:start], write(mask, text[start:end])
            position = end
    return "".join(pieces) + text[position:last]
