"""A run in progress and its session, fed with ADK's own event objects."""

import asyncio
import time
import weakref
from collections.abc import Callable, Container
from typing import TYPE_CHECKING, Any

from google.adk.events import Event as AdkEvent
from google.adk.sessions import Session

from adk_inspect.adk.decode import decode
from adk_inspect.adk.events import Event
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.ledger.rules import Rules
from adk_inspect.runs.run import RunRecord
from adk_inspect.runs.session import SessionRuns

if TYPE_CHECKING:
    from adk_inspect.redaction.learning import Learner

Task = asyncio.Task[Any]
Stored = tuple[Session, int]
"""A session, and how many events it had when a hook was called."""

_EARLIER_EVENTS = 200  # A made-up name is checked against a run's values, and those of so many.


class FollowedSession:
    """A session's ledger, and how far into its stored events that goes."""

    def __init__(self, rules: Rules, *, blind: bool) -> None:
        self.runs = SessionRuns(Ledger(rules, blind=blind))
        self.count = 0
        self._last_ids: list[str] = []  # several, since a store may return them in another order

    def catch_up(self, stored: Stored) -> bool:
        """Read what was stored since, as by other instances. False if this is another session."""
        events, count = stored[0].events, stored[1]
        start = count if self._last_ids else 0
        while start and events[start - 1].id not in self._last_ids:
            start -= 1
        if self._last_ids and not start:
            return False
        for event in events[start:count]:
            self.runs.add(_decoded(event))
        self.reach(stored)
        return True

    def reach(self, stored: Stored) -> None:
        session, self.count = stored
        self._last_ids = [event.id for event in session.events[max(self.count - 8, 0) : self.count]]


class OpenRun:
    def __init__(
        self,
        session: FollowedSession,
        begin: "Callable[[OpenRun, float], RunRecord]",
        started_at: float,
        task: Task | None,
        *,
        whole: bool,
    ) -> None:
        """`whole` is False if the run's start was missed, and with it the tools on offer."""
        self.session, self._begin, self._whole = session, begin, whole
        self._task = weakref.ref(task) if task else None
        self.begun = False
        self.written = False
        """A flush has written the run as it stands now."""
        self.last_active = time.monotonic()
        self.call_starts: dict[str | None, float] = {}
        self.offered_tools: dict[str, Container[str]] = {}
        """By agent, the tools in its latest model request."""
        self.values = RunValues(max(session.count - _EARLIER_EVENTS, 0))
        self.run = begin(self, started_at)
        self.ended: list[RunRecord] = []
        """In a live call each thing that the customer says ends a run, and begins the next."""
        self._awaiting_storage: set[str] = set()

    def has_tool(self, agent: str, tool: str) -> bool:
        return tool in self.offered_tools.get(agent, (tool,) if self._whole else ())

    def touch(self) -> None:
        self.last_active = time.monotonic()
        self.written = False

    def resume(self) -> None:
        self.session.runs.ledger.resume(self.run.identity.invocation_id)

    def has_stopped(self, caller: Task | None) -> bool:
        """No hook says that a run was cancelled or abandoned, so ask the task that started it.

        If that task is the caller, it has timed out of the run's events, or walked away from them.
        """
        task = self._task() if self._task else None
        if self.run.is_cancelled or task is None or task is caller:
            return True
        return task.done() or task.get_loop().is_closed()

    def see(self, event: AdkEvent, at: float, stored: Stored) -> None:
        self.catch_up(stored)
        self._awaiting_storage.add(event.id)
        self._read(_decoded(event), at)

    def catch_up(self, stored: Stored) -> None:
        """Read the user's message, and events that an earlier plugin kept by returning them."""
        session, count = stored
        self.values.session = weakref.ref(session)
        for event in session.events[self.session.count : count]:
            if event.id in self._awaiting_storage:
                self._awaiting_storage.remove(event.id)
            else:
                self._read(_decoded(event), event.timestamp)
        self.session.reach(stored)

    def _read(self, event: Event, at: float) -> None:
        entry = self.session.runs.add(event)
        if event.invocation_id in (self.run.identity.invocation_id, None):
            if self.run.is_ended_by(entry):
                self.ended.append(self.run)
                self.run = self._begin(self, at)
            self.values.at_hand = [event]
            try:
                self.run.read(event, entry, at)
            finally:
                self.values.at_hand = []


class RunValues:
    """The personal values around a run. They are learnt only if a name must be checked."""

    def __init__(self, start: int) -> None:
        self.session: weakref.ref[Session] | None = None  # A cancelled run must not keep it alive.
        self.at_hand: list[Event] = []
        self._learnt = start

    def teach(self, learner: "Learner") -> None:
        if session := self.session and self.session():
            learner.values.add("id", session.user_id)
            learner.values.gather(dict(session.state))
            events = session.events[self._learnt :]
            self._learnt += len(events)
            for event in (*map(_decoded, events), *self.at_hand):
                learner.learn(event)


def _decoded(event: AdkEvent) -> Event:
    return decode(event, event.id, (), None, 0)
