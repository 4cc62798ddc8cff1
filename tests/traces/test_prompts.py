"""A prompt shows nothing that the timeline hides."""

import json
import sqlite3

import pytest
from google.adk.agents import Agent, SequentialAgent
from google.adk.models import LlmResponse
from google.adk.tools import ToolContext
from google.genai import types

from adk_inspect.local.demo.model import ScriptedModel, call, say, stream
from tests.support.pager import approved_grant
from tests.support.tracing import run_span, span, trace_id
from tests.traces.scenes import (
    agent,
    both_schemas,
    issue_refund,
    parts,
    prompts,
    read,
)

THOUGHT = [types.Part(text="The ledger says kettle.", thought=True)]


def last_prompt(site, traced, *who, **options):
    return prompts(read(site, traced.trace_ids[-1], *who, **options))[-1]


def everything(site, traced, *who, **options):
    return json.dumps([read(site, stored, *who, **options) for stored in traced.trace_ids])


@both_schemas
def test_what_another_agent_did_goes_through_the_allow_lists(traced, serve):
    second = Agent(name="second", model=ScriptedModel(replies=[say("Bye.")]))
    replies = call("issue_refund", order_id="88214417", note="it's a\nlantern"), say("Sorry.")
    traced.run(SequentialAgent(name="both", sub_agents=[agent(*replies), second]), "Refund")
    relayed = {"agent": "billing_agent", "name": "issue_refund"}
    assert parts(last_prompt(serve(), traced)["input"])[2:] == [
        {"type": "tool_call", **relayed, "data": {"note": "[redacted]", "order_id": "****4417"}},
        {
            "type": "tool_result",
            **relayed,
            "data": {"error": "Gateway timed out", "internal": "[redacted]"},
        },
        {"type": "text", "agent": "billing_agent", "text": "Sorry."},
    ]


def legacy_prompt(traced, serve, *texts, **options):
    """The shown parts of a prompt that ADK Java, or an older ADK, would write."""
    invocation = traced.run(agent(say("Hello.")), "Hi")[0].invocation_id
    request = {"contents": [{"role": "user", "parts": [{"text": text} for text in texts]}]}
    root = run_span(invocation)
    traced.write(
        root, span("call_llm", root, {"gcp.vertex.agent.llm_request": json.dumps(request)})
    )
    return parts(prompts(read(serve(**options), trace_id(root)))[0]["input"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            """[a] called tool `issue_refund` with parameters: {'note': 'kettle'}""",
            {"note": "[redacted]"},
        ),
        (
            """[a] `issue_refund` tool returned result: {"error": null, "x": "kettle"}""",
            {"error": None, "x": "[redacted]"},
        ),
        ("""[a] `issue_refund` tool returned result: {'error': Decimal('kettle')}""", None),
        ("""[a] `issue_refund` tool returned result: {'error': 'x'} [a] said: kettle""", None),
        ("""[a] `issue_refund` tool returned result: {'error': '\\ud800 kettle'}""", None),
        ("[a] `issue_refund` tool returned result: " + "[" * 5000 + "'kettle'", None),
        ("[a] thought: kettle", None),
        ("[a] said: kettle", None),
        ("a called tool: issue_refund({'note': 'kettle'})", None),
        ("<PAST_CONVERSATIONS>kettle</PAST_CONVERSATIONS>", None),
    ],
    ids=range(10),
)
def test_older_and_unknown_forms_fail_closed(traced, serve, text, expected):
    [part] = legacy_prompt(traced, serve, "For context:", text)
    assert part.get("data") == expected
    assert "kettle" not in json.dumps(part)


@both_schemas
def test_thoughts_need_raw_access_though_schema_2_does_not_mark_them(traced, serve, pager):
    replies = THOUGHT + call("issue_refund", order_id="1"), THOUGHT + say("It ") + say("failed.")
    traced.run(agent(*replies, say("Yes.")), "Refund", "Really?")
    site = serve(break_glass=pager.section)
    assert "ledger" not in everything(site, traced)
    assert {"type": "text", "text": "It failed."} in parts(last_prompt(site, traced)["input"])
    assert "ledger" in everything(site, traced, "engineer", glass=approved_grant(site))


@both_schemas
def test_a_value_split_over_a_stream_is_masked_whole(traced, serve):
    traced.run(agent(stream("Card 4111 1111 ", "1111 1111 is on file.")), "Which card?")
    output = parts(last_prompt(serve(), traced)["output"])
    assert [part["text"] for part in output if "text" in part] == ["Card ****1111 is on file."]


@both_schemas
def test_text_that_a_callback_adds_is_withheld(traced, serve):
    def add(callback_context, llm_request):
        llm_request.contents[-1].parts.append(types.Part(text="From the CRM: kettle"))

    traced.run(agent(say("Hello."), before_model_callback=add), "Hi")
    assert parts(last_prompt(serve(), traced)["input"])[1:] == [
        {"type": "text", "text": "Hi"},
        {"type": "withheld", "reason": "not_in_conversation"},
    ]


@both_schemas
def test_an_answer_that_a_guardrail_replaced_needs_raw_access(traced, serve, pager):
    def guard(callback_context, llm_response):
        return LlmResponse(content=types.Content(role="model", parts=say("I cannot share that.")))

    traced.run(agent(say("Our margin is in the kettle."), after_model_callback=guard), "Hi")
    site = serve(break_glass=pager.section)
    assert parts(last_prompt(site, traced)["output"]) == [
        {"type": "withheld", "reason": "not_in_conversation"}
    ]
    assert "kettle" in everything(site, traced, "engineer", glass=approved_grant(site))


@both_schemas
def test_known_values_are_masked_and_files_left_out(traced, serve):
    def lookup():
        """Finds the customer."""
        return {"customer": {"name": "Zephyrine Quillfeather"}}

    file = types.Part.from_bytes(data=b"kettle", mime_type="text/plain")
    replies = say("Hello."), call("lookup"), say("Found you.")
    traced.run(agent(*replies, tools=[lookup]), ["quillfeather here", file], "Find me")
    site = serve()
    first = prompts(read(site, traced.trace_ids[0]))[0]  # before the lookup
    assert parts(first["input"])[1] == {"type": "text", "text": "[NAME] here"}
    assert "kettle" not in everything(site, traced)


OPTED_IN = {"show_instructions": True}


@both_schemas
@pytest.mark.parametrize("static", [None, "Be brief."])
def test_instructions_are_withheld_unless_the_app_opts_in(traced, serve, static):
    def crm(tool_context: ToolContext):
        """Writes a value that is never stored."""
        tool_context.state["temp:crm"] = "kettle"

    settings = {
        "instruction": "Offer the {temp:crm?} or the {user:tier}.",
        "static_instruction": static,
    }
    made = agent(call("crm"), say("Hi."), tools=[crm], **settings)
    traced.run(made, "Hi", state={"user:tier": "lantern"})
    site = serve()
    first, *_ = parts(last_prompt(site, traced)["input"])
    assert first == {"type": "withheld", "reason": "instructions_off"}
    assert [word for word in ("kettle", "lantern") if word in everything(site, traced)] == []
    assert "the kettle or the lantern" in everything(serve(OPTED_IN), traced)


@both_schemas
def test_a_constant_instruction_is_shown_whole_whatever_the_state_does(traced, serve):
    def note(tool_context: ToolContext):
        """Writes keys that are not allow-listed."""
        tool_context.state.update({"step": 1, "kind": "refund"})

    text = "1. Never promise a refund."
    replies = say("Hello."), call("note"), say("Done.")
    traced.run(agent(*replies, tools=[note], instruction=text, output_key="last"), "Hi", "More")
    site = serve(OPTED_IN)
    sent = [prompt for stored in traced.trace_ids for prompt in prompts(read(site, stored))]
    assert [parts(prompt["input"])[0]["text"][: len(text)] for prompt in sent] == [text] * 3


@both_schemas
def test_an_instruction_is_masked_and_loses_its_memories(traced, serve):
    state = {"customer": {"name": "Zephyrine Quillfeather"}, "api_key": "carpet-sloe"}
    text = "Help Quillfeather at jo@example.org with {api_key} now. <PAST_CONVERSATIONS>kettle"
    traced.run(agent(say("Hi."), instruction=text), "Hi", state=state)
    assert parts(last_prompt(serve(OPTED_IN), traced)["input"])[0]["text"] == (
        "Help [NAME] at [EMAIL] with [SECRET] now. <PAST_CONVERSATIONS>\n[redacted]"
    )


@both_schemas
def test_raw_access_shows_all_but_credentials(traced, serve, pager):
    def sign_in(tool_context: ToolContext):
        """Returns a credential."""
        return {
            "access_token": "pillow",
            "nested": {"auth_type": "oauth2", "x": "pillow"},
            "ok": "kettle",
        }

    second = Agent(name="second", model=ScriptedModel(replies=[say("Bye.")]))
    first = agent(call("sign_in"), say("In."), tools=[sign_in], instruction="{api_key} {note}")
    state = {"api_key": "carpet-9f2c", "note": "lantern"}
    traced.run(SequentialAgent(name="both", sub_agents=[first, second]), "Hi", state=state)
    site = serve(break_glass=pager.section)
    shown = everything(site, traced, "engineer", glass=approved_grant(site))
    assert [word for word in ("kettle", "lantern", "pillow", "carpet") if word in shown] == [
        "kettle",
        "lantern",
    ]


def test_a_result_never_borrows_another_tools_allow_list(traced, serve):
    def vault():
        """Is on no allow-list."""
        return {"error": "kettle"}

    both = call("vault") + call("issue_refund", order_id="1")
    for part in both:
        part.function_call.id = "call_0"
    traced.run(agent(both, say("Done."), tools=[vault, issue_refund]), "Hi")
    assert "kettle" not in json.dumps(last_prompt(serve(), traced))


def test_text_that_is_erased_in_the_store_leaves_the_prompts_at_once(traced, serve):
    traced.run(agent(say("Hello.")), "My parcel is purple")
    site = serve()
    assert "purple" in everything(site, traced)
    with sqlite3.connect(traced.folder / "sessions.db") as database:
        database.execute("UPDATE events SET event_data = replace(event_data, 'purple', 'erased')")
    assert "purple" not in everything(site, traced)
