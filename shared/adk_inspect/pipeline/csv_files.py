"""Rows as a file that a spreadsheet reads as plain text."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterable, Mapping

from werkzeug import Response


def _cell(value: object) -> str:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False) if value else None
    text = "" if value is None else str(value)
    # A spreadsheet runs a cell that starts like a formula, and rounds a long number.
    start = unicodedata.normalize("NFKC", text[:50]).lstrip()[:1]
    runs = text[:1] in ("\t", "\r", "\n") or start in ("=", "+", "-", "@")
    altered = text.isdigit() and (len(text) > 15 or (len(text) > 1 and text[0] == "0"))
    return f"'{text}" if runs or altered else text


def csv_file(
    name: str, columns: Iterable[str], rows: Iterable[Iterable[object]], headers: Mapping[str, str]
) -> Response:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    writer.writerows(map(_cell, row) for row in rows)
    headers = {"Content-Disposition": f'attachment; filename="{name}"', **headers}
    # Excel needs the byte-order mark to read UTF-8.
    return Response(text.getvalue().encode("utf-8-sig"), mimetype="text/csv", headers=headers)
