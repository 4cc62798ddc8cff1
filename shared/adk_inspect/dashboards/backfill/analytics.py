"""Runs, from the table of ADK's BigQuery Agent Analytics plugin, Python's or Java's."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from cachetools import LRUCache

from adk_inspect.adk.decode import decode
from adk_inspect.adk.events import Event
from adk_inspect.dashboards.backfill.analytics_events import (
    MODEL_ERROR,
    LoggedError,
    LoggedRun,
    as_map,
)
from adk_inspect.dashboards.backfill.settings import AppSettings, only_thought
from adk_inspect.dashboards.bigquery import explained, job_config
from adk_inspect.dashboards.queries import Parameters, QueryRow, read_sql
from adk_inspect.outbound.google_apis import bigquery_client
from adk_inspect.runs import names
from adk_inspect.runs.run import Raised, RunRecord, Speaker
from adk_inspect.runs.schema import RunRows
from adk_inspect.runs.session import SessionRuns

_DAY = timedelta(days=1)
_MAX_SESSIONS = 20_000


class AnalyticsTable:
    """Read a day at a time, which prunes partitions and keeps each sort small."""

    def __init__(self, table_id: str) -> None:
        self._table_id = table_id
        with explained(table_id):
            self._client = bigquery_client(table_id.rsplit(".", 2)[0])

    def days(self, since: datetime, until: datetime) -> list[datetime]:
        """With a day on either side, in which the first sessions begin and the last runs end."""
        rows = self._query("analytics-days", {"since": since - _DAY, "until": until + _DAY})
        return [row["day_start"] for row in rows]

    def rows(self, app: str, day: datetime) -> Iterator[QueryRow]:
        return self._query("analytics", {"app": app, "since": day, "until": day + _DAY})

    def _query(self, name: str, parameters: Parameters) -> Iterator[QueryRow]:
        sql = read_sql(name).replace("`agent_events`", f"`{self._table_id}`")
        with explained(self._table_id):
            for row in self._client.query_and_wait(sql, job_config=job_config(sql, parameters)):
                yield dict(row.items())


def analytics_runs(settings: AppSettings, rows: Iterable[QueryRow]) -> Iterator[RunRows]:
    """`rows` are in time order. Only the runs that are open at one moment are held."""
    sessions: LRUCache[tuple[str, str], _Session] = LRUCache(_MAX_SESSIONS)
    running: dict[str, _Invocation] = {}
    for row in rows:
        invocation_id, kind = row["invocation_id"], row["event_type"]
        invocation = running.get(invocation_id)
        if kind in ("USER_MESSAGE_RECEIVED", "INVOCATION_STARTING"):
            if invocation is None or invocation.run:
                yield from invocation.finish(None) if invocation else ()
                key, is_child = (row["user_id"], row["session_id"]), row["parent_invocation_id"]
                if key not in sessions:
                    sessions[key] = _Session(settings.session(blind=bool(is_child)))
                invocation = running[invocation_id] = _Invocation(sessions[key], invocation_id)
            if kind == "INVOCATION_STARTING":
                invocation.start(settings, row, running.get(row["parent_invocation_id"]))
                continue
        if invocation and kind in ("INVOCATION_COMPLETED", "INVOCATION_ERROR"):
            yield from running.pop(invocation_id).finish(row)
        elif invocation:
            invocation.log.add(row)
    for interrupted in reversed(running.values()):  # children first
        yield from interrupted.finish(None)


@dataclass
class _Session:
    runs: SessionRuns
    waiting: dict[str, str] = field(default_factory=dict)


class _Invocation:
    def __init__(self, session: _Session, invocation_id: str) -> None:
        self.log = LoggedRun(invocation_id, session.waiting)
        self.run: RunRecord | None = None
        self._session = session.runs
        self._events: list[Event] = []

    def start(self, settings: AppSettings, row: QueryRow, caller: "_Invocation | None") -> None:
        self.log.start, at, parent = (
            row,
            row["timestamp"].timestamp(),
            caller.run if caller else None,
        )
        user = row["user_id"] or ""
        session = parent.identity.session_id if parent else row["session_id"] or names.UNKNOWN
        identity = settings.identify("analytics", user, session, row["invocation_id"], at)
        identity = identity._replace(
            agent_version=names.identifier(row["agent_version"] or identity.agent_version),
            # Without tracing, the plugin puts the invocation's id here.
            trace_id=row["trace_id"]
            if re.fullmatch("[0-9a-f]{32}", row["trace_id"] or "")
            else None,
        )
        check, made_up = settings.name_check(user, None, self._events), self.log.made_up
        self.run = RunRecord(
            identity, at, self._session, check, lambda _, tool: tool not in made_up, parent
        )

    def finish(self, closing: QueryRow | None) -> list[RunRows]:
        if (run := self.run) is None:
            return []
        log, failed = self.log, closing and closing["event_type"] == "INVOCATION_ERROR"
        # Java's plugin logs nothing more once an exception ends the run.
        died = not closing and any(isinstance(last, LoggedError) for last in log.happened[-1:])
        if closing and not failed:
            log.complete()
        self._replay(run)
        traceback = as_map(closing and closing["payload"]).get("error_traceback")
        failure_class = (_exception_class(traceback) or names.UNKNOWN) if failed or died else None
        run.end(closing["timestamp"].timestamp() if closing else run.started_at, failure_class)
        said = [event for event in self._events if event.kind == "final"]
        run.is_outcome_known = bool(closing or died) and not (said and all(map(only_thought, said)))
        rows = run.rows(unfinished=not (closing or died))
        if not run.is_child:  # Its parent has yet to ask for its findings.
            self._session.ledger.forget()
        return rows

    def _replay(self, run: RunRecord) -> None:
        happened = [
            item if isinstance(item, LoggedError) else decode(item, "", (), run.started_at, 0)
            for item in (self.log.sent, *self.log.happened)
        ]
        self._events += [item for item in happened if isinstance(item, Event)]
        run.durations.update(self.log.durations)
        for item in sorted(happened, key=lambda item: item.at or 0.0):
            if isinstance(item, Event):
                run.read(item, self._session.add(item), item.at or 0.0)
            elif item.tool:
                speaker = Speaker(item.agent, None)
                run.tool_raised(
                    item.at,
                    speaker,
                    item.call_id,
                    item.tool,
                    Raised(names.TOOL_ERROR, item.message),
                )
            else:
                run.model_raised(item.at, Speaker(item.agent, None), MODEL_ERROR)


def _exception_class(traceback: object) -> str | None:
    last = str(traceback).rpartition("Traceback (most recent call last):\n")[2]
    found = re.match(r"(?: .*\n)+(?:[\w<>]+\.)*(\w+)(?::|$)", last)
    return found[1] if found else None
