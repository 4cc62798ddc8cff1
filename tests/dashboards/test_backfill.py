"""Running a backfill. tests/test_agreement.py compares its rows with the recorder's."""

import asyncio
import json
import shutil
import sqlite3
import time
from datetime import timedelta

import pytest
from click.testing import CliRunner
from google.adk.platform.time import set_time_provider
from google.adk.sessions import InMemorySessionService
from google.adk.sessions.sqlite_session_service import SqliteSessionService

from adk_inspect.local.cli import main
from adk_inspect.local.demo.model import call
from adk_inspect.runs.schema import RUNS, STEPS
from tests.dashboards.analytics_plugin import SCHEMA
from tests.dashboards.rows import NOW, made_run, write
from tests.recorder.scenarios import ANSWER, CLAIM, SCENARIOS, Play, agent, lookup, record, stored
from tests.support import writers
from tests.support.events import numbered, refund
from tests.support.site import USER, Site
from tests.support.writers import JavaWriter

TABLE = "my-project.analytics.agent_events"


@pytest.fixture
def local(tmp_path):
    return Site(tmp_path, {}, dashboards={"store": "derived"})


@pytest.fixture
def analytics(bigquery):
    bigquery.create_table(TABLE, SCHEMA, "timestamp")
    bigquery.page_size = 7
    return bigquery


def backfill(site, *flags, status=0):
    result = CliRunner().invoke(main, ["backfill", "--config", str(site.config_path), *flags])
    assert result.exit_code == status, result.output or result.exception
    return result.output


def sessions(site):
    return SqliteSessionService(str(site.folder / "sessions.db"))


def outcomes(site):
    rows = site.read("/apps/billing/panels/outcomes?since=2020-01-01", "ops")["rows"]
    return [(row["agentVersion"], row["runs"], row["answeredRuns"]) for row in rows]


def test_running_it_twice_changes_nothing(site):
    asyncio.run(SCENARIOS["resume"]([], sessions(site)))
    first = backfill(site, "--agent-version", "old")
    assert "wrote 2 runs; 0 were" in first
    assert "100%" in first
    assert "wrote 0 runs; 2 were" in backfill(site, "--agent-version", "new")
    assert outcomes(site) == [("old", 2, 1)]


def test_runs_that_the_recorder_wrote_are_left_alone(site, store):
    record("transfer", store, sessions=sessions(site))
    assert "wrote 0 runs; 1 were" in backfill(site)
    assert outcomes(site) == [("v1", 1, 1)]


def test_javas_store_has_no_invocation_ids_and_doubles_no_run(tmp_path, firestore_emulator):
    memory, java = InMemorySessionService(), JavaWriter()
    record("mended_later", tmp_path / "runs", sessions=memory)
    session = asyncio.run(memory.get_session(app_name="billing", user_id=USER, session_id="s1"))
    java.write([*session.events, *numbered(refund(), start=time.time() - 600)])
    site = Site(tmp_path, {"sessions": java.setting}, dashboards={"store": "runs"})
    assert "wrote 1 runs; 2 were" in backfill(site)


def test_a_run_whose_events_just_stop_has_no_outcome_and_is_in_no_rate(local):
    store = writers.sqlite(local.folder)
    store.write(numbered(refund(), start=time.time() - 600))
    store.write(numbered(refund()[:2], start=time.time() - 300), session="died")
    backfill(local)
    [row] = local.read("/apps/billing/panels/outcomes", "ops")["rows"]
    assert (row["runs"], row["knownRuns"], row["answered"]) == (2, 1, 1)
    runs = local.read("/apps/billing/runs", "ops")["runs"]
    assert [run["outcome"] for run in runs] == ["unknown", "answered"]
    assert local.read("/apps/billing/runs?answered=false", "ops")["runs"] == []


def test_customers_without_a_hash_are_counted_and_warned_of(local):
    found = "problem/loop/a"
    unhashed = (made_run(findings=found, session_id=f"s{n}", user_hash=None) for n in range(3))
    write(local.folder / "derived", [made_run(findings=found, session_id="own"), *unhashed])
    page = local.read("/apps/billing/panels/problems", "ops")
    assert page["rows"][0]["users"] == 4
    assert "3 run(s) were recorded without ADK_INSPECT_KEY" in page["warnings"][0]


def test_a_run_caught_midway_is_completed_by_the_next_backfill(local):
    def midway(**_):
        backfill(local)
        assert outcomes(local) == [("unversioned", 1, 0)]

    root = agent("front", call("refund", how="x"), ANSWER, before_tool_callback=midway)
    asyncio.run(Play(root, [], sessions(local)).send())
    backfill(local)
    assert outcomes(local) == [("unversioned", 1, 1)]


def test_a_run_that_is_under_way_is_left_to_the_recorder(local):
    write(local.folder / "derived", [made_run(session_id="recorded")])
    store = writers.sqlite(local.folder)
    store.write(numbered(refund()[:2], start=time.time() - 60))
    store.write(numbered(refund()[:2], start=time.time() - 3600), session="died")
    assert "left 1 runs that are under way to the recorder" in backfill(local)
    runs = local.read("/apps/billing/runs", "ops")["runs"]
    assert {run["sessionId"] for run in runs} == {"recorded", "died"}


def test_a_damaged_event_is_reported_and_the_rest_are_read(local):
    asyncio.run(SCENARIOS["transfer"]([], sessions(local)))
    with sqlite3.connect(local.folder / "sessions.db") as database:
        database.execute("UPDATE events SET event_data = '{' WHERE rowid = 3")
    assert "left out 1 unreadable events" in backfill(local)
    assert outcomes(local) == [("unversioned", 1, 1)]


def test_events_without_invocation_ids_split_at_each_user_message(tmp_path):
    said = {"content": {"parts": [{"text": "hi"}]}}
    authors = ["user", "front", "user", "user", "front"]
    events = [
        said | {"id": f"id{n}", "author": a, "timestamp": n + 1} for n, a in enumerate(authors)
    ]
    export = {"id": "s1", "app_name": "billing", "user_id": "u", "events": events}
    (tmp_path / "s1.json").write_text(json.dumps(export))
    backfill(Site(tmp_path, {"sessions": "s1.json"}, dashboards={"store": "derived"}))
    assert [(r["invocation_id"], r["outcome"]) for r in stored(tmp_path / "derived", "runs")] == [
        ("id0", "answered"),
        ("id2", "unanswered"),
        ("id3", "answered"),
    ]


def test_a_mended_problem_counts_as_a_notice_however_often_it_runs(site):
    asyncio.run(SCENARIOS["mended_later"]([], sessions(site)))
    assert "wrote 2 runs; 0 were" in backfill(site)
    assert "wrote 0 runs; 2 were" in backfill(site)
    assert len(site.read("/apps/billing/runs?severity=notice", "ops")["runs"]) == 1
    assert site.read("/apps/billing/runs?severity=problem", "ops")["runs"] == []


def test_rows_of_the_first_releases_backfill_gain_findings_and_keep_their_version(local):
    asyncio.run(SCENARIOS["returns_text"]([], sessions(local)))
    backfill(local, "--agent-version", "old")
    derived = local.folder / "derived"
    shutil.rmtree(derived / "usage")
    for table in (RUNS, STEPS):
        rows = [{c.name: row[c.name] for c in table.columns} for row in stored(derived, table.name)]
        [path] = derived.glob(f"{table.name}/*")
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert "wrote 1 runs" in backfill(local, "--agent-version", "new")
    [run] = local.read("/apps/billing/runs?severity=problem", "ops")["runs"]
    assert run["agentVersion"] == "old"


def problems(site):
    runs = site.read("/apps/billing/runs?since=2020-01-01", "ops")["runs"]
    return [(f["type"], f["tool"]) for run in runs for f in run["findings"]], runs[0]["rules"]


@pytest.mark.parametrize("source", ["recorder", "sessions"])
def test_stored_runs_are_judged_again_by_todays_rules_on_request(site, store, source):
    if source == "recorder":
        record("returns_flag", store, sessions=sessions(site))
    else:
        asyncio.run(SCENARIOS["returns_flag"]([], sessions(site)))
        backfill(site, "--agent-version", "v1")
    before = problems(site)
    assert before[0] == [("claim_without_action", "refund")]
    lenient = {"tools": {"refund": {"errors": {"inherit": False}}}}
    site = Site(site.folder, lenient, dashboards={"store": str(store)})
    backfill(site)
    assert problems(site) == before
    assert "judged 1 again" in backfill(site, "--rejudge")
    assert "judged 0 again" in backfill(site, "--rejudge")
    found, rules = problems(site)
    assert (found, rules != before[1], outcomes(site)) == ([], True, [("v1", 1, 1)])
    [tool] = site.read("/apps/billing/panels/tools?since=2020-01-01", "ops")["rows"]
    assert (tool["calls"], tool["failureShare"]["count"]) == (1, 0)


def test_judging_again_keeps_what_only_the_recorder_saw(site, store):
    record("agent_tool_loops", store, sessions=sessions(site))
    site = Site(site.folder, {"claim_phrases": ["listo"]}, dashboards={"store": str(store)})
    assert "judged 1 again" in backfill(site, "--rejudge")
    assert problems(site)[0] == [("loop", "lookup_invoice")]


def test_a_wrong_release_label_is_corrected_in_every_table(site, store, monkeypatch):
    monkeypatch.setattr("adk_inspect.dashboards.backfill.corrections._BATCH", 2)
    runs = [made_run("typo", "refund", hours_ago=hours) for hours in (1, 1, 1, 2, 50)]
    write(store, [*runs, made_run("canary", "refund")])
    since = (NOW - timedelta(hours=3)).isoformat()
    flags = ("--relabel", "typo", "--agent-version", "2.0", "--since", since)
    assert "moved 4 runs from typo to 2.0" in backfill(site, *flags)
    assert "moved 0 runs" in backfill(site, *flags)
    for panel, count in (("outcomes", "runs"), ("tools", "calls"), ("tokens", "runs")):
        rows = site.read(f"/apps/billing/panels/{panel}", "ops")["rows"]
        assert {r["agentVersion"]: r[count] for r in rows} == {"2.0": 4, "typo": 1, "canary": 1}


def test_a_rewind_since_the_last_backfill_takes_the_problem_away(local):
    played = Play(agent("front", call("refund", how="flag"), CLAIM), [], sessions(local))
    [first, *_] = asyncio.run(played.send())
    backfill(local)
    assert problems(local)[0]
    ids = {"user_id": USER, "session_id": "s1", "rewind_before_invocation_id": first.invocation_id}
    asyncio.run(played.runner.rewind_async(**ids))
    backfill(local)
    assert problems(local)[0] == []


def test_stored_times_give_a_lone_calls_duration_and_the_time_to_the_answer(local):
    now = [1_700_000_000.0]

    def wait(seconds):
        return lambda **_: now.__setitem__(0, now[0] + seconds)

    async def play():
        set_time_provider(lambda: now[0])
        waits = {"after_model_callback": wait(2), "before_tool_callback": wait(0.5)}
        root = agent("front", lookup(), lookup("a") + lookup("b"), ANSWER, **waits)
        await Play(root, [], sessions(local)).send()

    asyncio.run(play())
    backfill(local)
    steps = stored(local.folder / "derived", "steps")
    assert [s["duration_ms"] for s in steps if s["kind"] == "tool_result"] == [500, None, None]
    assert stored(local.folder / "derived", "runs")[0]["answer_ms"] == 7500


def java_rows(invocation, start, *logged):
    """In the shapes that ADK Java's plugin logs, from its source. Java itself is not run."""
    for seconds, (kind, agent_name, content) in enumerate(logged):
        yield {
            "timestamp": start + timedelta(seconds=seconds),
            "event_type": kind,
            "agent": agent_name,
            "session_id": "s1",
            "invocation_id": invocation,
            "user_id": "u",
            "trace_id": invocation,
            "content": content,
            "attributes": {
                "session_metadata": {"app_name": "other" if invocation == "x" else "billing"},
                "custom_tags": {"agent_version": "java-7"},
                "usage_metadata": {"prompt": 10, "completion": 2},
            },
        }


def test_javas_rows_across_midnight(local, analytics):
    start, reply = ("INVOCATION_STARTING", "front", None), {"response": {"text_summary": "…"}}
    transfer = {"tool": "transfer_to_agent", "args": {"agent_name": "back"}}
    answered = [
        start,
        ("LLM_RESPONSE", "front", reply),
        ("TOOL_STARTING", "front", transfer),
        ("TOOL_COMPLETED", "front", {"tool": "transfer_to_agent", "result": {}}),
        ("LLM_RESPONSE", "back", reply),
        ("INVOCATION_COMPLETED", "front", None),
    ]
    midnight = NOW.replace(hour=0) - timedelta(days=2)
    before = midnight - timedelta(seconds=3)
    analytics.load(TABLE, [*java_rows("a", before, *answered), *java_rows("x", before, *answered)])
    analytics.load(TABLE, java_rows("b", midnight, start, ("LLM_ERROR", "front", None)))
    assert "wrote 1 runs" in backfill(local, "--analytics", TABLE, "--until", midnight.isoformat())
    assert "wrote 1 runs; 1 were" in backfill(local, "--analytics", TABLE)
    runs = local.read("/apps/billing/runs", "ops")["runs"]
    assert [(r["outcome"], r["agentPath"], r["tokens"]["input"], r["traceId"]) for r in runs] == [
        ("failed", ["front"], 0, None),
        ("answered", ["front", "back"], 20, None),
    ]
    assert outcomes(local) == [("java-7", 2, 1)]
    assert local.read("/apps/billing/panels/transfers", "ops")["rows"][0]["target"] == "back"


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--app", "nope"], 2, "Choose from: billing"),
        (["--since", "last week"], 2, "2026-01-31T09:00:00Z"),
        (["--since", "2026-02-01", "--until", "2026-01-01"], 2, "earlier than --until"),
        (["--analytics", "a`; DROP TABLE b"], 2, "PROJECT.DATASET.TABLE"),
        (["--analytics", "my-project.analytics.typo"], 1, "analytics.typo (NotFound)"),
        (["--agent-version", ""], 2, "printable"),
        (["--relabel", "v1"], 2, "needs another --agent-version"),
        ([], 1, "billing: "),
    ],
)
def test_a_mistake_is_named(local, bigquery, flags, status, message):
    assert message in backfill(local, *flags, status=status)
