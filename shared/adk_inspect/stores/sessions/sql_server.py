"""What the readers of database servers share: a few read-only connections, and deadlines."""

import os
import re
import socket
import threading
import time
from abc import abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import MappingProxyType
from typing import Any

from adk_inspect.common.problems import SetupError, Unavailable
from adk_inspect.config.addresses import SqlServer
from adk_inspect.config.stores import session_store_kind
from adk_inspect.outbound.deadline import seconds_left, stopped_at_deadline
from adk_inspect.outbound.retry import again_if_reset
from adk_inspect.stores.sessions.base import unreadable_store
from adk_inspect.stores.sessions.sql import SqlSessions

POOL_SIZE = 4
TABLES = ("sessions", "events", "user_states", "app_states")
_IDLE_SECONDS = 240  # a network may forget a quiet connection without telling either end
_PLACEHOLDER = re.compile(r"\$(\w+)")


def select_not_granted() -> Unavailable:
    return unreadable_store(
        "The database role may not read ADK's tables.",
        f"GRANT SELECT ON {', '.join(TABLES)} to it.",
    )


class ServerSessions(SqlSessions):
    _driver: str  # as the Cloud SQL connector names it
    _in_tunnel: Mapping[str, Any] = MappingProxyType({})  # the driver's settings within that

    def __init__(self, url: str, timeout: float) -> None:
        super().__init__()
        self._server, self._timeout = SqlServer.at(url), timeout
        if self._server.options.get("ip_type", "public") not in ("public", "private"):
            raise SetupError("A database URL's ip_type must be public or private.")
        self._password_variable = session_store_kind(url).password_variable or ""
        self._slots = threading.BoundedSemaphore(POOL_SIZE)
        self._idle: deque[tuple[float, Any]] = deque()

    @abstractmethod
    def _dial(self, password: str | None) -> Any:
        """A new DB-API connection to the server's own address."""

    @abstractmethod
    def _settings(self) -> dict[str, Any]:
        """The driver's arguments that hold however the server is reached."""

    @abstractmethod
    def _restrict(self, connection: Any) -> None:
        """Makes every transaction read-only, and has the server end a statement in time."""

    @abstractmethod
    def _fetch(self, connection: Any, sql: str, values: dict[str, Any]) -> Sequence[Sequence[Any]]:
        """Runs a query whose placeholders are written `%(name)s`."""

    @abstractmethod
    def _socket(self, connection: Any) -> int:
        """The connection's file descriptor."""

    @abstractmethod
    def _is_lost(self, error: Exception) -> bool:
        """Whether the connection broke, or the server closed it."""

    @abstractmethod
    def _may_write(self) -> str:
        """The tables that the role can change, in words; empty if there are none."""

    def _rows(self, sql: str, **values: object) -> Sequence[Sequence[Any]]:
        sql = _PLACEHOLDER.sub(r"%(\1)s", sql)
        if not self._slots.acquire(timeout=seconds_left(self._timeout)):
            raise TimeoutError
        try:
            return again_if_reset(lambda: self._try(sql, values), self._is_lost)
        finally:
            self._slots.release()

    def _try(self, sql: str, values: dict[str, Any]) -> Sequence[Sequence[Any]]:
        connection = self._take_idle()
        is_new = connection is None
        connection = connection or self._connect()
        try:
            with (
                socket.socket(fileno=os.dup(self._socket(connection))) as line,
                stopped_at_deadline(lambda: line.shutdown(socket.SHUT_RDWR)),
            ):
                if is_new:
                    self._restrict(connection)
                rows = self._fetch(connection, sql, values)
        except Exception:
            while connection:  # after a restart, the idle ones are lost too
                _close(connection)
                connection = self._take_idle()
            raise
        self._idle.append((time.monotonic(), connection))
        return rows

    def _take_idle(self) -> Any:
        with suppress(IndexError):
            while True:
                since, connection = self._idle.pop()
                if time.monotonic() - since < _IDLE_SECONDS:
                    return connection
                _close(connection)
        return None

    def _connect(self) -> Any:
        server = self._server
        password = server.password or os.environ.get(self._password_variable)
        if server.cloud_sql_instance and not Path(server.host).exists():
            # By name, so that only the bundles that need the connector get it.
            cloud_sql = import_module("adk_inspect.stores.sessions.cloud_sql")

            login = {"user": server.user, "password": password, "db": server.database}
            way = {"ip_type": server.options.get("ip_type", "public"), **self._in_tunnel}
            settings, seconds = login | way | self._settings(), seconds_left(self._timeout)
            return cloud_sql.connect(server.cloud_sql_instance, self._driver, seconds, settings)
        return self._dial(password)

    def warnings(self) -> list[str]:
        found = super().warnings()
        if tables := self._may_write():
            found.append(
                f"The database role can write to {tables}."
                " Give adk-inspect a role of its own that can only SELECT."
            )
        if self._server.password:
            found.append(
                f"The URL holds a password. Take it out, and set {self._password_variable} instead."
            )
        return found


def _close(connection: Any) -> None:
    with suppress(Exception):  # it may be closed already
        connection.close()
