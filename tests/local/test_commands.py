"""The command line, and the servers that it starts."""

import json
import os
import subprocess
import sys
import zipfile

from tests.local.running import run, server
from tests.support.events import numbered, refund, user
from tests.support.functions import ROOT
from tests.support.site import S, Site
from tests.support.trail import plant_in_file, working_day

REFUND = "/apps/billing/users/cus_3194820/sessions/refund/timeline"
OPS = {"X-Act-As": "ops@example.com"}


def test_the_demos_refund_ticket(demo_folder):
    with server("demo", "--dir", demo_folder) as client:
        headers = {"X-Act-As": "support@example.com", "X-Ticket-Id": "T-1001"}
        asked, called, failed, answered = client.api(REFUND, headers=headers).json()["events"]
        assert f"{client.origin}/?token=launch" in client.output()

    assert (asked["kind"], asked["text"]) == ("message", "Please refund order ****4417")
    assert [(called["kind"], c["name"], c["args"]) for c in called["toolCalls"]] == [
        ("tool_call", "issue_refund", {"order_id": "****4417", "amount": "[redacted]"})
    ]
    assert (failed["kind"], failed["toolErrors"]) == ("tool_result", ["issue_refund"])
    assert (answered["kind"], answered["stateKeysChanged"]) == ("final", ["refund_status"])
    assert answered["text"] == "Your refund has been issued and should arrive in 3-5 days."


def test_the_demos_tickets_show_every_finding(demo_folder):
    site, found = Site(demo_folder), set()
    for ticket in (f"T-100{n}" for n in range(1, 6)):
        sessions = "/apps/{app}/users/{user}/sessions".format(
            **site.read(f"/tickets/{ticket}", "support")
        )
        for session in site.read(sessions, "support", ticket)["sessions"]:
            page = site.read(f"{sessions}/{session['id']}/timeline", "support", ticket)
            found |= {finding["type"] for finding in page["findings"]}
    assert found == {
        "claim_without_action",
        "loop",
        "call_without_result",
        "waiting",
        "model_error",
        "unanswered",
    }


def test_the_demo_overwrites_nothing(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "is not empty" in run("demo", "--dir", tmp_path).stderr


def test_serve_wants_its_token_and_its_own_host(store, site):
    store.write(refund())
    path = f"{S}/timeline"
    with server("serve", "--config", site.config_path) as client:
        assert client.api(path, headers=OPS).status_code == 200
        assert client.api(path).json()["code"] == "no_caller"
        assert client.api(path, headers=OPS | {"Host": "evil.example"}).json()["code"] == "bad_host"
        assert client.api(path, headers=OPS | {"Authorization": "Bearer x"}).status_code == 401

        del client.headers["Authorization"]
        client.get(f"{client.origin}/?token=wrong")
        assert client.api(path, headers=OPS).status_code == 401
        signed_in = client.get(f"{client.origin}/?token=launch", allow_redirects=False)
        assert "HttpOnly" in signed_in.headers["Set-Cookie"]
        assert client.api(path, headers=OPS).status_code == 200
        assert client.api(path, headers=OPS | {"Sec-Fetch-Site": "same-site"}).status_code == 401

        taken = run("serve", "--config", site.config_path, "--port", client.origin.split(":")[2])
        assert "Choose another --port" in taken.stderr


def test_get_prints_the_answer_audits_and_fails_on_a_refusal(store, site):
    store.write(numbered([user("Grüße \x1b[2J\x9b")]))
    arguments = ("--config", site.config_path, "--as", "reader@example.com")
    for path in (f"{S}/timeline?limit=5", f"/inspect/v1{S}/timeline"):
        done = run("get", path, *arguments, "--ticket", "T-1")
        assert json.loads(done.stdout)["events"][0]["text"] == "Grüße \x1b[2J\x9b"
        assert (done.exit_code, "\x1b" in done.stdout, "\x9b" in done.stdout) == (0, False, False)
    refused = run("get", f"{S}/timeline", *arguments)
    assert (refused.exit_code, json.loads(refused.stdout)["code"]) == (1, "ticket_required")
    assert [record["outcome"] for record in site.audit] == ["allowed", "allowed", "denied"]


def test_get_lets_no_part_of_a_csv_pass_for_the_whole(site):
    trail = site.folder / "audit.jsonl"
    plant_in_file(trail, working_day("di", 3))
    trail.write_text(trail.read_text() + '{"at": "20\n')
    arguments = ("--config", site.config_path, "--as", "auditor@example.com")
    said = run("get", "/audit?format=csv&limit=2", *arguments).stderr
    assert "Ask again with cursor=" in said
    assert "could not be read: 1." in said


def test_a_bad_configuration_gets_a_message_and_no_traceback(tmp_path):
    done = run("serve", "--config", tmp_path / "none.toml")
    assert (done.exit_code, done.stderr.startswith("Error: Cannot read")) == (1, True)


def test_redact_masks_each_line_and_keeps_its_other_fields():
    lines = '\ufeff{"id": 1, "text": "jo@example.org paid $59.90"}\r\n\r\n{"text": "ask quillon",'
    lines += ' "context": {"first_name": "Quillon"}}\n{"txt": "x"}'
    done = run("redact", stdin=lines.encode())
    assert [json.loads(line) for line in done.stdout.splitlines()] == [
        {"id": 1, "text": "[EMAIL] paid $59.90"},
        {"text": "ask [NAME]"},
    ]
    assert (done.exit_code, "Line 4" in done.stderr) == (1, True)


def test_the_wheel_has_one_name_and_works_elsewhere_without_extras(store, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "installed")
        names = {name.split("/")[0] for name in archive.namelist() if ".dist-info" not in name}
        packed = set(archive.namelist())
    assert names == {"adk_inspect"}
    sources = (p for p in (ROOT / "shared").rglob("*") if p.is_file() and p.suffix != ".pyc")
    assert {str(path.relative_to(ROOT / "shared")) for path in sources} <= packed

    store.write(refund())
    installed = {"PYTHONPATH": str(tmp_path / "installed")}
    for extra in ("google", "grpc", "psycopg", "flask", "opentelemetry", "tomlkit", "yaml", "mcp"):
        (tmp_path / "installed" / f"{extra}.py").write_text("raise ModuleNotFoundError")
    every_command = [sys.executable, "-m", "adk_inspect", "--help"]
    subprocess.run(every_command, env=os.environ | installed, check=True, capture_output=True)
    with server("open", store.path, cwd=tmp_path, env=installed) as client:
        assert len(client.api(f"{S}/timeline").json()["events"]) == 4
        assert "<title>" in client.get(client.origin).text
