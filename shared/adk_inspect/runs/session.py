"""One session's ledger, and the rows of its earlier runs that later events can still change."""

from collections import deque

from adk_inspect.adk.events import Event
from adk_inspect.ledger.entries import EventEntry
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.runs.schema import RunRows
from adk_inspect.runs.summary import RunSummary, TokenTally

_MOST_REVISABLE = 20


class SessionRuns:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.latest_tokens = TokenTally()
        self._revisable: deque[RunSummary] = deque(maxlen=_MOST_REVISABLE)

    def add(self, event: Event) -> EventEntry:
        self.count_summary(event)
        return self.ledger.add(event)

    def count_summary(self, event: Event) -> None:
        """A summariser works for the run that set it off."""
        if event.compaction and event.usage:
            self.latest_tokens.add(event.model, event.usage)

    def revisions(self, ended: RunSummary | None = None) -> list[RunRows]:
        """Rows of earlier runs that have changed. `ended` may be revised in its turn."""
        revised = [rows for earlier in self._revisable if (rows := earlier.revise(self.ledger))]
        if ended:
            if self._revisable and not self._revisable[-1].rows.run["findings"]:
                self._revisable.pop()  # it was kept only for a summariser's tokens
            ended.rows = ended.rows._replace(steps=[])
            self._revisable.append(ended)
        return revised
