"""Secrets in every field of a span, and none in any answer."""

import json
import random

import pytest
from opentelemetry.sdk.trace import Event

from adk_inspect.local.demo.model import say
from adk_inspect.stores.traces.attributes import CONTENT, INVOCATION, METADATA, OPERATION
from tests.support.pager import approved_grant
from tests.support.site import S
from tests.support.tracing import NOW, run_span, span, span_id, trace_id
from tests.traces.scenes import (
    SEARCH,
    agent,
    all_sources,
    prompts,
)


def planted_spans(chance, invocation, secrets):
    """A trace with a secret in every place that a span has. `word` is one that no masker knows."""

    def personal():
        name = "".join(chance.choices("bcdfghjklmnpqrstvwxz", k=10))
        digits = "".join(chance.choices("123456789", k=12))
        secret, text = chance.choice(
            [(name, f"{name}@example.org"), (digits[:8], f"card {digits}")]
        )
        secrets.append(secret)
        return text

    def word():
        secrets.append("".join(chance.choices("bcdfghjklmnpqrstvwxz", k=10)))
        return secrets[-1]

    def data():
        return {personal(): word(), "order_id": personal(), "error": personal(), "x": [word()]}

    def content():
        found = [
            {"text": word()},
            {"text": word(), "thought": True, "thought_signature": word()},
            {"function_call": {"id": word(), "name": "issue_refund", "args": data()}},
            {"function_response": {"id": word(), "name": personal(), "response": data()}},
            {"inline_data": {"data": word(), "mime_type": personal()}},
            {"file_data": {"file_uri": word(), "mime_type": personal()}},
            {"executable_code": {"code": word()}},
            {word(): word()},
            {"text": f"[{personal()}] called tool `issue_refund` with parameters: {data()}"},
        ]
        return [{"role": role, "parts": found} for role in ("user", "model", word())]

    def messages():
        found = [
            {"type": "text", "content": word()},
            {"type": "reasoning", "content": word()},
            {"type": "tool_call", "id": "c", "name": "issue_refund", "arguments": data()},
            {"type": "tool_call_response", "id": word(), "response": data()},
            {"type": "blob", "mime_type": personal(), "data": word()},
            {"type": word(), "content": word()},
        ]
        return json.dumps([{"role": word(), "parts": found, "finish_reason": word()}])

    def attributes():
        ties = (INVOCATION, OPERATION, "gen_ai.conversation.id", "gcp.vertex.agent.session_id")
        config = {"system_instruction": personal(), "labels": {word(): word()}}
        answer = {"content": {"parts": [{"text": personal()}]}, "error_message": word()}
        return {key: personal() for key in (*METADATA, *CONTENT) if key not in ties} | {
            word(): word(),
            "user.id": word(),
            "gcp.vertex.agent.llm_request": json.dumps({"config": config, "contents": content()}),
            "gcp.vertex.agent.llm_response": json.dumps(answer),
            "gcp.vertex.agent.tool_call_args": json.dumps(data()),
            "gcp.vertex.agent.tool_response": json.dumps(data())[:-1],
            "gen_ai.output.messages_ref": f"gs://{word()}/{word()}",
        }

    def modern():
        definition = {"name": personal(), "description": word()}
        return {
            "gen_ai.input.messages": messages(),
            "gen_ai.output.messages": messages(),
            "gen_ai.system_instructions": json.dumps([{"type": "text", "content": personal()}]),
            "gen_ai.tool.definitions": json.dumps([definition]),
            "gen_ai.tool.call.arguments": json.dumps(data()),
            "gen_ai.tool.call.result": json.dumps(word()),
        }

    root = run_span(invocation)
    spans = [root, run_span(personal(), personal(), root)]
    for name in ("call_llm", "generate_content", "execute_tool", "invoke_agent", "GET", "query"):
        for more in ({}, modern()):
            events = [Event(n, attributes(), NOW) for n in (personal(), "gen_ai.evaluation.result")]
            options = {"error": personal(), "events": events}
            spans.append(span(f"{name} {personal()}", root, attributes() | more, **options))
    return spans


def test_raw_access_shows_nothing_of_spans_that_may_be_anothers(traced, serve, pager):
    secrets = []
    traced.run(agent(say("Hello.")), "Hi", invocation_id="run-1")
    spans = planted_spans(random.Random(3), "run-1", secrets)
    traced.write(*spans)
    site = serve(break_glass=pager.section)
    glass, paths = approved_grant(site), (f"{S}/traces", f"{S}/traces/{trace_id(spans[0])}")
    listed, trace = (site.read(path, "engineer", glass=glass) for path in paths)
    assert (trace["level"], trace["spanCount"]) == ("raw", len(spans) - 1)
    shown = json.dumps([listed, trace])
    assert [secret for secret in secrets if secret in shown] == []


@all_sources
@pytest.mark.parametrize("seed", [1, 2])
def test_no_secret_planted_in_a_span_is_in_any_answer(traced, serve, seed):
    secrets = []
    invocation = traced.run(agent(say("Hello.")), "Hi")[0].invocation_id
    spans = planted_spans(random.Random(seed), invocation, secrets)
    traced.write(*spans)
    site, one = serve({"show_instructions": True}), f"{S}/traces/{trace_id(spans[0])}"
    paths = [f"{S}/traces", one, f"{one}/spans/{span_id(spans[2])}"]
    searches = [f"{SEARCH}?view={view}" for view in ("session", "trace", "span")]
    support = [site.read(path) for path in paths]
    ops = [site.read(p, "ops") for p in (*paths, *searches, f"{SEARCH}/{trace_id(spans[0])}")]
    assert len(prompts(support[1])) == 4  # so the content was there to be leaked
    shown = json.dumps([support, ops, site.audit])
    assert [secret for secret in secrets if secret in shown] == []
    for shown_span in ops[1]["spans"]:
        assert not any(
            shown_span[k] for k in ("input", "output", "events", "statusMessage", "tools")
        )
