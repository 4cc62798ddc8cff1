"""ADK's SQLite file, as `adk web` or a `DatabaseSessionService` of any language writes it."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from adk_inspect.config.addresses import SqliteFile
from adk_inspect.stores.sessions.sql import SqlSessions
from adk_inspect.stores.sqlite_file import SqliteReader


class SqliteSessions(SqlSessions):
    _payload_time = "iif(json_valid(event_data), json_extract(event_data, '$.timestamp'), NULL)"
    _among_ids = "IN (SELECT value FROM json_each($ids))"

    def __init__(self, url: str, timeout: float) -> None:
        super().__init__()
        path = SqliteFile.at(url).path
        self._file = SqliteReader(path, timeout, "session_store", "session database")

    def _rows(self, sql: str, **values: object) -> Sequence[Sequence[Any]]:
        lists = {name: json.dumps(v) for name, v in values.items() if isinstance(v, list)}
        return self._file.rows(sql, values | lists)

    def _event_columns(self) -> Mapping[str, str]:
        return dict(self._file.rows("SELECT name, type FROM pragma_table_info('events')"))

    def _stored_order(self, columns: Mapping[str, str]) -> tuple[str, ...]:
        return ("rowid",)

    def _utf8(self, column: str) -> str:
        return f"CAST({column} AS BLOB)"

    def _seconds(self, column: str) -> str:
        # `adk web` stores seconds and TypeScript milliseconds. Python stores text, and Go adds an
        # offset to it. SQLite would round the text's fraction, so that is added apart.
        whole = f"substr({column}, 1, 19) || ltrim(substr({column}, 20), '.0123456789')"
        fraction = f"iif(substr({column}, 20, 1) = '.', CAST(substr({column}, 20) AS REAL), 0)"
        return (
            f"CASE WHEN typeof({column}) = 'text' THEN strftime('%s', {whole}) + {fraction}"
            f" WHEN {column} > 1e11 THEN {column} / 1000.0 ELSE {column} END"
        )
