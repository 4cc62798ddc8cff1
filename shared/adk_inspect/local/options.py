"""Options that several commands take."""

from functools import partial

import click

from adk_inspect.config import load_config

_config = partial(
    click.option,
    "--config",
    metavar="FILE",
    envvar="ADK_INSPECT_CONFIG",
    callback=lambda _context, _option, path: None if path is None else load_config(path),
    help="The TOML configuration.",
)
config_option = _config(required=True)  # the command receives a Config
optional_config_option = _config()
port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="A loopback port; 0 takes any free one.  [default: 8642, or any if that is taken]",
)
