"""Runs real ADK agents with tracing on, and writes made-up spans with ADK's own exporter."""

import asyncio
import itertools
import sqlite3
import time
from contextlib import closing, contextmanager, suppress

import pytest
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.telemetry import tracing
from google.adk.telemetry.sqlite_span_exporter import SqliteSpanExporter
from google.genai import types
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.trace import SpanContext, Status, StatusCode

from tests.support.site import APP, SESSION, USER

NOW = int(time.time()) - 600
_ids = itertools.count(1)


class ToolFailedError(Exception):
    """Raise it in a tool or a model. It ends the run, and not the test."""


class Traced:
    """A folder with sessions.db and spans.db. `content` is where the agent puts its prompts."""

    def __init__(self, folder, schema=2, content="SPAN_ONLY"):
        self.folder, self.schema, self.content = folder, schema, content
        self.logs = InMemoryLogRecordExporter()
        self.write()

    @contextmanager
    def tracing(self):
        """Yields a tracer. A global provider cannot be unset, so ADK's proxies are pointed here."""
        spans, logs = TracerProvider(shutdown_on_exit=False), LoggerProvider(shutdown_on_exit=False)
        spans.add_span_processor(SimpleSpanProcessor(self._exporter()))
        logs.add_log_record_processor(SimpleLogRecordProcessor(self.logs))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(tracing.tracer, "_real_tracer", spans.get_tracer("adk"))
            patch.setattr(tracing.otel_logger, "_real_logger", logs.get_logger("adk"))
            patch.setenv("ADK_TELEMETRY_SCHEMA_VERSION_OPT_IN", str(self.schema))
            in_spans = self.content == "SPAN_ONLY"
            patch.setenv("ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS", str(in_spans))
            content = "true" if self.schema == 1 and self.content == "EVENT_ONLY" else self.content
            patch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", content)
            yield spans.get_tracer("test")
        spans.shutdown()

    def run(self, agent, *messages, user=USER, session=SESSION, state=None, **options):
        """Returns the session's events. A message is a text or a list of parts."""

        async def run():
            sessions = SqliteSessionService(str(self.folder / "sessions.db"))
            ids = {"user_id": user, "session_id": session}
            if not await sessions.get_session(app_name=APP, **ids):
                await sessions.create_session(app_name=APP, **ids, state=state)
            async with Runner(app_name=APP, agent=agent, session_service=sessions) as runner:
                for message in messages:
                    sent = types.Content(role="user", parts=types.UserContent(message).parts)
                    with suppress(ToolFailedError):
                        async for _ in runner.run_async(**ids, new_message=sent, **options):
                            pass
            return (await sessions.get_session(app_name=APP, **ids)).events

        with self.tracing():
            return asyncio.run(run())

    def _exporter(self):
        return SqliteSpanExporter(db_path=str(self.folder / "spans.db"))

    def write(self, *spans):
        exporter = self._exporter()
        exporter.export(spans)
        exporter.shutdown()

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.folder / "spans.db")) as database, database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(statement, values)]

    @property
    def rows(self):
        return self.sql("SELECT * FROM spans ORDER BY start_time_unix_nano")

    @property
    def trace_ids(self):
        return list(dict.fromkeys(row["trace_id"] for row in self.rows))


def span(name, parent=None, attributes=None, at=0.0, seconds=1.0, error=None, events=()):
    """A finished span, `at` seconds after NOW. Without a parent it starts a trace."""
    trace_id = parent.context.trace_id if parent else next(_ids)
    start = NOW * 10**9 + round(at * 10**9)
    return ReadableSpan(
        name,
        SpanContext(trace_id, next(_ids), is_remote=False),
        parent and parent.context,
        attributes=({"error.type": "Failure"} if error else {}) | (attributes or {}),
        events=events,
        status=Status(StatusCode.ERROR, error) if error else Status(),
        start_time=start,
        end_time=start + round(seconds * 10**9),
    )


def run_span(invocation, session=SESSION, parent=None, **options):
    ids = {"gen_ai.conversation.id": session, "gcp.vertex.agent.invocation_id": invocation}
    return span("invoke_workflow billing_agent", parent, ids, **options)


def trace_id(made):
    return f"{made.context.trace_id:032x}"


def span_id(made):
    return f"{made.context.span_id:016x}"
