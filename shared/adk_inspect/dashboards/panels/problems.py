"""The first panel: what is wrong, for whom, and since which release."""

from datetime import UTC, datetime, timedelta
from itertools import groupby, islice

from adk_inspect.dashboards.alerts import periods_of
from adk_inspect.dashboards.problem_history import ProblemHistory
from adk_inspect.dashboards.queries import QueryRow
from adk_inspect.dashboards.reader import AppRuns
from adk_inspect.dashboards.releases import Releases
from adk_inspect.dashboards.selection import Selection
from adk_inspect.views import dashboards as views

MOST_PROBLEMS = 100
_PERIODS, _MOST_PARTS = 30, 20_000


def problems(runs: AppRuns, selection: Selection) -> list[views.ProblemsRow]:
    size = selection.bucket_size(_PERIODS)
    micros = size // timedelta(microseconds=1)
    found = runs.groups("problems", selection, bucket_micros=micros, max_rows=_MOST_PARTS)
    if not found:
        return []
    until = max(min(selection.until, datetime.now(UTC)), selection.since)
    window, baseline = periods_of(runs.settings.alerts, until, selection.since)
    releases = Releases(runs)
    history = ProblemHistory(runs, baseline, window, releases)

    def period(part: QueryRow) -> views.ProblemPeriodView:
        bucket = selection.bucket(size, part["bucket"])
        return views.ProblemPeriodView(since=bucket.since, until=bucket.until, **_touched(part))

    def view(parts: list[QueryRow]) -> views.ProblemsRow:
        whole = next(p for p in parts if p["release_part"] is None and p["bucket"] is None)
        by_release = (p | {"agent_version": p["release_part"]} for p in parts if p["release_part"])
        standing = history.standing(whole["problem"], selection.version)
        return views.ProblemsRow(
            **whole | _touched(whole),
            id=whole["problem"],
            status=standing.status,
            status_release=standing.release,
            rate_before=standing.before and standing.before.mean,
            rate_after=standing.after and standing.after.mean,
            releases=[
                views.ProblemReleaseView(agent_version=part["agent_version"], **_touched(part))
                for part in releases.newest_first(by_release)
            ],
            trend=[period(part) for part in parts if part["bucket"] is not None],
            runs_query=selection.runs_query(problem=whole["problem"]),
        )

    each = islice(groupby(found, lambda part: part["problem"]), MOST_PROBLEMS + 1)
    return [view(list(parts)) for _, parts in each]


def _touched(part: QueryRow) -> QueryRow:
    return {"conversations": part["conversation_count"], "users": part["customer_count"]}


def agreement(runs: AppRuns, selection: Selection) -> views.AgreementView:
    [counts] = runs.rows("agreement", selection)
    return views.AgreementView(**{name: count or 0 for name, count in counts.items()})
