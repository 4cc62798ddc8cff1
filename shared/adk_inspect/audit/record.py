"""One line of the audit trail, and what a trail must do with it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from adk_inspect.common.roles import Level

# A request that was allowed gets a second record if it then showed nothing, or did not take place.
Outcome = Literal["allowed", "denied", "empty", "unknown"]
OPEN_TICKET = "open_ticket"  # an open page repeats it, and it shows no conversation
LARGEST_PAGE = 1000  # Cloud Logging refuses more


class AuditModel(BaseModel):
    """Built with snake_case names, stored and sent as camelCase JSON."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        json_schema_serialization_defaults_required=True,
        frozen=True,
    )


class AuditRecord(AuditModel):
    """Who asked for what, and the decision. It holds ids, and never a conversation's content."""

    format_version: Literal[1] = 1
    at: AwareDatetime
    request_id: str
    caller: str | None = None
    endpoint: str
    operation: str
    outcome: Outcome
    reason: str
    level: Level | None = None
    ticket: str | None = None
    break_glass_id: str | None = None
    app: str | None = None
    user: str | None = None
    session: str | None = None
    event_id: str | None = None
    artifact: str | None = None
    artifact_version: int | None = None
    detail: dict[str, str] = Field(default_factory=dict)
    sessions: tuple[str, ...] = ()  # for a request that reads several

    @property
    def all_sessions(self) -> tuple[str, ...]:
        """Earlier releases put a trace's further sessions into `detail`."""
        others = self.detail.get("otherSessions", "").split()
        return (*filter(None, [self.session]), *self.sessions, *others)

    def has(self, name: str, values: tuple[str, ...]) -> bool:
        own = self.all_sessions if name == "session" else [getattr(self, name)]
        return any(value in values for value in own)

    @property
    def about_customer_data(self) -> bool:
        """Verdicts, steps on a grant and reports name a customer, but show nothing of theirs."""
        is_step = self.endpoint in ("break_glass", "audit", "verdicts")
        is_step |= self.operation == "read_verdicts"
        # The list of a grant for one session only repeats what its holder typed.
        is_shown = not is_step or (
            self.operation == "list_granted_sessions" and "problem" in self.detail
        )
        return bool(self.user or self.all_sessions) and is_shown

    @property
    def is_read(self) -> bool:
        is_allowed = self.outcome == "allowed" and self.operation != OPEN_TICKET
        return is_allowed and self.about_customer_data

    @property
    def is_refusal(self) -> bool:
        """An outage also denies a request, but says nothing about whoever made it."""
        failed = self.reason == "internal_error" or self.reason.endswith("_unavailable")
        return self.outcome == "denied" and not failed

    @property
    def role(self) -> str:
        """The role in which an allowed request was made."""
        if self.reason == "break_glass":
            return self.detail.get("role", "engineer")
        return self.reason.rpartition(":")[2]

    @property
    def is_for_problem(self) -> bool:
        """An approver saw how many customers that opens, so their number is no surprise."""
        return self.reason == "break_glass" and "problem" in self.detail


def sessions_read(
    sessions: Iterable[str], invocations: Iterable[str], **detail: str
) -> dict[str, Any]:
    """A record's fields for a read of spans or rows, which name no user.

    Where two users' sessions share an id, the invocations tell whose it was.
    """
    if not (named := [*dict.fromkeys(sessions)]):
        return {}
    if ids := " ".join([*dict.fromkeys(invocations)][:20]):
        detail["invocationIds"] = ids
    return {"session": named[0], "sessions": named[1:], "detail": detail}


def owner_mark(grant: str | None, user: str, session: str) -> str:
    """In `detail.owners` it tells whose a listed session is, since ids can be shared."""
    return hashlib.sha256(json.dumps([grant, user, session]).encode()).hexdigest()[:8]


class Act(NamedTuple):
    """Something that one person did within one hour, however many requests it took."""

    caller: str  # empty for whoever was not signed in
    kind: str
    thing: str
    first: int  # in seconds since the epoch
    last: int


class Digest(AuditModel):
    """What the review needs of one hour's records, so that it need not read them again."""

    format_version: Literal[1] = 1
    at: AwareDatetime  # the start of the hour
    writing: str  # the same in each of an hour's parts
    parts: int
    acts: list[Act]
    unreadable: int


class Customer(NamedTuple):
    """Some records name only a session, or the hash under which run rows know its user."""

    user: str
    sessions: frozenset[str] = frozenset()
    hashes: frozenset[str] = frozenset()

    def may_be_in(self, record: AuditRecord) -> bool:
        if record.user:
            return record.user == self.user
        has_session = not self.sessions.isdisjoint(record.all_sessions)
        return has_session or record.detail.get("userHash") in self.hashes


@dataclass(frozen=True)
class AuditQuery:
    equal: Mapping[str, str | tuple[str, ...]]  # by attribute name; a tuple means any of these
    since: datetime | None
    until: datetime | None
    limit: int = LARGEST_PAGE
    resume: Any = None  # from the page before
    grant_prefix: str = ""  # how `break_glass_id` starts
    where: Callable[[AuditRecord], bool] | None = None  # a test that only this process can make
    customer: Customer | None = None
    ticket_checks: bool = True  # whether to read the allowed ones, which are most of a trail

    @cached_property
    def choices(self) -> dict[str, tuple[str, ...]]:
        return {name: (v,) if isinstance(v, str) else v for name, v in self.equal.items()}

    def matches(self, record: AuditRecord) -> bool:
        return (
            (not self.since or record.at >= self.since)
            and (not self.until or record.at < self.until)
            and all(record.has(name, values) for name, values in self.choices.items())
            and (record.break_glass_id or "").startswith(self.grant_prefix)
            and (not self.customer or self.customer.may_be_in(record))
            and (not self.where or self.where(record))
        )


Entry = TypeVar("Entry", AuditRecord, Digest)


class AuditPage(NamedTuple, Generic[Entry]):
    records: list[Entry]  # newest first
    resume: Any  # None at the end
    unreadable: int


class AuditTrail(Protocol):
    def write(self, record: AuditRecord) -> None:
        """Returns only once the record is stored."""

    def search(self, query: AuditQuery) -> AuditPage[AuditRecord]: ...

    def digests(self, query: AuditQuery) -> AuditPage[Digest]:
        """Those of the query's period. A trail without a quota keeps none."""
        return AuditPage([], None, 0)

    def keep(self, digests: Sequence[Digest]) -> None:
        """For a later `digests`."""
        return
