"""The deployed engine."""

# ruff: noqa: S608  # Statements are built from the schema's constants. Values are parameters.

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, time, timedelta
from functools import cached_property, partial

from cachetools import TTLCache
from google.api_core.exceptions import GoogleAPIError
from google.auth.exceptions import GoogleAuthError
from google.cloud import bigquery

from adk_inspect.config.addresses import Dataset
from adk_inspect.dashboards.queries import (
    Parameters,
    QueryRow,
    given,
    in_scope,
    statement,
    store_failure,
    valid_values,
)
from adk_inspect.outbound.google_apis import bigquery_client, explain_cost_cap
from adk_inspect.runs.schema import FORMAT_VERSION, TABLES, Table

_TIMEOUT_SECONDS, _KEPT_SECONDS = 25.0, 300
_RETRY = bigquery.DEFAULT_RETRY.with_timeout(5.0)
_TYPES = {str: "STRING", int: "INT64", float: "FLOAT64", bool: "BOOL", datetime: "TIMESTAMP"}
# BigQuery wants a type even for NULL. Optional parameters are strings, but for these.
_NULL_TYPES = {
    "answered": "BOOL",
    "looping": "BOOL",
    "evicted": "BOOL",
    "min_tool_calls": "INT64",
    "max_tool_calls": "INT64",
    "handed_off": "BOOL",
    "min_answer_ms": "FLOAT64",
    "min_tool_ms": "FLOAT64",
    "max_score": "FLOAT64",
}


class BigQueryEngine:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._lock = dataset, threading.Lock()
        self._unreadable: TTLCache[object, list[QueryRow]] = TTLCache(100, _KEPT_SECONDS)

    @cached_property
    def _client(self) -> bigquery.Client:
        return bigquery_client(self._dataset.project)

    def query(self, name: str, parameters: Parameters) -> list[QueryRow]:
        # Copies of a row have the same words, and telling them apart takes columns and sorting.
        rows_of = partial(self._rows_of, once=name != "vocabulary")
        return self._run(statement(name, rows_of, given(parameters)), parameters)

    def warnings(self, app: str, since: datetime, until: datetime) -> list[str]:
        """A page asks once for each panel, so the counts of its days are kept for a while."""
        first, last = (datetime.combine(at.astimezone(UTC), time(), UTC) for at in (since, until))
        scope: Parameters = {
            "app": app,
            "since": first,
            "until": last + timedelta(days=1, microseconds=-1),
        }
        with self._lock:
            if (found := self._unreadable.get((app, first, last))) is None:
                found = self._unreadable[app, first, last] = self._run(self._count_invalid(), scope)
        return [
            f"{row['name']}: left out {row['row_count']:,} row(s) of these days that are not valid"
            f" rows of format {FORMAT_VERSION}. Upgrade adk-inspect, or check what wrote them."
            for row in found
            if row["row_count"]
        ]

    def _count_invalid(self) -> str:
        return " UNION ALL ".join(
            f"SELECT '{table.name}' AS name, COUNT(*) AS row_count"
            f" FROM ({self._rows_of(table, once=False)}) WHERE NOT ({valid_values(table)})"
            for table in TABLES
        )

    def _run(self, sql: str, parameters: Parameters) -> list[QueryRow]:
        with explained(f"{self._dataset.project}.{self._dataset.name}"):
            rows = self._client.query_and_wait(
                sql,
                job_config=job_config(sql, parameters),
                api_timeout=_TIMEOUT_SECONDS,
                wait_timeout=_TIMEOUT_SECONDS,
                retry=_RETRY,
                job_retry=None,  # type: ignore[arg-type]
            )
            return [dict(row.items()) for row in rows]

    def _rows_of(self, table: Table, *, once: bool) -> str:
        """A streaming insert that is retried can land twice, so `once` keeps one valid copy."""
        columns = ", ".join(column.name for column in table.all_columns)
        rows = (
            f"SELECT {columns} FROM `{self._dataset.table_id(table.name)}` WHERE {in_scope(table)}"
        )
        if not once:
            return rows
        return (
            f"SELECT * FROM ({rows}) WHERE {valid_values(table)} QUALIFY ROW_NUMBER() OVER"
            f" (PARTITION BY {', '.join(table.key)} ORDER BY {table.preference}) = 1"
        )


def job_config(sql: str, parameters: Parameters) -> bigquery.QueryJobConfig:
    bound: list[bigquery.ScalarQueryParameter | bigquery.ArrayQueryParameter] = []
    for name in sorted(set(re.findall(r"@(\w+)", sql))):
        value = parameters[name]
        if isinstance(value, list):
            bound.append(bigquery.ArrayQueryParameter(name, "STRING", value))
        else:
            kind = _NULL_TYPES.get(name, "STRING") if value is None else _TYPES[type(value)]
            bound.append(bigquery.ScalarQueryParameter(name, kind, value))
    return bigquery.QueryJobConfig(query_parameters=bound, labels={"tool": "adk-inspect"})


@contextmanager
def explained(resource: str) -> Iterator[None]:
    """Replace the client's errors, which can quote a query's values, with a safe one."""
    try:
        yield
    except (GoogleAPIError, GoogleAuthError, OSError) as error:
        explain_cost_cap(error)
        raise store_failure(
            f"BigQuery did not answer for {resource} ({type(error).__name__}).",
            "Check that it exists, that `pulumi up` has run since the last upgrade, and that this"
            " account may use it. Then try again.",
        ) from error
