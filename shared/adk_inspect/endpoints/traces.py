"""The `traces` function: how long each step took, and what the model was sent."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from adk_inspect.access.decision import Note
from adk_inspect.audit.record import sessions_read
from adk_inspect.common.ids import Id
from adk_inspect.common.problems import NotFound
from adk_inspect.common.roles import Permission
from adk_inspect.conversations.redacting import redactor_of
from adk_inspect.conversations.sessions import SESSIONS
from adk_inspect.pipeline.inputs import AppInput, Paged, SessionInput, Timed
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import APP, SESSION, Function, Route
from adk_inspect.redaction.redactor import Redactor
from adk_inspect.stores.traces.base import (
    MAX_SPAN_BYTES,
    MAX_TRACE_BYTES,
    MAX_VALUE,
    ContentBudget,
    Period,
    Search,
)
from adk_inspect.traces.detail import span_view
from adk_inspect.traces.readers import TRACE_LOGS, TRACE_OBJECTS, TRACES, Found
from adk_inspect.traces.rows import (
    ViewFields,
    is_looked_up,
    matching_rows,
    microseconds,
    totals,
    trace_row,
)
from adk_inspect.traces.session import SessionTraces, one_trace, source_notices
from adk_inspect.traces.tree import Tree
from adk_inspect.views.traces import (
    NoticeView,
    OneSpanView,
    SessionTracesView,
    TraceSearchView,
    TraceView,
)

DEFAULT_RANGE = timedelta(days=7)
_STAND_IN = re.compile(r"id-[0-9a-f]{32}")  # what a view shows for an id that is not plain
_AS_PASTED = BeforeValidator(lambda value: str(value).strip().lower())
TraceId = Annotated[str, Field(pattern="^[0-9a-f]{32}$"), _AS_PASTED]
TraceIdStart = Annotated[
    str,
    Field(pattern="^[0-9a-f]{6,32}$"),
    BeforeValidator(lambda value: str(value).strip().lower().rstrip(".…")),
]
SpanId = Annotated[str, Field(pattern="^[0-9a-f]{16}$"), _AS_PASTED]
Milliseconds = Annotated[float, Field(ge=0, le=10**10)]


class SessionTracesInput(SessionInput, Paged):
    limit: int = Field(default=100, ge=1, le=100)
    invocation_id: Id | None = Field(default=None, description="Sets `focus`; it does not filter.")
    event_id: Id | None = Field(default=None, description="Sets `focus`; it does not filter.")


class AppTraceInput(AppInput):
    trace_id: TraceId
    _found: Found  # read before the audit record, which names its session

    def audited(self) -> dict[str, Any]:
        return {"detail": self.model_dump(by_alias=True, include={"trace_id", "span_id"})}


class TraceInput(SessionInput, AppTraceInput):
    pass


class SpanInput(TraceInput):
    span_id: SpanId


class SearchInput(AppInput, Timed, Paged):
    view: Literal["session", "trace", "span"] = "trace"
    status: Literal["ok", "error"] | None = Field(
        default=None, description="`error` also finds a model call that shows no sign of a reply."
    )
    name: Annotated[str, Field(min_length=1, max_length=200), _AS_PASTED] | None = Field(
        default=None, description="Part of a span's name, as it is shown."
    )
    min_duration_ms: Milliseconds | None = None
    max_duration_ms: Milliseconds | None = None
    trace_id: TraceIdStart | None = Field(default=None, description="Whole, or its start.")
    invocation_id: Id | None = None
    session_id: Id | None = None
    sort: Literal["start", "duration", "tokens", "name"] = "start"
    order: Literal["asc", "desc"] = "desc"
    _searched: tuple[Search, Found, int, Any] | None = None

    @model_validator(mode="after")
    def _durations_in_order(self) -> Self:
        if self.max_duration_ms is not None and (self.min_duration_ms or 0) > self.max_duration_ms:
            raise ValueError("minDurationMs must not be more than maxDurationMs")
        return self

    def terms(self) -> dict[str, str]:
        given = self.model_dump(
            mode="json", by_alias=True, exclude={"app", "limit", "cursor"}, exclude_none=True
        )
        return {name: str(value) for name, value in given.items()}

    def audited(self) -> dict[str, Any]:
        return {"detail": self.terms(), "session": self.session_id}


def list_traces(permit: Permit, asked: SessionTracesInput) -> SessionTracesView:
    cursors = permit.cursors()
    after = cursors.read(asked.cursor)
    traces = SessionTraces(permit, asked.session)
    found, cut = traces.traces()
    left = [tree for tree in found if after is None or [tree.start, tree.id] > after]
    page = left[: asked.limit]
    span = traces.focus(found, asked.invocation_id, asked.event_id)
    following = cursors.write([page[-1].start, page[-1].id]) if len(left) > len(page) else None
    return SessionTracesView.model_validate(
        {
            "level": permit.level,
            "strict": traces.redactor.strict,
            "traces": traces.summaries(page),
            "totals": totals(found) if found else None,
            "focus": span and {"trace_id": span.trace_id, "span_id": span.id},
            "cut": cut,
            "notices": traces.notices,
            "next_cursor": following,
        }
    )


def read_trace(permit: Permit, asked: TraceInput) -> TraceView:
    traces, budget = SessionTraces(permit, asked.session), ContentBudget(MAX_TRACE_BYTES)
    tree, cut = traces.trace(asked.trace_id, budget)
    spans = traces.spans(tree, tree.nodes, budget)
    if deferred := sum(span["content"] == "deferred" for span in spans):
        message = f"The content of {deferred:,} spans did not fit. Read each of those by itself."
        traces.notices.append(NoticeView(code="content_deferred", message=message))
    return TraceView.model_validate(
        trace_row(traces.outline, tree)
        | {
            "level": permit.level,
            "strict": traces.redactor.strict,
            "spans": spans,
            "missing": [*({"span_id": span} for span in tree.missing), *traces.missing(tree)],
            "cut": cut,
            "notices": traces.notices,
        }
    )


def read_span(permit: Permit, asked: SpanInput) -> OneSpanView:
    traces = SessionTraces(permit, asked.session)
    budget = ContentBudget(MAX_SPAN_BYTES, asked.span_id)
    tree, _ = traces.trace(asked.trace_id, budget)
    if not (nodes := [node for node in tree.nodes if node.span.id == asked.span_id]):
        raise NotFound(
            "span_not_found", "The trace has no such span.", "Take its id from the trace."
        )
    [span] = traces.spans(tree, nodes, budget)
    return OneSpanView.model_validate(
        {
            "level": permit.level,
            "strict": traces.redactor.strict,
            "span": span,
            "notices": traces.notices,
        }
    )


def _note_sessions(found: Iterable[Tree], redactor: Redactor, note: Note) -> None:
    """Spans name no user, so the record names the sessions that they belong to."""

    def recorded(session: str) -> str:  # a span's attribute can hold anything
        is_harmless = len(session) < MAX_VALUE and redactor.text_of_caller(session) == session
        return session if is_harmless else str(redactor.id(session))

    runs = [run for tree in found for run in tree.runs if not run.nodes[0].caller]
    sessions = (recorded(run.session) for run in runs if run.session)
    note(sessions_read(sessions, (redactor.id(run.invocation) for run in runs if run.invocation)))


def _find_outline(permit: Permit, asked: AppTraceInput, note: Note) -> None:
    asked._found = permit.use(TRACES, lambda spans: spans.outline(asked.trace_id))
    _note_sessions(asked._found.trees, redactor_of(permit), note)


def read_trace_outline(permit: Permit, asked: AppTraceInput) -> TraceView:
    found, redactor = asked._found, redactor_of(permit)
    tree, notices = one_trace(found)
    spans = [
        span_view(redactor, tree, node, None) | {"content": node.barrier} for node in tree.nodes
    ]
    return TraceView.model_validate(
        trace_row(redactor, tree)
        | {
            "level": permit.level,
            "strict": False,
            "spans": spans,
            "missing": [{"span_id": span} for span in tree.missing],
            "cut": found.cut,
            "notices": notices,
        }
    )


def _search_for(asked: SearchInput, default_since: int) -> Search:
    since, until = (max(microseconds(t), 1) if t else None for t in (asked.since, asked.until))
    is_lookup = asked.trace_id or asked.invocation_id or asked.session_id
    shortest, longest = (
        None if duration is None else round(duration * 1000)
        for duration in (asked.min_duration_ms, asked.max_duration_ms)
    )
    return Search(
        unit=asked.view,
        period=Period(since or (None if is_lookup else default_since), until),
        failed=None if asked.status is None else asked.status == "error",
        name=asked.name,
        shortest=shortest,
        longest=longest,
        trace_id=asked.trace_id,
        session=asked.session_id,
        invocation=asked.invocation_id,
        by_duration=asked.sort == "duration",
        ascending=asked.order == "asc" and asked.sort in ("start", "duration"),
    )


def _stored(shown_id: str | None) -> str | None:
    """A source cannot look up a stand-in; rows are compared with it afterwards."""
    return None if _STAND_IN.fullmatch(shown_id or "") else shown_id


def _position(row: ViewFields, sort: str) -> list[Any]:
    value = {
        "start": microseconds(row["start"]),
        "duration": row["duration_ms"],
        "tokens": (row["tokens"] or {}).get("total", 0),
        "name": row["name"].lower(),
    }[sort]
    return [value, *(row.get(key) or "" for key in ("session_id", "trace_id", "span_id"))]


def _run_search(permit: Permit, asked: SearchInput) -> tuple[Search, Found, int, Any]:
    """The search, what it found, and from the cursor its default start and its last row."""
    # To the minute, so that a source can remember the search.
    end = asked.until or datetime.now(UTC).replace(second=0, microsecond=0)
    default_since = max(microseconds(end) - DEFAULT_RANGE // timedelta(microseconds=1), 0)
    default_since, after = permit.cursors(asked.terms()).read(asked.cursor) or (default_since, None)
    search = _search_for(asked, default_since)
    stored = replace(search, session=_stored(search.session), invocation=_stored(search.invocation))
    return search, permit.use(TRACES, lambda spans: spans.search(stored)), default_since, after


def _look_up(permit: Permit, asked: SearchInput, note: Note) -> None:
    """A search for one session, run or trace is a read of that session."""
    if asked.trace_id or asked.invocation_id or asked.session_id:
        search, found, *_ = asked._searched = _run_search(permit, asked)
        redactor = redactor_of(permit)
        _note_sessions(
            (tree for tree in found.trees if is_looked_up(redactor, tree, search)), redactor, note
        )


def search_traces(permit: Permit, asked: SearchInput) -> TraceSearchView:
    cursors, redactor = permit.cursors(asked.terms()), redactor_of(permit)
    search, found, default_since, after = asked._searched or _run_search(permit, asked)
    falling = asked.order == "desc"
    rows = [
        (_position(row, asked.sort), row) for row in matching_rows(redactor, found.trees, search)
    ]
    rows.sort(key=lambda entry: entry[0], reverse=falling)
    if asked.name and not rows:  # the source compared stored names: tell nothing of what it found
        found = found._replace(cut=False, damaged=0)
    left = [e for e in rows if after is None or (e[0] < after if falling else e[0] > after)]
    page = left[: asked.limit]
    more = "More matched than one search reads. Narrow the time range or add a filter for the rest."
    return TraceSearchView.model_validate(
        {
            "view": asked.view,
            "rows": [row for _, row in page],
            "total": len(rows),
            "cut": found.cut,
            "notices": source_notices(found, more),
            "next_cursor": (
                cursors.write([default_since, page[-1][0]]) if len(left) > len(page) else None
            ),
        }
    )


_WITH_CONTENT = (SESSIONS, TRACES, TRACE_LOGS, TRACE_OBJECTS)
FUNCTION = Function(
    "traces",
    (
        Route(
            name="list_traces",
            summary="A session's traces, oldest first, with their inputs, answers and scores",
            path=SESSION + "/traces",
            permission=Permission.READ_TRACES,
            input=SessionTracesInput,
            output=SessionTracesView,
            handler=list_traces,
            uses=(SESSIONS, TRACES, TRACE_LOGS),
        ),
        Route(
            name="read_trace",
            summary="A trace's spans, with content where they are tied to the user's events",
            path=SESSION + "/traces/{traceId}",
            permission=Permission.READ_TRACES,
            input=TraceInput,
            output=TraceView,
            handler=read_trace,
            uses=_WITH_CONTENT,
        ),
        Route(
            name="read_span",
            summary="One span, for content that did not fit into its trace's answer",
            path=SESSION + "/traces/{traceId}/spans/{spanId}",
            permission=Permission.READ_TRACES,
            input=SpanInput,
            output=OneSpanView,
            handler=read_span,
            uses=_WITH_CONTENT,
        ),
        Route(
            name="search_traces",
            summary="Sessions, traces or spans of all users, as metadata; by default of 7 days",
            path=APP + "/traces",
            permission=Permission.SEARCH_TRACES,
            input=SearchInput,
            output=TraceSearchView,
            check=_look_up,
            handler=search_traces,
            uses=(TRACES,),
        ),
        Route(
            name="read_trace_outline",
            summary="Any trace's spans, as metadata",
            path=APP + "/traces/{traceId}",
            permission=Permission.SEARCH_TRACES,
            input=AppTraceInput,
            output=TraceView,
            check=_find_outline,
            handler=read_trace_outline,
            uses=(TRACES,),
        ),
    ),
)
