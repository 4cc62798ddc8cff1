import io
import re
import zipfile
from urllib.parse import quote

from google.adk.evaluation.eval_set import EvalSet
from playwright.sync_api import expect

from tests.support.browser import PHONE, TABLET, aside
from tests.support.events import REFUND_POLICY, START, call, event, numbered, refund, result, user
from tests.support.site import USER, Site
from tests.support.writers import ExportWriter, write_export
from tests.ui.sites import OPEN, REFUND, SESSIONS, long_session, site_with

# What keeps a long page smooth: rows far from the window are not laid out.
LAID_OUT = "rows => rows.filter(r => r.checkVisibility({contentVisibilityAuto: true})).length"
STATEMENT = "/apps/billing/users/cus_3194820/sessions/statement?ticket=T-1001"


def shown(page):
    return page.locator(".event:not([hidden])")


def test_turns_show_transfers_files_rewinds_and_compactions(tab):
    page = tab.open(STATEMENT)
    expect(page.locator(".turn h3")).to_have_text([f"Turn {n}" for n in (1, 2, 3, 4)])
    expect(page.locator(".turn header").first).to_contain_text(re.compile(r"[\d,]+ tokens"))
    expect(page.locator(".turn").first).to_contain_text("Saved user:preferences.txt, version 0")
    written = page.locator(".transcript .effect-write .outcome").first
    expect(written).to_have_text(re.compile(r"[\d.]+ m?sWrite \(guessed\)OK"))
    expect(page.locator(".receipt")).to_contain_text(
        ["send_statement", "Rewound", "update_address", "send_statement"]
    )
    expect(page.locator(".turn.rewound")).to_contain_text("Transferred to accounts_agent")
    expect(page.locator(".turn.rewound + .note")).to_contain_text("Rewound")
    expect(page.get_by_text("and found no contradiction")).to_be_visible()
    page.set_viewport_size(TABLET)
    page.locator(".turn.rewound .event").last.click()
    expect(page.get_by_role("button", name="Copy link")).to_be_in_viewport()
    assert not tab.overflows()
    assert tab.violations() == []

    tab.open("/apps/billing/users/cus_5520917/sessions/invoice?ticket=T-1002")
    expect(page.locator(".turn header").filter(has_text="Compacted")).to_have_count(2)
    expect(page.locator(".note")).to_contain_text("it needs raw access")


def test_filter_and_search(visit, tmp_path):
    tab = visit(site_with(tmp_path, refund()).app)
    page = tab.open(OPEN, "reader")
    for kind, texts in {
        "Messages": ["Please refund", "has been issued"],
        "Errors": ["order_id", "Gateway timed out"],
        "Flow": [],
        "Changes": ["issue_refund", "Changed refund_status"],
    }.items():
        page.get_by_role("button", name=kind).click()
        expect(shown(page)).to_have_text([re.compile(text) for text in texts])
    page.reload()
    expect(page.get_by_text("2 of 4")).to_be_visible()

    # A finding's link gets through a filter that hides its event.
    page.get_by_role("link", name="Failure").click()
    expect(shown(page)).to_have_count(4)

    page.keyboard.press("/")
    page.keyboard.type("****4417")
    expect(shown(page)).to_have_count(2)
    assert page.evaluate("CSS.highlights.get('search').size") == 2
    page.get_by_role("searchbox").fill("GATEWAY")
    expect(shown(page).get_by_text("issue_refund")).to_be_visible()
    page.get_by_role("searchbox").fill("88214417")
    page.get_by_role("button", name="Clear the filter").click()
    expect(shown(page)).to_have_count(4)
    page.get_by_role("searchbox").fill("88214417")
    page.get_by_role("button", name="Check it as a value").click()
    expect(shown(page)).to_contain_text(["Please refund", "order_id"])


def test_lookups_that_went_well_are_folded(visit, tmp_path):
    events = [user("Where are my orders?")]
    for n, answer in enumerate([{"state": "packed"}, {"state": "shipped"}, {"error": "Unknown"}]):
        events += [call("get_order", {"n": n}, f"c{n}"), result("get_order", answer, f"c{n}")]
    events.append(event("One is on its way, and I could not", interrupted=True))
    app = {"tools": {"get_order": {"show_result": ["state", "error"]}}}
    site = site_with(tmp_path, numbered(events), app, redaction={"strict": True})
    page = visit(site.app).open(OPEN, "reader")
    shipped, fold = page.get_by_text("shipped"), page.get_by_role("button", name="2 lookups")
    expect(page.locator(".event:visible")).to_contain_text(
        ["Where", "Failed", "Unknown", "Interrupted"]
    )
    expect(page.locator("#level")).to_have_text("Strictly redacted")
    for unfold in (fold.click, lambda: page.get_by_role("searchbox").fill("shipped")):
        expect(shipped).to_be_hidden()
        unfold()
        expect(shipped).to_be_visible()
        if fold.is_visible():
            fold.click()


def test_partial_events_are_shown_on_request(visit, tmp_path):
    events = numbered([user("Hi"), event("Good", partial=True), event("Good day")])
    page = visit(site_with(tmp_path, events).app).open(OPEN, "reader")
    expect(shown(page)).to_have_count(2)
    page.get_by_label("Partial events").click()
    expect(shown(page)).to_have_count(3)
    expect(shown(page).nth(1)).to_contain_text("Partial")
    expect(page.get_by_label("Partial events")).to_be_focused()


def test_a_long_session_is_read_back_page_by_page(visit, tmp_path):
    tab = visit(site_with(tmp_path, long_session(550)).app)
    page = tab.open(OPEN, "reader")
    expect(page.locator(".finding")).to_contain_text("Earlier event")
    expect(page.get_by_text("44 earlier writes, after 500 that have no receipt")).to_be_visible()
    first = page.locator(".event").filter(has_text="Question 500,")
    first.scroll_into_view_if_needed()
    before = first.bounding_box()["y"]
    page.get_by_role("button", name="Load earlier events").click()
    expect(page.get_by_text("400+ events")).to_be_visible()
    page.locator(".earlier [aria-disabled]").wait_for(state="detached")
    assert abs(first.bounding_box()["y"] - before) < 20

    page.get_by_role("button", name="Go to the first event").click()
    expect(page.locator(".transcript").get_by_text("Question 0,")).to_be_in_viewport()
    expect(page.get_by_text("2,200 events", exact=True)).to_be_visible()
    expect(page.locator(".finding")).to_have_count(1)
    page.get_by_role("button", name="Go to the last event").click()
    expect(page.locator(".event").last).to_be_in_viewport()
    ids = page.eval_on_selector_all(".when", "links => links.map(a => a.hash.slice(-6))")
    assert ids == [f"e{n:05}" for n in range(2200)]
    assert 0 < page.eval_on_selector_all(".event", LAID_OUT) < 200


def test_a_finding_on_an_older_page_is_one_key_away_and_in_the_summary(visit, tmp_path):
    tab = visit(site_with(tmp_path, [*numbered([*refund(), *long_session(60)[4:]])]).app)
    page = tab.open(OPEN, "reader")
    page.get_by_role("button", name="Copy summary").click()
    assert "Your refund has been issued" in tab.clipboard()
    page.keyboard.press("f")
    expect(page.locator(".event[aria-current]")).to_contain_text("Gateway timed out")


def test_a_receipt_shows_the_wrong_item_and_leads_to_its_lookup(tab):
    page = tab.open("/apps/billing/users/cus_2276140/sessions/exchange?ticket=T-1009")
    expect(page.locator("h1")).to_contain_text("swap the headset")
    expect(page.locator(".receipt strong")).to_contain_text(
        ["Headset, wired, black", "Headset, wireless, white", "gift card"]
    )
    expect(page.locator(".receipt q")).to_contain_text(["same colour", "A black wireless headset"])
    assert tab.violations() == []
    page.locator(".becomes").get_by_role("link", name="get_product").click()
    expect(page.locator(".event[aria-current]")).to_contain_text("variants")
    page.set_viewport_size(PHONE)
    assert (tab.overflows(), tab.cut_off()) == (False, [])
    assert page.locator(".details").bounding_box()["height"] <= PHONE["height"] / 4


def test_a_copied_link_keeps_its_event_and_leaves_out_the_address(visit, tmp_path):
    writer = ExportWriter(tmp_path)
    aside(writer.write, numbered([user("Hi"), event("An _odd_ snake_case_name")]), session=USER)
    tab = visit(Site(tmp_path, {"sessions": writer.setting}).app)
    page = tab.open(f"{SESSIONS}/{quote(USER)}?ticket=T-1&eventId=e00001", "reader")
    expect(page.locator(".event em")).to_have_text(["odd"])
    page.get_by_role("button", name="Copy link").click()
    link = tab.clipboard()
    assert "example.com" not in link
    page = tab.open(link.partition("#")[2], "reader")
    expect(page.locator(".event[aria-current]")).to_contain_text("snake_case_name")


def test_one_long_turn_is_laid_out_in_parts_too(visit, tmp_path):
    events = numbered([user("Hi"), *(event(f"Step {n}.") for n in range(600))])
    page = visit(site_with(tmp_path, events).app).open(f"{OPEN}&eventId=e00300", "reader")
    expect(page.locator(".turn")).to_have_count(1)
    expect(page.get_by_text("Step 299.")).to_be_in_viewport()
    assert 0 < page.eval_on_selector_all(".event", LAID_OUT) < 200
    page.get_by_role("searchbox").fill("step 599")
    expect(page.get_by_text("Step 599.")).to_be_in_viewport()
    page.get_by_text("Step 599.").click()
    page.get_by_role("searchbox").fill("")
    expect(page.get_by_text("Step 0.")).not_to_be_in_viewport()
    expect(page.get_by_text("Step 599.")).to_be_in_viewport()


def test_a_link_to_an_event_loads_earlier_pages_until_it_is_found(visit, tmp_path):
    tab = visit(site_with(tmp_path, long_session(150)).app)
    page = tab.open(f"{OPEN}&eventId=e00203", "reader")
    chosen = page.locator(".event[aria-current]")
    expect(chosen).to_contain_text("Reply 50.")
    expect(chosen).to_be_in_viewport()
    page.keyboard.press("j")
    page.get_by_role("button", name="Copy link").click()
    link = "/open?app=billing&ticket=T-1&session=s1&eventId=e00204"  # without the user's address
    assert tab.clipboard() == f"{tab.origin}/#{link}"
    tab.open(link, "reader")
    expect(chosen).to_contain_text("Question 51,")
    page.keyboard.press("Escape")
    expect(chosen).to_have_count(0)

    tab.open(f"{OPEN}&eventId=gone", "reader")
    expect(page.get_by_text("The linked event is not in this session")).to_be_visible()


def test_the_summary_and_the_evaluation_set_are_redacted(tab, demo_folder):
    page = tab.open(f"{REFUND}?ticket=T-1001")
    page.get_by_role("button", name="Copy summary").click()
    link, summary = tab.clipboard().split("\n", 1)
    assert link == f"{tab.origin}/#/open?app=billing&ticket=T-1001&session=refund"
    assert "Please refund order ****4417" in summary
    assert "issue_refund failed" in summary

    name, content = tab.download(page.get_by_role("button", name="Export eval set"))
    folder = name.removesuffix(".zip")
    cases = zipfile.Path(io.BytesIO(content), f"{folder}/cases.evalset.json").read_text()
    assert EvalSet.model_validate_json(cases).eval_set_id == folder
    assert "88214417" not in summary + cases
    command = f"unzip {name} && adk eval {folder} {folder}/cases.evalset.json"
    expect(page.get_by_role("dialog")).to_contain_text(command)
    assert tab.violations() == []
    assert Site(demo_folder).audit[-1]["operation"] == "export_eval_case"


def test_a_trace_link_keeps_the_ticket_unless_it_leaves_the_site(visit, tab, tmp_path):
    page = tab.open(f"{REFUND}?ticket=T-1001")
    page.keyboard.press("j")
    link = page.get_by_role("link", name="Trace", exact=True)
    expect(link).to_have_attribute("href", re.compile(rf"^#{REFUND}/traces\?ticket=T-1001&inv"))

    app = REFUND_POLICY | {"trace_url": "https://traces.example.com/{invocation_id}"}
    page = visit(site_with(tmp_path, refund(), app).app).open(f"{OPEN}&eventId=e00000", "reader")
    link = page.get_by_role("link", name="Trace", exact=True)
    expect(link).to_have_attribute("href", "https://traces.example.com/run-1")
    expect(link).to_have_attribute("rel", "noreferrer")


def test_sessions_that_are_empty_damaged_or_without_runs(visit, tmp_path):
    def said(number, author):
        content = {"role": "user" if author == "user" else "model", "parts": [{"text": "Hello"}]}
        return {"id": f"e{number}", "author": author, "timestamp": START + number} | {
            "content": content
        }

    write_export(tmp_path, [], id="s1")
    tab = visit(Site(tmp_path, {"sessions": "session.json"}).app)
    expect(tab.open(OPEN, "reader").get_by_text("No events yet")).to_be_visible()

    write_export(tmp_path, [said(0, "user"), said(1, "agent"), 7, said(3, "user")])
    page = tab.open(OPEN, "reader")
    expect(page.locator(".turn")).to_have_count(2)
    expect(shown(page).nth(2)).to_contain_text("Unreadable event")


def test_an_event_leads_to_its_run_for_those_who_have_dashboards(tab, visit, tmp_path):
    def run_link(page):
        page.locator(".event").last.click()
        expect(page.get_by_role("button", name="Copy link")).to_be_visible()
        return page.get_by_role("link", name="Run", exact=True)

    expect(run_link(tab.open(f"{REFUND}?ticket=T-1001"))).to_have_count(0)
    without_dashboards = visit(site_with(tmp_path, refund()).app)
    expect(run_link(without_dashboards.open(OPEN, "ops"))).to_have_count(0)
    run_link(tab.open("/apps/billing/users/cus_5520917/sessions/invoice", "ops")).click()
    expect(tab.page.get_by_text("This run looped")).to_be_visible()
