"""The things that a role can be bound on, read from the configuration's locations."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from adk_inspect.config import Config
from adk_inspect.config.base import scheme
from adk_inspect.stores.sessions.postgres import connection_settings


@dataclass(frozen=True)
class Project:
    project: str
    condition: str = ""


@dataclass(frozen=True)
class Database:
    """In Firestore."""

    project: str
    name: str

    @classmethod
    def at(cls, url: str) -> Self:
        parts = urlsplit(url)
        return cls(parts.netloc, parts.path.strip("/"))


@dataclass(frozen=True)
class Bucket:
    name: str
    folder: str = ""

    @classmethod
    def at(cls, url: str) -> Self:
        name, _, folder = url.removeprefix("gs://").partition("/")
        return cls(name, folder.rstrip("/"))


@dataclass(frozen=True)
class Dataset:
    project: str
    name: str

    @classmethod
    def at(cls, url: str) -> Self:
        return cls(*url.removeprefix("bigquery://").split("/"))


@dataclass(frozen=True)
class LogView:
    project: str
    location: str
    bucket: str
    name: str

    @classmethod
    def at(cls, path: str) -> Self:
        return cls(*path.split("/")[1::2])

    @classmethod
    def of_audit(cls, config: Config) -> Self:
        assert config.audit.view  # noqa: S101 - checks.py requires it
        return cls.at(config.audit.view)

    @property
    def bucket_path(self) -> str:
        return f"projects/{self.project}/locations/{self.location}/buckets/{self.bucket}"


@dataclass(frozen=True)
class Engine:
    project: str
    location: str
    name: str

    @classmethod
    def at(cls, url: str) -> Self:
        steps = url.removeprefix("agentengine://").split("/")
        return cls(*(steps if len(steps) == 3 else steps[1::2]))


@dataclass(frozen=True)
class Secret:
    variable: str


@dataclass(frozen=True)
class OwnAccount:
    """The service account that is given the role."""


Place = Project | Database | Bucket | Dataset | LogView | Engine | Secret | OwnAccount


def is_postgres(url: str) -> bool:
    return scheme(url) in ("postgres", "postgresql")


def cloud_sql_instance(url: str) -> str | None:
    """`PROJECT:REGION:INSTANCE`, if a `sessions` setting names Cloud SQL's socket."""
    host = connection_settings(url).get("host", "") if is_postgres(url) else ""
    found = re.fullmatch(r"/cloudsql/([a-z0-9.:-]+:[a-z0-9-]+:[a-z0-9-]+)/?", host)
    return found[1] if found else None
