"""The runs in progress. It reads the notes that the plugin's hooks take, one thread at a time."""

import random
import time
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from cachetools import LRUCache
from google.adk.agents import RunConfig
from google.adk.events import Event
from google.adk.sessions import Session
from opentelemetry.trace import INVALID_SPAN, Span

from adk_inspect.common.keys import user_hash
from adk_inspect.recorder.live import FollowedSession, OpenRun, Stored, Task
from adk_inspect.recorder.writer import Writer
from adk_inspect.runs import logger
from adk_inspect.runs.run import Raised, RunIdentity, RunRecord, Speaker
from adk_inspect.runs.schema import MENDS
from adk_inspect.runs.settings import AppRules

_MAX_OPEN_RUNS = 10_000
_MAX_EVICTED_RUNS = 1000
_MAX_SESSIONS = 2000
_CANCELLED_SECONDS = 1.0  # ADK has said that it is cancelled, and may yet close it.

Origin = tuple[str | None, Span, Task | None, RunConfig | None]
"""The parent's invocation id, and the span, task and settings with which a run started."""


class Settings(NamedTuple):
    agent_version: str
    apps: Mapping[str, AppRules]
    other_apps: AppRules
    key: bytes | None
    evict_after: float


class Tracker:
    """A method that reads a note takes the invocation's id first."""

    def __init__(self, writer: Writer, settings: Settings) -> None:
        self._writer, self._settings = writer, settings
        self._ids = random.Random()  # noqa: S311 - ids need only be unique, and this is no system call
        self._strangers: set[str] = set()
        self.runs: dict[str, OpenRun] = {}
        self._evicted: dict[str, OpenRun] = {}
        """The latest, without their steps, in case they were only slow."""
        self._sessions: LRUCache[tuple[str, str, str], FollowedSession] = LRUCache(_MAX_SESSIONS)
        """Those between two runs. A run takes its own out, so runs that overlap share nothing."""

    def message(self, invocation: str, at: float, stored: Stored, origin: Origin) -> OpenRun:
        if invocation in self.runs:  # It was cancelled, and is now resumed.
            self._evict(invocation)
        self._evicted.pop(invocation, None)
        return self._start(invocation, at, stored, origin, whole=True)

    def begin(self, invocation: str, at: float, stored: Stored, origin: Origin) -> None:
        open_run = self._revive(invocation)
        if open_run is None or open_run.begun:  # A resume need not bring a message.
            open_run = self.message(invocation, at, stored, origin)
            open_run.resume()
        open_run.begun = True
        open_run.catch_up(stored)

    def request(self, invocation: str, asked: tuple[str, str | None, Collection[str]]) -> None:
        if open_run := self._known(invocation):
            agent, model, tools = asked
            open_run.session.runs.ledger.offer(tools)
            open_run.run.models[agent], open_run.offered_tools[agent] = model, tools

    def call_started(self, invocation: str, at: float, call_id: str | None) -> None:
        if open_run := self._known(invocation):
            open_run.call_starts[call_id] = at

    def call_ended(self, invocation: str, at: float, call_id: str | None) -> None:
        if (open_run := self._known(invocation)) and call_id in open_run.call_starts:
            open_run.run.durations[call_id] = at - open_run.call_starts.pop(call_id)

    def event(self, invocation: str, at: float, stored: Stored, event: Event | None) -> None:
        """A partial event is None: only a sign of life."""
        open_run = self.runs.get(invocation) or self._revive(invocation)
        if open_run is None:  # It was evicted, and since forgotten.
            origin = None, INVALID_SPAN, None, None
            open_run = self._start(invocation, at, stored, origin, whole=False)
        open_run.touch()
        if event:
            open_run.see(event, at, stored)
            self._submit_ended(open_run)

    def exception(
        self,
        invocation: str,
        at: float,
        stored: Stored,
        speaker: Speaker,
        call: tuple[str | None, str] | None,
        raised: Raised | None,
    ) -> None:
        """With no `call` it is a model's. Without `raised` nothing failed: it was stopped."""
        if open_run := self._revive(invocation):
            open_run.touch()
            open_run.catch_up(stored)
            if raised is None:
                open_run.run.end(at)
            elif call is None:
                open_run.run.model_raised(at, speaker, raised.code)
            else:
                self.call_ended(invocation, at, call[0])
                open_run.run.tool_raised(at, speaker, *call, raised)

    def finish(self, invocation: str, at: float, stored: Stored, failure_class: str | None) -> None:
        if open_run := self.runs.pop(invocation, None) or self._evicted.pop(invocation, None):
            try:
                open_run.catch_up(stored)
                open_run.run.end(at, failure_class)
            finally:
                self._submit(open_run, unfinished=False)
            if not open_run.run.is_child:
                open_run.session.runs.ledger.forget()
                self._sessions[_key(stored[0])] = open_run.session

    def evict_silent(self) -> None:
        now = time.monotonic()
        for invocation, open_run in list(self.runs.items()):
            patience = (
                _CANCELLED_SECONDS if open_run.run.is_cancelled else self._settings.evict_after
            )
            if now - open_run.last_active >= patience:
                self._evict(invocation)

    def write_open(self, chosen: Callable[[OpenRun], bool]) -> None:
        for open_run in filter(chosen, self.runs.values()):
            self._write_unfinished(open_run)

    def _start(
        self, invocation: str, at: float, stored: Stored, origin: Origin, *, whole: bool
    ) -> OpenRun:
        (parent_id, span, task, config), session, settings = origin, stored[0], self._settings
        parent = self._known(parent_id or "")
        app = settings.apps.get(
            parent.run.identity.app if parent else session.app_name, settings.other_apps
        )
        if settings.apps and app is settings.other_apps and session.app_name not in self._strangers:
            self._strangers.add(session.app_name)
            logger.warning("%r is not under [apps], so only general rules apply.", session.app_name)
        followed = self._sessions.pop(_key(session), None)
        if followed is None or not followed.catch_up(stored):
            # AgentTool runs its agent in an empty session, and a runner may load only recent
            # events. Either agent may then tell of writes that are not to be seen here.
            blind = bool(parent_id or (config and config.get_session_config))
            followed = FollowedSession(app.rules, blind=blind)
            followed.catch_up(stored)
        followed.runs.watch_others()
        identity, caller = self._identify(invocation, session, span), parent.run if parent else None

        def begin(open_run: OpenRun, started_at: float) -> RunRecord:
            own = identity._replace(run_id=f"{self._ids.getrandbits(128):032x}")
            check = app.name_check(open_run.values.teach)
            return RunRecord(own, started_at, followed.runs, check, open_run.has_tool, caller)

        open_run = OpenRun(followed, begin, at, task, whole=whole)
        self._admit(invocation, open_run)
        return open_run

    def _admit(self, invocation: str, open_run: OpenRun) -> None:
        if len(self.runs) >= _MAX_OPEN_RUNS:
            self._evict(next(iter(self.runs)))
        self.runs[invocation] = open_run

    def _known(self, invocation: str) -> OpenRun | None:
        return self.runs.get(invocation) or self._evicted.get(invocation)

    def _revive(self, invocation: str) -> OpenRun | None:
        """The open run, brought back first if it was evicted."""
        if open_run := self._evicted.pop(invocation, None):
            open_run.last_active = time.monotonic()
            self._admit(invocation, open_run)
        return self.runs.get(invocation)

    def _identify(self, invocation: str, session: Session, span: Span) -> RunIdentity:
        traced = span.get_span_context()
        return RunIdentity(
            run_id="",
            invocation_id=invocation,
            session_id=session.id,
            app=session.app_name,
            user_hash=user_hash(self._settings.key, session.app_name, session.user_id),
            agent_version=self._settings.agent_version,
            source="recorder",
            trace_id=f"{traced.trace_id:032x}" if traced.is_valid else None,
            key=self._settings.key,
        )

    def _evict(self, invocation: str) -> None:
        open_run = self._evicted[invocation] = self.runs.pop(invocation)
        self._write_unfinished(open_run)
        if len(self._evicted) > _MAX_EVICTED_RUNS:
            del self._evicted[next(iter(self._evicted))]

    def _write_unfinished(self, open_run: OpenRun) -> None:
        if not open_run.written:
            open_run.written = True
            self._submit(open_run, unfinished=True)

    def _submit(self, open_run: OpenRun, *, unfinished: bool) -> None:
        self._submit_ended(open_run)
        for rows in open_run.run.rows(unfinished=unfinished):
            self._writer.submit(rows)
        for mend in open_run.run.mends():
            self._writer.submit_row(MENDS, mend)

    def _submit_ended(self, open_run: OpenRun) -> None:
        while open_run.ended:
            for rows in open_run.ended.pop(0).rows():
                self._writer.submit(rows)


def _key(session: Session) -> tuple[str, str, str]:
    return session.app_name, session.user_id, session.id
