"""Refuses a configuration that works on a laptop but cannot, or should not, be deployed."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from adk_inspect.common.problems import SetupError
from adk_inspect.config import App, Config, load_config
from adk_inspect.config.addresses import (
    Bucket,
    FirestoreDatabase,
    LogView,
    SqlServer,
    is_loopback,
    scheme,
)
from adk_inspect.config.stores import sql_server
from adk_inspect.stores.sessions import open_session_store

_FILE_OPTIONS = {"passfile", "service", "sslcert", "sslcrl", "sslkey", "ssl_cert", "ssl_key"}
_AUTHORITY_OPTIONS = {"sslrootcert", "ssl_ca"}  # these files are public, and travel in the zips


def load_deployable(path: Path) -> Config:
    config = load_config(path)
    # The later checks read each location as one in the cloud.
    if faults := list(_local_stores(config)) or list(_other_faults(config)):
        raise refusal(f"{path} cannot be deployed", faults)
    return config


def refusal(what: str, faults: list[str]) -> SetupError:
    return SetupError(f"{what} (see docs/deploy.md):" + "".join(f"\n  {f}" for f in faults))


def _local_stores(config: Config) -> Iterator[str]:
    stores: list[tuple[str, str | None, str]] = [
        ("audit.sink", config.audit.sink, "logging://PROJECT")
    ]
    for name, app in config.apps.items():
        stores += [
            (f"apps.{name}.sessions", app.sessions, "Firestore, a SQL server or Agent Engine"),
            (f"apps.{name}.artifacts", app.artifacts, "gs://BUCKET"),
            (f"apps.{name}.traces", app.traces, "cloudtrace:// or bigquery://"),
        ]
    if config.dashboards:
        stores.append(("dashboards.store", config.dashboards.store, "bigquery://PROJECT/DATASET"))
    if config.break_glass:
        stores.append(("break_glass.store", config.break_glass.store, "firestore://PROJECT/NAME"))
    for key, where, instead in stores:
        if where and scheme(where) in ("file", "sqlite"):
            yield f"{key}: is on this machine's disk, which no function has. Use {instead}."


def _other_faults(config: Config) -> Iterator[str]:
    if not any(config.roles.values()):
        yield "roles: names nobody, so nobody could sign in. Give a role a member."
    if not config.audit.view:
        yield (
            "audit.view: is required. The stack creates the bucket and the view that it names, as"
            " in projects/PROJECT/locations/global/buckets/adk-inspect-audit/views/auditors."
        )
    elif any(step.startswith("_") for step in config.audit.view.split("/")):
        yield "audit.view: names a bucket or view of Google's. Choose new names for both."
    for name, app in config.apps.items():
        yield from (f"apps.{name}.sessions: {fault}" for fault in _database(app.sessions))
        yield from (f"apps.{name}.{fault}" for fault in _overlaps(app, config))
    yield from _tickets(config)
    yield from _break_glass(config)


def _database(url: str) -> Iterator[str]:
    try:
        if server := sql_server(url):
            yield from _server_faults(server)
            open_session_store(url, 1)  # it checks the options, and does not connect
    except SetupError as error:
        yield str(error)


def _server_faults(server: SqlServer) -> Iterator[str]:
    if server.password or "sslpassword" in server.options:
        yield "holds a password. Take it out, and set the stack's secret databasePassword."
    if not server.user:
        yield "names no database role. Name one that can only SELECT."
    host = server.host or "localhost"
    if is_loopback(host) or (host.startswith("/") and not server.cloud_sql_instance):
        yield "is on this machine. Give the server's address, or /cloudsql/CONNECTION_NAME."
    for option in sorted(server.options.keys() & _FILE_OPTIONS):
        yield f"{option} names a file, which no function has. Take it out."
    for option, path in authorities(server).items():
        if not (path.is_absolute() and path.is_file()):
            yield f"{option} names no file. Give its full path on this machine."


def authorities(server: SqlServer) -> dict[str, Path]:
    named = {option: server.options.get(option, "system") for option in _AUTHORITY_OPTIONS}
    return {option: Path(path) for option, path in named.items() if path != "system"}


def _overlaps(app: App, config: Config) -> Iterator[str]:
    """Where one function's grant would open what the table keeps for another."""
    if app.trace_objects:
        objects = Bucket.at(app.trace_objects)
        shared = any(
            other.artifacts and Bucket.at(other.artifacts).name == objects.name
            for other in config.apps.values()
        )
        if shared and objects.folder.partition("/")[0] in ("", *config.apps):
            yield (
                "trace_objects: takes in artifacts, which only artifact_download may read."
                " Use another bucket, or a prefix that is no app's name."
            )
    view = config.audit.view
    if (
        app.trace_logs
        and view
        and LogView.at(app.trace_logs).bucket_path == LogView.at(view).bucket_path
    ):
        yield "trace_logs: is in the audit trail's bucket. Give that a bucket of its own."
    if config.dashboards and app.traces == config.dashboards.store:
        yield "traces: is also dashboards.store, whose readers may see no text. Use two datasets."


def _tickets(config: Config) -> Iterator[str]:
    source = config.tickets.source if config.tickets else "none://"
    if scheme(source) == "file":
        yield (
            "tickets.source: is on this machine's disk, where closing a ticket would reach no"
            " function. Copy the file to a bucket, and name it as gs://BUCKET/tickets.json."
        )
    elif is_loopback(urlsplit(source).hostname):
        yield "tickets.source: is on this machine. Give an address that a function can reach."


def _break_glass(config: Config) -> Iterator[str]:
    if not config.break_glass:
        return
    if FirestoreDatabase.at(config.break_glass.store).name == "(default)":
        yield "break_glass.store: must be a new database of its own. Name it, say, break-glass."
    host = urlsplit(config.break_glass.page_url or "").hostname
    if is_loopback(host):
        yield "break_glass.page_url: is on this machine. Give an address that a function can reach."
    if host == "hooks.slack.com":
        yield "break_glass.page_url: is a secret. Take it out, and set the stack's secret pageUrl."
