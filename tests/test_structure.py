"""Guarantees that hold by the code's shape, whatever a handler does."""

import re
import types
import typing

import pytest
from pydantic import BaseModel, ValidationError

from adk_inspect.access.decision import Decision, Scope
from adk_inspect.common.roles import Level
from adk_inspect.config import load_config
from adk_inspect.conversations.conversation import Conversation
from adk_inspect.conversations.sessions import SESSIONS
from adk_inspect.endpoints import all_functions
from adk_inspect.pipeline.backends import ScopedBackend
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.services import Services
from adk_inspect.redaction import shown
from adk_inspect.redaction.shown import check_value
from adk_inspect.stores.traces.base import ContentBudget, Search
from adk_inspect.traces.ownership import Ownership
from adk_inspect.traces.readers import TRACES
from adk_inspect.views.base import ProblemView, Unredacted
from adk_inspect.views.timeline import ErrorView
from tests.support.functions import ROOT
from tests.support.site import APP, SESSION, USER, Site
from tests.support.tracing import Traced
from tests.traces.scenes import refund

ROUTES = [route for function in all_functions() for route in function.routes]


def bare(kind, place, marks=(), inside=()):
    """The places where a type lets through any string, with no reason given."""
    if any(isinstance(m, Unredacted) or getattr(m, "func", None) is check_value for m in marks):
        return
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Annotated:
        yield from bare(arguments[0], place, arguments[1:], inside)
    elif kind in (str, typing.Any, object, dict, list):
        yield place
    elif isinstance(kind, type) and issubclass(kind, BaseModel) and kind not in inside:
        for name, field in kind.model_fields.items():
            where = f"{kind.__name__}.{name}"
            yield from bare(field.annotation, where, field.metadata, (*inside, kind))
    elif origin is not typing.Literal:
        for argument in arguments:
            yield from bare(argument, place, (), inside)


def test_no_view_holds_a_bare_string_without_a_reason():
    views = {ProblemView, *(route.output for route in ROUTES if route.output)}
    assert sorted({place for view in views for place in bare(view, "")}) == []


def test_the_search_for_bare_strings_finds_one():
    class Careless(BaseModel):
        notes: dict[int, list[str | None]]

    assert list(bare(Careless, "")) == ["Careless.notes"]


def test_a_view_refuses_text_that_did_not_pass_the_redactor():
    with pytest.raises(ValidationError):
        ErrorView(code=None, message="as stored")


def test_only_the_redactor_makes_shown_text():
    package = ROOT / "shared/adk_inspect"
    makers = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        if re.search(r"\bShown(Map|List)?\(", path.read_text())
    }
    assert makers == {
        f"redaction/{name}.py" for name in ("redactor", "shown", "stand_ins", "outcomes")
    }


def test_shown_text_is_made_only_from_shown_text():
    functions = [f for name, f in vars(shown).items() if isinstance(f, types.FunctionType)]
    makers = [f for f in functions if f.__annotations__["return"] is shown.Shown]
    assert makers == [shown.spaced]
    with pytest.raises(ValueError, match="redactor"):
        shown.spaced(shown.REDACTED, "as stored")


def test_text_is_composed_in_few_places():
    package = ROOT / "shared/adk_inspect"
    users = {path.name for path in package.rglob("*.py") if "Composed" in path.read_text()}
    assert users == {"base.py", "eval_set.py", "summary.py", "timeline.py"}


def test_every_store_of_an_agents_data_is_reached_through_a_scoped_reader():
    used = {backend for route in ROUTES for backend in route.uses}
    whole = {backend.code for backend in used if not isinstance(backend, ScopedBackend)}
    assert whole == {"audit_search", "grant_store", "pager", "verdict_sink"}


@pytest.fixture(scope="module")
def permit_for(tmp_path_factory):
    """Over two users who have one session id, and one trace each."""
    traced = Traced(tmp_path_factory.mktemp("scoped"))
    refund(traced)
    refund(traced, user="someone-else")
    config = load_config(Site(traced.folder, {"traces": "sqlite:///spans.db"}).config_path)
    services = Services(config, b"key", (SESSIONS, TRACES))

    def make(level, *scope):
        decision = Decision(level, "test", Scope(APP, *scope))
        return Permit(services, "a@example.com", decision, "test", (SESSIONS, TRACES))

    make.trace_ids = traced.trace_ids
    return make


def spans_of(permit, trace_id, owner=None):
    owner = owner or Ownership(Conversation(permit, SESSION))
    found = permit.use(TRACES, lambda spans: spans.trace(owner, trace_id, ContentBudget(10**6)))
    return [node.span for tree in found.trees for node in tree.nodes]


def test_a_handler_cannot_reach_another_users_spans(permit_for):
    permit, (own, other) = permit_for(Level.REDACTED, USER, SESSION), permit_for.trace_ids
    assert any(span.attributes for span in spans_of(permit, own))
    assert spans_of(permit, other) == []
    theirs = Ownership(Conversation(permit_for(Level.REDACTED, "someone-else", SESSION), SESSION))
    for reach in (
        lambda: spans_of(permit, other, theirs),
        lambda: permit.use(TRACES, lambda spans: spans.search(Search())),
        lambda: permit.use(TRACES, lambda spans: spans.outline(other)),
        lambda: Conversation(permit, "another-session"),
    ):
        with pytest.raises(Exception, match="LookupError"):
            reach()


def test_a_handler_gets_no_content_at_the_metadata_level(permit_for):
    own = permit_for.trace_ids[0]
    outline = permit_for(Level.METADATA).use(TRACES, lambda spans: spans.outline(own))
    found = [node.span for node in outline.trees[0].nodes]
    found += spans_of(permit_for(Level.METADATA, USER, SESSION), own)
    assert len(found) > 6
    assert not any(span.attributes or span.message or span.events for span in found)


def test_a_redactors_level_never_changes(permit_for):
    redactor = Conversation(permit_for(Level.METADATA, USER, SESSION), SESSION).redactor()
    with pytest.raises(AttributeError):
        redactor.level = Level.RAW
    assert redactor.at_most(Level.RAW).level is Level.METADATA
