"""The audit trail in Cloud Logging.

It uses the generated client. `Logger` probes the metadata server, takes no timeout, accepts
partial success and writes a diagnostic entry of its own into the same log.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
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
from adk_inspect.audit.record import (
    OPEN_TICKET,
    AuditPage,
    AuditQuery,
    AuditRecord,
    AuditTrail,
    Digest,
    Entry,
)
from adk_inspect.common.problems import TooFrequent
from adk_inspect.config.audit import Audit
from adk_inspect.outbound.google_apis import grpc_transport, stand_in
from adk_inspect.outbound.retry import again_if_reset

# Cloud Logging allows a whole project 60 list calls a minute, and other tools need some.
SEARCHES_PER_MINUTE = 30
_LONGEST_RETENTION = timedelta(days=3650)
DIGESTS = "-digests"  # their log is named after the trail's
_DIGESTS_A_WRITE = 40  # a request may have 10 MB, and each entry 256 KiB
_LONGEST_TERMS = 14_000  # of a filter's 20,000 characters
_SESSION_FIELDS = ("session", "sessions")
_SPANS_SESSIONS = 'jsonPayload.detail.otherSessions>""'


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


def _any_of(terms: Iterable[str]) -> str:
    either = [*terms]
    return f"({' OR '.join(either)})" if len(either) > 1 else either[0]


def _equal(fields: Iterable[str], values: Iterable[str]) -> list[str]:
    return [f"jsonPayload.{field}={_quoted(value)}" for value in sorted(values) for field in fields]


def _terms(query: AuditQuery) -> Iterator[str]:
    """They may find more than the query does, and never less."""
    for name, values in query.choices.items():
        is_session = name == "session"
        found = _equal(_SESSION_FIELDS if is_session else [to_camel(name)], values)
        yield _any_of(found + [_SPANS_SESSIONS] * is_session)
    if customer := query.customer:
        theirs = _equal(_SESSION_FIELDS, customer.sessions)
        if sum(map(len, theirs)) > _LONGEST_TERMS:
            theirs = _equal(["endpoint"], ("traces", "dashboards", "break_glass"))
        theirs += _equal(["detail.userHash"], customer.hashes)
        yield _any_of([*_equal(["user"], [customer.user]), *theirs, _SPANS_SESSIONS])
    if query.grant_prefix:
        yield f"jsonPayload.breakGlassId:{_quoted(query.grant_prefix)}"
    if not query.ticket_checks:
        others = [f"jsonPayload.operation{side}{_quoted(OPEN_TICKET)}" for side in "<>"]
        yield _any_of([*others, *_equal(["outcome"], ["denied"])])


class CloudAuditTrail(AuditTrail):
    def __init__(self, settings: Audit, timeout: float) -> None:
        self._project, log = settings.cloud_log
        self._log = f"projects/{self._project}/logs/{log}"
        self._view, self._timeout = settings.view, timeout
        self._searches = RateLimit(SEARCHES_PER_MINUTE)

    @cached_property
    def _client(self) -> LoggingServiceV2Client:
        return logging_client()

    def write(self, record: AuditRecord) -> None:
        severity = "NOTICE" if record.outcome in ("allowed", "empty") else "WARNING"
        name = f"{record.request_id}-{record.outcome}"
        self._write([self._entry(self._log, name, record, severity)])

    def keep(self, digests: Sequence[Digest]) -> None:
        entries = [
            self._entry(self._log + DIGESTS, f"{digest.writing}-{number}", digest, "INFO")
            for number, digest in enumerate(digests)
        ]
        for start in range(0, len(entries), _DIGESTS_A_WRITE):
            self._write(entries[start : start + _DIGESTS_A_WRITE])

    def _entry(self, log: str, name: str, entry: AuditRecord | Digest, severity: str) -> LogEntry:
        return LogEntry(
            log_name=log,
            resource={"type": "global", "labels": {"project_id": self._project}},
            severity=severity,
            # With both of these set, a retried write is stored once.
            timestamp=entry.at,
            insert_id=name,
            json_payload=entry.model_dump(mode="json"),
        )

    def _write(self, entries: list[LogEntry]) -> None:
        self._client.write_log_entries(
            WriteLogEntriesRequest(entries=entries, partial_success=False),
            timeout=self._timeout,
            retry=Retry(if_exception_type(ServiceUnavailable), initial=0.1, timeout=0.5),
        )

    def search(self, query: AuditQuery) -> AuditPage[AuditRecord]:
        page = self._list(self._log, query, AuditRecord)
        # The service compares strings without regard to case.
        return page._replace(records=[*filter(query.matches, page.records)])

    def digests(self, query: AuditQuery) -> AuditPage[Digest]:
        return self._list(self._log + DIGESTS, query, Digest)

    def _list(self, log: str, query: AuditQuery, kind: type[Entry]) -> AuditPage[Entry]:
        if seconds := self._searches.wait("project"):
            raise _quota_spent(seconds)
        # A page token is valid only with the very same filter, so the default start travels too.
        since = query.since or datetime.now(UTC) - _LONGEST_RETENTION
        start, token = query.resume or (since.isoformat(), "")
        terms: list[str] = [f'logName="{log}"', f'timestamp>="{start}"']
        if query.until:
            terms.append(f'timestamp<"{query.until.isoformat()}"')
        request = ListLogEntriesRequest(
            resource_names=[self._view or f"projects/{self._project}"],
            filter=" AND ".join([*terms, *_terms(query)]),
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
        found, unreadable = [], 0
        for entry in page.entries:  # this page only; iterating over `page` would fetch them all
            try:
                found.append(kind.model_validate(MessageToDict(LogEntry.pb(entry).json_payload)))
            except ValidationError:
                unreadable += 1
        token = page.next_page_token
        return AuditPage(found, (start, token) if token else None, unreadable)
