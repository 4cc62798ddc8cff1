"""What the recorder adds to a run on a scripted model, and its memory while its store is down.

The model answers at once, so the run is nothing but ADK's own work: the hardest case. CPU time
covers every thread, the writer's included. Runs with and without the recorder alternate in small
blocks, and the figure is the median of the pairs' ratios.
"""

import asyncio
import gc
import logging
import os
import statistics
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

from google.adk.apps import App
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.genai import types

from adk_inspect.recorder import InvocationRecorder
from tests.recorder.scenarios import repeat_and_transfer

PAIRS, BLOCK = 120, 10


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
    recorder = InvocationRecorder(folder)
    sides = {"bare": Agent(), "recorded": Agent(recorder)}
    seconds = {name: [] for name in sides}
    for agent in sides.values():
        await agent.run(BLOCK)
    gc.collect()
    gc.freeze()  # A full collection of ADK's modules would land on one side by chance.
    for pair in range(PAIRS):
        for name in sorted(sides, reverse=bool(pair % 2)):
            start = time.process_time()
            await sides[name].run(BLOCK)
            assert recorder.flush(60)
            seconds[name].append(time.process_time() - start)
    lines = b"".join(path.read_bytes() for path in folder.glob("runs/*"))
    assert lines.count(b'"answered"') == (PAIRS + 1) * BLOCK
    ratios = [b / a for a, b in zip(seconds["bare"], seconds["recorded"], strict=True)]
    return statistics.median(ratios) - 1, statistics.median(seconds["bare"]) / BLOCK


async def growth(folder):
    """Bytes kept for each run while the queue fills, and once it is full."""
    (blocked := folder / "blocked").touch()
    recorder = InvocationRecorder(blocked, max_queued_rows=900)  # a hundred of these runs
    agent, kept = Agent(recorder), []
    await Agent().run(BLOCK)
    tracemalloc.start()
    for runs in (0, 100, 50, 400):
        await agent.run(runs)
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
        added, bare = asyncio.run(overhead(Path(folder)))
        print(f"Added to a {bare * 1000:.1f} ms run: {added:.2%}", end="")
        print(f" (target: at most 2%) {verdict(added <= 0.02)}")
        filling, full = asyncio.run(growth(Path(folder)))
        print(f"Kept per run with the store down: {filling:,.0f} bytes, then {full:,.0f}", end="")
        print(f" with a full queue (target: flat, under 1%) {verdict(full < filling / 100)}")


if __name__ == "__main__":
    main()
