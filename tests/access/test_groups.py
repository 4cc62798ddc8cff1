"""`group:` members, resolved through Cloud Identity."""

import threading
import time

import pytest
import requests
from werkzeug import Response

from adk_inspect.access import groups
from tests.support import writers
from tests.support.cloud_identity import VARIABLE, CloudIdentity
from tests.support.functions import deployed
from tests.support.site import SESSIONS, Site, refusal
from tests.support.stand_in import as_json, google_error

TROUBLE, NO_ROLE = (503, "group_directory_unavailable"), (403, "role_required")
ROLES = {"ops": ["group:Ops-Team@example.com", "user:named@example.com"]}


@pytest.fixture
def directory(monkeypatch):
    members = {
        "ops-team@example.com": {"sam@example.com", "o'neil@example.com", "night@example.com"},
        "night@example.com": {"kim@example.com"},
    }
    with CloudIdentity(members) as server:
        monkeypatch.setenv(VARIABLE, server.address)
        yield server


def make_site(folder, roles=ROLES, **sections):
    writers.write_export(folder, [])
    return Site(folder, {"sessions": "session.json"}, roles=roles, **sections)


@pytest.fixture
def site(tmp_path):
    return make_site(tmp_path)


def admitted(site, *people):
    return [who for who in people if site.get(SESSIONS, who, None).status_code == 200]


def test_members_and_members_of_inner_groups_hold_the_role(directory, site):
    assert admitted(site, "sam", "kim", "o'neil", "eve") == ["sam", "kim", "o'neil"]
    assert site.read("/me", "kim", None)["roles"] == ["ops"]


def test_without_a_premium_edition_only_direct_members_do(directory, site):
    directory.premium = False
    assert admitted(site, "sam") == ["sam"]
    assert refusal(site.get(SESSIONS, "kim", None)) == NO_ROLE


@pytest.mark.parametrize("caller", ["x'||true||'@example.com", "x\\'@example.com"])
def test_an_address_stays_text_in_the_query(directory, site, caller):
    assert refusal(site.get(SESSIONS, caller, None)) == NO_ROLE


def test_an_answer_is_remembered_for_a_minute_and_no_longer(directory, site, monkeypatch):
    assert admitted(site, "sam", "kim", "eve") == ["sam", "kim"]
    asked = len(directory.requests)
    directory.groups["ops-team@example.com"] = {"eve@example.com"}
    assert (admitted(site, "sam", "eve"), len(directory.requests)) == (["sam"], asked)

    monkeypatch.setattr(groups, "monotonic", lambda: time.monotonic() + 61)
    assert admitted(site, "sam", "eve") == ["eve"]
    directory.fault = lambda _: google_error(503, "UNAVAILABLE")
    assert refusal(site.get(SESSIONS, "kim", None)) == TROUBLE


@pytest.mark.parametrize(
    "answer",
    [
        lambda: google_error(403, "PERMISSION_DENIED"),
        lambda: google_error(429, "RESOURCE_EXHAUSTED"),
        lambda: as_json({"hasMembership": "false"}),
        lambda: as_json({"hasMembership": True}, 500),
        lambda: Response("<html>"),
        lambda: Response(status=302, headers={"Location": "/v1/groups:lookup"}),
    ],
)
def test_a_fault_admits_nobody_and_is_not_remembered(directory, site, answer):
    directory.fault = lambda request: "memberships" in request.path and answer()
    assert refusal(response := site.get(SESSIONS, "sam", None)) == TROUBLE
    assert "Cloud Identity" in response.json["detail"]
    assert (site.audit[-1]["outcome"], site.audit[-1]["reason"]) == ("denied", TROUBLE[1])
    directory.fault = None
    assert admitted(site, "sam") == ["sam"]


def test_a_directory_that_hangs_admits_nobody(directory, tmp_path):
    site, over = make_site(tmp_path, limits={"timeout_seconds": 1}), threading.Event()
    directory.fault = lambda _: over.wait(60) and None
    response = site.get(SESSIONS, "sam", None)
    over.set()
    assert refusal(response) == TROUBLE


def test_a_group_that_cannot_be_read_shuts_out_only_its_own_members(directory, tmp_path):
    site = make_site(tmp_path, {"ops": ["group:typo@example.com", *ROLES["ops"]]})
    assert (admitted(site, "named"), directory.requests) == (["named"], [])
    assert admitted(site, "sam") == ["sam"]
    assert "typo@example.com" in site.get(SESSIONS, "eve", None).json["detail"]


def test_a_laptop_resolves_no_groups_and_says_so(site, capsys):
    assert refusal(site.get(SESSIONS, "sam", None)) == NO_ROLE
    assert "Groups are not resolved" in capsys.readouterr().err


def test_a_deployed_function_resolves_groups(directory, site, iap):
    with deployed("sessions", iap.environment(site.config_path)) as function:
        url = f"{function.origin}/inspect/v1{SESSIONS}"
        answers = [
            requests.get(url, headers=iap.headers(f"{who}@example.com")) for who in ("kim", "eve")
        ]
    assert [answer.status_code for answer in answers] == [200, 403]
