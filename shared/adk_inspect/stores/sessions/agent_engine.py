"""Vertex AI Agent Engine sessions, over REST.

The service orders a list by time alone, and promises nothing about rows with equal times. So the
rows of one instant are always fetched together, and put in order here.
"""

import re
from collections.abc import Callable, Collection, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cached_property
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic_core import to_json

from adk_inspect.adk.decode import MAX_EVENT_WEIGHT, clean_state, decoded_size, seconds
from adk_inspect.adk.events import Event, Gap, Position, SessionRef
from adk_inspect.common.problems import Unavailable
from adk_inspect.config.addresses import AgentEngine
from adk_inspect.outbound.google_apis import rest_session
from adk_inspect.outbound.json_http import Answer, fetch
from adk_inspect.stores.sessions.agent_engine_events import TOO_LARGE, event_id, read_event
from adk_inspect.stores.sessions.base import (
    Session,
    SessionStore,
    SessionSummary,
    SessionTooLong,
    TimeRange,
    make_session,
    settled,
    unreadable_store,
)

if TYPE_CHECKING:
    import requests

LARGEST_PAGE = 100  # the service's own limit
MAX_INSTANT_ROWS = 5000
_SPARE_ROWS = 8  # for the cursor's own instant, and to see that the last one is complete
_MAX_INSTANT_WEIGHT = 2 * MAX_EVENT_WEIGHT
_AT_ONCE = 8
_SESSION_ID = re.compile(r"[A-Za-z0-9_-]+")
_TIME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?Z")
# Without this, a list would carry every session's state.
_SUMMARY_FIELDS = "sessions(name,userId,updateTime),nextPageToken"


class _Row(NamedTuple):
    time: str  # with nine decimals, so that these sort as text
    id: str
    data: dict[str, Any]
    page: str  # the token that fetched it


def _trouble(what: str, remedy: str = "Try again shortly.") -> Unavailable:
    return unreadable_store(f"The session store (Agent Engine) {what}.", remedy)


def _body(answer: Answer) -> dict[str, Any]:
    if answer.status in (401, 403):
        raise _trouble(
            f"does not let adk-inspect's account read sessions ({answer.status})",
            "Grant it roles/aiplatform.sessionViewer, and check that the Vertex AI API is on.",
        )
    if answer.status == 404:
        raise _trouble(
            "has no such engine, or the session was just deleted",
            "Check the project, location and engine in `sessions` in the configuration.",
        )
    if answer.status == 429:
        raise _trouble("has used up its quota of reads (429)", "Try again in a minute.")
    if answer.status != 200:
        raise _trouble(f"answered {answer.status}")
    if answer.data is None:
        raise _trouble("gave an answer of the wrong form")
    return answer.data


def _rows(body: dict[str, Any], key: str, time_key: str, page: str) -> list[_Row]:
    try:
        return [
            _Row(_sortable(data[time_key]), data["name"].rpartition("/")[2], data, page)
            for data in body.get(key, ())
        ]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise _trouble("listed something without a name or a time") from None


def _sortable(time: str) -> str:
    if not (parts := _TIME.fullmatch(time)):
        raise ValueError
    datetime.fromisoformat(time)
    return f"{parts[1]}.{parts[2] or '':0<9}Z"


def _instants(rows: Iterator[_Row], *, newest_first: bool) -> Iterator[list[_Row]]:
    """The rows of each time in turn."""
    last = None
    for time, same in groupby(rows, lambda row: row.time):
        if last and (time < last) != newest_first:
            raise _trouble("listed rows out of the order that was asked for")
        instant, weight, last = {}, 0, time
        for count, row in enumerate(same):
            instant[row.id] = row
            weight += decoded_size(to_json(row.data)) if count else 0
            if count == MAX_INSTANT_ROWS or weight > _MAX_INSTANT_WEIGHT:
                raise SessionTooLong(
                    f"Agent Engine holds more than {MAX_INSTANT_ROWS:,} rows"
                    f" or {_MAX_INSTANT_WEIGHT // 2**20} MiB with one and the same time.",
                    "Have the agent give each event its own time.",
                )
        yield list(instant.values())


def _pages(
    read: Callable[[str], dict[str, Any]], key: str, time_key: str, page: str = ""
) -> Iterator[_Row]:
    """Fetches a page only once a row of it is needed. A page can be short, or empty."""
    seen = {page}
    while True:
        body = read(page)
        yield from _rows(body, key, time_key, page)
        if not (page := str(body.get("nextPageToken") or "")):
            return
        if page in seen:
            raise _trouble("gave a list that goes round in a circle")
        seen.add(page)


class _StalePageError(Exception):
    """A cursor's page token has expired, or its page no longer starts before the cursor."""


class AgentEngineSessions(SessionStore):
    """An engine keeps no app name, so every session in it belongs to the app that names it."""

    has_unique_ids = True
    patience = 8  # a page of 2,000 events is 21 requests, and each has the plain timeout

    def __init__(self, url: str, timeout: float) -> None:
        self._engine, self._timeout = AgentEngine.at(url), timeout

    @cached_property
    def _api(self) -> "tuple[requests.Session, str]":
        return rest_session("aiplatform", self._engine.host)

    def _get(self, path: str, **query: object) -> Answer:
        session, origin = self._api
        url = f"{origin}/v1/{self._engine.resource}/{path}"
        given = {name: value for name, value in query.items() if value}
        return fetch(session, "GET", url, self._timeout, MAX_EVENT_WEIGHT, params=given)

    def sessions(
        self, app: str, user: str, times: TimeRange, after: Position | None, limit: int
    ) -> list[SessionSummary]:
        try:
            return list(islice(self._summaries(user, times, after, limit), limit))
        except _StalePageError:
            return self.sessions(app, user, times, after and (*after[:2], ""), limit)

    def _summaries(
        self, user: str, times: TimeRange, after: Position | None, limit: int
    ) -> Iterator[SessionSummary]:
        """Sessions cannot be filtered by time, so a position also names the page to resume at."""
        start = after[2] if after else ""
        literal = user.replace("\\", "\\\\").replace('"', '\\"')

        def read(page: str) -> dict[str, Any]:
            answer = self._get(
                "sessions",
                filter=f'user_id="{literal}"',
                orderBy="update_time desc",
                pageSize=LARGEST_PAGE if after or page else min(limit + _SPARE_ROWS, LARGEST_PAGE),
                pageToken=page,
                fields=_SUMMARY_FIELDS,
            )
            if after and start and page == start:
                body = {} if answer.status == 400 else _body(answer)
                first = _rows(body, "sessions", "updateTime", page)[:1]
                if not first or first[0].time <= after[0]:
                    raise _StalePageError
            return _body(answer)

        def falling(rows: Iterator[_Row]) -> Iterator[_Row]:
            """A session that is updated between two pages pushes others into the next one again."""
            oldest = None
            for row in rows:
                if oldest and row.time > oldest.time and row.page != oldest.page:
                    continue
                oldest = row
                yield row

        rows = falling(_pages(read, "sessions", "updateTime", start))
        for instant in _instants(rows, newest_first=True):
            updated = seconds(instant[0].time)
            if times.since and (updated or 0) < times.since.timestamp():
                return
            for row in sorted(instant, key=lambda row: row.id, reverse=True):
                unseen = not after or (row.time, row.id) < tuple(after[:2])
                # A filter is not trusted to be exact: in one, `*` is a wildcard.
                if unseen and row.data.get("userId") == user and times.holds(updated):
                    yield SessionSummary(row.id, updated, (row.time, row.id, instant[0].page))

    def session(self, ref: SessionRef) -> Session | None:
        if not _SESSION_ID.fullmatch(ref.session):
            return None
        path = f"sessions/{ref.session}"
        answer = self._get(path)
        if answer.status in (400, 404):  # 400 is for an id that the service would never give
            _body(self._get("sessions", pageSize=1, fields="nextPageToken"))  # the engine is there
            return None
        gaps = (Gap.CURRENT_STATE, Gap.SHARED_STATE) if answer.too_large else ()
        data = _body(self._get(path, fields="userId,updateTime") if gaps else answer)
        if data.get("userId") != ref.user:  # no URL names the user, so this is the only check
            return None
        state = data.get("sessionState")
        state = clean_state(state) if isinstance(state, dict) else state
        updated = seconds(data.get("updateTime"))
        return make_session(updated, state, None, None, gaps, mark=settled(updated))

    def events(
        self, ref: SessionRef, *, newest_first: bool, after: Position | None, limit: int
    ) -> Generator[Event, None, None]:
        yield from islice(self._events(ref, newest_first, after and tuple(after), limit), limit)

    def _events(
        self, ref: SessionRef, newest_first: bool, after: Any, limit: int
    ) -> Iterator[Event]:
        wanted, fitting = limit + _SPARE_ROWS, LARGEST_PAGE

        def read(page: str) -> dict[str, Any]:
            nonlocal wanted, fitting
            query = {
                "filter": after and f'timestamp{"<=" if newest_first else ">="}"{after[0]}"',
                "orderBy": "timestamp desc" if newest_first else "timestamp",
                "pageToken": page,
            }
            # Past what was wanted, an instant is being read to its end, in growing steps.
            size = min(fitting, max(_SPARE_ROWS, wanted, -2 * wanted))
            path = f"sessions/{ref.session}/events"
            while (answer := self._get(path, pageSize=size, **query)).too_large and size > 1:
                size = fitting = max(1, size // 8)  # events can hold whole files
            if answer.too_large:
                fields = "sessionEvents(name,timestamp),nextPageToken"
                body = _body(self._get(path, pageSize=1, fields=fields, **query))
                for row in _rows(body, "sessionEvents", "timestamp", page):
                    row.data[TOO_LARGE] = True
            else:
                body = _body(answer)
            wanted -= len(body.get("sessionEvents", ()))
            fitting = min(2 * fitting, LARGEST_PAGE)
            return body

        rows = _pages(read, "sessionEvents", "timestamp")
        for instant in _instants(rows, newest_first=newest_first):
            placed = {(row.time, event_id(row.data), row.id): row.data for row in instant}
            for position in sorted(placed, reverse=newest_first):
                if not after or (position < after if newest_first else position > after):
                    yield read_event(placed[position], position)

    def with_ids(self, app: str, ids: Collection[str]) -> Iterator[SessionRef]:
        def find(session: str) -> SessionRef | None:
            answer = self._get(f"sessions/{session}", fields="userId")
            is_gone = answer.status in (400, 404)
            return None if is_gone else SessionRef(app, str(_body(answer).get("userId")), session)

        with ThreadPoolExecutor(_AT_ONCE) as threads:
            yield from filter(None, threads.map(find, filter(_SESSION_ID.fullmatch, ids)))

    def all_sessions(self, app: str) -> Iterator[SessionRef]:
        def read(page: str) -> dict[str, Any]:
            # By a time that never changes, so that a running agent cannot reorder the list.
            query = {"orderBy": "create_time", "pageSize": LARGEST_PAGE, "pageToken": page}
            return _body(self._get("sessions", fields=_SUMMARY_FIELDS, **query))

        for row in _pages(read, "sessions", "updateTime"):
            yield SessionRef(app, str(row.data.get("userId", "")), row.id)
