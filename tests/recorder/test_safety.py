"""The recorder never slows, changes or breaks a run, and counts what it loses."""

import asyncio
import copy
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from google.adk.tools import AgentTool
from google.genai import types
from opentelemetry.sdk.trace import TracerProvider

from adk_inspect.common.problems import SetupError
from adk_inspect.config import parse_config
from adk_inspect.dashboards.panels import read_panel
from adk_inspect.dashboards.reader import RunStore
from adk_inspect.dashboards.selection import Selection
from adk_inspect.local.demo.model import call
from adk_inspect.recorder import InvocationRecorder
from adk_inspect.recorder.plugin import _flush_all
from adk_inspect.runs.run import RunRecord
from adk_inspect.runs.schema import STEPS
from tests.dashboards.rows import DATASET, run_tables
from tests.recorder.scenarios import (
    ANSWER,
    SECRET,
    Play,
    agent,
    lookup,
    play,
    record,
    stored,
)


@pytest.fixture
def bigquery(monkeypatch):
    with run_tables(monkeypatch) as server:
        yield server


def runs_of(store):
    settings = {"apps": {"billing": {"sessions": "s"}}, "audit": {"sink": "a"}}
    config = parse_config(settings | {"dashboards": {"store": str(store)}}, Path.cwd())
    now, runs = datetime.now(UTC), RunStore(config).of_app("billing")
    runs.key = b"key"
    return runs, Selection(now - timedelta(hours=1), now)


def panel(store, name):
    runs, period = runs_of(store)
    return read_panel(runs, name, period)


def health(store):
    return panel(store, "health").rows[0]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_run_is_the_same_with_and_without_it(tmp_path):
    def seen(*plugins):
        return [
            (e.author, e.actions, [(p.text, p.function_call and p.function_call.args) for p in ps])
            for e in play("transfer", *plugins)
            for ps in [e.content.parts]
        ]

    assert seen(InvocationRecorder(tmp_path)) == seen()


def test_a_store_that_hangs_holds_no_run_and_overflow_is_counted(bigquery):
    bigquery.open.clear()
    recorder = InvocationRecorder(
        DATASET, max_queued_rows=9
    )  # three runs of one step and one model
    for _ in range(5):
        assert play("streaming", recorder)[-1].is_final_response()
        assert not recorder.flush(0.01)
    asyncio.run(asyncio.wait_for(recorder.close(), 5))  # ADK's limit for a plugin
    bigquery.open.set()
    assert recorder.flush(60)
    assert (health(DATASET).runs, health(DATASET).dropped_runs) == (3, 2)


def test_a_retry_that_lands_twice_counts_once(bigquery):
    bigquery.lost_answers = 1
    record("transfer", DATASET)
    assert len(bigquery.rows("my-project.runs.steps")) == 16
    assert panel(DATASET, "transfers").rows[0].count == 1


def test_rows_that_the_store_refuses_are_counted_and_not_retried(bigquery):
    schema = [*STEPS.bigquery_schema(), {"name": "another", "type": "STRING", "mode": "REQUIRED"}]
    bigquery.create_table("my-project.runs.steps", schema)
    record("transfer", DATASET)
    assert health(DATASET).dropped_runs == 1


def test_a_folder_that_cannot_be_written_is_tried_again_and_only_a_class_is_logged(
    tmp_path, caplog
):
    (blocker := tmp_path / SECRET).touch()
    recorder = InvocationRecorder(blocker)
    play("transfer", recorder)
    assert not recorder.flush(0.2)
    eventually(lambda: "(NotADirectoryError)" in caplog.text)
    assert SECRET not in caplog.text
    blocker.unlink()
    assert recorder.flush(60)
    assert health(blocker).runs == 1


def test_a_fault_in_a_hook_is_counted_and_the_run_goes_on(tmp_path, monkeypatch, caplog):
    def broken(*_):
        raise KeyError(SECRET)

    monkeypatch.setattr(RunRecord, "_read_calls", broken)
    record("tool_fails", tmp_path)
    assert stored(tmp_path, "runs")[0]["outcome"] == "answered"
    assert health(tmp_path).hook_errors == 1
    assert SECRET not in caplog.text


def test_a_run_that_never_closes_is_evicted_on_a_timer_and_written(tmp_path):
    recorder = InvocationRecorder(tmp_path, evict_after=2)
    play("streaming", recorder)
    play("cancelled", recorder)
    eventually(lambda: health(tmp_path).evicted_runs)
    assert stored(tmp_path, "runs")[-1]["outcome"] == "cancelled"


def outlive_eviction(folder, monkeypatch):
    """Each call of a model, one of them in a child run, lasts until its run has been evicted."""
    monkeypatch.setattr("adk_inspect.recorder.plugin._READ_SECONDS", 0.01)
    recorder = InvocationRecorder(folder, evict_after=0.05)

    def slow(**_):
        eventually(lambda: not recorder._notes and not recorder._tracker.runs)

    helper = AgentTool(agent("helper", ANSWER, before_model_callback=slow))
    replies = call(SECRET), call("helper", request="Go"), ANSWER
    root = agent("front", *replies, tools=[helper], before_model_callback=slow)
    with TracerProvider().get_tracer("test").start_as_current_span("request") as span:
        asyncio.run(Play(root, [recorder]).send())
    assert recorder.flush(60)
    assert SECRET not in str(stored(folder, "steps"))
    return f"{span.get_span_context().trace_id:032x}"


def test_a_run_that_comes_back_after_eviction_is_the_same_run(tmp_path, monkeypatch):
    trace_id = outlive_eviction(tmp_path, monkeypatch)
    assert (health(tmp_path).runs, health(tmp_path).evicted_runs) == (2, 0)
    child, parent = (run for run in stored(tmp_path, "runs") if not run["evicted"])
    assert (child["parent_run_id"], child["trace_id"]) == (parent["run_id"], trace_id)
    assert (parent["outcome"], parent["tool_calls"], parent["steps_omitted"]) == ("answered", 2, 0)
    steps = [step for step in stored(tmp_path, "steps") if step["in_root_run"]]
    tools = ["[unknown]", "[unknown]", "helper", "helper", None]
    assert [(step["seq"], step["tool"]) for step in steps] == list(enumerate(tools))


def test_a_run_that_was_forgotten_still_hides_a_made_up_tool(tmp_path, monkeypatch):
    monkeypatch.setattr("adk_inspect.recorder.tracker._MAX_EVICTED_RUNS", 0)
    outlive_eviction(tmp_path, monkeypatch)
    assert stored(tmp_path, "steps")[0]["tool"] == "[unknown]"


def events_of(play):
    message = types.UserContent("Hello")
    return play.runner.run_async(user_id="jo", session_id="s1", new_message=message)


def endings(folder):
    return [(run["outcome"], run["evicted"]) for run in stored(folder, "runs")]


def test_a_run_flushed_midway_by_its_own_task_is_replaced_when_it_ends(tmp_path):
    recorder = InvocationRecorder(tmp_path)

    async def serve():
        async for _ in events_of(Play(agent("front", lookup(), ANSWER), [recorder])):
            assert recorder.flush(60)
            assert health(tmp_path).evicted_runs == 1

    asyncio.run(serve())
    assert recorder.flush(60)
    assert (health(tmp_path).runs, health(tmp_path).evicted_runs) == (1, 0)


def test_closing_one_runner_leaves_the_runs_of_others_alone(tmp_path):
    recorder = InvocationRecorder(tmp_path)

    async def request(number):
        play = Play(agent("front", lookup(), ANSWER, latency=number * 0.02), [recorder])
        await play.send()
        await play.runner.close()

    async def serve():
        await asyncio.gather(*map(request, range(20)))

    asyncio.run(serve())
    assert recorder.flush(60)
    assert endings(tmp_path) == [("answered", False)] * 20
    assert len(stored(tmp_path, "steps")) == 60


@pytest.mark.parametrize("how", ["cancelled", "timed out", "abandoned"])
def test_closing_a_runner_writes_the_run_that_it_left_open(tmp_path, how):
    async def serve():
        play = Play(
            agent("front", call("refund", how="hang") if how == "cancelled" else lookup(), ANSWER),
            [InvocationRecorder(tmp_path)],
        )
        events = events_of(play)
        if how == "cancelled":
            await play.send()
        elif how == "abandoned":
            await anext(events)
        else:
            with pytest.raises(TimeoutError):  # noqa: PT012
                async with asyncio.timeout(None) as limit:
                    async for _ in events:
                        limit.reschedule(0)
        await play.runner.close()
        return endings(tmp_path)

    assert asyncio.run(serve()) == [("cancelled", True)]


def test_closing_does_not_wait_for_a_store_that_is_down(tmp_path, monkeypatch):
    monkeypatch.setattr("adk_inspect.recorder.plugin._CLOSE_SECONDS", 120)
    (blocker := tmp_path / "runs").touch()
    recorder = InvocationRecorder(blocker)
    for _ in range(2):
        play("streaming", recorder)
        asyncio.run(asyncio.wait_for(recorder.close(), 60))
    blocker.unlink()
    assert recorder.flush(60)
    assert health(blocker).runs == 2


def test_closing_does_not_outlast_adks_limit_while_notes_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr("adk_inspect.recorder.plugin._CLOSE_SECONDS", 0.01)
    recorder = InvocationRecorder(tmp_path)
    play("streaming", recorder)

    async def close_while_busy():
        with recorder._lock:
            await asyncio.wait_for(recorder.close(), 5)

    asyncio.run(close_while_busy())
    assert recorder.flush(60)
    assert endings(tmp_path) == [("answered", False)]


def test_a_run_still_going_is_written_at_exit(tmp_path):
    recorder = InvocationRecorder(tmp_path)

    def last_moment(**_):
        assert recorder.flush(60)
        seen.append(endings(tmp_path))
        _flush_all()
        seen.append(endings(tmp_path))

    seen = []
    asyncio.run(Play(agent("front", ANSWER, before_model_callback=last_moment), [recorder]).send())
    assert seen == [[], [("cancelled", True)]]


def test_a_copy_has_the_settings_and_none_of_the_runs(tmp_path):
    recorder = InvocationRecorder(tmp_path, "v7", effects={"lookup_invoice": "handoff"})
    play("cancelled", recorder)
    play("transfer", twin := copy.deepcopy(recorder))
    assert twin.flush(60)
    assert [(r["agent_version"], r["handed_off"]) for r in stored(tmp_path, "runs")] == [
        ("v7", True)
    ]


_FORKING_AGENT = """
import asyncio, multiprocessing, os, sys
from adk_inspect.recorder import InvocationRecorder
from tests.recorder.scenarios import SCENARIOS
recorder = InvocationRecorder(sys.argv[1])
asyncio.run(SCENARIOS["loop"]([recorder]))
assert recorder.flush(60) and "adk_inspect.redaction.text" not in sys.modules
asyncio.run(SCENARIOS["loop"]([recorder]))
worker = multiprocessing.get_context("fork").Process(
    target=lambda: asyncio.run(SCENARIOS["loop"]([recorder]))
)
worker.start()
worker.join()
children = [os.fork()]
children += [os.fork()]
for _ in range(10):
    asyncio.run(SCENARIOS["loop"]([recorder]))
if children[1]:
    os.waitpid(children[1], 0)
if all(children):
    os.waitpid(children[0], 0)
"""


def test_several_processes_write_during_queries_and_flush_as_they_exit(tmp_path):
    command = [sys.executable, "-W", "ignore", "-c", _FORKING_AGENT, tmp_path]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2]) as agents:
        while agents.poll() is None:
            assert panel(tmp_path, "health").warnings == []
            time.sleep(0.1)
    assert (agents.returncode, len(stored(tmp_path, "runs"))) == (0, 43)
    assert panel(tmp_path, "outcomes").rows[0].looping_runs == 43


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"store": "gs://bucket"}, "bigquery://PROJECT/DATASET"),
        ({"store": "bigquery://only-a-project"}, "bigquery://PROJECT/DATASET"),
        ({"agent_version": ""}, "printable characters"),
        ({"agent_version": None}, "printable characters"),
        ({"effects": {"refund": "writes"}}, "write, read, handoff or unknown"),
        ({"languages": ["klingon"]}, "no words for the language"),
        ({"claim_phrases": "ha sido"}, "takes a list"),
        ({"max_queued_rows": "5"}, "must be a number"),
        ({"tool_errors": {"keys": []}}, "ToolErrorRule"),
    ],
)
def test_a_bad_setting_fails_at_start_up(settings, message):
    with pytest.raises(ValueError, match=message):
        InvocationRecorder(**{"store": "runs"} | settings)


@pytest.mark.parametrize("missing", ["google.cloud", "google.cloud.bigquery"])
def test_a_bigquery_store_without_its_client_fails_at_start_up(monkeypatch, missing):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(SetupError, match=r"google-cloud-bigquery.*\[recorder\]"):
        InvocationRecorder(DATASET)
