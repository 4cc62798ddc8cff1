"""Joins spans with their content, from wherever the agent put it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from adk_inspect.common.problems import TooFrequent, Unavailable
from adk_inspect.pipeline.permit import Permit
from adk_inspect.stores.traces.base import ContentBudget, ContentObjects
from adk_inspect.stores.traces.messages import Exchange, OverweightError, Parser
from adk_inspect.traces.readers import TRACE_LOGS, TRACE_OBJECTS
from adk_inspect.traces.tree import Node, Tree
from adk_inspect.views.traces import ContentState, NoticeView

MAX_OBJECTS = 12  # read for one answer


@contextmanager
def optional(notices: list[NoticeView]) -> Iterator[None]:
    """Spans are worth showing even while the place that has their content is down."""
    try:
        yield
    except (Unavailable, TooFrequent) as problem:
        message = f"{problem.cause} What it holds is left out. {problem.remedy}"
        notices.append(NoticeView(code=problem.code, message=message))


class Content:
    """The exchange and the state of each of `nodes`, which must be open to the caller."""

    def __init__(
        self, permit: Permit, tree: Tree, nodes: list[Node], budget: ContentBudget
    ) -> None:
        self._permit, self._wanted, self._parser = permit, budget, Parser()
        self._left = budget.size
        self.notices: list[NoticeView] = []
        self.exchanges: dict[Node, Exchange] = {}
        self._faults: dict[Node, ContentState] = {}
        for node in nodes:
            with self._fitting(node):
                if node.span.attributes is None:
                    raise OverweightError
                self.exchanges[node] = self._parser.span(node.span)
                self._left -= node.span.size
        if permit.app.trace_logs:
            self._join_logs(tree)
        self._join_objects()

    def state(self, node: Node) -> ContentState:
        if fault := self._faults.get(node):
            return fault
        exchange = self.exchanges[node]
        return "damaged" if exchange.damaged else "shown" if exchange else "not_recorded"

    @contextmanager
    def _fitting(self, node: Node) -> Iterator[None]:
        try:
            yield
        except OverweightError:
            self.exchanges.pop(node, None)
            self._faults[node] = "too_large" if self._wanted.span_id else "deferred"

    def _join_logs(self, tree: Tree) -> None:
        bare = [
            node
            for node, exchange in self.exchanges.items()
            if node.span.kind == "model" and not (exchange or exchange.references)
        ]
        if not bare:
            return
        found = None
        budget = self._wanted._replace(size=self._left)
        with optional(self.notices):
            found = self._permit.use(TRACE_LOGS, lambda logs: logs.messages(tree, budget))
        if found is None:
            self._faults |= dict.fromkeys(bare, "unavailable")
            return
        entries = defaultdict(list)
        for entry in found.entries:
            entries[entry.span_id].append(entry)
        for node in bare:
            with self._fitting(node):
                if found.cut:  # any span's entries may be among those that are left
                    raise OverweightError
                self._parser.entries(self.exchanges[node], entries[node.span.id])

    def _join_objects(self) -> None:
        read: dict[str, bytes | None] = {}  # prompts share their instructions' object
        is_down = False
        for node, exchange in list(self.exchanges.items()):
            with self._fitting(node):
                for key, uri in exchange.references.items():
                    if not self._covers(uri):
                        self._faults[node] = "outside_location"
                        continue
                    if uri not in read and not is_down:
                        if len(read) == MAX_OBJECTS or self._left <= 0:
                            raise OverweightError
                        with optional(self.notices):
                            read[uri] = self._permit.use(TRACE_OBJECTS, partial(self._read, uri))
                        is_down = uri not in read
                    if (content := read.get(uri)) is None:
                        self._faults[node] = "gone" if uri in read else "unavailable"
                        continue
                    if (left := self._left - len(content)) < 0:
                        self._left = 0
                        raise OverweightError
                    self._left = left
                    self._parser.stored_object(exchange, key, content)

    def _covers(self, uri: str) -> bool:
        configured = bool(self._permit.app.trace_objects)
        return configured and self._permit.use(TRACE_OBJECTS, lambda objects: objects.covers(uri))

    def _read(self, uri: str, objects: ContentObjects) -> bytes | None:
        return objects.read(uri, self._left + 1)  # one more byte tells that it does not fit
