"""A whole timeline request over HTTP, against ADK's `get_session` plus JSON in process.

Ours is the deployed function: it verifies the assertion, reads the ticket, waits for the audit
write, reads the store, redacts and finds faults. The two sides take turns; medians are compared.
"""

import asyncio
import logging
import os
import random
import statistics
import tempfile
import time
import uuid
import warnings
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from unittest.mock import patch

from google.genai import types

from tests.support import emulators, writers
from tests.support.events import START, call, event, result, user
from tests.support.functions import deployed
from tests.support.iap import Iap
from tests.support.logging_server import LoggingServer
from tests.support.postgres import Postgres
from tests.support.site import APP, SESSIONS, USER, Site

ROUNDS = 25
POLICY = {
    "show_state": ["last_order"],
    "tools": {"lookup_order": {"show_args": ["order_id"], "show_result": ["status", "total"]}},
}
QUESTIONS = (
    "Hi, where is my order {order}? It should have arrived by {day} March.",
    "I was charged ${total} twice for order {order}, can you check that please?",
    "can you send the invoice for {order} to maria.keller{day}@example.org",
    "Thanks. Is it still possible to change the delivery day, or is it too late for that?",
)
ANSWERS = (
    "Your order {order} left our warehouse on {day} March and should reach you within 3-5 days."
    " I can send you the tracking link if you would like to follow it.",
    "I am sorry about that, Maria. I see one payment of ${total}; the second is only a hold,"
    " and your bank will release it within a week.",
    "Of course. I have taken care of that for you. Is there anything else I can help with today?",
)


def conversation(count):
    """Turns of four events with ADK's kind of ids. No two turns have the same values."""
    rng, events = random.Random(count), []
    for _ in range(count // 4):
        order, total = str(rng.randrange(10**7, 10**8)), rng.randrange(500, 50_000) / 100
        values = {"order": order, "total": total, "day": rng.randrange(1, 29)}
        run, call_id = f"e-{uuid.uuid4()}", f"adk-{uuid.uuid4()}"
        found = {"status": "shipped", "total": total, "items": [{"sku": "A-17", "quantity": 2}]}
        found["customer"] = {"name": "Maria Keller", "address": "14 Alder Close, York"}
        usage = types.GenerateContentResponseUsageMetadata(
            prompt_token_count=900, candidates_token_count=40, total_token_count=940
        )
        model = {"run": run, "usage_metadata": usage}
        changed = {"state_delta": {"last_order": order}}
        events += [
            user(rng.choice(QUESTIONS).format(**values), run=run),
            call("lookup_order", {"order_id": order, "detail": "full"}, call_id, **model),
            result("lookup_order", found, call_id, run=run, actions=changed),
            event(rng.choice(ANSWERS).format(**values), **model),
        ]
    for number, item in enumerate(events):
        item.timestamp = START + number * 0.7
    return events


@contextmanager
def timeline_function(store):
    """Yields a function that requests a page and returns the seconds that it took."""
    with tempfile.TemporaryDirectory() as folder, Iap() as iap, LoggingServer() as sink:
        site = Site(folder, {"sessions": store.setting, **POLICY}, audit={"sink": "logging://p"})
        environment = iap.environment(site.config_path) | {
            "ADK_INSPECT_KEY": "a key for the benchmark, long enough",
            "ADK_INSPECT_LOGGING_ENDPOINT": sink.address,
        }
        with deployed("timeline", environment) as function:

            def request(session, limit):
                headers = iap.headers("reader@example.com") | {"X-Ticket-Id": "T-1"}
                path = f"/inspect/v1{SESSIONS}/{session}/timeline?limit={limit}"
                connection = HTTPConnection(function.origin.removeprefix("http://"))
                start = time.perf_counter()
                connection.request("GET", path, headers=headers)
                body = connection.getresponse().read()
                seconds = time.perf_counter() - start
                connection.close()
                assert body.count(b'"stateKeysChanged"') == limit, body[:500]
                return seconds

            yield request


def report(work, ours, other, target):
    pairs = [(ours(), other()) for _ in range(ROUNDS + 3)][3:]
    own, base = map(statistics.median, zip(*pairs, strict=True))
    print(f"{work}: {own * 1000:.0f} ms against {base * 1000:.0f} ms, {own / base:.2f}", end="")
    print(f" (target: at most {target}) {'met' if own / base <= target else 'MISSED'}", flush=True)


def against_adk(name, store, targets):
    for count in targets:
        store.write(conversation(count), session=f"s{count}")
    with timeline_function(store) as request, asyncio.Runner() as loop:

        async def open_service():
            return store.make_service()

        service = loop.run(open_service())

        async def peer(count):
            start = time.perf_counter()
            session = await service.get_session(app_name=APP, user_id=USER, session_id=f"s{count}")
            session.model_dump_json(by_alias=True, exclude_none=True)  # as ADK's server answers
            seconds = time.perf_counter() - start
            assert len(session.events) == count
            return seconds

        for count, target in targets.items():
            report(
                f"{count:,} events from {name}",
                lambda count=count: request(f"s{count}", count),
                lambda count=count: loop.run(peer(count)),
                target,
            )
        if hasattr(service, "close"):
            loop.run(service.close())


def long_against_short(postgres, store):
    """The long session is ten copies of the rows that ADK wrote, one after another in time."""
    store.write([], session="long")
    postgres.execute(
        store.database,
        "INSERT INTO events (id, app_name, user_id, session_id, invocation_id, timestamp,"
        " event_data) SELECT id || n, app_name, user_id, 'long', invocation_id,"
        " timestamp - n * interval '1 day', jsonb_set(event_data::jsonb, '{timestamp}',"
        " to_jsonb((event_data->>'timestamp')::float - n * 86400))"
        " FROM events, generate_series(0, 9) n WHERE session_id = 's2000'; ANALYZE",
    )
    with timeline_function(store) as request:
        work = "A page of 20,000 events against a page of 2,000, on PostgreSQL"
        report(work, lambda: request("long", 200), lambda: request("s2000", 200), 1.3)


def main():
    logging.disable()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        against_adk("SQLite", writers.sqlite(Path(folder)), {2000: 0.8})
    if reason := Postgres.why_missing():
        print(f"PostgreSQL: skipped, {reason}")
    else:
        with Postgres() as postgres:
            against_adk("PostgreSQL", store := writers.postgres(postgres), {2000: 0.8})
            long_against_short(postgres, store)
    if reason := emulators.why_no_firestore():
        print(f"Firestore: skipped, {reason}")
    else:
        with ExitStack() as stack:
            address = stack.enter_context(emulators.firestore())
            stack.enter_context(patch.dict(os.environ, FIRESTORE_EMULATOR_HOST=address))
            against_adk("the Firestore emulator", writers.firestore_python(), {2000: 0.5, 200: 0.7})


if __name__ == "__main__":
    main()
