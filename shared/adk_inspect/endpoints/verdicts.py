"""The `verdicts` function: support says what went wrong. It adds one row, and changes nothing."""

from datetime import UTC, datetime
from typing import Any

from adk_inspect.adk.events import ASKS_A_PERSON
from adk_inspect.common.ids import Id
from adk_inspect.common.keys import user_hash
from adk_inspect.common.problems import BadInput, OutcomeUnknown, Unavailable
from adk_inspect.common.roles import Permission
from adk_inspect.conversations.conversation import Conversation
from adk_inspect.conversations.sessions import SESSIONS
from adk_inspect.ledger.entries import EventEntry
from adk_inspect.ledger.findings import Finding
from adk_inspect.pipeline.backends import Backend
from adk_inspect.pipeline.inputs import SessionInput
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import SESSION, Function, Route
from adk_inspect.redaction.redactor import Redactor
from adk_inspect.runs import names
from adk_inspect.runs.schema import FORMAT_VERSION, VERDICTS, Cause, TableRow
from adk_inspect.runs.sinks import Sink, open_sink
from adk_inspect.runs.summary import named
from adk_inspect.views.base import moment
from adk_inspect.views.verdicts import VerdictView

VERDICT_SINK: Backend[Sink] = Backend(
    "verdict_sink",
    "run store",
    "[dashboards]",
    lambda config, _: config.run_store,
    lambda where, _: open_sink(where),
    patience=2,
)


class VerdictInput(SessionInput):
    cause: Cause
    event_id: Id

    def audited(self) -> dict[str, Any]:
        return {"event_id": self.event_id, "detail": {"cause": self.cause}}


def give_verdict(permit: Permit, asked: VerdictInput) -> VerdictView:
    conversation = Conversation(permit, asked.session)
    reading, redactor = conversation.reading, conversation.redactor()
    entry = next((e for e in reading.entries if redactor.id(e.id) == asked.event_id), None)
    if entry is None:
        raise BadInput(
            "event_not_found",
            "This session has no event with that id, among those that can be read.",
            "Take eventId from the timeline or from a receipt.",
        )
    finding = _finding_at(entry, reading.findings, exactly=asked.cause == "false_alarm")
    last = finding.events[-1] if finding and entry in finding.events else None
    if asked.cause == "false_alarm" and last is None:
        raise BadInput(
            "finding_not_found",
            "The rules raised no problem and no check at that event.",
            "Give one of the finding's eventIds.",
        )
    in_rows = [(f.run, named(f, f.tool or "")) for f in reading.findings]
    now = datetime.now(UTC)
    row = {
        "format_version": FORMAT_VERSION,
        "app": asked.app,
        "session_id": names.identifier(asked.session),
        "user_hash": user_hash(permit.key, asked.app, asked.user),
        "invocation_id": names.identifier(_invocation_of(entry)),
        "event_id": redactor.id(entry.id),
        "event_at": moment(entry.at or conversation.session.updated) or now,
        "cause": asked.cause,
        "tool": _name(redactor, _tool_of(entry)),
        "finding": finding and named(finding, _name(redactor, finding.tool) or ""),
        "finding_event_id": last and redactor.id(last.id),
        "alike": in_rows.count(in_rows[reading.findings.index(finding)]) if finding else 0,
        "given_at": now,
    }
    _store(permit, row)
    return VerdictView.model_validate(row)


def _finding_at(entry: EventEntry, findings: list[Finding], *, exactly: bool) -> Finding | None:
    """The gravest that is about this event or, unless `exactly`, about its turn and tool."""
    tool = _tool_of(entry)

    def is_beside(finding: Finding) -> bool:
        return not exactly and finding.run.turn is entry.run.turn and tool in (None, finding.tool)

    near = [f for f in findings if f.severity != "notice" and (entry in f.events or is_beside(f))]
    return min(
        near, key=lambda f: (f.events[-1] is not entry, f.severity != "problem"), default=None
    )


def _invocation_of(entry: EventEntry) -> str:
    """Where a store keeps none, a backfill names the run after its first event."""
    first = next((e for e in entry.run.entries if e.kind != "system"), entry)
    return entry.invocation or first.invocation or first.id


def _tool_of(entry: EventEntry) -> str | None:
    """Of calls that were made together, the one that changes something, if that is only one."""
    calls = [*entry.all_calls, *(result.call for result in entry.results if result.call)]
    own = [call for call in calls if call.tool not in ASKS_A_PERSON]
    tools = {call.tool for call in own if call.effect != "read"} or {call.tool for call in own}
    return tools.pop() if len(tools) == 1 else None


def _name(redactor: Redactor, tool: str | None) -> str | None:
    return tool and (tool if redactor.name(tool) == tool else names.UNKNOWN)


def _store(permit: Permit, row: TableRow) -> None:
    try:
        refused = permit.use(VERDICT_SINK, lambda sink: sink.write(VERDICTS, [row]))
    except Unavailable:
        raise OutcomeUnknown(
            "outcome_unknown",
            "The run store did not confirm this verdict, so it may or may not be stored.",
            "Give it again. Only the latest counts.",
        ) from None
    if refused:
        raise Unavailable(
            "verdict_sink_unavailable",
            "The run store refused this verdict.",
            "Ask an operator to run `pulumi up`, which makes its table.",
        )


FUNCTION = Function(
    "verdicts",
    (
        Route(
            name="give_verdict",
            summary="Say what went wrong at an event, or that its finding is a false alarm",
            method="POST",
            writes=True,
            path=SESSION + "/verdict",
            permission=Permission.GIVE_VERDICT,
            input=VerdictInput,
            output=VerdictView,
            handler=give_verdict,
            uses=(SESSIONS, VERDICT_SINK),
        ),
    ),
)
