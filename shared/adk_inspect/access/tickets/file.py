"""Tickets in a JSON file. It is read on every request, so an edit takes effect at once."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from adk_inspect.access.tickets.base import (
    Ticket,
    authorship,
    resembles_session,
    session_id,
    ticket_trouble,
)
from adk_inspect.common.ids import Email
from adk_inspect.common.problems import describe

MAX_FILE_BYTES = 16 * 2**20
_FORM = 'Write it as [{"id", "app", "user", "status", "assignee"}].'


class _Row(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str
    app: str | None
    user: str | None
    status: str
    assignee: Email | None = None
    session: str | None = None

    @field_validator("assignee", mode="before")
    @classmethod
    def _blank_is_nobody(cls, value: object) -> object:
        return value or None


def _no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {key.strip().lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise ticket_trouble("The ticket file has an entry with the same key twice.", _FORM)
    return fields


@lru_cache(maxsize=1)
def _index(content: bytes) -> dict[str, list[dict[str, Any]]]:
    try:
        rows = json.loads(content, object_pairs_hook=_no_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise ticket_trouble(f"The ticket file is not valid JSON at {place}.", _FORM) from None
    except (ValueError, RecursionError):
        cause = "The ticket file is not Unicode text, or is nested too deeply."
        raise ticket_trouble(cause, f"Save it as UTF-8. {_FORM}") from None
    if not isinstance(rows, list):
        raise ticket_trouble("The ticket file is not a list.", _FORM)
    index: dict[str, list[dict[str, Any]]] = {}
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, dict) or "id" not in row:
            raise ticket_trouble(f"Entry {number} of the ticket file has no id.", _FORM)
        index.setdefault(str(row["id"]).strip(), []).append(row)
    return index


class FileTickets:
    def __init__(self, place: str) -> None:
        self._place = place

    def _start(self, size: int) -> bytes:
        try:
            with Path(self._place).open("rb") as file:
                return file.read(size)
        except OSError as error:
            cause = f"The ticket file cannot be read: {error.strerror}."
            raise ticket_trouble(cause, "Check `tickets.source` in the configuration.") from None

    def _rows(self) -> dict[str, list[dict[str, Any]]]:
        if len(content := self._start(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
            cause = f"The ticket file is larger than {MAX_FILE_BYTES // 2**20} MiB."
            raise ticket_trouble(cause, "Remove closed tickets, or connect a ticket system.")
        return _index(content)

    def ticket(self, ticket_id: str) -> Ticket | None:
        rows = self._rows().get(ticket_id)
        return _ticket(ticket_id, rows) if rows else None

    def check(self) -> None:
        for ticket_id, rows in self._rows().items():
            _ticket(ticket_id, rows)


def _ticket(ticket_id: str, rows: list[dict[str, Any]]) -> Ticket:
    about = f"Ticket {ticket_id} in the ticket file"
    if any(row != rows[0] for row in rows):
        raise ticket_trouble(f"{about} stands there twice, with different values.", "Keep one.")
    try:
        row = _Row.model_validate(rows[0])
    except ValidationError as error:
        raise ticket_trouble(f"{about} is wrong: {describe(error)}.", _FORM) from None
    details = row.model_extra or {}
    if any(map(resembles_session, details)):
        raise ticket_trouble(f"{about} has a key that resembles `session`.", "Spell it `session`.")
    return Ticket(
        id=ticket_id,
        app=row.app,
        user=row.user,
        is_open=row.status.lower() == "open",
        assignee=row.assignee,
        session=session_id(row.session),
        details=details,
        **authorship(details),
    )
