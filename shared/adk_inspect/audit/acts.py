"""What people did, from the trail's records or from the digests of hours that were read before.

A busy desk writes more records in a day than Cloud Logging lets a request read. So whoever has
read a whole hour leaves a digest of it, and a review reads only the hours that have none.
"""

import hashlib
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from adk_inspect.audit.figures import FIGURES
from adk_inspect.audit.record import OPEN_TICKET, Act, AuditQuery, AuditRecord, Digest
from adk_inspect.audit.scan import TrailScan

HOUR = timedelta(hours=1)
# Kinds of act beside the review's figures.
ROLE, READING_ROLE, TICKET, REFUSED_CHECK = "role", "readingRole", "ticket", "refusedCheck"
_SETTLING = timedelta(minutes=10)  # after which no more of an hour's records will appear
_DIGESTED = timedelta(days=62)  # older hours are seldom reviewed twice
_ACTS_A_PART = 1000
_EPOCH = datetime.fromtimestamp(0, UTC)


def _hashed(thing: object) -> str:
    return hashlib.sha256(repr(thing).encode()).hexdigest()[:12]


def _things(record: AuditRecord) -> Iterator[tuple[str, str]]:
    if record.outcome == "allowed":
        yield READING_ROLE if record.is_read and record.user else ROLE, record.role
    if record.is_read and record.ticket:
        yield TICKET, _hashed(record.ticket)
    for name, figure in FIGURES.items():
        if figure.counts(record):
            is_check = name == "refusals" and record.operation == OPEN_TICKET
            yield REFUSED_CHECK if is_check else name, _hashed(figure.thing(record))


def _hour(time: datetime) -> datetime:
    return time.astimezone(UTC).replace(minute=0, second=0, microsecond=0)


class _Hour:
    def __init__(self, start: datetime) -> None:
        self.start, self.unreadable = start, 0
        self._times: dict[tuple[str, str, str], tuple[int, int]] = {}

    def add(self, record: AuditRecord) -> None:
        at = int(record.at.timestamp())
        for kind, thing in _things(record):
            first, last = self._times.get(key := (record.caller or "", kind, thing), (at, at))
            self._times[key] = min(first, at), max(last, at)

    def acts(self) -> list[Act]:
        return [Act(*key, *times) for key, times in self._times.items()]

    def digests(self) -> Iterator[Digest]:
        acts, writing = self.acts(), uuid.uuid4().hex
        for start in (starts := range(0, len(acts) or 1, _ACTS_A_PART)):
            part, unreadable = acts[start : start + _ACTS_A_PART], self.unreadable * (not start)
            yield Digest(
                at=self.start, writing=writing, parts=len(starts), acts=part, unreadable=unreadable
            )


class Acts:
    """It uses the digests of hours before `trusted_until`. Without that, it has no digests."""

    def __init__(self, scan: TrailScan, trusted_until: datetime | None = None) -> None:
        self.scan, self._trusted_until = scan, trusted_until
        self.unreadable = 0
        self._new: list[Digest] = []

    def between(self, since: datetime, until: datetime) -> Iterator[Act]:
        """With the rest of the first hour and the last. An act may come twice."""
        now = datetime.now(UTC)
        start, end = _hour(max(since, _EPOCH)), min(until, now + HOUR)
        known: set[datetime] = set()
        if self._trusted_until and start < (trusted := min(end, self._trusted_until)):
            yield from self._from_digests(AuditQuery({}, start, trusted), known)
        # Newest first, so that a quota cuts off the past, and only then the period.
        for hour in [*sorted(known, reverse=True), start - HOUR]:
            if hour + HOUR < end:
                yield from self._from_records(hour + HOUR, end, now)
            end = hour

    def keep_digests(self) -> None:
        if new := self._new:
            self._new = []
            self.scan.use(lambda trail: trail.keep(new))

    def _from_digests(self, query: AuditQuery, known: set[datetime]) -> Iterator[Act]:
        """Two readers may have left one each, and all count. So no digest takes from another."""
        writings = defaultdict[str, list[int]](list)
        for page in self.scan.pages(query, lambda trail, part: trail.digests(part)):
            for digest in page.records:
                yield from digest.acts
                writings[digest.writing].append(digest.unreadable)
                if len(writings[digest.writing]) == digest.parts and digest.at not in known:
                    known.add(digest.at)
                    self.unreadable += sum(writings[digest.writing])

    def _from_records(self, since: datetime, until: datetime, now: datetime) -> Iterator[Act]:
        hour, ended = _Hour(_hour(until - timedelta.resolution)), set[str]()

        def close(down_to: datetime) -> Iterable[Act]:
            """Ends this hour, and the empty ones between it and an earlier one."""
            nonlocal hour
            acts = hour.acts()
            while self._trusted_until and hour.start > max(down_to, now - _DIGESTED):
                if hour.start + HOUR <= min(until, now - _SETTLING):
                    self._new += hour.digests()
                hour = _Hour(hour.start - HOUR)
            hour = _Hour(down_to)
            return acts

        is_whole = False
        for page in self.scan.records(AuditQuery({}, since, until, ticket_checks=False)):
            self.unreadable += page.unreadable
            hour.unreadable += page.unreadable
            for record in page.records:
                if record.at < hour.start:
                    yield from close(_hour(record.at))
                # A request's second record is met before the one that allowed it.
                if record.outcome != "allowed":
                    ended.add(record.request_id)
                if record.outcome != "allowed" or record.request_id not in ended:
                    hour.add(record)
            is_whole = page.resume is None
        yield from close(since - HOUR) if is_whole else hour.acts()
