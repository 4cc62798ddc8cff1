"""The fault drill's installation: 32 customers' data, and the ways in which each part can fail."""

import json
import socketserver
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress

from adk_inspect.adk.events import SessionRef
from adk_inspect.common.keys import keyed_hash
from adk_inspect.conversations.artifacts import id_parts
from tests.dashboards import rows
from tests.support import artifacts, tracing, writers
from tests.support.events import event, numbered, user
from tests.support.iap import Iap
from tests.support.logging_server import LoggingServer
from tests.support.pager import receiving_pages
from tests.support.site import APP, Site

DEADLINE = 2  # of each call to a dependency
KEY = "a key for the drill, which is long enough"
# Caller N holds one role, and the tickets or the grant for customer N.
ROLES = (
    *["support"] * 12,
    *["ops"] * 5,
    *["state_reader", "downloader", "engineer"] * 3,
    *["analyst", "approver"] * 2,
    "auditor",
    "stranger",
)
CALLERS = len(ROLES)


def email(number):
    return f"caller{number}@example.com"


SIZES = ("tiny", "small", "large", "huge")
THINGS = ("kettle", "basket", "bottle", "ladder", "pillow", "candle", "mirror", "bucket")


def _letters(number):
    return chr(97 + number // 26) + chr(97 + number % 26)


def session_of(number):
    """An id that only this customer's data holds."""
    return f"chat{_letters(number)}x"


def word_of(number):
    """Words that only this customer's content holds, and that the masker leaves alone."""
    return f"{SIZES[number // len(THINGS)]} {THINGS[number % len(THINGS)]}"


class TicketSystem(socketserver.ThreadingTCPServer):
    """Ticket `N-…` is open, about customer N and assigned to caller N."""

    allow_reuse_address, daemon_threads, block_on_close, request_queue_size = True, True, False, 128

    def __init__(self):
        self.delay, self.drips, self.dripping, self.server_address = (
            0,
            False,
            set(),
            ("127.0.0.1", 0),
        )

    def start(self):
        super().__init__(self.server_address, self._answer)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def _answer(self, connection, *_):
        with suppress(OSError, IndexError):
            name = connection.recv(2**16).decode().split()[1].rpartition("/")[2]
            time.sleep(self.delay)
            if self.drips:
                self._drip(connection)
            number = int(name.partition("-")[0])
            facts = {"app": APP, "user": f"customer{number}", "assignee": email(number)}
            body = json.dumps({"id": name, "status": "open", **facts})
            head = f"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {len(body)}"
            connection.sendall(f"{head}\r\n\r\n{body}".encode())

    def _drip(self, connection):
        """Until the client hangs up, also once the service is well again."""
        self.dripping.add(connection)
        try:
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n")
            while True:
                time.sleep(0.4)
                connection.sendall(b" ")
        finally:
            self.dripping.discard(connection)


class Installation:
    """`ids[N]` holds the path parameters that lead to customer N's data."""

    def __init__(self, folder, postgres, stack: ExitStack):
        self._folder, self._postgres, self._store = folder, postgres, writers.on_server(postgres)
        self.iap, self.logging = stack.enter_context(Iap()), stack.enter_context(LoggingServer())
        self._pager, self.tickets = stack.enter_context(receiving_pages()), TicketSystem()
        self.tickets.start()
        stack.callback(self.tickets.stop)
        self._files, self._spans = artifacts.in_folder(folder), tracing.Traced(folder)
        self.ids = [self._write_customer(number) for number in range(CALLERS)]
        self.environment = self.iap.environment(self._configure().config_path) | {
            "ADK_INSPECT_KEY": KEY,
            "ADK_INSPECT_LOGGING_ENDPOINT": self.logging.address,
            "ADK_INSPECT_TICKETS_SECRET": "secret",
            "THREADS": "8",
        }

    def _write_customer(self, number):
        ref = SessionRef(APP, f"customer{number}", session_of(number))
        owner, word, run = (
            {"session": ref.session, "user": ref.user},
            word_of(number),
            f"e-{number}",
        )
        noted = {"state_delta": {"note": word}}
        events = [user(f"say {word}", run=run), event("Ok", run=run, actions=noted)]
        self._store.write(numbered(events, start=tracing.NOW), **owner)
        self._files.save("note.txt", word.encode(), "text/plain", **owner)
        self._spans.write(span := tracing.run_span(run, ref.session))
        rows.write(self._folder / "runs", [row := rows.made_run("v1", "lookup")])
        return ref._asdict() | {
            "artifact": keyed_hash(KEY.encode(), *id_parts(ref, "session", "note.txt")),
            "version": 0,
            "traceId": tracing.trace_id(span),
            "spanId": tracing.span_id(span),
            "runId": row.run_id,
        }

    def _configure(self):
        stores = {"artifacts": self._files.setting, "traces": "sqlite:///spans.db"}
        return Site(
            self._folder,
            {"sessions": self._store.setting, "show_state": ["note"], **stores},
            roles={
                role: [f"user:{email(n)}" for n, held in enumerate(ROLES) if held == role]
                for role in set(ROLES) - {"stranger"}
            },
            tickets={"source": f"http://127.0.0.1:{self.tickets.server_address[1]}/tickets"},
            audit={"sink": "logging://acme"},
            break_glass=self._pager.section,
            dashboards={"store": "runs"},
            limits={"timeout_seconds": DEADLINE},
        )

    def outages(self):
        """Each as the code that callers must be told, what happens, and a context to hold it."""
        spans, grants = self._folder / "spans.db", self._folder / "grants.db"
        return [
            ("session_store", "stopped", _stopped(self._postgres)),
            ("session_store", "locked", self._sessions_locked()),
            ("ticket_system", "stopped", _stopped(self.tickets)),
            ("ticket_system", "slowed", _set(self.tickets, "delay", 2 * DEADLINE)),
            ("ticket_system", "dripping", _set(self.tickets, "drips", True)),
            ("audit", "stopped", _stopped(self.logging)),
            ("audit", "slowed", _set(self.logging, "delay", 2 * DEADLINE)),
            ("artifact_store", "unmounted", _moved(self._folder / "artifacts")),
            ("trace_source", "left by a killed writer", _writer_killed(spans)),
            ("grant_store", "locked", _locked(grants)),
            ("pager", "failing", _set(self._pager, "status", 500)),
        ]

    @contextmanager
    def _sessions_locked(self):
        with self._postgres.connect(self._store.database) as agent:
            agent.execute("LOCK sessions")
            yield


@contextmanager
def _stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


@contextmanager
def _set(server, name, value):
    before = getattr(server, name)
    setattr(server, name, value)
    yield
    setattr(server, name, before)


@contextmanager
def _moved(folder):
    elsewhere = folder.rename(folder.with_suffix(".away"))
    yield
    elsewhere.rename(folder)


@contextmanager
def _locked(path):
    with closing(sqlite3.connect(path, timeout=60)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        yield


def kill_a_writer(path):
    """Leaves a transaction half written in a SQLite file."""
    program = (
        "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1], timeout=60);"
        "db.executescript('PRAGMA cache_size = 1; BEGIN;"
        " CREATE TABLE half AS SELECT zeroblob(9999999)'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program, path], check=True)


@contextmanager
def _writer_killed(path):
    kill_a_writer(path)
    yield
    with closing(sqlite3.connect(path, timeout=60)) as restarted:
        restarted.execute("SELECT 1 FROM sqlite_master")
