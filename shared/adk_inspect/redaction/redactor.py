"""The treatments. Every stored string reaches a view through one method of `Redactor`."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, TypeVar

from adk_inspect.adk.events import (
    ASKS_A_PERSON,
    REQUEST_CONFIRMATION,
    REQUEST_CREDENTIAL,
    RUN_SUFFIX,
    confirmed_call,
)
from adk_inspect.adk.payloads import unpacked
from adk_inspect.adk.results import below_text
from adk_inspect.common.roles import Level
from adk_inspect.config import App
from adk_inspect.config.redaction import Redaction
from adk_inspect.redaction import names
from adk_inspect.redaction.allow_list import EVERYTHING, NOTHING, AllowList
from adk_inspect.redaction.credentials import is_credential
from adk_inspect.redaction.shown import REDACTED, SHORTENED, Shown, ShownList, ShownMap, brief
from adk_inspect.redaction.text import KnownValues, Masker, mask_secrets
from adk_inspect.redaction.text.known import label_in

T = TypeVar("T")
MAX_TEXT = 50_000
MAX_DEPTH = 32
MASKED_BEYOND = 10_000  # masked past the cut, so that no value is cut in two and then missed
MAX_MASKED = 4_000_000  # characters in one request; what follows them reads [shortened]
_LONGEST_QUOTE, _OVERLAP = 300, 1000
_COST_OF_A_VALUE = 10  # characters' worth of work that even an empty one takes

_MIME_TYPE = re.compile(r"(application|audio|font|image|model|text|video)/([a-z0-9.+-]{1,100})")
_BOLD = re.compile(r"(?<!\*)\*\*(?!\*)")  # and not the stars of a masked number
_PART_OF_NAME = re.compile(r"(first|given|last|family|sur)_?name$", re.IGNORECASE)
_CONFIRMED = AllowList.of(["confirmed"])


class Policy:
    """One app's allow-lists and its masker, prepared once for all requests."""

    def __init__(self, app: App, settings: Redaction) -> None:
        self.masker, self.settings = Masker(settings.patterns, app.languages), settings
        self.names = frozenset(app.tools) | ASKS_A_PERSON | {"(merged)", "(merged tools)"}
        self.state = AllowList.of(app.show_state)
        self.args = {name: AllowList.of(tool.show_args) for name, tool in app.tools.items()}
        self.results = {name: AllowList.of(tool.show_result) for name, tool in app.tools.items()}
        self.results.setdefault(REQUEST_CONFIRMATION, _CONFIRMED)


@dataclass(frozen=True)
class Knowledge:
    """What is known of the customer, and of the agent, when an answer is masked."""

    values: KnownValues = field(default_factory=KnownValues)
    developers_names: Collection[str] = ()
    is_whole: bool = True  # if not, every word that is not an ordinary one is masked


class Redactor:
    """Shows what one level allows, for one request. `tag` tells masked values apart."""

    def __init__(
        self,
        policy: Policy,
        level: Level,
        key: bytes,
        knowledge: Knowledge,
        tag: Callable[[str], str] | None = None,
    ) -> None:
        self._level, self._policy, self._key, self._knowledge = level, policy, key, knowledge
        known = knowledge.values
        self._strict = policy.settings.strict or not knowledge.is_whole or known.is_incomplete
        self._masker = policy.masker.knowing(known, strict=self._strict, tag=tag)
        # Names and ids are the same in every answer, so that one can be looked up in another.
        self._name_masker = policy.masker.knowing(known)
        self._mask: Callable[..., str] = self._masker.mask
        if level is Level.RAW:
            self._mask = partial(mask_secrets, known=known)
        self._is_withheld = known.has_lost_secrets
        self.spent = 0
        """How many characters it has masked."""
        self.has_cut = False
        """Whether it has passed over something for its length."""
        self._ids: dict[str, Shown] = {}
        self._names: dict[tuple[str, bool], Shown] = {}
        self._keys: dict[str, Shown] = {}
        self._plain_keys: set[str] = set()  # those that read as they are stored

    @property
    def level(self) -> Level:
        return self._level

    @property
    def strict(self) -> bool:
        return self._strict and self._level is Level.REDACTED

    def at_most(self, level: Level) -> "Redactor":
        """This one or another, for what the request may see less of."""
        lower = min(self._level, level, key=list(Level).index)
        if lower is self._level:
            return self
        return Redactor(self._policy, lower, self._key, self._knowledge)

    @property
    def masker(self) -> Masker | None:
        """For stand-ins. There is none if a secret of this conversation might get through."""
        return None if self._is_withheld or self._level is Level.METADATA else self._masker

    # Metadata: shown at every level, unless it holds something to mask.

    def id(self, value: str) -> Shown:
        if (shown := self._ids.get(value)) is None:
            shown = self._ids[value] = Shown(names.shown_id(value, self._name_masker, self._key))
        return shown

    def name(self, value: str, *, by_developer: bool = False) -> Shown:
        """An agent's or a tool's name, or an error code."""
        shown = self._names.get((value, by_developer))
        if shown is None:
            bare = RUN_SUFFIX.sub("", value)
            ran = by_developer or bare in self._knowledge.developers_names
            if bare in self._policy.names or (
                names.is_developers_name(bare)
                if ran
                else names.is_plain_code(bare, self._name_masker)
            ):
                shown = Shown(value)
            else:
                shown = self.key(value) if self._level is Level.RAW else REDACTED
            self._names[value, by_developer] = shown
        return shown

    def branch(self, value: str) -> Shown:
        return Shown(names.shown_branch(value, self.name))

    def mime_type(self, value: str | None) -> Shown | None:
        found = _MIME_TYPE.fullmatch((value or "").partition(";")[0].strip().lower())
        return Shown(found[0]) if found and self._name_masker.is_plain_name(found[2]) else None

    # Content: hidden at the metadata level.

    def text(self, value: str | None) -> Shown | None:
        if value is None or self._level is Level.METADATA:
            return None
        return self._masked(value, self._mask)

    def excerpt(self, value: str | None, length: int, around: str = "") -> Shown | None:
        """One plain line of a text: its start, or where its masked form has the words `around`."""
        read = value if around or value is None else value[: length + MASKED_BEYOND]
        return None if (masked := self.text(read)) is None else _line(masked, length, around)

    def quote(self, value: str | None, sentence: tuple[int, int] | None) -> Shown | None:
        """One sentence of a text, masked as it is there: what precedes it may announce a secret."""
        if not (value and sentence) or self._level is Level.METADATA:
            return None
        read = value[: sentence[1] + MASKED_BEYOND]
        return _line(self._masked(read, partial(self._mask, part=sentence)), _LONGEST_QUOTE)

    def hides(self, forms: set[str], value: object, key: str = "", depth: int = 0) -> bool:
        """Whether text or data holds a whole value, of one of these forms, that is no secret."""
        value = unpacked(value)
        if is_credential(key, value):
            return False
        if self.spent > MAX_MASKED or depth > MAX_DEPTH:
            self.has_cut = True
            return False
        self.spent += _COST_OF_A_VALUE
        if isinstance(value, dict):
            if "value" in value and is_credential(label_in(value) or "", None):
                return False
            parts = [str(item) for name, item in value.items() if _PART_OF_NAME.search(name)]
            fields = [*value.items(), *([("full_name", " ".join(parts))] if parts[1:] else [])]
            return any(self.hides(forms, item, name, depth + 1) for name, item in fields)
        if isinstance(value, list):
            return any(self.hides(forms, item, key, depth + 1) for item in value)
        if not isinstance(value, str | int | float) or isinstance(value, bool):
            return False
        text = str(value).removesuffix(".0")
        if len(text) > MAX_TEXT + _OVERLAP:
            slices = (text[n : n + MAX_TEXT + _OVERLAP] for n in range(0, len(text), MAX_TEXT))
            return any(self.hides(forms, part, key, depth) for part in slices)
        self.spent += len(text)
        return not forms.isdisjoint(self._name_masker.values(key, text))

    def text_of_caller(self, value: str) -> Shown:
        """What a member of staff wrote about this customer, which is masked at every level."""
        return self._masked(value, self._name_masker.mask)

    def thought(self, value: str) -> Shown:
        """A model's reasoning quotes tool data freely, so only raw access shows it."""
        return self._masked(value, self._mask) if self._level is Level.RAW else REDACTED

    def key(self, value: str) -> Shown:
        """A map key or a file name, which programs often build from customers' data."""
        shown = self._keys.get(value)
        if shown is None:
            if self._level is Level.METADATA:
                return REDACTED
            mask = self._mask if self._level is Level.RAW else self._masker.mask_key
            shown = Shown(self._masked(value[: 1024 + MASKED_BEYOND], mask)[:1024])
            self._keys[value] = shown
        return shown

    def state_key(self, key: str) -> Shown:
        """A key that the operator listed is no secret, even at the metadata level."""
        return Shown(key) if self._policy.state.names(key) else self.key(key)

    def file_versions(self, versions: Mapping[str, int]) -> dict[Shown, int]:
        return _keyed(versions, self.key)

    def args(self, tool: str, args: object) -> ShownMap:
        if self._level is not Level.METADATA and (inner := confirmed_call(tool, args)):
            shown = self._tool_data(inner.name, inner.args, self._policy.args)
            return ShownMap(originalFunctionCall={"name": self.name(inner.name), "args": shown})
        return self._tool_data(tool, args, self._policy.args)

    def result(self, tool: str, response: object) -> ShownMap:
        return self._tool_data(tool, response, self._policy.results)

    def argument(self, tool: str, path: Sequence[str], value: object) -> Any:
        """One value among a call's arguments, or None if it is hidden."""
        allowed = reduce(AllowList.under, path, self._allowed(tool, self._policy.args))
        is_listed = allowed.whole and not any(is_credential(key, None) for key in path)
        return self.scalar(path[-1], value) if is_listed else None

    def record(self, tool: str, path: Sequence[str], values: dict[str, Any]) -> ShownMap:
        """What may be shown of the map that stands at `path` in a result."""
        allowed = reduce(AllowList.under, path, self._allowed(tool, self._policy.results))
        is_open = allowed is not NOTHING and not any(is_credential(key, values) for key in path)
        return brief(self._map(values, allowed, 0)) if is_open else ShownMap()

    def path(self, keys: Sequence[str]) -> Shown:
        """Where an argument stands. A model can make its keys up, as it can a tool's name."""
        return Shown(".".join(map(self.name, keys)))

    def _allowed(self, tool: str, lists: Mapping[str, AllowList]) -> AllowList:
        if self._level is Level.METADATA or tool == REQUEST_CREDENTIAL:
            return NOTHING
        return EVERYTHING if self._level is Level.RAW else lists.get(tool, NOTHING)

    def _tool_data(self, tool: str, data: object, lists: Mapping[str, AllowList]) -> ShownMap:
        if data is None or self._level is Level.METADATA:
            return ShownMap()
        allowed = NOTHING if is_credential("", data) else self._allowed(tool, lists)
        return self._map(data if isinstance(data, dict) else {"result": data}, allowed, 0)

    def state_value(self, key: str, value: object) -> Any:
        if self._level is Level.METADATA:
            return REDACTED
        allowed = EVERYTHING if self._level is Level.RAW else self._policy.state.at(key)
        return self._value(key, value, allowed, 0)

    def state(self, values: Mapping[str, Any]) -> ShownMap:
        shown = {key: self.state_value(key, value) for key, value in values.items()}
        return ShownMap(_keyed(shown, self.state_key).items())

    def _map(self, values: dict[str, Any], allowed: AllowList, depth: int) -> ShownMap:
        shown = ShownMap(dict.fromkeys(values, REDACTED))
        for key in values if allowed.whole or allowed.others else allowed.children:
            if key in values:
                shown[key] = self._value(key, values[key], allowed.under(key), depth)
        if "value" in shown and is_credential(label_in(values) or "", None):
            shown["value"] = REDACTED
        if self._plain_keys.issuperset(shown):
            return shown
        self._plain_keys.update(k for k in shown if k in allowed.children or self.key(k) == k)
        treated = _keyed(shown, lambda k: Shown(k) if k in self._plain_keys else self.key(k))
        return ShownMap(treated.items())

    def _value(self, key: str, value: object, allowed: AllowList, depth: int) -> Any:
        if not allowed.whole:
            if not (allowed.children or allowed.others):
                return REDACTED
            value = below_text(value)
        if is_credential(key, value):
            return REDACTED
        if isinstance(value, (dict, list)):
            self.spent += len(value)
            if depth >= MAX_DEPTH or self.spent > MAX_MASKED:
                self.has_cut = True
                return SHORTENED
            if isinstance(value, dict):
                return self._map(value, allowed, depth + 1)
            return ShownList([self._value(key, item, allowed, depth + 1) for item in value])
        return self.scalar(key, value) if allowed.whole else REDACTED

    def scalar(self, key: str, value: object) -> Any:
        if value is None or isinstance(value, bool):
            return value
        mask = self._mask if self._level is Level.RAW else partial(self._masker.mask_field, key)
        if isinstance(value, str):
            return self._masked(value, mask)
        if not isinstance(value, (int, float)):
            return REDACTED
        if isinstance(value, float) and not math.isfinite(value):
            return Shown(value)
        # Card and order numbers are often stored as numbers, and REST turns those into floats.
        digits = str(int(value) if value == int(value) else round(value, 6))
        masked = self._masked(digits, mask)
        return value if masked == digits else masked

    def _masked(self, text: str, mask: Callable[[str], str]) -> Shown:
        if self._is_withheld:
            return REDACTED
        if self.spent > MAX_MASKED:
            self.has_cut = True
            return SHORTENED
        read = text[: MAX_TEXT + MASKED_BEYOND]
        self.spent += len(read) + _COST_OF_A_VALUE
        masked = mask(read)
        if len(text) > len(read):
            masked = masked[:-MASKED_BEYOND]
        elif len(text) <= MAX_TEXT or len(masked) <= MAX_TEXT:
            return Shown(masked)
        self.has_cut = True
        return Shown(f"{masked[:MAX_TEXT]} {SHORTENED}")


def _line(masked: str, length: int, around: str = "") -> Shown:
    line = " ".join(_BOLD.sub("", masked).split())
    if (start := line.rfind(" ", 0, max(line.lower().find(around) - length // 4, 0))) > 0:
        line = "…" + line[start:]
    return Shown(line if len(line) <= length else line[:length].rsplit(" ", 1)[0] + " …")


def _keyed(values: Mapping[str, T], treat: Callable[[str], Shown]) -> dict[Shown, T]:
    """The same map under treated keys. Keys that become equal are numbered, not merged."""
    shown: dict[Shown, T] = {}
    counts: dict[str, int] = {}
    for stored, value in values.items():
        key = treat(stored)
        counts[key] = counts.get(key, 0) + 1
        shown[Shown(f"{key} ({counts[key]})") if key in shown else key] = value
    return shown
