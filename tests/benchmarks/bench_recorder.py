"""What the recorder adds to a run on a scripted model, and its memory while its store is down.

The model answers at once, so the run is nothing but ADK's own work: the hardest case. Runs with
and without the recorder alternate. The figure within the run is the median difference in CPU time
in a pair. What the recorder's own threads use is reported beside it.
"""

import argparse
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
from types import SimpleNamespace

from google.adk.apps import App
from google.adk.plugins import BasePlugin
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService, Session
from google.genai import types

from adk_inspect.recorder import InvocationRecorder
from tests.benchmarks.targets import measure_with, verdict
from tests.recorder.scenarios import repeat_and_transfer

WARM_UP = 10


class Agent:
    """Two identical calls, a transfer and an answer."""

    def __init__(self, *plugins):
        root = repeat_and_transfer()
        self._models = [root.model, root.sub_agents[0].model]
        self.sessions = InMemorySessionService()
        app = App(name="bench", root_agent=root, plugins=list(plugins))
        self._runner = Runner(app=app, session_service=self.sessions, auto_create_session=True)

    async def run(self, times, *, keep=False):
        ids = {"user_id": "u", "session_id": "s"}
        for _ in range(times):
            for model in self._models:
                model.calls = 0
            async for _event in self._runner.run_async(**ids, new_message=types.UserContent("hi")):
                pass
            if not keep:
                await self.sessions.delete_session(app_name="bench", **ids)


async def overhead(folder, pairs):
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
    for _ in range(pairs):
        for name in chance.sample(list(sides), len(sides)):
            start = time.thread_time()
            await sides[name].run(1)
            seconds[name].append(time.thread_time() - start)
    assert recorder.flush(60)
    elsewhere = time.process_time() - time.thread_time() - elsewhere
    lines = b"".join(path.read_bytes() for path in folder.glob("runs/*"))
    assert lines.count(b'"answered"') == pairs + WARM_UP
    empty, recorded = (
        statistics.median(b - a for a, b in zip(seconds["bare"], seconds[name], strict=True))
        for name in ("empty", "recorded")
    )
    return statistics.median(seconds["bare"]), empty, recorded, elsewhere / pairs


async def growth(folder, more):
    """Bytes kept for each run while the queue fills, and once it is full."""
    (blocked := folder / "blocked").touch()
    recorder = InvocationRecorder(blocked, max_queued_rows=1000)  # a hundred of these runs
    agent, kept = Agent(recorder), []
    await Agent().run(WARM_UP)
    tracemalloc.start()
    for runs in (0, 100, 50, more):
        await agent.run(runs)
        recorder.flush(0)
        gc.collect()
        ours = tracemalloc.take_snapshot().filter_traces(
            # The sink's buffers last only as long as one attempt to write.
            [
                tracemalloc.Filter(True, "*/adk_inspect/*"),
                *(tracemalloc.Filter(False, other) for other in ("*/demo/*", "*/sinks.py")),
            ]
        )
        kept.append(sum(trace.size for trace in ours.traces))
    tracemalloc.stop()
    blocked.unlink()
    assert recorder.flush(60)
    return (kept[1] - kept[0]) / 100, (kept[3] - kept[2]) / more


async def late_runs(folder, turns):
    """The recorder's CPU for the last tenth of a session's runs, over that for the second tenth."""
    recorder, tenth, seconds = InvocationRecorder(folder), turns // 10, []
    # ADK's own cost grows with a session, so the hooks are given one directly.
    session, app = Session(id="s", app_name="bench", user_id="u"), Agent()
    await app.run(1, keep=True)
    template = (
        await app.sessions.get_session(app_name="bench", user_id="u", session_id="s")
    ).events
    runs = [
        [
            event.model_copy(update={"id": f"{turn}-{n}", "invocation_id": str(turn)})
            for n, event in enumerate(template)
        ]
        for turn in range(10 * tenth)
    ]
    for start in range(0, len(runs), tenth):
        began = time.process_time()
        for question, *events in runs[start : start + tenth]:
            context = SimpleNamespace(
                session=session,
                invocation_id=question.invocation_id,
                run_config=None,
                __pydantic_private__=None,
            )
            await recorder.on_user_message_callback(invocation_context=context, user_message=None)
            session.events.append(question)
            await recorder.before_run_callback(invocation_context=context)
            for event in events:
                await recorder.on_event_callback(invocation_context=context, event=event)
                session.events.append(event)
            await recorder.after_run_callback(invocation_context=context)
        assert recorder.flush(60)
        seconds.append(time.process_time() - began)
    lines = b"".join(path.read_bytes() for path in folder.glob("runs/*"))
    assert lines.count(b'"answered"') == len(runs)
    return seconds[-1] / seconds[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=800)
    pairs = parser.parse_args().pairs
    logging.disable()
    warnings.simplefilter("ignore")
    os.environ.setdefault("ADK_INSPECT_KEY", "a key for the benchmark")
    with tempfile.TemporaryDirectory() as folder:
        bare, empty, hooks, threads = asyncio.run(overhead(Path(folder), pairs))
        print(
            f"Added within a {bare * 1000:.1f} ms run: {hooks * 1000:.2f} ms or {hooks / bare:.2%}"
            f" (target: at most 2%) {verdict(hooks / bare <= 0.02)}"
        )
        print(f"Of that, ADK takes {empty / bare:.2%} to call a plugin that does nothing")
        print(
            f"On the recorder's own threads: {threads * 1000:.2f} ms or {threads / bare:.2%} more"
        )
        ratio = asyncio.run(late_runs(Path(folder, "long"), 2000))
        print(f"A late run of a 2,000-run session costs {ratio:.2f} of an early one")
        filling, full = asyncio.run(growth(Path(folder), pairs // 2))
        print(f"Kept per run with the store down: {filling:,.0f} bytes, then {full:,.0f}", end="")
        print(f" with a full queue (target: flat, under 1%) {verdict(full < filling / 100)}")


if __name__ == "__main__":
    measure_with(main)
