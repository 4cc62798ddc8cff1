"""`adk-inspect demo`."""

import shlex
import tempfile
from pathlib import Path

import click

from adk_inspect.local.demo.app import CONFIG_FILE, build_demo, demo_app
from adk_inspect.local.options import port_option
from adk_inspect.local.server import serve

_ADVICE = """
Try this:
  1. Open ticket T-1001. The agent said that a refund was issued; see what really happened.
     T-1007 has one problem among twelve sessions, and T-1008 a workflow.
     In T-1009 no rule sees the fault. Find it in the receipt, and give your verdict.
  2. Switch to ops@example.com. The dashboard ranks the problems, with your verdict among them.
     Open one, and request access to its conversations.
  3. Approve that as approver@example.com. As ops, you can then list the customers it touched.
  4. As auditor@example.com, see all that you just read, and under Review who stands out.

From a script:
  curl -H {bearer} -H 'X-Act-As: support@example.com' -H 'X-Ticket-Id: T-1001' \\
    {origin}/inspect/v1/apps/billing/users/cus_3194820/sessions/refund/timeline

The data, the audit trail and the configuration are in {folder}
"""


@click.command("demo")
@port_option
@click.option(
    "--dir",
    "kept",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the data in this folder, or serve what an earlier demo left there.",
)
@click.option(
    "--agent",
    type=click.Path(file_okay=False, path_type=Path),
    help="Only write an example agent, with one conversation, to this new folder.",
)
def command(port: int | None, kept: Path | None, agent: Path | None) -> None:
    """Run real ADK agents on a scripted model, and serve what they did."""
    if agent:
        build_demo(agent.absolute(), only_agent=True)
        click.echo(f"Wrote an agent, and its conversation s1 with the customer `user`, to {agent}")
        return
    with tempfile.TemporaryDirectory(prefix="adk-inspect-demo-") as scratch:
        folder = (kept or Path(scratch)).absolute()
        if not (folder / CONFIG_FILE).exists():
            click.echo("Running the demo's agents…")
            build_demo(folder)
        app = demo_app(folder)
        bearer = shlex.quote(f"Authorization: Bearer {app.token}")
        serve(app, port, lambda origin: _ADVICE.format(origin=origin, bearer=bearer, folder=folder))
