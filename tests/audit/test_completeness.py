"""A record names the customer and the session whenever they are known, on every route."""

import json

import pytest

from adk_inspect.common.roles import HOLDERS
from adk_inspect.endpoints import all_functions
from tests.support.demo import PLACE, demo_site
from tests.support.pager import asking
from tests.support.site import APP, ROLES, SESSIONS, USER, S, refusal, ticket

ROUTES = {r.name: r for function in all_functions() for r in function.routes if r.permission}
# What the records of a route name, where its path does not say. A new route must be placed here
# or have the customer in its path.
WHOLE, SESSION_ONLY, NOBODY = ("user", "session"), ("session",), ()
NAMED = {
    "open_ticket": ("user",),
    "read_trace_outline": SESSION_ONLY,
    "show_run": SESSION_ONLY,
    "request_break_glass": WHOLE,
    "approve_break_glass": WHOLE,
    "deny_break_glass": WHOLE,
    "revoke_break_glass": WHOLE,
    "list_granted_sessions": ("user",),
    "export_eval_set": WHOLE,
    "search_traces": NOBODY,
    "show_panel": NOBODY,
    "list_runs": NOBODY,
    "list_break_glass": NOBODY,
    "search_audit": NOBODY,
    "summarize_audit": NOBODY,
}
REFUSALS = {
    "role_required": {"who": "stranger"},
    "not_signed_in": {"headers": {"Authorization": None}},
    "cross_site": {"headers": {"Sec-Fetch-Site": "cross-site"}},
    "bad_input": {"query_string": {"nonsense": "1"}},
}


@pytest.fixture(scope="module")
def demo(_built_demo, tmp_path_factory):
    with demo_site(_built_demo, tmp_path_factory.mktemp("complete")) as (site, ids):
        yield site, ids


def send(demo, route, who="everyone", **options):
    site, ids = demo
    values = ids(route)
    path = route.path.format(**values)
    response = site.request(route.method, path, who, "T-1001", json=values.get("body"), **options)
    assert site.audit[-1]["requestId"].startswith(response.headers["X-Request-Id"])
    return response, site.audit[-1]


def in_path(route):
    return tuple(name for name in WHOLE if f"{{{name}}}" in route.path)


@pytest.mark.parametrize("operation", ROUTES)
def test_an_allowed_request(demo, operation):
    route = ROUTES[operation]
    response, record = send(demo, route)
    assert response.status_code == 200, response.text
    expected = {name: PLACE[name] for name in in_path(route) or NAMED[operation]}
    if operation == "show_run":
        expected["session"] = response.json["sessionId"]
    assert {name: record[name] for name in WHOLE if record[name]} == expected
    assert (record["ticket"] is not None) == bool(HOLDERS[route.permission].with_ticket)


@pytest.mark.parametrize("code", REFUSALS)
@pytest.mark.parametrize("operation", ROUTES)
def test_a_refusal(demo, operation, code):
    route = ROUTES[operation]
    response, record = send(demo, route, **REFUSALS[code])
    assert (refusal(response)[1], record["outcome"], record["reason"]) == (code, "denied", code)
    known = in_path(route)
    if operation == "request_break_glass" and code != "not_signed_in":  # its body says
        known = WHOLE
    if route.writes and code == "role_required":  # the request that the step is on says
        known = WHOLE
    assert {name: record[name] for name in known} == {name: PLACE[name] for name in known}


@pytest.mark.parametrize("path", ["/apps/billing/traces", "/apps/billing/runs"])
def test_a_list_that_is_narrowed_to_a_session_names_it(demo, path):
    site, _ = demo
    site.read(f"{path}?sessionId=refund", "ops", None)
    found = site.read("/audit?session=refund&limit=1", "auditor", None)
    assert (found["records"][0]["caller"], found["unavailable"]) == ("ops@example.com", [])
    by_customer = site.read(f"/audit?user={PLACE['user']}&limit=1", "auditor", None)
    assert by_customer["records"] == found["records"]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"status": "closed"}, "ticket_closed"),
        ({"assignee": "kim@example.com"}, "not_assignee"),
        ({"app": ""}, "ticket_incomplete"),
        ({"createdBy": "reader@example.com"}, "own_ticket"),
        ({}, "ticket_author_unknown"),
    ],
)
def test_a_refused_ticket_names_its_customer(make_site, change, code):
    site = make_site(tickets={"source": "tickets.json", "refuse_own": True})
    site.set_tickets(ticket(session="s1", **change))
    assert refusal(site.get("/tickets/T-1", ticket=None)) == (403, code)
    assert [(r["ticket"], r["user"], r["session"]) for r in site.audit] == [("T-1", USER, "s1")]


def test_a_ticket_for_somebody_else_does_not_replace_who_was_asked_for(site):
    site.get(f"/apps/{APP}/users/kim/sessions")
    assert [(r["reason"], r["user"]) for r in site.audit] == [("out_of_scope", "kim")]


def test_a_list_under_a_ticket_for_one_session_names_it(site):
    site.set_tickets(ticket(session="s1"))
    site.get(SESSIONS)
    assert site.audit[0]["session"] == "s1"


def test_a_request_past_the_rate_or_with_a_bad_field(make_site, pager):
    site = make_site(break_glass=pager.section, limits={"reads_per_minute": 1})
    site.post("/break-glass", "engineer", asking(minutes=61))
    site.post("/break-glass", "engineer", asking())
    named = [(r["reason"], r["user"], r["session"]) for r in site.audit]
    assert named == [("bad_input", USER, "s1"), ("rate_limited", USER, "s1")]


def test_a_client_is_recorded_by_its_own_word(site):
    site.get(f"{S}/timeline", headers={"X-Client": "mcp"})
    site.get(f"{S}/timeline", "analyst", headers={"X-Client": "mcp"})
    site.get("/audit", "auditor", headers={"X-Client": "mcp"})
    assert [record["detail"]["client"] for record in site.audit] == ["mcp"] * 4  # one found nothing
    assert refusal(site.get(f"{S}/timeline", headers={"X-Client": "x" * 256})) == (400, "bad_input")
    assert "xxx" not in json.dumps(site.audit)


@pytest.mark.parametrize("typed", ["Jo Bloggs\n4 Mill Lane", "x" * 300_000], ids=["lines", "long"])
@pytest.mark.parametrize(
    ("status", "code"), [("open", "ticket_incomplete"), ("closed", "ticket_closed")]
)
def test_free_text_in_a_tickets_field_is_neither_shown_nor_recorded(site, typed, status, code):
    site.set_tickets(ticket(user=typed, status=status))
    assert refusal(site.get("/tickets/T-1", ticket=None)) == (403, code)
    assert [(r["ticket"], r["app"], r["user"]) for r in site.audit] == [("T-1", APP, None)]


def test_a_list_of_all_sessions_is_not_recorded_as_of_a_closed_tickets_one(make_site):
    site = make_site(roles=ROLES | {"ops": ["user:reader@example.com"]})
    site.set_tickets(ticket(session="s1", status="closed"))
    site.get(SESSIONS)
    assert [(r["reason"], r["user"], r["session"]) for r in site.audit] == [
        ("role:ops", USER, None),
        ("nothing_found", USER, None),
    ]
