"""A page is a slice of what is shown, never of what is known."""

import json

import pytest
from google.genai import types

from adk_inspect.redaction.redactor import MAX_MASKED
from tests.support.events import START, call, event, numbered, result, user
from tests.support.pager import approved_grant
from tests.support.site import S, refusal, ticket
from tests.support.writers import write_export

CUSTOMER = {"first_name": "Zorblat", "address": "6 Quillon Yard"}
SAID = "I will send it to zorblat at quillon yard."
MASKED = "I will send it to [NAME] at [ADDRESS]."


def lookups(count, args=lambda n: {"page": n}):
    pairs = ((call("find", args(n), f"f{n}"), result("find", {}, f"f{n}")) for n in range(count))
    return [item for pair in pairs for item in pair]


def all_findings(site, limit):
    return [f for page in site.pages(f"{S}/timeline", limit=limit) for f in page["findings"]]


@pytest.mark.parametrize("limit", [7, 200])
def test_a_failure_far_before_its_false_answer_is_found(store, site, limit):
    failed = [call("issue_refund", {}, "c"), result("issue_refund", {"error": "x"}, "c")]
    store.write(
        numbered([user("Pay"), *failed, *lookups(130), event("I have issued your refund.")])
    )
    assert {(f["type"], f["severity"], *f["eventIds"]) for f in all_findings(site, limit)} == {
        ("claim_without_action", "problem", "e00002", "e00263")
    }


def test_a_long_loop_is_counted_whole(store, site):
    store.write(numbered([user("Go"), *lookups(150, lambda _: {}), event("Here it is.")]))
    [loop] = all_findings(site, 200)
    assert (len(loop["eventIds"]), "150 times" in loop["message"]) == (150, True)


def rows(count):
    return [{"sku": f"A-{n}", "quantity": 2, "price": 5, "note": "in stock"} for n in range(count)]


TEACHERS = {
    "a result": lambda: result("find", CUSTOMER),
    "a result of many rows": lambda: result("find", {"rows": rows(30_000), **CUSTOMER}),
    "a result too large to show": lambda: result("find", {"rows": rows(60_000), **CUSTOMER}),
    "a result beside a photo": lambda: event(
        types.Part.from_bytes(data=bytes(4_500_000), mime_type="image/png"),
        types.Part.from_function_response(name="find", response=CUSTOMER),
    ),
    "a node's output": lambda: event(output=CUSTOMER, node_path="wf@1/find@1"),
    "custom metadata": lambda: event(custom_metadata=CUSTOMER),
    "an agent's own state": lambda: event(actions={"agent_state": CUSTOMER}),
    "code's output": lambda: event(
        types.Part.from_code_execution_result(outcome="OUTCOME_OK", output=json.dumps(CUSTOMER))
    ),
}


@pytest.mark.parametrize("teacher", TEACHERS)
def test_a_value_known_anywhere_is_readable_on_no_page_or_route(store, site, teacher):
    asked = user("send it to zorblat at quillon yard")
    store.write(numbered([asked, *lookups(40), TEACHERS[teacher](), *lookups(40), event(SAID)]))
    pages = list(site.pages(f"{S}/timeline", limit=50))
    assert pages[0]["events"][-1]["text"] == MASKED
    assert pages[0]["strict"] == ("too large" in teacher)
    answers = [site.get(f"{S}/{path}") for path in ("summary", "transcript", "eval-case", "state")]
    assert {answer.status_code for answer in answers} <= {200, 413}
    everything = json.dumps(pages) + "".join(answer.text for answer in answers)
    assert not any(word in everything.lower() for word in ("zorblat", "quillon"))


def test_what_a_customer_answers_is_known_everywhere_and_a_secret_even_in_raw_mode(
    store, make_site, pager
):
    talk = [event("Who am I speaking to?"), user("thenmozhi"), event("Your PIN?"), user("5820")]
    store.write(numbered([*talk, *lookups(30), event("Thanks thenmozhi, 5820 is right.")]))
    site = make_site(break_glass=pager.section)
    [last] = site.read(f"{S}/timeline?limit=1")["events"]
    assert last["text"] == "Thanks [NAME], [SECRET] is right."
    [raw] = site.read(f"{S}/timeline?limit=1", "engineer", glass=approved_grant(site))["events"]
    assert raw["text"] == "Thanks thenmozhi, [SECRET] is right."


PIN = "And your PIN, please?"
SUMMARY = {"start_timestamp": 0, "end_timestamp": 1, "compacted_content": types.ModelContent("Hi")}


@pytest.mark.parametrize(
    "talk",
    [
        lambda: [event(PIN), user(actions={"compaction": SUMMARY}), user("5820")],
        lambda: [event(PIN), event("Thanks for waiting.", author="other"), user("5820")],
        lambda: [event(PIN), user("one moment"), user("5820")],
        lambda: [
            call("adk_request_input", {"message": PIN}, "c"),
            result("adk_request_input", {"result": "5820"}, "c", author="user"),
        ],
    ],
    ids=["a summary", "another agent", "a delay", "asked by a call"],
)
def test_nothing_between_a_question_and_its_answer_uncovers_the_secret(store, site, talk):
    store.write(numbered([user("Hi"), *talk(), event("Thanks, I have 5820.")]))
    assert site.read(f"{S}/timeline")["events"][-1]["text"] == "Thanks, I have [SECRET]."


def test_an_answer_to_an_unread_question_stays_hidden_in_raw_mode(store, make_site, pager):
    store.write(numbered([user("Hi"), event("Hello."), event(PIN), user("5820")]))
    site = make_site(break_glass=pager.section, limits={"replay_events": 2})
    [raw] = site.read(f"{S}/timeline?limit=1", "engineer", glass=approved_grant(site))["events"]
    assert raw["text"] == "[SECRET]"


@pytest.mark.parametrize("limit", [1, 3, 200])
def test_past_the_limit_a_password_is_masked_at_every_page_size(store, make_site, limit):
    asked = [event("What is your password?"), user("sunflower")]
    talk = [user("Hi"), event("Hello."), *asked, *lookups(4), event("I tried sunflower twice.")]
    store.write(numbered(talk)[:3])
    site = make_site(limits={"replay_events": 2})
    site.read(f"{S}/timeline")
    store.write(talk[3:])
    pages = list(site.pages(f"{S}/timeline", limit=limit))
    assert pages[0]["events"][-1]["text"] == "I tried [SECRET] twice."
    assert "sunflower" not in str(pages)


def test_text_is_withheld_where_the_session_is_too_long_to_learn_from(
    store, make_site, monkeypatch
):
    monkeypatch.setattr("adk_inspect.conversations.kept.MOST_LEARNT", 3)
    store.write(numbered(event(f"Hello {n}.") for n in range(5)))
    page = make_site(limits={"replay_events": 2}).read(f"{S}/timeline")
    assert [e["text"] for e in page["events"]] == ["[redacted]"] * 5
    assert page["unavailable"] == ["unread_events"]


@pytest.mark.parametrize("why", ["setting", "unreadable event", "limit", None])
def test_knowing_less_hides_more_and_says_so(store, make_site, why):
    def said(number, text):
        content = {"parts": [{"text": text}]}
        return {"id": f"e{number}", "author": "a", "timestamp": START + number, "content": content}

    first = 7 if why == "unreadable event" else said(0, "Hello.")
    write_export(store.folder, [first, said(1, "Yes."), said(2, "The parcel is with 5820 others.")])
    site = make_site(
        redaction={"strict": why == "setting"}, limits={"replay_events": 2 if why == "limit" else 9}
    )
    page, is_strict = site.read(f"{S}/timeline"), why not in ("limit", None)
    assert (page["strict"], "5820" in page["events"][-1]["text"]) == (is_strict, not is_strict)
    assert page["events"][-1]["text"].startswith("The parcel is with ")
    gaps = {"unreadable event": ["unreadable_events"], "limit": ["unread_events"]}
    assert page["unavailable"] == gaps.get(why, [])


@pytest.mark.parametrize("limit", [3, 200])
def test_past_the_limit_pages_work_and_claim_nothing_false(store, make_site, limit):
    cancel = [call("cancel_order", {}, "c"), result("cancel_order", {}, "c")]
    events = [
        user("Go"),
        *lookups(4),
        *cancel,
        *lookups(6),
        event("Your order has been cancelled."),
    ]
    store.write(numbered(events))
    site = make_site(limits={"replay_events": 6})
    pages = list(site.pages(f"{S}/timeline", limit=limit))
    assert [e["id"] for page in pages[::-1] for e in page["events"]] == [e.id for e in events]
    assert all_findings(site, limit) == []
    assert site.read(f"{S}/summary")["unavailable"] == ["unread_events"]


def test_a_changed_session_is_read_again_and_every_request_is_still_decided(store, site):
    events = numbered([user("Hi"), event(SAID), result("find", CUSTOMER)])
    store.write(events[:2])
    assert site.read(f"{S}/timeline")["events"][1]["text"] != MASKED
    store.write(events[2:])
    assert site.read(f"{S}/timeline")["events"][1]["text"] == MASKED
    site.set_tickets(ticket(status="closed"))
    assert refusal(site.get(f"{S}/timeline")) == (403, "ticket_closed")
    assert [record["outcome"] for record in site.audit] == ["allowed", "allowed", "denied"]


def test_tool_data_counts_towards_what_one_request_masks(store, make_site, monkeypatch):
    monkeypatch.setattr("adk_inspect.endpoints.timeline.PAGE_MASKED", 20_000)
    monkeypatch.setattr("adk_inspect.redaction.redactor.MAX_MASKED", MAX_MASKED // 100)
    logs = [result("logs", {"lines": ["all is well " * 800] * count}) for count in (9, 1, 1, 1, 1)]
    store.write(numbered(logs))
    site = make_site({"tools": {"logs": {"show_result": ["lines"]}}})
    pages = list(site.pages(f"{S}/timeline"))
    assert [len(page["events"]) for page in pages] == [3, 2]
    lines = pages[1]["events"][0]["toolResults"][0]["result"]["lines"]
    assert (lines[0][:11], lines[-1]) == ("all is well", "[shortened]")


def test_an_earlier_value_is_unknown_where_others_may_have_changed_it(store, site):
    deltas = [{"refund_status": n, "user:tier": n} for n in ("a", "b")]
    store.write(numbered(event(actions={"state_delta": delta}) for delta in deltas))
    changes = site.read(f"{S}/state")["changes"]
    assert [(c["before"], c["beforeKnown"]) for c in changes] == [("a", True), (None, False)]
