"""A whole session in a few lines, and where a search found something."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import Field

from adk_inspect.adk.events import Gap
from adk_inspect.common.roles import Level
from adk_inspect.ledger.entries import CallStatus
from adk_inspect.ledger.findings import Finding
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.redaction.redactor import Redactor
from adk_inspect.redaction.shown import Shown
from adk_inspect.views.base import Decided, Opaque, Strict, View, moment
from adk_inspect.views.timeline import FindingView, finding_view

_OPENING_LENGTH = 300


class WriteView(View):
    tool: Shown
    status: CallStatus
    event_id: Shown
    result_event_id: Shown | None
    guessed: bool = Field(description="The tool's effect is guessed from its name.")
    rewound: bool = Field(description="A rewind undid the event, but not what the tool did.")


class SummaryView(View):
    level: Level
    strict: Strict
    opening: Shown | None = Field(description="The start of the customer's first message.")
    turns: int = Field(description="The customer's messages.")
    events: int
    started_at: datetime | None
    ended_at: datetime | None
    writes: list[WriteView]
    findings: list[FindingView]
    unavailable: list[Gap]
    text: Shown | None = Field(None, description="All this in words, as the transcript begins.")


class HitView(View):
    session: Decided
    event_id: Shown
    at: datetime | None
    excerpt: Shown | None = Field(description="A line of that event's text, masked.")


class SearchView(View):
    hits: list[HitView] = Field(description="Newest first.")
    sessions_searched: int
    events_searched: int
    complete: bool = Field(description="No event is left that was not searched.")
    looked_back_to: datetime | None = Field(
        description="When the oldest session that was searched was last updated."
    )
    unavailable: list[Gap]
    next_cursor: Opaque | None = Field(description="Send it with the same words to go on.")


def summary_view(
    account: Ledger,
    findings: Sequence[Finding],
    opening: str | None,
    gaps: list[Gap],
    redactor: Redactor,
) -> SummaryView:
    notes = [note for run in account.runs for note in run.notes]
    notes.sort(key=lambda note: note.index)
    times = [note.at for note in notes if note.at is not None]
    calls = (call for note in notes for call in (*note.calls, note.work) if call)
    return SummaryView(
        level=redactor.level,
        strict=redactor.strict,
        opening=redactor.excerpt(opening, _OPENING_LENGTH),
        turns=sum(n.kind == "message" and n.by_customer and not n.rewound for n in notes),
        events=len(notes),
        started_at=moment(min(times, default=None)),
        ended_at=moment(max(times, default=None)),
        writes=[
            WriteView(
                tool=redactor.name(call.tool),
                status=call.status,
                event_id=redactor.id(call.event.id),
                result_event_id=redactor.id(call.result.event.id) if call.result else None,
                guessed=call.tool not in account.rules.effects,
                rewound=call.event.rewound,
            )
            for call in calls
            if call.effect == "write"
        ],
        findings=[finding_view(finding, redactor) for finding in findings],
        unavailable=gaps,
    )
