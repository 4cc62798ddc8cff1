"""A whole timeline request over HTTP, against ADK's `get_session` plus JSON in process.

Ours is the deployed function: it verifies the assertion, reads the ticket, waits for the audit
write, reads the store, redacts and finds faults. The two sides take turns; medians are compared.
A session counts as never read when it is asked for under a new ticket, which gets its own ledger.
Give a file of recorded conversations as the argument to replay those too.
"""

import asyncio
import logging
import os
import random
import statistics
import sys
import tempfile
import time
import uuid
import warnings
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from unittest.mock import patch

from google.adk.sessions.base_session_service import GetSessionConfig
from google.genai import types

from tests.benchmarks.targets import measure_with, verdict
from tests.support import emulators, writers
from tests.support.events import START, call, call_part, event, result, result_part, user
from tests.support.functions import deployed
from tests.support.iap import Iap
from tests.support.logging_server import LoggingServer
from tests.support.postgres import Postgres
from tests.support.replay import play, read_conversations
from tests.support.site import APP, USER, Site, ticket

ROUNDS = int(os.environ.get("ROUNDS", 15))
_WARM_UP = 2
POLICY = {
    "show_state": ["last_order"],
    "tools": {"refund_order": {"show_args": ["order_id"], "show_result": ["status", "total"]}},
}
QUESTIONS = (
    "Hi, please refund order {order}. It should have arrived by {day} March. I am {email}",
    "I was charged ${total} twice for order {order}, can you refund that? Mail me at {email}",
    "can you refund {order} and send the receipt to {email}",
    "Thanks. Is it still possible to refund order {order}, or is it too late? It is under {email}.",
)
ANSWERS = (
    "I have refunded order {order}, and the money should reach you within 3-5 days."
    " A receipt is on its way to {email} if you would like to follow it.",
    "I am sorry about that, Maria. Your refund of ${total} for order {order} has been issued,"
    " and your bank will confirm it to {email} within a week.",
    "Of course. Order {order} is now refunded, and {email} will get the receipt. Anything else?",
)

DETAILS = (
    " For your records, the order holds **{count} items** and comes to ${total}, including tax and"
    " delivery. You can follow it under *My orders* at any time.",
    " The parcel weighs about {count} kg, so somebody should be at home for it. If nobody is,"
    " the driver will leave a card and try again on {day} April.",
    "\n\n- **Status:** refunded\n- **Total:** ${total}\n- **Returns:** free until {day} May\n\n"
    "Please tell me if any of this looks wrong, and I will look into it straight away.",
)
GOODS = ("Desk lamp", "Wool blanket", "Water bottle", "Running shoes", "Notebook", "Tea kettle")


def conversation(count, full=False):
    """Turns of four events with ADK's kind of ids. Each has its own order and e-mail address, a
    write, and an answer that announces it.

    `full` gives answers of about 300 characters and results of ten items.
    """
    rng, events = random.Random(count), []
    for _ in range(count // 4):
        order, total = str(rng.randrange(10**7, 10**8)), rng.randrange(500, 50_000) / 100
        values = {"order": order, "total": total, "day": rng.randrange(1, 29)}
        values["email"] = f"maria.keller{rng.randrange(10**6)}@example.org"
        run, call_id = f"e-{uuid.uuid4()}", f"adk-{uuid.uuid4()}"
        found = {"status": "refunded", "total": total, "items": [{"sku": "A-17", "quantity": 2}]}
        answer = rng.choice(ANSWERS)
        if full:
            answer += rng.choice(DETAILS)
            values["count"] = rng.randrange(2, 12)
            found["items"] = [
                {"sku": f"A-{rng.randrange(999)}", "name": rng.choice(GOODS), "quantity": n % 3 + 1}
                | {"price": rng.randrange(100, 9999) / 100}
                for n in range(10)
            ]
        found["customer"] = {"name": "Maria Keller", "address": "14 Alder Close, York"}
        usage = types.GenerateContentResponseUsageMetadata(
            prompt_token_count=900, candidates_token_count=40, total_token_count=940
        )
        model = {"run": run, "usage_metadata": usage}
        changed = {"state_delta": {"last_order": order}}
        events += [
            user(rng.choice(QUESTIONS).format(**values), run=run),
            call("refund_order", {"order_id": order, "detail": "full"}, call_id, **model),
            result("refund_order", found, call_id, run=run, actions=changed),
            event(answer.format(**values), **model),
        ]
    for number, item in enumerate(events):
        item.timestamp = START + number * 0.7
    return events


@contextmanager
def timeline_function(setting, users=(USER,)):
    """Yields a function that makes one request, and returns the answer's body."""
    with tempfile.TemporaryDirectory() as folder, Iap() as iap, LoggingServer() as sink:
        site = Site(folder, {"sessions": setting, **POLICY}, audit={"sink": "logging://p"})
        environment = iap.environment(site.config_path) | {
            "ADK_INSPECT_KEY": "a key for the benchmark, long enough",
            "ADK_INSPECT_LOGGING_ENDPOINT": sink.address,
        }
        headers = iap.headers("reader@example.com")

        def new_tickets():
            requester = {"email": f"{uuid.uuid4().hex}@example.org"}
            site.set_tickets(*(ticket(user, user=user, requester=requester) for user in users))

        with deployed("timeline", environment) as function:

            def request(path, user=USER):
                connection = HTTPConnection(function.origin.removeprefix("http://"))
                path = f"/inspect/v1/apps/{APP}/users/{user}/{path}"
                connection.request("GET", path, headers=headers | {"X-Ticket-Id": user})
                with closing(connection):
                    answer = connection.getresponse()
                    assert answer.status == 200, answer.read()
                    return answer.read()

            request.new_tickets = new_tickets
            new_tickets()
            yield request


def page(request, session, limit):
    body = request(f"sessions/{session}/timeline?limit={limit}")
    assert body.count(b'"stateKeysChanged"') == limit, body[:500]


@contextmanager
def adk_reader(store):
    """Yields a function that loads a session, or its newest events, as ADK's server answers."""
    with asyncio.Runner() as loop:

        async def open_service():
            return store.make_service()

        service = loop.run(open_service())

        async def load(session, user=USER, newest=None):
            """It returns nothing: asyncio would take the repr of a result, and that would count."""
            config = newest and GetSessionConfig(num_recent_events=newest)
            ids = {"app_name": APP, "user_id": user, "session_id": session}
            found = await service.get_session(**ids, config=config)
            assert found.events
            found.model_dump_json(by_alias=True, exclude_none=True)

        yield lambda *args, **options: loop.run(load(*args, **options))
        if hasattr(service, "close"):
            loop.run(service.close())


def report(work, ours, other, target, before=lambda: None):
    def seconds(side):
        start = time.perf_counter()
        side()
        return time.perf_counter() - start

    pairs = []
    for _ in range(_WARM_UP + ROUNDS):
        before()
        pairs.append((seconds(ours), seconds(other)))
    own, base = map(statistics.median, zip(*pairs[_WARM_UP:], strict=True))
    judged = f" (target: at most {target}) {verdict(own / base <= target)}" if target else ""
    print(
        f"{work}: {own * 1000:.0f} ms against {base * 1000:.0f} ms, {own / base:.2f}{judged}",
        flush=True,
    )


def whole_session(name, store, targets=(None, None, None)):
    store.write(conversation(2000, full=True), session="busy")
    with timeline_function(store.setting) as request, adk_reader(store) as load:
        newest, whole = (partial(page, request, "busy", limit) for limit in (200, 2000))
        work = f"The first page of 2,000 events, against ADK's load of all, {name}"
        report(work, newest, partial(load, "busy"), targets[0], request.new_tickets)
        report(f"All 2,000, read before, {name}", whole, partial(load, "busy"), targets[1])
        work = f"The newest 200, read before, {name}"
        report(work, newest, partial(load, "busy", newest=200), targets[2])


def growing_session(name, store, count):
    """Its agent makes two calls at once in every turn, and adds an event before each round."""
    events = conversation(count)
    for asked, answered in zip(events[1::4], events[2::4], strict=True):
        asked.content.parts.append(call_part("get_balance", {}, second := f"adk-{uuid.uuid4()}"))
        answered.content.parts.append(result_part("get_balance", {"balance": 3}, second))
    with asyncio.Runner() as loop, timeline_function(store.setting) as request:

        async def open_session():
            service = store.make_service()
            return service, await service.create_session(
                app_name=APP, user_id=USER, session_id="growing"
            )

        async def append(*more):
            for item in more:
                await service.append_event(session, item)

        service, session = loop.run(open_session())
        loop.run(append(*events))
        ours = partial(page, request, "growing", 200)
        work = f"A page of {count:,} events after one more, against the page before, {name}"
        report(
            work, ours, ours, 1.5, lambda: loop.run(append(user("Hello?", run=str(uuid.uuid4()))))
        )


def many_sessions(name, store, customer, sessions, target=None):
    with timeline_function(store.setting, [customer]) as request, adk_reader(store) as load:
        report(
            f"The summaries of {len(sessions)} {name}",
            lambda: request("summaries", customer),
            lambda: [load(session, customer) for session in sessions],
            target,
            request.new_tickets,
        )


def on_firestore(recorded):
    whole_session("Firestore emulator", store := writers.firestore_python(), (0.6, 0.55, 0.7))
    growing_session("Firestore emulator", store, 2000)
    for number in range(20):
        store.write(conversation(32, full=True), user="kim", session=f"s{number}")
    many_sessions("sessions of 32 events", store, "kim", [f"s{n}" for n in range(20)])
    if recorded:

        async def play_all():
            service = store.make_service()
            for one in recorded[:20]:
                await play(one | {"user": "lee"}, service)

        asyncio.run(play_all())
        many_sessions("recorded sessions", store, "lee", [str(c["id"]) for c in recorded[:20]], 0.7)


def main():
    logging.disable()
    warnings.simplefilter("ignore")
    recorded = read_conversations(sys.argv[1]) if sys.argv[1:] else []
    with tempfile.TemporaryDirectory() as folder:
        whole_session("SQLite", store := writers.sqlite(Path(folder)))
        growing_session("SQLite", store, 16_000)
    if reason := Postgres.why_missing():
        print(f"PostgreSQL: skipped, {reason}")
    else:
        with Postgres() as postgres:
            whole_session("PostgreSQL", writers.on_server(postgres))
    if reason := emulators.why_no_firestore():
        print(f"Firestore: skipped, {reason}")
    else:
        with (
            emulators.firestore() as address,
            patch.dict(os.environ, FIRESTORE_EMULATOR_HOST=address),
        ):
            on_firestore(recorded)


if __name__ == "__main__":
    measure_with(main)
