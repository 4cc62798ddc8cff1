"""The places that tools and state have held values in, and which of them are safe to list."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from adk_inspect.adk.events import REQUEST_CONFIRMATION, REQUEST_CREDENTIAL, Event, Gap
from adk_inspect.adk.payloads import unpacked
from adk_inspect.adk.results import below_text
from adk_inspect.config import Config
from adk_inspect.ledger.effects import Effect, guess_effect
from adk_inspect.local.survey.keys import is_ordinary, is_personal, looks_like_field
from adk_inspect.local.survey.sample import SampledSession
from adk_inspect.redaction.allow_list import AllowList
from adk_inspect.redaction.credentials import is_credential
from adk_inspect.redaction.text import DEFAULT_IDENTITY_KEYS
from adk_inspect.redaction.text.slots import Slot, Within, slots_of, wanted_keys

ToolSetting = Literal["show_args", "show_result"]
TOOL_SETTINGS: tuple[ToolSetting, ...] = ("show_args", "show_result")
_DEEPEST = 12  # maps and lists inside each other
_MOST_KEYS = 200  # a map with more is a table of data
_MOST_MASKED = 500_000  # characters of one session
_WHOLE_ANSWERS = ("result", "content.text")  # where ADK and MCP put the text that a tool returns
_OBJECT_AS_TEXT = re.compile(r"\s*(\[\s*)*\{")  # such as JSON that was cut short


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
class _Place:
    """All that was seen at one path. A path passes through lists."""

    children: dict[str, "_Place"] = field(default_factory=dict)
    customers: set[str] = field(default_factory=set)
    doubted_for: set[str] = field(default_factory=set)  # in whose sessions its key was like data
    types: set[type] = field(default_factory=set)
    objection: str | None = None  # to it and to all below it
    values: int = 0
    masked: int = 0
    failures: int = 0  # values that are a failure in words, which the child `error` has too

    def fields(self, *, is_root: bool) -> dict[str, "_Place"]:
        """The children whose keys a programmer chose, as far as the sample can tell."""
        # Mr Price's name masks the key `price` in his sessions, and in nobody else's.
        found = {
            key: child
            for key, child in self.children.items()
            if not child.doubted_for or len(child.customers - child.doubted_for) > 1
        }
        private = {key for key, child in self.children.items() if len(child.customers) == 1}
        with_own_keys = {who for key in private for who in self.children[key].customers}
        differ_by_customer = len(with_own_keys) > max(2, len(self.customers) / 2)
        all_alike = len({kind for child in found.values() for kind in child.types}) == 1
        is_index = all_alike and not is_root and not any(map(is_ordinary, found))
        if differ_by_customer or is_index:
            return {key: child for key, child in found.items() if key not in private}
        return found

    def objection_to_value(self) -> str | None:
        if dict in self.types:
            return "it can hold an object, which this would show whole"
        if self.masked:
            return f"the masker changed {self.masked} of {self.values} values"
        return None if self.values else "the sample has no value to judge it by"


class Survey:
    """What one app's sampled sessions have shown."""

    def __init__(self, config: Config) -> None:
        self._identity_keys = wanted_keys((*DEFAULT_IDENTITY_KEYS, *config.redaction.identity_keys))
        self._state = _Place()
        self._tools: dict[str, dict[ToolSetting, _Place]] = defaultdict(
            lambda: {setting: _Place() for setting in TOOL_SETTINGS}
        )
        self._printable_tools: set[str] = set()
        self._readers: set[str] = set()
        self.sessions = 0
        self.customers: set[str] = set()
        self.lacks_time_zone = False

    @property
    def tools(self) -> list[str]:
        return sorted(self._printable_tools)

    @property
    def unprinted_tools(self) -> int:
        return len(self._tools) - len(self._printable_tools)

    def effect(self, tool: str) -> Effect:
        """A workflow's node that gives the answer changes nothing, even if it is named `reply`."""
        return "read" if tool in self._readers else guess_effect(tool)

    def of_state(self, listed: tuple[str, ...] = ()) -> Suggestions:
        return _suggestions(self._state, AllowList.of(listed))

    def of_tool(self, tool: str, setting: ToolSetting, listed: tuple[str, ...] = ()) -> Suggestions:
        found = _suggestions(self._tools[tool][setting], AllowList.of(listed))
        # What `get_diagnosis` returns as bare text has the tool's name for its key.
        (slot,) = slots_of([tool], Within.UNKNOWN, self._identity_keys)
        if self.effect(tool) == "read" and is_personal(slot, holds_map=False):
            for number, (path, objection) in enumerate(found.paths):
                if path in _WHOLE_ANSWERS and not objection:
                    found.paths[number] = Suggestion(path, "the tool's name is a personal key")
        return found

    def add(self, session: SampledSession) -> None:
        self.sessions += 1
        self.customers.add(session.ref.user)
        self.lacks_time_zone |= Gap.TIME_ZONE in session.stored.gaps
        self._readers.update(tool for tool, effect in session.effects.items() if effect == "read")
        walk = _Walk(session, self._identity_keys)
        walk.state(self._state, session.stored.state)
        for event in session.events:
            if session.redactor.spent > _MOST_MASKED:
                break
            walk.state(self._state, event.state_delta or {})
            for tool, setting, data in tool_data(event):
                if session.redactor.name(tool) == tool:  # a model can make a name up
                    self._printable_tools.add(tool)
                place = self._tools[tool][setting]
                if data is not None and not is_credential("", data):
                    walk.map(place, data if isinstance(data, dict) else {"result": data})


def tool_data(event: Event) -> Iterator[tuple[str, ToolSetting, Any]]:
    """Each thing in the event that an allow-list governs, with its tool's or its node's name."""
    remote = event.remote_calls or ()
    calls = [*(call.inner or call for call in event.calls), *(call for call, _ in remote)]
    results = [*event.results, *(result for _, result in remote if result)]
    found: list[tuple[str, ToolSetting, Any]] = [(c.name, "show_args", c.args) for c in calls]
    found += [(result.name, "show_result", result.response) for result in results]
    if event.step:
        found.append((event.step.name, "show_result", event.step.output))
    return (item for item in found if item[0] not in (REQUEST_CONFIRMATION, REQUEST_CREDENTIAL))


class _Walk:
    """Notes one session's data, judged by a redactor that knows that session."""

    def __init__(self, session: SampledSession, identity_keys: frozenset[str]) -> None:
        self._customer, self._redactor = session.ref.user, session.redactor
        self._identity_keys = identity_keys

    def state(self, place: _Place, values: Mapping[str, Any]) -> None:
        """The key `cart.size` has the same path as `size` in the map `cart`, so it is judged so."""
        plain = {}
        for key, value in values.items():
            if key.startswith("temp:"):
                continue
            if "." in key and self._redactor.key(key) == key:
                for part in reversed(key.split(".")):
                    value = {part: value}
                self.map(place, value)
            else:
                plain[key] = value
        self.map(place, plain)

    def map(
        self,
        place: _Place,
        values: Mapping[str, Any],
        within: Within = Within.UNKNOWN,
        depth: int = 0,
    ) -> None:
        place.customers.add(self._customer)
        slots = slots_of(values, within, self._identity_keys)
        for slot, (key, value) in zip(slots, values.items(), strict=True):
            child = place.children.get(key) or place.children.setdefault(key, _Place())
            child.customers.add(self._customer)
            is_shaped = looks_like_field(key)
            if not is_shaped or len(values) > _MOST_KEYS or self._redactor.key(key) != key:
                child.doubted_for.add(self._customer)
            if is_shaped:
                self._value(child, slot, value, depth + 1)

    def _value(self, place: _Place, slot: Slot, value: object, depth: int) -> None:
        value = unpacked(value)
        if place.objection:
            return
        if is_credential(slot.key, value):
            place.objection = "it is a credential"
        elif depth > _DEEPEST:
            place.objection = "it is nested too deeply"
        elif isinstance(value, list):
            for item in value:
                self._value(place, slot, item, depth + 1)
        elif is_personal(slot, holds_map=isinstance(value, dict | None)):
            place.objection = "its key is personal"
        elif isinstance(value, dict):
            place.types.add(dict)
            self.map(place, value, slot.inner, depth)
        elif value not in (None, ""):
            is_object = isinstance(value, str) and _OBJECT_AS_TEXT.match(value)
            place.types.add(dict if is_object else type(value))
            place.values += 1
            place.masked += self._redactor.scalar(slot.key, value) != value
            if slot.key != "error" and isinstance(failure := below_text(value), dict):
                place.failures += 1
                self.map(place, failure, slot.inner, depth)


def _suggestions(root: _Place, listed: AllowList) -> Suggestions:
    """What the list does not show yet."""
    found = Suggestions([], {})

    def visit(place: _Place, path: str, allowed: AllowList) -> None:
        fields = place.fields(is_root=place is root)
        if unprinted := len(place.children) - len(fields):
            found.unprinted[path] = unprinted
        for key, child in sorted(fields.items()):
            below, allowed_below = f"{path}.{key}".removeprefix("."), allowed.under(key)
            if allowed_below.whole:
                continue
            if child.objection:
                found.paths.append(Suggestion(below, child.objection))
                continue
            # A tool that was only seen to fail may give a whole object when it succeeds.
            only_failed = below in _WHOLE_ANSWERS and 0 < child.failures == child.values
            has_parts = dict in child.types or only_failed
            if not has_parts or child.values > child.failures:
                found.paths.append(Suggestion(below, child.objection_to_value()))
            if has_parts:
                visit(child, below, allowed_below)

    visit(root, "", listed)
    return found
