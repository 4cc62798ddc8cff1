"""Builds the demo's folder: data written by ADK, tickets and a configuration."""

import asyncio
import json
import logging
import shutil
import sys
import warnings
from pathlib import Path

from adk_inspect.local.demo import conversations, example, looping
from adk_inspect.local.demo.stories import TICKETS
from adk_inspect.local.demo.trail import write_trail


def build(folder: Path) -> None:
    shutil.copyfile(Path(__file__).with_name("adk-inspect.toml"), folder / "adk-inspect.toml")
    asyncio.run(looping.record(folder))
    asyncio.run(conversations.record(folder))
    usual = {"app": conversations.APP, "status": "open", "assignee": "support@example.com"}
    tickets = [usual | ticket for ticket in TICKETS]
    (folder / "tickets.json").write_text(json.dumps(tickets, indent=2), encoding="utf-8")
    write_trail(folder / "audit.jsonl")
    example.write_agent(folder / conversations.APP)


def build_agent(folder: Path) -> None:
    example.write_agent(folder)
    example.talk_once(folder)


if __name__ == "__main__":
    # The stories fail on purpose, and use features that ADK calls experimental.
    logging.disable()
    warnings.simplefilter("ignore")
    (build_agent if "--agent" in sys.argv[2:] else build)(Path(sys.argv[1]))
