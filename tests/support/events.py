"""Short ways to write ADK events."""

from google.adk.events import Event, EventActions
from google.genai import types

START = 1_790_000_000.0  # 2026-09-21T14:13:20Z
AGENT = "billing_agent"


def event(*parts, author=AGENT, run="run-1", role=None, actions=None, **fields):
    parts = [types.Part(text=part) if isinstance(part, str) else part for part in parts]
    from_user = author == "user" or any(part.function_response for part in parts)
    content = types.Content(role=role or ("user" if from_user else "model"), parts=parts)
    return Event(
        author=author,
        invocation_id=run,
        content=content if parts else None,
        actions=EventActions(**actions or {}),
        **fields,
    )


def user(*parts, **fields):
    return event(*parts, author="user", **fields)


def call_part(name, args=None, id=None):  # noqa: A002
    return types.Part(function_call=types.FunctionCall(name=name, args=args or {}, id=id))


def result_part(name, response, id=None):  # noqa: A002
    return types.Part(function_response=types.FunctionResponse(name=name, response=response, id=id))


def call(name, args=None, call_id=None, **fields):
    return event(call_part(name, args, call_id), **fields)


def result(name, response, call_id=None, **fields):
    return event(result_part(name, response, call_id), **fields)


def numbered(events, step=1.0, start=START):
    """Gives the events the ids e00000, e00001, … and times `step` seconds apart."""
    events = list(events)
    for number, item in enumerate(events):
        item.id, item.timestamp = f"e{number:05}", start + number * step
    return events


def refund():
    return numbered(
        [
            user("Please refund order 88214417"),
            call("issue_refund", {"order_id": "88214417", "amount": 59.9}, "c1"),
            result("issue_refund", {"error": "Gateway timed out", "trace": "abc"}, "c1"),
            event(
                "Your refund has been issued and should arrive in 3-5 days.",
                actions={"state_delta": {"refund_status": "issued"}},
            ),
        ]
    )


REFUND_POLICY = {
    "show_state": ["refund_status", "user:tier", "app:region"],
    "tools": {"issue_refund": {"show_args": ["order_id"], "show_result": ["error"]}},
}
