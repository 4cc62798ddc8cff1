"""Break-glass, from the request to the last raw read, on both grant stores."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from adk_inspect.access.break_glass import model, open_grant_store
from adk_inspect.access.break_glass.sqlite import SqliteGrants
from adk_inspect.audit.file import FileAuditTrail
from adk_inspect.common.problems import SetupError
from adk_inspect.config import load_config
from tests.support.events import call, numbered, refund, user
from tests.support.pager import approved_grant, asking
from tests.support.site import ROLES, SESSIONS, USER, S, refusal

BOTH = "user:both@example.com"


@pytest.fixture(params=["sqlite", "firestore"])
def site(request, store, make_site, pager):
    section = dict(pager.section)
    if request.param == "firestore":
        request.getfixturevalue("firestore_emulator")
        section["store"] = f"firestore://p{uuid.uuid4().hex[:20]}/grants"
    store.write(refund())
    roles = ROLES | {role: [*ROLES[role], BOTH] for role in ("engineer", "approver")}
    return make_site(break_glass=section, roles=roles)


def raw(site, grant, path=f"{S}/timeline", who="engineer"):
    return site.get(path, who, None, glass=grant)


def ask(site, who="engineer", **changed):
    return site.post("/break-glass", who, asking(**changed)).json["id"]


def test_an_approved_grant_shows_raw_content_and_every_step_is_audited(site, pager):
    grant = ask(site)
    assert [page["id"] for page in pager.pages] == [grant]
    assert refusal(raw(site, grant)) == (403, "break_glass_pending")
    assert site.post(f"/break-glass/{grant}/approve", "approver").json["status"] == "approved"

    page = raw(site, grant).json
    assert page["level"] == "raw"
    assert page["events"][0]["text"] == "Please refund order 88214417"
    assert page["events"][1]["toolCalls"][0]["args"] == {"order_id": "88214417", "amount": 59.9}

    assert site.post(f"/break-glass/{grant}/revoke", "approver").json["status"] == "revoked"
    assert refusal(raw(site, grant)) == (403, "break_glass_revoked")
    assert [(r["operation"], r["outcome"], r["level"]) for r in site.audit] == [
        ("request_break_glass", "allowed", None),
        ("read_timeline", "denied", None),
        ("approve_break_glass", "allowed", None),
        ("read_timeline", "allowed", "raw"),
        ("revoke_break_glass", "allowed", None),
        ("read_timeline", "denied", None),
    ]
    assert {(r["breakGlassId"], r["user"], r["session"]) for r in site.audit} == {
        (grant, USER, "s1")
    }


def test_a_grant_is_for_one_person_and_one_session(store, site):
    store.write(refund(), session="s2")
    store.write(refund(), user="someone-else")
    grant = approved_grant(site)
    elsewhere = (f"{SESSIONS}/s2", "/apps/billing/users/someone-else/sessions/s1")
    for response in (
        *(raw(site, grant, f"{session}/timeline") for session in elsewhere),
        raw(site, grant, who="both"),
        raw(site, "made-up"),
    ):
        assert refusal(response) == (403, "break_glass_out_of_scope")
    assert refusal(raw(site, grant, who="support")) == (403, "role_required")
    assert refusal(raw(site, grant, SESSIONS)) == (403, "role_required")
    assert "88214417" not in raw(site, grant, f"{S}/eval-case").text  # an export is never raw


def test_nobody_approves_their_own_request(site):
    grant = ask(site, "both")
    response = site.post(f"/break-glass/{grant}/approve", "Both@Example.com")
    assert refusal(response) == (403, "own_request")
    assert (site.audit[-1]["user"], site.audit[-1]["session"]) == (USER, "s1")
    assert refusal(raw(site, grant, who="both")) == (403, "break_glass_pending")


@pytest.mark.parametrize(("step", "status"), [("deny", "denied"), ("revoke", "revoked")])
def test_a_no_is_for_good(site, step, status):
    grant = ask(site)
    site.post(f"/break-glass/{grant}/{step}", "approver")
    assert refusal(site.post(f"/break-glass/{grant}/approve", "both")) == (409, "already_decided")
    assert refusal(raw(site, grant)) == (403, f"break_glass_{status}")


def test_an_engineer_gives_up_only_their_own_grant(site):
    own, other = ask(site), ask(site, "both")
    assert site.post(f"/break-glass/{own}/revoke", "engineer").json["status"] == "revoked"
    assert refusal(site.post(f"/break-glass/{other}/revoke", "engineer")) == (403, "role_required")


def test_finished_is_final(site):
    denied, withdrawn, revoked = ask(site), ask(site), approved_grant(site)
    site.post(f"/break-glass/{denied}/deny", "approver")
    for grant in (withdrawn, revoked):
        site.post(f"/break-glass/{grant}/revoke", "engineer")
    assert [record["detail"]["was"] for record in site.audit[-2:]] == ["pending", "approved"]
    for grant in (denied, withdrawn, revoked):
        again = site.post(f"/break-glass/{grant}/revoke", "approver")
        assert refusal(again) == (409, "already_decided")
    listed = site.read("/break-glass", "approver")["requests"]
    assert [(r["status"], r["approved"], r["withdrawn"], r["revokedBy"]) for r in listed] == [
        ("revoked", True, False, "engineer@example.com"),
        ("revoked", None, True, "engineer@example.com"),
        ("denied", False, False, None),
    ]


def test_a_stored_revocation_hides_neither_a_denial_nor_an_expiry(site):
    """The first release let both be revoked."""
    denied, lapsed = ask(site), ask(site)
    site.post(f"/break-glass/{denied}/deny", "approver")
    grants = open_grant_store(load_config(site.config_path).break_glass.store, 30)
    for grant, hours in ((denied, 0), (lapsed, 2)):
        at = datetime.now(UTC) + timedelta(hours=hours)
        grants.add("revocations", model.Step(id=grant, by="engineer@example.com", at=at))
    listed = site.read("/break-glass", "approver")["requests"]
    assert [request["status"] for request in listed] == ["expired", "denied"]


def test_grants_and_requests_expire_by_the_clock(site, monkeypatch):
    grant, undecided = approved_grant(site, minutes=10), ask(site)

    def wait(minutes):
        class Later(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) + timedelta(minutes=minutes)

        monkeypatch.setattr(model, "datetime", Later)

    wait(8)
    assert 500 < int(raw(site, grant).headers["X-Break-Glass-Seconds-Left"]) < 600
    wait(10)
    assert refusal(raw(site, grant)) == (403, "break_glass_expired")
    wait(60)
    for late in (f"{undecided}/approve", f"{undecided}/revoke", f"{grant}/revoke"):
        assert site.post(f"/break-glass/{late}", "approver").status_code == 409


def race(site, grant, *steps):
    def send(step):
        return site.post(f"/break-glass/{grant}/{step}", "approver").status_code

    with ThreadPoolExecutor(len(steps)) as pool:
        return list(pool.map(send, steps))


def test_of_racing_decisions_exactly_one_stands(site):
    for _ in range(5):
        grant, steps = ask(site), ("approve", "deny") * 2
        statuses = race(site, grant, *steps)
        assert sorted(statuses) == [200, 409, 409, 409]
        approved = steps[statuses.index(200)] == "approve"
        assert (raw(site, grant).status_code == 200) == approved


def test_a_revocation_beats_a_racing_approval(site):
    for _ in range(5):
        grant = ask(site)
        assert race(site, grant, "approve", "revoke")[1] == 200
        assert refusal(raw(site, grant)) == (403, "break_glass_revoked")


def test_approvers_list_all_requests_and_engineers_their_own(site):
    first, theirs, last = ask(site), ask(site, "both"), ask(site)

    def listed(who):
        return [r["id"] for p in site.pages("/break-glass", who, limit=1) for r in p["requests"]]

    assert listed("approver") == [last, theirs, first]
    assert listed("engineer") == [last, first]


def test_credentials_stay_hidden_in_raw_mode(store, site):
    args = {"api_key": "plain-looking", "note": "my password is Tr0ub4dor&3", "city": "Ghent"}
    args["headers"] = [{"name": "X-Api-Key", "value": "abc"}]
    store.write(numbered([user("Try plain-looking"), call("sign_in", args)]), session="s2")
    response = raw(site, approved_grant(site, session="s2"), f"{SESSIONS}/s2/timeline")
    assert "Ghent" in response.text
    assert "plain-looking" not in response.text
    assert "Tr0ub4dor" not in response.text
    assert '"abc"' not in response.text


def test_state_that_other_sessions_share_is_never_raw(store, site):
    shared = {"app:recent": "another customer", "user:note": "another session", "user:tier": "gold"}
    store.write([], session="s2", state=shared | {"note": "this session"})
    state = raw(site, approved_grant(site, session="s2"), f"{SESSIONS}/s2/state").json
    assert state["current"] == {"note": "this session"}
    assert state["shared"] == {
        "user": {"user:note": "[redacted]", "user:tier": "gold"},
        "app": {"app:recent": "[redacted]"},
    }


class TestWhenTheStoreFails:
    @pytest.fixture
    def site(self, store, make_site, pager):
        store.write(refund())
        return make_site(break_glass=pager.section)

    @pytest.fixture
    def after_a_write(self, monkeypatch):
        def arrange(fault):
            add = SqliteGrants.add
            monkeypatch.setattr(SqliteGrants, "add", lambda *step: (add(*step), fault())[0])

        return arrange

    @staticmethod
    def time_out(*_):
        raise TimeoutError

    @pytest.mark.parametrize(("step", "status"), [("approve", 200), ("revoke", 403)])
    def test_a_lost_reply_is_an_unknown_outcome(self, site, after_a_write, step, status):
        grant = ask(site)
        after_a_write(self.time_out)
        response = site.post(f"/break-glass/{grant}/{step}", "approver")
        assert refusal(response) == (503, "outcome_unknown")
        assert [record["outcome"] for record in site.audit[1:]] == ["allowed", "unknown"]
        assert raw(site, grant).status_code == status

    def test_the_doubt_is_told_even_if_it_cannot_be_recorded(
        self, site, after_a_write, monkeypatch
    ):
        after_a_write(lambda: self.time_out(monkeypatch.setattr(FileAuditTrail, "write", None)))
        assert refusal(site.post("/break-glass", "engineer", asking())) == (503, "outcome_unknown")

    @pytest.mark.parametrize("step", ["approve", "deny"])
    def test_a_request_that_lapses_during_a_slow_audit_write_stays_lapsed(
        self, site, monkeypatch, step
    ):
        grant, write = ask(site), FileAuditTrail.write

        def slowly(trail, record):
            write(trail, record)
            monkeypatch.setattr(model, "UNDECIDED_LIFE", timedelta())

        monkeypatch.setattr(FileAuditTrail, "write", slowly)
        late = site.post(f"/break-glass/{grant}/{step}", "approver")
        assert refusal(late) == (409, "already_decided")
        assert refusal(raw(site, grant)) == (403, "break_glass_expired")

    def test_a_confirmed_step_is_never_reported_as_failed(self, site, after_a_write, monkeypatch):
        grant = ask(site)
        after_a_write(lambda: monkeypatch.setattr(SqliteGrants, "get", self.time_out))
        assert site.post(f"/break-glass/{grant}/approve", "approver").json["status"] == "approved"
        assert site.audit[-1]["outcome"] == "allowed"


class TestPaging:
    @pytest.fixture
    def paging(self, make_site, pager):
        def make(limits=(), **changed):
            return make_site(break_glass=pager.section | changed, limits=dict(limits))

        return make

    @pytest.mark.parametrize(("status", "delay"), [(500, 0), (429, 0), (302, 0), (200, 4)])
    def test_no_page_means_no_request(self, paging, pager, status, delay):
        site = paging(limits={"timeout_seconds": 2} if delay else {})
        pager.status, pager.delay = status, delay
        assert refusal(site.post("/break-glass", "engineer", asking()))[0] == 503
        assert not (site.folder / "grants.db").exists()
        assert [record["outcome"] for record in site.audit] == ["allowed", "denied"]

    def test_a_page_does_not_name_the_customer(self, paging, pager):
        ask(paging(), user="zorblat", reason="checking zorblat refund")
        ask(paging(), user="zorblat@example.org", session="zorblat@example.org-2")
        ask(paging(), reason="Incident 212: the refund tool loops")
        assert pager.pages[-1]["reason"] == "Incident 212: the refund tool loops"
        assert "zorblat" not in str(pager.pages)

    @pytest.mark.parametrize(
        "changed",
        [{"minutes": 61}, {"minutes": 0}, {"minutes": True}, {"reason": " "}, {"user": "a/b"}],
        ids=str,
    )
    def test_a_bad_request_pages_nobody(self, paging, pager, changed):
        response = paging().post("/break-glass", "engineer", asking(**changed))
        assert refusal(response) == (400, "bad_input")
        assert next(iter(changed)) in response.json["detail"]
        assert pager.pages == []

    def test_an_unknown_app_pages_nobody(self, paging, pager):
        response = paging().post("/break-glass", "engineer", asking(app="biling"))
        assert (refusal(response), pager.pages) == ((404, "app_not_found"), [])

    def test_another_sites_page_cannot_approve(self, paging):
        site = paging()
        path = f"/break-glass/{ask(site)}/approve"
        for headers in ({"Sec-Fetch-Site": "cross-site"}, {"Origin": "https://other.example"}):
            assert refusal(site.post(path, "approver", headers=headers)) == (403, "cross_site")

    def test_slack_gets_the_reason_as_masked_text(self, paging, pager):
        site = paging(page_format="slack", site_url="https://inspect.example.com")
        ask(site, reason="<!channel> ask jo@example.org")
        (page,) = pager.pages
        assert "Reason: &lt;!channel&gt; ask [EMAIL]" in page["text"]
        assert "https://inspect.example.com/#/break-glass" in page["text"]
        assert USER not in page["text"]

    def test_pagerduty_needs_its_key_and_gets_an_event(self, paging, pager, monkeypatch):
        with pytest.raises(SetupError, match="ADK_INSPECT_PAGERDUTY_KEY"):
            ask(paging(page_format="pagerduty"))
        monkeypatch.setenv("ADK_INSPECT_PAGERDUTY_KEY", "r" * 32)
        grant = ask(paging(page_format="pagerduty"))
        (page,) = pager.pages
        assert (page["routing_key"], page["event_action"]) == ("r" * 32, "trigger")
        assert page["dedup_key"] == grant
        assert "engineer@example.com asks for 15 minutes" in page["payload"]["summary"]
