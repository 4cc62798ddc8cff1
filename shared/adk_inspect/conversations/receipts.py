"""The evidence for each write: its arguments, its result, and where each of its ids came from.

One pass from the newest event back meets a write before the lookups that led to it. What is kept
of an event has been masked and shortened, so a long session takes no more memory than a short one.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from adk_inspect.adk.events import ASKS_A_PERSON, Event
from adk_inspect.conversations import records
from adk_inspect.conversations.records import Path, Sighting, essentials
from adk_inspect.ledger.arguments import plain_id
from adk_inspect.ledger.entries import CallEntry, EventEntry, ResultEntry
from adk_inspect.ledger.writes import Write
from adk_inspect.redaction.redactor import Redactor
from adk_inspect.redaction.shown import NO_VALUES, brief
from adk_inspect.views.receipts import InputView, Origin, WriteView

_MOST_INPUTS, _LONGEST_MESSAGE, _BARE_CONSENT = 20, 400, 80
_NEW_AND_OLD = (("new_", ""), ("new", ""), ("new", "old"), ("new", "current"))


class _Input:
    def __init__(self, view: InputView, key: str, things: frozenset[str]) -> None:
        self.view, self.key, self.things, self.rank = view, key, things, (0, True)


class Receipts:
    def __init__(self, writes: list[Write], configured: Iterable[str], redactor: Redactor) -> None:
        """`configured` are the tools whose effect is not guessed."""
        self._writes, self._redactor, known = writes, redactor, set(configured)
        self._views = {w.call: self._outline(w, w.call.tool not in known) for w in writes}
        self._inputs: dict[str, list[_Input]] = {}  # by id, those of the writes met so far
        self._changed: set[str] = set()

    def read(
        self,
        newest_first: Iterable[tuple[Event, EventEntry]],
        state: Mapping[str, Any],
        user: str,
    ) -> list[WriteView]:
        said = {entry for write in self._writes for entry in (*write.asked, write.answer)}
        texts = {}
        for event, entry in newest_first if self._writes else ():
            if entry in said:
                texts[entry] = self._redactor.excerpt(event.text, _LONGEST_MESSAGE)
            if not event.partial:
                self._read(event, entry)
        # What no event set was there from the start, unless another session shares it.
        unchanged = {key: value for key, value in state.items() if key not in self._changed}
        own = {key: value for key, value in unchanged.items() if ":" not in key}
        self._trace(records.in_data(self._inputs, own), "state", None)
        shared = [Sighting(plain_id(user)), *records.in_data(self._inputs, unchanged)]
        self._trace(shared, "state", None, unless_found=True)
        for write in self._writes:
            view = self._views[write.call]
            view.asked, before, *_ = (*map(texts.get, write.asked), None, None)
            view.asked_before = before if len(view.asked or "") <= _BARE_CONSENT else None
            view.answer = texts.get(write.answer) if write.answer else None
        return [*self._views.values()]

    def _outline(self, write: Write, is_guessed: bool) -> WriteView:
        call, shown_id = write.call, self._redactor.id
        return WriteView(
            tool=self._redactor.name(call.tool),
            status=call.status,
            effect=call.effect,
            event_id=shown_id(call.event.id),
            result_event_id=shown_id(call.result.event.id) if call.result else None,
            guessed=is_guessed,
            rewound=call.event.rewound,
            times=write.times,
            done_later=write.is_done_later,
            asked_event_id=shown_id(write.asked[0].id) if write.asked else None,
            answer_event_id=shown_id(write.answer.id) if write.answer else None,
            args=NO_VALUES,
            result=NO_VALUES,
        )

    def _read(self, event: Event, entry: EventEntry) -> None:
        """Within one event, results and changes of state follow calls."""
        if event.state_delta:
            self._changed.update(event.state_delta)
            if self._inputs:
                self._trace(records.in_data(self._inputs, dict(event.state_delta)), "state", entry)
        for call, args, result, response in _exchanges(event, entry):
            if result:
                self._read_result(result, response)
            if call and call in self._views:
                self._read_call(call, args)
        if self._inputs and event.is_question and event.text:
            self._trace(records.in_speech(self._inputs, event.text), "customer", entry)

    def _read_call(self, call: CallEntry, args: object) -> None:
        redactor, view = self._redactor, self._views[call]
        view.args = brief(redactor.args(call.tool, args), with_hidden=True)
        found = [*islice(records.ids_among(args), _MOST_INPUTS)]
        for (path, value), replaces in zip(found, _replaced([p for p, _ in found]), strict=True):
            shown = redactor.argument(call.tool, path, value)
            view.inputs.append(InputView(path=redactor.path(path), value=shown, replaces=replaces))
            each = _Input(view.inputs[-1], path[-1], call.action.things)
            self._inputs.setdefault(plain_id(value), []).append(each)

    def _read_result(self, result: ResultEntry, response: object) -> None:
        call = result.call
        if call and call.result is result and (view := self._views.get(call)):
            outcome = essentials(response, 4, 1 if result.verdict == "ok" else 3)
            view.result = brief(self._redactor.result(result.tool, outcome))
        if not self._inputs or result.verdict != "ok":
            return
        given = {value for _, ids in (call.subject if call else ()) for value in ids}
        seen = [*records.in_data(self._inputs, response, result.tool, given)]
        origin: Origin = "customer" if result.tool in ASKS_A_PERSON else "lookup"
        # An id that a lookup was given, and only hands back, did not come from that lookup.
        self._trace((s for s in seen if s.id not in given), origin, result.event)
        for sighting in seen:
            for each in self._inputs[sighting.id]:
                # An account and a bill can have one number, and `close_account` says which it is.
                rank = sighting.rank, not each.things.isdisjoint(sighting.nouns or ())
                if rank > each.rank and sighting.could_be(each.key):
                    each.rank = rank
                    self._describe(each, sighting, result)

    def _describe(self, each: _Input, sighting: Sighting, result: ResultEntry) -> None:
        redactor, view = self._redactor, each.view
        view.lookup = redactor.name(result.tool)
        view.lookup_event_id = redactor.id(result.event.id)
        if view.value is None or sighting.record is None:
            return
        path, values = sighting.record
        record = redactor.record(result.tool, path, essentials(values, 2))
        if record and sighting.parent and not records.name_of(sighting.record).values:
            # A variant has only its options. What it is, its product says.
            name = redactor.record(result.tool, *records.name_of(sighting.parent))
            record.update((key, text) for key, text in name.items() if "[" not in str(text))
        view.record = record or None

    def _trace(
        self,
        seen: Iterable[Sighting],
        origin: Origin,
        entry: EventEntry | None,
        *,
        unless_found: bool = False,
    ) -> None:
        for sighting in seen:
            for each in self._inputs.get(sighting.id, ()):
                is_open = not unless_found or each.view.origin == "none"
                if is_open and sighting.could_be(each.key):
                    each.view.origin = origin
                    each.view.event_id = self._redactor.id(entry.id) if entry else None


def _exchanges(
    event: Event, entry: EventEntry
) -> Iterator[tuple[CallEntry | None, Any, ResultEntry | None, Any]]:
    """The event's calls and results with their stored data, the last first."""
    if entry.work and event.step:
        yield None, None, entry.work.result, None if event.text else event.step.output
    remote = {(call.id, call.name): (call, result) for call, result in event.remote_calls or ()}
    for made in reversed(entry.remote_calls):
        call, result = remote[made.id, made.tool]
        yield made, call.args, result and made.result, result and result.response
    for result, returned in zip(event.results, entry.results, strict=True):
        yield None, None, returned, result.response
    for call, made in zip(event.calls, entry.calls, strict=True):
        yield made, call.args, None, None


def _replaced(paths: list[Path]) -> Iterator[int | None]:
    """For each of `new_item_ids`, the place of the one among `item_ids` that it stands for."""
    names = [".".join(path) for path in paths]
    for place, name in enumerate(names):
        olds = {name.replace(new, old) for new, old in _NEW_AND_OLD} - {name}
        places = [n for n, other in enumerate(names) if other.casefold() in map(str.casefold, olds)]
        is_paired = len(places) == names.count(name)
        yield places[names[:place].count(name)] if is_paired else None
