"""32 callers use every function while its dependencies fail in turn; eight read as an agent writes.

python -m tests.benchmarks.bench_faults --requests 100000
"""

import asyncio
import os
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import requests

from tests.benchmarks.targets import measure_with, verdict
from tests.support import load, writers
from tests.support.events import event, numbered, user
from tests.support.outages import CALLERS, DEADLINE
from tests.support.postgres import Postgres
from tests.support.servers import free_port, running
from tests.support.site import APP, TOKEN, USER, S, Site

READERS = 8


def drill(folder, count):
    if reason := Postgres.why_missing():
        print(f"Faults: skipped, {reason}")
        return
    with Postgres() as postgres:
        outcome = load.run(folder, postgres, at_least=count)
    statuses, slowest = outcome["statuses"], outcome["slowest"]
    print(f"{statuses.total():,} requests from {CALLERS} callers: {dict(statuses)}")
    print(f"{outcome['outages']} outages, with {DEADLINE} s for a dependency")
    print(
        f"The slowest request took {slowest.seconds:.1f} s: {slowest.operation}, {slowest.status}"
    )
    for name, found in outcome["faults"].items():
        print(
            f"{name.capitalize()}: {len(found)} (target: 0)",
            verdict(not found),
            *found[:5],
        )


def keep_paging(url, done):
    headers = {
        "Authorization": f"Bearer {TOKEN}",
        "X-Act-As": "reader@example.com",
        "X-Ticket-Id": "T-1",
    }
    pages, cursor = 0, None
    while not done.is_set():
        answer = requests.get(url, {"cursor": cursor}, headers=headers, timeout=load.HUNG)
        answer.raise_for_status()
        pages, cursor = pages + 1, answer.json()["nextCursor"]
    return pages


async def keep_appending(service, seconds):
    session = await service.get_session(app_name=APP, user_id=USER, session_id="s1")
    waits, end = [], time.monotonic() + seconds
    while (start := time.monotonic()) < end:
        await service.append_event(session, user("Hello again"))
        waits.append(time.monotonic() - start)
        await asyncio.sleep(0.05)
    return waits


async def fill(service, events):
    session = await service.create_session(app_name=APP, user_id=USER, session_id="s1")
    await service.append_events(session, events)


def readers_and_agent(folder, seconds):
    """The agent appends to the very session that is read, so that nothing stays cached."""
    store, port, done = writers.sqlite(folder), free_port(), threading.Event()
    answers = (event("Your order is on its way. " * 12) for _ in range(2000))
    asyncio.run(fill(store.make_service(), numbered(answers)))
    site = Site(folder, {"sessions": store.setting})
    serve = [
        sys.executable,
        "-m",
        "adk_inspect",
        "serve",
        "--config",
        site.config_path,
        "--port",
        port,
    ]
    environment = os.environ | {"ADK_INSPECT_TOKEN": TOKEN}
    with running(serve, port, env=environment), ThreadPoolExecutor(READERS) as pool:
        url = f"http://127.0.0.1:{port}/inspect/v1{S}/timeline"
        readers = [pool.submit(keep_paging, url, done) for _ in range(READERS)]
        try:
            waits = asyncio.run(keep_appending(store.make_service(), seconds))
        finally:
            done.set()
        pages = sum(reader.result() for reader in readers)
    judged = verdict(max(waits) < 1)
    print(f"{READERS} callers read {pages} pages of a SQLite file during {len(waits)} appends")
    print(f"The agent's slowest append: {max(waits):.2f} s (target: under 1 s) {judged}")


@click.command()
@click.option("--requests", "count", default=10_000, help="At least this many; 0 for no drill.")
@click.option("--seconds", default=30, help="For how long the agent appends.")
def main(count, seconds):
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        readers_and_agent(Path(one), seconds)
        if count:
            drill(Path(other), count)


if __name__ == "__main__":
    measure_with(main)
