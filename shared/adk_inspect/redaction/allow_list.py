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
            if not path:
                return EVERYTHING
            key, _, rest = path.partition(".")
            rests.setdefault(key, []).append(rest)
        return cls(children={key: cls.of(below) for key, below in rests.items()})

    def under(self, key: str) -> "AllowList":
        return self if self.whole else self.children.get(key, NOTHING)

    def at(self, state_key: str) -> "AllowList":
        """As `under`, for a state key, which may have dots of its own."""
        allowed = self
        for key in state_key.split("."):
            allowed = allowed.under(key)
        return allowed


EVERYTHING = AllowList(whole=True)
NOTHING = AllowList()
