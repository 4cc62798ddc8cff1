"""One session that a permit opens: its pages, and what is known of it as a whole."""

import copy
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from adk_inspect.adk.events import Event, Gap, Position
from adk_inspect.conversations.digest import Digest, Digests
from adk_inspect.conversations.redacting import known_from_decision, redactor_of
from adk_inspect.conversations.sessions import MAX_BATCH_ROWS, MAX_BATCH_WEIGHT, SESSIONS, Batch
from adk_inspect.ledger.entries import EventEntry
from adk_inspect.ledger.findings import Finding
from adk_inspect.pipeline.permit import Permit
from adk_inspect.redaction.redactor import Knowledge, Redactor

_EVENTS_PER_READ = 2500


class Page(NamedTuple):
    """Some events, newest first, with all that the session says about them."""

    events: list[tuple[Event, EventEntry]]
    more: bool  # there are older ones
    findings: list[Finding]  # the session's, on this page or not
    redactor: Redactor


class Conversation:
    def __init__(self, permit: Permit, session_id: str, *, tell_apart: bool = False) -> None:
        self._permit, self._tell_apart = permit, tell_apart
        self._opened = permit.use(SESSIONS, lambda sessions: sessions.open(session_id))
        self.ref, self.session = self._opened
        self._digests = permit.kept(Digests)
        ticket = permit.decision.ticket
        self._key = (self.ref, ticket and repr(ticket.details))  # a ticket teaches values too
        self._digest = self._digests.get(self._key, self.session.revision)

    @property
    def digest(self) -> Digest:
        return self._digest or self._read_digest(self.events())

    @property
    def gaps(self) -> list[Gap]:
        return [*self.session.gaps, *self.digest.gaps]

    def redactor(self, knowledge: Knowledge | None = None) -> Redactor:
        knowledge = knowledge or self.digest.knowledge
        if Gap.CURRENT_STATE in self.session.gaps or Gap.SHARED_STATE in self.session.gaps:
            knowledge = replace(knowledge, is_whole=False)
        session = self.ref.session if self._tell_apart else None
        return redactor_of(self._permit, knowledge, tell_apart_in=session)

    def events(self) -> Iterator[Event]:
        """All of them, oldest first. No more than one batch is held."""
        after, more = None, True
        while more:
            events, more = self._read(_EVENTS_PER_READ, after, weight=MAX_BATCH_WEIGHT // 2)
            after = events[-1].position if events else None
            events.reverse()
            while events:
                yield events.pop()

    def page(self, count: int = MAX_BATCH_ROWS, after: Position | None = None) -> Page:
        """Up to `count` whole events that are older than `after`."""
        events, more = self._first_read(count) if not (self._digest or after) else Batch([], True)
        if not self._digest:
            self._read_digest(self.events())
        if more and not events:
            events, more = self._read(count, after, newest_first=True)
        if not (self.digest.is_cut or all(map(self.digest.note, events))):
            self._read_digest(self.events())  # the session has grown since
        digest = self.digest
        findings, knowledge, beyond = digest.findings, digest.knowledge, digest
        if unread := [event for event in reversed(events) if not digest.note(event)]:
            known, rules = copy.deepcopy(knowledge.values), digest.account.rules
            beyond = Digest(unread, rules, known, sys.maxsize, from_start=False, to_end=not after)
            names = {*knowledge.developers_names, *beyond.knowledge.developers_names}
            findings = [*findings, *beyond.findings]
            knowledge = replace(beyond.knowledge, developers_names=names)
        noted = [(e, note) for e in events if (note := digest.note(e) or beyond.note(e))]
        return Page(noted, more, findings, self.redactor(knowledge))

    def _first_read(self, count: int) -> Batch:
        """Most sessions fit in one read, which then serves both the digest and the newest page."""
        events, more = self._read(max(count, _EVENTS_PER_READ), None, newest_first=True)
        if more:
            return Batch([], more=True)  # so that they are not held during the pass
        self._read_digest(reversed(events))
        whole = [index for index, event in enumerate(events) if not event.partial]
        return Batch(events[: whole[count]], True) if len(whole) > count else Batch(events, False)

    def _read(
        self,
        count: int,
        after: Position | None,
        *,
        newest_first: bool = False,
        weight: int = MAX_BATCH_WEIGHT,
    ) -> Batch:
        return self._permit.use(
            SESSIONS,
            lambda sessions: sessions.events(
                self._opened, count, after, newest_first=newest_first, weight=weight
            ),
        )

    def _read_digest(self, events: Iterable[Event]) -> Digest:
        known = known_from_decision(self._permit)
        known.gather(self.session.state)
        rules, most = self._digests.rules[self.ref.app], self._permit.config.limits.replay_events
        self._digest = Digest(events, rules, known, most)
        self._digests.keep(self._key, self.session.revision, self._digest)
        return self._digest
