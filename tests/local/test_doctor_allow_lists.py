"""`adk-inspect doctor --user`: the names that no allow-list has."""

import re
import tomllib

import pytest
import tomlkit
from click.testing import CliRunner

from adk_inspect.config import load_config
from adk_inspect.local.cli import main
from tests.support import writers
from tests.support.events import REFUND_POLICY, call, event, numbered, refund, result
from tests.support.site import APP, USER, S, Site


@pytest.fixture
def store(tmp_path):
    return writers.ExportWriter(tmp_path)


def run(site, *options):
    return CliRunner().invoke(main, ["doctor", "--config", str(site.config_path), *options])


def suggested(site):
    answer = run(site, "--user", USER, "--as", "sam@example.com")
    assert answer.exit_code == 0, answer.output
    return answer.stdout


def new_tools(site):
    return tomllib.loads(suggested(site)).get("apps", {}).get(APP, {}).get("tools", {})


def test_a_new_tool_is_pasted_at_the_end_and_then_shown(store, tmp_path):
    store.write(refund())
    site = Site(tmp_path, {"sessions": store.setting})
    text = suggested(site)
    assert not any(value in text for value in ("4417", "59.9", "Gateway", "issued", USER))
    with site.config_path.open("a") as file:
        file.write(text)

    tool = load_config(site.config_path).apps[APP].tools["issue_refund"]
    assert (tool.show_args, tool.show_result) == (("amount", "order_id"), ("error", "trace"))
    (shown,) = Site(tmp_path).read(f"{S}/timeline")["events"][1]["toolCalls"]
    assert shown["args"] == {"order_id": "****4417", "amount": 59.9}


def test_a_list_that_exists_gets_a_whole_line_to_take_its_place(store, tmp_path):
    store.write(refund(), state={"user:tier": "gold", "cart.size": 2})
    site = Site(tmp_path, {"sessions": store.setting, **REFUND_POLICY})
    text, before = suggested(site), site.config_path.read_text()
    assert tomllib.loads(before + text) == tomllib.loads(before)

    settings = tomlkit.parse(before)
    for table, lines in re.findall(r"# In your (\S+), set:\n((?:# .+\n)+)", text):
        place = settings
        for key in table.split("."):
            place = place[key]
        place.update(tomllib.loads(re.sub(r"(?m)^# ", "", lines)))
    site.config_path.write_text(tomlkit.dumps(settings))
    app = load_config(site.config_path).apps[APP]
    assert app.show_state == (*REFUND_POLICY["show_state"], "cart.size")
    assert app.tools["issue_refund"].show_args == ("order_id", "amount")
    assert "nothing to add" in suggested(site)


def test_credentials_are_never_suggested(store, tmp_path):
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
    site = Site(tmp_path, {"sessions": store.setting})
    assert new_tools(site) == {"fetch": {"show_args": ["region"]}}
    assert "show_state" not in suggested(site)


def test_names_that_hold_customers_data_are_counted_and_not_printed(store, tmp_path):
    keys = ("kim@example.org", "order_88214417", "Vantablu", "a\x1b[2Jb", "total")
    events = [result("look", dict.fromkeys(keys, 1)), call("call 4111111111111111", {"x": 1})]
    store.write(numbered([result("who", {"customer_name": "Quorra Vantablu"})]), session="older")
    store.write(numbered(events))
    site = Site(tmp_path, {"sessions": store.setting})
    assert new_tools(site) == {
        "look": {"show_result": ["total"]},
        "who": {"show_result": ["customer_name"]},
    }
    assert "customers' data: 5." in suggested(site)


def test_keys_inside_a_value_are_named_only_where_a_timeline_names_them(store, tmp_path):
    order = {"items": [{"sku": 1, "price": 2}], "notes": {"diagnosis": "x"}}
    asked = {"originalFunctionCall": {"name": "mcp.close", "args": {'the "why"': "x"}}}
    store.write(numbered([result("order", order), call("adk_request_confirmation", asked)]))
    tools = {"order": {"show_result": ["items.sku"]}}
    site = Site(tmp_path, {"sessions": store.setting, "tools": tools})
    assert '# show_result = ["items.sku", "items.price", "notes"]' in suggested(site)
    assert new_tools(site) == {"mcp.close": {"show_args": ['the "why"']}}


def test_each_read_is_audited_and_other_users_are_not_read(store, tmp_path):
    store.write(refund())
    store.write(numbered([call("theirs", {"x": 1})]), session="s2", user="kim")
    site = Site(tmp_path, {"sessions": store.setting})
    assert list(new_tools(site)) == ["issue_refund"]
    reads = [record for record in site.audit if record["operation"] == "suggest_allow_lists"]
    assert [record["session"] for record in reads] == [None, "s1"]
    assert {(r["caller"], r["app"], r["user"], r["level"]) for r in reads} == {
        ("sam@example.com", APP, USER, "redacted")
    }
    assert len(site.read("/audit", "auditor", None, query_string={"user": USER})["records"]) >= 2


def test_nothing_is_read_without_the_audit_trail(store, tmp_path):
    store.write(refund())
    site = Site(tmp_path, {"sessions": store.setting}, audit={"sink": "gone/audit.jsonl"})
    answer = run(site, "--user", USER)
    assert (answer.exit_code, answer.stdout) == (1, "")


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--user", USER], 2, "--app one of"),
        (["--app", "Billing"], 2, "billing, shop"),
        (["--app", APP, "--user", "../kim"], 2, "slash"),
        (["--app", APP, "--as", "sam"], 2, "e-mail address"),
        (["--app", APP, "--user", "kim"], 1, "no session"),
    ],
)
def test_wrong_options_are_named(store, tmp_path, options, status, message):
    store.write(refund())
    site = Site(tmp_path, apps={name: {"sessions": store.setting} for name in (APP, "shop")})
    answer = run(site, *options)
    assert answer.exit_code == status
    assert message in answer.stderr
