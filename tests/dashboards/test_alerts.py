import json
import random
from fractions import Fraction
from math import comb

import pytest
from click.testing import CliRunner
from werkzeug.test import Client
from werkzeug.wrappers import Request

from adk_inspect.config import load_config
from adk_inspect.config.dashboards import Alerts
from adk_inspect.dashboards.alerts import Sample, judge
from adk_inspect.dashboards.scheduled import ScheduledAlerts
from adk_inspect.dashboards.statistics import chance_of_excess
from adk_inspect.local.cli import main
from tests.dashboards.rows import DATASET, made_run, write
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


def verdicts(site):
    lines = map(json.loads, alerts(site, "--json").stdout.splitlines())
    return {(a["agentVersion"], a["previousVersion"], a["measure"]): a["verdict"] for a in lines}


def test_the_looping_release_fires(site, store):
    write(store, release("9", 250, 50, loops=1) + release("10", 200, 2, loops=14))
    assert verdicts(site) == {("10", "9", "looping"): "firing", ("10", "9", "answered"): "ok"}
    result = alerts(site, "--check")
    assert result.exit_code == 3
    assert "7.0% of 200 runs, against 0.4% of 250 in 9" in result.stdout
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
    assert (result.exit_code, "50.0% of 120 runs" in result.stdout) == (3, True)


def test_after_a_rollback_the_baseline_is_the_version_rolled_back_to(site, store):
    write(store, release("v1", 150, 200) + release("v2", 100, 100, loops=20))
    write(store, release("v1", 50, 30) + release("v3", 100, 2, loops=20))
    assert verdicts(site) == {("v3", "v1", "looping"): "firing", ("v3", "v1", "answered"): "ok"}


def test_one_version_has_nothing_to_compare(tmp_path):
    write(tmp_path / "runs", release("a", 5, 2))
    result = alerts(Site(tmp_path, {}, dashboards={"store": "runs"}), "--check")
    assert (result.exit_code, "no new version" in result.stdout) == (0, True)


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
    assert (evaluated["comparisons"], evaluated["tooFewRuns"]) == (4, 2)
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


def share_that_fire(measure, old_rate, new_rate, looks, releases=400):
    """Each release is judged again after every 50 runs, as the schedule does, against 2,000."""
    chance, fired = random.Random(1), 0

    def draw(rate, runs):
        return sum(chance.random() < rate for _ in range(runs))

    for _ in range(releases):
        old, hits = Sample(draw(old_rate, 2000), 2000), 0
        for look in range(1, looks + 1):
            hits += draw(new_rate, 50)
            if judge(measure, Sample(hits, 50 * look), old, Alerts())[0] == "firing":
                fired += 1
                break
    return fired / releases


def test_simulated_rise_from_a_few_in_a_thousand_to_seven_percent_is_caught_in_300_runs():
    assert share_that_fire("looping", 0.004, 0.07, looks=6) >= 0.99


@pytest.mark.parametrize(
    ("measure", "rate"), [("looping", 0.004), ("looping", 0.07), ("answered", 0.9)]
)
def test_simulated_equal_versions_rarely_fire_however_often_they_are_judged(measure, rate):
    assert share_that_fire(measure, rate, rate, looks=48) <= 0.02
