"""One suite for every remote ticket system."""

import gzip
import threading
import time

import pytest
from werkzeug import Response

from adk_inspect.access.tickets import remote
from adk_inspect.common.problems import SetupError
from tests.support import writers
from tests.support.site import APP, SESSIONS, USER, S, Site, refusal
from tests.support.stand_in import as_json
from tests.support.ticket_systems import SECRET, Contract, Jira, Zendesk

TROUBLE = (503, "ticket_system_unavailable")


@pytest.fixture(params=[Zendesk, Jira, Contract])
def system(request, monkeypatch):
    with request.param() as server:
        yield server.connect(monkeypatch)


@pytest.fixture
def site(system, tmp_path):
    said = {"role": "user", "parts": [{"text": "the vantablu parcel is late"}]}
    events = [{"id": "e1", "author": "user", "timestamp": 1.0, "content": said}]
    writers.write_export(tmp_path, events)
    return Site(tmp_path, {"sessions": "session.json"}, tickets=system.settings)


@pytest.fixture
def read(site, system):
    return lambda path=f"{S}/timeline": site.get(path, ticket=system.ticket_id)


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on."""
    waited = []
    monkeypatch.setattr(remote, "monotonic", lambda: time.monotonic() + sum(waited))
    return waited.append


def fail_reads(system, answer):
    system.fault = lambda request: request.method == "GET" and answer()


def test_an_open_ticket_opens_its_customer_and_nobody_else(site, system, read):
    opened = site.read(f"/tickets/{system.ticket_id}", ticket=None)
    assert (opened["app"], opened["user"], opened["session"]) == (APP, USER, None)
    assert read().status_code == 200
    assert site.audit[-1]["ticket"] == system.ticket_id
    assert refusal(read(f"/apps/{APP}/users/kim/sessions")) == (403, "out_of_scope")
    assert refusal(site.get(SESSIONS, ticket=system.other_id)) == (403, "ticket_not_found")


def test_the_masker_knows_the_requester(read, site, tmp_path):
    assert read().json["events"][0]["text"] == "the [NAME] parcel is late"
    unaware = Site(tmp_path, {"sessions": "session.json"})
    assert "[WORD]" in unaware.read(f"{S}/timeline")["events"][0]["text"]


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"open": False}, "ticket_closed"),
        ({"assignee": "kim@example.com"}, "not_assignee"),
        ({"assignee": None}, "not_assignee"),
        ({"user": None}, "ticket_incomplete"),
        ({"user": " "}, "ticket_incomplete"),
        ({"app": None}, "ticket_incomplete"),
        ({"session": "s2"}, "out_of_scope"),
        ({"session": 0}, "out_of_scope"),
        ({"session": "projects/7/sessions/"}, "ticket_incomplete"),  # and never all sessions
    ],
)
def test_what_a_ticket_says_is_enforced(system, read, change, code):
    system.facts |= change
    assert refusal(read()) == (403, code)


@pytest.mark.parametrize("end", ["", "/"])
def test_a_session_named_by_its_whole_path(site, system, read, end):
    system.facts["session"] = f"projects/7/locations/eu/reasoningEngines/9/sessions/s1{end}"
    assert site.read(f"/tickets/{system.ticket_id}", ticket=None)["session"] == "s1"
    assert read().status_code == 200


@pytest.mark.parametrize(
    ("author", "own"), [("READER@example.com", True), ("kim@example.com", False), (None, False)]
)
def test_a_ticket_that_the_caller_made_is_recorded_and_can_be_refused(
    site, system, read, tmp_path, author, own
):
    system.facts["createdBy"] = author
    assert read().json.get("code") == ("own_ticket" if own else None)
    for refuse_own in (True, False):
        settings = system.settings | {"refuse_own": refuse_own}
        other = Site(tmp_path, {"sessions": "session.json"}, tickets=settings)
        answer = other.get(SESSIONS, ticket=system.ticket_id).json
        assert answer.get("code") == ("own_ticket" if own and refuse_own else None)
        assert site.audit[-1]["detail"] == ({"ownTicket": "true"} if own else {})


def test_spaces_around_a_pasted_id_do_not_matter(system, read):
    system.facts |= {"user": f" {USER}\n", "session": "s1 "}
    assert read().status_code == 200


@pytest.mark.parametrize("value", [["s1"], {"id": "s1"}, True, 1.5])
def test_a_session_that_is_not_one_id_does_not_open_all(system, read, value):
    system.facts["session"] = value
    assert refusal(read()) == TROUBLE


def test_a_closed_ticket_stops_working_within_thirty_seconds(system, read, wait):
    assert read().status_code == 200
    asked = len(system.requests)
    system.facts["open"] = False
    assert (read().status_code, len(system.requests)) == (200, asked)
    wait(29)
    assert refusal(read()) == (403, "ticket_closed")
    system.facts["open"] = True
    assert read().status_code == 200


def test_a_slow_answer_is_not_remembered_for_longer(system, read, wait):
    system.edit = lambda _: wait(20)
    assert read().status_code == 200
    system.facts["open"] = False
    assert refusal(read()) == (403, "ticket_closed")


def test_an_old_answer_is_not_used_in_an_outage(system, read, wait):
    assert read().status_code == 200
    fail_reads(system, lambda: Response(status=502))
    wait(29)
    assert refusal(read()) == TROUBLE


def test_another_ticket_than_the_one_asked_for_opens_nothing(system, read):
    system.answers_as = system.other_id
    assert refusal(response := read()) == TROUBLE
    assert "another ticket" in response.json["detail"]


def _inflating():
    return Response(gzip.compress(b" " * 2**24), headers={"Content-Encoding": "gzip"})


def _endless(status=200):
    return Response(iter(lambda: b" " * 2**16, None), status, {"Location": "/elsewhere"})


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda: Response(f"It broke on {SECRET} for {USER}", 500), "answered 500"),
        (lambda: Response(status=204), "answered 204"),
        (lambda: Response(status=401), "credentials"),
        (lambda: Response(status=403), "403"),
        (lambda: Response("<html>Sign in</html>"), "JSON object"),
        (lambda: as_json([]), "JSON object"),
        (lambda: Response("[" * 5000 + "]" * 5000), "JSON object"),
        (lambda: as_json({"id": USER, "key": [], "ticket": USER}), "wrong form"),
        (_inflating, "more than 4 MiB"),
        (_endless, "more than 4 MiB"),
        (lambda: _endless(307), "redirect"),
    ],
)
def test_an_odd_answer_opens_nothing_and_blames_the_system(
    site, system, read, capsys, answer, cause
):
    fail_reads(system, answer)
    assert refusal(response := read()) == TROUBLE
    assert response.json["detail"].startswith("The ticket system")
    assert cause in response.json["detail"]
    assert not any(word in response.text + capsys.readouterr().err for word in (SECRET, USER))
    assert [record["outcome"] for record in site.audit] == ["denied"]
    assert "/elsewhere" not in [request.path for request in system.requests]


def test_a_system_that_hangs_opens_nothing(system, tmp_path):
    site = Site(tmp_path, tickets=system.settings, limits={"timeout_seconds": 1})
    over = threading.Event()
    system.fault = lambda _: over.wait(60) and None
    response = site.get(SESSIONS, ticket=system.ticket_id)
    over.set()
    assert refusal(response) == TROUBLE


def test_after_a_429_the_system_is_left_alone(system, read, wait):
    fail_reads(system, lambda: Response(status=429, headers={"Retry-After": "40"}))
    assert refusal(response := read()) == TROUBLE
    assert 0 < int(response.headers["Retry-After"]) <= 40
    system.fault, asked = None, len(system.requests)
    assert (refusal(read()), len(system.requests)) == (TROUBLE, asked)
    wait(41)
    assert read().status_code == 200


def test_a_wrong_secret_is_not_taken_for_a_missing_ticket(read, monkeypatch):
    monkeypatch.setenv("ADK_INSPECT_TICKETS_SECRET", "another-secret")
    assert refusal(response := read()) == TROUBLE
    assert "ADK_INSPECT_TICKETS_SECRET" in response.json["remedy"]
    assert "another-secret" not in response.text


def test_a_secret_saved_with_a_newline_works_beside_a_netrc_file(read, monkeypatch, tmp_path):
    monkeypatch.setenv("ADK_INSPECT_TICKETS_SECRET", f"{SECRET}\r\n")
    (tmp_path / "netrc").write_text("default login me password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert read().status_code == 200


@pytest.mark.parametrize("secret", ["", f"Bearer {SECRET}", f"{SECRET}\nmore"])
def test_nothing_starts_without_a_usable_secret(read, monkeypatch, secret):
    monkeypatch.setenv("ADK_INSPECT_TICKETS_SECRET", secret)
    with pytest.raises(SetupError, match="ADK_INSPECT_TICKETS_SECRET") as raised:
        read()
    assert SECRET not in str(raised.value)


@pytest.mark.parametrize("suffix", ["?x=1", "#", "%2F..", ".json?", " OR 1=1"])
def test_a_ticket_id_cannot_change_the_request(site, system, suffix):
    response = site.get(SESSIONS, ticket=system.ticket_id + suffix)
    assert refusal(response) == (403, "ticket_not_found")
    assert not any(request.query_string for request in system.requests)
