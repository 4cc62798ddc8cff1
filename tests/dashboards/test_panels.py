"""Each panel and list, through requests, on both engines."""

from datetime import timedelta

import pytest

from adk_inspect.dashboards.panels import PANELS
from adk_inspect.runs.schema import RUNS, STEPS
from adk_inspect.runs.sinks import open_sink
from tests.dashboards.asking import A, listed, panel
from tests.dashboards.rows import DATASET, NOW, made_run, user_hash, write
from tests.support.site import Site, refusal

TRACE = "ab" * 16


@pytest.fixture
def runs(store):
    parent = made_run("v2", "helper", hours_ago=2, trace_id=TRACE)
    runs = {
        **{f"plain{n}": made_run("v1", hours_ago=30) for n in range(18)},
        "twice": made_run("v1", "lookup", "lookup", hours_ago=29),
        "blocked": made_run("v1", hours_ago=28, end="SAFETY"),
        "loop": made_run("v2", *["lookup"] * 25, hours_ago=3),
        "handed": made_run("v2", "lookup", ">back", "refund!LOCKED", "refund!LOCKED"),
        "evicted": made_run("v2", "lookup", end=None, hours_ago=1.5),
        "parent": parent.scored(4),
        "child": made_run("v2", *["search"] * 3, hours_ago=1.9999, parent_run_id=parent.run_id),
        "other app": made_run("v9", "x", "y!NO", ">z", app="other"),
        "too old": made_run("v0", "x", "y!NO", ">z", hours_ago=24 * 20, invocation_id="e-old"),
    }
    write(store, runs.values())
    write(store, [runs["handed"], runs["loop"]])  # as a retry does
    return {name: run.run_id for name, run in runs.items()}


def test_the_six_panels_and_health(site, runs):
    columns = ("agentVersion", "runs", "answered", "looping", "p95ToolCalls", "repeatedTool")
    assert panel(site, "outcomes", *columns) == [
        ("v2", 4, 0.75, 0.25, 25, "lookup"),
        ("v1", 20, 0.95, 0, 0, None),
    ]
    # Wilson's interval for 19 of 20
    assert panel(site, "outcomes")[1]["answeredInterval"] == pytest.approx(
        {"low": 0.7639, "high": 0.9911}, abs=1e-4
    )
    cells = panel(site, "tool-calls", "agentVersion", "toolCalls", "orMore", "runs")
    assert {("v2", 20, True, 1), ("v2", 3, False, 1), ("v1", 2, False, 1)} <= set(cells)
    assert sum(cell[-1] for cell in cells) == 24
    assert panel(site, "tool-pairs", "first", "second", "count") == [
        ("lookup", "lookup", 25),
        ("search", "search", 2),
        ("lookup", "refund", 1),
        ("refund", "refund", 1),
    ]
    assert panel(site, "transfers", "source", "target", "count") == [("front", "back", 1)]
    assert panel(site, "time", "agentVersion", "runs", "modelMs", "firstModelMs", "toolMs") == [
        ("v2", 4, 8250, 1000, 1875),
        ("v1", 20, 1100, 1000, 25),
    ]
    assert panel(site, "errors", "tool", "errorCode", "count", "runs") == [
        ("refund", "LOCKED", 2, 1),
        (None, "SAFETY", 1, 1),
    ]
    assert panel(site, "health", "runs", "evictedRuns", "droppedRuns") == [(25, 1, 0)]


def test_every_row_and_cell_lists_exactly_its_runs(site, runs):
    for name in ("outcomes", "tool-calls", "time", "errors"):
        for row in panel(site, name):
            assert len(listed(site, row["runsQuery"])) == row["runs"], row
    newest = panel(site, "outcomes")[0]
    expected = [
        (newest["loopingQuery"], ["loop"]),
        (newest["repeatedToolQuery"], ["loop"]),
        (newest["p95Query"], ["loop"]),
        (newest["notAnsweredQuery"], ["evicted"]),
        (panel(site, "health")[0]["evictedQuery"], ["evicted"]),
        (panel(site, "transfers")[0]["runsQuery"], ["handed"]),
        (panel(site, "tool-pairs")[0]["runsQuery"], ["loop", "twice"]),
        (panel(site, "tool-pairs")[1]["runsQuery"], ["child"]),
        ({"traceId": TRACE.upper()}, ["parent"]),
        ({"traceId": TRACE[:8]}, ["parent"]),
        ({"invocationId": "e-old"}, ["too old"]),
    ]
    for query, names in expected:
        assert listed(site, query) == [runs[name] for name in names], query


def test_version_and_range_narrow_every_panel(site, runs):
    long_ago = {"since": "2020-01-01", "until": "2020-02-01"}
    for name in PANELS.keys() - {"health"}:
        assert panel(site, name, version="x' OR '1'='1") == []
        assert panel(site, name, **long_ago) == []
    assert panel(site, "health", "runs", "latestRunAt", **long_ago) == [(0, None)]
    assert panel(site, "outcomes", "runs", version="v1") == [(20,)]
    since, until = ((NOW - timedelta(hours=hours)).isoformat() for hours in (29, 28))
    assert panel(site, "outcomes", "runs", since=since, until=until) == [(1,)]


def test_pages_hold_each_run_once_though_many_began_together(site, runs):
    assert listed(site, {"limit": 5}) == listed(site, {})
    assert len(set(listed(site, {}))) == 24


def test_one_run_with_its_steps_and_children(site, runs):
    run = site.read(f"{A}/runs/{runs['parent']}", "ops", None)
    assert [(s["kind"], s["offsetMs"], s["gapMs"], s["waitedOn"]) for s in run["steps"]] == [
        ("tool_call", 1000, 1000, "model"),
        ("tool_result", 1250, 250, "tool"),
        ("answer", 2250, 1000, "model"),
    ]
    assert [child["runId"] for child in run["children"]] == [runs["child"]]
    assert refusal(site.get(f"{A}/runs/{runs['other app']}", "ops")) == (404, "run_not_found")


@pytest.mark.parametrize(
    "path",
    [
        "panels/outcomes?since=2026-02-01&until=2026-01-01",
        "panels/outcomes?since=yesterday",
        "panels/outcomes?since=9000-01-01",
        "runs?minToolCalls=-1",
        "runs?outcome=great",
        "runs?finding=lop",
        "runs?maxScore=2",
        "runs?maxScore=nan&scoreName=csat",
    ],
)
def test_bad_input_is_named(tmp_path, path):
    response = Site(tmp_path, {}, dashboards={"store": "runs"}).get(f"{A}/{path}", "ops")
    assert refusal(response) == (400, "bad_input")
    assert path.split("?")[1].split("=")[0] in response.json["detail"]


def test_the_widest_and_the_emptiest_ranges_answer(site, runs):
    for name in PANELS:
        assert panel(site, name, since="0001-01-01", until="9999-12-31"), name
        panel(site, name, since="2026-01-01", until="2026-01-01")
        panel(site, name, until="0001-01-02")


def test_only_ops_and_analysts_may_look_and_each_look_is_audited(tmp_path):
    site = Site(tmp_path, {}, dashboards={"store": "runs"})
    for path in ("panels/outcomes", "runs", "runs/1"):
        assert site.get(f"{A}/{path}", "reader").status_code == 403
    assert refusal(site.get(f"{A}/panels/nothing", "ops")) == (404, "panel_not_found")
    assert [record["outcome"] for record in site.audit] == ["denied"] * 3 + ["allowed"]


def test_the_trail_names_the_session_of_a_run_or_of_a_list(tmp_path):
    site = Site(tmp_path, {}, dashboards={"store": "runs"})
    write(tmp_path / "runs", [run := made_run(session_id="s1", user="jo")])
    for path in (f"runs/{run.run_id}", "runs?sessionId=s1", f"runs?userHash={user_hash('jo')}"):
        site.read(f"{A}/{path}", "ops", None)
    whose = {"invocationIds": f"e-{run.run_id}", "userHash": user_hash("jo")}
    assert [(record["session"], record["detail"]) for record in site.audit] == [
        ("s1", {"runId": run.run_id, **whose}),
        ("s1", whose),
        ("s1", whose),
    ]


def test_a_trace_links_to_the_configured_viewer(tmp_path):
    site = Site(
        tmp_path, {}, dashboards={"store": "r", "trace_url": "https://t.example/{trace_id}"}
    )
    write(tmp_path / "r", [made_run(trace_id=TRACE), made_run(hours_ago=2, trace_id="../x")])
    links = [run["traceUrl"] for run in site.read(f"{A}/runs", "ops")["runs"]]
    assert links == [f"https://t.example/{TRACE}", None]


def test_a_refusal_from_bigquery_is_a_503_that_names_the_dataset(tmp_path, bigquery):
    bigquery.refusal = (403, "accessDenied")
    response = Site(tmp_path, {}, dashboards={"store": DATASET}).get(f"{A}/panels/time", "ops")
    assert refusal(response) == (503, "run_store_unavailable")
    assert "my-project.runs (Forbidden)" in response.json["detail"]


def test_rows_that_this_release_cannot_read_are_left_out(site, store):
    write(store, [good := made_run()])
    run, [step] = good.run, good.steps
    faults = [{"format_version": 2}, {"outcome": "timeout"}, {"tool_calls": -1}]
    open_sink(store).write(RUNS, [made_run().run | fault for fault in faults])
    open_sink(store).write(STEPS, [step | {"seq": 1, "kind": "dream"}])
    assert listed(site, {}) == [run["run_id"]]
    assert panel(site, "outcomes", "runs") == [(1,)]
    assert len(site.read(f"{A}/runs/{run['run_id']}", "analyst", None)["steps"]) == 1


def test_a_query_past_the_cost_cap_asks_for_a_narrower_range(tmp_path, bigquery):
    traces = {"traces": "bigquery://my-project/spans"}
    site = Site(tmp_path, traces, dashboards={"store": DATASET})
    panel(site, "outcomes")
    assert int(bigquery.queries[-1]["maximumBytesBilled"]) == 2**40
    bigquery.refusal = (400, "bytesBilledLimitExceeded")
    for path in ("panels/outcomes", "traces"):
        answer = site.get(f"{A}/{path}", "ops", None)
        assert (answer.status_code, "Narrow the time range" in answer.text) == (400, True)


def test_the_first_model_call_need_not_be_the_first_step(site, store):
    write(store, [made_run("v1", ">back", "lookup"), made_run("v1", ">back", end=None)])
    assert panel(site, "time", "runs", "modelMs", "firstModelMs") == [(2, 1000, 500)]
