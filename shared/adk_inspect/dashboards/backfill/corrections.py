"""Corrected copies of stored runs. No row is changed: the highest revision counts."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

from adk_inspect.dashboards.queries import Engine
from adk_inspect.dashboards.selection import Selection
from adk_inspect.ledger.findings import ABOUT_ANSWERS
from adk_inspect.runs.names import TOOL_ERROR
from adk_inspect.runs.schema import RunRows, TableRow
from adk_inspect.runs.summary import judged

_BATCH = 500
_INSTANT = timedelta(microseconds=1)
_BY_SETTINGS = (*ABOUT_ANSWERS, "handed_off", "unanswered", "waiting", "declined")
_VERDICT = ("verdict", "failed", "error_code", "rules", "reason", "reason_hash")


def replacing(old: TableRow, rows: RunRows, **changed: object) -> RunRows:
    """These rows as the next revision of a stored run, which stays in the release it was given."""
    label = {
        "agent_version": old["agent_version"],
        "revision": (old["revision"] or 0) + 1,
    } | changed
    return RunRows(rows.run | label, *([row | label for row in table] for table in rows[1:]))


def rejudged(engine: Engine, old: TableRow, fresh: RunRows) -> RunRows | None:
    """None if today's rules have judged it already, and say the same."""
    found = set(fresh.run["findings"].split())
    is_own = old["run_id"] == fresh.run["run_id"]
    if not is_own and old["findings"] is not None:
        # A plugin sees faults that no event shows, and no setting has a say in those.
        found = {finding for finding in found if finding.split("/")[1] in _BY_SETTINGS}
        found |= {f for f in old["findings"].split() if f.split("/")[1] not in _BY_SETTINGS}
    run = old | judged(found) | {"rules": fresh.run["rules"]}
    if run == old:
        return None
    if is_own:
        return replacing(old, fresh)
    [stored] = _whole(engine, [old])
    verdicts = defaultdict(list)
    for step in fresh.steps:
        verdicts[step["kind"], step["tool"]].append({name: step[name] for name in _VERDICT})
    for step in stored.steps:
        if step["kind"] == "tool_result" and (now := verdicts["tool_result", step["tool"]]):
            verdict = now.pop(0)
            raised = step["error_code"] not in (None, TOOL_ERROR) and not verdict["failed"]
            step |= {"rules": verdict["rules"]} if raised else verdict
    return replacing(old, RunRows(run, stored.steps, []))


def relabelled(
    engine: Engine, app: str, chosen: Selection, version: str
) -> Iterator[list[RunRows]]:
    after: tuple[datetime, str] = (chosen.since, "")
    while runs := engine.query(
        "labelled",
        vars(chosen)
        | {"app": app, "since": after[0], "after_run_id": after[1], "max_rows": _BATCH},
    ):
        yield [replacing(rows.run, rows, agent_version=version) for rows in _whole(engine, runs)]
        after = runs[-1]["started_at"], runs[-1]["run_id"]


def _whole(engine: Engine, runs: list[TableRow]) -> list[RunRows]:
    """These runs, which are in time order, with their steps and usage."""
    found = {run["run_id"]: RunRows(run, [], []) for run in runs}
    scope = {"since": runs[0]["started_at"], "until": runs[-1]["started_at"] + _INSTANT}
    for table in ("steps", "usage"):
        for row in engine.query(
            f"{table}-of-runs", scope | {"app": runs[0]["app"], "run_ids": [*found]}
        ):
            getattr(found[row["run_id"]], table).append(row)
    return [*found.values()]
