"""The kinds of session store, and the settings of an app that say where its data is."""

import re
from typing import Annotated, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import AfterValidator

from adk_inspect.config.addresses import (
    AgentEngine,
    Bucket,
    FirestoreDatabase,
    Forms,
    SqliteFile,
    SqlServer,
)
from adk_inspect.config.base import Section, location

UNKNOWN_ZONE = "unknown"  # local times are then shown as if they were UTC, and answers say so


class SessionStoreKind(NamedTuple):
    starts: str  # a pattern for the start of its checked address
    forms: Forms
    reader: str  # module.Class in stores/sessions, which takes the address and a timeout
    extra: str | None = None  # what installs its client; without one, it is for a laptop only
    password_variable: str | None = None  # set for a database server, whose address is a SqlServer

    @property
    def module(self) -> str:
        return f"adk_inspect.stores.sessions.{self.reader.partition('.')[0]}"


# A new store is a module and a row here. The first row that fits an address is its kind.
SESSION_STORES = (
    SessionStoreKind("sqlite:", SqliteFile.FORM, "sqlite.SqliteSessions"),
    SessionStoreKind(
        "firestore:.*layout=java",
        FirestoreDatabase.SESSIONS_FORM,
        "firestore_java.JavaFirestoreSessions",
        "gcp",
    ),
    SessionStoreKind(
        "firestore:",
        FirestoreDatabase.SESSIONS_FORM,
        "firestore_python.PythonFirestoreSessions",
        "gcp",
    ),
    SessionStoreKind(
        "postgres", SqlServer.POSTGRES_FORM, "postgres.PostgresSessions", "postgres", "PGPASSWORD"
    ),
    SessionStoreKind(
        "mysql:|mariadb:", SqlServer.MYSQL_FORM, "mysql.MysqlSessions", "mysql", "MYSQL_PWD"
    ),
    SessionStoreKind("agentengine:", AgentEngine.FORM, "agent_engine.AgentEngineSessions", "gcp"),
    SessionStoreKind("", {}, "exported.ExportedSessions"),  # a path
)
_SESSION_FORMS = {name: form for kind in SESSION_STORES for name, form in kind.forms.items()}


def session_store_kind(where: str) -> SessionStoreKind:
    return next(kind for kind in SESSION_STORES if re.match(kind.starts, where))


def sql_server(where: str) -> SqlServer | None:
    """The parts of a `sessions` setting, if it names a database server."""
    return SqlServer.at(where) if session_store_kind(where).password_variable else None


def _check_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("expected a zone such as America/Los_Angeles or UTC") from None
    return name


def _check_store_zone(name: str) -> str:
    return name if name == UNKNOWN_ZONE else _check_zone(name)


Zone = Annotated[str, AfterValidator(_check_zone)]


class StoreSettings(Section):
    sessions: Annotated[str, location(_SESSION_FORMS, path=True)]
    artifacts: Annotated[str, location(Bucket.FORM, path=True)] | None = None
    # Of the machine that the agent ran on, for a database that keeps its local time.
    time_zone: Annotated[str, AfterValidator(_check_store_zone)] | None = None
