"""One component per function: its account, its bindings, its code and its way in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pulumi
import pulumi_gcp as gcp

from adk_inspect.pipeline.deployed import AUDIENCE_VARIABLE, CONFIG_VARIABLE
from infra.audience import audience
from infra.builder import Builder
from infra.bundle import CONFIG_FILE
from infra.cloud import Cloud
from infra.iam import Holder, Iam
from infra.network import network_settings
from infra.stores import StoredSecret
from infra.table import TABLE, Schedule, members

_SCHEDULED_SECONDS = 540


@dataclass(frozen=True)
class Shared:
    cloud: Cloud
    iam: Iam
    builder: Builder
    secrets: Mapping[str, StoredSecret]
    ready: list[pulumi.Resource]  # what must exist before any function does
    functions: list[gcp.cloudfunctionsv2.Function] = field(default_factory=list)

    def before_next_function(self) -> list[pulumi.Resource]:
        """The first is made alone: Google makes a source bucket for it, and fails any that race.

        Waiting for every account also gives the build's new permissions time to take effect.
        """
        return [*self.ready, *self.cloud.accounts[-1:], *self.functions[:1]]


class _Function(pulumi.ComponentResource):
    """Making one declares its accounts, so that all accounts can come before any `deploy`."""

    def __init__(self, kind: str, name: str, shared: Shared) -> None:
        super().__init__(f"adk-inspect:index:{kind}", name)
        self._function, self._shared = name, shared
        self.service = shared.cloud.stack.name(name)  # also that of its Cloud Run service
        self.account = shared.cloud.account(name, self)

    def _declare(
        self,
        bundle: Path,
        *,
        invoker: pulumi.Input[str],
        ingress: str,
        seconds: int,
        instances: int,
        environment: Mapping[str, pulumi.Input[str]],
    ) -> tuple[gcp.cloudfunctionsv2.Function, pulumi.Resource]:
        """The function, and the one binding that lets anybody call it."""
        name, shared, cloud = self._function, self._shared, self._shared.cloud
        spec, holder = TABLE[name], Holder.of(name, self.account, self)
        bindings = [shared.iam.bind(holder, *binding) for binding in spec.bindings(cloud.config)]
        secrets = spec.secrets(cloud.config)
        warm = min(cloud.stack.min_instances, instances) if spec.reads_sessions else 0
        function = gcp.cloudfunctionsv2.Function(
            name,
            project=cloud.project,
            location=cloud.region,
            name=self.service,
            build_config=shared.builder.build(name, bundle, self),
            service_config=gcp.cloudfunctionsv2.FunctionServiceConfigArgsDict(
                service_account_email=self.account.email,
                ingress_settings=ingress,
                available_cpu="1",  # the least that allows concurrency
                available_memory=f"{spec.memory_mib}Mi",
                timeout_seconds=seconds,
                min_instance_count=warm,
                max_instance_count=instances,
                max_instance_request_concurrency=spec.concurrency,
                environment_variables={
                    CONFIG_VARIABLE: CONFIG_FILE,
                    "THREADS": str(spec.concurrency),  # gunicorn does not know the concurrency
                    **environment,
                },
                secret_environment_variables=[
                    each for key in secrets for each in shared.secrets[key].references
                ],
            )
            | (network_settings(cloud.stack) if spec.reads_sessions else {}),
            opts=cloud.options(*bindings, *shared.before_next_function(), parent=self),
        )
        shared.functions.append(function)
        return function, gcp.cloudrunv2.ServiceIamMember(
            name,
            project=cloud.project,
            location=cloud.region,
            name=self.service,
            role="roles/run.invoker",
            member=invoker,
            opts=cloud.options(function, parent=self),
        )


class Endpoint(_Function):
    """Reached only through the load balancer, by the members of its roles."""

    def __init__(self, name: str, shared: Shared) -> None:
        super().__init__("Endpoint", name, shared)

    def deploy(self, bundle: Path, proxy: pulumi.Input[str]) -> pulumi.Output[str]:
        """Returns the id of its backend."""
        name, cloud, stack = self._function, self._shared.cloud, self._shared.cloud.stack
        # The function needs its backend's id, as the audience of IAP's assertions. So the backend
        # comes first, and its group names a service that does not exist yet.
        group = gcp.compute.RegionNetworkEndpointGroup(
            name,
            project=cloud.project,
            region=cloud.region,
            name=self.service,
            network_endpoint_type="SERVERLESS",
            cloud_run={"service": self.service},
            opts=cloud.options(parent=self),
        )
        secret = stack.oauth_client_secret
        backend = gcp.compute.BackendService(
            name,
            project=cloud.project,
            name=self.service,
            load_balancing_scheme="EXTERNAL_MANAGED",
            backends=[{"group": group.id}],
            iap={
                "enabled": True,
                "oauth2_client_id": stack.oauth_client_id,
                "oauth2_client_secret": (
                    pulumi.Output.secret(secret.get_secret_value()) if secret else None
                ),
            },
            log_config={"enable": False},  # URLs hold user ids
            custom_response_headers=["Strict-Transport-Security: max-age=31536000"],
            opts=cloud.options(parent=self),
        )
        for member in members(cloud.config, TABLE[name].admits):
            gcp.iap.WebBackendServiceIamMember(
                f"{name}/{member}",
                project=cloud.project,
                web_backend_service=backend.name,
                role="roles/iap.httpsResourceAccessor",
                member=member,
                opts=cloud.options(parent=self),
            )
        if clients := stack.script_client_ids:
            gcp.iap.Settings(
                name,
                name=pulumi.Output.format(
                    "projects/{0}/iap_web/compute/services/{1}", cloud.number, backend.name
                ),
                access_settings={"oauth_settings": {"programmatic_clients": clients}},
                opts=cloud.options(parent=self),
            )
        self._declare(
            bundle,
            invoker=proxy,
            ingress="ALLOW_INTERNAL_AND_GCLB",
            # A request makes several calls in a row, each with its own deadline.
            seconds=max(60, round(12 * cloud.config.limits.timeout_seconds)),
            instances=1 if TABLE[name].one_instance(cloud.config) else stack.max_instances,
            environment={AUDIENCE_VARIABLE: audience(cloud, self.service, backend)},
        )
        self.register_outputs({})
        return backend.id


class Scheduled(_Function):
    """Reached only by Cloud Scheduler, whose account can do nothing else."""

    def __init__(self, name: str, schedule: Schedule, shared: Shared) -> None:
        super().__init__("Scheduled", name, shared)
        self._cron, self._caller = schedule.cron, shared.cloud.account(schedule.caller, self)

    def deploy(self, bundle: Path) -> None:
        name, cloud, caller = self._function, self._shared.cloud, self._caller
        function, invoker = self._declare(
            bundle,
            invoker=caller.member,
            ingress="ALLOW_INTERNAL_ONLY",
            seconds=_SCHEDULED_SECONDS,
            instances=1,
            environment={},
        )
        address = function.service_config.apply(lambda service: (service and service.uri) or "")
        gcp.cloudscheduler.Job(
            name,
            project=cloud.project,
            region=cloud.region,
            name=self.service,
            schedule=self._cron,
            time_zone="Etc/UTC",
            attempt_deadline=f"{_SCHEDULED_SECONDS}s",
            http_target={
                "http_method": "POST",
                "uri": address,
                "oidc_token": {"service_account_email": caller.email, "audience": address},
            },
            opts=cloud.options(invoker, parent=self),
        )
        self.register_outputs({})
