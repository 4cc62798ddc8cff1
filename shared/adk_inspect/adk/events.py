"""The one internal model that every session store returns. It is never serialised."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any, Literal, NamedTuple

USER = "user"
# What ADK puts after a node's or a branch's name. An application can put anything there.
RUN_SUFFIX = re.compile(r"@(\d{1,4}|adk-[0-9a-f-]{36})$")
REQUEST_CONFIRMATION = "adk_request_confirmation"
REQUEST_CREDENTIAL = "adk_request_credential"
REQUEST_INPUT = "adk_request_input"
# ADK makes these calls itself, and waits for a person to answer them.
ASKS_A_PERSON = frozenset({REQUEST_CONFIRMATION, REQUEST_CREDENTIAL, REQUEST_INPUT})
# The error code of a cancelled run, for which ADK makes up an error result for each open call.
ABORTED = "INVOCATION_ABORTED"
# ADK tells a plugin nothing of the evaluation case that runs, so an exported one has this state.
CASE_KEY = "adk_inspect_case"
# A metric is told nothing of the case either, so a turn that support cleared has this in its id.
FALSE_ALARM = "-false-alarm"

# Where a row stands in its store's order. Only that store reads it; it travels in cursors.
Position = Sequence[Any]
Kind = Literal[
    "message", "tool_call", "tool_result", "step", "final", "error", "system", "unreadable"
]


class Gap(StrEnum):
    """Something that a store, or a grant, cannot tell."""

    EVENT_IDS = auto()
    INVOCATION_IDS = auto()
    CALL_IDS = auto()
    ACTIONS = auto()
    STATE_REPLAY = auto()
    ERRORS = auto()
    TOKEN_USAGE = auto()
    THOUGHT_MARKS = auto()
    CURRENT_STATE = auto()
    SHARED_STATE = auto()
    UNREADABLE_EVENTS = auto()
    UNREAD_EVENTS = auto()
    INNER_STEPS = auto()
    TIME_ZONE = auto()
    LIST_CHANGED = auto()
    UNREADABLE_FILES = auto()
    ARTIFACTS = auto()
    USER_ARTIFACTS = auto()
    CLAIMS_UNCHECKED = auto()
    LONG_VALUES = auto()


class SessionRef(NamedTuple):
    app: str
    user: str
    session: str


class Call(NamedTuple):
    id: str | None
    name: str
    args: Any
    long_running: bool

    @property
    def inner(self) -> "Call | None":
        """The call that a request for confirmation is about."""
        return confirmed_call(self.name, self.args)


def confirmed_call(tool: str, args: object) -> Call | None:
    if tool == REQUEST_CONFIRMATION and isinstance(args, dict):
        inner = args.get("originalFunctionCall") or args.get("original_function_call")
        if isinstance(inner, dict) and isinstance(name := inner.get("name"), str):
            call_id = inner.get("id") if isinstance(inner.get("id"), str) else None
            return Call(call_id, name, inner.get("args"), long_running=False)
    return None


class Result(NamedTuple):
    id: str | None
    name: str
    response: Any


class Attachment(NamedTuple):
    """Stands in for a part whose content is never kept."""

    type: Literal["inline_data", "file", "code", "code_result", "output", "unknown"]
    mime_type: str | None = None
    size: int | None = None
    failed: bool = False  # for the result of code that the model ran


class NodeOutput(NamedTuple):
    """What one node of a workflow gave. A node that raised has no output."""

    name: str
    output: Any


class Usage(NamedTuple):
    input: int | None
    output: int | None
    thoughts: int | None
    cached: int | None
    total: int | None
    tool_use: int | None = None


class Compaction(NamedTuple):
    start: float
    end: float


@dataclass(slots=True, eq=False)
class Event:
    id: str
    position: Position
    at: float | None  # seconds since the epoch
    weight: int = 0  # about how many bytes it took to hold it decoded
    kind: Kind = "unreadable"
    damage: Literal["damaged", "too_large"] | None = None
    invocation_id: str | None = None
    author: str | None = None
    branch: str | None = None
    partial: bool = False
    text: str | None = None
    thought: str | None = None
    attachments: Sequence[Attachment] = ()
    calls: Sequence[Call] = ()
    results: Sequence[Result] = ()
    # Set if another server's agent gave it: those of that agent's calls that it passed on.
    remote_calls: Sequence[tuple[Call, Result | None]] | None = None
    error_code: str | None = None
    error_message: str | None = None
    usage: Usage | None = None
    state_delta: Mapping[str, Any] | None = None  # None as a value clears that key
    artifact_delta: Mapping[str, int] | None = None
    transfer_to: str | None = None
    escalate: bool = False
    skip_summarization: bool = False
    # Their results only stand in until someone confirms or signs in.
    paused_calls: Sequence[str] = ()
    step: NodeOutput | None = None
    node_path: str | None = None  # the workflows and agents that it came from, joined by slashes
    model: str | None = None
    interrupted: bool = False  # the customer spoke over this answer, or over the one before
    ends_turn: bool = False
    # Whatever else it stores that may name the customer. It is learnt from, and never shown.
    other_data: Sequence[Any] = ()
    rewind_before: str | None = None
    compaction: Compaction | None = None

    @property
    def is_question(self) -> bool:
        return self.kind == "message" and self.author == USER and not self.partial

    @property
    def weight_without_files(self) -> int:
        if not self.attachments:
            return self.weight
        files = sum(part.size or 0 for part in self.attachments if part.type == "inline_data")
        return max(self.weight - files * 4 // 3, 0)

    def data(self) -> list[Any]:
        """All that it holds besides speech and the bytes of files."""
        found = [call.args for call in self.calls]
        found += [result.response for result in self.results]
        if self.state_delta:
            found.append(self.state_delta)
        if self.step:
            found.append(self.step.output)
        found += self.other_data
        return found

    def __repr__(self) -> str:
        return f"<Event {self.kind}>"  # keeps content out of tracebacks and logs
