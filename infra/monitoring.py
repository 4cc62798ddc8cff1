"""Alert policies. Each matches log entries."""

from collections.abc import Iterable

import pulumi
import pulumi_gcp as gcp

from adk_inspect.audit import scheduled as review
from adk_inspect.dashboards import scheduled as alerts
from adk_inspect.pipeline.backends import AUDIT
from infra.cloud import Cloud
from infra.places import audit_view
from infra.table import deployed_functions

# A policy sends at most 20 notifications a day, so a lasting fault must not repeat often.
_SOON, _LATER, _DAILY = "300s", "7200s", "86400s"


def any_of(values: Iterable[str]) -> str:
    return "(" + " OR ".join(f'"{value}"' for value in values) + ")"


class _Policies:
    """A policy sees only its own project's logs, and notifies only that project's channels."""

    def __init__(self, cloud: Cloud, project: str, after: list[pulumi.Resource]) -> None:
        self._cloud, self._project, self._after = cloud, project, after
        self._channels: list[pulumi.Input[str]] = [
            gcp.monitoring.NotificationChannel(
                f"{project}/{address}",
                project=project,
                type="email",
                display_name=f"adk-inspect: {address}",
                labels={"email_address": address},
                opts=cloud.options(),
            ).name
            for address in dict.fromkeys(cloud.stack.alert_emails)
        ]
        if project == cloud.project:
            self._channels += cloud.stack.notification_channels

    def add(
        self,
        name: str,
        entries: str,
        advice: str,
        repeat: str,
        labels: dict[str, str] | None = None,
    ) -> None:
        title = f"{self._cloud.stack.prefix}: {name.replace('-', ' ')}"
        gcp.monitoring.AlertPolicy(
            name,
            project=self._project,
            display_name=title,
            combiner="OR",
            conditions=[
                {
                    "display_name": title,
                    "condition_matched_log": {"filter": entries, "label_extractors": labels},
                }
            ],
            alert_strategy={"notification_rate_limit": {"period": repeat}},
            notification_channels=self._channels,
            documentation={"content": advice, "mime_type": "text/markdown"},
            opts=self._cloud.options(*self._after),
        )


def _logged(cloud: Cloud, event: str, functions: Iterable[str]) -> str:
    return (
        f'resource.type="cloud_run_revision" AND jsonPayload.event="{event}"'
        f" AND resource.labels.service_name={any_of(map(cloud.stack.name, functions))}"
    )


def _failed(cloud: Cloud, event: str, function: str) -> str:
    """A scheduled function says so, or its job does."""
    return (
        f'({_logged(cloud, event, [function])}) OR (resource.type="cloud_scheduler_job"'
        f' AND resource.labels.job_id="{cloud.stack.name(function)}" AND severity>=ERROR)'
    )


def _changed(*names: str) -> str:
    return (
        'log_id("cloudaudit.googleapis.com/activity")'
        ' AND protoPayload.serviceName="logging.googleapis.com"'
        f" AND protoPayload.resourceName:{any_of(names)}"
    )


def declare_policies(cloud: Cloud, after: list[pulumi.Resource]) -> None:
    """`after` is what they watch, so that its creation alerts nobody."""
    name, view = cloud.stack.name, audit_view(cloud.config)
    own = _Policies(cloud, cloud.project, after)
    keeper = own if view.project == cloud.project else _Policies(cloud, view.project, after)
    check = "Find out who did it, and run `pulumi up --refresh` to undo it."
    own.add(
        "audit-sink-changed",
        _changed(
            f"/sinks/{name('audit')}",
            "/sinks/_Default",  # the console and gcloud edit a project's exclusions through it
            f"/exclusions/{name('audit')}",
            f"/exclusions/{name('requests')}",
        ),
        f"A sink or an exclusion was changed. Reads may go unrecorded, or ids be logged. {check}",
        _SOON,
    )
    keeper.add(
        "audit-bucket-changed",
        _changed(f"/buckets/{view.bucket}"),
        f"The audit trail's bucket or one of its views was changed. {check}",
        _SOON,
    )
    own.add(
        "audit-write-failed",
        _logged(cloud, f"{AUDIT.code}_unavailable", deployed_functions(cloud.config)),
        "A function could not write its audit record, so it answers 503 and releases nothing.",
        _LATER,
    )
    own.add(
        "audit-routing-failed",
        f'resource.type="logging_sink" AND resource.labels.name="{name("audit")}"'
        " AND severity>=ERROR",
        "The sink cannot store entries in the audit bucket, so reads are going unrecorded.",
        _LATER,
    )
    own.add(
        "access-stands-out",
        _logged(cloud, review.MARKED_EVENT, ["review"]),
        "Somebody's reads stood far outside their colleagues' or their own past. An auditor can"
        f" see who, and why, at https://{cloud.stack.domain}/#/audit/review"
        "?since=${log.extracted_label.since}&until=${log.extracted_label.until}",
        _LATER,
        {end: f"EXTRACT(jsonPayload.{end})" for end in ("since", "until")},
    )
    own.add(
        "access-not-reviewed",
        _failed(cloud, review.FAILED_EVENT, "review"),
        "The `review` function could not read all of the trail that it needs. Read its log.",
        _LATER,
    )
    if not cloud.config.dashboards:
        return
    own.add(
        "release-behaves-worse",
        _logged(cloud, alerts.FIRING_EVENT, ["alerts"]),
        "${log.extracted_label.app} ${log.extracted_label.version} got worse in"
        " ${log.extracted_label.measure} ${log.extracted_label.subject}."
        " The log entry has the figures, and"
        f" https://{cloud.stack.domain} has the runs.",
        _DAILY,
        {
            "app": "EXTRACT(jsonPayload.app)",
            "version": "EXTRACT(jsonPayload.agentVersion)",
            "measure": "EXTRACT(jsonPayload.measure)",
            "subject": "EXTRACT(jsonPayload.subject)",
        },
    )
    own.add(
        "releases-not-compared",
        _failed(cloud, alerts.FAILED_EVENT, "alerts"),
        "The `alerts` function failed, so a bad release would go unnoticed. Read its log.",
        _LATER,
    )
