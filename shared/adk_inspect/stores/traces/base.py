"""The one model of a span, and what every source offers. Times are microseconds since the epoch."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Protocol

from adk_inspect.common.problems import TooFrequent
from adk_inspect.stores.traces import attributes as keys

MAX_TRACE_SPANS = 5_000
MAX_SEARCH_SPANS = 10_000
MAX_SEARCH_ROWS = 1_000
MAX_TRACE_BYTES = 2 * 2**20  # of stored content, in the answer for a whole trace
MAX_SPAN_BYTES = 4 * 2**20  # in the answer for one span
MAX_VALUE = 256  # of a name or a metadata value; no treatment shows one that long as it is
SECOND = 10**6
HOUR = 3600 * SECOND
_RETENTION = 30 * 24 * HOUR  # Cloud Trace's

SpanKind = Literal["run", "agent", "model", "tool", "other"]
KINDS: dict[str, SpanKind] = {
    "invocation": "run",
    "invoke_workflow": "run",
    "invoke_agent": "agent",
    "agent_run": "agent",  # as OpenInference names it
    "invoke_node": "agent",
    "compact_events": "agent",
    "call_llm": "model",
    "send_data": "model",
    "generate_content": "model",
    "chat": "model",
    "text_completion": "model",
    "execute_tool": "tool",
}
_TRACE_ID, _SPAN_ID = re.compile(r"[0-9a-f]{32}"), re.compile(r"[0-9a-f]{16}")
_YEAR_5000 = 95_617_584_000 * SECOND


class SpanEvent(NamedTuple):
    name: str
    at: int | None
    attributes: Mapping[str, Any]


@dataclass(slots=True, eq=False, repr=False)
class Span:
    trace_id: str
    id: str
    parent_id: str | None
    name: str
    start: int
    end: int
    failed: bool
    metadata: Mapping[str, str]  # the known keys only, each as text
    size: int = 0  # bytes of attributes, events and status message as stored
    # These hold content. `attributes` is None where the read left it out.
    attributes: Mapping[str, Any] | None = None
    message: str | None = None
    events: Sequence[SpanEvent] = ()

    def without_content(self) -> "Span":
        if self.attributes is None and self.message is None and not self.events:
            return self
        return replace(self, attributes=None, message=None, events=())

    @property
    def is_sound(self) -> bool:
        return bool(
            _TRACE_ID.fullmatch(self.trace_id)
            and _SPAN_ID.fullmatch(self.id)
            and (self.parent_id is None or _SPAN_ID.fullmatch(self.parent_id))
            and all(type(at) is int and 0 <= at < _YEAR_5000 for at in (self.start, self.end))
        )

    @property
    def kind(self) -> SpanKind:
        return KINDS.get(self.metadata.get(keys.OPERATION) or self.name.partition(" ")[0], "other")

    @property
    def raised(self) -> bool:
        """ADK also marks a tool's span if its result has an `error`, as a declined call's has."""
        return self.failed and not self.metadata.get(keys.ERROR_TYPE, "").endswith("TOOL_ERROR")

    @property
    def subject(self) -> str:
        """What follows the operation in its name. OpenInference puts that in brackets."""
        subject = self.name.partition(" ")[2]
        return subject[1:-1] if subject.startswith("[") and subject.endswith("]") else subject

    @property
    def session(self) -> str | None:
        return self.metadata.get(keys.SESSION) or self.metadata.get(keys.CONVERSATION)

    @property
    def invocation(self) -> str | None:
        return self.metadata.get(keys.INVOCATION)

    @property
    def event_id(self) -> str | None:
        return self.metadata.get(keys.EVENT) or self.metadata.get(keys.COMPACTION_EVENT)

    @property
    def call_id(self) -> str | None:
        return self.metadata.get(keys.CALL) or self.metadata.get(keys.JAVA_CALL)

    @property
    def finish_reason(self) -> str | None:
        """Cloud Trace gives the list of them as text."""
        first = re.search(r"\w+", self.metadata.get(keys.FINISH_REASONS, ""))
        return first and first[0].lower()

    @property
    def tool(self) -> str:
        return self.metadata.get(keys.TOOL) or self.subject


class Spans(NamedTuple):
    spans: Sequence[Span]
    cut: bool = False  # there are more than the limit
    damaged: int = 0


class Period(NamedTuple):
    since: int | None = None
    until: int | None = None

    def holds(self, at: int) -> bool:
        return (self.since is None or at >= self.since) and (self.until is None or at < self.until)

    def widened(self, by: int) -> "Period":
        since, until = self
        return Period(None if since is None else max(since - by, 0), until and until + by)

    def closed(self) -> tuple[int, int]:
        """Both ends, for a cloud source: from as far back as it keeps spans, to soon after now."""
        now = int(time.time()) * SECOND
        until = now + HOUR if self.until is None else min(self.until, now + HOUR)
        return min(now - _RETENTION if self.since is None else self.since, until), until


@dataclass(frozen=True)
class Search:
    """Which traces to fetch. A source may return more than match, so callers filter again."""

    unit: Literal["session", "trace", "span"] = "trace"  # what the filters and the order apply to
    period: Period = Period()  # noqa: RUF009 - a tuple
    failed: bool | None = None  # True also finds a model call that gave no sign of a reply
    name: str | None = None  # in lower case
    shortest: int | None = None
    longest: int | None = None
    trace_id: str | None = None  # whole, or its start
    session: str | None = None
    invocation: str | None = None
    by_duration: bool = False
    ascending: bool = False


class ContentBudget(NamedTuple):
    """Whose content to read: one span's, or else that of the first spans, up to `size` bytes."""

    size: int
    span_id: str | None = None


class TraceSource(ABC):
    """`near` says where to look, for sources that charge by what they scan."""

    @abstractmethod
    def search(self, search: Search) -> Spans:
        """Whole traces, in outline and without content."""

    @abstractmethod
    def session(self, session: str, invocations: Collection[str], near: Period) -> Spans:
        """As `search`, for one session id, with the span events that hold evaluations.

        Traces that name only other `invocations` than these, if any are given, may be left out.
        """

    @abstractmethod
    def trace(self, trace_id: str, budget: ContentBudget, near: Period) -> Spans:
        """One trace, earliest span first."""

    @abstractmethod
    def check(self) -> None:
        """Raises if the source cannot be read."""


class LogEntry(NamedTuple):
    trace_id: str
    span_id: str | None
    name: str
    fields: Mapping[str, Any]  # its labels and its payload


class LogEntries(NamedTuple):
    entries: list[LogEntry]  # oldest first
    cut: bool


class ContentLogs(Protocol):
    def messages(self, trace_id: str, budget: ContentBudget, near: Period) -> LogEntries: ...

    def evaluations(self, trace_ids: Collection[str], since: int) -> LogEntries: ...

    def check(self) -> None: ...


class ContentObjects(Protocol):
    def covers(self, uri: str) -> bool:
        """Whether `uri` lies in the configured location."""

    def read(self, uri: str, size: int) -> bytes | None:
        """Up to `size` bytes of an object that `covers` accepts; None if it is gone."""

    def check(self) -> None: ...


def quota_spent(service: str, seconds: int = 60) -> TooFrequent:
    return TooFrequent(
        "trace_quota",
        f"{service}'s quota for reads is used up for now.",
        f"Try again in {seconds} seconds. The timeline does not depend on it.",
        {"Retry-After": str(seconds)},
    )
