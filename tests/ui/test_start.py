"""From a ticket, a user or a run to a conversation."""

import re

from playwright.sync_api import expect

from tests.support.browser import PHONE, aside
from tests.support.events import START, numbered, refund, user
from tests.support.site import Site, ticket
from tests.support.writers import ExportWriter
from tests.ui.sites import SESSIONS, long_session, site_with


def test_from_the_refund_ticket_to_its_cause_by_keyboard(tab):
    page = tab.open("/")
    expect(page.get_by_label("Ticket id")).to_be_focused()
    assert tab.violations() == []
    page.keyboard.insert_text(" \u200bT-1001\u00a0")  # as pasted
    page.keyboard.press("Enter")
    expect(page.locator(".opening")).to_contain_text(
        ["Please refund order", "send me my statement"]
    )
    expect(page.get_by_role("link", name="Please refund")).to_be_focused()
    assert tab.violations() == []
    page.keyboard.press("Enter")

    expect(page.locator(".finding")).to_contain_text("but issue_refund failed")
    expect(page.locator("#level")).to_have_text("Redacted")
    expect(page.locator(".from-user .mask")).to_have_text("****4417")
    chosen = page.locator(".event[aria-current]")
    page.keyboard.press("f")
    expect(chosen).to_contain_text("Payment gateway timed out")
    page.keyboard.press("ArrowDown")
    expect(chosen).to_contain_text("Your refund has been issued")
    expect(page.locator(".changes")).to_have_text(re.compile("refund_status.*became.*issued"))
    assert "88214417" not in page.content()
    assert tab.violations() == []

    page.go_back()
    expect(page.get_by_role("link", name="statement")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Ticket id")).to_be_visible()


def test_the_demos_other_tickets_show_the_other_findings(tab):
    for number, findings in {
        "T-1002": ["Loop"],
        "T-1003": ["Call without a result"],
        "T-1004": ["Waiting"],
        "T-1005": ["Unanswered", "Model error"],
        "T-1008": ["Said it was done, and it was not"],
    }.items():
        page = tab.open("/")
        page.get_by_role("link", name=number).click()
        page.locator(".session").first.click()
        expect(page.locator(".finding h3")).to_have_text(findings)
        page.locator(".finding a").first.click()
        expect(page.locator(".event[aria-current][data-finding]")).to_be_in_viewport()
    expect(page.locator(".step .name")).to_contain_text(["classify_request", "issue_credit"])
    expect(page.locator(".step.failed")).to_contain_text("need approval")
    assert tab.violations() == []


def test_one_click_finds_the_problem_among_a_dozen_sessions(tab):
    page = tab.open("/tickets/T-1007")
    expect(page.get_by_text("The rules marked 1 of 12 sessions.")).to_be_visible()
    assert tab.violations() == []
    page.get_by_label("Only marked").click()
    expect(page.locator(".session:visible")).to_contain_text(["take his seat off"])
    page.set_viewport_size(PHONE)
    assert (tab.overflows(), tab.cut_off()) == (False, [])

    page.get_by_role("link", name="Go to the marked one").click()
    chosen = page.locator(".event[aria-current]")
    expect(chosen).to_contain_text("his seat has been removed")
    expect(chosen).to_be_in_viewport()
    expect(page.locator(".details .problem")).to_contain_text("no call of remove_seat did it")
    expect(page.locator(".receipt")).to_contain_text(["update_billing_contact"])
    assert (tab.overflows(), tab.cut_off()) == (False, [])

    *others, new = chosen.locator(".mask").all_inner_texts()
    assert len({*others, new}) == 4
    assert re.fullmatch(r"\[NAME \d\]", new)
    chosen.locator(".mask").last.dispatch_event("pointerover")
    expect(page.locator(".receipt .mask.same").first).to_have_text(new)
    assert set(page.locator(".mask.same").all_text_contents()) == {new}


def test_words_are_searched_and_a_quoted_value_is_checked(tab):
    page = tab.open("/tickets/T-1007")
    hits = page.get_by_role("list", name="Matches").get_by_role("link")
    box = page.get_by_role("searchbox")
    box.fill("INV-30117204")
    box.press("Enter")
    expect(page.get_by_text("0 matches. Everything was searched: 12 sessions")).to_be_visible()
    page.get_by_role("button", name="Check a value").click()
    expect(hits.last).to_contain_text("Your invoice is ready")
    assert "30117204" not in page.url
    assert tab.violations() == []

    box.fill("newsletter")
    box.press("Enter")
    hits.filter(has_text="got a code").click()
    expect(page.locator(".event[aria-current]")).to_contain_text("from your newsletter")
    expect(page.locator(".finding[data-severity=notice]")).to_have_count(2)
    expect(page.locator(".finding.tone-bad")).to_have_count(0)


def test_ops_start_from_a_user_and_get_findings_without_text(tab):
    page = tab.open("/", "ops")
    expect(page.get_by_label("Ticket id")).to_have_count(0)
    page.get_by_label("User id").fill("cus_3194820")
    page.keyboard.press("Enter")
    expect(page.locator(".session").first).to_contain_text("issue_refund: failed")
    expect(page.get_by_role("search")).to_have_count(0)
    page.get_by_role("link", name="refund").click()
    expect(page.locator(".finding h3")).to_have_text("Said it was done, and it was not")
    expect(page.locator("#level")).to_have_text("Metadata only")
    tabs = page.get_by_role("navigation", name="Views").get_by_role("link")
    expect(tabs).to_have_text(["Conversation", "Traces"])
    expect(page.get_by_role("button", name="Export eval set")).to_have_count(0)
    expect(page.get_by_role("link", name="Who else was told this?")).to_have_attribute(
        "href",
        "#/apps/billing/runs?problem=claim_without_action%3Aissue_refund%3A%3A&range=30d",
    )
    assert not re.search("4417|Please refund|gateway", page.content())
    assert tab.violations() == []


def test_sessions_are_filtered_by_local_day_and_paged(visit, tmp_path):
    writer = ExportWriter(tmp_path)
    late = START + 8 * 3600  # 22:13 on 21 September in UTC, and the 22nd in Berlin
    aside(writer.write, numbered([user("Hi")], start=late), session="late")
    for n in range(101):
        aside(writer.write, numbered([user("Hi")], start=START - n), session=f"s{n}")
    site = Site(tmp_path, {"sessions": writer.setting})
    tab = visit(site.app)
    page = tab.open(f"{SESSIONS}?ticket=T-1", "reader")
    rows = page.locator(".sessions .session")
    expect(rows.first).to_contain_text(re.compile(r"late.*22 Sept? 2026, 00:13:20"))
    tab.settle()
    assert [len(record["sessions"]) for record in site.audit] == [20]
    expect(rows.last).to_contain_text("1 turn")
    for listed in (40, 60, 80, 100, 102):
        page.get_by_role("button", name="Load more").click()
        expect(rows).to_have_count(listed)
    expect(page.get_by_role("button", name="Load more")).to_be_hidden()

    page.get_by_role("searchbox").fill("Hi")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Not everything was searched")).to_be_visible()
    expect(page.locator(".hits")).to_contain_text("late")
    page.get_by_role("button", name="Look further back").click()
    expect(page.locator(".hits")).not_to_contain_text("late")

    for day, shown in [("22", rows), ("23", page.get_by_text("No sessions on these dates"))]:
        page.get_by_label("From").fill(f"2026-09-{day}")
        page.get_by_label("To", exact=True).fill(f"2026-09-{day}")
        page.get_by_role("button", name="Apply").click()
        expect(shown).to_have_count(1)
    page.get_by_label("To", exact=True).fill("2026-09-01")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("alert")).to_contain_text("“From” must not be later than “To”")
    page.get_by_role("link", name="Clear").click()
    expect(rows).to_have_count(102)


def test_going_back_reads_nothing_again_until_the_ticket_closes(visit, tmp_path):
    site = site_with(tmp_path, refund())
    tab = visit(site.app)
    page = tab.open("/tickets/T-1", "reader")
    page.get_by_role("searchbox").fill("gateway")
    page.keyboard.press("Enter")
    page.locator(".hits a").click()
    expect(page.locator(".receipt")).to_contain_text("Left undone")
    tab.settle()
    before = len(site.audit)
    page.go_back()
    expect(page.locator(".hits a")).to_have_count(1)
    assert [record["operation"] for record in site.audit[before:]] == ["open_ticket"]

    page.locator(".hits a").click()
    expect(page.locator(".receipt")).to_be_visible()
    site.set_tickets(ticket(status="closed"))
    page.go_back()
    expect(page.get_by_role("heading", name="This ticket is closed")).to_be_visible()
    assert "Please refund" not in page.content()


def test_a_wrong_ticket_says_what_to_check_and_asks_again(visit, tmp_path):
    site = site_with(tmp_path, refund())
    site.set_tickets(ticket(), ticket("T-2", user="nobody"))
    tab = visit(site.app)
    for address, advice in [
        ("/tickets/T-2", "names the user nobody"),
        ("/open?app=billing&session=s1&ticket=T-2", "Check that ticket T-2 is about"),
    ]:
        page = tab.open(address, "reader")
        expect(page.get_by_text(advice)).to_be_visible()
        page.get_by_label("Ticket id").fill("T-1")
        page.keyboard.press("Enter")
        expect(page.locator(".opening")).to_contain_text("Please refund")


def test_a_run_from_a_dashboard_opens_with_a_ticket(visit, tmp_path):
    site = site_with(tmp_path, long_session(60))
    site.set_tickets(ticket(), ticket("T-2", app="shop"))
    tab, address = visit(site.app), "/open?app=billing&session=s1&invocationId=run-3"
    page = tab.open(address, "reader")
    page.get_by_label("Ticket id").fill("T-2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("another app")
    page.get_by_label("Ticket id").fill("T-1")
    page.keyboard.press("Enter")
    expect(page.locator(".event[aria-current]")).to_contain_text("Question 3,")

    tab.open(address, "ops").get_by_label("User id").fill("jo+test@example.com")
    page.keyboard.press("Enter")
    expect(page.locator(".event[aria-current]")).to_contain_text("text hidden")


def test_a_state_reader_who_cannot_list_sessions_names_one(visit, tmp_path):
    site = site_with(tmp_path, refund())
    site.set_tickets(ticket(assignee="state_reader@example.com"))
    page = visit(site.app).open("/tickets/T-1", "state_reader")
    page.get_by_label("Session id").fill("s1")
    page.keyboard.press("Enter")
    expect(page.get_by_role("group", name="Current")).to_contain_text("issued")
    assert {record["outcome"] for record in site.audit} == {"allowed"}
