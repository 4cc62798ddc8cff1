"""Where rows go: day files in a folder, or BigQuery."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cached_property
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import orjson

from adk_inspect.common.keys import KEY_VARIABLE, local_key
from adk_inspect.common.problems import SetupError
from adk_inspect.config.addresses import Dataset, run_store
from adk_inspect.outbound.google_apis import bigquery_client
from adk_inspect.runs import logger
from adk_inspect.runs.schema import RUNS, STEPS, USAGE, RunRows, Table, TableRow

if TYPE_CHECKING:
    from google.cloud import bigquery

_ROWS_PER_INSERT = 500
_INSERT_TIMEOUT_SECONDS = 30


def hashing_key(store: str | os.PathLike[str]) -> bytes | None:
    """The key for user hashes. One made up in a container would differ in every instance."""
    if isinstance(run_store(store), Path) or os.environ.get(KEY_VARIABLE):
        with suppress(OSError, RuntimeError):  # There may be no home folder to keep a key in.
            return local_key()
    logger.warning("%s is not set, so runs are recorded with no user hash.", KEY_VARIABLE)
    return None


class Sink(Protocol):
    def write(self, table: Table, rows: Sequence[TableRow]) -> list[TableRow]:
        """Return the rows refused for good. After an exception, all may be written again."""


def open_sink(store: str | os.PathLike[str]) -> Sink:
    location = run_store(store)
    return FolderSink(location) if isinstance(location, Path) else BigQuerySink(location)


def write_runs(sink: Sink, runs: Sequence[RunRows]) -> set[str]:
    """Write a run's own row last, so a listed run can be opened. Returns the ids refused."""
    refused = sink.write(STEPS, [step for rows in runs for step in rows.steps])
    refused += sink.write(USAGE, [usage for rows in runs for usage in rows.usage])
    refused += sink.write(RUNS, [rows.run for rows in runs])
    return {row["run_id"] for row in refused}


def _encoded(rows: Sequence[TableRow], refused: list[TableRow]) -> Iterator[tuple[TableRow, bytes]]:
    """A row that is no JSON would fail every try, and hold back all the rows behind it."""
    for row in rows:
        try:
            yield row, orjson.dumps(row)
        except orjson.JSONEncodeError:
            refused.append(row)


class FolderSink:
    """Appends JSON lines to `TABLE/DAY.jsonl`, which any number of processes may share."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def write(self, table: Table, rows: Sequence[TableRow]) -> list[TableRow]:
        days: defaultdict[date, list[bytes]] = defaultdict(list)
        refused: list[TableRow] = []
        for row, line in _encoded(rows, refused):
            days[row[table.partition_by].date()].append(line)
        for day, lines in days.items():
            path = self._folder / table.name / f"{day}.jsonl"
            path.parent.mkdir(parents=True, exist_ok=True)
            # One append cannot interleave with another. The leading newline ends any line that
            # a writer which crashed left unfinished.
            data = b"\n".join([b"", *lines, b""])
            with path.open("ab", buffering=0) as file:
                if file.write(data) != len(data):
                    raise OSError(f"The disk took only part of a write to {path}.")
        return refused


class BigQuerySink:
    def __init__(self, dataset: Dataset) -> None:
        # The client is imported on the writer's thread, where a failure would go unnoticed.
        if not all(map(find_spec, ("google", "google.cloud", "google.cloud.bigquery"))):
            raise SetupError(
                "A bigquery:// store needs google-cloud-bigquery, which is not installed."
                ' Install adk-inspect with its extra: pip install ".[recorder]" in a clone.'
            )
        self._dataset = dataset

    @cached_property
    def _client(self) -> "bigquery.Client":
        # Finding credentials can block, so it waits for the writer's thread.
        return bigquery_client(self._dataset.project)

    def write(self, table: Table, rows: Sequence[TableRow]) -> list[TableRow]:
        refused: list[TableRow] = []
        encoded = _encoded(rows, refused)
        while batch := [*islice(encoded, _ROWS_PER_INSERT)]:
            errors = self._client.insert_rows_json(
                self._dataset.table_id(table.name),
                [orjson.loads(line) for _, line in batch],
                skip_invalid_rows=True,
                retry=None,  # type: ignore[arg-type]  # The caller retries.
                timeout=_INSERT_TIMEOUT_SECONDS,
            )
            if any(cause["reason"] != "invalid" for row in errors for cause in row["errors"]):
                raise ConnectionError("BigQuery could not store some valid rows.")
            refused += [batch[row["index"]][0] for row in errors]
        return refused
