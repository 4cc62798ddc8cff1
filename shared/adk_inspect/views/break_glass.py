"""Break-glass requests and where they stand."""

from datetime import datetime
from typing import Self

from adk_inspect.access.break_glass.model import BreakGlass, Status
from adk_inspect.views.base import View


class BreakGlassView(View):
    id: str
    status: Status
    requester: str
    app: str
    user: str
    session: str
    reason: str
    minutes: int
    requested_at: datetime
    expires_at: datetime
    decided_by: str | None
    decided_at: datetime | None
    revoked_by: str | None
    revoked_at: datetime | None

    @classmethod
    def of(cls, grant: BreakGlass) -> Self:
        request, verdict, revocation = grant.request, grant.verdict, grant.revocation
        return cls(
            id=request.id,
            status=grant.status,
            requester=request.by,
            app=request.app,
            user=request.user,
            session=request.session,
            reason=request.reason,
            minutes=request.minutes,
            requested_at=request.at,
            expires_at=grant.expires,
            decided_by=verdict.by if verdict else None,
            decided_at=verdict.at if verdict else None,
            revoked_by=revocation.by if revocation else None,
            revoked_at=revocation.at if revocation else None,
        )


class BreakGlassListView(View):
    requests: list[BreakGlassView]
    next_cursor: str | None
