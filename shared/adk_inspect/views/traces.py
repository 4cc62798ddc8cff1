"""The answers of the `traces` function."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from adk_inspect.common.roles import Level
from adk_inspect.redaction.shown import Shown, ShownMap
from adk_inspect.stores.traces.base import SpanKind
from adk_inspect.stores.traces.messages import Role
from adk_inspect.views.base import (
    Opaque,
    OwnWords,
    Strict,
    Unredacted,
    View,
)
from adk_inspect.views.timeline import AttachmentView

Status = Literal["ok", "error", "waiting", "declined", "cancelled", "unknown"]
Unproven = Literal["store_lacks_ids", "span_lacks_ids", "session_too_long"]
ContentState = Literal[
    "shown",
    "not_recorded",
    "deferred",
    "too_large",
    "damaged",
    "unavailable",
    "outside_location",
    "gone",
    "metadata_only",
    "outside_run",
    "nested_run",
    Unproven,
]
Attributes = dict[OwnWords, Shown | int | float]
SpanId = Annotated[str, Unredacted("only spans whose ids are hex digits are read")]


class NoticeView(View):
    code: OwnWords
    message: OwnWords


class SpanTokensView(View):
    input: int
    output: int
    total: int


class EvaluationView(View):
    name: Shown
    score: int | float | None
    label: Shown | None = None
    explanation: Shown | None = None


class PartView(View):
    type: Literal[
        "text", "instruction", "thought", "tool_call", "tool_result", "attachment", "withheld"
    ]
    agent: Shown | None = Field(
        default=None, description="Whose it was, if ADK relayed it as text."
    )
    text: Shown | None = None
    name: Shown | None = None
    data: ShownMap | None = None
    attachment: AttachmentView | None = None
    reason: Literal["not_in_conversation", "instructions_off", "unreadable"] | None = None


class MessageView(View):
    role: Role
    parts: list[PartView]


class SpanEventView(View):
    name: Shown
    at: datetime | None
    attributes: Attributes


class SpanView(View):
    span_id: SpanId
    parent_span_id: SpanId | None
    name: Shown
    kind: SpanKind
    depth: int
    start: datetime
    offset_ms: float = Field(description="From the start of the trace.")
    duration_ms: float
    status: Status
    error_type: Shown | None
    in_agent_tool: bool = Field(description="If so, its session and event are those of the call.")
    orphan: bool = Field(description="Its parent is not in the trace.")
    late: bool = Field(description="It ended after its parent.")
    session_id: Shown | None
    invocation_id: Shown | None
    event_id: Shown | None
    tokens: SpanTokensView | None = Field(description="Null where a child has the same tokens.")
    attributes: Attributes
    evaluations: tuple[EvaluationView, ...] = ()
    content: ContentState = Field(description="Why the fields below are empty, if they are.")
    status_message: Shown | None = None
    events: tuple[SpanEventView, ...] = ()
    input: tuple[MessageView, ...] = ()
    output: tuple[MessageView, ...] = ()
    omitted_messages: int = Field(default=0, description="The oldest of a very long input.")
    tools: tuple[Shown, ...] = Field(default=(), description="Those that the model was offered.")


class TotalsView(View):
    start: datetime
    duration_ms: float
    status: Status = Field(
        description="`error` if any span failed; `unknown` if any cannot be judged."
    )
    incomplete: bool = Field(default=False, description="Some span's parent is missing.")
    span_count: int
    tokens: SpanTokensView | None


class RowView(TotalsView):
    """A session, a trace or a span."""

    name: Shown
    agent: Shown | None
    error_type: Shown | None
    session_id: Shown | None
    invocation_id: Shown | None = None
    trace_id: SpanId | None = None
    span_id: SpanId | None = None
    kind: SpanKind | None = None
    trace_count: int = 1


class SessionTraceView(RowView):
    unproven: Unproven | None = Field(description="Why it may be another user's, if it may.")
    input: Shown | None = None
    answer: Shown | None = None
    evaluations: tuple[EvaluationView, ...] = ()


class MissingSpanView(View):
    """A span that others name as their parent, or that a stored tool result should have."""

    span_id: SpanId | None = None
    event_id: Shown | None = None
    tool: Shown | None = None


class TraceView(RowView):
    level: Level
    strict: Strict
    spans: list[SpanView] = Field(description="Parents before their children, then by time.")
    missing: list[MissingSpanView]
    cut: bool
    notices: list[NoticeView]


class OneSpanView(View):
    level: Level
    strict: Strict
    span: SpanView
    notices: list[NoticeView]


class FocusView(View):
    trace_id: SpanId
    span_id: SpanId


class SessionTracesView(View):
    level: Level
    strict: Strict
    traces: list[SessionTraceView]
    totals: TotalsView | None = Field(description="Of all pages.")
    focus: FocusView | None = Field(description="The span of `eventId` or `invocationId`.")
    cut: bool
    notices: list[NoticeView]
    next_cursor: Opaque | None

    @property
    def is_empty(self) -> bool:
        return not self.traces


class TraceSearchView(View):
    view: Literal["session", "trace", "span"]
    rows: list[RowView]
    total: int = Field(description="Rows on all pages.")
    cut: bool
    notices: list[NoticeView]
    next_cursor: Opaque | None

    @property
    def is_empty(self) -> bool:
        return not self.rows
