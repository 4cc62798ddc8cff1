import hashlib
import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from click.testing import CliRunner

from adk_inspect.common.problems import SetupError
from infra import bundle, pins
from infra.bundle import write_bundles
from infra.contents import ROOT
from infra.table import TABLE
from tests.infra.planning import write_config
from tests.support import bundles

READERS = {"sessions", "timeline", "state", "traces", "verdicts", "break_glass", "audit"}
MASKING = {
    "verdicts",
    "timeline",
    "state",
    "traces",
    "artifacts_list",
    "artifact_download",
    "break_glass",
}
MASKING |= {"dashboards", "alerts"}  # they check the names in stored rows


@pytest.fixture(scope="module")
def zips(tmp_path_factory):
    return write_bundles(ROOT / "infra" / "example.toml", tmp_path_factory.mktemp("zips"))


def read(archive, name):
    return zipfile.Path(archive, name).read_text()


def holding(zips, pattern):
    return {
        name
        for name, archive in zips.items()
        if any(re.search(pattern, inside) for inside in zipfile.ZipFile(archive).namelist())
    }


def requiring(zips, library):
    return {n for n, z in zips.items() if f"\n{library}==" in f"\n{read(z, 'requirements.txt')}"}


def changed(before, after):
    return {name for name in before if before[name].name != after[name].name}


def test_a_zip_is_named_by_its_content(zips):
    assert zips.keys() == TABLE.keys()
    for name, archive in zips.items():
        assert archive.name == f"{name}-{hashlib.sha256(archive.read_bytes()).hexdigest()[:16]}.zip"


def test_another_checkout_differs_only_where_it_was_edited(zips, tmp_path):
    for name in ("shared", "functions", "infra"):
        shutil.copytree(ROOT / name, tmp_path / name, copy_function=shutil.copyfile)
    shutil.copy(ROOT / "constraints.txt", tmp_path)
    package = tmp_path / "shared" / "adk_inspect"
    for path in (package / "endpoints/state.py", package / "local/app.py"):
        path.write_text(path.read_text() + "# edited\n")
    (package / "redaction/text/languages/.DS_Store").touch()
    config = tmp_path / "infra" / "example.toml"
    config.write_bytes(
        ("# edited\n" + config.read_text()).replace("\n", "\r\n").encode("utf-8-sig")
    )
    environment = os.environ | {"TZ": "Asia/Tokyo", "PYTHONHASHSEED": "1"}
    command = [sys.executable, "-m", "infra.bundle", "out"]
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    after = dict(zip(zips, (tmp_path / line for line in printed.splitlines()), strict=True))
    assert changed(zips, after) == {"state"}


@pytest.mark.parametrize(
    ("pattern", "functions"),
    [
        (r"/local/|sqlite|/plugin\.py|backfill|dashboards/folder|\.pyc$|^tests|^infra", set()),
        (r"audit/file|artifacts/files|sessions/exported|tickets/(file|jira|contract)", set()),
        (r"^adk_inspect/ui/", {"ui"}),
        (r"sessions/postgres", READERS),
        (r"redaction/text/masker", MASKING),
        (r"artifacts/gcs", {"artifacts_list", "artifact_download"}),
        (r"break_glass/pager", {"break_glass"}),
        (r"^(main\.py|requirements\.txt)$", set(TABLE)),
    ],
)
def test_a_zip_holds_only_what_its_function_can_import(zips, pattern, functions):
    assert holding(zips, pattern) == functions


@pytest.mark.parametrize(
    ("library", "functions"),
    [
        ("functions-framework", set(TABLE)),
        ("psycopg-binary", READERS),
        ("google-cloud-firestore", READERS | {"artifacts_list"}),
        ("google-cloud-storage", {"artifacts_list", "artifact_download", "traces"}),
        (
            "google-cloud-bigquery",
            {"dashboards", "alerts"} | READERS - {"sessions", "state", "audit"},
        ),
        ("wordfreq", MASKING),
        ("google-cloud-trace", {"traces"}),
        ("google-cloud-logging", set(TABLE) - {"ui", "alerts"}),
        ("grpcio", set(TABLE) - {"ui"}),
        *((name, set()) for name in ("google-adk", "duckdb", "sqlglot", "waitress", "google-re2")),
        ("colorama", set()),  # for Windows
    ],
)
def test_a_zip_requires_only_what_its_function_imports(zips, library, functions):
    assert requiring(zips, library) == functions


def test_requirements_are_the_pinned_ones(zips):
    pinned = {line.partition(" ;")[0] for line in pins.CONSTRAINTS.read_text().splitlines()}
    for archive in zips.values():
        assert set(read(archive, "requirements.txt").splitlines()) <= pinned


def test_requirements_follow_the_configuration(tmp_path):
    changes = {"apps.travel": None, "redaction.patterns": {"VOUCHER": r"V-\d+"}}
    zips = write_bundles(write_config(tmp_path, changes), tmp_path)
    assert requiring(zips, "psycopg") == set()
    assert requiring(zips, "google-re2") == set(TABLE)  # each checks the patterns as it starts


def test_mysql_on_cloud_sql_brings_its_driver_and_the_connector(zips, tmp_path):
    url = "mysql+aiomysql://reader@/adk?unix_socket=/cloudsql/acme-agents:europe-west1:main"
    built = write_bundles(write_config(tmp_path, {"apps.travel.sessions": url}), tmp_path)
    for library in ("pymysql", "cloud-sql-python-connector"):
        assert (requiring(zips, library), requiring(built, library)) == (set(), READERS)
    assert requiring(built, "psycopg") == set()
    source = bundles.unpack(built["sessions"], tmp_path / "source")
    with bundles.skipping_without_index():
        python = bundles.environment(source, bundles.runtime_python())
    script = "from adk_inspect.stores.sessions import cloud_sql, mysql"
    subprocess.run([python, "-c", script], cwd=source, env={"NO_GCE_CHECK": "true"}, check=True)


def test_a_ticket_file_is_read_from_its_bucket_and_is_in_no_zip(tmp_path):
    tickets = {"source": "gs://acme-tickets/tickets.json"}
    built = write_bundles(write_config(tmp_path, {"tickets": tickets}), tmp_path)
    readers = READERS - {"break_glass", "audit"} | {"artifacts_list", "artifact_download"}
    assert (holding(built, "tickets/bucket"), holding(built, "tickets.json")) == (readers, set())


def test_a_databases_own_authority_travels_to_those_that_read_it(tmp_path):
    (authority := tmp_path / "ca.pem").write_text("a certificate")
    url = f"postgresql://reader@10.20.0.3/adk?sslrootcert={authority}&sslmode=verify-ca"
    built = write_bundles(write_config(tmp_path, {"apps.travel.sessions": url}), tmp_path)
    assert holding(built, "^authority-") == READERS
    inside = tomllib.loads(read(built["state"], "adk-inspect.toml"))["apps"]["travel"]["sessions"]
    name = inside.partition("sslrootcert=")[2].removesuffix("&sslmode=verify-ca")
    assert read(built["state"], name) == "a certificate"


def test_a_library_that_nobody_listed_stops_the_build():
    with pytest.raises(SetupError, match="would import duckdb"):
        pins.requirements(["duckdb"])


def test_the_command_says_why_it_cannot(tmp_path):
    (taken := tmp_path / "taken").touch()
    assert "Cannot write to" in CliRunner().invoke(bundle.main, [str(taken)]).stderr
    config = write_config(tmp_path, {"audit.sink": "audit.jsonl"})
    result = CliRunner().invoke(bundle.main, [str(tmp_path / "out"), "--config", str(config)])
    assert (result.exit_code, "audit.sink" in result.stderr) == (1, True)
    assert not (tmp_path / "out").exists()
