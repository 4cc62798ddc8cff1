"""Audit search, over the local file and over Cloud Logging's view."""

import csv
import io
import json
from datetime import UTC, datetime

import grpc
import pytest

from adk_inspect.audit.cloud import SEARCHES_PER_MINUTE
from tests.support.site import USER, S, refusal
from tests.support.trail import CLOUD, VIEW, record


@pytest.fixture
def site(either_site):
    return either_site


def search(site, **query):
    return [r for page in site.pages("/audit", "auditor", None, **query) for r in page["records"]]


def test_who_read_this_customer_and_what_did_this_person_read(site):
    site.get(f"{S}/timeline")
    middle = datetime.now(UTC).isoformat()
    site.get(f"{S}/timeline", "ops", None)
    site.get(f"/apps/billing/users/{USER.upper()}/sessions", "ops", None)
    site.get(f"{S}/state", "analyst", None)

    def callers(**query):
        return [record["caller"].partition("@")[0] for record in search(site, **query)]

    assert callers(user=USER) == callers(user=USER, limit=1) == ["analyst", "ops", "reader"]
    assert callers(user=USER, outcome="denied") == ["analyst"]
    assert callers(user=USER, since=middle) == ["analyst", "ops"]
    assert callers(user=USER, until=middle) == callers(ticket="T-1") == ["reader"]
    assert [r["endpoint"] for r in search(site, caller="Ops@Example.com", outcome="allowed")] == [
        "sessions",
        "timeline",
    ]


def test_what_was_done_under_a_grant(site):
    site.get(f"{S}/timeline")
    site.get(f"{S}/state", "engineer", glass="g1")
    assert [record["endpoint"] for record in search(site, breakGlassId="g1")] == ["state"]


def test_the_short_id_of_a_grant_finds_it(site):
    ids = ["9f2c41" + "0" * 26, "9f2c42" + "0" * 26, "00" + "9f2c41" * 5]
    site.plant([record("eli", USER, breakGlassId=grant) for grant in ids])
    for typed in ("9f2c41", ids[0]):
        assert [found["breakGlassId"] for found in search(site, breakGlassId=typed)] == ids[:1]


def test_a_search_for_a_ticket_is_not_done_under_it(site):
    site.get(f"{S}/timeline")
    for _ in range(2):
        found = site.read("/audit?ticket=T-1", "auditor", "T-1", glass="g1")["records"]
        assert [r["caller"] for r in found] == ["reader@example.com"]
    assert search(site, breakGlassId="g1") == []


def test_the_search_is_audited_with_its_terms(site):
    search(site, user=USER)
    latest, earlier = search(site, caller="auditor@example.com")
    assert earlier["detail"] == {"user": USER, "format": "json"}
    assert latest["detail"]["caller"] == "auditor@example.com"


def test_a_search_term_stays_a_term(site):
    odd = 'x" OR jsonPayload.app="billing'
    site.get(f"{S}/timeline")
    site.get(f"{S}/timeline", ticket=odd)
    assert [record["ticket"] for record in search(site, ticket=odd)] == [odd]


@pytest.mark.parametrize("typed", ["=1+1", "+1", "-1", "@SUM(A1)", "＝1+1", "007", "1" * 16])
def test_a_spreadsheet_shows_the_export_as_text(site, typed):
    site.get(f"{S}/timeline", ticket=typed.encode().decode("latin-1"))
    response = site.get("/audit?format=csv&outcome=denied", "auditor", None)
    assert response.headers["Content-Disposition"].startswith("attachment")
    (row,) = csv.DictReader(io.StringIO(response.data.decode("utf-8-sig")))
    assert (row["ticket"], row["user"]) == (f"'{typed}", USER)


def test_an_export_pages_by_a_header(site):
    site.get(f"{S}/timeline")
    site.get(f"{S}/state")
    path = "/audit?format=csv&ticket=T-1&limit=1"
    first = site.get(path, "auditor", None)
    last = site.get(f"{path}&cursor={first.headers['X-Next-Cursor']}", "auditor", None)
    assert "read_state" in first.text
    assert "read_timeline" in last.text
    assert "X-Next-Cursor" not in last.headers


def test_an_export_names_its_time_zone_and_counts_what_it_could_not_read(site):
    site.plant(
        [record("ann", USER) | {"level": "x"}, record("ann", USER, at="2026-01-05T10:00+02:00")]
    )
    response = site.get("/audit?format=csv&caller=ann@example.com", "auditor", None)
    (row,) = csv.DictReader(io.StringIO(response.data.decode("utf-8-sig")))
    assert (row["at"], row["timeZone"]) == ("2026-01-05T08:00:00Z", "UTC")
    assert response.headers["X-Unreadable"] == "1"


def test_a_file_that_a_crash_damaged(make_site):
    site = make_site()
    lines = [json.dumps(record("ann", f"u{n}")) for n in range(1500)]
    lines[700:700] = ["", '{"formatVersion":1,"at":"20', "\0" * 1000]
    (site.folder / "audit.jsonl").write_text("\n".join(lines))
    pages = list(site.pages("/audit", "auditor", None, caller="ann@example.com", limit=400))
    found = [r["user"] for page in pages for r in page["records"]]
    assert found == [f"u{n}" for n in reversed(range(1500))]
    assert sum(page["unreadable"] for page in pages) == 2


def test_the_cloud_search_reads_the_view_and_keeps_within_the_quota(make_site, cloud_logging):
    site = make_site(audit=CLOUD)
    answers = [site.get("/audit?user=x", "auditor") for _ in range(SEARCHES_PER_MINUTE + 1)]
    assert refusal(answers[-1]) == (429, "audit_search_quota")
    assert [r.resource_names for r in cloud_logging.list_requests] == [[VIEW]] * SEARCHES_PER_MINUTE


def test_a_spent_quota_says_when_to_come_back(make_site, cloud_logging, monkeypatch):
    def over_quota(_request, context):
        context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "quota")

    cloud_logging.stop()
    monkeypatch.setattr(cloud_logging, "_list", over_quota)
    cloud_logging.start()
    response = make_site(audit=CLOUD).get("/audit", "auditor")
    assert refusal(response) == (429, "audit_search_quota")
    assert response.headers["Retry-After"] == "60"
