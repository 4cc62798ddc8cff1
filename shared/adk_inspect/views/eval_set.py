"""A conversation as an evaluation set, in the snake_case form that ADK's `EvalSet` loads."""

import json
from collections.abc import Sequence
from typing import Literal

from pydantic import ConfigDict, Field

from adk_inspect.adk.events import ASKS_A_PERSON, Event, Gap
from adk_inspect.ledger.entries import EventEntry
from adk_inspect.redaction.redactor import Redactor
from adk_inspect.redaction.shown import Shown, ShownMap
from adk_inspect.views.base import Composed, Decided, Opaque, OwnWords, View


class AdkView(View):
    model_config = ConfigDict(alias_generator=None)


class EvalPart(AdkView):
    text: Composed


class EvalContent(AdkView):
    role: Literal["user", "model"]
    parts: list[EvalPart]


class EvalToolUse(AdkView):
    name: Shown
    args: ShownMap


class EvalToolResponse(AdkView):
    name: Shown
    response: ShownMap


class EvalSteps(AdkView):
    tool_uses: list[EvalToolUse] = Field(default_factory=list)
    tool_responses: list[EvalToolResponse] = Field(default_factory=list)


class EvalInvocation(AdkView):
    invocation_id: Shown
    user_content: EvalContent
    final_response: EvalContent | None = None
    intermediate_data: EvalSteps = Field(default_factory=EvalSteps)
    creation_timestamp: float


class EvalSessionInput(AdkView):
    app_name: Decided
    user_id: Literal["user"] = "user"  # the file will be committed somewhere; the real id stays out


class EvalCase(AdkView):
    eval_id: Opaque
    conversation: list[EvalInvocation]
    session_input: EvalSessionInput


class EvalSetView(AdkView):
    eval_set_id: Opaque
    name: Opaque
    description: OwnWords
    eval_cases: list[EvalCase]


def eval_set(
    paired: Sequence[tuple[Event, EventEntry]],
    gaps: Sequence[Gap],
    app: str,
    case_id: str,
    redactor: Redactor,
) -> EvalSetView:
    """One case, with an invocation for each message of the user. `paired` is in time order."""
    events = [event for event, entry in paired if not (event.partial or entry.rewound)]
    interrupted = sum(entry.interrupted for _, entry in paired)

    def content(role: Literal["user", "model"], event: Event) -> EvalContent:
        parts = [f"[{part.type}]" for part in event.attachments]
        if event.step and not event.text:  # a workflow that answers with data
            parts.append(json.dumps(redactor.result(*event.step), ensure_ascii=False))
        text = redactor.text(event.text) or " ".join(parts)
        return EvalContent(role=role, parts=[EvalPart(text=text)])

    turns: list[EvalInvocation] = []
    for event in events:
        if event.is_question:
            turns.append(
                EvalInvocation(
                    invocation_id=redactor.id(event.invocation_id or event.id),
                    user_content=content("user", event),
                    creation_timestamp=event.at or 0,
                )
            )
        elif turns and event.kind == "final":
            turns[-1].final_response = content("model", event)
        elif turns:
            steps = turns[-1].intermediate_data
            steps.tool_uses += [
                EvalToolUse(name=redactor.name(call.name), args=redactor.args(call.name, call.args))
                for call in event.calls
                if call.name not in ASKS_A_PERSON
            ]
            steps.tool_responses += [
                EvalToolResponse(
                    name=redactor.name(r.name), response=redactor.result(r.name, r.response)
                )
                for r in event.results
                if r.name not in ASKS_A_PERSON
            ]
    description = "What the agent did, redacted. Correct the expected answers and arguments."
    if unreadable := sum(event.kind == "unreadable" for event in events):
        description += f" Unreadable events left out: {unreadable}."
    if interrupted:
        description += f" Answers that the customer cut off: {interrupted}."
    if Gap.INNER_STEPS in gaps:
        description += " The steps of agents that were used as tools are not stored."
    if redactor.strict:
        description += " Masking was strict: every unusual word is masked."
    return EvalSetView(
        eval_set_id=case_id,
        name=case_id,
        description=description,
        eval_cases=[
            EvalCase(
                eval_id=case_id, conversation=turns, session_input=EvalSessionInput(app_name=app)
            )
        ],
    )
