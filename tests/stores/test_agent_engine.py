"""What is particular to Agent Engine. test_behaviour.py has what it shares with other stores."""

import pytest
from google.genai import types
from werkzeug import Response

from adk_inspect.common.problems import SetupError
from adk_inspect.config.addresses import AgentEngine as Address
from adk_inspect.stores.sessions import agent_engine as reader
from adk_inspect.stores.sessions import open_session_store
from tests.support.agent_engine import SETTING, JavaWriter, python_writer
from tests.support.events import REFUND_POLICY, START, event, numbered, refund, user
from tests.support.site import APP, SESSION, SESSIONS, USER, S, Site, refusal, ticket
from tests.support.stand_in import as_json, google_error
from tests.support.writers import java_time


@pytest.fixture
def site(engine, tmp_path):
    return Site(tmp_path, {"sessions": SETTING, **REFUND_POLICY})


def said(engine, *lines):
    """Stores user messages from (time, text), under ids that the service makes up."""
    engine.add_session(SESSION)
    for time, text in lines:
        time = time if isinstance(time, str) else java_time(START + time)
        content = {"role": "user", "parts": [{"text": text}]}
        engine.add_event(SESSION, author="user", timestamp=time, content=content)


def all_texts(site, **query):
    pages = list(site.pages(f"{S}/timeline", **query))
    return [item["text"] for page in reversed(pages) for item in page["events"]]


def session_ids(pages):
    return [session["id"] for page in pages for session in page["sessions"]]


def test_no_event_is_asked_for_before_the_owner_is_known(engine, site):
    JavaWriter(engine).write(refund(), user="someone-else")
    engine.requests.clear()
    assert refusal(site.get(f"{S}/timeline")) == (404, "session_not_found")
    assert [request.path.rpartition("/")[2] for request in engine.requests] == [SESSION]


def test_it_only_reads(engine, site):
    JavaWriter(engine).write(refund())
    engine.requests.clear()
    for path in (SESSIONS, f"{S}/timeline", f"{S}/state", f"{S}/eval-case"):
        site.read(path)
    assert {request.method for request in engine.requests} == {"GET"}


@pytest.mark.parametrize("name", ['x" OR user_id="jo', "*", "jo*", "a b&c=d", "žofie"])
def test_a_user_id_stays_text_in_the_filter(engine, site, name):
    engine.add_session("theirs", userId="jo")
    engine.add_session("mine", userId=name)
    site.set_tickets(ticket(user=name))
    assert session_ids([site.read(f"/apps/{APP}/users/{name}/sessions")]) == ["mine"]


@pytest.mark.parametrize("session", ["s1:appendEvent", "s1%3Ffields=userId", "s1%23", "ž"])
def test_a_session_id_that_adk_would_refuse_is_never_sent(engine, site, session):
    engine.add_session(SESSION)
    assert refusal(site.get(f"{SESSIONS}/{session}/timeline")) == (404, "session_not_found")
    assert engine.requests == []


def test_after_the_first_a_page_costs_about_a_page_however_deep(engine, site):
    said(engine, *((n // 3, f"line {n}") for n in range(900)))
    engine.sessions[SESSION]["updateTime"] = java_time(START + 300)
    seen, costs = [], []
    for page in site.pages(f"{S}/timeline"):
        seen += [item["text"] for item in page["events"]]
        costs.append(engine.rows_served - sum(costs))
    assert sorted(seen) == sorted(f"line {n}" for n in range(900))
    assert len(costs) == 5
    assert max(costs[1:]) < 230  # 200 events, and a few spare rows


@pytest.mark.parametrize("largest_page", [100, 7])
def test_equal_times_across_the_services_pages(engine, site, largest_page):
    engine.largest_page = largest_page
    said(engine, (0, "first"), *((1, f"line {n}") for n in range(250)), (2, "last"))
    whole = all_texts(site, limit=2000)
    assert (whole[0], whole[-1], len(set(whole))) == ("first", "last", 252)
    assert all_texts(site, limit=90) == whole


def test_times_are_compared_to_the_nanosecond(engine, site):
    fractions = ["", ".000000001", ".000000002", ".000001", ".120"]
    said(engine, *((f"2026-09-21T14:13:20{f}Z", f"line {n}") for n, f in enumerate(fractions)))
    assert all_texts(site, limit=1) == [f"line {n}" for n in range(5)]


def test_too_many_equal_times_are_refused(engine, site, monkeypatch):
    monkeypatch.setattr(reader, "MAX_INSTANT_ROWS", 50)
    said(engine, *((0, "same") for _ in range(51)))
    response = site.get(f"{S}/timeline")
    assert refusal(response) == (503, "session_store_unavailable")
    assert "the same time" in response.json["detail"]


def test_large_events_are_fetched_fewer_at_a_time_or_marked(engine, site, monkeypatch):
    monkeypatch.setattr(reader, "MAX_EVENT_WEIGHT", 50_000)
    sizes = [1, 6000, 6000, 20_000, 6000, 1]
    said(engine, *((n, "word " * size) for n, size in enumerate(sizes)))
    events = site.read(f"{S}/timeline")["events"]
    assert [item["kind"] for item in events] == [*["message"] * 3, "unreadable", *["message"] * 2]


def test_state_that_is_too_large_is_a_gap_and_the_owner_is_still_compared(
    engine, site, monkeypatch
):
    monkeypatch.setattr(reader, "MAX_EVENT_WEIGHT", 50_000)
    session = engine.add_session(SESSION, sessionState={"notes": "x" * 60_000})
    assert site.read(f"{S}/timeline")["unavailable"] == ["current_state", "shared_state"]
    session["userId"] = "someone-else"
    assert refusal(site.get(f"{S}/timeline")) == (404, "session_not_found")


@pytest.mark.parametrize("damage", [{"rawEvent": [1]}, {"content": "text"}, {"actions": 7}])
def test_a_damaged_event_is_one_unreadable_entry(engine, site, damage):
    said(engine, (0, "before"), (2, "after"))
    engine.add_event(SESSION, timestamp=java_time(START + 1), **damage)
    events = site.read(f"{S}/timeline")["events"]
    assert [item["kind"] for item in events] == ["message", "unreadable", "message"]


@pytest.mark.parametrize("raw_event", [True, False], ids=["rawEvent", "named fields only"])
def test_what_python_keeps_beside_the_content(engine, site, raw_event):
    usage = types.GenerateContentResponseUsageMetadata(prompt_token_count=12, total_token_count=15)
    actions = {"transfer_to_agent": "refunds", "artifact_delta": {"bill.pdf": 2}, "escalate": True}
    summary = types.Content(role="model", parts=[types.Part(text="They spoke of a bill.")])
    span = {"start_timestamp": START, "end_timestamp": START + 1, "compacted_content": summary}
    python_writer(engine).write(
        numbered(
            [
                event("One moment", usage_metadata=usage, branch="root.billing", actions=actions),
                event(error_code="SAFETY", error_message="Blocked"),
                user(actions={"compaction": span}),
            ]
        )
    )
    if not raw_event:
        for stored in engine.events[SESSION]:
            del stored["rawEvent"]
    spoke, failed, compacted = site.read(f"{S}/timeline")["events"]

    service_id = engine.events[SESSION][0]["name"].rpartition("/")[2]
    assert spoke["id"] == ("e00000" if raw_event else service_id)
    assert (spoke["transferTo"], spoke["escalate"]) == ("refunds", True)
    assert (spoke["branch"], spoke["artifactVersions"]) == ("root.billing", {"bill.pdf": 2})
    assert sorted(filter(None, spoke["tokens"].values())) == [12, 15]
    assert (failed["kind"], failed["error"]["code"]) == ("error", "SAFETY")
    assert (compacted["kind"], compacted["thought"]) == ("system", "[redacted]")


def test_javas_null_clears_a_key(engine, site):
    deltas = ({"refund_status": "asked"}, {"refund_status": None})
    JavaWriter(engine).write(numbered(event("Ok", actions={"state_delta": d}) for d in deltas))
    state = site.read(f"{S}/state")
    assert state["replayed"].get("refund_status") is None
    assert (state["changes"][-1]["before"], state["changes"][-1]["after"]) == ("asked", None)


@pytest.fixture
def many_sessions(engine):
    """Their ids, newest first. Each three share a time."""
    for n in range(700):
        engine.add_session(f"s{n:03}", updateTime=java_time(START + n // 3))
    return [f"s{n:03}" for n in reversed(range(700))]


def test_a_page_of_sessions_resumes_where_the_last_one_ended(engine, site, many_sessions):
    pages, costs = [], []
    for page in site.pages(SESSIONS, limit=45):
        pages.append(page)
        costs.append(engine.rows_served - sum(costs))
    assert session_ids(pages) == many_sessions
    assert max(costs) <= 230  # two of the service's pages, and the head of the list
    assert all("sessionState" not in request.args["fields"] for request in engine.requests)


@pytest.mark.parametrize("change", ["token expired", "sessions deleted", "session updated"])
def test_a_cursor_survives_what_spoils_a_page_token(engine, site, many_sessions, change):
    first = site.read(f"{SESSIONS}?limit=150")
    if change == "token expired":
        engine.token_era += 1
    elif change == "sessions deleted":
        for session in many_sessions[:120]:
            del engine.sessions[session]
    else:
        engine.sessions[many_sessions.pop()]["updateTime"] = java_time(START + 1000)
    rest = site.pages(SESSIONS, limit=150, cursor=first["nextCursor"])
    assert session_ids([first, *rest]) == many_sessions


def test_all_sessions_of_an_engine_are_listed(engine, many_sessions):
    engine.add_session("other", userId="kim")
    found = set(open_session_store(SETTING, 45).all_sessions(APP))
    assert found == {(APP, USER, session) for session in many_sessions} | {(APP, "kim", "other")}


def _out_of_order(request):
    rows = [{"name": f"e/{n}", "timestamp": java_time(START + n)} for n in (0, 2, 1)]
    return as_json({"sessionEvents": rows})


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda _: google_error(403, "PERMISSION_DENIED"), "roles/aiplatform.sessionViewer"),
        (lambda _: google_error(429, "RESOURCE_EXHAUSTED"), "quota"),
        (lambda _: google_error(500, "INTERNAL"), "answered 500"),
        (lambda _: Response(status=302, headers={"Location": "/elsewhere"}), "answered 302"),
        (lambda _: Response("<html>"), "wrong form"),
        (lambda _: as_json({"sessionEvents": [{"name": "e/1"}]}), "without a name or a time"),
        (lambda _: as_json({"nextPageToken": "again"}), "circle"),
        (_out_of_order, "order"),
    ],
)
def test_a_fault_is_never_an_empty_or_partial_timeline(engine, site, fault, cause):
    said(engine, (0, "Hi"))
    engine.fault = lambda request: request.path.endswith("/events") and fault(request)
    response = site.get(f"{S}/timeline")
    assert refusal(response) == (503, "session_store_unavailable")
    assert cause in response.json["detail"]


def test_a_wrong_engine_is_not_taken_for_a_missing_session(engine, site, tmp_path):
    assert refusal(site.get(f"{S}/timeline")) == (404, "session_not_found")
    wrong = Site(tmp_path, {"sessions": f"{SETTING}9"})
    for path in (SESSIONS, f"{S}/timeline"):
        assert "no such engine" in wrong.get(path).json["detail"]


def test_the_engines_resource_name_can_be_pasted(engine, tmp_path):
    engine.add_session(SESSION)
    name = "projects/123456/locations/europe-west1/reasoningEngines/4417"
    site = Site(tmp_path, {"sessions": f"agentengine://{name}"})
    assert session_ids([site.read(SESSIONS)]) == [SESSION]


def test_two_apps_cannot_share_an_engine(tmp_path):
    same = "agentengine://projects/123456/locations/europe-west1/reasoningEngines/4417"
    site = Site(tmp_path, apps={APP: {"sessions": SETTING}, "shop": {"sessions": same}})
    with pytest.raises(SetupError, match="its own engine"):
        site.get(SESSIONS)


def test_each_kind_of_location_has_its_host():
    assert [Address("p", place, "1").host for place in ("us-central1", "eu", "global")] == [
        "us-central1-aiplatform.googleapis.com",
        "aiplatform.eu.rep.googleapis.com",
        "aiplatform.googleapis.com",
    ]
