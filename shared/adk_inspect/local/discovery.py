"""Finds agents' data under a path, as `adk web` and `adk eval` leave it."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from adk_inspect.common.keys import state_folder
from adk_inspect.common.problems import SetupError, Unavailable
from adk_inspect.config.addresses import SqliteFile, scheme
from adk_inspect.config.stores import UNKNOWN_ZONE
from adk_inspect.stores.sessions import open_session_store
from adk_inspect.stores.sessions.base import SessionStore

TIMEOUT_SECONDS = 30
_EXPECTED = (
    "Give an agent's folder with .adk/session.db, a session database, an exported .json session"
    " or an .evalset_result.json."
)


def as_found(apps: dict[str, Any]) -> dict[str, Any]:
    """Settings to read stores by. Nobody has yet said in which zone an older one keeps time."""
    return {name: {"time_zone": UNKNOWN_ZONE, **settings} for name, settings in apps.items()}


def own_audit_trail() -> str:
    """Where reads are recorded while there is no configuration to say so."""
    return str(state_folder() / "audit.jsonl")


def stores_beside(sessions: str) -> dict[str, str]:
    """An app's settings: this session store, and the files and spans that lie beside it."""
    settings = {"sessions": sessions}
    if scheme(sessions) == "sqlite":
        database = Path(SqliteFile.at(sessions).path)
        folder = database.parent
        # Beside its session.db, `adk web` makes the folder when the agent first saves a file.
        if database.name == "session.db" or (folder / "artifacts").is_dir():
            settings["artifacts"] = str(folder / "artifacts")
        if (folder / "spans.db").is_file():
            settings["traces"] = str(SqliteFile(str(folder / "spans.db")))
    return settings


class AgentData:
    """What is under one path. Ask again to find what has appeared since."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.faults: list[str] = []
        """Why a store was left out, when `apps` last looked."""
        self._stores: dict[str, SessionStore] = {}
        self._names: dict[str, list[str]] = {}

    def store(self, sessions: str) -> SessionStore:
        if sessions not in self._stores:
            self._stores[sessions] = open_session_store(sessions, TIMEOUT_SECONDS)
        return self._stores[sessions]

    def apps(self) -> dict[str, dict[str, str]]:
        """Each app's store settings. A store that fails keeps the apps that it was seen to have."""
        holders, self.faults = defaultdict[str, list[str]](list), []
        for sessions in self._session_stores():
            try:
                self._names[sessions] = self.store(sessions).apps()
            except Unavailable as problem:
                self.faults.append(f"{SqliteFile.at(sessions).path}: {problem}")
            for name in self._names.get(sessions, []):
                holders[name].append(sessions)
        apps = {name: stores_beside(held[0]) for name, held in holders.items() if not held[1:]}
        for name in sorted(holders.keys() - apps.keys()):
            places = " and ".join(SqliteFile.at(store).path for store in holders[name])
            self.faults.append(f"{name}: its sessions are in {places}. Open one of them by itself.")
        if not apps:
            raise SetupError(
                "\n".join(self.faults) or f"{self.path} holds no sessions. {_EXPECTED}"
            )
        return apps

    def _session_stores(self) -> list[str]:
        path = self.path
        if not path.is_dir():
            return [_store_in_file(path)]
        places = (path, path / ".adk", *sorted(path.glob("*/.adk")))
        databases = [place / "session.db" for place in places if (place / "session.db").is_file()]
        if databases:
            return [str(SqliteFile(str(database))) for database in databases]
        evaluations = [place / "eval_history" for place in places]
        return [str(folder) for folder in evaluations if folder.is_dir()] or [str(path)]


def _store_in_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            start = file.read(64)
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}. {_EXPECTED}") from None
    if start.startswith(b"SQLite format 3"):
        return str(SqliteFile(str(path)))
    if path.suffix.lower() == ".json" or start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return str(path)
    if path.suffix.lower() in (".py", ".yaml", ".ts", ".go", ".java"):
        raise SetupError(
            f"{path} is source code, not stored sessions. Give the agent's folder, {path.parent},"
            " once it has run under `adk web`, or the database of its session service."
        )
    what = "neither a SQLite database nor JSON" if start else "empty"
    raise SetupError(f"{path} is {what}. {_EXPECTED}")
