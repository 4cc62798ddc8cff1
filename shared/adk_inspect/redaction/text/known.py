"""Values that a conversation's own data shows to be personal."""

from collections.abc import Iterable
from typing import Literal

from adk_inspect.redaction.text.keys import DEFAULT_IDENTITY_KEYS, plain_key


class KnownValues:
    def __init__(self, keys: Iterable[str] = DEFAULT_IDENTITY_KEYS) -> None:
        self._keys = {plain_key(key) for key in keys}
        self.values: dict[str, str] = {}

    def add(self, kind: Literal["name", "address", "id"], value: str) -> None:
        if len(value) > 4:
            self.values[value] = "****" + value[-4:] if kind == "id" else f"[{kind.upper()}]"

    def gather(self, value: object) -> None:
        if isinstance(value, dict):
            for key, item in value.items():
                if isinstance(item, str) and (plain := plain_key(str(key))) in self._keys:
                    self.add(
                        "id" if "id" in plain else "name" if "name" in plain else "address", item
                    )
