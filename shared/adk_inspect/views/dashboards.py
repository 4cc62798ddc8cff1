"""The panels' rows. A figure that the stored rows cannot tell is null, and never zero."""

from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import Field

from adk_inspect.runs.problems import ProblemKind
from adk_inspect.runs.schema import Reason
from adk_inspect.views.base import Configured, OwnWords, Unredacted, View
from adk_inspect.views.runs import Code, Label, Name, Warnings

Measure = Literal[
    "new_problem", "problems", "looping", "answered", "tool_failures", "tool_drift", "scores"
]
MEASURES = get_args(Measure)
AlertVerdict = Literal["firing", "ok", "too_few_runs", "no_baseline"]
ProblemStatus = Literal["new", "ongoing", "regressed", "fixed", "too_few_runs"]
Rate = Annotated[float, Field(ge=0, le=1)]
RunsQuery = Annotated[
    dict[OwnWords, Annotated[str, Unredacted("it repeats a field of its row")]],
    Field(description="The query parameters with which `GET /apps/{app}/runs` lists these runs."),
]


class IntervalView(View):
    """A 95% Wilson interval."""

    low: Rate
    high: Rate


class ShareView(IntervalView):
    """A rate with its 95% Wilson interval."""

    count: int
    of: int = Field(description="Leaves out those of which it is not known.")
    rate: Rate
    runs_query: RunsQuery


class PercentilesView(View):
    """Each query lists the runs that took at least so long."""

    median_ms: float
    p95_ms: float
    median_query: RunsQuery
    p95_query: RunsQuery


class ReleaseView(View):
    agent_version: Label
    first_run_at: datetime = Field(description="Of all its stored runs, whatever the range.")


class TouchedView(View):
    conversations: int
    users: int | None = Field(description="Null if the runs have no user hash.")


class ProblemReleaseView(TouchedView):
    agent_version: Label


class ProblemPeriodView(TouchedView):
    since: datetime
    until: datetime


class ProblemsRow(TouchedView):
    """One problem. The one that touched most customers is first."""

    id: Annotated[str, Unredacted("it is made of this row's other fields, and a hash")]
    finding: ProblemKind
    tool: Name | None
    reason: Reason | None = Field(description="For `tool_failed`, unless an old recorder wrote it.")
    first_seen: datetime
    last_seen: datetime
    status: ProblemStatus
    status_release: Label | None = Field(description="The release in which it last changed.")
    rate_before: Rate | None = Field(description="The share of customers before that change.")
    rate_after: Rate | None
    releases: list[ProblemReleaseView] = Field(description="Newest first.")
    trend: list[ProblemPeriodView] = Field(description="Periods without it are left out.")
    runs_query: RunsQuery


class AgreementView(View):
    """Support's verdicts, against what the rules had found in the same turn."""

    confirmed: int
    false_alarms: int
    missed: int = Field(description="Faults of the agent's where the rules had found nothing.")


class ConversationsRow(ReleaseView):
    """One version, newest first."""

    conversations: int
    users: int | None = Field(description="The customers whose conversation had a problem.")
    problem_share: ShareView | None
    handoff_share: ShareView | None
    runs_query: RunsQuery


class ChangesRow(View):
    """One measure of one version, against its baseline. A value is a rate, or a score."""

    agent_version: Label
    previous_version: Label | None = Field(description="For `tool_drift`, the same version.")
    measure: Measure
    subject: Label | None = Field(description="The tool, the score's name, or the problem's id.")
    verdict: AlertVerdict
    looks_worse: bool = Field(description="Worth a look, even if it is too little for an alert.")
    p_value: float | None
    value: float
    sample_size: int
    previous_value: float | None
    previous_sample_size: int
    runs_query: RunsQuery


class TrendsRow(View):
    """One period, oldest first. Those with no runs are left out."""

    since: datetime
    until: datetime
    bucket_seconds: int = Field(description="A period at an end of the range may be shorter.")
    runs: int
    with_problem: ShareView | None
    handed_off: ShareView | None
    failed_calls: ShareView | None
    looping: ShareView | None
    not_answered: ShareView | None
    releases: list[ReleaseView] = Field(description="Those that first ran in this period.")
    runs_query: RunsQuery


class ToolsRow(View):
    agent_version: Label
    tool: Name
    calls: int
    failure_share: ShareView | None
    time: PercentilesView | None
    runs_query: RunsQuery


class TokensRow(View):
    agent_version: Label
    model: Label
    runs: int
    runs_with_tokens: int = Field(description="If the model reported none, the counts are null.")
    input_tokens: int | None = Field(description="Cached ones included.")
    output_tokens: int | None
    thinking_tokens: int | None
    cached_tokens: int | None
    tool_use_tokens: int | None
    cost: float | None = Field(description="Null unless the configuration prices this model.")
    release_cost: float | None = Field(description="Of all its models, if each has a cost.")
    currency: Configured
    answer_time: PercentilesView | None = Field(description="Of the version, with any model.")
    runs_query: RunsQuery


class LowScoreView(View):
    value: float
    session_id: Label
    runs_query: RunsQuery


class ScoresRow(View):
    agent_version: Label
    name: Label
    count: int
    mean: float
    lowest: list[LowScoreView]
    runs_query: RunsQuery
    low_query: RunsQuery = Field(description="The runs whose score is no higher than the mean.")


class OutcomesRow(ReleaseView):
    """One version, newest first."""

    runs: int
    known_runs: int = Field(description="Those whose outcome is known. `answered` is over these.")
    answered: Rate | None
    answered_runs: int
    answered_interval: IntervalView | None
    looping: Rate
    looping_runs: int
    looping_interval: IntervalView
    p95_tool_calls: int
    repeated_tool: Name | None = Field(description="The tool that most looping runs repeat.")
    repeated_tool_runs: int
    runs_query: RunsQuery
    not_answered_query: RunsQuery
    looping_query: RunsQuery
    repeated_tool_query: RunsQuery | None
    p95_query: RunsQuery


class ToolCallsRow(View):
    """One cell of the heatmap. Empty cells are left out."""

    agent_version: Label
    since: datetime
    until: datetime
    bucket_seconds: int = Field(description="A cell at an end of the range may be shorter.")
    tool_calls: int
    or_more: bool
    runs: int
    runs_query: RunsQuery


class ToolPairsRow(View):
    first: Name
    second: Name
    count: int
    runs_query: RunsQuery


class TransfersRow(View):
    source: Name
    target: Name
    count: int
    runs_query: RunsQuery


class TimeRow(View):
    """Means per run."""

    agent_version: Label
    runs: int
    model_ms: float
    first_model_ms: float = Field(description="The part of `modelMs` before the first step.")
    tool_ms: float
    runs_query: RunsQuery


class ErrorsRow(View):
    tool: Name | None = Field(description="Null for an error of the model or the agent.")
    error_code: Code
    count: int
    runs: int
    runs_query: RunsQuery


class HealthRow(View):
    """How far the other panels can be trusted. Child runs count here."""

    runs: int
    evicted_runs: int
    dropped_runs: int
    dropped_scores: int
    hook_errors: int
    latest_run_at: datetime | None
    evicted_query: RunsQuery


PanelRow = (
    ProblemsRow
    | ConversationsRow
    | ChangesRow
    | TrendsRow
    | ToolsRow
    | TokensRow
    | ScoresRow
    | OutcomesRow
    | ToolCallsRow
    | ToolPairsRow
    | TransfersRow
    | TimeRow
    | ErrorsRow
    | HealthRow
)


class CoverageView(View):
    """Older recorders kept fewer facts."""

    runs: int
    covered_runs: int = Field(description="The root runs that have all the facts for this panel.")


class PanelView(View):
    name: OwnWords
    since: datetime
    until: datetime
    generated_at: datetime
    note: OwnWords = Field(description="How to read the panel. Show it with the rows.")
    rows: list[PanelRow]
    truncated: bool = Field(description="Only the newest, or the commonest, rows are here.")
    coverage: CoverageView | None = Field(description="Null if any run will do.")
    agreement: AgreementView | None = Field(description="Only for the panel `problems`.")
    warnings: Warnings
