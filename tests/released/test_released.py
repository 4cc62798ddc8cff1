"""What a release stored still opens whole, and what it offered is still there."""

import inspect
import json
import pkgutil
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from adk_inspect.config import load_config
from adk_inspect.local.cli import main
from tests.support.site import Site

# CHANGELOG.md names each, with what to use in its place.
REMOVED = re.compile(
    r"panels/.*\.rows\[\]\.(withProblem:integer|handedOff:integer|failed\b)"
    r"|summarize_audit 200.people\[\].reads|figure=reads$"
    r"|report_customer_access \?sessions|session_only_records"
)
ALL_TIME = {"since": "2026-12-01", "until": "2027-01-01"}


@pytest.fixture(
    params=sorted(p.parent for p in Path(__file__).parent.glob("*/openapi.json")),
    ids=lambda p: p.name,
)
def release(request):
    return request.param


@pytest.fixture
def upgraded(release, tmp_path):
    """Today's code, started on the release's files."""
    folder = shutil.copytree(release, tmp_path / "site")
    (folder / "laptop.toml").rename(folder / "adk-inspect.toml")
    with closing(sqlite3.connect(folder / "grants.db")) as grants:
        grants.executescript((release / "grants.sql").read_text())
    return Site(folder)


def stored(folder, pattern):
    files = sorted(folder.glob(pattern))
    return [json.loads(line) for file in files for line in file.read_text().splitlines() if line]


def test_a_configuration_keeps_every_value(release):
    now = load_config(release / "cloud.toml").model_dump(mode="json", exclude_unset=True)
    assert now == json.loads((release / "cloud.json").read_text())


def test_audit_records_open_whole(release, upgraded):
    answer = upgraded.read("/audit", "auditor", None)
    found = {(record["requestId"], record["outcome"]): record for record in answer["records"]}
    assert answer["unreadable"] == 0
    for record in stored(release, "audit.jsonl"):
        assert found[record["requestId"], record["outcome"]].items() >= record.items()


def test_grants_open_whole(upgraded):
    oldest_first = upgraded.read("/break-glass", "approver", None)["requests"][::-1]
    assert [(grant["decidedBy"], grant["revokedBy"]) for grant in oldest_first] == [
        ("approver@example.com", "engineer@example.com"),
        ("approver@example.com", None),
        ("approver@example.com", None),
        (None, None),
    ]
    assert [grant["status"] for grant in oldest_first[:2]] == ["revoked", "denied"]
    assert {(g["session"], g["reason"], g["minutes"]) for g in oldest_first} == {
        ("refund", "Outage", 15)
    }


@pytest.fixture
def read(upgraded):
    def read(path):
        answer = upgraded.read(f"/apps/billing/{path}", "analyst", None, query_string=ALL_TIME)
        assert answer["warnings"] == []
        return answer

    return read


def test_run_step_and_loss_rows_open_whole(release, read):
    steps = stored(release, "runs/steps/*")
    for row in {row["run_id"]: row for row in stored(release, "runs/runs/*")}.values():
        run = read(f"runs/{row['run_id']}")
        assert datetime.fromisoformat(run["startedAt"]) == datetime.fromisoformat(row["started_at"])
        assert (run["outcome"], run["toolCalls"], run["tokens"]["input"], run["errorCode"]) == (
            row["outcome"],
            row["tool_calls"],
            row["input_tokens"],
            row["error_code"],
        )
        assert [(step["kind"], step["tool"], step["errorCode"]) for step in run["steps"]] == [
            (step["kind"], step["tool"], step["error_code"])
            for step in steps
            if step["run_id"] == row["run_id"]
        ]
        found = [f"{f['severity']}/{f['type']}/{f['tool'] or ''}" for f in run["findings"] or ()]
        assert found == row.get("findings", "").split()
    [health] = read("panels/health")["rows"]
    assert (health["droppedRuns"], health["hookErrors"]) == (1, 1)


def test_usage_and_score_rows_open_whole(release, read):
    usage = {(row["run_id"], row["model"]): row for row in stored(release, "runs/usage/*")}
    named = [row for row in read("panels/tokens")["rows"] if row["model"] != "[unknown]"]
    assert sum(row["inputTokens"] for row in named) == sum(
        row["input_tokens"] for row in usage.values()
    )
    total = sum(row["count"] * row["mean"] for row in read("panels/scores")["rows"])
    assert total == pytest.approx(sum(row["value"] for row in stored(release, "runs/scores/*")))


def offered(document):
    """Each route, parameter, field and choice, by the way that a client reaches it."""

    def within(schema, place, inside=()):
        if name := schema.get("$ref", "").rpartition("/")[2]:
            if name not in inside:
                yield from within(document["components"]["schemas"][name], place, (*inside, name))
            return
        yield from (f"{place}={choice}" for choice in schema.get("enum", ()))
        if schema.get("type"):
            yield f"{place}:{schema['type']}"
        for option in schema.get("anyOf", ()):
            yield from within(option, place, inside)
        yield from within(schema["items"], f"{place}[]", inside) if schema.get("items") else ()
        for field, value in schema.get("properties", {}).items():
            yield f"{place}.{field}"
            yield from within(value, f"{place}.{field}", inside)

    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            route = f"{method} {path} {operation['operationId']}"
            yield route
            for parameter in operation["parameters"]:
                yield from within(parameter["schema"], f"{route} ?{parameter['name']}")
            bodies = {"body": operation.get("requestBody", {}), **operation["responses"]}
            for name, body in bodies.items():
                for media_type, content in body.get("content", {}).items():
                    yield f"{route} {name} {media_type}"
                    yield from within(content.get("schema", {}), f"{route} {name}")


def demanded(document):
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
            names = [p["name"] for p in operation["parameters"] if p.get("required")]
            yield (method, path), {*names, *body.get("schema", {}).get("required", ())}


def test_no_route_parameter_or_field_is_gone_and_none_is_newly_required(release, upgraded):
    then = json.loads((release / "openapi.json").read_text())
    now = upgraded.read("/openapi.json", "ops", None)
    assert [
        gone for gone in set(offered(then)) - set(offered(now)) if not REMOVED.search(gone)
    ] == []
    required = dict(demanded(now))
    assert [route for route, names in demanded(then) if required[route] - names] == []


def test_no_command_or_flag_is_gone(release):
    for name, then in json.loads((release / "commands.json").read_text()).items():
        parameters = main.get_command(None, name).params
        assert {flag for p in parameters for flag in p.opts} >= set(then["options"]), name
        arguments = [p.name for p in parameters if p.param_type_name == "argument"]
        assert arguments[: len(then["arguments"])] == then["arguments"], name


def test_no_import_or_argument_is_gone(release):
    for name, arguments in json.loads((release / "imports.json").read_text()).items():
        found = pkgutil.resolve_name(name)
        if arguments is not None:
            now = [p for p in inspect.signature(found).parameters.values() if p.name != "self"]
            assert [p.name for p in now if p.name in arguments] == arguments, name
            assert all(p.default is not p.empty for p in now if p.name not in arguments), name
