"""A DuckDB copy of a folder of runs, brought up to date before each query.

The JSON lines are the record, and the index can be deleted at any time. Each line is parsed and
de-duplicated once, when it first appears, so a query costs the same however the rows arrived.
"""

# ruff: noqa: S608  # Statements are built from the schema's constants. Values are parameters.

import json
import os
import tempfile
import threading
import weakref
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, ClassVar

import duckdb
import orjson

from adk_inspect.dashboards.queries import valid_values
from adk_inspect.runs.schema import FORMAT_VERSION, TABLES, Table

_LAYOUT = zlib.crc32(repr(TABLES).encode())  # With other columns, every line is read again.
_SLOTS = 4
_CHUNK_BYTES = 16 * 2**20
_CHECKED_BYTES = 4096
_MAX_WARNINGS = 10
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "memory_limit": "256MB",  # Past this, DuckDB spills to disk beside the index.
    "threads": min(os.cpu_count() or 1, 2),
}
_TYPES = {"STRING": "VARCHAR", "INTEGER": "BIGINT", "FLOAT": "DOUBLE"}
_FILE_COLUMNS = {
    "name": "VARCHAR",
    "position": "BIGINT",
    "checksum": "BIGINT",
    "bad_lines": "BIGINT",
}


@dataclass
class _Progress:
    """How much of one file is in the index."""

    position: int = 0
    checksum: int = 0
    """Of the bytes just before `position`. If they change, the file was not only appended to."""
    bad_lines: int = 0


class Index:
    _open: ClassVar["weakref.WeakValueDictionary[Path, Index]"] = weakref.WeakValueDictionary()
    _opening = threading.Lock()

    @classmethod
    def of(cls, folder: Path) -> "Index":
        """One per folder, because DuckDB shares a database among a process's connections."""
        with cls._opening:
            return cls._open.setdefault(folder.resolve(), cls(folder))

    def __init__(self, folder: Path) -> None:
        self.warnings: list[str] = []
        self._folder = folder
        self._lock = threading.Lock()
        self._database: duckdb.DuckDBPyConnection | None = None
        self._scratch = tempfile.TemporaryDirectory(prefix="adk-inspect-")
        self._listing: dict[str, tuple[int, int]] | None = None

    def cursor(self) -> duckdb.DuckDBPyConnection:
        """A connection for one thread, which sees every whole line written so far."""
        with self._lock:
            if self._database is None:
                self._database = self._connect()
            listing, problems = self._list()
            if listing != self._listing:
                unreadable = self._refresh(self._database, listing, problems)
                self._listing = None if unreadable else listing
                self.warnings = _capped(problems)
            return self._database.cursor()

    def _connect(self) -> duckdb.DuckDBPyConnection:
        # One process at a time may hold a DuckDB file, so each takes the first that is free.
        for slot in range(_SLOTS):
            path = self._folder / ".index" / f"layout{_LAYOUT}-{slot}.duckdb"
            try:
                path.parent.mkdir(exist_ok=True)
                return _create(path)
            except (duckdb.Error, OSError):
                continue
        return _create(Path(self._scratch.name, "index.duckdb"))  # The folder may be read-only.

    def _list(self) -> tuple[dict[str, tuple[int, int]], list[str]]:
        listing: dict[str, tuple[int, int]] = {}
        problems: list[str] = []
        if not self._folder.is_dir():
            listing[""] = (0, 0)
            problems.append(f"There is no folder {self._folder.name} yet. Record a run into it.")
            return listing, problems
        for table in TABLES:
            try:
                entries = list(os.scandir(self._folder / table.name))
            except FileNotFoundError:
                continue
            except OSError as error:
                listing[table.name] = (0, 0)
                problems.append(_unreadable(table.name, error))
                continue
            for entry in entries:
                if entry.name.lower().endswith(".jsonl"):
                    listing[f"{table.name}/{entry.name}"] = _stamp(entry)
        return listing, problems

    def _refresh(
        self,
        database: duckdb.DuckDBPyConnection,
        listing: dict[str, tuple[int, int]],
        problems: list[str],
    ) -> bool:
        """Read what is new. Returns whether some file could not be read."""
        stored = database.execute("SELECT * FROM files").fetchall()
        progress = {name: _Progress(*rest) for name, *rest in stored}
        before = self._listing or {}
        changed = {name for name in listing if listing[name] != before.get(name)}
        if any(
            name not in listing or (name in changed and self._rewritten(name, done))
            for name, done in progress.items()
        ):
            emptied = "".join(f"DELETE FROM {table.name};" for table in TABLES)
            database.execute(f"BEGIN; {emptied} DELETE FROM files; COMMIT")
            progress, changed = {}, set(listing)

        unreadable = False
        for table in TABLES:
            batch = _Batch(database, table, Path(self._scratch.name, "lines.jsonl"))
            for name in sorted(name for name in changed if name.startswith(f"{table.name}/")):
                try:
                    with (self._folder / name).open("rb") as file:
                        batch.read(name, file, progress.setdefault(name, _Progress()))
                except OSError as error:
                    unreadable = True
                    problems.append(_unreadable(name, error))
            batch.store()
        problems += [
            f"{name}: left out {done.bad_lines} line(s) that are damaged, or not rows of format "
            f"{FORMAT_VERSION}. Mend or remove them, or upgrade adk-inspect."
            for name, done in sorted(progress.items())
            if done.bad_lines
        ]
        return unreadable

    def _rewritten(self, name: str, done: _Progress) -> bool:
        try:
            with (self._folder / name).open("rb") as file:
                return _checksum(file, done.position) != done.checksum
        except OSError:
            return False


class _Batch:
    """New lines from any number of files. A merge has a fixed cost, so small files share one."""

    def __init__(self, database: duckdb.DuckDBPyConnection, table: Table, staged: Path) -> None:
        self._database, self._table, self._staged = database, table, staged
        self._files: dict[str, _Progress] = {}
        self._lines: list[bytes] = []
        self._size = 0

    def read(self, name: str, file: BinaryIO, done: _Progress) -> None:
        while True:
            file.seek(done.position)
            chunk = file.read(_CHUNK_BYTES)
            if not (end := _whole_lines(chunk)):
                return
            done.checksum = _checksum(file, done.position + end)
            done.position += end
            self._files[name] = done
            lines = [line.strip() for line in chunk[:end].split(b"\n")]
            done.bad_lines += sum(map(bool, lines))  # until they prove to be rows
            opening = b'{"from_file":%d,' % (len(self._files) - 1)
            # A torn line is left out here, where it cannot take the next one with it.
            self._lines += [opening + line[1:] for line in lines if _is_object(line)]
            self._size += end
            if self._size >= _CHUNK_BYTES // 2:
                self.store()

    def store(self) -> None:
        if not self._files:
            return
        self._staged.write_bytes(b"\n".join(self._lines))
        with self._database.cursor() as transaction:
            transaction.begin()
            valid = _merge(transaction, self._table, self._staged)
            for number, done in enumerate(self._files.values()):
                done.bad_lines -= valid.get(number, 0)
            # As one value, because DuckDB binds a list's items slowly.
            files = [{"name": name, **vars(done)} for name, done in self._files.items()]
            transaction.execute(
                "INSERT OR REPLACE INTO files SELECT unnest(from_json(?, ?), recursive := true)",
                [json.dumps(files), json.dumps([_FILE_COLUMNS])],
            )
            transaction.commit()
        self._files, self._lines, self._size = {}, [], 0


def _create(path: Path) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(path, config=_SETTINGS)
    database.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    columns = ", ".join(f"{name} {kind}" for name, kind in _FILE_COLUMNS.items())
    database.execute(f"CREATE TABLE IF NOT EXISTS files ({columns}, PRIMARY KEY (name))")
    for table in TABLES:
        columns = ", ".join(f"{c.name} {_TYPES.get(c.type, c.type)}" for c in table.all_columns)
        database.execute(f"CREATE TABLE IF NOT EXISTS {table.name} ({columns})")
    return database


def _merge(database: duckdb.DuckDBPyConnection, table: Table, lines: Path) -> dict[int, int]:
    """Add the valid lines, keeping the preferred copy of each row. Returns their count by file."""
    types = _TYPES | {"TIMESTAMP": "TIMESTAMPTZ"}
    columns = ", ".join(f"{c.name}: '{types.get(c.type, c.type)}'" for c in table.all_columns)
    times = ", ".join(
        f"make_timestamp(epoch_us({column.name})) AS {column.name}"
        for column in table.all_columns
        if column.type == "TIMESTAMP"
    )
    database.execute(
        f"CREATE OR REPLACE TEMP TABLE staged AS SELECT * REPLACE ({times}) FROM read_json(?,"
        f" format = 'newline_delimited', ignore_errors = true,"
        f" columns = {{{columns}, from_file: 'INTEGER'}}) WHERE {_validity(table)}",
        [str(lines)],
    )
    valid = dict(database.execute("SELECT from_file, count(*) FROM staged GROUP BY ALL").fetchall())
    day, key = table.partition_by, ", ".join(table.key)
    [span] = database.execute(f"SELECT min({day}), max({day}) FROM staged").fetchall()
    # Copies share their time, so only that span of the table is searched.
    copies = (
        f"FROM {table.name} WHERE {day} BETWEEN ? AND ? AND ({key}) IN (SELECT {key} FROM staged)"
    )
    if database.execute(f"INSERT INTO staged BY NAME SELECT * {copies}", span).fetchall() != [(0,)]:
        database.execute(f"DELETE {copies}", span)
    database.execute(
        f"INSERT INTO {table.name} SELECT * EXCLUDE from_file FROM staged QUALIFY"
        f" row_number() OVER (PARTITION BY {key} ORDER BY {table.preference}) = 1 ORDER BY {day}"
    )
    return valid


def _validity(table: Table) -> str:
    present = [f"{column.name} IS NOT NULL" for column in table.all_columns if column.required]
    return " AND ".join([*present, valid_values(table)])


def _whole_lines(chunk: bytes) -> int:
    """How much of `chunk` is finished. A last line with no newline may still be being written."""
    end = chunk.rfind(b"\n") + 1
    try:
        orjson.loads(chunk[end:])
    except orjson.JSONDecodeError:
        return end or (len(chunk) if len(chunk) == _CHUNK_BYTES else 0)
    return len(chunk)


def _is_object(line: bytes) -> bool:
    return line.startswith(b"{") and line.endswith(b"}")


def _checksum(file: BinaryIO, position: int) -> int:
    start = max(0, position - _CHECKED_BYTES)
    file.seek(start)
    return zlib.crc32(file.read(position - start))


def _stamp(entry: os.DirEntry[str]) -> tuple[int, int]:
    try:
        status = entry.stat()
    except OSError:  # Reading it will say why.
        return (-1, -1)
    return status.st_size, status.st_mtime_ns


def _unreadable(name: str, error: OSError) -> str:
    return f"{name} cannot be read ({error.strerror}), so its new rows are left out. Check it."


def _capped(problems: list[str]) -> list[str]:
    more = len(problems) - _MAX_WARNINGS
    return problems[:_MAX_WARNINGS] + ([f"And {more} more files."] if more > 0 else [])
