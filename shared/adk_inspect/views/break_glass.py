"""Break-glass requests and where they stand."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field

from adk_inspect.access.break_glass.model import BreakGlass, Request, Status
from adk_inspect.common.roles import Level
from adk_inspect.views.base import Decided, Opaque, Staff, Unredacted, View

_Typed = Annotated[str, Unredacted("the requester typed it, for the approver to judge")]


class GrantedProblemView(View):
    id: _Typed
    since: datetime
    until: datetime
    version: _Typed | None
    left_out: int = Field(
        description="Conversations that are gone, or whose customer is not certain."
    )


class BreakGlassView(View):
    id: Opaque
    status: Status
    requester: Staff
    app: _Typed
    level: Level
    user: _Typed | None
    session: _Typed | None
    problem: GrantedProblemView | None
    users: int = Field(description="How many customers it opens.")
    conversations: int
    reason: _Typed
    minutes: int
    requested_at: datetime
    expires_at: datetime
    approved: bool | None = Field(description="The decision, whatever came after; null if none.")
    withdrawn: bool = Field(description="It was revoked before anybody had decided.")
    decided_by: Staff | None
    decided_at: datetime | None
    revoked_by: Staff | None
    revoked_at: datetime | None

    @classmethod
    def of(cls, grant: BreakGlass) -> Self:
        request, verdict, revocation = grant.request, grant.verdict, grant.revocation
        problem = request.problem
        return cls(
            id=request.id,
            status=grant.status,
            requester=request.by,
            app=request.app,
            user=request.user,
            session=request.session,
            level=request.level,
            problem=GrantedProblemView(**dict(problem)) if problem else None,
            users=request.users,
            conversations=len(request.conversations),
            reason=request.reason,
            minutes=request.minutes,
            requested_at=request.at,
            expires_at=grant.expires,
            approved=verdict.approved if verdict else None,
            withdrawn=grant.withdrawn,
            decided_by=verdict.by if verdict else None,
            decided_at=verdict.at if verdict else None,
            revoked_by=revocation.by if revocation else None,
            revoked_at=revocation.at if revocation else None,
        )


class BreakGlassListView(View):
    requests: list[BreakGlassView]
    next_cursor: Opaque | None


class GrantedSessionView(View):
    user: Decided
    session: Decided


class GrantedSessionsView(View):
    level: Level
    app: Decided
    sessions: list[GrantedSessionView]
    left_out: int = Field(description="Conversations of the problem that the grant does not open.")

    @classmethod
    def of(cls, request: Request) -> Self:
        opened = [GrantedSessionView(user=u, session=s) for u, s in request.conversations]
        left_out = request.problem.left_out if request.problem else 0
        return cls(level=request.level, app=request.app, sessions=opened, left_out=left_out)
