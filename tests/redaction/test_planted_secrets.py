"""Plants secrets in every field of ADK's own event model, and looks for them in every answer."""

import enum
import json
import random
import string
import types
import typing

import pydantic
import pytest
from google.adk.events import Event

from tests.support.events import START
from tests.support.pager import approved_grant
from tests.support.site import SESSIONS, S
from tests.support.writers import write_export

PATHS = (SESSIONS, f"{S}/timeline?includePartial=true", f"{S}/eval-case", f"{S}/state")
SUMMARIES = (f"{S}/summary", f"{S}/transcript?tellApart=true")


def letters(rng, count, alphabet=string.ascii_lowercase):
    return "".join(rng.choices(alphabet, k=count))


def credential(rng):
    body = letters(rng, 36, string.ascii_letters + string.digits)
    return rng.choice([f"ghp_{body}", f"sk_live_{body}", f"AIza{body[:35]}"]), body[:20]


def personal(rng):
    """A value, and the part of it that must not be found."""
    name, digits = letters(rng, 12), letters(rng, 12, string.digits)
    return rng.choice(
        [(f"{name}@example.org", name), (f"4{digits}123", digits[:10]), credential(rng)]
    )


def prose(rng):
    """Ordinary words, so that only a level or an allow-list keeps them hidden."""
    words = " ".join(rng.sample(["kettle", "window", "garden", "letter", "bottle", "engine"], 4))
    return f"about {words} today", words


class Planter:
    def __init__(self, seed, make):
        self.rng, self.make, self.needles = random.Random(seed), make, []

    def secret(self):
        value, needle = self.make(self.rng)
        self.needles.append(needle)
        return value

    def fill(self, kind, depth=0):
        """JSON of that type, with a secret for each string and each map key."""
        origin, arguments = typing.get_origin(kind), typing.get_args(kind)
        if origin is typing.Annotated:
            return self.fill(arguments[0], depth)
        if origin in (typing.Union, types.UnionType):
            return self.fill(self.rng.choice([a for a in arguments if a is not type(None)]), depth)
        if origin in (list, set, tuple):
            return [self.fill(arguments[0], depth) for _ in range(4 if depth < 3 else 1)]
        if origin is dict:
            return {
                self.secret(): self.fill(arguments[1], depth),
                "listed": self.fill(arguments[1], depth),
            }
        if isinstance(kind, type) and issubclass(kind, pydantic.BaseModel):
            fields = kind.model_fields.items() if depth < 5 else ()
            chosen = [(n, f) for n, f in fields if self.rng.random() < (0.8, 0.7, 0.3, 1, 1)[depth]]
            filled = {name: self.fill(field.annotation, depth + 1) for name, field in chosen}
            return filled | {"field_of_tomorrow": self.secret()}
        if kind in (bool, int, float):
            return kind(self.rng.randrange(2))
        if kind in (str, bytes) or isinstance(kind, enum.EnumType):
            return self.secret()
        return self.rng.choice([self.secret(), [self.secret()], {self.secret(): self.secret()}])

    def session(self, folder):
        events = [self.fill(Event) | {"timestamp": START + n} for n in range(12)]
        for item in events[::2]:  # so that allow-listed values and conversation turns are met too
            data = {"listed": {self.secret(): [self.secret()]}, "other": self.secret()}
            item["author"], item["actions"] = "user", {"state_delta": data}
            parts = [{"text": self.secret()}, {"function_call": {"name": "tool", "args": data}}]
            parts.append({"function_response": {"name": "tool", "response": data}})
            item["content"] = {"parts": parts[: self.rng.choice([1, 3])]}
        state = {self.secret(): self.secret(), "listed": self.secret(), "user:x": self.secret()}
        write_export(folder, events, state=state)


@pytest.fixture
def site(make_site, pager):
    listed = {"show_args": ["listed"], "show_result": ["listed"]}
    app = {"show_state": ["listed"], "tools": {"tool": listed}}
    return make_site(app, break_glass=pager.section)


def leaked(planter, *outputs):
    text = "\n".join(outputs)
    assert len(planter.needles) > 300
    places = [text.find(needle) for needle in planter.needles]
    return [text[max(0, place - 50) : place + 20] for place in places if place >= 0]


@pytest.mark.parametrize("seed", range(15))
def test_support_finds_no_personal_value(store, site, seed, capsys):
    planter = Planter(seed, personal)
    planter.session(store.folder)
    answers = [*(site.read(path) for path in PATHS), *(site.get(p).text for p in SUMMARIES)]
    assert "unreadable" not in {event["kind"] for event in answers[1]["events"]}
    assert leaked(planter, json.dumps([answers, site.audit]), *capsys.readouterr()) == []


@pytest.mark.parametrize("make", [personal, prose])
@pytest.mark.parametrize("seed", range(8))
def test_ops_find_no_content(store, site, seed, make):
    planter = Planter(seed, make)
    planter.session(store.folder)
    answers = [site.get(path, "ops") for path in (*PATHS[:2], *SUMMARIES)]
    assert {answer.status_code for answer in answers} == {200}
    assert leaked(planter, *(answer.text for answer in answers)) == []


@pytest.mark.parametrize("seed", range(8))
def test_break_glass_finds_no_credential(store, site, seed):
    planter, grant = Planter(seed, credential), approved_grant(site)
    planter.session(store.folder)
    answers = [site.read(path, "engineer", glass=grant) for path in (PATHS[1], PATHS[3])]
    assert leaked(planter, json.dumps(answers)) == []


def test_the_search_finds_what_is_meant_to_be_shown(store, site):
    planter = Planter(0, prose)
    planter.session(store.folder)
    assert leaked(planter, site.get(PATHS[1]).text)
