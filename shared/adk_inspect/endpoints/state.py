"""The `state` function: a session's state at any event."""

from typing import Any

from pydantic import Field

from adk_inspect.adk.events import Gap
from adk_inspect.common.ids import Id
from adk_inspect.common.problems import NotFound, TooLarge
from adk_inspect.common.roles import Level, Permission
from adk_inspect.conversations.conversation import Conversation
from adk_inspect.conversations.kept import MAX_READ_WEIGHT
from adk_inspect.conversations.sessions import MAX_BATCH_WEIGHT, SESSIONS
from adk_inspect.pipeline.inputs import Masked, SessionInput
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import SESSION, Function, Route
from adk_inspect.redaction.redactor import Redactor
from adk_inspect.views.state import Replay, StateView


class StateInput(SessionInput, Masked):
    at_event_id: Id | None = Field(default=None, description="The last event, if left out.")

    def audited(self) -> dict[str, Any]:
        return {"event_id": self.at_event_id}


def _replay(
    conversation: Conversation, target: str | None, most: int, redactor: Redactor
) -> Replay:
    replay, read = Replay(), 0
    for event in conversation.events():
        replay.apply(event)
        if replay.count > most:
            raise TooLarge(
                "too_long_to_replay",
                f"That takes a replay of more than {most:,} events.",
                "Choose an earlier event with atEventId, or have limits.replay_events raised.",
            )
        read += event.weight_without_files
        del event  # before the next, which may be as large, is read
        if replay.weight > MAX_BATCH_WEIGHT or read > MAX_READ_WEIGHT:
            raise TooLarge(
                "too_long_to_replay",
                f"That takes more than {MAX_BATCH_WEIGHT // 2**20} MiB of state,"
                f" or {MAX_READ_WEIGHT // 2**20} MiB of events.",
                "Choose an earlier event with atEventId.",
            )
        if target and redactor.id(replay.last_id or "") == target:
            return replay
    if target:
        raise NotFound(
            "event_not_found",
            "This session has no event with that id.",
            "Take atEventId from the session's timeline.",
        )
    return replay


def read_state(permit: Permit, asked: StateInput) -> StateView:
    conversation = Conversation(permit, asked.session, tell_apart=asked.tell_apart)
    session, redactor = conversation.session, conversation.redactor()
    replay = Replay()
    if Gap.STATE_REPLAY not in session.gaps:
        most = permit.config.limits.replay_events
        replay = _replay(conversation, asked.at_event_id, most, redactor)
    shared = redactor.at_most(Level.REDACTED)  # break-glass opens one session, not what all share
    gaps = [gap for gap in conversation.gaps if gap not in (Gap.INNER_STEPS, Gap.CLAIMS_UNCHECKED)]
    return replay.view(session.state, gaps, redactor, shared)


FUNCTION = Function(
    "state",
    (
        Route(
            name="read_state",
            summary="State replayed up to an event, beside the current and shared values",
            path=SESSION + "/state",
            permission=Permission.READ_STATE,
            input=StateInput,
            output=StateView,
            handler=read_state,
            uses=(SESSIONS,),
        ),
    ),
)
