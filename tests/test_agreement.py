"""The timeline, traces, the recorder and both backfills tell one story of every call and run.

The real ADK plays each scene once, with spans, the recorder and its analytics plugin on.
"""

import asyncio
from collections import Counter
from dataclasses import dataclass, field, replace

import pytest
from click.testing import CliRunner
from google.adk.sessions.sqlite_session_service import SqliteSessionService

from adk_inspect.local.cli import main
from adk_inspect.recorder import InvocationRecorder
from adk_inspect.runs.schema import RUNS, STEPS, USAGE
from tests.dashboards.analytics_plugin import SCHEMA, AnalyticsPlugin
from tests.recorder.scenarios import SCENARIOS, SECRET, latest_rows, stored
from tests.support.bigquery_server import BigQueryServer
from tests.support.site import SESSIONS, USER, Site
from tests.support.tracing import Traced

ROW_SOURCES = ("recorder", "sessions", "analytics")
STORED = ("timeline", "sessions")  # These know only the stored events.
FINISHED = ("ok", "failed", "declined")
TRACE_STATUS = {
    "answered": "ok",
    "paused": "waiting",
    "model_error": "error",
    "failed": "error",
    "cancelled": "cancelled",
    "unanswered": "unknown",
}


@dataclass(frozen=True)
class Story:
    calls: str = ""
    """Each call that finished, as TOOL:VERDICT."""
    findings: str = ""
    outcomes: str = "answered"
    differs: dict = field(default_factory=dict)
    """By source, what it cannot know or alone can."""


def told_by(*sources, **changes):
    return dict.fromkeys(sources, changes)


FALSE_CLAIM = "problem/claim_without_action/{0}"
ADMITTED = "notice/answered_after_tool_error/refund"
UNTIDY = Story("refund:failed", FALSE_CLAIM.format("refund"))
MODEL_ERROR = "problem/model_error/"
STORIES = {
    "transfer": Story("lookup_invoice:ok lookup_invoice:ok transfer_to_agent:ok"),
    "loop": Story("lookup_invoice:ok " * 4, "problem/loop/lookup_invoice"),
    "tool_fails": Story("refund:failed", ADMITTED),
    "returns_well": Story("refund:ok"),
    "returns_text": UNTIDY,
    "returns_flag": UNTIDY,
    "returns_message": UNTIDY,
    "returns_model": UNTIDY,
    "returns_json": UNTIDY,
    "returns_refusal": UNTIDY,
    "returns_no_errors": Story("refund:ok"),
    "claim_with_no_call": Story("", FALSE_CLAIM.format("refund")),
    "claim_of_an_earlier_turn": Story("refund:ok", "", "answered answered"),
    "mended_later": Story("refund:failed refund:ok", ADMITTED, "answered answered"),
    "handoff": Story("transfer_to_human:ok", "notice/handed_off/transfer_to_human"),
    "tool_raises": Story("refund:failed", "problem/tool_raised/refund", "failed"),
    "tool_raises_among_others": Story(
        "lookup_invoice:ok refund:failed", "problem/tool_raised/refund", "failed"
    ),
    "tool_raises_before_another_ends": Story(
        "refund:failed",
        "problem/tool_raised/refund",
        "failed",
        # ADK stores no result of either call, and not which one raised.
        told_by("timeline", calls="", findings="problem/tool_raised/")
        | told_by("sessions", calls="[unknown]:failed", findings="problem/tool_raised/"),
    ),
    "tool_exception_handled": Story("refund:failed", ADMITTED),
    # Only the callback's answer is stored. It may have done the work, so nobody is accused.
    "tool_exception_covered": Story(
        "refund:failed",
        "check/answered_after_tool_error/refund",
        differs=told_by(*STORED, "traces", calls="refund:ok", findings=""),
    ),
    # The analytics table has no row for a rewind.
    "rewind": Story(
        "refund:failed",
        "",
        "answered answered",
        told_by("analytics", findings=FALSE_CLAIM.format("refund")),
    ),
    # Nor has it one for a summariser's tokens.
    "summarised": Story(outcomes="answered answered answered"),
    "workflow_out_of_quota": Story(
        "", MODEL_ERROR, "failed", told_by(*STORED, outcomes="model_error")
    ),
    "parallel_calls": Story("lookup_invoice:ok lookup_invoice:ok refund:failed", ADMITTED),
    "model_raises": Story("", MODEL_ERROR, "failed"),
    # A stored status does not show that an exception carried it.
    "out_of_quota": Story("", MODEL_ERROR, "failed", told_by(*STORED, outcomes="model_error")),
    # Only the callback's answer is stored.
    "model_exception_handled": Story("", MODEL_ERROR, differs=told_by(*STORED, findings="")),
    "blocked": Story("", MODEL_ERROR, "model_error"),
    "only_thinks": Story("", MODEL_ERROR, "model_error"),
    "silent": Story("", "problem/unanswered/", "unanswered"),
    # The analytics table has no row for the end of such a run.
    "cancelled": Story(
        "",
        MODEL_ERROR,
        "cancelled",
        told_by("analytics", findings="problem/call_without_result/refund"),
    ),
    "streaming": Story(),
    "parallel": Story("lookup_invoice:ok lookup_invoice:ok"),
    "agent_tool": Story("helper:ok"),
    # ADK stores nothing of an agent used as a tool.
    "agent_tool_loops": Story(
        "helper:ok", "problem/loop/lookup_invoice", differs=told_by(*STORED, findings="")
    ),
    "waiting": Story("", "notice/waiting/close_account", "paused"),
    "resume": Story("close_account:ok", "", "paused answered"),
    "declined": Story("close_account:declined", "notice/declined/close_account", "paused answered"),
    "approved_then_raises": Story(
        "risky_refund:failed", "problem/tool_raised/risky_refund", "paused failed"
    ),
    "asks_by_itself": Story("", "notice/waiting/ask_first", "paused"),
    "asks_by_itself_declined": Story(
        "ask_first:declined", "notice/declined/ask_first", "paused answered"
    ),
    "long_running": Story("", "notice/waiting/await_approval", "paused"),
    "result_is_the_answer": Story("show_receipt:ok"),
    "workflow": Story("classify:ok issue_refund:ok reply:ok"),
    "workflow_step_fails": Story(
        "classify:ok issue_refund:failed reply:ok", FALSE_CLAIM.format("issue_refund")
    ),
    "workflow_step_raises": Story(
        "classify:ok issue_refund:failed", "problem/tool_raised/issue_refund", "failed"
    ),
    # Code runs inside the model: no span, and no row of the analytics table, is about it.
    "code_fails": Story(
        "code_execution:failed",
        "notice/answered_after_tool_error/code_execution",
        differs=told_by("analytics", "traces", calls="", findings=""),
    ),
    "made_up_tool": Story("[unknown]:failed", "check/answered_after_tool_error/[unknown]"),
    # ADK stores no event for this exception.
    "made_up_agent": Story(
        "transfer_to_agent:ok",
        MODEL_ERROR,
        "failed",
        told_by(*STORED, findings="problem/unanswered/", outcomes="unanswered"),
    ),
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Each scene is a session of that name. Each source's rows are in a folder of its name."""
    folder, analytics = tmp_path_factory.mktemp("scenes"), AnalyticsPlugin()
    app = {"traces": "sqlite:///spans.db", "tools": {"refund": {}}}
    config = Site(folder, app, dashboards={"store": "recorder"}).config_path
    recorder = InvocationRecorder(config=config)
    with Traced(folder).tracing():
        for name, play in SCENARIOS.items():
            sessions = SqliteSessionService(str(folder / "sessions.db"))
            asyncio.run(play([analytics, recorder], sessions, name))
    assert recorder.flush(60)
    with BigQueryServer() as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("ADK_INSPECT_BIGQUERY_ENDPOINT", server.address)
        server.create_table(table := "my-project.analytics.agent_events", SCHEMA, "timestamp")
        server.load(table, analytics.rows + analytics.rows[::7])  # delivered at least once
        for source, flags in (("sessions", []), ("analytics", ["--analytics", table])):
            made = Site(folder, app, dashboards={"store": source})
            ran = CliRunner().invoke(main, ["backfill", "--config", str(made.config_path), *flags])
            assert ran.exit_code == 0, ran.output or ran.exception
    return made


def words(text):
    return sorted(text.replace("[redacted]", "[unknown]").split())


def from_timeline(site, name):
    page = site.read(f"{SESSIONS}/{name}/timeline")
    calls = [c for e in page["events"] for c in (*e["toolCalls"], e["step"]) if c]
    calls += [
        {"name": "code_execution", "status": "failed" if part["failed"] else "ok"}
        for event in page["events"]
        for part in event["attachments"]
        if part["type"] == "code_result"
    ]
    return Story(
        " ".join(
            f"{call['name']}:{call['status']}"
            for call in calls
            if call["status"] in FINISHED and not call["name"].startswith("adk_request_")
        ),
        " ".join({f"{f['severity']}/{f['type']}/{f['tool'] or ''}" for f in page["findings"]}),
        " ".join(event["outcome"] for event in page["events"] if event["outcome"]),
    )


def root_runs(site, source, name):
    runs = [r for r in latest_rows(site.folder / source, RUNS) if r["session_id"] == name]
    return sorted((run for run in runs if not run["parent_run_id"]), key=lambda r: r["started_at"])


def steps_of(site, source, runs):
    steps = latest_rows(site.folder / source, STEPS)
    return [step for run in runs for step in steps if step["run_id"] == run["run_id"]]


def from_rows(site, source, name):
    runs = root_runs(site, source, name)
    findings = {entry for run in runs for entry in run["findings"].split()}
    results = [step for step in steps_of(site, source, runs) if step["kind"] == "tool_result"]
    return Story(
        " ".join(f"{step['tool']}:{step['verdict']}" for step in results),
        " ".join(findings),
        " ".join(run["outcome"] for run in runs),
    )


def expected(name, source):
    return replace(STORIES[name], **STORIES[name].differs.get(source, {}))


@pytest.mark.parametrize("source", ["timeline", *ROW_SOURCES])
@pytest.mark.parametrize("name", SCENARIOS)
def test_calls_findings_and_outcomes(site, name, source):
    told = from_timeline(site, name) if source == "timeline" else from_rows(site, source, name)
    story = expected(name, source)
    assert (words(told.calls), words(told.findings), told.outcomes) == (
        words(story.calls),
        words(story.findings),
        story.outcomes,
    )


@pytest.mark.parametrize("name", SCENARIOS)
def test_traces_give_each_call_the_same_verdict_and_each_run_its_outcome(site, name):
    path, story = f"{SESSIONS}/{name}/traces", expected(name, "traces")
    traces = [site.read(f"{path}/{row['traceId']}") for row in site.read(path)["traces"]]
    traces.sort(key=lambda trace: trace["start"])
    calls = [
        f"{tool}:{span['status'].replace('error', 'failed')}"
        for trace in traces
        for span in trace["spans"]
        for operation, _, tool in [span["name"].partition(" ")]
        if operation in ("execute_tool", "invoke_node")
        and not span["inAgentTool"]
        and span["status"] in ("ok", "error", "declined")
    ]
    assert words(" ".join(calls)) == words(story.calls)
    failure_shows = ":failed" in story.calls or name == "model_exception_handled"
    for trace, outcome in zip(traces, story.outcomes.split(), strict=True):
        # No event tells how the calls of an agent used as a tool went.
        status = "unknown" if name.startswith("agent_tool") else TRACE_STATUS[outcome]
        assert trace["status"] in (status, *["error"] * failure_shows)


@pytest.mark.parametrize("name", SCENARIOS)
def test_ops_own_trace_views_call_a_verdict_unknown_or_get_it_right(site, name):
    """They have only the spans, without their content."""
    rows = site.read(f"/apps/billing/traces?sessionId={name}", "ops", None)["rows"]
    assert rows
    for row in rows:
        outline = site.read(f"/apps/billing/traces/{row['traceId']}", "ops", None)
        tied = site.read(f"{SESSIONS}/{name}/traces/{row['traceId']}")
        assert row["status"] == outline["status"]
        for seen, known in zip([outline, *outline["spans"]], [tied, *tied["spans"]], strict=True):
            # A reply that is only a thought leaves no sign on its span.
            if (seen is outline and name != "only_thinks") or seen["name"].startswith(
                ("execute_tool", "invoke_node")
            ):
                assert seen["status"] in ("unknown", known["status"]), seen["name"]


COUNTS = (
    *("invocation_id", "root_invocation_id", "user_hash", "tool_calls", "max_repeat"),
    *("repeated_tool", "input_tokens", "output_tokens", "handed_off", "failure_class"),
)
STEP = ("author", "kind", "tool", "transfer_to", "failed")
# The analytics table has no branches, no events without a callback, and few of a model's codes.
STORED_COUNTS = (*COUNTS, "events", "model_turns", "agent_path", "error_code")
STORED_STEP = (*STEP, "branch", "previous_tool")


ALIKE = [
    (name, source)
    for name, story in STORIES.items()
    for source in ("sessions", "analytics")
    if not story.differs and (name, source) != ("summarised", "analytics")
]


def test_a_summarisers_tokens_count_for_the_run_that_set_it_off(site):
    for source in ("recorder", "sessions"):
        assert [run["model_turns"] for run in root_runs(site, source, "summarised")] == [1, 2, 1]


@pytest.mark.parametrize(("name", "source"), ALIKE)
def test_a_backfill_gives_the_recorders_rows(site, name, source):
    counts, columns = (STORED_COUNTS, STORED_STEP) if source == "sessions" else (COUNTS, STEP)

    def rows(of):
        runs = root_runs(site, of, name)
        steps = [
            s for s in steps_of(site, of, runs) if source == "sessions" or s["kind"] != "other"
        ]
        return (
            [{column: run[column] for column in counts} for run in runs],
            Counter(tuple(step[column] for column in columns) for step in steps),
        )

    assert rows(source) == rows("recorder")


def test_the_first_releases_dashboards_know_every_value_that_they_check(site):
    known = {
        "format_version": {1},
        "outcome": {*TRACE_STATUS},
        "kind": {
            "tool_call",
            "tool_result",
            "transfer",
            "pause",
            "answer",
            "error",
            "cancel",
            "other",
        },
        "waited_on": {"model", "tool", None},
    }
    rows = [row for table in ("runs", "steps") for row in stored(site.folder / "recorder", table)]
    assert {column: {row[column] for row in rows if column in row} for column in known} == known


@pytest.mark.parametrize("source", ROW_SOURCES)
@pytest.mark.parametrize("table", [RUNS, STEPS, USAGE], ids=lambda table: table.name)
def test_rows_follow_the_schema_and_hold_no_content(site, source, table):
    rows = stored(site.folder / source, table.name)
    assert {frozenset(row) for row in rows} == {frozenset(c.name for c in table.all_columns)}
    assert all(row[c.name] is not None for row in rows for c in table.columns if c.required)
    assert SECRET.lower() not in str(rows).lower()
    assert USER not in str(rows)
    assert stored(site.folder / source, "losses") == []
