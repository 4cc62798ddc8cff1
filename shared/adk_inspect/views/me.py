"""Who is signed in, and what this installation offers."""

from typing import Annotated, Literal

from pydantic import Field

from adk_inspect.common.roles import Permission, Role
from adk_inspect.views.base import Configured, Decided, Staff, Unredacted, View


class AppView(View):
    name: Configured
    artifacts: bool
    traces: bool


class PersonaView(View):
    email: Staff
    roles: list[Role]


class SampleTicketView(View):
    id: Decided
    subject: Annotated[str, Unredacted("only on a laptop, where the demo or `open` wrote it")]


class LocalView(View):
    personas: list[PersonaView] = Field(description="Send one's address in X-Act-As.")
    tickets: list[SampleTicketView] = Field(description="Only `demo` and `open` suggest some.")
    more_tickets: int = Field(default=0, description="How many more `open` has than it lists.")


class MeView(View):
    email: Staff
    roles: list[Role]
    roles_for: dict[Permission, list[Role]]
    permissions: list[Permission] = Field(description="Some also need a ticket or a grant.")
    apps: list[AppView]
    dashboards: bool
    break_glass: bool
    unavailable: list[Literal["groups"]]
    local: LocalView | None = Field(description="Null when deployed.")
