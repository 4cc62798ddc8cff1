"""The settings that say what an app's tools and words mean, as the ledger takes them."""

from dataclasses import replace

from adk_inspect.config.model import App, Config, OwnErrors
from adk_inspect.ledger.rules import Rules
from adk_inspect.tool_errors import ToolErrorRule


def rules_of(config: Config, app: App) -> Rules:
    general = config.tool_errors.rule
    own = {name: _joined(general, tool.errors) for name, tool in app.tools.items() if tool.errors}
    effects = {name: tool.effect for name, tool in app.tools.items() if tool.effect}
    errors = replace(general, tools=own)
    return Rules(errors, effects, app.claim_phrases, app.admission_phrases, tuple(app.tools))


def _joined(general: ToolErrorRule, own: OwnErrors) -> ToolErrorRule:
    base = general if own.inherit else ToolErrorRule((), (), ())
    return ToolErrorRule(
        base.keys + own.keys,
        base.statuses + own.statuses,
        base.flags + own.flags,
        base.phrases + own.phrases,
    )
