"""The demo's billing agents and their tools. Everything in them is made up."""

import asyncio
from typing import Any

from google.adk.agents import Agent
from google.adk.agents.callback_context import CallbackContext
from google.adk.models import BaseLlm, LlmResponse
from google.adk.tools import FunctionTool, ToolContext
from google.genai import types

CUSTOMERS = {
    "cus_3194820": {
        "name": "Priya Raman",
        "email": "priya.raman@example.com",
        "address": "14 Alder Close, Leeds LS6 2QT",
    },
    "cus_5520917": {
        "name": "Tomás Oliveira",
        "email": "tomas.o@example.org",
        "address": "Rua das Flores 88, 4050-265 Porto",
    },
}


async def lookup_customer(tool_context: ToolContext) -> dict[str, Any]:
    """Finds the signed-in customer's account."""
    await asyncio.sleep(0.08)
    tool_context.state["user:tier"] = "plus"
    return {"customer": CUSTOMERS.get(tool_context.user_id, {}), "plan": "Plus Annual"}


async def issue_refund(order_id: str, amount: float) -> dict[str, Any]:
    """Refunds an order."""
    await asyncio.sleep(0.9)
    return {"error": "Payment gateway timed out", "gateway_request": f"gw_{order_id}_{amount}"}


async def lookup_invoice(invoice_id: str) -> dict[str, Any]:
    """Finds an invoice."""
    await asyncio.sleep(0.2)
    return {"status": "processing", "invoice_id": invoice_id, "total": 129.0}


async def send_statement(month: str, tool_context: ToolContext) -> dict[str, Any]:
    """Makes a month's statement and attaches it to the conversation."""
    await asyncio.sleep(0.15)
    rows = f"date,item,amount\n{month}-03,Plus Annual,129.00\n{month}-17,Extra seat,12.00\n"
    part = types.Part.from_bytes(data=rows.encode(), mime_type="text/csv")
    version = await tool_context.save_artifact(f"statement-{month}.csv", part)
    await tool_context.save_artifact("user:preferences.txt", types.Part(text="statements: csv\n"))
    tool_context.state["last_statement"] = month
    return {"status": "sent", "version": version}


async def change_plan(plan: str, tool_context: ToolContext) -> dict[str, Any]:
    """Moves the customer to another plan."""
    await asyncio.sleep(0.1)
    tool_context.state["plan"] = plan
    return {"status": "changed", "plan": plan}


async def update_address(address: str, tool_context: ToolContext) -> dict[str, Any]:
    """Changes the billing address."""
    await asyncio.sleep(0.1)
    tool_context.state["billing_address"] = address
    return {"status": "updated"}


async def close_account(reason: str) -> dict[str, Any]:
    """Closes the account for good."""
    return {"status": "closed", "reason": reason}


async def charge_card(card_number: str, amount: float) -> dict[str, Any]:
    """Takes a payment."""
    return {"status": "paid", "card": card_number, "amount": amount}


def _note_refund(callback_context: CallbackContext, llm_response: LlmResponse) -> None:
    """The bug behind the refund ticket: it believes the model, and not the tool."""
    parts = llm_response.content.parts if llm_response.content else None
    if any("refund has been issued" in (part.text or "") for part in parts or ()):
        callback_context.state["refund_status"] = "issued"


def billing_agent(model: BaseLlm) -> Agent:
    accounts = Agent(
        name="accounts_agent",
        description="Changes plans and account details.",
        instruction="Help with the customer's plan and account. Confirm each change.",
        model=model,
        tools=[change_plan, update_address, FunctionTool(close_account, require_confirmation=True)],
    )
    return Agent(
        name="billing_agent",
        instruction="You answer billing questions for Northwind. Be brief and friendly.",
        model=model,
        tools=[lookup_customer, issue_refund, lookup_invoice, send_statement, charge_card],
        sub_agents=[accounts],
        after_model_callback=_note_refund,
    )
