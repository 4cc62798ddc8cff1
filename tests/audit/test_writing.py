"""Every read and refusal is stored before the answer, in a file or in Cloud Logging."""

import io
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr
from datetime import UTC, datetime, timedelta

import grpc
import pytest

from tests.support.events import refund
from tests.support.site import USER, S, refusal

CLOUD = {"sink": "logging://acme"}


@pytest.fixture(autouse=True)
def _refund(store):
    store.write(refund())


def test_a_read_is_recorded_in_full(site):
    response = site.get(f"{S}/state?atEventId=e00003")
    (record,) = site.audit
    assert datetime.now(UTC) - datetime.fromisoformat(record.pop("at")) < timedelta(minutes=5)
    assert record == {
        "formatVersion": 1,
        "requestId": response.headers["X-Request-Id"],
        "caller": "reader@example.com",
        "endpoint": "state",
        "operation": "read_state",
        "outcome": "allowed",
        "reason": "ticket:state_reader",
        "level": "redacted",
        "ticket": "T-1",
        "breakGlassId": None,
        "app": "billing",
        "user": USER,
        "session": "s1",
        "eventId": "e00003",
        "artifact": None,
        "artifactVersion": None,
        "detail": {},
        "sessions": [],
    }


def test_each_kind_of_refusal_is_recorded(site):
    site.get(f"{S}/timeline", headers={"Authorization": None})
    site.get(f"{S}/timeline", "analyst")
    site.get(f"{S}/timeline", ticket="T-9")
    site.get(f"{S}/timeline?limit=0")
    site.get(f"{S}/timeline?cursor=made.up")
    (site.folder / "tickets.json").unlink()
    site.get(f"{S}/timeline")
    assert [
        (r["caller"], r["reason"], r["user"]) for r in site.audit if r["outcome"] == "denied"
    ] == [
        (None, "not_signed_in", USER),
        ("analyst@example.com", "role_required", USER),
        ("reader@example.com", "ticket_not_found", USER),
        ("reader@example.com", "bad_input", USER),
        ("reader@example.com", "bad_cursor", USER),
        ("reader@example.com", "ticket_system_unavailable", USER),
    ]


def test_another_sites_page_cannot_plant_a_read(site):
    response = site.get(f"{S}/timeline", "ops", headers={"Sec-Fetch-Site": "cross-site"})
    assert (refusal(response), site.audit[0]["outcome"]) == ((403, "cross_site"), "denied")


def test_opening_a_ticket_records_whose_it_is(site):
    site.read("/tickets/T-1", ticket="T-other")
    assert [(r["ticket"], r["user"]) for r in site.audit] == [("T-1", USER)]


def test_nothing_is_released_if_the_file_cannot_be_written(site, capsys):
    (site.folder / "audit.jsonl").mkdir()
    assert refusal(site.get(f"{S}/timeline")) == (503, "audit_unavailable")
    failure, answer = map(json.loads, capsys.readouterr().err.splitlines())
    assert (failure["event"], failure["error"]) == ("audit_unavailable", "IsADirectoryError")
    assert (answer["event"], len(answer["requestId"])) == ("request_failed", 32)
    assert refusal(site.get(f"{S}/timeline", "analyst")) == (503, "audit_unavailable")


def test_an_audit_failure_is_named_when_the_logs_disk_is_full_too(site):
    (site.folder / "audit.jsonl").mkdir()
    full = io.TextIOWrapper(io.FileIO("/dev/full", "w"), write_through=True)
    with full, redirect_stderr(full):
        assert refusal(site.get(f"{S}/timeline")) == (503, "audit_unavailable")


def test_the_file_is_private_and_concurrent_records_stay_whole(site):
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(site.get, [f"{S}/timeline"] * 40))
    assert {r["requestId"] for r in site.audit} == {a.headers["X-Request-Id"] for a in answers}
    assert (site.folder / "audit.jsonl").stat().st_mode & 0o077 == 0


def test_half_a_line_does_not_swallow_the_next_record(site):
    (site.folder / "audit.jsonl").write_text('{"formatVersion":1,"at":"20')
    site.read(f"{S}/timeline")
    found = site.read("/audit", "auditor", None)
    assert [r["operation"] for r in found["records"]] == ["search_audit", "read_timeline"]
    assert found["unreadable"] == 1


def test_cloud_logging_gets_the_record_and_nothing_else(make_site, cloud_logging):
    response = make_site(audit=CLOUD).get(f"{S}/timeline")
    (entry,), (record,) = cloud_logging.entries, cloud_logging.records
    assert entry.log_name == "projects/acme/logs/adk-inspect-audit"
    assert (record["requestId"], record["user"]) == (response.headers["X-Request-Id"], USER)


@pytest.mark.parametrize("fault", ["refuses", "slow", "stopped"])
def test_nothing_is_released_unless_cloud_logging_confirms(make_site, cloud_logging, fault):
    site = make_site(audit=CLOUD, limits={"timeout_seconds": 2})
    if fault == "stopped":
        cloud_logging.stop()
    cloud_logging.fail = grpc.StatusCode.PERMISSION_DENIED if fault == "refuses" else None
    cloud_logging.delay = 5 if fault == "slow" else 0
    assert refusal(site.get(f"{S}/timeline")) == (503, "audit_unavailable")
