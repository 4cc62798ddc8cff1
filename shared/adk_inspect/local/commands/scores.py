"""`adk-inspect scores`."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import BinaryIO

import click

from adk_inspect.common.keys import user_hash
from adk_inspect.config import Config
from adk_inspect.dashboards.backfill.score_files import FileScore, read_scores
from adk_inspect.dashboards.backfill.storing import store_scores, users_of_sessions
from adk_inspect.dashboards.reader import dashboard_settings
from adk_inspect.local.commands.backfill import chosen_apps
from adk_inspect.local.options import config_option
from adk_inspect.redaction.text import Masker
from adk_inspect.redaction.text.spans import Kind
from adk_inspect.runs.schema import TableRow
from adk_inspect.runs.scores import score_name, score_row
from adk_inspect.runs.sinks import hashing_key

_LARGEST_FILE = 64 * 2**20
_MOST_NAMES = 50
_MOST_FAULTS = 10


@click.command("scores")
@click.argument("file", type=click.File("rb"))
@config_option
@click.option("--app", "only", metavar="NAME", help="The app, if there are several.")
@click.option(
    "--name",
    "wanted",
    metavar="NAME",
    multiple=True,
    help="A column of scores, or the name of a file's only score. May be repeated.",
)
def command(file: BinaryIO, config: Config, only: str | None, wanted: tuple[str, ...]) -> None:
    """Import ratings or judges' scores from a CSV or JSON Lines file.

    FILE has the columns session_id, name and value. Importing it again changes nothing.
    """
    store = dashboard_settings(config).store
    app, *others = chosen_apps(config, only)
    if others:
        raise click.UsageError("Say with --app which app the scores are for.")
    found = read_scores(_text(file), wanted)
    _stop_at(found.faults or ([] if found.scores else ["The file holds no scores."]))
    latest = [*{(s.session_id, s.user_id, score_name(s.name)): s for s in found.scores}.values()]
    if not wanted:
        _stop_at(_personal_names(latest, Masker(config.redaction.patterns)))
    rows = _rows(latest, app, hashing_key(store) if any(s.user_id for s in latest) else None)
    recorded = users_of_sessions(store, app, {score.session_id for score in latest})
    strays = []
    for score, row in zip(latest, rows, strict=True):
        users = recorded.get(score.session_id, set())
        if len(users) == 1:  # The id is enough, and the agent may hash with another key than ours.
            [row["user_hash"]] = users
        elif not users or row["user_hash"] not in (None, *users):
            strays.append(score)
    store_scores(store, rows)

    click.echo(f"{app}: imported {len(rows):,} scores.")
    for name in sorted({row["name"] for row in rows}):
        values = [row["value"] for row in rows if row["name"] == name]
        click.echo(f"  {name}: {len(values):,}, with a mean of {sum(values) / len(values):g}")
    if found.blank:
        click.echo(f"Left out {found.blank:,} cells with no score.")
    if replaced := len(found.scores) - len(latest):
        click.echo(f"{replaced:,} scores gave way to a later line for the same session and name.")
    if strays:
        click.echo(
            f"Warning: {len(strays):,} scores, such as line {strays[0].line}'s, name a session with"
            " no recorded run. They will count once it has one. Check the ids, or run a backfill.",
            err=True,
        )


def _text(file: BinaryIO) -> str:
    data = file.read(_LARGEST_FILE + 1)
    if len(data) > _LARGEST_FILE:
        raise click.ClickException(f"The file is over {_LARGEST_FILE // 2**20} MiB. Split it.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise click.ClickException("The file is not UTF-8 text. Save it as CSV UTF-8.") from None


def _personal_names(scores: Sequence[FileScore], masker: Masker) -> list[str]:
    """In a survey's export, the column `name` may be the customer's. Analysts must not get it."""
    lines = {score.name: score.line for score in reversed(scores)}
    remedy = "If `name` is the customer's, remove that column. Else list the scores with --name."
    if len(lines) > _MOST_NAMES:
        return [f"The file has over {_MOST_NAMES} names of scores. {remedy}"]
    return [
        f"Line {line}: the score's name looks like personal data. {remedy}"
        for name, line in reversed(lines.items())
        if _is_personal(name, masker)
    ]


def _is_personal(name: str, masker: Masker) -> bool:
    """A name is too short to show its language, so a word that is only unknown will do."""
    return any(span.mask is not Kind.WORD for span in masker.spans("", name))


def _rows(scores: Sequence[FileScore], app: str, key: bytes | None) -> list[TableRow]:
    rows, faults, now = [], [], datetime.now(UTC)
    for score in scores:
        user = user_hash(key, app, score.user_id) if score.user_id else None
        try:
            rows.append(score_row(app, score.session_id, user, score.name, score.value, now))
        except ValueError as fault:
            faults.append(f"Line {score.line}: {fault}")
    _stop_at(faults)
    return rows


def _stop_at(faults: Sequence[str]) -> None:
    if faults:
        more = [f"And {len(faults) - _MOST_FAULTS:,} more."] * (len(faults) > _MOST_FAULTS)
        lines = ["Nothing was imported.", *faults[:_MOST_FAULTS], *more]
        raise click.ClickException("\n".join(lines))
