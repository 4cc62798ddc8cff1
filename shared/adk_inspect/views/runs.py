"""Runs. Any recorder may have written the rows, so each string is checked again."""

import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from adk_inspect.ledger.findings import FindingType, Severity
from adk_inspect.runs import names
from adk_inspect.runs.schema import Outcome, StepKind, Wait
from adk_inspect.views.base import Opaque, Unredacted, View


def hex_id(value: str) -> str:
    return value if re.fullmatch(r"[0-9a-f]{32}", value) else names.UNKNOWN


def _branch(value: str) -> str:
    return names.NameCheck().branch(value, is_developers=lambda _: True)


_BY_POLICY = Unredacted("it has passed the policy for names and codes, as the redactor's have")
Name = Annotated[str, AfterValidator(names.developers_name), _BY_POLICY]
Branch = Annotated[str, AfterValidator(_branch), _BY_POLICY]
Code = Annotated[str, _BY_POLICY]  # in AppRuns, which knows the app's languages
Label = Annotated[
    str, AfterValidator(names.identifier), Unredacted("the application chose it as an id or label")
]
Hex = Annotated[Opaque, AfterValidator(hex_id)]
Warnings = Annotated[
    list[Annotated[str, Unredacted("it names the operator's own files, and quotes none")]],
    Field(description="Stored rows that had to be left out, and why."),
]


class RunTokensView(View):
    input: int
    output: int
    thinking: int
    cached: int
    tool_use: int


class RunFindingView(View):
    severity: Severity
    type: FindingType
    tool: Name | None


class RunView(View):
    run_id: Label
    invocation_id: Label
    parent_run_id: Label | None
    root_invocation_id: Label | None = Field(description="The turn of the stored conversation.")
    session_id: Label = Field(
        description="With a ticket, this opens the conversation. One that is personal reads `id-…`."
    )
    trace_id: Hex | None
    trace_url: Annotated[str, Unredacted("it is a template around hex digits")] | None
    user_hash: Hex | None
    agent_version: Label
    source: Name
    started_at: datetime
    ended_at: datetime
    duration_ms: float
    events: int
    model_turns: int
    tool_calls: int
    max_repeat: int
    repeated_tool: Name | None
    looping: bool
    agent_path: list[Name]
    outcome: Outcome | Literal["unknown"]
    error_code: Code | None
    failure_class: Code | None
    tokens: RunTokensView
    evicted: bool
    findings: list[RunFindingView] | None = Field(description="Null if the run was not judged.")
    rules: Label | None = Field(description="Equal for runs that the same rules judged.")
    handed_off: bool | None
    answer_ms: float | None


class RunsSummaryView(View):
    """All the runs that match, on any page."""

    runs: int
    conversations: int
    users: int | None = Field(description="Null if the runs have no user hash.")
    first_run_at: datetime | None
    last_run_at: datetime | None
    unknown_runs: int = Field(description="Their rows are too old to tell whether they match.")


class RunsView(View):
    since: datetime
    until: datetime
    runs: list[RunView]
    summary: RunsSummaryView | None = Field(description="On the first page, unless by an id.")
    next_cursor: Opaque | None
    warnings: Warnings

    @property
    def is_empty(self) -> bool:
        return not self.runs


class StepView(View):
    seq: int
    at: datetime
    offset_ms: float = Field(description="From the run's start. The gap ends here.")
    gap_ms: float
    waited_on: Wait | None
    author: Name
    branch: Branch | None
    kind: StepKind
    tool: Name | None
    transfer_to: Name | None
    failed: bool
    declined: bool
    duration_ms: float | None = Field(description="For a result, the time of its call.")
    error_code: Code | None


class RunDetailView(RunView):
    steps: list[StepView]
    steps_omitted: int
    children: list[RunView] = Field(description="Runs of agents that this one used as tools.")
    unavailable: list[Literal["steps"]] = Field(description="Steps expire before their run does.")
    warnings: Warnings
