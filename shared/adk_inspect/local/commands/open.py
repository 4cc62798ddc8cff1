"""`adk-inspect open`."""

from pathlib import Path

import click

from adk_inspect.local.discovery import OwnerApp, discover
from adk_inspect.local.options import port_option
from adk_inspect.local.server import serve


@click.command("open")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@port_option
def command(path: Path, port: int | None) -> None:
    """Serve an agent's data with no configuration.

    PATH is an agent's folder or a folder of agents, a session database, or an exported session
    or a folder of them. Nothing is written there.
    """
    config = discover(path)
    app = OwnerApp(config)
    lines = [
        "\nEach user has an open ticket:",
        *(f"  {ticket.id}  {ticket.subject!r}" for ticket in app.tickets.samples()[:10]),
        "\nTool arguments, results and state stay hidden until a configuration allows them;"
        " see `adk-inspect serve`.",
        f"Reads are audited in {config.audit.sink}",
    ]
    serve(app, port, lambda _: "\n".join(lines))
