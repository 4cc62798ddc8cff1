"""The ADK plugin. Its hooks only take notes, so that a run waits for nothing.

One thread reads the notes of many runs together, which costs a fraction of reading each where ADK
has just emptied the processor's caches. It also evicts silent runs. Another writes the rows.
"""

import asyncio
import atexit
import os
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from multiprocessing.util import Finalize, register_after_fork
from pathlib import Path
from typing import Any

from google.adk.agents.callback_context import CallbackContext
from google.adk.agents.invocation_context import InvocationContext
from google.adk.events import Event
from google.adk.models import LlmRequest
from google.adk.platform.time import get_time
from google.adk.plugins import BasePlugin
from google.adk.tools import BaseTool, ToolContext
from google.genai import types
from opentelemetry import trace

from adk_inspect.adk.events import ABORTED
from adk_inspect.common.keys import user_hash
from adk_inspect.config import load_config
from adk_inspect.config.addresses import run_store
from adk_inspect.ledger.effects import Effect
from adk_inspect.ledger.rules import Rules
from adk_inspect.recorder.arguments import check_limits, rules_given
from adk_inspect.recorder.endings import Termination, pauses_between_requests
from adk_inspect.recorder.live import OpenRun
from adk_inspect.recorder.tracker import Settings, Tracker
from adk_inspect.recorder.writer import Writer, start_thread
from adk_inspect.runs import logger, names
from adk_inspect.runs.run import Raised, Speaker
from adk_inspect.runs.schema import SCORES
from adk_inspect.runs.scores import score_row
from adk_inspect.runs.settings import AppRules
from adk_inspect.runs.sinks import hashing_key, open_sink
from adk_inspect.tool_errors import ToolErrorRule

_READ_SECONDS = 1.0
_CLOSE_SECONDS = 3.0  # ADK gives a plugin five, and raises after that.
_WAIT_SECONDS = 2.0

_State = tuple[str | os.PathLike[str], Settings, int, float | None]
_recorders: "weakref.WeakSet[InvocationRecorder]" = weakref.WeakSet()


class InvocationRecorder(BasePlugin):
    """Records a summary row and step rows for every run, with no conversation text.

    Args:
        store: A folder, or `bigquery://PROJECT/DATASET`. With `config`, its `dashboards.store`.
        agent_version: The release to compare with others, such as a tag or a commit.
        config: The configuration file, from which it takes every rule. Without one, the next five
            arguments stand for the settings of the same names.
        tool_errors: When a tool's result counts as a failure.
        effects: By a tool's name, `write`, `read`, `handoff` or `unknown`. Others are guessed.
        languages: The languages of the agent's error codes, besides English.
        claim_phrases: How the agent says that something was done, in another language.
        admission_phrases: How it admits a failure.
        max_queued_rows: While the store is down, runs past this many rows are dropped.
        evict_after: Seconds of silence after which an open run is written as cancelled.
        wait: The most seconds that the end of a run waits for its rows to be written. By default
            that is 2 where the platform stops the CPU between requests, and otherwise 0.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        agent_version: str = names.UNVERSIONED,
        *,
        config: str | os.PathLike[str] | None = None,
        tool_errors: ToolErrorRule = ToolErrorRule(),  # noqa: B008  # It is frozen.
        effects: Mapping[str, Effect] | None = None,
        languages: Sequence[str] = ("en",),
        claim_phrases: Sequence[str] = (),
        admission_phrases: Sequence[str] = (),
        max_queued_rows: int = 50_000,
        evict_after: float = 900.0,
        wait: float | None = None,
    ) -> None:
        check_limits(max_queued_rows, evict_after, wait)
        given = rules_given(tool_errors, effects, languages, claim_phrases, admission_phrases)
        apps = {}
        if config is not None:
            if given != AppRules():
                raise ValueError("With config, set the rules in that file, and not as arguments.")
            loaded = load_config(Path(config))
            store = store or loaded.run_store
            apps = {name: AppRules.of(loaded, name) for name in loaded.apps}
            given = AppRules(Rules(loaded.tool_errors.rule), redaction=loaded.redaction)
        if not store:
            raise ValueError("Give a store, or a config that has `store` under [dashboards].")
        location, version = run_store(store), names.version(agent_version)
        settings = Settings(version, apps, given, None, evict_after)
        self.__setstate__(
            (location if isinstance(location, Path) else store, settings, max_queued_rows, wait)
        )

    # Deploying to Agent Engine copies and pickles an app. Only the settings should travel.

    def __getstate__(self) -> _State:
        return self._store, self._settings._replace(key=None), self._max_rows, self._wait

    def __setstate__(self, state: _State) -> None:
        super().__init__(name="adk_inspect_recorder")
        self._store, settings, self._max_rows, self._wait = state
        self._settings = settings._replace(key=hashing_key(self._store))
        self._reset()
        _recorders.add(self)
        _termination.watch()

    def score(
        self,
        session_id: str,
        name: str,
        value: float,
        *,
        app: str | None = None,
        user_id: str | None = None,
    ) -> None:
        """Record a rating or a judge's score of a conversation. Higher is better.

        It replaces the conversation's earlier score of that name, and waits as a run's end does.
        `app` is by default the one that this recorder has served, if that is only one. `user_id`
        is needed only where different users' sessions share an id.
        """
        if app is not None and not isinstance(app, str):
            raise ValueError("A score's app must be its name, as in app=app.name.")
        if user_id is not None and not isinstance(user_id, str):
            raise ValueError("A score's user_id must be a string, as ADK has it.")
        apps = [*self._apps]
        if app and self._settings.apps and app not in (*self._settings.apps, *apps):
            raise ValueError("A score's app must be one of those under [apps].")
        app = app or (apps[0] if len(apps) == 1 else None)
        if user_id and not app:
            raise ValueError("A score with a user_id also needs its app.")
        user = user_hash(self._settings.key, app, user_id) if app and user_id else None
        at = datetime.fromtimestamp(get_time(), UTC)
        self._writer.submit_row(SCORES, score_row(app, session_id, user, name, value, at))
        if seconds := self._patience:
            self._writer.flush(seconds, once=True)

    async def on_user_message_callback(
        self, *, invocation_context: InvocationContext, user_message: types.Content
    ) -> None:
        self._note_start(Tracker.message, invocation_context)

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> None:
        self._note_start(Tracker.begin, invocation_context)

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        context = callback_context
        try:
            asked = context.agent_name, llm_request.model, llm_request.tools_dict
            self._notes.append((Tracker.request, context.invocation_id, asked))
        except Exception as error:
            self._fault(error)

    async def on_model_error_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest, error: Exception
    ) -> None:
        self._note_exception(callback_context, None, error)

    async def on_event_callback(
        self, *, invocation_context: InvocationContext, event: Event
    ) -> None:
        self._note(Tracker.event, invocation_context, None if event.partial else event)
        if event.error_code == ABORTED:  # no later hook tells of a cancelled run
            await self._wait_for_rows(invocation_context)

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> None:
        self._note_call(Tracker.call_started, tool_context)

    async def after_tool_callback(
        self,
        *,
        tool: BaseTool,
        tool_args: dict[str, Any],
        tool_context: ToolContext,
        result: dict[str, Any],
    ) -> None:
        self._note_call(Tracker.call_ended, tool_context)

    async def on_tool_error_callback(
        self,
        *,
        tool: BaseTool,
        tool_args: dict[str, Any],
        tool_context: ToolContext,
        error: Exception,
    ) -> None:
        self._note_exception(tool_context, tool, error)

    async def after_run_callback(self, *, invocation_context: InvocationContext) -> None:
        await self._end(invocation_context, None)

    async def on_run_error_callback(
        self, *, invocation_context: InvocationContext, error: Exception
    ) -> None:
        await self._end(invocation_context, type(error).__name__)

    async def close(self) -> None:
        """Tries once more to write. The recorder stays usable: runners may share it."""
        await self._write_within(_CLOSE_SECONDS)

    def flush(self, timeout: float = _CLOSE_SECONDS) -> bool:
        """Write the runs that have ended or stopped. False if the store did not take them in time.

        A run that the calling task left open is written as it stands. If it goes on to finish,
        its final row replaces that one.
        """
        try:
            caller = asyncio.current_task()
        except RuntimeError:  # This thread has no event loop.
            caller = None
        return self._write(lambda run: run.has_stopped(caller), timeout, once=False)

    @property
    def _patience(self) -> float:
        """How long to wait for the store, because there may be no later."""
        if _termination.has_begun:
            return _CLOSE_SECONDS
        may_be_stopped = pauses_between_requests() or not _termination.is_watched
        return _WAIT_SECONDS * may_be_stopped if self._wait is None else self._wait

    async def _end(self, context: InvocationContext, failure_class: str | None) -> None:
        self._note(Tracker.finish, context, failure_class)
        await self._wait_for_rows(context)

    async def _wait_for_rows(self, context: InvocationContext) -> None:
        if (seconds := self._patience) and not _parent_of(context):
            await self._write_within(seconds)

    async def _write_within(self, seconds: float) -> None:
        caller = asyncio.current_task()
        writing = asyncio.to_thread(self._write, lambda run: run.has_stopped(caller), seconds)
        # Reading the notes can take time too, and an exiting interpreter starts no thread.
        with suppress(TimeoutError, RuntimeError):
            await asyncio.wait_for(writing, seconds)

    def _write(
        self, chosen: Callable[[OpenRun], bool], seconds: float, *, once: bool = True
    ) -> bool:
        self._submit_open(chosen)
        if not (written := self._writer.flush(seconds, once=once)):
            logger.warning("%s are still unwritten.", self._writer.unwritten)
        return written

    def _submit_open(self, chosen: Callable[[OpenRun], bool]) -> None:
        with self._lock:
            self._read_notes()
            stopped = set(filter(chosen, self._tracker.runs.values()))
            self._read_notes()  # A task that has just ended left its closing note first.
            self._guarded(Tracker.write_open, stopped.__contains__)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._notes: deque[tuple[Any, ...]] = deque()
        self._reading = False
        self._apps: dict[str, None] = {}
        self._writer = Writer(open_sink(self._store), self._settings.agent_version, self._max_rows)
        self._tracker = Tracker(self._writer, self._settings)

    def _note_start(self, read: Callable[..., object], context: InvocationContext) -> None:
        try:
            self._apps[context.session.app_name] = None
            parent = _parent_of(context)
            origin = parent, trace.get_current_span(), asyncio.current_task(), context.run_config
            self._note(read, context, origin)
        except Exception as error:
            self._fault(error)

    def _note_call(self, read: Callable[..., object], context: ToolContext) -> None:
        try:
            self._notes.append((read, context.invocation_id, get_time(), context.function_call_id))
        except Exception as error:
            self._fault(error)

    def _note_exception(
        self, context: ToolContext, tool: BaseTool | None, raised: Exception
    ) -> None:
        try:
            # ADK also reports a call that was only stopped, with what is no `Exception`.
            told = _told(raised) if isinstance(raised, Exception) else None
            speaker = Speaker(context.agent_name, context.branch)
            call = (context.function_call_id, tool.name) if tool else None
            self._note(Tracker.exception, context, speaker, call, told)
        except Exception as error:
            self._fault(error)

    def _note(
        self, read: Callable[..., object], context: InvocationContext | ToolContext, *more: object
    ) -> None:
        try:
            session = context.session
            stored = session, len(session.events)
            self._notes.append((read, context.invocation_id, get_time(), stored, *more))
            if not self._reading:
                self._reading = True
                _termination.watch()
                if not start_thread(self._keep_reading, "adk-inspect-reader"):
                    self._reading = False
        except Exception as error:
            self._fault(error)

    def _fault(self, error: Exception) -> None:
        """An exception in a plugin fails the customer's run, so each one ends here."""
        # Only the class is logged: the message may quote the conversation.
        logger.warning("The recorder met a %s, and skipped a step.", type(error).__name__)
        self._writer.count_loss([names.UNKNOWN, *self._apps][-1], "hook_errors")

    def _read_notes(self) -> None:
        for _ in range(len(self._notes)):
            self._guarded(*self._notes.popleft())

    def _guarded(self, read: Callable[..., object], *note: object) -> None:
        try:
            read(self._tracker, *note)
        except Exception as error:
            self._fault(error)

    def _keep_reading(self) -> None:
        """Not on the writer's thread, which may hang: notes hold content, and must not pile up."""
        while True:
            time.sleep(_READ_SECONDS)
            with self._lock:
                self._read_notes()
                self._guarded(Tracker.evict_silent)
                if not self._tracker.runs:
                    # Hooks take no lock. One that still saw True has left its note by now.
                    self._reading = False
                    if not self._notes:
                        return
                    self._reading = True


def _told(error: Exception) -> Raised:
    """With the code that ADK gives an exception's event, if no callback handles it."""
    status = getattr(error, "status", None)
    code = status if isinstance(status, str) else type(error).__name__
    return Raised(code, f"{code}: {error}")


def _parent_of(context: InvocationContext) -> str | None:
    """AgentTool sets this private attribute. Reading it by name costs more than a hook."""
    return (context.__pydantic_private__ or {}).get("_parent_invocation_id")


@atexit.register
def _flush_all() -> None:
    for recorder in list(_recorders):
        recorder._write(lambda _: True, _CLOSE_SECONDS, once=False)


_termination = Termination(_flush_all, _CLOSE_SECONDS + 0.5)


def _reset_all() -> None:
    """A forked child has none of its parent's threads, and must not write its parent's runs."""
    for recorder in list(_recorders):
        recorder._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)
# A worker that `multiprocessing` forks ends without `atexit`.
register_after_fork(_flush_all, lambda flush: Finalize(None, flush, exitpriority=0))
