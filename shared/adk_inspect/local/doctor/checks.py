"""Tries everything that the configuration names. No check shows stored content or pages anyone."""

import os
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from adk_inspect.access.break_glass.model import GrantStore
from adk_inspect.access.break_glass.pager import URL_VARIABLE
from adk_inspect.access.groups import API, Groups, named_groups
from adk_inspect.access.tickets.base import TicketSource
from adk_inspect.access.tickets.remote import RemoteTickets
from adk_inspect.adk.events import SessionRef
from adk_inspect.audit.record import AuditQuery, AuditRecord, AuditTrail
from adk_inspect.common.problems import SetupError
from adk_inspect.common.roles import HOLDERS, Permission, Role
from adk_inspect.config import Config
from adk_inspect.config.addresses import SqliteFile, scheme
from adk_inspect.conversations.owners import OWNERS
from adk_inspect.conversations.sessions import SESSIONS
from adk_inspect.dashboards.backend import RUN_STORE
from adk_inspect.dashboards.reader import RunStore
from adk_inspect.dashboards.selection import Selection
from adk_inspect.dashboards.verdicts import VERDICT_TABLE
from adk_inspect.endpoints import all_functions
from adk_inspect.endpoints.audit import AUDIT_SEARCH
from adk_inspect.endpoints.break_glass import PAGER
from adk_inspect.endpoints.verdicts import VERDICT_SINK
from adk_inspect.local.doctor.explain import explain
from adk_inspect.local.doctor.tools import uncalled_tools
from adk_inspect.local.groups import UNRESOLVED
from adk_inspect.outbound.google_apis import stand_in
from adk_inspect.pipeline.backends import AUDIT, GRANTS, TICKETS, Backend
from adk_inspect.pipeline.services import open_backend
from adk_inspect.stores.sessions.base import SessionStore, TimeRange

NOBODY = "adk-inspect-check"
_RECENT = timedelta(days=7)
_CHECKED_WITH_ANOTHER = (OWNERS, VERDICT_SINK, VERDICT_TABLE)


class Outcome(NamedTuple):
    verdict: Literal["OK", "WARN", "FAIL"]
    subject: str
    notes: list[str]


class Doctor:
    """A check raises if it fails, and may return warnings."""

    def __init__(self, config: Config, caller: str, only_app: str | None) -> None:
        self._config, self._caller = config, caller
        self._apps = {name: app for name, app in config.apps.items() if only_app in (None, name)}

    def outcomes(self) -> Iterator[Outcome]:
        config = self._config
        failed = set()
        yield self._attempt("configuration", self._settings)
        used = (backend for function in all_functions() for backend in function.backends)
        for backend in dict.fromkeys(b for b in used if b not in _CHECKED_WITH_ANOTHER):
            if (where := backend.where(config, None)) is not None:
                checks = {backend.label: partial(self._backend, backend, where, "")}
            else:
                checks = {
                    f"{backend.label} of {name}": partial(self._backend, backend, where, name)
                    for name, app in self._apps.items()
                    if (where := backend.where(config, app)) is not None
                }
            for subject, check in checks.items():
                yield (outcome := self._attempt(subject, check, backend.patience))
                if outcome.verdict == "FAIL":
                    failed.add(subject)
        for name, app in self._apps.items():
            if app.tools and failed.isdisjoint((AUDIT.label, f"{SESSIONS.label} of {name}")):
                check_tools = partial(uncalled_tools, config, name, self._caller)
                yield self._attempt(f"tools of {name}", check_tools)
        if groups := named_groups(config):
            # A set-up that keeps its audit trail on this machine is local, and asks no cloud.
            if scheme(config.audit.sink) == "file" and not stand_in(API):
                yield Outcome("WARN", "groups", [UNRESOLVED])
                return
            directory = Groups(config.limits.timeout_seconds)
            for group in groups:
                yield self._attempt(f"group {group}", partial(directory.warnings, group))

    def _attempt(
        self, subject: str, check: Callable[[], list[str]], patience: float = 1
    ) -> Outcome:
        outcome: Future[list[str]] = Future()

        def run() -> None:
            try:
                outcome.set_result(check())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        # Long enough to load a client and for its own timeout, whose error says more.
        seconds = 15 + 3 * patience * self._config.limits.timeout_seconds
        if wait([outcome], seconds).done:
            error = outcome.exception()
        else:
            error = TimeoutError(f"no answer within {seconds:g} s")
        if error:
            return Outcome("FAIL", subject, [explain(error, self._config)])
        return Outcome("WARN" if outcome.result() else "OK", subject, outcome.result())

    def _settings(self) -> list[str]:
        config, found = self._config, []
        if config.tickets and config.tickets.app not in (None, *config.apps):
            raise SetupError("tickets.app is not one of [apps], so no ticket opens anything.")
        needing = HOLDERS[Permission.OPEN_TICKET].with_ticket
        if not config.tickets and any(config.roles.get(role) for role in needing):
            found.append("Support's roles open nothing without a ticket. Add [tickets].")
        if config.break_glass and not config.roles.get(Role.APPROVER):
            found.append("Nobody can approve a break-glass request. Add an approver to [roles].")
        return found

    def _backend(self, backend: Backend[Any], where: str, app: str) -> list[str]:
        client = open_backend(backend, where, self._config)
        checks: dict[Backend[Any], Callable[[], list[str] | None]] = {
            SESSIONS: lambda: self._sessions(client, app),
            TICKETS: lambda: _tickets(client),
            AUDIT: lambda: self._audit(client),
            AUDIT_SEARCH: lambda: self._audit_search(client),
            RUN_STORE: lambda: self._runs(client),
            GRANTS: lambda: _grants(client, where),
            PAGER: self._pager,
        }
        return (checks.get(backend) or client.check)() or []

    def _sessions(self, store: SessionStore, app: str) -> list[str]:
        store.sessions(app, NOBODY, TimeRange(), None, 1)  # a list can need an index of its own
        store.session(SessionRef(app, NOBODY, NOBODY))  # this reads the tables of state too
        if next(store.all_sessions(app), None):
            return store.warnings()
        return [
            *store.warnings(),
            f"It holds no session of an app named {app}. Unless the agent's Runner is given this"
            " store as its session_service, ADK keeps sessions in memory. If it is, check that"
            " the name under [apps] is the Runner's app_name.",
        ]

    def _audit(self, trail: AuditTrail) -> None:
        """Only a write shows that writing works."""
        record = AuditRecord(
            at=datetime.now(UTC),
            request_id=uuid.uuid4().hex,
            caller=self._caller,
            endpoint="doctor",
            operation="check_audit",
            outcome="allowed",
            reason="doctor",
        )
        trail.write(record)

    def _audit_search(self, trail: AuditTrail) -> None:
        """Cloud Logging shows a record only after a while, so finding none is no fault."""
        trail.search(AuditQuery({"caller": self._caller}, datetime.now(UTC), None, 1))

    def _runs(self, store: RunStore) -> list[str]:
        now, found = datetime.now(UTC), []
        for app in self._apps:
            runs, recent = store.of_app(app), Selection(now - _RECENT, now)
            (health,) = runs.rows("health", recent)
            found += runs.warnings(recent, of_customers=True)
            if not health["run_count"]:
                found.append(
                    f"It holds no run of {app} from the last {_RECENT.days} days. Add"
                    " InvocationRecorder to the agent's plugins, or run `adk-inspect backfill`."
                )
        return [*dict.fromkeys(found)]

    def _pager(self) -> list[str]:
        """Opening it has checked its address and its key."""
        settings = self._config.break_glass
        if settings and settings.page_url and settings.page_format == "slack":
            return [
                "A Slack webhook's address is a secret."
                f" Take break_glass.page_url out, and set {URL_VARIABLE} instead."
            ]
        return []


def _tickets(source: TicketSource) -> list[str]:
    source.check()
    return source.warnings() if isinstance(source, RemoteTickets) else []


def _grants(store: GrantStore, where: str) -> None:
    store.newest(None, None, 1)
    store.newest(NOBODY, None, 1)  # Firestore needs an index for this one
    if scheme(where) == "sqlite":
        path = Path(SqliteFile.at(where).path)
        if not all(os.access(place, os.W_OK) for place in (path, path.parent) if place.exists()):
            raise SetupError(f"{path} cannot be written. Give this account access to it.")
