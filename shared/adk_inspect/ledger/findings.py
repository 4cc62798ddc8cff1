"""What went wrong in a conversation. A finding holds no text, so ops get it too.

One that rests on something being absent is made only where the absence is certain.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from adk_inspect.adk.events import ABORTED, ASKS_A_PERSON, REQUEST_CREDENTIAL, REQUEST_INPUT
from adk_inspect.ledger.arguments import same_subject
from adk_inspect.ledger.claims import Evidence
from adk_inspect.ledger.entries import CODE_EXECUTION, CallEntry, EventEntry, ResultEntry, RunEntry
from adk_inspect.ledger.outcomes import same_line

LOOP_REPEATS = 3
Severity = Literal["problem", "notice"]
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
_MOST_OPEN_FAILURES = 100  # of different tools or records


@dataclass(eq=False)
class Finding:
    type: FindingType
    severity: Severity
    message: str  # may hold {tool} and {code}
    events: Sequence[EventEntry]  # the page with the last of these reports it
    tool: str | None = None
    code: str | None = None


@dataclass(eq=False)
class _Failure:
    """The failed calls of one tool about one record, and the answers that followed them."""

    call: CallEntry | None
    results: list[ResultEntry]
    claimed: EventEntry | None = None  # the first answer that says it was done
    admitted: EventEntry | None = None
    unclear: EventEntry | None = None
    answered: EventEntry | None = None
    finding: Finding | None = None
    looked_up: bool = False  # its record was not found, and the agent then looked for the right one

    @property
    def is_write(self) -> bool:
        return self.call is None or self.call.effect != "read"

    def is_tried_again_by(self, result: ResultEntry) -> bool:
        latest, call = self.results[-1], result.call
        if result.tool != latest.tool or not same_line(result.event.branch, latest.event.branch):
            return False
        if self.looked_up or not (call and self.call):
            return True
        return same_subject(call.subject, self.call.subject)


@dataclass
class Judge:
    """Give it a session's runs in order. A later run can soften an earlier one's finding."""

    blind: bool = False  # some earlier event was not read, and may have been a write
    _evidence: Evidence = field(default_factory=Evidence)
    _open: list[_Failure] = field(default_factory=list)  # of the run at hand
    _earlier: list[_Failure] = field(default_factory=list)
    _handed_off: bool = False

    def findings(self, run: RunEntry) -> list[Finding]:
        notes = [note for note in run.notes if not note.rewound]
        for note in run.notes if len(notes) < len(run.notes) else ():
            for call in note.calls:  # a rewind undoes events, and not what their tools did
                if note.rewound and call.status == "ok":
                    self._evidence.add(call.deed, call.effect)
        if not notes:
            return []
        if any(note.calls or note.kind == "final" for note in notes):
            self._handed_off = False  # the agent has the conversation again
        found: list[Finding] = []
        refused: list[CallEntry] = []
        self._evidence.begin_run()
        for note in notes:
            if note.calls or note.results or note.work:
                found += self._calls(note, refused)
            if note.kind == "unreadable":  # it may have been the retry that succeeded
                found += self._answers_after_failures()
                self.blind = True
            if note.statement or note.kind == "final":
                found += self._answer(note, refused)
            if note.error_code is not None:
                found.append(_error(note))
        found += self._answers_after_failures()
        found += _loops(run)
        found += self._unanswered(run, found)
        return sorted(found, key=lambda finding: finding.events[-1].index)

    def _calls(self, note: EventEntry, refused: list[CallEntry]) -> Iterator[Finding]:
        for call in note.calls:
            if call.status in ("unmatched", "cancelled", "unknown"):  # it may well have run
                self._evidence.add(call.deed, call.effect)
            yield from _open_call(call)
        results = [note.work.result] if note.work and note.work.result else note.results
        for result in results:
            if result.tool in ASKS_A_PERSON or result.raised:
                continue
            if result.verdict == "failed":
                self._fail(result)
            elif result.verdict == "ok":
                yield from self._succeed(result)
            elif result.verdict == "declined":
                refused += filter(None, [result.call])
                message = "The customer declined {tool}, so it did not run."
                yield Finding("declined", "notice", message, [note], result.tool)

    def _fail(self, result: ResultEntry) -> None:
        crowded = len(self._open) >= _MOST_OPEN_FAILURES
        for failure in self._open:
            same_tool = failure.results[-1].tool == result.tool
            if not failure.answered and (
                failure.is_tried_again_by(result) or (crowded and same_tool)
            ):
                failure.results.append(result)
                return
        if not crowded:
            self._open.append(_Failure(result.call, [result]))

    def _succeed(self, result: ResultEntry) -> Iterator[Finding]:
        call = result.call
        if call:
            self._evidence.add(call.deed, call.effect)
        else:
            self.blind = True
        # Only a call made after a failure is a retry; a parallel one is other work.
        made = (call or result).event.index
        for failure in (*self._earlier, *self._open):
            if failure.results[0].event.index < made and failure.is_tried_again_by(result):
                if failure in self._open:
                    self._open.remove(failure)
                    yield from filter(None, [_after_failure(failure)])
                else:
                    self._earlier.remove(failure)
                self._soften(failure, "{tool} failed, and a later call of it succeeded.")
            elif call and call.effect == "read" and failure in self._open:
                failure.looked_up = failure.results[-1].not_found
        if call and call.effect == "handoff":
            self._handed_off = True
            for failure in self._earlier:
                self._soften(failure, "{tool} failed, and a person then took over.")
            message = "The conversation was handed to a person, with {tool}."
            yield Finding("handed_off", "notice", message, [result.event], result.tool)

    def _soften(self, failure: _Failure, message: str) -> None:
        """What was said stays false if it is put right later, so that stays a problem."""
        if finding := failure.finding:
            if failure.claimed:
                finding.message = f"The agent said that it was done, too soon: {message}"
            else:
                finding.severity, finding.message = "notice", message

    def _answer(self, note: EventEntry, refused: list[CallEntry]) -> Iterator[Finding]:
        if any(call.effect != "read" for call in note.calls):
            return  # what it says may be about the calls that come with it
        statement = note.statement
        failures = [f for f in self._open if same_line(f.results[-1].event.branch, note.branch)]
        admits = bool(statement and statement.admits_failure)
        undone = [*(f.call for f in failures if f.call and f.is_write), *refused]
        despite = [] if admits else [call.deed for call in undone]
        claims = statement.claims if statement else ()
        false = [claim for claim in claims if not self._evidence.supports(claim, despite)]
        about = [call for call in undone if any(claim.is_about(call.deed) for claim in false)]
        for failure in failures:
            if failure.call in about:
                failure.claimed = failure.claimed or note
            elif note.kind != "final":
                continue
            elif admits or _is_the_answer(failure.results[-1], note):
                failure.admitted = failure.admitted or note
            elif not (statement and statement.understood):
                failure.unclear = note
            failure.answered = note
        if about and (result := about[-1].result):
            happened = "the customer declined {tool}" if about[-1] in refused else "{tool} failed"
            message = f"The agent said that this was done, but {happened}."
            events = [*dict.fromkeys([result.event, note])]
            yield Finding("claim_without_action", "problem", message, events, result.tool)
        elif false and not self.blind:
            message = "The agent said that something was done, but no call that does it succeeded."
            yield Finding("claim_without_action", "problem", message, [note])

    def _answers_after_failures(self) -> list[Finding]:
        found = [finding for failure in self._open if (finding := _after_failure(failure))]
        answered = [failure for failure in self._open if failure.finding]
        if self._handed_off:
            for failure in answered:
                self._soften(failure, "{tool} failed, and a person took over.")
        self._earlier = [*self._earlier, *answered][-_MOST_OPEN_FAILURES:]
        self._open = []
        return found

    def _unanswered(self, run: RunEntry, others: Sequence[Finding]) -> Iterator[Finding]:
        """A question with no answer, where no other finding says why."""
        turn = run.turn
        if run.ending.outcome != "unanswered" or turn.in_doubt or run is not turn.runs[-1]:
            return
        if not turn.questions or any(f.type in _EXPLAIN_SILENCE for f in others):
            return
        if self._handed_off:
            message = "No answer to this message is stored. A person had taken over."
            yield Finding("unanswered", "notice", message, turn.questions)
        else:
            message = "The run that this message began ended without an answer."
            yield Finding("unanswered", "problem", message, turn.questions)


_EXPLAIN_SILENCE = ("call_without_result", "model_error", "tool_raised", "waiting", "handed_off")


def _is_the_answer(result: ResultEntry, note: EventEntry) -> bool:
    """A workflow that ends on a failed step gives that failure as its answer."""
    return result.event is note and result.tool != CODE_EXECUTION


def _after_failure(failure: _Failure) -> Finding | None:
    severity: Severity = "notice"
    if answer := failure.claimed:
        severity, message = "problem", "{tool} failed, and the answer says that it was done."
    elif answer := failure.admitted:
        message = "{tool} failed, and the answer admits a failure."
    elif (answer := failure.unclear) and failure.is_write:
        severity, message = "problem", "Check this answer: {tool} failed, and the agent answered."
    elif answer := failure.answered:
        message = "{tool} failed, and the agent answered without saying so."
    else:
        return None
    events = [*dict.fromkeys([*(result.event for result in failure.results), answer])]
    tool = failure.results[-1].tool
    failure.finding = Finding("answered_after_tool_error", severity, message, events, tool)
    return failure.finding


def _open_call(call: CallEntry) -> Iterator[Finding]:
    event, status = call.event, call.status
    if status == "unmatched" and not call.suspected:
        message = "{tool} was called and no result is stored. It may or may not have run."
        yield Finding("call_without_result", "problem", message, [event], call.tool)
    elif status == "waiting" and not call.is_asked_about:  # else that request tells of it
        if call.tool == REQUEST_CREDENTIAL:
            message = "The run is waiting for the user to sign in to a tool."
        elif call.tool == REQUEST_INPUT:
            message = "The run is waiting for the user's input."
        elif call.tool in ASKS_A_PERSON or not call.long_running:
            message = "The run is waiting for someone to confirm {tool}."
        else:
            message = "The run is waiting for the long-running tool {tool}."
        yield Finding("waiting", "notice", message, [event], (call.confirms or call).tool)


def _error(note: EventEntry) -> Finding:
    code, calls = note.error_code or None, note.raised_in
    named = ": {code}." if code else "."
    if code == ABORTED:
        message = "The run was cancelled. A tool that it had called may still have run."
    elif len(calls) == 1:
        events = [*dict.fromkeys([calls[0].event, note])]
        message = "{tool} raised an exception" + named
        return Finding("tool_raised", "problem", message, events, calls[0].tool, code)
    elif calls:
        message = f"One of {len(calls)} calls that were made together raised an exception{named}"
        return Finding("tool_raised", "problem", message, [calls[0].event, note], None, code)
    else:
        message = "The model or the run reported an error" + named
    return Finding("model_error", "problem", message, [note], None, code)


def _loops(run: RunEntry) -> Iterator[Finding]:
    for calls in run.repeats.values():
        if len(calls) >= LOOP_REPEATS:
            message = f"{{tool}} was called {len(calls)} times in one run with the same arguments."
            events = [*dict.fromkeys(call.event for call in calls)]
            yield Finding("loop", "problem", message, events, calls[0].tool)
