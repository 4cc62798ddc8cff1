"""The access decision. It ends in a `Decision` or in a refusal; a doubt is never a yes."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from adk_inspect.access.break_glass.model import BreakGlass, Request
from adk_inspect.access.members import Members
from adk_inspect.access.tickets.base import Ticket
from adk_inspect.common.ids import check_id
from adk_inspect.common.problems import Forbidden, Unavailable
from adk_inspect.common.roles import HOLDERS, Holders, Level, Permission, Role

# Adds fields to a request's audit record, by attribute name. A `detail` adds to the one so far.
Note = Callable[[Mapping[str, Any]], None]


class Scope(NamedTuple):
    """What a request reaches for. A part that its route does not name is None."""

    app: str | None = None
    user: str | None = None
    session: str | None = None


def valid_ids(values: Mapping[str, object]) -> dict[str, str]:
    """The parts of a scope that are ids. Any other text must stay out of the trail."""
    named = {}
    for name in Scope._fields:
        if isinstance(value := values.get(name), str):
            with suppress(ValueError):
                named[name] = check_id(value)
    return named


@dataclass(frozen=True)
class Decision:
    level: Level
    reason: str
    scope: Scope
    ticket: Ticket | None = None
    only_session: str | None = None  # set if nothing of the user's beyond it may be shown
    expires: datetime | None = None  # of a break-glass grant
    granted: Request | None = None


@dataclass(frozen=True)
class Gate:
    members: Members
    find_ticket: Callable[[str], Ticket | None]
    find_break_glass: Callable[[str], BreakGlass | None]
    require_assignee: bool
    refuse_own: bool | None = None  # by default only where the author is known

    def decide(
        self,
        caller: str,
        permission: Permission,
        scope: Scope,
        ticket_id: str | None,
        break_glass_id: str | None,
        note: Note,
    ) -> Decision:
        """Whatever it decides, it gives `note` what it learns of whose data was asked for."""
        holders = HOLDERS[permission]
        if break_glass_id and holders.with_break_glass:
            return self._by_break_glass(caller, holders, scope, break_glass_id, note)
        refusal = None
        if ticket_id and (role := self.members.first_held(caller, holders.with_ticket)):
            try:
                return self._by_ticket(caller, role, scope, ticket_id, note)
            except Forbidden as problem:
                refusal = problem
        # Roles add up: a ticket that opens nothing takes nothing away.
        if role := self.members.first_held(caller, holders.always):
            if refusal:  # the read is not held to the session that the ticket named
                note({"session": scope.session})
            return Decision(Level.METADATA, f"role:{role}", scope)
        if break_glass_id and not scope.user:  # a step on a request, by somebody without the role
            with suppress(Unavailable):
                if grant := self.find_break_glass(break_glass_id):
                    note(grant.audited())
        if ticket_id and not (refusal or scope.user):  # a ticket, by somebody without the role
            with suppress(Unavailable, Forbidden):
                if ticket := self.find_ticket(ticket_id):
                    note(valid_ids(vars(ticket)))
        raise refusal or self._lacking(caller, holders)

    def _lacking(self, caller: str, holders: Holders) -> Forbidden:
        if self.members.first_held(caller, holders.with_ticket):
            return Forbidden(
                "ticket_required",
                "This needs an open ticket for the customer.",
                "Send its id in the X-Ticket-Id header.",
            )
        if self.members.first_held(caller, holders.with_break_glass):
            return Forbidden(
                "break_glass_required",
                "This needs an approved break-glass grant.",
                "Request one, and send its id in the X-Break-Glass-Id header.",
            )
        return _role_required(holders.roles)

    def _by_ticket(
        self, caller: str, role: Role, scope: Scope, ticket_id: str, note: Note
    ) -> Decision:
        ticket = self.find_ticket(ticket_id)
        if ticket is None or ticket.id != ticket_id:
            raise Forbidden("ticket_not_found", "There is no such ticket.", "Check its id.")
        opened = Scope(ticket.app, ticket.user, ticket.session)
        ids = valid_ids(opened._asdict())
        if scope in (Scope(), Scope(ticket.app, ticket.user)):
            note(ids)
        if caller in ticket.authors:
            note({"detail": {"ownTicket": "true"}})
        if self.require_assignee and ticket.assignee != caller:
            raise Forbidden(
                "not_assignee", "The ticket is not assigned to you.", "Have it assigned to you."
            )
        if not ticket.is_open:
            raise Forbidden(
                "ticket_closed", "The ticket is not open.", "Reopen it if the work goes on."
            )
        if not ticket.app or not ticket.user:
            raise Forbidden(
                "ticket_incomplete",
                "The ticket does not say which app and user it is about.",
                "Fill in those fields in the ticket system.",
            )
        if Scope(**ids) != opened:
            raise Forbidden(
                "ticket_incomplete",
                "The ticket's app, user or session holds something other than an id.",
                "Correct those fields in the ticket system.",
            )
        if self.refuse_own is not False and caller in ticket.authors:
            raise Forbidden(
                "own_ticket",
                "You made this ticket yourself, so it opens nothing for you.",
                "Use a ticket that the customer or a colleague made. A desk that takes calls can"
                " set tickets.refuse_own to false.",
            )
        if self.refuse_own and not ticket.author_known:
            raise Forbidden(
                "ticket_author_unknown",
                "The ticket does not say who made it, and one's own tickets are refused here.",
                "Ask an operator to have the ticket system name its author.",
            )
        if scope == Scope():  # the request asks what the ticket opens
            scope = opened
        elif scope[:2] != opened[:2]:
            same_letters = [str(s).lower() for s in scope[:2]] == [
                str(s).lower() for s in opened[:2]
            ]
            raise Forbidden(
                "out_of_scope",
                "The ticket spells the app or user in another letter case, and ids are exact."
                if same_letters
                else "The ticket is about another app or user.",
                "Use this customer's ticket, or correct the ticket.",
            )
        elif ticket.session and scope.session not in (None, ticket.session):
            raise Forbidden(
                "out_of_scope",
                "The ticket opens one session only, and this is another.",
                "Open the session that it names, or correct the ticket.",
            )
        return Decision(Level.REDACTED, f"ticket:{role}", scope, ticket, ticket.session)

    def _by_break_glass(
        self, caller: str, holders: Holders, scope: Scope, grant_id: str, note: Note
    ) -> Decision:
        if not (role := self.members.first_held(caller, holders.with_break_glass)):
            raise _role_required(holders.with_break_glass)
        grant = self.find_break_glass(grant_id)
        if not grant or grant.request.by != caller or not _opens(grant.request, scope):
            raise Forbidden(
                "break_glass_out_of_scope",
                "You have no break-glass grant with that id for this session.",
                "Request one for this session.",
            )
        asked = grant.request
        if asked.level is Level.RAW and role is not Role.ENGINEER:
            raise _role_required((Role.ENGINEER,))
        if (status := grant.status) != "approved":
            note({"detail": {"was": "withdrawn"}} if grant.withdrawn else {})
            raise Forbidden(
                f"break_glass_{status}",
                "The request was withdrawn."
                if grant.withdrawn
                else f"The break-glass grant is {status}.",
                "Wait for an approver." if status == "pending" else "Request a new one.",
            )
        if asked.level is not Level.RAW:
            note(
                {
                    "detail": {
                        "role": role,
                        **({"problem": asked.problem.id} if asked.problem else {}),
                    }
                }
            )
        if scope == Scope():
            note({"app": asked.app, "user": asked.user})
        opened = scope._replace(app=asked.app)
        return Decision(
            asked.level, "break_glass", opened, None, scope.session, grant.expires, asked
        )


def _opens(asked: Request, scope: Scope) -> bool:
    """With no scope, the request asks what the grant opens."""
    return scope == Scope() or (scope.app == asked.app and scope[1:] in asked.conversations)


def _role_required(roles: tuple[Role, ...]) -> Forbidden:
    return Forbidden(
        "role_required",
        f"This needs the role {' or '.join(roles)}.",
        "Ask an operator to add you under [roles].",
    )
