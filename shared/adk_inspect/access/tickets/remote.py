"""What all ticket systems share: the secret, a short memory, and how an answer can be wrong."""

import math
import os
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any, TypeVar

import requests
from cachetools import LRUCache
from pydantic import BaseModel, ValidationError

from adk_inspect.access.tickets.base import Ticket, session_id, ticket_trouble
from adk_inspect.common.problems import Forbidden, SetupError, Unavailable, describe
from adk_inspect.config.tickets import SECRET_VARIABLE, Tickets
from adk_inspect.outbound.http_session import http_session
from adk_inspect.outbound.json_http import Answer, fetch

M = TypeVar("M", bound=BaseModel)
Sign = Callable[[requests.PreparedRequest], requests.PreparedRequest]

REMEMBER_SECONDS = 15  # so a ticket that is closed or reassigned stops working within this time
MAX_ANSWER_WEIGHT = 4 * 2**20
_LONGEST_PAUSE = 60
ASK_AN_OPERATOR = "Try again shortly. If it lasts, ask an operator to run `adk-inspect doctor`."


def bearer(token: str) -> Sign:
    """As `auth`, because requests lets a ~/.netrc file replace a plain header."""

    def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {token}"
        return request

    return sign


def no_such_ticket(cause: str, remedy: str) -> Forbidden:
    return Forbidden("ticket_not_found", cause, remedy)


def _secret() -> str:
    secret = os.environ.get(SECRET_VARIABLE, "").strip()
    if not secret:
        raise SetupError(f"{SECRET_VARIABLE} is not set. Set it to the ticket system's secret.")
    if not re.fullmatch(r"[!-~]+", secret):
        raise SetupError(
            f"{SECRET_VARIABLE} holds a space, a line break or a character outside ASCII."
            " Set it to the secret alone."
        )
    return secret


class RemoteTickets(ABC):
    name = "The ticket system"

    def __init__(self, settings: Tickets, timeout: float) -> None:
        self._settings, self._timeout, self._secret = settings, timeout, _secret()
        self._http = http_session()
        self._lock = threading.Lock()
        self._open: LRUCache[str, tuple[float, Ticket]] = LRUCache(1024)
        self._paused_until = 0.0

    @abstractmethod
    def _read(self, ticket_id: str) -> Ticket | None:
        """The ticket that the system answers with, under the id that the system gives it."""

    @abstractmethod
    def check(self) -> None: ...

    def warnings(self) -> list[str]:
        """What `doctor` should tell the operator about this system."""
        return []

    def ticket(self, ticket_id: str) -> Ticket | None:
        asked_at = monotonic()  # not when the answer came: a slow one is already old
        with self._lock:
            remembered = self._open.get(ticket_id)
        if remembered and asked_at < remembered[0]:
            return remembered[1]
        ticket = self._read(ticket_id)
        if ticket and ticket.id != ticket_id:
            raise self._trouble(
                "answered with another ticket than the one asked for",
                "If the ticket was moved, use its present id.",
            )
        # Only what can open something is kept, so that correcting a ticket takes effect at once.
        if ticket and ticket.is_open and ticket.app and ticket.user:
            with self._lock:
                self._open[ticket_id] = (asked_at + REMEMBER_SECONDS, ticket)
        return ticket

    def _trouble(self, what: str, remedy: str = ASK_AN_OPERATOR) -> Unavailable:
        return ticket_trouble(f"{self.name} {what}.", remedy)

    def _request(self, method: str, url: str, **options: Any) -> Answer:
        if monotonic() < self._paused_until:
            raise self._rate_limited()
        answer = fetch(self._http, method, url, self._timeout, MAX_ANSWER_WEIGHT, **options)
        if answer.status == 429:
            # The quota is the whole company's, so asking on would hurt its other tools too.
            asked = answer.headers.get("Retry-After", "")
            seconds = int(asked) if re.fullmatch(r"[0-9]{1,9}", asked) else 5
            self._paused_until = monotonic() + min(seconds, _LONGEST_PAUSE)
            raise self._rate_limited()
        return answer

    def _rate_limited(self) -> Unavailable:
        seconds = max(1, math.ceil(self._paused_until - monotonic()))
        problem = self._trouble("is limiting requests (429)", f"Try again in {seconds} seconds.")
        problem.headers["Retry-After"] = str(seconds)
        return problem

    def _refused_credentials(self, *keys: str) -> Unavailable:
        settings = " and ".join([*(f"tickets.{key}" for key in keys), SECRET_VARIABLE])
        return self._trouble(
            "refused adk-inspect's credentials", f"Ask an operator to check {settings}."
        )

    def _parse(self, answer: Answer, model: type[M]) -> M:
        """The body of an answer that must be a success. Zendesk gives a new token with 201."""
        if answer.status == 403:
            raise self._trouble(
                "does not let adk-inspect's account read that (403)",
                "Ask an operator to check what the account may see.",
            )
        if 300 <= answer.status < 400:
            raise self._trouble(
                f"answered with a redirect ({answer.status}), which is never followed",
                "Ask an operator to check tickets.source.",
            )
        if answer.status not in (200, 201):
            raise self._trouble(f"answered {answer.status}")
        if answer.too_large:
            raise self._trouble(f"answered with more than {MAX_ANSWER_WEIGHT // 2**20} MiB")
        if answer.data is None:
            raise self._trouble("did not answer with a JSON object")
        try:
            return model.model_validate(answer.data)
        except ValidationError as error:
            raise self._trouble(f"gave an answer of the wrong form ({describe(error)})") from None

    def _scope(self, values: Mapping[str, object]) -> dict[str, Any]:
        """A ticket's `app`, `user` and `session`, from the fields that the operator chose."""
        scope: dict[str, Any] = {"app": self._settings.app}
        for key, field in self._settings.fields.items():
            remedy = f"Ask an operator to check tickets.{key}."
            # Taking a missing session field for an empty one would open all of the user's sessions.
            if field not in values:
                raise self._trouble(f"did not give the field {field}", remedy)
            value = values[field]
            if type(value) is float and value.is_integer() and abs(value) < 2**53:
                value = int(value)  # a number field
            if value is not None and type(value) not in (str, int):
                raise self._trouble(f"gave something other than one id in {field}", remedy)
            text = "" if value is None else str(value).strip()
            scope[key.removesuffix("_field")] = text or None
        return scope | {"session": session_id(scope.get("session"))}
