import pytest

from tests.support import agent_engine, writers

STORES = (
    "sqlite",
    "sqlite-database-service",
    "exported-camel",
    "exported-snake",
    "firestore-python",
    "firestore-java",
    "postgres",
    "mariadb",
    "mysql",
    "agent-engine-python",
    "agent-engine-java",
)


@pytest.fixture
def engine(monkeypatch):
    with agent_engine.AgentEngine() as server:
        monkeypatch.setenv("ADK_INSPECT_AIPLATFORM_ENDPOINT", server.address)
        yield server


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
        case "postgres" | "mariadb" | "mysql":
            return writers.on_server(request.getfixturevalue(request.param))
        case "firestore-python":
            request.getfixturevalue("firestore_emulator")
            return writers.firestore_python()
        case "firestore-java":
            request.getfixturevalue("firestore_emulator")
            return writers.JavaWriter()
        case "agent-engine-python":
            return agent_engine.python_writer(request.getfixturevalue("engine"))
        case "agent-engine-java":
            return agent_engine.JavaWriter(request.getfixturevalue("engine"))
