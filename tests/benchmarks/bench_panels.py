"""Panels over a million runs, against a bare DuckDB aggregate and against a tenth of the data.
Then a folder of 1,000 small files, against the same rows in one file.

The rows are written as a recorder's files and read by the local engine. The bare aggregate reads
the same columns from the same DuckDB table. Repeats alternate, and each figure is a median.
It needs about 4 GB of disk, and several minutes. `python -m tests.benchmarks.bench_panels RUNS`
tries a smaller size.
"""

import statistics
import sys
import tempfile
import time
from datetime import timedelta
from functools import partial
from pathlib import Path

import orjson

from adk_inspect.config import parse_config
from adk_inspect.dashboards.index import Index
from adk_inspect.dashboards.panels import PANELS, read_panel
from adk_inspect.dashboards.reader import RunStore
from adk_inspect.dashboards.selection import Selection
from tests.benchmarks.targets import measure_with, verdict
from tests.dashboards.rows import NOW, made_run

DAYS, REPEATS, SMALL_FILES = 25, 9, 1000
SELECTION = Selection(NOW - timedelta(days=DAYS), NOW)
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


def days_rows(samples, day, count):
    """Three runs make a conversation. One conversation in five is rated, and 7% have a problem."""
    tables = {"runs": [], "steps": [], "usage": [], "scores": []}
    for number in range(count):
        made = samples[number * 37 % len(samples)]
        start = SELECTION.since + timedelta(days=day + number / count)
        unique, session = (f"{hash((day, n)) % 2**64:032x}" for n in (number, -3 - number // 3))
        who = {"session_id": session, "user_hash": session}
        own = {"run_id": unique, "agent_version": f"v{day // 5}"}
        ms = 200 + hash((number, day)) % 5000 * 1.01
        facts = {"started_at": start, "ended_at": start, "answer_ms": ms}
        tables["runs"].append(made.run | own | who | facts | {"problems": int(number % 43 == 0)})
        own |= {"run_started_at": start}
        tables["usage"].append(made.usage[0] | own)
        tables["steps"] += [
            step | own | {"occurred_at": start, "duration_ms": step["duration_ms"] and ms}
            for step in made.steps
        ]
        if number % 15 == 2:
            score = {"score_id": unique, "value": 1 + number % 4, "scored_at": start}
            tables["scores"].append(made.scores[0] | who | score)
    return tables


def write_files(folder, count, files=DAYS):
    """`files` for each table, or one."""
    samples = [made_run("", *steps, end=end).scored(1) for steps, end in MIX]
    for day in range(DAYS):
        for table, rows in days_rows(samples, day, count // DAYS).items():
            (folder / table).mkdir(parents=True, exist_ok=True)
            parts = max(files // DAYS, 1)
            for part in range(parts):
                with (folder / table / f"{day * (files > 1)}-{part}.jsonl").open("ab") as file:
                    file.writelines(orjson.dumps(row) + b"\n" for row in rows[part::parts])


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(*works):
    taken = [[seconds(work) for work in works] for _ in range(REPEATS)]
    return map(statistics.median, zip(*taken, strict=True))


def report(label, measured, base, limit):
    ratio = measured / base
    print(
        f"{label}: {measured * 1000:.0f} ms against {base * 1000:.0f} ms, {ratio:.2f} times"
        f" (target: at most {limit}) {verdict(ratio <= limit)}"
    )


def panels_of(folder):
    """A function from a panel's name to the panel."""
    settings = {"apps": {"billing": {"sessions": "s"}}, "audit": {"sink": "a"}}
    config = parse_config(settings | {"dashboards": {"store": str(folder)}}, folder)
    runs = RunStore(config).of_app("billing")
    runs.key = b"a key for the benchmark"
    return partial(read_panel, runs, selection=SELECTION)


def first_reading(folder, count):
    panel = panels_of(folder)
    taken = seconds(partial(panel, "health"))
    assert sum(row.runs for row in panel("outcomes").rows) == count
    return panel, taken


def measure_panels(scratch, runs):
    panels = []
    for count in (runs, runs // 10):
        write_files(scratch / str(count), count)
        panel, taken = first_reading(scratch / str(count), count)
        panels.append(panel)
        print(f"First reading of {count:,} runs' files: {taken:.0f} s")
    database = Index.of(scratch / str(runs)).cursor()
    outcomes, bare = partial(panels[0], "outcomes"), lambda: database.sql(BARE).fetchall()
    report("outcomes, to a bare aggregate", *medians(outcomes, bare), 2)
    for name in PANELS:
        works = (partial(panel, name) for panel in panels)
        report(f"{name}, to a tenth of the data", *medians(*works), 12)


def measure_small_files(scratch, runs=5000):
    taken = {SMALL_FILES // 4: [], 1: []}  # There are four tables.
    for repeat in range(3):
        for files, times in taken.items():
            write_files(folder := scratch / f"{files}-files-{repeat}", runs, files)
            times.append(first_reading(folder, runs)[1])
    label = f"First reading of {runs:,} runs in {SMALL_FILES:,} files, to one file a table"
    report(label, *map(statistics.median, taken.values()), 2)


def main(runs=1_000_000):
    with tempfile.TemporaryDirectory() as scratch:
        measure_small_files(Path(scratch))
        measure_panels(Path(scratch), runs)


if __name__ == "__main__":
    measure_with(main, *map(int, sys.argv[1:]))
