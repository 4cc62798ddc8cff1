"""Compares each serving release with the one before it, and each of its tools with its own past."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from adk_inspect.config.dashboards import Alerts
from adk_inspect.dashboards.comparisons import Comparison, judge
from adk_inspect.dashboards.problem_history import ProblemHistory
from adk_inspect.dashboards.queries import QueryRow
from adk_inspect.dashboards.reader import AppRuns
from adk_inspect.dashboards.releases import Releases
from adk_inspect.dashboards.selection import Selection, earlier_by
from adk_inspect.dashboards.statistics import Sample
from adk_inspect.runs import names
from adk_inspect.views.dashboards import MEASURES, Measure

_MOST_SAMPLES = 50_000


class _Topic(NamedTuple):
    measure: Measure
    subject: str | None = None
    rules: str = ""
    """Those that judged it. A change of rules must not look like a change in the agent."""


@dataclass
class _Side:
    """One release's observations in one period."""

    version: str | None
    samples: dict[_Topic, Sample]  # the one that was observed last is last
    repeated: Counter[str]
    runs: int = 0

    @classmethod
    def of(cls, version: str | None, rows: Iterable[QueryRow]) -> "_Side":
        side = cls(version, {}, Counter())
        for row in sorted(rows, key=lambda row: row["latest_at"]):
            subject = row["tool"] or row["score_name"]
            if row["measure"] == "looping" and subject:
                side.repeated[subject] += row["size"]
                subject = None
            side.runs += row["facts_count"] * (row["measure"] == "looping")
            sums = (float(row[name]) for name in ("total", "squares", "cubes"))
            topic = _Topic(row["measure"], subject, row["rules"])
            side.samples[topic] = side.samples.pop(topic, Sample()) + Sample(row["size"], *sums)
        return side

    def sample(self, topic: _Topic) -> Sample:
        return self.samples.get(topic, Sample())


def periods_of(
    settings: Alerts, until: datetime, since: datetime | None
) -> tuple[Selection, Selection]:
    """The latest hours, and all the time in which baselines are looked for."""
    window = Selection(earlier_by(timedelta(hours=settings.window_hours), until), until)
    start = earlier_by(timedelta(days=settings.baseline_days), until)
    return window, Selection(min(start, since or window.since), until)


def compare_releases(
    runs: AppRuns, until: datetime, since: datetime | None = None
) -> list[Comparison]:
    """Judges the releases that ran from `since`, by default in the window. The newest is first."""
    settings = runs.settings.alerts
    window, baseline = periods_of(settings, until, since)
    judged = Selection(since or window.since, until)

    def samples(recent: Selection) -> defaultdict[str, list[QueryRow]]:
        periods = {"judged_since": judged.since, "window_since": recent.since}
        by_version = defaultdict(list)
        for row in runs.groups("samples", baseline, **periods, max_rows=_MOST_SAMPLES):
            by_version[row["agent_version"]].append(row)
        return by_version

    rows = samples(window)
    whole = {version: _Side.of(version, its) for version, its in rows.items()}
    releases, found, baselines = Releases(runs), [], set()
    problems = ProblemHistory(runs, baseline, window, releases)

    for version in sorted(rows, key=releases.place):
        new = _Side.of(version, (row for row in rows[version] if row["is_judged"]))
        if not new.runs:
            continue
        earlier = [whole[other] for other in releases.before(version) if other in whole]
        enough = [side for side in earlier if side.runs >= settings.min_runs]
        old = [*enough, *earlier, _Side.of(None, ())][0]
        baselines.add(old.version)
        recent, its_rows = window, rows[version]
        if not earlier and releases.first_run(version) >= window.since:
            # On a first release's first day, all that there is to compare is its two halves.
            recent = Selection(releases.halfway(version), until)
            its_rows = samples(recent)[version]
        drift = list(_drift(version, its_rows, recent, settings))
        found += [*drift, *problems.spreading(version, judged)]
        if not earlier and version in baselines:
            continue
        new, period = (new, judged) if new.runs >= settings.min_runs else (whole[version], baseline)
        # A tool that broke under a release that had served well is not that release's fault.
        broke = {tool.subject for tool in drift if tool.judgement.verdict == "firing"}
        found += (
            comparison
            for comparison in _compare(new, old, period, settings, min(new.runs, old.runs))
            if comparison.measure != "tool_failures" or comparison.subject not in broke
        )
    return found


def _drift(
    version: str, rows: list[QueryRow], window: Selection, settings: Alerts
) -> Iterator[Comparison]:
    calls = [row | {"measure": "tool_drift"} for row in rows if row["measure"] == "tool_failures"]
    new = _Side.of(version, (row for row in calls if row["is_recent"]))
    old = _Side.of(version, (row for row in calls if not row["is_recent"]))
    compared = _compare(new, old, window, settings, _Side.of(version, rows).runs)
    return (comparison for comparison in compared if comparison.previous.size)


def _compare(
    new: _Side, old: _Side, period: Selection, settings: Alerts, runs: int
) -> Iterator[Comparison]:
    topics = {(topic.measure, topic.subject): topic for topic in new.samples}.values()
    subjects = Counter(topic.measure for topic in topics)
    repeated = min(new.repeated, key=lambda tool: (-new.repeated[tool], tool), default=None)
    for topic in sorted(topics, key=lambda t: (MEASURES.index(t.measure), t.subject or "")):
        measure, sample, previous = topic.measure, new.sample(topic), old.sample(topic)
        if measure in ("tool_failures", "tool_drift") and not sample.total:
            continue
        yield Comparison(
            measure=measure,
            subject=topic.subject and names.identifier(topic.subject),
            version=names.identifier(new.version or ""),
            judged=replace(period, version=new.version),
            sample=sample,
            previous_version=old.version and names.identifier(old.version),
            previous=previous,
            judgement=judge(
                measure, sample, previous, settings, runs=runs, subjects=subjects[measure]
            ),
            rules_differ=not previous.size and any(other[:2] == topic[:2] for other in old.samples),
            repeated_tool=repeated if measure == "looping" else None,
        )
