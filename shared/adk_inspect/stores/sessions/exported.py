"""Sessions exported as JSON: one file, or a folder of them. An eval result holds several."""

import hashlib
import json
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_camel

from adk_inspect.adk.decode import decode_json, seconds
from adk_inspect.adk.events import Event, Gap, Position, SessionRef
from adk_inspect.common.problems import Unavailable
from adk_inspect.stores.sessions.base import (
    Session,
    SessionStore,
    SessionSummary,
    TimeRange,
    make_session,
    unreadable_store,
)

MAX_FILE_BYTES = 128 * 2**20
_EXPORT_AGAIN = "Export the session again, as one JSON object with id, appName, userId and events."
_camel = cache(to_camel)


@dataclass(frozen=True)
class _Export:
    ref: SessionRef
    session: Session
    # Position, payload and time. Events are decoded page by page, as from any other store.
    rows: list[tuple[tuple[float, int, str], bytes, float | None]] = field(repr=False)


def _damaged(what: str) -> Unavailable:
    # Not by its name, which may be another customer's. Only `warnings` gives that.
    return unreadable_store(f"An exported session {what}.", _EXPORT_AGAIN)


def _load(path: Path) -> list[_Export]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise _damaged(f"is larger than {MAX_FILE_BYTES // 2**20} MiB")
    try:
        data = json.loads(saved := path.read_bytes())
        if isinstance(data, str):  # an older ADK encoded its eval results twice
            data = json.loads(data)
    except json.JSONDecodeError as error:
        raise _damaged(f"is not valid JSON at line {error.lineno}, column {error.colno}") from None
    except (ValueError, RecursionError):
        raise _damaged("is not Unicode text, or is nested too deeply") from None
    mark = hashlib.blake2b(saved).digest()
    return [_read_session(session, mark) for session in _sessions_in(data)]


def _field(data: object, name: str) -> Any:
    """Its value in either spelling, or None if that is empty."""
    if not isinstance(data, dict):
        return None
    return data.get(name) or data.get(_camel(name)) or None


def _sessions_in(data: object) -> list[object]:
    if _field(data, "eval_cases"):
        raise unreadable_store(
            "The file is an eval set, which holds no sessions.",
            "Give the .evalset_result.json that `adk eval` saved in .adk/eval_history.",
        )
    if not isinstance(cases := _field(data, "eval_case_results"), list):
        return [data]
    if sessions := [found for case in cases if (found := _field(case, "session_details"))]:
        return sessions
    raise unreadable_store(
        "The eval result was saved without its sessions.", "Run the eval again with `adk eval`."
    )


def _read_session(data: object, mark: bytes) -> _Export:
    if not isinstance(data, dict) or not isinstance(data.get("events"), list):
        raise _damaged("has no list of events")
    names = [_field(data, name) for name in ("app_name", "user_id", "id")]
    if not all(isinstance(name, str) for name in names):
        raise _damaged("does not name its app, user and id")

    rows, last = [], 0.0
    for index, event in enumerate(data["events"]):
        at = seconds(_field(event, "timestamp"))
        last = last if at is None else at
        name = _field(event, "id")
        name = name if isinstance(name, str) and name.isprintable() else f"event-{index}"
        rows.append(((last, index, name), json.dumps(event).encode(), at))
    rows.sort()
    updated = seconds(_field(data, "last_update_time")) or (rows[-1][2] if rows else None)
    state = json.dumps(data.get("state"))
    session = make_session(updated, state, None, None, mark=mark, appended=len(rows))
    return _Export(SessionRef(*names), session, rows)


class ExportedSessions(SessionStore):
    def __init__(self, path: str, _timeout: float = 0) -> None:
        self._path = Path(path)
        self._lock = threading.Lock()
        self._loaded: dict[tuple[Path, int, int], list[_Export] | Unavailable] = {}

    def _scan(self) -> tuple[dict[SessionRef, _Export], list[Unavailable]]:
        """Each session, and what is wrong with the other files. Only changed files are read."""
        if not self._path.exists():
            raise unreadable_store(
                "The exported session file or folder does not exist.",
                "Check `sessions` in the configuration. A database is written sqlite:///FILE.",
            )
        paths = [self._path]
        if self._path.is_dir():
            paths = sorted(p for p in self._path.iterdir() if p.suffix.lower() == ".json")
        with self._lock:
            loaded: dict[tuple[Path, int, int], list[_Export] | Unavailable] = {}
            for path in paths:
                stat = path.stat()
                key = (path, stat.st_mtime_ns, stat.st_size)
                try:
                    loaded[key] = self._loaded.get(key) or _load(path)
                except Unavailable as problem:
                    loaded[key] = problem
            self._loaded = loaded
        faults = [item for item in loaded.values() if isinstance(item, Unavailable)]
        exports = [one for item in loaded.values() if isinstance(item, list) for one in item]
        if faults and not exports:
            raise unreadable_store(faults[0].cause, faults[0].remedy)
        # Where one session was exported twice, the later export stands.
        exports.sort(key=lambda export: (export.session.updated or 0, len(export.rows)))
        return {export.ref: export for export in exports}, faults

    def sessions(
        self, app: str, user: str, times: TimeRange, after: Position | None, limit: int
    ) -> list[SessionSummary]:
        found = [
            SessionSummary(ref.session, updated, (updated or 0, ref.session))
            for ref, export in self._scan()[0].items()
            if ref[:2] == (app, user) and times.holds(updated := export.session.updated)
        ]
        found.sort(key=lambda summary: tuple(summary.position), reverse=True)
        return [s for s in found if not after or tuple(s.position) < tuple(after)][:limit]

    def session(self, ref: SessionRef) -> Session | None:
        exports, faults = self._scan()
        if ref not in exports and faults:  # it may be in a file that cannot be read
            raise unreadable_store(faults[0].cause, faults[0].remedy)
        return exports[ref].session if ref in exports else None

    def events(
        self, ref: SessionRef, *, newest_first: bool, after: Position | None, limit: int
    ) -> Generator[Event, None, None]:
        export = self._scan()[0].get(ref)
        rows = export.rows if export else []
        if newest_first:
            end = bisect_left(rows, tuple(after), key=lambda row: row[0]) if after else len(rows)
            chosen = rows[max(0, end - limit) : end][::-1]
        else:
            start = bisect_right(rows, tuple(after), key=lambda row: row[0]) if after else 0
            chosen = rows[start : start + limit]
        for position, payload, at in chosen:
            yield decode_json(payload, position[2], position, at)

    def all_sessions(self, app: str) -> Iterator[SessionRef]:
        return iter(sorted(ref for ref in self._scan()[0] if ref.app == app))

    def apps(self) -> list[str]:
        return sorted({ref.app for ref in self._scan()[0]})

    def listing_gaps(self) -> tuple[Gap, ...]:
        return (Gap.UNREADABLE_FILES,) if self._scan()[1] else ()

    def warnings(self) -> list[str]:
        self._scan()
        faults = (item for item in self._loaded.items() if isinstance(item[1], Unavailable))
        return [f"{path.name}: {fault}" for (path, _, _), fault in faults]
