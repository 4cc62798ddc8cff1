"""PostgreSQL, as ADK's `DatabaseSessionService` writes it."""

import math
import os
import ssl
from collections.abc import Mapping, Sequence
from typing import Any

import psycopg

from adk_inspect.common.problems import SetupError
from adk_inspect.config.addresses import SqlServer
from adk_inspect.stores.sessions.sql_server import TABLES, ServerSessions, select_not_granted


def _libpq_settings(server: SqlServer) -> dict[str, str]:
    """libpq's settings for a SQLAlchemy URL, whichever driver that URL was written for."""
    named = {
        "user": server.user,
        "host": server.host,
        "port": server.port,
        "dbname": server.database,
    }
    settings = {key: str(value) for key, value in named.items() if value}
    known = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}
    for key, value in server.options.items():
        if key == "ssl":  # asyncpg
            modes = {"true": "require", "false": "disable"}
            settings["sslmode"] = modes.get(value.lower(), value)
        elif key in known:
            settings[key] = value
        elif "ssl" in key:  # dropping it, like other drivers' tuning, could weaken the connection
            raise SetupError(f"A postgresql:// URL has the unknown option {key}. Use sslmode.")
    if "sslmode" not in settings and not server.is_local:
        settings["sslmode"] = "verify-full"
        if "sslrootcert" not in settings and "PGSSLROOTCERT" not in os.environ:
            # The wheel's own OpenSSL would look for the system's authorities in the wrong place.
            settings["sslrootcert"] = ssl.get_default_verify_paths().cafile or "system"
    return settings


class PostgresSessions(ServerSessions):
    _driver = "psycopg"
    _payload_time = "event_data::jsonb -> 'timestamp'"
    _among_ids = "= ANY($ids::text[])"

    def __init__(self, url: str, timeout: float) -> None:
        super().__init__(url, timeout)
        self._address = _libpq_settings(self._server)

    def _settings(self) -> dict[str, Any]:
        own = {key: self._address[key] for key in self._address.keys() & {"options"}}
        return own | {
            "application_name": self._address.get("application_name", "adk-inspect"),
            "autocommit": True,
            "client_encoding": "utf8",
            "connect_timeout": max(2, math.ceil(self._timeout)),
        }

    def _dial(self, password: str | None) -> Any:
        settings: dict[str, Any] = {**self._address, **self._settings(), "password": password}
        return psycopg.connect(**settings)

    def _restrict(self, connection: Any) -> None:
        connection.execute(
            "SELECT set_config('default_transaction_read_only', 'on', false),"
            " set_config('statement_timeout', %s, false)",
            (str(int(self._timeout * 1000)),),
        )

    def _fetch(self, connection: Any, sql: str, values: dict[str, Any]) -> Sequence[Sequence[Any]]:
        try:
            return list(connection.execute(sql, values, binary=True, prepare=False).fetchall())
        except psycopg.errors.InsufficientPrivilege:
            raise select_not_granted() from None

    def _socket(self, connection: Any) -> int:
        return int(connection.fileno())

    def _is_lost(self, error: Exception) -> bool:
        # No state comes from a server that has gone; 57P is one that is shutting down.
        lost = isinstance(error, psycopg.OperationalError)
        return lost and (getattr(error, "sqlstate", None) or "08").startswith(("08", "57P"))

    def _event_columns(self) -> Mapping[str, str]:
        rows = self._rows(
            "SELECT attname::text, atttypid::regtype::text FROM pg_attribute"
            " WHERE attrelid = to_regclass('events') AND NOT attisdropped"
        )
        return {row[0]: row[1] for row in rows}

    def _stored_order(self, columns: Mapping[str, str]) -> tuple[str, ...]:
        """ADK stores each event in a transaction of its own. A restored dump is one for all."""
        return ("-age(xmin)", "ctid") if "xmin" in columns else ()  # a view has neither

    def _utf8(self, column: str) -> str:
        return f"convert_to({column}::text, 'UTF8')"

    def _seconds(self, column: str) -> str:
        return f"extract(epoch FROM {column})::float8"

    def _may_write(self) -> str:
        rows = self._rows(
            "SELECT name FROM unnest($tables::text[]) AS name"
            " WHERE has_table_privilege(to_regclass(name), 'INSERT, UPDATE, DELETE, TRUNCATE')",
            tables=list(TABLES),
        )
        return ", ".join(table for (table,) in rows)
