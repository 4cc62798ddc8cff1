"""The true order of a session's rows in a SQL table: by time, then as they were stored.

No index has that order, and the time column may hold the writer's local time. So the order is
worked out here from the rows' keys, and kept while the session is read in batches.
"""

import copy
import threading
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, tzinfo
from itertools import pairwise

from cachetools import FIFOCache

from adk_inspect.adk.events import SessionRef

_MOST_KEPT_EVENTS = 100_000
_HOUR = 3600
_OVERTAKING_SECONDS = 60  # parallel agents store their events slightly out of time order


class EventOrder:
    def __init__(self, ids: Sequence[str], times: Sequence[float | None], by: Sequence[float]):
        """The arguments are in stored order, which the sort keeps among equals."""
        ranked = sorted(range(len(ids)), key=by.__getitem__)
        self.ids = [ids[index] for index in ranked]
        self.times = [times[index] for index in ranked]
        self.places = {name: place for place, name in enumerate(self.ids)}

    def followed_by(self, tail: "EventOrder") -> "EventOrder | None":
        """None unless `tail` begins with our last row, and its others are all new."""
        is_joined = (tail.ids[:1], tail.times[:1]) == (self.ids[-1:], self.times[-1:])
        if not is_joined or not self.places.keys().isdisjoint(tail.ids[1:]):
            return None
        whole = copy.copy(self)
        whole.ids, whole.times = self.ids + tail.ids[1:], self.times + tail.times[1:]
        whole.places = self.places | {name: n for n, name in enumerate(tail.ids, len(self.ids) - 1)}
        return whole


def filled(times: Iterable[float | None]) -> list[float]:
    """A row without a time stays behind the one that was stored before it."""
    last = 0.0
    return [last := last if time is None else time for time in times]


def corrected(column: Sequence[float], payloads: Sequence[float | None]) -> list[float]:
    """The payloads' own times. Where one has none, its column is taken to be off like the last."""
    pairs = list(zip(column, payloads, strict=True))
    off = next((own - time for time, own in pairs if own is not None), 0.0)
    times = []
    for time, own in pairs:
        off = off if own is None else own - time
        times.append(time + off if own is None else own)
    return times


def rises(times: Sequence[float]) -> bool:
    return all(earlier <= later for earlier, later in pairwise(times))


def from_local(readings: Sequence[float], zone: tzinfo) -> list[float]:
    """Instants for a wall clock's readings, which are given in stored order and as if in UTC.

    An hour comes twice when clocks go back, and only a step back among the readings tells the
    second from the first.
    """
    instants: list[float] = []
    for reading in readings:
        local = datetime.fromtimestamp(reading, UTC).replace(tzinfo=zone)
        instant = local.timestamp()
        if instants and _OVERTAKING_SECONDS < instants[-1] - instant <= _HOUR:
            instant = max(instant, local.replace(fold=1).timestamp())
        instants.append(instant)
    return instants


class KeptOrders:
    """Those of the sessions that were read last, within a bound on their events."""

    def __init__(self) -> None:
        # An order that is over the bound is kept too, alone: it costs the most to read again.
        self._orders: FIFOCache[SessionRef, tuple[object, EventOrder]] = FIFOCache(
            _MOST_KEPT_EVENTS, getsizeof=lambda kept: min(len(kept[1].ids), _MOST_KEPT_EVENTS)
        )
        self._lock = threading.Lock()

    def get(self, ref: SessionRef) -> tuple[object, EventOrder] | None:
        with self._lock:
            return self._orders.get(ref)

    def keep(self, ref: SessionRef, mark: object, order: EventOrder) -> None:
        """`mark` tells how the session stood just before its order was read."""
        with self._lock:
            self._orders.pop(ref, None)
            if order.ids:
                self._orders[ref] = mark, order
