"""Rows made without ADK, for tests that need many of them or exact times."""

import uuid
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from adk_inspect.common.keys import keyed_hash, local_key
from adk_inspect.runs.run import MAX_STEPS
from adk_inspect.runs.schema import RUNS, SCORES, STEPS, TABLES, USAGE
from adk_inspect.runs.sinks import open_sink
from tests.support.bigquery_server import BigQueryServer

DATASET = "bigquery://my-project/runs"
NOW = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
TOKENS = {
    "input_tokens": 1000,
    "output_tokens": 100,
    "thinking_tokens": 20,
    "cached_tokens": 400,
    "tool_use_tokens": 0,
}


@contextmanager
def run_tables(monkeypatch):
    with BigQueryServer() as server:
        monkeypatch.setenv("ADK_INSPECT_BIGQUERY_ENDPOINT", server.address)
        for table in TABLES:
            name = f"my-project.runs.{table.name}"
            server.create_table(name, table.bigquery_schema(), table.partition_by)
        yield server


@dataclass
class MadeRun:
    run: dict
    steps: list
    usage: list
    scores: list = field(default_factory=list)

    @property
    def run_id(self):
        return self.run["run_id"]

    def scored(self, value, name="csat", hours_later=0.01, **columns):
        at = self.run["started_at"] + timedelta(hours=hours_later)
        row = {key: self.run[key] for key in ("format_version", "app", "session_id", "user_hash")}
        row |= {"score_id": uuid.uuid4().hex, "name": name, "value": value, "scored_at": at}
        self.scores.append(row | columns)
        return self

    def as_released(self):
        """As the first release's recorder wrote it."""

        def cut(table, row):
            return {column.name: row[column.name] for column in table.columns}

        return MadeRun(cut(RUNS, self.run), [cut(STEPS, step) for step in self.steps], [])


def user_hash(user):
    return keyed_hash(local_key(), "user", "billing", user)


def made_run(
    version="v1",
    *actions,
    hours_ago=1.0,
    end="answer",
    app="billing",
    user=None,
    model="flash",
    tool_ms=250.0,
    findings="",
    **columns,
):
    """An action is `tool`, `tool!CODE`, `tool?` (declined) or `>agent`. A model takes 1 s.

    `end` is "answer", an error code, or None for an evicted run. Unless told otherwise, each run
    is a conversation of its own, with a customer of its own.
    """
    at = start = NOW - timedelta(hours=hours_ago)
    run_id, path, calls, steps = uuid.uuid4().hex, ["front"], [], []
    shared = {"format_version": 1, "app": app, "agent_version": version, "run_id": run_id}
    of_run = shared | {"run_started_at": start}
    blank = dict.fromkeys(column.name for column in STEPS.all_columns) | of_run
    blank |= {"in_root_run": "parent_run_id" not in columns, "revision": 1}

    def step(kind, waited_on, gap_ms, **values):
        nonlocal at
        at += timedelta(milliseconds=gap_ms)
        values |= {"seq": len(steps), "occurred_at": at, "gap_ms": gap_ms, "waited_on": waited_on}
        failed = bool(values.get("error_code"))
        steps.append(blank | values | {"kind": kind, "author": path[-1], "failed": failed})

    for action in actions:
        if action.startswith(">"):
            step("transfer", None, 0, transfer_to=action[1:])
            path.append(action[1:])
            continue
        tool, _, code = action.removesuffix("?").partition("!")
        verdict = "declined" if action.endswith("?") else "failed" if code else "ok"
        step("tool_call", "model", 1000, tool=tool, previous_tool=calls[-1][1] if calls else None)
        result = {"verdict": verdict, "duration_ms": tool_ms, "error_code": code or None}
        result |= (
            {"reason": "other", "reason_hash": code.encode().hex().ljust(12, "0")[:12]}
            if code
            else {}
        )
        step("tool_result", "tool", tool_ms, tool=tool, **result)
        calls.append((path[-1], tool))
    error = None if end == "answer" else end
    if end:
        step("error" if error else "answer", "model", 1000, error_code=error)
    [((_, repeated), repeats)] = Counter(calls).most_common(1) or [((None, None), 0)]
    run = dict.fromkeys(column.name for column in RUNS.all_columns) | shared | TOKENS
    run |= {
        "invocation_id": f"e-{run_id}",
        "session_id": f"s-{run_id}",
        "user_hash": user_hash(user or run_id),
        "source": "recorder",
        "started_at": start,
        "ended_at": at,
        "events": len(steps),
        "model_turns": len(calls) + 1,
        "tool_calls": len(calls),
        "max_repeat": repeats,
        "repeated_tool": repeated if repeats > 1 else None,
        "agent_path": ">".join(path),
        "outcome": "model_error" if error else "answered" if end else "cancelled",
        "error_code": error,
        "evicted": end is None,
        "steps_omitted": max(0, len(steps) - MAX_STEPS),
        "revision": 1,
        "problems": findings.count("problem/"),
        "findings": findings,
        "handed_off": False,
        "answer_ms": (at - start) / timedelta(milliseconds=1) if end == "answer" else None,
        "models": 1,
    }
    usage = of_run | TOKENS | {"model": model, "turns": run["model_turns"]}
    return MadeRun(run | columns, steps[:MAX_STEPS], [usage])


def write(store, runs):
    runs, sink = list(runs), open_sink(store)
    for table in (STEPS, USAGE, SCORES):
        assert not sink.write(table, [row for run in runs for row in getattr(run, table.name)])
    assert not sink.write(RUNS, [run.run for run in runs])
