"""Pairs each tool call with its result: by call id, else by name and order."""

from adk_inspect.adk.events import Result
from adk_inspect.ledger.entries import CallEntry, EventEntry


class Pairing:
    def __init__(self) -> None:
        self._by_id: dict[tuple[str, str], list[CallEntry]] = {}
        self._by_name: dict[tuple[object, str | None, str], list[CallEntry]] = {}

    def open(self, call: CallEntry) -> None:
        event = call.event
        if call.id:
            # Some models reuse ids. Within one event they pair in order; a later event takes over.
            same = self._by_id.get((call.id, call.tool))
            if same and same[-1].event is event:
                same.append(call)
            else:
                self._by_id[call.id, call.tool] = [call]
        self._by_name.setdefault((event.run.turn, event.branch, call.tool), []).append(call)

    def named(self, call_id: str | None, tool: str) -> CallEntry | None:
        same = self._by_id.get((call_id or "", tool))
        return same[0] if same else None

    def keep_waiting(self) -> None:
        self._by_id = {key: same for key, same in self._by_id.items() if same[-1].waiting}
        self._by_name.clear()

    def close(self, event: EventEntry, result: Result) -> CallEntry | None:
        if result.id and (same := self._by_id.get((result.id, result.name))):
            return same.pop(0) if len(same) > 1 else same[0]
        open_calls = self._by_name.get((event.run.turn, event.branch, result.name))
        while open_calls and open_calls[0].result:
            open_calls.pop(0)
        if open_calls and not (result.id and open_calls[0].id):
            return open_calls.pop(0)
        return None
