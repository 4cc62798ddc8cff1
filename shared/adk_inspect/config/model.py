"""The configuration's sections. docs/configuration.md describes every key."""

import os
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from adk_inspect.config.base import (
    FIRESTORE_DATABASE,
    FIRESTORE_SESSIONS,
    PROJECT,
    SQLITE,
    SQLITE_FORM,
    Section,
    check_web_url,
    location,
)
from adk_inspect.config.dashboards import Dashboards
from adk_inspect.config.tickets import Tickets
from adk_inspect.config.traces import TraceSettings
from adk_inspect.ids import Id, check_email
from adk_inspect.redaction.text import DEFAULT_IDENTITY_KEYS, Masker
from adk_inspect.roles import Role
from adk_inspect.tool_errors import ToolErrorRule

_SESSION_FORMS = {
    **SQLITE_FORM,
    "firestore://PROJECT/DATABASE[?layout=java][&root=NAME]": FIRESTORE_SESSIONS,
    "postgresql://…": r"postgres(ql)?://.*",
    "agentengine://PROJECT/LOCATION/ENGINE": (
        rf"agentengine://({PROJECT}/[a-z0-9-]+/[\w-]+"
        rf"|projects/{PROJECT}/locations/[a-z0-9-]+/reasoningEngines/[\w-]+)"
    ),
}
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


Paths = tuple[Annotated[str, AfterValidator(_check_path)], ...]


class Tool(Section):
    show_args: Paths = ()
    show_result: Paths = ()


class App(TraceSettings):
    sessions: Annotated[str, location(_SESSION_FORMS, path=True)]
    artifacts: (
        Annotated[str, location({"gs://BUCKET": r"gs://[a-z0-9][\w.-]+/?"}, path=True)] | None
    ) = None
    show_state: Paths = ()
    tools: dict[str, Tool] = Field(default_factory=dict)


class Audit(Section):
    sink: Annotated[
        str, location({"logging://PROJECT[/LOG]": rf"logging://{PROJECT}(/[\w.-]+)?"}, path=True)
    ]
    view: str | None = None

    @property
    def cloud_log(self) -> tuple[str, str]:
        """The project and the log id of a logging:// sink."""
        project, _, log = self.sink.removeprefix("logging://").partition("/")
        return project, log or "adk-inspect-audit"

    @field_validator("view")
    @classmethod
    def _check_view(cls, view: str) -> str:
        if not re.fullmatch(r"projects/[^/]+/locations/[^/]+/buckets/[^/]+/views/[^/]+", view):
            raise ValueError("expected projects/P/locations/L/buckets/B/views/V")
        return view


class BreakGlass(Section):
    store: Annotated[
        str, location({**SQLITE_FORM, "firestore://PROJECT/DATABASE": FIRESTORE_DATABASE})
    ]
    page_url: Annotated[str, AfterValidator(check_web_url)] | None = None
    page_format: Literal["json", "slack", "pagerduty"] = "json"
    site_url: Annotated[str, AfterValidator(check_web_url)] | None = None


class Redaction(Section):
    patterns: dict[str, str] = Field(default_factory=dict)
    identity_keys: tuple[str, ...] = DEFAULT_IDENTITY_KEYS

    @field_validator("patterns")
    @classmethod
    def _compile(cls, patterns: dict[str, str]) -> dict[str, str]:
        Masker(patterns)
        return patterns


class ToolErrors(Section):
    keys: tuple[str, ...] = ToolErrorRule.keys
    statuses: tuple[str, ...] = ToolErrorRule.statuses

    @property
    def rule(self) -> ToolErrorRule:
        return ToolErrorRule(self.keys, self.statuses)


class Limits(Section):
    timeout_seconds: float = Field(default=5, gt=0, le=50)
    replay_events: int = Field(default=20_000, ge=1)
    reads_per_minute: int = Field(default=600, ge=1)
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

    @model_validator(mode="after")
    def _share_no_agent_engine(self) -> Self:
        owners: dict[str, str] = {}
        for name, app in self.apps.items():
            if app.sessions.startswith("agentengine://"):
                owner = owners.setdefault(app.sessions.rpartition("/")[2], name)
                if owner != name:
                    raise ValueError(
                        f"{owner} and {name} name one Agent Engine, which keeps no app name,"
                        " so a ticket for either would open both; give each its own engine"
                    )
        return self

    @model_validator(mode="after")
    def _write_nothing_into_agent_data(self) -> Self:
        def place(where: str) -> str:
            return os.path.normpath(where.removeprefix(SQLITE).partition("?")[0])

        read = {place(w) for app in self.apps.values() for w in (app.sessions, app.traces) if w}
        written = {"audit.sink": self.audit.sink}
        if self.break_glass:
            written["break_glass.store"] = self.break_glass.store
        for key, where in written.items():
            if place(where) in read:
                raise ValueError(f"{key}: is also an agent's store; give it a place of its own")
        return self
