"""The readers that a permit gives of spans and their content.

A source holds every user's spans. These give a user's permit only that user's, with content only
where it may be shown, and give a permit for a whole app no content at all.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from adk_inspect.access.decision import Decision
from adk_inspect.access.rate import RateLimit
from adk_inspect.common.roles import Level
from adk_inspect.config import Config
from adk_inspect.pipeline.backends import ScopedBackend
from adk_inspect.stores.traces import attributes as keys
from adk_inspect.stores.traces import open_content_logs, open_content_objects, open_trace_source
from adk_inspect.stores.traces.base import (
    HOUR,
    ContentBudget,
    ContentLogs,
    ContentObjects,
    LogEntries,
    Period,
    Search,
    Spans,
    TraceSource,
)
from adk_inspect.traces.ownership import Ownership
from adk_inspect.traces.tree import Tree, trees

# A project has 60 list calls a minute, and the search of the audit trail takes up to 30.
LOG_READS_PER_MINUTE = 25


class Found(NamedTuple):
    trees: list[Tree]
    cut: bool  # there are more spans than one read takes
    damaged: int
    has_others: bool = False  # some spans were another session's


class PermittedSpans:
    def __init__(self, source: TraceSource, decision: Decision) -> None:
        self._source, self._scope, self._level = source, decision.scope, decision.level

    def search(self, search: Search) -> Found:
        self._require(None)
        return _outlines(self._source.search(search))

    def outline(self, trace_id: str) -> Found:
        self._require(None)
        return _outlines(self._source.trace(trace_id, ContentBudget(0), Period()))

    def of_session(self, owner: Ownership) -> Found:
        self._require(owner)
        known = sorted(owner.invocations) if owner.has_ids and owner.is_whole else []
        return self._own(owner, self._source.session(owner.session, known, owner.period))

    def trace(self, owner: Ownership, trace_id: str, budget: ContentBudget) -> Found:
        self._require(owner)
        budget = ContentBudget(0) if self._level is Level.METADATA else budget
        return self._own(owner, self._source.trace(trace_id, budget, owner.period))

    def _require(self, owner: Ownership | None) -> None:
        if tuple(self._scope) != (tuple(owner.ref) if owner else (self._scope.app, None, None)):
            raise LookupError("this permit is not for those spans")

    def _own(self, owner: Ownership, spans: Spans) -> Found:
        every = trees(spans.spans)
        own = [tree for whole in every if (tree := owner.own(whole, self._level))]
        kept, read = (sum(len(tree.nodes) for tree in found) for found in (own, every))
        return Found(own, spans.cut, spans.damaged, kept < read)


def _outlines(spans: Spans) -> Found:
    return Found(trees(span.without_content() for span in spans.spans), spans.cut, spans.damaged)


class PermittedLogs:
    def __init__(self, logs: ContentLogs, _: Decision) -> None:
        self._logs = logs

    def messages(self, tree: Tree, budget: ContentBudget) -> LogEntries:
        """Those of the spans whose content is open."""
        opened = {node.span.id for node in tree.nodes if node.barrier is None}
        near = Period(tree.start, tree.end).widened(HOUR // 60)
        found = self._logs.messages(tree.id, budget, near) if opened else LogEntries([], False)
        return found._replace(entries=[e for e in found.entries if e.span_id in opened])

    def evaluations(self, page: Sequence[Tree]) -> LogEntries:
        """A result for a whole trace may be about another user's run, so it keeps no words."""
        found = self._logs.evaluations([tree.id for tree in page], page[0].start)
        is_open = {(t.id, node.span.id): node.barrier is None for t in page for node in t.nodes}
        entries = []
        for entry in found.entries:
            if is_open.get((entry.trace_id, entry.span_id or "")):
                entries.append(entry)
            elif not entry.span_id or (entry.trace_id, entry.span_id) in is_open:
                score = {key: entry.fields.get(key) for key in (keys.EVALUATION_NAME, keys.SCORE)}
                entries.append(entry._replace(fields=score))
        return found._replace(entries=entries)


def _permitted_objects(objects: ContentObjects, decision: Decision) -> ContentObjects:
    """Only an open span's own attributes name an object."""
    if decision.level is Level.METADATA:
        raise LookupError("this permit is for no content")
    return objects


def _open_logs(view: str, config: Config) -> ContentLogs:
    """The views share the budget equally. The stack gives this function one instance to keep it."""
    views = {view, *(app.trace_logs for app in config.apps.values() if app.trace_logs)}
    share = RateLimit(max(LOG_READS_PER_MINUTE // len(views), 1))
    return open_content_logs(view, config.limits.timeout_seconds * 2, partial(share.wait, view))


TRACE_LOGS: ScopedBackend[ContentLogs, PermittedLogs] = ScopedBackend(
    "trace_logs",
    "log view for traces",
    "apps.{app}.trace_logs",
    lambda _, app: app.trace_logs if app else None,
    _open_logs,
    patience=2,
    scoped=PermittedLogs,
)
TRACE_OBJECTS: ScopedBackend[ContentObjects, ContentObjects] = ScopedBackend(
    "trace_objects",
    "bucket for traces",
    "apps.{app}.trace_objects",
    lambda _, app: app.trace_objects if app else None,
    lambda where, config: open_content_objects(where, config.limits.timeout_seconds),
    scoped=_permitted_objects,
)
TRACES: ScopedBackend[TraceSource, PermittedSpans] = ScopedBackend(
    "trace_source",
    "trace source",
    "apps.{app}.traces",
    lambda _, app: app.traces if app else None,
    lambda where, config: open_trace_source(where, config.limits.timeout_seconds * 4),
    patience=4,
    scoped=PermittedSpans,
)
