import re

import pytest
from playwright.sync_api import expect

from tests.dashboards.rows import made_run, write
from tests.support.browser import TABLET
from tests.support.site import Site

DASHBOARDS = "/apps/billing/dashboards"
BEHAVIOUR = f"{DASHBOARDS}?tab=behaviour"
TOLD = "problem/answered_after_tool_error/b"


OVERPRINTED = "cells => cells.filter(c => c.scrollWidth > c.clientWidth + 1).map(c => c.innerText)"


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, {}, dashboards={"store": "runs"})


@pytest.fixture
def add(site):
    return lambda *runs: write(site.folder / "runs", runs)


def panel(page, title):
    return page.locator("section").filter(has=page.get_by_role("heading", name=title, exact=True))


def runs_listed(page):
    return page.get_by_role("group", name="Runs", exact=True).locator("tbody tr")


def test_three_clicks_from_the_start_to_a_looping_run(tab):
    page = tab.open("/", "ops")
    page.get_by_role("banner").get_by_role("link", name="Dashboards").click()
    expect(
        page.get_by_text(re.compile("Looping rose from .* of customers in 1.5.0"))
    ).to_be_visible()
    for sentence in ("1.5.0 is worse than 1.4.2", "Problems rose", "Failures of issue_refund rose"):
        expect(page.get_by_text(sentence)).to_be_visible()
    expect(page.get_by_role("heading", level=2).first).to_have_text("Problems")
    expect(page.get_by_role("list", name="Releases")).to_contain_text("1.5.0")
    expect(panel(page, "Scores")).to_contain_text("Down")
    newest = panel(page, "Outcomes and loops by version").locator("tbody tr").first
    expect(newest).to_contain_text("lookup_invoice")
    assert tab.violations() == []

    newest.get_by_role("link", name=re.compile("^7%")).click()
    expect(runs_listed(page)).to_have_count(14)
    assert tab.violations() == []

    runs_listed(page).first.click()
    expect(page.get_by_text("It called lookup_invoice 5 times")).to_be_visible()
    expect(page.locator(".lane > span")).to_contain_text(["billing_agent", "the model", "tools"])
    expect(page.locator(".wait-bar.repeated")).to_have_count(5)
    assert tab.violations() == []

    run_page = page.url
    page.get_by_role("main").get_by_role("link", name="Trace", exact=True).click()
    expect(page).to_have_url(re.compile(r"#/apps/billing/traces/[0-9a-f]{32}"))
    page = tab.open(run_page.partition("#")[2], "ops")
    page.get_by_role("link", name="Session’s traces").click()
    expect(page.locator(".trace-session li")).to_have_count(3)
    page.go_back()
    page.get_by_role("main").get_by_role("link", name="Conversation").click()
    expect(page).to_have_url(re.compile(r"#/open\?app=billing&session=invoice&invocationId=e-"))
    expect(page.get_by_role("heading", name="This needs a ticket")).to_be_visible()


def test_each_panel_opens_its_runs(visit, site, add):
    failed = made_run("v1", "a", "b!LOCKED", ">back", findings=TOLD, handed_off=True).scored(1)
    add(failed, made_run("v1").scored(5), made_run("v2", end=None))
    tab = visit(site.app)
    page = tab.open(DASHBOARDS, "analyst")
    tokens = panel(page, "Tokens, cost and time to an answer")
    for link, count in [
        (page.get_by_title("1 of 2 conversations had a problem"), 1),
        (page.get_by_title("1 of 2 conversations went to a person"), 1),
        (page.get_by_role("link", name="1 of 2 tool calls failed"), 1),
        (page.get_by_title("1 of 1 calls failed"), 1),
        (tokens.get_by_role("link", name="v1"), 2),
        (tokens.get_by_role("link", name="3.5 s or longer"), 1),
        (page.get_by_role("link", name="1 in the conversation"), 1),
        (page.get_by_role("link", name="Behaviour"), None),
        (page.get_by_role("link", name="1 run with 2 tool calls"), 1),
        (panel(page, "Consecutive tools").get_by_role("link"), 1),
        (page.get_by_role("link", name="front to back: 1 transfer"), 1),
        (panel(page, "Model wait and tool wait").get_by_role("link"), 2),
        (panel(page, "Failures").get_by_role("link"), 1),
        (page.get_by_role("link", name="1 evicted"), 1),
    ]:
        link.click()
        if count:
            expect(runs_listed(page)).to_have_count(count)
            page.go_back()
    expect(panel(page, "Model wait and tool wait")).to_contain_text("An approximation")
    page.get_by_role("link", name="1 evicted").click()
    page.get_by_role("link", name="Remove the filter: Evicted").click()
    expect(runs_listed(page)).to_have_count(3)
    page.get_by_label("Outcome").select_option("answered")
    expect(runs_listed(page)).to_have_count(2)


def test_a_finding_leads_to_everyone_else_who_met_it(visit, site, add):
    told = [made_run("v2", findings=TOLD, user=user) for user in ("jo", "jo", "al")]
    add(*told, made_run("v2"), made_run("v1", hours_ago=30).as_released())
    tab = visit(site.app)
    page = tab.open(DASHBOARDS, "ops")
    conversations = panel(page, "Conversations by version")
    expect(conversations).to_contain_text("Covers 4 of 5 runs")
    expect(conversations.locator("tbody tr").last.get_by_text("Unknown")).to_have_count(3)

    tab.open(f"/apps/billing/runs/{told[0].run_id}", "ops")
    page.get_by_role("link", name="Who else met this?").click()
    expect(runs_listed(page)).to_have_count(3)
    expect(page.locator(".run-figures")).to_contain_text("Customers2Began")
    expect(page.get_by_text("Left out as unknown: 1 run")).to_be_visible()
    assert tab.violations() == []


def test_a_run_shows_each_finding_once_at_its_worst_and_close_releases_stay_legible(
    visit, site, add
):
    found = f"{TOLD} notice/answered_after_tool_error/a notice/handed_off/desk"
    add(made_run("v1", hours_ago=2), made_run("v2", findings=found, handed_off=True))
    tab = visit(site.app)
    marks = tab.open(DASHBOARDS, "ops").get_by_role("list", name="Releases")
    expect(marks.locator("b")).to_have_text(["v1, v2"])
    run = runs_listed(tab.open("/apps/billing/runs?version=v2", "ops"))
    expect(run.locator(".badge")).to_have_text(
        ["Answered", "Answered after a tool error", "Handed to a person"]
    )
    expect(run.locator(".badge.tone-bad")).to_have_text("Answered after a tool error")


def test_breadcrumbs_and_back_keep_the_filters(visit, site, add):
    add(made_run("v1"), made_run("v1", end="SAFETY"), made_run("v2"))
    page = visit(site.app).open(f"{DASHBOARDS}?range=24h&version=v1", "ops")
    crumbs = page.get_by_role("navigation", name="Breadcrumbs")
    panel(page, "Conversations by version").get_by_role("link", name="v1").first.click()
    page.get_by_label("Outcome").select_option("answered")
    expect(runs_listed(page)).to_have_count(1)
    for leave in (page.go_back, crumbs.get_by_role("link", name="Runs").click):
        runs_listed(page).get_by_role("link").click()
        expect(page.get_by_role("heading", name="Timeline")).to_be_visible()
        leave()
        expect(page.get_by_label("Outcome")).to_have_value("answered")
    crumbs.get_by_role("link", name="Dashboards").click()
    expect(page.get_by_label("Time range")).to_have_value("24h")
    expect(page.get_by_role("combobox", name="Version")).to_have_value("v1")


def test_filters_live_in_the_address_and_a_bad_range_is_explained(visit, site, add):
    add(made_run("v1", hours_ago=30), made_run("v2"))
    page = visit(site.app).open(DASHBOARDS, "ops")
    versions = panel(page, "Outcomes and loops by version").locator("tbody td:first-child b")
    page.get_by_label("Time range").select_option("24h")
    expect(versions).to_have_text(["v2"])
    page.get_by_label("Time range").select_option("30d")
    page.get_by_role("combobox", name="Version").select_option("v1")
    page.reload()
    expect(versions).to_have_text(["v1"])
    page.get_by_label("Time range").select_option("fixed")
    page.get_by_label("From", exact=True).fill("2099-01-01T00:00")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("alert")).to_contain_text("since must not be later than until")


def test_it_refreshes_every_five_minutes_and_keeps_figures_through_an_outage(visit, site, add):
    add(made_run())
    tab = visit(site.app)
    tab.page.clock.install()
    page = tab.open(DASHBOARDS, "ops")
    health = page.get_by_role("list", name="State of the data")
    expect(health).to_contain_text("1 run recorded")
    page.get_by_role("button", name="Refresh").focus()
    add(made_run())
    page.clock.fast_forward("05:01")
    expect(health).to_contain_text("2 runs recorded")
    expect(page.get_by_role("button", name="Refresh")).to_be_focused()
    page.route("**/panels/*", lambda route: route.abort())
    page.clock.fast_forward("05:01")
    expect(page.get_by_text("could not be refreshed")).to_be_visible()
    expect(health).to_contain_text("2 runs recorded")


def test_one_failing_panel_or_damaged_file_leaves_the_rest(visit, site, add):
    add(made_run("v1", "a", "b"))
    (site.folder / "runs/runs/torn.jsonl").write_text("{oops\n")
    tab = visit(site.app)
    tab.page.route("**/panels/errors*", lambda route: route.fulfill(status=503))
    page = tab.open(BEHAVIOUR, "ops")
    expect(page.get_by_text("torn.jsonl: left out 1 line")).to_be_visible()
    expect(panel(page, "Failures").get_by_role("alert")).to_be_visible()
    expect(panel(page, "Consecutive tools").locator("tbody tr")).to_have_count(1)


def test_with_nothing_recent_it_shows_the_last_week_that_had_runs(visit, site, add):
    tab = visit(site.app)
    page = tab.open("/dashboards", "ops")
    expect(page.get_by_role("heading", name="No runs in this range")).to_be_visible()
    add(made_run("old", hours_ago=60 * 24))
    page.get_by_role("button", name="Refresh").click()
    page.get_by_role("combobox", name="Version").select_option("old")
    expect(page).to_have_url(re.compile("version=old"))
    expect(page.get_by_text("Nothing ran in the last 7 days")).to_be_visible()
    panel(page, "Outcomes and loops by version").get_by_role("link", name="old").first.click()
    runs_listed(page).click()
    expect(page.get_by_role("heading", name="Timeline")).to_be_visible()


def test_an_invocation_or_a_trace_leads_to_its_run(visit, site, add):
    parent = made_run("v1", "helper", hours_ago=900, invocation_id="e-1", trace_id="ab" * 16)
    child = made_run(hours_ago=899.9999, parent_run_id=parent.run_id, trace_id="ab" * 16)
    add(parent, child, made_run(invocation_id="e-2"), made_run(invocation_id="e-2"))
    page = visit(site.app).open("/apps/billing/runs?invocationId=e-2", "ops")
    expect(runs_listed(page)).to_have_count(2)
    runs = page.url.partition("?")[0]
    for query in ("invocationId=e-1", f"traceId={'ab' * 16}"):
        page.goto(f"{runs}?{query}")
        expect(page.locator("h1")).to_contain_text(parent.run_id[:8])
    panel(page, "Agents used as tools").get_by_role("link").click()
    with page.expect_request(f"**/runs/{parent.run_id}?since=*"):
        page.get_by_role("link", name="Its parent run").click()
    expect(panel(page, "Agents used as tools")).to_be_visible()
    page.goto(f"{runs}?invocationId=none")
    expect(page.get_by_role("heading", name="No run was recorded with that id")).to_be_visible()


def test_the_drawings_work_by_keyboard(visit, site, add):
    add(made_run("v1"), made_run("v1", "a"))
    page = visit(site.app).open(BEHAVIOUR, "ops")
    page.get_by_role("link", name="with 0 tool calls").press("ArrowUp")
    expect(page.get_by_role("link", name="with 1 tool call,")).to_be_focused()
    page.keyboard.press("Enter")
    runs_listed(page).get_by_role("link").press("Enter")
    page.get_by_role("button", name="front: Calls a").press("End")
    page.keyboard.press("Enter")
    expect(page.locator("tr[aria-current]")).to_contain_text("Answers")


def test_odd_names_and_a_tangled_graph_stay_text_and_fit_a_tablet(visit, site, add):
    version, long = '<img src=x onerror="alert(1)"> & co', "a_very_long_name_" * 6
    c, d = f"{long}north_agent", f"{long}south_agent"
    hops = [f">{name}" for name in (long, c, d, "front", d, d, long, "e")]
    steps = [step for hop in hops for step in (long, hop)]
    add(made_run(version, *steps, f"{long}!E", *["x"] * 30))
    tab = visit(site.app, viewport=TABLET)
    for address, agents in ((BEHAVIOUR, 5), (DASHBOARDS, 0)):
        page = tab.open(address, "ops")
        assert len(set(page.locator(".transfer-graph .agent text").all_text_contents())) == agents
        assert page.locator("td").evaluate_all(OVERPRINTED) == []
        assert (tab.overflows(), tab.violations()) == (False, [])
    panel(page, "Outcomes and loops by version").get_by_role("link", name=version).first.click()
    expect(runs_listed(page)).to_contain_text(version)
    runs_listed(page).get_by_role("link").click()
    expect(page.locator(".lane")).to_have_count(8)
    assert (tab.overflows(), tab.violations()) == (False, [])


def test_support_is_refused(visit, site):
    page = visit(site.app).open(DASHBOARDS, "support")
    expect(page.get_by_role("alert")).to_contain_text("You do not have access")


def test_who_else_was_told_this_opens_that_conversations_own_problem(tab):
    page = tab.open("/tickets/T-1007", "support")
    page.get_by_role("link", name="Go to the marked one").click()
    expect(page.locator(".finding").first).to_be_visible()
    page = tab.open(page.url.partition("#")[2].partition("?")[0], "ops")
    page.get_by_role("link", name="Who else was told this?").first.click()
    expect(runs_listed(page)).to_have_count(1)
    expect(runs_listed(page)).to_contain_text("1.4.2")
    assert tab.violations() == []
