"""The settings that say what an app's tools and words mean, as `adk/` takes them."""

from dataclasses import replace

from adk_inspect.adk.results import ToolErrorRule
from adk_inspect.config.model import App, Config, OwnErrors
from adk_inspect.ledger.claims import Wording
from adk_inspect.ledger.rules import Rules


def rules_of(config: Config, app: App) -> Rules:
    general = config.tool_errors.rule
    own = {name: _joined(general, tool.errors) for name, tool in app.tools.items() if tool.errors}
    effects = {name: tool.effect for name, tool in app.tools.items() if tool.effect}
    wording = Wording(app.claim_phrases, app.admission_phrases)
    return Rules(replace(general, tools=own), effects, wording)


def _joined(general: ToolErrorRule, own: OwnErrors) -> ToolErrorRule:
    base = general if own.inherit else ToolErrorRule((), (), ())
    return ToolErrorRule(
        base.keys + own.keys,
        base.statuses + own.statuses,
        base.flags + own.flags,
        base.phrases + own.phrases,
    )
