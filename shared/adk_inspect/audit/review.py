"""The access review: each person's figures for a period, and who stands far outside the rest."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from statistics import median_low
from typing import Literal

from pydantic import Field

from adk_inspect.audit.acts import Acts
from adk_inspect.audit.figures import FIGURES, FigureName
from adk_inspect.audit.record import AuditModel
from adk_inspect.audit.tally import BURST, Activity, Peak, tally
from adk_inspect.common.problems import BadInput
from adk_inspect.common.roles import HOLDERS, Permission, Role
from adk_inspect.config.audit import ReviewRules

WEEK = timedelta(days=7)  # the period unless one is given, and the least that counts as the past
_FEWEST_PAST_DAYS = 2
_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)
MarkKind = Literal["burst", "colleagues", "past"]


class Mark(AuditModel):
    kind: MarkKind
    figure: FigureName
    reason: str
    since: datetime = Field(description="With `until`, the time from its first act to its last.")
    until: datetime


class PersonReview(AuditModel):
    caller: str
    role: str | None = Field(description="The one most used on customers; null if all was refused.")
    customers: int
    conversations: int
    refusals: int = Field(description="Tickets, customers or conversations that were refused.")
    downloads: int
    value_checks: int
    break_glass: int = Field(description="Grants under which they read.")
    own_tickets: int = Field(description="Tickets that they made, and then read under.")
    marks: list[Mark]


class Coverage(AuditModel):
    complete: bool = Field(description="Whether all of the period was read.")
    read_since: datetime = Field(description="The figures are of the time from here to `until`.")
    past_days: int = Field(description="Days before the period that were read, to compare with.")
    unreadable: int = Field(description="Entries met on the way that are not audit records.")


class Review(AuditModel):
    since: datetime
    until: datetime
    people: list[PersonReview]  # those who are marked come first
    not_signed_in: int = Field(description="Refusals that name nobody.")
    coverage: Coverage

    @property
    def marked(self) -> list[PersonReview]:
        return [person for person in self.people if person.marks]


def review_access(
    acts: Acts, rules: ReviewRules, since: datetime | None, until: datetime | None
) -> Review:
    until = until or datetime.now(UTC)
    since = since or _before(until, WEEK)
    if since > until:
        raise BadInput("bad_input", "The period ends before it starts.", "Give an earlier start.")
    past_since = _before(since, max(WEEK, until - since))
    everyone = tally(acts.between(past_since, until), since.timestamp(), until.timestamp())
    reached = acts.scan.stopped_at or past_since
    past_days = max(0, (since - reached).days)
    active = {caller: done for caller, done in everyone.items() if caller and done.in_period}
    judge = _Judge(active, rules, past_days)
    people = [
        PersonReview.model_validate(
            {"caller": caller, "role": _role(done), "marks": list(judge.marks(caller))}
            | {name: done.totals[name] for name in FIGURES}
        )
        for caller, done in active.items()
    ]
    people.sort(key=lambda p: (-len(p.marks), -p.customers, -p.conversations, p.caller))
    return Review(
        since=since,
        until=until,
        people=people,
        not_signed_in=everyone.get("", Activity()).totals["refusals"],
        coverage=Coverage(
            complete=acts.scan.stopped_at is None or reached < since,
            read_since=max(since, reached),
            past_days=past_days,
            unreadable=acts.unreadable,
        ),
    )


def _before(time: datetime, span: timedelta) -> datetime:
    return time - min(span, max(time - _EARLIEST, timedelta()))


def _role(done: Activity) -> str | None:
    """The roles that work on tickets are one job."""
    used = done.reading_roles or done.roles
    role = max(used, key=used.__getitem__, default=None)
    return Role.SUPPORT if role in HOLDERS[Permission.OPEN_TICKET].with_ticket else role


class _Judge:
    """Compares busiest days. Totals would mark whoever worked most days, and hide one bad day."""

    def __init__(self, people: Mapping[str, Activity], rules: ReviewRules, past_days: int) -> None:
        self._people, self._rules, self._past_days = people, rules, past_days
        self._roles = {caller: _role(done) for caller, done in people.items()}

    def marks(self, caller: str) -> Iterator[Mark]:
        done = self._people[caller]
        if done.burst.number >= self._rules.burst_customers:
            reason = f"Opened {done.burst.number:,} customers within {BURST // 60} minutes."
            yield _mark("burst", "customers", reason, done.burst)
        for name, figure in FIGURES.items():
            if (peak := done.busiest[name]).number < figure.least:
                continue
            did = f"{peak.number:,} {figure.noun} in one day"
            others = [
                colleague.busiest[name].number
                for other, colleague in self._people.items()
                if other != caller and (figure.whole_staff or self._read_alike(other, caller))
            ]
            if others and self._far_above(peak.number, usual := median_low(others)):
                reason = f"{did}, where a typical colleague's busiest day had {usual:,}."
                yield _mark("colleagues", name, reason, peak)
            before = done.busiest_before[name]
            has_past = min(done.past_days, self._past_days) >= _FEWEST_PAST_DAYS
            if has_past and self._far_above(peak.number, before):
                days = f"their own busiest of the {self._past_days:,} days before"
                yield _mark("past", name, f"{did}, where {days} had {before:,}.", peak)

    def _read_alike(self, other: str, caller: str) -> bool:
        """Somebody who only opened a dashboard is no measure of how many customers one reads."""
        return bool(self._people[other].reading_roles) and self._roles[other] == self._roles[caller]

    def _far_above(self, number: int, usual: int) -> bool:
        return number >= self._rules.factor * usual


def _mark(kind: MarkKind, figure: FigureName, reason: str, peak: Peak) -> Mark:
    since, until = (datetime.fromtimestamp(at, UTC) for at in (peak.first, peak.last + 1))
    return Mark(kind=kind, figure=figure, reason=reason, since=since, until=until)
