"""Scripts, `doctor --url` and a browser against the rehearsal. One file, so that it starts once."""

import re

import grpc
import pytest
import requests
from click.testing import CliRunner
from playwright.sync_api import expect

from adk_inspect.endpoints import NAMES, all_functions
from adk_inspect.local.cli import main
from adk_inspect.local.doctor import site as site_doctor
from adk_inspect.local.remote import RemoteClient
from tests.infra.planning import CLIENT_ID
from tests.rehearsal.backends import APP, CUSTOMER, LARGE_FILE, SESSION, SMALL_FILE, TICKET
from tests.rehearsal.balancer import token_for
from tests.rehearsal.stack import rehearsing
from tests.support import bundles, emulators
from tests.support import site as usual
from tests.support.browser import LAPTOP, Tab, chromium, why_no_chromium
from tests.support.postgres import Postgres
from tests.support.servers import free_port
from tests.support.stand_in import google_error

pytestmark = pytest.mark.timeout(900)  # the first test also installs and starts every function
S = f"/apps/{APP}/users/{CUSTOMER}/sessions/{SESSION}"


@pytest.fixture(scope="module")
def site(_built_demo, tmp_path_factory):
    if reason := Postgres.why_missing():
        pytest.skip(reason)
    folder = tmp_path_factory.mktemp("rehearsal")
    with bundles.skipping_without_index(), rehearsing(folder, _built_demo) as rehearsal:
        yield rehearsal


def read(site, path, who="support"):
    answer = site.request("GET", path, who, TICKET if who == "support" else None)
    assert answer.status_code == 200, answer.text
    return answer


def planned(site, kind, service):
    return next(each for each in site.plan.states(kind) if each["name"] == f"adk-inspect-{service}")


def test_each_kind_of_session_store_is_read(site):
    for app in site.backends.config["apps"].keys() - {APP}:
        sessions = usual.SESSIONS.replace(usual.APP, app)
        assert [s["id"] for s in read(site, sessions, "ops").json()["sessions"]] == [usual.SESSION]
        events = read(site, f"{sessions}/{usual.SESSION}/timeline", "ops").json()["events"]
        assert [event["toolErrors"] for event in events] == [[], [], ["issue_refund"], []]


def test_state_and_a_small_file_come_from_their_own_functions(site):
    before = len(site.backends.logging.records)
    assert read(site, f"{S}/state").json()["replayed"]["refund_status"] == "issued"
    files = read(site, f"{S}/artifacts").json()["artifacts"]
    assert read(site, files[0]["versions"][0]["downloadUrl"]).content == SMALL_FILE
    audited = [record["endpoint"] for record in site.backends.logging.records[before:]]
    assert list(dict.fromkeys(audited)) == ["state", "artifacts_list", "artifact_download"]


def test_every_route_is_described_and_reaches_the_function_that_has_it(site):
    described = read(site, "/openapi.json").json()["paths"]
    routes = [(f, route) for f in all_functions() for route in f.routes if route.permission]
    assert len(described) >= len({route.path for _, route in routes})
    for function, route in routes:
        # An unknown parameter is refused before any store is read, and the refusal is audited.
        path = re.sub(r"\{\w+\}", "1", route.path) + "?unknown=1"
        who = "support" if function.name == "artifact_download" else "operator"
        request_id = site.request(route.method, path, who).headers["X-Request-Id"]
        record = site.backends.logging.records[-1]
        assert (record["requestId"], record["endpoint"]) == (request_id, function.name)


def test_a_function_believes_no_stranger_and_no_assertion_for_another(site):
    elsewhere = planned(site, ":Function", "ui")["serviceConfig"]["environmentVariables"]
    signed = site.backends.iap.headers("ops@example.com", aud=elsewhere["ADK_INSPECT_AUDIENCE"])
    origin = f"http://{site.cloud_run.processes['adk-inspect-timeline'].address}/inspect/v1"
    for headers in ({}, signed):
        assert requests.get(f"{origin}{S}/timeline", headers=headers).status_code == 401
    assert requests.get(f"{origin}{S}/state", headers=signed).json()["code"] == "route_not_found"


def test_iap_admits_only_the_planned_members(site):
    answer = site.request("GET", f"{S}/timeline", "analyst")
    assert (answer.status_code, "X-Request-Id" in answer.headers) == (403, False)


@pytest.mark.parametrize(
    ("job", "event"), [("alerts", "behaviour_alert"), ("review", "access_reviewed")]
)
def test_a_scheduled_job_runs(site, job, event):
    answer, log = site.run_job(job)
    assert (answer.status_code, f'"event": "{event}"' in log) == (204, True), log


@pytest.fixture
def doctor(site, monkeypatch):
    """Gives the notes of each subject that is not OK, after its verdict."""

    def run(who="operator", client=CLIENT_ID):
        monkeypatch.setenv("ADK_INSPECT_TOKEN", token_for(f"{who}@example.com", client))
        outcomes = list(site_doctor.check_site(RemoteClient(site.origin)))
        run.subjects = [outcome.subject for outcome in outcomes]
        return {o.subject: " ".join([o.verdict, *o.notes]) for o in outcomes if o.verdict != "OK"}

    monkeypatch.setattr(site_doctor, "TRAIL_SECONDS", 0)
    return run


def test_doctor_passes_a_sound_site_and_says_what_it_could_not_try(doctor):
    untried = "WARN It is guarded. Only downloader can try it."
    assert doctor() == {"function artifact_download": untried}
    functions = [f"function {name}" for name in NAMES if name != "ui"]
    assert doctor.subjects[1:] == [*functions, "encoded ids", "audit trail"]
    as_support = doctor("support")
    assert "function artifact_download" not in as_support
    assert {notes[:4] for notes in as_support.values()} == {"WARN"}
    assert "Only an auditor" in as_support["audit trail"]


def test_doctor_names_the_setting_behind_each_fault_in_the_stack(site, doctor, monkeypatch):
    """The faults are in different functions, so none may hide or be taken for another."""
    change, balancer = monkeypatch.setitem, site.balancer
    change(planned(site, ":BackendService", "timeline"), "generatedId", 1)
    change(planned(site, ":BackendService", "state")["iap"], "enabled", False)
    change(planned(site, ":ServiceIamMember", "traces"), "member", "user:nobody@example.com")
    change(
        planned(site, "EndpointGroup", "artifacts-list")["cloudRun"], "service", "adk-inspect-ui"
    )
    for bound in site.plan.states(":WebBackendServiceIamMember"):
        if bound["webBackendService"] == "adk-inspect-break-glass":
            change(bound, "member", "user:nobody@example.com")
    monkeypatch.setattr(
        site.backends.engine, "fault", lambda _: google_error(403, "PERMISSION_DENIED")
    )
    monkeypatch.setattr(site.backends.bigquery, "refusal", (403, "accessDenied"))
    monkeypatch.setattr(balancer, "target", lambda r: r.environ["RAW_URI"].replace("%2F", "/"))
    expected = {
        "function sessions": "apps.engine.sessions",
        "function timeline": "ADK_INSPECT_AUDIENCE",
        "function state": "not stopped by IAP",
        "function artifacts_list": "URL map",
        "function traces": "roles/run.invoker",
        "function dashboards": "dashboards",
        "function break_glass": "[roles]",
        "encoded ids": "%2F",
    }
    failed = {subject: notes for subject, notes in doctor().items() if notes.startswith("FAIL")}
    assert failed.keys() == expected.keys()
    assert [
        failed[subject] for subject, words in expected.items() if words not in failed[subject]
    ] == []


def test_doctor_finds_an_id_that_was_decoded_twice_in_the_trail(site, doctor, monkeypatch):
    monkeypatch.setattr(site.balancer, "target", lambda r: r.environ["RAW_URI"].replace("%25", "%"))
    assert re.match("FAIL .*decodes paths", doctor()["audit trail"])


def test_doctor_notices_a_trail_that_loses_or_refuses_records(site, doctor, monkeypatch):
    class Unrouted(list):
        def __iadd__(self, entries):
            return self

    monkeypatch.setattr(site.backends.logging, "entries", Unrouted())
    assert re.match("FAIL .*audit.view", doctor("auditor")["audit trail"])
    monkeypatch.setattr(site.backends.logging, "fail", grpc.StatusCode.PERMISSION_DENIED)
    assert re.match("FAIL .*audit.sink", doctor("auditor")["function audit"])


@pytest.mark.parametrize(("client", "status"), [(CLIENT_ID, 0), ("unlisted", 1)])
def test_the_doctor_command_tells_by_its_status(site, client, status):
    environment = {"ADK_INSPECT_TOKEN": token_for("auditor@example.com", client)}
    result = CliRunner().invoke(main, ["doctor", "--url", site.origin], env=environment)
    assert (result.exit_code, f"{status} failed." in result.output) == (status, True)


def test_doctor_stops_at_a_sign_in_that_fails(site, doctor, monkeypatch):
    assert re.match("FAIL .*scriptClientIds", doctor(client="unlisted")["sign-in"])
    assert re.match(r"FAIL .*\[roles\]", doctor("stranger")["sign-in"])
    monkeypatch.setattr(
        site.cloud_run.processes["adk-inspect-ui"], "address", f"127.0.0.1:{free_port()}"
    )
    assert re.match("FAIL .*may not start", doctor()["sign-in"])
    assert doctor.subjects == ["sign-in"]


def test_doctor_notices_groups_that_cannot_be_read(site, doctor, monkeypatch):
    directory = site.backends.directory
    monkeypatch.setitem(directory.groups, "analyst-team@example.com", ["newcomer@example.com"])
    monkeypatch.setattr(directory, "fault", lambda _: google_error(403, "PERMISSION_DENIED"))
    assert re.match("FAIL .*groupReaders", doctor("newcomer")["groups"])


@pytest.fixture(scope="module")
def browser(site):
    if reason := why_no_chromium():
        pytest.skip(reason)
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(site, browser):
    """Signs in as WHO@example.com in a browser of their own, and opens `#address`."""
    tabs = []

    def open_tab(who, address="/"):
        page = browser.new_page(viewport=LAPTOP)
        page.set_default_timeout(60_000)
        page.goto(site.origin)
        assert page.url.startswith(site.balancer.sign_in_origin)
        tabs.append(Tab(page, site.origin))
        page.get_by_role("link", name=f"{who}@example.com").click()
        tabs[-1].settle().goto(f"{site.origin}/#{address}")
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.close()
    assert [fault for tab in tabs for fault in tab.faults] == []


def test_from_a_zendesk_ticket_to_its_cause_its_trace_and_its_audit_records(visit):
    page = visit("support").page
    page.get_by_label("Ticket id").fill(TICKET)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Please refund").click()
    expect(page.locator(".finding")).to_contain_text("issue_refund failed")
    page.keyboard.press("f")
    expect(page.locator(".event[aria-current]")).to_contain_text("Payment gateway timed out")
    assert "88214417" not in page.content()
    page.get_by_role("link", name=re.compile(r"\btrace\b", re.I)).first.click()
    expect(page.get_by_role("treeitem", selected=True)).to_contain_text("issue_refund")
    assert "88214417" not in page.content()

    page = visit("auditor", f"/audit?ticket={TICKET}").page
    newest = page.locator("tbody tr").first
    for words in ("support@example.com", CUSTOMER, "trace"):
        expect(newest).to_contain_text(words, ignore_case=True)


def test_a_large_file_comes_from_storage_by_a_signed_url(site, visit):
    tab = visit("support", f"{S}/artifacts?ticket={TICKET}")
    with tab.page.expect_download() as saved:
        tab.page.get_by_role("button", name="Download version 0 of statement.pdf").click()
    storage = site.backends.stand_ins["STORAGE_EMULATOR_HOST"]
    assert re.match(f"{storage}/.*X-Goog-Signature=", saved.value.url)
    assert saved.value.path().read_bytes() == LARGE_FILE


def test_break_glass_with_its_grants_in_firestore(site, visit):
    if not site.backends.has_firestore:
        pytest.skip(emulators.why_no_firestore())
    engineer = visit("engineer", S).page
    engineer.get_by_role("link", name="Request access").click()
    engineer.get_by_label("Level").select_option("raw")
    engineer.get_by_label("Reason").fill("Trace the refund of order 88214417")
    engineer.get_by_role("button", name="Page an approver").click()
    expect(engineer.locator(".request button")).to_have_text(["Withdraw"])
    paged = site.backends.pager.pages[-1]
    assert paged["reason"] == "Trace the refund of order ****4417"

    approver = visit("approver", "/break-glass").page
    approver.get_by_role("button", name="Approve…").click()
    approver.get_by_role("dialog").get_by_role("button", name="Approve").click()
    expect(approver.locator(".request")).to_contain_text("Approved by approver@example.com")

    engineer.reload()
    engineer.get_by_role("link", name="Open raw session").click()
    expect(engineer.get_by_text("order 88214417").first).to_be_visible()
    engineer.get_by_role("button", name="End access").click()
    expect(engineer.locator(".request")).to_contain_text("Revoked by engineer@example.com")


def test_from_a_verdict_to_its_problem_an_approval_and_the_customers(site, visit):
    if not site.backends.has_firestore:
        pytest.skip(emulators.why_no_firestore())
    support = visit("support", f"{S}?ticket={TICKET}").page
    support.locator(".receipt").get_by_role("button", name="Give verdict").click()
    support.get_by_label("Tool failure").check()
    support.get_by_role("button", name="Save verdict").click()
    expect(support.locator(".receipt")).to_contain_text("Support: Tool failure")

    ops = visit("ops", f"/apps/{APP}/dashboards")
    problems = ops.page.locator(".problems")
    problems.get_by_role("button", name="Load more").click(timeout=90_000)
    problems.get_by_role("link", name="Tool failure, says support").click()
    ops.settle().get_by_role("link", name="Ask to read these conversations").click()
    ops.page.get_by_label("Reason").fill("To make them whole")
    ops.page.get_by_role("button", name="Page an approver").click()
    expect(ops.page.get_by_role("button", name="Withdraw")).to_be_visible()

    approver = visit("approver", "/break-glass").page
    approver.get_by_role("button", name="Approve…").click()
    expect(approver.get_by_role("dialog")).to_contain_text("1 conversation of 1 customer")
    approver.get_by_role("dialog").get_by_role("button", name="Approve").click()
    expect(approver.get_by_role("heading", name="Active").first).to_be_visible()

    ops.page.reload()
    ops.page.get_by_role("link", name="List the customers").click()
    _, listed = ops.download(ops.page.get_by_role("button", name="Export CSV"))
    assert listed.decode("utf-8-sig").splitlines()[1:] == [f'"{CUSTOMER}","{SESSION}"']
    ops.page.get_by_role("link", name=CUSTOMER).click()
    expect(ops.page.get_by_text("order ****4417").first).to_be_visible()


def test_the_dashboards_lead_to_a_looping_run(visit):
    tab = visit("ops", f"/apps/{APP}/dashboards")
    expect(tab.page.get_by_text("Looping rose from").first).to_be_visible(timeout=90_000)
    tab.settle().get_by_role("link", name=re.compile("^7%")).first.click()
    tab.page.get_by_role("group", name="Runs", exact=True).locator("tbody tr").first.click()
    expect(tab.page.get_by_text("It called lookup_invoice 5 times")).to_be_visible()


def test_an_expired_sign_in_is_renewed_without_losing_the_page(site, visit):
    tab = visit("support", f"{S}?ticket={TICKET}")
    expect((page := tab.page).locator(".finding")).to_be_visible()
    site.balancer.sign_ins.clear()
    page.get_by_role("link", name="State", exact=True).click()
    expect(page.get_by_role("heading", name="Your sign-in has expired")).to_be_visible()
    with page.expect_popup() as renewal:
        page.get_by_role("link", name="Sign in again").click()
    expect(renewal.value.get_by_text("renewed")).to_be_visible()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("group", name="Current")).to_be_visible()
    # The page's own files were sent on to Google meanwhile, which its policy rightly refused.
    tab.faults[:] = [fault for fault in tab.faults if site.balancer.sign_in_origin not in fault]
