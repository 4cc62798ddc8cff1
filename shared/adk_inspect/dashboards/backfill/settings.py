"""What a backfill takes from the configuration and the command line."""

import hashlib
import json
from collections.abc import Sequence

from adk_inspect.adk.events import Event
from adk_inspect.common.keys import user_hash
from adk_inspect.config import Config
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.redaction.learning import Learner
from adk_inspect.runs.names import NameCheck
from adk_inspect.runs.run import RunIdentity
from adk_inspect.runs.schema import Source
from adk_inspect.runs.session import SessionRuns
from adk_inspect.runs.settings import AppRules


def only_thought(event: Event) -> bool:
    """Whether what looks like an answer may be a thought, in a source that does not mark those."""
    usage = event.usage
    return event.kind == "final" and bool(usage and usage.thoughts and not usage.output)


class AppSettings:
    def __init__(self, config: Config, app: str, version: str, key: bytes | None) -> None:
        self.app, self._version, self._key = app, version, key
        self._rules = AppRules.of(config, app)

    def session(self, *, blind: bool = False) -> SessionRuns:
        return SessionRuns(Ledger(self._rules.rules, blind=blind))

    def identify(
        self, source: Source, user: str, session: str, invocation: str, started_at: float
    ) -> RunIdentity:
        """The run's id is the same in every backfill, so one that is written again is one run."""
        parts = json.dumps([self.app, session, invocation, started_at])
        run_id = hashlib.sha256(parts.encode()).hexdigest()[:32]
        hashed = user_hash(self._key, self.app, user)
        return RunIdentity(
            run_id, invocation, session, self.app, hashed, self._version, source, key=self._key
        )

    def name_check(self, user: str, state: object, events: Sequence[Event]) -> NameCheck:
        def teach(learner: Learner) -> None:
            if not learner.values.revision:
                learner.values.add("id", user)
                learner.values.gather(state)
                for event in events:
                    learner.learn(event)

        return self._rules.name_check(teach)
