"""The `audit` function: who read this customer's data, and is anybody snooping?"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import Field
from werkzeug import Response

from adk_inspect.audit.acts import Acts
from adk_inspect.audit.figures import FIGURES, FigureName
from adk_inspect.audit.record import LARGEST_PAGE, AuditPage, AuditQuery, AuditRecord, Outcome
from adk_inspect.audit.report import Theirs, visits_and_attempts
from adk_inspect.audit.review import review_access
from adk_inspect.audit.scan import TrailScan, scan_for_request
from adk_inspect.common.ids import Email, Id
from adk_inspect.common.problems import Unavailable
from adk_inspect.common.roles import Permission
from adk_inspect.config.addresses import scheme
from adk_inspect.config.stores import Zone
from adk_inspect.conversations.customers import CustomerRecords
from adk_inspect.conversations.owners import OWNERS
from adk_inspect.pipeline.backends import AUDIT
from adk_inspect.pipeline.csv_files import csv_file
from adk_inspect.pipeline.inputs import Flag, Paged, Timed
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import BASE, Function, Route
from adk_inspect.views.audit import AuditView, CustomerReportView, ReviewView

# Its own code keeps a slow search from raising the alert on failed audit writes.
AUDIT_SEARCH = replace(AUDIT, code="audit_search", label="audit trail", patience=4)
_FIELDS = {"caller", "ticket", "app", "session", "outcome", "break_glass_id"}
_SHORT_GRANT_ID = re.compile(r"[0-9a-f]{6,31}")


class TrailInput(Timed):
    def audited(self) -> dict[str, Any]:
        """Terms go into `detail`: a search for a ticket is not done under that ticket."""
        terms = self.model_dump(
            mode="json", by_alias=True, exclude={"limit", "cursor"}, exclude_none=True
        )
        return {"detail": {name: str(value) for name, value in terms.items()}}


class AuditSearchInput(TrailInput, Paged):
    limit: int = Field(default=LARGEST_PAGE, ge=1, le=LARGEST_PAGE)
    caller: Email | None = None
    user: Id | None = None
    ticket: Id | None = None
    app: Id | None = None
    session: Id | None = None
    break_glass_id: Id | None = Field(default=None, description="Its first 6 characters will do.")
    outcome: Outcome | None = None
    figure: FigureName | None = Field(
        default=None, description="Only the records that this figure of the summary counts."
    )
    format: Literal["json", "csv"] = Field(
        default="json", description="With csv, see the X-Next-Cursor and X-Unreadable headers."
    )

    def query(self) -> AuditQuery:
        equal = self.model_dump(include=_FIELDS, exclude_none=True)
        short = _SHORT_GRANT_ID.fullmatch(self.break_glass_id or "")
        prefix = equal.pop("break_glass_id") if short else ""
        query = AuditQuery(equal, self.since, self.until, self.limit, grant_prefix=prefix)
        if self.figure:
            figure = FIGURES[self.figure]
            query = replace(query, equal={**figure.terms, **equal}, where=figure.counts)
        return query


class ReportInput(TrailInput):
    user: Id
    app: Id | None = None
    names: Flag = Field(default=True, description="If false, staff are numbered and not named.")
    time_zone: Zone = Field(default="UTC", description="Its days are the lines of the report.")

    def audited(self) -> dict[str, Any]:
        return super().audited() | {"user": self.user}


def _read_page(permit: Permit, query: AuditQuery) -> AuditPage[AuditRecord]:
    return permit.use(AUDIT_SEARCH, lambda trail: trail.search(query))


def _scan(permit: Permit) -> TrailScan:
    return scan_for_request(permit.config.audit, partial(permit.use, AUDIT_SEARCH))


def _records_of(permit: Permit, user: str, app: str | None) -> CustomerRecords:
    earlier = _read_page(permit, AuditQuery({"user": user}, None, None, ticket_checks=False))
    return CustomerRecords(permit, user, app, earlier.records)


def _gaps(theirs: CustomerRecords | None) -> list[Literal["session_owners"]]:
    return ["session_owners"] if theirs and not theirs.is_whole else []


def search(permit: Permit, asked: AuditSearchInput) -> AuditView | Response:
    theirs = _records_of(permit, asked.user, asked.app) if asked.user else None
    customer = theirs.customer if theirs else None
    terms = asked.model_dump(exclude={"limit", "cursor", "format"})
    cursors = permit.cursors(terms, customer and sorted(customer.sessions))
    query = replace(asked.query(), customer=customer, resume=cursors.read(asked.cursor))
    records, resume, unreadable = _read_page(permit, query)
    records = [found.record for found in theirs.among(records)] if theirs else records
    cursor = None if resume is None else cursors.write(resume)
    if asked.format == "json":
        return AuditView(
            records=records, unreadable=unreadable, unavailable=_gaps(theirs), next_cursor=cursor
        )
    if _gaps(theirs):  # a file has no room to say that it lacks some
        raise Unavailable(
            "session_store_unavailable",
            "A session store did not say which sessions are this customer's.",
            "Try again when it is back.",
        )
    headers = {"X-Unreadable": str(unreadable), **({"X-Next-Cursor": cursor} if cursor else {})}
    return _as_csv(records, headers)


def _as_csv(records: Iterable[AuditRecord], headers: Mapping[str, str]) -> Response:
    columns = [field.alias or name for name, field in AuditRecord.model_fields.items()]
    in_utc = (record.model_copy(update={"at": record.at.astimezone(UTC)}) for record in records)
    rows = ([*record.model_dump(mode="json").values(), "UTC"] for record in in_utc)
    return csv_file("audit.csv", [*columns, "timeZone"], rows, headers)


def summarize(permit: Permit, asked: TrailInput) -> ReviewView:
    has_quota = scheme(permit.config.audit.sink) == "logging"
    acts = Acts(_scan(permit), datetime.now(UTC) if has_quota else None)
    review = review_access(acts, permit.config.audit.review, asked.since, asked.until)
    with suppress(Unavailable):  # it is logged, and only the next review is the slower for it
        acts.keep_digests()
    return ReviewView(**dict(review))


def report(permit: Permit, asked: ReportInput) -> CustomerReportView:
    theirs, scan, unreadable = _records_of(permit, asked.user, asked.app), _scan(permit), 0
    equal = {"app": asked.app} if asked.app else {}
    query = AuditQuery(
        equal, asked.since, asked.until, customer=theirs.customer, ticket_checks=False
    )

    def found() -> Iterator[Theirs]:
        nonlocal unreadable
        for page in scan.records(query):
            unreadable += page.unreadable
            yield from theirs.among(page.records)

    visits, attempts = visits_and_attempts(found(), ZoneInfo(asked.time_zone), names=asked.names)
    return CustomerReportView(
        **asked.model_dump(include={"user", "since", "until"}),
        visits=visits,
        attempts=attempts,
        refused=sum(attempt.requests for attempt in attempts),
        stopped_at=scan.stopped_at,
        unreadable=unreadable,
        unavailable=_gaps(theirs),
    )


_for_auditors = partial(Route, permission=Permission.SEARCH_AUDIT, uses=(AUDIT_SEARCH, OWNERS))
FUNCTION = Function(
    "audit",
    (
        _for_auditors(
            name="search_audit",
            summary="Audit records, newest first. A page may be short while more follow",
            path=BASE + "/audit",
            input=AuditSearchInput,
            output=AuditView,
            handler=search,
            other_answers={200: ("Audit records", "text/csv")},
        ),
        _for_auditors(
            name="summarize_audit",
            summary="Each person's figures, and who stands out; by default of 7 days",
            path=BASE + "/audit/summary",
            input=TrailInput,
            output=ReviewView,
            handler=summarize,
        ),
        _for_auditors(
            name="report_customer_access",
            summary="Who was shown one customer's data, when, in which role and how much",
            path=BASE + "/audit/customers/{user}",
            input=ReportInput,
            output=CustomerReportView,
            handler=report,
        ),
    ),
)
