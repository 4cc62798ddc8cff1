"""What a ticket opens, and a user's sessions."""

from datetime import datetime

from pydantic import Field

from adk_inspect.adk.events import Gap
from adk_inspect.common.roles import Level
from adk_inspect.views.base import Decided, Opaque, View


class TicketView(View):
    id: Decided
    app: Decided
    user: Decided
    session: Decided | None = Field(description="Set if the ticket opens this session only.")


class SessionView(View):
    id: Decided
    last_update_time: datetime | None


class SessionsView(View):
    level: Level
    sessions: list[SessionView]
    unavailable: list[Gap]
    next_cursor: Opaque | None

    @property
    def is_empty(self) -> bool:
        return not self.sessions
