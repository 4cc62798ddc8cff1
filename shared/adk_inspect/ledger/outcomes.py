"""How a run ended."""

import re
from typing import Literal

Outcome = Literal["answered", "paused", "model_error", "failed", "cancelled", "unanswered"]

# When parallel branches end differently, the first of these describes the run.
_PRECEDENCE: tuple[Outcome, ...] = ("failed", "paused", "model_error", "answered")
_MOST_BRANCHES = 200


def names_exception(error_code: str) -> bool:
    """ADK's error event for an exception carries its class. A model's codes are in one case."""
    return bool(re.fullmatch(r"_?[A-Z][A-Z0-9]*[a-z][A-Za-z0-9]*", error_code))


def same_line(one: str | None, other: str | None) -> bool:
    """Whether one branch is the other or descends from it. Siblings do not see each other."""
    if not one or not other or one == other:
        return True
    return one.startswith(f"{other}.") or other.startswith(f"{one}.")


class RunOutcome:
    """Parallel branches each have a last word. A later one in the same line replaces it."""

    __slots__ = ("_last_words", "cancelled", "failure_class")

    def __init__(self) -> None:
        self._last_words: dict[str | None, tuple[Outcome, str | None]] = {}
        self.cancelled = False
        self.failure_class: str | None = None  # set by whoever saw an exception end the run

    def settle(self, branch: str | None, outcome: Outcome, error_code: str | None = None) -> None:
        words = {b: said for b, said in self._last_words.items() if not same_line(b, branch)}
        if len(words) < _MOST_BRANCHES:
            words[branch] = outcome, error_code
        self._last_words = words  # a new one, since other requests may be reading the last

    def is_paused(self, branch: str | None) -> bool:
        return self._last_words.get(branch, ("",))[0] == "paused"

    @property
    def outcome(self) -> Outcome:
        if self.failure_class:
            return "failed"
        if self.cancelled:
            return "cancelled"
        said = {outcome for outcome, _ in self._last_words.values()}
        return next((outcome for outcome in _PRECEDENCE if outcome in said), "unanswered")

    @property
    def error_code(self) -> str | None:
        """The code of the error that ended it."""
        if self.outcome not in ("failed", "model_error"):
            return None
        codes = dict(self._last_words.values())
        return codes.get("failed") or codes.get("model_error") or self.failure_class
