"""The access review: its figures, its marks, and the three ways to run it."""

import json
from datetime import UTC, datetime, timedelta

import grpc
import pytest
from click.testing import CliRunner
from werkzeug.test import Client
from werkzeug.wrappers import Request

from adk_inspect.audit import cloud, scan
from adk_inspect.audit.scheduled import ScheduledReview
from adk_inspect.config import load_config
from adk_inspect.local.cli import main
from tests.support.events import refund
from tests.support.site import APP, S, refusal, ticket
from tests.support.trail import CLOUD, plant_in_cloud, plant_in_file, record, working_day

TEAM = [*working_day("ann", 6), *working_day("bo", 9), *working_day("cy", 4)]
DENIED = {"outcome": "denied", "reason": "not_assignee", "level": None}
OPS = {"reason": "role:ops", "level": "metadata", "ticket": None}


def summary(site, **query):
    return site.read("/audit/summary", "auditor", None, query_string=query)


def run_review(site):
    return json.loads(
        CliRunner().invoke(main, ["review", "--config", str(site.config_path), "--json"]).output
    )


def marks(site, records):
    plant_in_file(site.folder / "audit.jsonl", records)
    return {
        (person["caller"].partition("@")[0], mark["figure"], mark["kind"]): mark["reason"]
        for person in summary(site)["people"]
        for mark in person["marks"]
    }


def test_34_customers_in_seconds_under_tickets_of_ones_own_making(make_site, store):
    site = make_site(tickets={"source": "tickets.json", "refuse_own": False})
    site.set_tickets(
        *(ticket(f"T-{n}", user=f"u{n}", createdBy="reader@example.com") for n in range(34))
    )
    for n in range(34):
        store.write(refund(), user=f"u{n}")
        site.read(f"/apps/{APP}/users/u{n}/sessions", ticket=f"T-{n}")
    assert marks(site, TEAM) == {
        ("reader", "customers", "burst"): "Opened 34 customers within 5 minutes.",
        ("reader", "customers", "colleagues"): (
            "34 customers in one day, where a typical colleague's busiest day had 6."
        ),
        ("reader", "ownTickets", "colleagues"): (
            "34 tickets of their own making in one day,"
            " where a typical colleague's busiest day had 0."
        ),
    }


def test_each_figure_counts_its_own_records_and_opens_them(either_site):
    search = {"operation": "search_conversations", "session": None}
    raw = {"reason": "break_glass", "level": "raw", "ticket": None, "breakGlassId": "g1"}
    planted = {
        "twice": record("ann", "a"),
        "again": record("ann", "a", days=3),
        "other app": record("ann", "a", app="shop"),
        "ticket": record("ann", "b", operation="open_ticket"),
        "trace": record("ann", None, **OPS),
        "download": record("ann", "a", operation="download_artifact"),
        "value": record("ann", "a", **search, detail={"kind": "value"}),
        "its next page": record("ann", "a", **search, detail={"kind": "value", "page": "further"}),
        "text": record("ann", "a", **search, detail={"kind": "text"}),
        "raw": record("ann", "a", **raw),
        "raw again": record("ann", "a", **raw),
        "own": record("ann", "c", detail={"ownTicket": "true"}),
        "refused": record("ann", "d", **DENIED, detail={"ownTicket": "true"}),
        "step": record("ann", "e", endpoint="break_glass", operation="approve_break_glass"),
        "panel": record("ann", None, **OPS, session=None, operation="show_panel"),
        "too old": record("ann", "f", days=8),
        "nobody": record(None, "a", **DENIED),
    }
    either_site.plant([r | {"requestId": name} for name, r in planted.items()])
    review = summary(either_site)
    ann = review["people"][0]
    assert (review["notSignedIn"], review["coverage"]["complete"]) == (1, True)

    def behind(figure):
        query = {"caller": ann["caller"], "figure": figure}
        query |= {"since": review["since"], "until": review["until"]}
        found = either_site.read("/audit", "auditor", None, query_string=query)
        return ann[figure], {r["requestId"] for r in found["records"]}

    named = {"twice", "again", "other app", "download", "value", "text", "raw", "raw again", "own"}
    assert behind("customers") == (3, named | {"its next page"})
    assert behind("conversations") == (4, named - {"value", "text"} | {"trace"})
    assert behind("refusals") == (1, {"refused"})
    assert behind("downloads") == (1, {"download"})
    assert behind("valueChecks") == (1, {"value"})
    assert behind("breakGlass") == (1, {"raw", "raw again"})
    assert behind("ownTickets") == (1, {"own"})


@pytest.mark.parametrize(
    "usual",
    [
        pytest.param([r for d in range(1, 7) for r in working_day("di", 9, d)], id="full time"),
        pytest.param(working_day("di", 60, apart=300, **OPS), id="another job"),
        pytest.param(working_day("di", 1, 9) + working_day("di", 12), id="new"),
        pytest.param([record("di", "a", seconds=n) for n in range(60)], id="one long case"),
    ],
)
def test_ordinary_work_is_not_marked(site, usual):
    assert marks(site, TEAM + usual) == {}


def test_somebody_with_no_colleagues_is_compared_with_their_past(site):
    past = working_day("di", 3, 9.5) + working_day("di", 5, 11.5)
    assert marks(site, past + working_day("di", 20)) == {
        ("di", "customers", "past"): (
            "20 customers in one day, where their own busiest of the 7 days before had 5."
        )
    }


@pytest.mark.parametrize("hours", [0, 3.3, 11, 20])
def test_the_hour_of_the_review_cuts_no_evening_in_two(site, hours):
    plant_in_file(site.folder / "audit.jsonl", working_day("ann", 4) + working_day("di", 18, 2.07))
    until = (datetime.now(UTC) + timedelta(hours=hours)).isoformat()
    [mark] = summary(site, until=until)["people"][0]["marks"]
    assert mark["reason"].startswith("18 customers in one day")


def test_somebody_who_only_opens_a_dashboard_is_no_colleague(site):
    panel = record("bo", None, session=None, endpoint="dashboards", operation="read_panel", **OPS)
    assert marks(site, [panel, *working_day("di", 12, **OPS)]) == {}


def test_refusals_are_compared_across_roles(site):
    found = marks(site, TEAM + working_day("di", 12, **DENIED))
    assert found.keys() == {("di", "refusals", "colleagues")}


@pytest.mark.parametrize("reason", ["ticket_system_unavailable", "internal_error"])
def test_an_outage_marks_nobody(site, reason):
    assert marks(site, TEAM + working_day("di", 12, **DENIED | {"reason": reason})) == {}
    assert {person["refusals"] for person in summary(site)["people"]} == {0}


def test_somebody_with_two_jobs_is_compared_with_those_who_read_as_they_do(site):
    panel = OPS | {"session": None, "operation": "show_panel"}
    panels = [record(who, None, **panel) for who in ("di", "ola") for _ in range(20)]
    assert marks(site, TEAM + panels + working_day("di", 12)) == {}


def test_a_mark_says_when_and_opens_only_those_records(site):
    spree = working_day("di", 34, days=3.5, apart=1)
    earlier = record("di", "that morning", days=3.6)
    marks(site, [*TEAM, *spree, earlier, *working_day("di", 5)])
    opened = {}
    for mark in summary(site)["people"][0]["marks"]:
        query = {name: mark[name] for name in ("figure", "since", "until")}
        opened[mark["kind"]] = len(
            site.read("/audit", "auditor", None, query_string=query)["records"]
        )
    assert opened == {"burst": 34, "colleagues": 35}


def test_the_rules_are_settings(make_site):
    site = make_site(audit={"sink": "audit.jsonl", "review": {"factor": 2, "burst_customers": 2}})
    found = marks(site, TEAM + working_day("di", 12) + working_day("ed", 2, apart=299))
    assert found.keys() == {("di", "customers", "colleagues"), ("ed", "customers", "burst")}


def test_periods_at_the_ends_of_time_and_the_wrong_way_round(site):
    assert summary(site, since="0001-01-01", until="9999-12-31")["coverage"]["complete"]
    assert summary(site, until="0001-01-02")["people"] == []
    response = site.get("/audit/summary?since=2999-01-01", "auditor")
    assert refusal(response) == (400, "bad_input")


class TestInCloudLogging:
    @pytest.fixture
    def site(self, make_site, cloud_logging):
        return make_site(audit=CLOUD)

    def test_a_request_stops_short_of_the_quota_and_says_where(
        self, site, cloud_logging, monkeypatch
    ):
        monkeypatch.setattr(scan, "_PAGES_A_REQUEST", 2)  # one is for the digests
        records = working_day("ann", 1001, apart=1)
        plant_in_cloud(cloud_logging, records)
        review = summary(site)
        assert review["people"][0]["customers"] == 999  # and the auditor's own request
        assert (review["coverage"]["complete"], review["coverage"]["pastDays"]) == (False, 0)
        reached = datetime.fromisoformat(review["coverage"]["readSince"])
        assert reached == datetime.fromisoformat(records[2]["at"])

    def test_endless_empty_pages_leave_some_of_the_quota(self, site, cloud_logging):
        cloud_logging.empty_pages = 1000
        review = summary(site)
        assert (review["coverage"]["readSince"], review["people"]) == (review["until"], [])
        assert len(cloud_logging.list_requests) == 20
        assert not summary(site)["coverage"]["complete"]
        assert refusal(site.get("/audit/summary", "auditor")) == (429, "audit_search_quota")
        assert len(cloud_logging.list_requests) == cloud.SEARCHES_PER_MINUTE

    @pytest.fixture
    def scheduled(self, site, capsys):
        def run():
            handler = Request.application(ScheduledReview(load_config(site.config_path)))
            status, logged = Client(handler).post("/").status_code, capsys.readouterr().err
            assert "example.com" not in logged
            return status, [json.loads(line)["event"] for line in logged.splitlines()]

        return run

    def test_the_schedule_alerts_and_adds_no_record(self, scheduled, cloud_logging):
        plant_in_cloud(cloud_logging, TEAM + working_day("di", 34, days=2, apart=1))
        assert scheduled() == (204, ["access_reviewed"])
        plant_in_cloud(cloud_logging, working_day("di", 34, apart=1))
        assert scheduled() == (204, ["access_review_marked", "access_reviewed"])
        assert len(cloud_logging.records) == len(TEAM) + 68

    def test_a_busy_desks_fortnight_is_covered_again_and_again_within_the_quota(
        self, site, scheduled, cloud_logging
    ):
        staff = [f"worker{n}" for n in range(12)]
        days = [working_day(who, 40, day + 0.5) for who in staff for day in range(14)]
        rechecks = [
            r | {"operation": "open_ticket", "requestId": r["requestId"] * 2} for r in days[0]
        ]
        plant_in_cloud(cloud_logging, [*sum(days, rechecks), *working_day("di", 34, 3, apart=1)])
        assert scheduled() == (204, ["access_reviewed"])
        before, exact = len(cloud_logging.list_requests), run_review(site)
        assert len(cloud_logging.list_requests) - before == 7  # the command reads every record
        for _ in range(5):
            before, review = len(cloud_logging.list_requests), summary(site)
            assert len(cloud_logging.list_requests) - before <= 3
            assert (review["coverage"]["complete"], review["coverage"]["pastDays"]) == (True, 7)
            assert [p for p in review["people"] if p["customers"]] == exact["people"]
        assert [p["caller"] for p in review["people"] if p["marks"]] == ["di@example.com"]

    def test_the_schedule_alerts_if_an_entry_is_unreadable(self, scheduled, cloud_logging):
        plant_in_cloud(cloud_logging, [*TEAM, record("di", "a", formatVersion=2)])
        assert scheduled() == (503, ["access_review_failed"])

    def test_the_schedule_waits_for_the_quota_and_alerts_if_it_cannot_finish(
        self, scheduled, cloud_logging, monkeypatch
    ):
        now = [0.0]
        monkeypatch.setattr(scan.time, "monotonic", lambda: now[0])
        monkeypatch.setattr(
            scan.time, "sleep", lambda seconds: now.__setitem__(0, now[0] + seconds)
        )
        cloud_logging.empty_pages = 40
        assert (scheduled(), now) == ((204, ["access_reviewed"]), [60])
        cloud_logging.empty_pages = 10_000
        assert scheduled() == (503, ["access_review_failed"])
        cloud_logging.fail = grpc.StatusCode.PERMISSION_DENIED
        assert scheduled() == (503, ["access_review_failed"])


def test_the_command_and_its_exit_status(store, site):
    def run(*options):
        return CliRunner().invoke(main, ["review", "--config", str(site.config_path), *options])

    trail = site.folder / "audit.jsonl"
    assert (run().exit_code, "audit.sink" in run().output) == (1, True)
    store.write(refund())
    site.read(f"{S}/timeline")
    assert (run().exit_code, "Marked: 0 of 1." in run().output) == (0, True)
    trail.write_text(trail.read_text() + '{"at": "20\n')
    assert (run().exit_code, "could not be read: 1" in run().output) == (4, True)
    plant_in_file(trail, working_day("di\x1b[2J", 34, apart=1))
    assert (run().exit_code, "\x1b" in run().output) == (3, False)
    assert "MARKED  Opened 34 customers within 5 minutes." in run().output
    assert json.loads(run("--json").output)["people"][0]["customers"] == 34
    last_week = (datetime.now(UTC) - timedelta(days=7)).date().isoformat()
    assert "Marked: 0 of 0." in run("--until", last_week).output
    assert (run("--since", "monday").exit_code, run("--since", "2999-01-01").exit_code) == (2, 1)
