"""One session's ledger, and the rows of its earlier runs that later events can still change."""

from collections import deque
from collections.abc import Iterator

from adk_inspect.adk.events import Event
from adk_inspect.ledger.entries import EventEntry
from adk_inspect.ledger.findings import Finding, findings_of
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.runs.schema import RunRows
from adk_inspect.runs.summary import RunSummary, TokenTally, findings_in

_MOST_REVISABLE = 20


class SessionRuns:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.latest_tokens = TokenTally()
        self._revisable: deque[RunSummary] = deque(maxlen=_MOST_REVISABLE)
        self._others: deque[Finding] = deque(maxlen=_MOST_REVISABLE)

    def add(self, event: Event) -> EventEntry:
        self.count_summary(event)
        return self.ledger.add(event)

    def count_summary(self, event: Event) -> None:
        """A summariser works for the run that set it off."""
        if event.compaction and event.usage:
            self.latest_tokens.add(event.model, event.usage)

    def watch_others(self) -> None:
        """The turns that the ledger holds now were served elsewhere, and their rows are there."""
        for turn in self.ledger.turns:
            # With those that a rewind has undone since.
            self._others += (f for f in findings_of(turn) if f.severity != "notice")

    def mended(self) -> Iterator[tuple[Finding, Finding | None]]:
        """Those of their findings that no longer hold, each with what it became."""
        for old in [*self._others]:
            alike = [
                found
                for found in findings_in([old.run], self.ledger)
                if (found.type, found.tool) == (old.type, old.tool)
            ]
            if all(found.severity != old.severity for found in alike):
                self._others.remove(old)
                yield old, next((found for found in alike if found.severity == "notice"), None)

    def revisions(self, ended: RunSummary | None = None) -> list[RunRows]:
        """Rows of earlier runs that have changed. `ended` may be revised in its turn."""
        revised = [rows for earlier in self._revisable if (rows := earlier.revise(self.ledger))]
        if ended:
            if self._revisable and not self._revisable[-1].rows.run["findings"]:
                self._revisable.pop()  # it was kept only for a summariser's tokens
            ended.rows = ended.rows._replace(steps=[])
            self._revisable.append(ended)
        return revised
