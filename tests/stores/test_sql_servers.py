"""What is particular to PostgreSQL and MySQL, on real servers."""

import json
import traceback

import pytest
from google.cloud.sql.connector import connector

from adk_inspect.common.problems import SetupError
from adk_inspect.config import addresses
from adk_inspect.config.addresses import without_password
from adk_inspect.stores.sessions import open_session_store
from adk_inspect.stores.sessions.sql_server import POOL_SIZE
from tests.support import writers
from tests.support.cloud_sql import INSTANCE, CloudSql
from tests.support.events import refund
from tests.support.postgres import Postgres
from tests.support.site import USER, S, Site, refusal

TIMELINE = f"{S}/timeline"
only_mysql = pytest.mark.parametrize("server", ["mariadb"], indirect=True)


@pytest.fixture(params=["postgres", "mariadb", "mysql"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def store(server):
    return writers.on_server(server)


@pytest.fixture
def choose(store):
    return lambda postgres, mysql: postgres if store.setting.startswith("postgres") else mysql


def reader_for(url):
    return open_session_store(writers.checked(url), timeout=30)


def test_the_agents_own_url_is_accepted(server, store, make_site, choose):
    store.write(refund())
    postgres = [
        "postgresql+asyncpg://reader@127.0.0.1:{port}/{db}?ssl=disable&prepared_statement_cache_size=0",
        "postgresql+psycopg2://reader@127.0.0.1:{port}/{db}?sslmode=disable",
        "postgres://reader@127.0.0.1:{port}/{db}",
        "postgresql+asyncpg://reader@/{db}?host={server.socket_folder}&port={port}",
        "postgresql+pg8000://reader@/{db}?unix_sock={server.socket_folder}/.s.PGSQL.{port}",
    ]
    mysql = [
        "mysql+pymysql://reader@127.0.0.1:{port}/{db}?charset=utf8mb4",
        "mariadb+asyncmy://reader@127.0.0.1:{port}/{db}?ssl=false",
        "mysql+aiomysql://reader@/{db}?unix_socket={server.socket}",
    ]
    for url in choose(postgres, mysql):
        setting = url.format(port=server.port, db=store.database, server=server)
        assert len(make_site({"sessions": setting}).read(TIMELINE)["events"]) == 4


@pytest.mark.parametrize("kind", ["postgresql", "mysql"])
def test_a_url_that_cannot_be_parsed_is_not_quoted(kind):
    with pytest.raises(SetupError, match="PGPASSWORD") as raised:
        reader_for(f"{kind}://reader:ab[s3cret]cd@db/adk")
    assert "s3cret" not in "".join(traceback.format_exception(raised.value, limit=0))


@pytest.mark.parametrize(
    "url",
    [
        "mysql+aiomysql://reader:s3@c/ret@db/adk?ssl=true",
        "mysql+aiomysql://reader@db/adk?passwd=s3cret&ssl=true",
        "mysql+aiomysql://reader@db/adk?ssl=true&sslpassword=s3cret",
    ],
)
def test_an_address_can_be_printed_without_its_password(url):
    assert without_password(url) == "mysql+aiomysql://reader@db/adk?ssl=true"


@pytest.mark.parametrize("turned_off", [False, True])
def test_beyond_loopback_tls_is_required_unless_the_url_turns_it_off(
    store, make_site, choose, monkeypatch, turned_off
):
    monkeypatch.setattr(addresses, "is_loopback", lambda _: False)  # MySQL's is not trusted
    store.write(refund())
    url = store.setting + choose("?sslmode=disable", "?ssl=false") * turned_off
    assert make_site({"sessions": url}).get(TIMELINE).status_code == (200 if turned_off else 503)


@pytest.mark.usefixtures("postgres")  # for its skip
def test_a_postgres_server_under_its_own_authority_is_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(addresses, "is_loopback", lambda _: False)
    with Postgres() as server:
        (store := writers.on_server(server)).write(refund())
        authority, named = server.offer_tls(), store.setting.replace("127.0.0.1", "localhost")
        for url, status in {
            named: 503,
            f"{named}?sslrootcert={authority}": 200,
            f"{store.setting}?sslrootcert={authority}": 503,  # not the certificate's name
            f"{store.setting}?sslmode=verify-ca&sslrootcert={authority}": 200,
            f"{store.setting}?sslmode=require": 200,
        }.items():
            assert Site(tmp_path, {"sessions": url}).get(TIMELINE).status_code == status, url


def test_a_mysql_server_under_its_own_authority_is_checked(mysql, tmp_path, monkeypatch):
    monkeypatch.setattr(addresses, "is_loopback", lambda _: False)
    (store := writers.on_server(mysql)).write(refund())
    for options, status in {
        "": 503,
        f"?ssl_ca={mysql.authority}": 503,  # its certificate names no host
        f"?ssl_ca={mysql.authority}&ssl_check_hostname=false": 200,
        "?ssl_verify_cert=false": 200,
    }.items():
        site = Site(tmp_path, {"sessions": store.setting + options})
        assert site.get(TIMELINE).status_code == status, options


def test_tls_that_was_asked_for_is_never_dropped(store, make_site):
    store.write(refund())
    response = make_site({"sessions": f"{store.setting}?ssl=true"}).get(TIMELINE)
    assert refusal(response) == (503, "session_store_unavailable")  # this server has none
    with pytest.raises(SetupError, match="ssl_strict"):
        reader_for(f"{store.setting}?ssl_strict=1")


@only_mysql
def test_the_password_comes_from_the_environment(server, store, make_site, monkeypatch):
    store.write(refund())
    grant = f"GRANT SELECT ON {store.database}.* TO guarded IDENTIFIED BY 'pä55 word'"
    server.execute(None, grant)
    site = make_site({"sessions": server.url(store.database, role="guarded")})
    assert site.get(TIMELINE).status_code == 503
    monkeypatch.setenv("MYSQL_PWD", "pä55 word")
    assert site.get(TIMELINE).status_code == 200


def test_even_a_role_that_may_write_is_kept_from_it(server, store):
    store.write(refund())
    reader = reader_for(server.url(store.database))
    with pytest.raises(Exception, match=r"(?i)read.only transaction"):
        reader._rows("DELETE FROM events")
    assert "can write to" in reader.warnings()[0]
    assert reader_for(store.setting).warnings() == []


def test_an_empty_database_is_left_empty(server, store, make_site, choose):
    response = make_site({"sessions": server.url(store.database)}).get(TIMELINE)
    assert refusal(response) == (503, "session_store_unavailable")
    assert "no ADK `events` table" in response.json["detail"]
    tables = choose("SELECT 1 FROM pg_tables WHERE schemaname = 'public'", "SHOW TABLES")
    assert server.execute(store.database, tables) == []


def test_a_view_can_stand_in_for_the_events(server, store, site):
    store.write(refund())
    server.execute(store.database, "ALTER TABLE events RENAME TO all_events")
    server.execute(store.database, "CREATE VIEW events AS SELECT * FROM all_events")
    assert [e["id"] for e in site.read(TIMELINE)["events"]] == [e.id for e in refund()]


def test_a_missing_grant_is_named(server, store, site, choose):
    store.write(refund())
    server.execute(store.database, f"REVOKE SELECT ON {choose('events', '*')} FROM reader")
    server.execute(store.database, "GRANT SELECT ON sessions TO reader")
    assert "GRANT SELECT" in site.get(TIMELINE).json["remedy"]


def test_a_locked_table_times_out_and_the_pool_stays_small(server, store, make_site, choose):
    store.write(refund())
    site = make_site(limits={"timeout_seconds": 2})
    with server.connect(store.database) as agent:
        agent.cursor().execute(choose("LOCK events", "LOCK TABLES events WRITE"))
        assert refusal(site.get(TIMELINE)) == (503, "session_store_unavailable")
    assert [site.get(TIMELINE).status_code for _ in range(10)] == [200] * 10
    connections = choose(
        "pg_stat_activity WHERE usename = 'reader' AND datname = %s",
        "information_schema.processlist WHERE user = 'reader' AND db = %s",
    )
    count = f"SELECT count(*) FROM {connections}"
    assert 1 <= server.execute(store.database, count, (store.database,))[0][0] <= POOL_SIZE


def test_the_first_request_after_a_restart_is_answered(server, store, site):
    store.write(refund())
    site.read(TIMELINE)
    server.stop()
    server.start()
    assert len(site.read(TIMELINE)["events"]) == 4


def test_a_damaged_row_and_a_damaged_state(server, store, site):
    store.write(refund())
    server.execute(store.database, "UPDATE events SET event_data = '7' WHERE id = 'e00002'")
    server.execute(store.database, "UPDATE sessions SET state = %s", (json.dumps([USER]),))
    page = site.read(TIMELINE)
    assert [e["kind"] for e in page["events"]] == ["message", "tool_call", "unreadable", "final"]
    assert site.read(f"{S}/state")["unavailable"] == ["current_state", "unreadable_events"]


def test_cloud_sql_is_reached_with_no_socket_mounted(
    server, store, make_site, choose, tmp_path, monkeypatch
):
    store.write(refund())
    url = choose("postgresql://reader@/{}?host={}", "mysql://reader@/{}?unix_socket={}")
    with CloudSql(tmp_path, choose("POSTGRES_15", "MYSQL_8_0"), server.port) as cloud:
        monkeypatch.setenv("ADK_INSPECT_SQLADMIN_ENDPOINT", cloud.address)
        monkeypatch.setattr(connector, "SERVER_PROXY_PORT", cloud.door_port)
        site = make_site({"sessions": url.format(store.database, f"/cloudsql/{INSTANCE}")})
        assert [len(site.read(TIMELINE)["events"]) for _ in range(2)] == [4, 4]
        assert len(cloud.requests) == 2
