"""What auditors get from the trail: records, the review, and a customer's report."""

from typing import Annotated, Literal

from pydantic import Field

from adk_inspect.audit.record import AuditRecord
from adk_inspect.audit.report import CustomerReport, Visit
from adk_inspect.audit.review import PersonReview, Review
from adk_inspect.views.base import Decided, Opaque, Unredacted, View

_FROM_THE_TRAIL = Unredacted("the trail holds staff's addresses and ids, and never stored content")


class AuditView(View):
    records: Annotated[list[AuditRecord], _FROM_THE_TRAIL]
    unreadable: int = Field(description="Entries met on the way that are not audit records.")
    unavailable: list[Literal["session_only_records"]] = Field(
        description="A search by `user` cannot find the records that name only a session."
    )
    next_cursor: Opaque | None


class ReviewView(Review, View):
    people: Annotated[list[PersonReview], _FROM_THE_TRAIL]


class CustomerReportView(CustomerReport, View):
    user: Decided
    visits: Annotated[list[Visit], _FROM_THE_TRAIL]
