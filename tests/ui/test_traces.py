"""The pages about traces, in a browser."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from google.adk.agents import Agent
from google.adk.tools import AgentTool
from playwright.sync_api import expect

from adk_inspect.local.demo.model import ScriptedModel, call, say
from tests.support.browser import TABLET, aside
from tests.support.events import REFUND_POLICY
from tests.support.site import S, Site
from tests.support.tracing import Traced, run_span, span, trace_id
from tests.traces.scenes import agent

SESSIONS = "/apps/billing/users/cus_3194820/sessions"
MARKUP = "<img src=x onerror=alert(1)>"


def panel(page):
    return page.get_by_role("region", name="Chosen span")


def chosen(page):
    return page.get_by_role("treeitem", selected=True)


def test_the_refunds_failed_call_leads_to_its_span_and_back(tab):
    page = tab.open(f"{SESSIONS}/refund?ticket=T-1001")
    page.locator(".event").get_by_text("issue_refund", exact=True).first.click()
    page.get_by_role("link", name=re.compile(r"\btrace\b", re.I)).click()
    expect(chosen(page)).to_contain_text("execute_tool issue_refund")
    for text in ("TOOL_ERROR", "****4417", "Payment gateway timed out"):
        expect(panel(page)).to_contain_text(text)
    assert "88214417" not in page.content()
    assert tab.violations() == []

    page.get_by_role("link", name="Show in conversation").click()
    expect(page).to_have_url(re.compile(r"/refund\?ticket=T-1001&eventId="))
    page.go_back()
    expect(chosen(page)).to_contain_text("issue_refund")
    page.go_back()  # the address that only found the span is not a step
    expect(page).to_have_url(re.compile(r"/refund\?"))


def test_a_session_lists_its_traces_and_a_trace_stands_alone(tab):
    page = tab.open(f"{SESSIONS}/statement/traces?ticket=T-1001")
    detail = page.locator(".trace-chosen")
    expect(detail).to_contain_text("Of course, [NAME].")
    expect(detail).to_contain_text("tool_success")
    assert tab.violations() == []
    page.get_by_role("button", name="Sorry, keep my plan").focus()
    page.keyboard.press("ArrowDown")
    expect(detail).to_contain_text("Here is the new statement.")

    page.get_by_role("link", name="Open trace").click()
    expect(page.get_by_role("treeitem")).to_have_count(8)
    expect(page.get_by_role("button", name="Sorry, keep my plan")).to_have_count(0)
    page.get_by_role("tree").focus()
    for key, rows in (("ArrowDown", 8), ("ArrowLeft", 6), ("ArrowRight", 8), ("End", 8)):
        page.keyboard.press(key)
        expect(page.get_by_role("treeitem")).to_have_count(rows)
    panel(page).get_by_role("button", name="earlier messages").click()
    expect(panel(page)).to_contain_text("Relayed from accounts_agent")
    assert "Mill Lane" not in page.content()
    assert tab.violations() == []

    page.get_by_role("button", name="Graph").click()
    page.get_by_role("button", name="send_statement").click()
    expect(page).to_have_url(re.compile("shape=graph"))
    expect(page.get_by_role("button", name="2×")).to_have_count(1)
    assert tab.violations() == []
    page.reload()
    expect(panel(page).get_by_role("heading", level=2)).to_have_text("execute_tool send_statement")
    page.set_viewport_size(TABLET)
    assert not tab.overflows()


def test_ops_filter_the_lists_and_see_no_content(tab):
    page = tab.open("/traces", "ops")
    rows = page.locator("tbody tr")
    expect(rows.filter(has_text="payment")).to_contain_text("Incomplete")
    assert tab.violations() == []
    page.get_by_role("link", name="Spans", exact=True).click()
    expect(page.get_by_role("columnheader", name="Span", exact=True)).to_be_visible()
    page.get_by_label("Span name").fill("lookup_invoice")
    page.keyboard.press("Enter")
    expect(rows.filter(has_not_text="lookup_invoice")).to_have_count(0)
    expect(rows.nth(4)).to_be_visible()
    page.get_by_label("At least, ms").fill("99999")
    page.get_by_label("Status").select_option("error")
    page.get_by_role("link", name="Clear the filters").click()
    expect(rows.first).to_be_visible()
    page.get_by_label("Status").select_option("error")
    expect(rows.get_by_text("OK", exact=True)).to_have_count(0)
    rows.filter(has=page.get_by_title("refund", exact=True)).get_by_role("link").click()
    expect(chosen(page)).to_contain_text("issue_refund")
    expect(panel(page)).to_contain_text("need a ticket")
    assert "timed out" not in page.content()

    page.get_by_role("link", name="Show run").click()
    page.get_by_role("link", name="Trace", exact=True).click()
    expect(chosen(page)).to_contain_text("issue_refund")


def test_ops_look_up_an_id_and_see_what_is_missing(tab):
    page = tab.open("/traces?view=session", "ops")
    page.get_by_label("Id to look up").fill(" payment ")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="payment").click()
    page.get_by_role("link", name="Open trace").click()
    expect(page.get_by_role("treeitem")).to_contain_text(["Missing span", "Orphan"])
    assert tab.violations() == []

    tab.open("/traces", "ops")
    page.get_by_label("Id to look up").fill("F" * 32)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("There is no such trace")


def test_ops_keep_their_filters_and_find_a_trace_by_the_id_that_a_list_shows(tab):
    page = tab.open("/apps/billing/traces?status=error&range=30d", "ops")
    row = page.locator("tbody tr").filter(has_text="refund").first
    shortened = row.get_by_role("cell").nth(1).inner_text()
    expect(page.locator("tbody").get_by_text("OK", exact=True)).to_have_count(0)
    expect(page.locator("tbody")).to_contain_text("silence")  # It ended in a quota error.
    crumb = page.get_by_role("navigation", name="Breadcrumbs").get_by_role("link")
    for leave in (page.go_back, crumb.click):
        row.get_by_role("link").click()
        expect(page.get_by_role("tree")).to_be_visible()
        leave()
        expect(page.get_by_label("Status")).to_have_value("error")

    page.get_by_label("Id to look up").fill(f"{shortened}…")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text(f"Trace {shortened}")
    page.get_by_role("link", name="All traces of this session").click()
    expect(page.locator("h1")).to_have_text("refund")


def test_an_agent_used_as_a_tool_leads_to_its_callers_turn(tmp_path, visit):
    stem = "customer_billing_and_payments_specialist_for_"
    helpers = [
        Agent(name=f"{stem}{region}_agent", model=ScriptedModel(replies=[say("Done.")]))
        for region in ("north", "south", "east")
    ]
    calls = [call(helper.name, request="Look") for helper in helpers]
    traced = Traced(tmp_path)
    events = aside(traced.run, agent(*calls, say("Done."), tools=map(AgentTool, helpers)), "Hi")
    site = Site(tmp_path, {"traces": "sqlite:///spans.db"})
    page = visit(site.app).open(f"/apps/billing/traces/{traced.trace_ids[0]}", "ops")
    page.get_by_role("treeitem").filter(has_text="invoke_agent …south_agent").click()
    page.get_by_role("link", name="Show in conversation").click()
    expect(page).to_have_url(re.compile(f"session=s1&invocationId={events[0].invocation_id}$"))


@pytest.fixture
def large(tmp_path):
    """An installation with a trace of 1,000 spans, whose content does not fit one answer."""
    traced = Traced(tmp_path)
    with ThreadPoolExecutor() as thread:
        events = thread.submit(traced.run, agent(say("Hello.")), "Hi").result()
    root = run_span(events[0].invocation_id, seconds=1000)
    result = json.dumps({"error": MARKUP, "padding": "x" * 3000})
    name, content = "execute_tool issue_refund", {"gen_ai.tool.call.result": result}
    calls = [span(name, root, content, at=n + 1, seconds=n % 7) for n in range(999)]
    traced.write(root, *calls)
    site = Site(tmp_path, {"traces": "sqlite:///spans.db", **REFUND_POLICY})
    return site, f"{S}/traces/{trace_id(root)}?ticket=T-1"


def test_a_large_trace_draws_only_what_is_in_view(large, visit):
    site, address = large
    page = visit(site.app).open(address, "reader")
    assert page.get_by_role("treeitem").count() < 100
    page.get_by_role("tree").focus()
    page.keyboard.press("End")
    expect(chosen(page)).to_have_attribute("aria-posinset", "999")
    expect(chosen(page)).to_contain_text("Late")
    expect(chosen(page)).to_be_in_viewport()
    expect(panel(page)).to_contain_text(MARKUP)  # fetched by itself, and shown as text
    assert [record["operation"] for record in site.audit] == ["read_trace", "read_span"]
    page.get_by_role("tree").evaluate("tree => tree.scrollTop = tree.scrollHeight / 2")
    expect(page.locator("[aria-posinset='505']")).to_be_in_viewport()
    assert page.get_by_role("treeitem").count() < 100
    page.get_by_role("button", name="Graph").click()
    expect(page.get_by_role("button", name="999×")).to_be_visible()


def test_a_withheld_instruction_names_the_setting(tmp_path, visit):
    traced = Traced(tmp_path)
    with ThreadPoolExecutor() as thread:
        thread.submit(traced.run, agent(say("Hello."), instruction="kettle"), "Hi").result()
    site = Site(tmp_path, {"traces": "sqlite:///spans.db"})
    page = visit(site.app).open(f"{S}/traces/{traced.trace_ids[0]}?ticket=T-1", "reader")
    page.get_by_role("treeitem").filter(has_text="generate_content").click()
    expect(panel(page)).to_contain_text("show_instructions = true")
    assert "kettle" not in page.content()


def test_a_source_that_is_down_is_named(tab, demo_folder):
    (demo_folder / "spans.db").unlink()
    page = tab.open(f"{SESSIONS}/refund/traces?ticket=T-1001")
    expect(page.get_by_role("alert")).to_contain_text("The span file is missing")
    page.get_by_role("link", name="Conversation", exact=True).click()
    expect(page.get_by_text("Your refund has been issued").first).to_be_visible()
