"""What is particular to Firestore's two layouts. The last tests need no emulator."""

from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.auth.credentials import AnonymousCredentials
from google.cloud import firestore
from google.cloud.firestore_v1 import _helpers
from google.genai.types import Part

from adk_inspect.adk.decode import decode
from adk_inspect.stores.firestore import Value, plain
from adk_inspect.stores.sessions.firestore_java import _sortable
from tests.support import writers
from tests.support.events import START, call, call_part, event, numbered, refund, user
from tests.support.site import APP, SESSIONS, USER, S, Site, refusal

TIMELINE = f"{S}/timeline"


class TestPython:
    @pytest.fixture
    def store(self, firestore_emulator):
        return writers.firestore_python(root="agents")

    @pytest.fixture
    def document(self, store):
        store.write(refund())
        return store.client.document("agents", APP, "users", USER, "sessions", "s1")

    def test_older_data_holds_maps(self, document, site):
        before = site.read(TIMELINE), site.read(f"{S}/state")
        for item in refund():
            data = item.model_dump(mode="json", exclude_none=True)
            document.collection("events").document(item.id).update({"event_data": data})
        document.update({"state": {"refund_status": "issued"}})
        assert (site.read(TIMELINE), site.read(f"{S}/state")) == before

    def test_a_session_that_is_going_away_is_gone(self, document, site):
        document.update({"status": "DELETING"})
        assert site.read(SESSIONS)["sessions"] == []
        assert refusal(site.get(TIMELINE)) == (404, "session_not_found")

    def test_a_damaged_document_is_one_entry(self, document, site):
        document.collection("events").document("e00001").update({"event_data": "{"})
        kinds = [page["events"][0]["kind"] for page in site.pages(TIMELINE, limit=1)]
        assert kinds[::-1] == ["message", "unreadable", "tool_result", "final"]

    def test_equal_times_beyond_what_is_held_at_once(self, store, site, monkeypatch):
        monkeypatch.setattr("adk_inspect.stores.firestore._MOST_HELD_BYTES", 1500)
        events = numbered((user(f"line {n}") for n in range(8)), step=0)[::-1]
        store.write(events)
        assert [e["id"] for e in site.read(TIMELINE)["events"]] == [e.id for e in events]

    def test_nested_lists_in_shared_state(self, store, site):
        store.write(numbered([event(actions={"state_delta": {"app:region": [["eu"], []]}})]))
        assert site.read(f"{S}/state")["shared"]["app"] == {"app:region": [["eu"], []]}


class TestJava:
    @pytest.fixture
    def store(self, firestore_emulator):
        return writers.JavaWriter()

    def test_a_whole_second_comes_before_its_fractions_across_pages(self, store, site):
        store.write(numbered((user(f"line {n}") for n in range(260)), step=0.125))
        for limit in (3, 200):
            pages = list(site.pages(TIMELINE, limit=limit))[::-1]
            texts = [item["text"] for page in pages for item in page["events"]]
            assert texts == [f"line {n}" for n in range(260)]

    def test_the_user_id_and_the_keywords_are_not_shown(self, store, site):
        store.write(refund())
        answer = site.get(TIMELINE, "ops").text
        assert USER not in answer
        assert "88214417" not in answer

    def test_shared_state_has_documents_of_its_own(self, store, site):
        store.write(refund())
        store.client.document("user-state", APP, "users", USER).set({"tier": "gold"})
        store.client.document("app-state", APP).set({"region": "eu"})
        assert site.read(f"{S}/state")["shared"] == {
            "user": {"user:tier": "gold"},
            "app": {"app:region": "eu"},
        }


class Relay(grpc.GenericRpcHandler):
    """Passes streams on to the emulator, notes their headers, and resets as many as it is told."""

    def __init__(self, emulator):
        self.channel, self.headers, self.resets = grpc.insecure_channel(emulator), {}, {}

    def service(self, call):
        name = call.method.rpartition("/")[2]
        self.headers[name] = dict(call.invocation_metadata)

        def relay(request, context):
            owner = [("authorization", "Bearer owner")]
            for count, answer in enumerate(
                self.channel.unary_stream(call.method)(request, metadata=owner)
            ):
                if count == 2 and self.resets.get(name):
                    self.resets[name] -= 1
                    context.abort(grpc.StatusCode.UNAVAILABLE, "Connection reset by peer")
                yield answer

        return grpc.unary_stream_rpc_method_handler(relay)


class TestOnTheWire:
    @pytest.fixture
    def store(self, firestore_emulator):
        writer = writers.firestore_python()
        writer.write(refund())
        return writer

    @pytest.fixture
    def relay(self, store, firestore_emulator, monkeypatch):
        relay = Relay(firestore_emulator)
        server = grpc.server(ThreadPoolExecutor(2), [relay])
        monkeypatch.setenv(
            "FIRESTORE_EMULATOR_HOST", f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        )
        server.start()
        yield relay
        server.stop(0).wait()

    def test_calls_are_routed_as_by_googles_client(self, relay, store, site):
        def routes():
            keys = ("x-goog-request-params", "google-cloud-resource-prefix")
            return {name: [sent[key] for key in keys] for name, sent in relay.headers.items()}

        site.read(TIMELINE)
        ours, relay.headers = routes(), {}
        client = firestore.Client(store.client.project, AnonymousCredentials())
        session = client.document("adk-session", APP, "users", USER, "sessions", "s1")
        assert session.get().exists
        assert len(session.collection("events").get()) == 4
        assert ours == routes()

    def test_a_read_is_tried_once_more_after_a_reset(self, relay, site):
        relay.resets = {"BatchGetDocuments": 1, "RunQuery": 1}
        kinds = [item["kind"] for item in site.read(TIMELINE)["events"]]
        assert kinds == ["message", "tool_call", "tool_result", "final"]
        assert not any(relay.resets.values())
        relay.resets = {"BatchGetDocuments": 2}
        assert refusal(site.get(TIMELINE)) == (503, "session_store_unavailable")


def as_read(data):
    return plain(Value.FromString(type(value := _helpers.encode_value(data)).serialize(value)))


def test_both_layouts_decode_from_the_wire_format():
    for document in (
        lambda item: item.model_dump(mode="json", exclude_none=True),
        lambda item: writers.java_event(item, APP, "user"),
    ):
        events = [decode(as_read(document(item)), item.id, (), None, 0) for item in refund()]
        assert [e.kind for e in events] == ["message", "tool_call", "tool_result", "final"]
        assert events[1].calls[0].args == {"order_id": "88214417", "amount": 59.9}
        assert [e.at - START for e in events] == [0, 1, 2, 3]


def thought(text):
    return Part(text=text, thought=True)


@pytest.mark.parametrize("limit", [1, 2, 50])
@pytest.mark.parametrize(
    ("said", "shown"),
    [
        (lambda: [event(thought("She sounds ill"), "It has shipped.")], ["It has shipped."]),
        (
            lambda: [event(thought("She sounds ill.")), event("It has shipped.")],
            ["It has shipped."],
        ),
        (lambda: [event(thought("She sounds ill."), call_part("find"))], [None]),
        (lambda: [event(thought("She sounds ill.")), call("find")], [None]),
        (
            lambda: map(event, ["It is at 14 Al", "der Road.", "It is at 14 Alder Road."]),
            ["It is at [ADDRESS]."],
        ),
        (lambda: map(event, ["She sounds ill at 14 Al", "der Road."]), [None]),
        (lambda: map(event, ["Your new password is:", " sunshine"]), [None]),
        (lambda: [event("Hello."), event("Hi.", author="other")], ["Hello.", "Hi."]),
    ],
)
def test_javas_thoughts_and_chunks_are_not_speech(firestore_emulator, tmp_path, said, shown, limit):
    store = writers.JavaWriter()
    store.write(numbered([user("Well?"), *said(), user("Thanks")]))
    pages = list(Site(tmp_path, {"sessions": store.setting}).pages(TIMELINE, limit=limit))
    assert [e["text"] for p in pages[::-1] for e in p["events"]] == ["Well?", *shown, "Thanks"]
    assert "thought_marks" in pages[0]["unavailable"]
    assert "sounds" not in str(pages)


def test_a_question_that_may_have_been_a_thought_still_hides_its_answer(
    firestore_emulator, tmp_path
):
    store = writers.JavaWriter()
    store.write(numbered([event("What is your password?"), event("No hurry."), user("sunshine")]))
    events = Site(tmp_path, {"sessions": store.setting}).read(TIMELINE)["events"]
    assert [e["text"] for e in events] == ["No hurry.", "[SECRET]"]


def test_javas_times_sort_as_times():
    times = [writers.java_time(START + offset) for offset in (0, 0.000001, 0.12, 0.120001, 1)]
    as_stored = sorted(times)
    assert as_stored != times
    assert sorted(as_stored, key=_sortable) == times
