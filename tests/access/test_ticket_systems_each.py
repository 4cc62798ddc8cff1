"""What is particular to Zendesk, to Jira and to the HTTP contract, and their settings."""

import time

import pytest
from werkzeug import Response

from adk_inspect.access.tickets import zendesk as zendesk_module
from adk_inspect.common.problems import SetupError
from adk_inspect.config import load_config
from tests.support.site import APP, USER, Site, refusal
from tests.support.ticket_systems import CLOUD_ID, CUSTOMER, Contract, Jira, Zendesk

TROUBLE = (503, "ticket_system_unavailable")


@pytest.fixture
def zendesk(monkeypatch):
    with Zendesk() as server:
        yield server.connect(monkeypatch)


@pytest.fixture
def jira(monkeypatch):
    with Jira() as server:
        yield server.connect(monkeypatch)


@pytest.fixture
def contract(monkeypatch):
    with Contract() as server:
        yield server.connect(monkeypatch)


@pytest.fixture
def ask(tmp_path):
    """What a ticket opens, on a new site whose settings differ by `changed`."""

    def ask(system, ticket_id=None, **changed):
        settings = {key: v for key, v in (system.settings | changed).items() if v is not None}
        site = Site(tmp_path, {}, tickets=settings)
        return site.get(f"/tickets/{ticket_id or system.ticket_id}", ticket=None)

    return ask


def test_zendesk_statuses(zendesk, ask):
    answers = {}
    for zendesk.status in ("new", "open", "pending", "hold", "solved", "closed", "deleted"):
        answers.setdefault(ask(zendesk).status_code, []).append(zendesk.status)
    assert answers == {
        200: ["new", "open", "pending", "hold"],
        403: ["solved", "closed"],
        503: ["deleted"],
    }


@pytest.mark.parametrize(
    ("field", "user"),
    [
        ("102", USER),
        ("external_id", "order-7"),
        ("requester.id", "1"),
        ("requester.external_id", "u-77"),
        ("requester.email", CUSTOMER["email"]),
    ],
)
def test_zendesk_fields_that_can_give_the_user(zendesk, ask, field, user):
    opened = ask(zendesk, user_field=field, app_field=None, app=APP).json
    assert (opened["app"], opened["user"]) == (APP, user)


def test_a_mistyped_session_field_does_not_open_all_sessions(zendesk, jira, ask):
    for system, field in ((zendesk, 999), (jira, "customfield_999")):
        assert refusal(response := ask(system, session_field=field)) == TROUBLE
        assert "tickets.session_field" in response.json["remedy"]


def test_a_zendesk_token_is_kept_until_it_expires_or_is_revoked(zendesk, tmp_path, monkeypatch):
    site = Site(tmp_path, tickets=zendesk.settings)

    def tokens_after_a_request():
        assert refusal(site.get("/tickets/1", ticket=None)) == (403, "ticket_not_found")
        return zendesk.issued

    assert [tokens_after_a_request(), tokens_after_a_request()] == [1, 1]
    zendesk.tokens.clear()
    assert tokens_after_a_request() == 2
    monkeypatch.setattr(zendesk_module, "monotonic", lambda: time.monotonic() + 1799)
    assert tokens_after_a_request() == 3


def test_a_404_that_is_not_the_systems_own_is_no_missing_ticket(zendesk, jira, ask):
    for system in (zendesk, jira):
        system.fault = lambda request: request.method == "GET" and Response("<html>", 404)
        assert refusal(ask(system)) == TROUBLE


def test_an_id_of_the_wrong_form_is_explained_and_never_sent(zendesk, jira, ask):
    for system, ticket_id, advice in (
        (zendesk, "%234417", "without #"),
        (zendesk, "04417", "leading zeros"),
        (jira, "sup-4417", "in capitals"),
        (jira, "10001", "such as SUP-"),
        (jira, "MINE-1", "project SUP"),
    ):
        assert refusal(response := ask(system, ticket_id)) == (403, "ticket_not_found")
        assert advice in response.json["detail"]
        assert system.requests == []


def test_jira_is_open_by_category_and_not_by_name(jira, ask):
    answers = {}
    for jira.category in ("new", "indeterminate", "done", "undefined", "other"):
        answers.setdefault(ask(jira).status_code, []).append(jira.category)
    assert answers == {200: ["new", "indeterminate"], 403: ["done", "undefined"], 503: ["other"]}


def test_a_jira_issue_that_moved_opens_nothing(jira, ask):
    jira.answers_as = "MINE-1"
    assert refusal(ask(jira)) == TROUBLE
    jira.answers_as = jira.ticket_id
    jira.edit = lambda issue: issue["fields"].update(project={"key": "MINE"})
    assert refusal(ask(jira)) == TROUBLE


def test_a_jira_assignee_who_hides_their_address(jira, ask):
    jira.edit = lambda issue: issue["fields"]["assignee"].pop("emailAddress")
    assert refusal(response := ask(jira)) == TROUBLE
    assert "tickets.account_ids" in response.json["remedy"]
    assert ask(jira, account_ids={"reader@example.com": "712020:sam"}).status_code == 200
    assert ask(jira, account_ids={"kim@example.com": "712020:sam"}).json["code"] == "not_assignee"
    assert ask(jira, require_assignee=False).status_code == 200


def test_jira_fields_that_can_give_the_user(jira, ask):
    assert ask(jira, user_field="reporter.accountId").json["user"] == "qm:77"
    assert ask(jira, user_field="reporter.emailAddress").json["user"] == CUSTOMER["email"]
    jira.facts["user"] = 88214417.0  # a number field
    assert ask(jira).json["user"] == "88214417"
    jira.facts["user"] = float(2**53 + 1)  # rounded to somebody else's id
    assert refusal(ask(jira)) == TROUBLE


def test_a_zendesk_ticket_that_the_caller_made_through_the_api_is_their_own(zendesk, ask):
    zendesk.made_through_api_by = "reader@example.com"
    assert refusal(ask(zendesk)) == (403, "own_ticket")


def test_a_doubt_about_the_author_refuses_where_own_tickets_are_refused(
    zendesk, jira, contract, ask
):
    zendesk.edit = lambda answer: answer["users"].pop()
    zendesk.facts["createdBy"] = "kim@example.com"
    contract.edit = lambda ticket: ticket.update(createdBy="sam.lee")
    jira.facts["createdBy"] = "reader@example.com"
    jira.edit = lambda issue: issue["fields"]["creator"].pop("emailAddress")
    for system in (zendesk, jira, contract):
        assert ask(system, require_assignee=False).status_code == 200
        response = ask(system, require_assignee=False, refuse_own=True)
        assert refusal(response) == (403, "ticket_author_unknown")
    listed = {"reader@example.com": "712020:kim"}
    assert refusal(ask(jira, refuse_own=True, account_ids=listed)) == (403, "own_ticket")


def test_a_scoped_jira_token_goes_through_the_gateway(jira, ask):
    jira.prefix = f"/ex/jira/{CLOUD_ID}/rest/api/3/"
    assert ask(jira, cloud_id=CLOUD_ID).status_code == 200
    assert jira.requests[0].path.startswith(jira.prefix)


@pytest.mark.parametrize("key", ["sessionId", "session_id", "Session", "sesion"])
def test_the_contract_refuses_a_key_that_resembles_session(contract, ask, key):
    contract.edit = lambda ticket: ticket.update({key: "s1"})
    assert refusal(ask(contract)) == TROUBLE


def test_the_contract_takes_numbers_and_any_other_status_as_closed(contract, ask):
    contract.ticket_id, contract.answers_as, contract.facts["user"] = "7", 7, 42
    assert ask(contract).json["user"] == "42"
    contract.edit = lambda ticket: ticket.update(status="reopened")
    assert refusal(ask(contract)) == (403, "ticket_closed")


_ZENDESK = {"source": "zendesk://acme", "client_id": "c", "app": APP, "user_field": 1}
_JIRA = {"source": "jira://acme", "email": "a@example.com", "app": APP}
_JIRA |= {"user_field": "customfield_1"}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"source": "http://tickets.example.com"}, "https://"),
        ({"source": "https://me:hunter2@tickets.example.com"}, "credentials"),
        ({"source": "https://tickets.example.com/?key=hunter2"}, "no query"),
        ({"source": "tickets.json", "user_field": 1}, "takes no user_field"),
        ({"source": "zendesk://acme"}, "needs client_id, user_field"),
        (_ZENDESK | {"source": "zendesk://acme.example.com"}, "zendesk://SUBDOMAIN"),
        (_ZENDESK | {"app_field": 2}, "either app"),
        (_ZENDESK | {"user_field": "User id"}, "a custom field's number"),
        (_ZENDESK | {"client_secret": "hunter2"}, "unknown key"),
        (_JIRA, "needs projects"),
        (_JIRA | {"projects": ["SUP"], "user_field": 1}, "customfield_NUMBER"),
        (_JIRA | {"projects": ["SUP"], "account_ids": {"a@b.c": "1", "d@b.c": "1"}}, "two people"),
    ],
)
def test_wrong_settings_are_named(tmp_path, settings, message):
    with pytest.raises(SetupError, match=message) as raised:
        load_config(Site(tmp_path, tickets=settings).config_path)
    assert "hunter2" not in str(raised.value)


def test_a_whole_host_name_can_be_pasted(tmp_path):
    site = Site(tmp_path, tickets=_ZENDESK | {"source": "zendesk://Acme.zendesk.com/"})
    assert load_config(site.config_path).tickets.source == "zendesk://acme"
