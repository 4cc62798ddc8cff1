"""Writes down one run, as the ledger has it. The plugin and both backfills share this."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from adk_inspect.adk.events import ABORTED, ASKS_A_PERSON, Event
from adk_inspect.ledger.entries import CallEntry, EventEntry, ResultEntry, RunEntry
from adk_inspect.ledger.findings import repeats
from adk_inspect.ledger.outcomes import RunOutcome, names_exception
from adk_inspect.runs import names
from adk_inspect.runs.reasons import failure_message, reason_columns
from adk_inspect.runs.schema import FORMAT_VERSION, ResultVerdict, RunRows, Source, TableRow
from adk_inspect.runs.session import SessionRuns
from adk_inspect.runs.steps import MAX_STEPS, StepLog, milliseconds
from adk_inspect.runs.summary import NamedFinding, RunSummary, TokenTally, findings_in, named

_MAX_CHILDREN = 2000


class RunIdentity(NamedTuple):
    run_id: str
    invocation_id: str
    session_id: str
    app: str
    user_hash: str | None
    agent_version: str
    source: Source
    trace_id: str | None = None
    key: bytes | None = None  # for the hashes of its failures


class Speaker(NamedTuple):
    agent: str
    branch: str | None


class Raised(NamedTuple):
    code: str
    message: str


class RunRecord:
    """Give it each event with its entry, and what else only a plugin sees. Rows hold no content.

    `has_tool` tells an agent's tools from names that its model made up. A run with a `parent`,
    which used its agent as a tool, belongs to that one's session and turn.
    """

    def __init__(
        self,
        identity: RunIdentity,
        started_at: float,
        session: SessionRuns,
        check: names.NameCheck,
        has_tool: Callable[[str, str], bool],
        parent: "RunRecord | None" = None,
    ) -> None:
        self.identity: RunIdentity = (
            identity._replace(session_id=parent.identity.session_id) if parent else identity
        )
        self.started_at, self.session, self.check = started_at, session, check
        self.models: dict[str, str | None] = {}
        """By agent, the model that it asked, for responses that do not name theirs."""
        self.durations: dict[str | None, float] = {}
        """By call id, in seconds, where somebody timed the call itself."""
        self.is_outcome_known = True
        """A backfill clears it where its source does not show how the run ended."""
        self._has_tool = has_tool
        self._parent_run_id = parent.identity.run_id if parent else None
        self._root_invocation: str = parent._root_invocation if parent else identity.invocation_id
        self._children: list[RunRecord] = []
        if parent and len(parent._children) < _MAX_CHILDREN:
            parent._children.append(self)
        self._shared = {
            "format_version": FORMAT_VERSION,
            "app": names.identifier(identity.app),
            "agent_version": identity.agent_version,
            "run_id": identity.run_id,
        }
        of_steps = {
            "run_started_at": datetime.fromtimestamp(started_at, UTC),
            "in_root_run": not parent,
            "revision": 1,
            "rules": session.ledger.rules.name_for_results,
        }
        self._steps = StepLog(self._shared | of_steps, started_at)
        self._tokens = session.latest_tokens = TokenTally()
        self._runs: dict[RunEntry, None] = {}  # several, if an agent leaves out the invocation id
        self._ending = RunOutcome()
        self._agent = ""
        self._shown_tools: dict[str, str] = {}
        self._events = self._tool_calls = 0
        self._answered_at: float | None = None
        self._called_at: dict[CallEntry, float] = {}
        self._arguments: dict[str, list[object]] = {}  # of the latest calls, by tool
        # The steps of exceptions that a plugin saw, until events show whether they were handled.
        self._raised_in_tools: dict[str | None, tuple[str | None, TableRow]] = {}
        """By call id, with the branch."""
        self._raised_in_models: dict[str | None, TableRow] = {}
        """By branch."""
        self._unstored: list[NamedFinding] = []

    @property
    def is_cancelled(self) -> bool:
        return self._ending.cancelled

    @property
    def is_child(self) -> bool:
        return self._parent_run_id is not None

    def is_ended_by(self, entry: EventEntry) -> bool:
        is_sent = entry.by_customer and entry.kind != "system"
        return is_sent and self._events > 0 and entry.run not in self._runs

    def read(self, event: Event, entry: EventEntry, at: float) -> None:
        """One whole event, after `session` has had it."""
        self._runs[entry.run], self._ending = None, entry.run.ending
        if entry.by_customer:
            return
        self._events += 1
        self._move_to(at, Speaker(event.author or "", event.branch))
        steps, raised = self._steps, self._raised_in_models.pop(event.branch, None)
        if event.error_code == ABORTED:
            steps.add("cancel", None)
            return
        if _is_models(event, entry):
            self._tokens.add(event.model or self.models.get(self._agent), event.usage)
        before = steps.count
        if entry.calls:
            self._read_calls(entry.calls)
            self._arguments = {}
            for call in event.calls:
                self._arguments.setdefault(call.name, []).append(call.args)
        for stored, result in zip(event.results, entry.results, strict=False):
            self._read_result(result, stored.response)
        if entry.work and entry.work.result:
            self._read_work(event, entry.work.result)
        if event.kind == "error":
            self._read_error(event, entry, raised)
        elif event.kind == "final" or (
            event.skip_summarization and self._ending.outcome == "answered"
        ):
            self._answered_at = steps.last_at
            steps.add("answer", None if event.step or entry.results else "model")
        elif steps.count == before and not (event.transfer_to or entry.results):
            steps.add("other", "model" if event.usage else None)
        if event.transfer_to:
            steps.ask_transfer(event.transfer_to)

    def tool_raised(
        self, at: float, speaker: Speaker, call_id: str | None, tool: str, raised: Raised
    ) -> None:
        """Only a plugin sees which of several calls raised, and one that a callback answers."""
        self._move_to(at, speaker)
        self.session.ledger.expect_exception(call_id)
        seconds = self.durations.pop(call_id, None)
        step = self._add_result(self._tool(tool), "failed", raised.code, seconds)
        step |= self._reason(tool, raised.message)
        self._raised_in_tools[call_id] = speaker.branch, step

    def model_raised(self, at: float, speaker: Speaker, code: str) -> None:
        """If a callback answers in the model's place, no event tells of this."""
        self._move_to(at, speaker)
        step = self._raised_in_models[speaker.branch] = self._steps.add("error", "model")
        step["failed"], step["error_code"] = True, self.check.plain(code)
        self._unstored = ["problem/model_error/"]

    def end(self, at: float, failure_class: str | None = None) -> None:
        """`failure_class` is that of the exception that ended it."""
        if failure_class and self._ending.error_code is None:  # ADK has stored nothing of it.
            event = Event("", (), at, kind="error", error_code=failure_class)
            event.invocation_id, event.author = self.identity.invocation_id, self._agent
            self.read(event, self.session.add(event), at)
            self._events -= 1
        self._ending.failure_class = failure_class
        self._steps.last_at = max(at, self._steps.last_at)

    def rows(self, *, unfinished: bool = False) -> list[RunRows]:
        """Its own, and those of earlier runs that have changed since.

        An unfinished run may go on. Its next rows then hold only the steps since these.
        """
        summary = self._summary(unfinished)
        summary.revise(self.session.ledger)
        return [summary.rows, *self.session.revisions(None if unfinished else summary)]

    def mends(self) -> Iterator[TableRow]:
        """Rows for the findings of runs that another instance wrote, and that no longer hold."""
        for old, new in self.session.mended():
            first, tool = old.run.entries[0], self._tool(old.tool) if old.tool else ""
            yield {
                "format_version": FORMAT_VERSION,
                "app": self._shared["app"],
                "session_id": names.identifier(self.identity.session_id),
                "invocation_id": names.identifier(first.invocation or ""),
                "event_at": datetime.fromtimestamp(first.at or self.started_at, UTC),
                "finding": named(old, tool),
                "became": new and named(new, tool),
            }

    def _summary(self, unfinished: bool) -> RunSummary:
        identity, steps, ending = self.identity, self._steps, self._ending
        outcome = "cancelled" if unfinished else ending.outcome
        code = None if unfinished else ending.error_code
        most, repeated_tool = self._most_repeated()
        row = self._shared | {
            "invocation_id": names.identifier(identity.invocation_id),
            "parent_run_id": self._parent_run_id,
            "session_id": names.identifier(identity.session_id),
            "trace_id": identity.trace_id,
            "user_hash": identity.user_hash,
            "source": identity.source,
            "started_at": datetime.fromtimestamp(self.started_at, UTC),
            "ended_at": datetime.fromtimestamp(steps.last_at, UTC),
            "events": self._events,
            "tool_calls": self._tool_calls,
            "max_repeat": most,
            "repeated_tool": repeated_tool,
            "agent_path": ">".join(steps.agent_path),
            "outcome": outcome,
            "outcome_known": self.is_outcome_known,
            "error_code": self.check.plain(code) if code else None,
            "failure_class": None,
            "evicted": unfinished,
            "steps_omitted": max(0, steps.count - MAX_STEPS),
            "root_invocation_id": names.identifier(self._root_invocation),
            "rules": self.session.ledger.rules.name,
            "answer_ms": None,
        }
        if outcome == "failed":
            row["failure_class"] = self.check.plain(ending.failure_class or code or "")
        elif outcome == "answered" and self._answered_at is not None:
            row["answer_ms"] = milliseconds(self._answered_at - self.started_at)
        self._findings()  # which names their tools, while the values to check them by are at hand
        rows, unstored = RunRows(row, steps.take(), []), self._beyond_the_ledger()
        return RunSummary(rows, self._runs, unstored, self._shown_tools, self._tokens)

    def _move_to(self, at: float, speaker: Speaker) -> None:
        self._agent = speaker.agent
        self._steps.move_to(at, names.developers_name(speaker.agent), speaker.branch, self._branch)

    def _read_calls(self, calls: Sequence[CallEntry]) -> None:
        for call in calls:
            if call.tool not in ASKS_A_PERSON:
                self._tool_calls += 1
                self._steps.add("tool_call", "model", self._tool(call.tool))
        for call in calls:
            if call.long_running:
                self._steps.add("pause", "tool", self._tool(call.tool))
        if len(calls) == 1:  # ADK stores the results of parallel calls together, after the last.
            self._called_at[calls[0]] = self._steps.last_at

    def _read_result(self, result: ResultEntry, response: object) -> None:
        seconds = self._seconds(result.id, result.call)
        if self._raised_in_tools.pop(result.id, None):
            return  # A callback has turned the exception into a result.
        if result.verdict == "ok" or result.verdict == "failed" or result.verdict == "declined":
            step = self._add_result(
                self._tool(result.tool), result.verdict, result.error_code, seconds
            )
            if result.verdict == "failed":
                step |= self._reason(result.tool, failure_message(response))

    def _read_work(self, event: Event, result: ResultEntry) -> None:
        """A workflow's step, or code that the model ran, is a call and its result in one."""
        name = self._shown_tools[result.tool] = names.developers_name(result.tool)
        gap = self._steps.add("tool_call", "tool" if event.step else "model", name)["gap_ms"]
        verdict: ResultVerdict = "failed" if result.verdict == "failed" else "ok"
        step = self._add_result(
            name, verdict, result.error_code, gap / 1000 if event.step else None
        )
        if verdict == "failed":
            step |= self._reason(
                name, _message(event) or failure_message(event.step and event.step.output)
            )

    def _read_error(self, event: Event, entry: EventEntry, in_model: TableRow | None) -> None:
        """Each failure gets its code once: on its tool's step if it has one, else on the error."""
        suspects, code = entry.raised_in, event.error_code
        shown = self.check.plain(code) if code else names.UNKNOWN
        if in_model:
            in_model["error_code"] = shown
            return
        seen = [id_ for id_, (branch, _) in self._raised_in_tools.items() if branch == event.branch]
        in_tools = [self._raised_in_tools.pop(call_id)[1] for call_id in seen]
        if in_tools:  # The first exception is the one that ADK passes on.
            if code and in_tools[0]["error_code"] == names.TOOL_ERROR:
                in_tools[0]["error_code"] = self.check.plain(code, names.TOOL_ERROR)
        elif suspects and not entry.work:
            tool, *others = {self._tool(call.tool) for call in suspects}
            seconds = self._seconds(suspects[0].id, suspects[0])
            failed = self._add_result(names.UNKNOWN if others else tool, "failed", code, seconds)
            failed |= self._reason(suspects[0].tool, _message(event))
        is_counted = in_tools or suspects
        step = self._steps.add("error", None if is_counted else "model")
        step["failed"], step["error_code"] = True, None if is_counted else shown

    def _seconds(self, call_id: str | None, call: CallEntry | None) -> float | None:
        called_at = self._called_at.pop(call, None) if call else None
        between_events = None if called_at is None else self._steps.last_at - called_at
        return self.durations.pop(call_id, between_events)

    def _add_result(
        self, tool: str, verdict: ResultVerdict, code: str | None, seconds: float | None
    ) -> TableRow:
        step = self._steps.add("tool_result", "tool", tool)
        step["verdict"] = verdict
        if seconds is not None and verdict != "declined":
            step["duration_ms"] = milliseconds(seconds)
        if verdict == "failed":
            step["failed"] = True
            step["error_code"] = (
                self.check.plain(code, names.TOOL_ERROR) if code else names.TOOL_ERROR
            )
        return step

    def _reason(self, tool: str, message: str) -> TableRow:
        return reason_columns(message, self._arguments.get(tool), self.identity.key)

    def _tool(self, tool: str) -> str:
        is_real = (
            tool in ASKS_A_PERSON
            or tool in self.session.ledger.rules.tools
            or self._has_tool(self._agent, tool)
        )
        shown = names.developers_name(tool) if is_real else self.check.plain(tool)
        self._shown_tools[tool] = shown
        return shown

    def _findings(self) -> list[NamedFinding]:
        return [
            named(f, self._shown_tools.get(f.tool) or self._tool(f.tool) if f.tool else "")
            for f in findings_in(self._runs, self.session.ledger)
        ]

    def _beyond_the_ledger(self) -> list[NamedFinding]:
        """With its children's problems and handoffs, which the stored session does not hold."""
        return self._unstored + [
            finding
            for child in self._children
            for finding in (*child._findings(), *child._beyond_the_ledger())
            if finding.startswith(("problem/", "notice/handed_off/"))
        ]

    def _most_repeated(self) -> tuple[int, str | None]:
        counts = [child._most_repeated() for child in self._children]
        for run in self._runs:
            counts += [(len(same), self._shown_tools.get(same[0].tool)) for same in repeats(run)]
        count, tool = max(counts, key=lambda repeated: repeated[0], default=(0, None))
        return count, tool if count > 1 else None

    def _branch(self, branch: str) -> str:
        return self.check.branch(branch, self.session.ledger.developers_names.__contains__)


def _message(event: Event) -> str:
    return ": ".join(filter(None, [event.error_code, event.error_message]))


def _is_models(event: Event, entry: EventEntry) -> bool:
    """Whether the event is a model's response, which may be no more than an error code."""
    if event.usage or any(call.tool not in ASKS_A_PERSON for call in entry.calls):
        return True
    if event.kind == "error":
        return not (entry.raised_in or names_exception(event.error_code or ""))
    return event.kind == "final" and not event.step
