"""How each problem's share of customers changed from release to release."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, get_args

from adk_inspect.dashboards.comparisons import Comparison, Judgement, judge
from adk_inspect.dashboards.queries import QueryRow
from adk_inspect.dashboards.reader import AppRuns
from adk_inspect.dashboards.releases import Releases
from adk_inspect.dashboards.selection import Selection
from adk_inspect.dashboards.statistics import Sample
from adk_inspect.runs.problems import problem_parts
from adk_inspect.runs.schema import Cause
from adk_inspect.views.dashboards import ProblemStatus

_MOST_SAMPLES = 50_000


class Standing(NamedTuple):
    status: ProblemStatus
    release: str | None = None  # in which it began, came back or was fixed
    before: Sample | None = None
    after: Sample | None = None


class ProblemHistory:
    def __init__(
        self, runs: AppRuns, baseline: Selection, window: Selection, releases: Releases
    ) -> None:
        self._settings, self._window = runs.settings.alerts, window
        self._served: dict[str, QueryRow] = {}
        self._touched: defaultdict[str, dict[str, QueryRow]] = defaultdict(dict)
        self._without_reasons: set[str] = set()  # releases of an older recorder
        found = runs.groups(
            "problem-samples", baseline, window_since=window.since, max_rows=_MOST_SAMPLES
        )
        for row in found:
            of_releases = self._touched[row["problem"]] if row["problem"] else self._served
            of_releases[row["agent_version"]] = row
            if row["finding"] == "tool_failed" and not row["reason"]:
                self._without_reasons.add(row["agent_version"])
        self._in_order = sorted(self._served, key=releases.place, reverse=True)
        # After a rollback, the release that still serves comes last, although it is the older.
        self._as_served = sorted(
            self._in_order, key=lambda version: min(releases.last_run(version), window.since)
        )

    def standing(self, problem: str, as_of: str | None = None) -> Standing:
        """By the last release whose rate an alert would tell from that of `as_of`, or today's.

        Neighbours are not compared, because a problem can creep back in steps too small to tell.
        """
        versions = self._up_to(as_of)
        touched = [version for version in versions if version in self._touched[problem]]
        if not touched:
            return Standing("too_few_runs")
        latest, steady = versions[-1], self._comparable(problem, versions)
        if touched == [latest] and self._began_within(problem, latest, 1).verdict == "firing":
            return Standing("new", latest, *self._halves(problem, latest))
        for old, new in reversed([*pairwise(steady)]):
            before, after = self._sample(problem, old), self._sample(problem, steady[-1])
            if self._judge(after, before, steady[-1], old).verdict == "firing":
                is_first = touched[0] == new and old in self._up_to(new)
                began: ProblemStatus = "new" if is_first else "regressed"
                return Standing(began if new == steady[-1] else "ongoing", new, before, after)
            if self._judge(before, after, steady[-1], old).verdict == "firing":
                is_fixed = 2 * after.mean <= before.mean
                return Standing("fixed" if is_fixed else "ongoing", new, before, after)
        if steady[-1:] != [latest] or touched[-1] != latest:
            return Standing("too_few_runs")
        if touched == [latest] and steady[:-1] and steady[-2] in self._up_to(latest):
            before, after = (self._sample(problem, version) for version in steady[-2:])
            return Standing("new", latest, before, after)
        return Standing("ongoing")

    def spreading(self, version: str, judged: Selection) -> Iterator[Comparison]:
        """The problems that nobody had before this release, or before its latest hours.

        Verdicts are left out. When support starts to give them, the agent has not changed.
        """
        versions = self._up_to(version)
        unseen = [
            problem
            for problem, touched in self._touched.items()
            if touched.keys() & versions == {version}
            and touched[version]["finding"] not in get_args(Cause)
        ]
        for problem in sorted(unseen):
            earlier = self._comparable(problem, versions)
            judgement = self._began_within(problem, version, len(unseen))
            old, period, (before, after) = version, self._window, self._halves(problem, version)
            if after.size >= self._settings.min_sample and not after.total:
                continue  # it has stopped
            if judgement.verdict != "firing" and earlier[-1:] == [version] and earlier[:-1]:
                old, period = earlier[-2], judged
                before, after = self._sample(problem, old), self._sample(problem, version)
                judgement = self._judge(after, before, version, old, len(unseen))
            if judgement.looks_worse:
                period = replace(period, version=version)
                yield Comparison(
                    "new_problem", problem, version, period, after, old, before, judgement
                )

    def _up_to(self, version: str | None) -> list[str]:
        order = self._in_order
        return order[: order.index(version) + 1] if version in order else self._as_served

    def _comparable(self, problem: str, versions: Sequence[str]) -> list[str]:
        """Those with enough runs, which were judged and recorded as the last of them was."""

        def method(version: str) -> object:
            kind = problem_parts(problem)[0]
            lacks_reasons = kind == "tool_failed" and version in self._without_reasons
            rules = self._served[version]["rules"] or version  # a mixture is like no other
            return kind in get_args(Cause) or (rules, lacks_reasons)

        enough = [v for v in versions if self._served[v]["run_count"] >= self._settings.min_runs]
        return [version for version in enough if method(version) == method(enough[-1])]

    def _sample(self, problem: str, version: str, count: str = "customers") -> Sample:
        touched, served = self._touched[problem].get(version), self._served[version][count]
        return Sample(served, min(touched[count], served) if touched else 0)

    def _halves(self, problem: str, version: str) -> tuple[Sample, Sample]:
        earlier, recent = (
            self._sample(problem, version, f"{c}_customers") for c in ("earlier", "recent")
        )
        return earlier, recent

    def _began_within(self, problem: str, version: str, subjects: int) -> Judgement:
        before, after = self._halves(problem, version)
        was_recorded_alike = self._served[version]["rules"] and version not in self._without_reasons
        if before.total or not (after.total and was_recorded_alike):
            return Judgement("no_baseline")
        return self._judge(after, before, version, version, subjects)

    def _judge(
        self, more: Sample, less: Sample, new: str, old: str, subjects: int = 1
    ) -> Judgement:
        runs = min(self._served[version]["run_count"] for version in (new, old))
        return judge("new_problem", more, less, self._settings, runs=runs, subjects=subjects)
