"""`adk-inspect alerts`."""

import json
import sys
from datetime import UTC, datetime

import click

from adk_inspect.config import Config
from adk_inspect.dashboards.alerts import compare_releases, periods_of
from adk_inspect.dashboards.reader import RunStore
from adk_inspect.local.options import config_option

_FIRING_STATUS = 3  # 1 and 2 are taken by errors and by bad usage.


@click.command("alerts")
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print a JSON line for each comparison.")
@click.option("--check", is_flag=True, help="Exit with status 3 if an alert is firing.")
def command(config: Config, as_json: bool, check: bool) -> None:
    """Say whether a release is worse than the one before it, or a tool has begun to fail."""
    store, now, firing = RunStore(config), datetime.now(UTC), False
    warnings: list[str] = []
    for app in config.apps:
        runs = store.of_app(app)
        comparisons = compare_releases(runs, now)
        warnings += runs.warnings(periods_of(runs.settings.alerts, now, None)[1])
        if not comparisons:
            hours = runs.settings.alerts.window_hours
            click.echo(f"{app}: nothing has run in the last {hours:g} hours.", err=as_json)
        for comparison in comparisons:
            verdict, fields = comparison.judgement.verdict, comparison.fields(app)
            firing |= verdict == "firing"
            line = f"{verdict.replace('_', ' ').upper():<13}{fields['message']}"
            click.echo(json.dumps(fields) if as_json else line)
    for warning in dict.fromkeys(warnings):
        click.echo(f"Warning: {warning}", err=True)
    if check and firing:
        sys.exit(_FIRING_STATUS)
