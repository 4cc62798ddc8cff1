"""Bad requests get a problem document that names the cause."""

import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.events import numbered, refund, user
from tests.support.site import SESSIONS, S, refusal, ticket


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("limit=0", "limit"),
        ("limit=2001", "2000"),
        ("limit=ten", "limit"),
        ("limit=1&limit=2", "given twice"),
        ("user=someone-else", "given twice"),
        ("includePartial=perhaps", "includePartial"),
        ("limt=5", "limt: is not a parameter"),
        ("cursor=" + "x" * 9000, "longer than"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_query(site, query, cause):
    response = site.get(f"{S}/timeline?{query}")
    assert refusal(response) == (400, "bad_input")
    assert cause in response.json["detail"]


@pytest.mark.parametrize(
    "query", ["since=yesterday", "since=2026-01-31T09:00:00", "since=2026-02-01&until=2026-01-01"]
)
def test_a_bad_time(site, query):
    assert refusal(site.get(f"{SESSIONS}?{query}")) == (400, "bad_input")


@pytest.mark.parametrize(
    "since", ["2026-01-31", "2026-01-31t09:00:00z", "2026-01-31T09:00:00+02:00"]
)
def test_times_as_people_type_them(store, site, since):
    store.write(refund())
    assert len(site.read(f"{SESSIONS}?since={since}")["sessions"]) == 1


@pytest.mark.parametrize(
    "sent", ["%2E%2E", "a%2Fb", "..%2F..%2Fx", "a%5Cb", "a%00", "a%0Ab", "%FF", "__x__", "x" * 256]
)
def test_an_id_that_is_not_one_path_segment(site, sent):
    for path in (f"{SESSIONS}/{sent}/timeline", f"/apps/billing/users/{sent}/sessions"):
        assert refusal(site.get(path, "ops")) == (400, "bad_input")


@pytest.mark.parametrize(
    ("user_id", "sent"),
    [
        ("o'neil+x@example.com", "o'neil+x@example.com"),
        ("auth0|5f1c", "auth0%7C5f1c"),
        ("Zoë 李", "Zo%C3%AB%20%E6%9D%8E"),
        ("50%25?#", "50%2525%3F%23"),
    ],
)
def test_ordinary_ids_are_accepted(store, site, user_id, sent):
    store.write(refund(), user=user_id)
    site.set_tickets(ticket(user=user_id))
    assert len(site.read(f"/apps/billing/users/{sent}/sessions/s1/timeline")["events"]) == 4


def test_unknown_routes_methods_apps_and_events(store, site):
    store.write(refund())
    assert refusal(site.get("/nothing")) == (404, "route_not_found")
    assert refusal(site.get("/apps/none/users/u/sessions", "ops")) == (404, "app_not_found")
    assert refusal(site.get(f"{S}/state?atEventId=none")) == (404, "event_not_found")
    for method in ("POST", "PUT", "PATCH", "DELETE"):
        response = site.request(method, f"{S}/timeline")
        assert (refusal(response), response.headers["Allow"]) == (
            (405, "method_not_allowed"),
            "GET",
        )


@pytest.mark.parametrize(
    ("body", "status"), [(b"[", 400), (b"[]", 400), (b"[" * 9000, 400), (b" " * 20_000, 413)]
)
def test_a_bad_body(site, body, status):
    assert refusal(site.request("POST", "/break-glass", "engineer", data=body))[0] == status


def test_a_cursor_works_only_unchanged_and_on_its_own_list(store, site):
    for session in ("s1", "s2"):
        store.write(numbered(user("Hi") for _ in range(3)), session=session)
    cursor = site.read(f"{S}/timeline?limit=1")["nextCursor"]
    for path in (f"{SESSIONS}/s2/timeline", SESSIONS):
        assert refusal(site.get(f"{path}?cursor={cursor}")) == (400, "bad_cursor")

    @settings(max_examples=150)
    @given(st.integers(0, len(cursor)), st.integers(0, 5), st.text(max_size=5))
    def edited(start, length, inserted):
        changed = cursor[:start] + inserted + cursor[start + length :]
        if changed != cursor:
            response = site.get(f"{S}/timeline", query_string={"cursor": changed})
            assert refusal(response) == (400, "bad_cursor")

    edited()


def test_a_cursor_tells_nothing_of_what_is_stored(store, site):
    events = numbered(user("Hi") for _ in range(2))
    events[1].id = "sms from jo@example.org"
    store.write(events)
    cursor = site.read(f"{S}/timeline?limit=1", "ops")["nextCursor"]
    assert b"example.org" not in base64.urlsafe_b64decode(cursor + "==")


def test_each_caller_has_a_rate_limit_of_their_own(store, make_site):
    store.write(refund())
    site = make_site(limits={"reads_per_minute": 3})
    answers = [site.get(path) for path in (SESSIONS, f"{S}/timeline", f"{S}/state?x", SESSIONS)]
    assert [answer.status_code for answer in answers] == [200, 200, 400, 429]
    assert 0 < int(answers[-1].headers["Retry-After"]) <= 60
    assert site.audit[-1]["reason"] == "rate_limited"
    assert site.get(SESSIONS, "ops").status_code == 200
