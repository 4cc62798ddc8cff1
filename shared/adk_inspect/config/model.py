"""The configuration's sections. docs/configuration.md describes every key."""

import os
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from adk_inspect.common.ids import Id, check_email
from adk_inspect.common.masking import check_language
from adk_inspect.common.roles import Role
from adk_inspect.config.addresses import AgentEngine, SqliteFile, scheme
from adk_inspect.config.audit import Audit, BreakGlass
from adk_inspect.config.base import Section
from adk_inspect.config.dashboards import Dashboards
from adk_inspect.config.redaction import Redaction
from adk_inspect.config.stores import StoreSettings
from adk_inspect.config.tickets import Tickets
from adk_inspect.config.traces import TraceSettings
from adk_inspect.ledger.effects import Effect
from adk_inspect.tool_errors import ToolErrorRule

_MEMBER_KINDS = {kind.lower(): kind for kind in ("user", "group", "serviceAccount")}


def _check_member(value: str) -> str:
    kind, _, address = value.partition(":")
    if (kind := kind.strip().lower()) not in _MEMBER_KINDS:
        raise ValueError("write a member as user:EMAIL, group:EMAIL or serviceAccount:EMAIL")
    return f"{_MEMBER_KINDS[kind]}:{check_email(address)}"


def _check_path(value: str) -> str:
    if not all(value.strip().split(".")):
        raise ValueError("must be a key, or keys joined by single dots")
    return value.strip()


def _language(code: str) -> str:
    check_language(code := code.strip().lower())
    return code


Phrases = tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)], ...]
Paths = tuple[Annotated[str, AfterValidator(_check_path)], ...]


class ToolErrors(Section):
    keys: tuple[str, ...] = ToolErrorRule.keys
    statuses: tuple[str, ...] = ToolErrorRule.statuses
    flags: tuple[str, ...] = ToolErrorRule.flags
    phrases: Phrases = ()

    @property
    def rule(self) -> ToolErrorRule:
        return ToolErrorRule(self.keys, self.statuses, self.flags, self.phrases)


class OwnErrors(Section):
    """One tool's further signs of failure."""

    keys: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    phrases: Phrases = ()
    inherit: bool = True


class Tool(Section):
    show_args: Paths = ()
    show_result: Paths = ()
    effect: Effect | None = None
    errors: OwnErrors | None = None


class App(TraceSettings, StoreSettings):
    show_state: Paths = ()
    languages: tuple[Annotated[str, AfterValidator(_language)], ...] = Field(("en",), min_length=1)
    claim_phrases: Phrases = ()
    admission_phrases: Phrases = ()
    tools: dict[str, Tool] = Field(default_factory=dict)


class Limits(Section):
    timeout_seconds: float = Field(default=5, gt=0, le=50)
    replay_events: int = Field(default=20_000, ge=1)
    reads_per_minute: int = Field(default=600, ge=1)
    value_checks_per_hour: int = Field(default=20, ge=0)
    download_bytes: int = Field(default=8 * 2**20, ge=0, le=30_000_000)


class Config(Section):
    format_version: Literal[1] = 1
    apps: dict[Id, App] = Field(min_length=1)
    roles: dict[Role, tuple[Annotated[str, AfterValidator(_check_member)], ...]] = Field(
        default_factory=dict
    )
    tickets: Tickets | None = None
    audit: Audit
    dashboards: Dashboards | None = None
    break_glass: BreakGlass | None = None
    redaction: Redaction = Redaction()
    tool_errors: ToolErrors = ToolErrors()
    limits: Limits = Limits()

    @property
    def run_store(self) -> str | None:
        return self.dashboards.store if self.dashboards else None

    @model_validator(mode="after")
    def _share_no_agent_engine(self) -> Self:
        owners: dict[str, str] = {}
        for name, app in self.apps.items():
            if scheme(app.sessions) == "agentengine":
                owner = owners.setdefault(AgentEngine.at(app.sessions).name, name)
                if owner != name:
                    raise ValueError(
                        f"{owner} and {name} name one Agent Engine, which keeps no app name,"
                        " so a ticket for either would open both; give each its own engine"
                    )
        return self

    @model_validator(mode="after")
    def _write_nothing_into_agent_data(self) -> Self:
        def place(where: str) -> str:
            return os.path.normpath(SqliteFile.at(where).path.partition("?")[0])

        read = {place(w) for app in self.apps.values() for w in (app.sessions, app.traces) if w}
        written = {"audit.sink": self.audit.sink}
        if self.break_glass:
            written["break_glass.store"] = self.break_glass.store
        for key, where in written.items():
            if place(where) in read:
                raise ValueError(f"{key}: is also an agent's store; give it a place of its own")
        return self
