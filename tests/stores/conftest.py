import pytest

from tests.support import writers
from tests.support.events import REFUND_POLICY
from tests.support.site import Site

STORES = (
    "sqlite",
    "sqlite-database-service",
    "exported-camel",
    "exported-snake",
    "firestore-python",
    "firestore-java",
    "postgres",
)


@pytest.fixture(params=STORES)
def store(request, tmp_path):
    """A writer for each kind of session store."""
    match request.param:
        case "sqlite":
            return writers.sqlite(tmp_path)
        case "sqlite-database-service":
            return writers.database(f"sqlite+aiosqlite:///{tmp_path}/sessions.db")
        case "exported-camel" | "exported-snake":
            return writers.ExportWriter(tmp_path, camel=request.param == "exported-camel")
        case "postgres":
            return writers.postgres(request.getfixturevalue("postgres"))
        case "firestore-python":
            request.getfixturevalue("firestore_emulator")
            return writers.firestore_python()
        case "firestore-java":
            request.getfixturevalue("firestore_emulator")
            return writers.JavaWriter()


@pytest.fixture
def site(store, tmp_path):
    return Site(tmp_path, {"sessions": store.setting, **REFUND_POLICY})
