"""`adk-inspect init`, and `doctor --user`, which prints the same suggestions."""

import json
import re
import tomllib

import pytest
import sqlalchemy
from google.adk.sessions.schemas import v0

from adk_inspect.config import load_config
from tests.local.running import run
from tests.support import agent_engine, writers
from tests.support.events import REFUND_POLICY, call, event, numbered, refund, result
from tests.support.mariadb import MariaDb
from tests.support.site import APP, USER, S, Site

pytestmark = pytest.mark.usefixtures("own_trail")

BOOKING = {
    "cabin": "economy",
    "flights": [{"origin": "JFK", "price": 121}],
    "passengers": [{"first_name": "Quorra", "dob": "1990-04-05", "meal": "standard"}],
    "address": {"city": "Ashgrove", "type": "home"},
    "remark": "Quorra wants the aisle",
}
SAFE_IN_BOOKING = ["cabin", "flights", "passengers.meal", "error"]


def printed(*arguments):
    done = run("init", *arguments)
    assert done.exit_code == 0, done.output
    return done.stdout


def tools_in(text, app=APP):
    return tomllib.loads(text).get("apps", {}).get(app, {}).get("tools", {})


def reasons_in(text):
    return dict(re.findall(r'^  # "(.+)",  # (.+)$', text, re.MULTILINE))


def of_results(store, *responses):
    """What is printed for one tool that gave each of these to a different customer."""
    for number, response in enumerate(responses):
        store.write(numbered([result("look", response)]), user=f"u{number}")
    text = printed(store.setting)
    return tools_in(text)["look"].get("show_result", []), reasons_in(text), text


def assert_sound(text, folder):
    (path := folder / "printed.toml").write_text(text, encoding="utf-8")
    report = run("doctor", "--config", path).stdout
    assert "0 with warnings, 0 failed" in report, report
    return load_config(path)


def test_every_app_gets_a_configuration_that_passes_doctor(tmp_path, monkeypatch):
    store = writers.sqlite(tmp_path)
    store.write(refund())
    store.write(numbered([call("get_stock", {"size": "M"})]), app="my shop", user="kim")
    monkeypatch.chdir(tmp_path)
    text = printed("sqlite+aiosqlite:///./sessions.db")

    (elsewhere := tmp_path / "elsewhere").mkdir()
    assert assert_sound(text, elsewhere).apps[APP].show_state == ("refund_status",)
    assert tools_in(text, "my shop") == {"get_stock": {"effect": "read", "show_args": ["size"]}}
    assert tools_in(text)["issue_refund"] == {
        "effect": "write",
        "show_args": ["amount", "order_id"],
        "show_result": ["error", "trace"],
    }
    assert reasons_in(text) == {}
    assert not any(value in text for value in ("4417", "59.9", "Gateway", "issued", USER, "kim"))


def test_an_agents_folder_brings_its_files(agents, tmp_path):
    agents.write(refund())
    agents.save_file("receipt")
    assert assert_sound(printed(agents.path), tmp_path).apps[APP].artifacts.endswith("artifacts")


def test_only_a_database_of_local_times_is_asked_for_its_zone(agents, tmp_path):
    agents.write(refund())
    assert "time_zone" not in printed(agents.path)

    engine = sqlalchemy.create_engine(f"sqlite:///{tmp_path}/old.db")
    v0.Base.metadata.create_all(engine)
    engine.dispose()
    store = writers.database(f"sqlite+aiosqlite:///{tmp_path}/old.db")
    store.write(refund())
    config = assert_sound(printed(store.setting).replace("# time_zone", "time_zone"), tmp_path)
    assert config.apps[APP].time_zone == "America/Los_Angeles"


@pytest.mark.parametrize(
    ("response", "prefix"),
    [
        (BOOKING, ""),
        ({"result": json.dumps(BOOKING)}, "result."),
        ({"content": [{"type": "text", "text": json.dumps(BOOKING)}]}, "content.text."),
    ],
)
def test_single_values_are_listed_and_then_shown(store, tmp_path, response, prefix):
    store.write(numbered([result("look", response)]))
    text = printed(store.setting)
    listed = tools_in(text)["look"]["show_result"]
    assert [path.removeprefix(prefix) for path in listed if "type" not in path] == SAFE_IN_BOOKING
    assert {path.removeprefix(prefix): why for path, why in reasons_in(text).items()} == {
        **dict.fromkeys(
            ("address", "passengers.dob", "passengers.first_name"), "its key is personal"
        ),
        "remark": "it holds free notes",
    }
    site = Site(tmp_path, tomllib.loads(text)["apps"][APP])
    shown = site.get(f"{S}/timeline").text
    assert all(value in shown for value in ("economy", "JFK", "121"))
    assert not any(value in shown + text for value in ("Quorra", "1990", "Ashgrove", "aisle"))


def test_a_path_is_judged_by_what_its_values_mostly_are(store):
    usual, odd = {"status": "late", "to": "kim@example.org"}, {"status": "mail jo@example.org"}
    listed, reasons, _ = of_results(store, *[usual] * 9, odd)
    assert (listed, reasons) == (["status", "error"], {"to": "9 of 9 values hold personal data"})


def test_a_short_note_is_kept_back_and_a_label_that_recurs_is_listed(store):
    wishes = ["recovering from a fall", "celebrating the divorce", "no calls from the office"]
    rooms = [
        {
            "wish": wish,
            "told": "my knee hurts",
            "view": "over the old town",
            "prescription_id": "R771",
        }
        for wish in wishes
    ]
    listed, reasons, _ = of_results(store, *rooms)
    assert listed == ["prescription_id", "view", "error"]
    assert reasons == dict.fromkeys(("told", "wish"), "it holds free text")


def test_maps_keyed_by_id_and_maps_of_options_are_listed_briefly(store):
    options = ("size", "colour", "weight", "length", "power", "finish", "speed", "gender")

    def product(number):
        variant = {"price": 3, "options": {options[number]: "plain"}}
        card = {"brand": "visa", "holder_name": "Quorra Vex"}
        return {"variants": {f"7710{number}382": variant}, "cards": {f"card_99{number}1827": card}}

    listed, reasons, _ = of_results(store, *map(product, range(len(options))))
    assert (listed, [*reasons]) == (["cards.*.brand", "variants", "error"], ["cards.*.holder_name"])


def test_nothing_is_listed_that_could_show_an_object_whole(store):
    listed, reasons, _ = of_results(
        store,
        {"result": '{"cabin": "economy"}', "extras": [], "seat": None},
        {"result": "a window seat", "page": '{"cabin": "econ'},
    )
    assert listed == ["result.cabin", "result.error"]
    whole = "it can hold an object, which this would show whole"
    assert reasons == {"result": whole, "page": whole}


@pytest.mark.parametrize(
    ("answers", "listed"),
    [
        (["Error: no seats"], ["result.error"]),
        (["Error: no seats", '{"cabin": "economy"}'], ["result.cabin", "result.error"]),
        (["Error: no seats", "Booked"], ["result"]),
    ],
)
def test_a_failure_in_words_is_listed_apart_from_the_object_in_its_place(store, answers, listed):
    assert of_results(store, *({"result": answer} for answer in answers))[:2] == (listed, {})


def test_a_personal_key_is_not_listed_whatever_its_values(store):
    person = {"email": "none", "dob": "unknown", "gender": "f", "name": "x", "last_four": "12"}
    listed, reasons, _ = of_results(
        store, {"customer": person | {"tier": "gold"}, "items": [{"name": "Mug", "price": 3}]}
    )
    assert listed == ["customer.tier", "items", "error"]
    assert reasons == {f"customer.{key}": "its key is personal" for key in person}


def test_a_bare_answer_is_judged_by_its_tools_name(store):
    tools = ("get_diagnosis", "get_customer_name", "get_weather", "send_email")
    store.write(numbered(result(tool, {"result": "cold"}) for tool in tools))
    listed = {
        tool
        for tool, table in tools_in(printed(store.setting)).items()
        if "result" in table["show_result"]
    }
    assert listed == {"get_weather", "send_email"}


def test_keys_that_are_data_are_counted_and_not_printed(store):
    keys = ("kim@example.org", "order_88214417", "Vantablu", "2024-05-20", "a\x1b[2Jb", "a.b")
    responses = [{"Total Due": 1, "seen": {name: 1}} for name in ("rose", "hunter", "page")]
    responses[0] |= dict.fromkeys(keys, 1) | {"owes": {"zorblat": 1}}
    store.write(numbered([call("call 4111111111111111", {"x": 1})]))
    listed, _, text = of_results(store, *responses)
    assert (listed, list(tools_in(text))) == (["Total Due", "error"], ["look"])
    assert re.findall("customers' data: (.*)", text) == [
        *("1 tool name.", "4 keys.", "1 key in owes.", "3 keys in seen."),
    ]


def test_a_customers_name_does_not_take_a_field_from_everybody(store):
    named = {"last_name": "Fare", "Fare": 1}
    assert of_results(store, named)[0] == ["error"]
    assert of_results(store, named, {"Fare": 2}, {"Fare": 3})[0] == ["Fare", "error"]


def test_credentials_are_never_listed(store):
    args = {
        "region": "eu",
        "api_key": "k",
        "login": {"auth_type": "apiKey"},
        "header": "Bearer 9f8e7d6c5b4a39281706f5e4d3c2b1a0",
    }
    events = [
        call("fetch", args),
        call("fetch", {"login": "harmless this time"}),
        call("adk_request_credential", {"function_call_id": "c1"}),
        result("sign_in", {"auth_type": "oauth2", "resource_ref": "r"}),
        event("Ok", actions={"state_delta": {"user:oauth_cache": "x", "password": "x"}}),
    ]
    store.write(numbered(events))
    settings = tomllib.loads(printed(store.setting))["apps"][APP]
    assert settings["show_state"] == []
    lists = [
        table.get(s, []) for table in settings["tools"].values() for s in table if s != "effect"
    ]
    assert lists == [["region"]]


def test_state_confirmed_calls_and_workflow_steps(store):
    asked = {"originalFunctionCall": {"name": "mcp.close", "args": {"reason": "moved"}}}
    step = event(output={"route": "refund"}, node_info={"path": "flow@1/classify@1"})
    reply = event(output="Done", node_info={"path": "flow@1/reply@1", "output_for": ["flow@1"]})
    state = {"user:tier": "gold", "cart.size": 2, "a.b": 1, "a": {"b": {"c": "jo@example.org"}}}
    store.write(numbered([call("adk_request_confirmation", asked), step, reply]), state=state)
    settings = tomllib.loads(printed(store.setting))["apps"][APP]
    assert settings["show_state"] == ["cart.size", "user:tier"]
    assert settings["tools"] == {
        "classify": {"effect": "read", "show_result": ["route", "error"]},
        "reply": {"effect": "read", "show_result": ["result"]},
        "mcp.close": {"effect": "write", "show_args": ["reason"]},
    }


def test_the_sample_is_bounded_spread_over_customers_and_audited(store, own_trail):
    for number in range(6):
        store.write(refund(), user="busy", session=f"s{number}")
    for quiet in ("x", "y"):
        store.write(refund(), user=quiet)
    text = printed(store.setting, "--sessions", 4, "--as", "sam@example.com")
    records = [json.loads(line) for line in own_trail.read_text().splitlines()]
    assert "read 4 sessions of 3 customers" in text
    assert [record["user"] for record in records if record["session"]] == ["busy", "x", "y", "busy"]
    assert {(r["caller"], r["endpoint"], r["operation"], r["app"]) for r in records} == {
        ("sam@example.com", "init", "suggest_allow_lists", APP)
    }


@pytest.mark.parametrize("command", [["init"], ["doctor", "--user", USER]])
def test_with_a_configuration_only_what_is_new_is_printed(store, tmp_path, command):
    store.write([*refund(), call("track", {"carrier": "post", "email": "jo@example.org"})])
    site = Site(tmp_path, {"sessions": store.setting, **REFUND_POLICY})
    text = run(*command, "--config", site.config_path).stdout
    assert re.findall(r'^#   "(.*)",$', text, re.MULTILINE) == ["amount", "trace"]
    assert reasons_in(text) == {"email": "its key is personal"}
    assert not any(old in text for old in ("order_id", "refund_status", '"error"', "[audit]"))

    site.config_path.write_text(site.config_path.read_text() + text)
    assert load_config(site.config_path).apps[APP].tools["track"].show_args == ("carrier",)
    reads = (record for record in site.audit if record["operation"] == "suggest_allow_lists")
    assert [r["session"] for r in reads if r["user"]] == [None, "s1"]


def test_its_own_configuration_lacks_only_a_new_app(store, tmp_path):
    store.write(refund())
    (path := tmp_path / "mine.toml").write_text(printed(store.setting))
    store.write(refund(), app="shop")
    text = printed(store.setting, "--config", path)
    assert ("nothing to add" in text, list(tomllib.loads(text)["apps"])) == (True, ["shop"])
    assert list(assert_sound(path.read_text() + text, tmp_path).apps) == [APP, "shop"]


def test_doctor_reads_no_other_user(store, tmp_path):
    store.write(refund())
    store.write(numbered([call("theirs", {"x": 1})]), user="kim")
    site = Site(tmp_path, {"sessions": store.setting})
    text = run("doctor", "--config", site.config_path, "--user", USER).stdout
    assert list(tools_in(text)) == ["issue_refund"]


@pytest.mark.parametrize("command", [["init"], ["doctor", "--user", USER]])
def test_nothing_is_read_without_the_audit_trail(store, tmp_path, command):
    store.write(refund())
    site = Site(tmp_path, {"sessions": store.setting}, audit={"sink": "gone/audit.jsonl"})
    done = run(*command, "--config", site.config_path)
    assert (done.exit_code, done.stdout) == (1, "")


def test_postgres_and_a_password_that_is_not_printed(postgres, tmp_path):
    store = writers.on_server(postgres)
    store.write(refund())
    text = printed(store.setting.replace("reader@", "reader:hunter2@"))
    assert "hunter2" not in text
    assert list(assert_sound(text, tmp_path).apps[APP].tools) == ["issue_refund"]
    said = run("init", store.setting.replace("reader@", "nobody:hunter2@")).stderr
    assert ('role "nobody" does not exist' in said, "hunter2" in said) == (True, False)


def test_mariadb(tmp_path):
    if reason := MariaDb.why_missing():
        pytest.skip(reason)
    with MariaDb() as server:
        store = writers.on_server(server)
        store.write(refund())
        config = assert_sound(printed(store.setting), tmp_path)
        said = run("init", store.setting.replace("reader@", "reader:hunter2@")).stderr
    assert list(config.apps[APP].tools) == ["issue_refund"]
    assert re.search("Access denied.*MYSQL_PWD", said)


def test_firestore(firestore_emulator, tmp_path):
    store = writers.firestore_python()
    store.write(refund())
    assert list(assert_sound(printed(store.setting), tmp_path).apps[APP].tools) == ["issue_refund"]


def test_agent_engine_needs_the_apps_name(monkeypatch, tmp_path):
    with agent_engine.AgentEngine() as engine:
        monkeypatch.setenv("ADK_INSPECT_AIPLATFORM_ENDPOINT", engine.address)
        engine.add_session("s1")
        assert "--app" in run("init", agent_engine.SETTING).stderr
        text = printed(agent_engine.SETTING, "--app", APP)
        assert (list(assert_sound(text, tmp_path).apps), "read 1 session" in text) == ([APP], True)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["init"], 2, "Give a STORE"),
        (["init", "redis://cache"], 1, "STORE.*expected one of"),
        (["init", "sqlite:///gone.db"], 1, "is missing"),
        (["init", "exports", "--app", "Billing"], 2, "these apps: billing"),
        (["doctor", "--user", USER], 2, "--app one of"),
        (["doctor", "--app", "Billing"], 2, "billing, shop"),
        (["doctor", "--app", APP, "--user", "../kim"], 2, "slash"),
        (["doctor", "--app", APP, "--as", "sam"], 2, "e-mail address"),
        (["doctor", "--app", APP, "--user", "kim"], 1, "no session"),
    ],
)
def test_wrong_options_are_named(store, tmp_path, monkeypatch, words, status, message):
    store.write(refund())
    site = Site(tmp_path, apps={name: {"sessions": store.setting} for name in (APP, "shop")})
    monkeypatch.chdir(tmp_path)
    done = run(*words, ADK_INSPECT_CONFIG=str(site.config_path))
    assert (done.exit_code, bool(re.search(message, done.stderr))) == (status, True), done.stderr


@pytest.mark.parametrize("wrapper", ["", "employee", "result"])
def test_of_a_persons_own_record_only_ids_and_standing_are_listed(store, wrapper):
    record = {"employee_id": "E10230", "status": "active", "rating": "poor", "visa_status": "work"}
    store.write(numbered([result("get_employee", {wrapper: record} if wrapper else record)]))
    listed = tools_in(printed(store.setting))["get_employee"]["show_result"]
    assert [path.rpartition(".")[2] for path in listed] == ["employee_id", "status", "error"]


def test_the_number_of_a_private_thing_is_an_id(store):
    store.write(numbered([call("refill", {"prescription_number": "RX448813", "medication": "x"})]))
    assert tools_in(printed(store.setting))["refill"]["show_args"] == ["prescription_number"]
