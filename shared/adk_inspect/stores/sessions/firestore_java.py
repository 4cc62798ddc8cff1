"""Firestore in ADK Java's layout, which keeps little of an event but its author, time and parts."""

from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from datetime import datetime
from itertools import islice
from typing import Any

from adk_inspect.adk.decode import decode, seconds
from adk_inspect.adk.events import USER, Event, Gap, Position, SessionRef
from adk_inspect.stores.firestore import Database, Value, plain, plain_map, stored_at
from adk_inspect.stores.sessions.base import (
    Session,
    SessionStore,
    SessionSummary,
    TimeRange,
    make_session,
    settled,
)
from adk_inspect.stores.sessions.java_speech import Row, folded

_GAPS = (
    Gap.EVENT_IDS,
    Gap.INVOCATION_IDS,
    Gap.CALL_IDS,
    Gap.ACTIONS,
    Gap.STATE_REPLAY,
    Gap.ERRORS,
    Gap.TOKEN_USAGE,
    Gap.THOUGHT_MARKS,
)
_SAMPLE, _POSITION_LENGTH = 50, 4
_SECOND = len("2026-01-31T12:00:05")


def _sortable(time: str) -> str:
    """Java leaves out a zero fraction, so as stored `…:05Z` sorts after `…:05.120Z`."""
    return time[:_SECOND] + time[_SECOND:].strip(".Z").ljust(9, "0")


def _from_second(field: str, time: str, descending: bool) -> tuple[str, str, Any]:
    """A condition that takes in the whole second of `time`, and all that comes after it."""
    if descending:
        return field, "LESS_THAN_OR_EQUAL", Value(string_value=time[:_SECOND] + "~")
    return field, "GREATER_THAN_OR_EQUAL", Value(string_value=time[:_SECOND])


def _iso(time: datetime) -> str:
    return time.isoformat(timespec="seconds")


def _shared_state(document: Any, prefix: str) -> dict[str, Any]:
    stored = plain_map(document and document.fields)
    return {key.removeprefix(prefix): value for key, value in stored.items()}


class JavaFirestoreSessions(SessionStore):
    def __init__(self, url: str, timeout: float) -> None:
        self._database = Database(url, timeout)

    def _in_true_order(
        self,
        parent: str,
        collection: str,
        field: str,
        *,
        descending: bool,
        after: Position | None,
        expected: int,
        select: tuple[str, ...] = (),
        where: tuple[tuple[str, str, Any], ...] = (),
    ) -> Generator[tuple[Position, Any], None, None]:
        """Strings order whole seconds rightly, so each second is read whole and sorted here."""
        start = after[0] if after else "~" if descending else ""

        def position(name: str, document: Any) -> tuple[str, str, int, str]:
            time = _sortable(document.fields[field].string_value)
            return time[:_SECOND], time[_SECOND:], stored_at(document), name

        documents = self._database.scan(
            parent,
            collection,
            field,
            descending=descending,
            expected=expected + 10,
            select=select,
            where=(*where, _from_second(field, start, descending)),
        )
        with closing(documents):
            yield from self._database.regrouped(
                documents, position, descending=descending, after=after
            )

    def sessions(
        self, app: str, user: str, times: TimeRange, after: Position | None, limit: int
    ) -> list[SessionSummary]:
        where = [("appName", "EQUAL", Value(string_value=app))]  # the path holds no app
        if times.since:
            where.append(_from_second("updateTime", _iso(times.since), descending=False))
        if times.until and not after:
            after = (_iso(times.until)[:_SECOND], "~")
        rows = self._in_true_order(
            f"{self._database.root}/{user}",
            "sessions",
            "updateTime",
            descending=True,
            after=after,
            expected=limit,
            where=tuple(where),
        )
        found = (
            SessionSummary(position[-1], seconds(fields["updateTime"].string_value), position)
            for position, fields in rows
        )
        return list(islice((session for session in found if times.holds(session.updated)), limit))

    def session(self, ref: SessionRef) -> Session | None:
        own, user, app = self._database.get_documents(
            f"{self._database.root}/{ref.user}/sessions/{ref.session}",
            f"user-state/{ref.app}/users/{ref.user}",
            f"app-state/{ref.app}",
        )
        if own is None or own.fields["appName"].string_value != ref.app:
            return None
        return make_session(
            seconds(plain(own.fields["updateTime"])),
            plain(own.fields["state"]),
            _shared_state(user, "_user_"),
            _shared_state(app, "_app_"),
            _GAPS,
            mark=settled(own.update_time.ToMicroseconds() / 1e6),
        )

    def events(
        self, ref: SessionRef, *, newest_first: bool, after: Position | None, limit: int
    ) -> Generator[Event, None, None]:
        rows = self._in_true_order(
            f"{self._database.root}/{ref.user}/sessions/{ref.session}",
            "user-event",
            "timestamp",
            descending=newest_first,
            after=after
            and (after[:_POSITION_LENGTH] if newest_first else after[-_POSITION_LENGTH:]),
            expected=limit,
            select=("author", "content", "appName"),
        )

        def own() -> Iterator[Row]:
            """Two apps that use one session id for one user write into the same collection."""
            for position, fields in rows:
                if fields["appName"].string_value in (ref.app, ""):
                    data = plain_map(fields)
                    if data.get("author") == ref.user:
                        data["author"] = USER
                    yield Row(position, data, 8 * fields["content"].ByteSize())

        with closing(rows):
            for position, data, weight in islice(folded(own(), newest_first=newest_first), limit):
                yield decode(data, position[-1], position, data["timestamp"], weight)

    def all_sessions(self, app: str) -> Iterator[SessionRef]:
        for user in self._database.children("", self._database.root):
            after = None
            while page := self.sessions(app, user, TimeRange(), after, 500):
                yield from (SessionRef(app, user, session.id) for session in page)
                after = page[-1].position

    def with_ids(self, app: str, ids: Collection[str]) -> Iterator[SessionRef]:
        paths = (path for path, _ in self._database.sessions_with_ids(app, ids) if len(path) == 4)
        return (SessionRef(app, user, session) for _, user, _, session in paths)

    def apps(self) -> list[str]:
        """Among a sample: no path names an app, and a search of all sessions needs an index."""
        root = self._database.root
        query = {
            "from_": [{"collection_id": "sessions"}],
            "select": {"fields": [{"field_path": "appName"}]},
            "limit": {"value": _SAMPLE},
        }
        names = {
            fields["appName"].string_value
            for user in islice(self._database.children("", root), _SAMPLE)
            for _, fields in self._database.query(f"{root}/{user}", query)
        }
        return sorted(names - {""})
