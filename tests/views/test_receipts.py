"""A receipt for each write, and one request for a ticket's summaries."""

import json

import pytest

from tests.support.events import call, event, numbered, result, user
from tests.support.site import APP, SESSIONS, USER, S, ticket

ORDER = {
    "order_id": "#W2378156",
    "address": {"street": "14 Alder Close"},
    "items": [{"item_id": "4579334072", "product_id": "83109", "name": "Flask", "size": "500 ml"}],
}
PRODUCT = {"name": "Flask", "variants": {"2439754078": {"size": "1000 ml", "cost": "secret"}}}
EXCHANGE = {
    "order_id": "#W2378156",
    "item_ids": ["4579334072"],
    "new_item_ids": ["2439754078"],
    "payment_method_id": "gift_card_7770692",
}
TOOLS = {
    "get_order": {"show_result": ["order_id", "items", "result.order_id", "result.items"]},
    "get_product": {
        "show_result": ["name", "variants.*.size", "result.name", "result.variants.*.size"]
    },
    "exchange_items": {"show_args": [*EXCHANGE], "show_result": ["status", "error"]},
}


def exchange(outcome, stored=lambda data: data):
    return numbered(
        [
            user("Swap the flask in #W2378156 for a big one"),
            call("get_order", {"order_id": "#W2378156"}, "a"),
            result("get_order", stored(ORDER), "a"),
            call("get_product", {"product_id": "83109"}, "b"),
            result("get_product", stored(PRODUCT), "b"),
            call("exchange_items", EXCHANGE, "c"),
            result("exchange_items", outcome, "c"),
            event("Thank you."),
        ]
    )


@pytest.fixture
def site(make_site):
    return make_site({"tools": TOOLS})


@pytest.mark.parametrize("stored", [lambda data: data, lambda data: {"result": json.dumps(data)}])
def test_each_id_has_its_origin_and_its_record(store, site, stored):
    store.write(exchange({"status": "requested"}, stored))
    (write,) = site.read(f"{S}/summary")["writes"]
    assert (write["askedEventId"], write["answerEventId"]) == ("e00000", "e00007")
    assert [(i["path"], i["origin"], i["eventId"], i["label"]) for i in write["inputs"]] == [
        ("order_id", "customer", "e00000", "Flask"),
        ("item_ids", "lookup", "e00002", "Flask, 500 ml"),
        ("new_item_ids", "lookup", "e00004", "Flask, 1000 ml"),
        ("payment_method_id", "none", None, None),
    ]
    text = site.get(f"{S}/transcript").text
    assert "item_ids: Flask, 500 ml (4579334072, from a lookup) → Flask, 1000 ml" in text
    assert not any(hidden in text + str(write) for hidden in ("secret", "Alder", "2378156"))


def test_a_count_is_no_id_and_a_code_needs_no_digit(store, site):
    listed = [call("get_stay", {}), result("get_stay", {"pnr": "XKQPLM", "charges": [{"id": 2}]})]
    refunded = call("refund_charge", {"charge_id": 2, "pnr": "XKQPLM", "kind": "PARTIAL"})
    store.write(numbered([user("Please refund 2 nights"), *listed, refunded]))
    (write,) = site.read(f"{S}/summary")["writes"]
    assert [(i["path"], i["origin"]) for i in write["inputs"]] == [
        ("charge_id", "lookup"),
        ("pnr", "lookup"),
    ]


def test_ops_get_the_same_without_values(store, site):
    store.write(exchange({"error": "Out of stock"}))
    answer = site.get(f"{S}/summary", "ops")
    (write,) = answer.json["writes"]
    assert [i["origin"] for i in write["inputs"]] == ["customer", "lookup", "lookup", "none"]
    assert not any(value in answer.text for value in ("Flask", "8156", "4072", "stock", "Swap"))


def test_a_write_that_was_left_undone_says_so_and_why(store, site):
    store.write(exchange({"error": "Out of stock"}))
    text = site.read(f"{S}/summary")["text"]
    assert "- exchange_items: failed, and not done" in text
    assert 'Result: {"error": "Out of stock"}' in text


def test_a_loop_is_one_receipt(store, site):
    again = [
        (call("exchange_items", EXCHANGE, f"c{n}"), result("exchange_items", {}, f"c{n}"))
        for n in range(1000)
    ]
    store.write(numbered([user("Go"), *(item for pair in again for item in pair)]))
    summary = site.read(f"{S}/summary")
    assert [write["times"] for write in summary["writes"]] == [1000]
    assert len(summary["text"]) < 1000


def test_a_rewind_does_not_undo_a_change(store, site):
    rewind = event(author="user", run="r2", actions={"rewind_before_invocation_id": "run-1"})
    store.write(numbered([*exchange({"status": "requested"}), rewind]))
    assert "ok [rewound; what the tool did still stands]" in site.get(f"{S}/transcript").text


def test_a_page_of_summaries_is_one_record_that_names_its_sessions(store, site):
    for number in range(21):
        store.write(numbered([user(f"Question {number}")], start=number + 1), session=f"s{number}")
    first, second = site.pages(f"/apps/{APP}/users/{USER}/summaries")
    assert second["sessions"][0]["summary"] == site.read(f"{SESSIONS}/s0/summary")
    assert [record["sessions"] for record in site.audit[:2]] == [
        [listed["session"] for listed in first["sessions"]],
        ["s0"],
    ]
    found = site.read("/audit?session=s7", "auditor")["records"]
    assert [record["operation"] for record in found] == ["read_summaries"]

    site.set_tickets(ticket(session="s3"))
    only = site.read(f"/apps/{APP}/users/{USER}/summaries")["sessions"]
    assert [listed["session"] for listed in only] == ["s3"]


def input_of(store, make_site, asked, lookups, tool, args):
    steps = [*lookups, (tool, args, {"status": "ok"})]
    events = [e for name, given, got in steps for e in (call(name, given), result(name, got))]
    store.write(numbered([user(asked), *events, event("There.")]))
    listed = {name: {"show_args": ["*"], "show_result": ["*"]} for name, _, _ in steps}
    return make_site({"tools": listed}).read(f"{S}/summary")["writes"][0]["inputs"][0]


def test_a_number_that_was_typed_in_groups_came_from_the_customer(store, make_site):
    args = {"account_number": "88214417"}
    assert input_of(store, make_site, "It is 8821 4417", [], "pay", args)["origin"] == "customer"


def test_a_record_that_only_refers_to_an_id_does_not_describe_it(store, make_site):
    found = ("get_ticket", {"ticket_id": "T-10001"}, {"title": "Jam", "assignee_id": "AG-7781"})
    given = input_of(store, make_site, "Hi", [found], "assign_ticket", {"assignee_id": "AG-7781"})
    assert (given["origin"], given["record"]) == ("lookup", None)


def test_the_tools_name_says_which_record_a_bare_id_is(store, make_site):
    lookups = [
        (f"list_{things}", {}, {things: [{"id": 1001, "kind": kind}]})
        for things, kind in (("accounts", "gas"), ("bills", "water"))
    ]
    given = input_of(store, make_site, "Hi", lookups, "close_account", {"id": 1001})
    assert given["record"]["kind"] == "gas"
