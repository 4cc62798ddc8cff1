"""`adk-inspect serve`."""

import click

from adk_inspect.config import Config
from adk_inspect.local.app import LocalApp
from adk_inspect.local.options import config_option, port_option
from adk_inspect.local.server import serve


@click.command("serve")
@config_option
@port_option
def command(config: Config, port: int | None) -> None:
    """Serve every function on loopback."""
    advice = (
        "Scripts send `Authorization: Bearer TOKEN`, and `X-Act-As: EMAIL` to choose the caller."
    )
    serve(LocalApp(config), port, lambda _: advice)
