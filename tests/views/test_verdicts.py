"""Whether a tool failed, as people really write tools."""

import json

import pytest

from tests.support.events import call, event, numbered, result, user
from tests.support.site import S

FAILURES = [
    {"error": "x"},
    {"isError": True, "content": []},
    {"status": "ERROR"},
    {"error_details": {"code": 5}},
    {"success": False},
    {"ok": False, "detail": "x"},
    {"error_message": "No such order"},
    {"errors": [{"message": "x"}]},
    {"status_code": 503},
    *({"status": status, "reason": "too late"} for status in ("declined", "rejected", "Denied")),
    {"approved": False},
    {"Success": False},
    {"isSuccess": False},
    {"errorMessages": ["A type is required"]},
    {"status": "500", "id": 7},
    {"code": 500, "message": "Internal Server Error"},
    {"message": "Error creating payment: timeout", "payment_id": None},
    {"result": False},
    *({"status": s, "balance": 3} for s in ("insufficient_funds", "OUT_OF_STOCK", "bank_error")),
    {"text_output": [{"error": "x"}]},
    {"text_output": [{"text": "Error: no seats"}]},
    {"content": [{"type": "text", "text": "Trying."}, {"type": "text", "text": "Error: no seats"}]},
    {"result": {"status": "error"}},
    {"result": json.dumps({"success": False})},
    {"result": "{'error': 'as Python prints it'}"},
    {"content": [{"type": "text", "text": '{"error": "x"}'}], "isError": False},
    *(
        {"result": text}
        for text in (
            "Error: gateway timed out",
            "  ERROR - no seats",
            "[ERROR] no seats",
            "❌ Error: no seats",
            "error",
            "Error executing the query",
            "Failed to reach the bank",
            "Refund failed: the card has expired",
            "Could not find that order",
            "An unexpected error occurred",
            "ValueError: bad amount",
            "Traceback (most recent call last):",
            "HTTP 502",
            "Order 12 not found",
            "Account with ID A1234 not found.",
            "Payment declined: no funds",
            "Payment could not be processed.",
            "Invalid account ID.",
            "Closed bills cannot be paid.",
            "Fehler: keine Verbindung",
        )
    ),
]
SUCCESSES = [
    {},
    {"error": None},
    {"error": "none"},
    {"error": "none", "status": "ok"},
    {"status": "pending"},
    {"text_output": [{"text": "Paid."}]},
    {"isError": False},
    {"success": True, "error_code": 0, "errors": []},
    {"errors": 3, "warnings": 1},
    {"status": "success", "error_code": "E000"},
    {"status": "no_error"},
    {"status": "not_shipped", "id": 1},
    {"code": 404, "name": "Atlanta"},
    {"payments": [{"status": "failed"}]},
    {"last_payment": {"status": "failed"}},
    {"result": json.dumps({"status": "ok", "note": "Error: this is only quoted"})},
    *(
        {"result": text}
        for text in (
            "Errors found: none",
            "Error: none",
            "Error rate is 0.1%",
            "Error handling is described in chapter 3",
            "No errors",
            "Paid. It cannot be paid again.",
            "Failed payments: 0",
            "Tests failed: 0",
            "No jobs failed.",
            "Terror: a history",
            "The refund was made after an earlier error.",
            "",
        )
    ),
]


def statuses(site):
    events = site.read(f"{S}/timeline")["events"]
    return [found["status"] for item in events for found in item["toolResults"]]


@pytest.mark.parametrize(("responses", "status"), [(FAILURES, "failed"), (SUCCESSES, "ok")])
def test_what_counts_as_a_failure(store, site, responses, status):
    store.write(numbered(result("pay", response) for response in responses))
    assert [r for r, s in zip(responses, statuses(site), strict=True) if s != status] == []


@pytest.mark.parametrize(
    ("tool", "args", "response", "status"),
    [
        ("get_payment", {}, {"id": "p1", "status": "failed"}, "ok"),
        ("get_payment", {}, {"status": "failed"}, "ok"),
        ("get_payment", {}, {"status": "failed", "message": "The database is down"}, "failed"),
        ("get_payment", {}, {"status": "error"}, "failed"),
        ("check_claim", {}, {"approved": False, "status": "denied"}, "ok"),
        ("reject_claim", {}, {"status": "rejected", "approved": False}, "ok"),
        ("reject_claim", {}, {"status": "error"}, "failed"),
        ("reject_claim", {}, {"status": "failed"}, "failed"),
        ("update_claim", {"status": "denied"}, {"status": "denied"}, "ok"),
        ("update_payment", {"status": "failed"}, {"status": "failed"}, "ok"),
        ("update_claim", {"new_status": "denied"}, {"status": "denied"}, "ok"),
        ("add_note", {}, {"status": "denied", "note_added": True}, "ok"),
        ("request_leave", {}, {"status": "submitted", "approved": False}, "waiting"),
        ("issue_refund", {}, {"status": "awaiting_manager_approval"}, "waiting"),
        ("request_leave", {}, {"status": "success", "approved": False}, "waiting"),
        ("make_payment", {}, {"payment_status": "declined"}, "failed"),
        ("cancel_order", {}, {"payment_status": "declined"}, "ok"),
        ("get_stock", {}, {"status": "out_of_stock"}, "ok"),
        ("update_item", {"status": "out_of_stock"}, {"status": "out_of_stock"}, "ok"),
        ("get_payment", {}, {"result": "Payment declined: no funds"}, "ok"),
        ("renew_permit", {}, {"renewed": False}, "failed"),
        ("renew_permit", {}, {"auto_renewed": False}, "ok"),
        ("renew_permit", {}, {"result": "denied"}, "failed"),
        ("renew_permit", {}, {"decision": "denied"}, "failed"),
        ("renew_permit", {}, {"data": {"status": "failed"}}, "failed"),
        ("get_decision", {}, {"result": "denied"}, "ok"),
        ("approve_claim", {}, {"status": "rejected"}, "failed"),
        ("update_order", {}, {"id": "7", "status": "pending"}, "ok"),
        ("issue_refund", {}, {"status": "pending_approval"}, "waiting"),
    ],
    ids=str,
)
def test_a_status_can_be_the_records_own(store, site, tool, args, response, status):
    store.write(numbered([call(tool, args, "c"), result(tool, response, "c")]))
    assert site.read(f"{S}/timeline")["events"][0]["toolCalls"][0]["status"] == status


def test_a_setting_replaces_its_list_for_every_tool(store, make_site):
    store.write(numbered([result("a", {"fault": 1}), result("b", {"error": 1, "status": "ok"})]))
    assert statuses(make_site(tool_errors={"keys": ["fault"]})) == ["failed", "ok"]


def test_one_tool_can_have_more_rules_or_only_its_own(store, make_site):
    responses = [{"result": "Leider nicht möglich"}, {"error": "x"}, {"status": "failed"}]
    store.write(numbered(result(tool, r) for tool in ("more", "own", "usual") for r in responses))
    tools = {
        "more": {"errors": {"phrases": ["leider"]}},
        "own": {"errors": {"inherit": False, "keys": ["error"]}},
    }
    assert statuses(make_site({"tools": tools})) == [
        *("failed", "failed", "failed"),
        *("ok", "failed", "ok"),
        *("ok", "failed", "failed"),
    ]


@pytest.mark.parametrize(
    ("reply", "then", "status"),
    [
        ({"confirmed": False}, {"error": "This tool call is rejected."}, "declined"),
        ({"response": '{"confirmed": false}'}, {"error": "Not approved"}, "declined"),
        ({"confirmed": False}, {"status": "cancelled"}, "declined"),
        ({"confirmed": False}, {"status": "paid"}, "ok"),
        ({"confirmed": True}, {"error": "Timed out"}, "failed"),
    ],
    ids=str,
)
def test_a_tool_that_asks_for_confirmation_by_itself(store, site, reply, then, status):
    asks = {"requested_tool_confirmations": {"c1": {"hint": "Pay?"}}}
    about = {"originalFunctionCall": {"id": "c1", "name": "pay", "args": {}}}
    events = [
        user("Pay"),
        call("pay", {}, "c1"),
        result("pay", {"error": "Needs approval"}, "c1", actions=asks),
        call("adk_request_confirmation", about, "c2", long_running_tool_ids={"c2"}),
        result("adk_request_confirmation", reply, "c2", author="user"),
        result("pay", then, "c1"),
        event("Is there anything else that I can do for you?"),
    ]
    store.write(numbered(events))
    assert statuses(site)[::2] == ["waiting", status]
    summary = site.read(f"{S}/summary")
    assert [write["status"] for write in summary["writes"]] == [status]
    assert "problem" not in {finding["severity"] for finding in summary["findings"]}


def test_a_path_reaches_into_json_in_a_string_and_to_a_failures_words(store, make_site):
    booked = json.dumps({"cabin": "economy", "note": "private"})
    mcp = {"content": [{"type": "text", "text": booked}]}
    responses = ({"result": booked}, mcp, {"result": "Error: no seats"}, {"result": "private"})
    store.write(numbered(result("book", response) for response in responses))
    paths = ["result.cabin", "result.error", "content.text.cabin"]
    events = make_site({"tools": {"book": {"show_result": paths}}}).read(f"{S}/timeline")["events"]
    shown = {"cabin": "economy", "note": "[redacted]"}
    assert [item["toolResults"][0]["result"] for item in events] == [
        {"result": shown},
        {"content": [{"type": "[redacted]", "text": shown}]},
        {"result": {"error": "Error: no seats"}},
        {"result": "[redacted]"},
    ]


def test_a_tool_with_rules_of_its_own_is_not_guessed_at(store, make_site):
    store.write(numbered(result("renew", r) for r in ({"renewed": False}, {"status": "sold_out"})))
    assert statuses(make_site({"tools": {"renew": {"errors": {"keys": ["fault"]}}}})) == ["ok"] * 2
