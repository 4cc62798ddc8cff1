"""A page of a conversation."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from adk_inspect.adk.decode import THOUGHT_TAG
from adk_inspect.adk.events import Call, Event, Gap, Kind, Result
from adk_inspect.adk.results import Verdict
from adk_inspect.common.roles import Level
from adk_inspect.ledger.effects import Effect
from adk_inspect.ledger.entries import CallEntry, CallStatus, EventEntry, ResultEntry
from adk_inspect.ledger.findings import Finding, FindingType, Severity
from adk_inspect.ledger.outcomes import Outcome
from adk_inspect.redaction.redactor import Redactor
from adk_inspect.redaction.shown import REDACTED, Shown, ShownMap
from adk_inspect.views.base import Composed, Opaque, Strict, Unredacted, View

TraceLink = Callable[[str, str | None], str | None]


class ToolCallView(View):
    id: Shown | None
    name: Shown
    args: ShownMap
    status: CallStatus = Field(description="`unknown` if the result may be in an unread event.")
    effect: Effect
    effect_guessed: bool
    agent_as_tool: bool = Field(description="It looks like an agent, whose steps are not stored.")
    result_event_id: Shown | None = None
    duration_ms: int | None = None


class ToolResultView(View):
    id: Shown | None
    name: Shown
    result: ShownMap
    status: Verdict
    call_event_id: Shown | None = Field(None, description="Null if no call to it was found.")


class WorkflowStepView(View):
    name: Shown
    output: ShownMap
    status: CallStatus
    effect: Effect
    effect_guessed: bool


class AttachmentView(View):
    type: Annotated[str, Unredacted("it is one of the decoder's own few words")]
    mime_type: Shown | None
    size: int | None
    failed: bool = False


class ErrorView(View):
    code: Shown | None
    message: Shown | None


class TokensView(View):
    input: int | None
    output: int | None
    thoughts: int | None
    cached: int | None
    total: int | None


class EventView(View):
    id: Shown
    invocation_id: Shown | None
    author: Shown | None
    at: datetime | None
    kind: Kind
    text: Shown | None = None
    thought: Shown | None = None
    attachments: tuple[AttachmentView, ...] = ()
    tool_calls: tuple[ToolCallView, ...] = ()
    tool_results: tuple[ToolResultView, ...] = ()
    tool_errors: tuple[Shown, ...] = ()
    step: WorkflowStepView | None = None
    state_keys_changed: tuple[Shown, ...] = ()
    artifact_versions: dict[Shown, int] = Field(default_factory=dict)
    transfer_to: Shown | None = None
    escalate: bool = False
    error: ErrorView | None = None
    outcome: Outcome | None = Field(None, description="How its run ended, on the run's last event.")
    branch: Shown | None = None
    tokens: TokensView | None = None
    partial: bool = False
    interrupted: bool = False
    rewound: bool = False
    compacted: bool = False
    system: Literal["compaction", "rewind", "damaged", "too_large"] | None = None
    trace_url: Annotated[str, Unredacted("a configured link around shown ids")] | None = None


class FindingView(View):
    type: FindingType
    severity: Severity
    event_ids: list[Shown]
    tool: Shown | None
    message: Composed
    quote: Shown | None = Field(description="The sentence that it is about.")


class TimelineView(View):
    level: Level
    strict: Strict
    events: list[EventView]
    findings: list[FindingView]
    unavailable: list[Gap]
    next_cursor: Opaque | None


def finding_view(finding: Finding, text: str | None, redactor: Redactor) -> FindingView:
    """`text` is that of its last event."""
    tool, code = (None if n is None else redactor.name(n) for n in (finding.tool, finding.code))
    return FindingView(
        type=finding.type,
        severity=finding.severity,
        event_ids=[redactor.id(event.id) for event in finding.events],
        tool=tool,
        message=finding.message.format(tool=tool, code=code),
        quote=redactor.quote(text, finding.sentence),
    )


class EventViews:
    """Makes plain dictionaries, so that pydantic checks a whole page in one pass."""

    def __init__(
        self,
        page: Sequence[tuple[Event, EventEntry]],
        redactor: Redactor,
        configured: Collection[str],
        trace_link: TraceLink,
    ) -> None:
        """`configured` are the tools whose effect is not guessed."""
        self._redactor, self._configured, self._trace_link = redactor, configured, trace_link
        self._chunks = {entry: event.text or "" for event, entry in page if entry.stream}
        self._safe_streams: dict[EventEntry, bool] = {}

    def of(self, event: Event, entry: EventEntry) -> dict[str, Any]:
        redactor = self._redactor
        event_id = redactor.id(event.id)
        invocation_id = event.invocation_id and redactor.id(event.invocation_id)
        view: dict[str, Any] = {
            "id": event_id,
            "invocation_id": invocation_id,
            "author": event.author and redactor.name(event.author),
            "at": event.at,
            "kind": event.kind,
            "rewound": entry.rewound,
            "compacted": entry.compacted,
            "trace_url": self._trace_link(event_id, invocation_id),
        }
        if event.text:
            unsafe = entry.stream and not self._is_safe(entry.stream)
            view["text"] = REDACTED if unsafe else redactor.text(event.text)
        if event.usage:
            view["tokens"] = event.usage._asdict()
        if entry.calls:
            view["tool_calls"] = list(map(self._call, event.calls, entry.calls))
        if entry.results:
            results = view["tool_results"] = list(map(self._result, event.results, entry.results))
            view["tool_errors"] = [r["name"] for r in results if r["status"] == "failed"]
        if entry.remote_calls:
            view |= self._remote(event, entry)
        if entry.work:
            view |= self._work(event, entry.work)
        if entry is entry.run.last and not entry.run.turn.in_doubt:
            view["outcome"] = entry.run.ending.outcome
        if event.state_delta:
            view["state_keys_changed"] = [redactor.state_key(key) for key in event.state_delta]
        if event.artifact_delta:
            view["artifact_versions"] = redactor.file_versions(event.artifact_delta)
        if event.thought:
            view["thought"] = redactor.thought(event.thought)
        if event.attachments:
            view["attachments"] = [
                part._asdict() | {"mime_type": redactor.mime_type(part.mime_type)}
                for part in event.attachments
            ]
        if event.error_code or event.error_message:
            code = event.error_code and redactor.name(event.error_code)
            view["error"] = {"code": code, "message": redactor.text(event.error_message)}
        if event.branch:
            view["branch"] = redactor.branch(event.branch)
        if event.transfer_to:
            view["transfer_to"] = redactor.name(event.transfer_to)
        if event.partial or event.escalate or entry.interrupted:
            view.update(
                partial=event.partial, escalate=event.escalate, interrupted=entry.interrupted
            )
        if event.damage or event.compaction or event.rewind_before:
            view["system"] = event.damage or ("compaction" if event.compaction else "rewind")
        return view

    def _is_safe(self, stream: list[EventEntry]) -> bool:
        """A value may span two chunks, so they show only if their whole text needs no mask."""
        if self._redactor.level is Level.METADATA:
            return True
        if stream[0] not in self._safe_streams:
            is_here = all(chunk in self._chunks for chunk in stream)
            whole = "".join(self._chunks.get(chunk, "") for chunk in stream)
            thinks = self._redactor.level is not Level.RAW and THOUGHT_TAG.search(whole)
            is_plain = len(stream) == 1 or self._redactor.text(whole) == whole
            self._safe_streams[stream[0]] = is_here and is_plain and not thinks
        return self._safe_streams[stream[0]]

    def _about(self, call: CallEntry) -> dict[str, Any]:
        return {
            "name": self._redactor.name(call.tool),
            "status": call.status,
            "effect": call.effect,
            "effect_guessed": call.tool not in self._configured,
        }

    def _call(self, call: Call, entry: CallEntry) -> dict[str, Any]:
        redactor, view = self._redactor, self._about(entry)
        view["id"] = call.id and redactor.id(call.id)
        view["args"] = redactor.args(call.name, call.args)
        view["agent_as_tool"] = entry.is_agent
        if result := entry.result:
            view["result_event_id"] = redactor.id(result.event.id)
            if entry.event.at is not None and result.event.at is not None:
                view["duration_ms"] = round((result.event.at - entry.event.at) * 1000)
        return view

    def _result(self, result: Result, entry: ResultEntry) -> dict[str, Any]:
        redactor = self._redactor
        return {
            "id": result.id and redactor.id(result.id),
            "name": redactor.name(result.name),
            "result": redactor.result(result.name, result.response),
            "status": entry.verdict,
            "call_event_id": entry.call and redactor.id(entry.call.event.id),
        }

    def _remote(self, event: Event, entry: EventEntry) -> dict[str, Any]:
        stored = {(call.id, call.name): (call, result) for call, result in event.remote_calls or ()}
        calls, results = [], []
        for made in entry.remote_calls:
            call, result = stored[made.id, made.tool]
            calls.append(self._call(call, made))
            results += [self._result(result, made.result)] if result and made.result else []
        failed = [result["name"] for result in results if result["status"] == "failed"]
        return {"tool_calls": calls, "tool_results": results, "tool_errors": failed}

    def _work(self, event: Event, work: CallEntry) -> dict[str, Any]:
        about = self._about(work)
        view: dict[str, Any] = {"tool_errors": [about["name"]] if work.status == "failed" else []}
        if step := event.step:
            output = None if event.text else step.output  # an answer's words are its text
            view["step"] = about | {"output": self._redactor.result(step.name, output)}
        return view
