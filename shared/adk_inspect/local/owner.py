"""What `open` serves: made-up tickets and suggested allow-lists, for someone who has the files."""

import os
import threading
from typing import Any
from urllib.parse import unquote

from werkzeug import Request

from adk_inspect.access.tickets.base import Ticket
from adk_inspect.adk.events import SessionRef
from adk_inspect.common.keys import keyed_hash
from adk_inspect.common.logs import log_failure
from adk_inspect.config import Config, parse_config
from adk_inspect.local.app import LocalApp
from adk_inspect.local.discovery import TIMEOUT_SECONDS, AgentData, as_found, own_audit_trail
from adk_inspect.local.options import local_operator
from adk_inspect.local.survey.sample import SampledSession, Sampler
from adk_inspect.local.survey.survey import TOOL_SETTINGS, Survey
from adk_inspect.pipeline.backends import TICKETS
from adk_inspect.pipeline.route import BASE
from adk_inspect.stores.sessions.base import SessionStore
from adk_inspect.views.me import SampleTicketView

OWNER = "support@example.com"
_SAMPLING_SECONDS = 10
_SECTIONS = {
    "roles": {
        **dict.fromkeys(("support", "state_reader", "downloader"), (f"user:{OWNER}",)),
        "ops": ["user:ops@example.com"],
        "auditor": ["user:auditor@example.com"],
    },
    "tickets": {"source": os.devnull},
    "limits": {"timeout_seconds": TIMEOUT_SECONDS},
}


def _ticket_id(app: str, user: str) -> str:
    return f"LOCAL-{keyed_hash(b'', 'local-ticket', app, user)[:10]}"


class OwnerTickets:
    """An open ticket for every user. `APP:USER` and the user's id alone are tickets too."""

    def __init__(self) -> None:
        self.stores: dict[str, SessionStore] = {}
        self._users: dict[str, tuple[str, str]] = {}

    def check(self) -> None:
        self.samples()

    def ticket(self, ticket_id: str) -> Ticket | None:
        if ticket_id not in self._users:
            self.samples()  # the agent may be running, and have a new user
        who = self._users.get(ticket_id)
        return Ticket(ticket_id, *who, True, OWNER) if who else None

    def samples(self) -> list[SampleTicketView]:
        found = {ref[:2] for app, store in self.stores.items() for ref in store.all_sessions(app)}
        users = sorted(found)
        self._users = {
            name: (app, user)
            for app, user in reversed(users)  # so that an id in several apps opens the first
            for name in (user, f"{app}:{user}", _ticket_id(app, user))
        }
        return [SampleTicketView(id=_ticket_id(*who), subject=": ".join(who)) for who in users]


class OwnerApp(LocalApp):
    """Follows a running agent: each request sees the apps, files and tools that there are now."""

    def __init__(self, data: AgentData) -> None:
        self.tickets = OwnerTickets()
        self._data, self._lock = data, threading.Lock()
        self._stores: dict[str, dict[str, str]] = {}
        self._surveys: dict[str, Survey] = {}
        self._surveyed: dict[SessionRef, object] = {}
        self._find_apps()
        self._served, self._is_stale = self._suggested_config(), False
        super().__init__(
            self._served,
            default_caller=OWNER,
            sample_tickets=self.tickets.samples,
            given={TICKETS: self.tickets},
        )

    def prepare(self, request: Request) -> None:
        ref = None
        match request.environ["REQUEST_URI"].partition("?")[0].removeprefix(BASE).split("/")[1:]:
            case ["apps", app, "users", user, *rest]:
                app, user = unquote(app), unquote(user)
                if request.headers.get("X-Act-As", OWNER) == OWNER:
                    request.environ.setdefault("HTTP_X_TICKET_ID", _ticket_id(app, user))
                if len(rest) > 1:
                    ref = SessionRef(app, user, unquote(rest[1]))
        with self._lock:
            try:
                self._find_apps()
                if ref and ref.app in self._stores:
                    self._survey_if_changed(ref)
            except Exception as error:  # what was found before still serves
                log_failure("open_not_up_to_date", error)
            if self._is_stale and (config := self._suggested_config()) != self._served:
                self._served = config
                self.configure(config)
            self._is_stale = False

    def _find_apps(self) -> None:
        if (stores := self._data.apps()) == self._stores:
            return
        config, caller = self._config(stores), local_operator()
        self._samplers = {app: Sampler(config, app, caller, "open") for app in stores}
        self.tickets.stores = {app: self._data.store(stores[app]["sessions"]) for app in stores}
        new = sorted(stores.keys() - self._surveys.keys())
        self._surveys |= {app: Survey(config) for app in new}
        self._stores, self._is_stale = stores, True
        for app in new:
            for session in self._samplers[app].sessions(seconds=_SAMPLING_SECONDS / len(new)):
                self._add(session)

    def _survey_if_changed(self, ref: SessionRef) -> None:
        """A session is judged before it is shown, unless the sample had it as it is now."""
        stored = self.tickets.stores[ref.app].session(ref)
        if stored and self._surveyed.get(ref) != (stored.updated, stored.revision):
            self._add(self._samplers[ref.app].session(ref))

    def _add(self, session: SampledSession) -> None:
        self._surveys[session.ref.app].add(session)
        self._surveyed[session.ref] = (session.stored.updated, session.stored.revision)
        self._is_stale = True

    def _suggested_config(self) -> Config:
        return self._config(
            {app: stores | _allow_lists(self._surveys[app]) for app, stores in self._stores.items()}
        )

    def _config(self, apps: dict[str, Any]) -> Config:
        settings = {"apps": as_found(apps), "audit": {"sink": own_audit_trail()}, **_SECTIONS}
        return parse_config(settings, self._data.path)


def _allow_lists(survey: Survey) -> dict[str, Any]:
    tools = {
        tool: {setting: survey.of_tool(tool, setting).safe for setting in TOOL_SETTINGS}
        for tool in survey.tools
    }
    return {"show_state": survey.of_state().safe, "tools": tools}
