"""What outlives a request: the configuration, clients, and what routes keep."""

import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from adk_inspect.access.break_glass.model import BreakGlass
from adk_inspect.access.decision import Gate
from adk_inspect.access.members import InGroup, Members
from adk_inspect.access.tickets.base import Ticket
from adk_inspect.common.problems import NotFound, SetupError
from adk_inspect.config import App, Config
from adk_inspect.outbound.dependency import Dependency
from adk_inspect.pipeline.backends import GRANTS, TICKETS, Backend
from adk_inspect.views.me import LocalView

T = TypeVar("T")
R = TypeVar("R")


class Services:
    def __init__(
        self,
        config: Config,
        key: bytes,
        backends: Iterable[Backend[Any]],
        *,
        in_group: InGroup | None = None,
        given: Mapping[Backend[Any], object] | None = None,
        local: Callable[[], LocalView] | None = None,
    ) -> None:
        """Opens each of `backends` that is configured, except those `given` ready-made."""
        self.config, self.key, self.local = config, key, local
        self.members = Members(config.roles, in_group)
        require_assignee = config.tickets.require_assignee if config.tickets else True
        refuse_own = config.tickets.refuse_own if config.tickets else None
        self.gate = Gate(
            self.members, self._ticket, self._break_glass, require_assignee, refuse_own
        )
        self._kept: dict[object, Any] = {}
        self._lock = threading.Lock()
        self._open: dict[tuple[Backend[Any], str], tuple[Any, Dependency]] = {}
        for backend in backends:
            for app in (None, *config.apps.values()):
                where = backend.where(config, app)
                if where is not None and (backend, where) not in self._open:
                    client = (given or {}).get(backend) or open_backend(backend, where, config)
                    seconds = config.limits.timeout_seconds * backend.patience
                    seconds *= getattr(client, "patience", 1)
                    guard = Dependency(backend.code, backend.label, seconds)
                    self._open[backend, where] = (client, guard)

    def kept(self, kind: Callable[[Config], T]) -> T:
        """Made when first needed, so that a function loads only what its routes use."""
        with self._lock:
            if kind not in self._kept:
                self._kept[kind] = kind(self.config)
            found: T = self._kept[kind]
        return found

    def app(self, name: str | None) -> App:
        if name is None or name not in self.config.apps:
            raise NotFound(
                "app_not_found",
                "No app of that name is configured.",
                "Check the name and its letter case, or add it under [apps].",
            )
        return self.config.apps[name]

    def call(self, backend: Backend[T], app: str | None, work: Callable[[T], R]) -> R:
        """Runs `work` on a backend, within its deadline."""
        where = backend.where(self.config, None if app is None else self.app(app))
        if where is None:
            raise NotFound(
                "not_configured",
                f"No {backend.label} is configured.",
                f"Ask an operator to set {backend.setting.format(app=app)} in the configuration.",
            )
        client, guard = self._open[backend, where]
        return guard.call(lambda: work(client))

    def _ticket(self, ticket_id: str) -> Ticket | None:
        if not self.config.tickets:
            return None
        return self.call(TICKETS, None, lambda source: source.ticket(ticket_id))

    def _break_glass(self, grant_id: str) -> BreakGlass | None:
        if not self.config.break_glass:
            return None
        return self.call(GRANTS, None, lambda store: store.get(grant_id))


def open_backend(backend: Backend[T], where: str, config: Config) -> T:
    try:
        return backend.open(where, config)
    except ImportError as error:
        extra = backend.installed_by(where)
        raise SetupError(
            f"The {backend.label} needs {error.name}, which is not installed."
            f' Install adk-inspect with its extra: pip install ".[{extra}]" in a clone.'
        ) from None
