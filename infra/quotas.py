"""Where a plan needs more than a new project may be allowed. No plan can read the real quotas."""

from collections.abc import Iterator

from infra.review import Resource

_NEW_CPUS, _NEW_GIB, _NEW_BACKENDS = 20, 40, 5


def quota_warnings(resources: list[Resource]) -> Iterator[str]:
    services = [r["inputs"]["serviceConfig"] for r in resources if r["type"].endswith(":Function")]
    cpus = sum(int(s["availableCpu"]) * s["maxInstanceCount"] for s in services)
    mib = sum(int(s["availableMemory"][:-2]) * s["maxInstanceCount"] for s in services)
    backends = sum(r["type"].endswith(":BackendService") for r in resources)
    if cpus > _NEW_CPUS or mib > _NEW_GIB * 1024:
        yield (
            f"The functions can reach {cpus} vCPU and {mib / 1024:.0f} GiB of Cloud Run. A small"
            f" project may have a quota of {_NEW_CPUS} vCPU and {_NEW_GIB} GiB in a region."
            " Raise it, or lower maxInstances."
        )
    if backends > _NEW_BACKENDS:
        yield (
            f"The load balancer needs {backends} backend services. A new project may have a quota"
            f" of {_NEW_BACKENDS}. Check it under IAM & Admin, Quotas."
        )
