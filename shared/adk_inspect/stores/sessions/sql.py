"""The queries for ADK's SQL tables, which every SQL database shares."""

from abc import abstractmethod
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from datetime import UTC
from functools import partial
from typing import Any

from adk_inspect.adk.decode import MAX_EVENT_WEIGHT, seconds
from adk_inspect.adk.events import Event, Gap, Position, SessionRef
from adk_inspect.common.problems import Unavailable
from adk_inspect.stores.sessions.base import (
    Session,
    SessionStore,
    SessionSummary,
    SessionTooLong,
    TimeRange,
    make_session,
    unreadable_store,
)
from adk_inspect.stores.sessions.sql_order import (
    EventOrder,
    KeptOrders,
    corrected,
    filled,
    from_local,
    rises,
)
from adk_inspect.stores.sessions.sql_rows import (
    ACTIONS,
    PLAIN_COLUMNS,
    WHOLE_EVENT,
    payload_columns,
    read_row,
)

# ruff: noqa: S608 - only constants are formatted into SQL; values are parameters.

MAX_EVENTS = 250_000
# Events are fetched many at a time, each cut short. One that was cut is fetched again alone.
_FEWEST_ROWS, _MOST_ROWS, _CUT_BYTES = 16, 256, 2**16
_IS_GOS = f"substr({ACTIONS}, 1, 1) = $brace"  # JSON, where Python's schema 0 has a pickle
_BRACE = {"brace": b"{"}


class SqlSessions(SessionStore):
    _payload_time: str  # SQL for the `timestamp` in `event_data`, or NULL
    _among_ids: str  # SQL that follows a column to find it in the list `$ids`

    def __init__(self) -> None:
        self._orders = KeptOrders()
        self._of_app = self._equals("app_name", "$app")
        self._of_user = f"{self._of_app} AND {self._equals('user_id', '$user')}"
        self._events = f"events WHERE {self._of_user} AND {self._equals('session_id', '$session')}"
        self._session = f"sessions WHERE {self._of_user} AND {self._equals('id', '$session')}"
        self._mark = (  # one of these changes with every event
            f"{self._seconds('update_time')} AS updated, {self._seconds('create_time')} AS created,"
            f" (SELECT count(*) FROM {self._events}) AS total"
        )

    @abstractmethod
    def _rows(self, sql: str, **values: object) -> Sequence[Sequence[Any]]:
        """Runs a read-only query whose placeholders are written `$name`."""

    @abstractmethod
    def _event_columns(self) -> Mapping[str, str]:
        """The names and types in `events` as it is now; none if there is no such table."""

    @abstractmethod
    def _utf8(self, column: str) -> str:
        """SQL for a text or JSON column as bytes."""

    @abstractmethod
    def _seconds(self, column: str) -> str:
        """SQL for a time column as seconds since the epoch. One without a zone counts as UTC."""

    def _stored_order(self, columns: Mapping[str, str]) -> tuple[str, ...]:
        """SQL for values that rise as `events` were stored, if the database knows."""
        return ()

    def _equals(self, column: str, value: str) -> str:
        """SQL that compares an id exactly."""
        return f"{column} = {value}"

    def _bytes(self, column: str, most: int = MAX_EVENT_WEIGHT) -> str:
        if column == ACTIONS:
            return f"CASE WHEN {_IS_GOS} THEN substr({column}, 1, {most + 1}) END"
        return f"substr({self._utf8(column)}, 1, {most + 1})"

    def _checked_columns(self) -> Mapping[str, str]:
        columns = self._event_columns()
        if not {"id", "session_id", "timestamp"} <= columns.keys():
            raise unreadable_store(
                "The session database has no ADK `events` table.",
                "Check `sessions` in the configuration, and that the agent has stored a session.",
            )
        return columns

    def sessions(
        self, app: str, user: str, times: TimeRange, after: Position | None, limit: int
    ) -> list[SessionSummary]:
        self._checked_columns()
        updated = f"coalesce({self._seconds('update_time')}, -1)"
        where, values = self._of_user, dict[str, object](app=app, user=user, most=limit)
        for name, comparison, time in (("since", ">=", times.since), ("until", "<", times.until)):
            if time:
                where += f" AND {updated} {comparison} ${name}"
                values[name] = time.timestamp()
        if after:
            where += f" AND ({updated}, id) < ($time, $id)"
            values |= {"time": after[0], "id": after[1]}
        rows = self._rows(
            f"SELECT id, {updated} AS updated FROM sessions WHERE {where}"
            " ORDER BY updated DESC, id DESC LIMIT $most",
            **values,
        )
        return [SessionSummary(name, seconds(time), (time, name)) for name, time in rows]

    def session(self, ref: SessionRef) -> Session | None:
        columns, state = self._checked_columns(), self._bytes("state")
        pickled = f"EXISTS (SELECT 1 FROM {self._events} AND NOT {_IS_GOS})"
        rows = self._rows(
            f"SELECT {state} AS own,"
            f" (SELECT {state} FROM user_states WHERE {self._of_user}) AS users,"
            f" (SELECT {state} FROM app_states WHERE {self._of_app}) AS apps,"
            f" {'false' if WHOLE_EVENT in columns else pickled} AS pickled,"
            f" {self._mark} FROM {self._session}",
            **ref._asdict() | _BRACE,
        )
        if not rows:
            return None
        own, user, app, is_schema_0, *mark = rows[0]
        gaps: tuple[Gap, ...] = ()
        if is_schema_0:
            gaps = (Gap.ACTIONS, Gap.STATE_REPLAY)
            gaps += () if "usage_metadata" in columns else (Gap.TOKEN_USAGE,)
            if ref.app not in self.time_zones:
                raise _no_zone()
            gaps += () if self.time_zones[ref.app] else (Gap.TIME_ZONE,)
        return make_session(seconds(mark[0]), own, user, app, gaps, mark=mark, appended=mark[2])

    def events(
        self, ref: SessionRef, *, newest_first: bool, after: Position | None, limit: int
    ) -> Generator[Event, None, None]:
        columns = self._checked_columns()
        order = self._order(ref, columns, after, None if newest_first else limit)
        if after and after[0] not in order.places:  # the session was deleted meanwhile
            return
        if newest_first:
            places = range((order.places[after[0]] if after else len(order.ids)) - 1, -1, -1)
        else:
            places = range(order.places[after[0]] + 1 if after else 0, len(order.ids))
        places, count, names = places[:limit], _FEWEST_ROWS, payload_columns(columns)
        while places:
            chosen, places = places[:count], places[count:]
            ids = [order.ids[place] for place in chosen]
            found = self._payloads(ref, names, ids, _CUT_BYTES)
            count = min(4 * count, _MOST_ROWS)
            for place, name in zip(chosen, ids, strict=True):
                row = found.pop(name, None)
                if row and _was_cut(row):
                    count = _FEWEST_ROWS
                    row = self._payloads(ref, names, [name], MAX_EVENT_WEIGHT).get(name)
                event = read_row(names, name, row, order.times[place])
                del row  # before the next, which may be as large, is fetched
                yield event

    def _order(
        self, ref: SessionRef, columns: Mapping[str, str], after: Position | None, ahead: int | None
    ) -> EventOrder:
        """A kept order serves a batch that it holds whole, or any until the session changes."""
        kept_mark, order = self._orders.get(ref) or (None, None)
        if (
            order
            and after
            and ahead
            and order.places.get(after[0], MAX_EVENTS) + ahead < len(order.ids)
        ):
            return order
        mark = self._rows(f"SELECT {self._mark} FROM {self._session}", **ref._asdict())
        if order is None or mark != kept_mark:
            added = mark[0][-1] - len(order.ids) if order and mark else 0
            if order and 0 < added < _MOST_ROWS and mark[0][-1] <= MAX_EVENTS:
                order = order.followed_by(self._read_order(ref, columns, added + 1))
            else:
                order = None
            order = order or self._read_order(ref, columns)
            self._orders.keep(ref, mark, order)
        return order

    def _read_order(self, ref: SessionRef, columns: Mapping[str, str], last: int = 0) -> EventOrder:
        stored = self._stored_order(columns)
        keys = partial(self._keys, ref, stored or ("timestamp", "id"), last)
        if WHOLE_EVENT in columns:
            ids, times, _ = keys("NULL")
            by = filled(times)
            is_exact = columns["timestamp"] == "REAL"  # seconds, from `adk web`
            if not is_exact and not (stored and rises(by)):
                # Some releases wrote local time into the column, but never into the payload.
                ids, times, own = keys(self._payload_time)
                by = corrected(filled(times), [seconds(time) for time in own])
            return EventOrder(ids, times, by)
        ids, times, from_go = keys(_IS_GOS)
        if all(from_go):
            return EventOrder(ids, times, filled(times))
        by = from_local(filled(times), self.time_zones.get(ref.app) or UTC)
        return EventOrder(ids, [time and true for time, true in zip(times, by, strict=True)], by)

    def _keys(
        self, ref: SessionRef, stored: Sequence[str], last: int, more: str
    ) -> tuple[list[str], list[float | None], list[Any]]:
        """The ids, times and `more` of a session's rows in stored order: all, or the `last`."""
        where, values = self._events, dict[str, object](ref._asdict() | _BRACE)
        if last:  # ids alone come from the index, so the other rows are not read
            backwards = ", ".join(f"{value} DESC" for value in stored)
            tail = f"SELECT id FROM {where} ORDER BY {backwards} LIMIT {last}"
            values["ids"] = [name for (name,) in self._rows(tail, **ref._asdict())]
            where += f" AND id {self._among_ids}"
        rows = self._rows(
            f"SELECT id, {self._seconds('timestamp')}, {more} FROM {where}"
            f" ORDER BY {', '.join(stored)} LIMIT {MAX_EVENTS + 1}",
            **values,
        )
        if len(rows) > MAX_EVENTS:
            raise SessionTooLong(
                f"The session has more than {MAX_EVENTS:,} events.",
                "Ask the agent's owners to export the part that you need.",
            )
        return [row[0] for row in rows], [seconds(row[1]) for row in rows], [row[2] for row in rows]

    def _payloads(
        self, ref: SessionRef, columns: Sequence[str], ids: list[str], most: int
    ) -> dict[str, Sequence[Any]]:
        selected = [name if name in PLAIN_COLUMNS else self._bytes(name, most) for name in columns]
        rows = self._rows(
            f"SELECT id, {', '.join(selected)} FROM {self._events} AND id {self._among_ids}",
            ids=ids,
            **ref._asdict() | _BRACE,
        )
        return {row[0]: row[1:] for row in rows}

    def all_sessions(self, app: str) -> Iterator[SessionRef]:
        self._checked_columns()
        query = (
            f"SELECT user_id, id FROM sessions WHERE {self._of_app}"
            " AND (user_id, id) > ($user, $session) ORDER BY user_id, id LIMIT 1000"
        )
        last = SessionRef(app, "", "")
        while page := [SessionRef(app, *row) for row in self._rows(query, **last._asdict())]:
            yield from page
            last = page[-1]

    def with_ids(self, app: str, ids: Collection[str]) -> Iterator[SessionRef]:
        self._checked_columns()
        query = f"SELECT user_id, id FROM sessions WHERE {self._of_app} AND id {self._among_ids}"
        return (SessionRef(app, *row) for row in self._rows(query, app=app, ids=[*ids]))

    def apps(self) -> list[str]:
        self._checked_columns()
        return [app for (app,) in self._rows("SELECT DISTINCT app_name FROM sessions ORDER BY 1")]

    def warnings(self) -> list[str]:
        if WHOLE_EVENT in self._checked_columns() or self.time_zones:
            return []
        first = self._rows(f"SELECT {_IS_GOS} FROM events LIMIT 1", **_BRACE)
        if not all(from_go for (from_go,) in first):
            raise _no_zone()
        return []


def _no_zone() -> Unavailable:
    return unreadable_store(
        "This older database keeps the agent's local time, and its zone is not configured.",
        'Set the app\'s time_zone, such as "America/Los_Angeles" or "UTC".',
    )


def _was_cut(row: Sequence[Any]) -> bool:
    return _CUT_BYTES + 1 in [len(value) for value in row if type(value) is bytes]
