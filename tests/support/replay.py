"""Plays conversations in OpenAI's chat format through a real ADK runner.

The model says what the recorded one said and each tool returns what it returned, so ADK writes
the events, and plugins see the runs, as they would have been.
"""

import asyncio
import json
import tomllib
from collections import deque
from itertools import pairwise
from pathlib import Path

from click.testing import CliRunner
from google.adk.agents import Agent
from google.adk.apps import App
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import BaseTool
from google.genai import types

from adk_inspect.local.cli import main
from adk_inspect.local.demo.model import ScriptedModel, call, say
from tests.support.site import APP, Site

_SIMULATOR_STOPS = "###STOP###"


def read_conversations(path):
    """Each line of the file has an `id`, a `user` and `messages`."""
    return [json.loads(line) for line in Path(path).read_bytes().splitlines() if line.strip()]


def suggested_site(folder, **sections):
    """An installation over FOLDER/sessions.db, with the settings that `init` prints for it."""
    printed = CliRunner().invoke(main, ["init", f"sqlite:///{Path(folder) / 'sessions.db'}"])
    assert printed.exit_code == 0, printed.output
    site = Site(folder, tomllib.loads(printed.stdout)["apps"][APP], **sections)
    site.printed = printed.stdout
    return site


def replay(conversations, folder, app=APP, plugins=(), sessions=None, *, as_maps=False):
    """Writes each as the session `id` of its `user`, to `sessions` or else FOLDER/sessions.db.

    A tool returns the recorded text or, with `as_maps`, the object that its JSON holds.
    """

    async def play_all():
        service = sessions or SqliteSessionService(str(Path(folder) / "sessions.db"))
        for conversation in conversations:
            await play(conversation, service, app, plugins, as_maps=as_maps)
        for plugin in plugins:
            await plugin.close()

    asyncio.run(play_all())


async def play(conversation, sessions, app=APP, plugins=(), *, as_maps=False):
    messages = conversation["messages"]
    names = [c["function"]["name"] for m in messages for c in m.get("tool_calls") or ()]
    results = deque(message["content"] for message in messages if message["role"] == "tool")
    if as_maps:
        results = deque(json.loads(text) if text.startswith("{") else text for text in results)
    model = ScriptedModel()
    tools = [_RecordedTool(name, results, model) for name in dict.fromkeys(names)]
    agent = Agent(name="support_agent", model=model, tools=tools)
    runner = Runner(
        app=App(name=app, root_agent=agent, plugins=list(plugins)), session_service=sessions
    )
    ids = {"user_id": conversation["user"], "session_id": str(conversation["id"])}
    await sessions.create_session(app_name=app, **ids)
    for question, *rest in _turns(messages):
        if not (replies := _replies(rest)):
            continue  # the recording ends before this message was taken up
        model.replies += replies
        message = types.Content(role="user", parts=say(question["content"]))
        async for _ in runner.run_async(**ids, new_message=message):
            pass


def _turns(messages):
    turns = []
    for message in messages:
        if message["role"] == "user":
            turns.append([message])
        elif turns:
            turns[-1].append(message)
    return [turn for turn in turns if _SIMULATOR_STOPS not in turn[0]["content"]]


def _replies(messages):
    """Words that the agent says just before a call belong to it. Alone, they would end the run."""
    replies = []
    for before, message in pairwise([{"role": "user"}, *messages]):
        if message["role"] == "assistant":
            said = replies.pop() if before["role"] == "assistant" else []
            replies.append(said + _reply(message))
    return replies


def _reply(message):
    parts = say(message["content"]) if message.get("content") else []
    for made in message.get("tool_calls") or ():
        parts += call(made["function"]["name"], **json.loads(made["function"]["arguments"]))
    return parts


class _RecordedTool(BaseTool):
    def __init__(self, name, results, model):
        super().__init__(name=name, description=name)
        self._results, self._model = results, model

    def _get_declaration(self):
        return types.FunctionDeclaration(name=self.name, description=self.description)

    async def run_async(self, *, args, tool_context):
        if self._model.calls == len(self._model.replies):  # no words follow, as after a handoff
            tool_context.actions.skip_summarization = True
        return self._results.popleft()
