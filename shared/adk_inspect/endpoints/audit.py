"""The `audit` function: who read this customer's data, and is anybody snooping?"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC
from functools import partial
from typing import Any, Literal

from pydantic import Field
from werkzeug import Response

from adk_inspect.audit.figures import FIGURES, FigureName
from adk_inspect.audit.record import LARGEST_PAGE, AuditPage, AuditQuery, AuditRecord, Outcome
from adk_inspect.audit.report import report_customer
from adk_inspect.audit.review import review_access
from adk_inspect.audit.scan import TrailScan, scan_for_request
from adk_inspect.common.ids import Email, Id
from adk_inspect.common.roles import Permission
from adk_inspect.pipeline.backends import AUDIT
from adk_inspect.pipeline.csv_files import csv_file
from adk_inspect.pipeline.inputs import Flag, Paged, Timed
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import BASE, Function, Route
from adk_inspect.views.audit import AuditView, CustomerReportView, ReviewView

# Its own code keeps a slow search from raising the alert on failed audit writes.
AUDIT_SEARCH = replace(AUDIT, code="audit_search", label="audit trail", patience=4)
_FIELDS = {"caller", "user", "ticket", "app", "session", "outcome", "break_glass_id"}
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
    sessions: str | None = Field(
        default=None, max_length=2000, description="More of their session ids, with commas between."
    )

    def audited(self) -> dict[str, Any]:
        return super().audited() | {"user": self.user}


def _read_page(permit: Permit, query: AuditQuery) -> AuditPage:
    return permit.use(AUDIT_SEARCH, lambda trail: trail.search(query))


def _scan(permit: Permit) -> TrailScan:
    return scan_for_request(permit.config.audit, partial(_read_page, permit))


def search(permit: Permit, asked: AuditSearchInput) -> AuditView | Response:
    cursors = permit.cursors(asked.model_dump(exclude={"limit", "cursor", "format"}))
    page = _read_page(permit, replace(asked.query(), resume=cursors.read(asked.cursor)))
    cursor = None if page.resume is None else cursors.write(page.resume)
    if asked.format == "json":
        return AuditView(
            records=page.records,
            unreadable=page.unreadable,
            unavailable=["session_only_records"] if asked.user else [],
            next_cursor=cursor,
        )
    headers = {
        "X-Unreadable": str(page.unreadable),
        **({"X-Next-Cursor": cursor} if cursor else {}),
    }
    return _as_csv(page.records, headers)


def _as_csv(records: Iterable[AuditRecord], headers: Mapping[str, str]) -> Response:
    columns = [field.alias or name for name, field in AuditRecord.model_fields.items()]
    in_utc = (record.model_copy(update={"at": record.at.astimezone(UTC)}) for record in records)
    rows = ([*record.model_dump(mode="json").values(), "UTC"] for record in in_utc)
    return csv_file("audit.csv", [*columns, "timeZone"], rows, headers)


def summarize(permit: Permit, asked: TrailInput) -> ReviewView:
    review = review_access(_scan(permit), permit.config.audit.review, asked.since, asked.until)
    return ReviewView(**dict(review))


def report(permit: Permit, asked: ReportInput) -> CustomerReportView:
    query = AuditQuery({"app": asked.app} if asked.app else {}, asked.since, asked.until)
    sessions = filter(None, map(str.strip, (asked.sessions or "").split(",")))
    found = report_customer(_scan(permit), asked.user, query, sessions, names=asked.names)
    return CustomerReportView(**dict(found))


_for_auditors = partial(Route, permission=Permission.SEARCH_AUDIT, uses=(AUDIT_SEARCH,))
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
