"""Every statement that goes to BigQuery passes ZetaSQL, with the planned tables' schemas."""

import json
import re
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from itertools import product

import pytest
from click.testing import CliRunner
from werkzeug import Request

from adk_inspect.config import load_config
from adk_inspect.dashboards.backfill.analytics import AnalyticsTable
from adk_inspect.dashboards.backfill.storing import store_runs, users_of_sessions
from adk_inspect.dashboards.panels import PANELS
from adk_inspect.dashboards.scheduled import ScheduledAlerts
from adk_inspect.endpoints.dashboards import RunsInput
from adk_inspect.local.cli import main
from adk_inspect.runs.schema import RunRows
from adk_inspect.stores.traces.base import ContentBudget, Period, Search
from adk_inspect.stores.traces.bigquery import BigQuerySpans
from tests.dashboards import analytics_plugin
from tests.dashboards.rows import made_run
from tests.support.bigquery_server import BigQueryServer
from tests.support.site import APP, S, Site
from tests.support.trace_backends import ALL_SPANS

zeta = pytest.importorskip("tests.support.zeta", reason="needs the zetasql package")

SPANS, EVENTS = "acme-agents.spans._AllSpans", "acme-agents.analytics.agent_events"
STORE = "bigquery://acme-inspect/agent_runs"
RUNS = f"/apps/{APP}/runs"


def schemas_of(tables):
    return {"{project}.{datasetId}.{tableId}".format(**t): json.loads(t["schema"]) for t in tables}


def signature(query):
    return query["query"], str([p["parameterType"] for p in query.get("queryParameters", ())])


def run_filters():
    """Each of the route's parameters with a value of its type, since the statement follows them."""
    by_type = {"boolean": "true", "integer": "1", "number": "1", "string": "a" * 32}
    for name, field in RunsInput.model_json_schema()["properties"].items():
        kind = field.get("anyOf", [field])[0]
        if name not in ("app", "since", "until", "cursor"):
            value = kind["enum"][0] if "enum" in kind else by_type[kind["type"]]
            value = "loop:a::" if name == "problem" else value
            yield {name: value} | ({"scoreName": "a"} if name == "maxScore" else {})
    yield {"errorCode": "[unknown]"}
    yield {"problem": "loop:[unknown]::"}


def use_dashboards(site):
    for name in PANELS:
        site.read(f"/apps/{APP}/panels/{name}", "analyst", None)
    first = site.read(RUNS, "analyst", None, query_string={"limit": 1})
    site.read(RUNS, "analyst", None, query_string={"limit": 1, "cursor": first["nextCursor"]})
    site.read(f"{RUNS}/{first['runs'][0]['runId']}", "analyst", None)
    assert (
        ScheduledAlerts(load_config(site.config_path))(
            Request.from_values(method="POST")
        ).status_code
        == 204
    )


def use_everything_else(site):
    for query in run_filters():
        site.read(RUNS, "analyst", None, query_string=query)
    site.read(f"{S}/verdicts")
    asked = {"app": APP, "problem": "loop:a::", "level": "redacted", "reason": "a", "minutes": 1}
    assert site.post("/break-glass", "ops", asked).json["code"] == "problem_not_found"
    relabel = ["backfill", "--relabel", "1.5.0", "--agent-version", "1.5.1"]
    for command in (["doctor"], ["backfill"], relabel):
        result = CliRunner().invoke(main, [*command, "--config", str(site.config_path)])
        assert result.exit_code == 0, result.output
    assert users_of_sessions(STORE, APP, ["nobody's"]) == {}
    table, now = AnalyticsTable(EVENTS), datetime.now(UTC)
    under_way = RunRows(made_run(outcome_known=False, ended_at=now).run, [], [])
    assert store_runs(STORE, APP, [under_way], rejudge=False)["open"] == 1
    assert table.days(now - timedelta(days=1), now) == list(table.rows(APP, now)) == []

    spans, period = BigQuerySpans("bigquery://acme-agents/spans", 45), Period(1, 2)
    spans.check()
    narrowed = {"failed": True, "name": "a", "shortest": 1, "longest": 2, "by_duration": True}
    narrowed |= {"trace_id": "a", "session": "a", "invocation": "a", "period": period}
    for unit, filters in product(("session", "trace", "span"), ({}, narrowed)):
        spans.search(Search(unit, **filters))
    spans.session("a", ["b"], period)
    for budget in (ContentBudget(0), ContentBudget(9), ContentBudget(9, "a")):
        spans.trace("a", budget, period)


@pytest.fixture
def sent(demo_folder, monkeypatch, pager):
    """Gives each different statement that `uses` send to tables that hold the demo's runs."""

    def collect(schemas, *uses):
        with BigQueryServer() as server:
            monkeypatch.setenv("ADK_INSPECT_BIGQUERY_ENDPOINT", server.address)
            for table_id, schema in schemas.items():
                server.create_table(table_id, schema)
                for path in demo_folder.glob(f"runs/{table_id.rpartition('.')[2]}/*.jsonl"):
                    server.load(
                        table_id, map(json.loads, filter(None, path.read_text().split("\n")))
                    )
            site = Site(demo_folder, {}, dashboards={"store": STORE}, break_glass=pager.section)
            for use in uses:
                use(site)
        return list({signature(query): query for query in server.queries}.values())

    return collect


def test_on_the_planned_tables(example, sent):
    schemas = schemas_of(example.of(":Table").values())
    schemas |= {SPANS: ALL_SPANS, EVENTS: analytics_plugin.SCHEMA}
    analyzer, queries = zeta.Analyzer(schemas), sent(schemas, use_dashboards, use_everything_else)
    assert set(map(analyzer.objection, queries)) == {None}

    # A new file fails here until something above sends it.
    everything = "\n".join(query["query"] for query in queries)
    for path in (files("adk_inspect.dashboards") / "sql").iterdir():
        lines = [line for line in path.read_text().splitlines() if not re.search("`|--", line)]
        assert max(lines, key=len) in everything, path.name


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("SELECT no_such_column FROM `{}`", "Unrecognized name"),
        ("SELECT app FROM `{}` WHERE tool_calls > @least", "No matching signature"),
        ("SELECT MIN_BY(app, no_such_column) FROM `{}`", "Unrecognized name"),
    ],
)
def test_a_wrong_statement_does_not(example, sql, words):
    text = {"name": "least", "parameterType": {"type": "STRING"}}
    query = {"query": sql.format("acme-inspect.agent_runs.runs"), "queryParameters": [text]}
    assert words in zeta.Analyzer(schemas_of(example.of(":Table").values())).objection(query)
