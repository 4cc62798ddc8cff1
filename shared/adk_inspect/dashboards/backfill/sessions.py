"""Runs, from the events in a session store."""

from collections.abc import Iterator, Sequence

from adk_inspect.adk.events import Event, SessionRef
from adk_inspect.dashboards.backfill.settings import AppSettings
from adk_inspect.ledger.entries import RunEntry
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.runs.conversation import Conversation
from adk_inspect.runs.run import Run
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


def session_runs(
    settings: AppSettings, ref: SessionRef, state: object, events: Sequence[Event]
) -> Iterator[RunRows]:
    """Each run is judged as it ends, as the recorder would have done."""
    # Only later events tell whether a tool that was called exists, and whether a run has ended.
    ahead = Ledger(settings.rules)
    last_events = {*{ahead.add(event).run: event for event in events}.values()}
    tools = ahead.developers_names | settings.configured_tools
    check, conversation = settings.name_check(ref.user, state, events), Conversation(settings.rules)
    running: dict[RunEntry, Run] = {}
    for event in events:
        note = conversation.add(event)
        if not event.damage and event.at is not None:
            if note.run not in running and event.kind != "system":
                invocation = event.invocation_id or event.id
                identity = settings.identify(
                    "sessions", ref.user, ref.session, invocation, event.at
                )
                running[note.run] = Run(
                    identity, event.at, conversation, check, lambda _, tool: tool in tools
                )
            if run := running.get(note.run):
                run.read(event, note, event.at)
        if event in last_events and (run := running.pop(note.run, None)):
            yield from run.rows()
