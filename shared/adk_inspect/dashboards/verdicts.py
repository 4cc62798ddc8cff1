"""The reader of support's verdicts on the conversations that a decision opens."""

from collections.abc import Sequence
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
Whose = tuple[str, str]  # a user and a session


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
        granted = decision.granted.conversations if decision.granted else ()
        self._opened = [decision.scope[1:]] if decision.scope.session else granted

    def latest(self, conversations: Sequence[Whose], key: bytes) -> dict[Whose, list[VerdictView]]:
        if not ((app := self._scope.app) and set(conversations).issubset(self._opened)):
            raise LookupError("this permit is not for those sessions")
        until, most = datetime.now(UTC) + timedelta(days=1), _MOST * len(conversations)
        scope: Parameters = {"app": app, "since": EPOCH, "until": until, "max_rows": most}
        named = {f"{user_hash(key, app, u)}/{s}": (u, s) for u, s in conversations}
        found: dict[Whose, list[VerdictView]] = {whose: [] for whose in conversations}
        for row in self._table.engine.query("verdicts-of-session", {**scope, "wanted": [*named]}):
            found[named[row["conversation"]]].append(VerdictView(**row))
        return found


VERDICT_TABLE: ScopedBackend[VerdictTable, SessionVerdicts] = ScopedBackend(
    "verdict_store",
    "run store",
    "[dashboards]",
    lambda config, _: config.run_store,
    lambda where, _: VerdictTable(where),
    patience=6,
    scoped=SessionVerdicts,
)


def verdicts_by_session(
    permit: Permit, conversations: Sequence[Whose]
) -> dict[Whose, list[VerdictView]]:
    if not (permit.config.dashboards and conversations):
        return {whose: [] for whose in conversations}
    return permit.use(VERDICT_TABLE, lambda verdicts: verdicts.latest(conversations, permit.key))
