"""What a ticket opens, and the ticket file as people edit it."""

import codecs
import json
import uuid

import pytest

from adk_inspect.outbound.gcs import storage_client
from tests.support.events import refund
from tests.support.site import SESSIONS, USER, S, refusal, ticket

TIMELINE = f"{S}/timeline"


@pytest.fixture(autouse=True)
def _refund(store):
    store.write(refund())


def test_a_ticket_says_what_it_opens(site):
    opened = {"id": "T-1", "app": "billing", "user": USER, "session": None}
    assert site.read("/tickets/T-1", ticket=None) == opened


@pytest.mark.parametrize(
    ("changed", "code"),
    [
        ({"id": "T-2"}, "ticket_not_found"),
        ({"status": "closed"}, "ticket_closed"),
        ({"status": "pending"}, "ticket_closed"),
        ({"assignee": "colleague@example.com"}, "not_assignee"),
        ({"assignee": None}, "not_assignee"),
        ({"assignee": ""}, "not_assignee"),
        ({"user": "someone-else"}, "out_of_scope"),
        ({"app": "other"}, "out_of_scope"),
        ({"session": "s2"}, "out_of_scope"),
        ({"user": ""}, "ticket_incomplete"),
    ],
)
def test_an_edit_takes_effect_at_once(site, changed, code):
    assert site.get(TIMELINE).status_code == 200
    site.set_tickets(ticket(**changed))
    assert refusal(site.get(TIMELINE)) == (403, code)


def test_a_file_in_a_bucket_is_read_for_each_request(make_site, gcs_emulator):
    bucket = storage_client().create_bucket(f"b{uuid.uuid4().hex}", project="p")
    site = make_site(tickets={"source": f"gs://{bucket.name}/desk/tickets.json"})
    assert refusal(site.get(TIMELINE)) == (503, "ticket_system_unavailable")
    file = bucket.blob("desk/tickets.json")
    file.upload_from_string(json.dumps([ticket()]))
    assert site.get(TIMELINE).status_code == 200
    file.upload_from_string(json.dumps([ticket(status="closed")]))
    assert refusal(site.get(TIMELINE)) == (403, "ticket_closed")


def test_a_refusal_is_the_same_whether_or_not_the_session_exists(store, site):
    store.write(refund(), user="someone-else")
    answers = [
        site.get(f"/apps/{app}/users/someone-else/sessions/{session}/timeline").json
        for app, session in (("billing", "s1"), ("billing", "none"), ("none", "none"))
    ]
    assert len({(answer["status"], answer["detail"]) for answer in answers}) == 1
    assert answers[0]["status"] == 403


def test_the_assignee_rule_can_be_turned_off(make_site):
    site = make_site(tickets={"source": "tickets.json", "require_assignee": False})
    assert site.read(TIMELINE, "support")["level"] == "redacted"
    assert refusal(site.get(TIMELINE, "stranger")) == (403, "role_required")


def test_roles_add_up(make_site):
    site = make_site(roles={role: ["user:reader@example.com"] for role in ("support", "ops")})
    assert site.read(TIMELINE)["level"] == "redacted"
    assert site.read(TIMELINE, ticket=None)["level"] == "metadata"
    site.set_tickets(ticket(status="closed"))
    assert site.read(TIMELINE)["level"] == "metadata"


def test_a_ticket_gives_ops_no_text(site):
    site.set_tickets(ticket(assignee="ops@example.com"))
    assert site.read(TIMELINE, "ops")["level"] == "metadata"


def test_a_user_id_in_another_letter_case_is_named_as_the_cause(site):
    site.set_tickets(ticket(user=USER.upper()))
    assert "letter case" in site.get(SESSIONS).json["detail"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace('"open"', '" OPEN "').encode(),
        lambda text: text.replace("reader@example.com", "Reader@Example.COM").encode(),
        lambda text: text.replace('"status"', '"Status"').encode(),
    ],
    ids=["mark", "crlf", "utf-16", "status", "address", "key"],
)
def test_the_file_as_people_save_it(site, save):
    (site.folder / "tickets.json").write_bytes(save(json.dumps([ticket()], indent=2)))
    assert site.read(TIMELINE)["level"] == "redacted"


def test_numbers_are_ids_too(site):
    site.set_tickets(ticket(id=1234))
    assert site.read(TIMELINE, ticket="1234")["level"] == "redacted"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[{"id": "T-1",}]', "line 1, column 15"),
        ("", "not valid JSON"),
        ('{"id": "T-1"}', "not a list"),
        ("[" * 100_000, "nested too deeply"),
        ('[{"app": "billing"}]', "Entry 1"),
        ('[{"id": "T-1"}]', "app: is required"),
        ('[{"id": "T-1", "status": "closed", "status": "open"}]', "same key twice"),
        (json.dumps([ticket(), ticket(status="closed")]), "twice"),
        (json.dumps([ticket(sesion="s2")]), "resembles `session`"),
        (json.dumps([ticket(sessionId="s2")]), "resembles `session`"),
        (json.dumps([ticket(adk_session_id="s2")]), "resembles `session`"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_file_opens_nothing_and_says_why(site, content, cause):
    (site.folder / "tickets.json").write_text(content)
    response = site.get(TIMELINE)
    assert refusal(response) == (503, "ticket_system_unavailable")
    assert cause in response.json["detail"]


def test_a_missing_file_does_not_stop_ops(site):
    (site.folder / "tickets.json").unlink()
    assert refusal(site.get(TIMELINE)) == (503, "ticket_system_unavailable")
    assert site.read(TIMELINE, "ops", None)["level"] == "metadata"


@pytest.mark.parametrize(
    ("made", "code"),
    [
        ({"createdBy": "reader@example.com"}, "own_ticket"),
        ({"Created_By": " Reader@example.com"}, "own_ticket"),
        ({"cretedBy": "reader@example.com"}, "ticket_author_unknown"),
        ({"createdBy": None, "session": "projects/7/sessions/s1"}, None),
    ],
)
def test_the_file_says_who_made_a_ticket(make_site, made, code):
    site = make_site(tickets={"source": "tickets.json", "refuse_own": True})
    site.set_tickets(ticket(**made))
    assert site.get(f"{S}/timeline").json.get("code") == code
