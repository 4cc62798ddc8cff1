"""Session stores. Each is a row in config/stores.py, and passes the suite in tests/stores."""

from collections.abc import Mapping
from importlib import import_module
from zoneinfo import ZoneInfo

from adk_inspect.config.stores import UNKNOWN_ZONE, StoreSettings, session_store_kind
from adk_inspect.stores.sessions.base import SessionStore


def open_session_store(
    where: str, timeout: float, apps: Mapping[str, StoreSettings] | None = None
) -> SessionStore:
    """The reader for a checked `sessions` setting of these `apps`. It connects on first use."""
    kind = session_store_kind(where)
    reader = getattr(import_module(kind.module), kind.reader.partition(".")[2])
    store: SessionStore = reader(where, timeout)
    store.time_zones = {
        name: None if app.time_zone == UNKNOWN_ZONE else ZoneInfo(app.time_zone)
        for name, app in (apps or {}).items()
        if app.time_zone and app.sessions == where
    }
    return store
