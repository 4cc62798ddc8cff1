"""How a route names the run store, and a range of it."""

from datetime import UTC, datetime, timedelta

from adk_inspect.common.problems import BadInput
from adk_inspect.dashboards.reader import AppRuns, RunStore
from adk_inspect.dashboards.selection import Selection, earlier_by
from adk_inspect.pipeline.backends import ScopedBackend
from adk_inspect.pipeline.inputs import AppInput, Timed

RUN_STORE: ScopedBackend[RunStore, AppRuns] = ScopedBackend(
    "run_store",
    "run store",
    "[dashboards]",
    lambda config, _: config.run_store,
    lambda _, config: RunStore(config),
    patience=6,
    scoped=lambda store, decision: store.of_app(decision.scope.app or ""),
)
DEFAULT_SPAN = timedelta(days=7)


class RangeInput(AppInput, Timed):
    def select(self, span: timedelta, version: str | None = None) -> Selection:
        """`until` is now unless given, and `since` is `span` before it."""
        until = self.until or datetime.now(UTC)
        since = self.since or earlier_by(span, until)
        if since > until:
            raise BadInput(
                "bad_input", "since is in the future.", "Give an earlier time, or give until too."
            )
        return Selection(since, until, version)
