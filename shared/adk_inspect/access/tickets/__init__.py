"""Ticket sources."""

from adk_inspect.access.tickets.base import TicketSource
from adk_inspect.config.tickets import Tickets


def open_ticket_source(settings: Tickets, timeout: float) -> TicketSource:
    """The source that `[tickets]` names. It connects when first used."""
    from adk_inspect.access.tickets.file import FileTickets

    return FileTickets(settings.source)
