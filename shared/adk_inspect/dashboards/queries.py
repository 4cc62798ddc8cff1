"""What both engines share: the `.sql` files, and which rows count.

Each file is written once, in BigQuery's dialect. In it, a table's name stands for the rows of
`@app` from `@since` to `@until`, each exactly once however often it was written. The name of
another file stands for that file's rows. Lines between `-- with @name` and `-- end` are left out
unless that parameter has a value, so that BigQuery bills no table that is not needed.
"""

# ruff: noqa: S608  # Statements are built from the schema's constants. Values are parameters.

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any, Literal, Protocol, get_args

from adk_inspect.common.problems import Unavailable
from adk_inspect.runs.names import UNKNOWN
from adk_inspect.runs.schema import (
    FORMAT_VERSION,
    MENDS,
    RUNS,
    SCORES,
    STEPS,
    TABLES,
    VERDICTS,
    Cause,
    Outcome,
    StepKind,
    Table,
    Wait,
)

EPOCH = datetime.fromtimestamp(0, UTC)
Parameters = Mapping[str, str | int | float | bool | datetime | list[str] | None]
QueryRow = dict[str, Any]
Vocabulary = Literal["names", "codes"]
CHECKED_COLUMNS: dict[str, Vocabulary] = {
    "author": "names",
    "tool": "names",
    "previous_tool": "names",
    "repeated_tool": "names",
    "transfer_to": "names",
    "error_code": "codes",
}
"""Columns that queries group or filter by, and in which an older recorder may have left text."""
_CHOICES = {
    "outcome": get_args(Outcome),
    "kind": get_args(StepKind),
    "waited_on": get_args(Wait),
    "cause": get_args(Cause),
}
_OPTIONAL = re.compile(r" *-- with @(\w+)\n(.*?) *-- end\n", re.DOTALL)
_TABLES = {table.name: table for table in TABLES}


class Engine(Protocol):
    def query(self, name: str, parameters: Parameters) -> list[QueryRow]:
        """The rows of `sql/NAME.sql`. Parameters that it does not use are ignored."""

    def warnings(self, app: str, since: datetime, until: datetime) -> list[str]:
        """What queries of that range have to leave out, and the remedy."""


def store_failure(cause: str, remedy: str) -> Unavailable:
    return Unavailable("run_store_unavailable", cause, remedy)


@cache
def read_sql(name: str) -> str:
    return (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def given(parameters: Parameters) -> frozenset[str]:
    return frozenset(name for name, value in parameters.items() if value is not None)


def statement(name: str, rows_of: Callable[[Table], str], present: frozenset[str]) -> str:
    """A file's whole SQL. `rows_of` gives an engine's query for the rows `in_scope` of a table.

    If `@readable_names` and `@readable_codes` are `present`, a checked column keeps only those.
    """

    def expand(found: re.Match[str]) -> str:
        if (table := _TABLES.get(found[1])) is None:
            return f"(\n{statement(found[1], rows_of, present)})"
        if not ("readable_names" in present and table in (RUNS, STEPS)):
            return f"({rows_of(table)})"
        replaced = ", ".join(
            f"IF({column.name} IS NULL OR {column.name} IN UNNEST(@readable_{vocabulary}),"
            f" {column.name}, '{UNKNOWN}') AS {column.name}"
            for column in table.columns
            if (vocabulary := CHECKED_COLUMNS.get(column.name))
        )
        return f"(SELECT * REPLACE ({replaced}) FROM ({rows_of(table)}))"

    sql = _OPTIONAL.sub(lambda part: part[2] if part[1] in present else "", read_sql(name))
    return re.sub(r"(?<=FROM )`([\w-]+)`", expand, sql)


def in_scope(table: Table) -> str:
    if table is SCORES:  # A score can come long after its run, and need not name its app.
        return "(app IS NULL OR app = @app) AND scored_at >= @since"
    if table in (VERDICTS, MENDS):
        # Its event can be just outside a range that holds the start of its run.
        return (
            "app = @app AND event_at >= TIMESTAMP_SUB(@since, INTERVAL 1 HOUR)"
            " AND event_at < TIMESTAMP_ADD(@until, INTERVAL 1 HOUR)"
        )
    return f"app = @app AND {table.partition_by} >= @since AND {table.partition_by} < @until"


def valid_values(table: Table) -> str:
    """A condition, in both engines' dialects, for the rows that this release can read."""
    tests = [f"format_version = {FORMAT_VERSION}"]
    for column in table.all_columns:
        if column.name in _CHOICES:
            test = f"{column.name} IN {_CHOICES[column.name]}"
        elif column.type in ("INTEGER", "FLOAT"):
            test = f"{column.name} BETWEEN {'-1e15' if table is SCORES else 0} AND 1e15"
        elif column.type == "TIMESTAMP":
            test = f"{column.name} BETWEEN '1970-01-01' AND '9999-01-01'"
        else:
            continue
        tests.append(test if column.required else f"COALESCE({test}, TRUE)")
    return " AND ".join(tests)
