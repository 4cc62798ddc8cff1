"""A survey as TOML, with each path that is not listed as a comment that gives its reason."""

import json
import re
from collections.abc import Iterator, Mapping

from adk_inspect.config import App
from adk_inspect.local.survey.places import Suggestions
from adk_inspect.local.survey.survey import TOOL_SETTINGS, Survey

HOW_TO_READ = """\
# Support sees the values at the paths listed here, after masking, and [redacted] for all others.
# They come from a sample, so read them through. To list a path that is a comment, remove its #.
# It is then still masked. A path to an object shows all of it, and * stands for any key.
# Each `effect` is a guess from the tool's name: "write", "read", or "handoff" to a person.
# Replace each "unknown": a change that only such a tool could have made is marked for a check."""
_WIDTH = 100
_OTHER_SETTINGS = {
    "artifacts": '"gs://BUCKET"  # or a folder',
    "traces": '"cloudtrace://PROJECT"  # see docs/traces.md',
    "languages": '["en"]  # those that customers write in; see docs/masking.md',
}
_TIME_ZONE = """\
# This older database keeps the agent's local time. It opens only once you name the agent's zone:
# time_zone = "America/Los_Angeles\""""


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _table(*keys: str) -> str:
    return ".".join(key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else quoted(key) for key in keys)


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def new_app(app: str, stores: Mapping[str, str], survey: Survey) -> Iterator[str]:
    yield from _heading(app, survey)
    yield f"[{_table('apps', app)}]"
    yield from (f"{setting} = {quoted(where)}" for setting, where in stores.items())
    for setting, example in _OTHER_SETTINGS.items():
        if setting not in stores:
            yield f"# {setting} = {example}"
    if survey.lacks_time_zone:
        yield _TIME_ZONE
    yield from _allow_list("show_state", survey.of_state())
    for tool in survey.tools:
        yield from _new_tool(app, tool, survey)


def additions(app: str, settings: App, survey: Survey) -> Iterator[str]:
    """What can be pasted at the end of the file. TOML allows a table only once, so what belongs
    in a table that is there already comes as a comment."""
    lines = [*_to_add(_table("apps", app), "show_state", survey.of_state(settings.show_state))]
    for tool in survey.tools:
        if (present := settings.tools.get(tool)) is None:
            lines += _new_tool(app, tool, survey)
        else:
            for setting in TOOL_SETTINGS:
                found = survey.of_tool(tool, setting, getattr(present, setting))
                lines += _to_add(_table("apps", app, "tools", tool), setting, found)
    yield from _heading(app, survey)
    yield from lines or ["# There is nothing to add to its allow-lists."]


def _heading(app: str, survey: Survey) -> Iterator[str]:
    sessions, customers = survey.sessions, len(survey.customers)
    yield ""
    yield f"# {app}: read {_counted(sessions, 'session')} of {_counted(customers, 'customer')}."
    if unprinted := survey.unprinted_tools:
        yield f"# Not printed, as possibly customers' data: {_counted(unprinted, 'tool name')}."


def _new_tool(app: str, tool: str, survey: Survey) -> Iterator[str]:
    yield f"\n[{_table('apps', app, 'tools', tool)}]"
    yield f"effect = {quoted(survey.effect(tool))}"
    for setting in TOOL_SETTINGS:
        yield from _allow_list(setting, survey.of_tool(tool, setting))


def _allow_list(setting: str, found: Suggestions) -> Iterator[str]:
    listed = ", ".join(map(quoted, found.safe))
    if len(found.safe) == len(found.paths) and not found.unprinted and len(listed) < _WIDTH - 16:
        yield from [f"{setting} = [{listed}]"] if listed else []
        return
    lines: list[str] = []
    for path in (f"{quoted(path)}," for path in found.safe):
        has_room = lines and len(lines[-1]) + len(path) < _WIDTH - 2
        lines.append(f"{lines.pop()} {path}" if has_room else path)
    lines += [f"# {quoted(path)},  # {why}" for path, why in found.paths if why]
    for path, count in found.unprinted.items():
        keys = _counted(count, "key") + (f" in {path}" if path else "")
        lines.append(f"# Not printed, as possibly customers' data: {keys}.")
    yield from (f"{setting} = [", *(f"  {line}" for line in lines), "]")


def _to_add(table: str, setting: str, found: Suggestions) -> Iterator[str]:
    if found.safe:
        yield f"\n# In your [{table}], add to {setting}:"
        yield from (f"#   {quoted(path)}," for path in found.safe)
