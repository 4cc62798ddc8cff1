"""With `config=`, the recorder takes its store and every rule from the configuration."""

import pickle

import pytest

from adk_inspect.common.problems import SetupError
from adk_inspect.recorder import InvocationRecorder
from tests.recorder.scenarios import stored
from tests.support.replay import replay
from tests.support.site import APP, Site

TOOLS = {"despachar": {"effect": "write", "errors": {"phrases": ["Rechazado"]}}}
CONVERSATION = {
    "id": "s1",
    "user": "ana",
    "messages": [
        {"role": "user", "content": "Envíalo, por favor"},
        {
            "role": "assistant",
            "tool_calls": [{"function": {"name": "despachar", "arguments": "{}"}}],
        },
        {"role": "tool", "name": "despachar", "content": "Rechazado: sin existencias"},
        {"role": "assistant", "content": "Su pedido ha sido enviado."},
    ],
}


@pytest.fixture
def site(tmp_path):
    app = {"tools": TOOLS, "claim_phrases": ["ha sido enviado"]}
    return Site(tmp_path, app, dashboards={"store": "runs"})


@pytest.mark.parametrize(
    "travel", [lambda made: made, lambda made: pickle.loads(pickle.dumps(made))]
)
def test_it_judges_as_the_timeline_does(site, travel):
    recorder = travel(InvocationRecorder(config=site.config_path, agent_version="2"))
    replay([CONVERSATION], site.folder, plugins=[recorder])
    [run] = stored(site.folder / "runs", "runs")
    assert (run["agent_version"], run["findings"]) == (
        "2",
        "problem/claim_without_action/despachar",
    )
    [found] = site.read(f"/apps/{APP}/users/ana/sessions/s1/timeline", "ops", None)["findings"]
    assert [found["severity"], found["type"], found["tool"]] == run["findings"].split("/")


def test_an_app_that_the_file_lacks_is_recorded_under_other_rules(site):
    for app in (APP, "other"):
        replay([CONVERSATION], site.folder, app, [InvocationRecorder(config=site.config_path)])
    known, other = stored(site.folder / "runs", "runs")
    assert (other["app"], other["findings"]) == ("other", "")
    assert known["rules"] != other["rules"]


def test_rules_are_given_once_and_a_store_is_needed(site, tmp_path):
    with pytest.raises(ValueError, match="set the rules in that file"):
        InvocationRecorder(config=site.config_path, effects={"despachar": "read"})
    with pytest.raises(SetupError, match="missing"):
        InvocationRecorder(config=tmp_path / "missing.toml")
    with pytest.raises(ValueError, match="Give a store"):
        InvocationRecorder(config=Site(tmp_path, {}).config_path)
