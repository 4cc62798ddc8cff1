"""An evaluation set, in the snake_case form that ADK's `EvalSet` loads."""

from typing import Literal

from pydantic import ConfigDict, Field

from adk_inspect.redaction.shown import Shown, ShownMap
from adk_inspect.runs.schema import Cause
from adk_inspect.views.base import Composed, Decided, Opaque, OwnWords, View


class AdkView(View):
    model_config = ConfigDict(alias_generator=None)


class EvalPart(AdkView):
    text: Composed


class EvalContent(AdkView):
    role: Literal["user", "model"]
    parts: list[EvalPart]


class EvalToolUse(AdkView):
    id: OwnWords
    name: Shown
    args: ShownMap


class EvalToolResponse(AdkView):
    id: OwnWords
    name: Shown
    response: ShownMap


class EvalSteps(AdkView):
    tool_uses: list[EvalToolUse] = Field(default_factory=list)
    tool_responses: list[EvalToolResponse] = Field(default_factory=list)


class EvalInvocation(AdkView):
    invocation_id: OwnWords
    user_content: EvalContent
    final_response: EvalContent | None = None
    intermediate_data: EvalSteps = Field(default_factory=EvalSteps)
    creation_timestamp: float


class EvalSessionInput(AdkView):
    app_name: Decided
    user_id: Shown
    state: ShownMap


class EvalCallNote(AdkView):
    """What `RecordedTools` needs of a call, and ADK's format has no place for."""

    id: OwnWords
    free_args: list[Shown] = Field(description="No agent could repeat these, so any value will do.")
    state_delta: ShownMap
    transfer_to_agent: Shown | None
    escalate: bool
    skip_summarization: bool


class EvalFault(AdkView):
    """A step that was wrong. It is not among the steps that the case expects."""

    invocation_id: OwnWords
    cause: Cause | Literal["claim_without_action"]
    marked_by: Literal["support", "rules"]
    said: EvalContent | None = None
    call: EvalToolUse | None = None
    result: EvalToolResponse | None = None


class EvalNotes(AdkView):
    format_version: Literal[1] = 1
    description: OwnWords
    faults: list[EvalFault]
    calls: list[EvalCallNote]


class EvalCase(AdkView):
    eval_id: Opaque
    adk_inspect: EvalNotes
    conversation: list[EvalInvocation]
    session_input: EvalSessionInput


class EvalSetView(AdkView):
    eval_set_id: Opaque
    name: Opaque
    description: OwnWords
    eval_cases: list[EvalCase]
