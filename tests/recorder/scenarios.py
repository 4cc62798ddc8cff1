"""Real ADK runs on a scripted model. Each scenario plays against any plugins and session store."""

import asyncio
import json
from contextlib import suppress

from google.adk.agents import Agent, BaseAgent, ParallelAgent, SequentialAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.events import Event
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.tools import AgentTool, FunctionTool
from google.genai import types

from adk_inspect.local.demo.model import ScriptedModel, call, refuse, say, stream
from adk_inspect.recorder import InvocationRecorder
from tests.support.site import APP, USER

SECRET = "Zanzibar"  # It is in every message, argument, result, state value and exception.
ANSWER = say(f"Done, {SECRET}.")


async def lookup_invoice(number: str, year: int, tool_context):
    tool_context.state["customer"] = SECRET
    return {"owner": SECRET}


async def refund(how: str):
    if how == "raise":
        raise TimeoutError(SECRET)
    if how == "hang":
        asyncio.get_running_loop().call_soon(Play.running.cancel)
        await asyncio.Event().wait()
    return {"error": SECRET}


async def close_account():
    return {"closed": SECRET}


def lookup(number=SECRET):
    return call("lookup_invoice", number=number, year=2026)


def agent(name, *replies, tools=(), latency=0.0, **options):
    usual = [lookup_invoice, refund, FunctionTool(close_account, require_confirmation=True)]
    model = ScriptedModel(replies=list(replies), latency=latency)
    return Agent(name=name, model=model, tools=[*usual, *tools], **options)


class Play:
    running = None

    def __init__(self, root, plugins, sessions=None, session="s1", **app):
        self.session = session
        self.runner = Runner(
            app=App(name=APP, root_agent=root, plugins=plugins, **app),
            session_service=sessions or InMemorySessionService(),
            auto_create_session=True,
        )

    async def send(self, *parts, **options):
        message = types.UserContent(list(parts) or say(SECRET))
        events = self.runner.run_async(
            user_id=USER, session_id=self.session, new_message=message, **options
        )

        async def collect():
            return [event async for event in events]

        Play.running = asyncio.create_task(collect())
        with suppress(TimeoutError, ValueError, asyncio.CancelledError):
            return await Play.running


def _once(make_root):
    return lambda *where: Play(make_root(), *where).send()


def repeat_and_transfer():
    return agent(
        "front",
        lookup(),
        call("lookup_invoice", year=2026, number=SECRET),
        call("transfer_to_agent", agent_name="back"),
        sub_agents=[agent("back", ANSWER)],
    )


def _parallel():
    slow = agent("slow", lookup(), ANSWER, latency=0.05)
    both = ParallelAgent(name="both", sub_agents=[slow, agent("quick", lookup(), ANSWER)])
    return SequentialAgent(name="front", sub_agents=[both, agent("last", ANSWER)])


class _Silent(BaseAgent):
    async def _run_async_impl(self, context):
        yield Event(author=self.name, invocation_id=context.invocation_id, state={"note": SECRET})


def _agent_as_tool():
    helper = AgentTool(agent("helper", lookup(), ANSWER))
    return agent("front", call("helper", request=SECRET), ANSWER, tools=[helper])


async def _resume(*where):
    root = agent("front", call("close_account"), ANSWER)
    play = Play(root, *where, resumability_config=ResumabilityConfig(is_resumable=True))
    events = await play.send()
    [request] = [
        asked
        for event in events
        for asked in event.get_function_calls()
        if asked.name == "adk_request_confirmation"
    ]
    yes = types.FunctionResponse(id=request.id, name=request.name, response={"confirmed": True})
    await play.send(types.Part(function_response=yes), invocation_id=events[0].invocation_id)


SCENARIOS = {
    "transfer": _once(repeat_and_transfer),
    "loop": _once(lambda: agent("front", lookup(), lookup("b"), lookup() + lookup(), ANSWER)),
    "tool_fails": _once(lambda: agent("front", call("refund", how=SECRET), ANSWER)),
    "tool_raises": _once(lambda: agent("front", call("refund", how="raise"))),
    "model_raises": _once(lambda: agent("front", TimeoutError(SECRET))),
    "blocked": _once(lambda: agent("front", refuse("SAFETY", SECRET))),
    "only_thinks": _once(lambda: agent("front", [types.Part(text=SECRET, thought=True)])),
    "silent": _once(lambda: _Silent(name="front")),
    "cancelled": _once(lambda: agent("front", call("refund", how="hang"))),
    "streaming": _once(lambda: agent("front", stream("Do", "ne, ", SECRET))),
    "parallel": _once(_parallel),
    "agent_tool": _once(_agent_as_tool),
    "resume": _resume,
    "made_up_tool": _once(lambda: agent("front", call(SECRET), ANSWER)),
    "made_up_agent": _once(
        lambda: agent(
            "front", call("transfer_to_agent", agent_name=SECRET), sub_agents=[agent("back")]
        )
    ),
}


def record(name, store, version="v1", before=(), sessions=None):
    recorder = InvocationRecorder(store, agent_version=version)
    asyncio.run(SCENARIOS[name]([*before, recorder], sessions))
    assert recorder.flush(30)


def stored(folder, table):
    lines = [line for path in folder.glob(f"{table}/*") for line in path.read_text().split("\n")]
    return [json.loads(line) for line in lines if line]
