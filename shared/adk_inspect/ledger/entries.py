"""The little that an account keeps of each event. None of it grows with the event's content."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from adk_inspect.adk.events import Kind
from adk_inspect.adk.results import Verdict
from adk_inspect.ledger.arguments import Subject
from adk_inspect.ledger.claims import Deed, Statement
from adk_inspect.ledger.effects import Effect
from adk_inspect.ledger.outcomes import RunOutcome

CallStatus = Literal[Verdict, "unmatched", "unknown"]
CODE_EXECUTION = "code_execution"  # stands for a tool's name where the model ran code itself


@dataclass(slots=True, eq=False, repr=False)
class Turn:
    """A customer's message and all that came of it, in one run or in several that resume it."""

    questions: "list[EventEntry]" = field(default_factory=list)
    runs: "list[RunEntry]" = field(default_factory=list)
    in_doubt: bool = False  # some of it could not be read, so nothing is certainly absent


@dataclass(slots=True, eq=False, repr=False)
class RunEntry:
    """Whatever a user sends begins a run: a message, or a confirmation that resumes a turn."""

    turn: Turn
    ending: RunOutcome = field(default_factory=RunOutcome)
    notes: "list[EventEntry]" = field(default_factory=list)  # without partial events
    last: "EventEntry | None" = None  # that is more than a change of state
    asks_a_person: bool = False
    # The loop rule: calls by one agent, of one tool, with the same arguments.
    repeats: "dict[tuple[str | None, str, int], list[CallEntry]]" = field(default_factory=dict)


@dataclass(slots=True, eq=False, repr=False)
class EventEntry:
    index: int
    id: str
    at: float | None
    kind: Kind
    invocation: str | None
    branch: str | None
    run: RunEntry
    by_customer: bool
    calls: "Sequence[CallEntry]" = ()
    results: "Sequence[ResultEntry]" = ()
    work: "CallEntry | None" = None  # a workflow's step or a model's code: a call with its result
    raised_in: "Sequence[CallEntry]" = ()  # one of these calls caused this error
    error_code: str | None = None
    statement: Statement | None = None
    stream: "list[EventEntry] | None" = None  # for a partial event, all chunks of its text
    interrupted: bool = False
    rewound: bool = False
    compacted: bool = False


@dataclass(slots=True, eq=False, repr=False)
class CallEntry:
    event: EventEntry
    id: str | None
    tool: str
    effect: Effect
    subject: Subject
    deed: Deed
    long_running: bool = False
    is_agent: bool = False  # by its shape an agent used as a tool, whose steps are not stored
    confirms: "CallEntry | None" = None  # for a request for confirmation
    refused: bool = False  # the customer turned its confirmation down
    suspected: bool = False  # it, or a call made with it, raised an exception
    result: "ResultEntry | None" = None  # the latest
    waiting: bool = False  # for a person, or for a long-running tool to report back

    @property
    def is_asked_about(self) -> bool:
        """Whether it waits on a request to a person, which is a call of its own."""
        return not self.long_running and self.event.run.asks_a_person

    @property
    def status(self) -> CallStatus:
        if self.result and not self.waiting:
            return self.result.verdict
        if self.event.run.turn.in_doubt:
            return "unknown"
        return "waiting" if self.waiting else "unmatched"


@dataclass(slots=True, eq=False, repr=False)
class ResultEntry:
    event: EventEntry
    tool: str
    verdict: Verdict
    call: CallEntry | None
    id: str | None = None
    error_code: str | None = None  # as the tool declared it, or its exception's class
    raised: bool = False
    not_found: bool = False  # it failed for want of the record that it was asked about
