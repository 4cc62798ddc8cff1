"""Google's Firestore emulator, and gcp-storage-emulator."""

import os
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.servers import free_port, running

_JAR = "platform/cloud-firestore-emulator/cloud-firestore-emulator.jar"


def _firestore_jar():
    # Found by path: running gcloud would probe for a metadata server.
    gcloud = shutil.which("gcloud")
    jar = Path(gcloud).resolve().parent.parent / _JAR if gcloud else None
    return jar if jar and jar.exists() and shutil.which("java") else None


def why_no_firestore():
    if os.environ.get("FIRESTORE_EMULATOR_HOST") or _firestore_jar():
        return None
    return "no Firestore emulator: set FIRESTORE_EMULATOR_HOST, or install Java and gcloud's one"


@contextmanager
def firestore():
    if address := os.environ.get("FIRESTORE_EMULATOR_HOST"):
        yield address
        return
    port = free_port()
    main = "com.google.cloud.datastore.emulator.firestore.CloudFirestore"
    with running(
        ["java", "-cp", _firestore_jar(), main, "--host", "127.0.0.1", "--port", port], port
    ):
        yield f"127.0.0.1:{port}"


@contextmanager
def cloud_storage():
    port = free_port()
    command = [sys.executable, "-m", "gcp_storage_emulator", "start", "--in-memory"]
    with (
        tempfile.TemporaryDirectory() as folder,
        running([*command, "--host", "127.0.0.1", "--port", port], port, cwd=folder),
    ):
        yield f"http://127.0.0.1:{port}"
