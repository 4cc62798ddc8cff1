"""What auditors get from the trail: records as JSON or CSV, the review, and a customer's report."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterable
from datetime import UTC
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


def _cell(value: object) -> str:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False) if value else None
    text = "" if value is None else str(value)
    # A spreadsheet runs a cell that starts like a formula, and rounds a long number.
    start = unicodedata.normalize("NFKC", text[:50]).lstrip()[:1]
    runs = text[:1] in ("\t", "\r", "\n") or start in ("=", "+", "-", "@")
    altered = text.isdigit() and (len(text) > 15 or (len(text) > 1 and text[0] == "0"))
    return f"'{text}" if runs or altered else text


def as_csv(records: Iterable[AuditRecord]) -> bytes:
    columns = [field.alias or name for name, field in AuditRecord.model_fields.items()]
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow([*columns, "timeZone"])
    for record in records:
        in_utc = record.model_copy(update={"at": record.at.astimezone(UTC)})
        writer.writerow([*map(_cell, in_utc.model_dump(mode="json").values()), "UTC"])
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8
