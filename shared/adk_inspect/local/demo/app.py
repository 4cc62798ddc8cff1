"""The demo, ready to serve."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from adk_inspect.common.problems import SetupError
from adk_inspect.config import load_config
from adk_inspect.local.app import LocalApp
from adk_inspect.local.demo.pager import start_pager
from adk_inspect.views.me import SampleTicketView

CONFIG_FILE = "adk-inspect.toml"


def build_demo(folder: Path, *, only_agent: bool = False) -> None:
    """ADK runs in a process of its own, so the server never imports it, as when deployed."""
    if not (find_spec("google") and find_spec("google.adk")):
        raise SetupError('The demo needs google-adk. In a clone, run: pip install ".[demo]"')
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise SetupError(f"{folder} is not empty. Choose a new folder for the demo.")
    command = [sys.executable, "-m", "adk_inspect.local.demo.build", str(folder)]
    command += ["--agent"] * only_agent
    if subprocess.run(command, check=False).returncode:  # noqa: S603 - our own module
        raise SetupError("The demo's agents failed; the error is above.")


def demo_app(folder: Path, token: str | None = None) -> LocalApp:
    config = load_config(folder / CONFIG_FILE)
    if config.break_glass:
        paged_here = config.break_glass.model_copy(update={"page_url": start_pager()})
        config = config.model_copy(update={"break_glass": paged_here})
    tickets = json.loads((folder / "tickets.json").read_bytes())
    samples = [SampleTicketView(id=t["id"], subject=t.get("subject", "")) for t in tickets]
    return LocalApp(
        config, token=token, default_caller="support@example.com", sample_tickets=lambda: samples
    )
