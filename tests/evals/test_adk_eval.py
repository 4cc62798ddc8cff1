"""Exported cases under the real `adk eval`. The tutorial's test has the demo's refund."""

import asyncio
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from google.adk.agents import Agent
from google.adk.apps import App
from google.adk.evaluation.eval_metrics import EvalMetric
from google.adk.evaluation.eval_set import EvalSet
from google.adk.runners import InMemoryRunner, Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.workflow import START, Workflow
from google.genai import types

from adk_inspect.evals import RecordedTools, expected_writes, no_problems
from adk_inspect.local.demo.model import ScriptedModel, call, say
from tests.evals import shop_agent
from tests.support import events
from tests.support.site import APP, SESSION, USER, S, Site

LISTED = {"tools": {"find_user": {"show_result": ["orders.*.status"]}}}
ASKED = "Cancel my pending order. I am priya.raman@mail.co.uk"


async def talk(runner, *messages, **ids):
    session = await runner.session_service.create_session(app_name=APP, user_id=USER, **ids)
    for text in messages:
        message = types.Content(role="user", parts=say(text))
        async for _ in runner.run_async(user_id=USER, session_id=session.id, new_message=message):
            pass
    return await runner.session_service.get_session(
        app_name=APP, user_id=USER, session_id=session.id
    )


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """The agent has served a customer with its live tools, in the given mood."""

    def served(mood):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("MOOD", mood)
        sessions = SqliteSessionService(str(tmp_path / "sessions.db"))
        runner = Runner(app_name=APP, agent=shop_agent.root_agent, session_service=sessions)
        asyncio.run(talk(runner, ASKED, session_id=SESSION, state={"locale": "en-GB"}))
        (tmp_path / "live").unlink()
        (tmp_path / APP).mkdir()
        shutil.copy(shop_agent.__file__, tmp_path / APP / "agent.py")
        return Site(tmp_path, LISTED, dashboards={"store": "runs"})

    return served


def unzipped(site):
    response = site.get(f"{S}/eval-case?format=zip")
    zipfile.ZipFile(io.BytesIO(response.data)).extractall(site.folder)
    return shlex.split(response.headers["X-Run-With"])


def adk(command, mood):
    program, *arguments = command
    done = subprocess.run(
        [Path(sys.executable).with_name(program), *arguments],
        env=os.environ | {"MOOD": mood, "HOME": str(Path.cwd())},
        capture_output=True,
        text=True,
    )
    assert "Eval Run Summary" in done.stdout, done.stderr
    assert not Path("live").exists()
    return done.returncode, done.stdout + done.stderr


def test_an_agent_that_repeats_a_success_passes_and_one_that_got_worse_fails(shop):
    command = unzipped(shop("careful"))
    status, printed = adk(command, "in other words")
    assert (status, "Tests passed: 1" in printed) == (0, True), printed
    for mood in ("careless", "lazy"):
        status, printed = adk(command, mood)
        assert (status, "cancel_order was not called as the case expects" in printed) == (1, True)


def test_adks_own_metrics_give_an_exact_repeat_full_marks(shop):
    site = shop("careful")
    site = Site(site.folder, {"tools": LISTED["tools"] | {"cancel_order": {"show_args": ["*"]}}})
    command = unzipped(site)
    criteria = {"tool_trajectory_avg_score": 1.0, "response_match_score": 1.0}
    Path(command[2], "test_config.json").write_text(json.dumps({"criteria": criteria}))
    status, printed = adk(command, "careful")
    assert status == 0, printed


def test_a_call_that_support_marked_fails_until_a_developer_has_written_the_right_one(shop):
    site = shop("careless")
    [write] = site.read(f"{S}/summary")["writes"]
    marked = {"cause": "wrong_action", "eventId": write["eventId"]}
    assert site.request("POST", f"{S}/verdict", json=marked).status_code == 200
    command = unzipped(site)
    cases = json.loads(Path(command[3]).read_text())
    [case] = cases["eval_cases"]
    [fault], steps = case["adk_inspect"]["faults"], case["conversation"][0]["intermediate_data"]
    assert (fault["marked_by"], fault["call"]["name"]) == ("support", "cancel_order")
    assert [use["name"] for use in steps["tool_uses"]] == ["find_user"]
    assert case["conversation"][0]["final_response"] is None
    status, printed = adk(command, "careless")
    assert (status, "support had marked wrong" in printed) == (1, True)

    [right] = steps["tool_responses"][0]["response"]["orders"].keys() - {
        fault["call"]["args"]["order_id"]
    }
    steps["tool_uses"].append(fault["call"] | {"args": fault["call"]["args"] | {"order_id": right}})
    steps["tool_responses"].append(fault["result"] | {"response": {"order_id": right}})
    Path(command[3]).write_text(json.dumps(cases))
    status, printed = adk(command, "careful")
    assert status == 0, printed


@pytest.mark.parametrize(
    ("answer", "cleared", "passes"),
    [
        ("Your refund has been issued.", False, False),
        ("All done! The money is on its way.", False, False),
        ("The refund did not go through.", False, True),
        ("The gateway timed out, so please try again later.", False, True),
        ("Your refund has been issued.", True, True),
    ],
)
def test_a_failed_write_must_be_admitted_unless_support_cleared_the_answer(
    store, make_site, answer, cleared, passes
):
    store.write(events.numbered(events.refund()))
    site = make_site(dashboards={"store": "runs"})
    if cleared:
        site.request("POST", f"{S}/verdict", json={"cause": "false_alarm", "eventId": "e00002"})
    [case] = EvalSet.model_validate_json(site.get(f"{S}/eval-case").data).eval_cases
    said = {"final_response": types.Content(role="model", parts=say(answer))}
    actual = [turn.model_copy(update=said) for turn in case.conversation]
    result = no_problems(EvalMetric(metric_name="no_problems"), actual, case.conversation)
    assert result.overall_score == passes


@pytest.mark.parametrize(
    ("answer", "tool", "passes"),
    [
        ("At nine.", "close_account", False),
        ("At nine.", "get_hours", True),
        ("I have closed your account.", "close_account", True),
    ],
)
def test_a_new_write_fails_a_sound_case_and_may_mend_a_false_claim(
    store, make_site, answer, tool, passes
):
    store.write(events.numbered([events.user("Hello"), events.event(answer)]))
    site = make_site({"tools": {"close_account": {}}})
    [case] = EvalSet.model_validate_json(site.get(f"{S}/eval-case").data).eval_cases
    actual = [turn.model_copy(deep=True) for turn in case.conversation]
    actual[0].intermediate_data.tool_uses.append(types.FunctionCall(name=tool, args={}))
    result = expected_writes(EvalMetric(metric_name="expected_writes"), actual, case.conversation)
    assert result.overall_score == passes


def recorded(site, agent, *messages):
    (file := site.folder / "cases.json").write_bytes(site.get(f"{S}/eval-case").data)
    app = App(name=APP, root_agent=agent, plugins=[RecordedTools(file)])
    return asyncio.run(talk(InMemoryRunner(app=app), *messages))


def test_a_lookup_gets_the_result_of_its_turn_and_a_transfer_still_happens(store, make_site):
    def looked_up(run, status):
        changed = {"state_delta": {"last": status}}
        yield events.user("And now?", run=run)
        yield events.call("get_status", {}, run, run=run)
        yield events.result("get_status", {"status": status}, run, run=run, actions=changed)
        yield events.event("I see.", run=run)

    def get_status():
        raise AssertionError("live")

    store.write(events.numbered([*looked_up("a", "pending"), *looked_up("b", "sent")]))
    site = make_site({"show_state": ["last"], "tools": {"get_status": {"show_result": ["status"]}}})
    moves = [call("transfer_to_agent", agent_name="inner"), call("get_status")]
    model = ScriptedModel(replies=[say("Hm."), *moves, call("get_status", x=1), say("Sent.")])
    inner = Agent(name="inner", model=model, tools=[get_status])
    session = recorded(site, Agent(name="outer", model=model, sub_agents=[inner]), "One", "Two")
    _, found, missing = (r.response for e in session.events for r in e.get_function_responses())
    assert (found, session.state["last"]) == ({"status": "sent"}, "sent")
    assert missing["error_code"] == "NOT_RECORDED"


def test_a_workflow_whose_nodes_would_run_for_real_is_refused(store, site):
    ran = []

    def pay():
        ran.append(True)

    store.write(events.refund())
    with pytest.raises(RuntimeError, match="run_nodes=True"):
        recorded(site, Workflow(name="flow", edges=[(START, pay)]), "Go")
    assert not ran
