"""What every page shares: signing in, navigation, and the ways that a request fails."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import TABLET
from tests.support.events import refund
from tests.support.site import Site, ticket
from tests.ui.sites import OPEN, REFUND, SESSIONS, S, site_with


def heading(page, name):
    return page.get_by_role("heading", name=name, exact=True)


def test_each_persona_is_offered_its_own_pages(tab):
    page = tab.open("/")
    links = page.get_by_role("navigation", name="Main").get_by_role("link")
    for who, offered, title in [
        (
            "ops",
            ["Conversations", "Dashboards", "Traces", "Break-glass"],
            "What did the agent really do?",
        ),
        ("engineer", ["Break-glass"], "Break-glass"),
        ("auditor", ["Audit"], "Audit trail"),
        ("support", ["Conversations"], "What did the agent really do?"),
    ]:
        page.get_by_label("Persona").select_option(f"{who}@example.com")
        expect(links).to_have_text(offered)
        expect(heading(page, title)).to_be_visible()
    expect(page.get_by_text("Reads are audited")).to_be_visible()

    expect(tab.open("/", "stranger").get_by_text("has no role here")).to_be_visible()
    for address in ("/nowhere", "/apps/%E0%A4/users/u/sessions"):
        expect(heading(tab.open(address), "There is no such page")).to_be_visible()


def test_a_session_stays_open_only_for_a_persona_that_can_read_one(tab):
    for address, who, title in [
        (f"{REFUND}?ticket=T-1001", "ops", "Said it was done, and it was not"),
        (f"{REFUND}?ticket=T-1001", "engineer", "This needs break-glass"),
        (f"{REFUND}?ticket=T-1001", "auditor", "Audit trail"),
        ("/tickets/T-0990", "ops", "By app and user"),
    ]:
        page = tab.open(address)
        page.get_by_label("Persona").select_option(f"{who}@example.com")
        expect(page.get_by_label("Persona")).to_be_focused()
        expect(heading(page, title)).to_be_visible()


def test_a_narrow_bar_keeps_every_link_whole(tab):
    page = tab.open(REFUND, "ops")
    expect(page.locator("#level")).to_have_text("Metadata only")
    links = page.get_by_role("navigation", name="Main")
    for width in (TABLET["width"], 700):
        page.set_viewport_size(TABLET | {"width": width})
        assert links.evaluate("nav => nav.scrollWidth - nav.clientWidth") == 0
        assert not tab.overflows()


def test_storage_holds_the_persona_and_the_theme_and_nothing_else(tab):
    page = tab.open(f"{REFUND}?ticket=T-1001")
    page.get_by_role("searchbox").fill("gateway")
    page.get_by_role("button", name="Switch between light and dark").click()
    assert "gateway" not in page.url
    page.reload()
    expect(tab.settle().locator("html")).to_have_css("background-color", "rgb(15, 17, 21)")
    assert page.evaluate("({...localStorage, ...sessionStorage})") == {
        "adk-inspect.theme": "dark",
        "adk-inspect.persona": "support@example.com",
    }
    assert page.title() == "Conversation · adk-inspect"


def test_each_refusal_says_what_to_do(tab):
    for address, who, title, remedy in [
        ("/tickets/T-0990", "support", "This ticket is closed", "Reopen it"),
        ("/tickets/T-1006", "support", "This ticket is someone else’s", "Have it assigned"),
        ("/tickets/T-404", "support", "No such ticket", "Check its id"),
        ("/tickets/..", "support", "That request is not valid", "Correct it"),
        (f"{REFUND}?ticket=票-1", "support", "No such ticket", "Check its id"),
        (
            f"{REFUND}x?ticket=T-1001",
            "support",
            "This ticket’s customer has no such session",
            "Check that",
        ),
        (REFUND, "analyst", "You do not have access to this", "Ask an operator"),
        (f"{REFUND}?ticket=T-1002", "support", "This ticket does not cover that", "Use this"),
    ]:
        page = tab.open(address, who)
        expect(heading(page, title)).to_be_visible()
        expect(page.get_by_role("alert")).to_contain_text(remedy)
        expect(page.locator(".event")).to_have_count(0)
    assert tab.violations() == []

    page.get_by_label("Ticket id").fill("T-1001")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Please refund order").first).to_be_visible()


def test_a_store_that_cannot_answer_is_named_and_can_be_tried_again(visit, tmp_path):
    site = site_with(tmp_path, refund())
    moved = (tmp_path / "exports").rename(tmp_path / "moved")
    page = visit(site.app).open(OPEN, "reader")
    expect(heading(page, "A service is not answering")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text(site.audit[-1]["requestId"])
    moved.rename(tmp_path / "exports")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".event")).to_have_count(4)


@pytest.mark.parametrize(
    ("answer", "title"),
    [
        ({"status": 401, "body": "Invalid IAP credentials"}, "Your sign-in has expired"),
        ({"status": 302, "headers": {"Location": "/sign-in"}}, "Your sign-in has expired"),
        ({"status": 502, "body": "<h1>Bad gateway</h1>"}, "Something went wrong"),
        (None, "The server cannot be reached"),
    ],
)
def test_what_stands_in_front_of_the_api_may_answer_instead(visit, tmp_path, answer, title):
    tab = visit(site_with(tmp_path, refund()).app)
    tab.page.route("**/summary*", lambda r: r.fulfill(**answer) if answer else r.abort(), times=1)
    page = tab.open(OPEN, "reader")
    expect(heading(page, title)).to_be_visible()
    expect(page.get_by_role("link", name="Sign in again")).to_have_count(int("expired" in title))
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".event")).to_have_count(4)


def test_a_page_that_iap_refuses_names_the_role_that_it_needs(visit, tmp_path):
    tab = visit(site_with(tmp_path, refund()).app)
    tab.page.route("**/inspect/v1/audit**", lambda route: route.fulfill(status=403, body="No."))
    page = tab.open("/audit", "ops")
    expect(page.locator("main")).to_contain_text("This needs the role auditor. You have ops.")


def test_without_the_launch_token_the_page_says_how_to_sign_in(visit, tmp_path):
    tab = visit(Site(tmp_path, {}).app)
    tab.page.context.clear_cookies()
    expect(tab.open("/").get_by_role("alert")).to_contain_text("printed in your terminal")


def test_an_answer_that_comes_after_leaving_is_not_shown(visit, tmp_path):
    tab, held = visit(site_with(tmp_path, refund()).app), []
    page = tab.open("/", "reader")
    page.route("**/summary*", lambda route: held.append(route))
    with page.expect_request("**/summary*"):
        page.goto(f"{tab.origin}/#{OPEN}")
    expect(page.get_by_text("Loading")).to_be_attached()
    with page.expect_event("requestfailed"):
        page.get_by_role("link", name="Conversations").click()
    expect(page.get_by_label("Ticket id")).to_be_focused()
    expect(page.locator("#level")).to_be_empty()


def test_a_page_is_cleared_when_its_ticket_closes(visit, tmp_path):
    site = site_with(tmp_path, refund())
    tab = visit(site.app)
    page = tab.page
    page.clock.install()
    copy = page.get_by_role("button", name="Copy summary")
    for address, changed, notice, title in [
        (OPEN, {"status": "closed"}, copy.click, "This ticket is closed"),
        (OPEN, {"status": "closed"}, lambda: page.clock.run_for(41_000), "This ticket is closed"),
        (
            f"{SESSIONS}?ticket=T-1",
            {"user": "another"},
            lambda: page.clock.run_for(41_000),
            "This ticket does not cover that",
        ),
    ]:
        site.set_tickets(ticket())
        expect(tab.open(address, "reader").get_by_text("Please refund").first).to_be_visible()
        with page.expect_response("**/tickets/T-1"):
            page.clock.run_for(41_000)
        expect(page.get_by_text("Please refund").first).to_be_visible()
        site.set_tickets(ticket(**changed))
        notice()
        expect(heading(page, title)).to_be_visible()
        expect(copy).to_have_count(0)
        assert "Please refund" not in page.content()


def test_a_ticket_follows_links_about_its_user_only(visit, tmp_path):
    site = site_with(tmp_path, refund())
    site.set_tickets(ticket("票 1", session="s1"))
    page = visit(site.app).open("/tickets/票 1", "reader")
    expect(page.locator(".event")).to_have_count(4)
    assert site.audit[-1]["ticket"] == "票 1"
    links = page.evaluate(
        "paths => import('/ui/lib/router.js').then(({href}) => paths.map(to => href(to)))",
        [f"{S}/state", S.replace("example.com", "example.community"), "/audit"],
    )
    assert ["ticket=" in link for link in links] == [True, False, False]
