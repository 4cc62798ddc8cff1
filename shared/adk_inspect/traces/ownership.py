"""Ties spans to one user's stored events. Neither a trace id nor a session id proves anything."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from adk_inspect.adk.events import Gap
from adk_inspect.common.roles import Level
from adk_inspect.conversations.conversation import Conversation
from adk_inspect.ledger.entries import CallStatus, EventEntry, ResultEntry, RunEntry
from adk_inspect.ledger.outcomes import Outcome
from adk_inspect.stores.traces import attributes as keys
from adk_inspect.stores.traces.base import HOUR, SECOND, Period, Span
from adk_inspect.traces.tree import Node, TracedRun, Tree
from adk_inspect.views.traces import ContentState, Status, Unproven

Standing = Literal["proven", "nested_run", "foreign", Unproven]
_UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ADK_INVOCATION, _ADK_CALL = re.compile(f"e-{_UUID}"), re.compile(f"adk-{_UUID}")
_ROUNDING = SECOND // 1000  # some stores keep an event's time in milliseconds


_STATUSES: dict[CallStatus | Outcome, Status] = {
    "ok": "ok",
    "failed": "error",
    "waiting": "waiting",
    "declined": "declined",
    "cancelled": "cancelled",
    "unmatched": "unknown",
    "unknown": "unknown",
    "answered": "ok",
    "paused": "waiting",
    "model_error": "error",
    "unanswered": "unknown",
}


def _time(event: EventEntry) -> int | None:
    return None if event.at is None else int(event.at * SECOND)


def _call_ids(event: EventEntry) -> list[str]:
    ids = [*(call.id for call in event.calls), *(result.id for result in event.results)]
    return [call_id for call_id in ids if call_id]


class Ownership:
    """Which spans are the permitted session's, told from the ledger of its stored events."""

    def __init__(self, conversation: Conversation) -> None:
        self.reading = reading = conversation.reading
        self.ref, self.session = conversation.ref, conversation.ref.session
        self.lacks_ids = Gap.INVOCATION_IDS in conversation.gaps
        self.is_whole, entries = not reading.kept.is_cut, reading.entries
        self._spoken: dict[str | None, list[EventEntry]] = defaultdict(list)
        self.events = {entry.id: entry for entry in entries}
        self.invocations = {entry.invocation for entry in entries if entry.invocation}
        # A call that waits for confirmation has a result, and a span, each time that it is tried.
        self._results: dict[str, list[ResultEntry]] = defaultdict(list)
        self._steps: dict[tuple[str | None, str], list[ResultEntry]] = defaultdict(list)
        self._runs: dict[str | None, list[RunEntry]] = defaultdict(list)
        for entry in entries:
            if entry is entry.run.last and not entry.run.turn.in_doubt:
                self._runs[entry.invocation].append(entry.run)
            if entry.has_text and entry.kind == ("message" if entry.by_customer else "final"):
                self._spoken[entry.invocation].append(entry)
            for result in () if entry.by_customer else entry.results:
                self._results[result.id or ""].append(result)
            if entry.work and entry.work.result:
                self._steps[entry.invocation, entry.work.tool].append(entry.work.result)
        self._results.pop("", None)

    def said(self, tree: Tree) -> tuple[EventEntry | None, EventEntry | None]:
        """A trace's first input and last answer. A resumed invocation has several traces."""
        during = Period(tree.start, tree.end).widened(_ROUNDING)
        inputs, answers = list[EventEntry](), list[EventEntry]()
        spoken = (event for name in self.proven(tree) for event in self._spoken.get(name, ()))
        for event in sorted(spoken, key=lambda event: event.index):
            if (at := _time(event)) is None or during.holds(at):
                (inputs if event.by_customer else answers).append(event)
            elif tree.missing and event.by_customer and at < tree.start:
                inputs = [event]  # the span that it lies in has not arrived
        return inputs[0] if inputs else None, answers[-1] if answers else None

    def proven(self, tree: Tree) -> set[str]:
        """The invocations in a trace that are this session's."""
        standings = self.standings(tree)
        return {run.invocation or "" for run in tree.runs if standings[run] == "proven"}

    @property
    def has_ids(self) -> bool:
        return not self.lacks_ids and (bool(self.invocations) or not self.events)

    @property
    def period(self) -> Period:
        """When its spans can have begun."""
        times = [at for event in self.events.values() if (at := _time(event)) is not None]
        if not times:
            return Period()
        return Period(min(times), max(times) if self.is_whole else None).widened(HOUR)

    def event_of(self, span: Span) -> EventEntry | None:
        """Parallel tools' spans name events that were merged into one before they were stored."""
        result = self._result_of(span)
        return self.events.get(span.event_id or "") or (result.event if result else None)

    def _result_of(self, span: Span, invocation: str | None = None) -> ResultEntry | None:
        found: Sequence[ResultEntry] = ()
        if span.kind == "tool":
            found = self._results.get(span.call_id or "", ())
        elif invocation and span.name.startswith("invoke_node "):
            found = self._steps.get((invocation, span.subject), ())
        named = [result for result in found if result.event.id == span.event_id]
        return min(
            named or found, key=lambda r: abs((_time(r.event) or 0) - span.end), default=None
        )

    def standings(self, tree: Tree) -> dict[TracedRun, Standing]:
        found: dict[TracedRun, Standing] = {}
        for run in tree.runs:  # an outer run comes first
            found[run] = self._standing(run, found[run.outer] if run.outer else None)
        return found

    def _standing(self, run: TracedRun, outer: Standing | None) -> Standing:
        is_here = run.session in (None, self.session)
        if is_here and self.has_ids and self._is_tied(run):
            return "proven"
        if outer in ("proven", "nested_run"):
            return "nested_run"
        if not is_here:
            caller = run.nodes[0].parent
            return outer if outer and caller and caller.span.kind == "tool" else "foreign"
        if not self.has_ids:
            return "store_lacks_ids"
        names_event = run.session and any(node.span.event_id for node in run.nodes)
        if run.invocation in self.invocations or not (run.invocation or names_event):
            return "span_lacks_ids"
        return "foreign" if self.is_whole else "session_too_long"

    def _is_tied(self, run: TracedRun) -> bool:
        """Callers can give several users' runs one invocation id, so events' ids decide first."""
        spans = [node.span for node in run.nodes]
        answers = [s for s in spans if s.kind == "model" and s.event_id and not s.failed]
        invocation = run.invocation or ""
        if not answers and invocation in self.invocations and _ADK_INVOCATION.fullmatch(invocation):
            return True
        for span in answers or spans:
            event = self.events.get(span.event_id or "")
            if event is None and _ADK_CALL.fullmatch(span.call_id or ""):
                event = self.event_of(span)
            if event and run.invocation in (None, event.invocation):
                return True
        return False

    def own(self, tree: Tree, level: Level) -> Tree | None:
        """The trace without others' runs or barred content; None if none of it can be ours."""
        standings = self.standings(tree)
        if not any(
            standing == "proven" or (standing != "foreign" and run.session == self.session)
            for run, standing in standings.items()
        ):
            return None
        own = Tree(n.span for n in tree.nodes if not n.run or standings[n.run] != "foreign")
        standings = self.standings(own)
        barriers: dict[TracedRun | None, ContentState | None] = {None: "outside_run"}
        for run in own.runs:
            barriers[run] = _barrier(run, standings[run], level, barriers[run.outer] is None)
        for node in own.nodes:
            node.barrier = "metadata_only" if level is Level.METADATA else barriers[node.run]
            if node.run and standings[node.run] == "proven":
                node.status = self._status(node, node.run)
            if node.barrier:
                node.span = node.span.without_content()
        return own

    def _status(self, node: Node, run: TracedRun) -> Status:
        """What the timeline says of its event. ADK knows fewer kinds of failure."""
        span = node.span
        if result := self._result_of(span, run.invocation):
            if result.verdict == "ok" and span.raised:  # and a callback answered for it
                return "error"
            is_waiting = result.call and result.call.waiting
            return "waiting" if is_waiting else _STATUSES[result.verdict]
        if span.failed:
            return "error"
        if node is run.nodes[0] and (stored := self._stored_run(run)):
            return _STATUSES[stored.ending.outcome]
        if span.kind == "tool":  # with no result, or it only joins parallel calls
            stored = self._stored_run(run)
            calls = [call for entry in (stored.entries if stored else ()) for call in entry.calls]
            same = (c for c in calls if c.tool == span.tool and span.call_id in (None, c.id))
            call = next(same, None)
            return _STATUSES[call.status] if call else "unknown" if span.call_id else "ok"
        # `call_llm` names the event of the `generate_content` inside it.
        event = self.event_of(span) or (node.parent and self.event_of(node.parent.span))
        if event and span.kind == "model":
            return "error" if event.kind == "error" else "ok"
        return node.status

    def _stored_run(self, run: TracedRun) -> RunEntry | None:
        """A resumed invocation has several runs, and each its own trace."""
        start = run.nodes[0].span.start
        found = self._runs.get(run.invocation, ())
        return min(found, key=lambda r: abs((_time(r.entries[0]) or 0) - start), default=None)

    def results_without_span(self, tree: Tree) -> Iterator[ResultEntry]:
        ours = self.proven(tree)
        traced = {name for node in tree.nodes for name in (node.span.call_id, node.span.event_id)}
        for call, (*_, result) in self._results.items():
            event = result.event
            # A resumed invocation goes on in another trace, so the time must fit too.
            is_here = event.invocation in ours and tree.start <= (_time(event) or 0) <= tree.end
            if (
                is_here
                and call not in traced
                and (len(event.results) > 1 or event.id not in traced)
            ):
                yield result

    def span_of(self, event: EventEntry, found: list[Tree]) -> Span | None:
        """A call's or a result's tool span, a failed one first; else the span that names it."""
        nodes, calls = [node for tree in found for node in tree.nodes], _call_ids(event)
        tools = [node for node in nodes if node.span.kind == "tool" and node.span.call_id in calls]
        tools.sort(key=lambda node: (node.span.event_id != event.id, node.status != "error"))
        named = [node for node in nodes if node.span.event_id == event.id]
        return next((node.span for node in tools or named), None)


def _barrier(
    run: TracedRun, standing: Standing, level: Level, outer_is_open: bool
) -> ContentState | None:
    if standing == "proven":
        return None
    if standing == "foreign":
        return "outside_run"
    # An AgentTool runs for the same user, but its prompts are that tool's arguments and result.
    caller = run.nodes[0].parent
    is_agent_tool = caller and caller.span.metadata.get(keys.TOOL_TYPE) == "AgentTool"
    return None if level is Level.RAW and outer_is_open and is_agent_tool else standing
