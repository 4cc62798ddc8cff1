import pytest
from click.testing import CliRunner

from adk_inspect.common.problems import SetupError
from infra import plan
from infra.settings import FOLDER, Stack, read_settings
from tests.infra.planning import CONNECTOR, SECRET, Plan, isolated, write_stack

VIEW = "projects/acme-inspect/locations/europe-west1/buckets/adk-inspect-audit/views"


def refusal(stack_file):
    attempt = Plan()
    with pytest.raises(SetupError) as raised:
        attempt.run(stack_file)
    assert attempt.all == []
    return str(raised.value)


@pytest.mark.parametrize(
    "name",
    [
        "gcp:project",
        "gcp:region",
        "configFile",
        "domain",
        "alertEmails",
        "auditRetentionDays",
        "lockAuditBucket",
        "key",
        "ticketsSecret",
        "databasePassword",
        "pagerdutyKey",
        "subnetwork",
    ],
)
def test_a_missing_setting_is_named(tmp_path, name):
    assert f"\n  {name}: is required" in refusal(write_stack(tmp_path, stack={name: None}))


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("lockAuditBuckett", True, "unknown key"),
        ("lockAuditBucket", "later", "boolean"),
        ("auditRetentionDays", 3651, "3650"),
        ("maxInstances", 0, "greater"),
        ("minInstances", 4, "more than maxInstances"),
        ("vpcConnector", "inspect", "pattern"),
        ("vpcConnector", CONNECTOR, "the place of subnetwork"),
        ("vpcConnector", CONNECTOR.replace("europe", "us"), "gcp:region"),
        ("scriptClientIds", ["GOCSPX-hunter2"], "pattern"),
        ("domain", "https://inspect.example.com", "pattern"),
        ("prefix", "a-name-that-is-too-long", "pattern"),
        ("alertEmails", [], "at least 1"),
        ("alertEmails", "me@example.com", "a list"),
        ("recorders", ["allUsers"], "pattern"),
        ("notificationChannels", ["projects/other/notificationChannels/1"], "gcp:project"),
        ("key", "hunter2", "32"),
        ("key", "hunter2" * 9, "plain text"),
        ("pageUrl", SECRET, "used only for"),
        ("oauthClientId", "1.apps.example", "set both"),
        ("bucketProjects", {"acme-artefacts": "acme-agents"}, "no app uses"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, name, value, words):
    message = refusal(write_stack(tmp_path, stack={name: value}))
    assert f"\n  {name}" in message
    assert words in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("apps.billing.sessions", "sqlite:///sessions.db", "disk"),
        ("apps.billing.sessions", "exports", "disk"),
        ("apps.billing.artifacts", "artifacts", "disk"),
        ("apps.billing.traces", "sqlite:///spans.db", "disk"),
        ("audit.sink", "audit.jsonl", "disk"),
        ("dashboards.store", "runs", "disk"),
        ("break_glass.store", "sqlite:///grants.db", "disk"),
        ("apps.travel.sessions", "postgresql://me:hunter2@10.0.0.3/db", "databasePassword"),
        ("apps.travel.sessions", "postgresql://me@10.0.0.3/db?password=hunter2", "password"),
        ("apps.travel.sessions", "postgresql://10.0.0.3/db", "no database role"),
        ("apps.travel.sessions", "postgresql://me@localhost/db", "this machine"),
        ("apps.travel.sessions", "postgresql://me@/db?host=/var/run", "this machine"),
        ("apps.travel.sessions", "postgresql://me@10.0.0.3/db?sslrootcert=ca.pem", "no file"),
        ("apps.travel.sessions", "postgresql://me@10.0.0.3:x/db", "bad host or port"),
        ("apps.travel.sessions", "mysql://me:hunter2@10.0.0.3/db", "databasePassword"),
        ("apps.travel.sessions", "mysql://me@/db?unix_socket=/run/mysqld.sock", "this machine"),
        ("apps.travel.sessions", "mariadb://me@10.0.0.3/db?ssl_ca=ca.pem", "no file"),
        ("apps.billing.trace_objects", "gs://acme-artifacts", "only artifact_download"),
        ("apps.billing.trace_objects", "gs://acme-artifacts/claims/x", "only artifact_download"),
        ("apps.billing.trace_logs", f"{VIEW}/_AllLogs", "audit trail"),
        ("apps.billing.traces", "bigquery://acme-inspect/agent_runs", "two datasets"),
        ("audit.view", None, "is required"),
        ("audit.view", "projects/acme-inspect/locations/global/buckets/_Default/views/a", "new"),
        ("audit.sink", "logging://acme-vault", "gcp:project"),
        ("roles", {}, "nobody"),
        ("break_glass.store", "firestore://acme-inspect/(default)", "of its own"),
        ("break_glass.page_url", "http://127.0.0.1:9/page", "this machine"),
        ("break_glass.page_url", "https://hooks.slack.com/services/hunter2", "pageUrl"),
        ("break_glass.site_url", "https://other.example.com", "https://inspect.example.com"),
        ("tickets", {"source": "http://localhost:9/tickets"}, "this machine"),
        ("tickets", {"source": "tickets.json"}, "gs://BUCKET"),
    ],
)
def test_what_cannot_be_deployed_is_named(tmp_path, key, value, words):
    message = refusal(write_stack(tmp_path, {key: value}))
    assert f"\n  {key}" in message
    assert words in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("key", "name"), [("dashboards", "recorders"), ("apps.travel", "subnetwork")]
)
def test_a_setting_with_nothing_to_serve_is_named(tmp_path, key, name):
    assert f"\n  {name}: " in refusal(write_stack(tmp_path, {key: None}))


def settings_of(stack_file):
    return isolated(lambda: plan.load_stack(stack_file) or read_settings())


def test_a_stack_file_as_people_save_it(tmp_path):
    config = {"apps.billing.trace_objects": "gs://acme-artifacts/completions/"}
    usual = {"bucketProjects": None}
    clean = settings_of(write_stack(tmp_path, config, usual)).stack
    typed = {"domain": " Inspect.Example.COM", "alertEmails": ["Security@Example.com"]}
    path = write_stack(tmp_path, config, usual | typed | {"lockAuditBucket": "False"})
    text = path.read_text().replace("adk-inspect:", "").replace("\n", "\r\n")
    path.write_bytes(text.encode("utf-8-sig"))
    assert settings_of(path).stack == clean


@pytest.mark.parametrize("text", ["", "config: [a]", "config:\n\tkey: hunter2"])
def test_a_broken_stack_file(tmp_path, text):
    (path := tmp_path / "Pulumi.broken.yaml").write_text(text)
    assert "must be YAML with a `config` map" in refusal(path)
    assert "hunter2" not in refusal(path)


def test_a_refused_plan_prints_only_its_reason():
    result = isolated(lambda: CliRunner().invoke(plan.main, ["--stack", "missing"]))
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Pulumi.missing.yaml: No such file" in result.stderr


def test_the_docs_name_every_setting():
    page = (FOLDER.parent / "docs" / "deploy.md").read_text(encoding="utf-8")
    assert [f.alias for f in Stack.model_fields.values() if f"| `{f.alias}` |" not in page] == []
