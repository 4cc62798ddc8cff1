"""The audit trail's way into a bucket of its own, and out of `_Default`."""

import pulumi
import pulumi_gcp as gcp

from adk_inspect.audit.cloud import DIGESTS
from infra.access import IamRole
from infra.cloud import Cloud
from infra.iam import Holder, Iam
from infra.monitoring import any_of
from infra.places import Project, audit_view
from infra.table import deployed_functions


class Trail:
    """No function may start before `ready`: an entry that no sink routes is lost."""

    def __init__(self, cloud: Cloud, iam: Iam) -> None:
        stack, place = cloud.stack, audit_view(cloud.config)
        project, log = cloud.config.audit.cloud_log
        logs = (log, log + DIGESTS)
        entries = f"logName={any_of(f'projects/{project}/logs/{name}' for name in logs)}"
        bucket = gcp.logging.ProjectBucketConfig(
            "audit",
            project=place.project,
            location=place.location,
            bucket_id=place.bucket,
            description="Who read which conversation through adk-inspect",
            retention_days=stack.audit_retention_days,
            locked=stack.lock_audit_bucket,
            opts=cloud.options(keep=True),
        )
        self.view = gcp.logging.LogView(
            "audit",
            name=place.name,
            bucket=bucket.id,
            filter=f'SOURCE("projects/{project}")',  # a view's filter cannot name two logs
        )
        sink = gcp.logging.ProjectSink(
            "audit",
            project=project,
            name=stack.name("audit"),
            destination=f"logging.googleapis.com/{place.bucket_path}",
            filter=entries,
            unique_writer_identity=True,
            opts=cloud.options(bucket),
        )
        routed: list[pulumi.Resource] = [sink]
        if place.project != project:
            only = f'resource.name.endsWith("locations/{place.location}/buckets/{place.bucket}")'
            writer = Holder("sink", sink.writer_identity)
            role = IamRole("roles/logging.bucketWriter")
            routed.append(iam.bind(writer, role, Project(place.project, only)))
        services = any_of(map(stack.name, deployed_functions(cloud.config)))
        # Cloud Run logs each request's URL, and ours hold user ids.
        requests = (
            f'log_id("run.googleapis.com/requests") AND resource.labels.service_name={services}'
        )
        self.ready = [
            gcp.logging.ProjectExclusion(
                name,
                project=project,
                name=stack.name(name),
                filter=kept_out,
                opts=cloud.options(*routed),
            )
            for name, kept_out in (("audit", entries), ("requests", requests))
        ]
