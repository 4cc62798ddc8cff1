"""An agent's instructions, into which ADK writes values of the state without marking them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from adk_inspect.redaction.allow_list import EVERYTHING, NOTHING, AllowList
from adk_inspect.redaction.credentials import is_credential
from adk_inspect.redaction.redactor import MAX_DEPTH, REDACTED, Redactor
from adk_inspect.roles import Level
from adk_inspect.stores.events import Event, Gap
from adk_inspect.stores.sessions.base import Session

MAX_VALUES, MAX_CHARACTERS = 5_000, 2_000_000  # of hidden state; past them, nothing is shown
MAX_INSTRUCTION = 200_000
_SHORT = 4  # a shorter value counts only where it stands as a word
_STATE_GAPS = (Gap.ACTIONS, Gap.STATE_REPLAY, Gap.CURRENT_STATE, Gap.SHARED_STATE)
_MEMORY = re.compile(r"(?<=<PAST_CONVERSATIONS>).*", re.DOTALL)  # from the user's other sessions


class Instructions:
    """Learns each value that the state is known to have had, and takes the hidden ones out."""

    def __init__(
        self, show: Redactor, session: Session, listed: Iterable[str], *, reads_state: bool
    ) -> None:
        self._show, self._listed = show, AllowList.of(listed)
        self._allowed = self._listed if reads_state else NOTHING
        if show.level is Level.RAW:
            self._allowed = EVERYTHING
        self._values: set[str] = set()
        self._characters = 0
        self._written: set[str] = set()
        self._known_after = -1  # the place of the last event that overwrote an unknown value
        self._is_blind = any(gap in session.gaps for gap in _STATE_GAPS)
        self._learn(session.state)

    def learn(self, event: Event, place: int) -> None:
        self._is_blind |= bool(event.damage)
        for key in event.state_delta or ():
            # A session's first state is in no event, so a key may have had a value before this.
            if key not in self._written and not self._listed.at(key).whole:
                self._written.add(key)
                self._known_after = place
        self._learn(event.state_delta or {})

    def give_up(self) -> None:
        """For a session that was not read to its end."""
        self._is_blind = True

    def _learn(self, state: Mapping[str, Any]) -> None:
        for key, value in state.items():
            for text in _hidden(key, value, self._allowed.at(key), 0):
                if self._is_blind and self._show.level is not Level.RAW:
                    return
                if text and text not in self._values:
                    self._characters += len(text)
                    if len(self._values) == MAX_VALUES or self._characters > MAX_CHARACTERS:
                        self._is_blind = True
                        return
                    self._values.add(text)

    def can_show(self, place: int) -> bool:
        """Whether every hidden value is known, for a prompt made before the event at `place`."""
        return self._show.level is Level.RAW or not (self._is_blind or place <= self._known_after)

    def text(self, text: str) -> str | None:
        if len(text) > MAX_INSTRUCTION:
            return None
        if self._show.level is not Level.RAW:
            text = _MEMORY.sub(f"\n{REDACTED}", text)
        present = [value for value in self._values if value in text]
        masked = self._show.text(_without(text, [v for v in present if len(v) >= _SHORT]))
        # These go last: with its house number gone, the masker would not know an address.
        short = "|".join(re.escape(value) for value in present if len(value) < _SHORT)
        return re.sub(rf"(?<!\w)({short})(?!\w)", REDACTED, masked) if short and masked else masked


def _hidden(key: str, value: object, allowed: AllowList, depth: int) -> Iterator[str]:
    """Each way that a hidden part of `value` can stand in text: alone, or inside a repr."""
    if is_credential(key, value):
        allowed = NOTHING
    hidden = not (allowed.whole or allowed.children)
    if isinstance(value, dict | list) and depth < MAX_DEPTH:
        if hidden and value and depth == 0:
            yield str(value)
        for name, item in value.items() if isinstance(value, dict) else ((key, v) for v in value):
            if hidden and isinstance(value, dict):
                yield repr(name)
            below = allowed.under(name) if isinstance(value, dict) else allowed
            yield from _hidden(name, item, below, depth + 1)
    elif value is not None and not allowed.whole:
        yield str(value).strip()
        if isinstance(value, str):
            yield repr(value)[1:-1].strip()
        elif isinstance(value, float) and value.is_integer():  # REST stores integers so
            yield str(int(value))


def _without(text: str, values: list[str]) -> str:
    """Values may overlap, so all of their places are found before any is replaced."""
    covered = bytearray(len(text))
    for value in values:
        start = text.find(value)
        while start >= 0:
            covered[start : start + len(value)] = b"\1" * len(value)
            start = text.find(value, start + len(value))
    runs = re.finditer(rb"\x00+|(\x01+)", covered)
    return "".join(REDACTED if run[1] else text[run.start() : run.end()] for run in runs)
