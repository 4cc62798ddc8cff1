"""MySQL and MariaDB, as ADK's `DatabaseSessionService` writes them."""

import math
import re
import ssl
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import pymysql
from pymysql.constants import CR, ER

from adk_inspect.common.problems import SetupError
from adk_inspect.config.addresses import SqlServer
from adk_inspect.stores.sessions.sql_server import ServerSessions, select_not_granted

_NOT_GRANTED = (ER.DBACCESS_DENIED_ERROR, ER.TABLEACCESS_DENIED_ERROR, ER.COLUMNACCESS_DENIED_ERROR)
_KILLED, _IDLE_TOO_LONG = 1927, 4031  # MariaDB's and MySQL's own
_LOST = (CR.CR_SERVER_GONE_ERROR, CR.CR_SERVER_LOST, ER.SERVER_SHUTDOWN, _KILLED, _IDLE_TOO_LONG)
_WRITES = re.compile(r"GRANT .*\b(ALL PRIVILEGES|INSERT|UPDATE|DELETE|DROP|ALTER)\b.* ON (\S+) TO ")
_TLS_FILES = ("ssl_ca", "ssl_cert", "ssl_key")
_TLS_SWITCHES = (
    "ssl",
    "ssl_check_hostname",
    "ssl_verify_cert",
    "ssl_verify_identity",
    "ssl_disabled",
)
_SWITCH = {"true": True, "1": True, "false": False, "0": False}


def _tls(server: SqlServer) -> dict[str, Any]:
    """Beyond this machine, or with any TLS option, TLS is required and the server is checked."""
    asked: dict[str, Any] = {}
    for key, value in server.options.items():
        if key in _TLS_FILES:
            asked[key] = value
        elif key in _TLS_SWITCHES and value.lower() in _SWITCH:
            asked[key] = _SWITCH[value.lower()]
        elif re.search("ssl|tls", key, re.IGNORECASE):  # dropping it could weaken the connection
            raise SetupError(
                f"A mysql:// URL has the option {key}, or a value of it, that is not known."
                f" Use ssl, ssl_verify_cert, {', '.join(_TLS_FILES)}."
            )
    if asked.pop("ssl_disabled", False) or asked.get("ssl") is False:
        return {"ssl_disabled": True}
    if server.is_local and not asked:
        return {}
    try:
        context = ssl.create_default_context(cafile=asked.get("ssl_ca"))
        if "ssl_cert" in asked:
            context.load_cert_chain(asked["ssl_cert"], asked.get("ssl_key"))
    except OSError:
        raise SetupError("A mysql:// URL names a certificate or key that cannot be read.") from None
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # which MySQL's own certificates would fail
    context.check_hostname = asked.get("ssl_check_hostname", asked.get("ssl_verify_identity", True))
    if asked.get("ssl_verify_cert") is False:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return {"ssl": context}


class MysqlSessions(ServerSessions):
    """It knows no stored order: InnoDB keeps rows by their key, which starts with a random id."""

    _driver = "pymysql"
    _in_tunnel = MappingProxyType({"ssl_disabled": True})  # or it would start TLS within TLS
    _payload_time = (
        "IF(JSON_VALID(event_data), JSON_EXTRACT(event_data, '$.timestamp') + 0e0, NULL)"
    )
    _among_ids = "IN $ids"

    def __init__(self, url: str, timeout: float) -> None:
        super().__init__(url, timeout)
        if not self._server.database:
            raise SetupError("A mysql:// URL names no database. End it with /DATABASE.")
        self._tls = _tls(self._server)

    def _settings(self) -> dict[str, Any]:
        waits = dict.fromkeys(("connect_timeout", "read_timeout", "write_timeout"), self._timeout)
        return waits | {"autocommit": True, "charset": "utf8mb4", "program_name": "adk-inspect"}

    def _dial(self, password: str | None) -> Any:
        server = self._server
        return pymysql.connect(
            host=server.host,
            unix_socket=server.host if server.host.startswith("/") else None,
            port=int(server.port or 3306),
            user=server.user,
            password=(password or "").encode(),
            database=server.database,
            **self._tls,
            **self._settings(),
        )

    def _restrict(self, connection: Any) -> None:
        if "MariaDB" in connection.get_server_info():
            limit = f"max_statement_time = {self._timeout}"
        else:
            limit = f"max_execution_time = {math.ceil(self._timeout * 1000)}"
        with connection.cursor() as cursor:
            cursor.execute("SET SESSION TRANSACTION READ ONLY")
            cursor.execute(
                f"SET SESSION {limit}, lock_wait_timeout = {math.ceil(self._timeout)},"
                " time_zone = '+00:00'"
            )

    def _fetch(self, connection: Any, sql: str, values: dict[str, Any]) -> Sequence[Sequence[Any]]:
        with connection.cursor() as cursor:
            try:
                cursor.execute(sql, values)
            except pymysql.OperationalError as error:
                if error.args[0] in _NOT_GRANTED:
                    raise select_not_granted() from None
                raise
            return list(cursor.fetchall())

    def _socket(self, connection: Any) -> int:
        return int(connection._sock.fileno())  # it has no public way

    def _is_lost(self, error: Exception) -> bool:
        return isinstance(error, pymysql.OperationalError) and error.args[0] in _LOST

    def _event_columns(self) -> Mapping[str, str]:
        try:
            return {row[0]: str(row[1]) for row in self._rows("SHOW COLUMNS FROM events")}
        except pymysql.ProgrammingError as error:
            if error.args[0] != ER.NO_SUCH_TABLE:
                raise
            return {}

    def _equals(self, column: str, value: str) -> str:
        # Tables from an older ADK ignore case, accents and trailing spaces: Ann would open ann's.
        return f"{column} = {value} AND {self._utf8(column)} = {self._utf8(value)}"

    def _utf8(self, column: str) -> str:
        return f"CAST(CONVERT({column} USING utf8mb4) AS BINARY)"

    def _seconds(self, column: str) -> str:
        return f"TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {column}) / 1e6"

    def _may_write(self) -> str:
        grants = (_WRITES.match(grant) for (grant,) in self._rows("SHOW GRANTS"))
        places = {grant[2].replace("`", "").replace("\\", "") for grant in grants if grant}
        here = ("*.", f"{self._server.database}.")
        return ", ".join(sorted(place for place in places if place.startswith(here)))
