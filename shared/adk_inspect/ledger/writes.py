"""The calls that changed something or tried to, each with the words before and after it."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from adk_inspect.adk.events import ASKS_A_PERSON
from adk_inspect.ledger.arguments import same_subject
from adk_inspect.ledger.entries import CallEntry, EventEntry
from adk_inspect.ledger.findings import LOOP_REPEATS

MOST_WRITES = 50


class Write(NamedTuple):
    call: CallEntry
    times: int  # more than one for a loop, of which `call` is the last
    asked: Sequence[EventEntry]  # the customer's last two messages before it, the last first
    answer: EventEntry | None
    is_done_later: bool  # it did not succeed, and a later call for the same record did


def writes_in(entries: Sequence[EventEntry]) -> tuple[list[Write], int]:
    """The newest, oldest first, and how many calls there were before those."""
    alike: dict[object, list[CallEntry]] = {}
    for entry in entries:
        for call in entry.all_calls:
            if call.effect in ("write", "unknown") and call.tool not in ASKS_A_PERSON:
                likeness = call if call.likeness is None else call.likeness
                alike.setdefault((entry.run, likeness, call.status), []).append(call)
    counted = [
        pair
        for calls in alike.values()
        for pair in (
            [(calls[-1], len(calls))] if len(calls) >= LOOP_REPEATS else [(c, 1) for c in calls]
        )
    ]
    counted.sort(key=lambda pair: pair[0].event.index)
    newest = counted[-MOST_WRITES:]
    calls = [call for call, _ in newest]
    writes = [_write(call, times, entries, calls) for call, times in newest]
    return writes, sum(times for _, times in counted[:-MOST_WRITES])


def _write(
    call: CallEntry, times: int, entries: Sequence[EventEntry], others: list[CallEntry]
) -> Write:
    made, ended, turn = call.event.index, (call.result or call).event.index, call.event.run.turn
    before = (entries[index] for index in range(made, -1, -1))
    asked = (e for e in before if e.by_customer and e.kind == "message" and e.has_text)
    after = (e for run in turn.runs for e in run.entries if ended <= e.index < len(entries))
    is_done_later = call.status != "ok" and any(
        other.event.index > made
        and (other.tool, other.status) == (call.tool, "ok")
        and same_subject(call.subject, other.subject)
        for other in others
    )
    answer = next((e for e in after if e.kind == "final" and e.has_text), None)
    return Write(call, times, [*islice(asked, 2)], answer, is_done_later)
