"""Starts a folder of functions/ alone, under functions-framework, as Cloud Run does."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.servers import free_port, running

ROOT = Path(__file__).parents[2]


def command(port, python=sys.executable):
    return [
        python,
        "-m",
        "functions_framework",
        "--target=main",
        "--host=127.0.0.1",
        f"--port={port}",
    ]


@contextmanager
def deployed(name, environment, folder=None, python=sys.executable):
    """Yields the process; its address is `process.origin`."""
    port = free_port()
    folder = folder or ROOT / "functions" / name
    with running(command(port, python), port, cwd=folder, env=os.environ | environment) as process:
        process.origin = f"http://127.0.0.1:{port}"
        yield process
