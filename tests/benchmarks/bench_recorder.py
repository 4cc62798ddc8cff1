"""What the recorder adds to a run on a scripted model, and its memory while its store is down.

The model answers at once, so the run is nothing but ADK's own work: the hardest case. Runs with
and without the recorder alternate. The figure is the median difference in CPU time within a pair,
plus all that the recorder's own threads used.
"""

import asyncio
import gc
import logging
import os
import random
import statistics
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

from google.adk.apps import App
from google.adk.plugins import BasePlugin
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.genai import types

from adk_inspect.recorder import InvocationRecorder
from tests.recorder.scenarios import repeat_and_transfer

PAIRS, WARM_UP = 800, 10


class Agent:
    """Two identical calls, a transfer and an answer."""

    def __init__(self, *plugins):
        root = repeat_and_transfer()
        self._models = [root.model, root.sub_agents[0].model]
        self._sessions = InMemorySessionService()
        app = App(name="bench", root_agent=root, plugins=list(plugins))
        self._runner = Runner(app=app, session_service=self._sessions, auto_create_session=True)

    async def run(self, times):
        ids = {"user_id": "u", "session_id": "s"}
        for _ in range(times):
            for model in self._models:
                model.calls = 0
            async for _event in self._runner.run_async(**ids, new_message=types.UserContent("hi")):
                pass
            await self._sessions.delete_session(app_name="bench", **ids)


async def overhead(folder):
    """Seconds of CPU for a run: bare, then added by an empty plugin, the hooks and the threads."""
    recorder = InvocationRecorder(folder)
    sides = {"bare": Agent(), "empty": Agent(BasePlugin("empty")), "recorded": Agent(recorder)}
    seconds, chance = {name: [] for name in sides}, random.Random(1)
    for agent in sides.values():
        await agent.run(WARM_UP)
    assert recorder.flush(60)
    gc.collect()
    gc.freeze()  # A full collection of ADK's modules would land on one side by chance.
    elsewhere = time.process_time() - time.thread_time()
    for _ in range(PAIRS):
        for name in chance.sample(list(sides), len(sides)):
            start = time.thread_time()
            await sides[name].run(1)
            seconds[name].append(time.thread_time() - start)
    assert recorder.flush(60)
    elsewhere = time.process_time() - time.thread_time() - elsewhere
    lines = b"".join(path.read_bytes() for path in folder.glob("runs/*"))
    assert lines.count(b'"answered"') == PAIRS + WARM_UP
    empty, recorded = (
        statistics.median(b - a for a, b in zip(seconds["bare"], seconds[name], strict=True))
        for name in ("empty", "recorded")
    )
    return statistics.median(seconds["bare"]), empty, recorded, elsewhere / PAIRS


async def growth(folder):
    """Bytes kept for each run while the queue fills, and once it is full."""
    (blocked := folder / "blocked").touch()
    recorder = InvocationRecorder(blocked, max_queued_rows=900)  # a hundred of these runs
    agent, kept = Agent(recorder), []
    await Agent().run(WARM_UP)
    tracemalloc.start()
    for runs in (0, 100, 50, 400):
        await agent.run(runs)
        recorder.flush(0)
        gc.collect()
        ours = tracemalloc.take_snapshot().filter_traces(
            [tracemalloc.Filter(True, "*/adk_inspect/recorder/*")]
        )
        kept.append(sum(trace.size for trace in ours.traces))
    tracemalloc.stop()
    blocked.unlink()
    assert recorder.flush(60)
    return (kept[1] - kept[0]) / 100, (kept[3] - kept[2]) / 400


def verdict(met):
    return "met" if met else "MISSED"


def main():
    logging.disable()
    warnings.simplefilter("ignore")
    os.environ.setdefault("ADK_INSPECT_KEY", "a key for the benchmark")
    with tempfile.TemporaryDirectory() as folder:
        bare, empty, hooks, threads = asyncio.run(overhead(Path(folder)))
        added = (hooks + threads) / bare
        print(
            f"Added to a {bare * 1000:.1f} ms run: {added * bare * 1000:.2f} ms or {added:.2%}, of"
            f" which {hooks / bare:.2%} in the run itself"
            f" (target: at most 2%) {verdict(added <= 0.02)}"
        )
        print(f"Of that, ADK takes {empty / bare:.2%} to call a plugin that does nothing")
        filling, full = asyncio.run(growth(Path(folder)))
        print(f"Kept per run with the store down: {filling:,.0f} bytes, then {full:,.0f}", end="")
        print(f" with a full queue (target: flat, under 1%) {verdict(full < filling / 100)}")


if __name__ == "__main__":
    main()
