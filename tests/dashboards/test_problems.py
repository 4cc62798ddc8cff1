"""The panel of problems, from made-up rows."""

from datetime import timedelta

import pytest
from click.testing import CliRunner

from adk_inspect.local.cli import main
from adk_inspect.runs.reasons import failure_message, reason_columns
from tests.dashboards.asking import A, answer, listed, panel
from tests.dashboards.rows import NOW, made_run, write
from tests.support.site import Site, refusal

CLAIM = "problem/claim_without_action/refund"


def release(version, hours_ago, touched, runs=150, findings=CLAIM, **columns):
    return [
        made_run(version, hours_ago=hours_ago, findings=findings * (n < touched), **columns)
        for n in range(runs)
    ]


def test_problems_are_ranked_by_customers_and_open_their_runs(site, store):
    loops = [made_run("v1", user="jo", findings="problem/loop/find") for _ in range(9)]
    claims = [
        made_run(v, findings=f"{CLAIM} notice/declined/pay", hours_ago=h)
        for v, h in [("v1", 50), ("v2", 2), ("v2", 1)]
    ]
    down = [made_run("v1", "pay!DOWN", "pay!DOWN"), made_run("v1", "pay!DOWN", parent_run_id="p")]
    write(store, [*loops, *claims, *down, made_run("v1", findings="check/claim_without_action/")])
    rows = panel(site, "problems")
    assert [
        (r["finding"], r["tool"], r["reason"], r["users"], r["conversations"]) for r in rows
    ] == [
        ("claim_without_action", "refund", None, 3, 3),
        ("tool_failed", "pay", "other", 2, 2),
        ("loop", "find", None, 1, 9),
    ]
    assert [(r["agentVersion"], r["users"]) for r in rows[0]["releases"]] == [("v2", 2), ("v1", 1)]
    assert sum(period["users"] for period in rows[0]["trend"]) == 3
    assert rows[0]["firstSeen"] == f"{NOW - timedelta(hours=50):%Y-%m-%dT%H:%M:%SZ}"
    for row, runs in zip(rows, (claims, down, loops), strict=True):
        assert set(listed(site, row["runsQuery"])) == {run.run_id for run in runs}
    assert panel(site, "problems", "users", version="v2") == [(2,)]
    assert refusal(site.get(f"{A}/runs?problem=nonsense", "analyst", None)) == (400, "bad_input")


@pytest.mark.parametrize(
    ("touched", "standing"),
    [
        ([0, 30], ("new", "v1")),
        ([0, 1], ("new", "v1")),
        ([2, 40], ("regressed", "v1")),
        ([40, 0, 40], ("regressed", "v2")),
        ([54, 13], ("fixed", "v1")),
        ([40, 0, 0], ("fixed", "v1")),
        ([54, 13, 26, 40, 54], ("ongoing", "v2")),
        ([30, 33], ("ongoing", None)),
        ([0, 30, 30], ("ongoing", "v1")),
        ([140, 100], ("ongoing", "v1")),
        ([30], ("ongoing", None)),
        ([2, 0], ("too_few_runs", None)),
    ],
)
def test_a_status_follows_from_the_releases(tmp_path, touched, standing):
    for n, count in enumerate(touched):
        write(tmp_path / "runs", release(f"v{n}", 100 - 30 * n, count))
    site = Site(tmp_path, {}, dashboards={"store": "runs"})
    assert panel(site, "problems", "status", "statusRelease") == [standing]


@pytest.mark.parametrize(
    ("older", "undone", "standing"), [(45, 0, ("regressed", "v1")), (0, 45, ("fixed", "v1"))]
)
def test_after_a_rollback_the_status_follows_the_release_that_serves(
    tmp_path, older, undone, standing
):
    runs = release("v1", 120, older) + release("v2", 80, undone) + release("v1", 2, older)
    write(tmp_path / "runs", runs)
    site = Site(tmp_path, {}, dashboards={"store": "runs"})
    assert panel(site, "problems", "status", "statusRelease") == [standing]


def test_a_new_problem_fires_only_while_it_goes_on(tmp_path):
    def firing(latest):
        write(tmp_path / "runs", latest)
        command = ["alerts", "--config", str(site.config_path)]
        return "is new" in CliRunner().invoke(main, command).output

    site = Site(tmp_path, {}, dashboards={"store": "runs"})
    assert not firing(release("v1", 150, 0) + release("v2", 100, 150) + release("v2", 2, 0))
    assert firing(release("v2", 1, 30))


@pytest.mark.parametrize("newest", [{"runs": 10}, {"rules": "2-other"}])
def test_few_runs_or_other_rules_fix_nothing(tmp_path, newest):
    write(tmp_path / "runs", release("v1", 100, 50) + release("v2", 2, 0, **newest))
    site = Site(tmp_path, {}, dashboards={"store": "runs"})
    assert panel(site, "problems", "status") == [("too_few_runs",)]


def test_names_that_may_not_be_shown_are_one_problem_and_cannot_be_guessed(site, store):
    write(store, [made_run(findings=f"problem/loop/order_{n}8214417") for n in (8, 9)])
    assert panel(site, "problems", "id", "users") == [("loop:[unknown]::", 2)]
    assert len(listed(site, {"problem": "loop:[unknown]::"})) == 2
    assert listed(site, {"problem": "loop:order_88214417::"}) == []


def test_rows_of_the_first_release_have_failures_without_a_reason(site, store):
    write(store, [made_run("v1", "pay!DOWN").as_released()])
    assert panel(site, "problems", "id", "reason") == [("tool_failed:pay::", None)]


def test_rows_that_cannot_be_read_are_told_of(site, store):
    write(store, [made_run(), made_run(outcome="of_tomorrow")])
    (warning,) = answer(site, "panels/problems")["warnings"]
    assert "left out 1" in warning


def test_a_release_with_two_models_has_a_total_cost(store, tmp_path):
    write(store, [made_run("v1", model="a"), made_run("v1", model="b"), made_run("v0", model="c")])
    prices = {name: {"input": 1000, "output": 0} for name in "ab"}
    site = Site(tmp_path, {}, dashboards={"store": store, "prices": prices})
    assert sorted(panel(site, "tokens", "model", "releaseCost")) == [
        ("a", 2),
        ("b", 2),
        ("c", None),
    ]


def test_tool_calls_keep_the_order_of_releases_in_a_short_range(site, store):
    write(store, [made_run("old", hours_ago=99), made_run("new", hours_ago=3), made_run("old")])
    since = (NOW - timedelta(hours=6)).isoformat()
    assert panel(site, "tool-calls", "agentVersion", since=since) == [("new",), ("old",)]


def test_an_analyst_sees_no_session_id_that_holds_an_address(site, store):
    write(store, [made_run(session_id="jo@example.com-1").scored(1)])
    shown = [answer(site, path) for path in ("runs", "panels/scores")]
    assert (shown[0]["runs"][0]["sessionId"][:3], "jo@" in str(shown)) == ("id-", False)


def reason(response, arguments=None):
    return tuple(reason_columns(failure_message(response), arguments, b"key").values())


@pytest.mark.parametrize(
    ("response", "word"),
    [
        ({"error": "Gateway timed out"}, "timeout"),
        ({"result": "Error: HTTP 503"}, "unavailable"),
        ({"error": {"code": 503, "message": "Try later"}}, "unavailable"),
        ({"error": "No such invoice.", "error_code": "NOT_FOUND"}, "not_found"),
        ({"error": "Payment gateway unavailable"}, "unavailable"),
        ({"error": "Could not find order 12345"}, "not_found"),
        ({"error": "Seat disconnected from plan"}, "other"),
        ({"status": "declined"}, "refused"),
        ({"error": "Too many requests"}, "rate_limited"),
        ({"error": "Order 503 is not delivered yet"}, "other"),
    ],
)
def test_a_reason_is_a_fixed_word(response, word):
    assert reason(response)[0] == word


@pytest.mark.parametrize("said", ["Error {}", "HTTP {}: try later", "{}", "Failed (code {})"])
def test_an_errors_own_number_is_no_value(said):
    assert reason({"error": said.format(500)}) != reason({"error": said.format(503)})


def test_messages_that_differ_only_in_their_values_have_one_hash():
    said = "Error: order {} for {} is not delivered yet"
    values = [("#W1234567", "Maria Lopez"), ("88", "jo@example.com"), ("'ab-c'", "vexlorn")]
    same = {reason({"error": said.format(*each)}) for each in values}
    same.add(reason({"error": said.format("lamp", "will")}, {"order": "lamp", "who": ["Will"]}))
    assert len(same) == 1
    assert same != {reason({"error": "Error: order 88 for Maria is already returned"})}
    assert reason_columns(said, None, None)["reason_hash"] is None


@pytest.mark.parametrize("said", ["Refund failed: ${} is over the limit", "Error: {}.50 is owed"])
def test_an_amount_is_no_status_code(said):
    assert len({reason({"error": said.format(amount)}) for amount in (500, 429, 404, 120)}) == 1


@pytest.mark.parametrize(
    ("one", "same", "other"),
    [
        ("Card Expired", "Card expired", "Card Stolen"),
        ("订单12345尚未送达", "订单67890尚未送达", "订单12345已经退款"),
    ],
)
def test_capitals_and_scripts_do_not_make_different_messages_one(one, same, other):
    assert reason({"error": one}) == reason({"error": same}) != reason({"error": other})
