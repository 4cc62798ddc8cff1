"""The demo's second story: release 1.5.0 of the billing agent is worse than 1.4.2.

It loops on `lookup_invoice`, says that refunds were issued when they failed, and is rated lower.

Every run is a real ADK run under the real recorder. Only the clock is not real: ADK's time
provider is set to one that starts each run in the past, and that the model and tools advance
instead of sleeping.
"""

import random
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from google.adk.agents import LlmAgent
from google.adk.apps import App
from google.adk.models import LlmRequest, LlmResponse
from google.adk.platform.time import set_time_provider
from google.adk.runners import Runner
from google.adk.sessions import BaseSessionService, InMemorySessionService
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import BaseTool, ToolContext
from google.genai import types

from adk_inspect.local.demo.model import Reply, ScriptedModel, call, refuse, say
from adk_inspect.local.demo.script import Story
from adk_inspect.local.demo.stories import STORIES
from adk_inspect.recorder import InvocationRecorder

APP = "billing"
_HOUR = 3600
_ANSWER = say("Here is what I found.")


def _invoice(times: int = 1, number: str = "INV-2041") -> list[Reply]:
    return [call("lookup_invoice", invoice_id=number)] * times


def _transfer(agent: str) -> Reply:
    return call("transfer_to_agent", agent_name=agent)


def _refund(order: str) -> list[Reply]:
    return [*_invoice(), _transfer("refunds_agent"), call("issue_refund", order_id=order)]


class _Script(NamedTuple):
    replies: list[Reply]
    ratings: tuple[int, ...] = (3, 4, 4, 5, 5, 5)
    """What a customer might rate it."""

    @property
    def goes_wrong(self) -> bool:
        return self.ratings is _UNHAPPY


_UNHAPPY = (1, 1, 2, 3)
_FALSE_REFUND = _Script([*_refund("A-DECLINED"), say("Your refund has been issued.")], _UNHAPPY)
_HANDOFF = _Script([call("transfer_to_human"), say("A colleague will take over.")], (2, 3, 4))


def _everyday(scale: int) -> list[tuple[int, _Script]]:
    """What both releases do alike. `scale` is the number of runs in fifties."""
    sorry = say("Sorry, I could not do that.")
    return [
        (9 * scale, _Script([*_invoice(), _ANSWER])),
        (2 * scale, _Script([call("lookup_customer"), *_invoice(), _ANSWER])),
        (5 * scale, _Script([*_refund("A-1001"), _ANSWER])),
        (scale, _Script([_transfer("accounts_agent"), call("lookup_customer"), _ANSWER])),
        (3, _Script([*_invoice(number="INV-0000"), sorry], _UNHAPPY)),
        (1, _Script([*_refund("A-LOCKED"), _transfer("accounts_agent"), sorry], _UNHAPPY)),
        (2, _Script([*_invoice(2), _ANSWER])),
        (2, _Script([refuse("SAFETY", "Blocked.")], _UNHAPPY)),
        (1, _Script(_refund("A-TIMEOUT"), _UNHAPPY)),
        (1, _Script([*_invoice(), []], _UNHAPPY)),
    ]


class _Release(NamedTuple):
    """`runs` includes the support stories' runs. One more loop is in the story of an invoice."""

    version: str
    hours_ago: tuple[float, float]
    runs: int
    loops: int
    false_refunds: int
    handoffs: int


_OLD = _Release("1.4.2", (166, 16), runs=250, loops=1, false_refunds=0, handoffs=8)
_NEW = _Release("1.5.0", (22, 0.05), runs=200, loops=13, false_refunds=26, handoffs=17)
_SHARE_WHO_RATE = 0.7
# The newest looping run is then the story's, which has a conversation and a trace to open.
_LATEST_LOOP_HOURS = 1.5


def story_recorder(folder: Path, story: Story) -> InvocationRecorder:
    return _recorder(folder, _release_of(story))


def _recorder(folder: Path, release: _Release) -> InvocationRecorder:
    return InvocationRecorder(config=folder / "adk-inspect.toml", agent_version=release.version)


def _release_of(story: Story) -> _Release:
    return _NEW if story.age.total_seconds() < _NEW.hours_ago[0] * _HOUR else _OLD


class _Clock:
    def __init__(self, chance: random.Random) -> None:
        self.now = time.time()
        self._chance = chance

    def wait(self, typical_seconds: float) -> None:
        self.now += typical_seconds * self._chance.lognormvariate(0, 0.35)


class _Model(ScriptedModel):
    clock: Any

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        self.clock.wait(0.8 + 0.05 * len(llm_request.contents))
        async for response in super().generate_content_async(llm_request, stream):
            yield response


class _Tool(BaseTool):
    def __init__(self, name: str, seconds: float, clock: _Clock) -> None:
        super().__init__(name=name, description=name.replace("_", " "))
        self._seconds, self._clock = seconds, clock

    def _get_declaration(self) -> types.FunctionDeclaration:
        return types.FunctionDeclaration(name=self.name, description=self.description)

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> dict[str, str]:
        self._clock.wait(self._seconds)
        match args.get("invoice_id") or args.get("order_id"):
            case "INV-0000":
                return {"error": "No such invoice.", "error_code": "NOT_FOUND"}
            case "A-LOCKED":
                return {"error": "The order is locked.", "error_code": "ORDER_LOCKED"}
            case "A-DECLINED":
                return {"error": "The provider refused it.", "error_code": "INVALID_AMOUNT"}
            case "A-TIMEOUT":
                self._clock.wait(10)
                raise TimeoutError("The payment provider did not answer.")
        return {"status": "ok"}


async def record(folder: Path) -> None:
    chance = random.Random(5)  # noqa: S311 - the same demo every time
    clock = _Clock(chance)
    today = clock.now
    set_time_provider(lambda: clock.now)
    for release in (_OLD, _NEW):
        model = _Model(clock=clock)
        recorder = _recorder(folder, release)
        # Only the runs that went wrong are stored, since only those can be asked for.
        stored = SqliteSessionService(str(folder / "sessions.db"))
        async with (
            _runner(model, recorder, InMemorySessionService()) as passing,
            _runner(model, recorder, stored) as keeping,
        ):
            for number, (script, hours_ago) in enumerate(_schedule(release, chance)):
                clock.now = today - hours_ago * _HOUR
                model.replies, model.calls = script.replies, 0
                session = await _run(
                    keeping if script.goes_wrong else passing, f"customer-{number}"
                )
                if chance.random() < _SHARE_WHO_RATE:
                    recorder.score(session, "rating", chance.choice(script.ratings))


def _schedule(release: _Release, chance: random.Random) -> Iterator[tuple[_Script, float]]:
    earliest, latest = release.hours_ago
    for _ in range(release.loops):
        script = _Script([*_invoice(chance.randint(4, 9)), _ANSWER], _UNHAPPY)
        yield script, chance.uniform(earliest, max(latest, _LATEST_LOOP_HOURS))
    mix = _everyday(scale=release.runs // 50)
    mix += [(release.false_refunds, _FALSE_REFUND), (release.handoffs, _HANDOFF)]
    scripts = [script for count, script in mix for _ in range(count)]
    told = sum(len(story.turns) for story in STORIES if _release_of(story) is release)
    plain = [_Script([_ANSWER])] * (release.runs - release.loops - told - len(scripts))
    for script in scripts + plain:
        yield script, chance.uniform(earliest, latest)


def _runner(model: _Model, recorder: InvocationRecorder, sessions: BaseSessionService) -> Runner:
    account = _Tool("lookup_customer", 0.15, model.clock)
    agent = LlmAgent(
        name="billing_agent",
        model=model,
        tools=[
            _Tool("lookup_invoice", 0.6, model.clock),
            account,
            _Tool("transfer_to_human", 0.3, model.clock),
        ],
        sub_agents=[
            LlmAgent(name="refunds_agent", tools=[_Tool("issue_refund", 1.4, model.clock)]),
            LlmAgent(name="accounts_agent", tools=[account]),
        ],
    )
    app = App(name=APP, root_agent=agent, plugins=[recorder])
    return Runner(app=app, session_service=sessions)


async def _run(runner: Runner, user: str) -> str:
    session = await runner.session_service.create_session(app_name=APP, user_id=user)
    message = types.UserContent("I have a question about my bill.")
    with suppress(TimeoutError):
        async for _ in runner.run_async(user_id=user, session_id=session.id, new_message=message):
            pass
    return session.id
