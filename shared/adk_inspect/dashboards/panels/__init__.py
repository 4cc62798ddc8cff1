"""The panels, by name. Each is a `.sql` file and a function that turns its rows into views."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from adk_inspect.dashboards.panels import behaviour, problems, results
from adk_inspect.dashboards.reader import MOST_ROWS, AppRuns
from adk_inspect.dashboards.selection import Selection
from adk_inspect.ledger.findings import LOOP_REPEATS
from adk_inspect.views.dashboards import CoverageView, PanelRow, PanelView


@dataclass(frozen=True)
class _Panel:
    rows: Callable[[AppRuns, Selection], Sequence[PanelRow]]
    most_rows: int
    note: str
    needs: Literal["with_findings", "with_details", "with_tokens"] | None = None
    """The count in coverage.sql of the runs that have the facts for all of its figures."""


_FROM_STEPS = "Agents used as tools are included."
PANELS = {
    "problems": _Panel(
        problems.problems,
        problems.MOST_PROBLEMS,
        "A problem is a finding with its tool, a tool's failure with its reason, or a cause that"
        " support gave. Its status compares releases as alerts do, and can reach back before this"
        " range. Fixed means that its share of customers fell by half or more.",
        "with_findings",
    ),
    "conversations": _Panel(
        results.conversations,
        200,
        "A problem is a finding that the timeline marks as one, such as a false claim."
        " A conversation counts under each release that served it. Intervals are 95%.",
        "with_findings",
    ),
    "changes": _Panel(
        results.changes,
        1000,
        "Each release of the range against the one before it, as alerts would judge it.",
    ),
    "trends": _Panel(
        results.trends,
        100,
        "Each rate is over the root runs that began in a period, or over their tool calls.",
        "with_findings",
    ),
    "tools": _Panel(
        results.tools,
        1000,
        "The failure rate is over the calls that were answered, so one that a customer declined is"
        f" left out. Intervals are 95%. {_FROM_STEPS}",
        "with_details",
    ),
    "tokens": _Panel(
        results.tokens,
        1000,
        "Cost is by the prices in the configuration, with thoughts as output. The time to an answer"
        f" is the release's, whichever model gave it. {_FROM_STEPS}",
        "with_tokens",
    ),
    "scores": _Panel(
        results.scores,
        500,
        "Each conversation's latest score of a name, under the release that served it.",
    ),
    "outcomes": _Panel(
        behaviour.outcomes,
        200,
        "Rates are over root runs, with 95% intervals. A run is looping if one agent called one "
        f"tool with the same arguments {LOOP_REPEATS} times or more.",
    ),
    "tool-calls": _Panel(
        behaviour.tool_calls,
        MOST_ROWS,
        "Root runs, by when they began and how many tools they called.",
    ),
    "tool-pairs": _Panel(
        behaviour.tool_pairs, 50, f"Consecutive calls within one branch. {_FROM_STEPS}"
    ),
    "transfers": _Panel(
        behaviour.transfers,
        200,
        f"Transfers after which another agent took over, and not a person. {_FROM_STEPS}",
    ),
    "time": _Panel(
        behaviour.waits,
        200,
        "An approximation from the gaps between events, as a mean per root run. The gap before a "
        "model's response counts as model wait, the first from the run's start; the gap before a "
        "tool's result counts as tool wait. Callbacks and storage are inside those gaps, and "
        "parallel branches add up, so the sum can exceed a run's length.",
    ),
    "errors": _Panel(behaviour.errors, 200, f"Failed tool results and error events. {_FROM_STEPS}"),
    "health": _Panel(
        behaviour.health,
        1,
        "Evicted runs never closed, and are shown as cancelled. Dropped runs overflowed a "
        "recorder's queue or were refused by the store, and are missing from every panel.",
    ),
}


def read_panel(runs: AppRuns, name: str, selection: Selection) -> PanelView:
    panel, coverage = PANELS[name], None
    rows = panel.rows(runs, selection)
    if panel.needs:
        [counts] = runs.rows("coverage", selection)
        coverage = CoverageView(runs=counts["run_count"], covered_runs=counts[panel.needs])
    return PanelView(
        name=name,
        since=selection.since,
        until=selection.until,
        generated_at=datetime.now(UTC),
        note=panel.note,
        rows=list(rows[: panel.most_rows]),
        truncated=len(rows) > panel.most_rows,
        coverage=coverage,
        agreement=problems.agreement(runs, selection) if name == "problems" else None,
        warnings=runs.warnings(selection, of_customers=name in ("problems", "conversations")),
    )
