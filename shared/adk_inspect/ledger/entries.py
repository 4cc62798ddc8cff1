"""The little that a ledger keeps of each event. It holds no text that anybody wrote."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from adk_inspect.adk.events import Kind
from adk_inspect.adk.results import Verdict
from adk_inspect.ledger.actions import Action
from adk_inspect.ledger.arguments import Subject
from adk_inspect.ledger.effects import Effect
from adk_inspect.ledger.history import History
from adk_inspect.ledger.outcomes import RunOutcome

if TYPE_CHECKING:
    from adk_inspect.ledger.findings import Finding

CallStatus = Literal[Verdict, "unmatched", "unknown"]


@dataclass(slots=True, eq=False, repr=False)
class Turn:
    """A customer's message and all that came of it, in one run or in several that resume it."""

    start: int  # the index of its first event
    history: History
    questions: "list[EventEntry]" = field(default_factory=list)
    runs: "list[RunEntry]" = field(default_factory=list)
    lapses: "list[Lapse]" = field(default_factory=list)
    in_doubt: bool = False  # some of it could not be read, so nothing is certainly absent
    after_handoff: bool = False  # a person had taken over when it ended
    findings: "Sequence[Finding] | None" = None  # as last worked out; None after any change


@dataclass(slots=True, eq=False, repr=False)
class RunEntry:
    """Whatever a user sends begins a run: a message, or a confirmation that resumes a turn."""

    turn: Turn
    ending: RunOutcome = field(default_factory=RunOutcome)
    entries: "list[EventEntry]" = field(default_factory=list)  # without partial events
    last: "EventEntry | None" = None  # that is more than a change of state
    asks_a_person: bool = False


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
    is_partial: bool
    has_text: bool  # of its own, which a chunk has not
    calls: "Sequence[CallEntry]" = ()
    results: "Sequence[ResultEntry]" = ()
    work: "CallEntry | None" = None  # a workflow's step or a model's code: a call with its result
    remote_calls: "Sequence[CallEntry]" = ()
    raised_in: "Sequence[CallEntry]" = ()  # one of these calls caused this error
    error_code: str | None = None
    stream: "list[EventEntry] | None" = None  # for a partial event, all chunks of its text
    interrupted: bool = False

    @property
    def all_calls(self) -> "Sequence[CallEntry]":
        return (*self.calls, *self.remote_calls, *filter(None, [self.work]))

    @property
    def rewound(self) -> bool:
        return self.run.turn.history.is_rewound(self.index)

    @property
    def compacted(self) -> bool:
        return self.run.turn.history.is_compacted(self.index, self.at)


@dataclass(slots=True, eq=False, repr=False)
class CallEntry:
    event: EventEntry
    id: str | None
    action: Action
    effect: Effect
    subject: Subject
    likeness: int | None = None  # equal for calls by one agent, of one tool, with equal arguments
    long_running: bool = False
    is_agent: bool = False  # by its shape an agent used as a tool, whose steps are not stored
    confirms: "CallEntry | None" = None  # for a request for confirmation
    refused: bool = False  # the customer turned its confirmation down
    suspected: bool = False  # it, or a call made with it, raised an exception
    result: "ResultEntry | None" = None  # the latest
    waiting: bool = False  # for a person, or for a long-running tool to report back

    @property
    def tool(self) -> str:
        return self.action.tool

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
    covered: bool = False  # it raised, and a callback answered as if all were well
    not_found: bool = False  # it failed for want of the record that it was asked about


Reading = Literal[
    "unread", "silent", "admitted", "claimed", "no_call", "other_record", "unknown_tool", "unsure"
]


@dataclass(slots=True, eq=False, repr=False)
class Lapse:
    """Something that was not done, and what the agent said about it.

    That is one tool's calls about one record, or a claim for which there is no call at all.
    """

    turn: Turn
    tool: str | None
    call: CallEntry | None = None
    results: list[ResultEntry] = field(default_factory=list)
    answer: EventEntry | None = None
    reading: Reading = "silent"
    sentence: tuple[int, int] | None = None
    mended_by: Literal["call", "person"] | None = None
    is_hand_off: bool = False
    looked_up: bool = False  # its record was not found, and the agent then looked for the right one
