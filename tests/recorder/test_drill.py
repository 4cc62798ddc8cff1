"""The recorder's fault drill: whatever befalls the store or the process, no row is lost unseen."""

import asyncio
import os
import signal
import sys
from pathlib import Path
from unittest.mock import AsyncMock

import pytest
import requests
from google.adk.apps import App
from google.adk.sessions import InMemorySessionService

from adk_inspect.local.demo.model import call
from adk_inspect.recorder import InvocationRecorder, plugin
from adk_inspect.runs.schema import SCORES
from tests.recorder.scenarios import ANSWER, CLAIM, Play, agent, play, say, stored
from tests.recorder.test_safety import health, panel, runs_of
from tests.support.servers import free_port, running
from tests.support.site import USER

_SERVER = """
import asyncio, sys, uvicorn
from fastapi import FastAPI
from adk_inspect.recorder import InvocationRecorder, writer
from tests.recorder.scenarios import SCENARIOS
writer._INTERVAL_SECONDS = 600  # so that only an ending can write
api, made = FastAPI(), []
@api.get("/")
async def run():
    made[:] = made or [InvocationRecorder(sys.argv[1])]
    await SCENARIOS["transfer"](made)
@api.get("/in-a-thread")
def run_in_a_thread():
    asyncio.run(run())
uvicorn.run(api, port=int(sys.argv[2]))
"""


@pytest.mark.parametrize(
    ("ending", "platform", "path"),
    [
        (signal.SIGTERM, {}, ""),
        (signal.SIGTERM, {}, "in-a-thread"),
        (signal.SIGKILL, {"K_SERVICE": "agent"}, ""),
    ],
    ids=[
        "uvicorn is told to stop",
        "no signal can be noticed",
        "Cloud Run never gives it the CPU again",
    ],
)
def test_a_process_that_is_ended_has_written_every_run_that_it_answered(
    tmp_path, ending, platform, path
):
    port = free_port()
    command = [sys.executable, "-W", "ignore", "-c", _SERVER, tmp_path, port]
    root = Path(__file__).parents[2]
    with running(command, port, cwd=root, env=os.environ | platform) as process:
        for _ in range(5):
            requests.get(f"http://127.0.0.1:{port}/{path}").raise_for_status()
        process.send_signal(ending)
        assert process.wait(60) == -ending
    assert len(stored(tmp_path, "runs")) == 5


def test_where_the_cpu_may_stop_a_cancelled_run_is_written_before_it_ends(tmp_path, monkeypatch):
    monkeypatch.setenv("K_SERVICE", "agent")
    monkeypatch.setattr(plugin, "_READ_SECONDS", 600)
    monkeypatch.setattr(InvocationRecorder, "close", AsyncMock())
    play("cancelled", InvocationRecorder(tmp_path))
    assert [row["outcome"] for row in stored(tmp_path, "runs")] == ["cancelled"]


def test_closing_writes_once_the_store_is_back_and_says_so_while_it_is_not(tmp_path, caplog):
    (blocker := tmp_path / "runs").touch()
    recorder = InvocationRecorder(blocker)
    for number in range(40):
        play("streaming", recorder, session=f"s{number}")
    asyncio.run(recorder.close())
    assert "40 runs and 0 other rows are still unwritten" in caplog.text
    blocker.unlink()
    asyncio.run(recorder.close())
    assert health(blocker).runs == 40


def test_a_bad_argument_is_refused_at_the_call_and_a_bad_row_holds_no_other_back(tmp_path, caplog):
    recorder = InvocationRecorder(tmp_path)
    for bad in ({"app": App(name="billing", root_agent=agent("a"))}, {"app": "a", "user_id": 7}):
        with pytest.raises(ValueError, match="must be"):
            recorder.score("s1", "csat", 4, **bad)
    play("transfer", recorder)
    recorder.score("s1", "CSAT", 2)
    recorder.score("s1", "spoilt", 1)
    recorder._writer._others[SCORES][-1]["value"] = object()
    recorder.score("s1", "csat", 4)
    play("transfer", recorder, session="s2")
    assert recorder.flush(60)
    assert (health(tmp_path).runs, health(tmp_path).dropped_scores) == (2, 1)
    assert "refused 1 scores" in caplog.text
    assert [(row.name, row.mean) for row in panel(tmp_path, "scores").rows] == [("csat", 4)]


@pytest.mark.parametrize("instances", [1, 2])
@pytest.mark.parametrize("how", ["retry", "rewind"])
def test_a_mended_finding_is_mended_whichever_instance_serves_the_turn(tmp_path, instances, how):
    async def serve():
        sessions = InMemorySessionService()
        recorders = [InvocationRecorder(tmp_path) for _ in range(instances)]
        said = CLAIM if how == "rewind" else say("Listo, ya está.")
        first = Play(agent("front", call("refund", how="flag"), said), recorders[:1], sessions)
        events = await first.send()
        assert recorders[0].flush(60)
        before = findings()
        if how == "rewind":
            await first.runner.rewind_async(
                user_id=USER, session_id="s1", rewind_before_invocation_id=events[0].invocation_id
            )
        second = agent("front", call("refund", how="well"), ANSWER)
        await Play(second, recorders[-1:], sessions).send()
        assert recorders[-1].flush(60)
        return before

    def findings():
        runs, period = runs_of(tmp_path)
        rows = sorted(runs.rows("each-run", period), key=lambda row: row["started_at"])
        return [row["findings"].split() for row in rows]

    before = asyncio.run(serve())
    if how == "rewind":
        assert (before, findings()) == ([["problem/claim_without_action/refund"]], [[], []])
    else:
        kind = "answered_after_tool_error/refund"
        assert (before, findings()) == ([[f"check/{kind}"]], [[f"notice/{kind}"], []])
