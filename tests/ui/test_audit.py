import csv
import io
import json
import re

from playwright.sync_api import expect

from tests.support.browser import TABLET
from tests.support.events import refund
from tests.support.pager import approved_grant
from tests.support.site import USER, S
from tests.support.trail import plant_in_file, record, working_day
from tests.ui.sites import site_with


def test_who_read_this_customer_and_what_did_this_person_read(visit, tmp_path):
    site = site_with(tmp_path, refund())
    site.read(f"{S}/timeline")
    site.read(f"{S}/timeline", "ops", None)
    site.get("/apps/billing/users/other/sessions")
    tab = visit(site.app, viewport=TABLET)
    page = tab.open("/audit", "auditor")
    people = page.locator("tbody td:nth-child(2)")
    page.get_by_label("Customer’s user id").fill(USER)
    page.keyboard.press("Enter")
    expect(people).to_have_text(["ops@example.com", "reader@example.com"])
    expect(page.get_by_label("Customer’s user id")).to_be_focused()
    assert site.audit[-1]["detail"]["user"] == USER

    page.get_by_role("link", name="Clear").click()
    page.get_by_role("link", name="reader@example.com").first.click()
    outcomes = page.locator("tbody td:last-child")
    expect(outcomes).to_have_text(["DeniedOut of scope", "Redacted"])
    page.get_by_text("Read timeline").click()
    expect(page.get_by_text(site.audit[0]["requestId"])).to_be_visible()
    assert not tab.overflows()
    assert tab.violations() == []

    for caller, said in [("kim@example.com", "No records match"), ("kim", "an e-mail address")]:
        page.get_by_label("Person who read").fill(caller)
        page.keyboard.press("Enter")
        expect(page.get_by_text(said)).to_be_visible()
        expect(page.get_by_role("button", name="Export CSV")).to_have_count(0)


def test_a_grant_leads_to_all_that_was_done_under_it(visit, tmp_path, pager):
    site = site_with(tmp_path, refund(), break_glass=pager.section)
    approved_grant(site)
    grant = approved_grant(site)
    tab = visit(site.app, viewport=TABLET)
    tab.open(f"{S}?grant={grant}", "engineer")
    page = tab.open("/audit?caller=engineer@example.com", "auditor")
    page.get_by_role("link", name=f"Grant {grant[:6]}").first.click()
    expect(page.get_by_label("Break-glass grant")).to_have_value(grant)
    read = re.compile("Read (timeline|summary)")  # the page asks for both at once
    steps = [read, read, "Approve break glass", "Request break glass"]
    expect(page.locator("tbody summary")).to_have_text(steps)
    expect(page.locator("tbody .badge")).to_have_text(["Raw", "Raw", "Approved", "Requested"])
    page.get_by_label("Break-glass grant").fill(f"Grant {grant[:6]}")
    page.keyboard.press("Enter")
    page.wait_for_url(f"**=Grant+{grant[:6]}")
    expect(page.locator("tbody summary")).to_have_text(steps)

    page.get_by_text("Read timeline").click()
    expect(page.get_by_role("link", name=grant)).to_be_visible()
    records = page.get_by_role("group", name="Audit records")
    assert records.evaluate("box => box.scrollWidth - box.clientWidth") == 0
    assert tab.violations() == []


def test_a_step_in_doubt_is_not_shown_as_taken(visit, tmp_path):
    site = site_with(tmp_path, refund())
    step = {"operation": "approve_break_glass", "requestId": "r1", "level": None}
    both = [record("bo", USER, **step), record("bo", USER, seconds=5, outcome="unknown", **step)]
    plant_in_file(tmp_path / "audit.jsonl", both)
    page = visit(site.app).open("/audit?caller=bo@example.com", "auditor")
    expect(page.locator("tbody .badge")).to_have_text(["Not known", "Begun"])


def test_the_export_joins_every_page_and_waits_out_the_quota(visit, tmp_path):
    site = site_with(tmp_path, refund())
    site.read(f"{S}/timeline")
    records = [site.audit[0] | {"requestId": f"r{n}", "session": "=1+é"} for n in range(2100)]
    lines = [*map(json.dumps, records), '{"caller": "reader@example.com", cut short']
    (tmp_path / "audit.jsonl").write_text("\n".join(lines) + "\n")
    tab = visit(site.app)
    page = tab.open("/audit?caller=reader@example.com", "auditor")
    expect(page.get_by_text("1 entry in the trail could not be read")).to_be_visible()
    page.get_by_role("button", name="Load more").click()
    expect(page.locator("tbody tr")).to_have_count(200)

    spent = {"status": 429, "code": "audit_search_quota", "detail": "Spent.", "remedy": "Wait."}
    headers = {"Retry-After": "1", "Content-Type": "application/problem+json"}
    page.route(
        "**/audit?*format=csv&cursor=*",
        lambda route: route.fulfill(status=429, headers=headers, body=json.dumps(spent)),
        times=1,
    )
    name, content = tab.download(page.get_by_role("button", name="Export CSV"))
    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    assert (name, content.count("\ufeff".encode())) == ("audit-without-1-unreadable.csv", 1)
    expect(page.locator("#toast")).to_contain_text("in UTC. It lacks 1 entry")
    assert [row["requestId"] for row in rows] == [f"r{n}" for n in reversed(range(2100))]
    assert {row["session"] for row in rows} == {"'=1+é"}


def test_from_a_mark_in_the_review_to_its_records(visit, tmp_path):
    site = site_with(tmp_path, refund())
    spree = working_day("di", 34, apart=1, detail={"ownTicket": "true"})
    plant_in_file(tmp_path / "audit.jsonl", [*working_day("ann", 6), *spree, record("di", "x", 2)])
    tab = visit(site.app, viewport=TABLET)
    page = tab.open("/audit", "auditor")
    page.get_by_role("link", name="Review").click()
    expect(page.locator(".marked-person")).to_contain_text("Opened 34 customers within 5 minutes.")
    expect(page.get_by_text("All of it was read")).to_be_visible()
    assert not tab.overflows()
    assert tab.violations() == []
    page.get_by_role("link", name="within 5 minutes").click()
    expect(page.locator("tbody tr")).to_have_count(34)
    page.go_back()
    page.get_by_role("link", name="Marked: 34").click()
    expect(page.get_by_text("behind the figure “Own tickets”")).to_be_visible()
    expect(page.locator("tbody tr")).to_have_count(34)
    expect(page.locator("tbody").get_by_text("Own ticket")).to_have_count(34)
    assert tab.violations() == []

    for view in ("/audit?", "/audit/review?", "/audit/report?user=x&"):
        page = tab.open(f"{view}from=2026-03-02&to=2026-03-01", "auditor")
        expect(page.get_by_role("alert")).to_contain_text("From is later than To.")


def test_a_printed_report_can_name_no_staff(visit, tmp_path):
    site = site_with(tmp_path, refund())
    site.read(f"{S}/timeline")
    tab = visit(site.app)
    page = tab.open("/audit/report", "auditor")
    page.get_by_label("Customer’s user id").fill(USER)
    page.get_by_label("Staff names").select_option("Left out")
    page.get_by_role("button", name="Make report").click()
    line = ["Staff member 1", "billing", "Support", "Ticket T-1", "Conversation", "s1", "Masked"]
    expect(page.locator("tbody td:not(:first-child)")).to_have_text(line)
    assert tab.violations() == []
    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    assert printed.startswith("Access to your data")
    assert "@" not in printed.replace(USER, "")
