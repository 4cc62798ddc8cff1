"""Refuses a recorder's bad arguments where it is made, and not later on a thread of its own."""

from collections.abc import Mapping, Sequence
from typing import get_args

from adk_inspect.common.masking import check_language
from adk_inspect.ledger.effects import Effect
from adk_inspect.ledger.rules import Rules
from adk_inspect.runs.settings import AppRules
from adk_inspect.tool_errors import ToolErrorRule


def check_limits(max_queued_rows: int, evict_after: float, wait: float | None) -> None:
    if wait is not None and not (isinstance(wait, int | float) and 0 <= wait <= 60):
        raise ValueError("wait must be from 0 to 60 seconds.")
    for name, limit in (("max_queued_rows", max_queued_rows), ("evict_after", evict_after)):
        if not (isinstance(limit, int | float) and limit >= 0):
            raise ValueError(f"{name} must be a number, and not below 0.")


def rules_given(
    tool_errors: ToolErrorRule,
    effects: Mapping[str, Effect] | None,
    languages: Sequence[str],
    claim_phrases: Sequence[str],
    admission_phrases: Sequence[str],
) -> AppRules:
    if not isinstance(tool_errors, ToolErrorRule):
        raise ValueError("tool_errors must be an adk_inspect.tool_errors.ToolErrorRule.")
    claims = _texts("claim_phrases", claim_phrases)
    admissions = _texts("admission_phrases", admission_phrases)
    rules = Rules(tool_errors, _checked_effects(effects or {}), claims, admissions)
    for language in (codes := _texts("languages", languages)):
        check_language(language)
    return AppRules(rules, codes)


def _checked_effects(effects: Mapping[str, Effect]) -> dict[str, Effect]:
    for tool, effect in effects.items():
        if not isinstance(tool, str) or effect not in get_args(Effect):
            raise ValueError(f"effects[{tool!r}] must be write, read, handoff or unknown.")
    return dict(effects)


def _texts(argument: str, texts: Sequence[str]) -> tuple[str, ...]:
    if isinstance(texts, str):
        raise ValueError(f"{argument} takes a list, such as [{texts!r}].")
    return tuple(texts)
