import json
import random
from collections import Counter
from datetime import timedelta
from fractions import Fraction
from math import comb

import pytest
from click.testing import CliRunner
from werkzeug.test import Client
from werkzeug.wrappers import Request

from adk_inspect.config import load_config
from adk_inspect.config.dashboards import Alerts
from adk_inspect.dashboards.comparisons import judge
from adk_inspect.dashboards.scheduled import ScheduledAlerts
from adk_inspect.dashboards.statistics import Sample, chance_of_excess, chance_of_lower_mean
from adk_inspect.local.cli import main
from adk_inspect.views.dashboards import MEASURES
from tests.dashboards.asking import listed, panel
from tests.dashboards.rows import DATASET, NOW, made_run, write
from tests.support.site import Site


def release(version, runs, hours_ago, loops=0, errors=0):
    return [
        made_run(
            version,
            *["lookup_invoice"] * (3 if number < loops else 0),
            hours_ago=hours_ago,
            end="SAFETY" if number < errors else "answer",
        )
        for number in range(runs)
    ]


def alerts(site, *flags):
    return CliRunner().invoke(main, ["alerts", "--config", str(site.config_path), *flags])


def verdicts(site, measures=("looping", "answered")):
    lines = map(json.loads, alerts(site, "--json").stdout.splitlines())
    return {
        (line["agentVersion"], line["previousVersion"], line["measure"]): line["verdict"]
        for line in lines
        if line["measure"] in measures
    }


def firing(site):
    found = verdicts(site, MEASURES)
    return {comparison for comparison in found if found[comparison] == "firing"}


def refunds(version, runs, hours_ago, failures=0):
    """A refund that fails is a problem, and gets one star."""
    problem = "problem/answered_after_tool_error/refund"
    return [
        made_run(version, "refund!DOWN", hours_ago=hours_ago, findings=problem).scored(1)
        if number < failures
        else made_run(version, "refund", hours_ago=hours_ago).scored(4 + number % 2)
        for number in range(runs)
    ]


@pytest.fixture
def folder_site(tmp_path):
    return Site(tmp_path, {}, dashboards={"store": "runs"})


def test_a_stricter_rule_is_not_taken_for_a_worse_release(site, store):
    before, after = refunds("9", 150, 50), refunds("10", 150, 2, failures=60)
    for run in after:
        run.scores.clear()
        for row in (run.run, *run.steps):
            row["rules"] = "2-stricter"
    write(store, before + after)
    assert firing(site) == set()
    assert "Other rules judged 9, so they are not compared" in alerts(site).stdout


def test_the_looping_release_fires(site, store):
    write(store, release("9", 250, 50, loops=1) + release("10", 200, 2, loops=14))
    assert verdicts(site) == {("10", "9", "looping"): "firing", ("10", "9", "answered"): "ok"}
    result = alerts(site, "--check")
    assert result.exit_code == 3
    assert "7.0% of 200 customers, against 0.4% of 250 in 9" in result.stdout
    assert "lookup_invoice" in result.stdout


@pytest.mark.parametrize(
    ("old", "new", "looping", "answered"),
    [
        ({"runs": 200}, {"runs": 200, "errors": 30}, "ok", "firing"),
        ({"runs": 200, "loops": 30, "errors": 30}, {"runs": 200}, "ok", "ok"),
        ({"runs": 200}, {"runs": 20, "loops": 20}, "too_few_runs", "too_few_runs"),
    ],
)
def test_only_a_change_for_the_worse_with_enough_runs_fires(tmp_path, old, new, looping, answered):
    site = Site(tmp_path, {}, dashboards={"store": "runs"})
    trial = release("trial", 3, 40)  # too small to be anybody's baseline
    write(tmp_path / "runs", release("a", hours_ago=50, **old) + trial)
    write(tmp_path / "runs", release("b", hours_ago=2, **new))
    assert verdicts(site) == {("b", "a", "looping"): looping, ("b", "a", "answered"): answered}


def test_a_quiet_agent_is_judged_on_all_of_the_releases_runs(tmp_path):
    write(tmp_path / "runs", release("a", 200, 400, loops=1))
    for day in range(4):
        write(tmp_path / "runs", release("b", 30, 2 + 24 * day, loops=15))
    result = alerts(Site(tmp_path, {}, dashboards={"store": "runs"}), "--check")
    assert (result.exit_code, "50.0% of 120 customers" in result.stdout) == (3, True)


def test_after_a_rollback_the_baseline_is_the_version_rolled_back_to(site, store):
    write(store, release("v1", 150, 200) + release("v2", 100, 100, loops=20))
    write(store, release("v1", 50, 30) + release("v3", 100, 2, loops=20))
    assert verdicts(site) == {("v3", "v1", "looping"): "firing", ("v3", "v1", "answered"): "ok"}


def test_a_first_release_has_no_baseline(folder_site, tmp_path):
    assert "nothing has run in the last 24 hours" in alerts(folder_site).stdout
    write(tmp_path / "runs", refunds("a", 38, 2, failures=22))
    result = alerts(folder_site, "--check")
    assert result.exit_code == 0
    assert (
        "refund failed for 57.9% of 38 customers who needed it, with no baseline" in result.stdout
    )
    assert set(verdicts(folder_site, MEASURES).values()) == {"no_baseline"}


def test_a_release_that_answers_every_time_and_fails_its_customers_fires(site, store):
    write(store, refunds("a", 110, 50, failures=2) + refunds("b", 100, 2, failures=30))
    assert firing(site) == {("b", "a", m) for m in ("problems", "tool_failures", "scores")}
    assert "csat averaged 3.45 among 100 customers, against 4.44 of 110" in alerts(site).stdout
    worse = [row for row in panel(site, "changes") if row["looksWorse"]]
    assert [len(listed(site, row["runsQuery"])) for row in worse] == [30, 30, 30]


def test_a_tool_that_begins_to_fail_with_no_new_release_fires(folder_site, tmp_path):
    write(tmp_path / "runs", refunds("b", 120, 100, failures=2) + refunds("b", 38, 2, failures=22))
    assert firing(folder_site) == {("b", "b", "tool_drift")}
    write(tmp_path / "runs", refunds("a", 120, 200))
    assert ("b", "a", "tool_failures") not in verdicts(folder_site, MEASURES)


@pytest.mark.parametrize(("at_first", "fires"), [(2, {("a", "a", "tool_drift")}), (30, set())])
def test_a_tool_that_begins_to_fail_on_the_first_day_fires(folder_site, tmp_path, at_first, fires):
    runs = refunds("a", 60, 5, failures=at_first) + refunds("a", 60, 1, failures=30)
    write(tmp_path / "runs", runs)
    assert firing(folder_site) == fires


def test_one_runs_retries_are_no_outage(folder_site, tmp_path):
    retries = made_run("a", *["refund!DOWN"] * 60)
    write(tmp_path / "runs", [*refunds("a", 120, 100), *refunds("a", 38, 2), retries])
    assert verdicts(folder_site, ["tool_drift"]) == {("a", "a", "tool_drift"): "ok"}


def test_one_customer_who_loops_all_day_fires_nothing(folder_site, tmp_path):
    problem = "problem/loop/refund"
    loops = [
        made_run("b", *["refund!DOWN"] * 3, user="jo", hours_ago=n / 4 + 1, findings=problem)
        for n in range(80)
    ]
    write(tmp_path / "runs", refunds("a", 200, 50) + refunds("b", 150, 2) + loops)
    assert firing(folder_site) == set()


@pytest.mark.parametrize("version", ["a", "b"], ids=["with no release", "with a release"])
def test_a_new_problem_that_spreads_fires_though_problems_do_not_rise(
    folder_site, tmp_path, version
):
    def runs(version, hours_ago, problem):
        found = [f"problem/claim_without_action/{problem}"] * 25 + [""] * 175
        return [made_run(version, hours_ago=hours_ago, findings=each) for each in found]

    write(tmp_path / "runs", runs("a", 100, "cancel") + runs(version, 2, "refund"))
    assert firing(folder_site) == {(version, "a", "new_problem")}
    assert "claim_without_action in refund is new, and touched 12.5%" in alerts(folder_site).stdout


def test_upgrading_the_recorder_fires_nothing(folder_site, tmp_path):
    """The old one took these failures for successes, and judged no conversation."""
    unnoticed = [run.as_released() for run in refunds("a", 150, 50)]
    write(tmp_path / "runs", unnoticed + refunds("b", 150, 2, failures=60))
    assert verdicts(folder_site, ["problems", "tool_failures", "answered"]) == {
        ("b", "a", "problems"): "no_baseline",
        ("b", "a", "tool_failures"): "no_baseline",
        ("b", "a", "answered"): "ok",
    }
    assert firing(folder_site) == set()


@pytest.mark.parametrize(("old_loops", "new_loops"), [(0, 30), (30, 0)])
def test_side_by_side_releases_keep_their_order_in_any_range(
    folder_site, tmp_path, old_loops, new_loops
):
    """In the last six hours, the newer one happens to have run first."""
    write(tmp_path / "runs", release("old", 1, 24 * 50) + release("new", 1, 24 * 40))
    write(tmp_path / "runs", release("new", 120, 4, new_loops) + release("old", 120, 3, old_loops))
    recently = {"since": (NOW - timedelta(hours=6)).isoformat()}
    for name in ("outcomes", "conversations", "time", "tokens"):
        assert panel(folder_site, name, "agentVersion", **recently) == [("new",), ("old",)]
    [(first_run,), _] = panel(folder_site, "outcomes", "firstRunAt", **recently)
    assert first_run == (NOW - timedelta(days=40)).strftime("%Y-%m-%dT%H:%M:%SZ")
    rows = panel(folder_site, "changes", **recently)
    on_page = {
        (r["agentVersion"], r["previousVersion"], r["measure"]) for r in rows if r["looksWorse"]
    }
    assert on_page == firing(folder_site) == ({("new", "old", "looping")} if new_loops else set())


def test_the_command_needs_a_store(tmp_path):
    result = alerts(Site(tmp_path, {}))
    assert (result.exit_code, "[dashboards]" in result.stderr) == (1, True)


def test_the_function_logs_what_monitoring_matches(tmp_path, bigquery, capsys):
    write(DATASET, release("a", 250, 50, loops=1) + release("b", 200, 2, loops=14))
    write(DATASET, release("c", 3, 1))
    config = load_config(Site(tmp_path, {}, dashboards={"store": DATASET}).config_path)
    function = Client(Request.application(ScheduledAlerts(config)))

    def logged():
        return [json.loads(line) for line in capsys.readouterr().err.splitlines()]

    assert (function.get().status_code, function.post().status_code) == (405, 204)
    firing, evaluated = logged()
    assert (firing["event"], firing["agentVersion"]) == ("behaviour_alert", "b")
    assert (evaluated["event"], evaluated["firing"]) == ("alerts_evaluated", 1)
    assert (evaluated["comparisons"], evaluated["tooFewRuns"]) == (6, 3)
    bigquery.refusal = (403, "accessDenied")
    assert function.post().status_code == 503
    assert [entry["event"] for entry in logged()] == ["alerts_failed"]


@pytest.mark.parametrize("table", [(14, 200, 1, 250), (0, 5, 3, 9), (50, 90, 70, 99), (4, 4, 0, 4)])
def test_fishers_test_agrees_with_exact_arithmetic(table):
    hits, total, other_hits, other_total = table
    both = hits + other_hits
    ways = sum(comb(total, n) * comb(other_total, both - n) for n in range(hits, both + 1))
    exact = Fraction(ways, comb(total + other_total, both))
    assert chance_of_excess(*table) == pytest.approx(float(exact))


def drawn(chance, size, weights):
    """A sample of values, which `weights` maps to their likelihood."""
    counts = Counter(chance.choices(list(weights), list(weights.values()), k=size)).items()
    return Sample(size, *(sum(n * value**power for value, n in counts) for power in (1, 2, 3)))


def rate(share):
    return {1: share, 0: 1 - share}


def share_that_fire(watched, looks, releases=400):
    """Each release is judged again after every 50 runs, as the schedule does, against 2,000.

    `watched` lists a measure, its observations in 50 runs, and their weights before and after.
    """
    chance, subjects, settings = random.Random(1), Counter(m for m, *_ in watched), Alerts()

    def fires(measure, size, before, after):
        old, new = drawn(chance, 40 * size, before), Sample()
        for look in range(1, looks + 1):
            new += drawn(chance, size, after)
            found = judge(measure, new, old, settings, runs=50 * look, subjects=subjects[measure])
            if found.verdict == "firing":
                return True
        return False

    return sum(any(fires(*one) for one in watched) for _ in range(releases)) / releases


STARS = {5: 0.7, 4: 0.2, 3: 0.04, 2: 0.02, 1: 0.04}


@pytest.mark.parametrize(
    "watched",
    [
        ("looping", 50, rate(0.004), rate(0.07)),
        ("problems", 25, rate(0.05), rate(0.25)),
        ("tool_failures", 10, rate(0.02), rate(0.3)),
        ("scores", 10, STARS, {5: 0.3, 4: 0.2, 3: 0.2, 2: 0.1, 1: 0.2}),
    ],
    ids=lambda watched: watched[0],
)
def test_simulated_worse_releases_are_caught_in_300_runs(watched):
    assert share_that_fire([watched], looks=6) >= 0.99


def test_simulated_equal_versions_rarely_fire_on_any_measure_however_often_they_are_judged():
    tools = [(30, 0.01), (10, 0.1), (5, 0.4), (2, 0.05)]
    watched = [
        ("looping", 50, rate(0.07)),
        ("answered", 50, rate(0.9)),
        ("problems", 20, rate(0.3)),
        ("new_problem", 50, rate(0.001)),
        *((m, size, rate(share)) for m in ("tool_failures", "tool_drift") for size, share in tools),
        ("scores", 5, STARS),
        ("scores", 2, rate(0.97)),
    ]
    assert share_that_fire([(*one, one[-1]) for one in watched], looks=48) <= 0.02


def test_the_chance_of_a_lower_mean_is_near_the_exact_one_for_skewed_ratings():
    new, old = Sample(20, 16, 16, 16), Sample(2000, 1940, 1940, 1940)
    exact = chance_of_excess(4, 20, 60, 2000)
    assert exact / 2 < chance_of_lower_mean(new, old) < exact * 2
    assert chance_of_lower_mean(Sample(30, 150, 750, 3750), Sample(30, 150, 750, 3750)) == 1
