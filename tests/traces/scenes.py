"""Agents and short ways to read answers, for the tests of traces."""

import pytest
from google.adk.agents import Agent

from adk_inspect.local.demo.model import ScriptedModel, call, say
from tests.support.site import APP, S

SEARCH = f"/apps/{APP}/traces"
ANSWER = "Your refund has been issued."
both_schemas = pytest.mark.parametrize("schema", [1, 2])
all_sources = pytest.mark.parametrize("source", ["sqlite", "cloudtrace", "bigquery"])


def issue_refund(order_id: str, note: str = ""):
    """Refunds an order."""
    return {"error": "Gateway timed out", "internal": "kettle"}


def agent(*replies, tools=(issue_refund,), **settings):
    model = ScriptedModel(replies=list(replies))
    return Agent(name="billing_agent", model=model, tools=list(tools), **settings)


def refund(traced, message="Please refund order 88214417", **options):
    replies = call("issue_refund", order_id="88214417", note="lantern"), say(ANSWER)
    return traced.run(agent(*replies, instruction="Be brief."), message, **options)


def read(site, trace_id, *who, **options):
    return site.read(f"{S}/traces/{trace_id}", *who, **options)


def named(trace, name):
    return [span for span in trace["spans"] if span["name"].startswith(name)]


def prompts(trace):
    """The model calls that have content, which differ between the schemas."""
    return [span for span in trace["spans"] if span["kind"] == "model" and span["input"]]


def parts(messages):
    """Each part's fields that are set."""
    found = (part for message in messages for part in message["parts"])
    return [{key: value for key, value in part.items() if value is not None} for part in found]


def codes(answer):
    return [notice["code"] for notice in answer["notices"]]
