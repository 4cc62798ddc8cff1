"""Real ADK runs on a scripted model. Each scenario plays against any plugins and session store."""

import asyncio
import json
from contextlib import suppress

from google.adk.agents import Agent, BaseAgent, ParallelAgent, SequentialAgent
from google.adk.apps import App, ResumabilityConfig
from google.adk.apps.app import EventsCompactionConfig
from google.adk.apps.llm_event_summarizer import LlmEventSummarizer
from google.adk.events import Event
from google.adk.models import LlmResponse
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.tools import AgentTool, FunctionTool, LongRunningFunctionTool
from google.adk.workflow import Workflow
from google.genai import types
from google.genai.errors import ClientError
from pydantic import BaseModel

from adk_inspect.local.demo.model import ScriptedModel, call, refuse, say, stream
from adk_inspect.recorder import InvocationRecorder
from tests.support.site import APP, USER

SECRET = "Zanzibar"  # It is in every message, argument, result, state value and exception.
ANSWER = say(f"Thank you for waiting, {SECRET}.")
CLAIM = say(f"Your refund has been issued, {SECRET}.")
ADMISSION = say(f"I am sorry, {SECRET}, the refund failed.")


class Receipt(BaseModel):
    status: str


RESULTS = {
    "well": {"refunded": SECRET},
    "text": f"Error: gateway timed out for {SECRET}",
    "flag": {"success": False},
    "message": {"error_message": SECRET},
    "model": Receipt(status="error"),
    "json": json.dumps({"error": SECRET}),
    "no errors": "Errors found: none",
    "refusal": {"status": "declined"},
}


async def lookup_invoice(number: str, year: int, tool_context):
    tool_context.state["customer"] = SECRET
    return {"owner": SECRET}


async def refund(how: str):
    if how == "raise":
        raise TimeoutError(SECRET)
    if how == "hang":
        asyncio.get_running_loop().call_soon(Play.running.cancel)
        await asyncio.Event().wait()
    return RESULTS.get(how, {"error": SECRET})


async def close_account():
    return {"closed": SECRET}


async def transfer_to_human():
    return {"queue": SECRET}


def lookup(number=SECRET):
    return call("lookup_invoice", number=number, year=2026)


def agent(name, *replies, tools=(), latency=0.0, **options):
    careful = FunctionTool(close_account, require_confirmation=True)
    usual = [lookup_invoice, refund, transfer_to_human, careful]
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
        with suppress(TimeoutError, ValueError, ClientError, asyncio.CancelledError):
            return await Play.running


def _once(make_root):
    return lambda *where: Play(make_root(), *where).send()


def _front(*replies, **options):
    return _once(lambda: agent("front", *replies, **options))


def _turns(count, *replies):
    async def play(*where):
        played = Play(agent("front", *replies), *where)
        for _ in range(count):
            await played.send()

    return play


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


def _agent_as_tool(*inner):
    def make_root():
        helper = AgentTool(agent("helper", *inner))
        return agent("front", call("helper", request=SECRET), ANSWER, tools=[helper])

    return _once(make_root)


def _confirmation(confirmed, tool="close_account"):
    async def play(*where):
        careful = FunctionTool(risky_refund, require_confirmation=True)
        root = agent("front", call(tool), ANSWER, tools=[careful, ask_first])
        played = Play(root, *where, resumability_config=ResumabilityConfig(is_resumable=True))
        events = await played.send()
        if confirmed is not None:
            [asked] = [c for e in events for c in e.get_function_calls() if c.name != tool]
            reply = {"id": asked.id, "name": asked.name, "response": {"confirmed": confirmed}}
            part = types.Part(function_response=types.FunctionResponse(**reply))
            await played.send(part, invocation_id=events[0].invocation_id)

    return play


async def risky_refund():
    raise TimeoutError(SECRET)


async def ask_first(tool_context):
    if not tool_context.tool_confirmation:
        tool_context.request_confirmation(hint=SECRET)
        return {"error": "Approval is needed."}
    return {"asked": SECRET} if tool_context.tool_confirmation.confirmed else {"error": "Refused."}


async def wait_for_bank():
    await asyncio.Event().wait()


def await_approval():
    return None


def show_receipt(tool_context):
    tool_context.actions.skip_summarization = True
    return {"receipt": SECRET}


def _workflow(how):
    def classify(node_input):
        return {"topic": SECRET}

    async def issue_refund(node_input):
        return await refund(how)

    def reply(node_input):
        return CLAIM[0].text

    return _once(lambda: Workflow(name="flow", edges=[("START", classify, issue_refund, reply)]))


def _rewound(*where):
    async def play():
        played = Play(agent("front", _refund("flag"), CLAIM, ANSWER), *where)
        [first, *_] = await played.send()
        ids = {"user_id": USER, "session_id": played.session}
        await played.runner.rewind_async(**ids, rewind_before_invocation_id=first.invocation_id)
        await played.send()

    return play()


def _summarised(*where):
    async def play():
        summariser = LlmEventSummarizer(llm=ScriptedModel(replies=[ANSWER]))
        every_second = EventsCompactionConfig(
            summarizer=summariser, compaction_interval=2, overlap_size=0
        )
        played = Play(agent("front", *[ANSWER] * 3), *where, events_compaction_config=every_second)
        for _ in range(3):
            await played.send()

    return play()


def _model_fails_in_a_workflow():
    error = ClientError(429, {"error": {"status": "RESOURCE_EXHAUSTED", "message": SECRET}})
    return Workflow(name="flow", edges=[("START", agent("triage", error))])


class QuotaError(TimeoutError):
    status = "RESOURCE_EXHAUSTED"


def _fallback(**_):
    return LlmResponse(content=types.ModelContent(ANSWER))


def _code(outcome):
    code = types.ExecutableCode(code=SECRET, language="PYTHON")
    result = types.CodeExecutionResult(outcome=outcome, output=SECRET)
    return [types.Part(executable_code=code), types.Part(code_execution_result=result), *ANSWER]


def _refund(how):
    return call("refund", how=how)


SCENARIOS = {
    "transfer": _once(repeat_and_transfer),
    "loop": _front(lookup(), lookup("b"), lookup() + lookup(), ANSWER),
    "tool_fails": _front(_refund(SECRET), ADMISSION),
    **{f"returns_{how.replace(' ', '_')}": _front(_refund(how), CLAIM) for how in RESULTS},
    "claim_with_no_call": _front(CLAIM),
    "claim_of_an_earlier_turn": _turns(2, _refund("well"), ANSWER, CLAIM),
    "mended_later": _turns(2, _refund("flag"), say("Listo, ya está."), _refund("well"), CLAIM),
    "handoff": _front(call("transfer_to_human"), ANSWER),
    "tool_raises": _front(_refund("raise")),
    "tool_raises_among_others": _front(lookup() + _refund("raise")),
    "tool_raises_before_another_ends": _front(
        call("wait_for_bank") + _refund("raise"), tools=[wait_for_bank]
    ),
    "tool_exception_handled": _front(
        _refund("raise"), ADMISSION, on_tool_error_callback=lambda **_: {"error": SECRET}
    ),
    "tool_exception_covered": _front(
        _refund("raise"), CLAIM, on_tool_error_callback=lambda **_: {"status": "queued"}
    ),
    "rewind": _rewound,
    "summarised": _summarised,
    "workflow_out_of_quota": _once(_model_fails_in_a_workflow),
    "parallel_calls": _front(lookup() + _refund("text") + lookup("b"), ADMISSION),
    "model_raises": _front(TimeoutError(SECRET)),
    "out_of_quota": _front(QuotaError(SECRET)),
    "model_exception_handled": _front(QuotaError(SECRET), on_model_error_callback=_fallback),
    "blocked": _front(refuse("SAFETY", SECRET)),
    "only_thinks": _front([types.Part(text=SECRET, thought=True)]),
    "silent": _once(lambda: _Silent(name="front")),
    "cancelled": _front(_refund("hang")),
    "streaming": _front(stream("Hel", "lo, ", SECRET)),
    "parallel": _once(_parallel),
    "agent_tool": _agent_as_tool(lookup(), ANSWER),
    "agent_tool_loops": _agent_as_tool(lookup(), lookup(), lookup(), ANSWER),
    "waiting": _confirmation(None),
    "resume": _confirmation(True),
    "declined": _confirmation(False),
    "approved_then_raises": _confirmation(True, "risky_refund"),
    "asks_by_itself": _confirmation(None, "ask_first"),
    "asks_by_itself_declined": _confirmation(False, "ask_first"),
    "long_running": _front(call("await_approval"), tools=[LongRunningFunctionTool(await_approval)]),
    "result_is_the_answer": _front(call("show_receipt"), tools=[show_receipt]),
    "workflow": _workflow("well"),
    "workflow_step_fails": _workflow(SECRET),
    "workflow_step_raises": _workflow("raise"),
    "code_fails": _front(_code("OUTCOME_FAILED")),
    "made_up_tool": _front(call(SECRET), ANSWER),
    "made_up_agent": _once(
        lambda: agent(
            "front", call("transfer_to_agent", agent_name=SECRET), sub_agents=[agent("back")]
        )
    ),
}


def play(name, *plugins, session="s1"):
    return asyncio.run(SCENARIOS[name](list(plugins), None, session))


def record(name, store, version="v1", before=(), sessions=None, **settings):
    recorder = InvocationRecorder(store, agent_version=version, **settings)
    asyncio.run(SCENARIOS[name]([*before, recorder], sessions))
    assert recorder.flush(30)


def stored(folder, table):
    lines = [line for path in folder.glob(f"{table}/*") for line in path.read_text().split("\n")]
    return [json.loads(line) for line in lines if line]


def latest_rows(folder, table):
    """Of a row that was written again, only the last copy."""
    rows = stored(folder, table.name)
    return [*{tuple(row[column] for column in table.key): row for row in rows}.values()]
