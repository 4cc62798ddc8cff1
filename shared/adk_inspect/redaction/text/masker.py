"""Runs the finders over a text and replaces what they find."""

import copy
import re
from collections.abc import Mapping

from adk_inspect.redaction.text import (
    addresses,
    codes,
    credentials,
    dates,
    fields,
    names,
    network,
    numbers,
)
from adk_inspect.redaction.text.finders import Finders
from adk_inspect.redaction.text.known import KnownValues
from adk_inspect.redaction.text.passage import Passage
from adk_inspect.redaction.text.patterns import OperatorPattern
from adk_inspect.redaction.text.spans import NUMBER, Kind, Span, masked_number, render

_WITHHELD = "[redacted]"
_MOST_REMEMBERED = 4096
_LONGEST_REMEMBERED = 200
_PRICE_OR_COUNT = re.compile(r"[0-9]{1,2}|[0-9]{1,5}\.[0-9]{1,2}")
_ALL = Finders(
    *addresses.FINDERS,
    *codes.FINDERS,
    *credentials.FINDERS,
    *dates.FINDERS,
    *fields.FINDERS,
    *names.FINDERS,
    *network.FINDERS,
    *numbers.FINDERS,
)
_SECRETS = Finders(*credentials.FINDERS, *fields.FINDERS)


def mask_secrets(text: str, known: KnownValues | None = None) -> str:
    """`text` with its passwords, keys and tokens masked, and its personal data left as it is."""
    if known and known.is_incomplete and text:
        return _WITHHELD
    passage = Passage(text)
    found = [*_SECRETS.find(passage), *(known.index.find(passage) if known else ())]
    return render(text, passage.as_typed([span for span in found if span.mask is Kind.SECRET]))


class Masker:
    """Hides personal data and secrets in text. Build one per process; threads may share it.

    `patterns` maps a label to an RE2 expression, whose matches become `[LABEL]`.
    """

    def __init__(self, patterns: Mapping[str, str] | None = None) -> None:
        self._patterns = [OperatorPattern(*entry) for entry in (patterns or {}).items()]
        self._known: KnownValues | None = None
        self._masked: dict[tuple[str, str, int], str] = {}

    def knowing(self, known: KnownValues) -> "Masker":
        """A masker for one request, which also hides the `known` values wherever they stand."""
        masker = copy.copy(self)
        masker._known, masker._masked = known, {}
        return masker

    def mask(self, text: str) -> str:
        """`text` with its personal values masked, and otherwise exactly as it was."""
        return self.mask_field("", text)

    def mask_field(self, key: str, value: str) -> str:
        """Like `mask`, with the key that `value` is stored under as its label."""
        if self._known is None or len(value) > _LONGEST_REMEMBERED:
            return self._mask_field(key, value)
        # Values repeat within a conversation. What is learnt later may change their masks.
        field = (key, value, self._known.revision)
        masked = self._masked.get(field)
        if masked is None:
            if len(self._masked) >= _MOST_REMEMBERED:
                self._masked.clear()
            masked = self._masked[field] = self._mask_field(key, value)
        return masked

    def _mask_field(self, key: str, value: str) -> str:
        if self._known is not None and self._known.is_incomplete and value:
            return _WITHHELD
        kind = fields.kind_of_value(key, value) if key else None
        if key and not self._patterns:  # short ways to the same result, for the commonest fields
            if kind is None:
                if _PRICE_OR_COUNT.fullmatch(value):
                    return value
            elif kind is not NUMBER:
                return kind.value
            elif len(value) < 16 and value.lstrip("#").isalnum():
                return masked_number(value)
        return self._mask(value, key, [Span(0, len(value), kind)] if kind else [])

    def _mask(self, text: str, key: str, spans: list[Span]) -> str:
        passage = Passage(text, key)
        found = _ALL.find(passage)
        if self._known is not None:
            found += self._known.index.find(passage)
        for pattern in self._patterns:
            spans += pattern.find(text)
            if passage.text != text:
                found += pattern.find(passage.text)
        return render(text, spans + passage.as_typed(found)) if found or spans else text
