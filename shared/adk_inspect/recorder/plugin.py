"""The ADK plugin. Its hooks only take notes; a background thread does the writing."""

import asyncio
import atexit
import functools
import os
import threading
import time
import weakref
from collections.abc import Callable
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

from adk_inspect.recorder import logger, names
from adk_inspect.recorder.live import OpenRun
from adk_inspect.recorder.run import Run, RunIdentity
from adk_inspect.recorder.sinks import hashing_key, locate, open_sink
from adk_inspect.recorder.writer import Writer, start_thread
from adk_inspect.tool_errors import ToolErrorRule

_MAX_OPEN_RUNS = 10_000
_SWEEP_SECONDS = 1.0
_CLOSE_SECONDS = 3.0  # ADK gives a plugin five, and raises after that.

_recorders: "weakref.WeakSet[InvocationRecorder]" = weakref.WeakSet()


class InvocationRecorder(BasePlugin):
    """Records a summary row and step rows for every run, with no conversation text.

    Args:
        store: A folder, or `bigquery://PROJECT/DATASET`.
        agent_version: The release to compare with others, such as a tag or a commit.
        tool_errors: When a tool's result counts as a failure.
        max_queued_rows: While the store is down, runs past this many rows are dropped.
        evict_after: Seconds of silence after which an open run is written as cancelled.
    """

    def __init__(
        self,
        store: str | os.PathLike[str],
        agent_version: str = names.UNVERSIONED,
        *,
        tool_errors: ToolErrorRule = ToolErrorRule(),  # noqa: B008  # It is frozen.
        max_queued_rows: int = 50_000,
        evict_after: float = 900.0,
    ) -> None:
        super().__init__(name="adk_inspect_recorder")
        location = locate(store)
        self._store = location if isinstance(location, Path) else store
        self._agent_version = names.version(agent_version)
        self._tool_errors = tool_errors
        self._max_queued_rows = max_queued_rows
        self._evict_after = evict_after
        self._key = hashing_key(store)
        self._reset()
        _recorders.add(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # Deploying to Agent Engine copies and pickles an app. Only the settings should travel.
        rebuild = functools.partial(
            type(self),
            tool_errors=self._tool_errors,
            max_queued_rows=self._max_queued_rows,
            evict_after=self._evict_after,
        )
        return rebuild, (self._store, self._agent_version)

    async def on_user_message_callback(
        self, *, invocation_context: InvocationContext, user_message: types.Content
    ) -> None:
        self._guard(self._open, invocation_context)

    async def before_run_callback(self, *, invocation_context: InvocationContext) -> None:
        self._guard(self._begin, invocation_context)

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        self._guard(self._note_request, callback_context, llm_request)

    async def on_event_callback(
        self, *, invocation_context: InvocationContext, event: Event
    ) -> None:
        self._guard(self._note_event, invocation_context, event)

    async def on_tool_error_callback(
        self,
        *,
        tool: BaseTool,
        tool_args: dict[str, Any],
        tool_context: ToolContext,
        error: Exception,
    ) -> None:
        self._guard(self._note_tool_error, tool_context, tool, error)

    async def after_run_callback(self, *, invocation_context: InvocationContext) -> None:
        self._guard(self._finish, invocation_context, None)

    async def on_run_error_callback(
        self, *, invocation_context: InvocationContext, error: Exception
    ) -> None:
        self._guard(self._finish, invocation_context, error)

    async def close(self) -> None:
        """Flush. The recorder stays usable, since other runners may share it."""
        await asyncio.to_thread(self.flush)

    def flush(self, timeout: float = _CLOSE_SECONDS) -> bool:
        """Write every run, open ones as they stand. False if the store did not take them in time.

        If an open run goes on to finish, its final row replaces the one written here.
        """
        with self._lock:
            for open_run in self._runs.values():
                self._write_unfinished(open_run)
        written = self._writer.flush(timeout)
        if not written:
            logger.warning("Some runs are still unwritten after %g seconds.", timeout)
        return written

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._runs: dict[str, OpenRun] = {}
        self._sweeper: threading.Thread | None = None
        self._writer = Writer(
            open_sink(self._store), self._key, self._agent_version, self._max_queued_rows
        )

    def _guard(self, hook: Callable[..., object], context: Any, *args: object) -> None:
        """An exception in a plugin fails the customer's run, so none may leave."""
        try:
            with self._lock:
                hook(context, *args)
        except Exception as error:
            # Only the class is logged: the message may quote the conversation.
            logger.warning("The recorder met a %s, and skipped a step.", type(error).__name__)
            app = getattr(getattr(context, "session", None), "app_name", names.UNKNOWN)
            self._writer.count_loss(str(app), "hook_errors")

    def _open(self, context: InvocationContext) -> OpenRun:
        if context.invocation_id in self._runs:  # It was cancelled, and is now resumed.
            self._evict(context.invocation_id)
        elif len(self._runs) >= _MAX_OPEN_RUNS:
            self._evict(next(iter(self._runs)))
        run = Run(self._identify(context), get_time())
        open_run = OpenRun(run, context.session, self._tool_errors)
        self._runs[context.invocation_id] = open_run
        if self._sweeper is None:
            self._sweeper = start_thread(self._sweep, "adk-inspect-sweeper")
        return open_run

    def _identify(self, context: InvocationContext) -> RunIdentity:
        session = context.session
        session_id = session.id
        # AgentTool sets this, and runs its agent in a session that is thrown away.
        parent_id = getattr(context, "_parent_invocation_id", None)
        if parent := self._runs.get(parent_id or ""):
            parent_id, session_id = parent.run.identity.run_id, parent.run.identity.session_id
        span = trace.get_current_span().get_span_context()
        return RunIdentity(
            run_id=os.urandom(16).hex(),
            invocation_id=context.invocation_id,
            session_id=session_id,
            app=session.app_name,
            user_id=session.user_id,
            agent_version=self._agent_version,
            source="recorder",
            parent_run_id=parent_id,
            trace_id=f"{span.trace_id:032x}" if span.is_valid else None,
        )

    def _begin(self, context: InvocationContext) -> None:
        open_run = self._runs.get(context.invocation_id)
        if open_run is None or open_run.begun:  # A resume need not bring a message.
            open_run = self._open(context)
        open_run.begun = True

    def _note_request(self, context: CallbackContext, request: LlmRequest) -> None:
        if open_run := self._runs.get(context.invocation_id):
            open_run.offered_tools[context.agent_name] = request.tools_dict

    def _note_event(self, context: InvocationContext, event: Event) -> None:
        open_run = self._runs.get(context.invocation_id) or self._open(context)
        open_run.touch()
        if not event.partial:
            open_run.see(event, context.session, get_time())

    def _note_tool_error(self, context: ToolContext, tool: BaseTool, error: BaseException) -> None:
        if open_run := self._runs.get(context.invocation_id):
            open_run.touch()
            open_run.catch_up(context.session)
            if isinstance(error, asyncio.CancelledError):  # The tool did not fail: it was stopped.
                open_run.run.end(get_time())
                return
            call, code = (context.function_call_id, tool.name), type(error).__name__
            open_run.reader.tool_raised(get_time(), context.agent_name, context.branch, call, code)

    def _finish(self, context: InvocationContext, error: Exception | None) -> None:
        if open_run := self._runs.pop(context.invocation_id, None):
            try:
                open_run.catch_up(context.session)
                open_run.run.end(get_time())
                if error is not None:
                    open_run.run.fail(type(error).__name__)
            finally:
                self._writer.submit(open_run.run)

    def _sweep(self) -> None:
        """Evict runs that will never close. It has its own thread, as the writer's may hang."""
        while True:
            time.sleep(min(_SWEEP_SECONDS, self._evict_after))
            with self._lock:
                now = time.monotonic()
                for invocation_id, open_run in list(self._runs.items()):
                    patience = _SWEEP_SECONDS if open_run.run.cancelled else self._evict_after
                    if now - open_run.last_active >= patience:
                        self._evict(invocation_id)
                if not self._runs:
                    self._sweeper = None
                    return

    def _evict(self, invocation_id: str) -> None:
        self._write_unfinished(self._runs.pop(invocation_id))

    def _write_unfinished(self, open_run: OpenRun) -> None:
        if not open_run.written:
            open_run.written = True
            self._writer.submit(open_run.run.unfinished())


@atexit.register
def _flush_all() -> None:
    for recorder in list(_recorders):
        recorder.flush()


def _reset_all() -> None:
    """A forked child has none of its parent's threads, and must not write its parent's runs."""
    for recorder in list(_recorders):
        recorder._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)
