"""What an operator can tell us about one agent's tools and words."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from adk_inspect.adk.results import ToolErrorRule
from adk_inspect.ledger.claims import Wording
from adk_inspect.ledger.effects import Effect, guess_effect


@dataclass(frozen=True)
class Rules:
    errors: ToolErrorRule = field(default_factory=ToolErrorRule)
    effects: Mapping[str, Effect] = field(default_factory=dict)  # those that are not guessed
    wording: Wording = field(default_factory=Wording)

    def effect(self, tool: str) -> Effect:
        return self.effects.get(tool) or guess_effect(tool)
