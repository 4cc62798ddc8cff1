"""What adk-inspect keeps for itself, and the indexes that its queries need."""

import hashlib
import json

import pulumi
import pulumi_gcp as gcp

from adk_inspect.common.keys import KEY_VARIABLE
from adk_inspect.config import addresses
from adk_inspect.config.stores import session_store_kind
from adk_inspect.runs.schema import TABLES
from infra.access import PASSWORD_VARIABLE
from infra.cloud import Cloud
from infra.places import Place, Table
from infra.settings import SECRETS

_DAY_MS = 86_400_000


def _index(
    database: addresses.FirestoreDatabase,
    collection: str,
    equal: str,
    newest_first: str,
    opts: pulumi.ResourceOptions,
) -> None:
    gcp.firestore.Index(
        f"{database.project}/{database.name}/{collection}",
        project=database.project,
        database=database.name,
        collection=collection,
        query_scope="COLLECTION",
        fields=[
            {"field_path": equal, "order": "ASCENDING"},
            {"field_path": newest_first, "order": "DESCENDING"},
        ],
        opts=opts,
    )


def session_indexes(cloud: Cloud) -> None:
    """They are in the agent's database, where others may come to rely on them, so they are kept."""
    urls = [
        app.sessions for app in cloud.config.apps.values() if app.sessions.startswith("firestore:")
    ]
    for project, name in dict.fromkeys(
        (d.project, d.name) for d in map(addresses.FirestoreDatabase.at, urls)
    ):
        gcp.firestore.Index(  # finds a session's owner
            f"{project}/{name}/sessions-by-id",
            project=project,
            database=name,
            collection="sessions",
            query_scope="COLLECTION_GROUP",
            fields=[{"field_path": field, "order": "ASCENDING"} for field in ("appName", "id")],
            opts=cloud.options(keep=True),
        )
    java = [url for url in urls if "layout=java" in url]
    for database in dict.fromkeys(map(addresses.FirestoreDatabase.at, java)):
        _index(database, "sessions", "appName", "updateTime", cloud.options(keep=True))


def grants_database(cloud: Cloud, place: addresses.FirestoreDatabase) -> pulumi.Resource:
    database = gcp.firestore.Database(
        "grants",
        project=place.project,
        name=place.name,
        location_id=cloud.region,
        type="FIRESTORE_NATIVE",
        deletion_policy="DELETE",  # grants last a day at most, and the audit trail has every step
        opts=cloud.options(),
    )
    _index(place, "requests", "author", "at", cloud.options(database))
    return database


def runs_dataset(cloud: Cloud, place: addresses.Dataset) -> dict[Place, pulumi.Resource]:
    dataset = gcp.bigquery.Dataset(
        "runs",
        project=place.project,
        dataset_id=place.name,
        location=cloud.region,
        description="Rows from adk-inspect's recorder. They hold no conversation text.",
        opts=cloud.options(keep=True),
    )
    made: dict[Place, pulumi.Resource] = {place: dataset}
    for table in TABLES:
        made[Table(place.project, place.name, table.name)] = gcp.bigquery.Table(
            table.name,
            project=place.project,
            dataset_id=dataset.dataset_id,
            table_id=table.name,
            schema=json.dumps(table.bigquery_schema()),
            time_partitioning={
                "type": "DAY",
                "field": table.partition_by,
                "expiration_ms": table.keep_days * _DAY_MS,
            },
            require_partition_filter=True,
            clusterings=table.cluster_by,
            opts=cloud.options(keep=True),
        )
    return made


class StoredSecret:
    def __init__(self, cloud: Cloud, variable: str) -> None:
        name, _ = SECRETS[variable]
        self.secret = gcp.secretmanager.Secret(
            name,
            project=cloud.project,
            secret_id=cloud.stack.name(name),
            replication={"user_managed": {"replicas": [{"location": cloud.region}]}},
            opts=cloud.options(),
        )
        # A revision cannot start without its own version, and Pulumi destroys the one that it
        # replaces. So no rollback of traffic brings back the roles or allow-lists of its day.
        settings = hashlib.sha256(cloud.config.model_dump_json().encode()).hexdigest()[:12]
        version = gcp.secretmanager.SecretVersion(
            f"{name}-{settings}" if variable == KEY_VARIABLE else name,
            secret=self.secret.id,
            secret_data=pulumi.Output.secret(cloud.settings.secrets[variable].get_secret_value()),
        )
        kinds = (session_store_kind(app.sessions) for app in cloud.config.apps.values())
        passwords = sorted({kind.password_variable for kind in kinds if kind.password_variable})
        self.references = [
            gcp.cloudfunctionsv2.FunctionServiceConfigSecretEnvironmentVariableArgsDict(
                key=key,
                project_id=cloud.project,
                secret=self.secret.secret_id,
                # Not `latest`: a new value must reach every instance at once, as a new revision.
                version=version.version,
            )
            for key in (passwords if variable == PASSWORD_VARIABLE else [variable])
        ]
