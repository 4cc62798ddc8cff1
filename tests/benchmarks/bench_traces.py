"""The `traces` function's peak memory at its limits, and whether a large trace stays smooth."""

import json
import logging
import os
import sqlite3
import tempfile
import uuid
import warnings
from contextlib import closing
from pathlib import Path
from statistics import median

from opentelemetry.sdk.trace import Event

from adk_inspect.outbound.gcs import storage_client
from adk_inspect.stores.traces.base import MAX_SEARCH_SPANS, MAX_SPAN_BYTES, MAX_TRACE_SPANS
from adk_inspect.stores.traces.cloud_trace import MAX_ANSWER_BYTES
from adk_inspect.stores.traces.messages import MAX_WEIGHT
from tests.benchmarks.bench_memory import report_peaks, signed
from tests.benchmarks.targets import measure_with, verdict
from tests.support import emulators, writers
from tests.support.bigquery_server import BigQueryServer
from tests.support.browser import chromium, signed_in, why_no_chromium
from tests.support.events import REFUND_POLICY, call, result, user
from tests.support.iap import Iap
from tests.support.logging_server import LoggingServer
from tests.support.site import APP, SESSION, USER, S, Site
from tests.support.trace_backends import LOG_VIEW, CloudTraceServer, load_linked_dataset, log_entry
from tests.support.tracing import NOW, Traced, run_span, span, span_id, trace_id

RUN = f"e-{uuid.uuid4()}"
TARGET_RATIO = 1.5
STEPS = {
    "Scrolling": "tree.scrollTop = (n % 15) * 160",
    "Stepping": "tree.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowDown'}))",
}
_FRAMES = """async (tree) => {
  const times = [];
  for (let n = 0; n < 90; n++) {
    const start = performance.now();
    STEP;
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push(performance.now() - start);
  }
  return times;
}"""


def write_session(folder, turns):
    """ADK makes the tables and each event's JSON. Its service would take minutes to append them."""
    writers.sqlite(folder).write([])

    def rows():
        for _ in range(turns):
            call_id = f"adk-{uuid.uuid4()}"
            for event in (
                user(f"Where is order {uuid.uuid4()}?", run=RUN),
                call("issue_refund", {"order_id": call_id}, call_id, run=RUN),
                result("issue_refund", {"error": "Timed out"}, call_id, run=RUN),
            ):
                text = event.model_dump_json(exclude_none=True)
                yield event.id, APP, USER, SESSION, RUN, event.timestamp, text

    with closing(sqlite3.connect(folder / "sessions.db")) as database, database:
        database.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)", rows())


def tool(root, error, **options):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.agent.name": "billing_agent",
        "gen_ai.tool.name": "issue_refund",
        "gen_ai.tool.call.id": f"adk-{uuid.uuid4()}",
        "gcp.vertex.agent.event_id": str(uuid.uuid4()),
        "gen_ai.tool.call.result": json.dumps({"error": error}, ensure_ascii=False),
    }
    return span("execute_tool issue_refund", root, attributes, **options)


def traces_at_limits(bucket):
    """Each is a root and its children. The tool's `error` is allow-listed, so it is walked."""
    calls = [{"parts": [{"type": "tool_call", "name": "t"}]}] * 2000
    prompt = {"gen_ai.input.messages": json.dumps(calls)}
    children = {
        "most spans": lambda root: [tool(root, "Timed out") for _ in range(MAX_TRACE_SPANS)],
        "most events": lambda root: [
            span("step", root, events=[Event("e", {"error.type": "E"}, NOW)] * 128)
            for _ in range(400)
        ],
        "most parts": lambda root: [span("chat m", root, prompt) for _ in range(20)],
        "most keys": lambda root: [tool(root, {f"k{n}": 0 for n in range(MAX_WEIGHT // 90)})],
        "most text": lambda root: [tool(root, ["word " * 9000] * (MAX_SPAN_BYTES // 46_000))],
        "most bytes": lambda root: [
            tool(root, "x" * 64_000) for _ in range(MAX_ANSWER_BYTES // 70_000)
        ],
        "in logs": lambda root: [span("chat m", root)],
        "in an object": lambda root: [
            span("chat m", root, {"gen_ai.input.messages_ref": f"gs://{bucket}/large"})
        ],
    }
    return {name: [root := run_span(RUN), *make(root)] for name, make in children.items()}


def memory(folder):
    write_session(folder, 6667)
    traced, traces = Traced(folder), traces_at_limits("prompts")
    traced.write(*(made for spans in traces.values() for made in spans))
    for n in range(MAX_SEARCH_SPANS // 10):
        root = run_span(RUN, at=10 + n / 100)
        traced.write(root, *(tool(root, "Timed out", at=10 + n / 100) for _ in range(10)))
    storage_client().create_bucket("prompts", project="p").blob("large").upload_from_string(
        json.dumps([{"parts": [{"type": "text", "content": "word " * 400}]}] * 1900)
    )
    paths = [f"{S}/traces", *(f"/apps/{APP}/traces?view={v}&limit=1000" for v in ("trace", "span"))]
    for root, child, *_ in traces.values():
        paths += [f"{S}/traces/{trace_id(root)}{end}" for end in ("", f"/spans/{span_id(child)}")]

    with Iap() as iap, LoggingServer() as logs, CloudTraceServer() as api, BigQueryServer() as sql:
        api.load(traced.rows)
        load_linked_dataset(sql, traced.rows)
        sql.page_size = 1000  # as the function asks
        logged = traces["in logs"][1]
        payload, at = {"content": {"parts": [{"text": "word " * 50_000}]}}, logged.start_time
        logs.entries += [
            log_entry("gen_ai.user.message", trace_id(logged), span_id(logged), None, payload, at)
            for _ in range(100)
        ]
        environment = {
            "ADK_INSPECT_LOGGING_ENDPOINT": logs.address,
            "ADK_INSPECT_TRACE_ENDPOINT": api.address,
            "ADK_INSPECT_BIGQUERY_ENDPOINT": sql.address,
        }
        content = {"trace_logs": LOG_VIEW, "trace_objects": "gs://prompts", **REFUND_POLICY}
        for source in ("sqlite:///spans.db", "cloudtrace://p", "bigquery://p/spans"):
            site = Site(folder, {"traces": source, **content}, audit={"sink": "logging://p"})
            asks = [(p, signed(iap, "reader" if p.startswith(S) else "ops")) for p in paths]
            settings = environment | iap.environment(site.config_path)
            report_peaks(f"traces on {source}", "traces", settings, asks)


def smoothness(folder):
    write_session(folder, 1)
    traced, roots = Traced(folder), {size: run_span(RUN, seconds=size) for size in (100, 1000)}
    for size, root in roots.items():
        traced.write(root, *(tool(root, "Timed out", at=n) for n in range(size - 1)))
    site = Site(folder, {"traces": "sqlite:///spans.db", **REFUND_POLICY})
    with chromium() as browser, signed_in(browser, site.app) as tab:
        for name, step in STEPS.items():
            times = {size: [] for size in roots}
            for size in [*roots] * 3:
                page = tab.open(f"{S}/traces/{trace_id(roots[size])}?ticket=T-1", "reader")
                times[size] += page.get_by_role("tree").evaluate(_FRAMES.replace("STEP", step))
            small, large = map(median, times.values())
            judged = verdict(large / small <= TARGET_RATIO)
            print(
                f"{name}, 1,000 spans against 100: {large:.0f} ms / {small:.0f} ms a frame"
                f" = {large / small:.2f}; target at most {TARGET_RATIO}: {judged}"
            )


def main():
    os.environ["ADK_INSPECT_KEY"] = "a key for the benchmark, long enough"
    logging.disable()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, emulators.cloud_storage() as origin:
        os.environ["STORAGE_EMULATOR_HOST"] = origin
        memory(Path(folder))
    if reason := why_no_chromium():
        print(f"Smoothness skipped: {reason}")
        return
    with tempfile.TemporaryDirectory() as folder:
        smoothness(Path(folder))


if __name__ == "__main__":
    measure_with(main)
