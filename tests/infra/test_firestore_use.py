"""The emulator checks neither indexes nor IAM, so what is really sent is held against the plan."""

from collections import defaultdict

import grpc
import pytest
from google.cloud.firestore_v1.types import RunQueryRequest, StructuredQuery

from adk_inspect.stores import firestore
from tests.local.running import run
from tests.support import writers
from tests.support.events import refund
from tests.support.pager import asking
from tests.support.site import SESSIONS, S, Site

GET, LIST, CREATE = (f"datastore.entities.{verb}" for verb in ("get", "list", "create"))
NEEDS = {"BatchGetDocuments": {GET}, "RunQuery": {GET, LIST}, "CreateDocument": {CREATE}}
GRANTS = "acme-inspect/databases/break-glass"
JAVA = "acme-agents/databases/claims"
LAYOUTS = {
    "acme-agents/databases/(default)": writers.firestore_python,
    JAVA: writers.JavaWriter,
}


class Listener(grpc.UnaryUnaryClientInterceptor, grpc.UnaryStreamClientInterceptor):
    def __init__(self):
        self.calls = []

    def intercept_unary_stream(self, proceed, details, request):
        database = dict(details.metadata)["google-cloud-resource-prefix"]
        self.calls.append((database, details.method.rpartition("/")[2], request))
        return proceed(details, request)

    intercept_unary_unary = intercept_unary_stream


@pytest.fixture(params=LAYOUTS)
def sent(request, firestore_emulator, pager, tmp_path, monkeypatch):
    """Each call to Firestore: its function, the example's like database, method and message."""
    store, listener, found = LAYOUTS[request.param](), Listener(), []
    store.write(refund())
    store.write(refund(), session="s2")
    grants = writers.firestore_python().setting
    site = Site(
        tmp_path,
        {"sessions": store.setting},
        break_glass={"store": grants, "page_url": pager.url},
        dashboards={"store": "runs"},
    )
    assert run("backfill", "--config", site.config_path, "--agent-version", "1").exit_code == 0
    with grpc.insecure_channel(firestore_emulator) as channel:
        heard = grpc.intercept_channel(channel, listener)
        monkeypatch.setattr(firestore, "grpc_transport", lambda kind, _: kind(channel=heard))

        def note(function, *answers):
            assert all(answer.status_code < 300 for answer in answers)
            for database, method, message in listener.calls:
                like = GRANTS if database.split("/")[1] in grants else request.param
                found.append((function, like, method, message))
            listener.calls.clear()
            return answers[0].json if answers else None

        for _ in range(2):
            grant = note("break_glass", site.post("/break-glass", "engineer", asking()))["id"]
        note("break_glass", site.post(f"/break-glass/{grant}/approve", "approver"))
        problem = {"problem": "claim_without_action:issue_refund::", "since": "2020-01-01T00:00Z"}
        asked = asking(user=None, session=None, level="redacted", **problem)
        note("break_glass", site.post("/break-glass", "engineer", asked))
        for who in ("engineer", "approver"):
            assert len(list(site.pages("/break-glass", who, None, limit=1))) >= 2
        note("break_glass")
        since, until = {"since": "2020-01-01T00:00:00Z"}, {"until": "2100-01-01T00:00:00Z"}
        for times in ({}, since, until, since | until):
            assert len(list(site.pages(SESSIONS, limit=1, **times))) >= 2
        note("sessions")
        assert len(list(site.pages(f"{S}/timeline", limit=1))) >= 4
        search = SESSIONS.replace("/sessions", "/search")
        note("timeline", site.get(f"{S}/eval-case"), site.get(f"{S}/summary"))
        note("timeline", site.request("POST", search, json={"text": "refund"}))
        for function in ("timeline", "state"):
            note(function, site.get(f"{S}/{function}", "engineer", None, glass=grant))
    return found


def composite_index(query):
    """The fields of the index that a query needs, or None if the automatic ones serve it."""
    if query.from_[0].all_descendants:  # no collection-group index exists by default
        terms = query.where.composite_filter.filters
        return tuple((term.field_filter.field.field_path, "ASCENDING") for term in terms)
    assert query.where.WhichOneof("filter_type") in (None, "composite_filter")
    *order, (last, direction) = [
        (by.field.field_path, StructuredQuery.Direction(by.direction).name) for by in query.order_by
    ]
    assert (last, direction) == ("__name__", order[-1][1])
    equal = set()
    for condition in (term.field_filter for term in query.where.composite_filter.filters):
        if condition.op == StructuredQuery.FieldFilter.Operator.EQUAL:
            equal.add((condition.field.field_path, "ASCENDING"))
        else:
            assert condition.field.field_path == order[0][0]
    fields = (*sorted(equal), *order)
    return fields if len(fields) > 1 else None


def test_every_query_has_its_index_and_every_call_its_permission(example, sent):
    databases = {database for _, database, _, _ in sent}
    needed = {
        (database, message.structured_query.from_[0].collection_id, fields)
        for _, database, _, message in sent
        if isinstance(message, RunQueryRequest.pb())
        and (fields := composite_index(message.structured_query))
    }
    declared = {
        (database, index["collection"], tuple(tuple(f.values()) for f in index["fields"]))
        for index in example.of(":Index").values()
        if (database := f"{index['project']}/databases/{index['database']}") in databases
    }
    assert needed == declared

    used = defaultdict(set)
    for function, database, method, _ in sent:
        used[function] |= {(permission, f"projects/{database}") for permission in NEEDS[method]}
    assert used.keys() == {"sessions", "timeline", "state", "break_glass"}
    for function, permissions in used.items():
        held = {p for p in example.held_by(function) if p[1].removeprefix("projects/") in databases}
        assert permissions == held
