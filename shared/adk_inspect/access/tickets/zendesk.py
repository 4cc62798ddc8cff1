"""Zendesk Support, with OAuth client credentials."""

import re
import threading
from time import monotonic
from typing import Any, Literal

from cachetools import LRUCache
from pydantic import BaseModel, ConfigDict, Field, StrictInt

from adk_inspect.access.tickets.base import Ticket, address
from adk_inspect.access.tickets.remote import RemoteTickets, bearer, no_such_ticket
from adk_inspect.config.tickets import Tickets
from adk_inspect.outbound.google_apis import stand_in
from adk_inspect.outbound.json_http import Answer
from adk_inspect.outbound.retry import again_if_reset

_OPEN = ("new", "open", "pending", "hold")


class _Token(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$", repr=False)
    expires_in: float | None = None


class _User(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: StrictInt
    name: str | None = None
    email: str | None = None
    phone: str | None = None
    external_id: str | None = None


class _CustomField(BaseModel):
    id: StrictInt
    value: Any


class _Ticket(BaseModel):
    id: StrictInt
    status: Literal["new", "open", "pending", "hold", "solved", "closed"]
    requester_id: StrictInt | None = None
    submitter_id: StrictInt | None = None
    assignee_id: StrictInt | None = None
    external_id: Any = None
    custom_fields: list[_CustomField] = []


class _TicketAnswer(BaseModel):
    ticket: _Ticket
    users: list[_User]


class _Audit(BaseModel):
    author_id: StrictInt


class _AuditsAnswer(BaseModel):
    audits: list[_Audit]
    users: list[_User] = []


class _FieldSettings(BaseModel):
    active: bool
    editable_in_portal: bool = False


class _FieldAnswer(BaseModel):
    ticket_field: _FieldSettings


class _CountAnswer(BaseModel):
    count: dict[str, Any]


class ZendeskTickets(RemoteTickets):
    name = "The ticket system (Zendesk)"

    def __init__(self, settings: Tickets, timeout: float) -> None:
        super().__init__(settings, timeout)
        local, subdomain = stand_in("zendesk"), settings.source.removeprefix("zendesk://")
        self._origin = f"http://{local}" if local else f"https://{subdomain}.zendesk.com"
        self._token, self._renew_at = "", 0.0
        self._signing_in = threading.Lock()
        self._makers: LRUCache[int, _User] = LRUCache(4096)  # they never change

    def _access_token(self, refused: str | None = None) -> str:
        with self._signing_in:  # requests that arrive together share one new token
            if self._token in ("", refused) or monotonic() >= self._renew_at:
                asked_at = monotonic()
                grant = {
                    "grant_type": "client_credentials",
                    "client_id": self._settings.client_id,
                    "client_secret": self._secret,
                    "scope": "read",
                }
                url = f"{self._origin}/oauth/tokens"
                answer = again_if_reset(lambda: self._request("POST", url, json=grant))
                if answer.status in (400, 401, 403):
                    raise self._refused_credentials("client_id")
                if answer.status == 404:
                    remedy = "Ask an operator to check tickets.source."
                    raise self._trouble("has no account of that name", remedy)
                token = self._parse(answer, _Token)
                self._token = token.access_token
                self._renew_at = asked_at + 0.9 * (token.expires_in or 1800)
            return self._token

    def _get(self, path: str) -> Answer:
        url, token = f"{self._origin}/api/v2/{path}", self._access_token()
        answer = self._request("GET", url, auth=bearer(token))
        if answer.status == 401:  # an administrator can revoke a token early
            answer = self._request("GET", url, auth=bearer(self._access_token(refused=token)))
        if answer.status == 401:
            raise self._refused_credentials("client_id")
        return answer

    def _read(self, ticket_id: str) -> Ticket | None:
        if not re.fullmatch(r"[1-9][0-9]{0,17}", ticket_id):
            raise no_such_ticket(
                "A Zendesk ticket's id is a number, such as 4417.",
                "Give the number alone, without # or leading zeros.",
            )
        answer = self._get(f"tickets/{ticket_id}.json?include=users")
        if answer.status == 404 and (answer.data or {}).get("error") == "RecordNotFound":
            return None
        found = self._parse(answer, _TicketAnswer)
        ticket, users = found.ticket, {user.id: user for user in found.users}
        values = {str(field.id): field.value for field in ticket.custom_fields}
        values["external_id"] = ticket.external_id
        requester = users.get(ticket.requester_id or 0)
        known = requester.model_dump() if requester else {}
        values |= {f"requester.{key}": value for key, value in known.items()}
        assignee = users.get(ticket.assignee_id or 0)
        submitter, maker = users.get(ticket.submitter_id or 0), self._maker(ticket.id, users)
        return Ticket(
            id=str(ticket.id),
            is_open=ticket.status in _OPEN,
            assignee=address(assignee.email if assignee else None),
            authors=tuple(address(user.email) for user in (submitter, maker) if user),
            author_known=maker is not None,
            details={"requester": {key: known.get(key) for key in ("name", "email", "phone")}},
            **self._scope(values),
        )

    def _maker(self, ticket_id: int, users: dict[int, _User]) -> _User | None:
        """Whoever uses the API can name any submitter. An audit's author cannot be set."""
        with self._lock:
            if maker := self._makers.get(ticket_id):
                return maker
        answer = self._get(f"tickets/{ticket_id}/audits.json?include=users&page%5Bsize%5D=1")
        if answer.status == 404:
            return None
        found = self._parse(answer, _AuditsAnswer)
        users = users | {user.id: user for user in found.users}
        if found.audits:  # oldest first. Zendesk itself is the author -1, and no user.
            author = found.audits[0].author_id
            maker = users.get(author, _User(id=author) if author < 0 else None)
        if maker:
            with self._lock:
                self._makers[ticket_id] = maker
        return maker

    def _custom_fields(self) -> dict[str, _FieldSettings]:
        found = {}
        for key, field in self._settings.fields.items():
            if field.isdigit():
                answer = self._get(f"ticket_fields/{field}.json")
                if answer.status != 404:
                    found[key] = self._parse(answer, _FieldAnswer).ticket_field
                if key not in found or not found[key].active:
                    raise self._trouble(f"has no active field {field}", f"Correct tickets.{key}.")
        return found

    def check(self) -> None:
        self._parse(self._get("tickets/count.json"), _CountAnswer)
        self._custom_fields()

    def warnings(self) -> list[str]:
        field = self._custom_fields().get("user_field")
        if field and field.editable_in_portal:
            return [
                "Customers can edit the field in tickets.user_field, and so name somebody else."
                " Let only agents edit it."
            ]
        return []
