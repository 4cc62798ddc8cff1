"""Reads ADK's live events into a run."""

import time
from collections.abc import Container

from google.adk.events import Event
from google.adk.sessions import Session
from google.genai import types

from adk_inspect.recorder import names
from adk_inspect.recorder.run import ABORTED, REQUESTS, Run
from adk_inspect.tool_errors import ToolErrorRule, awaits_confirmation


class OpenRun:
    """A run in progress, and what is needed to read its events."""

    def __init__(self, run: Run, session: Session, tool_errors: ToolErrorRule) -> None:
        self.run = run
        self.begun = False
        self.written = False
        """A flush has written the run as it stands now."""
        self.last_active = time.monotonic()
        self.offered_tools: dict[str, Container[str]] = {}
        """By agent, the tools in its latest model request."""
        self._tool_errors = tool_errors
        self._raised_calls: set[str | None] = set()
        self._stored_events = len(session.events)
        self._awaiting_storage: set[str] = set()

    def touch(self) -> None:
        self.last_active = time.monotonic()
        self.written = False

    def see(self, event: Event, session: Session, now: float) -> None:
        self.catch_up(session)
        self._awaiting_storage.add(event.id)
        self._read(event, now)

    def catch_up(self, session: Session) -> None:
        """Read the events that an earlier plugin kept from this one by returning them."""
        for event in session.events[self._stored_events :]:
            if event.id in self._awaiting_storage:
                self._awaiting_storage.remove(event.id)
            elif event.invocation_id == self.run.identity.invocation_id:
                self._read(event, event.timestamp)
        self._stored_events = len(session.events)

    def tool_raised(self, author: str, tool: str, call_id: str | None, error: Exception) -> None:
        self._raised_calls.add(call_id)
        self.run.result(self._real(author, tool), type(error).__name__, raised=True)

    def _read(self, event: Event, at: float) -> None:
        if event.author == "user":
            return
        run = self.run
        run.event(at, event.author, event.branch)
        if event.error_code == ABORTED:
            run.error(ABORTED)
            return
        parts = (event.content.parts if event.content else None) or ()
        calls = [part.function_call for part in parts if part.function_call]
        results = [part.function_response for part in parts if part.function_response]
        usage = event.usage_metadata
        from_model = bool(usage) or (
            bool(parts) and not results and not any(call.name in REQUESTS for call in calls)
        )
        if from_model or event.finish_reason:
            run.model_turn(vars(usage) if usage else None)

        if calls or results:
            self._read_calls(event, calls)
            self._read_results(event, results)
        elif event.error_code:
            run.error(event.error_code)
        elif any(map(_is_speech, parts)):
            run.answer()
        elif event.output is not None:
            run.answer(waited_on=None)
        elif not event.actions.transfer_to_agent:
            run.other("model" if from_model else None)
        if event.actions.transfer_to_agent:
            run.transfer(event.actions.transfer_to_agent)

    def _read_calls(self, event: Event, calls: list[types.FunctionCall]) -> None:
        for call in calls:
            if call.name not in REQUESTS:
                self.run.call(self._real(event.author, call.name), call.args)
        for call in calls:
            if call.id in (event.long_running_tool_ids or ()):
                self.run.pause(self._real(event.author, call.name))

    def _read_results(self, event: Event, results: list[types.FunctionResponse]) -> None:
        succeeded = False
        for result in results:
            response = result.response or {}
            if result.id in self._raised_calls:  # A callback turned the exception into a result.
                self._raised_calls.remove(result.id)
            elif not awaits_confirmation(response):
                failed = self._tool_errors.failed(response)
                succeeded |= not failed
                code = names.tool_error_code(response) if failed else None
                self.run.result(self._real(event.author, result.name), code)
        if succeeded and event.actions.skip_summarization:
            self.run.answer(waited_on=None)

    def _real(self, author: str, tool: str | None) -> str | None:
        """None for a name that the model made up, which may be anything that it has read."""
        offered = self.offered_tools.get(author)
        return tool if offered is None or tool in offered or tool in REQUESTS else None


def _is_speech(part: types.Part) -> bool:
    return not part.thought and bool(
        (part.text and not part.text.isspace()) or part.inline_data or part.file_data
    )
