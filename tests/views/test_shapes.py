"""Stored shapes that break readers."""

import pytest
from google.adk.events.event_actions import EventCompaction
from google.genai import types

from tests.support.events import START, call, call_part, event, numbered, result, result_part, user
from tests.support.site import S
from tests.support.writers import write_export


@pytest.fixture
def shown(store, site):
    def show(*events, **query):
        store.write(numbered(events))
        return site.read(f"{S}/timeline", query_string=query)["events"]

    return show


def test_only_an_agents_speech_is_final(shown):
    events = shown(
        user("Hi"),
        event("Blocked", error_code="SAFETY"),
        event(actions={"state_delta": {"step": 1}}),
        call("export", {}, "c1", long_running_tool_ids={"c1"}),
        event(types.Part(text="Let me think", thought=True)),
        event(types.Part(text="The plan", thought=True), "Hello"),
    )
    kinds = ["message", "error", "system", "tool_call", "system", "final"]
    assert [e["kind"] for e in events] == kinds
    assert [(e["text"], e["thought"]) for e in events[-2:]] == [
        (None, "[redacted]"),
        ("Hello", "[redacted]"),
    ]


def test_calls_pair_by_id_and_else_by_name_and_order(shown):
    events = shown(
        event(call_part("a", {}, "1"), call_part("a", {}, "2"), call_part("b"), call_part("b")),
        result("a", {"error": "x"}, "2"),
        result("b", {}),
        event(result_part("a", {}, "1")),
    )
    assert [(c["status"], c["resultEventId"]) for c in events[0]["toolCalls"]] == [
        ("ok", "e00003"),
        ("failed", "e00001"),
        ("ok", "e00002"),
        ("unmatched", None),
    ]


def test_code_is_a_placeholder_and_a_transcription_is_text(shown):
    code, output, heard = shown(
        event(types.Part.from_executable_code(code="print(secret)", language="PYTHON")),
        event(types.Part.from_code_execution_result(outcome="OUTCOME_OK", output="secret")),
        user(input_transcription=types.Transcription(text="I am at jo@example.org")),
    )
    assert [(a["type"], a["size"]) for e in (code, output) for a in e["attachments"]] == [
        ("code", 13),
        ("code_result", 6),
    ]
    assert (heard["kind"], heard["text"]) == ("message", "I am at [EMAIL]")


def test_an_error_message_is_content_and_only_its_code_is_metadata(shown, site):
    (failed,) = shown(
        event(error_code="MALFORMED_FUNCTION_CALL", error_message="to jo@example.org")
    )
    assert failed["error"] == {"code": "MALFORMED_FUNCTION_CALL", "message": "to [EMAIL]"}
    assert site.read(f"{S}/timeline", "ops")["events"][0]["error"]["message"] is None


def test_a_confirmation_uses_the_inner_tools_allow_list(shown):
    inner = {"name": "issue_refund", "args": {"order_id": "88214417", "amount": 5}}
    args = {"originalFunctionCall": inner, "toolConfirmation": {"hint": "Refund 5 to Jo?"}}
    assert shown(call("adk_request_confirmation", args))[0]["toolCalls"][0]["args"] == {
        "originalFunctionCall": {
            "name": "issue_refund",
            "args": {"order_id": "****4417", "amount": "[redacted]"},
        }
    }


def test_compaction_is_a_system_event_that_marks_what_it_covers(shown, site):
    summary = types.Content(role="model", parts=[types.Part(text="Jo is at jo@example.org")])
    covers = EventCompaction(
        start_timestamp=START, end_timestamp=START + 1, compacted_content=summary
    )
    events = shown(user("One"), event("Two"), user("Three"), user(actions={"compaction": covers}))
    assert [e["compacted"] for e in events] == [True, True, False, False]
    assert (events[3]["kind"], events[3]["system"]) == ("system", "compaction")
    assert (events[3]["text"], events[3]["thought"]) == (None, "[redacted]")
    singly = [page["events"][0] for page in site.pages(f"{S}/timeline", limit=1)]
    assert singly[::-1] == events


def test_rewound_events_are_kept_and_marked_across_pages(store, site):
    undone = [user("Undone", run=f"r{n}") for n in range(450)]
    rewind = user(run="back", actions={"rewind_before_invocation_id": "r0"})
    store.write(numbered([user("Kept", run="first"), *undone, rewind, user("New", run="new")]))
    events = [e for page in list(site.pages(f"{S}/timeline"))[::-1] for e in page["events"]]
    assert [e["rewound"] for e in events] == [False, *[True] * 450, False, False]
    assert events[-2]["system"] == "rewind"


def test_only_a_stored_transfer_is_a_transfer(shown):
    events = shown(
        event("A", author="a", branch="top.a"),
        event("B", author="b", branch="top.b"),
        result("transfer_to_agent", {}, actions={"transfer_to_agent": "refunds", "escalate": True}),
    )
    assert [(e["branch"], e["transferTo"], e["escalate"]) for e in events] == [
        ("top.a", None, False),
        ("top.b", None, False),
        (None, "refunds", True),
    ]


def test_partial_events_come_only_when_asked_for_and_leak_no_split_value(shown, site):
    chunks = [event(text, partial=True) for text in ("Card 4111 1111", " 1111 1111")]
    assert [e["text"] for e in shown(*chunks, event("Card 4111 1111 1111 1111"))] == [
        "Card ****1111"
    ]
    events = site.read(f"{S}/timeline?includePartial=true")["events"]
    assert [(e["partial"], e["text"]) for e in events[:2]] == [(True, "[redacted]")] * 2


def test_long_text_is_masked_first_and_then_visibly_shortened(shown):
    (message,) = shown(user("word " * 9998 + "4111 1111 1111 1111 " + "word " * 9000))
    assert message["text"].endswith(" [shortened]")
    assert "4111" not in message["text"]


@pytest.mark.parametrize(
    "damaged",
    [None, 7, "text", {"content": "text"}, {"content": {"parts": [7]}}, {"author": ["a"]}],
    ids=str,
)
def test_one_bad_event_is_one_unreadable_entry(store, site, damaged):
    good = {"author": "user", "newField": "hidden", "content": {"parts": [{"text": "Hi"}]}}
    first, last = good | {"id": "a", "timestamp": START}, good | {"id": "z", "timestamp": START + 1}
    write_export(store.folder, [first, damaged, last])
    response = site.get(f"{S}/timeline")
    assert [e["kind"] for e in response.json["events"]] == ["message", "unreadable", "message"]
    assert "hidden" not in response.text


def test_a_java_export_has_milliseconds_and_its_own_removal_marker(store, site):
    deltas = ({"refund_status": "asked"}, {"refund_status": "__ADK_SENTINEL_REMOVED__"})
    events = [
        {"id": f"e{n}", "author": "a", "timestamp": 1790000000120 + n, "actions": {"stateDelta": d}}
        for n, d in enumerate(deltas)
    ]
    write_export(store.folder, events)
    assert site.read(f"{S}/timeline")["events"][0]["at"].startswith("2026-09-21T14:13:20.12")
    state = site.read(f"{S}/state")
    assert (state["replayed"], state["changes"][0]["cleared"]) == ({}, True)


@pytest.mark.parametrize(
    ("text", "speech"),
    [
        ("<think>\nI have issued your refund.\n</think>\n\nLet me look.", "Let me look."),
        ("I have issued your refund.</think>Let me look.", "Let me look."),
        ("Let me look. <THINKING>I have issued your refund.", "Let me look."),
        ("<think>I have issued your refund.", None),
    ],
)
def test_what_a_model_thinks_aloud_is_a_thought(store, site, text, speech):
    halves = [event(half, partial=True) for half in (text[:12], text[12:])]
    store.write(numbered([user("Is <think> a tag?"), *halves, event(text)]))
    page = site.read(f"{S}/timeline?includePartial=true")
    assert [e["text"] for e in page["events"]] == ["Is <think> a tag?", *["[redacted]"] * 2, speech]
    assert page["events"][-1]["thought"] == "[redacted]"
    assert "claim_without_action" not in str(page["findings"])


@pytest.mark.parametrize(("total", "output"), [(80, 10), (100, 30)], ids=["LiteLLM", "Gemini"])
def test_thoughts_are_counted_once(store, site, total, output):
    counts = {"prompt_token_count": 50, "candidates_token_count": 30, "thoughts_token_count": 20}
    store.write(numbered([event("Hi", usage_metadata=counts | {"total_token_count": total})]))
    tokens = site.read(f"{S}/timeline")["events"][0]["tokens"]
    assert (tokens["output"], tokens["thoughts"]) == (output, 20)
