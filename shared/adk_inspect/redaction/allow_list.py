"""Which parts of a tool's arguments, of its result, or of the state may be shown."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce

from adk_inspect.adk.results import below_text

ANY_KEY = "*"


@dataclass(frozen=True, slots=True)
class AllowList:
    """A tree of keys. Lists are passed through, so `items.sku` reaches the sku of every item."""

    whole: bool = False
    children: Mapping[str, "AllowList"] = field(default_factory=dict)
    others: "AllowList | None" = None  # for any key that is not among the children

    @classmethod
    def of(cls, paths: Iterable[str]) -> "AllowList":
        rests: dict[str, list[str]] = {}
        for path in paths:
            key, _, rest = path.partition(".")
            rests.setdefault(key, []).append(rest)
        of_any = rests.pop(ANY_KEY, [])
        children = {key: cls.of(below + of_any) for key, below in rests.items() if key}
        return cls("" in rests, children, cls.of(of_any) if of_any else None)

    def under(self, key: str) -> "AllowList":
        return self if self.whole else self.children.get(key, self.others or NOTHING)

    def at(self, state_key: str) -> "AllowList":
        """As `under`, for a state key. Listing `order` does not open the key `order.note`."""
        allowed = self
        for key in state_key.split("."):
            allowed = allowed.children.get(key, allowed.others or NOTHING)
        return self if self.whole else allowed

    def texts(self, data: object) -> Iterator[tuple[str, str]]:
        """The strings in `data` that it shows, each with its key."""
        pending = [("", data, self)]
        while pending:
            key, value, allowed = pending.pop()
            value = value if allowed.whole else below_text(value)
            if isinstance(value, dict):
                below = ((name, item, allowed.under(name)) for name, item in value.items())
                pending += (entry for entry in below if entry[2] is not NOTHING)
            elif isinstance(value, list):
                pending += ((key, item, allowed) for item in value)
            elif isinstance(value, str) and allowed.whole:
                yield key, value

    def reaches(self, path: str) -> bool:
        """Whether it shows anything at or below that path."""
        return reduce(AllowList.under, path.split("."), self) is not NOTHING

    def names(self, state_key: str) -> bool:
        """Whether the operator spelt this key out, so that it cannot be a customer's data."""
        first, _, rest = state_key.partition(".")
        return first in self.children and (not rest or self.children[first].names(rest))


EVERYTHING = AllowList(whole=True)
NOTHING = AllowList()
