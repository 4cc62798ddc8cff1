"""The report that answers a customer's request under privacy law."""

from datetime import UTC, datetime, timedelta

from adk_inspect.audit import scan
from tests.support.events import numbered, refund, user
from tests.support.site import SESSIONS, USER, S
from tests.support.trail import CLOUD, plant_in_cloud, plant_in_file, record

BY_OPS = {"reason": "role:ops", "level": "metadata", "ticket": None, "operation": "show_run"}


def report(site, **query):
    return site.read(f"/audit/customers/{USER}", "auditor", None, query_string=query)


def lines(found, *fields):
    return [tuple(visit[field] for field in fields) for visit in found["visits"]]


def test_when_in_which_role_under_which_ticket_and_how_much(either_site):
    site = either_site
    old_download = {"operation": "download_artifact", "reason": "ticket:downloader"}
    raw = {"reason": "break_glass", "level": "raw", "breakGlassId": "g1"}
    site.plant([record("ann", USER, 40, **old_download), record("eli", USER, 30, **raw)])
    site.plant([record("ann", "somebody else")])
    site.read(f"{S}/timeline")
    site.read(f"{S}/timeline")
    site.get(f"{S}/state", "analyst")
    site.get(f"{S}/timeline?cursor=damaged")
    site.read(f"{S}/timeline", "ops")  # with a ticket that is not theirs
    report(site)
    found = report(site)
    assert lines(found, "person", "role", "ticket", "breakGlassId", "level", "operations") == [
        ("ann@example.com", "downloader", f"T-{USER}", None, "raw", {"download_artifact": 1}),
        ("eli@example.com", "engineer", None, "g1", "raw", {"read_timeline": 1}),
        ("reader@example.com", "support", "T-1", None, "redacted", {"read_timeline": 2}),
        ("ops@example.com", "ops", None, None, "metadata", {"read_timeline": 1}),
    ]
    assert (found["refused"], found["stoppedAt"]) == (2, None)
    assert lines(report(site, until=found["visits"][1]["first"]), "role") == [("downloader",)]
    assert report(site, app="shop")["visits"] == []


def test_staff_names_can_be_left_out(either_site):
    either_site.plant([record("bo", USER, 3), record("ann", USER, 2), record("bo", USER, 1)])
    found = report(either_site, names="false")
    assert [visit["person"][-8:] for visit in found["visits"]] == [f"member {n}" for n in "121"]
    assert "example.com" not in str(found["visits"]).replace(USER, "")


def test_a_read_that_found_nothing_is_an_attempt_and_ties_no_session(either_site, store):
    site = either_site
    store.write(refund(), user="kim", session="kims")
    site.plant([record("ola", None, 3, session="kims", **BY_OPS)])
    site.read("/tickets/T-1")
    assert site.get(f"{SESSIONS}/kims/timeline").status_code == 404
    site.read(f"{SESSIONS}?since=2999-01-01", "ops", None)
    site.get("/tickets/T-1", "analyst")
    found = report(site)
    assert found["visits"] == []
    assert [(a["person"], a["outcome"], a["requests"]) for a in found["attempts"]] == [
        ("reader@example.com", "empty", 1),
        ("ops@example.com", "empty", 1),
        ("analyst@example.com", "denied", 1),
    ]


def test_records_that_name_only_a_session_are_found_by_its_owner(either_site, store):
    site = either_site
    store.write(numbered([user("Hello", run="mine")]), session="shared")
    store.write(numbered([user("Hello", run="kims")]), user="kim", session="shared")
    shared = BY_OPS | {"session": "shared"}
    site.plant(
        [
            record("ann", USER, 9, session="deleted"),
            record("ola", None, 8, session="deleted", **BY_OPS),
            record("pat", None, 7, **BY_OPS),  # nobody has ever opened s1
            record("quin", None, 6, session="x", sessions=["s1"], **BY_OPS),
            record("rae", None, 5, session="x", detail={"otherSessions": "y s1"}, **BY_OPS),
            record("sol", None, 4, detail={"invocationIds": "mine"}, **shared),
            record("tam", None, 3, **shared),
            record("not theirs", None, 2, detail={"invocationIds": "kims"}, **shared),
            record("another app", None, 1, app="shop", **BY_OPS),
        ]
    )
    names = [f"{name}@example.com" for name in ("ann", "ola", "pat", "quin", "rae", "sol", "tam")]
    sessions = [[name] for name in ("deleted", "deleted", "s1", "s1", "s1", "shared", "shared")]
    unsure = [name.startswith("tam") for name in names]
    expected = [*zip(names, sessions, unsure, strict=True)]
    assert lines(report(site), "person", "sessions", "bySession") == expected
    asked = {"user": USER, "until": datetime.now(UTC) - timedelta(hours=1)}
    asked["until"] = asked["until"].isoformat()
    found = site.read("/audit", "auditor", None, query_string=asked)
    assert ([r["caller"] for r in found["records"]], found["unavailable"]) == (names[::-1], [])
    table = site.get("/audit", "auditor", None, query_string=asked | {"format": "csv"}).text
    assert len(table.splitlines()) == 1 + len(names)


def test_a_read_of_a_run_that_their_session_lacks_is_not_certainly_theirs(either_site, store):
    store.write(numbered([user("Hello", run="mine")]), session="again")
    by_run = [
        record(who, None, 2, **BY_OPS | {"session": "again", "detail": {"invocationIds": run}})
        for who, run in (("ola", "mine"), ("pat", "of a deleted session"))
    ]
    either_site.plant(by_run)
    found = dict(lines(report(either_site), "person", "bySession"))
    assert found == {"ola@example.com": False, "pat@example.com": True}


def test_with_the_session_store_down_it_says_what_may_be_missing(make_site):
    site = make_site({"sessions": "sqlite:///missing.db"})
    assert report(site)["unavailable"] == ["session_owners"]
    assert (
        site.get(f"/audit?user={USER}&format=csv".replace("+", "%2B"), "auditor").status_code == 503
    )


def test_its_days_are_those_of_the_zone_that_it_is_read_in(either_site):
    times = ("2026-03-01T22:00:00Z", "2026-03-02T01:00:00Z")
    either_site.plant([record("ann", USER, at=at) for at in times])
    assert len(report(either_site)["visits"]) == 2
    assert len(report(either_site, timeZone="America/New_York")["visits"]) == 1


def test_a_report_that_was_cut_short_says_so(make_site, cloud_logging, monkeypatch):
    monkeypatch.setattr(scan, "_PAGES_A_REQUEST", 1)
    plant_in_cloud(cloud_logging, [record("ann", USER) for _ in range(1001)])
    found = report(make_site(audit=CLOUD))
    assert (len(found["visits"]), bool(found["stoppedAt"])) == (1, True)


def test_a_session_is_followed_though_its_tie_to_the_customer_is_outside_the_period(either_site):
    by_ops = record("ola", None, 3, **BY_OPS)
    later = record("kim", USER, 1, session="s2")
    either_site.plant([record("ann", USER, 40), by_ops, later])
    found = report(either_site, since=by_ops["at"], until=later["at"])
    assert lines(found, "person", "sessions") == [("ola@example.com", ["s1"])]
    assert found["stoppedAt"] is None


def test_a_damaged_entry_counts_once(site):
    trail = site.folder / "audit.jsonl"
    trail.write_text('{"at": "20\n')
    plant_in_file(trail, [record("ann", USER, session=f"s{n}") for n in range(40)])
    assert report(site)["unreadable"] == 1
