"""The local engine: sqlglot translates each query, and DuckDB runs it on the folder's index."""

from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import duckdb
import sqlglot
from sqlglot import exp

from adk_inspect.dashboards.index import Index
from adk_inspect.dashboards.queries import (
    Parameters,
    QueryRow,
    given,
    in_scope,
    statement,
    store_failure,
)
from adk_inspect.runs.schema import Table


class FolderEngine:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._index = Index.of(folder)

    def query(self, name: str, parameters: Parameters) -> list[QueryRow]:
        sql, used = _translate(name, given(parameters))
        try:
            with self._index.cursor() as cursor:
                cursor.execute(sql, {key: _to_duckdb(parameters[key]) for key in used})
                columns = [column[0] for column in cursor.description]
                rows = cursor.fetchall()
        except (duckdb.Error, OSError) as error:
            raise store_failure(
                f"The runs in {self._folder.name} cannot be queried ({type(error).__name__}).",
                "Check the disk's free space, delete the folder's .index, and restart.",
            ) from error
        return [dict(zip(columns, map(_from_duckdb, row), strict=True)) for row in rows]

    def warnings(self, app: str, since: datetime, until: datetime) -> list[str]:
        return self._index.warnings


@lru_cache(maxsize=256)
def _translate(name: str, present: frozenset[str]) -> tuple[str, frozenset[str]]:
    tree = sqlglot.parse_one(statement(name, _rows_of, present), read="bigquery")
    used = frozenset(parameter.name for parameter in tree.find_all(exp.Parameter))
    return tree.sql("duckdb", comments=False), used


def _rows_of(table: Table) -> str:
    return f"SELECT * FROM `{table.name}` WHERE {in_scope(table)}"  # noqa: S608  # No user text.


# The index keeps times as plain UTC, which DuckDB compares and returns with no time zone data.
def _to_duckdb(value: object) -> object:
    return value.astimezone(UTC).replace(tzinfo=None) if isinstance(value, datetime) else value


def _from_duckdb(value: object) -> object:
    return value.replace(tzinfo=UTC) if isinstance(value, datetime) else value
