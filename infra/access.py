"""Each kind of access, as the exact permissions that it takes under a configuration."""

from collections.abc import Callable, Iterator
from dataclasses import astuple
from typing import NamedTuple

from adk_inspect.access.break_glass.pager import ROUTING_KEY_VARIABLE, URL_VARIABLE
from adk_inspect.common.keys import KEY_VARIABLE
from adk_inspect.common.problems import SetupError
from adk_inspect.config import Config
from adk_inspect.config.addresses import (
    AgentEngine,
    Bucket,
    Dataset,
    FirestoreDatabase,
    LogView,
    TraceProject,
    scheme,
)
from adk_inspect.config.stores import sql_server
from adk_inspect.config.tickets import SECRET_VARIABLE
from adk_inspect.runs.schema import VERDICTS
from infra.places import (
    OwnAccount,
    Place,
    Project,
    Secret,
    StoredFile,
    Table,
    audit_view,
)


class IamRole(NamedTuple):
    """A custom role, or without `permissions` one of Google's."""

    name: str
    permissions: tuple[str, ...] = ()


Binding = tuple[IamRole, Place]
Access = Callable[[Config], Iterator[Binding]]

# It names the one database password, which each kind of server gets under its own variable.
PASSWORD_VARIABLE = "PGPASSWORD"  # noqa: S105

_GET, _LIST = "datastore.entities.get", "datastore.entities.list"
GET_DOCUMENTS = IamRole("getDocuments", (_GET,))
QUERY_DOCUMENTS = IamRole("queryDocuments", (_GET, _LIST))
ADD_DOCUMENTS = IamRole("addDocuments", ("datastore.entities.create", _GET, _LIST))
# Listing is also how a reader tells a missing session from a missing engine.
_SESSIONS = ("aiplatform.sessions.get", "aiplatform.sessions.list")
LIST_ENGINE_SESSIONS = IamRole("listEngineSessions", _SESSIONS)
READ_ENGINE_EVENTS = IamRole("readEngineEvents", ("aiplatform.sessionEvents.list", *_SESSIONS))
CONNECT_TO_SQL = IamRole("connectToSql", ("cloudsql.instances.connect", "cloudsql.instances.get"))
LIST_OBJECTS = IamRole("listObjects", ("storage.objects.list",))
GET_OBJECTS = IamRole("getObjects", ("storage.objects.get",))
SIGN_URLS = IamRole("signUrls", ("iam.serviceAccounts.signBlob",))
READ_SPANS = IamRole("readSpans", ("cloudtrace.traces.get", "cloudtrace.traces.list"))
WRITE_LOGS = IamRole("writeLogs", ("logging.logEntries.create",))
READ_LOG_VIEW = IamRole("readLogView", ("logging.views.access",))
RUN_QUERIES = IamRole("runQueries", ("bigquery.jobs.create",))
READ_ROWS = IamRole("readRows", ("bigquery.tables.get", "bigquery.tables.getData"))
INSERT_ROWS = IamRole(
    "insertRows", ("bigquery.datasets.get", "bigquery.tables.get", "bigquery.tables.updateData")
)
STREAM_ROWS = IamRole("streamRows", ("bigquery.tables.updateData",))
READ_SECRET = IamRole("roles/secretmanager.secretAccessor")


def _session_stores(config: Config, on_engine: IamRole) -> Iterator[Binding]:
    for where in (app.sessions for app in config.apps.values()):
        if server := sql_server(where):  # what keeps it read-only is the database's own role
            yield READ_SECRET, Secret(PASSWORD_VARIABLE)
            if instance := server.cloud_sql_instance:
                project, _, name = instance.rsplit(":", 2)
                condition = f'resource.name=="projects/{project}/instances/{name}"'
                yield CONNECT_TO_SQL, Project(project, condition)
        elif scheme(where) == "agentengine":
            # Google documents these permissions only on a project, and no condition on an engine.
            yield on_engine, Project(AgentEngine.at(where).project)
        elif scheme(where) == "firestore":
            yield QUERY_DOCUMENTS, FirestoreDatabase.at(where)
        else:
            raise SetupError(f"infra/access.py has no permissions for {scheme(where)}:// sessions.")


def list_sessions(config: Config) -> Iterator[Binding]:
    return _session_stores(config, LIST_ENGINE_SESSIONS)


def read_events(config: Config) -> Iterator[Binding]:
    return _session_stores(config, READ_ENGINE_EVENTS)


def list_artifacts(config: Config) -> Iterator[Binding]:
    for app in config.apps.values():
        if app.artifacts:
            yield LIST_OBJECTS, Bucket.at(app.artifacts)


def read_artifacts(config: Config) -> Iterator[Binding]:
    for _, bucket in list_artifacts(config):
        yield GET_OBJECTS, bucket
        yield SIGN_URLS, OwnAccount()


def _query(url: str) -> Iterator[Binding]:
    dataset = Dataset.at(url)
    yield READ_ROWS, dataset
    yield RUN_QUERIES, Project(dataset.project)


def read_traces(config: Config) -> Iterator[Binding]:
    for app in config.apps.values():
        if app.traces and scheme(app.traces) == "bigquery":
            yield from _query(app.traces)
        elif app.traces:
            yield READ_SPANS, Project(TraceProject.at(app.traces).project)
        if app.trace_logs:
            yield READ_LOG_VIEW, LogView.at(app.trace_logs)
        if app.trace_objects:
            yield GET_OBJECTS, Bucket.at(app.trace_objects)


def read_runs(config: Config) -> Iterator[Binding]:
    if config.dashboards:
        yield from _query(config.dashboards.store)


def _verdicts(config: Config) -> Iterator[Table]:
    if config.dashboards:
        dataset = Dataset.at(config.dashboards.store)
        yield Table(dataset.project, dataset.name, VERDICTS.name)


def read_verdicts(config: Config) -> Iterator[Binding]:
    for table in _verdicts(config):
        yield READ_ROWS, table
        yield RUN_QUERIES, Project(table.project)


def add_verdicts(config: Config) -> Iterator[Binding]:
    """Changing or deleting a row takes a query, and this account may run none."""
    return ((STREAM_ROWS, table) for table in _verdicts(config))


def read_tickets(config: Config) -> Iterator[Binding]:
    if config.tickets and config.tickets.needs_secret:
        yield READ_SECRET, Secret(SECRET_VARIABLE)
    elif config.tickets:
        yield GET_OBJECTS, StoredFile(*astuple(Bucket.at(config.tickets.source)))


def read_grants(config: Config) -> Iterator[Binding]:
    if config.break_glass:
        yield GET_DOCUMENTS, FirestoreDatabase.at(config.break_glass.store)


def add_grants(config: Config) -> Iterator[Binding]:
    """Each step is a new document, so not even this can change or delete one."""
    if config.break_glass:
        yield ADD_DOCUMENTS, FirestoreDatabase.at(config.break_glass.store)


def page(config: Config) -> Iterator[Binding]:
    if config.break_glass and not config.break_glass.page_url:
        yield READ_SECRET, Secret(URL_VARIABLE)
    if config.break_glass and config.break_glass.page_format == "pagerduty":
        yield READ_SECRET, Secret(ROUTING_KEY_VARIABLE)


def append_audit(config: Config) -> Iterator[Binding]:
    yield WRITE_LOGS, Project(config.audit.cloud_log[0])


def read_audit(config: Config) -> Iterator[Binding]:
    yield READ_LOG_VIEW, audit_view(config)


def use_key(_: Config) -> Iterator[Binding]:
    """It signs cursors and keys opaque ids."""
    yield READ_SECRET, Secret(KEY_VARIABLE)
