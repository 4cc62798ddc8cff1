"""What the recorder writes for each kind of run."""

import asyncio
import re

import pytest
from google.adk.agents import BaseAgent, RunConfig
from google.adk.events import Event
from google.adk.platform.time import set_time_provider
from google.adk.plugins import BasePlugin
from google.adk.sessions import InMemorySessionService
from google.adk.sessions.base_session_service import GetSessionConfig
from google.genai import types
from opentelemetry.sdk.trace import TracerProvider

from adk_inspect.adk.decode import decode
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.ledger.rules import Rules
from adk_inspect.local.demo.model import call, refuse, say
from adk_inspect.recorder import InvocationRecorder
from adk_inspect.runs.names import NameCheck
from adk_inspect.runs.run import RunIdentity, RunRecord
from adk_inspect.runs.session import SessionRuns
from adk_inspect.runs.steps import MAX_STEPS
from adk_inspect.tool_errors import ToolErrorRule
from tests.recorder.scenarios import (
    ADMISSION,
    ANSWER,
    CLAIM,
    Play,
    agent,
    lookup,
    record,
    stored,
)


@pytest.fixture
def rows(tmp_path):
    def play(name, **options):
        record(name, tmp_path, **options)
        return stored(tmp_path, "runs"), stored(tmp_path, "steps")

    return play


def columns(rows, *wanted):
    return [tuple(row[name] for name in wanted) for row in rows]


def run_once(root, folder, before=lambda: None, **settings):
    async def play():
        before()
        recorder = InvocationRecorder(folder, **settings)
        await Play(root, [recorder]).send()
        assert recorder.flush(60)

    asyncio.run(play())
    return stored(folder, "runs"), stored(folder, "steps")


def test_two_identical_calls_a_transfer_and_an_answer(rows):
    [run], steps = rows("transfer")
    expected = {
        "app": "billing",
        "agent_version": "v1",
        "session_id": "s1",
        "parent_run_id": None,
        "events": 7,
        "model_turns": 4,
        "tool_calls": 3,
        "max_repeat": 2,
        "repeated_tool": "lookup_invoice",
        "agent_path": "front>back",
        "outcome": "answered",
        "output_tokens": 69,
        "evicted": False,
    }
    assert {name: run[name] for name in expected} == expected
    assert re.fullmatch("[0-9a-f]{32}", run["user_hash"])
    assert columns(steps, "author", "kind", "tool", "previous_tool", "transfer_to") == [
        ("front", "tool_call", "lookup_invoice", None, None),
        ("front", "tool_result", "lookup_invoice", None, None),
        ("front", "tool_call", "lookup_invoice", "lookup_invoice", None),
        ("front", "tool_result", "lookup_invoice", None, None),
        ("front", "tool_call", "transfer_to_agent", "lookup_invoice", None),
        ("front", "tool_result", "transfer_to_agent", None, None),
        ("front", "transfer", None, None, "back"),
        ("back", "answer", None, None, None),
    ]


@pytest.mark.parametrize(
    ("name", "ending", "failures"),
    [
        ("loop", ("answered", None, None), []),
        ("tool_fails", ("answered", None, None), [("refund", "TOOL_ERROR")]),
        ("tool_raises", ("failed", "TimeoutError", "TimeoutError"), [("refund", "TimeoutError")]),
        ("model_raises", ("failed", "TimeoutError", "TimeoutError"), [(None, "TimeoutError")]),
        (
            "tool_raises_among_others",
            ("failed", "TimeoutError", "TimeoutError"),
            [("refund", "TimeoutError")],
        ),
        (
            "tool_raises_before_another_ends",
            ("failed", "TimeoutError", "TimeoutError"),
            [("refund", "TimeoutError")],
        ),
        ("tool_exception_handled", ("answered", None, None), [("refund", "TimeoutError")]),
        (
            "out_of_quota",
            ("failed", "RESOURCE_EXHAUSTED", "QuotaError"),
            [(None, "RESOURCE_EXHAUSTED")],
        ),
        ("model_exception_handled", ("answered", None, None), [(None, "RESOURCE_EXHAUSTED")]),
        (
            "workflow_step_raises",
            ("failed", "TimeoutError", "TimeoutError"),
            [("issue_refund", "TimeoutError")],
        ),
        ("blocked", ("model_error", "SAFETY", None), [(None, "SAFETY")]),
        ("silent", ("unanswered", None, None), []),
        ("cancelled", ("cancelled", None, None), []),
        ("made_up_tool", ("answered", None, None), [("[unknown]", "ValueError")]),
        ("made_up_agent", ("failed", "ValueError", "ValueError"), [(None, "ValueError")]),
    ],
)
def test_outcomes_and_each_failure_once(rows, name, ending, failures):
    runs, steps = rows(name)
    assert columns(runs, "outcome", "error_code", "failure_class") == [ending]
    assert columns([step for step in steps if step["error_code"]], "tool", "error_code") == failures
    assert runs[0]["evicted"] == (name == "cancelled")


def test_a_repeat_needs_equal_arguments_and_need_not_be_consecutive(rows):
    assert columns(rows("loop")[0], "tool_calls", "max_repeat") == [(4, 3)]


def test_partial_events_are_skipped(rows):
    runs, steps = rows("streaming")
    assert columns(runs, "events", "model_turns") == [(1, 1)]
    assert columns(steps, "kind") == [("answer",)]


def test_parallel_agents_make_no_transfer_pair_or_repeat(rows):
    runs, steps = rows("parallel")
    assert columns(runs, "outcome", "max_repeat", "tool_calls") == [("answered", 1, 2)]
    assert set(columns(steps, "previous_tool", "transfer_to")) == {(None, None)}
    assert {step["branch"] for step in steps} == {"both.slow", "both.quick", None}


def test_an_agent_used_as_a_tool_is_a_child_run_whose_loop_shows_in_its_parents_turn(rows):
    (child, parent), steps = rows("agent_tool_loops")
    assert child["root_invocation_id"] == parent["invocation_id"] != child["invocation_id"]
    assert set(columns([parent, child], "max_repeat", "repeated_tool", "findings")) == {
        (3, "lookup_invoice", "problem/loop/lookup_invoice")
    }
    assert (parent["parent_run_id"], child["parent_run_id"]) == (None, parent["run_id"])
    assert columns([parent, child], "session_id", "agent_path") == [
        ("s1", "front"),
        ("s1", "helper"),
    ]
    assert set(columns(steps, "author", "in_root_run")) == {("front", True), ("helper", False)}


def test_a_resume_is_a_second_run_of_the_same_invocation(rows):
    (first, second, revised), steps = rows("resume")
    assert (revised["run_id"], revised["findings"]) == (first["run_id"], "")  # it waits no longer
    assert (first["outcome"], second["outcome"]) == ("paused", "answered")
    assert first["invocation_id"] == second["invocation_id"]
    assert first["run_id"] != second["run_id"]
    assert not any(step["failed"] for step in steps)


def test_events_that_an_earlier_plugin_returns_are_still_recorded(rows):
    class Greedy(BasePlugin):
        async def on_event_callback(self, *, invocation_context, event):
            return event.model_copy()

    runs, _ = rows("transfer", before=[Greedy("greedy")])
    assert columns(runs, "events", "max_repeat", "outcome") == [(7, 2, "answered")]


def test_waits_each_of_several_calls_and_the_answer_are_timed(tmp_path):
    now = [1_800_000_000.0]

    def wait(seconds):
        now[0] += seconds

    async def charge(seconds: float):
        wait(seconds)
        return {}

    calls = call("charge", seconds=0.5) + call("charge", seconds=3)
    root = agent("front", calls, ANSWER, tools=[charge], before_model_callback=lambda **_: wait(2))
    [run], steps = run_once(root, tmp_path, lambda: set_time_provider(lambda: now[0]))
    assert columns(steps, "waited_on", "gap_ms", "duration_ms") == [
        ("model", 2000, None),
        ("model", 0, None),
        ("tool", 3500, 500),
        ("tool", 0, 3000),
        ("model", 2000, None),
    ]
    assert run["answer_ms"] == 7500


def test_tokens_are_counted_by_model(tmp_path):
    back = agent("back", ANSWER)
    back.model.model = "large"
    root = agent("front", lookup(), call("transfer_to_agent", agent_name="back"), sub_agents=[back])
    [run], _ = run_once(root, tmp_path)
    usage = stored(tmp_path, "usage")
    assert columns(usage, "model", "turns", "output_tokens") == [
        ("scripted", 2, 40),
        ("large", 1, 9),
    ]
    assert (run["models"], run["input_tokens"]) == (2, sum(row["input_tokens"] for row in usage))


def test_effects_rules_and_phrases_are_the_operators(tmp_path):
    async def pasar():
        return {"cola": 3}

    async def consultar_saldo():
        return "Fallo del banco"

    replies = (
        call("consultar_saldo"),
        say("Su reembolso ha sido emitido.") + lookup(),
        call("pasar"),
    )
    [run], _ = run_once(
        agent("front", *replies, say("Adiós."), tools=[pasar, consultar_saldo]),
        tmp_path,
        effects={"pasar": "handoff"},
        claim_phrases=["ha sido emitido"],
        tool_errors=ToolErrorRule(tools={"consultar_saldo": ToolErrorRule(phrases=("fallo",))}),
    )
    assert (run["handed_off"], run["problems"]) == (True, 1)
    assert run["findings"].split() == [
        "problem/claim_without_action/",
        "notice/answered_after_tool_error/consultar_saldo",
        "notice/handed_off/pasar",
    ]


def test_a_check_that_a_later_turn_mends_is_written_again_as_a_notice(rows):
    runs, _ = rows("mended_later")
    assert [(run["revision"], run["findings"].split("/")[0]) for run in runs] == [
        (1, "check"),
        (1, ""),
        (2, "notice"),
    ]
    assert runs[2]["run_id"] == runs[0]["run_id"]


def test_a_write_that_another_instance_served_supports_a_claim(tmp_path):
    sessions = InMemorySessionService()
    one, other = InvocationRecorder(tmp_path), InvocationRecorder(tmp_path)
    turns = (one, [CLAIM]), (other, [call("refund", how="well"), ANSWER]), (one, [CLAIM])
    for recorder, replies in turns:
        asyncio.run(Play(agent("front", *replies), [recorder], sessions).send())
        assert recorder.flush(60)
    assert columns(stored(tmp_path, "runs"), "problems") == [(1,), (0,), (0,)]


def test_a_runner_that_loads_only_recent_events_gives_no_ground_to_doubt_a_claim(tmp_path):
    sessions, recorder = InMemorySessionService(), InvocationRecorder(tmp_path)
    asyncio.run(Play(agent("front", call("refund", how="well"), ANSWER), [], sessions).send())
    recent = RunConfig(get_session_config=GetSessionConfig(num_recent_events=1))
    asyncio.run(Play(agent("front", CLAIM), [recorder], sessions).send(run_config=recent))
    assert recorder.flush(60)
    assert columns(stored(tmp_path, "runs"), "findings") == [("",)]


def test_a_new_session_with_an_old_id_has_none_of_its_writes(tmp_path):
    recorder = InvocationRecorder(tmp_path)
    for replies in ([call("refund", how="well"), CLAIM], [CLAIM]):
        asyncio.run(Play(agent("front", *replies), [recorder]).send())
    assert recorder.flush(60)
    assert columns(stored(tmp_path, "runs"), "problems") == [(0,), (1,)]


def test_a_long_session_has_each_event_read_once(tmp_path, monkeypatch):
    read, recorder = [], InvocationRecorder(tmp_path)
    monkeypatch.setattr(
        "adk_inspect.recorder.live.decode", lambda *args: read.append(args[1]) or decode(*args)
    )
    play = Play(agent("front", *[lookup(), ANSWER] * 10), [recorder])
    for _ in range(10):
        asyncio.run(play.send())
    assert recorder.flush(60)
    assert len(read) == len(set(read)) == 40


class Caller(BaseAgent):
    """Yields the events of a voice call, in which the customer speaks twice."""

    async def _run_async_impl(self, context):
        spoken = types.Transcription(text=CLAIM[0].text)
        yield Event(
            author="voice", invocation_id=context.invocation_id, output_transcription=spoken
        )
        heard = types.Transcription(text="Are you there?")
        yield Event(author="user", invocation_id=context.invocation_id, input_transcription=heard)


def test_each_thing_that_a_caller_says_begins_a_run(tmp_path):
    runs, _ = run_once(Caller(name="voice"), tmp_path)
    assert columns(runs, "outcome", "findings") == [
        ("answered", "check/claim_without_action/"),  # nothing tells what tools it has
        ("unanswered", "problem/unanswered/"),
    ]


def test_the_trace_id_is_the_runs_own(rows):
    with TracerProvider().get_tracer("test").start_as_current_span("request") as span:
        [run], _ = rows("transfer")
    assert run["trace_id"] == f"{span.get_span_context().trace_id:032x}"


def stored_run(*events):
    """The rows of events that no scripted agent could time or place so. Each is `(at, fields)`."""
    conversation = SessionRuns(Ledger(Rules()))
    identity = RunIdentity("r", "i", "s", "app", None, "v", "recorder")
    run = RunRecord(identity, 100, conversation, NameCheck(), lambda *_: True)
    for at, fields in events:
        event = decode({"author": "child", "invocation_id": "i", **fields}, "e", (), at, 0)
        run.read(event, conversation.add(event), at)
    [rows] = run.rows()
    return rows


def saying(branch):
    return {"branch": branch, "content": {"parts": [{"text": "Hello"}]}}


def calling(branch, **args):
    part = {"function_call": {"name": "tool", "args": args}}
    return {"branch": branch, "content": {"parts": [part]}}


@pytest.mark.parametrize("value", [10**30, "\ud800", b"bytes", float("nan")], ids=range(4))
def test_any_argument_can_repeat(value):
    rows = stored_run((101, calling(None, a=value, b=1)), (102, calling(None, b=1, a=value)))
    assert rows.run["max_repeat"] == 2


def test_a_gap_starts_at_the_last_step_of_its_own_line():
    places = [(101, None), (103, "p.a"), (104, "p.b"), (109, "p.a"), (110, None)]
    rows = stored_run(*((at, saying(branch)) for at, branch in places))
    assert [step["gap_ms"] for step in rows.steps] == [1000, 2000, 3000, 6000, 1000]


def test_an_error_in_one_parallel_branch_stands_until_a_later_agent_answers():
    both = (101, {"branch": "p.a", "error_code": "SAFETY"}), (102, saying("p.b"))
    assert stored_run(*both).run["outcome"] == "model_error"
    assert stored_run(*both, (103, saying(None))).run["outcome"] == "answered"


def test_an_endless_run_keeps_its_counts_and_only_its_first_steps():
    run, steps, _ = stored_run(*((101, calling(f"child@{n}")) for n in range(MAX_STEPS + 500)))
    assert (len(steps), run["steps_omitted"]) == (MAX_STEPS, 500)
    assert run["max_repeat"] == MAX_STEPS + 500


CODES = {
    "NOT_FOUND": "NOT_FOUND",
    404: "404",
    "card_declined": "card_declined",
    "saldo_insuficiente": "saldo_insuficiente",
    "NO_ACCOUNT_FOR_CASTLE": "TOOL_ERROR",  # an ordinary word, and this customer's surname
    "order_88214417_not_found": "TOOL_ERROR",
    "jane_smith_has_diabetes": "TOOL_ERROR",
    "ghp_" + "a1B2c3D4e5F6" * 3: "TOOL_ERROR",
    "お客様の口座が見つかりません田中": "TOOL_ERROR",
    "priya.shah": "TOOL_ERROR",
    "no card for Priya": "TOOL_ERROR",
    "jo@example.com": "TOOL_ERROR",
    4111111111111111: "TOOL_ERROR",
    "card_4111_1111_1111_1111": "TOOL_ERROR",
}


def test_a_code_is_kept_only_if_it_is_plain_and_holds_none_of_the_runs_values(tmp_path):
    async def emitir_reembolso(number: int, last_name: str):
        return {"error": "x", "error_code": [*CODES][number]}

    calls = [call("emitir_reembolso", number=n, last_name="Castle")[0] for n in range(len(CODES))]
    root = agent("front", calls, ADMISSION, tools=[emitir_reembolso])
    _, steps = run_once(root, tmp_path, languages=["es"])
    failed = columns([step for step in steps if step["failed"]], "tool", "error_code")
    assert failed == [("emitir_reembolso", code) for code in CODES.values()]


def test_a_made_up_tool_or_a_models_code_is_checked_as_text(tmp_path):
    replies = call("find_order"), call("find_jane_smith"), refuse("BLOCKED_FOR_THENMOZHI", "x")
    [run], steps = run_once(agent("前台", *replies), tmp_path)
    assert [s["tool"] for s in steps if s["kind"] == "tool_call"] == ["find_order", "[unknown]"]
    assert (run["agent_path"], run["error_code"]) == ("前台", "[unknown]")


CALL_ID = "adk-0b5c1f0e-7c1d-4a52-9d0e-3f2a6b7c8d9e"


@pytest.mark.parametrize(
    ("branch", "kept"),
    [
        ("flow@1.child@12", "flow@1.child@12"),
        (f"helper@{CALL_ID}.inner", f"helper@{CALL_ID}.inner"),
        ("child@jo@example.com", "child"),
        ("flow@1.child@jo.smith@example.com.inner@2", "flow@1.child"),
        ("child@4155550123", "child"),
        ("child@415.555.0123", "child"),
        ("child@adk-priya", "child"),
        ("child.thenmozhi", "child.[unknown]"),
    ],
)
def test_a_branch_keeps_only_plain_names_and_the_suffixes_that_adk_makes(branch, kept):
    assert stored_run((101, saying(branch))).steps[0]["branch"] == kept


def test_branches_that_lose_their_suffixes_are_still_told_apart():
    rows = stored_run(
        (101, calling("child@jo@example.com")), (103, calling("child@al@example.com"))
    )
    assert columns(rows.steps, "gap_ms", "previous_tool") == [(1000, None), (3000, None)]
