"""Runs the `.sql` files, on BigQuery or on a local folder.

Each file is written once, in BigQuery's dialect. In it, `runs`, `steps` and `losses` hold every
row exactly once, however often it was written.
"""

import os
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Protocol

from adk_inspect.problems import Unavailable
from adk_inspect.recorder.schema import Row
from adk_inspect.recorder.sinks import locate

Parameters = Mapping[str, str | int | bool | datetime | list[str] | None]


class Engine(Protocol):
    def query(self, name: str, parameters: Parameters) -> list[Row]:
        """The rows of `sql/NAME.sql`. Parameters that it does not use are ignored."""

    def warnings(self) -> list[str]:
        """What the latest query had to leave out, and the remedy."""


def store_failure(cause: str, remedy: str) -> Unavailable:
    return Unavailable("run_store_unavailable", cause, remedy)


@cache
def read_sql(name: str) -> str:
    return (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")


def open_engine(store: str | os.PathLike[str]) -> Engine:
    location = locate(store)
    if isinstance(location, Path):
        from adk_inspect.dashboards.folder import FolderEngine

        return FolderEngine(location)
    from adk_inspect.dashboards.bigquery import BigQueryEngine

    return BigQueryEngine(location)
