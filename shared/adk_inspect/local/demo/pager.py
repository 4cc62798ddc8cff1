"""Stands in for Slack or PagerDuty in the demo: pages are printed in the terminal."""

import json
import threading

import click
from waitress.server import create_server
from werkzeug import Request, Response

from adk_inspect.local.server import listen


@Request.application
def _receive(request: Request) -> Response:
    click.echo(f"Page to the approver: {json.dumps(request.get_json())}")
    return Response(status=204)


def start_pager() -> str:
    listener = listen(0)
    server = create_server(_receive, sockets=[listener], threads=1)
    threading.Thread(target=server.run, daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}/"
