import re

import pytest
from playwright.sync_api import expect

from adk_inspect.local.demo.app import demo_app
from tests.support.browser import PHONE
from tests.support.events import refund
from tests.support.pager import approved_grant, asking
from tests.support.site import ROLES, TOKEN, Site
from tests.ui.sites import REFUND, S, site_with


@pytest.fixture
def site(tmp_path, pager):
    return site_with(tmp_path, refund(), break_glass=pager.section)


def test_from_a_refusal_through_approval_to_raw_mode_and_out(visit, site, pager):
    tab = visit(site.app)
    page = tab.open(S, "engineer")
    page.get_by_role("link", name="Request access").click()
    page.get_by_label("Level").select_option("raw")
    expect(page.get_by_label("User id")).to_have_value("jo+test@example.com")
    page.get_by_label("Reason").fill("Trace the refund")
    pager.status = 500
    page.get_by_role("button", name="Page an approver").click()
    expect(page.get_by_role("alert")).to_contain_text("pager")
    expect(page.get_by_label("Reason")).to_have_value("Trace the refund")
    assert tab.violations() == []
    pager.status = 200
    page.get_by_role("button", name="Page an approver").click()
    expect(page.locator(".request button")).to_have_text(["Withdraw"])

    page.get_by_label("Persona").select_option("approver@example.com")
    page.get_by_role("button", name="Approve…").click()
    page.keyboard.press("Enter")  # the focus starts on Cancel
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert site.read("/break-glass", "approver")["requests"][0]["status"] == "pending"
    page.get_by_role("button", name="Approve…").click()
    page.get_by_role("dialog").get_by_role("button", name="Approve").click()
    expect(page.locator(".request")).to_contain_text("Approved by approver@example.com")
    assert tab.violations() == []

    page.get_by_label("Persona").select_option("engineer@example.com")
    page.get_by_role("link", name="Open raw session").click()
    expect(page.get_by_text("Please refund order 88214417").first).to_be_visible()
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"1[345]:\d\d left"))
    expect(page.locator("#level")).to_have_text("Raw")
    expect(page.get_by_role("button", name=re.compile("Copy summary|Export"))).to_have_count(0)
    assert tab.violations() == []
    page.keyboard.press("j")
    page.get_by_role("button", name="Copy link").click()
    assert "grant" not in tab.clipboard()
    page.get_by_role("link", name="State", exact=True).click()
    expect(page.get_by_role("group", name="Current")).to_be_visible()
    expect(page.locator(".raw-banner")).to_be_visible()

    page.get_by_role("button", name="End access").click()
    expect(page.locator(".request")).to_contain_text("Revoked by engineer@example.com")
    page.go_back()
    expect(page.get_by_role("heading", name="This grant is not open")).to_be_visible()
    expect(page.locator(".raw-banner")).to_have_count(0)


def test_every_tab_shows_raw_mode_when_it_is_opened_first(visit, demo_folder):
    demo = Site(demo_folder)
    demo.app = demo_app(demo_folder, TOKEN)
    grant = approved_grant(demo, user="cus_3194820", session="refund")
    tab = visit(demo.app)
    for view in ("/state", "/artifacts", "/traces"):
        page = tab.open(f"{REFUND}{view}?grant={grant}", "engineer")
        expect(page.get_by_role("timer")).to_contain_text("left")
    page.get_by_label("Breadcrumbs").get_by_role("link", name="Break-glass").click()
    expect(page.locator(".raw-banner")).to_have_count(0)


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("expired", "grant is expired"),
        ("revoked", "grant is revoked"),
        ("unreachable", "cannot be reached"),
        ("hanging", "could not be confirmed"),
        ("end access fails", "Break-glass"),
    ],
)
def test_raw_content_leaves_the_screen_when_the_grant_ends(visit, site, ending, said):
    tab = visit(site.app)
    grant = approved_grant(site)
    tab.page.clock.install()
    if ending != "revoked":  # the others must need no answer, from the very start
        fail = (lambda route: route.abort()) if ending == "unreachable" else (lambda _: None)
        tab.page.route("**/inspect/v1/break-glass**", fail)
    page = tab.open(f"{S}?grant={grant}", "engineer")
    expect(page.get_by_role("timer")).to_contain_text("left")
    assert "88214417" in page.content()
    if ending == "revoked":
        site.post(f"/break-glass/{grant}/revoke", "approver")
    if ending == "end access fails":
        page.get_by_role("button", name="End access").click()
    else:
        page.clock.fast_forward("15:00" if ending == "expired" else "00:21")
    if ending == "hanging":
        page.clock.fast_forward("00:11")
    expect(page.locator("main")).to_contain_text(said)
    assert "88214417" not in page.content()
    expect(page.locator(".raw-banner")).to_have_count(0)


def test_a_grant_that_could_not_be_ended_is_said_to_be_open(visit, site):
    tab = visit(site.app)
    page = tab.open(f"{S}?grant={approved_grant(site)}", "engineer")
    page.route("**/revoke", lambda route: route.abort())
    page.get_by_role("button", name="End access").click()
    expect(page.get_by_text("The grant is still open.")).to_be_visible()
    expect(page.locator(".request .badge")).to_have_text(["Active"])


def test_the_banner_of_a_grant_fits_a_phone(visit, site):
    tab = visit(site.app)
    tab.page.set_viewport_size(PHONE)
    page = tab.open(f"{S}?grant={approved_grant(site, level='redacted')}", "engineer")
    expect(page.get_by_role("button", name="End access")).to_be_in_viewport(ratio=1)


def test_the_requester_sees_the_decision_without_reloading(visit, site):
    tab = visit(site.app)
    grant = site.post("/break-glass", "engineer", asking()).json["id"]
    tab.page.clock.install()
    page = tab.open("/break-glass", "engineer")
    site.post(f"/break-glass/{grant}/approve", "approver")
    page.clock.fast_forward("00:16")
    expect(page.get_by_role("link", name="Open raw session")).to_be_visible()


@pytest.mark.parametrize("fail", [lambda route: route.abort(), lambda _: None], ids=["cut", "hung"])
def test_an_approvers_list_stays_fresh_and_says_what_happened(visit, site, fail):
    tab = visit(site.app)
    tab.page.clock.install()
    page = tab.open("/break-glass", "approver")
    expect(page.get_by_text("No requests")).to_be_visible()
    grant = approved_grant(site)
    page.clock.fast_forward("00:16")
    expect(page.locator(".request .badge")).to_have_text(["Active"])
    site.post(f"/break-glass/{grant}/revoke", "engineer")
    page.clock.fast_forward("00:16")
    story = re.compile("Approved by approver@.*Revoked by engineer@")
    expect(page.locator(".request")).to_contain_text(story)
    page.route("**/inspect/v1/break-glass", fail)
    page.clock.fast_forward("00:16")
    page.clock.fast_forward("00:11")
    expect(page.get_by_text("may be out of date")).to_be_visible()


def test_an_approver_who_may_look_is_told_of_a_missing_session(visit, tmp_path, pager):
    roles = ROLES | {"approver": [*ROLES["approver"], *ROLES["ops"]]}
    site = site_with(tmp_path, refund(), break_glass=pager.section, roles=roles)
    for session in ("s1", "mistyped"):
        site.post("/break-glass", "engineer", asking(session=session))
    tab = visit(site.app)
    for who, nth, said in [
        ("ops", 0, "has no session with that id"),
        ("ops", 1, "This session exists"),
        ("approver", 0, "has not been checked"),
    ]:
        page = tab.open("/break-glass", who)
        page.get_by_role("button", name="Approve…").nth(nth).click()
        expect(page.get_by_role("dialog")).to_contain_text(said)


def test_denying_and_coming_second(visit, site):
    tab = visit(site.app)
    _, newer = (site.post("/break-glass", "engineer", asking()).json["id"] for _ in range(2))
    page = tab.open("/break-glass", "approver")
    site.post(f"/break-glass/{newer}/revoke", "engineer")
    page.get_by_role("button", name="Deny").first.click()
    expect(page.locator("#toast")).to_contain_text("already withdrawn")
    expect(page.get_by_role("button", name="Deny")).to_have_count(1)
    page.get_by_role("button", name="Deny").click()
    expect(page.locator(".request .badge")).to_have_text(["Withdrawn", "Denied"])
