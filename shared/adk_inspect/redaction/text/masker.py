"""The masker."""

import copy
import re
from collections.abc import Mapping

import re2

from adk_inspect.redaction.text.keys import is_secret_key, plain_key
from adk_inspect.redaction.text.known import KnownValues

_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w.-]{1,200}\w")
_NUMBER = re.compile(r"\b(?:[A-Z]{2,5}-)?\d{3,}(\d{4})\b")


class Masker:
    def __init__(self, patterns: Mapping[str, str] | None = None) -> None:
        self._patterns = []
        self._known = KnownValues()
        for label, pattern in (patterns or {}).items():
            try:
                compiled = re2.compile(pattern)
            except re2.error:
                raise ValueError(f"pattern {label} is not an RE2 expression") from None
            if compiled.search(""):
                raise ValueError(f"pattern {label} matches the empty string")
            self._patterns.append((f"[{label.upper()}]", compiled))

    def knowing(self, known: KnownValues) -> "Masker":
        masker = copy.copy(self)
        masker._known = known
        return masker

    def mask(self, text: str) -> str:
        for mask, pattern in self._patterns:
            text = pattern.sub(mask, text.encode(errors="replace").decode())
        for value, mask in self._known.values.items():
            text = text.replace(value, mask)
        return _NUMBER.sub(r"****\1", _EMAIL.sub("[EMAIL]", text))

    def mask_field(self, key: str, value: str) -> str:
        if is_secret_key(key):
            return "[SECRET]"
        if plain_key(key) == "orderid":
            return "****" + (value[-4:] if len(value) > 4 else "")
        return self.mask(value)
