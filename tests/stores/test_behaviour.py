"""One suite for every session store."""

import time
from datetime import datetime, timedelta

import pytest
from google.genai import types

from adk_inspect.adk.events import SessionRef
from adk_inspect.stores.sessions import base, open_session_store
from tests.support.events import START, call, event, numbered, refund, result, user
from tests.support.site import APP, SESSION, SESSIONS, USER, S, refusal, ticket
from tests.support.writers import checked


def texts(events):
    return [item["text"] for item in events]


def test_the_refund_reads_as_it_happened(store, site):
    store.write(refund())
    page = site.read(f"{S}/timeline")
    asked, called, failed, answered = page["events"]

    assert [e["kind"] for e in page["events"]] == ["message", "tool_call", "tool_result", "final"]
    assert (asked["author"], asked["text"]) == ("user", "Please refund order ****4417")
    assert asked["at"] == "2026-09-21T14:13:20Z"
    (tool_call,) = called["toolCalls"]
    assert tool_call["name"] == "issue_refund"
    assert tool_call["args"] == {"order_id": "****4417", "amount": "[redacted]"}
    assert (tool_call["status"], tool_call["durationMs"]) == ("failed", 1000)
    assert failed["toolErrors"] == ["issue_refund"]
    assert failed["toolResults"][0]["result"] == {
        "error": "Gateway timed out",
        "trace": "[redacted]",
    }
    assert answered["text"] == "Your refund has been issued and should arrive in 3-5 days."
    assert answered["stateKeysChanged"] == (
        [] if "state_replay" in store.lacks else ["refund_status"]
    )
    findings = {finding["type"]: finding["eventIds"] for finding in page["findings"]}
    assert findings["claim_without_action"] == [failed["id"], answered["id"]]
    assert page["unavailable"] == list(store.lacks)
    assert page["nextCursor"] is None


@pytest.mark.parametrize(
    "step", [0, 0.04, 1], ids=["equal times", "within seconds", "seconds apart"]
)
def test_pages_reach_the_first_event_without_loss_or_repeats(store, site, step):
    events = numbered((user(f"line {n}") for n in range(31)), step)
    store.write(events)
    for limit in (1, 7, 31):
        pages = [texts(page["events"]) for page in site.pages(f"{S}/timeline", limit=limit)]
        assert len(pages) == -(-31 // limit)
        assert [text for page in pages[::-1] for text in page] == [f"line {n}" for n in range(31)]


def test_sessions_are_found_by_their_ids_alone(store):
    store.write(numbered([user("Hi")]))
    store.write(numbered([user("Hi")]), session="s2", user="sam")
    store.write(numbered([user("Hi")]), session="s3", user="sam")
    wanted = {SESSION, "s2", "S3", *(f"none-{n}" for n in range(40))}
    found = open_session_store(checked(store.setting), 45, {}).with_ids(APP, wanted)
    assert sorted(found) == [SessionRef(APP, USER, SESSION), SessionRef(APP, "sam", "s2")]


def test_equal_times_keep_the_order_in_which_they_were_stored(store, site):
    if not getattr(store, "knows_order", True):
        pytest.skip("this store keeps no order but that of time")
    events = numbered((user(f"line {n}") for n in range(12)), step=0)
    for number, item in enumerate(events):
        item.id, item.timestamp = f"e{number * 5 % 12:02}", START + number // 5
    store.write(events)
    for limit in (2, 12):
        pages = list(site.pages(f"{S}/timeline", limit=limit))[::-1]
        assert [text for p in pages for text in texts(p["events"])] == [
            f"line {n}" for n in range(12)
        ]


def test_batches_and_revisions_follow_a_growing_session(store, monkeypatch):
    monkeypatch.setattr(base, "_SETTLING_SECONDS", -60)  # or some stores would give no revision yet
    events = numbered((user(f"line {n}") for n in range(7)), step=0)
    events[-1].timestamp += 1  # Agent Engine's revision is its session's time
    ref = SessionRef(APP, USER, SESSION)
    reader = open_session_store(checked(store.setting), 30)
    store.write(events[:5])
    before = reader.session(ref).revision
    assert reader.session(ref).revision == before
    read = list(reader.events(ref, newest_first=False, after=None, limit=2))
    store.write(events[5:])
    while batch := list(
        reader.events(ref, newest_first=False, after=list(read[-1].position), limit=2)
    ):
        read += batch
    assert sorted(item.text for item in read) == [f"line {n}" for n in range(7)]
    backwards = reader.events(ref, newest_first=True, after=None, limit=10)
    assert [item.position for item in backwards][::-1] == [item.position for item in read]
    assert before
    assert reader.session(ref).revision not in (before, None)


def test_a_cursor_is_not_shifted_by_new_events(store, site):
    events = numbered(user(f"line {n}") for n in range(6))
    store.write(events[:4])
    first = site.read(f"{S}/timeline?limit=2")
    store.write(events[4:])
    second = site.read(f"{S}/timeline?limit=2&cursor={first['nextCursor']}")
    assert texts(second["events"] + first["events"]) == [f"line {n}" for n in range(4)]


def test_sessions_come_newest_first_and_can_be_filtered_and_paged(store, site):
    for name in ("b", "a", "c"):
        store.write(numbered([user("Hi")], start=time.time() + 0.001), session=name)
        time.sleep(0.01)
    store.write(numbered([user("Hi")]), session="theirs", user="someone-else")

    sessions = site.read(SESSIONS)["sessions"]
    assert [s["id"] for s in sessions] == ["c", "a", "b"]
    assert [[s["id"] for s in p["sessions"]] for p in site.pages(SESSIONS, limit=2)] == [
        ["c", "a"],
        ["b"],
    ]
    between = datetime.fromisoformat(sessions[1]["lastUpdateTime"]) - timedelta(milliseconds=2)
    for bound, expected in (("since", ["c", "a"]), ("until", ["b"])):
        pages = site.pages(SESSIONS, limit=1, **{bound: between.isoformat()})
        assert [s["id"] for page in pages for s in page["sessions"]] == expected


def test_a_list_that_changes_while_it_is_paged_says_so(store, site):
    def update(name):
        time.sleep(0.01)
        message = user("Hi")
        message.timestamp += 0.001
        store.write([message], session=name)

    for name in "abc":
        update(name)
    second = f"{SESSIONS}?limit=1&cursor={site.read(f'{SESSIONS}?limit=1')['nextCursor']}"
    update("c")  # it has been listed, and stays where it was
    assert site.read(second)["unavailable"] == []
    update("a")
    assert site.read(second)["unavailable"] == ["list_changed"]


def test_another_users_session_is_not_found_under_this_user(store, site):
    store.write(refund(), user="someone-else")
    assert refusal(site.get(f"{S}/timeline")) == (404, "session_not_found")
    assert refusal(site.get(f"{S}/state")) == (404, "session_not_found")
    assert site.read(SESSIONS)["sessions"] == []


def test_another_apps_session_is_not_found_under_this_app(store, site):
    if getattr(store, "one_app", False):
        pytest.skip("this store holds one app and keeps no app name")
    store.write(refund(), app="other_app")
    assert refusal(site.get(f"{S}/timeline")) == (404, "session_not_found")
    assert site.read(SESSIONS)["sessions"] == []


def test_a_ticket_for_one_session_lists_only_that(store, site):
    store.write(refund())
    store.write(refund(), session="s2")
    site.set_tickets(ticket(session="s2"))
    assert [s["id"] for s in site.read(SESSIONS)["sessions"]] == ["s2"]
    assert refusal(site.get(f"{S}/timeline")) == (403, "out_of_scope")


def test_a_session_without_events(store, site):
    store.write([])
    page = site.read(f"{S}/timeline")
    assert (page["events"], page["findings"], page["nextCursor"]) == ([], [], None)


def test_state_is_replayed_or_said_to_be_unavailable(store, site):
    first = {"refund_status": "asked", "note": "private", "temp:scratch": 1}
    second = {"refund_status": "issued", "user:tier": "gold", "app:region": ["eu", "west"]}
    store.write(
        numbered(event("Ok", actions={"state_delta": delta}) for delta in (first, second)),
        state={"opening": "value"},
    )
    ids = [e["id"] for e in site.read(f"{S}/timeline")["events"]]
    early, late = site.read(f"{S}/state?atEventId={ids[0]}"), site.read(f"{S}/state")

    assert late["current"] == {
        "opening": "[redacted]",
        "refund_status": "issued",
        "note": "[redacted]",
    }
    assert late["shared"] == {
        "user": {"user:tier": "gold"},
        "app": {"app:region": ["eu", "west"]},
    }
    if "state_replay" in store.lacks:
        assert (early["replayed"], early["changes"]) == ({}, [])
        assert "state_replay" in early["unavailable"]
    else:
        assert early["replayed"] == {"refund_status": "asked", "note": "[redacted]"}
        assert late["replayed"] == {"refund_status": "issued", "note": "[redacted]"}
        change = next(c for c in late["changes"] if c["key"] == "refund_status")
        assert (change["before"], change["after"]) == ("asked", "issued")


def test_a_value_split_over_parts_is_masked_and_files_are_placeholders(store, site):
    picture = types.Part.from_bytes(data=b"\x89PNG" * 25, mime_type="image/png")
    store.write(numbered([user("Card 4111 1111 ", "1111 1111, café 🐎", picture)]))
    (message,) = site.read(f"{S}/timeline")["events"]
    assert message["text"] == "Card ****1111, café 🐎"
    kept = {"type": "inline_data", "mimeType": "image/png", "size": 100}
    lost = {"type": "unknown", "mimeType": None, "size": None}
    (attachment,) = message["attachments"]
    assert attachment.items() >= (lost if "layout=java" in store.setting else kept).items()


def test_unmatched_calls_and_results_are_shown_as_such(store, site):
    store.write(numbered([user("Go"), result("lookup", {"ok": 1}, "c0"), call("charge", {}, "c1")]))
    page = site.read(f"{S}/timeline")
    assert page["events"][1]["toolResults"][0]["callEventId"] is None
    assert page["events"][2]["toolCalls"][0]["status"] == "unmatched"
    assert [f["type"] for f in page["findings"]] == ["call_without_result"]


def test_ops_see_no_text(store, site):
    store.write(refund())
    response = site.get(f"{S}/timeline", "ops", None)
    assert response.json["level"] == "metadata"
    assert texts(response.json["events"]) == [None] * 4
    assert response.json["events"][2]["toolErrors"] == ["issue_refund"]
    assert not any(word in response.text for word in ("**4417", "Gateway", "order_id"))
    assert datetime.fromisoformat(response.json["events"][0]["at"]).timestamp() == START


def test_apps_and_all_their_sessions_can_be_listed(store):
    store.write([])
    store.write([], session="s2", user="kim")
    reader = open_session_store(checked(store.setting), 30)
    assert reader.apps() == ([] if getattr(store, "one_app", False) else [APP])
    assert set(reader.all_sessions(APP)) == {(APP, USER, SESSION), (APP, "kim", "s2")}
