"""Allow-lists and known values, as a support engineer's answers show them."""

import pytest

from tests.support import writers
from tests.support.events import call, event, numbered, result, user
from tests.support.site import S, Site, ticket

HIDDEN = "[redacted]"


@pytest.mark.parametrize(
    ("paths", "args", "expected"),
    [
        ([], {"a": "x"}, {"a": HIDDEN}),
        (["a"], {"a": "x", "A": "x", "ab": "x"}, {"a": "x", "A": HIDDEN, "ab": HIDDEN}),
        (["a.b"], {"a": {"b": 1, "c": 2}}, {"a": {"b": 1, "c": HIDDEN}}),
        (["a.b"], {"a": [{"b": 1, "c": 2}, "x"]}, {"a": [{"b": 1, "c": HIDDEN}, HIDDEN]}),
        (["a.b"], {"a": "x", "a.b": "x"}, {"a": HIDDEN, "a.b": HIDDEN}),
        (["a"], {"a": {"b": [True, None, 2.5]}}, {"a": {"b": [True, None, 2.5]}}),
        (["a"], {"a": "mail jo@example.org"}, {"a": "mail [EMAIL]"}),
        (["a"], {"a": 4111111111111111}, {"a": "****1111"}),
        (["a"], {"a": {"password": "x"}}, {"a": {"password": HIDDEN}}),
        (["a"], {"a": {"auth_type": "apiKey", "k": "x"}}, {"a": HIDDEN}),
        ([], {"a@example.org": 1, "b@example.org": 2}, {"[EMAIL]": HIDDEN, "[EMAIL] (2)": HIDDEN}),
    ],
    ids=str,
)
def test_only_listed_paths_show_and_still_pass_the_masker(store, make_site, paths, args, expected):
    store.write(numbered([call("tool", args), call("unlisted", args), result("tool", args)]))
    site = make_site({"tools": {"tool": {"show_args": paths}}})
    listed, unlisted, returned = site.read(f"{S}/timeline")["events"]
    assert listed["toolCalls"][0]["args"] == expected
    assert set(unlisted["toolCalls"][0]["args"].values()) == {HIDDEN}
    assert set(returned["toolResults"][0]["result"].values()) == {HIDDEN}


def test_a_state_key_with_a_dot_is_a_key_of_its_own(store, make_site):
    store.write([], state={"order": {"n": 1}, "order.note": "x", "order.step": 2})
    site = make_site({"show_state": ["order", "order.step"]})
    shown = {"order": {"n": 1}, "order.note": HIDDEN, "order.step": 2}
    assert site.read(f"{S}/state")["current"] == shown


def test_deep_nesting_is_visibly_shortened(store, make_site):
    deep = "bottom"
    for _ in range(60):
        deep = {"a": deep}
    store.write(numbered([call("tool", deep)]))
    answer = make_site({"tools": {"tool": {"show_args": ["a"]}}}).get(f"{S}/timeline").text
    assert "[shortened]" in answer
    assert "bottom" not in answer


def test_no_allow_list_shows_a_sign_in(store, make_site):
    name, data = "adk_request_credential", {"config": "opaque"}
    store.write(numbered([call(name, data), result(name, data)]))
    site = make_site({"tools": {name: {"show_args": ["config"], "show_result": ["config"]}}})
    assert "opaque" not in site.get(f"{S}/timeline").text


def test_the_operators_own_pattern(store, make_site):
    store.write(numbered([user("My locker is blue-heron")]))
    site = make_site(redaction={"patterns": {"LOCKER": "blue-[a-z]+"}})
    assert site.read(f"{S}/timeline")["events"][0]["text"] == "My locker is [LOCKER]"


SAID = "tell quillon about the desk lamp"


@pytest.mark.parametrize("source", ["nowhere", "result", "json text", "state", "ticket", "own key"])
def test_a_name_that_the_conversation_knows_is_masked_in_its_text(store, make_site, source):
    data = {"result": {"customer_name": "Quillon Vex", "product": {"name": "Desk Lamp"}}}
    data["json text"] = {"result": '{"customer": {"name": "Quillon Vex"}}'}
    data["own key"] = {"inhaber": "Quillon Vex"}
    state = {"user:full_name": "Quillon Vex"} if source == "state" else None
    store.write(numbered([user(SAID), result("lookup", data.get(source, {}))]), state=state)
    site = make_site(**{"redaction": {"identity_keys": ["inhaber"]}} if source == "own key" else {})
    if source == "ticket":
        site.set_tickets(ticket(requester={"name": "Quillon Vex"}))
    text = site.read(f"{S}/timeline")["events"][0]["text"]
    assert text.startswith("tell [WORD]" if source == "nowhere" else "tell [NAME]")
    assert text.endswith("about the desk lamp")


@pytest.mark.parametrize("place", [0, 45, 120, 249])
def test_a_smaller_limit_unmasks_nothing(store, site, place):
    events = [event(SAID) for _ in range(250)]
    events[place] = result("lookup", {"customer_name": "Quillon Vex"})
    store.write(numbered(events))

    def unmasked(limit):
        pages = site.pages(f"{S}/timeline", limit=limit)
        return {e["id"] for page in pages for e in page["events"] if e["text"] == SAID}

    assert unmasked(2000) == unmasked(200) == unmasked(7) == set()


def test_the_app_vouches_for_its_own_words_and_not_for_the_customers(store, make_site):
    said = "I want the Kallax that Krenwick and Vexlorn have"
    found = {"products": [{"name": "Kallax", "shelf": "Vexlorn"}], "matched": "Krenwick"}
    store.write(numbered([user(said), call("find", {"q": "Krenwick"}), result("find", found)]))
    site = make_site({"tools": {"find": {"show_result": ["products.name", "matched"]}}})
    text = site.read(f"{S}/timeline")["events"][0]["text"]
    assert text == "I want the Kallax that [WORD] and [WORD] have"


def test_changing_a_profile_unmasks_no_old_conversation(tmp_path):
    store = writers.sqlite(tmp_path)
    site = Site(tmp_path, {"sessions": store.setting})
    store.write(numbered([user("The parcel for Krenwick")]), state={"user:last_name": "Krenwick"})
    assert site.read(f"{S}/timeline")["events"][0]["text"] == "The parcel for [NAME]"
    store.write(numbered([event(actions={"state_delta": {"user:last_name": ""}})]), session="s2")
    assert Site(tmp_path).read(f"{S}/timeline")["events"][0]["text"] == "The parcel for [WORD]"


@pytest.mark.parametrize(
    ("asked", "reply", "masked"),
    [
        ("Your name?", "No worries! Off to a beach party", "No worries! Off to a beach party"),
        ("Your zip code?", "It is 80279, about #W9911714", "It is [ADDRESS], about #W****1714"),
        ("Your order number and a day?", "4417 on 2027-03-04", "**** on 2027-03-04"),
        ("Your phone number and the deposit?", "the deposit is 15000", "the deposit is 15000"),
        ("Boleh saya tahu nama Bapak?", "bagus", "[NAME]"),
    ],
)
def test_a_reply_is_judged_by_the_question_and_by_its_own_words(store, site, asked, reply, masked):
    store.write(numbered([event(asked), user(reply)]))
    assert site.read(f"{S}/timeline")["events"][1]["text"] == masked
