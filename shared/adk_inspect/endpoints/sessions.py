"""The `sessions` function: from a ticket to its customer's sessions."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from adk_inspect.adk.events import Gap, Position
from adk_inspect.common.ids import Id
from adk_inspect.common.keys import keyed_hash
from adk_inspect.common.roles import Permission
from adk_inspect.conversations.sessions import SESSIONS
from adk_inspect.pipeline.inputs import Input, Paged, Timed, UserInput
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import BASE, USER, Function, Route
from adk_inspect.stores.sessions.base import SessionSummary, TimeRange
from adk_inspect.views.base import moment
from adk_inspect.views.sessions import SessionsView, SessionView, TicketView

_WATCHED = 20  # sessions at the head of a list, which each later page looks at again


class TicketInput(Input):
    id: Id = Field(description="The ticket's id. No X-Ticket-Id header is needed here.")

    def audited(self) -> dict[str, Any]:
        return {"ticket": self.id}


class SessionsInput(UserInput, Timed, Paged):
    pass


def open_ticket(permit: Permit, asked: TicketInput) -> TicketView:
    return TicketView.model_validate({"id": asked.id, **permit.decision.scope._asdict()})


def _list_head(newest: Sequence[SessionSummary]) -> str:
    return keyed_hash(b"", "list-head", *(session.id for session in newest))


def list_sessions(permit: Permit, asked: SessionsInput) -> SessionsView:
    """An updated session moves to the head of the list, where later pages would never meet it."""
    cursors = permit.cursors("with its head")
    times = TimeRange(asked.since, asked.until)
    after, watched, head = cursors.read(asked.cursor) or (None, 0, None)

    def newest(after: Position | None, limit: int) -> tuple[list[SessionSummary], tuple[Gap, ...]]:
        return permit.use(SESSIONS, lambda sessions: sessions.newest(times, after, limit))

    found, gaps = newest(after, asked.limit + 1)
    page = found[: asked.limit]
    if after is None:
        watched = min(len(page), _WATCHED)
        head = _list_head(page[:watched])
    elif _list_head(newest(None, watched)[0]) != head:
        gaps = (*gaps, Gap.LIST_CHANGED)
    more = len(found) > len(page)
    return SessionsView(
        level=permit.level,
        sessions=[SessionView(id=s.id, last_update_time=moment(s.updated)) for s in page],
        unavailable=list(gaps),
        next_cursor=cursors.write((page[-1].position, watched, head)) if more else None,
    )


FUNCTION = Function(
    "sessions",
    (
        Route(
            name="open_ticket",
            summary="The app and user that a ticket opens",
            path=BASE + "/tickets/{id}",
            permission=Permission.OPEN_TICKET,
            input=TicketInput,
            output=TicketView,
            handler=open_ticket,
        ),
        Route(
            name="list_sessions",
            summary="A user's sessions, last updated first",
            path=USER + "/sessions",
            permission=Permission.LIST_SESSIONS,
            input=SessionsInput,
            output=SessionsView,
            handler=list_sessions,
            uses=(SESSIONS,),
        ),
    ),
)
