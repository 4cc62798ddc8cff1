"""SQL tables as other releases and languages of ADK fill them."""

import json
import pickle
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
import sqlalchemy as sql
from google.adk.sessions.schemas import v0

from adk_inspect.common.problems import SetupError
from tests.support import writers
from tests.support.events import START, event, numbered, refund, user
from tests.support.site import APP, SESSION, SESSIONS, USER, S

TIMELINE = f"{S}/timeline"
PACIFIC = "America/Los_Angeles"
CLOCKS_GO_BACK = datetime(2025, 11, 2, 9, tzinfo=UTC).timestamp()
KINDS = ["message", "tool_call", "tool_result", "final"]


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def store(request, tmp_path):
    """A writer, with `engine` to change its tables."""
    if request.param == "sqlite":
        writer = writers.database(f"sqlite+aiosqlite:///{tmp_path}/sessions.db")
        url = f"sqlite:///{tmp_path}/sessions.db"
    else:
        server = request.getfixturevalue(request.param)
        writer = writers.on_server(server)
        driver = "+psycopg" if request.param == "postgres" else "+pymysql"
        url = server.url(writer.database, driver=driver)
    writer.engine = sql.create_engine(url, isolation_level="AUTOCOMMIT")
    yield writer
    writer.engine.dispose()


def change(store, statement, **values):
    with store.engine.connect() as connection:
        connection.execute(sql.text(statement), values)


def as_local_time(store, events):
    """Rewrites the column as a release that kept the writer's clock would have."""
    for item in events:
        local = datetime.fromtimestamp(item.timestamp, ZoneInfo(PACIFIC)).replace(tzinfo=None)
        rewrite = "UPDATE events SET timestamp = :local WHERE id = :id"
        change(store, rewrite, local=local, id=item.id)


def over_the_clock_change(store):
    events = numbered(refund(), step=3, start=CLOCKS_GO_BACK - 5)
    store.write(events)
    as_local_time(store, events)


def paged(site):
    return [page["events"][0] for page in site.pages(TIMELINE, limit=1)][::-1]


def test_the_payloads_time_is_trusted_over_a_local_column(store, site):
    over_the_clock_change(store)
    events = paged(site)
    assert [e["kind"] for e in events] == KINDS
    assert events[2]["at"] == "2025-11-02T09:00:01Z"


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


class TestSchema0:
    @pytest.fixture(autouse=True)
    def _tables(self, store):
        v0.Base.metadata.create_all(store.engine)  # ADK keeps to the schema that it finds

    @pytest.fixture
    def site(self, make_site):
        return make_site({"time_zone": "unknown"})

    def test_it_is_read_without_unpickling(self, store, site, tmp_path):
        store.write(refund())
        trap = pickle.dumps(Trap(tmp_path / "unpickled"))
        change(store, "UPDATE events SET actions = :trap", trap=trap)
        page, state = site.read(TIMELINE), site.read(f"{S}/state")

        assert [e["kind"] for e in page["events"]] == KINDS
        assert page["unavailable"] == ["actions", "state_replay", "time_zone"]
        assert (state["replayed"], state["current"]) == ({}, {"refund_status": "issued"})
        assert not (tmp_path / "unpickled").exists()

    def test_a_release_with_fewer_columns(self, store, site):
        store.write(refund())
        for column in ("usage_metadata", "input_transcription", "output_transcription"):
            change(store, f"ALTER TABLE events DROP COLUMN {column}")
        page = site.read(TIMELINE)
        assert page["events"][0]["text"] == "Please refund order ****4417"
        assert "token_usage" in page["unavailable"]

    def test_local_time_over_a_clock_change(self, store, make_site):
        over_the_clock_change(store)
        if not store.knows_order:
            pytest.skip("nothing in this store tells the two passes of the hour apart")
        site = make_site({"time_zone": PACIFIC})
        assert [(e["kind"], e["at"][11:]) for e in paged(site)] == list(
            zip(KINDS, ["08:59:55Z", "08:59:58Z", "09:00:01Z", "09:00:04Z"], strict=True)
        )

    def test_the_zone_is_required(self, store, make_site):
        store.write(refund())
        as_local_time(store, refund())
        refused = make_site().get(TIMELINE)
        assert (refused.status_code, "time_zone" in refused.json["remedy"]) == (503, True)
        page = make_site({"time_zone": PACIFIC}).read(TIMELINE)
        assert page["events"][0]["at"] == "2026-09-21T14:13:20Z"
        assert "time_zone" not in page["unavailable"]

    def test_ids_are_compared_exactly(self, store, site):
        """MySQL gave these tables a collation that ignores case."""
        store.write(refund(), user=USER.upper(), state={"user:tier": "theirs"})
        assert site.read(SESSIONS)["sessions"] == []
        assert site.get(TIMELINE).status_code == 404
        store.write(refund(), session="s2")
        assert site.read(f"{SESSIONS}/s2/state")["shared"]["user"] == {}

    @pytest.mark.parametrize("spell", [str, lambda key: key[0].upper() + key[1:]])
    def test_go_keeps_actions_as_json(self, store, site, spell):
        store.write(numbered([user("Hi"), event("One moment")]))
        actions = {"stateDelta": {"refund_status": "asked"}, "transferToAgent": "refunds"}
        stored = json.dumps({spell(key): value for key, value in actions.items()}).encode()
        change(store, "UPDATE events SET actions = :stored", stored=stored)
        page = site.read(TIMELINE)
        assert (page["events"][1]["transferTo"], page["unavailable"]) == ("refunds", [])
        assert site.read(f"{S}/state")["replayed"] == {"refund_status": "asked"}


def gos_time(seconds):
    """With the offset of wherever it runs, which changes here with each second."""
    zone = timezone(timedelta(hours=-7 - int(seconds) % 3))
    return datetime.fromtimestamp(seconds, zone).isoformat(" ")


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("stored", [lambda s: round(s * 1000), gos_time], ids=["TypeScript", "Go"])
def test_sqlite_times_of_other_languages(store, site, tmp_path, stored):
    names = [SESSION, "s2", "s3"]
    for name in names:
        store.write(refund(), session=name)
    with closing(sqlite3.connect(tmp_path / "sessions.db")) as database, database:
        for number, name in enumerate(names):
            time = stored(START + number + 0.25)
            database.execute("UPDATE sessions SET update_time = ? WHERE id = ?", (time, name))
        for item in refund():
            time = stored(item.timestamp)
            database.execute("UPDATE events SET timestamp = ? WHERE id = ?", (time, item.id))

    def listed(**query):
        pages = site.pages(SESSIONS, limit=1, **query)
        return [(s["id"], s["lastUpdateTime"][17:22]) for p in pages for s in p["sessions"]]

    assert listed(since="2026-09-21T14:13:21Z") == [("s3", "22.25"), ("s2", "21.25")]
    assert listed(until="2026-09-21T14:13:21Z") == [(SESSION, "20.25")]
    assert [e["kind"] for e in paged(site)] == KINDS


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize("zone", ["Pacific", "../etc", "America", ""])
def test_an_unknown_zone_is_refused(make_site, zone):
    with pytest.raises(SetupError, match=f"apps.{APP}.time_zone.*America/Los_Angeles"):
        make_site({"time_zone": zone}).get(TIMELINE)
