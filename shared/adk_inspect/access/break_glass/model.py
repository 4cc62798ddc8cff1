"""A grant is up to three steps, each written once and never changed.

The first decision to be created stands, and a revocation beats an approval. So racing writers
need no transaction, and the writer's account needs no right to update or delete.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel

from adk_inspect.common.roles import Level

MAX_MINUTES = {Level.RAW: 60, Level.REDACTED: 24 * 60}
MAX_CONVERSATIONS = 500
UNDECIDED_LIFE = timedelta(hours=1)
Status = Literal["pending", "approved", "denied", "revoked", "expired"]
StepName = Literal["requests", "decisions", "revocations"]
STEPS: tuple[StepName, ...] = ("requests", "decisions", "revocations")


class Step(BaseModel, frozen=True):
    format_version: Literal[1, 2] = 1
    id: str
    by: str
    at: AwareDatetime

    @property
    def sort_key(self) -> str:
        return self.at.astimezone(UTC).isoformat(timespec="microseconds")


class ProblemScope(BaseModel, frozen=True):
    id: str
    since: AwareDatetime
    until: AwareDatetime
    version: str | None
    conversations: tuple[tuple[str, str], ...]  # each a user and a session
    left_out: int  # those that the store no longer has, or whose customer is not certain


class Request(Step, frozen=True):
    """One for the redacted level has format 2, or a release that knows only raw would widen it."""

    app: str
    user: str | None = None
    session: str | None = None
    problem: ProblemScope | None = None
    level: Literal[Level.RAW, Level.REDACTED] = Level.RAW
    reason: str
    minutes: int

    @property
    def conversations(self) -> tuple[tuple[str, str], ...]:
        if self.user and self.session:
            return ((self.user, self.session),)
        return self.problem.conversations if self.problem else ()

    @property
    def users(self) -> int:
        return len({user for user, _ in self.conversations})


class Verdict(Step, frozen=True):
    approved: bool


@dataclass(frozen=True)
class BreakGlass:
    request: Request
    verdict: Verdict | None = None
    revocation: Step | None = None

    def audited(self) -> dict[str, Any]:
        """What the record of a step says of the request."""
        request = self.request
        scope = request.model_dump(include={"app", "user", "session"})
        problem = {"problem": request.problem.id} if request.problem else {}
        return scope | {"detail": {"requester": request.by, **problem}}

    @property
    def expires(self) -> datetime:
        if self.verdict and self.verdict.approved:
            minutes = min(self.request.minutes, MAX_MINUTES[self.request.level])
            return self.verdict.at + timedelta(minutes=minutes)
        return self.request.at + UNDECIDED_LIFE

    @property
    def status(self) -> Status:
        """The first ending stands: a later revocation hides neither a denial nor an expiry."""
        if self.verdict and not self.verdict.approved:
            return "denied"
        if self.revocation and self.revocation.at < self.expires:
            return "revoked"
        if self.revocation or datetime.now(UTC) >= self.expires:
            return "expired"
        return "approved" if self.verdict else "pending"

    @property
    def withdrawn(self) -> bool:
        """Whether it was ended before anybody had decided."""
        return self.status == "revoked" and self.verdict is None


class GrantStore(ABC):
    @abstractmethod
    def add(self, name: StepName, step: Step) -> bool:
        """Stores a step, unless that grant has it already."""

    @abstractmethod
    def _read(self, ids: Sequence[str]) -> Mapping[tuple[str, str], str]:
        """The JSON of each step that exists, by step name and id, read at one instant."""

    @abstractmethod
    def _newest(self, by: str | None, after: Sequence[str] | None, limit: int) -> list[str]:
        """Ids of requests, newest first. `after` is a sort key and an id."""

    def get(self, grant_id: str) -> BreakGlass | None:
        return next(iter(self._load([grant_id])), None)

    def newest(self, by: str | None, after: Sequence[str] | None, limit: int) -> list[BreakGlass]:
        ids = self._newest(by, after, limit)
        return self._load(ids) if ids else []

    def _load(self, ids: Sequence[str]) -> list[BreakGlass]:
        stored = self._read(ids)
        grants = []
        for grant_id in ids:
            request, verdict, revocation = (stored.get((name, grant_id)) for name in STEPS)
            if request is not None:
                grants.append(
                    BreakGlass(
                        Request.model_validate_json(request),
                        None if verdict is None else Verdict.model_validate_json(verdict),
                        None if revocation is None else Step.model_validate_json(revocation),
                    )
                )
        return grants
