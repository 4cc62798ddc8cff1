"""How a function declares itself. The pipeline, OpenAPI and the URL map all read this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

from werkzeug import Response

from adk_inspect.access.decision import Note
from adk_inspect.common.roles import HOLDERS, Permission, Role
from adk_inspect.pipeline.backends import AUDIT, GRANTS, TICKETS, Backend
from adk_inspect.pipeline.inputs import Input
from adk_inspect.pipeline.permit import Permit
from adk_inspect.views.base import View

BASE = "/inspect/v1"
APP = BASE + "/apps/{app}"
USER = APP + "/users/{user}"
SESSION = USER + "/sessions/{session}"

In = TypeVar("In", bound=Input)


@dataclass(frozen=True, kw_only=True)
class Route(Generic[In]):
    name: str  # the audit record's `operation`, and OpenAPI's operationId
    summary: str
    path: str
    method: Literal["GET", "POST"] = "GET"
    writes: bool = False  # a verdict, or a step on a grant; any other route is a read, even by POST
    # None only for routes that hold no customer data: any signed-in caller, and no audit.
    permission: Permission | None
    input: type[In]
    output: type[View] | None
    handler: Callable[[Permit, In], View | Response]
    uses: tuple[Backend[Any], ...] = ()  # a permit reaches no other
    # Runs before the record is written. It may read a store to note whose data this is, and refuse.
    check: Callable[[Permit, In, Note], None] | None = None
    other_answers: Mapping[int, tuple[str, str | None]] = field(default_factory=dict)
    """Answers that are not `output`, for OpenAPI: status to description and media type."""


@dataclass(frozen=True)
class Function:
    name: str
    routes: tuple[Route[Any], ...]

    @property
    def permissions(self) -> list[Permission]:
        return [route.permission for route in self.routes if route.permission]

    @property
    def roles(self) -> tuple[Role, ...]:
        """Everyone who has a use for it."""
        held = {role for permission in self.permissions for role in HOLDERS[permission].roles}
        return tuple(role for role in Role if role in held or not self.permissions)

    @property
    def backends(self) -> list[Backend[Any]]:
        """All that it reaches: for its handlers, for the decision and for the audit."""
        used = [backend for route in self.routes for backend in route.uses]
        for permission in self.permissions:
            holders = HOLDERS[permission]
            used.append(AUDIT)
            used += [TICKETS] if holders.with_ticket else []
            used += [GRANTS] if holders.with_break_glass else []
        return list(dict.fromkeys(used))
