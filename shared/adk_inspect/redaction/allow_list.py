"""Which parts of a tool's arguments, of its result, or of the state may be shown."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class AllowList:
    """A tree of keys. Lists are passed through, so `items.sku` reaches the sku of every item."""

    whole: bool = False
    children: Mapping[str, "AllowList"] = field(default_factory=dict)

    @classmethod
    def of(cls, paths: Iterable[str]) -> "AllowList":
        rests: dict[str, list[str]] = {}
        for path in paths:
            key, _, rest = path.partition(".")
            rests.setdefault(key, []).append(rest)
        return cls("" in rests, {key: cls.of(below) for key, below in rests.items() if key})

    def under(self, key: str) -> "AllowList":
        return self if self.whole else self.children.get(key, NOTHING)

    def at(self, state_key: str) -> "AllowList":
        """As `under`, for a state key. Listing `order` does not open the key `order.note`."""
        allowed = self
        for key in state_key.split("."):
            allowed = allowed.children.get(key, NOTHING)
        return self if self.whole else allowed


EVERYTHING = AllowList(whole=True)
NOTHING = AllowList()
