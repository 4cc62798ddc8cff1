"""One session's traces, from spans that ADK wrote."""

import subprocess
import sys
from pathlib import Path

import pytest
from google.adk.tools import FunctionTool
from google.genai import types
from opentelemetry.sdk.trace import Event

from adk_inspect.local.demo.model import call, refuse, say
from tests.support.site import S, Site, refusal
from tests.support.tracing import NOW, ToolFailedError, run_span, span, span_id, trace_id
from tests.traces.scenes import (
    ANSWER,
    SEARCH,
    agent,
    all_sources,
    both_schemas,
    codes,
    named,
    parts,
    prompts,
    read,
    refund,
)


@all_sources
@both_schemas
def test_the_refund_is_read_with_its_content(traced, serve):
    events = refund(traced)
    site = serve()
    listed = site.read(f"{S}/traces")
    [row] = listed["traces"]
    assert (row["input"], row["answer"]) == ("Please refund order ****4417", ANSWER)
    assert (row["status"], row["agent"], row["unproven"]) == ("error", "billing_agent", None)
    used = sum(event.usage_metadata.total_token_count for event in events if event.usage_metadata)
    assert row["tokens"]["total"] == listed["totals"]["tokens"]["total"] == used

    trace = read(site, row["traceId"])
    stored = {(row["span_id"], row["parent_span_id"], row["name"]) for row in traced.rows}
    assert {(s["spanId"], s["parentSpanId"], s["name"]) for s in trace["spans"]} == stored
    assert sum(span["tokens"]["total"] for span in trace["spans"] if span["tokens"]) == used
    assert (trace["missing"], trace["notices"], trace["cut"]) == ([], [], False)

    sent = {"order_id": "****4417", "note": "[redacted]"}
    got = {"error": "Gateway timed out", "internal": "[redacted]"}
    the_call = {"type": "tool_call", "name": "issue_refund", "data": sent}
    the_result = {"type": "tool_result", "name": "issue_refund", "data": got}
    [tool] = named(trace, "execute_tool")
    assert (tool["status"], tool["eventId"]) == ("error", events[2].id)
    assert parts(tool["input"] + tool["output"]) == [the_call, the_result]
    last = prompts(trace)[-1]
    instruction, *turns = parts(last["input"])
    assert instruction == {"type": "withheld", "reason": "instructions_off"}
    assert turns == [{"type": "text", "text": row["input"]}, the_call, the_result]
    assert parts(last["output"]) == [{"type": "text", "text": ANSWER}]
    assert last["tools"] == ["issue_refund"]
    assert last["attributes"]["gen_ai.response.finish_reasons"] == "stop"


@both_schemas
def test_each_trace_of_a_resumed_invocation_has_its_own_input_and_answer(traced, serve):
    def close():
        """Closes the account."""
        return {"status": "ok"}

    tools = [FunctionTool(close, require_confirmation=True)]
    made = agent(call("close"), say("It is closed."), tools=tools)
    events = traced.run(made, "Close it")
    *_, asked = (made_call for event in events for made_call in event.get_function_calls())
    reply = types.FunctionResponse(id=asked.id, name=asked.name, response={"confirmed": True})
    traced.run(made, [types.Part(function_response=reply)], invocation_id=events[0].invocation_id)
    rows = serve().read(f"{S}/traces")["traces"]
    assert [(row["input"], row["answer"]) for row in rows] == [
        ("Close it", None),
        (None, "It is closed."),
    ]


def test_a_trace_whose_root_has_not_arrived_has_its_input(traced, serve):
    refund(traced, "Refund it")
    traced.sql("DELETE FROM spans WHERE parent_span_id IS NULL")
    [row] = serve().read(f"{S}/traces")["traces"]
    assert (row["incomplete"], row["input"], row["answer"]) == (True, "Refund it", ANSWER)


def test_the_manuals_laptop_recipe_records_content(tmp_path):
    root = Path(__file__).parents[2]
    recipe = (root / "docs/traces.md").read_text().split("```python")[1].split("```")[0]
    run = """
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from tests.support.site import APP, SESSION, USER
from tests.traces.scenes import ANSWER, agent, say
import asyncio
sessions = SqliteSessionService("sessions.db")
runner = Runner(app_name=APP, agent=agent(say(ANSWER)), session_service=sessions)
asyncio.run(runner.run_debug("Hi", user_id=USER, session_id=SESSION))
"""
    environment = {"PYTHONPATH": str(root), "NO_GCE_CHECK": "true"}
    subprocess.run([sys.executable, "-c", recipe + run], cwd=tmp_path, env=environment, check=True)
    site = Site(tmp_path, {"traces": "sqlite:///spans.db"})
    [row] = site.read(f"{S}/traces")["traces"]
    [prompt] = prompts(read(site, row["traceId"]))
    assert parts(prompt["output"]) == [{"type": "text", "text": ANSWER}]


@both_schemas
def test_each_event_leads_to_its_span_and_back(traced, serve, schema):
    both = call("issue_refund", order_id="1") + call("lookup")

    def lookup():
        """Works."""
        return {"status": "ok"}

    events = traced.run(agent(both, say("Done."), tools=[lookup, *agent().tools]), "Hi")
    site = serve()
    trace = read(site, traced.trace_ids[0])
    by_id = {span["spanId"]: span for span in trace["spans"]}
    landed = []
    for event in site.read(f"{S}/timeline")["events"]:
        path, _, query = event["traceUrl"].removeprefix("/#").partition("?")
        landed.append(by_id[site.read(f"{path}?{query}")["focus"]["spanId"]])
    assert [span["kind"] for span in landed] == ["run", "tool", "tool", "model"]
    assert landed[1]["name"] == landed[2]["name"] == "execute_tool issue_refund"  # the failed one
    assert landed[3]["eventId"] == events[3].id
    assert {span["eventId"] for span in named(trace, "execute_tool")} == {events[2].id}
    assert {span["invocationId"] for span in trace["spans"]} == {events[0].invocation_id}
    assert site.read(f"{S}/traces?eventId=other&invocationId=other")["focus"] is None


@pytest.mark.parametrize("source", ["sqlite", "bigquery"])
def test_an_exception_is_masked_and_its_stack_hidden(traced, serve):
    def issue_refund():
        """Raises."""
        raise ToolFailedError("No card for jo.bloggs@example.org")

    traced.run(agent(call("issue_refund"), tools=[issue_refund]), "Refund")
    trace = read(serve(), traced.trace_ids[0])
    assert trace["spans"][0]["statusMessage"].endswith("No card for [EMAIL]")
    [tool] = named(trace, "execute_tool")
    assert tool["errorType"] == "ToolFailedError"
    assert tool["events"][0]["at"] >= tool["start"]
    assert tool["events"][0]["attributes"]["exception.message"] == "No card for [EMAIL]"
    assert tool["events"][0]["attributes"]["exception.stacktrace"] == "[redacted]"


def test_a_status_agrees_with_the_timeline(traced, serve):
    def issue_refund():
        """Fails in a way that ADK does not notice."""
        return {"status": "failed"}

    replies = call("issue_refund"), refuse("SAFETY", "Blocked.")
    traced.run(agent(*replies, tools=[issue_refund]), "Refund")
    spans = read(serve(), traced.trace_ids[0])["spans"]
    assert [span["status"] for span in spans[2:]] == ["ok", "error", "error"]


def test_spans_without_content_say_so(traced, serve):
    traced.content = "NO_CONTENT"
    refund(traced)
    site = serve()
    assert {span["content"] for span in read(site, traced.trace_ids[0])["spans"]} == {
        "not_recorded"
    }
    assert site.read(f"{S}/traces")["traces"][0]["answer"] == ANSWER


@both_schemas
def test_lost_spans_are_named(traced, serve):
    events = refund(traced)
    [lost] = traced.sql("SELECT span_id FROM spans WHERE name LIKE 'invoke_agent%'")
    traced.sql("DELETE FROM spans WHERE name LIKE 'invoke_agent%' OR name LIKE 'execute_tool%'")
    trace = read(serve(), traced.trace_ids[0])
    assert trace["missing"] == [
        {"spanId": lost["span_id"], "eventId": None, "tool": None},
        {"spanId": None, "eventId": events[2].id, "tool": "issue_refund"},
    ]
    assert [span["content"] for span in trace["spans"] if span["orphan"]] == ["shown", "shown"]
    assert trace["incomplete"]
    assert "arriving" in codes(trace)


def test_late_spans_circles_and_deep_chains_are_drawn(traced, serve):
    root = run_span("run-1")
    chain = [root]
    for _ in range(1500):
        chain.append(span("step", chain[-1]))
    first = span("first", root)
    traced.write(
        *chain, span("late", root, at=0.5, seconds=2), first, second := span("second", first)
    )
    traced.sql("UPDATE spans SET parent_span_id = ? WHERE name = 'first'", span_id(second))
    trace = serve().read(f"{SEARCH}/{trace_id(root)}", "ops")
    assert (trace["spanCount"], trace["durationMs"]) == (1504, 2500)
    assert max(span["depth"] for span in trace["spans"]) == 1500
    assert [span["name"] for span in trace["spans"] if span["late"]] == ["late"]
    assert [span["name"] for span in trace["spans"] if span["orphan"]] == ["first"]


@pytest.mark.parametrize("source", ["sqlite", "bigquery"])
def test_scores_come_from_span_events_and_attributes(traced, serve):
    events = traced.run(agent(say("Hello.")), "Hi")
    result = {
        "gen_ai.evaluation.name": "helpfulness",
        "gen_ai.evaluation.score.value": 0.75,
        "gen_ai.evaluation.score.label": "good",
        "gen_ai.evaluation.explanation": "It quoted the kettle.",
    }
    root = run_span(
        events[0].invocation_id, events=[Event("gen_ai.evaluation.result", result, NOW)]
    )
    traced.write(root, span("judge", root, result | {"gen_ai.evaluation.name": "safety"}))
    site = serve()
    first, second = site.read(f"{S}/traces")["traces"][0]["evaluations"]
    assert first == {
        "name": "helpfulness",
        "score": 0.75,
        "label": "good",
        "explanation": "[redacted]",
    }
    assert (second["name"], second["score"]) == ("safety", 0.75)
    for_ops = site.read(f"{S}/traces", "ops")["traces"][0]["evaluations"]
    assert for_ops == [{"name": "safety", "score": 0.75, "label": None, "explanation": None}]


def test_a_sessions_traces_are_paged_in_order(traced, serve):
    traced.run(agent(*[say("Yes.")] * 3), "one", "two", "three")
    pages = list(serve().pages(f"{S}/traces", limit=2))
    assert [[row["input"] for row in page["traces"]] for page in pages] == [
        ["one", "two"],
        ["three"],
    ]
    assert pages[0]["totals"] == pages[1]["totals"]


def test_reads_are_audited_and_need_a_ticket(traced, serve):
    refund(traced)
    site, [stored] = serve(), traced.trace_ids
    read(site, stored.upper())
    assert refusal(site.get(f"{S}/traces/{stored}", ticket=None)) == (403, "ticket_required")
    assert refusal(site.get(f"{SEARCH}/{stored}")) == (403, "role_required")
    allowed, denied, _ = site.audit
    assert (allowed["endpoint"], allowed["level"]) == ("traces", "redacted")
    assert allowed["detail"] == denied["detail"] == {"traceId": stored}
    assert refusal(site.get(f"{S}/traces/xyz")) == (400, "bad_input")
    assert refusal(site.get(f"{S}/traces/{'f' * 32}")) == (404, "trace_not_found")
    assert refusal(site.get(f"{S}/traces/{stored}/spans/{'f' * 16}")) == (404, "span_not_found")
    assert refusal(site.get(f"{S}-other/traces")) == (404, "session_not_found")


def test_openinference_spans_are_named_as_a_run_and_its_agents(traced, serve):
    invocation = traced.run(agent(say("Hello.")), "Hi")[0].invocation_id
    ids = {"gen_ai.conversation.id": "s1", "gcp.vertex.agent.invocation_id": invocation}
    root = span("invocation [billing]", None, ids)
    traced.write(root, span("agent_run [billing_agent]", root, ids))
    spans = read(serve(), trace_id(root))["spans"]
    assert [(each["kind"], each["name"]) for each in spans] == [
        ("run", "invocation billing"),
        ("agent", "agent_run billing_agent"),
    ]
