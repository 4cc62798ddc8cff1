"""The peak resident memory of each deployed function, over one request at a time at its limits."""

import logging
import sqlite3
import tempfile
import warnings
from contextlib import closing
from pathlib import Path

import pytest
import requests
from google.genai.types import Part

from adk_inspect.adk.decode import MAX_EVENT_WEIGHT
from adk_inspect.conversations.sessions import MAX_BATCH_ROWS, MAX_BATCH_WEIGHT
from adk_inspect.dashboards.panels import PANELS
from adk_inspect.stores.artifacts.base import MAX_LISTED
from tests.benchmarks.bench_timeline import POLICY, conversation
from tests.benchmarks.targets import measure_with, verdict
from tests.dashboards.rows import DATASET, made_run, run_tables, write
from tests.support import artifacts, writers
from tests.support.events import START, event, result, user
from tests.support.functions import deployed
from tests.support.iap import Iap
from tests.support.logging_server import LoggingServer
from tests.support.pager import asking, receiving_pages
from tests.support.site import APP, SESSIONS, USER, S, Site

TARGET_MB = 256
SENTENCE = "It went to jo@example.org and we will write again as soon as we hear more about it. "


def sessions():
    """Each is at one limit. `lookup_order`'s status is allow-listed, so it is walked and shown."""
    nearly = MAX_EVENT_WEIGHT * 9 // 10
    return {
        "longest-export": conversation(MAX_BATCH_ROWS),
        "longest-replay": conversation(20_000),
        "heavy-page": [user(SENTENCE * (MAX_BATCH_WEIGHT // 2000 // len(SENTENCE)))] * 2500,
        "long-texts": [user("word " * (nearly // 5)), user("🙂" + "word " * (nearly // 20))] * 3,
        "inline-files": [user("🙂", Part.from_bytes(data=bytes(nearly * 3 // 4), mime_type="a/b"))]
        * 4,
        "many-values": [result("lookup_order", {"status": [{}] * (nearly // 260)})] * 4,
        "large-state": [
            event(actions={"state_delta": {f"key{n}": "🙂" + "word " * 2000}}) for n in range(3000)
        ],
        **{f"short{n}": [] for n in range(1000)},
    }


def write_sessions(folder):
    """ADK makes the tables and each event's JSON. Its service would take minutes to append them."""
    writers.sqlite(folder).write([])
    with closing(sqlite3.connect(folder / "sessions.db")) as database, database:
        for name, events in sessions().items():
            database.execute("INSERT INTO sessions VALUES (?, ?, ?, '{}', 1, 1)", (APP, USER, name))
            database.executemany(
                "INSERT INTO events VALUES (?, ?, ?, ?, 'run', ?, ?)",
                (
                    (f"e{n}", APP, USER, name, START + n, e.model_dump_json(exclude_none=True))
                    for n, e in enumerate(events)
                ),
            )


def write_artifacts(folder):
    files = artifacts.in_folder(folder)
    files.save("a.pdf", b"." * 8 * 2**20)
    (first,) = folder.glob("artifacts/**/versions/0")
    for number in range(1, MAX_LISTED):
        (version := first.with_name(str(number))).mkdir()
        (version / "a.pdf").write_bytes(b".")
    return files.setting


def _peaks(function, environment, asks):
    """The worker's resident megabytes before each request, and at its peak during it."""
    with deployed(function, environment) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        requests.get(process.origin)  # the worker has then been forked
        worker = Path(f"/proc/{children.read_text().strip()}")

        def megabytes(field):
            return int((worker / "status").read_text().partition(field)[2].split()[0]) * 1024 / 1e6

        for path, headers in asks:
            (worker / "clear_refs").write_text("5")  # forgets the peak so far
            before = megabytes("VmRSS:")
            answer = requests.get(f"{process.origin}/inspect/v1{path}", headers=headers())
            assert answer.status_code in (200, 413), answer.text
            yield before, megabytes("VmHWM:")


def report_peaks(name, function, environment, asks):
    """For all the requests on one instance, and for the ten that rose most, each on a new one."""
    peaks = list(_peaks(function, environment, asks))
    rises = sorted(range(len(asks)), key=lambda n: peaks[n][0] - peaks[n][1])[:10]
    alone = max(peak for n in rises for _, peak in _peaks(function, environment, [asks[n]]))
    print(
        f"{name}: {alone:.0f} MB for one request (target: at most {TARGET_MB})"
        f" {verdict(alone <= TARGET_MB)};"
        f" {max(peak for _, peak in peaks):.0f} MB on an instance that serves them all",
        flush=True,
    )


def signed(iap, who):
    return lambda: iap.headers(f"{who}@example.com") | {"X-Ticket-Id": "T-1"}


def write_runs():
    """Returns the id of the longest run, which has more steps than are kept."""
    runs = [made_run(f"v{n % 50}", f"tool{n % 200}", hours_ago=n / 20) for n in range(3000)]
    longest = made_run("v0", *["lookup"] * 5000)
    write(DATASET, [*runs, longest])
    return longest.run_id


def requests_by_function(site):
    """For each function, the caller and the paths."""
    big = ("longest-export", "longest-replay", "heavy-page", "long-texts", "inline-files")
    big = [f"{SESSIONS}/{name}" for name in (*big, "many-values", "large-state")]
    pages = [
        s + route
        for s in big
        for route in ("/timeline?limit=2000", "/eval-case", "/summary", "/transcript")
    ]
    second = site.read(f"{big[2]}/timeline?limit=199", "ops")["nextCursor"]
    download = site.read(f"{S}/artifacts")["artifacts"][0]["versions"][0]["downloadUrl"]
    for _ in range(1000):
        site.post("/break-glass", "engineer", asking(reason="why " * 250))
    runs = ["runs?limit=1000", f"runs/{write_runs()}", *(f"panels/{name}" for name in PANELS)]
    return {
        "sessions": ("reader", [f"{SESSIONS}?limit=1000"]),
        "timeline": ("reader", [*pages, f"{big[2]}/timeline?limit=2000&cursor={second}"]),
        "state": ("reader", [f"{session}/state" for session in big]),
        "artifacts_list": ("reader", [f"{S}/artifacts"]),
        "artifact_download": ("reader", [download.removeprefix("/inspect/v1")]),
        "dashboards": ("ops", [f"/apps/{APP}/{path}" for path in runs]),
        "break_glass": ("approver", ["/break-glass?limit=1000"]),
        "audit": ("auditor", ["/audit?limit=1000", "/audit?limit=1000&format=csv"]),
        "ui": ("ops", ["/openapi.json"]),
    }


def measure(folder, iap, pager):
    write_sessions(folder)
    site = Site(
        folder,
        {"artifacts": write_artifacts(folder), **POLICY},
        audit={"sink": "logging://p"},
        dashboards={"store": DATASET},
        break_glass=pager.section,
    )
    for function, (who, paths) in requests_by_function(site).items():
        asks = [(path, signed(iap, who)) for path in paths]
        report_peaks(function, function, iap.environment(site.config_path), asks)


def main():
    logging.disable()
    warnings.simplefilter("ignore")
    with (
        tempfile.TemporaryDirectory() as folder,
        Iap() as iap,
        LoggingServer() as sink,
        receiving_pages() as pager,
        pytest.MonkeyPatch.context() as patch,
        run_tables(patch),
    ):
        patch.setenv("ADK_INSPECT_KEY", "a key for the benchmark, long enough")
        patch.setenv("ADK_INSPECT_LOGGING_ENDPOINT", sink.address)
        measure(Path(folder), iap, pager)


if __name__ == "__main__":
    measure_with(main)
