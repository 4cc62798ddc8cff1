"""Whether the agent works, for whom and at what cost, on both engines and on older rows."""

import json
from datetime import datetime, timedelta

import pytest

from adk_inspect.dashboards.panels import PANELS
from tests.dashboards.asking import answer, listed, panel
from tests.dashboards.rows import (
    NOW,
    TOKENS,
    made_run,
    user_hash,
    write,
)
from tests.support.site import Site

TOLD = "problem/answered_after_tool_error/refund"
COUNTS = ("agentVersion", "conversations", "problemShare.count", "handoffShare.count", "users")


def ids(*runs):
    return [run.run_id for run in runs]


def test_conversations_and_who_else_was_told(site, store):
    jo = {"user": "jo", "session_id": "shared"}
    first = made_run("v2", hours_ago=5, findings=TOLD, **jo)
    again = made_run("v2", hours_ago=4, findings=f"notice/waiting/pay {TOLD}", **jo)
    other_chat = made_run("v2", hours_ago=3, user="jo", findings=TOLD)
    other_tool = made_run("v2", hours_ago=2, findings=f"{TOLD}_all", handed_off=True)
    namesake = made_run("v2", session_id="shared", findings="notice/waiting/refund")
    elsewhere = made_run("v2", app="other", findings=TOLD)
    fine = made_run("v1", hours_ago=30)
    write(store, [first, again, other_chat, other_tool, namesake, elsewhere, fine, first])

    assert panel(site, "conversations", *COUNTS) == [("v2", 4, 3, 1, 2), ("v1", 1, 0, 0, 0)]
    newest = panel(site, "conversations")[0]
    assert (newest["problemShare"]["rate"], newest["handoffShare"]["rate"]) == (0.75, 0.25)
    assert len(listed(site, newest["problemShare"]["runsQuery"])) == 4
    assert listed(site, newest["handoffShare"]["runsQuery"]) == ids(other_tool)

    told = answer(site, "runs", finding="answered_after_tool_error", tool="refund", limit=1)
    assert told["runs"][0]["findings"] == [
        {"severity": "problem", "type": "answered_after_tool_error", "tool": "refund"}
    ]
    summary = told["summary"]
    assert (summary["runs"], summary["conversations"], summary["users"]) == (3, 2, 1)
    assert datetime.fromisoformat(summary["firstRunAt"]) == NOW - timedelta(hours=5)
    assert listed(site, {"severity": "notice"}) == ids(namesake, again)
    assert listed(site, {"severity": "problem", "finding": "waiting"}) == []
    assert listed(site, {"sessionId": "shared", "userHash": user_hash("jo")}) == ids(again, first)


def test_a_finding_is_found_whatever_its_tool_is_called(site, store):
    write(store, [run := made_run("v1", findings="problem/loop/shop/get-order")])
    for query in ({"severity": "problem"}, {"finding": "loop", "tool": "shop/get-order"}):
        assert listed(site, query) == ids(run)


def test_a_search_by_id_is_audited_as_a_read_of_its_session(tmp_path):
    write(tmp_path / "runs", [made_run(session_id="s-7", invocation_id="e-7"), made_run()])
    site = Site(tmp_path, {}, dashboards={"store": "runs"})
    for invocation in ("e-7", "e-8"):
        answer(site, "runs", invocationId=invocation)
    assert [record["session"] for record in site.audit] == ["s-7", None]


def test_tools_have_a_failure_rate_and_exact_percentiles(site, store):
    runs = [
        made_run("v1", "refund!DOWN" if n <= 22 else "refund", tool_ms=n * 100.2)
        for n in range(1, 39)
    ]
    write(store, [*runs, made_run("v1", "pay?", "pay", tool_ms=0.42), runs[0]])
    refund, pay = panel(site, "tools")
    assert (refund["tool"], refund["calls"], refund["failureShare"]["count"]) == ("refund", 38, 22)
    share = refund["failureShare"]
    assert [share[k] for k in ("rate", "low", "high")] == pytest.approx([0.579, 0.422, 0.721], 1e-2)
    assert (refund["time"]["medianMs"], refund["time"]["p95Ms"]) == (1904, 3707)
    assert len(listed(site, share["runsQuery"])) == 22
    assert set(listed(site, refund["time"]["p95Query"])) == set(ids(*runs[-2:]))
    assert (pay["calls"], pay["failureShare"]["of"], pay["time"]["medianMs"]) == (2, 1, 0.4)


def test_tokens_cost_what_the_operator_says_and_nothing_otherwise(store, tmp_path):
    prices = {"flash": {"input": 2, "output": 10, "cached": 0.5}, "lite": {"input": 1, "output": 0}}
    site = Site(tmp_path, {}, dashboards={"store": store, "prices": prices, "currency": "EUR"})
    parent = made_run("v1", "helper")
    child = made_run("v1", model="pro", parent_run_id=parent.run_id)
    write(store, [made_run("v1"), made_run("v1", model="lite"), parent, child, parent])
    assert panel(site, "tokens", "model", "inputTokens", "outputTokens", "cost", "currency") == [
        ("flash", 2000, 200, (1200 * 2 + 800 * 0.5 + 240 * 10) / 1e6, "EUR"),
        ("lite", 1000, 100, 0.001, "EUR"),
        ("pro", 1000, 100, None, "EUR"),
    ]
    pro = panel(site, "tokens")[-1]
    assert listed(site, pro["runsQuery"]) == ids(child)
    assert (pro["answerTime"]["medianMs"], pro["answerTime"]["p95Ms"]) == (1000, 2250)
    assert listed(site, pro["answerTime"]["p95Query"]) == ids(parent)


def test_tokens_that_a_model_did_not_report_are_unknown_and_not_free(store, tmp_path):
    prices = {model: {"input": 1, "output": 0} for model in ("flash", "quiet")}
    site = Site(tmp_path, {}, dashboards={"store": store, "prices": prices})
    silent = [made_run("v1", model=model) for model in prices]
    for run in silent:
        for row in (run.run, *run.usage):
            row |= dict.fromkeys(TOKENS, 0)
    write(store, [*silent, made_run("v1")])
    assert panel(site, "tokens", "model", "runs", "runsWithTokens", "inputTokens", "cost") == [
        ("flash", 2, 1, 1000, 0.001),
        ("quiet", 1, 0, None, None),
    ]
    assert answer(site, "panels/tokens")["coverage"] == {"runs": 3, "coveredRuns": 1}


def test_a_conversations_latest_score_counts_for_the_release_that_served_it(site, store):
    jo = {"user": "jo", "session_id": "long"}
    began, ended = made_run("v1", hours_ago=30, **jo), made_run("v2", hours_ago=3, **jo)
    began.scored(-0.5, "judge")
    ended.scored(5).scored(1, hours_later=1)
    imported = made_run("v2", hours_ago=9).scored(4, hours_later=500, app=None, user_hash=None)
    namesake = made_run("v2", session_id="long")
    elsewhere = made_run("v2", app="other").scored(2, app=None)
    write(store, [began, ended, imported, namesake, elsewhere, ended])
    assert panel(site, "scores", "agentVersion", "name", "count", "mean") == [
        ("v2", "csat", 2, 2.5),
        ("v1", "judge", 1, -0.5),
    ]
    csat = panel(site, "scores")[0]
    assert [low["value"] for low in csat["lowest"]] == [1, 4]
    assert listed(site, csat["lowest"][0]["runsQuery"]) == ids(ended, began)
    assert listed(site, csat["lowQuery"]) == ids(ended)
    assert listed(site, csat["runsQuery"]) == ids(ended, imported)


def test_rates_over_time_mark_releases_and_open_their_runs(site, store):
    earlier = [made_run("v1", hours_ago=hours) for hours in (500, 50, 50)]
    bad = made_run("v2", "a", "refund!DOWN", findings=TOLD, end="SAFETY")
    write(store, [*earlier, bad, made_run("v2")])
    quiet, latest = panel(site, "trends")
    assert (quiet["releases"], quiet["withProblem"]["rate"], quiet["failedCalls"]) == ([], 0, None)
    assert [release["agentVersion"] for release in latest["releases"]] == ["v2"]
    for name in ("withProblem", "failedCalls", "notAnswered"):
        assert latest[name]["rate"] == 0.5
        assert listed(site, latest[name]["runsQuery"]) == ids(bad)


def test_what_an_older_row_lacks_is_unknown_and_not_zero(site, store):
    old = [made_run(v, "refund!DOWN", hours_ago=30).as_released() for v in ("v1", "v2")]
    old.append(made_run("v2", hours_ago=2, session_id="mixed", user="jo").as_released())
    new = [made_run("v2", findings=TOLD), made_run("v2", session_id="mixed", user="jo")]
    old[0].run["started_at"] -= timedelta(hours=1)
    write(store, old + new)
    shown = answer(site, "panels/conversations")
    assert shown["coverage"] == {"runs": 5, "coveredRuns": 2}
    assert panel(site, "conversations", *COUNTS) == [
        ("v2", 3, 1, 0, 1),
        ("v1", 1, None, None, None),
    ]
    assert shown["rows"][0]["problemShare"]["of"] == 1
    assert panel(site, "tools", "calls", "failureShare.count", "time", version="v1") == [
        (1, 1, None)
    ]
    columns = ("model", "inputTokens", "cost", "answerTime")
    assert panel(site, "tokens", *columns, version="v1") == [("[unknown]", 1000, None, None)]
    assert panel(site, "trends", "withProblem", version="v1") == [(None,)]
    summary = answer(site, "runs", severity="problem")["summary"]
    assert (summary["runs"], summary["unknownRuns"]) == (1, 3)
    for problem, unknown in (("loop:a::", 3), ("tool_failed:a::", 0)):
        assert answer(site, "runs", problem=problem)["summary"]["unknownRuns"] == unknown
    assert answer(site, f"runs/{old[0].run_id}")["findings"] is None


def test_text_in_an_older_rows_codes_is_neither_shown_nor_found_by_a_filter(site, store):
    said = ["order_88214417_not_found", "jane_smith_has_diabetes", "ghp_" + "aB3dE5gH7jK9" * 3]
    leaky = [made_run("v1", f"emitir_reembolso!{code}", end=code) for code in said]
    leaky.append(made_run("v1", *(f"emitir_reembolso!{code}" for code in said), said[2]))
    write(store, [run.as_released() for run in (*leaky, made_run("v1", "pay!NOT_FOUND"))])

    assert panel(site, "errors", "tool", "errorCode", "count", "runs") == [
        ("emitir_reembolso", "[unknown]", 6, 4),
        (None, "[unknown]", 3, 3),
        ("pay", "NOT_FOUND", 1, 1),
    ]
    assert set(listed(site, panel(site, "errors")[0]["runsQuery"])) == set(ids(*leaky))
    for query in (*({"errorCode": code} for code in said), {"tool": said[2]}):
        assert answer(site, "runs", **query)["summary"]["runs"] == len(listed(site, query)) == 0
    paths = ["runs", *(f"runs/{run.run_id}" for run in leaky), *(f"panels/{n}" for n in PANELS)]
    everything = json.dumps([answer(site, path) for path in paths])
    assert [code for code in said if code in everything] == []


def test_a_code_is_judged_in_the_apps_languages(tmp_path):
    write(tmp_path / "runs", [made_run("v1", "pagar!SALDO_INSUFICIENTE")])
    site = Site(tmp_path, {"languages": ["en", "es"]}, dashboards={"store": "runs"})
    assert panel(site, "errors", "errorCode") == [("SALDO_INSUFICIENTE",)]
