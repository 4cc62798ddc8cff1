"""Workflows, code execution, speech and agents used as tools, as ADK itself stores them."""

import json

import pytest
from google.adk import Workflow
from google.adk.agents import Agent
from google.adk.tools import AgentTool
from google.genai import types

from adk_inspect.local.demo.model import ScriptedModel, call, refuse, say
from tests.support.events import event, numbered, user
from tests.support.site import APP, S, Site
from tests.support.tracing import ToolFailedError, Traced


@pytest.fixture
def played(tmp_path):
    def play(root):
        Traced(tmp_path).run(root, "refund please")
        tools = {"classify": {"show_result": ["topic"]}}
        return Site(tmp_path, {"traces": "sqlite:///spans.db", "tools": tools})

    return play


def agent(name, *replies, tools=()):
    return Agent(name=name, model=ScriptedModel(replies=list(replies)), tools=list(tools))


def classify():
    return {"topic": "refund", "note": "private"}


def issue_refund():
    return {"error": "gateway timeout"}


def reply():
    return "Your refund of $20 has been issued."


def crash():
    raise ToolFailedError("ledger down")


def test_nodes_are_named_steps_and_the_workflows_output_is_its_answer(played):
    site = played(Workflow(name="wf", edges=[("START", classify, issue_refund, reply)]))
    page = site.read(f"{S}/timeline")
    assert [(e["kind"], e["step"]["name"], e["step"]["status"]) for e in page["events"][1:]] == [
        ("step", "classify", "ok"),
        ("step", "issue_refund", "failed"),
        ("final", "reply", "ok"),
    ]
    assert page["events"][1]["step"]["output"] == {"topic": "refund", "note": "[redacted]"}
    assert (page["events"][-1]["text"], page["events"][-1]["outcome"]) == (reply(), "answered")
    assert ("claim_without_action", "issue_refund") in {
        (f["type"], f["tool"]) for f in page["findings"]
    }
    assert [write["tool"] for write in site.read(f"{S}/summary")["writes"]] == ["issue_refund"]
    [fault] = site.read(f"{S}/eval-case")["eval_cases"][0]["adk_inspect"]["faults"]
    assert fault["said"]["parts"] == [{"text": reply()}]
    [trace] = site.read(f"{S}/traces")["traces"]
    assert (trace["status"], trace["answer"]) == ("error", reply())


def test_a_workflow_that_answers_with_data_keeps_to_its_allow_list(played):
    site = played(Workflow(name="wf", edges=[("START", classify)]))
    [turn] = site.read(f"{S}/eval-case")["eval_cases"][0]["conversation"]
    said = json.loads(turn["final_response"]["parts"][0]["text"])
    assert (said["topic"], said.keys()) == ("refund", {"topic", "note"})
    assert said["note"] != classify()["note"]


@pytest.mark.parametrize(
    "root",
    [
        lambda: Workflow(name="wf", edges=[("START", classify, crash)]),
        lambda: agent("front", call("crash"), tools=[crash]),
    ],
    ids=["node", "tool"],
)
def test_what_raised_is_named_and_is_no_model_error(played, root):
    [finding] = played(root()).read(f"{S}/summary", "ops")["findings"]
    assert (finding["type"], finding["tool"]) == ("tool_raised", "crash")
    assert finding["message"].endswith("ToolFailedError.")


@pytest.mark.parametrize("code", ["SAFETY", "RESOURCE_EXHAUSTED"])
def test_a_models_error_names_its_code_and_is_never_ok_in_a_trace(played, code):
    site = played(agent("front", refuse(code, "No")))
    [finding] = site.read(f"{S}/summary", "ops")["findings"]
    assert (finding["type"], code in finding["message"]) == ("model_error", True)
    assert site.read(f"{S}/traces", "ops")["traces"][0]["status"] == "error"
    [row] = site.read(f"/apps/{APP}/traces?status=error", "ops")["rows"]
    assert row["status"] != "ok"
    assert site.read(f"/apps/{APP}/traces?status=ok", "ops")["rows"] == []


def test_an_agent_used_as_a_tool_is_said_to_store_no_steps_and_leads_to_its_caller(played):
    inner = agent("billing", call("issue_refund"), say("Refund issued."), tools=[issue_refund])
    asks = call("billing", request="refund 1")
    site = played(agent("front", asks, say("Your refund is done."), tools=[AgentTool(inner)]))
    page = site.read(f"{S}/timeline")
    assert (page["unavailable"], page["findings"]) == (["inner_steps"], [])
    assert page["events"][1]["toolCalls"][0]["agentAsTool"]
    trace_id = site.read(f"{S}/traces")["traces"][0]["traceId"]
    [row] = site.read(f"/apps/{APP}/traces?traceId={trace_id[:8]}…", "ops")["rows"]
    assert (row["traceId"], site.audit[-1]["session"]) == (trace_id, "s1")
    for path in (f"{S}/traces/{trace_id}", f"/apps/{APP}/traces/{trace_id}"):
        spans = [span for span in site.read(path, "ops")["spans"] if span["inAgentTool"]]
        assert {(s["sessionId"], s["eventId"]) for s in spans} == {("s1", page["events"][2]["id"])}
        assert site.audit[-1]["session"] == "s1"


def test_code_its_failure_and_text_in_one_event_are_an_answer(store, site):
    code = types.Part.from_executable_code(code="print(120/0)", language="PYTHON")
    ran = types.Part.from_code_execution_result(outcome="OUTCOME_FAILED", output="ZeroDivision")
    store.write(numbered([user("Split my bill"), event(code, ran, "Your total is $40.")]))
    page = site.read(f"{S}/timeline")
    answer = page["events"][1]
    assert (answer["kind"], [a["failed"] for a in answer["attachments"]]) == (
        "final",
        [False, True],
    )
    assert [finding["type"] for finding in page["findings"]] == ["answered_after_tool_error"]


def test_only_the_answer_that_was_cut_off_is_interrupted(store, site):
    def spoken(text):
        return event(output_transcription=types.Transcription(text=text))

    whole = [user("Hi"), spoken("Hello."), event(turn_complete=True), event(interrupted=True)]
    store.write(numbered([*whole, user("And?"), spoken("Well, I have"), event(interrupted=True)]))
    events = site.read(f"{S}/timeline")["events"]
    assert [item["text"] for item in events if item["interrupted"]] == ["Well, I have"]
