"""The permission table: which roles may reach each function, and what it may touch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from adk_inspect.common.roles import Role
from adk_inspect.config import Config
from adk_inspect.dashboards.backend import RUN_STORE
from adk_inspect.endpoints.audit import AUDIT_SEARCH
from adk_inspect.pipeline.backends import Backend
from infra import access as may
from infra.access import Access, Binding
from infra.places import Secret


@dataclass(frozen=True)
class Schedule:
    cron: str  # in UTC
    caller: str  # the name of the account that Cloud Scheduler calls it as
    reads: Backend[Any]  # without this one configured, the function is not deployed


@dataclass(frozen=True)
class FunctionSpec:
    admits: tuple[Role, ...]
    touches: tuple[Access, ...]
    concurrency: int = 8
    memory_mib: int = 8 * 256  # enough for every request to be at the limits at once
    # Only a single instance can keep count of Cloud Logging's quota for searches.
    one_instance: Callable[[Config], bool] = lambda _: False
    schedule: Schedule | None = None  # it has no routes then, and is not behind the balancer

    @property
    def reads_sessions(self) -> bool:
        return bool({may.list_sessions, may.read_events} & set(self.touches))

    def bindings(self, config: Config) -> list[Binding]:
        return list(dict.fromkeys(found for access in self.touches for found in access(config)))

    def secrets(self, config: Config) -> list[str]:
        """The environment variables that it gets from Secret Manager."""
        return [place.variable for _, place in self.bindings(config) if isinstance(place, Secret)]


def _scheduled(schedule: Schedule, *touches: Access) -> FunctionSpec:
    return FunctionSpec((), touches, concurrency=1, memory_mib=512, schedule=schedule)


_AUDITED = (may.append_audit, may.use_key)

TABLE = {
    "sessions": FunctionSpec(
        (Role.SUPPORT, Role.STATE_READER, Role.DOWNLOADER, Role.OPS),
        (may.list_sessions, may.read_tickets, *_AUDITED),
    ),
    "timeline": FunctionSpec(
        (Role.SUPPORT, Role.OPS, Role.ENGINEER),
        (may.read_events, may.read_verdicts, may.read_grants, may.read_tickets, *_AUDITED),
    ),
    "state": FunctionSpec(
        (Role.STATE_READER, Role.ENGINEER),
        (may.read_events, may.read_grants, may.read_tickets, *_AUDITED),
    ),
    "artifacts_list": FunctionSpec(
        (Role.SUPPORT, Role.ENGINEER),
        (may.list_artifacts, may.read_grants, may.read_tickets, *_AUDITED),
    ),
    "artifact_download": FunctionSpec(
        (Role.DOWNLOADER,),
        (may.list_artifacts, may.read_artifacts, may.read_tickets, *_AUDITED),
    ),
    "traces": FunctionSpec(
        (Role.SUPPORT, Role.OPS, Role.ENGINEER),
        (may.read_traces, may.read_events, may.read_grants, may.read_tickets, *_AUDITED),
        one_instance=lambda config: any(app.trace_logs for app in config.apps.values()),
    ),
    "verdicts": FunctionSpec(
        (Role.SUPPORT,), (may.read_events, may.add_verdicts, may.read_tickets, *_AUDITED)
    ),
    "dashboards": FunctionSpec((Role.OPS, Role.ANALYST), (may.read_runs, *_AUDITED)),
    "break_glass": FunctionSpec(
        (Role.OPS, Role.ENGINEER, Role.APPROVER),
        (may.add_grants, may.read_runs, may.list_sessions, may.page, *_AUDITED),
    ),
    "audit": FunctionSpec(
        (Role.AUDITOR,), (may.read_audit, may.list_sessions, *_AUDITED), one_instance=lambda _: True
    ),
    # A browser asks for all of a page's modules at once.
    "ui": FunctionSpec(tuple(Role), (), concurrency=32, memory_mib=512),
    "alerts": _scheduled(Schedule("17 * * * *", "scheduler", RUN_STORE), may.read_runs),
    "review": _scheduled(
        Schedule("17 5 * * *", "review_scheduler", AUDIT_SEARCH), may.read_audit, may.append_audit
    ),
}


def deployed_functions(config: Config) -> dict[str, FunctionSpec]:
    """An endpoint with nothing configured is still deployed, to say so."""
    return {
        name: spec
        for name, spec in TABLE.items()
        if not spec.schedule or spec.schedule.reads.where(config, None)
    }


def members(config: Config, roles: tuple[Role, ...]) -> list[str]:
    return sorted({member for role in roles for member in config.roles.get(role, ())})
