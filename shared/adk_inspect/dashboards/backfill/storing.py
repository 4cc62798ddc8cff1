"""Writes derived runs and imported scores, and asks the store what it has already."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from itertools import islice

from adk_inspect.dashboards.backfill import corrections
from adk_inspect.dashboards.engine import open_engine
from adk_inspect.dashboards.queries import EPOCH, Engine, Parameters, store_failure
from adk_inspect.dashboards.selection import Selection
from adk_inspect.runs.schema import SCORES, RunRows, TableRow
from adk_inspect.runs.sinks import Sink, open_sink, write_runs

Tally = Counter[str]
"""How many runs were written, rejudged, known already, left open, refused or hashed otherwise."""
_BATCH = 2000
_SESSIONS_PER_QUERY = 20_000
_CLOCK_SLACK = timedelta(hours=1)  # Two sources time the start of one run differently.
_SAME_TIME = timedelta(seconds=1)
_SILENCE = timedelta(minutes=15)  # after which a recorder writes an open run as it stands


def store_runs(store: str, app: str, runs: Iterable[RunRows], *, rejudge: bool) -> Tally:
    """Writes the runs that the store lacks or has in an earlier state, and on request all whose
    verdicts have changed."""
    engine, sink = open_engine(store), open_sink(store)
    tally: Tally = Counter()
    remaining, has_recorder = iter(runs), cache(partial(_has_recorder, engine, app))
    while batch := _each_once(islice(remaining, _BATCH)):
        new: list[RunRows] = []
        written: RunRows | None
        for rows, old in _with_stored(engine, app, batch):
            hashes = {old and old["user_hash"], rows.run["user_hash"]} - {None}
            tally["other_key"] += len(hashes) > 1
            if old is None and _is_under_way(rows.run) and has_recorder():
                outcome, written = "open", None  # the recorder writes it when it ends
            elif old is None:
                outcome, written = "written", rows
            elif old["run_id"] == rows.run["run_id"] and _is_outdated(old, rows.run):
                outcome, written = "written", corrections.replacing(old, rows)
            elif rejudge and (judged := corrections.rejudged(engine, old, rows)):
                outcome, written = "rejudged", judged
            else:
                outcome, written = "known", None
            new += [written] if written else []
            tally[outcome] += 1
        tally["refused"] += _write(sink, new)
    return tally


def relabel_runs(store: str, app: str, stored: Selection, version: str) -> Tally:
    engine, sink = open_engine(store), open_sink(store)
    tally: Tally = Counter()
    for batch in corrections.relabelled(engine, app, stored, version):
        tally.update(written=len(batch), refused=_write(sink, batch))
    return tally


def _write(sink: Sink, runs: Sequence[RunRows]) -> int:
    with _writing():
        return len(write_runs(sink, runs))


def _is_under_way(run: TableRow) -> bool:
    return run["outcome_known"] is False and run["ended_at"] > datetime.now(UTC) - _SILENCE


def _has_recorder(engine: Engine, app: str) -> bool:
    now = datetime.now(UTC)
    [found] = engine.query("recorded", {"app": app, "since": now - timedelta(1), "until": now})
    return bool(found["recorded_run_count"])


def _is_outdated(old: TableRow, run: TableRow) -> bool:
    """Whether the run has gone on, or was never judged, or the same rules now say otherwise."""
    has_grown = old["ended_at"] < run["ended_at"] or old["model_turns"] < run["model_turns"]
    is_overtaken = old["rules"] == run["rules"] and old["findings"] != run["findings"]
    return has_grown or is_overtaken or old["findings"] is None


def _each_once(batch: Iterable[RunRows]) -> list[RunRows]:
    """A revised copy comes without its steps."""
    found: dict[str, RunRows] = {}
    for rows in batch:
        first = found.get(rows.run["run_id"], rows)
        found[rows.run["run_id"]] = rows._replace(steps=first.steps)
    return [*found.values()]


def store_scores(store: str, scores: Sequence[TableRow]) -> None:
    with _writing():
        refused = open_sink(store).write(SCORES, scores)
    if refused:
        raise store_failure(f"The run store refused {len(refused):,} scores.", "Check its schema.")


def users_of_sessions(store: str, app: str, sessions: Iterable[str]) -> dict[str, set[str | None]]:
    """For each session id that has a run, the hashes of the users who have such a session."""
    engine, remaining = open_engine(store), iter(sessions)
    found: dict[str, set[str | None]] = {}
    while batch := list(islice(remaining, _SESSIONS_PER_QUERY)):
        until = datetime.now(UTC) + _CLOCK_SLACK
        scope: Parameters = {"app": app, "since": EPOCH, "until": until, "session_ids": batch}
        for row in engine.query("known-sessions", scope):
            found.setdefault(row["session_id"], set()).add(row["user_hash"])
    return found


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise store_failure(
            f"The run store could not be written ({type(error).__name__}).",
            "Check that the stack is upgraded and this account may write to it, then try again.",
        ) from error


def _with_stored(
    engine: Engine, app: str, batch: list[RunRows]
) -> Iterator[tuple[RunRows, TableRow | None]]:
    """Each run with its stored row. Another source gave it another id, but the same invocation."""
    starts = [rows.run["started_at"] for rows in batch]
    known = engine.query(
        "known",
        {
            "app": app,
            "since": min(starts) - _CLOCK_SLACK,
            "until": max(starts) + _CLOCK_SLACK,
            "invocation_ids": sorted({rows.run["invocation_id"] for rows in batch}),
            "session_ids": sorted({rows.run["session_id"] for rows in batch}),
        },
    )
    by_id, from_elsewhere = {row["run_id"]: row for row in known}, defaultdict(list)
    for row in known:
        if row["source"] != batch[0].run["source"]:
            from_elsewhere[row["session_id"], row["invocation_id"]].append(row)
    stored, strangers = {}, defaultdict(list)
    for run in (rows.run for rows in batch):
        others = from_elsewhere[run["session_id"], run["invocation_id"]]
        # A resumed invocation has several runs.
        nearest = min(others, key=partial(_apart, run), default=None)
        if found := by_id.get(run["run_id"]) or nearest:
            stored[run["run_id"]] = found
        else:
            strangers[run["session_id"]].append(run)
    for name in {(rows.run["session_id"], rows.run["invocation_id"]) for rows in batch}:
        del from_elsewhere[name]
    stored |= _by_time(strangers, (row for rows in from_elsewhere.values() for row in rows))
    return ((rows, stored.get(rows.run["run_id"])) for rows in batch)


def _apart(one: TableRow, other: TableRow) -> timedelta:
    apart: timedelta = abs(one["started_at"] - other["started_at"])
    return apart


def _by_time(runs: dict[str, list[TableRow]], others: Iterable[TableRow]) -> dict[str, TableRow]:
    """Java's Firestore store keeps no invocation ids. Two runs of a session at one time are one."""
    pairs = [
        (run, other)
        for other in others
        for run in runs.get(other["session_id"], ())
        if not (other["parent_run_id"] or run["parent_run_id"])
        and run["started_at"] - _SAME_TIME <= other["ended_at"]
        and other["started_at"] - _SAME_TIME <= run["ended_at"]
        and other["user_hash"] in (None, run["user_hash"])
    ]
    found: dict[str, TableRow] = {}
    taken = set()
    for run, other in sorted(pairs, key=lambda pair: _apart(*pair)):
        if run["run_id"] not in found and other["run_id"] not in taken:
            found[run["run_id"]] = other
            taken.add(other["run_id"])
    return found
