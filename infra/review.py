"""Who may do what, read back from planned resources and not from what the program meant."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

Resource = dict[str, Any]

_IAP = "gcp:iap/webBackendServiceIamMember:WebBackendServiceIamMember"
_PLACES = {
    "gcp:artifactregistry/repositoryIamMember:RepositoryIamMember": "repository {repository}",
    "gcp:bigquery/datasetAccess:DatasetAccess": "dataset {project}.{datasetId}",
    "gcp:bigquery/iamMember:IamMember": "table {project}.{datasetId}.{tableId}",
    "gcp:cloudrunv2/serviceIamMember:ServiceIamMember": "function {name}",
    "gcp:compute/subnetworkIAMMember:SubnetworkIAMMember": "subnetwork {project}/{subnetwork}",
    "gcp:logging/logViewIamMember:LogViewIamMember": "view {parent}/…/{bucket}/views/{name}",
    "gcp:projects/iAMMember:IAMMember": "project {project}",
    "gcp:secretmanager/secretIamMember:SecretIamMember": "secret {secretId}",
    "gcp:serviceaccount/iAMMember:IAMMember": "account {serviceAccountId}",
    "gcp:storage/bucketIAMMember:BucketIAMMember": "bucket {bucket}",
    _IAP: "backend {webBackendService}",
}


class Granted(NamedTuple):
    holder: str  # the stack's name for one of its own accounts, or else a member
    permissions: tuple[str, ...]  # or the name of one of Google's roles
    place: str


def granted(resources: list[Resource]) -> list[Granted]:
    roles, accounts = {}, {}
    for resource in resources:
        inputs = resource["inputs"]
        if resource["type"].endswith(":IAMCustomRole"):
            roles[f"projects/{inputs['project']}/roles/{inputs['roleId']}"] = inputs["permissions"]
        elif resource["type"].endswith(":Account"):
            email = f"{inputs['accountId']}@{inputs['project']}.iam.gserviceaccount.com"
            accounts[f"serviceAccount:{email}"] = resource["name"]
    found = []
    for resource in resources:
        if "role" not in (inputs := resource["inputs"]):
            continue
        place = _PLACES[resource["type"]].format(**inputs)  # a new kind must not go unlisted
        member = inputs.get("member") or inputs.get("iamMember")
        member = member or f"serviceAccount:{inputs['userByEmail']}"
        if place.endswith("/" + member.partition(":")[2]):
            place = "its own account"
        if condition := inputs.get("condition"):
            place += f" if {condition['expression']}"
        place = re.sub(r'^project \S+ if resource.name=="(\S+)"$', r"\1", place)
        permissions = tuple(roles.get(inputs["role"], [inputs["role"]]))
        found.append(Granted(accounts.get(member, member), permissions, place))
    return sorted(found, key=lambda grant: (":" in grant.holder, grant))


def permission_table(resources: list[Resource]) -> str:
    places = defaultdict(list)
    for holder, permissions, place in granted(resources):
        places[holder, permissions].append(place)
    lines = ["| Who | May | On |", "|---|---|---|"]
    for (holder, permissions), where in places.items():
        cells = (
            "<br>".join(f"`{item}`" for item in cell) for cell in ([holder], permissions, where)
        )
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
