"""A session's traces and one trace's spans, as the fields of their views."""

import copy
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from adk_inspect.common.problems import NotFound
from adk_inspect.common.roles import Level
from adk_inspect.conversations.conversation import Conversation
from adk_inspect.conversations.kept import Reading
from adk_inspect.ledger.entries import EventEntry
from adk_inspect.pipeline.permit import Permit
from adk_inspect.redaction.redactor import Redactor
from adk_inspect.stores.traces.base import SECOND, ContentBudget, LogEntry, Span
from adk_inspect.traces import detail
from adk_inspect.traces.content import Content, optional
from adk_inspect.traces.ownership import Ownership
from adk_inspect.traces.prompts import Prompts, Speech
from adk_inspect.traces.readers import TRACE_LOGS, TRACES, Found
from adk_inspect.traces.rows import ViewFields, trace_row
from adk_inspect.traces.tree import Node, Tree
from adk_inspect.views.traces import NoticeView

_ARRIVING = 120 * SECOND  # exporters send spans in batches, and backends index them later still


def source_notices(found: Found, cut: str) -> list[NoticeView]:
    notices = [NoticeView(code="cut", message=cut)] if found.cut else []
    if found.damaged:
        message = f"Spans with unreadable ids or times are left out: {found.damaged:,}."
        notices.append(NoticeView(code="damaged_spans", message=message))
    return notices


def one_trace(found: Found) -> tuple[Tree, list[NoticeView]]:
    if not found.trees:
        raise NotFound(
            "trace_not_found",
            "There is no such trace here.",
            "Take its id from a list of traces. It may not have arrived yet, or may have expired.",
        )
    tree = found.trees[0]
    notices = source_notices(found, f"Only the first {len(tree.nodes):,} spans were read.")
    if found.has_others:
        message = "This trace also has spans of other sessions or users, which are left out."
        notices.append(NoticeView(code="other_runs", message=message))
    if tree.missing and time.time() * SECOND - tree.end < _ARRIVING:
        message = "This trace is new, and its missing spans may still arrive. Reload shortly."
        notices.append(NoticeView(code="arriving", message=message))
    return tree, notices


class SessionTraces:
    """What one request knows of the permitted session's traces."""

    def __init__(self, permit: Permit, session_id: str) -> None:
        self._permit, self.notices = permit, list[NoticeView]()
        self._conversation = Conversation(permit, session_id)
        self._owner = Ownership(self._conversation)
        self.redactor = self._conversation.redactor()
        # For spans that may be somebody else's: raw access would show any name as it is.
        self.outline = self.redactor.at_most(Level.METADATA)

    def _for(self, node: Node) -> Redactor:
        return self.outline if node.barrier else self.redactor

    def traces(self) -> tuple[list[Tree], bool]:
        """The session's traces, oldest first, and whether there may be more."""
        found = self._permit.use(TRACES, lambda spans: spans.of_session(self._owner))
        self.notices += source_notices(
            found,
            "There are more traces with this session id than one read takes. These are the newest.",
        )
        return sorted(found.trees, key=lambda tree: (tree.start, tree.id)), found.cut

    def focus(self, found: list[Tree], invocation: str | None, event_id: str | None) -> Span | None:
        """Ids are compared as views show them. An event without a span leads to its run."""
        shown, owner = self.redactor.id, self._owner
        events = owner.events.values() if event_id else ()
        event = next((event for event in events if shown(event.id) == event_id), None)
        if event and (span := owner.span_of(event, found)):
            return span
        if event and event.invocation:
            invocation = shown(event.invocation)
        roots = [
            run.nodes[0].span
            for tree in found
            for run in tree.runs
            if run.invocation and shown(run.invocation) == invocation
        ]
        # A resumed invocation has a run in each of several traces.
        begun = [span for span in roots if event and span.start <= (event.at or 0) * SECOND]
        return begun[-1] if begun else next(iter(roots), None)

    def summaries(self, page: list[Tree]) -> list[ViewFields]:
        logged = defaultdict(list)
        if page and self._permit.app.trace_logs:
            with optional(self.notices):
                found = self._permit.use(TRACE_LOGS, lambda logs: logs.evaluations(page))
                for entry in found.entries:
                    logged[entry.trace_id].append(entry)
                if found.cut:
                    message = "There are more evaluation results than one read takes."
                    self.notices.append(NoticeView(code="evaluations_cut", message=message))
        texts = self._texts(page)
        rows = [self._summary(tree, logged[tree.id], texts) for tree in page]
        self.notices += detail.unproven_notices(row["unproven"] for row in rows)
        return rows

    def _texts(self, page: list[Tree]) -> Mapping[EventEntry, str | None]:
        def said(reading: Reading) -> Mapping[EventEntry, str | None]:
            if reading is not self._owner.reading:  # the session has changed
                self._owner = Ownership(self._conversation)
                self.redactor = self._conversation.redactor()
            entries = {entry for tree in page for entry in self._owner.said(tree) if entry}
            return self._conversation.texts(entries)

        return {} if self._permit.level is Level.METADATA else self._conversation.settled(said)

    def _summary(
        self, tree: Tree, logged: list[LogEntry], texts: Mapping[EventEntry, str | None]
    ) -> ViewFields:
        owner, row = self._owner, trace_row(self.outline, tree)
        row["unproven"] = None if owner.proven(tree) else owner.standings(tree)[tree.runs[0]]
        said = (texts.get(entry) if entry else None for entry in owner.said(tree))
        row["input"], row["answer"] = map(self.redactor.text, said)
        scores = [s for node in tree.nodes for s in detail.evaluations(self._for(node), node.span)]
        opened = {node.span.id for node in tree.nodes if node.barrier is None}
        for entry in logged:
            redactor = self.redactor if entry.span_id in opened else self.outline
            scores += filter(None, [detail.evaluation(redactor, entry.fields)])
        return row | {"evaluations": scores}

    def trace(self, trace_id: str, budget: ContentBudget) -> tuple[Tree, bool]:
        """The trace, and whether it has more spans."""
        found = self._permit.use(TRACES, lambda spans: spans.trace(self._owner, trace_id, budget))
        tree, notices = one_trace(found)
        self.notices += [*notices, *detail.unproven_notices(self._owner.standings(tree).values())]
        return tree, found.cut

    def spans(self, tree: Tree, nodes: list[Node], budget: ContentBudget) -> list[ViewFields]:
        joined: dict[Node, ViewFields] = {}
        if opened := [node for node in nodes if node.barrier is None]:
            content = Content(self._permit, tree, opened, budget)
            self.notices += content.notices
            reading = self._owner.reading
            speech = Speech(self._conversation.events(most=reading.length))
            prompts = Prompts(speech, show_instructions=self._permit.app.show_instructions)
            # A prompt can hold tool data that no event has. Other requests share what is known.
            known = copy.deepcopy(reading.knowledge.values)
            known.gather([prompts.data(exchange) for exchange in content.exchanges.values()])
            self.redactor = self._conversation.redactor(replace(reading.knowledge, values=known))
            joined = {node: {"content": content.state(node)} for node in opened}
            for node, exchange in content.exchanges.items():
                joined[node] |= prompts.view(exchange, self.redactor)
        return [
            detail.span_view(self._for(node), tree, node, self._owner)
            | joined.get(node, {"content": node.barrier})
            for node in nodes
        ]

    def missing(self, tree: Tree) -> list[ViewFields]:
        """The stored tool results that should have a span, and have none."""
        redactor = self.redactor
        return [
            {"event_id": redactor.id(result.event.id), "tool": redactor.name(result.tool)}
            for result in self._owner.results_without_span(tree)
        ]
