"""The audit trail in Cloud Logging.

It uses the generated client. `Logger` probes the metadata server, takes no timeout, accepts
partial success and writes a diagnostic entry of its own into the same log.
"""

import json
from datetime import UTC, datetime, timedelta
from functools import cached_property

from google.api_core.exceptions import ResourceExhausted, ServiceUnavailable
from google.api_core.retry import Retry, if_exception_type
from google.cloud.logging_v2.services.logging_service_v2 import LoggingServiceV2Client
from google.cloud.logging_v2.services.logging_service_v2.transports import (
    LoggingServiceV2GrpcTransport,
)
from google.cloud.logging_v2.types import ListLogEntriesRequest, LogEntry, WriteLogEntriesRequest
from google.protobuf.json_format import MessageToDict
from pydantic import ValidationError
from pydantic.alias_generators import to_camel

from adk_inspect.access.rate import RateLimit
from adk_inspect.audit.record import AuditPage, AuditQuery, AuditRecord
from adk_inspect.common.problems import TooFrequent
from adk_inspect.config.audit import Audit
from adk_inspect.outbound.google_apis import grpc_transport, stand_in
from adk_inspect.outbound.retry import again_if_reset

# Cloud Logging allows a whole project 60 list calls a minute, and other tools need some.
SEARCHES_PER_MINUTE = 30
_LONGEST_RETENTION = timedelta(days=3650)


def logging_client() -> LoggingServiceV2Client:
    transport = grpc_transport(LoggingServiceV2GrpcTransport, stand_in("logging"))
    return LoggingServiceV2Client(transport=transport)


def _quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def _quota_spent(seconds: int) -> TooFrequent:
    return TooFrequent(
        "audit_search_quota",
        "Cloud Logging's quota for searches is used up for this minute.",
        f"Try again in {seconds} seconds.",
        {"Retry-After": str(seconds)},
    )


class CloudAuditTrail:
    def __init__(self, settings: Audit, timeout: float) -> None:
        self._project, log = settings.cloud_log
        self._log = f"projects/{self._project}/logs/{log}"
        self._view, self._timeout = settings.view, timeout
        self._searches = RateLimit(SEARCHES_PER_MINUTE)

    @cached_property
    def _client(self) -> LoggingServiceV2Client:
        return logging_client()

    def write(self, record: AuditRecord) -> None:
        entry = LogEntry(
            log_name=self._log,
            resource={"type": "global", "labels": {"project_id": self._project}},
            severity="NOTICE" if record.outcome == "allowed" else "WARNING",
            # With both of these set, a retried write is stored once.
            timestamp=record.at,
            insert_id=f"{record.request_id}-{record.outcome}",
            json_payload=record.model_dump(mode="json"),
        )
        self._client.write_log_entries(
            WriteLogEntriesRequest(entries=[entry], partial_success=False),
            timeout=self._timeout,
            retry=Retry(if_exception_type(ServiceUnavailable), initial=0.1, timeout=0.5),
        )

    def search(self, query: AuditQuery) -> AuditPage:
        if seconds := self._searches.wait("project"):
            raise _quota_spent(seconds)
        # A page token is valid only with the very same filter, so the default start travels too.
        since = query.since or datetime.now(UTC) - _LONGEST_RETENTION
        start, token = query.resume or (since.isoformat(), "")
        terms = [f'logName="{self._log}"', f'timestamp>="{start}"']
        if query.until:
            terms.append(f'timestamp<"{query.until.isoformat()}"')
        for name, values in query.choices.items():
            fields = ("session", "sessions") if name == "session" else (to_camel(name),)
            either = [f"jsonPayload.{f}={_quoted(value)}" for f in fields for value in values]
            terms.append(f"({' OR '.join(either)})" if len(either) > 1 else either[0])
        if query.grant_prefix:
            terms.append(f"jsonPayload.breakGlassId:{_quoted(query.grant_prefix)}")
        request = ListLogEntriesRequest(
            resource_names=[self._view or f"projects/{self._project}"],
            filter=" AND ".join(terms),
            order_by="timestamp desc",
            page_size=query.limit,
            page_token=token,
        )
        try:
            page = again_if_reset(
                lambda: self._client.list_log_entries(
                    request, timeout=self._timeout * 4, retry=None
                )
            )
        except ResourceExhausted:
            raise _quota_spent(60) from None
        records, unreadable = [], 0
        for entry in page.entries:  # this page only; iterating over `page` would fetch them all
            try:
                record = AuditRecord.model_validate(MessageToDict(LogEntry.pb(entry).json_payload))
            except ValidationError:
                unreadable += 1
            else:
                if query.matches(record):  # the service compares strings without regard to case
                    records.append(record)
        token = page.next_page_token
        return AuditPage(records, (start, token) if token else None, unreadable)
