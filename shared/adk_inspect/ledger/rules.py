"""What an operator can tell us about one agent's tools and words."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from adk_inspect.ledger.effects import Effect, guess_effect
from adk_inspect.ledger.grammar import Reader
from adk_inspect.tool_errors import ToolErrorRule

# Raise it with any change to the code that judges the same events differently. Rows without a
# version were judged by the first.
VERSION = 2


@dataclass(frozen=True)
class Rules:
    errors: ToolErrorRule = field(default_factory=ToolErrorRule)
    effects: Mapping[str, Effect] = field(default_factory=dict)  # those that are not guessed
    claim_phrases: tuple[str, ...] = ()
    admission_phrases: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()  # further ones that the app is known to have

    def effect(self, tool: str) -> Effect:
        return self.effects.get(tool) or guess_effect(tool)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.claim_phrases, self.admission_phrases)

    @cached_property
    def known_effects(self) -> list[tuple[str, Effect]]:
        return sorted((tool, self.effect(tool)) for tool in {*self.effects, *self.tools})

    @cached_property
    def name_for_results(self) -> str:
        """Equal for rules that give every call the same verdict."""
        own = sorted(self.errors.tools.items())
        overruled = [pair for pair in self.known_effects if pair[1] != guess_effect(pair[0])]
        return _named(replace(self.errors, tools={}), own, overruled)

    @cached_property
    def name(self) -> str:
        """Equal for rules that give every run the same findings."""
        writes = [pair for pair in self.known_effects if pair[1] != "read"]
        return _named(self.name_for_results, writes, self.claim_phrases, self.admission_phrases)


def _named(*settings: object) -> str:
    return f"{VERSION}-{hashlib.sha256(repr(settings).encode()).hexdigest()[:8]}"
