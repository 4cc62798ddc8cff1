"""Limits, outages, damage and settings."""

import json
import re

import grpc
import pytest

from adk_inspect.common.problems import SetupError
from adk_inspect.config import load_config, parse_config
from adk_inspect.endpoints.traces import TRACES
from adk_inspect.local.demo.model import say
from adk_inspect.stores.traces.base import MAX_SPAN_BYTES, MAX_TRACE_BYTES, MAX_TRACE_SPANS
from tests.support.site import S, refusal
from tests.support.tracing import run_span, span, span_id, trace_id
from tests.traces.scenes import SEARCH, agent, all_sources, codes, named, parts, read, refund

cloud_trace = pytest.mark.parametrize("source", ["cloudtrace"])


def check(site):
    config = load_config(site.config_path)
    TRACES.open(config.apps["billing"].traces, config).check()


def owned_root(traced):
    return run_span(traced.run(agent(say("Hello.")), "Hi")[0].invocation_id)


def tool_span(root, size, at):
    result = json.dumps({"error": "Failed", "padding": "x" * size})
    return span("execute_tool issue_refund", root, {"gen_ai.tool.call.result": result}, at=at)


@all_sources
def test_content_past_the_limit_is_read_span_by_span(traced, serve):
    root = owned_root(traced)
    sizes = (MAX_SPAN_BYTES, MAX_TRACE_BYTES * 2 // 3, MAX_TRACE_BYTES * 2 // 3)
    huge, _, second = tools = [tool_span(root, size, n + 1) for n, size in enumerate(sizes)]
    traced.write(root, *tools)
    site = serve()
    check(site)
    trace = read(site, trace_id(root))
    assert [span["content"] for span in trace["spans"][1:]] == ["deferred", "shown", "deferred"]
    assert codes(trace) == ["content_deferred"]
    alone = [read(site, f"{trace_id(root)}/spans/{span_id(s)}")["span"] for s in (huge, second)]
    assert [span["content"] for span in alone] == ["too_large", "shown"]
    assert parts(alone[1]["output"])[0]["data"]["error"] == "Failed"


@pytest.mark.parametrize(("source", "most"), [("sqlite", MAX_TRACE_SPANS), ("cloudtrace", 1000)])
def test_a_trace_past_the_limit_is_cut_and_says_so(traced, serve, most):
    root = owned_root(traced)
    traced.write(root, *(span("step", root, at=0.5) for _ in range(most)))
    trace = read(serve(), trace_id(root))
    assert (len(trace["spans"]), trace["cut"], codes(trace)) == (most, True, ["cut"])


def test_json_that_is_small_but_costly_is_refused(traced, serve):
    root = owned_root(traced)
    costly = span("execute_tool t", root, {"gen_ai.tool.call.result": json.dumps([[]] * 200_000)})
    traced.write(root, costly)
    assert (
        read(serve(), f"{trace_id(root)}/spans/{span_id(costly)}")["span"]["content"] == "too_large"
    )


@pytest.mark.parametrize(
    "damage",
    [
        "attributes_json = '{'",
        "attributes_json = NULL",
        "attributes_json = x'ff00'",
        'attributes_json = \'[1]\', events_json = \'[1, {"name": "e", "timestamp": "x"}]\'',
        "attributes_json = '{\"gen_ai.usage.input_tokens\": NaN}', events_json = '{'",
        "end_time_unix_nano = 0",
        "name = 'execute_tool ' || CAST(x'ff' AS TEXT)",
    ],
)
def test_a_damaged_span_does_not_fail_its_trace(traced, serve, damage):
    refund(traced)
    site, [stored] = serve(), traced.trace_ids
    traced.sql(f"UPDATE spans SET {damage} WHERE name LIKE 'execute_tool%'")
    assert read(site, stored)["spanCount"] == site.read(SEARCH, "ops")["rows"][0]["spanCount"] == 5


@pytest.mark.parametrize("damage", ["start_time_unix_nano = NULL", "span_id = 'jo@example.org'"])
def test_a_span_without_ids_or_times_is_counted(traced, serve, damage):
    refund(traced)
    traced.sql(f"UPDATE spans SET {damage} WHERE name LIKE 'execute_tool%'")
    trace = read(serve(), traced.trace_ids[0])
    assert (trace["spanCount"], codes(trace)) == (4, ["damaged_spans"])


def test_a_value_that_a_backend_cut_is_not_shown(traced, serve):
    root = owned_root(traced)
    cut = {"gen_ai.tool.call.arguments": '{"note": "kettle', "gen_ai.tool.call.result": "{}"}
    traced.write(root, span("execute_tool issue_refund", root, cut))
    [tool] = named(read(serve(), trace_id(root)), "execute_tool")
    assert (tool["content"], tool["input"]) == ("damaged", [])


def test_an_older_span_file_is_read_and_never_changed(traced, serve):
    refund(traced)
    for column in ("kind", "status_code", "status_description", "events_json"):
        traced.sql(f"ALTER TABLE spans DROP COLUMN {column}")
    before = (traced.folder / "spans.db").read_bytes()
    site = serve()
    assert read(site, traced.trace_ids[0])["status"] == "error"
    assert site.read(f"{SEARCH}?status=error", "ops")["total"] == 1
    assert (traced.folder / "spans.db").read_bytes() == before


@pytest.mark.parametrize(
    ("source", "failure", "expected", "words"),
    [
        ("sqlite", "missing", (503, "trace_source_unavailable"), "is missing"),
        ("sqlite", "empty", (503, "trace_source_unavailable"), "no table"),
        ("cloudtrace", "UNAVAILABLE", (503, "trace_source_unavailable"), "trace source"),
        ("cloudtrace", "NOT_FOUND", (503, "trace_source_unavailable"), "OTLP"),
        ("cloudtrace", "RESOURCE_EXHAUSTED", (429, "trace_quota"), "Cloud Trace's quota"),
        ("bigquery", "accessDenied", (503, "trace_source_unavailable"), "Forbidden"),
        ("bigquery", "quotaExceeded", (429, "trace_quota"), "BigQuery's quota"),
        ("bigquery", "bytesBilledLimitExceeded", (400, "query_too_costly"), "would scan more"),
    ],
)
def test_a_failing_source_is_named_and_the_timeline_works(
    traced, serve, source, failure, expected, words
):
    refund(traced)
    site = serve()
    if source == "cloudtrace":
        site.server.fail = grpc.StatusCode[failure]
    elif source == "bigquery":
        site.server.refusal = (403, failure)
    elif failure == "empty":
        traced.sql("DROP TABLE spans")
    else:
        (traced.folder / "spans.db").unlink()
    for response in (site.get(f"{S}/traces"), site.get(SEARCH, "ops")):
        assert refusal(response) == expected
        assert words in response.json["detail"]
    assert len(site.read(f"{S}/timeline")["events"]) == 4
    with pytest.raises(Exception, match=r"(?i)refused by the test|span file|quota|OTLP|scan"):
        check(site)


@cloud_trace
def test_paging_does_not_spend_cloud_traces_quota(traced, serve):
    traced.write(*(run_span(f"r{n}") for n in range(3)))
    site = serve()
    assert len(list(site.pages(SEARCH, "ops", limit=1))) == 3
    assert len(site.server.list_requests) == 1


@cloud_trace
def test_a_list_too_large_to_receive_is_asked_for_again_smaller(traced, serve, monkeypatch):
    monkeypatch.setattr("adk_inspect.stores.traces.cloud_trace.MAX_ANSWER_BYTES", 150_000)
    roots = [run_span(f"r{n}") for n in range(21)]
    traced.write(*roots, *(tool_span(root, 10_000, 0) for root in roots))
    traced.write(large := run_span("large", at=-5), tool_span(large, 200_000, 0))
    site = serve()
    page = site.read(SEARCH, "ops")
    assert (page["total"], page["cut"]) == (10, True)
    assert refusal(site.get(f"{SEARCH}/{trace_id(large)}", "ops")) == (413, "trace_too_large")


@pytest.mark.parametrize("source", ["bigquery"])
def test_copies_of_a_span_count_once(traced, serve):
    refund(traced)
    site = serve()
    once = read(site, traced.trace_ids[0])
    view = "p.spans._AllSpans"
    site.server.load(view, site.server.rows(view))
    assert read(site, traced.trace_ids[0]) == once


@pytest.mark.parametrize("source", ["bigquery"])
def test_a_read_of_metadata_does_not_measure_content(traced, serve):
    refund(traced)
    site = serve()

    def measures(who):
        assert read(site, traced.trace_ids[0], who)["spanCount"] == 5
        return bool(re.search(r"(?<!AS )\bsize\b", site.server.queries[-1]["query"]))

    assert (measures("ops"), measures("reader")) == (False, True)
    assert {int(query["maximumBytesBilled"]) for query in site.server.queries} == {2**40}


def test_an_app_without_traces_says_what_to_set(site):
    response = site.get(SEARCH, "ops")
    assert refusal(response) == (404, "not_configured")
    assert "apps.billing.traces" in response.json["remedy"]


def test_events_can_link_to_the_operators_backend(traced, serve):
    first = refund(traced)[0]
    site = serve(
        {
            "trace_url": "https://t.example.com/{app}/{user}?s={session}&q=%7B{invocation_id}#{event_id}"
        }
    )
    assert site.read(f"{S}/timeline")["events"][0]["traceUrl"] == (
        "https://t.example.com/billing/jo%2Btest%40example.com"
        f"?s=s1&q=%7B{first.invocation_id}#{first.id}"
    )


@pytest.mark.parametrize(
    ("setting", "value", "words"),
    [
        ("trace_url", "http://t.example.com/{app}", "https://"),
        ("trace_url", "javascript:alert({app})", "https://"),
        ("trace_url", "https://t.example.com/{trace}", "may hold only"),
        ("trace_url", "https://t.example.com/{app", "may hold only"),
        ("trace_url", "https://t.example.com/{{app}}", "may hold only"),
        ("trace_url", "https://t.example.com/{app.__class__}", "may hold only"),
        ("trace_url", "https://{user}.example.com/", "host"),
        ("trace_url", "https://t.example.com/a b", "space"),
        ("traces", "bigquery://p/a`b", "bigquery://PROJECT/DATASET"),
        ("trace_logs", "projects/p", "buckets/B/views/V"),
        ("trace_objects", "gs://bucket/*", "gs://BUCKET"),
        ("trace_objects", "gs://bucket", "set traces"),
    ],
)
def test_a_bad_setting_is_explained(tmp_path, setting, value, words):
    settings = {"apps": {"a": {"sessions": "s", setting: value}}, "audit": {"sink": "audit"}}
    with pytest.raises(SetupError) as error:
        parse_config(settings, tmp_path)
    assert words in str(error.value)
