"""Ticket sources."""

from adk_inspect.access.tickets.base import TicketSource
from adk_inspect.config.addresses import scheme
from adk_inspect.config.tickets import Tickets


def open_ticket_source(settings: Tickets, timeout: float) -> TicketSource:
    """The source that `[tickets]` names. It connects when first used."""
    match scheme(settings.source):
        case "zendesk":
            from adk_inspect.access.tickets.zendesk import ZendeskTickets

            return ZendeskTickets(settings, timeout)
        case "jira":
            from adk_inspect.access.tickets.jira import JiraTickets

            return JiraTickets(settings, timeout)
        case "http" | "https":
            from adk_inspect.access.tickets.contract import ContractTickets

            return ContractTickets(settings, timeout)
        case "gs":
            from adk_inspect.access.tickets.bucket import BucketTickets

            return BucketTickets(settings.source, timeout)
        case _:
            from adk_inspect.access.tickets.file import FileTickets

            return FileTickets(settings.source)
