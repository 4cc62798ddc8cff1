"""The reader of support's verdicts on the conversations that a decision opens."""

from datetime import UTC, datetime, timedelta
from functools import cached_property

from adk_inspect.access.decision import Decision
from adk_inspect.common.keys import user_hash
from adk_inspect.dashboards.engine import open_engine
from adk_inspect.dashboards.queries import EPOCH, Engine, Parameters
from adk_inspect.pipeline.backends import ScopedBackend
from adk_inspect.pipeline.permit import Permit
from adk_inspect.views.verdicts import VerdictView

_MOST = 200


class VerdictTable:
    def __init__(self, store: str) -> None:
        self._store = store

    @cached_property
    def engine(self) -> Engine:
        """Most requests for a conversation never need it, so a cold start does not load it."""
        return open_engine(self._store)


class SessionVerdicts:
    def __init__(self, table: VerdictTable, decision: Decision) -> None:
        self._table, self._scope = table, decision.scope

    def latest(self, key: bytes) -> list[VerdictView]:
        app, user, session = self._scope
        if not (app and user and session):
            raise LookupError("this permit is not for one session")
        until = datetime.now(UTC) + timedelta(days=1)
        scope: Parameters = {"app": app, "since": EPOCH, "until": until, "max_rows": _MOST}
        whose = {"session_id": session, "user_hash": user_hash(key, app, user)}
        rows = self._table.engine.query("verdicts-of-session", {**scope, **whose})
        return [VerdictView(**row) for row in rows]


VERDICT_TABLE: ScopedBackend[VerdictTable, SessionVerdicts] = ScopedBackend(
    "verdict_store",
    "run store",
    "[dashboards]",
    lambda config, _: config.dashboards.store if config.dashboards else None,
    lambda where, _: VerdictTable(where),
    patience=6,
    scoped=SessionVerdicts,
)


def verdicts_of(permit: Permit) -> list[VerdictView]:
    if not permit.config.dashboards:
        return []
    return permit.use(VERDICT_TABLE, lambda verdicts: verdicts.latest(permit.key))
