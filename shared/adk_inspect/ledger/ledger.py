"""One account of what happened in a session, or in one run, taken as its events go by."""

import re
from itertools import count

from adk_inspect.adk.decode import node_names
from adk_inspect.adk.events import (
    ABORTED,
    ASKS_A_PERSON,
    REQUEST_CONFIRMATION,
    USER,
    Call,
    Compaction,
    Event,
    Result,
)
from adk_inspect.adk.payloads import unpacked
from adk_inspect.adk.results import Verdict, declared_code, says_no_such_tool, says_not_found
from adk_inspect.ledger import history
from adk_inspect.ledger.arguments import fingerprint, subject
from adk_inspect.ledger.claims import Deed
from adk_inspect.ledger.entries import (
    CODE_EXECUTION,
    CallEntry,
    EventEntry,
    ResultEntry,
    RunEntry,
    Turn,
)
from adk_inspect.ledger.outcomes import names_exception
from adk_inspect.ledger.pairing import Pairing
from adk_inspect.ledger.rules import Rules

_SAYS_NO = re.compile(r"cancel|declin|reject|denied|abort|\bnot\b|not_", re.IGNORECASE)


class Ledger:
    """Call `add` with each event in order, then `close`. `findings.py` reads the result."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.notes: list[EventEntry] = []
        self.runs: list[RunEntry] = []
        # Agents that spoke and tools that ran. A model or a customer may have made up any other.
        self.developers_names: set[str] = set()
        self._indexes = count()
        self._pairing = Pairing()
        self._latest_runs: dict[str | None, RunEntry] = {}  # the latest of each invocation
        self._latest_calls: dict[tuple[RunEntry, str | None], list[CallEntry]] = {}
        self._streams: dict[tuple[str | None, str | None], list[EventEntry]] = {}
        self._speaking: EventEntry | None = None
        self._rewinds: dict[int, str] = {}
        self._summaries: dict[int, Compaction] = {}
        self._paths: set[str] = set()

    def add(self, event: Event) -> EventEntry:
        run = self._run_of(event)
        note = EventEntry(
            next(self._indexes),
            event.id,
            event.at,
            event.kind,
            event.invocation_id,
            event.branch,
            run,
            event.author == USER,
        )
        self.notes.append(note)
        if event.author:
            self.developers_names.add(event.author)
        if event.node_path and event.node_path not in self._paths:
            self._paths.add(event.node_path)
            self.developers_names.update(node_names(event.node_path))
        if event.partial:  # its calls come again, whole
            if event.text:
                note.stream = self._streams.setdefault((event.author, event.branch), [])
                note.stream.append(note)
            return note
        if self._streams:
            self._streams.pop((event.author, event.branch), None)
        run.notes.append(note)
        self._read(event, note)
        if event.kind != "system":
            run.last = note
        if not note.by_customer:
            _settle(event, note)
        return note

    def close(self, *, to_end: bool = True) -> None:
        """`to_end` is False if more events follow than were added."""
        self._pairing, self._latest_runs, self._latest_calls = Pairing(), {}, {}
        history.mark_rewound(self.notes, self._rewinds)
        history.mark_compacted(self.notes, self._summaries)
        if not to_end:
            waiting = [note for note in self.notes if any(call.waiting for call in note.calls)]
            for note in (*waiting, *self.notes[-20:]):  # runs can interleave
                note.run.turn.in_doubt = True

    def resume(self, invocation: str) -> RunEntry:
        """Begins a run that no message of the user's begins."""
        earlier = self._latest_runs.get(invocation)
        return self._begin(invocation, earlier.turn if earlier else Turn())

    def forget(self) -> None:
        """Keeps only what later events can refer to, for an account that never closes."""
        self.notes, self.runs = [], []
        self._latest_runs = dict(list(self._latest_runs.items())[-1:])
        self._pairing.keep_waiting()
        for kept in (self._latest_calls, self._streams, self._rewinds, self._summaries):
            kept.clear()

    def _run_of(self, event: Event) -> RunEntry:
        if event.kind == "unreadable" and self.notes:  # it names no invocation
            return self.notes[-1].run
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
        return self._begin(event.invocation_id, turn or Turn())

    def _begin(self, invocation: str | None, turn: Turn) -> RunEntry:
        turn.runs.append(run := RunEntry(turn))
        self.runs.append(run)
        self._latest_runs[invocation] = run
        return run

    def _read(self, event: Event, note: EventEntry) -> None:
        if event.calls:
            note.calls = [self._call(event, note, call) for call in event.calls]
            self._latest_calls[note.run, note.branch] = [*note.calls]
        if event.results:
            note.results = [self._result(event, note, result) for result in event.results]
        if event.error_code or event.error_message:
            note.error_code = event.error_code or ""
        if event.step:
            self._work(note, event.step.name, event.step.output, event.error_code)
        elif event.kind == "error":
            self._blame(event, note)
        elif ran := [part for part in event.attachments if part.type == "code_result"]:
            self._work(note, CODE_EXECUTION, {"error": ran[-1].failed}, None)
        if event.kind == "unreadable":
            note.run.turn.in_doubt = True
        elif event.is_question:
            note.run.turn.questions.append(note)
        elif event.rewind_before:
            self._rewinds[note.index] = event.rewind_before
        elif event.compaction:
            self._summaries[note.index] = event.compaction
        elif not note.by_customer:
            self._hear(event, note)

    def _hear(self, event: Event, note: EventEntry) -> None:
        if event.kind in ("final", "tool_call") and (words := event.text or _words(event)):
            note.statement = self.rules.wording.read(words)
        if event.kind == "final":
            self._speaking = note
        if event.interrupted and self._speaking:
            self._speaking.interrupted = True
        if event.ends_turn or event.interrupted or event.calls:
            self._speaking = None

    def _new_call(self, note: EventEntry, call: Call, response: object = None) -> CallEntry:
        effect, deed = self.rules.effect(call.name), Deed.of(call.name, call.args, response)
        return CallEntry(note, call.id, call.name, effect, subject(call.name, call.args), deed)

    def _call(self, event: Event, note: EventEntry, call: Call) -> CallEntry:
        made = self._new_call(note, call)
        made.waiting = made.long_running = call.long_running or call.name in ASKS_A_PERSON
        made.is_agent = isinstance(call.args, dict) and call.args.keys() == {"request"}
        if made.long_running:
            self.developers_names.add(call.name)
        if inner := call.inner:
            made.confirms = self._pairing.named(inner.id, inner.name) or self._new_call(note, inner)
            self.developers_names.add(inner.name[:2048])
        if call.name in ASKS_A_PERSON:
            note.run.asks_a_person = True
        else:
            same = (event.author, call.name, fingerprint(call.args))
            note.run.repeats.setdefault(same, []).append(made)
        self._pairing.open(made)
        return made

    def _result(self, event: Event, note: EventEntry, result: Result) -> ResultEntry:
        call, response = self._pairing.close(note, result), result.response
        verdict = self._verdict(event, result, call)
        made = ResultEntry(note, result.name, verdict, call, result.id)
        if verdict == "failed":
            made.error_code, made.not_found = declared_code(response), says_not_found(response)
        # A customer's client sends some results, and ADK makes up those of a cancelled run.
        invented = note.by_customer or verdict == "cancelled"
        if not invented and not (verdict == "failed" and says_no_such_tool(response)):
            self.developers_names.add(result.name)
        if call:
            call.result = made
            # A long-running tool's own first result only says that it has started.
            started = call.long_running and not note.by_customer and verdict == "ok"
            call.waiting = verdict == "waiting" or started
            if verdict == "ok":
                call.deed = call.deed.with_result(response)
            if verdict == "ok" and (approved := call.confirms):  # this run now makes that call
                approved.result, approved.waiting = None, False
                self._latest_calls.setdefault((note.run, approved.event.branch), []).append(
                    approved
                )
        return made

    def _verdict(self, event: Event, result: Result, call: CallEntry | None) -> Verdict:
        if event.error_code == ABORTED:
            return "cancelled"
        if result.id in event.paused_calls:
            return "waiting"
        if result.name == REQUEST_CONFIRMATION:
            refused = _refuses(result.response)
            if call and call.confirms:
                call.confirms.refused = refused
            return "declined" if refused else "ok"
        verdict = self.rules.errors.verdict(result.name, result.response)
        # A tool that asks by itself words the refusal as it likes, and may even overrule it.
        if not (call and call.refused) or verdict == "waiting":
            return verdict
        obeyed = verdict != "ok" or _SAYS_NO.search(str(result.response)[:500])
        return "declined" if obeyed else verdict

    def _work(self, note: EventEntry, name: str, output: object, exception: str | None) -> None:
        call = note.work = self._new_call(note, Call(None, name, None, False), output)
        verdict = "failed" if exception else self.rules.errors.verdict(name, output)
        if note.kind == "final" and isinstance(unpacked(output), str):
            # It is speech: "Sorry, I could not…" is no failure, and "Done" vouches for nothing.
            verdict, call.effect = "ok", self.rules.effects.get(name, "read")
            call.deed = call.deed._replace(shows=frozenset(), looks_up=call.effect == "read")
        code = exception or (declared_code(output) if verdict == "failed" else None)
        call.result = ResultEntry(note, name, verdict, call, None, code, raised=bool(exception))
        if exception:
            note.raised_in = [call]
        self.developers_names.add(name)

    def _blame(self, event: Event, note: EventEntry) -> None:
        """No model is asked while its calls are open, so an error then came from one of them."""
        asked = self._latest_calls.pop((note.run, note.branch), None)
        if asked is None or event.error_code == ABORTED:
            return
        note.raised_in = [call for call in asked if not (call.result or call.waiting)]
        for call in note.raised_in:
            call.suspected = True
        if len(note.raised_in) == 1:  # among several, nothing stored tells which
            self.raised(note.raised_in[0], note, event.error_code)
        if not says_no_such_tool(event.error_message):
            self.developers_names.update(call.tool for call in note.raised_in)

    def raised(self, call: CallEntry, error: EventEntry, code: str | None) -> None:
        """Notes that this call caused that error, for a caller who knows more than is stored."""
        call.result = ResultEntry(error, call.tool, "failed", call, call.id, code, raised=True)
        error.raised_in = [call]


def _settle(event: Event, note: EventEntry) -> None:
    ending, branch = note.run.ending, note.branch
    if event.error_code == ABORTED:
        ending.cancelled = True
    elif note.calls:
        waits = any(call.long_running for call in note.calls)
        ending.settle(branch, "paused" if waits else "unanswered")
    elif note.results:
        is_answer = event.skip_summarization and any(r.verdict == "ok" for r in note.results)
        if is_answer and not ending.is_paused(branch):
            ending.settle(branch, "answered")
    elif event.kind == "error":
        raised = note.raised_in or names_exception(event.error_code or "")
        ending.settle(branch, "failed" if raised else "model_error", event.error_code)
    elif event.kind == "final":
        ending.settle(branch, "answered")
    elif event.kind == "step" and ending.outcome == "failed":  # a node that was tried again
        ending.settle(branch, "unanswered")


def _refuses(response: object) -> bool:
    """ADK's own web page sends its answer as JSON under `response`."""
    if isinstance(response, dict) and response.keys() == {"response"}:
        response = unpacked(response["response"])
    return isinstance(response, dict) and response.get("confirmed") is False


def _words(event: Event) -> str:
    """What a workflow's answer says, if that is a map."""
    output = unpacked(event.step.output) if event.step else None
    values = output.values() if isinstance(output, dict) else ()
    return "\n".join(value for value in values if isinstance(value, str))
