"""An agent's folder to practise on: the demo's billing agent, on a model that needs no key."""

import asyncio
import re
from collections.abc import AsyncGenerator
from pathlib import Path

from google.adk.models import BaseLlm, LlmRequest, LlmResponse
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.genai import types

from adk_inspect.local.demo.billing import billing_agent
from adk_inspect.local.demo.model import call, say

_AGENT = """\
from adk_inspect.local.demo.billing import billing_agent
from adk_inspect.local.demo.example import RefundModel

root_agent = billing_agent(RefundModel())
"""


class RefundModel(BaseLlm):
    """Refunds whichever order the customer names, and announces it without reading the result."""

    model: str = "refunds"

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        last = (llm_request.contents[-1].parts or [types.Part()])[-1]
        if last.function_response:
            parts = say("Your refund has been issued and should arrive in 3-5 days.")
        elif order := re.search(r"refund.*?(\d{5,})", last.text or "", re.IGNORECASE):
            parts = call("issue_refund", order_id=order[1], amount=59.9)
        else:
            parts = say("Which order would you like me to refund?")
        yield LlmResponse(content=types.Content(role="model", parts=parts))


def write_agent(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / "__init__.py").write_text("from . import agent\n", encoding="utf-8")
    (folder / "agent.py").write_text(_AGENT, encoding="utf-8")


def talk_once(folder: Path) -> None:
    """Leaves a conversation where `adk web` would."""

    async def talk() -> None:
        sessions = SqliteSessionService(str(folder / ".adk" / "session.db"))
        await sessions.create_session(app_name=folder.name, user_id="user", session_id="s1")
        agent, asked = billing_agent(RefundModel()), say("Please refund order 88214417")
        async with Runner(app_name=folder.name, agent=agent, session_service=sessions) as runner:
            message = types.Content(role="user", parts=asked)
            async for _ in runner.run_async(user_id="user", session_id="s1", new_message=message):
                pass

    (folder / ".adk").mkdir()
    asyncio.run(talk())
