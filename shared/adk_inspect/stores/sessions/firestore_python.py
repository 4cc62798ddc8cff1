"""Firestore in the layout of ADK Python's `FirestoreSessionService`."""

from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from datetime import datetime
from itertools import islice
from typing import Any

from adk_inspect.adk.decode import decode, decode_json, seconds
from adk_inspect.adk.events import Event, Position, SessionRef
from adk_inspect.stores.firestore import Database, Value, plain, plain_map, stored_at
from adk_inspect.stores.sessions.base import (
    Session,
    SessionStore,
    SessionSummary,
    TimeRange,
    make_session,
)


def _sealed(time: Any) -> str:
    # The value as stored, so that paging also gets past a document whose time has a wrong type.
    return str(time.SerializeToString().hex())


def _unsealed(time: str) -> Any:
    return Value.FromString(bytes.fromhex(time))


def _event_position(name: str, document: Any) -> tuple[str, int, str]:
    return _sealed(document.fields["timestamp"]), stored_at(document), name


def _timestamp(time: datetime) -> Any:
    value = Value()
    value.timestamp_value.FromDatetime(time)
    return value


def _going_away(fields: Any) -> bool:
    return bool(fields["status"].string_value == "DELETING")


class PythonFirestoreSessions(SessionStore):
    def __init__(self, url: str, timeout: float) -> None:
        self._database = Database(url, timeout)

    def _user(self, app: str, user: str) -> str:
        return f"{self._database.root}/{app}/users/{user}"

    def sessions(
        self, app: str, user: str, times: TimeRange, after: Position | None, limit: int
    ) -> list[SessionSummary]:
        bounds = (("GREATER_THAN_OR_EQUAL", times.since), ("LESS_THAN", times.until))
        documents = self._database.scan(
            self._user(app, user),
            "sessions",
            "updateTime",
            descending=True,
            expected=limit,
            select=("status",),
            where=tuple(("updateTime", op, _timestamp(t)) for op, t in bounds if t),
            start=(_unsealed(after[0]), after[1]) if after else (),
        )
        with closing(documents):
            times_by_name = (
                (name, found.fields["updateTime"])
                for name, found in documents
                if not _going_away(found.fields)
            )
            return [
                SessionSummary(name, seconds(plain(time)), (_sealed(time), name))
                for name, time in islice(times_by_name, limit)
            ]

    def session(self, ref: SessionRef) -> Session | None:
        own, user, app = self._database.get_documents(
            f"{self._user(ref.app, ref.user)}/sessions/{ref.session}",
            f"user_states/{ref.app}/users/{ref.user}",
            f"app_states/{ref.app}",
        )
        if own is None or _going_away(own.fields):
            return None
        return make_session(
            seconds(plain(own.fields["updateTime"])),
            plain(own.fields["state"]),
            plain_map(user and user.fields),
            plain_map(app and app.fields),
            mark=own.update_time.ToNanoseconds(),  # one transaction writes it and the event
            appended=own.fields["revision"].integer_value or None,
        )

    def events(
        self, ref: SessionRef, *, newest_first: bool, after: Position | None, limit: int
    ) -> Generator[Event, None, None]:
        documents = self._database.scan(
            f"{self._user(ref.app, ref.user)}/sessions/{ref.session}",
            "events",
            "timestamp",
            descending=newest_first,
            expected=limit + 2,  # the one at `after`, and one to see that the last time is complete
            select=("event_data",),
            start=(_unsealed(after[0]),) if after else (),
        )
        rows = self._database.regrouped(
            documents, _event_position, descending=newest_first, after=after
        )
        with closing(documents):
            for position, fields in islice(rows, limit):
                data, name = fields["event_data"], position[-1]
                if text := data.string_value:
                    event = decode_json(text.encode(), name, position, None)
                else:  # older data holds a map
                    event = decode(plain(data), name, position, None, 8 * data.ByteSize())
                if event.at is None:
                    event.at = seconds(plain(fields["timestamp"]))
                yield event

    def all_sessions(self, app: str) -> Iterator[SessionRef]:
        for user in self._database.children(f"{self._database.root}/{app}", "users"):
            for session in self._database.children(self._user(app, user), "sessions"):
                yield SessionRef(app, user, session)

    def with_ids(self, app: str, ids: Collection[str]) -> Iterator[SessionRef]:
        for path, fields in self._database.sessions_with_ids(app, ids):
            if path[1:3] == [app, "users"] and not _going_away(fields):
                yield SessionRef(app, path[3], path[-1])

    def apps(self) -> list[str]:
        return sorted(self._database.children("", self._database.root))
