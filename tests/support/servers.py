"""Loopback servers for tests."""

import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager

from werkzeug.serving import WSGIRequestHandler, make_server


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class _Quiet(WSGIRequestHandler):
    def log(self, *args):
        pass


@contextmanager
def serving(wsgi_app, port=0):
    """Serves a WSGI application on a thread, and yields its origin."""
    server = make_server("127.0.0.1", port, wsgi_app, threaded=True, request_handler=_Quiet)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def running(command, port, **options):
    """Runs a program while it listens on `port`. `process.output()` is what it has printed."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            [str(word) for word in command], stdout=log, stderr=subprocess.STDOUT, **options
        )

        def output():
            with open(log.name, errors="replace") as text:  # noqa: PTH123
                return text.read()

        process.output = output
        try:
            deadline = time.monotonic() + 120
            while not _listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{output()}")
                time.sleep(0.02)
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
