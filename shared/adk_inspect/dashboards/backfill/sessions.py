"""Runs, from the events in a session store."""

from collections.abc import Iterator, Sequence

from adk_inspect.adk.events import Event, SessionRef
from adk_inspect.dashboards.backfill.settings import AppSettings, only_thought
from adk_inspect.ledger.entries import EventEntry, RunEntry
from adk_inspect.runs.run import RunRecord
from adk_inspect.runs.schema import RunRows
from adk_inspect.stores.sessions.base import SessionStore

_PAGE = 1000


def read_events(store: SessionStore, ref: SessionRef) -> list[Event]:
    events: list[Event] = []
    while True:
        after = events[-1].position if events else None
        page = list(store.events(ref, newest_first=False, after=after, limit=_PAGE))
        events += page
        if len(page) < _PAGE:
            return [event for event in events if not event.partial]


def _tells_outcome(last: Event, entry: EventEntry) -> bool:
    """A run whose events just stop may have died, been cancelled, or still be going on."""
    if entry.run.ending.outcome == "unanswered":
        return not (entry.by_customer or last.calls or last.results or entry.run.turn.in_doubt)
    return not only_thought(last)


def session_runs(
    settings: AppSettings, ref: SessionRef, state: object, events: Sequence[Event]
) -> Iterator[RunRows]:
    """The ledger has had every event before any run is written, as it has for the timeline."""
    session, check = settings.session(), settings.name_check(ref.user, state, events)
    entries = [session.ledger.add(event) for event in events]
    ran = session.ledger.developers_names
    records: dict[RunEntry, RunRecord] = {}
    for event, entry in zip(events, entries, strict=True):
        session.count_summary(event)
        if event.damage or event.at is None:
            continue
        if entry.run not in records and event.kind != "system":
            invocation = event.invocation_id or event.id
            identity = settings.identify("sessions", ref.user, ref.session, invocation, event.at)
            records[entry.run] = RunRecord(
                identity, event.at, session, check, lambda _, tool: tool in ran
            )
        if record := records.get(entry.run):
            record.read(event, entry, event.at)
            if event.kind != "system":
                record.is_outcome_known = _tells_outcome(event, entry)
    return (rows for record in records.values() for rows in record.rows())
