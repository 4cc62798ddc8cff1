"""Whose trace is it? Two users can have the same session id, and even share a trace."""

import json
import uuid

import pytest
from google.adk.agents import Agent
from google.adk.tools import AgentTool

from adk_inspect.local.demo.model import ScriptedModel, call, say
from tests.support import writers
from tests.support.pager import approved_grant
from tests.support.site import S, refusal
from tests.support.tracing import ToolFailedError, span, trace_id
from tests.traces.scenes import agent, all_sources, both_schemas, codes, prompts, read, refund


@all_sources
@both_schemas
def test_another_users_session_of_the_same_id_stays_shut(traced, serve, pager):
    refund(traced)
    refund(traced, "My walnut order", user="other")
    site, (ours, theirs) = serve(break_glass=pager.section), traced.trace_ids
    glass = approved_grant(site)
    [their_span, *_] = (row["span_id"] for row in traced.rows if row["trace_id"] == theirs)
    for who, options in (("reader", {}), ("ops", {}), ("engineer", {"glass": glass})):
        assert [t["traceId"] for t in site.read(f"{S}/traces", who, **options)["traces"]] == [ours]
        for path in (theirs, f"{theirs}/spans/{their_span}"):
            assert refusal(site.get(f"{S}/traces/{path}", who, **options)) == (
                404,
                "trace_not_found",
            )


def test_the_users_other_session_is_not_reached_through_this_one(traced, serve):
    refund(traced)
    refund(traced, session="s2")
    assert refusal(serve().get(f"{S}/traces/{traced.trace_ids[1]}")) == (404, "trace_not_found")


@both_schemas
def test_a_trace_that_holds_two_users_shows_one(traced, serve):
    with traced.tracing() as tracer, tracer.start_as_current_span("POST /batch/walnut"):
        theirs = refund(traced, "My walnut order", user="other")
        ours = refund(traced)
    site, [shared] = serve(), traced.trace_ids
    trace = read(site, shared)
    assert {span["invocationId"] for span in trace["spans"]} == {None, ours[0].invocation_id}
    assert trace["spans"][0]["content"] == "outside_run"
    assert codes(trace) == ["other_runs"]
    assert len(prompts(trace)) == 2
    assert "walnut" not in json.dumps([trace, site.read(f"{S}/traces")])
    for row in traced.sql("SELECT * FROM spans WHERE invocation_id = ?", theirs[0].invocation_id):
        assert site.get(f"{S}/traces/{shared}/spans/{row['span_id']}").status_code == 404


@both_schemas
@pytest.mark.parametrize("form", ["run-1", "nightly-{}", "e-{}"])
def test_an_invocation_id_that_callers_chose_proves_nothing(traced, serve, form):
    shared = form.format(uuid.uuid4())
    refund(traced, invocation_id=shared)
    refund(traced, "My walnut order", user="other", invocation_id=shared)
    site, (ours, theirs) = serve(), traced.trace_ids
    assert len(prompts(read(site, ours))) == 2
    trace = read(site, theirs)
    assert {span["content"] for span in trace["spans"]} == {"span_lacks_ids"}
    assert codes(trace) == ["span_lacks_ids"]


@both_schemas
def test_a_run_whose_model_raised_is_tied_by_its_invocation(traced, serve):
    traced.run(agent(ToolFailedError("Overloaded")), "Hello")
    assert "Overloaded" in read(serve(), traced.trace_ids[0])["spans"][0]["statusMessage"]


@both_schemas
@pytest.mark.parametrize("form", ["nightly-{}", "e-{}-nightly"])
def test_a_run_that_names_no_answer_needs_an_invocation_id_of_adks(traced, serve, form):
    shared = form.format(uuid.uuid4())
    refund(traced, invocation_id=shared)
    traced.run(agent(ToolFailedError("walnut")), "Hello", user="other", invocation_id=shared)
    trace = read(serve(), traced.trace_ids[1])
    assert {span["content"] for span in trace["spans"]} == {"span_lacks_ids"}
    assert "walnut" not in json.dumps(trace)


def test_a_store_without_ids_gives_metadata_and_the_reason(traced, serve, firestore_emulator):
    java = writers.JavaWriter()
    java.write(refund(traced))
    site = serve({"sessions": java.setting})
    listed = site.read(f"{S}/traces")
    [row] = listed["traces"]
    assert (row["unproven"], row["input"], codes(listed)) == (
        "store_lacks_ids",
        None,
        ["store_lacks_ids"],
    )
    trace = read(site, row["traceId"])
    assert {span["content"] for span in trace["spans"]} == {"store_lacks_ids"}
    assert trace["tokens"]["total"] > 0
    assert "Gateway" not in json.dumps(trace)


def test_a_session_past_the_limit_gives_metadata_and_the_reason(traced, serve):
    refund(traced)
    refund(traced)
    site = serve(limits={"replay_events": 4})
    rows = site.read(f"{S}/traces")["traces"]
    assert [row["unproven"] for row in rows] == [None, "session_too_long"]
    assert prompts(read(site, rows[1]["traceId"])) == []


def test_spans_with_only_a_session_id_give_metadata(traced, serve):
    refund(traced)
    bare = span("invoke_agent a", None, {"gen_ai.conversation.id": "s1"}, error="walnut")
    traced.write(bare)
    [shown] = read(serve(), trace_id(bare))["spans"]
    assert (shown["content"], shown["status"], shown["statusMessage"]) == (
        "span_lacks_ids",
        "error",
        None,
    )


@both_schemas
def test_an_agent_tools_prompts_need_raw_access(traced, serve, pager):
    helper = Agent(name="helper", model=ScriptedModel(replies=[say("It is a kettle.")]))
    replies = call("helper", request="Which lantern?"), say("Done.")
    traced.run(agent(*replies, tools=[AgentTool(helper)]), "Ask")
    site, [stored] = serve(break_glass=pager.section), traced.trace_ids
    trace = read(site, stored)
    assert trace["spanCount"] == len(traced.rows)
    assert "nested_run" in {span["content"] for span in trace["spans"]}
    assert "kettle" not in json.dumps(trace)
    assert "lantern" not in json.dumps(trace)
    raw = read(site, stored, "engineer", glass=approved_grant(site))
    assert len(prompts(raw)) == 3
