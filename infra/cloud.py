"""What every resource starts from: enabled APIs, the project's number and service accounts."""

from collections.abc import Iterator

import pulumi
import pulumi_gcp as gcp

from adk_inspect.access.groups import named_groups
from adk_inspect.config import Config
from adk_inspect.config.addresses import Dataset, FirestoreDatabase, TraceProject, scheme
from infra.places import audit_view, sql_servers
from infra.settings import Settings, Stack
from infra.table import deployed_functions

_ALWAYS = (
    "artifactregistry",
    "cloudbuild",
    "cloudfunctions",
    "cloudresourcemanager",
    "compute",
    "iam",
    "iap",
    "logging",
    "monitoring",
    "run",
    "secretmanager",
    "storage",
)
_API_OF_SCHEME = {
    "agentengine": "aiplatform",
    "bigquery": "bigquery",
    "firestore": "firestore",
    "gs": "iamcredentials",
}


def _apis(stack: Stack, config: Config) -> Iterator[tuple[str, str]]:
    """Project and API. A call counts against the caller's project, wherever the store is."""
    own = stack.project
    yield from ((own, api) for api in _ALWAYS)
    if stack.vpc_connector:
        yield own, "vpcaccess"
    yield from ((audit_view(config).project, api) for api in ("logging", "monitoring"))
    for app in config.apps.values():
        kinds = {scheme(where) for where in (app.sessions, app.artifacts, app.traces) if where}
        yield from ((own, _API_OF_SCHEME[kind]) for kind in kinds & _API_OF_SCHEME.keys())
        if app.traces:
            for project in (own, TraceProject.at(app.traces).project):
                yield from ((project, api) for api in ("cloudtrace", "logging", "telemetry"))
    if any(server.cloud_sql_instance for server in sql_servers(config).values()):
        yield own, "sqladmin"
    if any(spec.schedule for spec in deployed_functions(config).values()):
        yield own, "cloudscheduler"
    if config.dashboards:
        yield from ((p, "bigquery") for p in (own, Dataset.at(config.dashboards.store).project))
    if config.break_glass:
        yield from (
            (p, "firestore") for p in (own, FirestoreDatabase.at(config.break_glass.store).project)
        )
    if named_groups(config):
        yield own, "cloudidentity"


class Cloud:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.stack, self.config = settings, settings.stack, settings.config
        self.project, self.region = self.stack.project, self.stack.region
        self._apis = [
            gcp.projects.Service(
                f"{project}/{api}",
                project=project,
                service=f"{api}.googleapis.com",
                disable_on_destroy=False,  # agents may share the project
            )
            for project, api in sorted(set(_apis(self.stack, self.config)))
        ]
        self.accounts: list[gcp.serviceaccount.Account] = []
        self.number = gcp.organizations.get_project_output(project_id=self.project).number

    def options(
        self, *after: pulumi.Resource, parent: pulumi.Resource | None = None, keep: bool = False
    ) -> pulumi.ResourceOptions:
        """Waits for the APIs and for `after`. With `keep`, a teardown leaves it in place."""
        return pulumi.ResourceOptions(
            depends_on=[*self._apis, *after], parent=parent, retain_on_delete=keep
        )

    def account(
        self, name: str, parent: pulumi.Resource | None = None
    ) -> gcp.serviceaccount.Account:
        """Each waits for the one before, since a project may make only a few in a minute.

        The provider takes over ten seconds for each, and waits and retries if it is still refused.
        """
        account = gcp.serviceaccount.Account(
            name,
            project=self.project,
            account_id=self.stack.name(name),
            display_name=f"adk-inspect: {name}",
            opts=self.options(*self.accounts[-1:], parent=parent),
        )
        self.accounts.append(account)
        return account
