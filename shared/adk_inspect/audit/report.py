"""Who saw one customer's data: what a request under privacy law is answered with."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Literal

from pydantic import Field

from adk_inspect.audit.record import AuditModel, AuditRecord
from adk_inspect.common.roles import Level


class Visit(AuditModel):
    """What one person was shown on one day, in one role and under one ticket or grant."""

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
        description="Only a session's id ties it to this customer, and that may be another's."
    )


class Attempt(AuditModel):
    """One person's requests on one day that showed nothing."""

    first: datetime
    last: datetime
    person: str
    app: str | None
    outcome: Literal["denied", "empty"] = Field(description="Refused, or allowed and fruitless.")
    requests: int


@dataclass(frozen=True)
class Theirs:
    """A record about the customer, with those of its sessions that are or may be the customer's."""

    record: AuditRecord
    sessions: tuple[str, ...]
    is_certain: bool = True


@dataclass
class _Line:
    first: Theirs
    last: datetime
    sessions: set[str] = field(default_factory=set)
    operations: Counter[str] = field(default_factory=Counter)


def visits_and_attempts(
    found: Iterable[Theirs], zone: tzinfo, *, names: bool
) -> tuple[list[Visit], list[Attempt]]:
    """`found` is newest first, and the lines oldest first. Without `names`, staff are numbered."""
    lines: dict[tuple[object, ...], _Line] = {}
    ended: set[str] = set()
    for theirs in (theirs for theirs in found if theirs.record.about_customer_data):
        record, how = theirs.record, tuple[object, ...]()
        # A request's second record is met before the one that allowed it.
        if record.outcome in ("denied", "empty"):
            ended.add(record.request_id)
        elif record.is_read and record.request_id not in ended:
            how = (record.role, *_authority(record), _level(record), theirs.is_certain)
        else:
            continue
        key = (record.at.astimezone(zone).date(), record.app, record.caller, record.is_refusal, how)
        line = lines.setdefault(key, _Line(theirs, record.at))
        line.first = min(line.first, theirs, key=lambda earlier: earlier.record.at)
        line.last = max(line.last, record.at)
        line.sessions.update(theirs.sessions)
        line.operations[record.operation] += 1
    in_order = sorted(lines.values(), key=lambda line: line.first.record.at)
    shown = [line for line in in_order if line.first.record.is_read]
    staff = dict.fromkeys(line.first.record.caller for line in (*shown, *in_order))
    called = {c: c if names and c else f"Staff member {n}" for n, c in enumerate(staff, start=1)}
    called[None] = "Somebody who was not signed in"
    attempts = [
        Attempt(
            first=record.at,
            last=line.last,
            person=called[record.caller],
            app=record.app,
            outcome="denied" if record.is_refusal else "empty",
            requests=line.operations.total(),
        )
        for line in in_order
        if not (record := line.first.record).is_read
    ]
    return [_visit(line, called[line.first.record.caller]) for line in shown], attempts


def _authority(record: AuditRecord) -> tuple[str | None, str | None]:
    """The ticket or the grant that allowed a read. One that was only sent along did not."""
    return (
        record.ticket if record.reason.startswith("ticket:") else None,
        record.break_glass_id if record.reason == "break_glass" else None,
    )


def _level(record: AuditRecord) -> Level | None:
    """The first release recorded a download at the caller's level, though no file is masked."""
    return Level.RAW if record.operation == "download_artifact" else record.level


def _visit(line: _Line, person: str) -> Visit:
    record = line.first.record
    ticket, break_glass_id = _authority(record)
    return Visit(
        first=record.at,
        last=line.last,
        person=person,
        role=record.role,
        ticket=ticket,
        break_glass_id=break_glass_id,
        level=_level(record),
        app=record.app,
        sessions=sorted(line.sessions),
        operations=dict(sorted(line.operations.items())),
        by_session=not line.first.is_certain,
    )
