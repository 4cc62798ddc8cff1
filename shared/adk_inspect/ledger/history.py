"""Which events were undone by a rewind or folded into a summary."""

from collections.abc import Mapping, Sequence
from math import inf

from adk_inspect.adk.events import Compaction
from adk_inspect.ledger.entries import EventEntry


def mark_rewound(notes: Sequence[EventEntry], rewinds: Mapping[int, str]) -> None:
    """`rewinds` has the invocation that the event at each index goes back to."""
    first = {note.invocation: note.index for note in reversed(notes)} if rewinds else {}
    undo_from = inf
    for note in reversed(notes) if rewinds else ():
        if note.index >= undo_from:
            note.rewound = True
        elif target := rewinds.get(note.index):
            undo_from = first.get(target, inf)  # like ADK, ignore a target that is nowhere


def mark_compacted(notes: Sequence[EventEntry], summaries: Mapping[int, Compaction]) -> None:
    """`summaries` has the times that the event at each index covers."""
    spans: list[Compaction] = []
    for note in reversed(notes) if summaries else ():
        if (span := summaries.get(note.index)) is not None:
            spans = spans if note.rewound else [*spans[-100:], span]
        elif spans and note.at is not None:
            spans = [span for span in spans if span.start <= note.at]
            note.compacted = any(note.at <= span.end for span in spans)
