"""The whole deployment, in the order that its parts depend on each other."""

from pathlib import Path

import pulumi
import pulumi_gcp as gcp

from adk_inspect.access.groups import named_groups
from adk_inspect.common.roles import Role
from adk_inspect.config import addresses
from infra import places, stores
from infra.access import INSERT_ROWS, IamRole
from infra.balancer import declare_balancer
from infra.builder import Builder
from infra.bundle import write_bundles
from infra.cloud import Cloud
from infra.functions import Endpoint, Scheduled, Shared
from infra.iam import Holder, Iam
from infra.monitoring import declare_policies
from infra.network import share_network
from infra.settings import read_settings
from infra.table import TABLE, members
from infra.trail import Trail


def declare(bundle_folder: Path) -> None:
    # All that can be refused comes before the first resource.
    settings = read_settings()
    bundles = write_bundles(settings.config_path, bundle_folder)

    cloud, config = Cloud(settings), settings.config
    made: dict[places.Place, pulumi.Resource] = {}
    iam = Iam(cloud, made)

    trail, view = Trail(cloud, iam), places.audit_view(config)
    made[view] = trail.view
    for auditor in members(config, (Role.AUDITOR,)):
        iam.bind(Holder(auditor, auditor), IamRole("roles/logging.viewAccessor"), view)
    declare_policies(cloud, [trail.view, *trail.ready])

    stores.session_indexes(cloud)
    secrets = {variable: stores.StoredSecret(cloud, variable) for variable in settings.secrets}
    made |= {places.Secret(variable): stored.secret for variable, stored in secrets.items()}
    if config.break_glass:
        database = addresses.FirestoreDatabase.at(config.break_glass.store)
        made[database] = stores.grants_database(cloud, database)
    if config.dashboards:
        dataset = addresses.Dataset.at(config.dashboards.store)
        made |= stores.runs_dataset(cloud, dataset)
        for agent in dict.fromkeys(settings.stack.recorders):
            iam.bind(Holder(agent, agent), INSERT_ROWS, dataset)

    builder = Builder(cloud, iam)
    shared = Shared(
        cloud, iam, builder, secrets, [*builder.ready, *trail.ready, *share_network(cloud, iam)]
    )
    proxy = gcp.projects.ServiceIdentity(
        "iap", project=cloud.project, service="iap.googleapis.com", opts=cloud.options()
    )
    endpoints = {name: Endpoint(name, shared) for name in bundles if not TABLE[name].schedule}
    scheduled = {
        name: Scheduled(name, schedule, shared)
        for name in bundles
        if (schedule := TABLE[name].schedule)
    }
    backends = {name: each.deploy(bundles[name], proxy.member) for name, each in endpoints.items()}
    for name, function in scheduled.items():
        function.deploy(bundles[name])
    address = declare_balancer(cloud, backends)

    pulumi.export("url", f"https://{settings.stack.domain}")
    pulumi.export("address", address)
    if named_groups(config):  # no resource can give an account a Workspace role
        pulumi.export("groupReaders", [endpoint.account.email for endpoint in endpoints.values()])
