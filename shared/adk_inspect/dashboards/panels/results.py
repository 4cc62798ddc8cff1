"""The panels that say whether the agent works, for whom, and at what cost."""

import math
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import groupby

from adk_inspect.config.dashboards import Price
from adk_inspect.dashboards.alerts import compare_releases
from adk_inspect.dashboards.comparisons import Comparison
from adk_inspect.dashboards.queries import QueryRow
from adk_inspect.dashboards.reader import ANY_TOOL, AppRuns
from adk_inspect.dashboards.releases import Releases
from adk_inspect.dashboards.selection import Selection
from adk_inspect.dashboards.statistics import wilson_interval
from adk_inspect.runs.schema import TOKEN_KINDS
from adk_inspect.views import dashboards as views
from adk_inspect.views.runs import hex_id

_TREND_PERIODS = 30
_LOWEST_SCORES = 5


def _share(hits: int, known: int | None, query: dict[str, str]) -> views.ShareView | None:
    """With nothing known it is unknown, and not zero."""
    if not known:
        return None
    low, high = wilson_interval(hits, known)
    return views.ShareView(
        count=hits, of=known, rate=hits / known, low=low, high=high, runs_query=query
    )


def conversations(runs: AppRuns, selection: Selection) -> list[views.ConversationsRow]:
    rows, releases = runs.rows("conversations", selection), Releases(runs)

    def view(row: QueryRow) -> views.ConversationsRow:
        query = replace(selection, version=row["agent_version"]).runs_query
        problems = _share(row["with_problem"], row["problem_known"], query(severity="problem"))
        handoffs = _share(row["handed_off"], row["handoff_known"], query(handedOff=True))
        return views.ConversationsRow(
            agent_version=row["agent_version"],
            first_run_at=releases.first_run(row["agent_version"]),
            conversations=row["conversation_count"],
            users=row["user_count"] if problems else None,
            problem_share=problems,
            handoff_share=handoffs,
            runs_query=query(),
        )

    return [view(row) for row in releases.newest_first(rows)]


def changes(runs: AppRuns, selection: Selection) -> list[views.ChangesRow]:
    until = min(selection.until, datetime.now(UTC))
    return [
        views.ChangesRow(
            agent_version=found.version,
            previous_version=found.previous_version,
            measure=found.measure,
            subject=found.subject or found.repeated_tool,
            verdict=found.judgement.verdict,
            looks_worse=found.judgement.looks_worse,
            p_value=found.judgement.p_value,
            value=found.sample.mean,
            sample_size=found.sample.size,
            previous_value=found.previous.mean if found.previous.size else None,
            previous_sample_size=found.previous.size,
            runs_query=found.judged.runs_query(**_worse_runs(found)),
        )
        for found in compare_releases(runs, until, selection.since)
        if selection.version in (None, found.judged.version)
    ]


def _worse_runs(found: Comparison) -> dict[str, object]:
    match found.measure:
        case "looping":
            return {"looping": True}
        case "answered":
            return {"answered": False}
        case "new_problem":
            return {"problem": found.subject}
        case "problems":
            return {"severity": "problem"}
        case "tool_failures" | "tool_drift":
            return {"failedTool": found.subject}
        case "scores":
            return {"scoreName": found.subject, "maxScore": _rounded_up(found.sample.mean)}


def _rounded_up(mean: float) -> float:
    """Short enough for an address, and never below scores that are all alike."""
    return math.ceil(mean * 1000) / 1000


def trends(runs: AppRuns, selection: Selection) -> list[views.TrendsRow]:
    size = selection.bucket_size(_TREND_PERIODS)
    rows = runs.rows("trends", selection, bucket_micros=size // timedelta(microseconds=1))
    first_runs = sorted(Releases(runs).first_runs.items(), key=lambda release: release[1])

    def view(row: QueryRow) -> views.TrendsRow:
        period = selection.bucket(size, row["bucket"])
        query, count = period.runs_query, row["run_count"]
        return views.TrendsRow(
            since=period.since,
            until=period.until,
            bucket_seconds=size // timedelta(seconds=1),
            runs=count,
            with_problem=_share(
                row["with_problem"], row["problem_known"], query(severity="problem")
            ),
            handed_off=_share(row["handoffs"], row["handoff_known"], query(handedOff=True)),
            failed_calls=_share(
                row["failure_count"], row["result_count"], query(failedTool=ANY_TOOL)
            ),
            looping=_share(row["looping"], count, query(looping=True)),
            not_answered=_share(row["not_answered"], row["outcome_count"], query(answered=False)),
            releases=[
                views.ReleaseView(agent_version=version, first_run_at=at)
                for version, at in first_runs
                if period.since <= at < period.until and selection.version in (None, version)
            ],
            runs_query=query(),
        )

    return [view(row) for row in rows]


def tools(runs: AppRuns, selection: Selection) -> list[views.ToolsRow]:
    def view(row: QueryRow) -> views.ToolsRow:
        tool, query = row["tool"], replace(selection, version=row["agent_version"]).runs_query
        return views.ToolsRow(
            agent_version=row["agent_version"],
            tool=tool,
            calls=row["call_count"],
            failure_share=_share(row["failure_count"], row["result_count"], query(failedTool=tool)),
            time=_percentiles(row, selection, "minToolMs", slowTool=tool),
            runs_query=query(tool=tool),
        )

    rows = runs.groups("tools", selection)
    return [view(row) for row in Releases(runs).newest_first(rows)]


def _percentiles(
    row: QueryRow | None, selection: Selection, at_least: str, **filters: str
) -> views.PercentilesView | None:
    if row is None or row["median_ms"] is None:
        return None
    query = replace(selection, version=row["agent_version"]).runs_query
    return views.PercentilesView(
        median_ms=row["median_ms"],
        p95_ms=row["p95_ms"],
        median_query=query(**filters, **{at_least: row["median_ms"]}),
        p95_query=query(**filters, **{at_least: row["p95_ms"]}),
    )


def tokens(runs: AppRuns, selection: Selection) -> list[views.TokensRow]:
    rows = runs.rows("tokens", selection)
    times = {row["agent_version"]: row for row in runs.rows("answer-times", selection)}
    unreported = dict.fromkeys(f"{kind}_tokens" for kind in TOKEN_KINDS)
    costs: defaultdict[str, dict[str, float | None]] = defaultdict(dict)
    for row in rows:
        price = runs.settings.prices.get(row["model"])
        costs[row["agent_version"]][row["model"]] = _cost(row, price)
    return [
        views.TokensRow(
            **(row if row["runs_with_tokens"] else row | unreported),
            runs=row["run_count"],
            cost=costs[row["agent_version"]][row["model"]],
            release_cost=_total([*costs[row["agent_version"]].values()]),
            currency=runs.settings.currency,
            answer_time=_percentiles(times.get(row["agent_version"]), selection, "minAnswerMs"),
            runs_query=selection.runs_query(version=row["agent_version"], model=row["model"]),
        )
        for row in Releases(runs).newest_first(rows)
    ]


def _total(costs: list[float | None]) -> float | None:
    return None if None in costs else round(sum(filter(None, costs)), 9)


def _cost(row: QueryRow, price: Price | None) -> float | None:
    if price is None or not row["runs_with_tokens"]:
        return None
    cached = 0 if price.cached is None else min(row["cached_tokens"], row["input_tokens"])
    millionths: float = (
        (row["input_tokens"] + row["tool_use_tokens"] - cached) * price.input
        + cached * (price.cached or 0)
        + (row["output_tokens"] + row["thinking_tokens"]) * price.output
    )
    return round(millionths / 1e6, 9)


def scores(runs: AppRuns, selection: Selection) -> list[views.ScoresRow]:
    def view(lowest: list[QueryRow]) -> views.ScoresRow:
        row = lowest[0]
        query = replace(selection, version=row["agent_version"]).runs_query
        return views.ScoresRow(
            agent_version=row["agent_version"],
            name=row["name"],
            count=row["score_count"],
            mean=row["mean"],
            lowest=[
                views.LowScoreView(
                    value=low["value"],
                    session_id=(shown := runs.id(low["session_id"])),
                    runs_query=selection.runs_query(
                        version=None,
                        sessionId=shown if shown == low["session_id"] else None,
                        userHash=low["user_hash"] and hex_id(low["user_hash"]),
                    ),
                )
                for low in lowest
            ],
            runs_query=query(scoreName=row["name"]),
            low_query=query(scoreName=row["name"], maxScore=_rounded_up(row["mean"])),
        )

    rows = runs.rows("scores", selection, lowest_scores=_LOWEST_SCORES)
    ordered = Releases(runs).newest_first(rows)
    return [
        view(list(lowest))
        for _, lowest in groupby(ordered, lambda row: (row["agent_version"], row["name"]))
    ]
