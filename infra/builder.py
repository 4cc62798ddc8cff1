"""Where bundles are kept and built, by an account that can read nothing else."""

from pathlib import Path

import pulumi
import pulumi_gcp as gcp

from infra.access import WRITE_LOGS
from infra.cloud import Cloud
from infra.iam import Holder, Iam
from infra.pins import RUNTIME
from infra.places import Project


class Builder:
    def __init__(self, cloud: Cloud, iam: Iam) -> None:
        stack = cloud.stack
        self._account = cloud.account("build")
        self._bucket = gcp.storage.Bucket(
            "bundles",
            project=cloud.project,
            name=f"{cloud.project}-{stack.name('bundles')}",
            location=cloud.region,
            uniform_bucket_level_access=True,
            public_access_prevention="enforced",
            opts=cloud.options(),
        )
        self._images = gcp.artifactregistry.Repository(
            "images",
            project=cloud.project,
            location=cloud.region,
            repository_id=stack.name("images"),
            format="DOCKER",
            opts=cloud.options(),
        )
        # Cloud Functions copies each zip into a bucket of its own making, and builds from there.
        copies = cloud.number.apply(
            lambda number: f"projects/_/buckets/gcf-v2-sources-{number}-{cloud.region}"
        )
        self.ready = [
            iam.bind(Holder.of("build", self._account), WRITE_LOGS, Project(cloud.project)),
            gcp.projects.IAMMember(
                "build/sources",
                project=cloud.project,
                role="roles/storage.objectViewer",
                member=self._account.member,
                condition={
                    "title": "adk-inspect",
                    "expression": copies.apply(lambda name: f'resource.name.startsWith("{name}")'),
                },
            ),
            gcp.artifactregistry.RepositoryIamMember(
                "build/images",
                project=cloud.project,
                location=cloud.region,
                repository=self._images.repository_id,
                role="roles/artifactregistry.writer",
                member=self._account.member,
            ),
        ]

    def build(
        self, name: str, bundle: Path, parent: pulumi.Resource
    ) -> gcp.cloudfunctionsv2.FunctionBuildConfigArgsDict:
        source = gcp.storage.BucketObject(
            name,
            bucket=self._bucket.name,
            name=bundle.name,
            source=pulumi.FileAsset(bundle),
            opts=pulumi.ResourceOptions(parent=parent),
        )
        return gcp.cloudfunctionsv2.FunctionBuildConfigArgsDict(
            runtime=RUNTIME,
            entry_point="main",
            source={"storage_source": {"bucket": self._bucket.name, "object": source.name}},
            service_account=self._account.name,
            docker_repository=self._images.id,
        )
