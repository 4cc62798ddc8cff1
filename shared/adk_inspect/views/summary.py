"""A whole session in a few lines, and where a search found something."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from pydantic import Field

from adk_inspect.adk.events import ASKS_A_PERSON, Gap
from adk_inspect.common.roles import Level
from adk_inspect.ledger.entries import EventEntry
from adk_inspect.ledger.findings import Finding
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.redaction.redactor import Redactor
from adk_inspect.redaction.shown import Shown
from adk_inspect.views.base import Composed, Decided, Opaque, OwnWords, Strict, View, moment
from adk_inspect.views.receipts import WriteView
from adk_inspect.views.timeline import FindingView, finding_view

_OPENING_LENGTH = 300
_MOST_QUOTES = 50  # the newest; a page of the timeline has those of all its findings


class CheckedView(View):
    """What the findings rest on."""

    answers: int = Field(description="The agent's messages that the rules could read.")
    calls: int


class SummaryView(View):
    level: Level
    strict: Strict
    opening: Shown | None = Field(description="The start of the customer's first message.")
    turns: int = Field(description="The customer's messages.")
    events: int
    started_at: datetime | None
    ended_at: datetime | None
    writes: list[WriteView] = Field(description="A receipt for each of the newest 50.")
    earlier_writes: int = Field(description="How many more there were before those.")
    findings: list[FindingView]
    checked: CheckedView
    unavailable: list[Gap]
    text: Composed | None = Field(None, description="All this in words, as the transcript begins.")


class SummarisedView(View):
    session: Decided
    last_update_time: datetime | None
    summary: SummaryView | None
    error: OwnWords | None = Field(description="Why this one session has no summary.")


class SummariesView(View):
    level: Level
    sessions: list[SummarisedView]
    unavailable: list[Gap]
    next_cursor: Opaque | None

    @property
    def is_empty(self) -> bool:
        return not self.sessions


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

    @property
    def is_empty(self) -> bool:
        return not self.sessions_searched


def summary_view(
    ledger: Ledger,
    entries: Sequence[EventEntry],
    findings: Sequence[Finding],
    texts: Mapping[EventEntry, str | None],
    gaps: list[Gap],
    redactor: Redactor,
) -> SummaryView:
    """Without its receipts yet. `texts` are those of the `quoted` events."""
    whole = [entry for entry in entries if not entry.is_partial]
    times = [entry.at for entry in whole if entry.at is not None]
    calls = [call for entry in whole for call in entry.all_calls if call.tool not in ASKS_A_PERSON]
    opening = _opening(entries)
    return SummaryView(
        level=redactor.level,
        strict=redactor.strict,
        opening=redactor.excerpt(texts.get(opening) if opening else None, _OPENING_LENGTH),
        turns=sum(e.kind == "message" and e.by_customer and not e.rewound for e in whole),
        events=len(whole),
        started_at=moment(min(times, default=None)),
        ended_at=moment(max(times, default=None)),
        writes=[],
        earlier_writes=0,
        findings=[finding_view(f, texts.get(f.events[-1]), redactor) for f in findings],
        checked=CheckedView(answers=ledger.answers_read, calls=len(calls)),
        unavailable=gaps,
    )


def quoted(entries: Sequence[EventEntry], findings: Sequence[Finding]) -> list[EventEntry]:
    """The events whose text a summary shows."""
    about = [finding.events[-1] for finding in findings if finding.sentence]
    return [*filter(None, [_opening(entries)]), *about[-_MOST_QUOTES:]]


def _opening(entries: Sequence[EventEntry]) -> EventEntry | None:
    return next((e for e in entries if e.kind == "message" and e.by_customer and e.has_text), None)
