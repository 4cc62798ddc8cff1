"""The things that a role can be bound on, read from the configuration's locations."""

from dataclasses import dataclass

from adk_inspect.config import Config
from adk_inspect.config.addresses import (
    Bucket,
    Dataset,
    FirestoreDatabase,
    LogView,
    SqlServer,
)
from adk_inspect.config.stores import sql_server


@dataclass(frozen=True)
class Project:
    project: str
    condition: str = ""


@dataclass(frozen=True)
class Table:
    project: str
    dataset: str
    name: str


@dataclass(frozen=True)
class StoredFile:
    bucket: str
    name: str


@dataclass(frozen=True)
class Subnetwork:
    path: str  # projects/PROJECT/regions/REGION/subnetworks/NAME


@dataclass(frozen=True)
class Secret:
    variable: str


@dataclass(frozen=True)
class OwnAccount:
    """The service account that is given the role."""


Place = (
    Project
    | FirestoreDatabase
    | Bucket
    | Dataset
    | Table
    | LogView
    | StoredFile
    | Subnetwork
    | Secret
    | OwnAccount
)


def audit_view(config: Config) -> LogView:
    assert config.audit.view  # noqa: S101 - checks.py requires it
    return LogView.at(config.audit.view)


def sql_servers(config: Config) -> dict[str, SqlServer]:
    """By the name of the app whose sessions each holds."""
    return {name: found for name, app in config.apps.items() if (found := sql_server(app.sessions))}
