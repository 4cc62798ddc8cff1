"""The stack file's settings, checked against the configuration before anything is made."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pulumi.runtime import config as pulumi_config
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    StringConstraints,
    ValidationError,
)
from pydantic.alias_generators import to_camel

from adk_inspect.access.break_glass.pager import ROUTING_KEY_VARIABLE, URL_VARIABLE
from adk_inspect.common.ids import Email
from adk_inspect.common.keys import KEY_VARIABLE
from adk_inspect.common.problems import describe
from adk_inspect.config import Config
from adk_inspect.config.addresses import Bucket
from adk_inspect.config.base import check_web_url
from adk_inspect.config.tickets import SECRET_VARIABLE
from infra.access import PASSWORD_VARIABLE
from infra.checks import load_deployable, refusal
from infra.places import sql_servers
from infra.table import deployed_functions

FOLDER = Path(__file__).resolve().parent
NAMESPACE = "adk-inspect"
# For each environment variable that comes from Secret Manager: its setting, and what needs it.
SECRETS = {
    KEY_VARIABLE: ("key", "cursors and opaque ids"),
    SECRET_VARIABLE: ("tickets_secret", "a ticket system in tickets.source"),
    PASSWORD_VARIABLE: ("database_password", "a session store in PostgreSQL or MySQL"),
    URL_VARIABLE: ("page_url", "[break_glass] without a page_url"),
    ROUTING_KEY_VARIABLE: ("pagerduty_key", 'break_glass.page_format = "pagerduty"'),
}


def _structured(value: Any) -> Any:
    """Pulumi hands over a list or a map as JSON."""
    try:
        return json.loads(value)
    except ValueError:
        raise ValueError("must be a list or a map, as in Pulumi.example.yaml") from None


_Structured = BeforeValidator(_structured)
_Project = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{4,28}[a-z0-9]$")]
_Domain = Annotated[
    str, StringConstraints(to_lower=True, pattern=r"^(?i)([a-z0-9-]+\.)+[a-z][a-z0-9-]+$")
]
_Channel = Annotated[str, Field(pattern=r"^projects/[^/]+/notificationChannels/\d+$")]
_Agent = Annotated[str, Field(pattern=r"^(serviceAccount:\S+@\S+|principal(Set)?://\S+)$")]
_Connector = Annotated[str, Field(pattern=r"^projects/[^/]+/locations/[^/]+/connectors/[^/]+$")]
_Subnetwork = Annotated[str, Field(pattern=r"^(projects/[^/]+/regions/[^/]+/subnetworks/)?[^/]+$")]
_ClientId = Annotated[str, Field(pattern=r"^[\w-]+\.apps\.googleusercontent\.com$")]
_Secret = Annotated[SecretStr, Field(min_length=1)]


class Stack(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        extra="forbid",
        frozen=True,
        hide_input_in_errors=True,
        str_strip_whitespace=True,
    )

    project: _Project = Field(alias="gcp:project")
    region: str = Field(alias="gcp:region", pattern=r"^[a-z]+-[a-z]+\d+$")
    config_file: Path
    domain: _Domain
    alert_emails: Annotated[tuple[Email, ...], _Structured, Field(min_length=1)]
    audit_retention_days: int = Field(ge=1, le=3650)
    lock_audit_bucket: bool  # no default: it cannot be undone
    key: SecretStr = Field(min_length=32)

    # With the longest function's name, it must fit in a service account's 30 characters.
    prefix: str = Field(default="adk-inspect", pattern=r"^[a-z][a-z0-9-]{1,10}[a-z0-9]$")
    max_instances: int = Field(default=3, ge=1, le=100)
    min_instances: int = Field(default=0, ge=0)
    notification_channels: Annotated[tuple[_Channel, ...], _Structured] = ()
    bucket_projects: Annotated[dict[str, _Project], _Structured] = Field(default_factory=dict)
    recorders: Annotated[tuple[_Agent, ...], _Structured] = ()
    subnetwork: _Subnetwork | None = None
    vpc_connector: _Connector | None = None
    script_client_ids: Annotated[tuple[_ClientId, ...], _Structured] = ()
    oauth_client_id: str | None = Field(default=None, min_length=1)
    oauth_client_secret: _Secret | None = None
    tickets_secret: _Secret | None = None
    database_password: _Secret | None = None
    page_url: _Secret | None = None
    pagerduty_key: _Secret | None = None

    def name(self, thing: str) -> str:
        """The name of a resource in Google Cloud."""
        return f"{self.prefix}-{thing.replace('_', '-')}"


@dataclass(frozen=True)
class Settings:
    stack: Stack
    config: Config
    config_path: Path

    @property
    def secrets(self) -> dict[str, SecretStr]:
        """By environment variable."""
        given = {variable: getattr(self.stack, name) for variable, (name, _) in SECRETS.items()}
        return {variable: value for variable, value in given.items() if value}


def read_settings() -> Settings:
    # `pulumi.Config` cannot list its keys, so it would let a misspelt one pass.
    given = {
        key.removeprefix(f"{NAMESPACE}:"): value
        for key, value in pulumi_config.CONFIG.get().items()
        if key.startswith(f"{NAMESPACE}:") or key in ("gcp:project", "gcp:region")
    }
    try:
        stack = Stack.model_validate(given)
    except ValidationError as error:
        raise refusal("The stack's settings are wrong", describe(error).split("; ")) from None
    path = FOLDER / stack.config_file.expanduser()
    settings = Settings(stack, load_deployable(path), path)
    if faults := [*_secret_faults(settings), *_contradictions(stack, settings.config)]:
        raise refusal(f"The stack's settings do not fit {path.name}", faults)
    return settings


def _secret_faults(settings: Settings) -> Iterator[str]:
    stack, config = settings.stack, settings.config
    for name, value in stack:
        key = to_camel(name)
        if isinstance(value, SecretStr) and not pulumi_config.is_config_secret(
            f"{NAMESPACE}:{key}"
        ):
            yield f"{key}: is in plain text. Run `pulumi config set --secret {key}`."
    needed = {name for spec in deployed_functions(config).values() for name in spec.secrets(config)}
    for variable, (name, user) in SECRETS.items():
        key = to_camel(name)
        if variable in needed - settings.secrets.keys():
            yield f"{key}: is required for {user}. Run `pulumi config set --secret {key}`."
        if variable in settings.secrets.keys() - needed:
            yield f"{key}: is used only for {user}. Run `pulumi config rm {key}`."
    if stack.page_url:
        try:
            check_web_url(stack.page_url.get_secret_value().strip())
        except ValueError as error:
            yield f"pageUrl: {error}."
    if bool(stack.oauth_client_id) != bool(stack.oauth_client_secret):
        yield "oauthClientId, oauthClientSecret: set both, or neither for Google's own client."


def _contradictions(stack: Stack, config: Config) -> Iterator[str]:
    if config.audit.cloud_log[0] != stack.project:
        yield (
            "audit.sink: must name gcp:project, where the functions write."
            " To keep the trail in another project, name that one in audit.view."
        )
    site = config.break_glass.site_url if config.break_glass else None
    if site and urlsplit(site).hostname != stack.domain:
        yield f"break_glass.site_url: is not on domain. Set it to https://{stack.domain}."
    if any(name.split("/")[1] != stack.project for name in stack.notification_channels):
        yield "notificationChannels: each must be in gcp:project, named by its id."
    if stack.recorders and not config.dashboards:
        yield "recorders: have no dataset to write to. Add [dashboards], or take them out."
    buckets = {
        Bucket.at(where).name
        for app in config.apps.values()
        for where in (app.artifacts, app.trace_objects)
        if where
    }
    if config.tickets and not config.tickets.needs_secret:
        buckets.add(Bucket.at(config.tickets.source).name)
    for name in sorted(stack.bucket_projects.keys() - buckets):
        yield f"bucketProjects: no app uses the bucket {name}. Correct it, or take it out."
    if stack.min_instances > stack.max_instances:
        yield f"minInstances: is more than maxInstances, which is {stack.max_instances}."
    yield from _network_faults(stack, config)


def _network_faults(stack: Stack, config: Config) -> Iterator[str]:
    servers = sql_servers(config)
    given = [to_camel(name) for name in ("subnetwork", "vpc_connector") if getattr(stack, name)]
    if len(given) > 1:
        yield "vpcConnector: takes the place of subnetwork. Take one of them out."
    path = stack.vpc_connector or stack.subnetwork or ""
    if "/" in path and path.split("/")[3] != stack.region:
        yield f"{given[-1]}: must be in gcp:region."
    if given and not servers:
        yield f"{given[0]}: is used only to reach a SQL database. Take it out."
    for name, server in servers.items():
        if not given and (_is_private(server.host) or server.options.get("ip_type") == "private"):
            yield (
                "subnetwork: is required, or else vpcConnector,"
                f" because apps.{name}.sessions has a private address."
            )


def _is_private(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_private
    return False  # a name: only DNS could tell
