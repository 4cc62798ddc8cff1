"""The `sessions` function: from a ticket to its customer's sessions."""

from typing import Any

from pydantic import Field

from adk_inspect.common.ids import Id
from adk_inspect.common.roles import Permission
from adk_inspect.conversations.listing import list_page
from adk_inspect.conversations.sessions import SESSIONS
from adk_inspect.pipeline.inputs import Input, Paged, Timed, UserInput
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import BASE, USER, Function, Route
from adk_inspect.stores.sessions.base import TimeRange
from adk_inspect.views.base import moment
from adk_inspect.views.sessions import SessionsView, SessionView, TicketView


class TicketInput(Input):
    id: Id = Field(description="The ticket's id. No X-Ticket-Id header is needed here.")

    def audited(self) -> dict[str, Any]:
        return {"ticket": self.id}


class SessionsInput(UserInput, Timed, Paged):
    pass


def open_ticket(permit: Permit, asked: TicketInput) -> TicketView:
    return TicketView.model_validate({"id": asked.id, **permit.decision.scope._asdict()})


def list_sessions(permit: Permit, asked: SessionsInput) -> SessionsView:
    page = list_page(permit, TimeRange(asked.since, asked.until), asked.cursor, asked.limit)
    return SessionsView(
        level=permit.level,
        sessions=[SessionView(id=s.id, last_update_time=moment(s.updated)) for s in page.sessions],
        unavailable=page.gaps,
        next_cursor=page.cursor(permit),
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
