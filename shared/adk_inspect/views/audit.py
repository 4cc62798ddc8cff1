"""Search results from the audit trail, as JSON and as CSV."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterable

from pydantic import Field

from adk_inspect.audit.record import AuditRecord
from adk_inspect.views.base import View


class AuditView(View):
    records: list[AuditRecord]
    unreadable: int = Field(description="Entries met on the way that are not audit records.")
    next_cursor: str | None


def _cell(value: object) -> str:
    if isinstance(value, dict):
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
    writer.writerow(columns)
    writer.writerows(map(_cell, record.model_dump(mode="json").values()) for record in records)
    return text.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8
