"""A trace's spans in order, grouped into the runs that made them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from adk_inspect.stores.traces import attributes as keys
from adk_inspect.stores.traces.base import Span
from adk_inspect.traces.spans import number
from adk_inspect.views.traces import ContentState, Status

_CLOCK_SLACK = 1000  # microseconds


@dataclass(slots=True, eq=False, repr=False)
class TracedRun:
    """One invocation's spans. A trace can hold several, and they can be different users'."""

    outer: "TracedRun | None"
    session: str | None = None
    invocation: str | None = None
    nodes: "list[Node]" = field(default_factory=list)


@dataclass(slots=True, eq=False, repr=False)
class Node:
    span: Span
    parent: "Node | None"
    depth: int
    run: TracedRun | None
    tokens: tuple[int, int] | None  # input and output
    status: Status
    barrier: ContentState | None = "metadata_only"  # why its content may not be shown

    @property
    def caller(self) -> "Node | None":
        """For a span inside an agent used as a tool, the outermost such tool's span."""
        found, run = None, self.run
        while run and (above := run.nodes[0].parent) and above.span.kind == "tool":
            found, run = above, above.run
        return found

    @property
    def orphan(self) -> bool:
        return self.parent is None and self.span.parent_id is not None

    @property
    def late(self) -> bool:
        return self.parent is not None and self.span.end > self.parent.span.end + _CLOCK_SLACK


class Tree:
    def __init__(self, spans: Iterable[Span]) -> None:
        """Takes at least one span. An export that was retried leaves copies, which are dropped."""
        waiting = {span.id: span for span in sorted(spans, key=lambda s: (s.start, -s.end, s.id))}
        ordered = list(waiting.values())
        self.id, self.start = ordered[0].trace_id, ordered[0].start
        self.end = max(self.start, *(span.end for span in ordered))
        self.nodes: list[Node] = []
        self.runs: list[TracedRun] = []
        self.missing = list(
            dict.fromkeys(
                s.parent_id for s in ordered if s.parent_id and s.parent_id not in waiting
            )
        )
        children = defaultdict(list)
        for span in ordered:
            children[span.parent_id].append(span)
        # After the roots, only spans whose parents form a circle are still waiting.
        for root in [*(span for span in ordered if span.parent_id not in waiting), *ordered]:
            pending: list[tuple[Span, Node | None]] = [(root, None)]
            while pending:
                span, parent = pending.pop()
                if waiting.pop(span.id, None):
                    node = self._add(span, parent)
                    pending += ((child, node) for child in reversed(children[span.id]))
        for run in self.runs:
            _doubt(run)

    def _add(self, span: Span, parent: Node | None) -> Node:
        run = parent.run if parent else None
        if _starts_run(span, run):
            self.runs.append(run := TracedRun(run))
        node = Node(
            span, parent, parent.depth + 1 if parent else 0, run, _tokens(span), _status(span)
        )
        if run:
            run.session = run.session or span.session
            run.invocation = run.invocation or span.invocation
            run.nodes.append(node)
        if node.tokens and parent and parent.span.kind == "model":
            parent.tokens = None  # `call_llm` repeats the tokens of its `generate_content`
        self.nodes.append(node)
        return node


def _starts_run(span: Span, run: TracedRun | None) -> bool:
    if run is None:
        return span.kind != "other" or bool(span.session or span.invocation)
    if span.kind == "run" and (
        span.name.startswith("invocation") or span.invocation != run.invocation
    ):
        return True
    pairs = ((span.session, run.session), (span.invocation, run.invocation))
    return any(own and known and own != known for own, known in pairs)


def _status(span: Span) -> Status:
    """As far as the span alone can tell. ADK marks few tool failures, and no error response."""
    if span.failed:
        return "error"
    if span.kind == "model" and (reason := span.finish_reason):
        return "ok" if reason in keys.GOOD_FINISHES else "error"
    if span.kind == "tool" or span.name.startswith("invoke_node "):
        return "unknown"
    if span.kind == "model" and keys.OUTPUT_TOKENS not in span.metadata:
        return "unknown"
    return "ok"


def _doubt(run: TracedRun) -> None:
    """A call that waits for a person ends its run, and one that was declined begins the next.

    ADK marks both as errors. Only between two calls of the model is that mark sure to mean one.
    """
    asked = [node.span.start for node in run.nodes if node.span.kind == "model"]
    if not asked and run.nodes[0].status == "ok":  # nothing shows that it answered
        run.nodes[0].status = "unknown"
    first, last = min(asked, default=0), max(asked, default=0)
    for node in run.nodes:
        span = node.span
        if span.kind == "tool" and not span.raised and not first <= span.start <= last:
            node.status = "unknown"


def _tokens(span: Span) -> tuple[int, int] | None:
    """Only a model call's count: an agent's span may carry the sum of its calls."""
    sent, got = (number(span.metadata.get(key)) for key in (keys.INPUT_TOKENS, keys.OUTPUT_TOKENS))
    if span.kind != "model" or (sent is None and got is None):
        return None
    return int(sent or 0), int(got or 0)


def trees(spans: Iterable[Span]) -> list[Tree]:
    traces = defaultdict(list)
    for span in spans:
        traces[span.trace_id].append(span)
    return [Tree(own) for own in traces.values()]
