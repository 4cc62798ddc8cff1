import os
import shutil
import tempfile

# Before any Google client is imported: never look for a metadata server or real credentials.
os.environ["NO_GCE_CHECK"] = "true"
os.environ["CLOUDSDK_CONFIG"] = os.devnull
os.environ.pop("GOOGLE_APPLICATION_CREDENTIALS", None)
os.environ["ADK_INSPECT_KEY"] = "a key for tests, of at least 32 characters"
for _name in ("ADK_INSPECT_TOKEN", "ADK_INSPECT_CONFIG"):
    os.environ.pop(_name, None)

import pytest
from hypothesis import HealthCheck, settings

from adk_inspect.local.demo.app import build_demo
from tests.support import emulators, writers
from tests.support.events import REFUND_POLICY
from tests.support.iap import Iap
from tests.support.logging_server import LoggingServer
from tests.support.mariadb import MariaDb, MySql
from tests.support.pager import receiving_pages
from tests.support.postgres import Postgres
from tests.support.site import Site

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


# `make quick` runs the tests whose paths start like one of these.
QUICK = (
    *("tests/test_config", "tests/test_docs", "tests/test_structure", "tests/released/"),
    *(
        "tests/views/",
        "tests/ledger/",
        "tests/outbound/",
        "tests/evals/test_stand_ins",
        "tests/access/test_tickets",
        "tests/audit/test_writing",
    ),
    *("tests/redaction/test_names", "tests/redaction/test_allow", "tests/redaction/text/test_k"),
    *("tests/endpoints/test_summary", "tests/endpoints/test_state", "tests/endpoints/test_access"),
    *("tests/test_agreement", "tests/recorder/test_rows", "tests/infra/test_settings"),
)


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(QUICK):
            item.add_marker(pytest.mark.quick)


@pytest.fixture(scope="session", autouse=True)
def _private_state_folder():
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", folder)
        yield


@pytest.fixture(scope="session")
def firestore_emulator():
    if reason := emulators.why_no_firestore():
        pytest.skip(reason)
    with emulators.firestore() as address, pytest.MonkeyPatch.context() as patch:
        patch.setenv("FIRESTORE_EMULATOR_HOST", address)
        yield address


@pytest.fixture(scope="session")
def gcs_emulator():
    with emulators.cloud_storage() as origin, pytest.MonkeyPatch.context() as patch:
        patch.setenv("STORAGE_EMULATOR_HOST", origin)
        yield origin


@pytest.fixture(scope="session")
def postgres():
    if reason := Postgres.why_missing():
        pytest.skip(reason)
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    if reason := MariaDb.why_missing():
        pytest.skip(reason)
    with MariaDb() as server:
        yield server


@pytest.fixture(scope="session")
def mysql():
    if reason := MySql.why_missing():
        pytest.skip(reason)
    with MySql() as server:
        yield server


@pytest.fixture
def cloud_logging(monkeypatch):
    with LoggingServer() as server:
        monkeypatch.setenv("ADK_INSPECT_LOGGING_ENDPOINT", server.address)
        yield server


@pytest.fixture(scope="session")
def iap():
    with Iap() as server:
        yield server


@pytest.fixture
def pager():
    with receiving_pages() as receiver:
        yield receiver


@pytest.fixture
def store(tmp_path):
    """Writes sessions through ADK. tests/stores overrides it with every kind of store."""
    return writers.ExportWriter(tmp_path)


@pytest.fixture
def make_site(store, tmp_path):
    """An installation over `store`, with the refund's allow-lists and any further settings."""

    def make(app=(), **sections):
        return Site(tmp_path, {"sessions": store.setting, **REFUND_POLICY, **dict(app)}, **sections)

    return make


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture(scope="session")
def _built_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    build_demo(folder)
    return folder


@pytest.fixture
def demo_folder(_built_demo, tmp_path):
    """A copy of the demo's data that a test may change."""
    return shutil.copytree(_built_demo, tmp_path / "demo")
