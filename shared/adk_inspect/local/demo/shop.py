"""The demo's agent for equipment that customers order, and its tools. All is made up."""

import asyncio
from typing import Any

from google.adk.agents import Agent
from google.adk.models import BaseLlm

_HEADSETS: dict[str, dict[str, Any]] = {
    "4410275831": {"connection": "wired", "colour": "black", "price": 49.0},
    "7302918846": {"connection": "wireless", "colour": "black", "price": 79.0},
    "7302918864": {"connection": "wireless", "colour": "white", "price": 79.0},
}


async def get_order(order_id: str) -> dict[str, Any]:
    """Finds an order, and the ways in which its customer can pay."""
    await asyncio.sleep(0.08)
    item = {"item_id": "4410275831", "product_id": "5068123", "name": "Headset"}
    return {
        "order_id": order_id,
        "status": "delivered",
        "items": [item | _HEADSETS["4410275831"]],
        "payment_methods": [{"id": "gift_card_3390692", "type": "gift card", "balance": 40.0}],
    }


async def get_product(product_id: str) -> dict[str, Any]:
    """Lists a product's variants."""
    await asyncio.sleep(0.07)
    return {"product_id": product_id, "name": "Headset", "variants": _HEADSETS}


async def exchange_item(
    order_id: str, item_id: str, new_item_id: str, payment_method_id: str
) -> dict[str, Any]:
    """Exchanges a delivered item for another variant, and charges the difference."""
    await asyncio.sleep(0.3)
    difference = _HEADSETS[new_item_id]["price"] - _HEADSETS[item_id]["price"]
    paid = {"charged": difference, "payment_method_id": payment_method_id}
    return {"status": "exchange requested", "order_id": order_id, **paid}


def shop_agent(model: BaseLlm) -> Agent:
    return Agent(
        name="shop_agent",
        instruction="You help Northwind's customers with the equipment that they have ordered.",
        model=model,
        tools=[get_order, get_product, exchange_item],
    )
