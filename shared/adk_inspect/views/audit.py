"""What auditors get from the trail: records, the review, and a customer's report."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from adk_inspect.audit.record import AuditRecord
from adk_inspect.audit.report import Attempt, Visit
from adk_inspect.audit.review import PersonReview, Review
from adk_inspect.views.base import Decided, Opaque, Unredacted, View

_FROM_THE_TRAIL = Unredacted("the trail holds staff's addresses and ids, and never stored content")
_Unavailable = Annotated[
    list[Literal["session_owners"]],
    Field(description="A session store is down, so reads of traces and runs may be missing."),
]


class AuditView(View):
    records: Annotated[list[AuditRecord], _FROM_THE_TRAIL]
    unreadable: int = Field(description="Entries met on the way that are not audit records.")
    unavailable: _Unavailable
    next_cursor: Opaque | None


class ReviewView(Review, View):
    people: Annotated[list[PersonReview], _FROM_THE_TRAIL]


class CustomerReportView(View):
    user: Decided
    since: datetime | None
    until: datetime | None
    visits: Annotated[list[Visit], _FROM_THE_TRAIL]
    attempts: Annotated[list[Attempt], _FROM_THE_TRAIL]
    refused: int = Field(description="Requests for this customer's data that showed nothing.")
    stopped_at: datetime | None = Field(description="If set, earlier visits may be missing.")
    unreadable: int
    unavailable: _Unavailable
