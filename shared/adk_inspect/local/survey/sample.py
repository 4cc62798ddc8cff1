"""A bounded sample of an app's sessions. Each read is audited first, or else is not made."""

import secrets
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from time import monotonic
from typing import NamedTuple

from adk_inspect.access.decision import Decision, Scope
from adk_inspect.adk.events import Event, SessionRef
from adk_inspect.common.problems import NotFound
from adk_inspect.common.roles import Level
from adk_inspect.config import Config
from adk_inspect.conversations.conversation import Conversation
from adk_inspect.conversations.sessions import SESSIONS
from adk_inspect.ledger.effects import Effect
from adk_inspect.local.auditing import audit_command
from adk_inspect.pipeline.backends import AUDIT
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.services import Services
from adk_inspect.redaction.redactor import Redactor
from adk_inspect.stores.sessions.base import Session, SessionStore, TimeRange

USUAL_SESSIONS = 200
_MOST_LISTED = 100_000  # sessions, among whose customers the sample is spread
_MOST_EVENTS = 1000  # of one session


class SampledSession(NamedTuple):
    ref: SessionRef
    stored: Session
    events: list[Event]  # newest first
    effects: dict[str, Effect]  # as its findings took them, by tool or workflow node
    failed: set[tuple[Event, str]]  # each result that is a failure, with its tool
    redactor: Redactor

    def __repr__(self) -> str:
        return "<SampledSession>"  # keeps content out of tracebacks and logs


class Sampler:
    """It needs no ticket, because whoever runs `command` can reach the store already."""

    def __init__(
        self,
        config: Config,
        app: str,
        caller: str,
        command: str,
        operation: str = "suggest_allow_lists",
        level: Level = Level.REDACTED,
    ) -> None:
        config = config.model_copy(update={"apps": {app: config.apps[app]}})  # opens no other store
        self._services = Services(config, secrets.token_bytes(32), (AUDIT, SESSIONS))
        self._app, self._caller, self._command = app, caller, command
        self._operation, self._level = operation, level

    def sessions(
        self, *, seconds: float, most: int = USUAL_SESSIONS, user: str | None = None
    ) -> Iterator[SampledSession]:
        """Each customer's newest session, then each one's second, up to `most` or the deadline."""
        users = [user] if user else self._customers(most)
        deadline = monotonic() + seconds
        turns = deque(self._newest(user, most - len(users) + 1) for user in users)
        while turns and most and monotonic() < deadline:
            if ref := next(turn := turns.popleft(), None):
                turns.append(turn)
                most -= 1
                with suppress(NotFound):  # deleted since it was listed
                    yield self.session(ref)

    def session(self, ref: SessionRef) -> SampledSession:
        conversation = Conversation(self._audited(Scope(*ref)), ref.session)
        page = conversation.page(_MOST_EVENTS)
        events = [event for event, _ in page.events]
        calls = (call for _, entry in page.events for call in entry.all_calls)
        effects = {call.tool: call.effect for call in calls}
        failed = {
            (event, result.tool)
            for event, entry in page.events
            for result in (*entry.results, *(call.result for call in entry.all_calls))
            if result and result.event is entry and result.verdict == "failed"
        }
        return SampledSession(ref, conversation.session, events, effects, failed, page.redactor)

    def _customers(self, most: int) -> list[str]:
        """Evenly spread, since neighbouring ids tend to be of one kind, such as test accounts."""

        def list_users(store: SessionStore) -> list[str]:
            deadline = monotonic() + self._services.config.limits.timeout_seconds / 2
            users: dict[str, None] = {}
            for ref in islice(store.all_sessions(self._app), _MOST_LISTED):
                users[ref.user] = None
                if monotonic() > deadline:
                    break
            return list(users)

        self._audited(Scope(self._app))
        users = self._services.call(SESSIONS, self._app, list_users)
        chosen = min(most, len(users))
        return [users[number * len(users) // chosen] for number in range(chosen)]

    def _newest(self, user: str, most: int) -> Iterator[SessionRef]:
        permit = self._audited(Scope(self._app, user))
        found, _ = permit.use(SESSIONS, lambda sessions: sessions.newest(TimeRange(), None, most))
        yield from (SessionRef(self._app, user, session.id) for session in found)

    def _audited(self, scope: Scope) -> Permit:
        decision = Decision(self._level, self._command, scope)
        audit_command(self._services, self._caller, self._operation, decision)
        return Permit(self._services, self._caller, decision, self._operation, (SESSIONS,))
