"""What the review counts. A search uses the same tests, so each figure opens just its records."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from adk_inspect.audit.record import AuditRecord

FigureName = Literal[
    "customers", "conversations", "refusals", "downloads", "valueChecks", "breakGlass", "ownTickets"
]


@dataclass(frozen=True, kw_only=True)
class Figure:
    noun: str  # follows a number in a mark's reason
    least: int  # fewer in a day are never marked, however quiet the others are
    terms: Mapping[str, str]  # what all its records have, so that a trail can pass over the rest
    counts: Callable[[AuditRecord], bool]
    thing: Callable[[AuditRecord], object]  # records for which this is equal count as one
    whole_staff: bool = False  # compared across roles


def _is_look(record: AuditRecord) -> bool:
    """A backfill shows nobody anything, and an approver saw how far a problem's grant goes."""
    return record.is_read and not record.is_for_problem and record.endpoint != "backfill"


_ALLOWED = {"outcome": "allowed"}
FIGURES: dict[FigureName, Figure] = {
    "customers": Figure(
        noun="customers",
        least=10,
        terms=_ALLOWED,
        counts=lambda r: _is_look(r) and r.user is not None,
        thing=lambda r: (r.app, r.user),
    ),
    "conversations": Figure(
        noun="conversations",
        least=40,
        terms=_ALLOWED,
        counts=lambda r: _is_look(r) and r.session is not None,
        thing=lambda r: (r.app, r.user, r.session),
    ),
    "refusals": Figure(
        noun="refusals",
        least=10,
        terms={"outcome": "denied"},
        counts=lambda r: r.is_refusal,
        thing=lambda r: r.ticket or (r.app, r.user, r.session),  # a page asks for several things
        whole_staff=True,
    ),
    "downloads": Figure(
        noun="downloads",
        least=10,
        terms=_ALLOWED | {"operation": "download_artifact"},
        counts=lambda r: r.operation == "download_artifact" and r.is_read,
        thing=lambda r: (r.app, r.user, r.session, r.artifact, r.artifact_version),
    ),
    "valueChecks": Figure(
        noun="value checks",
        least=10,
        terms=_ALLOWED | {"operation": "search_conversations"},
        counts=lambda r: (
            r.is_read and r.detail.get("kind") == "value" and r.detail.get("page") != "further"
        ),
        thing=lambda r: r.request_id,
    ),
    "breakGlass": Figure(
        noun="break-glass grants used",
        least=3,
        terms=_ALLOWED | {"reason": "break_glass"},
        counts=lambda r: r.reason == "break_glass" and _is_look(r),
        thing=lambda r: r.break_glass_id,
    ),
    "ownTickets": Figure(
        noun="tickets of their own making",
        least=3,
        terms=_ALLOWED,
        counts=lambda r: "ownTicket" in r.detail and r.is_read and r.reason.startswith("ticket:"),
        thing=lambda r: r.ticket,
    ),
}
