"""Which events a rewind undid, and which a summary stands for."""

from bisect import bisect_right
from operator import itemgetter

from adk_inspect.adk.events import Compaction, Event

_MOST_OVERLAPPING = 100  # summaries


class History:
    def __init__(self) -> None:
        self._starts: dict[str, int] = {}  # by invocation, the index of its first event
        self._undone: list[tuple[int, int]] = []  # ranges of indexes, in order
        self._summaries: list[tuple[int, Compaction]] = []

    def add(self, event: Event, index: int) -> None:
        self._starts.setdefault(event.invocation_id or "", index)
        if event.compaction:
            self._summaries.append((index, event.compaction))
        # Like ADK, ignore a target that is nowhere, and a rewind that is itself rewound.
        if event.rewind_before and (start := self._starts.get(event.rewind_before)) is not None:
            kept = bisect_right(self._undone, start - 1, key=itemgetter(1))
            self._undone[kept:] = [(start, index)]

    def forget(self, most: int) -> None:
        self._summaries = []
        while len(self._starts) > most:
            del self._starts[next(iter(self._starts))]

    def is_rewound(self, index: int) -> bool:
        place = bisect_right(self._undone, index, key=itemgetter(1))
        return any(start <= index for start, _ in self._undone[place : place + 1])

    def is_compacted(self, index: int, at: float | None) -> bool:
        place = bisect_right(self._summaries, index, key=itemgetter(0))
        return at is not None and any(
            start <= at <= end and not self.is_rewound(summary)
            for summary, (start, end) in self._summaries[place : place + _MOST_OVERLAPPING]
        )
