"""Sessions, traces and spans as rows of metadata. Filters see only what a row shows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from adk_inspect.redaction.redactor import Redactor
from adk_inspect.redaction.shown import Shown
from adk_inspect.stores.traces import attributes as keys
from adk_inspect.stores.traces.base import Search
from adk_inspect.traces.spans import span_name
from adk_inspect.traces.tree import Node, Tree
from adk_inspect.views.traces import Status

ViewFields = dict[str, Any]
_WORST_FIRST: tuple[Status, ...] = ("error", "cancelled", "waiting", "unknown")
_EPOCH = datetime.fromtimestamp(0, UTC)


def moment(time: int) -> datetime:
    return _EPOCH + timedelta(microseconds=time)


def microseconds(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1)


def tokens(nodes: Iterable[Node]) -> dict[str, int] | None:
    if not (counts := [node.tokens for node in nodes if node.tokens]):
        return None
    sent, got = map(sum, zip(*counts, strict=True))
    return {"input": sent, "output": got, "total": sent + got}


def error_type(redactor: Redactor, node: Node) -> Shown | None:
    span = node.span
    stored = span.metadata.get(keys.ERROR_TYPE) or (span.finish_reason or "").upper()
    return redactor.name(stored) if stored and node.status == "error" else None


def run_ids(redactor: Redactor, node: Node) -> ViewFields:
    """An agent used as a tool has a session that is thrown away, so its caller's is named."""
    stored_in = (node.caller or node).run
    session, invocation = stored_in and stored_in.session, node.run and node.run.invocation
    return {
        "session_id": session and redactor.id(session),
        "invocation_id": invocation and redactor.id(invocation),
    }


def _status(nodes: Sequence[Node]) -> Status:
    """The span that only joins parallel calls is no call of its own."""
    told = {node.status for node in nodes if not node.span.subject.startswith("(merged")}
    return next((status for status in _WORST_FIRST if status in told), "ok")


def _is_wanted(nodes: Sequence[Node], *, failed: bool) -> bool:
    """A search for errors also finds a model call that shows no sign of a reply."""
    if not failed:
        return _status(nodes) == "ok"
    return any(
        n.status == "error" or (n.status, n.span.kind) == ("unknown", "model") for n in nodes
    )


def _lacks_parent(node: Node) -> bool:
    """Not for a run's or a server's own span, whose parent is often in a caller's backend."""
    return node.orphan and node.span.kind not in ("run", "other")


def totals(found: Sequence[Tree]) -> ViewFields:
    """The duration is the time that the traces took, without the pauses between them."""
    nodes = [node for tree in found for node in tree.nodes]
    return {
        "start": moment(min(tree.start for tree in found)),
        "duration_ms": sum(tree.end - tree.start for tree in found) / 1000,
        "status": _status(nodes),
        "incomplete": any(_lacks_parent(node) for node in nodes),
        "span_count": len(nodes),
        "tokens": tokens(nodes),
    }


def _agent(redactor: Redactor, nodes: Iterable[Node]) -> str | None:
    spans = (node.span for node in nodes)
    names = (
        s.metadata.get(keys.AGENT) or (s.name.startswith("agent_run ") and s.subject) for s in spans
    )
    return next((redactor.name(name, by_developer=True) for name in names if name), None)


def _error(redactor: Redactor, nodes: Iterable[Node]) -> str | None:
    return next(filter(None, (error_type(redactor, node) for node in nodes)), None)


def _first(tree: Tree) -> Node:
    """Where the agent's work starts; a web server's span may stand above it."""
    runs = [run for run in tree.runs if run.session] or tree.runs
    return runs[0].nodes[0] if runs else tree.nodes[0]


def trace_row(redactor: Redactor, tree: Tree) -> ViewFields:
    return {
        **totals([tree]),
        **run_ids(redactor, _first(tree)),
        "trace_id": tree.id,
        "name": span_name(redactor, _first(tree).span),
        "agent": _agent(redactor, tree.nodes),
        "error_type": _error(redactor, tree.nodes),
    }


def _session_row(redactor: Redactor, session: str, found: list[Tree]) -> ViewFields:
    nodes = [node for tree in sorted(found, key=lambda t: t.start) for node in tree.nodes]
    return {
        **totals(found),
        "session_id": redactor.id(session),
        "name": redactor.id(session),
        "agent": _agent(redactor, nodes),
        "error_type": _error(redactor, nodes),
        "trace_count": len(found),
    }


def _span_row(redactor: Redactor, node: Node) -> ViewFields:
    span = node.span
    return {
        **run_ids(redactor, node),
        "start": moment(span.start),
        "duration_ms": max(span.end - span.start, 0) / 1000,
        "status": node.status,
        "span_count": 1,
        "tokens": tokens([node]),
        "trace_id": span.trace_id,
        "span_id": span.id,
        "kind": span.kind,
        "name": span_name(redactor, span),
        "agent": _agent(redactor, [node]),
        "error_type": error_type(redactor, node),
    }


def matching_rows(
    redactor: Redactor, found: Iterable[Tree], search: Search
) -> Iterator[ViewFields]:
    ours = [tree for tree in found if is_looked_up(redactor, tree, search)]
    for row, nodes in _rows(redactor, ours, search):
        duration = round(row["duration_ms"] * 1000)
        names = (span_name(redactor, node.span).lower() for node in nodes)
        if (
            (search.failed is None or _is_wanted(nodes, failed=search.failed))
            and duration >= (search.shortest or 0)
            and (search.longest is None or duration <= search.longest)
            and (search.name is None or any(search.name in name for name in names))
        ):
            yield row


def is_looked_up(redactor: Redactor, tree: Tree, search: Search) -> bool:
    def has(wanted: str | None, stored: Iterable[str | None]) -> bool:
        return wanted is None or any(v and wanted in (v, redactor.id(v)) for v in stored)

    return (
        tree.id.startswith(search.trace_id or "")
        and has(search.session, (run.session for run in tree.runs))
        and has(search.invocation, (run.invocation for run in tree.runs))
    )


def _rows(
    redactor: Redactor, found: list[Tree], search: Search
) -> Iterator[tuple[ViewFields, list[Node]]]:
    within = search.period.holds
    if search.unit == "span":
        nodes = (node for tree in found for node in tree.nodes if within(node.span.start))
        yield from ((_span_row(redactor, node), [node]) for node in nodes)
    elif search.unit == "trace":
        yield from ((trace_row(redactor, tree), tree.nodes) for tree in found if within(tree.start))
    else:
        sessions = defaultdict(list)
        for tree in found:
            if within(tree.start) and (run := _first(tree).run) and run.session:
                sessions[run.session].append(tree)
        for session, own in sessions.items():
            yield (
                _session_row(redactor, session, own),
                [node for tree in own for node in tree.nodes],
            )
