"""`adk-inspect get`."""

import json
import sys

import click

from adk_inspect.local.client import ApiClient
from adk_inspect.local.options import client_options
from adk_inspect.local.terminal import printable


@click.command("get")
@click.argument("path")
@client_options
@click.option("--ticket", metavar="ID", help="An open ticket for the customer.")
@click.option("--break-glass", metavar="ID", help="An approved break-glass grant.")
def command(path: str, client: ApiClient, ticket: str | None, break_glass: str | None) -> None:
    """Make one request, with the same checks, redaction and audit as the server.

    PATH may leave out /inspect/v1. The exit status is 1 if the answer is an error.
    """
    with client.request(path, {"X-Ticket-Id": ticket, "X-Break-Glass-Id": break_glass}) as response:
        if response.location:
            click.echo(printable(response.location))
        elif "Content-Disposition" in response.headers:
            sys.stdout.buffer.writelines(response.iter_encoded())
        elif response.is_json:
            click.echo(printable(json.dumps(response.json, indent=2, ensure_ascii=False)))
        else:
            click.echo(printable(response.get_data(as_text=True).removesuffix("\n")))
    # CSV and plain text have no room for these, and a part must not pass for the whole.
    if cursor := response.headers.get("X-Next-Cursor"):
        click.echo(printable(f"There is more. Ask again with cursor={cursor}"), err=True)
    if (unreadable := response.headers.get("X-Unreadable", "0")) != "0":
        click.echo(printable(f"Entries that could not be read: {unreadable}."), err=True)
    if response.status_code >= 400 and not sys.stdout.isatty():  # it may have gone into a file
        click.echo(f"The answer is an error, with the status {response.status_code}.", err=True)
    sys.exit(response.status_code >= 400)
