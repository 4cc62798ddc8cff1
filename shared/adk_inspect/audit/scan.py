"""Reads all the entries that match, as far as Cloud Logging's quota allows, and says how far."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from adk_inspect.audit.record import AuditPage, AuditQuery, AuditRecord, AuditTrail, Entry
from adk_inspect.common.problems import TooFrequent
from adk_inspect.config.addresses import scheme
from adk_inspect.config.audit import Audit

OnTrail = Callable[[Callable[[AuditTrail], Any]], Any]  # runs some work on the trail
# A request leaves a third of its minute's searches, so that its figures can be opened.
_PAGES_A_REQUEST, _SECONDS_A_REQUEST = 20, 25


class TrailScan:
    """One allowance of pages and time, for any number of queries. It holds a page at a time."""

    def __init__(
        self, use: OnTrail, pages: float = math.inf, seconds: float = math.inf, waits: bool = True
    ) -> None:
        """If it `waits`, a spent quota holds it up; otherwise that is where it stops."""
        self.use, self._pages, self._waits = use, pages, waits
        self._deadline, self._pages_read = time.monotonic() + seconds, 0
        self.stopped_at: datetime | None = None  # entries up to this time may have been missed

    def records(self, query: AuditQuery) -> Iterator[AuditPage[AuditRecord]]:
        return self.pages(query, lambda trail, part: trail.search(part))

    def pages(
        self, query: AuditQuery, read: Callable[[AuditTrail, AuditQuery], AuditPage[Entry]]
    ) -> Iterator[AuditPage[Entry]]:
        reached = query.until or datetime.now(UTC)
        while page := self._page(query, read):
            yield page
            if page.resume is None:
                return
            reached = page.records[-1].at if page.records else reached
            query = replace(query, resume=page.resume)
        self.stopped_at = max(reached, self.stopped_at or reached)

    def _page(
        self, query: AuditQuery, read: Callable[[AuditTrail, AuditQuery], AuditPage[Entry]]
    ) -> AuditPage[Entry] | None:
        while self._pages_read < self._pages and time.monotonic() < self._deadline:
            try:
                page: AuditPage[Entry] = self.use(lambda trail: read(trail, query))
            except TooFrequent as spent:
                seconds = int(spent.headers["Retry-After"])
                if self._waits and time.monotonic() + seconds < self._deadline:
                    time.sleep(seconds)
                    continue
                if self._pages_read:
                    break
                raise
            self._pages_read += 1
            return page
        return None


def scan_for_request(settings: Audit, use: OnTrail) -> TrailScan:
    """Somebody is waiting for the answer. A local file has no quota, and is read whole."""
    if scheme(settings.sink) != "logging":
        return TrailScan(use)
    return TrailScan(use, _PAGES_A_REQUEST, _SECONDS_A_REQUEST, waits=False)
