"""The `break_glass` function: the only one that writes grants."""

import uuid
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator
from werkzeug import Response

from adk_inspect.access.break_glass.model import (
    MAX_CONVERSATIONS,
    MAX_MINUTES,
    BreakGlass,
    ProblemScope,
    Request,
    Step,
    StepName,
    Verdict,
)
from adk_inspect.access.break_glass.pager import Pager
from adk_inspect.access.decision import Note, Scope
from adk_inspect.audit.record import owner_mark
from adk_inspect.common.ids import Id
from adk_inspect.common.problems import (
    Conflict,
    Forbidden,
    NotFound,
    OutcomeUnknown,
    TooLarge,
    Unavailable,
)
from adk_inspect.common.roles import Level, Permission, Role
from adk_inspect.config import Config
from adk_inspect.conversations.owners import OWNERS, Mention
from adk_inspect.conversations.redacting import redactor_of
from adk_inspect.dashboards.backend import DEFAULT_SPAN, RUN_STORE, RangeInput
from adk_inspect.dashboards.queries import QueryRow
from adk_inspect.dashboards.reader import MOST_ROWS
from adk_inspect.dashboards.runs import Text
from adk_inspect.dashboards.selection import Selection
from adk_inspect.pipeline.backends import GRANTS, Backend
from adk_inspect.pipeline.csv_files import csv_file
from adk_inspect.pipeline.inputs import GrantInput, Paged
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import BASE, Function, Route
from adk_inspect.runs.problems import ProblemId, problem_parameters
from adk_inspect.views.break_glass import BreakGlassListView, BreakGlassView, GrantedSessionsView


def _open_pager(_: str, config: Config) -> Pager:
    assert config.break_glass  # noqa: S101 - `where` has said so
    return Pager(config.break_glass, config.limits.timeout_seconds)


PAGER = Backend("pager", "pager", "[break_glass]", GRANTS.where, _open_pager)


class RequestInput(RangeInput):
    """It names a `user` and a `session`, or else a `problem` and perhaps its range and version."""

    user: Id | None = None
    session: Id | None = None
    problem: ProblemId | None = None
    version: Text | None = None
    level: Level = Field(default=Level.RAW, json_schema_extra={"enum": [*MAX_MINUTES]})
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
    minutes: int = Field(ge=1, le=MAX_MINUTES[Level.REDACTED], strict=True)
    _id: str = ""

    def model_post_init(self, _: object) -> None:
        self._id = uuid.uuid4().hex  # made here, so that the audit record can name it

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.level not in MAX_MINUTES:
            raise ValueError('level must be "raw" or "redacted"')
        if self.minutes > MAX_MINUTES[self.level]:
            raise ValueError(f"minutes must be at most {MAX_MINUTES[self.level]} for raw access")
        if not self.problem:
            if not (self.user and self.session) or self.since or self.until or self.version:
                raise ValueError("give user and session, or else a problem and its range")
        elif self.user or self.session or self.level is Level.RAW:
            raise ValueError('a problem needs the level "redacted", and no user or session')
        return self

    def scope(self) -> Scope:
        return Scope(self.app, self.user, self.session)

    def audited(self) -> dict[str, Any]:
        detail = {"minutes": str(self.minutes), "level": self.level, "problem": self.problem}
        return {"break_glass_id": self._id, "detail": {k: v for k, v in detail.items() if v}}


class GrantedInput(GrantInput):
    format: Literal["json", "csv"] = "json"


def _masked_reason(permit: Permit, asked: RequestInput) -> str:
    return redactor_of(permit).text_of_caller(asked.reason)


def _may_ask(permit: Permit, asked: RequestInput, note: Note) -> None:
    note({"detail": {"justification": _masked_reason(permit, asked)}})
    if asked.level is Level.RAW and not permit.holds(Role.ENGINEER):
        raise Forbidden(
            "role_required", "Raw access needs the role engineer.", 'Ask for the level "redacted".'
        )


def _conversations_of(permit: Permit, problem: str, chosen: Selection) -> ProblemScope:
    """They are fixed now, so the approver decides on exactly what will open."""
    parameters = problem_parameters(problem)
    rows = permit.use(RUN_STORE, lambda runs: runs.rows("problem-sessions", chosen, **parameters))
    # Without a hash there is a row for each run, so several may prove to be one conversation.
    has_hashes = all(row["user_hash"] for row in rows)
    if len(rows) > (MAX_CONVERSATIONS if has_hashes else MOST_ROWS):
        raise _too_large(rows[MAX_CONVERSATIONS])
    mentions = [Mention(row["session_id"], row["user_hash"], row["invocation_id"]) for row in rows]
    found = permit.use(OWNERS, lambda owners: owners.of(mentions, permit.key))
    conversations = tuple(sorted({(ref.user, ref.session) for ref in found.values()}))
    if len(conversations) > MAX_CONVERSATIONS:
        raise _too_large(rows[MAX_CONVERSATIONS])
    if not conversations:
        raise NotFound(
            "problem_not_found",
            "No stored conversation is known to have that problem in that range.",
            "Take the id and the range from the panel `problems`.",
        )
    left_out = len({mention[:2] for mention in mentions if mention not in found})
    return ProblemScope(id=problem, **vars(chosen), conversations=conversations, left_out=left_out)


def _too_large(first_beyond: QueryRow) -> TooLarge:
    start = first_beyond["last_seen"] + timedelta(seconds=1)
    return TooLarge(
        "problem_too_large",
        f"That problem has more than {MAX_CONVERSATIONS} conversations in that range.",
        f"Name one version, or narrow the range: since {start:%Y-%m-%dT%H:%M:%SZ} will do.",
    )


def request_access(permit: Permit, asked: RequestInput) -> BreakGlassView:
    chosen = asked.select(DEFAULT_SPAN, asked.version)
    request = Request(
        format_version=1 if asked.level is Level.RAW else 2,
        id=asked.audited()["break_glass_id"],
        by=permit.caller,
        at=datetime.now(UTC),
        problem=_conversations_of(permit, asked.problem, chosen) if asked.problem else None,
        **asked.model_dump(include={"app", "user", "session", "level", "reason", "minutes"}),
    )
    # The page goes first: a request that nobody was told of never exists.
    reason = _masked_reason(permit, asked)
    permit.use(PAGER, lambda pager: pager.page(request, reason))
    _store(permit, "requests", request)
    return BreakGlassView.of(BreakGlass(request))


def _find(permit: Permit, grant_id: str) -> BreakGlass:
    found = permit.use(GRANTS, lambda store: store.get(grant_id))
    if found is None:
        raise NotFound(
            "break_glass_not_found", "There is no such request.", "Take the id from the list."
        )
    return found


def _find_and_note(permit: Permit, asked: GrantInput, note: Note) -> BreakGlass:
    found = _find(permit, asked.id)
    note(found.audited())
    return found


def _too_late(found: BreakGlass) -> Conflict:
    status = "withdrawn" if found.withdrawn else found.status
    return Conflict(
        "already_decided", f"The request is already {status}.", "Reload the list of requests."
    )


def _refuse_if_late(found: BreakGlass, name: StepName) -> None:
    if found.status != "pending" and (found.status, name) != ("approved", "revocations"):
        raise _too_late(found)


def _may_decide(permit: Permit, asked: GrantInput, note: Note) -> None:
    found = _find_and_note(permit, asked, note)
    if found.request.by == permit.caller:
        raise Forbidden(
            "own_request", "Nobody may decide their own request.", "Ask another approver."
        )
    _refuse_if_late(found, "decisions")


def _may_revoke(permit: Permit, asked: GrantInput, note: Note) -> None:
    found = _find_and_note(permit, asked, note)
    if found.request.by != permit.caller and not permit.holds(Role.APPROVER):
        raise Forbidden(
            "role_required", "Only an approver revokes somebody else's grant.", "Ask an approver."
        )
    _refuse_if_late(found, "revocations")
    note({"detail": {"was": found.status}})


def _store(permit: Permit, name: StepName, step: Step) -> bool:
    """Whether this step is the one that stands. A write that gave no answer can still land."""
    try:
        return permit.use(GRANTS, lambda store: store.add(name, step))
    except Unavailable:
        raise OutcomeUnknown(
            "outcome_unknown",
            "The break-glass store did not confirm this, so it may or may not have taken effect.",
            "Reload the list of requests to see where it stands.",
        ) from None


def _take(permit: Permit, name: StepName, step: Step) -> BreakGlass:
    before = _find(permit, step.id)
    _refuse_if_late(before, name)  # it may have ended while the audit record was written
    if not _store(permit, name, step):
        raise _too_late(_find(permit, step.id))
    try:
        return _find(permit, step.id)  # a racing step may have landed too
    except Unavailable:  # the step is stored all the same, and must not be reported as failed
        if isinstance(step, Verdict):
            return replace(before, verdict=step)
        return replace(before, revocation=step)


def decide(permit: Permit, asked: GrantInput, *, approved: bool) -> BreakGlassView:
    verdict = Verdict(id=asked.id, by=permit.caller, at=datetime.now(UTC), approved=approved)
    return BreakGlassView.of(_take(permit, "decisions", verdict))


def revoke(permit: Permit, asked: GrantInput) -> BreakGlassView:
    step = Step(id=asked.id, by=permit.caller, at=datetime.now(UTC))
    found = _take(permit, "revocations", step)
    if found.status != "revoked":
        raise _too_late(found)
    return BreakGlassView.of(found)


def list_requests(permit: Permit, asked: Paged) -> BreakGlassListView:
    cursors = permit.cursors()
    after = cursors.read(asked.cursor)
    by = None if permit.holds(Role.APPROVER) else permit.caller
    found = permit.use(GRANTS, lambda store: store.newest(by, after, asked.limit + 1))
    page = found[: asked.limit]
    last = page[-1].request if len(found) > len(page) else None
    return BreakGlassListView(
        requests=[BreakGlassView.of(item) for item in page],
        next_cursor=cursors.write((last.sort_key, last.id)) if last else None,
    )


def _name_sessions(permit: Permit, _: GrantedInput, note: Note) -> None:
    granted = permit.granted
    owners = " ".join(owner_mark(granted.id, *whose) for whose in granted.conversations)
    note({"sessions": sorted({s for _, s in granted.conversations}), "detail": {"owners": owners}})


def list_granted(permit: Permit, asked: GrantedInput) -> GrantedSessionsView | Response:
    if asked.format == "csv":
        return csv_file("customers.csv", ["user", "session"], permit.granted.conversations, {})
    return GrantedSessionsView.of(permit.granted)


_PATH = BASE + "/break-glass"
_step = partial(
    Route, method="POST", writes=True, input=GrantInput, output=BreakGlassView, uses=(GRANTS,)
)

FUNCTION = Function(
    "break_glass",
    (
        Route(
            name="request_break_glass",
            summary="Ask for one session or for a problem's conversations, and page an approver",
            method="POST",
            writes=True,
            path=_PATH,
            permission=Permission.REQUEST_BREAK_GLASS,
            input=RequestInput,
            output=BreakGlassView,
            check=_may_ask,
            handler=request_access,
            uses=(GRANTS, PAGER, RUN_STORE, OWNERS),
        ),
        Route(
            name="list_break_glass",
            summary="Requests, newest first: all of them for an approver, else the caller's own",
            path=_PATH,
            permission=Permission.LIST_BREAK_GLASS,
            input=Paged,
            output=BreakGlassListView,
            handler=list_requests,
            uses=(GRANTS,),
        ),
        Route(
            name="list_granted_sessions",
            summary="The customers and sessions that one's own open grant opens",
            path=_PATH + "/{id}/sessions",
            permission=Permission.LIST_GRANTED_SESSIONS,
            input=GrantedInput,
            output=GrantedSessionsView,
            check=_name_sessions,
            handler=list_granted,
            other_answers={200: ("A line for each conversation", "text/csv")},
        ),
        _step(
            name="approve_break_glass",
            summary="Approve someone else's request; its minutes start now",
            path=_PATH + "/{id}/approve",
            permission=Permission.DECIDE_BREAK_GLASS,
            check=_may_decide,
            handler=partial(decide, approved=True),
        ),
        _step(
            name="deny_break_glass",
            summary="Deny someone else's request",
            path=_PATH + "/{id}/deny",
            permission=Permission.DECIDE_BREAK_GLASS,
            check=_may_decide,
            handler=partial(decide, approved=False),
        ),
        _step(
            name="revoke_break_glass",
            summary="End a request or a grant for good",
            path=_PATH + "/{id}/revoke",
            permission=Permission.REVOKE_BREAK_GLASS,
            check=_may_revoke,
            handler=revoke,
        ),
    ),
)
