"""Each kind of store address: how it is written, and what its parts are.

Settings stay strings. The stores, the recorder and the stack all ask here for their parts.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import ClassVar, Self
from urllib.parse import parse_qsl, unquote, urlsplit

from adk_inspect.common.problems import SetupError

PROJECT = r"[a-z0-9][a-z0-9.:-]*"
Forms = dict[str, str]
"""An example for error messages, and the pattern that it stands for."""


def scheme(where: str) -> str:
    """The kind of backend that a checked address names; `file` for a plain path."""
    name = where.partition("://")[0] if "://" in where else "file"
    return "postgresql" if name == "postgres" else name


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return ip_address(host or "").is_loopback
    return host == "localhost"


def _steps(where: str) -> list[str]:
    return where.partition("://")[2].partition("?")[0].rstrip("/").split("/")


@dataclass(frozen=True)
class SqliteFile:
    FORM: ClassVar[Forms] = {"sqlite:///FILE": r"sqlite:///[^?]+"}
    path: str

    @classmethod
    def at(cls, where: str) -> Self:
        return cls(where.removeprefix("sqlite:///"))

    def __str__(self) -> str:
        return f"sqlite:///{self.path}"


_PASSWORD_OPTIONS = ("password", "passwd")


@dataclass(frozen=True)
class SqlServer:
    """A SQLAlchemy URL, whichever driver it was written for."""

    POSTGRES_FORM: ClassVar[Forms] = {"postgresql://…": r"postgres(ql)?://.*"}
    MYSQL_FORM: ClassVar[Forms] = {"mysql://…": r"(mysql|mariadb)://.*"}
    host: str  # a name or an address; or the path of a socket, for PostgreSQL of its folder
    port: str
    database: str
    user: str
    password: str = field(repr=False)
    options: Mapping[str, str] = field(repr=False)  # the rest of the query

    @classmethod
    def at(cls, where: str) -> Self:
        try:
            parts = urlsplit(where)
            port = str(parts.port or "")
        except ValueError:  # its message quotes the URL, perhaps from the password
            raise SetupError(
                "A database URL has a bad host or port, or a password with / ? # [ or ] in it."
                " Set the password in PGPASSWORD, or for MySQL in MYSQL_PWD, instead."
            ) from None
        options = dict(parse_qsl(parts.query))
        host = options.pop("unix_socket", options.pop("host", unquote(parts.hostname or "")))
        if "unix_sock" in options:  # pg8000
            host, _, port = options.pop("unix_sock").rpartition("/.s.PGSQL.")
        passwords = [options.pop(name) for name in _PASSWORD_OPTIONS if name in options]
        return cls(
            host,
            options.pop("port", port),
            options.pop("dbname", unquote(parts.path.lstrip("/"))),
            options.pop("user", unquote(parts.username or "")),
            passwords[0] if passwords else unquote(parts.password or ""),
            options,
        )

    @property
    def is_local(self) -> bool:
        """Whether it is reached by loopback or a socket, where nobody can listen in."""
        hosts = self.options.get("hostaddr") or self.host or os.environ.get("PGHOST", "")
        return "service" not in self.options and all(
            host[:1] in "/@" or is_loopback(host) for host in hosts.split(",")
        )

    @property
    def cloud_sql_instance(self) -> str | None:
        """`PROJECT:REGION:INSTANCE`, if the host is Cloud SQL's socket."""
        found = re.fullmatch(rf"/cloudsql/({PROJECT}:[a-z0-9-]+:[a-z0-9-]+)/?", self.host)
        return found[1] if found else None


def without_password(where: str) -> str:
    """Any address, as it may be printed."""
    where = re.sub(r"^([\w+]+://[^:/@]*):.*@", r"\1@", where)
    if "://" not in where:
        return where
    address, _, query = where.partition("?")
    kept = [option for option in query.split("&") if option and not re.match(r"\w*passw", option)]
    return f"{address}?{'&'.join(kept)}" if kept else address


_DATABASE = rf"firestore://{PROJECT}/(\(default\)|[a-z0-9-]+)"
_OPTION = r"(layout=(java|python)|root=[\w-]+)"


@dataclass(frozen=True)
class FirestoreDatabase:
    FORM: ClassVar[Forms] = {"firestore://PROJECT/DATABASE": _DATABASE}
    SESSIONS_FORM: ClassVar[Forms] = {
        "firestore://PROJECT/DATABASE[?layout=java][&root=NAME]": (
            rf"{_DATABASE}(\?{_OPTION}(&{_OPTION})?)?"
        )
    }
    project: str
    name: str
    # How sessions lie in it. Two addresses that differ only in these name one database.
    layout: str = field(default="python", compare=False)
    root: str = field(default="adk-session", compare=False)

    @classmethod
    def at(cls, where: str) -> Self:
        return cls(*_steps(where), **dict(parse_qsl(urlsplit(where).query)))


@dataclass(frozen=True)
class AgentEngine:
    FORM: ClassVar[Forms] = {
        "agentengine://PROJECT/LOCATION/ENGINE": (
            rf"agentengine://({PROJECT}/[a-z0-9-]+/[\w-]+"
            rf"|projects/{PROJECT}/locations/[a-z0-9-]+/reasoningEngines/[\w-]+)"
        )
    }
    project: str
    location: str
    name: str

    @classmethod
    def at(cls, where: str) -> Self:
        steps = _steps(where)
        return cls(*(steps if len(steps) == 3 else steps[1::2]))

    @property
    def resource(self) -> str:
        return f"projects/{self.project}/locations/{self.location}/reasoningEngines/{self.name}"

    @property
    def host(self) -> str:
        if self.location == "global":
            return "aiplatform.googleapis.com"
        if self.location in ("us", "eu"):
            return f"aiplatform.{self.location}.rep.googleapis.com"
        return f"{self.location}-aiplatform.googleapis.com"


@dataclass(frozen=True)
class Bucket:
    FORM: ClassVar[Forms] = {"gs://BUCKET": r"gs://[a-z0-9][\w.-]+/?"}
    FOLDER_FORM: ClassVar[Forms] = {
        "gs://BUCKET[/PREFIX]": r"gs://[a-z0-9][a-z0-9_.-]+(/[^/\s*?#\"\\]+)*/?"
    }
    name: str
    folder: str = ""

    @classmethod
    def at(cls, where: str) -> Self:
        name, *folder = _steps(where)
        return cls(name, "/".join(folder))


@dataclass(frozen=True)
class Dataset:
    FORM: ClassVar[Forms] = {"bigquery://PROJECT/DATASET": rf"bigquery://{PROJECT}/[A-Za-z0-9_]+/?"}
    project: str
    name: str

    @classmethod
    def at(cls, where: str) -> Self:
        return cls(*_steps(where))

    def table_id(self, table: str) -> str:
        return f"{self.project}.{self.name}.{table}"


@dataclass(frozen=True)
class TraceProject:
    FORM: ClassVar[Forms] = {"cloudtrace://PROJECT": rf"cloudtrace://{PROJECT}"}
    project: str

    @classmethod
    def at(cls, where: str) -> Self:
        """Spans in a BigQuery dataset are of that dataset's project."""
        return cls(_steps(where)[0])


@dataclass(frozen=True)
class CloudLog:
    FORM: ClassVar[Forms] = {"logging://PROJECT[/LOG]": rf"logging://{PROJECT}(/[\w.-]+)?"}
    project: str
    name: str = "adk-inspect-audit"

    @classmethod
    def at(cls, where: str) -> Self:
        return cls(*_steps(where))


@dataclass(frozen=True)
class LogView:
    FORM: ClassVar[Forms] = {
        "projects/P/locations/L/buckets/B/views/V": (
            rf"projects/{PROJECT}/locations/[a-z0-9-]+/buckets/[\w.-]+/views/[\w.-]+"
        )
    }
    project: str
    location: str
    bucket: str
    name: str

    @classmethod
    def at(cls, where: str) -> Self:
        return cls(*where.split("/")[1::2])

    @property
    def bucket_path(self) -> str:
        return f"projects/{self.project}/locations/{self.location}/buckets/{self.bucket}"


def run_store(store: str | os.PathLike[str]) -> Path | Dataset:
    """Reads the setting of `[dashboards]`, or the recorder's unchecked argument."""
    text = os.fspath(store)
    if any(re.fullmatch(pattern, text) for pattern in Dataset.FORM.values()):
        return Dataset.at(text)
    if not text or "://" in text or text.lower().startswith("bigquery:"):
        raise ValueError(f"{text!r} is no run store. Give a folder or bigquery://PROJECT/DATASET.")
    return Path(text).expanduser().absolute()
