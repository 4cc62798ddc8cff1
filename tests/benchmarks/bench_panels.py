"""Panels over a million runs: against a bare DuckDB aggregate, and against a tenth of the data.

The rows are written as a recorder's files and read by the local engine. The bare aggregate reads
the same columns from the same DuckDB table. Repeats alternate, and each figure is a median.
It needs about 3 GB of disk, and a few minutes.
"""

import statistics
import tempfile
import time
from datetime import timedelta
from functools import partial
from pathlib import Path

import orjson

from adk_inspect.dashboards.engine import open_engine
from adk_inspect.dashboards.index import Index
from adk_inspect.dashboards.panels import PANELS, Selection, read_panel
from tests.dashboards.rows import NOW, made_run

RUNS, DAYS, REPEATS = 1_000_000, 25, 15
MIX = [
    *[((), "answer")] * 40,
    *[(("lookup_invoice",), "answer")] * 30,
    *[(("lookup_customer", "lookup_invoice"), "answer")] * 12,
    *[(("lookup_invoice", ">refunds", "issue_refund"), "answer")] * 8,
    *[(("issue_refund!LOCKED", ">accounts"), "answer")] * 3,
    *[(("lookup_invoice",) * repeats, "answer") for repeats in (3, 4, 6, 9)],
    *[((), "SAFETY")] * 2,
    (("lookup_customer",), None),
]
BARE = """
SELECT agent_version, count(*), avg((outcome = 'answered')::INT), avg((max_repeat >= 3)::INT),
  quantile_disc(tool_calls, 0.95), min(started_at), max(repeated_tool)
FROM runs
WHERE app = 'billing' AND parent_run_id IS NULL
GROUP BY agent_version
"""


def write_files(folder, count):
    samples = [made_run("", *steps, end=end).rows(b"key") for steps, end in MIX]
    for table in ("runs", "steps"):
        (folder / table).mkdir(parents=True)
    per_day = count // DAYS
    for day in range(DAYS):
        runs, steps, midnight = [], [], NOW - timedelta(days=DAYS - day)
        for number in range(per_day):
            run, its_steps = samples[number * 37 % len(samples)]
            start = midnight + timedelta(days=number / per_day)
            own = {"run_id": f"{hash((day, number)) % 2**64:032x}", "agent_version": f"v{day // 5}"}
            runs.append(run | own | {"started_at": start, "ended_at": start})
            own |= {"run_started_at": start, "occurred_at": start}
            steps += [step | own for step in its_steps]
        for table, rows in (("runs", runs), ("steps", steps)):
            lines = b"".join(orjson.dumps(row) + b"\n" for row in rows)
            (folder / table / f"{midnight.date()}.jsonl").write_bytes(lines)


def medians(*works):
    seconds = [[] for _ in works]
    for _ in range(REPEATS):
        for work, taken in zip(works, seconds, strict=True):
            start = time.perf_counter()
            work()
            taken.append(time.perf_counter() - start)
    return map(statistics.median, seconds)


def report(label, measured, base, limit):
    ratio = measured / base
    print(
        f"{label}: {measured * 1000:.0f} ms against {base * 1000:.0f} ms, {ratio:.2f} times"
        f" (target: at most {limit}) {'met' if ratio <= limit else 'MISSED'}"
    )


def measure(scratch):
    selection = Selection("billing", NOW - timedelta(days=DAYS), NOW)
    engines = []
    for count in (RUNS, RUNS // 10):
        write_files(scratch / str(count), count)
        engines.append(open_engine(scratch / str(count)))
        start = time.perf_counter()
        rows = read_panel(engines[-1], "outcomes", selection).rows
        assert sum(row.runs for row in rows) == count
        print(f"First reading of {count:,} runs' files: {time.perf_counter() - start:.0f} s")
    database = Index.of(scratch / str(RUNS)).cursor()
    outcomes = partial(read_panel, engines[0], "outcomes", selection)
    report(
        "outcomes, to a bare aggregate",
        *medians(outcomes, lambda: database.sql(BARE).fetchall()),
        2,
    )
    for name in PANELS:
        works = (partial(read_panel, engine, name, selection) for engine in engines)
        report(f"{name}, to a tenth of the data", *medians(*works), 12)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch))


if __name__ == "__main__":
    main()
