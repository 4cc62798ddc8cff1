"""The panels about what runs do: how they end, which tools they call, and what they wait for."""

from dataclasses import replace
from datetime import timedelta

from adk_inspect.dashboards.queries import QueryRow
from adk_inspect.dashboards.reader import NO_TOOL, AppRuns
from adk_inspect.dashboards.releases import Releases
from adk_inspect.dashboards.selection import Selection
from adk_inspect.dashboards.statistics import wilson_interval
from adk_inspect.views import dashboards as views

_TOP_TOOL_CALLS = 20
_HEATMAP_COLUMNS = 60


def _interval(hits: int, total: int) -> views.IntervalView:
    low, high = wilson_interval(hits, total)
    return views.IntervalView(low=low, high=high)


def outcomes(runs: AppRuns, selection: Selection) -> list[views.OutcomesRow]:
    rows, releases = runs.groups("outcomes", selection), Releases(runs)

    def view(row: QueryRow) -> views.OutcomesRow:
        count, answered, looping = row["run_count"], row["answered_runs"], row["looping_runs"]
        query = replace(selection, version=row["agent_version"]).runs_query
        tool, known = row["repeated_tool"], row["known_runs"]
        return views.OutcomesRow(
            **row,
            first_run_at=releases.first_run(row["agent_version"]),
            runs=count,
            answered=answered / known if known else None,
            answered_interval=_interval(answered, known) if known else None,
            looping=looping / count,
            looping_interval=_interval(looping, count),
            runs_query=query(),
            not_answered_query=query(answered=False),
            looping_query=query(looping=True),
            repeated_tool_query=query(looping=True, repeatedTool=tool) if tool else None,
            p95_query=query(minToolCalls=row["p95_tool_calls"]),
        )

    return [view(row) for row in releases.newest_first(rows)]


def tool_calls(runs: AppRuns, selection: Selection) -> list[views.ToolCallsRow]:
    size = selection.bucket_size(_HEATMAP_COLUMNS)

    def view(row: QueryRow) -> views.ToolCallsRow:
        cell, calls = selection.bucket(size, row["bucket"]), row["call_count"]
        or_more = calls == _TOP_TOOL_CALLS
        return views.ToolCallsRow(
            agent_version=row["agent_version"],
            since=cell.since,
            until=cell.until,
            bucket_seconds=size // timedelta(seconds=1),
            tool_calls=calls,
            or_more=or_more,
            runs=row["run_count"],
            runs_query=cell.runs_query(
                version=row["agent_version"],
                minToolCalls=calls,
                maxToolCalls=None if or_more else calls,
            ),
        )

    micros = size // timedelta(microseconds=1)
    rows = runs.rows("tool-calls", selection, bucket_micros=micros, top_tool_calls=_TOP_TOOL_CALLS)
    return [view(row) for row in Releases(runs).newest_first(rows)]


def tool_pairs(runs: AppRuns, selection: Selection) -> list[views.ToolPairsRow]:
    return [
        views.ToolPairsRow(
            first=row["previous_tool"],
            second=row["tool"],
            count=row["pair_count"],
            runs_query=selection.runs_query(previousTool=row["previous_tool"], tool=row["tool"]),
        )
        for row in runs.groups("tool-pairs", selection)
    ]


def transfers(runs: AppRuns, selection: Selection) -> list[views.TransfersRow]:
    return [
        views.TransfersRow(
            source=row["author"],
            target=row["transfer_to"],
            count=row["transfer_count"],
            runs_query=selection.runs_query(
                transferFrom=row["author"], transferTo=row["transfer_to"]
            ),
        )
        for row in runs.groups("transfers", selection)
    ]


def waits(runs: AppRuns, selection: Selection) -> list[views.TimeRow]:
    rows = runs.rows("time", selection)
    return [
        views.TimeRow(
            agent_version=row["agent_version"],
            runs=row["run_count"],
            model_ms=round(row["model_ms"] / row["run_count"], 3),
            first_model_ms=round(row["first_model_ms"] / row["run_count"], 3),
            tool_ms=round(row["tool_ms"] / row["run_count"], 3),
            runs_query=selection.runs_query(version=row["agent_version"]),
        )
        for row in Releases(runs).newest_first(rows)
    ]


def errors(runs: AppRuns, selection: Selection) -> list[views.ErrorsRow]:
    return [
        views.ErrorsRow(
            tool=row["tool"],
            error_code=row["error_code"],
            count=row["failure_count"],
            runs=row["run_count"],
            runs_query=selection.runs_query(
                failedTool=row["tool"] or NO_TOOL, errorCode=row["error_code"]
            ),
        )
        for row in runs.groups("errors", selection)
    ]


def health(runs: AppRuns, selection: Selection) -> list[views.HealthRow]:
    [row] = runs.rows("health", selection)
    view = views.HealthRow(
        runs=row["run_count"],
        evicted_runs=row["evicted_runs"] or 0,
        dropped_runs=row["dropped_runs"] or 0,
        dropped_scores=row["dropped_scores"] or 0,
        hook_errors=row["hook_errors"] or 0,
        latest_run_at=row["latest_run_at"],
        evicted_query=selection.runs_query(evicted=True, includeChildren=True),
    )
    return [view]
