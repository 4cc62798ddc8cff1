"""One policy for names and codes: a developer's are shown, and any other is judged as text."""

import pytest
from google.genai.types import Part

from tests.support.events import call, call_part, event, numbered, result, result_part, user
from tests.support.site import S

CUSTOMER = result("find", {"last_name": "Baker"})


@pytest.mark.parametrize("who", ["ops", "reader"])
@pytest.mark.parametrize("name", ["emitir_reembolso", "consultar_saldo", "返金する", "ask_maria"])
def test_a_tool_that_ran_and_an_agent_that_spoke_are_named(store, site, who, name):
    ran = [call(name, {}, "c", author=name), result(name, {"error": "x"}, "c", author=name)]
    store.write(numbered([user("Hola"), *ran]))
    called = site.read(f"{S}/timeline", who)["events"][1]
    assert (called["author"], called["toolCalls"][0]["name"]) == (name, name)


@pytest.mark.parametrize("who", ["ops", "reader"])
@pytest.mark.parametrize(
    "made_up",
    [
        lambda: event(error_code="NO_ACCOUNT_FOR_BAKER"),
        lambda: call("refund_baker", {}, "c"),
        lambda: result("refund_baker", {"error": "Tool 'refund_baker' not found"}),
        lambda: event(call_part("refund_baker"), result_part("refund_baker", {"error": "Oops"})),
        lambda: event("Hi", branch="top.for_baker"),
        lambda: event("Hi", branch="top.a@baker"),
        lambda: event("Hi", run="run-baker"),
        lambda: call("find", {}, "call_baker_1"),
        lambda: result("find", {"notesForBaker": 1}),
        lambda: event(actions={"transfer_to_agent": "baker_desk", "state_delta": {"baker_1": 1}}),
        lambda: event(actions={"artifact_delta": {"BakerStatement.pdf": 0}}),
        lambda: event(Part.from_bytes(data=b"1", mime_type="image/baker")),
    ],
)
def test_a_customers_name_is_in_no_made_up_name(store, site, who, made_up):
    store.write(numbered([CUSTOMER.model_copy(), made_up()]))
    for route in ("timeline", "summary", "transcript"):
        answer = site.get(f"{S}/{route}", who)
        assert (answer.status_code, "baker" in answer.text.lower()) == (200, False)


def test_an_id_that_holds_a_known_number_gets_a_stand_in(store, site):
    known = result("find", {"order_id": "88214417", "booking_ref": "XK42PQ"})
    store.write(numbered([known, *(event("Hi", run=run) for run in ("order-88214417", "XK42PQ"))]))
    events = site.read(f"{S}/timeline", "ops")["events"]
    assert [item["invocationId"][:3] for item in events[1:]] == ["id-", "id-"]


def test_a_code_is_shown_only_if_its_words_are_harmless(store, site):
    shown = ["RESOURCE_EXHAUSTED", "ValueError", "429"]
    hidden = [
        "order_88214417_not_found",
        "jane_smith_has_diabetes",
        "山田さんの口座が見つかりません",
    ]
    store.write(numbered(event(error_code=code) for code in (*shown, *hidden)))
    codes = [item["error"]["code"] for item in site.read(f"{S}/timeline", "ops")["events"]]
    assert codes == [*shown, *["[redacted]"] * len(hidden)]


@pytest.mark.parametrize(
    ("branch", "shown"),
    [("top@1.billing@2", "top@1.billing@2"), ("top.child@415.555.0123", "top.child")],
)
def test_a_branch_keeps_only_adks_own_suffixes(store, site, branch, shown):
    store.write(numbered([event("Hi", branch=branch)]))
    assert site.read(f"{S}/timeline", "ops")["events"][0]["branch"] == shown


def test_terse_ids_keys_and_values_stay_as_they_are(store, make_site):
    ids = ["evt-1", "inv_2", "sess-3", "toolu_01A09q90qw", "call_Ab3xYz", "Xk29abQz", "msg-abc"]
    ids += ["ITFEGEtK", "QwrtyZop", "aBCDEFgh"]
    data = {"sku": "A-17", "qty": 2, "cabin": "basic_economy", "nonfree_baggages": "roundtrip"}
    store.write(numbered(call("book", {"data": data}, name, run=name) for name in ids))
    events = make_site({"tools": {"book": {"show_args": ["data"]}}}).read(f"{S}/timeline")["events"]
    assert [item["invocationId"] for item in events] == ids
    assert events[0]["toolCalls"][0]["args"] == {"data": data}
