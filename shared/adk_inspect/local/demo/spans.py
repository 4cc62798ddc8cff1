"""Writes the stories' spans with ADK's own exporter, at the time that each story takes place."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from google.adk.agents.callback_context import CallbackContext
from google.adk.platform.time import get_time
from google.adk.plugins import BasePlugin
from google.adk.telemetry.sqlite_span_exporter import SqliteSpanExporter
from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import Event, ReadableSpan, Span, SpanProcessor, TracerProvider

from adk_inspect.stores.traces import attributes as keys
from adk_inspect.tool_errors import ToolErrorRule


class StorySpans(SpanProcessor):
    """OpenTelemetry reads the real clock, so each trace is moved to where ADK's clock stands."""

    def __init__(self, path: Path) -> None:
        self._exporter = SqliteSpanExporter(db_path=str(path))
        self._shifts: dict[int, int] = {}
        self._lost: set[int] = set()

    def lose_open_spans(self) -> None:
        """A span is exported when it ends, so a process that dies takes the open ones with it."""
        self._lost.add(trace.get_current_span().get_span_context().trace_id)

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        self._shifts.setdefault(span.context.trace_id, round(get_time() - time.time()) * 10**9)

    def on_end(self, span: ReadableSpan) -> None:
        if span.context.trace_id in self._lost:
            return
        shift = self._shifts[span.context.trace_id]
        moved = ReadableSpan(
            span.name,
            span.context,
            span.parent,
            attributes=span.attributes,
            events=[Event(e.name, e.attributes, e.timestamp + shift) for e in span.events],
            status=span.status,
            start_time=(span.start_time or 0) + shift,
            end_time=(span.end_time or 0) + shift,
        )
        self._exporter.export([moved])

    def shutdown(self) -> None:
        self._exporter.shutdown()


@contextmanager
def story_spans(path: Path) -> Iterator[StorySpans]:
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"
    spans, provider = StorySpans(path), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(spans)
    trace.set_tracer_provider(provider)
    try:
        yield spans
    finally:
        provider.shutdown()


class ToolSuccess(BasePlugin):
    """An evaluation that needs no judge: the share of an agent's tool calls that worked."""

    def __init__(self) -> None:
        super().__init__("tool_success")

    async def after_agent_callback(self, *, callback_context: CallbackContext, **_: Any) -> None:
        worked = [
            not ToolErrorRule().failed(result.response)
            for event in callback_context.session.events
            if (event.invocation_id, event.author)
            == (callback_context.invocation_id, callback_context.agent_name)
            for result in event.get_function_responses()
            if result.name != "transfer_to_agent"
        ]
        if worked:
            result: dict[str, str | float] = {
                keys.EVALUATION_NAME: self.name,
                keys.SCORE: sum(worked) / len(worked),
                keys.SCORE_LABEL: "pass" if all(worked) else "fail",
            }
            trace.get_current_span().add_event(keys.EVALUATION, result)
