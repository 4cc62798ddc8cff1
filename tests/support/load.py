"""Many callers against deployed functions, while each dependency in turn fails and recovers."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import requests
from werkzeug import Request

from tests.support import writers
from tests.support.events import event, numbered, user
from tests.support.functions import deployed
from tests.support.iap import Iap
from tests.support.logging_server import LoggingServer
from tests.support.servers import free_port, serving
from tests.support.site import APP, Site
from tests.support.stand_in import as_json

CALLERS = 32
ROLES = (["support"] * 5 + ["state_reader", "ops", "analyst"]) * (CALLERS // 8)
DEADLINE = 2  # of each call to a dependency
HUNG = 60  # a request makes several such calls, and waits for a thread
PATHS = {"sessions": "", "timeline": "/{session}/timeline", "state": "/{session}/state"}
ALLOWED = {  # role to function to level; all but ops need their own customer's ticket
    "support": {"sessions": "redacted", "timeline": "redacted"},
    "state_reader": {"state": "redacted"},
    "ops": {"sessions": "metadata", "timeline": "metadata"},
    "analyst": {},
}


def email(number):
    return f"caller{number}@example.com"


def mark(number):
    """A word that only this customer's data holds, and that the masker leaves alone."""
    return f"mark{chr(97 + number // 26)}{chr(97 + number % 26)}x"


class TicketSystem:
    """Ticket `N-…` is open, about customer N and assigned to caller N."""

    def __init__(self):
        self.port, self.delay, self._stack = free_port(), 0, ExitStack()

    def _answer(self, request):
        time.sleep(self.delay)
        name = request.path.rpartition("/")[2]
        number = int(name.partition("-")[0])
        facts = {"app": APP, "user": f"customer{number}", "assignee": email(number)}
        return as_json({"id": name, "status": "open", **facts}, headers={"Connection": "close"})

    def start(self):
        self._stack.enter_context(serving(Request.application(self._answer.__call__), self.port))

    def stop(self):
        self._stack.close()


@dataclass
class Exchange:
    caller: int
    customer: int
    function: str
    seconds: float
    answer: requests.Response | None  # None if it hung or the connection broke

    @property
    def level(self):
        """What the caller is entitled to; None for a refusal."""
        role = ROLES[self.caller]
        entitled = role == "ops" or self.caller == self.customer
        return ALLOWED[role].get(self.function) if entitled else None

    @property
    def status(self):
        return None if self.answer is None else self.answer.status_code

    def is_wrong(self):
        marks = {n for n in range(CALLERS) if mark(n) in self.answer.text}
        if self.status != 200:
            return bool(marks) or self.status not in (503, 403 if self.level is None else 503)
        body = self.answer.json()
        texts = {e["text"] for e in body.get("events", ())}
        shows_text = self.level == "metadata" and texts - {None}
        return bool(body["level"] != self.level or marks != {self.customer} or shows_text)

    def is_audited(self, records):
        wanted = (email(self.caller), f"customer{self.customer}", self.function, self.level)
        return (self.answer.headers["X-Request-Id"], *wanted) in records


class Drill:
    def __init__(self, origins, iap):
        self.exchanges, self.done = [], threading.Event()
        self._origins, self._iap = origins, iap

    def ask(self, caller, customer, function, ticket):
        path = PATHS[function].format(session=mark(customer))
        url = f"{self._origins[function]}/inspect/v1/apps/{APP}/users/customer{customer}/sessions"
        headers = self._iap.headers(email(caller)) | {"X-Ticket-Id": ticket}
        start = time.monotonic()
        try:
            answer = requests.get(url + path, headers=headers, timeout=HUNG)
        except requests.RequestException:
            answer = None
        self.exchanges.append(
            Exchange(caller, customer, function, time.monotonic() - start, answer)
        )
        return self.exchanges[-1]

    def keep_asking(self, caller):
        rng, usual = random.Random(caller), list(ALLOWED[ROLES[caller]] or PATHS)
        while not self.done.is_set():
            customer = caller if rng.random() < 0.8 else rng.randrange(CALLERS)
            function = rng.choice(usual if rng.random() < 0.8 else list(PATHS))
            # Open tickets are remembered for a while, so many are used; some are a colleague's.
            ticket = f"{rng.choice((caller, customer))}-{rng.randrange(500)}"
            self.ask(caller, customer, function, ticket)

    def wait_for(self, count, matches=lambda _: True):
        """Whether `count` more such exchanges took place before progress stopped."""
        seen, deadline = len(self.exchanges), time.monotonic() + HUNG
        while count > 0 and time.monotonic() < deadline:
            time.sleep(0.05)
            fresh = self.exchanges[seen:]
            seen += len(fresh)
            if found := sum(map(matches, fresh)):
                count, deadline = count - found, time.monotonic() + HUNG
        return count <= 0

    def has_recovered(self):
        """Whether each function, untouched, answers with data again."""
        return all(
            self.wait_for(3, lambda e, name=name: (e.function, e.status) == (name, 200))
            for name in PATHS
        )


def _faults(postgres, database, tickets, logging):
    @contextmanager
    def stopped(server):
        server.stop()
        yield
        server.start()

    @contextmanager
    def slowed(server):
        server.delay = 2 * DEADLINE
        yield
        server.delay = 0

    @contextmanager
    def locked():
        with postgres.connect(database) as agent:
            agent.execute("LOCK sessions")
            yield

    return {
        ("session_store", "stopped"): stopped(postgres),
        ("session_store", "slowed"): locked(),
        ("ticket_system", "stopped"): stopped(tickets),
        ("ticket_system", "slowed"): slowed(tickets),
        ("audit", "stopped"): stopped(logging),
        ("audit", "slowed"): slowed(logging),
    }


def _install(folder, store, tickets):
    for number in range(CALLERS):
        noted = {"state_delta": {"note": mark(number)}}
        events = [user(f"say {mark(number)}"), event("Ok", run=mark(number), actions=noted)]
        store.write(numbered(events), session=mark(number), user=f"customer{number}")
    return Site(
        folder,
        {"sessions": store.setting, "show_state": ["note"]},
        roles={
            r: [f"user:{email(n)}" for n, held in enumerate(ROLES) if held == r] for r in ALLOWED
        },
        tickets={"source": f"http://127.0.0.1:{tickets.port}/tickets"},
        audit={"sink": "logging://acme"},
        limits={"timeout_seconds": DEADLINE},
    )


def run(folder, postgres, at_least):
    """Makes `at_least` requests. Every count under "faults" should be zero."""
    store, tickets, unfelt, lasting = writers.postgres(postgres), TicketSystem(), 0, 0
    with ExitStack() as stack:
        iap, logging = stack.enter_context(Iap()), stack.enter_context(LoggingServer())
        tickets.start()
        stack.callback(tickets.stop)
        environment = iap.environment(_install(folder, store, tickets).config_path) | {
            "ADK_INSPECT_KEY": "a key for the drill, which is long enough",
            "ADK_INSPECT_LOGGING_ENDPOINT": logging.address,
            "ADK_INSPECT_TICKETS_SECRET": "secret",
            "THREADS": "8",
        }
        drill = Drill({n: stack.enter_context(deployed(n, environment)).origin for n in PATHS}, iap)
        pool = stack.enter_context(ThreadPoolExecutor(CALLERS))
        stack.callback(drill.done.set)
        callers = [pool.submit(drill.keep_asking, caller) for caller in range(CALLERS)]
        faults = _faults(postgres, store.database, tickets, logging)
        drill.wait_for(at_least // (len(faults) + 1))
        for (dependency, _), fault in faults.items():
            with fault:
                code = f'"{dependency}_unavailable"'
                unfelt += not drill.wait_for(
                    at_least // 100, lambda e, code=code: e.status == 503 and code in e.answer.text
                )
            lasting += not drill.has_recovered()
            drill.wait_for(at_least // (len(faults) + 1))
        drill.done.set()
        for caller in callers:
            caller.result()

    fields = ("requestId", "caller", "user", "endpoint", "level")
    records = {tuple(map(r.get, fields)) for r in logging.records if r["outcome"] == "allowed"}
    answered = [e for e in drill.exchanges if e.answer is not None]
    return {
        "statuses": Counter(e.status for e in drill.exchanges),
        "slowest": max(e.seconds for e in drill.exchanges),
        "faults": {
            "wrong answers": sum(e.is_wrong() for e in answered),
            "data without its audit record": sum(
                e.status == 200 and not e.is_audited(records) for e in answered
            ),
            "hung or broken requests": len(drill.exchanges) - len(answered),
            "outages that no caller was told of": unfelt,
            "outages that outlasted their cause": lasting,
        },
    }
