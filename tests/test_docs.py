"""The docs name every route, setting, role and command, and their links lead somewhere."""

import re
import tomllib
import typing

import pytest
from pydantic import BaseModel

from adk_inspect.adk.events import Gap
from adk_inspect.audit.record import AuditRecord
from adk_inspect.common.roles import Role
from adk_inspect.config import Config, parse_config
from adk_inspect.endpoints import all_functions
from adk_inspect.ledger.findings import FindingType
from adk_inspect.local.cli import main
from adk_inspect.pipeline.route import APP, BASE, SESSION
from tests.support.functions import ROOT

PAGES = {path: path.read_text() for path in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}


def missing(names, page=None):
    text = PAGES[ROOT / "docs" / page] if page else "\n".join(PAGES.values())
    quoted = " ".join(re.findall(r"`([^`\n]+)`", text))
    names = set(names)
    assert names
    return {name for name in names if not re.search(rf"(?<!\w){re.escape(name)}(?![\w/])", quoted)}


def keys(kind):
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield name
            yield from keys(field.annotation)
    for inner in typing.get_args(kind):
        yield from keys(inner)


def test_every_route():
    routes = (
        f"{route.method} {route.path.replace(SESSION, 'S').replace(APP, 'A').removeprefix(BASE)}"
        for function in all_functions()
        for route in function.routes
        if route.path.startswith(BASE)
    )
    assert missing(routes, "api.md") == set()


def test_every_setting_and_variable():
    source = "\n".join(path.read_text() for path in ROOT.glob("shared/**/*.py"))
    assert missing(keys(Config)) == set()
    assert missing(re.findall(r'"(ADK_INSPECT_[A-Z_]+)"', source), "configuration.md") == set()


def test_every_command_role_finding_gap_and_audit_field():
    assert missing((f"adk-inspect {c}" for c in main.list_commands(None)), "commands.md") == set()
    assert missing(Role, "security.md") == set()
    assert missing(typing.get_args(FindingType), "api.md") == set()
    assert missing(Gap, "stores.md") == set()
    assert missing((f.alias for f in AuditRecord.model_fields.values()), "audit.md") == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_examples_are_valid(page, tmp_path):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (page.parent / target).resolve() if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[path].lower(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings}

    for example in re.findall(r"```toml\n(.*?)```", PAGES[page], re.DOTALL):
        settings = {"apps": {"a": {}}, "audit": {"sink": "a"}} | tomllib.loads(example)
        for app in settings["apps"].values():
            app.setdefault("sessions", "exports")
        parse_config(settings, tmp_path)
