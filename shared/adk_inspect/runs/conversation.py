"""What a session's earlier runs mean for its next one, in a size that does not grow with them."""

from collections import deque
from collections.abc import Sequence

from adk_inspect.adk.events import USER, Event
from adk_inspect.ledger.entries import EventEntry, RunEntry
from adk_inspect.ledger.findings import Finding, Judge
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.ledger.rules import Rules
from adk_inspect.runs.schema import RunRows
from adk_inspect.runs.summary import RunSummary

_MOST_REVISABLE = 20


class Conversation:
    """The timeline's account and judge, asked about each run as it ends.

    It is `blind` if writes may have been made that it was not shown.
    """

    def __init__(self, rules: Rules, *, blind: bool = False) -> None:
        self.account = Ledger(rules)
        self._judge = Judge(blind=blind)
        self._findings: dict[RunEntry, Sequence[Finding]] = {}
        self._changed: dict[RunEntry, None] = {}
        self._with_problems: deque[RunSummary] = deque(maxlen=_MOST_REVISABLE)

    def add(self, event: Event) -> EventEntry:
        if event.author == USER:  # It may answer what the last run ended waiting for.
            self._judge_changed()
        note = self.account.add(event)
        self._changed[note.run] = None
        return note

    def findings(self, run: RunEntry) -> Sequence[Finding]:
        """A later run may lower the severity of these very objects."""
        self._judge_changed()
        return self._findings.get(run, ())

    def revisions(self, ended: RunSummary | None) -> list[RunRows]:
        """Rows of earlier runs that have changed. `ended` may be revised in its turn."""
        revised = [rows for earlier in self._with_problems if (rows := earlier.revise())]
        if ended and ended.rows.run["problems"]:
            ended.rows = ended.rows._replace(steps=[])
            self._with_problems.append(ended)
        return revised

    def forget(self) -> None:
        """Keep only what later runs need. No run may be open."""
        self._judge_changed()
        self._findings.clear()
        self.account.forget()

    def _judge_changed(self) -> None:
        for run in self._changed:
            self._findings[run] = self._judge.findings(run)
        self._changed.clear()
