"""The three lists across users. Each source must give the same rows."""

from datetime import UTC, datetime

import pytest

from tests.support.site import refusal
from tests.support.tracing import NOW, run_span, span, trace_id
from tests.traces.scenes import SEARCH, all_sources, both_schemas, codes, refund

DAY = 86_400


@pytest.fixture
def roots(traced):
    made = {
        "a1": run_span("a1", "a", at=0, seconds=1),
        "a2": run_span("a2", "a", at=10, seconds=5),
        "b1": run_span("b1", "b:1 'x\"", at=20, seconds=3),
        "old": run_span("old", "c", at=-10 * DAY, seconds=9),
    }
    tokens = {"gen_ai.usage.input_tokens": 7, "gen_ai.usage.output_tokens": 3}
    traced.write(
        *made.values(),
        span("generate_content gemini", made["a1"], tokens, at=0.1, seconds=0.5),
        span("execute_tool issue_refund", made["a2"], at=11, seconds=2, error="kettle"),
        span("GET /orders/kettle", made["b1"], at=21, seconds=0.25),
        span("GET /health"),  # some other program's
    )
    return made


def found(site, field="invocationId", **query):
    return [row[field] for page in site.pages(SEARCH, "ops", None, **query) for row in page["rows"]]


@all_sources
def test_traces_are_filtered_sorted_and_paged(roots, serve):
    site = serve()
    middle = datetime.fromtimestamp(NOW + 10, UTC).isoformat()
    for query, expected in [
        ({"limit": 2}, ["b1", "a2", "a1"]),
        ({"order": "asc", "since": "2000-01-01"}, ["old", "a1", "a2", "b1"]),
        ({"sort": "duration", "limit": 1}, ["a2", "b1", "a1"]),
        ({"sort": "tokens", "maxDurationMs": 3000}, ["a1", "b1"]),
        ({"status": "error"}, ["a2"]),
        ({"status": "ok"}, ["a1"]),  # in b1, no span shows that a model answered
        ({"name": " Issue_Ref"}, ["a2"]),
        ({"minDurationMs": 3000}, ["b1", "a2"]),
        ({"since": middle}, ["b1", "a2"]),
        ({"until": middle}, ["a1"]),
        ({"traceId": trace_id(roots["old"])}, ["old"]),
        ({"invocationId": "old"}, ["old"]),
        ({"sessionId": "a"}, ["a2", "a1"]),
        ({"sessionId": "b:1 'x\""}, ["b1"]),
        ({"sessionId": "b"}, []),
    ]:
        assert found(site, **query) == expected, query


@all_sources
def test_sessions_add_up_their_traces_and_spans_stand_alone(roots, serve):
    site = serve()
    odd, plain = site.read(f"{SEARCH}?view=session", "ops")["rows"]
    assert (plain["traceCount"], plain["spanCount"], plain["durationMs"]) == (2, 4, 6000)
    assert (plain["status"], plain["tokens"]["total"]) == ("error", 10)
    assert found(site, "traceCount", view="session", status="error", minDurationMs=5500) == [2]
    assert odd["sessionId"].startswith("id-")  # it is no plain id, yet it can be looked up
    assert found(site, sessionId=odd["sessionId"]) == ["b1"]
    assert found(site, "name", view="span", maxDurationMs=900, sort="name", order="asc") == [
        "generate_content gemini",
        "GET [redacted]",
    ]
    assert found(site, "sessionId", view="span", status="error") == ["a"]


@all_sources
def test_a_filter_cannot_probe_what_is_hidden(roots, serve):
    site = serve()
    for view in ("session", "trace", "span"):
        hidden, absent = (
            site.read(f"{SEARCH}?view={view}&name={n}", "ops") for n in ("kettle", "zz")
        )
        assert hidden == absent


@both_schemas
def test_adks_own_spans_are_listed_by_session_and_invocation(traced, serve):
    invocation = refund(traced)[0].invocation_id
    site = serve()
    assert found(site, "sessionId", invocationId=invocation) == ["s1"]
    assert found(site, view="span", name="execute_tool") == [invocation]
    assert site.audit[-1]["detail"]["name"] == "execute_tool"


@all_sources
def test_a_search_past_its_limit_says_so_and_filters_reach_beyond_it(traced, serve):
    runs = [
        run_span(f"r{n}", f"s{n}", at=n / 10, error="x" if n == 0 else None) for n in range(1005)
    ]
    traced.write(*runs)
    site = serve()
    page = site.read(f"{SEARCH}?limit=1", "ops")
    assert (page["cut"], codes(page), page["rows"][0]["invocationId"]) == (True, ["cut"], "r1004")
    assert found(site, status="error") == ["r0"]


@pytest.mark.parametrize(
    "query",
    ["view=x", "traceId=1", "minDurationMs=2&maxDurationMs=1", "minDurationMs=nan", "cursor=x"],
)
def test_bad_input_is_refused(serve, query):
    assert refusal(serve().get(f"{SEARCH}?{query}", "ops"))[0] == 400


@all_sources
def test_the_ends_of_time_are_a_range_too(roots, serve):
    site = serve()
    assert len(found(site, since="0001-01-01", until="9999-12-31T23:59:59Z")) == 4
    assert found(site, until="0001-01-02") == []
