"""Finds configured tools that the agent never calls: a misspelt name silently shows nothing."""

from difflib import get_close_matches

from adk_inspect.adk.events import ASKS_A_PERSON
from adk_inspect.common.roles import Level
from adk_inspect.config import Config
from adk_inspect.local.survey.sample import Sampler
from adk_inspect.local.survey.survey import tool_data

_SAMPLING_SECONDS = 10


def uncalled_tools(config: Config, app: str, caller: str) -> list[str]:
    """A warning for each. It looks only at names, and stops reading once it has met them all."""
    configured = config.apps[app].tools.keys()
    uncalled, sessions = configured - ASKS_A_PERSON, 0
    others: dict[str, str] = {}
    sampler = Sampler(config, app, caller, "doctor", "check_tools", Level.METADATA)
    for session in sampler.sessions(seconds=_SAMPLING_SECONDS):
        sessions += 1
        called = {tool for event in session.events for tool, _, _ in tool_data(event)}
        if not (uncalled := uncalled - called):
            break
        others |= {t.lower(): t for t in called - configured if session.redactor.name(t) == t}
    warnings = []
    for tool in sorted(uncalled) if sessions else ():
        near = get_close_matches(tool.lower(), others, 1)
        advice = (
            f"Did you mean {others[near[0]]}?" if near else "Check its name, unless it is rare."
        )
        warnings.append(f"No sampled session ({sessions} read) called {tool}. {advice}")
    return warnings
