"""All that one pass over a session gathers, and the memory that keeps it briefly."""

import threading
from collections.abc import Hashable, Iterable

from cachetools import TTLCache

from adk_inspect.adk.events import Event, Gap
from adk_inspect.config import Config
from adk_inspect.config.rules import rules_of
from adk_inspect.ledger.entries import EventEntry
from adk_inspect.ledger.findings import Finding, Judge
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.ledger.rules import Rules
from adk_inspect.ledger.speech import Speech
from adk_inspect.pipeline.heap import release_heap
from adk_inspect.redaction.learning import Learner
from adk_inspect.redaction.redactor import Knowledge
from adk_inspect.redaction.text import KnownValues

MAX_READ_WEIGHT = 512 * 2**20  # of one session, without the bytes of files
KEPT_SECONDS, KEPT_BYTES = 120, 32 * 2**20
_BYTES_PER_NOTE = 800  # of an event, a call or a result
_CALLS_PER_EVENT = 4  # with their results, on average


class Digest:
    """It is complete once made, so that requests can share it."""

    def __init__(
        self,
        events: Iterable[Event],
        rules: Rules,
        known: KnownValues,
        most: int,
        *,
        from_start: bool = True,
        to_end: bool = True,
    ) -> None:
        """Reads `events`, oldest first, until `most` of them or too many bytes have gone by."""
        learner = Learner(known, from_start=from_start)
        self.account, self.speech = Ledger(rules), Speech()
        self._notes: dict[Hashable, EventEntry] = {}
        self.is_cut, weight, calls = False, 0, 0
        for event in events:
            if (
                len(self._notes) == most
                or calls > most * _CALLS_PER_EVENT
                or weight > MAX_READ_WEIGHT
            ):
                self.is_cut = True
                break
            note = self._notes[tuple(event.position)] = self.account.add(event)
            learner.learn(event)
            self.speech.add(event, note)
            weight += event.weight_without_files
            calls += len(event.calls) + len(event.results)
            del event  # before the next, which may be as large, is read
        self.account.close(to_end=to_end and not self.is_cut)
        judge = Judge(blind=not from_start)
        self.findings: list[Finding] = [f for run in self.account.runs for f in judge.findings(run)]
        self.findings.sort(key=lambda finding: finding.events[-1].index)
        is_whole = learner.is_whole and not self.is_cut
        self.knowledge = Knowledge(known, _developers_names(self.account, known), is_whole)
        notes = self.account.notes
        lacks = {
            Gap.UNREAD_EVENTS: self.is_cut,
            Gap.UNREADABLE_EVENTS: any(note.kind == "unreadable" for note in notes),
            Gap.INNER_STEPS: any(call.is_agent for note in notes for call in note.calls),
        }
        self.gaps = tuple(gap for gap, is_so in lacks.items() if is_so)
        self.size = (len(notes) + calls) * _BYTES_PER_NOTE + 4 * self.speech.characters + known.size

    def note(self, event: Event) -> EventEntry | None:
        """None for an event that the pass did not reach."""
        note = self._notes.get(tuple(event.position))
        return note if note and note.id == event.id else None


def _developers_names(account: Ledger, known: KnownValues) -> set[str]:
    """A callback can answer for a made-up tool in any words, so one that only fails is suspect."""
    calls = [call for note in account.notes for call in note.calls]
    worked = {call.tool for call in calls if call.status in ("ok", "waiting", "declined")}
    doubtful = {call.tool for call in calls} - worked
    return account.developers_names - {tool for tool in doubtful if known.holds(tool)}


class Digests:
    """Each is kept with its session's revision, so a session that has changed is read again."""

    def __init__(self, config: Config) -> None:
        self.rules = {name: rules_of(config, app) for name, app in config.apps.items()}
        self._kept: TTLCache[Hashable, tuple[str, Digest]] = TTLCache(
            KEPT_BYTES, KEPT_SECONDS, getsizeof=lambda entry: entry[1].size
        )
        self._lock = threading.Lock()
        self._made = 0

    def get(self, key: Hashable, revision: str | None) -> Digest | None:
        # Notes refer to each other, so only the collector frees a digest, and it seldom runs.
        if self._made > KEPT_BYTES // 8:
            self._made = 0
            release_heap()
        with self._lock:
            self._kept.expire()
            entry = self._kept.get(key)
        return entry[1] if entry and entry[0] == revision else None

    def keep(self, key: Hashable, revision: str | None, digest: Digest) -> None:
        if revision is not None and digest.size <= KEPT_BYTES:
            with self._lock:
                self._kept[key] = revision, digest
        self._made += digest.size
