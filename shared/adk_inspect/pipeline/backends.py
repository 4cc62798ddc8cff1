"""What a function can reach outside its process, and how the configuration names them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from adk_inspect.access.break_glass import open_grant_store
from adk_inspect.access.break_glass.model import GrantStore
from adk_inspect.access.decision import Decision
from adk_inspect.access.tickets import open_ticket_source
from adk_inspect.access.tickets.base import TicketSource
from adk_inspect.audit import open_audit_trail
from adk_inspect.audit.record import AuditTrail
from adk_inspect.config import App, Config

T = TypeVar("T")
Reader = TypeVar("Reader")


@dataclass(frozen=True, eq=False)
class Backend(Generic[T]):
    code: str  # its outage is the problem `<code>_unavailable`
    label: str
    setting: str  # what to configure, for the message when it is not
    where: Callable[[Config, App | None], str | None]  # apps with equal answers share one client
    # Imports and checks settings, at start-up. It must not connect: the server forks afterwards.
    open: Callable[[str, Config], T]
    patience: float = 1  # its deadline, as a multiple of limits.timeout_seconds
    installed_by: Callable[[str], str | None] = lambda _: "gcp"  # the extra, for one `where`


@dataclass(frozen=True, eq=False, kw_only=True)
class ScopedBackend(Backend[T], Generic[T, Reader]):
    """Holds many customers' data, so a handler is given only a reader of what was decided."""

    scoped: Callable[[T, Decision], Reader]


AUDIT: Backend[AuditTrail] = Backend(
    "audit",
    "audit sink",
    "audit.sink",
    lambda config, _: config.audit.sink,
    lambda _, config: open_audit_trail(config.audit, config.limits.timeout_seconds),
)
GRANTS: Backend[GrantStore] = Backend(
    "grant_store",
    "break-glass store",
    "[break_glass]",
    lambda config, _: config.break_glass.store if config.break_glass else None,
    lambda where, config: open_grant_store(where, config.limits.timeout_seconds),
)


def _open_tickets(_: str, config: Config) -> TicketSource:
    assert config.tickets  # noqa: S101 - `where` has said so
    return open_ticket_source(config.tickets, config.limits.timeout_seconds)


TICKETS: Backend[TicketSource] = Backend(
    "ticket_system",
    "ticket system",
    "[tickets]",
    lambda config, _: config.tickets.source if config.tickets else None,
    _open_tickets,
)
