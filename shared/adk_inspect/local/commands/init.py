"""`adk-inspect init`."""

from pathlib import Path

import click

from adk_inspect.common.ids import check_id
from adk_inspect.common.problems import SetupError
from adk_inspect.config import Config, load_config, parse_config
from adk_inspect.config.addresses import scheme, without_password
from adk_inspect.conversations.sessions import SESSIONS
from adk_inspect.local.discovery import (
    TIMEOUT_SECONDS,
    AgentData,
    as_found,
    own_audit_trail,
    stores_beside,
)
from adk_inspect.local.doctor.explain import explain
from adk_inspect.local.options import checked, operator_option
from adk_inspect.local.survey.printing import HOW_TO_READ, additions, new_app, quoted
from adk_inspect.local.survey.sample import USUAL_SESSIONS, Sampler
from adk_inspect.local.survey.survey import Survey
from adk_inspect.pipeline.services import open_backend

_SECONDS_PER_SESSION = 0.5  # what a slow store may take on average before its sample is cut
_OPENING = """\
# A configuration for adk-inspect. docs/configuration.md describes every key.
# Check it with: adk-inspect doctor --config FILE
format_version = 1
"""
_ENDING = """
# Every read is recorded here first, as those that made this file were.
[audit]
sink = {sink}  # deployed: "logging://PROJECT"

# Put your own people here, as user:EMAIL or group:EMAIL.
[roles]
ops = ["user:ops@example.com"]  # see what happened, without the text
auditor = ["user:auditor@example.com"]  # see who read what

# Support reads a customer's conversations while a ticket is open; see docs/tickets.md.
# support = ["user:support@example.com"]
# [tickets]
# source = "tickets.json"  # or Zendesk, Jira or a service of your own"""


@click.command("init")
@click.argument("store", required=False)
@click.option(
    "--config",
    "present",
    metavar="FILE",
    callback=checked(load_config),
    help="Print only what this configuration lacks. STORE may then be left out.",
)
@click.option(
    "--app",
    metavar="NAME",
    callback=checked(check_id),
    help="Only this app. Needed for a store that cannot list its apps, such as Agent Engine.",
)
@click.option(
    "--sessions",
    "most",
    type=click.IntRange(1, 10_000),
    default=USUAL_SESSIONS,
    show_default=True,
    help="How many sessions of each app to read.",
)
@operator_option
def command(
    store: str | None, present: Config | None, app: str | None, most: int, caller: str
) -> None:
    """Print a configuration, with allow-lists from a sample of an agent's sessions.

    STORE is written as in the setting `sessions`, or is a path that `open` takes. No stored value
    is printed, and each read is audited.
    """
    if store:
        stores = _apps_in(store, app, present)
    elif present:
        stores = {name: {"sessions": its.sessions} for name, its in present.apps.items()}
    else:
        raise click.UsageError("Give a STORE, such as sqlite:///sessions.db, or --config FILE.")
    if app is not None:
        if app not in stores:
            raise click.UsageError(f"Give --app one of these apps: {', '.join(stores)}.")
        stores = {app: stores[app]}

    config = _reading(stores, present)
    lines = [HOW_TO_READ] if present else [_OPENING, HOW_TO_READ]
    for name, settings in stores.items():
        survey, sampler = Survey(config), Sampler(config, name, caller, "init")
        for session in sampler.sessions(seconds=30 + most * _SECONDS_PER_SESSION, most=most):
            survey.add(session)
        if present and name in present.apps:
            lines += additions(name, present.apps[name], survey)
        else:
            lines += new_app(name, _without_secrets(settings), survey)
    if not present:
        lines.append(_ENDING.format(sink=quoted(config.audit.sink)))
    click.echo("\n".join(lines).encode())  # TOML is UTF-8, whatever the terminal's encoding


def _apps_in(store: str, app: str | None, present: Config | None) -> dict[str, dict[str, str]]:
    """Each app of the store, with its store settings as they are to be printed."""
    config = _reading({"STORE": {"sessions": store}}, present)
    where = config.apps["STORE"].sessions
    if scheme(where) == "file":
        data = AgentData(Path(where))
        apps = data.apps()
        for fault in data.faults:
            click.echo(f"Left out {fault}", err=True)
        return apps
    try:
        names = open_backend(SESSIONS, where, config).apps() or ([app] if app else [])
    except Exception as error:
        raise SetupError(f"STORE cannot be read. {explain(error, config)}") from None
    if not names:
        raise SetupError(
            "STORE holds no sessions yet, or cannot list its apps. Name the app with --app."
        )
    return dict.fromkeys(names, stores_beside(where))


def _reading(stores: dict[str, dict[str, str]], present: Config | None) -> Config:
    """The configuration under which those stores are read: the present one's rules, if any."""
    sections = {
        "audit": {"sink": own_audit_trail()},
        "limits": {"timeout_seconds": TIMEOUT_SECONDS},
    }
    config = parse_config({"apps": as_found(stores), **sections}, Path.cwd())
    if present is None:
        return config
    apps = {
        name: present.apps.get(name, found).model_copy(update={"sessions": found.sessions})
        for name, found in config.apps.items()
    }
    return present.model_copy(update={"apps": apps})


def _without_secrets(settings: dict[str, str]) -> dict[str, str]:
    sessions = without_password(settings["sessions"])
    if sessions != settings["sessions"]:
        click.echo(
            "The URL's password is left out. See docs/stores.md for where it goes.", err=True
        )
    return settings | {"sessions": sessions}
