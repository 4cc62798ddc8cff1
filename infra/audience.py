"""The audience of the assertions that IAP signs for one backend."""

import pulumi
import pulumi_gcp as gcp
import requests

from infra.cloud import Cloud

COMPUTE_API = "https://compute.googleapis.com/compute/v1"


def audience(cloud: Cloud, name: str, backend: gcp.compute.BackendService) -> pulumi.Output[str]:
    return pulumi.Output.format(
        "/projects/{0}/global/backendServices/{1}",
        cloud.number,
        backend.generated_id.apply(lambda rounded: exact_id(cloud.project, name, rounded)),
    )


def exact_id(project: str, name: str, rounded: float) -> int:
    """Pulumi carries numbers as floats, and so loses the last digits of a 64-bit id.

    With those wrong a function would refuse everybody, so this asks Google for the id as text.
    """
    if rounded < 2**53:
        return int(rounded)
    token = gcp.organizations.get_client_config().access_token
    try:
        answer = requests.get(
            f"{COMPUTE_API}/projects/{project}/global/backendServices/{name}",
            params={"fields": "id"},
            headers={"Authorization": f"Bearer {token}"},
            timeout=60,
        )
        answer.raise_for_status()
        exact = int(answer.json()["id"])
    except requests.RequestException as error:
        raise pulumi.RunError(f"Cannot read the id of backend {name}: {error}") from None
    if float(exact) != float(rounded):
        raise pulumi.RunError(f"Backend {name} was replaced by hand. Run `pulumi up --refresh`.")
    return exact
