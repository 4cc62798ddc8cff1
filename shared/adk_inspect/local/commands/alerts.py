"""`adk-inspect alerts`."""

import json
import sys
from datetime import UTC, datetime

import click

from adk_inspect.config import Config
from adk_inspect.dashboards.alerts import compare_versions, dashboard_settings
from adk_inspect.dashboards.engine import open_engine
from adk_inspect.local.options import config_option

_FIRING_STATUS = 3  # 1 and 2 are taken by errors and by bad usage.


@click.command("alerts")
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print a JSON line for each comparison.")
@click.option("--check", is_flag=True, help="Exit with status 3 if an alert is firing.")
def command(config: Config, as_json: bool, check: bool) -> None:
    """Compare each recent version's looping and answered rates with the previous version's."""
    settings = dashboard_settings(config)
    engine, now, firing = open_engine(settings.store), datetime.now(UTC), False
    for app in config.apps:
        comparisons = list(compare_versions(engine, app, settings.alerts, now))
        if not comparisons:
            hours = settings.alerts.window_hours
            click.echo(f"{app}: no new version has run in the last {hours:g} hours.", err=as_json)
        for comparison in comparisons:
            firing |= comparison.verdict == "firing"
            line = f"{comparison.verdict.replace('_', ' ').upper():<13}{comparison}"
            click.echo(json.dumps(comparison.fields()) if as_json else line)
    for warning in engine.warnings():
        click.echo(f"Warning: {warning}", err=True)
    if check and firing:
        sys.exit(_FIRING_STATUS)
