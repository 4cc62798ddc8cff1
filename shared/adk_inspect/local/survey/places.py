"""The places that tools and state have held values in, and which of them are safe to list."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from adk_inspect.local.survey.keys import describes_goods_too, is_ordinary
from adk_inspect.redaction.allow_list import ANY_KEY, NOTHING, AllowList

WHOLE_ANSWERS = ("result", "content.text")  # where ADK and MCP put the text that a tool returns
_WRAPPERS = ("", "content", *WHOLE_ANSWERS)
_MOSTLY = 4  # the masker misses some, so one value in this many is enough to keep a path back
_FEW_KEYS, _MANY_KEYS = 6, 20


class Suggestion(NamedTuple):
    path: str
    objection: str | None  # None if it is safe to list


class Suggestions(NamedTuple):
    """For one allow-list."""

    paths: list[Suggestion]
    unprinted: dict[str, int]  # a map's path, and how many of its keys may be customers' data

    @property
    def safe(self) -> list[str]:
        return [path for path, objection in self.paths if not objection]


@dataclass
class Place:
    """All that was seen at one path. A path passes through lists, and ids as keys are one `*`."""

    children: dict[str, "Place"] = field(default_factory=dict)
    customers: set[str] = field(default_factory=set)
    doubted_for: set[str] = field(default_factory=set)  # in whose sessions its key was like data
    types: set[type] = field(default_factory=set)
    objection: str | None = None  # to it and to all below it
    is_person: bool = False  # it is a map about one
    maps: int = 0
    entries: int = 0  # in all of those maps
    values: int = 0
    personal: int = 0
    prose: int = 0
    phrases: dict[int, set[str]] = field(default_factory=dict)  # short ones, and whose they were
    failures: int = 0  # values that say why a call failed

    def fields(self, *, is_root: bool) -> dict[str, "Place"]:
        """The children whose keys a programmer chose, as far as the sample can tell."""
        found = {key: child for key, child in self.children.items() if not child.is_doubted}
        by_id = found.pop(ANY_KEY, None)
        private = {key for key, child in self.children.items() if len(child.customers) == 1}
        private.discard(ANY_KEY)
        with_own_keys = {who for key in private for who in self.children[key].customers}
        differ_by_customer = len(with_own_keys) > max(2, len(self.customers) / 2)
        all_alike = len({kind for child in found.values() for kind in child.types}) == 1
        is_index = all_alike and not is_root and not any(map(is_ordinary, found))
        if differ_by_customer or is_index:
            found = {key: child for key, child in found.items() if key not in private}
        # A path with * also reaches into the keys beside the ids.
        if by_id and all(key == "error" for key in self.children.keys() - {ANY_KEY}):
            found[ANY_KEY] = by_id
        return found

    @property
    def is_doubted(self) -> bool:
        """Mr Price's name masks the key `price` in his sessions, and in nobody else's."""
        return bool(self.doubted_for) and len(self.customers - self.doubted_for) < 2

    @property
    def objection_to_values(self) -> str | None:
        judged = self.values - self.failures
        if self.personal and self.personal * _MOSTLY >= judged:
            return f"{self.personal} of {judged} values hold personal data"
        own = [who for who in self.phrases.values() if len(who) == 1]
        prose = self.prose + len(own) * (len(set[str]().union(*own)) > 2)
        return "it holds free text" if prose and prose * _MOSTLY >= judged else None

    def is_harmless(self, parent: "Place") -> bool:
        """Whether all of it may be shown, also under the keys that the sample met only once."""
        if self.objection or self.objection_to_values or self.is_person:
            return False
        if self.is_open:
            return self._is_harmless_together(parent)
        if dict in self.types and len(self.fields(is_root=False)) * 2 <= len(self.children):
            return False  # its keys are mostly data, or none is known
        return all(c.is_harmless(self) and not c.is_doubted for c in self.children.values())

    @property
    def is_open(self) -> bool:
        """Whether its keys are no fixed set, as with products' options, or products by name."""
        keys = self.children.keys() - {"error"}
        is_sparse = len(keys) > _FEW_KEYS and self.entries * 2 <= self.maps * len(keys)
        is_table = sum(" " in key or key.istitle() for key in keys) > _MANY_KEYS
        is_flat = all(dict not in self.children[key].types for key in keys)
        return is_flat and (is_sparse or is_table)

    def _is_harmless_together(self, parent: "Place") -> bool:
        children = self.children
        is_a_things = parent is not self and not any(c.objection for c in parent.children.values())
        if any(
            c.objection and not (is_a_things and describes_goods_too(key))
            for key, c in children.items()
        ):
            return False
        plain = [c for key, c in children.items() if is_ordinary(key) and not c.objection_to_values]
        return (len(children) - len(plain)) * _MOSTLY <= len(children) + _FEW_KEYS


def suggestions(root: Place, listed: AllowList) -> Suggestions:
    """What the list does not show yet."""
    unprinted: dict[str, int] = {}

    def below(place: Place, path: str, allowed: AllowList) -> Iterator[Suggestion]:
        if path in _WRAPPERS and place.is_open and place.is_harmless(place):
            if not allowed.under(ANY_KEY).whole:
                yield Suggestion(f"{path}.{ANY_KEY}".removeprefix("."), None)
            return
        fields = place.fields(is_root=place is root)
        if others := len(place.children) - len(fields):
            unprinted[path] = others
        for key, child in sorted(fields.items()):
            if not allowed.under(key).whole:
                yield from at(child, place, f"{path}.{key}".removeprefix("."), allowed.under(key))

    def at(place: Place, parent: Place, path: str, allowed: AllowList) -> Iterator[Suggestion]:
        # A tool that was only seen to fail may give a whole object when it succeeds.
        only_failed = path in WHOLE_ANSWERS and 0 < place.failures == place.values
        if place.objection:
            yield Suggestion(path, place.objection)
        elif dict in place.types or (only_failed and place.children):
            is_free = path not in _WRAPPERS and allowed is NOTHING
            if is_free and _leaves(place) > 1 and place.is_harmless(parent):
                yield Suggestion(path, None)
                return
            if place.values > place.failures:
                yield Suggestion(path, "it can hold an object, which this would show whole")
            yield from below(place, path, allowed)
        elif place.values:
            yield Suggestion(path, objection := place.objection_to_values)
            yield from below(place, path, allowed) if objection else ()

    return Suggestions([*below(root, "", listed)], unprinted)


def _leaves(place: Place) -> int:
    return sum(map(_leaves, place.children.values())) or 1
