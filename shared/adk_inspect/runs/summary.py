"""The parts of a run's own row that are added up, or that a later run can change."""

from collections.abc import Collection, Iterable, Mapping

from adk_inspect.adk.events import Usage
from adk_inspect.ledger.entries import RunEntry
from adk_inspect.ledger.findings import Finding
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.runs import names
from adk_inspect.runs.schema import TOKEN_KINDS, RunRows, TableRow

NamedFinding = str
"""As a row holds it: SEVERITY/TYPE/TOOL."""
_TOKEN_COLUMNS = [f"{kind}_tokens" for kind in TOKEN_KINDS]
_OF_RUN = ("format_version", "app", "agent_version", "run_id", "revision")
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

    def rows(self, run: TableRow) -> list[TableRow]:
        shared = {name: run[name] for name in _OF_RUN} | {"run_started_at": run["started_at"]}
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
    """A run's rows, which follow what the ledger says of it."""

    def __init__(
        self,
        rows: RunRows,
        runs: Collection[RunEntry],
        unstored: Iterable[NamedFinding],
        tools: Mapping[str, str],
        tokens: TokenTally,
    ) -> None:
        """`tools` has each tool's name as a row may hold it."""
        self.rows, self._runs, self._tools, self._tokens = rows, runs, tools, tokens
        self._unstored = set(unstored)

    def revise(self, ledger: Ledger) -> RunRows | None:
        """The run's rows, at first and then whenever a later event has changed them."""
        run, own = self.rows.run, findings_in(self._runs, ledger)
        found = {named(f, self._tools.get(f.tool or "", names.UNKNOWN)) for f in own}
        now = judged(found | self._unstored) | self._tokens.totals()
        if now.items() <= run.items():
            return None
        run = run | now | {"revision": run.get("revision", 0) + 1}
        self.rows = RunRows(run, self.rows.steps, self._tokens.rows(run))
        return self.rows


def findings_in(runs: Collection[RunEntry], ledger: Ledger) -> list[Finding]:
    return [f for f in ledger.findings({run.turn for run in runs}) if f.run in runs]


def named(finding: Finding, tool: str) -> NamedFinding:
    return f"{finding.severity}/{finding.type}/{tool if finding.tool else ''}"


def judged(findings: Iterable[NamedFinding]) -> TableRow:
    """The columns that hold a run's findings."""
    kept = sorted(findings, key=lambda f: (not f.startswith("problem/"), f))[:_MAX_FINDINGS]
    return {
        "findings": " ".join(kept),
        "problems": sum(finding.startswith("problem/") for finding in kept),
        "handed_off": any("/handed_off/" in finding for finding in kept),
    }
