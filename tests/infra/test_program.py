import json
import os
import subprocess
import sys

import pytest

from adk_inspect.runs.schema import TABLES
from infra.settings import FOLDER
from infra.table import TABLE
from tests.infra.planning import CONNECTOR

_LOG = "projects/acme-inspect/logs/adk-inspect-audit"
ENTRIES = f'logName=("{_LOG}" OR "{_LOG}-digests")'
# What Pulumi's language host does: it runs the project's folder, from inside it.
AS_PULUMI_DOES = """
import runpy, pulumi
from pulumi.runtime import Mocks, set_mocks

class Unused(Mocks):
    call = new_resource = None

set_mocks(Unused())
try:
    runpy.run_path(".", run_name="__main__")
except pulumi.RunError as error:
    print(error)
"""


def test_the_plan_prints_its_resources_and_warns_of_quotas(example):
    command = [sys.executable, "-m", "infra.plan"]
    done = subprocess.run(command, cwd=FOLDER.parent, capture_output=True, text=True, check=True)
    resources = json.loads(done.stdout)
    cloud_run, balancer = done.stderr.splitlines()
    assert ("31 vCPU" in cloud_run, "11 backend services" in balancer) == (True, True)
    assert {tuple(resource) for resource in resources} == {("type", "name", "inputs")}
    names = [(resource["type"], resource["name"]) for resource in resources]
    assert names == sorted({(resource["type"], resource["name"]) for resource in example.all})
    assert "secret.invalid" not in done.stdout
    assert str(FOLDER.parent) not in done.stdout


def test_pulumi_can_start_it_from_its_folder_and_is_told_what_is_missing():
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [sys.executable, "-c", AS_PULUMI_DOES]
    assert "lockAuditBucket: is required" in subprocess.check_output(
        command, cwd=FOLDER, env=environment, text=True
    )


def test_threads_match_concurrency_and_instances_are_capped(planned):
    for name, function in planned(stack={"maxInstances": 2}).of(":Function").items():
        service = function["serviceConfig"]
        threads = int(service["environmentVariables"]["THREADS"])
        assert (threads, service["availableCpu"]) == (service["maxInstanceRequestConcurrency"], "1")
        alone = name in ("alerts", "review", "audit", "traces")
        assert service["maxInstanceCount"] == (1 if alone else 2)


def test_traces_scale_out_if_they_read_no_logs(planned):
    functions = planned({"apps.billing.trace_logs": None}, {"maxInstances": 2}).of(":Function")
    assert functions["traces"]["serviceConfig"]["maxInstanceCount"] == 2


def test_only_those_that_read_postgres_enter_its_network(example):
    services = {name: f["serviceConfig"] for name, f in example.of(":Function").items()}
    inside = {name for name, service in services.items() if "directVpcNetworkInterfaces" in service}
    assert inside == {"sessions", "timeline", "state", "traces", "verdicts", "break_glass", "audit"}


def test_a_connector_and_warm_instances_serve_those_that_read_sessions(planned):
    stack = {"subnetwork": None, "vpcConnector": CONNECTOR, "minInstances": 2}
    services = {n: f["serviceConfig"] for n, f in planned(stack=stack).of(":Function").items()}
    found = {n: (s.get("vpcConnector"), s["minInstanceCount"]) for n, s in services.items()}
    readers = dict.fromkeys(
        ("sessions", "timeline", "state", "verdicts", "break_glass"), (CONNECTOR, 2)
    )
    assert found == dict.fromkeys(TABLE, (None, 0)) | readers | dict.fromkeys(
        ("traces", "audit"), (CONNECTOR, 1)
    )


def test_accounts_are_made_one_at_a_time(example):
    accounts = example.of(":Account")
    before = [{n for k, n in example.waits_for(":Account", a) if k == "Account"} for a in accounts]
    assert sorted(map(len, before)) == list(range(len(accounts)))


def test_one_function_is_made_alone_after_every_account(example):
    before = {name: example.waits_for(":Function", name) for name in TABLE}
    first = {name: [n for kind, n in found if kind == "Function"] for name, found in before.items()}
    assert first == {name: ["sessions"] for name in TABLE} | {"sessions": []}
    assert {("Account", name) for name in example.of(":Account")} <= before["sessions"]


def test_everything_waits_for_the_apis(example):
    apis = {("Service", name) for name in example.of(":Service")}
    for resource in example.all:
        if resource["type"].startswith("gcp:") and not resource["type"].endswith(":Service"):
            assert apis <= example.waits_for(resource["type"], resource["name"]), resource["name"]
    wanted = "aiplatform bigquery cloudidentity cloudscheduler cloudtrace firestore iamcredentials"
    assert {("Service", f"acme-inspect/{api}") for api in wanted.split()} <= apis
    assert ("Service", "acme-agents/telemetry") in apis


def test_a_function_waits_for_its_bindings_and_for_the_audit_trail(example):
    assert example.waits_for(":Function", "break_glass") >= {
        ("ProjectBucketConfig", "audit"),
        ("ProjectSink", "audit"),
        ("ProjectExclusion", "requests"),
        ("Database", "grants"),
        ("SecretVersion", "pagerduty_key"),
        ("IAMMember", "break_glass/writeLogs/acme-inspect"),
        ("IAMMember", "build/sources"),
    }
    assert ("ProjectSink", "audit") in example.waits_for(":ProjectExclusion", "audit")


def test_audit_entries_go_to_their_bucket_and_not_to_the_default_one(example):
    sink, bucket = example.of(":ProjectSink")["audit"], example.of(":ProjectBucketConfig")["audit"]
    place = "projects/acme-inspect/locations/europe-west1/buckets/adk-inspect-audit"
    assert (sink["filter"], sink["destination"]) == (ENTRIES, f"logging.googleapis.com/{place}")
    assert (bucket["retentionDays"], bucket["locked"]) == (400, False)
    assert example.of(":LogView")["audit"]["bucket"] == place
    exclusions = example.of(":ProjectExclusion")
    assert exclusions["audit"]["filter"] == ENTRIES
    for function in example.of(":Function").values():
        assert f'"{function["name"]}"' in exclusions["requests"]["filter"]


def test_a_locked_trail_in_another_project(planned):
    view = "projects/acme-vault/locations/eu/buckets/reads/views/all"
    plan = planned({"audit.view": view}, {"lockAuditBucket": True})
    bucket = plan.of(":ProjectBucketConfig")["audit"]
    assert (bucket["project"], bucket["locked"]) == ("acme-vault", True)
    writer = "serviceAccount:service-123456789012@gcp-sa-logging.iam.gserviceaccount.com"
    place = 'project acme-vault if resource.name.endsWith("locations/eu/buckets/reads")'
    assert plan.held_by(writer) == {("roles/logging.bucketWriter", place)}
    assert any(name.startswith("sink/") for _, name in plan.waits_for(":Function", "timeline"))
    policy = plan.of(":AlertPolicy")["audit-bucket-changed"]
    assert policy["project"] == policy["notificationChannels"][0].split("/")[1] == "acme-vault"


def test_a_teardown_keeps_the_audit_trail_and_the_runs(example):
    kept = {
        (r.type.rpartition(":")[2], r.name) for r in example.requests.values() if r.retainOnDelete
    }
    tables = {("Table", table.name) for table in TABLES}
    indexes = ("claims/sessions", "claims/sessions-by-id", "(default)/sessions-by-id")
    agents = {("Index", f"acme-agents/{name}") for name in indexes}
    assert kept == {("ProjectBucketConfig", "audit"), ("Dataset", "runs"), *tables, *agents}


@pytest.mark.parametrize(
    ("name", "term"),
    [
        ("audit-sink-changed", '"/sinks/adk-inspect-audit"'),
        ("audit-bucket-changed", '"/buckets/adk-inspect-audit"'),
        ("audit-write-failed", 'jsonPayload.event="audit_unavailable"'),
        ("audit-routing-failed", 'resource.labels.name="adk-inspect-audit"'),
        ("access-stands-out", 'jsonPayload.event="access_review_marked"'),
        ("access-not-reviewed", 'jsonPayload.event="access_review_failed"'),
        ("release-behaves-worse", 'jsonPayload.event="behaviour_alert"'),
        ("releases-not-compared", 'jsonPayload.event="alerts_failed"'),
    ],
)
def test_somebody_is_told(example, name, term):
    policy = example.of(":AlertPolicy")[name]
    assert term in policy["conditions"][0]["conditionMatchedLog"]["filter"]
    assert len(policy["notificationChannels"]) == 1
    assert policy["alertStrategy"]["notificationRateLimit"]


def test_the_reviews_alert_links_to_the_period_that_raised_it(example):
    policy = example.of(":AlertPolicy")["access-stands-out"]
    labels = policy["conditions"][0]["conditionMatchedLog"]["labelExtractors"]
    assert labels == {"since": "EXTRACT(jsonPayload.since)", "until": "EXTRACT(jsonPayload.until)"}
    link = "/#/audit/review?since=${log.extracted_label.since}&until=${log.extracted_label.until}"
    assert policy["documentation"]["content"].endswith(link)


@pytest.mark.parametrize("name", ["alerts", "review"])
def test_a_schedule_calls_its_function_as_the_one_account_that_may(example, name):
    target = example.of(":Job")[name]["httpTarget"]
    assert (target["httpMethod"], target["uri"]) == ("POST", target["oidcToken"]["audience"])
    assert target["uri"].startswith(f"https://adk-inspect-{name}-")
    caller = example.of(":ServiceIamMember")[name]["member"]
    assert caller == f"serviceAccount:{target['oidcToken']['serviceAccountEmail']}"


def test_the_tables_are_the_recorders(example):
    tables = example.of(":Table")
    days = {name: t["timePartitioning"]["expirationMs"] / 86_400_000 for name, t in tables.items()}
    long_kept = ("runs", "losses", "usage", "scores", "verdicts", "mends")
    assert days == dict.fromkeys(long_kept, 400) | {"steps": 90}
    for table in TABLES:
        made = tables[table.name]
        assert json.loads(made["schema"]) == table.bigquery_schema()
        assert made["timePartitioning"]["field"] == table.partition_by
        assert (made["clusterings"], made["requirePartitionFilter"]) == ([*table.cluster_by], True)


def test_every_folder_of_functions_has_its_row():
    assert {path.parent.name for path in FOLDER.parent.glob("functions/*/main.py")} == set(TABLE)
