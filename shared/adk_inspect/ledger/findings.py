"""What went wrong in one turn, in words. A finding holds no stored text, so ops get it too.

A `problem` is one that the record shows. Where the rules cannot tell, it is a `check`. We report
a missing call or answer only when every event was read.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from adk_inspect.adk.events import ABORTED, ASKS_A_PERSON, REQUEST_CREDENTIAL, REQUEST_INPUT
from adk_inspect.ledger.entries import CallEntry, EventEntry, Lapse, RunEntry, Turn

LOOP_REPEATS = 3
Severity = Literal["problem", "check", "notice"]
FindingType = Literal[
    "claim_without_action",
    "answered_after_tool_error",
    "loop",
    "call_without_result",
    "tool_raised",
    "model_error",
    "unanswered",
    "waiting",
    "declined",
    "handed_off",
]
ABOUT_ANSWERS: tuple[FindingType, ...] = ("claim_without_action", "answered_after_tool_error")
_EXPLAIN_SILENCE = ("call_without_result", "model_error", "tool_raised", "waiting", "handed_off")
_SAID = "The answer says that this was done"
_UNFOUNDED: dict[str, tuple[Severity, str]] = {
    "no_call": ("problem", _SAID + ", but no call of {tool} did it."),
    "no_write": ("problem", _SAID + ", but no write succeeded."),
    "other_record": (
        "problem",
        _SAID + ", but no write, by {tool} or another, was for that record.",
    ),
    "unknown_tool": ("check", _SAID + ". The record does not show whether {tool} did it."),
    "unsure": ("check", _SAID + ", and the rules found no call that would have done it."),
}
_AFTER_FAILURE = {
    "admitted": "the answer admits a failure",
    "silent": "the rules found no admission of that in the answer",
    "unsure": "the answer announces a change",
    "unread": "the rules cannot read the answer's language",
}
_MENDED = {None: "", "call": " A later call succeeded.", "person": " A person took over."}


class Finding(NamedTuple):
    type: FindingType
    severity: Severity
    message: str  # may hold {tool} and {code}
    events: Sequence[EventEntry]  # the page with the last of these reports it
    tool: str | None = None
    code: str | None = None
    sentence: tuple[int, int] | None = None  # what it is about, in the last event's text

    @property
    def run(self) -> RunEntry:
        run = self.events[-1].run
        return run.turn.runs[-1] if self.type == "unanswered" else run


def findings_of(turn: Turn) -> Sequence[Finding]:
    """In the order of their events. Those that a rewind undid are still among them."""
    if turn.findings is None:
        told = {lapse: finding for lapse in turn.lapses if (finding := _of_lapse(lapse))}
        found, explained = [*told.values()], {lapse.call for lapse in told}
        for run in turn.runs:
            for entry in run.entries:
                if entry.calls or entry.results or entry.work or entry.error_code is not None:
                    found += _of_event(entry, explained)
            found += _loops(run)
        found += _unanswered(turn, found)
        turn.findings = sorted(found, key=lambda finding: finding.events[-1].index) or ()
    return turn.findings


def repeats(run: RunEntry) -> list[list[CallEntry]]:
    """Its calls, grouped where one agent gave one tool the same arguments."""
    alike = defaultdict(list)
    for call in (call for entry in run.entries for call in entry.calls):
        if call.likeness is not None:
            alike[call.likeness].append(call)
    return [*alike.values()]


def _of_lapse(lapse: Lapse) -> Finding | None:
    if not (answer := lapse.answer):
        return None
    call, reading, mended = lapse.call, lapse.reading, lapse.mended_by
    events = [*dict.fromkeys([*(result.event for result in lapse.results), answer])]
    kind: FindingType = "claim_without_action"
    severity: Severity
    if not lapse.results:
        unnamed = "no_write" if reading == "no_call" else "unsure"
        severity, message = _UNFOUNDED[reading if lapse.tool else unnamed]
        # What was said too soon stays false, unless it was that a person would take over.
        if mended == "call" and (severity == "check" or lapse.is_hand_off):
            return None
        return Finding(
            kind, severity, message + _MENDED[mended], events, lapse.tool, None, lapse.sentence
        )
    latest = lapse.results[-1]
    happened = {"failed": "{tool} failed", "declined": "the customer declined {tool}"}.get(
        latest.verdict, "{tool} had not been approved or finished"
    )
    waited = latest.verdict not in ("failed", "declined")
    if reading == "claimed" and not latest.covered:
        severity = "notice" if waited and mended == "call" else "problem"
        message = f"{_SAID}, but {happened}."
    elif latest.covered:
        kind, severity = "answered_after_tool_error", "notice"
        message = "{tool} raised an exception, and a callback answered in its place."
    elif (
        latest.raised
        or latest.verdict == "declined"
        or (waited and (reading != "silent" or mended))
    ):
        return None  # another finding tells of it
    else:
        kind, severity = "answered_after_tool_error", "notice"
        message = f"{happened}, and {_AFTER_FAILURE[reading]}."
    if kind == "answered_after_tool_error" and reading != "admitted" and not mended:
        is_write = call is None or call.effect != "read"
        severity = "check" if is_write or reading == "unsure" else "notice"
    return Finding(
        kind, severity, message + _MENDED[mended], events, lapse.tool, None, lapse.sentence
    )


def _of_event(entry: EventEntry, explained: set[CallEntry | None]) -> Iterator[Finding]:
    for call in entry.calls:
        if call.status == "unmatched" and not call.suspected:
            message = "{tool} was called and no result is stored. It may or may not have run."
            yield Finding("call_without_result", "problem", message, [entry], call.tool)
        elif call.status == "waiting" and (call.confirms or call) not in explained:
            yield from _waiting(call)
    for result in [entry.work.result] if entry.work and entry.work.result else entry.results:
        if result.tool in ASKS_A_PERSON:
            continue
        if result.verdict == "declined" and result.call not in explained:
            message = "The customer declined {tool}, so it did not run."
            yield Finding("declined", "notice", message, [entry], result.tool)
        elif result.call and (result.call.effect, result.call.status) == ("handoff", "ok"):
            message = "The conversation was handed to a person, with {tool}."
            yield Finding("handed_off", "notice", message, [entry], result.tool)
    if entry.error_code is not None:
        yield _error(entry)


def _waiting(call: CallEntry) -> Iterator[Finding]:
    if call.tool == REQUEST_CREDENTIAL:
        message = "The run is waiting for the user to sign in to a tool."
    elif call.tool == REQUEST_INPUT:
        message = "The run is waiting for the user's input."
    elif call.long_running and call.tool not in ASKS_A_PERSON:
        message = "The run is waiting for the long-running tool {tool}."
    elif call.long_running or not call.event.run.asks_a_person:  # else that request tells of it
        message = "The run is waiting for someone to confirm {tool}."
    else:
        return
    yield Finding("waiting", "notice", message, [call.event], (call.confirms or call).tool)


def _error(entry: EventEntry) -> Finding:
    code, calls = entry.error_code or None, entry.raised_in
    named = ": {code}." if code else "."
    if code == ABORTED:
        message = "The run was cancelled. A tool that it had called may still have run."
    elif len(calls) == 1:
        events = [*dict.fromkeys([calls[0].event, entry])]
        message = "{tool} raised an exception" + named
        return Finding("tool_raised", "problem", message, events, calls[0].tool, code)
    elif calls:
        message = f"One of {len(calls)} calls that were made together raised an exception{named}"
        return Finding("tool_raised", "problem", message, [calls[0].event, entry], None, code)
    else:
        message = "The model or the run reported an error" + named
    return Finding("model_error", "problem", message, [entry], None, code)


def _loops(run: RunEntry) -> Iterator[Finding]:
    for calls in repeats(run):
        if len(calls) >= LOOP_REPEATS:
            message = f"{{tool}} was called {len(calls)} times in one run with the same arguments."
            events = [*dict.fromkeys(call.event for call in calls)]
            yield Finding("loop", "problem", message, events, calls[0].tool)


def _unanswered(turn: Turn, others: Sequence[Finding]) -> Iterator[Finding]:
    """A question with no answer, where no other finding says why."""
    run = turn.runs[-1]
    if run.ending.outcome != "unanswered" or turn.in_doubt or not turn.questions:
        return
    if any(finding.type in _EXPLAIN_SILENCE and finding.run is run for finding in others):
        return
    if turn.after_handoff:
        message = "No answer to this message is stored. A person had taken over."
        yield Finding("unanswered", "notice", message, turn.questions)
    else:
        message = "The run that this message began ended without an answer."
        yield Finding("unanswered", "problem", message, turn.questions)
