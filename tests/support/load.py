"""Many callers against every deployed function, while each dependency fails and recovers.

The routes and who may use them come from the access table, so a new route joins by itself.
"""

import random
import re
import threading
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple

import requests

from adk_inspect.dashboards.panels import PANELS
from adk_inspect.endpoints import all_functions
from tests.endpoints.test_access_table import EXPECTED, ROUTES
from tests.support.demo import UNDER_A_GRANT
from tests.support.functions import deployed
from tests.support.outages import (
    CALLERS,
    ROLES,
    SIZES,
    THINGS,
    Installation,
    email,
    session_of,
    word_of,
)
from tests.support.pager import asking

HUNG = 60  # a request makes several calls to dependencies, and waits for a thread
ALERTS = "alerts"  # the scheduled function, which has no routes
FUNCTION_OF = {route.name: f.name for f in all_functions() for route in f.routes} | {ALERTS: ALERTS}
_SESSIONS, _WORDS = (
    re.compile(r"chat[a-z]{2}x"),
    re.compile(f"(?:{'|'.join(SIZES)}) (?:{'|'.join(THINGS)})"),
)
_SHOW_THE_WORD = ("read_timeline", "read_transcript", "read_state", "download_artifact")
_SEARCHED_RECORDS = 100  # the stand-in keeps no more, as it reads them all for each search


class Exchange(NamedTuple):
    operation: str
    started: float
    seconds: float
    status: int | None  # None if it hung or the connection broke
    code: str | None
    is_wrong: bool
    record: tuple | None  # what the audit trail must hold for it


class Drill:
    def __init__(self, origins, installation):
        self.exchanges, self.done = [], threading.Event()
        self._origins, self._site = origins, installation
        self._first_answers, self._grants, self._requests = {}, {}, deque(["0" * 32], 8)
        self._records, self._records_lock = set(), threading.Lock()

    def _send(self, caller, operation, ids, headers=(), body=None):
        origin = self._origins[FUNCTION_OF[operation]]
        if operation == ALERTS:
            return requests.post(origin, timeout=HUNG)
        route, signed = ROUTES[operation], self._site.iap.headers(email(caller)) | dict(headers)
        url = origin + route.path.format(**ids)
        return requests.request(route.method, url, headers=signed, json=body, timeout=HUNG)

    def _asking(self, customer):
        ids = self._site.ids[customer]
        return asking(user=ids["user"], session=ids["session"], minutes=60)

    def grant_engineers(self):
        def until_done(caller, operation, ids, body=None):
            answers = (self._send(caller, operation, ids, body=body) for _ in range(10))
            return next(answer for answer in answers if answer.status_code != 503)

        for caller in (n for n, role in enumerate(ROLES) if role == "engineer"):
            grant = until_done(caller, "request_break_glass", {}, self._asking(caller)).json()["id"]
            until_done(ROLES.index("approver"), "approve_break_glass", {"id": grant})
            self._grants[caller] = grant

    def keep_asking(self, caller):
        rng, role = random.Random(caller), ROLES[caller]
        usual = [name for name, marks in EXPECTED.items() if marks[role] != "."]
        usual = [name for name in usual if ROUTES[name].permission] or [ALERTS, *usual]
        while not self.done.is_set():
            customer = caller if rng.random() < 0.8 else rng.randrange(CALLERS)
            operation = rng.choice(usual if rng.random() < 0.8 else list(EXPECTED))
            self._ask(caller, customer, operation, rng)

    def _ask(self, caller, customer, operation, rng):
        # Open tickets are remembered for a while, so many are used; some are a colleague's.
        ticket = f"{rng.choice((caller, customer))}-{rng.randrange(500)}"
        mark = "Y" if operation == ALERTS else EXPECTED[operation][ROLES[caller]]
        headers = {"X-Ticket-Id": ticket}
        if mark == "G":
            headers = {"X-Break-Glass-Id": self._grants[caller]}
        ids = self._site.ids[customer] | {"name": rng.choice(list(PANELS))}
        ids["id"] = rng.choice(self._requests)
        if operation in UNDER_A_GRANT and caller in self._grants:
            ids["id"], customer, mark = self._grants[caller], caller, "G"
        if operation == "open_ticket":
            ids["id"], mark = f"{customer}-{rng.randrange(500)}", mark.replace("Y", "T")
        bodies = {
            "request_break_glass": self._asking(customer),
            "search_conversations": {"text": "say"},
            "give_verdict": {"cause": "not_the_agent", "eventId": "e00001"},
        }
        started = time.monotonic()
        try:
            answer = self._send(caller, operation, ids, headers, bodies.get(operation))
        except requests.RequestException:
            answer = None
        seconds = time.monotonic() - started
        if answer is None:
            self.exchanges.append(Exchange(operation, started, seconds, None, None, False, None))
            return
        entitled = mark == "Y" or (mark != "." and caller == customer)
        status, code, record = answer.status_code, None, None
        if answer.ok:
            wrong = not entitled or self._is_wrong_data(answer, operation, customer, mark)
            if operation != ALERTS and ROUTES[operation].permission:
                record = (answer.headers["X-Request-Id"], email(caller), operation)
            if operation == "request_break_glass":
                self._requests.append(answer.json()["id"])
        else:
            code = answer.json()["code"] if answer.content else None
            wrong = status not in _refusals(operation, entitled) or bool(_WORDS.search(answer.text))
        self.exchanges.append(Exchange(operation, started, seconds, status, code, wrong, record))

    def _is_wrong_data(self, answer, operation, customer, mark):
        words, own = set(_WORDS.findall(answer.text)), set() if mark == "Y" else {word_of(customer)}
        if words != own if operation in _SHOW_THE_WORD else words - own:
            return True
        if operation == ALERTS or "/users/" not in ROUTES[operation].path or "verdict" in operation:
            return False
        # A customer's data never changes here, so neither may an answer about it.
        first = self._first_answers.setdefault((operation, customer, mark), answer.content)
        others = set(_SESSIONS.findall(answer.text)) - {session_of(customer)}
        return bool(others) or answer.content != first

    def audited(self):
        """The allowed requests that the trail has taken so far."""
        with self._records_lock:
            logging = self._site.logging
            count, records = len(logging.entries), logging.records
            fields = ("requestId", "caller", "operation")
            allowed = (record for record in records if record["outcome"] == "allowed")
            self._records.update(tuple(map(record.get, fields)) for record in allowed)
            del logging.entries[: max(0, count - _SEARCHED_RECORDS)]
            return self._records

    def wait_for(self, count, matches=lambda _: True):
        """Whether `count` more such exchanges took place before progress stopped."""
        seen, deadline = len(self.exchanges), time.monotonic() + HUNG
        while count > 0 and time.monotonic() < deadline:
            time.sleep(0.05)
            fresh = self.exchanges[seen:]
            seen += len(fresh)
            if found := sum(map(matches, fresh)):
                count, deadline = count - found, time.monotonic() + HUNG
            if len(self._site.logging.entries) > 3 * _SEARCHED_RECORDS:
                self.audited()
        return count <= 0

    def all_answer(self, names, name_of):
        """Whether each of `names`, untouched, answers a new request with data."""
        now, waiting = time.monotonic(), set(names)

        def is_news(exchange):
            name = name_of(exchange.operation)
            news = name in waiting and exchange.started > now and (exchange.status or 999) < 300
            waiting.discard(name if news else None)
            return news

        return self.wait_for(len(waiting), is_news)


def _refusals(operation, entitled):
    if not entitled:
        return (403, 503)
    if FUNCTION_OF[operation] == "audit":
        return (429, 503)  # it keeps within Cloud Logging's quota, which these callers exceed
    decides = operation != ALERTS and ROUTES[operation].writes
    return (403, 404, 409, 503) if decides else (503,)  # a grant may be a colleague's, or decided


def run(folder, postgres, at_least, only=None):
    """Makes `at_least` requests, through all outages or `only` those named.

    Every list under "faults" should be empty.
    """
    unfelt, lasting = [], []
    with ExitStack() as stack:
        site = Installation(folder, postgres, stack)
        names = sorted(set(FUNCTION_OF.values()))
        drill = Drill(
            {n: stack.enter_context(deployed(n, site.environment)).origin for n in names}, site
        )
        drill.grant_engineers()
        pool = stack.enter_context(ThreadPoolExecutor(CALLERS))
        stack.callback(drill.done.set)
        callers = [pool.submit(drill.keep_asking, caller) for caller in range(CALLERS)]
        outages = [o for o in site.outages() if not only or f"{o[0]} {o[1]}" in only]
        drill.all_answer(FUNCTION_OF.keys() - {"page"}, str)
        for dependency, what, outage in outages:
            drill.wait_for(at_least // len(outages))
            with outage:
                code = f"{dependency}_unavailable"
                if not drill.wait_for(
                    max(1, at_least // 2000), lambda e, code=code: e.code == code
                ):
                    unfelt.append(f"{dependency} {what}")
            if not drill.all_answer(names, FUNCTION_OF.get):
                lasting.append(f"{dependency} {what}")
        drill.done.set()
        for caller in callers:
            caller.result()
        records, exchanges = drill.audited(), drill.exchanges
        answered = {e.operation for e in exchanges if (e.status or 999) < 300}
        return {
            "statuses": Counter(e.status for e in exchanges),
            "slowest": max(exchanges, key=lambda e: e.seconds),
            "outages": len(outages),
            "faults": {
                "wrong answers": [e for e in exchanges if e.is_wrong],
                "data without its audit record": [
                    e for e in exchanges if e.record and e.record not in records
                ],
                "hung or broken requests": [e for e in exchanges if e.status is None],
                "outages that no caller was told of": unfelt,
                "outages that outlasted their cause": lasting,
                "calls that outlived their deadline": list(site.tickets.dripping),
                "routes that never answered": sorted(EXPECTED.keys() - answered),
            },
        }
