"""Reads events into a run. Live and stored events take this one path, so their rows agree."""

from collections.abc import Callable

from adk_inspect.recorder import names
from adk_inspect.recorder.run import Run, Tokens
from adk_inspect.stores.events import (
    REQUEST_CONFIRMATION,
    REQUEST_CREDENTIAL,
    REQUEST_INPUT,
    Event,
)
from adk_inspect.tool_errors import ToolErrorRule, awaits_confirmation

ABORTED = "INVOCATION_ABORTED"
# ADK makes these calls itself, to ask a person for something.
REQUESTS = frozenset({REQUEST_CONFIRMATION, REQUEST_CREDENTIAL, REQUEST_INPUT})


def names_exception(error_code: str) -> bool:
    """ADK's error event for an exception carries its class. A model's codes are upper case."""
    return error_code != error_code.upper()


class Reader:
    """`exists` tells an agent's tools from names that its model made up, which may be anything."""

    def __init__(
        self, run: Run, tool_errors: ToolErrorRule, exists: Callable[[str, str], bool]
    ) -> None:
        self.run = run
        self._tool_errors = tool_errors
        self._exists = exists
        self._raised_calls: set[str | None] = set()

    def read(self, event: Event, tokens: Tokens | None) -> None:
        """`event` is a whole event from an agent. Its kind is `final` if the agent spoke."""
        run, author, code = self.run, event.author or "", event.error_code
        run.event(event.at or run.ended_at, author, event.branch)
        if code == ABORTED:
            run.cancel()
            return
        calls = event.calls and [call for call in event.calls if call.name not in REQUESTS]
        spoke = event.kind == "final"
        from_model = bool(tokens or calls or spoke or (code and not names_exception(code)))
        if from_model:
            run.model_turn(tokens)

        if event.calls or event.results:
            for call in calls:
                run.call(self._real(author, call.name), call.args)
            for call in event.calls:
                if call.long_running:
                    run.pause(self._real(author, call.name))
            if event.results:
                self._read_results(event, author)
        elif code:
            run.error(code)
        elif spoke:
            run.answer()
        elif any(attachment.type == "output" for attachment in event.attachments):
            run.answer(waited_on=None)
        elif not event.transfer_to:
            run.other("model" if from_model else None)
        if event.transfer_to:
            run.transfer(event.transfer_to)

    def tool_raised(
        self, at: float, author: str, branch: str | None, call: tuple[str | None, str], code: str
    ) -> None:
        """`call` is the call's id and the tool's name."""
        self._raised_calls.add(call[0])
        self.run.event(at, author, branch, counted=False)
        self.run.result(self._real(author, call[1]), code, raised=True)

    def _read_results(self, event: Event, author: str) -> None:
        succeeded = False
        for result in event.results:
            if result.id in self._raised_calls:  # A callback turned the exception into a result.
                self._raised_calls.remove(result.id)
            elif not awaits_confirmation(result.response):
                failed = self._tool_errors.failed(result.response)
                succeeded |= not failed
                code = names.tool_error_code(result.response) if failed else None
                self.run.result(self._real(author, result.name), code)
        if succeeded and event.skip_summarization:
            self.run.answer(waited_on=None)

    def _real(self, author: str, tool: str) -> str:
        return tool if tool in REQUESTS or self._exists(author, tool) else names.UNKNOWN
