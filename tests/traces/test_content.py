"""Content that the agent put in Cloud Logging or in Cloud Storage."""

import json
import uuid

import grpc
import pytest
import tomlkit
from google.api_core.exceptions import NotFound

from adk_inspect.config import load_config
from adk_inspect.outbound.gcs import storage_client
from adk_inspect.stores.traces.base import MAX_SPAN_BYTES
from adk_inspect.traces.readers import LOG_READS_PER_MINUTE, TRACE_LOGS, TRACE_OBJECTS
from tests.support.site import S
from tests.support.trace_backends import LOG_VIEW, log_entries, log_entry
from tests.traces.scenes import ANSWER, both_schemas, codes, parts, prompts, read, refund

KEYS = ("gen_ai.system_instructions", "gen_ai.input.messages", "gen_ai.output.messages")


def assert_joined(prompt):
    instruction, asked, _, result = parts(prompt["input"])
    assert instruction["text"].startswith("Be brief.")
    assert asked["text"] == "Please refund order ****4417"
    assert result["data"] == {"error": "Gateway timed out", "internal": "[redacted]"}
    assert parts(prompt["output"]) == [{"type": "text", "text": ANSWER}]


def states(trace):
    return [span["content"] for span in trace["spans"] if span["name"].startswith("generate")]


@pytest.fixture
def logged(traced, serve, cloud_logging):
    traced.content = "EVENT_ONLY"
    refund(traced)
    cloud_logging.entries += log_entries(traced)
    assert not any("Be brief" in row["attributes_json"] for row in traced.rows)
    return serve({"trace_logs": LOG_VIEW, "show_instructions": True})


@both_schemas
def test_log_entries_are_joined_from_the_configured_view(traced, logged, cloud_logging):
    last = prompts(read(logged, traced.trace_ids[0]))[-1]
    assert_joined(last)
    assert read(logged, f"{traced.trace_ids[0]}/spans/{last['spanId']}")["span"] == last
    assert {tuple(r.resource_names) for r in cloud_logging.list_requests} == {(LOG_VIEW,)}


def test_nothing_is_fetched_for_ops(traced, logged, cloud_logging):
    assert states(read(logged, traced.trace_ids[0], "ops")) == ["metadata_only"] * 2
    assert cloud_logging.list_requests == []


@pytest.mark.parametrize(
    ("failure", "code"),
    [("UNAVAILABLE", "trace_logs_unavailable"), ("RESOURCE_EXHAUSTED", "trace_quota")],
)
def test_spans_are_shown_while_the_logs_are_not(traced, logged, cloud_logging, failure, code):
    cloud_logging.fail = grpc.StatusCode[failure]
    trace = read(logged, traced.trace_ids[0])
    assert (states(trace), codes(trace)) == (["unavailable"] * 2, [code])
    assert codes(logged.read(f"{S}/traces")) == [code]
    with pytest.raises(Exception, match=r"refused by the test|quota"):
        TRACE_LOGS.open(LOG_VIEW, load_config(logged.config_path)).check()


def test_the_projects_log_quota_is_spared(traced, logged, cloud_logging):
    for _ in range(LOG_READS_PER_MINUTE):
        assert codes(logged.read(f"{S}/traces")) == []
    assert codes(logged.read(f"{S}/traces")) == ["trace_quota"]
    assert len(cloud_logging.list_requests) == LOG_READS_PER_MINUTE


def test_two_log_views_share_the_quota(traced, logged, cloud_logging):
    settings = tomlkit.parse(logged.config_path.read_text()).unwrap()
    settings["apps"]["travel"] = settings["apps"]["billing"] | {"trace_logs": f"{LOG_VIEW}-2"}
    logged.config_path.write_text(tomlkit.dumps(settings))
    half = LOG_READS_PER_MINUTE // 2
    answers = [codes(logged.read(f"{S}/traces")) for _ in range(half + 1)]
    assert answers == [[]] * half + [["trace_quota"]]


def test_empty_pages_are_followed(traced, logged, cloud_logging):
    cloud_logging.empty_pages = 5
    trace = read(logged, traced.trace_ids[0])
    assert (states(trace), codes(trace)) == (["shown"] * 2, [])


def test_an_unfinished_search_is_unavailable_and_not_too_large(traced, logged, cloud_logging):
    cloud_logging.empty_pages = 1000
    [stored] = traced.trace_ids
    trace = read(logged, stored)
    assert (states(trace), codes(trace)) == (["unavailable"] * 2, ["trace_logs_unavailable"])
    assert "did not finish" in trace["notices"][0]["message"]
    alone = read(logged, f"{stored}/spans/{trace['spans'][-1]['spanId']}")
    assert alone["span"]["content"] == "unavailable"
    assert len(cloud_logging.list_requests) == 20


def test_a_trace_with_many_entries_is_read_span_by_span(traced, logged, cloud_logging):
    [stored] = traced.trace_ids
    cloud_logging.entries += [log_entry("gen_ai.choice", stored, "0" * 16) for _ in range(100)]
    trace = read(logged, stored)
    assert (states(trace), codes(trace)) == (["deferred"] * 2, ["content_deferred"])
    assert_joined(read(logged, f"{stored}/spans/{trace['spans'][-1]['spanId']}")["span"])


def test_an_online_monitors_scores_are_listed(traced, logged, cloud_logging):
    labels = {
        "event.name": "gen_ai.evaluation.result",
        "trace": traced.trace_ids[0],
        "gen_ai.evaluation.name": "final_response_quality",
        "gen_ai.evaluation.score.value": "0.5",
        "gen_ai.evaluation.explanation": "kettle",
    }
    entry = log_entry("online_evaluator", "", labels=labels)
    entry.trace = ""
    cloud_logging.entries.append(entry)
    assert logged.read(f"{S}/traces")["traces"][0]["evaluations"] == [
        {"name": "final_response_quality", "score": 0.5, "label": None, "explanation": None}
    ]


@pytest.fixture
def bucket(gcs_emulator):
    client = storage_client()
    return client.create_bucket(f"b{uuid.uuid4().hex}", project="p")


def upload(traced, bucket, folder="prompts", write=json.dumps, referred=None):
    """Moves each span's messages into objects, as OpenTelemetry's upload hook does."""
    for row in traced.sql("SELECT * FROM spans WHERE name LIKE 'generate%'"):
        attributes = json.loads(row["attributes_json"])
        for key in KEYS:
            name = f"{row['span_id']}_{key}"
            bucket.blob(f"{folder}/{name}").upload_from_string(
                write(json.loads(attributes.pop(key)))
            )
            attributes[f"{key}_ref"] = f"{referred or f'gs://{bucket.name}/{folder}'}/{name}"
        update = "UPDATE spans SET attributes_json = ? WHERE span_id = ?"
        traced.sql(update, json.dumps(attributes), row["span_id"])


@pytest.mark.parametrize(
    "write", [json.dumps, lambda items: "".join(json.dumps(item) + "\r\n" for item in items)]
)
def test_objects_are_joined(traced, serve, bucket, write):
    refund(traced)
    upload(traced, bucket, write=write)
    site = serve({"trace_objects": f"gs://{bucket.name}/prompts/", "show_instructions": True})
    assert_joined(prompts(read(site, traced.trace_ids[0]))[-1])
    config = load_config(site.config_path)
    TRACE_OBJECTS.open(f"gs://{bucket.name}", config).check()
    with pytest.raises(NotFound):
        TRACE_OBJECTS.open("gs://no-such-bucket", config).check()


@pytest.mark.parametrize(
    ("referred", "state"),
    [
        ("gs://{}/prompts-other", "outside_location"),
        ("gs://{}/prompts/../prompts-other", "outside_location"),
        ("gs://{}-other/prompts", "outside_location"),
        ("prompts-other", "outside_location"),
        ("gs://{}/prompts/expired", "gone"),
    ],
)
def test_references_are_followed_only_into_the_configured_place(
    traced, serve, bucket, referred, state
):
    refund(traced)
    upload(traced, bucket, "prompts-other", referred=referred.format(bucket.name))
    trace = read(serve({"trace_objects": f"gs://{bucket.name}/prompts"}), traced.trace_ids[0])
    assert (states(trace), prompts(trace)) == ([state] * 2, [])


def test_no_reference_is_followed_without_the_setting(traced, serve, bucket):
    refund(traced)
    upload(traced, bucket)
    assert states(read(serve(), traced.trace_ids[0])) == ["outside_location"] * 2


def test_an_object_past_the_limit_is_left_out(traced, serve, bucket):
    refund(traced)
    upload(traced, bucket, write=lambda items: json.dumps(items) + " " * (MAX_SPAN_BYTES // 2))
    site, [stored] = serve({"trace_objects": f"gs://{bucket.name}"}), traced.trace_ids
    trace = read(site, stored)
    assert states(trace) == ["deferred"] * 2
    assert (
        read(site, f"{stored}/spans/{trace['spans'][-1]['spanId']}")["span"]["content"]
        == "too_large"
    )
