import re
from pathlib import Path

import pytest

from adk_inspect.endpoints import all_functions
from infra import access
from infra.review import granted, permission_table
from infra.table import TABLE
from tests.infra.planning import SECRET

DOCS = Path(__file__).parents[2] / "docs"


def on(places, *permissions):
    places = [places] if isinstance(places, str) else places
    return {(permission, place) for permission in permissions for place in places}


def secrets(*names):
    return on([f"secret adk-inspect-{n}" for n in names], "roles/secretmanager.secretAccessor")


ENGINE = "project acme-agents"
GRANTS = "projects/acme-inspect/databases/break-glass"
AUDIT_VIEW = "view projects/acme-inspect/…/adk-inspect-audit/views/auditors"
DATABASES = [f"projects/acme-agents/databases/{name}" for name in ("(default)", "claims")]
LOGS = on("project acme-inspect", "logging.logEntries.create")
AUDITED = LOGS | secrets("key")
TICKETED = AUDITED | secrets("tickets-secret")
SESSIONS = (
    on(DATABASES, "datastore.entities.get", "datastore.entities.list")
    | on(ENGINE, "aiplatform.sessions.get", "aiplatform.sessions.list")
    | secrets("database-password")
)
EVENTS = SESSIONS | on(ENGINE, "aiplatform.sessionEvents.list")
GLASS = on(GRANTS, "datastore.entities.get")
RUNS = on("project acme-inspect", "bigquery.jobs.create") | on(
    "dataset acme-inspect.agent_runs", "bigquery.tables.get", "bigquery.tables.getData"
)
VERDICTS = "table acme-inspect.agent_runs.verdicts"
PROMPTS = (
    "bucket acme-prompts"
    ' if resource.name.startsWith("projects/_/buckets/acme-prompts/objects/billing/")'
)
SOURCES = (
    "project acme-inspect"
    ' if resource.name.startsWith("projects/_/buckets/gcf-v2-sources-123456789012-europe-west1")'
)
ACCOUNTS = {
    "sessions": TICKETED | SESSIONS,
    "timeline": TICKETED
    | EVENTS
    | GLASS
    | on("project acme-inspect", "bigquery.jobs.create")
    | on(VERDICTS, "bigquery.tables.get", "bigquery.tables.getData"),
    "verdicts": TICKETED | EVENTS | on(VERDICTS, "bigquery.tables.updateData"),
    "state": TICKETED | EVENTS | GLASS,
    "artifacts_list": TICKETED | GLASS | on("bucket acme-artifacts", "storage.objects.list"),
    "artifact_download": TICKETED
    | on("bucket acme-artifacts", "storage.objects.list", "storage.objects.get")
    | on("its own account", "iam.serviceAccounts.signBlob"),
    "traces": TICKETED
    | EVENTS
    | GLASS
    | on("project acme-agents", "cloudtrace.traces.get", "cloudtrace.traces.list")
    | on("project acme-agents", "bigquery.jobs.create")
    | on("dataset acme-agents.spans", "bigquery.tables.get", "bigquery.tables.getData")
    | on("view projects/acme-agents/…/prompts/views/gen-ai", "logging.views.access")
    | on(PROMPTS, "storage.objects.get"),
    "dashboards": AUDITED | RUNS,
    "break_glass": AUDITED
    | RUNS
    | SESSIONS
    | GLASS
    | on(GRANTS, "datastore.entities.create", "datastore.entities.list")
    | secrets("pagerduty-key"),
    "audit": AUDITED | SESSIONS | on(AUDIT_VIEW, "logging.views.access"),
    "ui": set(),
    "alerts": RUNS,
    "scheduler": on("function adk-inspect-alerts", "roles/run.invoker"),
    "review": LOGS | on(AUDIT_VIEW, "logging.views.access"),
    "review_scheduler": on("function adk-inspect-review", "roles/run.invoker"),
    "build": LOGS
    | on("repository adk-inspect-images", "roles/artifactregistry.writer")
    | on(SOURCES, "roles/storage.objectViewer"),
}


def reach(names, role="roles/iap.httpsResourceAccessor", kind="backend"):
    return on([f"{kind} adk-inspect-{name}" for name in f"{names} ui".split()], role)


OTHERS = {
    "group:support@example.com": reach("sessions timeline artifacts-list traces verdicts"),
    "group:support-leads@example.com": reach("sessions state"),
    "user:dana@example.com": reach("sessions artifact-download"),
    "group:on-call@example.com": reach("sessions timeline traces dashboards break-glass"),
    "group:product@example.com": reach("dashboards"),
    "group:agent-engineers@example.com": reach("timeline state artifacts-list traces break-glass"),
    "user:avery@example.com": reach("break-glass"),
    "user:blake@example.com": reach("break-glass"),
    "group:audit@example.com": reach("audit") | on(AUDIT_VIEW, "roles/logging.viewAccessor"),
    "serviceAccount:billing-agent@acme-agents.iam.gserviceaccount.com": on(
        "dataset acme-inspect.agent_runs",
        *("bigquery.datasets.get", "bigquery.tables.get", "bigquery.tables.updateData"),
    ),
    "serviceAccount:service-123456789012@gcp-sa-iap.iam.gserviceaccount.com": reach(
        "sessions timeline state artifacts-list artifact-download traces dashboards break-glass"
        " audit verdicts",
        "roles/run.invoker",
        "function",
    ),
}


def test_these_are_all_the_bindings(example):
    holders = {grant.holder for grant in granted(example.all)} | set(example.of(":Account"))
    assert {holder: example.held_by(holder) for holder in holders} == ACCOUNTS | OTHERS


def test_each_function_runs_as_its_own_account_with_only_its_own_secrets(example):
    functions = example.of(":Function")
    assert functions.keys() == TABLE.keys()
    for name, function in functions.items():
        service, account = function["serviceConfig"], example.of(":Account")[name]["accountId"]
        assert service["serviceAccountEmail"].partition("@")[0] == account
        assert "/adk-inspect-build@" in function["buildConfig"]["serviceAccount"]
        given = {f"secret {entry['secret']}" for entry in service["secretEnvironmentVariables"]}
        assert given == {place for _, place in ACCOUNTS[name] if place.startswith("secret ")}


def test_no_key_and_no_binding_that_replaces_others(example):
    kinds = {resource["type"] for resource in example.all}
    assert not [kind for kind in kinds if re.search(r"(?i)iam(policy|binding)$|:key$", kind)]
    assert "accesses" not in example.of(":Dataset")["runs"]


def test_a_custom_role_is_defined_in_the_project_where_it_is_bound(example):
    bound = [r["inputs"] for r in example.all if r["inputs"].get("role", "").startswith("projects")]
    for inputs in bound:
        owner = inputs.get("project") or inputs.get("parent") or inputs.get("serviceAccountId")
        owner = (owner or "acme-agents").removeprefix("projects/").partition("/")[0]  # the buckets'
        assert inputs["role"].split("/")[1] == owner
    assert len({inputs["role"] for inputs in bound}) == len(example.of(":IAMCustomRole"))


SERVES = {
    "session_store": {access.list_sessions, access.read_events},
    "artifact_store": {access.list_artifacts, access.read_artifacts},
    "grant_store": {access.read_grants, access.add_grants},
    "ticket_system": {access.read_tickets},
    "trace_source": {access.read_traces},
    "trace_logs": {access.read_traces},
    "trace_objects": {access.read_traces},
    "run_store": {access.read_runs},
    "verdict_store": {access.read_verdicts},
    "verdict_sink": {access.add_verdicts},
    "pager": {access.page},
    "audit": {access.append_audit, access.use_key},
    "audit_search": {access.read_audit},
}


@pytest.mark.parametrize("function", all_functions(), ids=lambda function: function.name)
def test_a_row_agrees_with_what_its_routes_declare(function):
    row, needs = TABLE[function.name], [SERVES[backend.code] for backend in function.backends]
    assert row.admits == function.roles
    assert all(need & set(row.touches) for need in needs)
    assert set(row.touches) <= set().union(*needs)


def test_cloud_sql_opens_one_instance_to_those_that_read_sessions(planned):
    url = "postgresql+asyncpg://reader@/adk?host=/cloudsql/acme-agents:europe-west1:main"
    plan = planned({"apps.travel.sessions": url}, {"subnetwork": None})
    place = "projects/acme-agents/instances/main"
    connects = on(place, "cloudsql.instances.connect", "cloudsql.instances.get")
    for name in TABLE:
        assert plan.held_by(name) - ACCOUNTS[name] == (
            connects
            if name
            in ("sessions", "timeline", "state", "traces", "verdicts", "break_glass", "audit")
            else set()
        )
    assert "acme-inspect/sqladmin" in plan.of(":Service")


def test_one_password_reaches_each_kind_of_server_under_its_own_name(planned, example):
    plan = planned({"apps.claims.sessions": "mysql+aiomysql://reader@10.20.0.4/claims"})
    given = plan.of(":Function")["timeline"]["serviceConfig"]["secretEnvironmentVariables"]
    passwords = [s["key"] for s in given if s["secret"] == "adk-inspect-database-password"]
    assert passwords == ["MYSQL_PWD", "PGPASSWORD"]
    assert plan.of(":SecretIamMember") == example.of(":SecretIamMember")


def test_a_small_stack_grants_and_makes_only_what_it_uses(planned):
    config = {
        "apps": {"billing": {"sessions": "firestore://acme-inspect/(default)"}},
        "roles": {"support": ["user:sam@example.com"]},
        "tickets": {"source": "gs://desk/open.json"},
        "dashboards": None,
        "break_glass": None,
    }
    unused = "bucketProjects recorders subnetwork ticketsSecret databasePassword pagerdutyKey"
    plan = planned(config, dict.fromkeys(unused.split()))
    place = "projects/acme-inspect/databases/(default)"
    reads = on(place, "datastore.entities.get", "datastore.entities.list")
    file = 'bucket desk if resource.name=="projects/_/buckets/desk/objects/open.json"'
    assert plan.held_by("timeline") == AUDITED | reads | on(file, "storage.objects.get")
    assert plan.held_by("artifact_download") == AUDITED | on(file, "storage.objects.get")
    assert plan.of(":Function").keys() == TABLE.keys() - {"alerts"}
    assert plan.of(":Secret").keys() == {"key"}
    assert not any(map(plan.of, (":Dataset", ":Database")))
    assert plan.of(":Index").keys() == {"acme-inspect/(default)/sessions-by-id"}
    assert plan.of(":Job").keys() == {"review"}
    apis = {service["service"].partition(".")[0] for service in plan.of(":Service").values()}
    assert not apis & {"bigquery", "cloudidentity", "aiplatform", "cloudtrace", "sqladmin"}


def test_an_engine_outside_any_region_is_bound_like_one_inside(planned, example):
    plan = planned({"apps.concierge.sessions": "agentengine://acme-agents/global/1"})
    assert granted(plan.all) == granted(example.all)


def test_a_federated_recorder_is_named_as_a_dataset_takes_it(planned):
    pool = "iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/agents"
    agents = [f"principal://{pool}/subject/a", f"principalSet://{pool}/*", "serviceAccount:a@b.c"]
    bound = planned(stack={"recorders": agents}).of(":DatasetAccess").values()
    assert {
        (b.get("iamMember"), b.get("userByEmail"))
        for b in bound
        if b["role"].endswith("insertRows")
    } == {(agents[0], None), (agents[1], None), (None, "a@b.c")}


def test_a_shared_vpc_lets_googles_agents_use_its_subnetwork_or_its_connector(planned):
    run, functions = (
        f"serviceAccount:service-123456789012@{name}.iam.gserviceaccount.com"
        for name in ("serverless-robot-prod", "gcf-admin-robot")
    )
    plan = planned(stack={"subnetwork": "projects/acme-host/regions/europe-west1/subnetworks/db"})
    assert plan.held_by(run) == on("subnetwork acme-host/db", "roles/compute.networkUser") | on(
        "project acme-host", "roles/compute.networkViewer"
    )
    connector = "projects/acme-host/locations/europe-west1/connectors/db"
    plan = planned(stack={"subnetwork": None, "vpcConnector": connector})
    expected = on("project acme-host", "roles/vpcaccess.user")
    assert (plan.held_by(run), plan.held_by(functions)) == (expected, expected)
    assert "acme-inspect/vpcaccess" in plan.of(":Service")


def test_a_revision_from_before_a_change_of_roles_loses_its_secret(planned, example):
    changed = planned({"roles.auditor": ["user:new@example.com"]})
    before, after = (plan.of(":SecretVersion").keys() for plan in (example, changed))
    assert [name[:4] for name in before - after] == ["key-"]
    assert planned().of(":SecretVersion").keys() == before


def test_a_webhook_that_is_a_secret_reaches_only_break_glass(planned):
    config = {"break_glass.page_url": None, "break_glass.page_format": "slack"}
    plan = planned(config, {"pagerdutyKey": None, "pageUrl": SECRET})
    assert [name for name in TABLE if secrets("page-url") <= plan.held_by(name)] == ["break_glass"]


def test_the_docs_hold_the_table_of_the_program(example):
    page = (DOCS / "permissions.md").read_text(encoding="utf-8")
    assert f"\n\n{permission_table(example.all)}\n\n" in page, "see `make plan ARGS=--table`"
    admitted = "\n".join(
        f"| `{name}` | {', '.join(f'`{role}`' for role in row.admits) or 'none'} |"
        for name, row in TABLE.items()
    )
    assert f"|---|\n{admitted}\n\n" in page
