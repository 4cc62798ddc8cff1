"""`adk-inspect open`: an agent's data with no configuration."""

import json
import re
import shutil

import pytest
from google.adk.evaluation.eval_metrics import EvalStatus
from google.adk.evaluation.eval_result import EvalCaseResult
from google.adk.evaluation.local_eval_set_results_manager import LocalEvalSetResultsManager
from werkzeug.test import Client

from adk_inspect.local.discovery import AgentData
from adk_inspect.local.owner import OwnerApp
from tests.local.running import run, server
from tests.support import writers
from tests.support.events import START, numbered, refund, result, user
from tests.support.site import APP, S

OPS = {"X-Act-As": "ops@example.com"}


def opened(path):
    app = OwnerApp(AgentData(path))
    signed_in = {"Authorization": f"Bearer {app.token}"}
    return lambda path, headers=signed_in: (
        Client(app).get(f"/inspect/v1{path}", headers=headers).json
    )


def last_result(api):
    return api(f"{S}/timeline")["events"][-1]["toolResults"][0]["result"]


def test_it_serves_an_agents_data_and_writes_nothing_there(agents):
    def files():
        return {path: path.stat().st_mtime_ns for path in agents.path.rglob("*")}

    agents.write(refund())
    agents.save_file("receipt")
    before = files()
    with server("open", agents.path) as client:
        (called,) = client.api(f"{S}/timeline").json()["events"][1]["toolCalls"]
        assert client.api(f"{S}/timeline", headers=OPS).json()["level"] == "metadata"
        assert f"adk-inspect init {agents.path} > adk-inspect.toml" in client.output()
    assert called["args"] == {"order_id": "****4417", "amount": 59.9}
    for part in (".", APP, f"{APP}/.adk/session.db"):
        listed = opened(agents.path / part)(f"{S}/artifacts")["artifacts"]
        assert [artifact["name"] for artifact in listed] == ["receipt"]
    assert files() == before


def test_two_stores_of_one_app_are_named_and_the_other_apps_open(agents):
    agents.write(refund())
    agents.write(refund(), app="shop")
    shutil.copytree(agents.path / "shop", agents.path / "copy")
    with server("open", agents.path) as client:
        assert [app["name"] for app in client.api("/me").json()["apps"]] == [APP]
        assert re.search(r"shop: its sessions are in \S+/copy/\S+ and \S+/shop/", client.output())


def test_it_notices_agents_files_and_tools_that_appear(agents):
    agents.write(refund())
    api = opened(agents.path)
    assert api(f"{S}/artifacts")["artifacts"] == []

    agents.save_file("label")
    agents.write(numbered([user("Hello")]), app="shop", user="kim")
    (agents.path / "unborn/.adk").mkdir(parents=True)
    (agents.path / "unborn/.adk/session.db").touch()
    assert [artifact["name"] for artifact in api(f"{S}/artifacts")["artifacts"]] == ["label"]
    assert [app["name"] for app in api("/me")["apps"]] == [APP, "shop"]
    assert api("/apps/shop/users/kim/sessions/s1/timeline")["events"][0]["text"] == "Hello"

    agents.write([result("track", {"step": "delayed"}, timestamp=START + 10)])
    assert last_result(api) == {"step": "delayed"}
    agents.write([result("track", {"step": "ask jo@example.org"}, timestamp=START + 11)])
    assert last_result(api) == {"step": "[redacted]"}


def test_it_opens_the_sessions_of_an_evaluation(store, agents):
    case = EvalCaseResult(
        final_eval_status=EvalStatus.FAILED,
        overall_eval_metric_results=[],
        eval_metric_result_per_invocation=[],
        session_id="s1",
        session_details=store.write(refund()[:3]),
    )
    LocalEvalSetResultsManager(str(agents.path)).save_eval_set_result(APP, "refunds", [case])
    for path in (agents.path / APP, *agents.path.rglob("*.evalset_result.json")):
        assert last_result(opened(path))["error"] == "Gateway timed out"


def test_a_request_without_the_token_makes_it_read_nothing(agents, own_trail):
    agents.write(refund())
    api = opened(agents.path)
    agents.write(refund(), app="shop")
    assert api("/me", headers={})["code"] == "not_signed_in"
    assert "shop" not in own_trail.read_text()


def test_it_says_when_its_list_of_users_is_cut(tmp_path):
    store = writers.ExportWriter(tmp_path)
    for number in range(53):
        store.write(numbered([user("Hello")]), user=f"u{number:02}")
    with server("open", store.folder) as client:
        local = client.api("/me").json()["local"]
        assert "and 43 more" in client.output()
        for ticket in ("u52", f"{APP}:u52"):
            assert client.api(f"/tickets/{ticket}").json()["user"] == "u52"
    assert (len(local["tickets"]), local["moreTickets"]) == (50, 3)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (".", None, "holds no sessions"),
        ("gone.db", None, "gone.db: No such file"),
        ("agent.py", "root_agent = None", "agent.py is source code"),
        ("notes.txt", "Hello", "notes.txt is neither a SQLite database nor JSON"),
        ("session.db", "", "session.db is empty"),
        ("cut.json", '{"id": ', "cut.json: .* is not valid JSON"),
        ("a.evalset.json", json.dumps({"eval_cases": []}), "a.evalset.json: "),
    ],
)
def test_it_names_what_it_was_given(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_text(content)
    done = run("open", tmp_path / name)
    assert (done.exit_code, bool(re.search(message, done.stderr))) == (1, True), done.stderr
