"""One session that a permit opens: its pages, and what is known of it as a whole."""

import sys
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from adk_inspect.adk.events import Event, Gap, Position
from adk_inspect.conversations.kept import KeptLedger, Ledgers, Reading, Source
from adk_inspect.conversations.redacting import known_from_decision, policy, redactor_of
from adk_inspect.conversations.sessions import MAX_BATCH_ROWS, MAX_BATCH_WEIGHT, SESSIONS, Batch
from adk_inspect.ledger.entries import EventEntry
from adk_inspect.ledger.findings import Finding
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.pipeline.permit import Permit
from adk_inspect.redaction.learning import Learner
from adk_inspect.redaction.redactor import MASKED_BEYOND, MAX_TEXT, Knowledge, Redactor
from adk_inspect.redaction.text import KnownValues

T = TypeVar("T")
_EVENTS_PER_READ, _READ_WHOLE = 2500, 300
_LONGEST_GAP = 60  # events that are cheaper to read and pass over than another request is


class Page(NamedTuple):
    """Some events, newest first, with all that the session says about them."""

    events: list[tuple[Event, EventEntry]]
    more: bool  # there are older ones
    findings: list[Finding]  # the session's, on this page or not
    redactor: Redactor
    readings: Sequence[Reading]  # that its entries belong to


class Conversation:
    def __init__(self, permit: Permit, session_id: str, *, tell_apart: bool = False) -> None:
        self._permit, self._tell_apart = permit, tell_apart
        self._opened = permit.use(SESSIONS, lambda sessions: sessions.open(session_id))
        self.ref, self.session = self._opened
        self.rules = permit.kept(Ledgers).rules[self.ref.app]
        self._reading: Reading | None = None
        self._at_hand: list[Event] = []  # the session's last, if this request has just read them
        self._has_changed = False

    @property
    def reading(self) -> Reading:
        return self._reading or self._refresh()

    @property
    def gaps(self) -> list[Gap]:
        return [*self.session.gaps, *self.reading.gaps]

    def redactor(self, knowledge: Knowledge | None = None) -> Redactor:
        knowledge = knowledge or self.reading.knowledge
        if Gap.CURRENT_STATE in self.session.gaps or Gap.SHARED_STATE in self.session.gaps:
            knowledge = replace(knowledge, is_whole=False)
        session = self.ref.session if self._tell_apart else None
        return redactor_of(self._permit, knowledge, tell_apart_in=session)

    def events(self, after: Position | None = None, most: int = sys.maxsize) -> Iterator[Event]:
        """Oldest first. No more than one batch is held."""
        more, self._at_hand = True, []
        while more and most > 0:
            events, more = self._read(min(most, _EVENTS_PER_READ), after, MAX_BATCH_WEIGHT // 2)
            after, most = events[-1].position if events else None, most - len(events)
            self._at_hand = [] if more else [*events]
            events.reverse()
            while events:
                yield events.pop()

    def page(self, count: int = MAX_BATCH_ROWS, after: Position | None = None) -> Page:
        """Up to `count` whole events that are older than `after`."""
        reading = self.reading
        events, more = (not after and self._newest_at_hand(count)) or self._read(
            count, after, MAX_BATCH_WEIGHT, newest_first=True
        )
        if not all(map(reading.entry, events)):
            self.session = self._permit.use(SESSIONS, lambda s: s.open(self.ref.session)).session
            reading = self._refresh()  # it has most likely grown since it was opened
            if not (reading.kept.is_cut or all(map(reading.entry, events))):
                reading = self._refresh(stale=reading)
        findings, knowledge, beyond = reading.findings, reading.knowledge, reading
        if unread := [event for event in reversed(events) if not reading.entry(event)]:
            kept = KeptLedger(Ledger(self.rules, blind=True), Learner(KnownValues()), sys.maxsize)
            beyond = kept.take(unread)
            if after:
                kept.ledger.cut_short()
            names = {*knowledge.developers_names, *beyond.knowledge.developers_names}
            findings = [*findings, *kept.ledger.findings()]
            knowledge = replace(knowledge, developers_names=names)
        paired = [(e, entry) for e in events if (entry := reading.entry(e) or beyond.entry(e))]
        return Page(paired, more, findings, self.redactor(knowledge), (reading, beyond))

    def settled(self, work: Callable[[Reading], T]) -> T:
        """Runs `work`, and again on a new reading if it meets an event that has changed."""
        reading, self._has_changed = self.reading, False
        result = work(reading)
        return work(self._refresh(stale=reading)) if self._has_changed else result

    def texts(self, wanted: Collection[EventEntry]) -> dict[EventEntry, str | None]:
        """Those of some events, as the store has them now."""
        reading, found = self.reading, {}
        if not self._at_hand and 0 < reading.length <= _READ_WHOLE:
            deque(self.events(most=_READ_WHOLE + 1), maxlen=0)
        for event in self._events_near(reading, sorted(entry.index for entry in wanted)):
            if (entry := reading.entry(event)) and entry in wanted:
                found[entry] = event.text and event.text[: MAX_TEXT + MASKED_BEYOND + 1]
        self._has_changed |= len(found) < len(wanted)
        return found

    def backwards(self) -> Iterator[tuple[Event, EventEntry]]:
        """The events of the reading, newest first, as the store has them now."""
        reading, met = self.reading, 0
        events, more = self._at_hand[::-1], len(self._at_hand) < reading.length
        while met < reading.length:
            for event in events:
                if entry := reading.entry(event):
                    met += 1
                    yield event, entry
            if not more or met == reading.length:
                break
            after = events[-1].position if events else None
            if reading.kept.is_cut and not met:  # the unread ones may be many
                beyond = self._read(1, reading.kept.positions[-1], MAX_BATCH_WEIGHT).events
                after = beyond[0].position if beyond else None
            events, more = self._read(
                _EVENTS_PER_READ, after, MAX_BATCH_WEIGHT // 2, newest_first=True
            )
        self._has_changed |= met < reading.length

    def _events_near(self, reading: Reading, indexes: list[int]) -> Iterator[Event]:
        at_hand = self._at_hand
        first = at_hand and reading.entry(at_hand[0])
        yield from at_hand
        ranges: list[list[int]] = []
        for index in (n for n in indexes if not first or n < first.index):
            if ranges and index - ranges[-1][1] <= _LONGEST_GAP:
                ranges[-1][1] = index
            else:
                ranges.append([index, index])
        for start, end in ranges:
            after = reading.kept.positions[start - 1] if start else None
            yield from self.events(after, end - start + 1)
        self._at_hand = at_hand

    def _newest_at_hand(self, count: int) -> Batch | None:
        events = self._at_hand[::-1]
        whole = [index for index, event in enumerate(events) if not event.partial]
        if len(whole) > count:
            return Batch(events[: whole[count]], more=True)
        is_all = len(events) == self.reading.length and not self.reading.kept.is_cut
        return Batch(events, more=False) if is_all else None

    def _read(
        self, count: int, after: Position | None, weight: int, *, newest_first: bool = False
    ) -> Batch:
        return self._permit.use(
            SESSIONS,
            lambda sessions: sessions.events(
                self._opened, count, after, newest_first=newest_first, weight=weight
            ),
        )

    def _refresh(self, stale: Reading | None = None) -> Reading:
        permit, ticket = self._permit, self._permit.decision.ticket

        def begin() -> KeptLedger:
            learner = Learner(known_from_decision(permit), policy(permit))
            return KeptLedger(Ledger(self.rules), learner, permit.config.limits.replay_events)

        key = (self.ref, ticket and repr(ticket.details))  # a ticket teaches values too
        source = Source(self.session, self.events, begin)
        self._reading = permit.kept(Ledgers).read(key, source, stale=stale)
        return self._reading
