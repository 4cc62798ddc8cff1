"""Walks through sampled sessions, and notes what each tool and the state hold where."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from adk_inspect.adk.events import REQUEST_CONFIRMATION, REQUEST_CREDENTIAL, Event, Gap
from adk_inspect.adk.payloads import unpacked
from adk_inspect.adk.results import below_text
from adk_inspect.config import Config
from adk_inspect.ledger.effects import Effect, guess_effect
from adk_inspect.local.survey.keys import (
    holds_notes,
    holds_reason,
    holds_town,
    is_about_person,
    is_personal,
    looks_like_field,
    tells_standing,
)
from adk_inspect.local.survey.places import (
    WHOLE_ANSWERS,
    Place,
    Suggestion,
    Suggestions,
    suggestions,
)
from adk_inspect.local.survey.sample import SampledSession
from adk_inspect.redaction.allow_list import ANY_KEY, AllowList
from adk_inspect.redaction.credentials import is_credential
from adk_inspect.redaction.text.cues import GRAMMAR
from adk_inspect.redaction.text.slots import Slot, Within, slots_of, wanted_keys

ToolSetting = Literal["show_args", "show_result"]
TOOL_SETTINGS: tuple[ToolSetting, ...] = ("show_args", "show_result")
_DEEPEST = 12  # maps and lists inside each other
_MOST_KEYS = 200  # a map with more is a table of data
_MOST_MASKED = 500_000  # characters of one session
_LONGEST_LABEL = 12  # words; a longer value is free text
_OBJECT_AS_TEXT = re.compile(r"\s*(\[\s*)*\{")  # such as JSON that was cut short
_DESCRIBES_A_PERSON = re.compile(r"\[(?!ID\]|WORD\])[A-Z][A-Z\d_ -]*\]")  # a mask, but not an id's
_FIRST_PERSON = re.compile(r"\b(?:my|me|our)\b|\bI(?: [a-z]|'\w)|^My [a-z]")
_LINKS = {"and", "of", "with", "for", "in", "to"}  # as in the name of a product
_WORD = re.compile(r"[^\W\d_]{2,}")


class Survey:
    """What one app's sampled sessions have shown."""

    def __init__(self, config: Config) -> None:
        self._identity_keys = wanted_keys(config.redaction.identity_keys)
        self._state = Place()
        self._tools: dict[str, dict[ToolSetting, Place]] = defaultdict(
            lambda: {setting: Place() for setting in TOOL_SETTINGS}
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
        return suggestions(self._state, AllowList.of(listed))

    def of_tool(self, tool: str, setting: ToolSetting, listed: tuple[str, ...] = ()) -> Suggestions:
        place = self._tools[tool][setting]
        found = suggestions(place, AllowList.of(listed))
        # What `get_diagnosis` returns as bare text has the tool's name for its key.
        (slot,) = slots_of([re.sub(r"_by_.*", "", tool)], Within.UNKNOWN, self._identity_keys)
        is_private = is_personal(slot, holds_map=False) or holds_notes(slot.key)
        if self.effect(tool) == "read" and is_private:
            for number, (path, objection) in enumerate(found.paths):
                if path in WHOLE_ANSWERS and not objection:
                    found.paths[number] = Suggestion(path, "the tool's name is a personal key")
        if setting == "show_result" and place.children:
            # A tool that never failed in the sample will fail one day.
            error = "result.error" if "result" in place.children else "error"
            judged = AllowList.of([*listed, *found.safe])
            is_met = any(f"{path}.".startswith(f"{error}.") for path, _ in found.paths)
            if not (is_met or judged.reaches(error)):
                found.paths.append(Suggestion(error, None))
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
                    place.is_person = setting == "show_result" and is_about_person(tool)
                    walk.is_profile = place.is_person
                    walk.has_failed = setting == "show_result" and (event, tool) in session.failed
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
        self.is_profile = False  # the data at hand is from a lookup of a person
        self.has_failed = False  # the data at hand is a failed call's result

    def state(self, place: Place, values: Mapping[str, Any]) -> None:
        """The key `cart.size` has the same path as `size` in the map `cart`, so it is judged so."""
        plain, self.has_failed, self.is_profile = {}, False, False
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
        place: Place,
        values: Mapping[str, Any],
        within: Within = Within.UNKNOWN,
        depth: int = 0,
    ) -> None:
        place.customers.add(self._customer)
        place.maps += 1
        place.entries += len(values)
        slots = slots_of(values, within, self._identity_keys)
        for slot, (key, value) in zip(slots, values.items(), strict=True):
            shown = self._redactor.key(key)
            is_field = looks_like_field(key)
            is_numbered = "****" in shown or (not is_field and any(map(str.isdigit, key)))
            if is_id := is_numbered and " " not in key and not _DESCRIBES_A_PERSON.search(shown):
                key, slot = ANY_KEY, Slot("", None, within)
            child = place.children.get(key) or place.children.setdefault(key, Place())
            child.customers.add(self._customer)
            if not is_id and (not is_field or len(values) > _MOST_KEYS or shown != key):
                child.doubted_for.add(self._customer)
            is_own = self.is_profile and place.is_person
            child.is_person |= is_own and key in ("result", "data")
            if is_id or is_field:
                self._value(child, slot, value, depth + 1)
            is_trait = is_own and isinstance(unpacked(value), str | int | float)
            if is_trait and is_field and not (child.objection or tells_standing(key)):
                child.objection = "it describes a person"

    def _value(self, place: Place, slot: Slot, value: object, depth: int) -> None:
        value = unpacked(value)
        if place.objection:
            return
        if is_credential(slot.key, value):
            place.objection = "it is a credential"
        elif depth > _DEEPEST:
            place.objection = "it is nested too deeply"
        elif isinstance(value, list):  # an empty one is judged by its key
            for item in value or [None]:
                self._value(place, slot, item, depth + 1)
        elif is_personal(slot, holds_map=isinstance(value, dict | None)):
            place.objection = "its key is personal"
        elif holds_notes(slot.key) and isinstance(value, str):
            place.objection = "it holds free notes"
        elif isinstance(value, dict):
            place.types.add(dict)
            place.is_person |= slot.inner is Within.PERSON
            self.map(place, value, slot.inner, depth)
        elif value not in (None, ""):
            self._scalar(place, slot, value, depth)

    def _scalar(self, place: Place, slot: Slot, value: object, depth: int) -> None:
        text = value if isinstance(value, str) else ""
        place.types.add(dict if _OBJECT_AS_TEXT.match(text) else type(value))
        place.values += 1
        failure = below_text(text) if slot.key in ("result", "text") else None
        if isinstance(failure, dict):
            self.map(place, failure, slot.inner, depth)
        is_reason = slot.key == "error" or (self.has_failed and holds_reason(slot.key))
        if is_reason or isinstance(failure, dict):
            place.failures += 1
        elif not holds_town(slot.key):  # the masker takes Austin for a name
            shown = str(self._redactor.scalar(slot.key, value))
            place.personal += shown != value and bool(_DESCRIBES_A_PERSON.search(shown))
            self._note_prose(place, slot.key, text[:500])

    def _note_prose(self, place: Place, key: str, text: str) -> None:
        """A short note looks like a label. But a label recurs, and speaks of nobody as "my"."""
        words = _WORD.findall(text)
        if len(words) > _LONGEST_LABEL or (" " in text and _FIRST_PERSON.search(text)):
            place.prose += 1
        elif (
            len(words) > 2 and key not in ("name", "title") and GRAMMAR.intersection(words) - _LINKS
        ):
            place.phrases.setdefault(hash(tuple(words)), set()).add(self._customer)
