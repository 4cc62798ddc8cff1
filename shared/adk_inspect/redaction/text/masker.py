"""Runs every finder over a text and replaces what they find."""

import copy
from collections.abc import Mapping

from adk_inspect.redaction.text import (
    addresses,
    credentials,
    dates,
    fields,
    names,
    network,
    numbers,
)
from adk_inspect.redaction.text.known import KnownValues
from adk_inspect.redaction.text.passage import Passage
from adk_inspect.redaction.text.patterns import OperatorPattern
from adk_inspect.redaction.text.spans import Span, render

_WITHHELD = "[redacted]"
# Without one of these words or a long token, plain prose can hold nothing but names.
_CUE_WORDS = frozenset().union(
    *(finder.CUE_WORDS for finder in (addresses, credentials, dates, network, numbers))
)


def _find(passage: Passage) -> list[Span]:
    found = [*names.find_names(passage)]
    has_cue = not _CUE_WORDS.isdisjoint(passage.words)
    if passage.is_prose and not has_cue and not credentials.has_long_token(passage):
        return found
    found += network.find_emails(passage)
    found += credentials.find_secrets(passage)
    found += fields.find_fields(passage)
    if has_cue or passage.has_digit:
        found += dates.find_birth_dates(passage)
        found += addresses.find_addresses(passage)
        found += numbers.find_numbers_in_letters(passage)
    if passage.has_digit:
        found += network.find_hosts(passage)
        found += numbers.find_numbers(passage)
    return found


class Masker:
    """Hides personal data and secrets in text. Build one per process; threads may share it.

    `patterns` maps a label to an RE2 expression, whose matches become `[LABEL]`.
    """

    def __init__(self, patterns: Mapping[str, str] | None = None) -> None:
        self._patterns = [OperatorPattern(*entry) for entry in (patterns or {}).items()]
        self._known: tuple[KnownValues, ...] = ()

    def knowing(self, known: KnownValues) -> "Masker":
        """A masker for one request, which also hides the `known` values wherever they stand."""
        masker = copy.copy(self)
        masker._known = (*self._known, known)
        return masker

    def mask(self, text: str) -> str:
        """`text` with its personal values masked, and otherwise exactly as it was."""
        return self._mask(text, Passage(text), [])

    def mask_field(self, key: str, value: str) -> str:
        """Like `mask`, with the key that `value` is stored under as its label."""
        kind = fields.kind_of_value(key, value)
        return self._mask(value, Passage(value, key), [Span(0, len(value), kind)] if kind else [])

    def _mask(self, text: str, passage: Passage, spans: list[Span]) -> str:
        found = _find(passage)
        for known in self._known:
            if known.is_incomplete and text:
                return _WITHHELD
            found += known.index.find(passage)
        for pattern in self._patterns:
            spans += pattern.find(text)
            if passage.text != text:
                found += pattern.find(passage.text)
        if not (found or spans):
            return text
        return render(text, spans + passage.as_typed([s for s in found if s.end > s.start]))
