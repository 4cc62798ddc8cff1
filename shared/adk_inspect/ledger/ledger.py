"""What happened in one session. Every view and every row is a projection of this."""

import sys
from collections.abc import Iterable

from adk_inspect.adk import results
from adk_inspect.adk.decode import node_names
from adk_inspect.adk.events import (
    ABORTED,
    ASKS_A_PERSON,
    USER,
    Call,
    Event,
    Gap,
    Result,
)
from adk_inspect.adk.payloads import unpacked
from adk_inspect.ledger.actions import Action
from adk_inspect.ledger.answers import Judge
from adk_inspect.ledger.arguments import fingerprint, subject
from adk_inspect.ledger.effects import CODE_EXECUTION
from adk_inspect.ledger.entries import (
    CallEntry,
    EventEntry,
    ResultEntry,
    RunEntry,
    Turn,
)
from adk_inspect.ledger.evidence import Evidence
from adk_inspect.ledger.findings import Finding, findings_of
from adk_inspect.ledger.history import History
from adk_inspect.ledger.outcomes import names_exception
from adk_inspect.ledger.pairing import Pairing
from adk_inspect.ledger.rules import Rules
from adk_inspect.ledger.statuses import goes_on, outcome_of, verdict_of

_MOST_REWINDABLE = 1000  # invocations, for a ledger that forgets


class Ledger:
    """Call `add` with each event in order, and ask at any point. One thread may add at a time.

    It is `blind` if writes may have been made that it is not shown.
    """

    def __init__(self, rules: Rules, *, blind: bool = False) -> None:
        self.rules = rules
        self.entries: list[EventEntry] = []
        self.turns: list[Turn] = []
        self.gaps: frozenset[Gap] = frozenset()
        self.answers_read = 0
        # Agents that spoke and tools that ran. A model or a customer may have made up any other.
        self.developers_names: set[str] = set()
        self.tools: dict[str, bool] = {}  # all that were called, and whether they ever worked
        self._count = 0
        self._history, self._pairing = History(), Pairing()
        self._evidence = Evidence(rules.known_effects)
        self._evidence.is_blind = blind
        self._judge = Judge(self._evidence)
        self._latest_runs: dict[str | None, RunEntry] = {}  # the latest of each invocation
        self._latest_calls: dict[tuple[RunEntry, str | None], list[CallEntry]] = {}
        self._streams: dict[tuple[str | None, str | None], list[EventEntry]] = {}
        self._speaking: EventEntry | None = None
        self._open_calls: list[CallEntry] = []
        self._raised: set[str | None] = set()  # the ids of calls whose result is a callback's
        self._offered: set[str] = set()
        self._paths: set[str] = set()
        self._is_handed_off = False

    def add(self, event: Event) -> EventEntry:
        run, by_customer = self._run_of(event), event.author == USER
        invocation, branch = (
            text and sys.intern(text) for text in (event.invocation_id, event.branch)
        )
        entry = EventEntry(
            self._count,
            event.id,
            event.at,
            event.kind,
            invocation,
            branch,
            run,
            by_customer,
            event.partial,
            bool(event.text) and not event.partial,
        )
        self._count += 1
        self._history.add(event, entry.index)
        if event.author:
            self.developers_names.add(event.author)
        if event.node_path and event.node_path not in self._paths:
            self._paths.add(event.node_path)
            self.developers_names.update(node_names(event.node_path))
        if not event.partial:  # a partial event's calls come again, whole
            self._streams.pop((event.author, branch), None)
            run.entries.append(entry)
            self._read(event, entry)
            run.last = run.last if event.kind == "system" else entry
            run.turn.after_handoff, run.turn.findings = self._is_handed_off, None
        elif event.text:
            entry.stream = self._streams.setdefault((event.author, branch), [])
            entry.stream.append(entry)
        self.entries.append(entry)
        return entry

    def findings(self, turns: Iterable[Turn] | None = None) -> list[Finding]:
        """Of these turns, or of all. An event that a rewind undid has none."""
        found = (f for turn in (self.turns if turns is None else turns) for f in findings_of(turn))
        return [finding for finding in found if not finding.events[-1].rewound]

    def cut_short(self) -> None:
        """More events follow than will be added, so an open call or run may yet have ended."""
        waiting = [entry for entry in self.entries if any(call.waiting for call in entry.calls)]
        for entry in (*waiting, *self.entries[-20:]):  # runs can interleave
            entry.run.turn.in_doubt, entry.run.turn.findings = True, None

    # What a plugin sees, and no stored event tells.

    def offer(self, tools: Iterable[str]) -> None:
        for tool in set(tools) - self._offered:
            self._offered.add(tool)
            self._evidence.offer(tool, self.rules.effect(tool))

    def resume(self, invocation: str) -> None:
        """Begins a run that no message of the user's begins."""
        earlier = self._latest_runs.get(invocation)
        self._begin(invocation, earlier.turn if earlier else None)

    def expect_exception(self, call_id: str | None) -> None:
        """This call raised one, whatever result a callback may give it."""
        self._raised.add(call_id)

    def forget(self) -> None:
        """Keeps only what later events can refer to, for a session that is followed for long."""
        self.entries, self.turns = [], []
        self._latest_runs = dict(list(self._latest_runs.items())[-1:])
        self._pairing.keep_waiting()
        self._history.forget(_MOST_REWINDABLE)
        for kept in (self._latest_calls, self._streams, self._raised):
            kept.clear()

    def dismantle(self) -> None:
        """Entries refer to each other. This lets them be freed at once, with no collector."""
        for entry in self.entries:
            for call in entry.all_calls:
                call.result = call.confirms = None
            entry.calls = entry.results = entry.remote_calls = entry.raised_in = ()
            entry.work = entry.stream = entry.run.last = None
            entry.run.entries = []
        for turn in self.turns:
            turn.questions, turn.runs, turn.lapses, turn.findings = [], [], [], ()

    def _run_of(self, event: Event) -> RunEntry:
        if event.kind == "unreadable" and self.entries:  # it names no invocation
            return self.entries[-1].run
        run = self._latest_runs.get(event.invocation_id)
        turn = run.turn if run else None
        if event.is_question:
            # Speech arrives in pieces, all in one invocation, and one answer serves them all.
            if run and event.invocation_id and run.last and run.last in run.turn.questions[-1:]:
                return run
            turn = None
        elif event.author == USER and event.results:
            asked = self._pairing.named(event.results[0].id, event.results[0].name)
            turn = asked.event.run.turn if asked else turn
        elif run:
            return run
        return self._begin(event.invocation_id, turn)

    def _begin(self, invocation: str | None, turn: Turn | None) -> RunEntry:
        is_new, turn = turn is None, turn or Turn(self._count, self._history)
        turn.runs.append(run := RunEntry(turn))
        self.turns += [turn] * is_new
        self._latest_runs[invocation] = run
        return run

    def _read(self, event: Event, entry: EventEntry) -> None:
        if event.calls or event.kind == "final":
            self._is_handed_off = False  # the agent has the conversation again
        if event.calls:
            entry.calls = [self._call(event, entry, call) for call in event.calls]
            self._latest_calls[entry.run, entry.branch] = [*entry.calls]
        if event.results:
            entry.results = [self._result(event, entry, result) for result in event.results]
        if event.remote_calls is not None:
            self._read_remote(event, entry)
        if event.error_code or event.error_message:
            entry.error_code = event.error_code or ""
        if event.step:
            self._work(entry, event.step.name, event.step.output, event.error_code)
        elif event.kind == "error":
            self._blame(event, entry)
        elif ran := [part for part in event.attachments if part.type == "code_result"]:
            self._work(entry, CODE_EXECUTION, {"error": ran[-1].failed}, None)
        if event.escalate or event.transfer_to:
            self._evidence.pass_on("transfer", entry.index)
        if event.kind == "unreadable":
            entry.run.turn.in_doubt = True
            self.gaps |= {Gap.UNREADABLE_EVENTS}
            self._judge.lose_sight()
        elif event.is_question:
            entry.run.turn.questions.append(entry)
            self._evidence.wishes.hear(event.text or "", self.rules.reader, entry.index)
        elif not entry.by_customer:
            self._hear(event, entry)
        if not entry.by_customer:
            _settle(event, entry)

    def _hear(self, event: Event, entry: EventEntry) -> None:
        words = (event.text or _words(event)) if event.kind in ("final", "tool_call") else ""
        # What is said along with a write may be about that write.
        if (words or event.kind == "final") and all(call.effect == "read" for call in entry.calls):
            for call in self._open_calls:  # with no result it may well have run
                if call.status in ("unmatched", "cancelled", "unknown"):
                    self._evidence.doubt(call.action, entry.index)
            self._open_calls = []
            answer = self.rules.reader.read(words)
            self._judge.answer(entry, answer)
            self.answers_read += answer.is_read
            self.gaps |= set() if answer.is_read else {Gap.CLAIMS_UNCHECKED}
        if event.kind == "final":
            self._speaking = entry
        if event.interrupted and self._speaking:
            self._speaking.interrupted = True
        if event.ends_turn or event.interrupted or event.calls:
            self._speaking = None

    def _new_call(self, entry: EventEntry, call: Call) -> CallEntry:
        effect, about = self.rules.effect(call.name), subject(call.name, call.args)
        made = CallEntry(entry, call.id, Action.of(call.name, call.args), effect, about)
        self._evidence.tried(made)
        return made

    def _call(self, event: Event, entry: EventEntry, call: Call) -> CallEntry:
        made = self._new_call(entry, call)
        made.waiting = made.long_running = call.long_running or call.name in ASKS_A_PERSON
        if isinstance(call.args, dict) and call.args.keys() == {"request"}:
            made.is_agent = True
            self.gaps |= {Gap.INNER_STEPS}
        self.tools[call.name] = made.long_running or self.tools.get(call.name, False)
        if made.long_running:
            self.developers_names.add(call.name)
        if inner := call.inner:
            made.confirms = self._pairing.named(inner.id, inner.name) or self._new_call(
                entry, inner
            )
            self.developers_names.add(inner.name[:2048])
        if call.name in ASKS_A_PERSON:
            entry.run.asks_a_person = True
        else:
            made.likeness = hash((event.author, call.name, fingerprint(call.args)))
        self._open_calls += [made] * (made.effect != "read")
        self._pairing.open(made)
        return made

    def _result(self, event: Event, entry: EventEntry, result: Result) -> ResultEntry:
        call, response = self._pairing.close(entry, result), result.response
        verdict = verdict_of(self.rules, event, result, call)
        made = ResultEntry(entry, sys.intern(result.name), verdict, call, result.id)
        if verdict == "ok" and result.id in self._raised:
            made.verdict, made.covered = "failed", True
        # A customer's client sends some results, and ADK makes up those of a cancelled run.
        invented = entry.by_customer or verdict == "cancelled"
        if not invented and not (verdict == "failed" and results.says_no_such_tool(response)):
            self.developers_names.add(result.name)
        if call:
            call.waiting = verdict == "waiting" or (
                verdict == "ok" and goes_on(call, entry, response)
            )
            call.event.run.turn.findings = None
            if verdict == "ok" and (approved := call.confirms):  # this run now makes that call
                approved.result, approved.waiting = None, False
                self._latest_calls.setdefault((entry.run, approved.event.branch), []).append(
                    approved
                )
        return self._conclude(made, response)

    def _conclude(self, result: ResultEntry, response: object) -> ResultEntry:
        if result.verdict == "failed":
            result.error_code = result.error_code or results.declared_code(response)
            result.not_found = results.says_not_found(response)
        elif result.verdict != "cancelled":
            self.tools[result.tool] = True
        if call := result.call:
            call.result = result
            self._is_handed_off |= (call.effect, call.status) == ("handoff", "ok")
        self._judge.result(result, response)
        return result

    def _work(self, entry: EventEntry, name: str, output: object, exception: str | None) -> None:
        call = entry.work = self._new_call(entry, Call(None, name, None, False))
        verdict = "failed" if exception else outcome_of(self.rules, call.action, output)
        if entry.kind == "final" and isinstance(unpacked(output), str):
            # It is speech: "Sorry, I could not…" is no failure, and "Done" vouches for nothing.
            verdict, call.effect, output = "ok", self.rules.effects.get(name, "read"), None
        entry.raised_in = [call] if exception else ()
        self.developers_names.add(name)
        self._conclude(
            ResultEntry(entry, name, verdict, call, None, exception, bool(exception)), output
        )

    def _read_remote(self, event: Event, entry: EventEntry) -> None:
        """A task's history repeats its earlier calls. With none at all, its server hides them."""
        if not event.remote_calls and event.kind == "final":
            self._evidence.doubt(Action.of(event.author or ""), entry.index)
        for call, result in event.remote_calls or ():
            if not self._pairing.named(call.id, call.name):
                made = self._new_call(entry, call)
                entry.remote_calls = [*entry.remote_calls, made]
                self._pairing.open(made)
                if result:
                    self._result(event, entry, result)
                else:
                    self._open_calls.append(made)

    def _blame(self, event: Event, entry: EventEntry) -> None:
        """No model is asked while its calls are open, so an error then came from one of them."""
        asked = self._latest_calls.pop((entry.run, entry.branch), None)
        if asked is None or event.error_code == ABORTED:
            return
        suspects = [call for call in asked if not (call.result or call.waiting)]
        for call in suspects:
            call.suspected, call.event.run.turn.findings = True, None
        if not results.says_no_such_tool(event.error_message):
            self.developers_names.update(call.tool for call in suspects)
        # Among several, nothing stored tells which.
        entry.raised_in = [call for call in suspects if call.id in self._raised][:1] or suspects
        if len(entry.raised_in) == 1:
            call = entry.raised_in[0]
            raised = ResultEntry(entry, call.tool, "failed", call, call.id, event.error_code, True)
            self._conclude(raised, None)


def _settle(event: Event, entry: EventEntry) -> None:
    ending, branch = entry.run.ending, entry.branch
    if event.error_code == ABORTED:
        ending.cancelled = True
    elif entry.calls:
        waits = any(call.long_running for call in entry.calls)
        ending.settle(branch, "paused" if waits else "unanswered")
    elif entry.results:
        is_answer = event.skip_summarization and any(r.verdict == "ok" for r in entry.results)
        if is_answer and not ending.is_paused(branch):
            ending.settle(branch, "answered")
    elif event.kind == "error":
        raised = entry.raised_in or names_exception(event.error_code or "")
        ending.settle(branch, "failed" if raised else "model_error", event.error_code)
    elif event.kind == "final":
        ending.settle(branch, "answered")
    elif event.kind == "step" and ending.outcome == "failed":  # a node that was tried again
        ending.settle(branch, "unanswered")


def _words(event: Event) -> str:
    """What a workflow's answer says, if that is a map."""
    output = unpacked(event.step.output) if event.step else None
    values = output.values() if isinstance(output, dict) else ()
    return "\n".join(value for value in values if isinstance(value, str))
