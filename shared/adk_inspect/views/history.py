"""Which events were undone by a rewind or folded into a summary."""

from collections.abc import Sequence
from typing import NamedTuple

from adk_inspect.stores.events import Compaction, Event

_MOST_CARRIED = 8


class Later(NamedTuple):
    """What newer pages say about the older ones. It travels in the cursor."""

    undoing: str | None = None  # the invocation that a rewind reaches back to
    summarised: Sequence[Sequence[float]] = ()


class History:
    def __init__(self, events: Sequence[Event], later: Later, *, from_start: bool) -> None:
        """`events` are in time order, and `later` tells of all that follows them."""
        first: dict[str | None, int] = {}
        for index, event in enumerate(events):
            first.setdefault(event.invocation_id, index)
        self.rewound: set[Event] = set()
        self.compacted: set[Event] = set()
        self._before: dict[Event, tuple[str | None, tuple[Compaction, ...]]] = {}

        def reach(target: str | None) -> int:
            # Like ADK, ignore a rewind whose target is nowhere in the session.
            return first.get(target, len(events) if from_start else -1) if target else len(events)

        undoing, undo_from = later.undoing, reach(later.undoing)
        spans = tuple(Compaction(*span) for span in later.summarised)
        for index in range(len(events) - 1, -1, -1):
            event = events[index]
            if index >= undo_from:
                self.rewound.add(event)
            elif event.rewind_before:
                undoing, undo_from = event.rewind_before, reach(event.rewind_before)
            elif event.compaction:
                spans = (*spans, event.compaction)[-_MOST_CARRIED:]
            if spans and event.at is not None and not event.compaction:
                spans = tuple(span for span in spans if span.start <= event.at)
                if any(event.at <= span.end for span in spans):
                    self.compacted.add(event)
            if spans or index > undo_from:
                self._before[event] = (undoing if index > undo_from else None, spans)

    def before(self, event: Event) -> Later:
        """What the page that comes before `event` needs to know."""
        return Later(*self._before.get(event, (None, ())))
