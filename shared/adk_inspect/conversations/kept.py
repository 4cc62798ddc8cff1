"""The ledgers that an instance keeps between requests, with the values learnt beside them.

They hold no text that a view could show. That is always read from the store, and an event that has
changed there no longer matches its entry.
"""

import copy
import threading
import time
from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from cachetools import TLRUCache

from adk_inspect.adk.events import Event, Gap, Position
from adk_inspect.common.problems import Unavailable
from adk_inspect.config import Config
from adk_inspect.config.rules import rules_of
from adk_inspect.ledger.entries import EventEntry
from adk_inspect.ledger.findings import Finding
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.redaction.learning import Learner
from adk_inspect.redaction.redactor import Knowledge
from adk_inspect.stores.sessions.base import Session, SessionTooLong

MAX_READ_WEIGHT = 512 * 2**20  # of one session, without the bytes of files
MOST_LEARNT = 100_000  # events; past them, one may hold a secret that nothing else would hide
KEPT_SECONDS, KEPT_BYTES = 120, 32 * 2**20
_BYTES_PER_EVENT, _BYTES_PER_CALL = 900, 350  # a result counts as a call
_CALLS_PER_EVENT = 4  # with their results, on average
# Parallel agents store events a little out of order. A store that does not count its events has
# this many of the last read again, to see whether one has come in among them.
_OVERLAP = 20


class KeptLedger:
    """A ledger, and where each of its entries stands in the store."""

    def __init__(self, ledger: Ledger, learner: Learner, most: int) -> None:
        self.ledger, self._learner, self._most = ledger, learner, most
        self.positions: list[Position] = []
        self.learnt_to: Position | None = None
        self.is_cut, self.began = False, time.monotonic()
        self._places: dict[Hashable, int] = {}
        self._marks = array("q")
        self._weight = self._calls = self._learnt = 0

    def __del__(self) -> None:
        self.ledger.dismantle()

    @property
    def size(self) -> int:
        entries = len(self.positions) * _BYTES_PER_EVENT + self._calls * _BYTES_PER_CALL
        return entries + self._learner.values.size

    def entry(self, event: Event, count: int) -> EventEntry | None:
        """None for an event that is not among the first `count`, or that has changed since."""
        index = self._places.get(tuple(event.position), count)
        is_same = index < count and self._marks[index] == _mark(event)
        return self.ledger.entries[index] if is_same else None

    def take(self, events: Iterable[Event], state: object = None) -> "Reading":
        """Adds events, oldest first. Once the ledger is full, they are only learnt from."""
        if self.positions:  # other requests may be masking with what is known so far
            self._learner.values = copy.deepcopy(self._learner.values)
        learner, ledger = self._learner, self.ledger
        learner.values.gather(state)
        for event in () if learner.values.has_lost_secrets else events:
            is_heavy = self._weight > MAX_READ_WEIGHT
            is_full = self._calls > self._most * _CALLS_PER_EVENT or self._learnt == self._most
            if (is_heavy or is_full) and not self.is_cut:
                self.is_cut = True
                ledger.cut_short()
            if is_heavy or self._learnt == max(self._most, MOST_LEARNT):
                learner.values.has_lost_secrets = True
                break
            learner.learn(event)
            self.learnt_to = position = tuple(event.position)
            self._learnt += 1
            self._weight += event.weight_without_files
            if not self.is_cut:
                self._marks.append(_mark(event))
                self.positions.append(position)
                self._places[position] = ledger.add(event).index
                self._calls += len(event.calls) + len(event.results)
            del event  # before the next, which may be as large, is read
        # A callback can answer for a made-up tool in any words, so one that only fails is suspect.
        suspect = {
            t for t, worked in ledger.tools.items() if not worked and learner.values.holds(t)
        }
        names = ledger.developers_names - suspect
        for name in names:
            learner.values.vouch("", name)
        return Reading(
            self,
            len(self.positions),
            sorted(ledger.findings(), key=lambda finding: finding.events[-1].index),
            Knowledge(learner.values, names, learner.is_whole),
            [Gap.UNREAD_EVENTS] * self.is_cut + sorted(ledger.gaps),
        )


class Reading(NamedTuple):
    """A session as it stood at one moment. Its entries are valid for as long as this is held."""

    kept: KeptLedger
    length: int
    findings: list[Finding]
    knowledge: Knowledge
    gaps: list[Gap]

    @property
    def entries(self) -> list[EventEntry]:
        return self.kept.ledger.entries[: self.length]

    def entry(self, event: Event) -> EventEntry | None:
        return self.kept.entry(event, self.length)


def _mark(event: Event) -> int:
    return hash((event.id, event.weight, event.text))


class Source(NamedTuple):
    """What one request can read of a session."""

    session: Session
    events: Callable[[Position | None], Iterator[Event]]  # those after a position, oldest first
    begin: Callable[[], KeptLedger]


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.reading: Reading | None = None
        self.stood = Session(None, {})  # how the session stood then, without its state
        self.uncounted = 0  # events from before its store began to count them
        self.outage: tuple[float, tuple[str, str, str]] | None = None

    def catch_up(self, source: Source) -> Reading | None:
        """None if the session has done anything but grow at its end."""
        if (before := self.reading) is None:
            return None
        kept, now, then = before.kept, source.session, self.stood
        if now.revision and now.revision == then.revision:
            return before if now.state_mark == then.state_mark else kept.take((), now.state)
        if kept.is_cut:
            return kept.take(source.events(kept.learnt_to), now.state)
        start = max(before.length - (_OVERLAP if now.appended is None else 1), 0)
        events = source.events(kept.positions[start - 1] if start else None)
        for entry in kept.ledger.entries[start:]:
            if (event := next(events, None)) is None or before.entry(event) is not entry:
                return None
        after = kept.take(events, now.state)
        if now.appended is not None and not kept.is_cut:
            has_grown = after.length > before.length or not then.revision
            return after if has_grown and after.length == now.appended + self.uncounted else None
        return after


class Ledgers:
    """Requests for one session wait for each other, so that they share one reading."""

    def __init__(self, config: Config) -> None:
        self.rules = {name: rules_of(config, app) for name, app in config.apps.items()}
        # One that is over the bound is kept too, alone: it costs the most to read again.
        self._slots: TLRUCache[Hashable, _Slot] = TLRUCache(
            KEPT_BYTES,
            lambda _, slot, now: (slot.reading.kept.began if slot.reading else now) + KEPT_SECONDS,
            getsizeof=lambda s: min(s.reading.kept.size if s.reading else 1000, KEPT_BYTES),
        )
        self._lock = threading.Lock()

    def read(self, key: Hashable, source: Source, *, stale: Reading | None = None) -> Reading:
        """`stale` is a reading that has proved not to match the store, and must not serve again."""
        arrived, session = time.monotonic(), source.session
        with self._lock:
            self._slots.expire()
            slot = self._slots.get(key) or self._slots.setdefault(key, _Slot())
        with slot.lock:
            if slot.outage and slot.outage[0] > arrived:  # each would wait out its own deadline
                raise Unavailable(*slot.outage[1])
            try:
                is_stale = stale and slot.reading and slot.reading.kept is stale.kept
                reading = None if is_stale else slot.catch_up(source)
                if reading is None:
                    slot.reading = None
                    reading = source.begin().take(source.events(None), session.state)
                    slot.uncounted = reading.length - (session.appended or 0)
            except BaseException as error:
                slot.reading = None
                if isinstance(error, Unavailable) and not isinstance(error, SessionTooLong):
                    slot.outage = time.monotonic(), (error.code, error.cause, error.remedy)
                raise
            slot.reading, slot.stood = reading, session._replace(state={})
            with self._lock:
                self._slots[key] = slot
            return reading
