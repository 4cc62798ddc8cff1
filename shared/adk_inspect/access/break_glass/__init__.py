"""Break-glass: short access to a session or to a problem, approved by a second person."""

from adk_inspect.access.break_glass.model import GrantStore
from adk_inspect.config.addresses import SqliteFile, scheme


def open_grant_store(where: str, timeout: float) -> GrantStore:
    """The store for a checked `break_glass.store` setting. It connects when first used."""
    if scheme(where) == "sqlite":
        from adk_inspect.access.break_glass.sqlite import SqliteGrants

        return SqliteGrants(SqliteFile.at(where).path, timeout)
    from adk_inspect.access.break_glass.firestore import FirestoreGrants

    return FirestoreGrants(where, timeout)
