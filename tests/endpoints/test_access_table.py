"""Who may do what. Any widening of access has to show as a change to this table."""

import pytest

from adk_inspect.endpoints import all_functions
from tests.support.demo import PLACE, UNDER_A_GRANT, demo_site
from tests.support.pager import approved_grant

# T: only with an open ticket.  G: only with an approved break-glass grant.  Y: always.
# The requests and grants here are raw, and the engineer's. Redacted ones are in tests/access.
TABLE = """
operation           support state_reader downloader ops analyst engineer approver auditor stranger
open_ticket         Y       Y            Y          .   .       .        .        .       .
list_sessions       T       .            .          Y   .       .        .        .       .
read_timeline       T       .            .          Y   .       G        .        .       .
read_summary        T       .            .          Y   .       G        .        .       .
read_summaries      T       .            .          Y   .       .        .        .       .
read_transcript     T       .            .          Y   .       G        .        .       .
search_conversations T      .            .          .   .       .        .        .       .
read_verdicts       T       .            .          .   .       G        .        .       .
give_verdict        T       .            .          .   .       .        .        .       .
export_eval_case    T       .            .          .   .       G        .        .       .
export_eval_set     .       .            .          .   .       Y        .        .       .
read_state          .       T            .          .   .       G        .        .       .
list_artifacts      T       .            .          .   .       G        .        .       .
download_artifact   .       .            T          .   .       .        .        .       .
list_traces         T       .            .          Y   .       G        .        .       .
read_trace          T       .            .          Y   .       G        .        .       .
read_span           T       .            .          Y   .       G        .        .       .
search_traces       .       .            .          Y   .       .        .        .       .
read_trace_outline  .       .            .          Y   .       .        .        .       .
show_panel          .       .            .          Y   Y       .        .        .       .
list_runs           .       .            .          Y   Y       .        .        .       .
show_run            .       .            .          Y   Y       .        .        .       .
list_granted_sessions .     .            .          .   .       Y        .        .       .
request_break_glass .       .            .          .   .       Y        .        .       .
list_break_glass    .       .            .          Y   .       Y        Y        .       .
approve_break_glass .       .            .          .   .       .        Y        .       .
deny_break_glass    .       .            .          .   .       .        Y        .       .
revoke_break_glass  .       .            .          .   .       Y        Y        .       .
search_audit        .       .            .          .   .       .        .        Y       .
summarize_audit     .       .            .          .   .       .        .        Y       .
report_customer_access .    .            .          .   .       .        .        Y       .
me                  Y       Y            Y          Y   Y       Y        Y        Y       Y
openapi             Y       Y            Y          Y   Y       Y        Y        Y       Y
"""
(_, *CALLERS), *ROWS = (line.split() for line in TABLE.strip().splitlines())
EXPECTED = {operation: dict(zip(CALLERS, marks, strict=True)) for operation, *marks in ROWS}
ROUTES = {r.name: r for function in all_functions() for r in function.routes if r.name != "page"}


@pytest.fixture(scope="module")
def demo(_built_demo, tmp_path_factory):
    with demo_site(_built_demo, tmp_path_factory.mktemp("table")) as (site, ids):
        yield site, ids, approved_grant(site, **PLACE)


def test_the_table_has_every_route():
    assert EXPECTED.keys() == ROUTES.keys()


@pytest.mark.parametrize("operation", EXPECTED)
def test_role_against_route(demo, operation):
    (site, ids, grant), route = demo, ROUTES[operation]

    def allowed(who, level, ticket=None, glass=None):
        values = ids(route, requester="engineer")
        path, before = route.path.format(**values), len(site.audit)
        response = site.request(route.method, path, who, ticket, glass, json=values.get("body"))
        assert response.status_code in (200, 403), response.text
        ok = response.status_code == 200
        if route.permission:
            record, *parts = (r for r in site.audit[before:] if r["outcome"] != "empty")
            assert len(parts) == (ok and operation == "export_eval_set")
            assert record["outcome"] == ("allowed" if ok else "denied")
            shown = None if route.writes else "raw" if operation == "download_artifact" else level
            shown = "redacted" if operation == "export_eval_case" else shown
            assert (
                not ok or operation in ("open_ticket", *UNDER_A_GRANT) or record["level"] == shown
            )
        return ok

    def mark(who):
        if allowed(who, "metadata"):
            return "Y"
        with_ticket = allowed(who, "redacted", ticket="T-1001")
        return "T" * with_ticket + "G" * allowed(who, "raw", glass=grant) or "."

    assert {who: mark(who) for who in CALLERS} == EXPECTED[operation]
