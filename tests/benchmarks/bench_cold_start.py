"""CPU time of the `timeline` bundle, from process start to its first answer.

The peer only imports ADK's server and its Firestore service. Both sides find their libraries'
bytecode compiled, as an installer leaves it. The bundle's own modules are compiled at every start,
as on Cloud Run. Stand-ins take the place of Google, so fetching a token and TLS are not counted.
"""

import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

os.environ["NO_GCE_CHECK"] = "true"

import requests
import tomlkit

from adk_inspect.config import parse_config
from infra.bundle import CONFIG_FILE, bundle
from tests.benchmarks.targets import measure_with, verdict
from tests.support import bundles, emulators, writers
from tests.support.events import REFUND_POLICY, refund
from tests.support.functions import deployed
from tests.support.iap import Iap
from tests.support.logging_server import LoggingServer
from tests.support.site import APP, ROLES, S, ticket

TARGET, ROUNDS = 0.45, 7
PEER = """
import time
import google.adk.cli.fast_api
import google.adk.integrations.firestore.firestore_session_service
print(time.process_time())
"""


def cpu_seconds(root):
    """Of a process and its children: gunicorn answers from a forked worker."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rpartition(")")[2].split()
        except OSError:  # it has ended
            continue
        if root in (int(path.parent.name), int(fields[1])):
            ticks += sum(map(int, fields[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def timeline_bundle(folder):
    store = writers.firestore_python()
    store.write(refund())
    (folder / "tickets.json").write_text(json.dumps([ticket()]))
    settings = {
        "apps": {APP: {"sessions": store.setting, **REFUND_POLICY}},
        "roles": ROLES,
        "tickets": {"source": str(folder / "tickets.json")},
        "audit": {"sink": "logging://acme", "view": "projects/acme/locations/eu/buckets/b/views/v"},
        "break_glass": {"store": "firestore://acme/break-glass"},
        "limits": {"timeout_seconds": 45},
    }
    (path := folder / CONFIG_FILE).write_text(tomlkit.dumps(settings))
    # A zip for a file in a bucket has the reader of files too, and so needs no further server.
    in_a_bucket = parse_config(settings | {"tickets": {"source": "gs://acme/tickets.json"}}, folder)
    return io.BytesIO(bundle("timeline", in_a_bucket, path))


def ours(source, python, environment, iap):
    headers = iap.headers("reader@example.com") | {"X-Ticket-Id": "T-1"}
    with deployed("timeline", environment, source, python) as process:
        answer = requests.get(f"{process.origin}/inspect/v1{S}/timeline", headers=headers)
        seconds = cpu_seconds(process.pid)
    assert answer.json()["events"][0]["text"] == "Please refund order ****4417", answer.text
    return seconds


def peer(environment):
    return float(
        subprocess.check_output([sys.executable, "-c", PEER], env=os.environ | environment)
    )


def measure(folder, iap, logging):
    archive = timeline_bundle(folder)
    python = bundles.install(bundles.unpack(archive, folder / "source"), folder / "venv")
    environment = iap.environment(CONFIG_FILE) | {
        "ADK_INSPECT_KEY": "a key for the benchmark, long enough",
        "ADK_INSPECT_LOGGING_ENDPOINT": logging.address,
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    pairs = [
        (
            ours(bundles.unpack(archive, folder / str(n)), python, environment, iap),
            peer(environment),
        )
        for n in range(ROUNDS + 1)
    ]
    assert len(logging.records) == len(pairs)
    return pairs[1:]  # the first round compiled the libraries


def main():
    if reason := emulators.why_no_firestore():
        print(f"Cold start: skipped, {reason}")
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        emulators.firestore() as address,
        patch.dict(os.environ, FIRESTORE_EMULATOR_HOST=address),
        Iap() as iap,
        LoggingServer() as logging,
    ):
        try:
            pairs = measure(Path(folder), iap, logging)
        except bundles.NoIndexError as error:
            print(f"Cold start: skipped, {error}")
            return
    ratio = statistics.median(own / other for own, other in pairs)
    own, other = map(statistics.median, zip(*pairs, strict=True))
    print(f"Cold start of timeline: {own:.2f} s of CPU against {other:.2f} s, {ratio:.2f}", end="")
    print(f" (target: at most {TARGET}) {verdict(ratio <= TARGET)}")


if __name__ == "__main__":
    measure_with(main)
