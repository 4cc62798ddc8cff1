"""The one way through: identify, validate, decide, audit, read, view."""

import itertools
import uuid
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any

from werkzeug import Request, Response

from adk_inspect.access.decision import Decision, Scope
from adk_inspect.access.rate import RateLimit
from adk_inspect.audit.record import AuditRecord, Outcome
from adk_inspect.common.logs import log, log_failure
from adk_inspect.common.problems import (
    BadInput,
    Forbidden,
    OutcomeUnknown,
    Problem,
    TooFrequent,
    Unavailable,
)
from adk_inspect.common.roles import HOLDERS, Level, Permission
from adk_inspect.pipeline.backends import AUDIT
from adk_inspect.pipeline.inputs import Input
from adk_inspect.pipeline.parsing import (
    Router,
    id_header,
    named_in_path,
    parse_input,
    refuse_cross_site,
)
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import Function, Route
from adk_inspect.pipeline.services import Services
from adk_inspect.views.base import ProblemView, View

Identify = Callable[[Request], str]  # the caller's e-mail address, or raises NoIdentity

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class _Draft(dict[str, Any]):
    """A record's fields, noted as they become known, so that a refusal names all that was."""

    def note(self, fields: Mapping[str, Any]) -> None:
        detail = {**self.get("detail", {}), **fields.get("detail", {})}
        self.update(fields, detail=detail)


class Pipeline:
    def __init__(
        self, functions: Iterable[Function], services: Services, identify: Identify
    ) -> None:
        self._router, self._services, self._identify = Router(functions), services, identify
        self._reads = RateLimit(services.config.limits.reads_per_minute)

    def __call__(self, request: Request) -> Response:
        request_id = uuid.uuid4().hex
        try:
            response = self._answer(request, request_id)
            if "ETag" in response.headers:
                response.make_conditional(request)
        except Exception as error:
            problem = _as_problem(error, request_id)
            if isinstance(problem, Unavailable):
                log(
                    "ERROR",
                    "request_failed",
                    code=problem.code,
                    cause=problem.cause,
                    requestId=request_id,
                )
            response = problem_response(problem, request_id)
        return secured(response, request_id)

    def _answer(self, request: Request, request_id: str) -> Response:
        function, route, segments = self._router.match(request)
        draft = _Draft(request_id=request_id, endpoint=function.name, operation=route.name)
        if route.permission is None:
            caller = self._identify(request)
            asked = parse_input(request, route, segments, draft.note)
            decision = Decision(Level.METADATA, "signed_in", asked.scope())
            permit = Permit(self._services, caller, decision, route.name, ())
            return _response(permit, route.handler(permit, asked))

        try:
            draft.note(named_in_path(segments))
            caller = draft["caller"] = self._identify(request)
            asked = self._validate(request, route, route.permission, segments, draft)
            permit = self._decide(caller, route, route.permission, asked.scope(), draft)
            if route.check:
                route.check(permit, asked, draft.note)
        except Exception as error:
            problem = _as_problem(error, request_id)
            self._audit(draft, "denied", problem.code)
            raise problem from None
        record = self._audit(draft, "allowed", permit.decision.reason, _level_shown(route, permit))
        try:
            answer = route.handler(permit, asked)
            response = _response(permit, answer)
        except Exception as error:
            problem = _as_problem(error, request_id)
            if isinstance(problem, OutcomeUnknown):
                self._add(draft, "unknown", problem.code)
            elif isinstance(problem, BadInput | Forbidden) or route.writes:
                self._audit(draft, "denied", problem.code)
            elif record.is_read:
                self._add(draft, "empty", problem.code)
            raise problem from None
        if record.is_read and isinstance(answer, View) and answer.is_empty:
            self._add(draft, "empty", "nothing_found")
        return response

    def _validate(
        self,
        request: Request,
        route: Route[Any],
        permission: Permission,
        segments: dict[str, str],
        draft: _Draft,
    ) -> Input:
        holders = HOLDERS[permission]
        try:
            # A ticket or a grant that could open nothing here is not what the request is under.
            if holders.with_ticket:
                draft["ticket"] = id_header(request, "X-Ticket-Id")
            if holders.with_break_glass:
                draft["break_glass_id"] = id_header(request, "X-Break-Glass-Id")
            if client := id_header(request, "X-Client"):
                draft.note({"detail": {"client": client}})
            asked = parse_input(request, route, segments, draft.note)
            draft.note(asked.scope()._asdict() | asked.audited())
        finally:  # these refusals outrank bad input, and come last only so that they name more
            refuse_cross_site(request)
            self._limit_rate(draft["caller"])
        return asked

    def _limit_rate(self, caller: str) -> None:
        if seconds := self._reads.wait(caller):
            raise TooFrequent(
                "rate_limited",
                f"You are past {self._services.config.limits.reads_per_minute} requests a minute.",
                f"Try again in {seconds} seconds.",
                {"Retry-After": str(seconds)},
            )

    def _decide(
        self, caller: str, route: Route[Any], permission: Permission, scope: Scope, draft: _Draft
    ) -> Permit:
        # The ticket and the grant that are decided on are the ones that the record names.
        ticket, break_glass = draft.get("ticket"), draft.get("break_glass_id")
        decision = self._services.gate.decide(
            caller, permission, scope, ticket, break_glass, draft.note
        )

        def enter(inner: Scope) -> Permit:
            part = _Draft(draft, request_id=f"{draft['request_id']}-{next(parts)}")
            part.note(inner._asdict())
            permit = self._decide(caller, route, permission, inner, part)
            self._audit(part, "allowed", permit.decision.reason, _level_shown(route, permit))
            return permit

        parts = itertools.count(1)
        return Permit(self._services, caller, decision, route.name, route.uses, enter)

    def _audit(
        self, draft: _Draft, outcome: Outcome, reason: str, level: Level | None = None
    ) -> AuditRecord:
        now = datetime.now(UTC)
        record = AuditRecord(at=now, outcome=outcome, reason=reason, level=level, **draft)
        self._services.call(AUDIT, None, lambda trail: trail.write(record))
        return record

    def _add(self, draft: _Draft, outcome: Outcome, reason: str) -> None:
        """Says how a request ended. If this write fails, it is logged and the first stands."""
        with suppress(Unavailable):
            self._audit(draft, outcome, reason)


def _response(permit: Permit, answer: View | Response) -> Response:
    response = json_response(answer) if isinstance(answer, View) else answer
    if expires := permit.decision.expires:  # so that a page clears raw text by its own clock
        left = int((expires - datetime.now(UTC)).total_seconds())
        response.headers["X-Break-Glass-Seconds-Left"] = str(max(0, left))
    return response


def _level_shown(route: Route[Any], permit: Permit) -> Level | None:
    """A step shows nothing, a file is never masked and an export always is, at any level."""
    if route.writes:
        return None
    if route.permission is Permission.LIST_GRANTED_SESSIONS:  # it shows only ids
        return Level.METADATA
    if route.permission in (Permission.EXPORT_EVAL_CASE, Permission.EXPORT_EVAL_SET):
        return Level.REDACTED
    return Level.RAW if route.permission is Permission.DOWNLOAD_ARTIFACT else permit.level


def _as_problem(error: Exception, request_id: str) -> Problem:
    if isinstance(error, Problem):
        return error
    log_failure("internal_error", error, requestId=request_id)
    return Problem(
        "internal_error",
        "adk-inspect failed while answering, so nothing was released.",
        "Report the request id to an operator.",
    )


def json_response(view: View, status: int = 200, media_type: str = "application/json") -> Response:
    return Response(view.__pydantic_serializer__.to_json(view), status, mimetype=media_type)


def problem_response(problem: Problem, request_id: str) -> Response:
    view = ProblemView(
        type=f"urn:adk-inspect:problem:{problem.code}",
        title=HTTPStatus(problem.status).phrase,
        status=problem.status,
        detail=str(problem),
        code=problem.code,
        cause=problem.cause,
        remedy=problem.remedy,
        request_id=request_id,
    )
    response = json_response(view, problem.status, "application/problem+json")
    response.headers.update(problem.headers)
    return response


def secured(response: Response, request_id: str) -> Response:
    for name, value in {**_HEADERS, "X-Request-Id": request_id}.items():
        response.headers.setdefault(name, value)
    return response
