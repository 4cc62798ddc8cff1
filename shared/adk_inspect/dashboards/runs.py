"""Lists of runs, and one run with its steps."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, Field, model_validator

from adk_inspect.dashboards.queries import QueryRow
from adk_inspect.dashboards.reader import ANY_TOOL, MOST_ROWS, NO_TOOL, AppRuns
from adk_inspect.dashboards.selection import Selection
from adk_inspect.ledger.findings import FindingType, Severity
from adk_inspect.runs import names
from adk_inspect.runs.problems import ProblemId, problem_parameters
from adk_inspect.runs.schema import Outcome
from adk_inspect.views import runs as views

Text = Annotated[str, Field(min_length=1, max_length=256, pattern=r"^[^\x00-\x1f]*$")]
Count = Annotated[int, Field(ge=0, le=10**9)]
Milliseconds = Annotated[float, Field(ge=0, le=1e15)]
TraceLink = Callable[[str], str | None]
ID_FILTERS = ("invocation_id", "trace_id", "parent_run_id")
_STEP_FILTERS = (
    *("previous_tool", "tool", "transfer_from", "transfer_to"),
    *("failed_tool", "error_code", "slow_tool", "min_tool_ms"),
)
_CHOSEN_IDS = ("session_id", "invocation_id", "root_invocation_id")
_MOST_CHILDREN = 200
_FINDING = re.compile(r"([^ /]+)/([^ /]+)/([^ ]*)")


class RunFilter(BaseModel):
    """All must hold. Those from `previous_tool` on must hold for one step."""

    invocation_id: Text | None = None
    trace_id: Text | None = Field(default=None, description="The whole id, or its beginning.")
    parent_run_id: Text | None = None
    session_id: Text | None = None
    user_hash: Text | None = None
    include_children: bool = False
    outcome: Outcome | None = None
    answered: bool | None = None
    looping: bool | None = None
    repeated_tool: Text | None = None
    evicted: bool | None = None
    min_tool_calls: Count | None = None
    max_tool_calls: Count | None = None
    severity: Severity | None = None
    finding: FindingType | None = None
    problem: ProblemId | None = None
    handed_off: bool | None = None
    min_answer_ms: Milliseconds | None = None
    model: Text | None = None
    score_name: Text | None = None
    max_score: Annotated[float, Field(allow_inf_nan=False)] | None = None
    previous_tool: Text | None = None
    tool: Text | None = Field(
        default=None, description="With `finding` or `severity`, the tool of that finding."
    )
    transfer_from: Text | None = None
    transfer_to: Text | None = None
    failed_tool: Text | None = Field(
        default=None, description=f"{ANY_TOOL} for any tool, and {NO_TOOL} for other errors."
    )
    error_code: Text | None = None
    slow_tool: Text | None = Field(default=None, description="The tool that took `minToolMs`.")
    min_tool_ms: Milliseconds | None = None

    @model_validator(mode="after")
    def _names_its_score(self) -> Self:
        if self.max_score is not None and self.score_name is None:
            raise ValueError("maxScore needs scoreName")
        return self

    @property
    def by_id(self) -> bool:
        return any(getattr(self, name) for name in ID_FILTERS)

    def parameters(self) -> dict[str, Any]:
        """For each-match.sql."""
        given = {name: getattr(self, name) for name in RunFilter.model_fields}
        pattern = None
        if self.finding or self.severity:
            # A name that may not be shown matches no more than any other such name.
            parts = (self.severity, self.finding, self.tool and names.developers_name(self.tool))
            entry = "/".join(re.escape(part) if part else "[^ ]*" for part in parts)
            pattern, given["tool"] = f"(^| ){entry}( |$)", None
        by_step = any(given[name] is not None for name in _STEP_FILTERS)
        kind = (self.problem or "").partition(":")[0]
        # A tool can fail in a child run.
        with_children = by_step or self.model or kind == "tool_failed"
        return given | {
            **problem_parameters(self.problem),
            "run_id": None,
            "trace_id": self.trace_id and self.trace_id.lower(),
            "finding_pattern": pattern,
            "is_finding": kind in get_args(FindingType),
            "by_step": by_step or None,
            "include_children": self.include_children or self.by_id or bool(with_children),
        }


def find_runs(
    runs: AppRuns,
    selection: Selection,
    filters: RunFilter,
    limit: int,
    *,
    before: tuple[datetime, str] | None = None,
    run_id: str | None = None,
) -> list[QueryRow]:
    """Newest first. `before` is the start and the id of the last run of the page before."""
    time, before_run_id = before or (selection.until, "")
    paging = {"before": time, "before_run_id": before_run_id, "max_rows": limit, "run_id": run_id}
    return runs.rows("runs", selection, **filters.parameters() | paging)


def find_run(runs: AppRuns, selection: Selection, run_id: str) -> QueryRow | None:
    found = find_runs(runs, selection, RunFilter(include_children=True), 1, run_id=run_id)
    return found[0] if found else None


def summarise_runs(
    runs: AppRuns, selection: Selection, filters: RunFilter
) -> views.RunsSummaryView:
    rows = {r["matched"]: r for r in runs.rows("runs-summary", selection, **filters.parameters())}
    found, unknown = rows.get(True, {}), rows.get(None, {})
    return views.RunsSummaryView(
        runs=found.get("run_count", 0),
        conversations=found.get("conversation_count", 0),
        users=found["user_count"] if found else 0,
        first_run_at=found.get("first_run_at"),
        last_run_at=found.get("last_run_at"),
        unknown_runs=unknown.get("run_count", 0),
    )


def run_details(runs: AppRuns, run: QueryRow, link: TraceLink) -> views.RunDetailView:
    start = run["started_at"]
    during = Selection(start, max(start, run["ended_at"]) + timedelta(seconds=1))
    steps = runs.rows("steps-of-runs", during, run_ids=[run["run_id"]])[:MOST_ROWS]
    children = find_runs(runs, during, RunFilter(parent_run_id=run["run_id"]), _MOST_CHILDREN)
    return views.RunDetailView(
        **dict(run_view(runs, run, link)),
        steps=[
            views.StepView(
                **step,
                at=step["occurred_at"],
                offset_ms=_ms(step["occurred_at"] - start),
                declined=step["verdict"] == "declined",
            )
            for step in steps
        ],
        steps_omitted=run["steps_omitted"],
        children=[run_view(runs, child, link) for child in reversed(children)],
        unavailable=["steps"] if run["events"] and not steps else [],
        warnings=runs.warnings(during),
    )


def run_view(runs: AppRuns, row: QueryRow, link: TraceLink) -> views.RunView:
    derived = {
        **{name: row[name] and runs.id(row[name]) for name in _CHOSEN_IDS},
        "trace_url": link(row["trace_id"]) if row["trace_id"] else None,
        "duration_ms": _ms(row["ended_at"] - row["started_at"]),
        "outcome": "unknown" if row["outcome_known"] is False else row["outcome"],
        "agent_path": row["agent_path"].split(">") if row["agent_path"] else [],
        "tokens": {kind: row[f"{kind}_tokens"] for kind in views.RunTokensView.model_fields},
        "findings": None if row["findings"] is None else _findings(row["findings"]),
    }
    return views.RunView.model_validate(row | derived)


def _findings(stored: str) -> list[views.RunFindingView]:
    return [
        views.RunFindingView(severity=severity, type=kind, tool=tool or None)
        for severity, kind, tool in _FINDING.findall(stored)
        if severity in get_args(Severity) and kind in get_args(FindingType)
    ]


def _ms(span: timedelta) -> float:
    return span / timedelta(milliseconds=1)
