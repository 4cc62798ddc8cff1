"""The `dashboards` function: panels and runs. It reaches no conversation."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, TypeVar
from urllib.parse import quote

from pydantic import Field

from adk_inspect.access.decision import Note
from adk_inspect.audit.record import sessions_read
from adk_inspect.common.problems import NotFound
from adk_inspect.common.roles import Permission
from adk_inspect.config.addresses import Dataset, run_store
from adk_inspect.dashboards.backend import DEFAULT_SPAN, RUN_STORE, RangeInput
from adk_inspect.dashboards.panels import PANELS, read_panel
from adk_inspect.dashboards.queries import QueryRow
from adk_inspect.dashboards.reader import AppRuns
from adk_inspect.dashboards.runs import (
    ID_FILTERS,
    RunFilter,
    Text,
    TraceLink,
    find_run,
    find_runs,
    run_details,
    run_view,
    summarise_runs,
)
from adk_inspect.dashboards.selection import Selection
from adk_inspect.pipeline.inputs import Paged
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import APP, Function, Route
from adk_inspect.runs import names
from adk_inspect.runs.schema import RUNS
from adk_inspect.views.dashboards import PanelView
from adk_inspect.views.runs import RunDetailView, RunsView, hex_id

T = TypeVar("T")
_ALL_KEPT = timedelta(days=RUNS.keep_days)
_CLOUD_TRACE = "https://console.cloud.google.com/traces/explorer;traceId={trace_id}?project="


class PanelInput(RangeInput):
    name: Text = Field(json_schema_extra={"enum": [*PANELS]})
    version: Text | None = None

    def audited(self) -> dict[str, Any]:
        return {"detail": {"panel": self.name}}


class RunsInput(RangeInput, Paged, RunFilter):
    version: Text | None = None
    _found: RunsView | None = None  # by an id, and so read before the audit record
    _rows: list[QueryRow]  # the runs that were read

    def audited(self) -> dict[str, Any]:
        ids = self.model_dump(include={*ID_FILTERS, "user_hash"}, by_alias=True, exclude_none=True)
        return {"session": self.session_id, "detail": ids}


class RunInput(RangeInput):
    """`since` and `until` are optional. Around the run's start, they spare BigQuery a scan."""

    run_id: Text
    _found: QueryRow  # read before the audit record, which names its session

    def audited(self) -> dict[str, Any]:
        return {"detail": {"runId": self.run_id}}


def show_panel(permit: Permit, asked: PanelInput) -> PanelView:
    if asked.name not in PANELS:
        raise NotFound("panel_not_found", "No panel has that name.", f"Try {', '.join(PANELS)}.")
    selection = asked.select(DEFAULT_SPAN, asked.version)
    return _use(permit, lambda runs: read_panel(runs, asked.name, selection))


def _use(permit: Permit, read: Callable[[AppRuns], T]) -> T:
    def keyed(runs: AppRuns) -> T:
        runs.key = permit.key
        return read(runs)

    return permit.use(RUN_STORE, keyed)


def name_the_listed_sessions(permit: Permit, asked: RunsInput, note: Note) -> None:
    """A search for one run, trace, session or user is a read of its sessions."""
    if asked.by_id or asked.session_id or asked.user_hash:
        asked._found = _read_runs(permit, asked)
        note(_whose(asked._rows))


def _whose(rows: list[QueryRow]) -> dict[str, Any]:
    """Rows name no user. With these, a search of the trail can find whose the runs were."""
    hashes = {row["user_hash"] for row in rows}
    return sessions_read(
        (names.identifier(row["session_id"]) for row in rows),
        (names.identifier(row["invocation_id"]) for row in rows),
        **({"userHash": hex_id(*hashes)} if len(hashes) == 1 and all(hashes) else {}),
    )


def list_runs(permit: Permit, asked: RunsInput) -> RunsView:
    return asked._found or _read_runs(permit, asked)


def _read_runs(permit: Permit, asked: RunsInput) -> RunsView:
    cursors = permit.cursors(asked.model_dump(exclude={"cursor", "limit"}))
    span = _ALL_KEPT if asked.by_id or asked.session_id else DEFAULT_SPAN
    selection, before = asked.select(span, asked.version), None
    if place := cursors.read(asked.cursor):
        # The cursor carries the range, which would otherwise move with the clock.
        since, until, last_start = map(datetime.fromisoformat, place[:3])
        selection, before = Selection(since, until, asked.version), (last_start, place[3])

    def read(runs: AppRuns) -> RunsView:
        rows = find_runs(runs, selection, asked, asked.limit + 1, before=before)
        page, link, next_cursor = rows[: asked.limit], _trace_link(permit, asked.app), None
        asked._rows = page
        if len(rows) > len(page):
            times = (selection.since, selection.until, page[-1]["started_at"])
            next_cursor = cursors.write([*map(datetime.isoformat, times), page[-1]["run_id"]])
        return RunsView(
            since=selection.since,
            until=selection.until,
            runs=[run_view(runs, row, link) for row in page],
            summary=None if before or asked.by_id else summarise_runs(runs, selection, asked),
            next_cursor=next_cursor,
            warnings=runs.warnings(selection, of_customers=not (before or asked.by_id)),
        )

    return _use(permit, read)


def name_the_runs_session(permit: Permit, asked: RunInput, note: Note) -> None:
    """The row that the audit record describes is the one that is then shown."""
    selection = asked.select(_ALL_KEPT)
    run = permit.use(RUN_STORE, lambda runs: find_run(runs, selection, asked.run_id))
    if run is None:
        raise NotFound(
            "run_not_found",
            "This app has no run with that id in that time range.",
            "List its runs, by invocationId if that is what you have.",
        )
    asked._found = run
    note(_whose([run]))


def show_run(permit: Permit, asked: RunInput) -> RunDetailView:
    link = _trace_link(permit, asked.app)
    return _use(permit, lambda runs: run_details(runs, asked._found, link))


def _trace_link(permit: Permit, app: str) -> TraceLink:
    settings = permit.config.dashboards
    template = settings.trace_url if settings else None
    if not template and permit.app.traces:
        template = f"/#/apps/{quote(app, safe='')}/traces/{{trace_id}}"
    if not template and settings and isinstance(dataset := run_store(settings.store), Dataset):
        template = _CLOUD_TRACE + dataset.project
    return lambda trace_id: (
        template.replace("{trace_id}", trace_id)
        if template and re.fullmatch(r"[0-9a-f]{32}", trace_id)
        else None
    )


FUNCTION = Function(
    "dashboards",
    (
        Route(
            name="show_panel",
            summary="One panel, over the last seven days unless a range is given",
            path=APP + "/panels/{name}",
            permission=Permission.USE_DASHBOARDS,
            input=PanelInput,
            output=PanelView,
            handler=show_panel,
            uses=(RUN_STORE,),
        ),
        Route(
            name="list_runs",
            summary="The runs behind a row or a cell, newest first",
            path=APP + "/runs",
            permission=Permission.USE_DASHBOARDS,
            input=RunsInput,
            output=RunsView,
            check=name_the_listed_sessions,
            handler=list_runs,
            uses=(RUN_STORE,),
        ),
        Route(
            name="show_run",
            summary="One run with its steps",
            path=APP + "/runs/{runId}",
            permission=Permission.USE_DASHBOARDS,
            input=RunInput,
            output=RunDetailView,
            check=name_the_runs_session,
            handler=show_run,
            uses=(RUN_STORE,),
        ),
    ),
)
