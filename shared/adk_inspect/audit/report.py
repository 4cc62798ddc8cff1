"""Who saw one customer's data: what a request under privacy law is answered with."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from pydantic import Field

from adk_inspect.audit.record import AuditModel, AuditQuery, AuditRecord
from adk_inspect.audit.scan import TrailScan
from adk_inspect.common.roles import Level

_SESSIONS_A_SEARCH = 15  # of the longest ids, this many fit Cloud Logging's 20,000 characters


class Visit(AuditModel):
    """What one person was shown on one day (UTC), in one role and under one ticket or grant."""

    first: datetime
    last: datetime
    person: str
    role: str
    ticket: str | None
    break_glass_id: str | None
    level: Level | None
    app: str | None
    sessions: list[str]
    operations: dict[str, int] = Field(description="How many requests of each kind.")
    by_session: bool = Field(
        description="The records name only a session, and another customer's may have its id."
    )


class CustomerReport(AuditModel):
    user: str
    since: datetime | None
    until: datetime | None
    visits: list[Visit]  # oldest first
    refused: int = Field(description="Requests for this customer's data that showed nothing.")
    stopped_at: datetime | None = Field(description="If set, earlier visits may be missing.")
    unreadable: int


@dataclass
class _Reads:
    first: AuditRecord
    last: datetime
    sessions: set[str] = field(default_factory=set)
    operations: Counter[str] = field(default_factory=Counter)


def report_customer(
    scan: TrailScan, user: str, query: AuditQuery, more_sessions: Iterable[str], *, names: bool
) -> CustomerReport:
    """`query` gives the period and perhaps the app. Without `names`, staff are numbered."""
    known: set[tuple[str | None, str]] = {(None, session) for session in more_sessions}
    found: dict[tuple[object, ...], _Reads] = {}
    refused: set[str] = set()
    for record in _records(scan, user, query, known):
        # A late refusal is met before the record that allowed the same request.
        if record.outcome != "allowed":
            refused.add(record.request_id)
        elif record.request_id not in refused:
            day = record.at.astimezone(UTC).date()
            who = (record.caller, record.role, *_authority(record), _level(record))
            reads = found.setdefault(
                (day, record.app, record.user, *who), _Reads(record, record.at)
            )
            reads.first = min(reads.first, record, key=lambda read: read.at)
            reads.last = max(reads.last, record.at)
            reads.sessions.update(
                s
                for s in record.all_sessions
                if record.user or (record.app, s) in known or (None, s) in known
            )
            reads.operations[record.operation] += 1
    in_order = sorted(found.values(), key=lambda reads: reads.first.at)
    staff = dict.fromkeys(reads.first.caller for reads in in_order)
    shown = {c: c if names and c else f"Staff member {n}" for n, c in enumerate(staff, start=1)}
    return CustomerReport(
        user=user,
        since=query.since,
        until=query.until,
        visits=[_visit(reads, shown[reads.first.caller]) for reads in in_order],
        refused=len(refused),
        stopped_at=scan.stopped_at,
        unreadable=scan.unreadable,
    )


def _records(
    scan: TrailScan, user: str, query: AuditQuery, known: set[tuple[str | None, str]]
) -> Iterator[AuditRecord]:
    """Those that name the customer, then those that name only a session `known` to be theirs."""

    def learn(record: AuditRecord) -> None:
        if record.is_read:
            known.update((record.app, session) for session in record.all_sessions)

    named = replace(query, equal={**query.equal, "user": user})
    for record in scan.records(named):
        learn(record)
        if record.about_customer_data:
            yield record
    if query.since or query.until:  # a session is theirs whenever the trail says so
        for record in scan.some_records(replace(named, since=None, until=None)):
            learn(record)
    sessions = sorted({session for _, session in known})
    for start in range(0, len(sessions), _SESSIONS_A_SEARCH):
        some = tuple(sessions[start : start + _SESSIONS_A_SEARCH])
        for record in scan.records(replace(query, equal={**query.equal, "session": some})):
            theirs = known & {(app, s) for app in (record.app, None) for s in record.all_sessions}
            if theirs and record.user is None and record.about_customer_data:
                yield record


def _authority(record: AuditRecord) -> tuple[str | None, str | None]:
    """The ticket or the grant that allowed a read. One that was only sent along did not."""
    return (
        record.ticket if record.reason.startswith("ticket:") else None,
        record.break_glass_id if record.reason == "break_glass" else None,
    )


def _level(record: AuditRecord) -> Level | None:
    """The first release recorded a download at the caller's level, though no file is masked."""
    return Level.RAW if record.operation == "download_artifact" else record.level


def _visit(reads: _Reads, person: str) -> Visit:
    record = reads.first
    ticket, break_glass_id = _authority(record)
    return Visit(
        first=record.at,
        last=reads.last,
        person=person,
        role=record.role,
        ticket=ticket,
        break_glass_id=break_glass_id,
        level=_level(record),
        app=record.app,
        sessions=sorted(reads.sessions),
        operations=dict(sorted(reads.operations.items())),
        by_session=record.user is None,
    )
