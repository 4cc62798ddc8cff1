"""The parts of a run's own row that are added up, or that a later run can change."""

from collections.abc import Sequence

from adk_inspect.adk.events import Usage
from adk_inspect.ledger.findings import Finding
from adk_inspect.runs import names
from adk_inspect.runs.schema import TOKEN_KINDS, RunRows, TableRow

_TOKEN_COLUMNS = [f"{kind}_tokens" for kind in TOKEN_KINDS]
_MAX_MODELS = 20
_MAX_FINDINGS = 50


class TokenTally:
    def __init__(self) -> None:
        self._by_model: dict[str, list[int]] = {}
        """Responses, then tokens in the order of `TOKEN_KINDS`."""

    def add(self, model: str | None, usage: Usage | None) -> None:
        model = names.identifier(model) if model else names.UNKNOWN
        if model not in self._by_model and len(self._by_model) >= _MAX_MODELS:
            model = names.UNKNOWN
        counts = self._by_model.setdefault(model, [0] * (1 + len(TOKEN_KINDS)))
        counts[0] += 1
        if usage:
            spent = usage.input, usage.output, usage.thoughts, usage.cached, usage.tool_use
            for position, count in enumerate(spent, 1):
                counts[position] += count or 0

    def rows(self, shared: TableRow) -> list[TableRow]:
        return [
            shared | dict(zip(("model", "turns", *_TOKEN_COLUMNS), (model, *counts), strict=True))
            for model, counts in self._by_model.items()
        ]

    def totals(self) -> TableRow:
        return {"models": len(self._by_model)} | {
            column: sum(counts[position] for counts in self._by_model.values())
            for position, column in enumerate(("model_turns", *_TOKEN_COLUMNS))
        }


class RunSummary:
    """A run's rows. Each finding comes with its tool's name as a row may hold it."""

    def __init__(self, rows: RunRows, findings: Sequence[tuple[Finding, str]]) -> None:
        self._findings = findings
        self.rows = rows._replace(run=rows.run | self._judged() | {"revision": 1})

    def revise(self) -> RunRows | None:
        """The run's row again, if a later run has put one of its problems right."""
        run, judged = self.rows.run, self._judged()
        if judged["findings"] == run["findings"]:
            return None
        run = run | judged | {"revision": run["revision"] + 1}
        self.rows = RunRows(run, [], self.rows.usage)
        return self.rows

    def _judged(self) -> TableRow:
        found = {
            (f.severity != "problem", f"{f.severity}/{f.type}/{tool}") for f, tool in self._findings
        }
        kept = sorted(found)[:_MAX_FINDINGS]
        return {
            "findings": " ".join(entry for _, entry in kept),
            "problems": sum(not is_notice for is_notice, _ in kept),
        }
