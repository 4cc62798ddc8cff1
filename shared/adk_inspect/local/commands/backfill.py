"""`adk-inspect backfill`."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import lru_cache

import click
from pydantic import TypeAdapter, ValidationError
from tqdm import tqdm

from adk_inspect.access.decision import Decision, Scope, valid_ids
from adk_inspect.common.keys import KEY_VARIABLE
from adk_inspect.common.problems import Problem, SetupError, describe
from adk_inspect.common.roles import Level
from adk_inspect.config import Config
from adk_inspect.config.addresses import PROJECT
from adk_inspect.dashboards.backfill.sessions import read_events, session_runs
from adk_inspect.dashboards.backfill.settings import AppSettings
from adk_inspect.dashboards.backfill.storing import relabel_runs, store_runs
from adk_inspect.dashboards.queries import EPOCH, QueryRow
from adk_inspect.dashboards.reader import dashboard_settings
from adk_inspect.dashboards.selection import Selection
from adk_inspect.local.auditing import audit_command
from adk_inspect.local.options import config_option, operator_option
from adk_inspect.pipeline.backends import AUDIT
from adk_inspect.pipeline.inputs import Time
from adk_inspect.pipeline.services import Services
from adk_inspect.runs import names
from adk_inspect.runs.schema import RunRows
from adk_inspect.runs.sinks import hashing_key
from adk_inspect.stores.sessions import open_session_store

_Audit = Callable[..., None]  # takes an app, and perhaps a user and a session
_MOST_REMEMBERED = 100_000


def _time(text: str) -> datetime:
    try:
        return TypeAdapter(Time).validate_python(text)
    except ValidationError as error:
        raise ValueError(describe(error)) from None


def _table(text: str) -> str:
    if not (found := re.fullmatch(rf"`?({PROJECT})[.:](\w+)\.([\w-]+)`?", text.strip())):
        raise ValueError("must be PROJECT.DATASET.TABLE")
    return ".".join(found.groups())


def chosen_apps(config: Config, only: str | None) -> list[str]:
    if only is not None and only not in config.apps:
        raise click.UsageError(f"No app is named {only}. Choose from: {', '.join(config.apps)}.")
    return [only] if only else list(config.apps)


@click.command("backfill")
@config_option
@operator_option
@click.option("--app", "only", metavar="NAME", help="One app.  [default: every app]")
@click.option(
    "--analytics",
    type=_table,
    metavar="PROJECT.DATASET.TABLE",
    help="Read the table of ADK's BigQuery Agent Analytics plugin, and not the session store.",
)
@click.option(
    "--agent-version",
    type=names.version,
    metavar="LABEL",
    default=names.UNVERSIONED,
    show_default=True,
    help="The version of the runs. An analytics row's custom tag agent_version comes first.",
)
@click.option("--rejudge", is_flag=True, help="Also judge stored runs again, by today's rules.")
@click.option(
    "--relabel",
    metavar="OLD",
    help="Read no conversation, and give the stored runs of the version OLD the --agent-version.",
)
@click.option("--since", type=_time, metavar="TIME", help="Only runs that began then or later.")
@click.option("--until", type=_time, metavar="TIME", help="Only runs that began before then.")
def command(
    config: Config,
    caller: str,
    only: str | None,
    analytics: str | None,
    agent_version: str,
    rejudge: bool,
    relabel: str | None,
    since: datetime | None,
    until: datetime | None,
) -> None:
    """Derive run rows for agents that have no recorder. Running it again changes nothing."""
    store = dashboard_settings(config).store
    apps = chosen_apps(config, only)
    if analytics and len(apps) > 1:
        raise click.UsageError("Say with --app which app the table is for.")
    since, until = since or EPOCH, until or datetime.now(UTC)
    if since >= until:
        raise click.UsageError("--since must be earlier than --until, which is now by default.")
    if relabel is not None and (
        rejudge or analytics or agent_version in (relabel, names.UNVERSIONED)
    ):
        raise click.UsageError(
            "--relabel needs another --agent-version, and no --rejudge or --analytics."
        )
    faults: list[str] = []
    key, services = hashing_key(store), Services(config, b"", [AUDIT])
    if key is None and relabel is None:
        raise SetupError(
            f"Set {KEY_VARIABLE} to the agents' key, so that customers can be counted."
        )

    def audit(*ids: str | None) -> None:
        decision = Decision(Level.METADATA, "backfill", Scope(*ids))
        audit_command(services, caller, "derive_runs", decision)

    for app in apps:
        settings = AppSettings(config, app, agent_version, key)
        if analytics:
            runs = _from_analytics(settings, analytics, since, until, audit)
        else:
            runs = _from_sessions(config, settings, faults, audit)
        try:
            if relabel is None:
                chosen = (rows for rows in runs if since <= rows.run["started_at"] < until)
                tally = store_runs(store, app, chosen, rejudge=rejudge)
                again = f" judged {tally['rejudged']:,} again;" * rejudge
                done = (
                    f"wrote {tally['written']:,} runs;{again} {tally['known']:,} were there already"
                )
            else:
                tally = relabel_runs(store, app, Selection(since, until, relabel), agent_version)
                done = f"moved {tally['written']:,} runs from {relabel} to {agent_version}"
        except Problem as problem:  # The other apps may be readable.
            faults.append(f"{app}: {problem}")
            continue
        click.echo(f"{app}: {done}.")
        if tally["open"]:
            click.echo(f"{app}: left {tally['open']:,} runs that are under way to the recorder.")
        if tally["other_key"]:
            click.echo(
                f"Warning: {app}: {tally['other_key']:,} stored runs were hashed with another key,"
                f" so their customers may count twice. Set {KEY_VARIABLE} to the agents' key.",
                err=True,
            )
        if tally["refused"]:
            faults.append(f"{app}: the store refused {tally['refused']:,} runs. Check its schema.")
    if faults:
        raise click.ClickException("\n".join(faults))


def _from_sessions(
    config: Config, settings: AppSettings, faults: list[str], audit: _Audit
) -> Iterator[RunRows]:
    audit(app := settings.app)
    store = open_session_store(
        config.apps[app].sessions, config.limits.timeout_seconds, config.apps
    )
    try:
        refs = list(store.all_sessions(app))
    except Problem:
        raise
    except Exception as error:  # Its text may quote a conversation.
        faults.append(f"{app}: the sessions cannot be listed ({type(error).__name__}).")
        return
    failed = damaged = timeless = 0
    for ref in tqdm(refs, desc=app, unit=" sessions"):
        audit(*ref)
        try:
            session = store.session(ref)
            events = read_events(store, ref) if session else []
        except Exception:  # One session must not stop the others. It is counted below.
            failed += 1
            continue
        damaged += sum(bool(event.damage) for event in events)
        timeless += bool(events) and all(event.at is None for event in events)
        yield from session_runs(settings, ref, session and session.state, events)
    warnings = store.warnings() + [f"left out {damaged:,} unreadable events."] * bool(damaged)
    warnings += [f"left out {timeless:,} sessions whose events have no times."] * bool(timeless)
    for warning in warnings:
        click.echo(f"Warning: {app}: {warning}", err=True)
    if failed:
        faults.append(f"{app}: {failed:,} sessions could not be read. Run the backfill again.")


def _from_analytics(
    settings: AppSettings, table_id: str, since: datetime, until: datetime, audit: _Audit
) -> Iterator[RunRows]:
    try:
        from adk_inspect.dashboards.backfill.analytics import AnalyticsTable, analytics_runs
    except ImportError:
        raise SetupError('BigQuery needs the gcp extra. In a clone: pip install ".[gcp]"') from None
    audit(app := settings.app)
    table, audit_once = AnalyticsTable(table_id), lru_cache(_MOST_REMEMBERED)(audit)
    days = tqdm(table.days(since, until), desc=app, unit=" days")

    def rows() -> Iterator[QueryRow]:
        for row in (row for day in days for row in table.rows(app, day)):
            ids = valid_ids({"user": row["user_id"], "session": row["session_id"]})
            audit_once(app, ids.get("user"), ids.get("session"))
            yield row

    yield from analytics_runs(settings, rows())
