"""An instance keeps a session's ledger. That saves reading, and changes no answer."""

import gc
import random
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from adk_inspect.conversations import kept
from adk_inspect.ledger.entries import EventEntry
from adk_inspect.stores.sessions.sql import SqlSessions
from tests.support import writers
from tests.support.events import START, call, call_part, event, numbered, result, result_part, user
from tests.support.site import S

CLAIM = "Your refund has been issued."


@pytest.fixture
def store(tmp_path):
    return writers.sqlite(tmp_path)


@pytest.fixture
def fetched(monkeypatch):
    """The ids of the events that are read from the database."""
    ids, read = [], SqlSessions.events

    def events(*args, **options):
        for found in read(*args, **options):
            ids.append(found.id)
            yield found

    monkeypatch.setattr(SqlSessions, "events", events)
    return ids


def sql(site, statement):
    with sqlite3.connect(site.folder / "sessions.db") as database:
        database.execute(statement)


def chat(turns):
    return [e for n in range(turns) for e in (user("Hi", run=f"c{n}"), event("Hello", run=f"c{n}"))]


def story(chance):
    for turn in range(8):
        run = {"run": f"r{turn}"}
        yield user("Refund order A1, for Zorblat", **run)
        for number in range(chance.randrange(4)):
            tool, call_id = (
                chance.choice(["issue_refund", "get_order", "escalate"]),
                f"c{turn}{number}",
            )
            yield call(tool, {"order_id": chance.choice(["A1", "B2"])}, call_id, **run)
            response = chance.choice([{}, {"error": "x"}, {"first_name": "Zorblat"}, None])
            yield from [] if response is None else [result(tool, response, call_id, **run)]
        yield event(chance.choice([CLAIM, "Sorry, that failed.", "Bien, gracias a usted."]), **run)
        if chance.random() < 0.2:
            target = {"rewind_before_invocation_id": f"r{chance.randrange(turn + 1)}"}
            yield user(run=f"w{turn}", actions=target)


@pytest.mark.parametrize("seed", range(4))
def test_a_ledger_that_was_asked_along_the_way_says_what_a_new_one_does(store, make_site, seed):
    chance, following = random.Random(seed), make_site()
    events = numbered(story(chance))
    while events:
        count = chance.randint(1, 6)
        store.write(events[:count])
        del events[:count]
        for path in ("summary", "timeline"):
            assert following.read(f"{S}/{path}") == make_site().read(f"{S}/{path}")


def test_only_new_events_are_read_and_a_change_of_shared_state_costs_none(store, site, fetched):
    events = numbered([*chat(100), event("Ask Zorblat.", run="c99")])
    store.write(events[:-1])
    site.read(f"{S}/timeline?limit=2")
    store.write(events[-1:])
    store.write(
        numbered([event(actions={"state_delta": {"app:owner_name": "Zorblat"}})]), session="s2"
    )
    fetched.clear()
    assert site.read(f"{S}/timeline?limit=2")["events"][-1]["text"] == "Ask [NAME]."
    assert len(fetched) < 10


def test_an_event_that_arrives_out_of_order_is_not_missed(store, site):
    store.write(numbered([user("Pay"), event(CLAIM), *chat(30)]))
    assert len(site.read(f"{S}/summary")["findings"]) == 1
    late = numbered(
        [call("issue_refund", {}, "c"), result("issue_refund", {}, "c")], 0.1, START + 0.1
    )
    late[0].id, late[1].id = "late1", "late2"
    store.write(late)
    assert site.read(f"{S}/summary")["findings"] == []


@pytest.mark.parametrize("path", ["summary", "transcript", "timeline"])
@pytest.mark.parametrize(
    "erase",
    [
        "UPDATE events SET event_data = replace(event_data, 'banana', 'fruits')",
        "DELETE FROM events WHERE event_data LIKE '%banana%'",
    ],
    ids=["edited", "deleted"],
)
def test_text_that_is_erased_in_the_store_is_shown_no_more(store, site, path, erase):
    said = [user("About my banana"), event("Your banana refund has been issued."), *chat(3)]
    store.write(numbered(said))
    assert site.get(f"{S}/{path}").text.count("banana") >= 2
    sql(site, erase)
    answer = site.get(f"{S}/{path}")
    assert (answer.status_code, "banana" in answer.text) == (200, False)


def test_requests_that_arrive_together_share_one_reading(store, site, fetched):
    store.write(numbered(chat(300)))
    together = threading.Barrier(6)
    site.read("/me")

    def ask(_):
        together.wait()
        return site.read(f"{S}/timeline?limit=1")

    with ThreadPoolExecutor(6) as pool:
        assert len({str(page) for page in pool.map(ask, range(6))}) == 1
    assert fetched.count("e00300") == 1


def test_a_session_over_the_bound_is_kept_alone_and_freed_with_no_collector(
    store, make_site, fetched, monkeypatch
):
    monkeypatch.setattr(kept, "KEPT_BYTES", 20_000)
    both = [call_part("a", {}, "1"), call_part("b", {}, "2")]
    results = [result_part("a", {"error": "x"}, "1"), result_part("b", {}, "2")]
    store.write(numbered([*chat(50), event(*both), event(*results), event(CLAIM)]))
    store.write(numbered(chat(1)), session="s1-short")
    site = make_site()

    def entries():
        return sum(type(item) is EventEntry for item in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = entries()
        for _ in range(2):
            site.read(f"{S}/timeline?limit=1")
        assert (fetched.count("e00050"), entries() - before) == (1, 103)
        site.read(f"{S}-short/timeline")
        assert entries() - before == 2
    finally:
        gc.enable()
