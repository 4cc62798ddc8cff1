"""The reader of the sessions that a decision opens."""

from contextlib import closing
from typing import NamedTuple

from adk_inspect.access.decision import Decision
from adk_inspect.adk.events import Event, Gap, Position, SessionRef
from adk_inspect.common.problems import NotFound
from adk_inspect.config.stores import session_store_kind
from adk_inspect.pipeline.backends import ScopedBackend
from adk_inspect.stores.sessions import open_session_store
from adk_inspect.stores.sessions.base import Session, SessionStore, SessionSummary, TimeRange

MAX_BATCH_WEIGHT = 16 * 2**20
MAX_BATCH_ROWS = 10_000  # partial events included


class Batch(NamedTuple):
    events: list[Event]  # in the order asked for
    more: bool


class OpenSession(NamedTuple):
    """Some stores keep the owner only on the session, so events are read only through this."""

    ref: SessionRef
    session: Session


class UserSessions:
    def __init__(self, store: SessionStore, decision: Decision) -> None:
        app, user, session = decision.scope
        if app is None or user is None:
            raise LookupError("this permit is not for one user")
        self._store, self._app, self._user = store, app, user
        self._only = session or decision.only_session

    def newest(
        self, times: TimeRange, after: Position | None, limit: int
    ) -> tuple[list[SessionSummary], tuple[Gap, ...]]:
        store = self._store
        if self._only is None:
            return store.sessions(self._app, self._user, times, after, limit), store.listing_gaps()
        session = store.session(self._ref(self._only))
        if session is None or not times.holds(session.updated):
            return [], ()
        return [SessionSummary(self._only, session.updated, ())], ()

    def open(self, session_id: str) -> OpenSession:
        ref = self._ref(session_id)
        if (session := self._store.session(ref)) is None:
            raise NotFound(
                "session_not_found",
                "This user has no session with that id.",
                "List the user's sessions; it may have been deleted.",
            )
        return OpenSession(ref, session)

    def events(
        self,
        opened: OpenSession,
        count: int,
        after: Position | None,
        *,
        newest_first: bool = False,
        weight: int = MAX_BATCH_WEIGHT,
    ) -> Batch:
        """Up to `count` whole events and the partial ones among them; fewer if they are large."""
        ref = self._ref(opened.ref.session)
        events: list[Event] = []
        whole = used = 0
        limit = count + 1  # one more tells whether there are more
        while True:
            start = len(events)
            rows = self._store.events(ref, newest_first=newest_first, after=after, limit=limit)
            with closing(rows):
                for event in rows:
                    used += event.weight
                    heavy = used > weight and events  # a batch has at least one event
                    if heavy or whole == count or len(events) == MAX_BATCH_ROWS:
                        return Batch(events, more=True)
                    events.append(event)
                    whole += not event.partial
                    if used > weight:  # the next may be as large, so it is not fetched to see
                        return Batch(events, more=True)
            if len(events) - start < limit:
                return Batch(events, more=False)
            after, limit = events[-1].position, max(count - whole + 1, 200)

    def _ref(self, session_id: str) -> SessionRef:
        if self._only not in (None, session_id):
            raise LookupError("this permit is for another session")
        return SessionRef(self._app, self._user, session_id)


SESSIONS: ScopedBackend[SessionStore, UserSessions] = ScopedBackend(
    "session_store",
    "session store",
    "apps.{app}.sessions",
    lambda _, app: app.sessions if app else None,
    lambda where, config: open_session_store(where, config.limits.timeout_seconds, config.apps),
    installed_by=lambda where: session_store_kind(where).extra,
    scoped=UserSessions,
)
