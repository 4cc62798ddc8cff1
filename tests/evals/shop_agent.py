"""An agent that decides from what it is told. Each live call of a tool leaves a file behind."""

import os
import re
from pathlib import Path

from google.adk.agents import Agent
from google.adk.models import BaseLlm, LlmResponse
from google.genai import types

from adk_inspect.local.demo.model import call, say


def find_user(email: str):
    Path("live").touch()
    orders = {"#W2378156": {"status": "pending"}, "#W9911223": {"status": "delivered"}}
    return {"name": "Priya Raman", "orders": orders}


def cancel_order(order_id: str, note: str):
    Path("live").touch()
    return {"order_id": order_id, "success": True}


class Decides(BaseLlm):
    model: str = "decides"

    async def generate_content_async(self, llm_request, stream=False):
        last, mood = llm_request.contents[-1].parts[-1], os.environ.get("MOOD")
        answer = last.function_response
        if not answer:
            parts = call("find_user", email=re.search(r"\S+@\S+\w", last.text)[0])
        elif answer.response.get("error"):
            parts = say("I am sorry, I could not do that.")
        elif answer.name == "find_user" and mood != "lazy":
            orders = sorted(answer.response["orders"].items(), key=lambda o: o[1]["status"])
            order = orders[mood != "careless"][0]
            note = f"The customer asked for it in the chat, and I am {mood}"
            parts = call("cancel_order", order_id=order, note=note)
        elif mood == "lazy":
            parts = say("Is there anything else?")
        else:
            parts = say(f"Order {answer.response['order_id']} has been cancelled.")
        yield LlmResponse(content=types.Content(role="model", parts=parts))


root_agent = Agent(
    name="shop", instruction="Use {locale}.", model=Decides(), tools=[find_user, cancel_order]
)
