"""`adk-inspect review`."""

import sys
from collections.abc import Iterator
from datetime import datetime

import click

from adk_inspect.audit import open_audit_trail
from adk_inspect.audit.acts import Acts
from adk_inspect.audit.figures import FIGURES
from adk_inspect.audit.review import Review, review_access
from adk_inspect.audit.scan import TrailScan
from adk_inspect.common.logs import kind_of
from adk_inspect.common.problems import Problem
from adk_inspect.config import Config
from adk_inspect.local.options import config_option
from adk_inspect.pipeline.inputs import parse_time

_MARKED_STATUS, _DOUBT_STATUS = 3, 4  # 1 and 2 are taken by errors and by bad usage.


@click.command("review")
@config_option
@click.option("--since", type=parse_time, metavar="TIME", help="[default: 7 days before --until]")
@click.option("--until", type=parse_time, metavar="TIME", help="Exclusive.  [default: now]")
@click.option("--json", "as_json", is_flag=True, help="Print what /audit/summary answers.")
def command(config: Config, since: datetime | None, until: datetime | None, as_json: bool) -> None:
    """Show who read how much, and mark who stands far outside their colleagues or their past.

    It reads the audit trail with your own credentials, and needs nothing else. The exit status is
    3 if somebody is marked, and otherwise 4 if some of the trail's entries could not be read.
    """
    trail = open_audit_trail(config.audit, config.limits.timeout_seconds)
    try:
        review = review_access(
            Acts(TrailScan(lambda work: work(trail))), config.audit.review, since, until
        )
    except Problem:
        raise
    except Exception as error:
        raise click.ClickException(
            f"The audit trail could not be read ({kind_of(error)})."
            " Check audit.sink and audit.view, and that you may read them."
        ) from None
    click.echo(review.model_dump_json(indent=2) if as_json else "\n".join(_lines(review)))
    if review.marked:
        sys.exit(_MARKED_STATUS)
    if review.coverage.unreadable:
        sys.exit(_DOUBT_STATUS)


def _lines(review: Review) -> Iterator[str]:
    yield f"Access from {review.since:%Y-%m-%d %H:%M} to {review.until:%Y-%m-%d %H:%M} UTC\n"
    # A trail is a file that others could have written, so its text must not steer the terminal.
    names = [person.caller.encode("unicode_escape").decode() for person in review.people]
    width = max(map(len, ["person", *names]))
    yield "  ".join(["person".ljust(width), *FIGURES])
    for name, person in zip(names, review.people, strict=True):
        figures = person.model_dump()
        yield "  ".join([name.ljust(width), *(f"{figures[f]:>{len(f)},}" for f in FIGURES)])
        for mark in person.marks:
            yield f"  MARKED  {mark.reason} (from {mark.since:%Y-%m-%d %H:%M} UTC)"
    yield f"\nMarked: {len(review.marked):,} of {len(review.people):,}."
    if review.not_signed_in:
        yield f"Refusals of callers who were not signed in: {review.not_signed_in:,}."
    if review.coverage.unreadable:
        yield f"Entries that could not be read: {review.coverage.unreadable:,}."
