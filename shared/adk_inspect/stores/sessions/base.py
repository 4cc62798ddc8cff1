"""What every session store offers."""

import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Iterator, Mapping
from datetime import datetime, tzinfo
from types import MappingProxyType
from typing import Any, NamedTuple

from pydantic_core import from_json

from adk_inspect.adk.decode import MAX_EVENT_WEIGHT, decoded_size
from adk_inspect.adk.events import Event, Gap, Position, SessionRef
from adk_inspect.common.problems import Unavailable

_SETTLING_SECONDS = 10


class SessionSummary(NamedTuple):
    id: str
    updated: float | None
    position: Position


class Session(NamedTuple):
    updated: float | None
    # Keys are as an agent sees them: shared ones start with `user:` or `app:`.
    state: Mapping[str, Any]
    gaps: tuple[Gap, ...] = ()
    revision: str | None = None  # changes whenever an event is added; None if none can tell
    appended: int | None = None  # rises by one with each event, where the store counts them
    state_mark: bytes = b""

    def __repr__(self) -> str:
        return "<Session>"  # keeps content out of tracebacks and logs


class TimeRange(NamedTuple):
    since: datetime | None = None  # inclusive
    until: datetime | None = None  # exclusive

    def holds(self, time: float | None) -> bool:
        if time is None:
            return not (self.since or self.until)
        return (not self.since or time >= self.since.timestamp()) and (
            not self.until or time < self.until.timestamp()
        )


class SessionStore(ABC):
    """`after` is the position of a row that was returned earlier."""

    patience = 1  # a read's deadline as a multiple, for a store that takes many requests for it
    has_unique_ids = False  # no two users' sessions can have one id
    time_zones: Mapping[str, tzinfo | None] = MappingProxyType({})  # by app, for local times

    @abstractmethod
    def sessions(
        self, app: str, user: str, times: TimeRange, after: Position | None, limit: int
    ) -> list[SessionSummary]:
        """Up to `limit` of one user's sessions, last updated first."""

    @abstractmethod
    def session(self, ref: SessionRef) -> Session | None:
        """The session with its current state, if it exists and belongs to that app and user."""

    @abstractmethod
    def events(
        self, ref: SessionRef, *, newest_first: bool, after: Position | None, limit: int
    ) -> Generator[Event, None, None]:
        """Up to `limit` events, decoded one by one, so that a reader can stop early.

        They come by time. Equal or missing times keep their stored order, if the store knows it.
        Call `session` first: some stores keep the owner only there.
        """

    @abstractmethod
    def all_sessions(self, app: str) -> Iterator[SessionRef]:
        """Every session of an app. For offline commands: no endpoint loops over users."""

    def with_ids(self, app: str, ids: Collection[str]) -> Iterator[SessionRef]:
        """The sessions that have these ids, whoever's they are. Users can share an id."""
        return (ref for ref in self.all_sessions(app) if ref.session in ids)

    def apps(self) -> list[str]:
        """The apps that have sessions here; none if the store keeps no app names."""
        return []

    def listing_gaps(self) -> tuple[Gap, ...]:
        """Why a list of sessions may be incomplete."""
        return ()

    def warnings(self) -> list[str]:
        """What `doctor` should tell the operator about this store."""
        return []


class SessionTooLong(Unavailable):
    """Nothing is wrong with the store, so its other sessions can still be read."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__("session_store_unavailable", cause, remedy)


def unreadable_store(cause: str, remedy: str) -> Unavailable:
    return Unavailable("session_store_unavailable", cause, remedy)


def parse_state(stored: object) -> dict[str, Any] | None:
    """A state map from its JSON text or as it is; None if it is damaged or too large."""
    if isinstance(stored, str):
        stored = stored.encode()
    if isinstance(stored, bytes):
        try:
            stored = from_json(stored) if decoded_size(stored) <= MAX_EVENT_WEIGHT else False
        except ValueError:
            return None
    if stored is None:
        return {}
    return stored if isinstance(stored, dict) else None


def settled(updated: float | None) -> float | None:
    """`updated` as a mark, for a store that writes an event and its session's time separately."""
    return updated if updated and updated < time.time() - _SETTLING_SECONDS else None


def make_session(
    updated: float | None,
    own: object,
    user: object,
    app: object,
    gaps: tuple[Gap, ...] = (),
    *,
    mark: object,
    appended: int | None = None,
) -> Session:
    """Merges the three stored maps as ADK does. A damaged one is a gap, not a failure.

    `mark` changes whenever the session's events do, or is None.
    """
    state: dict[str, Any] = {}
    digest = hashlib.blake2b(digest_size=16)
    for prefix, stored in (("", own), ("user:", user), ("app:", app)):
        digest.update(stored if isinstance(stored, bytes) else ascii(stored).encode())
        values = parse_state(stored)
        if values is None:
            gaps = (*gaps, Gap.SHARED_STATE if prefix else Gap.CURRENT_STATE)
        state.update({prefix + key: value for key, value in (values or {}).items()})
    revision = None if mark is None else repr(mark)
    return Session(updated, state, tuple(dict.fromkeys(gaps)), revision, appended, digest.digest())
