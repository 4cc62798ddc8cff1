"""From a verdict to a problem, and from a problem to its customers, on what ADK stored."""

import sqlite3
import time
from contextlib import closing
from uuid import uuid4

import pytest
from click.testing import CliRunner

from adk_inspect.local.cli import main
from tests.dashboards.asking import answer, listed, panel
from tests.dashboards.rows import DATASET, made_run, run_tables, write
from tests.support import writers
from tests.support.events import call, event, numbered, refund, result, user
from tests.support.pager import asking
from tests.support.site import APP, SESSION, USER, S, refusal

CLAIM = "claim_without_action:issue_refund::"
OTHER = f"/apps/{APP}/users/sam/sessions/{SESSION}"  # another user's, with the same id


def exchange():
    done = [call("exchange_item", {}, "c"), result("exchange_item", {"status": "ok"}, "c")]
    return [user("Swap it"), *done, event("Anything else?")]


@pytest.fixture
def store(tmp_path):
    return writers.sqlite(tmp_path)


@pytest.fixture(params=["folder", "bigquery"])
def runs(request, monkeypatch, tmp_path):
    if request.param == "folder":
        yield str(tmp_path / "runs")
    else:
        with run_tables(monkeypatch):
            yield DATASET


@pytest.fixture
def site(store, make_site, pager, runs):
    start = time.time() - 3600
    store.write(numbered(refund(), start=start))
    store.write(numbered(exchange(), start=start + 9), user="sam")
    store.write(numbered(exchange(), start=start), session="s2")
    store.write(numbered(refund(), start=start), user="=kim", session="k1")
    site = make_site(dashboards={"store": runs}, break_glass=pager.section)
    command = ["backfill", "--config", str(site.config_path), "--agent-version", "v1"]
    assert CliRunner().invoke(main, command).exit_code == 0
    return site


def verdict(site, cause, event_id, session=S, who="reader"):
    body = {"cause": cause, "eventId": event_id}
    return site.request("POST", f"{session}/verdict", who, json=body)


def problems(site):
    return dict(panel(site, "problems", "id", "users"))


def ask(site, who="ops", **changed):
    asked = {"app": APP, "problem": CLAIM, "level": "redacted", "reason": "Mend", "minutes": 1440}
    return site.post("/break-glass", who, asked | changed)


def approved(site, response):
    assert response.status_code == 200, response.text
    assert site.post(f"/break-glass/{response.json['id']}/approve", "approver").status_code == 200
    return response.json["id"]


def test_a_verdict_joins_the_problems_and_the_latest_counts(site):
    second = S.replace(SESSION, "s2")
    assert verdict(site, "gave_up", "e00001", second).status_code == 200
    assert verdict(site, "wrong_action", "e00001", second).json["tool"] == "exchange_item"
    (row,) = [row for row in panel(site, "problems") if row["tool"] == "exchange_item"]
    assert (row["finding"], row["users"]) == ("wrong_action", 1)
    assert [release["agentVersion"] for release in row["releases"]] == ["v1"]
    assert len(listed(site, row["runsQuery"])) == 1
    assert [v["cause"] for v in site.read(f"{second}/verdicts")["verdicts"]] == ["wrong_action"]
    assert site.read(f"{S}/verdicts")["verdicts"] == []
    record = next(r for r in site.audit if r["operation"] == "give_verdict")
    assert (record["user"], record["eventId"], record["level"]) == (USER, "e00001", None)


def test_a_false_alarm_leaves_every_count_until_it_is_changed(site):
    def counts():
        [share] = panel(site, "conversations", "problemShare.count")
        return problems(site)[CLAIM], *share, len(listed(site, {"severity": "problem"}))

    assert counts() == (2, 2, 2)
    for event_id in ("e00003", "e00002"):  # two events of one finding
        assert verdict(site, "false_alarm", event_id).status_code == 200
    assert counts() == (1, 1, 1)
    agreement = {"confirmed": 0, "falseAlarms": 1, "missed": 0}
    assert answer(site, "panels/problems")["agreement"] == agreement
    verdict(site, "tool_failure", "e00003")
    assert counts() == (2, 2, 2)
    assert answer(site, "panels/problems")["agreement"] == agreement | {
        "confirmed": 1,
        "falseAlarms": 0,
    }


def test_agreement_counts_a_finding_once_and_no_other_tools_fault(site, store):
    def agreement():
        return tuple(answer(site, "panels/problems")["agreement"].values())

    for event_id in ("e00001", "e00002", "e00003"):
        verdict(site, "tool_failure", event_id)
    assert agreement() == (1, 0, 0)
    verdict(site, "false_alarm", "e00003")
    assert agreement() == (0, 1, 0)
    again = [e for n in "abc" for e in (call("get_job", {}, n), result("get_job", {"done": 0}, n))]
    store.write(
        numbered([user("Hi"), *again, *exchange()[1:]], start=time.time() - 60), session="s3"
    )
    verdict(site, "wrong_action", "e00007", S.replace(SESSION, "s3"))
    assert agreement() == (0, 1, 1)


def test_a_false_alarm_on_a_loop_leaves_the_rate_of_looping(site, store):
    again = [e for n in "abc" for e in (call("get_job", {}, n), result("get_job", {"done": 0}, n))]
    store.write(numbered([user("Hi"), *again, event("Soon")], start=time.time() - 60), session="s3")
    CliRunner().invoke(main, ["backfill", "--config", str(site.config_path), "--agent-version=v1"])

    def counts():
        return *panel(site, "outcomes", "loopingRuns")[0], len(listed(site, {"looping": "true"}))

    assert counts() == (1, 1)
    verdict(site, "false_alarm", "e00001", S.replace(SESSION, "s3"))
    assert counts() == (0, 0)
    verdict(site, "wrong_action", "e00003", S.replace(SESSION, "s3"))
    assert counts() == (1, 1)


def test_a_grant_opens_a_problems_conversations_and_no_others(site, store):
    asked = ask(site)
    assert (asked.json["users"], asked.json["conversations"], asked.json["user"]) == (2, 2, None)
    path = f"/break-glass/{asked.json['id']}/sessions"
    assert refusal(site.get(path, "ops", None)) == (403, "break_glass_pending")
    grant = approved(site, asked)
    store.write(numbered(refund(), start=time.time() - 60), user="late")
    CliRunner().invoke(main, ["backfill", "--config", str(site.config_path)])

    opened = [{"user": "=kim", "session": "k1"}, {"user": USER, "session": SESSION}]
    assert site.read(path, "ops", None)["sessions"] == opened
    lines = site.get(f"{path}?format=csv", "ops", None).data.decode("utf-8-sig").splitlines()
    assert lines == ['"user","session"', '"\'=kim","k1"', f'"{USER}","{SESSION}"']
    page = site.read(f"{S}/timeline", "ops", None, glass=grant)
    assert (page["level"], page["events"][0]["text"]) == (
        "redacted",
        "Please refund order ****4417",
    )
    for other in (OTHER, S.replace(SESSION, "s2"), S.replace(USER, "late")):
        refused = site.get(f"{other}/timeline", "ops", None, glass=grant)
        assert refusal(refused) == (403, "break_glass_out_of_scope")
    assert refusal(site.get(path, "engineer", None)) == (403, "break_glass_out_of_scope")

    visits = site.read(f"/audit/customers/{USER}", "auditor", None)["visits"]
    assert {(v["role"], v["breakGlassId"], *v["sessions"]) for v in visits} == {
        ("ops", grant, SESSION),
        ("backfill", None, SESSION, "s2"),
    }
    others = site.read("/audit/customers/sam", "auditor", None)["visits"]
    assert [visit["role"] for visit in others] == ["backfill"]
    assert not any(visit["bySession"] for visit in visits)
    site.post(f"/break-glass/{grant}/revoke", "ops")
    assert refusal(site.get(path, "ops", None)) == (403, "break_glass_revoked")


class TestInAFolder:
    @pytest.fixture
    def runs(self, tmp_path):
        return str(tmp_path / "runs")

    @pytest.mark.parametrize(
        ("cause", "event_id", "code"),
        [
            ("my own words", "e00001", "bad_input"),
            ("gave_up", "e99999", "event_not_found"),
            ("false_alarm", "e00000", "finding_not_found"),
        ],
    )
    def test_a_bad_verdict_is_refused_and_stores_nothing(self, site, cause, event_id, code):
        assert refusal(verdict(site, cause, event_id)) == (400, code)
        assert not (site.folder / "runs/verdicts").exists()

    def test_a_verdict_needs_the_ticket_the_trail_and_the_store(self, site):
        assert refusal(verdict(site, "gave_up", "e00001", OTHER)) == (403, "out_of_scope")
        (site.folder / "runs/verdicts").touch()
        assert refusal(verdict(site, "gave_up", "e00001")) == (503, "outcome_unknown")
        assert [record["outcome"] for record in site.audit[-2:]] == ["allowed", "unknown"]
        (site.folder / "runs/verdicts").unlink()
        (site.folder / "audit.jsonl").unlink()
        (site.folder / "audit.jsonl").mkdir()
        assert refusal(verdict(site, "gave_up", "e00001")) == (503, "audit_unavailable")
        assert not (site.folder / "runs/verdicts").exists()

    def test_no_row_holds_a_word_of_the_conversation(self, site):
        verdict(site, "tool_failure", "e00002")
        rows = "".join(path.read_text() for path in site.folder.glob("runs/*/*.jsonl"))
        assert '"reason":"timeout"' in rows
        assert [word for word in ("Gateway", "88214417", USER) if word in rows] == []

    @pytest.mark.parametrize(
        ("who", "asked", "refused"),
        [
            ("ops", asking(), (403, "role_required")),
            ("engineer", asking(minutes=61), (400, "bad_input")),
            ("engineer", asking(level="redacted", minutes=1441), (400, "bad_input")),
            ("engineer", asking(level="metadata"), (400, "bad_input")),
            ("engineer", asking(level="redacted", problem=CLAIM), (400, "bad_input")),
            ("engineer", asking(user=None, session=None, problem=CLAIM), (400, "bad_input")),
            ("engineer", asking(session=None), (400, "bad_input")),
        ],
    )
    def test_raw_stays_with_engineers_for_one_session_and_an_hour(self, site, who, asked, refused):
        assert refusal(site.post("/break-glass", who, asked)) == refused

    def test_a_redacted_grant_is_never_taken_for_a_raw_one(self, site, pager):
        grant = approved(site, site.post("/break-glass", "engineer", asking(level="redacted")))
        assert site.read(f"{S}/timeline", "engineer", None, glass=grant)["level"] == "redacted"
        assert pager.pages[-1]["level"] == "redacted"
        with closing(sqlite3.connect(site.folder / "grants.db")) as stored:
            assert '"format_version":2' in "".join(stored.iterdump())  # which older code refuses

    def test_the_list_of_a_mistyped_grant_is_no_visit(self, site):
        grant = approved(site, site.post("/break-glass", "engineer", asking(session="nope")))
        site.read(f"/break-glass/{grant}/sessions", "engineer", None)
        visits = site.read(f"/audit/customers/{USER}", "auditor", None)["visits"]
        assert [visit["role"] for visit in visits] == ["backfill"]

    def test_a_problem_that_is_too_large_is_refused_with_a_range_that_fits(self, site, runs, pager):
        found = "problem/loop/find"
        older = [made_run(findings=found, hours_ago=2 + n / 100) for n in range(500)]
        write(runs, [*older, made_run(findings=found, session_id=SESSION, user=USER)])
        refused = ask(site, problem="loop:find::")
        assert (refusal(refused), pager.pages) == ((413, "problem_too_large"), [])
        since = refused.json["remedy"].split("since ")[1].split()[0]
        fitting = ask(site, problem="loop:find::", since=since).json
        assert (fitting["conversations"], fitting["problem"]["leftOut"]) == (1, 499)

    def test_a_session_id_alone_opens_nobody(self, site, runs):
        write(runs, [made_run(findings="problem/loop/find", session_id="s2", user_hash=None)])
        assert refusal(ask(site, problem="loop:find::")) == (404, "problem_not_found")

    def test_a_random_id_that_another_user_has_taken_opens_nobody(self, site, store, runs):
        store.write(numbered([user("Hi", run="of-lee")]), user="lee", session=(id_ := str(uuid4())))
        write(runs, [made_run(findings="problem/loop/find", session_id=id_, user="gone")])
        assert refusal(ask(site, problem="loop:find::")) == (404, "problem_not_found")

    def test_a_backfill_leaves_a_run_under_way_to_the_recorder(self, site, store, runs):
        write(runs, [made_run(source="recorder")])
        for session, age in (("now", 5), ("cut", 3600)):
            events = [user("Hi"), call("pay", {}, "c")]
            store.write(numbered(events, start=time.time() - age), session=session)
        ran = CliRunner().invoke(main, ["backfill", "--config", str(site.config_path)])
        assert "wrote 1 runs" in ran.output
        assert (listed(site, {"sessionId": "now"}), "left 1 runs" in ran.output) == ([], True)

    def test_a_backfill_says_when_its_key_is_not_that_of_the_rows(self, site):
        command = ["backfill", "--config", str(site.config_path)]
        assert "another key" not in CliRunner().invoke(main, command).output
        other = CliRunner(env={"ADK_INSPECT_KEY": "x" * 40}).invoke(main, command)
        assert "4 stored runs were hashed with another key" in other.output

    @pytest.mark.parametrize("hashed", [None, "0" * 32], ids=["no key", "another key"])
    def test_the_run_tells_whose_a_shared_session_id_is(self, site, store, runs, hashed):
        store.write(numbered([user("Hi", run="of-lee")]), user="lee")
        known = {"session_id": SESSION, "user_hash": hashed, "findings": "problem/loop/find"}
        write(runs, [made_run(invocation_id="of-lee", **known)])
        grant = approved(site, ask(site, problem="loop:find::"))
        opened = site.read(f"/break-glass/{grant}/sessions", "ops", None)["sessions"]
        assert opened == [{"user": "lee", "session": SESSION}]
        write(runs, [made_run(invocation_id="run-1", **known | {"findings": "problem/loop/pay"})])
        assert refusal(ask(site, problem="loop:pay::")) == (404, "problem_not_found")  # two have it

    def test_a_verdict_finds_its_run_under_another_key(self, site, store, runs):
        store.write(numbered([user("Hi", run="r9")], start=time.time() - 60), session="s9")
        write(runs, [made_run("v9", session_id="s9", invocation_id="r9", user_hash="0" * 32)])
        verdict(site, "gave_up", "e00000", S.replace(SESSION, "s9"))
        (row,) = [row for row in panel(site, "problems") if row["finding"] == "gave_up"]
        assert row["releases"] == [{"agentVersion": "v9", "users": 1, "conversations": 1}]

    def test_reading_a_whole_problem_is_not_marked_as_snooping(self, site, store):
        for n in range(20):
            store.write(numbered(refund(), start=time.time() - 60), user=f"u{n}")
        CliRunner().invoke(main, ["backfill", "--config", str(site.config_path)])
        grant = approved(site, ask(site))
        for each in site.read(f"/break-glass/{grant}/sessions", "ops", None)["sessions"]:
            path = "/apps/billing/users/{user}/sessions/{session}/timeline".format(**each)
            site.read(path, "ops", None, glass=grant)
        people = site.read("/audit/summary", "auditor", None)["people"]
        assert [person["marks"] for person in people if "ops" in person["caller"]] == [[]]


def test_a_problems_conversations_export_as_one_set_and_each_is_audited_under_its_customer(site):
    grant = approved(site, ask(site))
    before = len(site.audit)
    whole = site.read(f"/eval-sets/{grant}", "ops", None)
    assert len(whole["eval_cases"]) == 2
    assert "88214417" not in str(whole)
    read = [(r["user"], r["session"], r["level"]) for r in site.audit[before:] if r["user"]]
    assert sorted(read) == [("=kim", "k1", "redacted"), (USER, SESSION, "redacted")]

    first = site.get(f"/eval-sets/{grant}?limit=1", "ops", None)
    rest = {"limit": 1, "cursor": first.headers["X-Next-Cursor"]}
    second = site.get(f"/eval-sets/{grant}", "ops", None, query_string=rest)
    assert [*first.json["eval_cases"], *second.json["eval_cases"]] == whole["eval_cases"]
    assert "X-Next-Cursor" not in second.headers

    assert refusal(site.get(f"/eval-sets/{grant}", "engineer", None))[0] == 403
    assert refusal(site.get(f"{OTHER}/eval-case", "ops", None, glass=grant))[0] == 403


def test_a_backfill_that_cannot_be_audited_reads_nothing(store, make_site):
    store.write(refund())
    site = make_site(dashboards={"store": "runs"}, audit={"sink": "missing/audit.jsonl"})
    done = CliRunner().invoke(main, ["backfill", "--config", str(site.config_path)])
    assert (done.exit_code, "audit sink" in done.output) == (1, True)
    assert not (site.folder / "runs" / "runs").exists()
