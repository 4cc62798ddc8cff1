"""Turns what happens in one run into its rows. The plugin and both backfills share it."""

import copy
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from adk_inspect.keys import keyed_hash
from adk_inspect.recorder import names
from adk_inspect.recorder.schema import FORMAT_VERSION, Outcome, Row, Source, StepKind, Wait

MAX_STEPS = 2000
_MAX_DISTINCT_CALLS = 10_000
_MAX_PATH = 50

ABORTED = "INVOCATION_ABORTED"
# ADK makes these calls itself, to ask a person for something.
REQUESTS = frozenset({"adk_request_confirmation", "adk_request_credential", "adk_request_input"})
TOKEN_COLUMNS = {
    "input_tokens": "prompt_token_count",
    "output_tokens": "candidates_token_count",
    "thinking_tokens": "thoughts_token_count",
    "cached_tokens": "cached_content_token_count",
    "tool_use_tokens": "tool_use_prompt_token_count",
}
# When parallel branches end differently, the first of these describes the run.
_PRECEDENCE: tuple[Outcome, ...] = ("paused", "model_error", "answered")
_canonical = json.JSONEncoder(sort_keys=True, default=repr).encode


@dataclass(frozen=True, slots=True)
class RunIdentity:
    run_id: str
    invocation_id: str
    session_id: str
    app: str
    user_id: str
    agent_version: str
    source: Source
    parent_run_id: str | None = None
    trace_id: str | None = None


@dataclass(slots=True)
class _Step:
    at: float
    gap: float
    author: str
    branch: str
    kind: StepKind
    waited_on: Wait | None
    tool: str | None = None
    previous_tool: str | None = None
    transfer_to: str | None = None
    failed: bool = False
    error_code: str | None = None


@dataclass(slots=True)
class _Branch:
    last_at: float
    last_tool: str | None = None
    outcome: Outcome | None = None
    error_code: str | None = None
    tool_raised: bool = False
    asked_transfer: tuple[_Step, str] | None = None


@dataclass(frozen=True, slots=True)
class RunRows:
    run: Row
    steps: list[Row]


class Run:
    """Call `event`, then the methods that say what the event holds. Keeps no content."""

    def __init__(self, identity: RunIdentity, started_at: float) -> None:
        self.identity = identity
        self.started_at = self.ended_at = started_at
        self.cancelled = False
        self.evicted = False
        self._failure_class: str | None = None
        self._failure_code: str | None = None
        self._steps: list[_Step] = []
        self._omitted = self._events = self._model_turns = self._tool_calls = 0
        self._tokens = dict.fromkeys(TOKEN_COLUMNS, 0)
        self._repeats: dict[int, int] = {}
        self._max_repeat = 0
        self._repeated_tool: str | None = None
        self._path: list[str] = []
        self._author = names.UNKNOWN
        self._branch_name = ""
        self._branch = _Branch(started_at)
        self._branches = {"": self._branch}
        self._gap = 0.0

    @property
    def row_count(self) -> int:
        return 1 + len(self._steps)

    def event(self, at: float, author: str, branch: str | None, *, counted: bool = True) -> None:
        self._events += counted
        self.ended_at = at = max(at, self.ended_at)
        if author != self._author:
            self._author = names.name(author)
        self._enter(names.branch(branch) if branch else "")
        # Parallel branches interleave, so a gap starts at the last step of this line of descent.
        self._gap = at - max(
            other.last_at
            for name, other in self._branches.items()
            if _within(name, self._branch_name) or _within(self._branch_name, name)
        )
        self._branch.last_at = at

    def model_turn(self, usage: Mapping[str, object] | None) -> None:
        self._model_turns += 1
        if usage:
            for column, field in TOKEN_COLUMNS.items():
                if isinstance(count := usage.get(field), int):
                    self._tokens[column] += count

    def call(self, tool: str | None, args: object) -> None:
        tool = names.name(tool)
        self._tool_calls += 1
        self._count_repeat(tool, args)
        self._step("tool_call", "model", tool).previous_tool = self._branch.last_tool
        self._branch.last_tool = tool
        self._settle("unanswered")

    def result(
        self, tool: str | None, error_code: str | None = None, *, raised: bool = False
    ) -> None:
        step = self._step("tool_result", "tool", names.name(tool))
        if error_code:
            step.failed, step.error_code = True, names.code(error_code)
        self._branch.tool_raised = raised

    def pause(self, tool: str | None) -> None:
        self._step("pause", "tool", names.name(tool) if tool else None)
        self._settle("paused")

    def answer(self, waited_on: Wait | None = "model") -> None:
        if self._branch.outcome == "paused" and waited_on != "model":
            return
        self._step("answer", waited_on)
        self._settle("answered")

    def error(self, error_code: object) -> None:
        shaped = names.code(error_code)
        if shaped == ABORTED:
            self.cancelled = True
            self._step("cancel", None)
            return
        echoes_tool = self._branch.tool_raised
        step = self._step("error", None if echoes_tool else "model")
        step.failed, step.error_code = True, None if echoes_tool else shaped
        self._settle("model_error")
        self._branch.error_code = self._failure_code = shaped

    def transfer(self, target: str) -> None:
        """A model can name an agent that does not exist, so this counts once one takes over."""
        self._branch.asked_transfer = (self._step("other", None), names.name(target))

    def other(self, waited_on: Wait | None = None) -> None:
        self._step("other", waited_on)

    def fail(self, failure_class: str | None) -> None:
        """An exception ended the run."""
        self._failure_class = names.code(failure_class)
        if self._failure_code is None:
            self.error(failure_class)

    def end(self, at: float) -> None:
        self.ended_at = max(at, self.ended_at)

    def unfinished(self) -> "Run":
        """The run as it stands, marked as evicted, for its `rows` alone."""
        frozen = copy.copy(self)
        frozen.evicted = True
        frozen._steps, frozen._path = self._steps.copy(), self._path.copy()
        frozen._tokens = self._tokens.copy()
        return frozen

    def rows(self, key: bytes | None) -> RunRows:
        identity = self.identity
        common = {
            "format_version": FORMAT_VERSION,
            "app": names.identifier(identity.app),
            "agent_version": identity.agent_version,
            "run_id": identity.run_id,
        }
        started_at = datetime.fromtimestamp(self.started_at, UTC)
        outcome, error_code = self._outcome()
        run = {
            **common,
            "invocation_id": names.identifier(identity.invocation_id),
            "parent_run_id": identity.parent_run_id,
            "session_id": names.identifier(identity.session_id),
            "trace_id": identity.trace_id,
            "user_hash": keyed_hash(key, "user", identity.app, identity.user_id) if key else None,
            "source": identity.source,
            "started_at": started_at,
            "ended_at": datetime.fromtimestamp(self.ended_at, UTC),
            "events": self._events,
            "model_turns": self._model_turns,
            "tool_calls": self._tool_calls,
            "max_repeat": self._max_repeat,
            "repeated_tool": self._repeated_tool,
            "agent_path": ">".join(self._path),
            "outcome": outcome,
            "error_code": error_code,
            "failure_class": self._failure_class,
            **self._tokens,
            "evicted": self.evicted,
            "steps_omitted": self._omitted,
        }
        common |= {"run_started_at": started_at, "in_root_run": identity.parent_run_id is None}
        return RunRows(run, [_step_row(common, *numbered) for numbered in enumerate(self._steps)])

    def _enter(self, name: str) -> None:
        if name not in self._branches and len(self._branches) >= MAX_STEPS:
            name = ""
        if name not in self._branches:
            self._branches[name] = _Branch(self.started_at)
        self._branch_name, self._branch = name, self._branches[name]

    def _step(self, kind: StepKind, waited_on: Wait | None, tool: str | None = None) -> _Step:
        author = self._author
        step = _Step(self.ended_at, self._gap, author, self._branch_name, kind, waited_on, tool)
        self._gap = 0.0  # The first step of an event carries its whole gap.
        self._branch.tool_raised = False
        if len(self._steps) < MAX_STEPS:
            self._steps.append(step)
        else:
            self._omitted += 1
        if kind != "cancel":
            self._confirm_transfer(kind)
            if self._path[-1:] != [author] and len(self._path) < _MAX_PATH:
                self._path.append(author)
        return step

    def _confirm_transfer(self, kind: StepKind) -> None:
        for name, branch in self._branches.items():
            if branch.asked_transfer and _within(self._branch_name, name):
                step, target = branch.asked_transfer
                # A workflow agent speaks only through its sub-agents.
                if self._author == target or (self._author != step.author and kind != "error"):
                    step.kind, step.transfer_to = "transfer", target
                    branch.asked_transfer = None
                elif kind != "other":
                    branch.asked_transfer = None

    def _count_repeat(self, tool: str, args: object) -> None:
        call = hash((self._author, tool, _canonical(args or {})))
        count = self._repeats.get(call, 0) + 1
        if count > 1 or len(self._repeats) < _MAX_DISTINCT_CALLS:
            self._repeats[call] = count
        if count > self._max_repeat:
            self._max_repeat = count
            self._repeated_tool = tool if count > 1 else None

    def _settle(self, outcome: Outcome) -> None:
        """Record where this branch stands. It has the last word on the branches that it began."""
        for name, branch in self._branches.items():
            if _within(name, self._branch_name) or _within(self._branch_name, name):
                branch.outcome = None
        self._branch.outcome = outcome
        if outcome != "model_error":
            self._failure_code = None

    def _outcome(self) -> tuple[Outcome, str | None]:
        if self._failure_class:
            return "failed", self._failure_code
        if self.cancelled or self.evicted:
            return "cancelled", None
        for outcome in _PRECEDENCE:
            for branch in self._branches.values():
                if branch.outcome == outcome:
                    return outcome, branch.error_code if outcome == "model_error" else None
        return "unanswered", None


def _within(branch: str, ancestor: str) -> bool:
    return not ancestor or branch == ancestor or branch.startswith(ancestor + ".")


def _step_row(common: Row, seq: int, step: _Step) -> Row:
    return {
        **common,
        "seq": seq,
        "occurred_at": datetime.fromtimestamp(step.at, UTC),
        "gap_ms": round(step.gap * 1000, 3),
        "waited_on": step.waited_on,
        "author": step.author,
        "branch": step.branch or None,
        "kind": step.kind,
        "tool": step.tool,
        "previous_tool": step.previous_tool,
        "transfer_to": step.transfer_to,
        "failed": step.failed,
        "error_code": step.error_code,
    }
