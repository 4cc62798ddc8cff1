"""A ticket, as the access decision needs it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Protocol

from adk_inspect.common.ids import check_email
from adk_inspect.common.problems import Unavailable


@dataclass(frozen=True)
class Ticket:
    id: str
    app: str | None  # None where the ticket does not say; it then opens nothing
    user: str | None
    is_open: bool
    assignee: str | None  # an e-mail address in lower case
    session: str | None = None
    # What else it says of the customer, such as {"requester": {"name": …}}. Only ever masked.
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)
    authors: tuple[str | None, ...] = ()  # who made it, named like the assignee
    author_known: bool = False  # if so, no name means somebody who cannot be a caller


class TicketSource(Protocol):
    def ticket(self, ticket_id: str) -> Ticket | None:
        """The ticket, or None if there is certainly none. Any doubt raises."""

    def check(self) -> None:
        """Raises if no ticket could be read. For `doctor`."""


def resembles_session(key: str) -> bool:
    """Passing over `sessionId` or a misspelt `session` would open all of the user's sessions."""
    name = key.strip().lower()
    return "session" in name or bool(get_close_matches(name, ["session"], cutoff=0.8))


def session_id(named: str | None) -> str | None:
    """Agent Engine shows a session as `projects/…/sessions/11`, and people paste that."""
    whole = re.fullmatch(r".*/sessions/([^/]+)/?", named or "")
    return whole[1] if whole else named or None


def address(email: object) -> str | None:
    """A person as callers are named. What is not an e-mail address matches nobody."""
    try:
        return check_email(email) if isinstance(email, str) else None
    except ValueError:
        return None


def authorship(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A ticket's `authors` and `author_known`, from the `createdBy` of the contract or the file."""
    for key, value in fields.items():
        if re.sub(r"[\W_]", "", key).lower() == "createdby":
            author = address(value)
            return {"authors": (author,), "author_known": bool(author) or value in (None, "")}
    return {}


def ticket_trouble(cause: str, remedy: str) -> Unavailable:
    return Unavailable("ticket_system_unavailable", cause, remedy)
