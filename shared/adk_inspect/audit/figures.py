"""What the review counts. A search uses the same tests, so each figure opens just its records."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Literal

from adk_inspect.audit.record import AuditRecord

FigureName = Literal[
    "customers", "reads", "refusals", "downloads", "valueChecks", "breakGlass", "ownTickets"
]


@dataclass(frozen=True, kw_only=True)
class Figure:
    noun: str  # follows a number in a mark's reason
    least: int  # fewer in a day are never marked, however quiet the others are
    terms: Mapping[str, str]  # what all its records have, so that a trail can pass over the rest
    counts: Callable[[AuditRecord], bool]
    # If set, records for which this is equal count as one.
    distinct: Callable[[AuditRecord], Hashable] | None = None
    whole_staff: bool = False  # compared across roles


_ALLOWED = {"outcome": "allowed"}
FIGURES: dict[FigureName, Figure] = {
    "customers": Figure(
        noun="customers",
        least=10,
        terms=_ALLOWED,
        counts=lambda r: r.is_read and r.user is not None and not r.is_for_problem,
        distinct=lambda r: (r.app, r.user),
    ),
    "reads": Figure(
        noun="reads",
        least=100,
        terms=_ALLOWED,
        # An open page asks for its ticket again and again, and is shown nothing by that.
        counts=lambda r: r.is_read and r.operation != "open_ticket" and not r.is_for_problem,
    ),
    "refusals": Figure(
        noun="refusals",
        least=10,
        terms={"outcome": "denied"},
        counts=lambda r: r.is_refusal,
        whole_staff=True,
    ),
    "downloads": Figure(
        noun="downloads",
        least=10,
        terms=_ALLOWED | {"operation": "download_artifact"},
        counts=lambda r: r.operation == "download_artifact" and r.is_read,
    ),
    "valueChecks": Figure(
        noun="value checks",
        least=10,
        terms=_ALLOWED | {"operation": "search_conversations"},
        counts=lambda r: (
            r.operation == "search_conversations" and r.is_read and r.detail.get("kind") == "value"
        ),
    ),
    "breakGlass": Figure(
        noun="break-glass grants used",
        least=3,
        terms=_ALLOWED | {"reason": "break_glass"},
        counts=lambda r: r.reason == "break_glass" and r.is_read and not r.is_for_problem,
        distinct=lambda r: r.break_glass_id,
    ),
    "ownTickets": Figure(
        noun="tickets of their own making",
        least=3,
        terms=_ALLOWED,
        counts=lambda r: "ownTicket" in r.detail and r.is_read and r.reason.startswith("ticket:"),
        distinct=lambda r: r.ticket,
    ),
}
