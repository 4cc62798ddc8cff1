"""`adk-inspect doctor`."""

import sys
from collections import Counter
from collections.abc import Iterable

import click

from adk_inspect.common.ids import check_id
from adk_inspect.common.problems import SetupError
from adk_inspect.config import Config
from adk_inspect.local.doctor.checks import Doctor, Outcome
from adk_inspect.local.doctor.site import check_site
from adk_inspect.local.options import checked, config_or_url, is_typed, operator_option
from adk_inspect.local.remote import RemoteClient
from adk_inspect.local.survey.printing import HOW_TO_READ, additions
from adk_inspect.local.survey.sample import Sampler
from adk_inspect.local.survey.survey import Survey
from adk_inspect.local.terminal import printable

_COLOURS = {"OK": "green", "WARN": "yellow", "FAIL": "red"}
_SESSIONS_OF_A_USER, _SAMPLING_SECONDS = 20, 60


@click.command("doctor")
@config_or_url
@click.option("--app", metavar="NAME", help="Check only this app's stores.")
@click.option(
    "--user",
    metavar="ID",
    callback=checked(check_id),
    help="Also print what `init --config` would, from this user's sessions alone.",
)
@operator_option
def command(site: Config | str, app: str | None, user: str | None, caller: str) -> None:
    """Check everything that the configuration names, or a deployed site, and say what to fix.

    The exit status is 1 if a check fails. With --user, the report goes to standard error, and
    standard output is TOML.
    """
    if isinstance(site, str):
        if any(map(is_typed, ("app", "user", "caller"))):
            raise click.UsageError("--app, --user and --as go with --config, not with --url.")
        sys.exit(_report(check_site(RemoteClient(site)), to_stderr=False))
    config = site
    if user and app is None and len(config.apps) == 1:
        (app,) = config.apps
    if (user or app is not None) and app not in config.apps:
        raise click.UsageError(f"Give --app one of the configured apps: {', '.join(config.apps)}.")

    failed = _report(Doctor(config, caller, app).outcomes(), to_stderr=bool(user))
    if app and user:
        click.echo(_suggested(config, app, user, caller).encode())
    sys.exit(failed)


def _report(outcomes: Iterable[Outcome], *, to_stderr: bool) -> bool:
    """Prints each outcome as it comes, and tells whether any check failed."""
    counts: Counter[str] = Counter()
    for verdict, subject, notes in outcomes:
        counts[verdict] += 1
        heading = click.style(f"{verdict:<6}", fg=_COLOURS[verdict]) + printable(subject)
        indented = (" " * 6 + printable(" ".join(note.split())) for note in notes)
        click.echo("\n".join([heading, *indented]), err=to_stderr)
    totals = f"\n{counts['OK']} passed, {counts['WARN']} with warnings, {counts['FAIL']} failed."
    click.echo(totals, err=to_stderr)
    return bool(counts["FAIL"])


def _suggested(config: Config, app: str, user: str, caller: str) -> str:
    survey, sampler = Survey(config), Sampler(config, app, caller, "doctor")
    for session in sampler.sessions(seconds=_SAMPLING_SECONDS, most=_SESSIONS_OF_A_USER, user=user):
        survey.add(session)
    if not survey.sessions:
        raise SetupError(f"That user has no session in {app}. Check the id and its letter case.")
    return "\n".join([HOW_TO_READ, *additions(app, config.apps[app], survey)])
