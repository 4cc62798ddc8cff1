"""How one app's runs are judged and named, for the recorder and for a backfill."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from adk_inspect.config import Config
from adk_inspect.config.redaction import Redaction
from adk_inspect.config.rules import rules_of
from adk_inspect.ledger.rules import Rules
from adk_inspect.runs.names import NameCheck, masker_for

if TYPE_CHECKING:
    from adk_inspect.redaction.learning import Learner
    from adk_inspect.redaction.text import KnownValues, Masker


@dataclass(frozen=True)
class AppRules:
    rules: Rules = field(default_factory=Rules)
    languages: tuple[str, ...] = ("en",)
    redaction: Redaction = field(default_factory=Redaction)

    @classmethod
    def of(cls, config: Config, app: str) -> "AppRules":
        settings = config.apps[app]
        return cls(rules_of(config, settings), settings.languages, config.redaction)

    @property
    def masker(self) -> "Masker":
        return masker_for(self.languages, tuple(self.redaction.patterns.items()))

    def name_check(self, teach: "Callable[[Learner], None] | None" = None) -> NameCheck:
        """`teach` gives a learner what is new in the conversation, each time a name is judged."""
        learners: list[Learner] = []

        def learn() -> "KnownValues":
            from adk_inspect.redaction.learning import Learner
            from adk_inspect.redaction.text import KnownValues

            if not learners:
                learners.append(Learner(KnownValues(self.redaction.identity_keys, self.languages)))
            if teach:
                teach(learners[0])
            return learners[0].values

        return NameCheck(lambda: self.masker.knowing(learn()))
