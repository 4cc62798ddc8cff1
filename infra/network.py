"""The way to a database's private address. All other traffic stays outside it."""

import pulumi
import pulumi_gcp as gcp

from infra.access import IamRole
from infra.cloud import Cloud
from infra.iam import Holder, Iam
from infra.places import Place, Project, Subnetwork
from infra.settings import Stack

_CLOUD_RUN, _CLOUD_FUNCTIONS = "serverless-robot-prod", "gcf-admin-robot"


def network_settings(stack: Stack) -> gcp.cloudfunctionsv2.FunctionServiceConfigArgsDict:
    if stack.vpc_connector:
        return {
            "vpc_connector": stack.vpc_connector,
            "vpc_connector_egress_settings": "PRIVATE_RANGES_ONLY",
        }
    if stack.subnetwork:
        return {
            "direct_vpc_network_interfaces": [{"subnetwork": stack.subnetwork}],
            "direct_vpc_egress": "VPC_EGRESS_PRIVATE_RANGES_ONLY",
        }
    return {}


def share_network(cloud: Cloud, iam: Iam) -> list[pulumi.Resource]:
    """In a Shared VPC, Google's own agents attach a function, and need the host project's leave."""
    path = cloud.stack.vpc_connector or cloud.stack.subnetwork or ""
    host = path.split("/")[1] if "/" in path else cloud.project
    needs: list[tuple[str, str, Place]]
    if host == cloud.project:
        needs = []
    elif cloud.stack.vpc_connector:
        needs = [(a, "vpcaccess.user", Project(host)) for a in (_CLOUD_RUN, _CLOUD_FUNCTIONS)]
    else:
        needs = [(_CLOUD_RUN, "compute.networkUser", Subnetwork(path))]
        needs += [(_CLOUD_RUN, "compute.networkViewer", Project(host))]
    member = "serviceAccount:service-{0}@{1}.iam.gserviceaccount.com"
    return [
        iam.bind(
            Holder(agent, pulumi.Output.format(member, cloud.number, agent)),
            IamRole(f"roles/{role}"),
            place,
        )
        for agent, role, place in needs
    ]
