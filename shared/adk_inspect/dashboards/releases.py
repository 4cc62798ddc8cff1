"""The order of an app's releases: the one rule behind every panel and alert.

Releases are known by when they ran, so any labels work, and so do canaries and rollbacks. All
stored runs count, whatever range is being looked at.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime

from adk_inspect.dashboards.queries import EPOCH, QueryRow
from adk_inspect.dashboards.reader import AppRuns
from adk_inspect.dashboards.selection import Selection

_ALL_TIME = Selection(EPOCH, datetime(9999, 1, 1, tzinfo=UTC))
_MOST_DAYS = 50_000  # of all releases together


class Releases:
    def __init__(self, runs: AppRuns) -> None:
        """Read it after the rows that it is to order, so that it knows all of their releases."""
        self._days: defaultdict[str, list[QueryRow]] = defaultdict(list)
        for day in runs.rows("releases", _ALL_TIME, max_rows=_MOST_DAYS):
            self._days[day["agent_version"]].append(day)
        self.first_runs: dict[str, datetime] = {
            version: min(day["first_run_at"] for day in days)
            for version, days in self._days.items()
        }

    def first_run(self, version: str) -> datetime:
        return self.first_runs.get(version, EPOCH)

    def last_run(self, version: str) -> datetime:
        return max((day["last_run_at"] for day in self._days[version]), default=EPOCH)

    def halfway(self, version: str) -> datetime:
        """Between its first run and its latest."""
        first = self.first_run(version)
        return first + (self.last_run(version) - first) / 2

    def newest_first(self, rows: Iterable[QueryRow]) -> list[QueryRow]:
        """One release's rows keep their order."""
        return sorted(rows, key=lambda row: self.place(row["agent_version"]))

    def place(self, version: str) -> tuple[float, str]:
        return -self.first_run(version).timestamp(), version

    def before(self, version: str) -> list[str]:
        """The releases that served before this one first ran, the last to have served first."""
        start = self.first_run(version)
        last_served = {
            other: max(min(d["last_run_at"], start) for d in days if d["first_run_at"] < start)
            for other, days in self._days.items()
            if self.first_runs[other] < start
        }
        return sorted(last_served, key=lambda v: (-last_served[v].timestamp(), self.place(v)))
