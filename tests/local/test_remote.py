"""`--url`: the client for a deployed site, and how it signs in."""

import json
import time
from contextlib import contextmanager

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import iam, identity_pool, impersonated_credentials, jwt
from google.auth.crypt import RSASigner
from google.oauth2.credentials import Credentials
from werkzeug import Request, Response

from adk_inspect.local import sign_in
from adk_inspect.local.remote import RemoteClient
from tests.local.running import run
from tests.support.events import refund
from tests.support.iap import public_pem
from tests.support.servers import serving
from tests.support.site import TOKEN, S, ticket


def get(*arguments, token=TOKEN, **environment):
    return run("get", *arguments, ADK_INSPECT_TOKEN=token, **environment)


@contextmanager
def answering(*response, **fields):
    """Yields a server's origin, and the list of the requests that it gets."""
    received = []

    @Request.application
    def app(request):
        received.append(request)
        request.get_data(parse_form_data=True)
        return Response(*response, **fields)

    with serving(app) as origin:
        yield origin, received


def test_a_site_gives_what_its_configuration_gives(store, site):
    store.write(refund())
    site.set_tickets(ticket("Tö-1"))
    asked = (f"{S}/timeline?limit=9", "--as", "reader@example.com", "--ticket", "Tö-1")
    here = get(*asked, "--config", site.config_path)
    assert "with --as" in get("/me", "--config", site.config_path).stderr
    with serving(site.app) as origin:
        for url in (origin, f"{origin}/inspect/v1/", f" {origin}/#/tickets/T-1"):
            there = get(*asked, "--url", url, ADK_INSPECT_CONFIG="not-read.toml")
            assert (there.exit_code, there.stdout) == (0, here.stdout)
        refused = get(*asked, "--url", origin, token="stale")
    assert len(json.loads(here.stdout)["events"]) == 4
    assert (refused.exit_code, json.loads(refused.stdout)["code"]) == (1, "not_signed_in")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--url", "http://inspect.invalid"], "https://"),
        (["--url", "inspect.invalid"], "https://"),
        (["--url", "https://sam:pw@inspect.invalid"], "credentials"),
        (["--url", "https://inspect.invalid/other"], "no path"),
        (["--url", "https://inspect.invalid", "--as", "a@example.com"], "Leave out --as"),
        (["--url", "https://inspect.invalid", "--config", "a.toml"], "either"),
        ([], "either"),
    ],
)
def test_wrong_options_are_named_before_anything_is_sent(monkeypatch, options, message):
    monkeypatch.delattr(RemoteClient, "send")
    assert message in get("/me", *options).stderr


def test_the_token_follows_no_redirect_and_takes_no_proxy():
    with (
        answering("elsewhere") as (other, strayed),
        answering(status=302, headers={"Location": other}) as (origin, received),
    ):
        done = get("/me", "--url", origin, http_proxy=other, no_proxy="", NO_PROXY="")
    assert (done.exit_code, "answered 302" in done.stderr, "Signing in" in done.stderr) == (1, 1, 1)
    assert [request.authorization.token for request in received] == [TOKEN]
    assert strayed == []


def test_doctor_checks_a_site_without_a_configuration():
    environment = {"ADK_INSPECT_TOKEN": TOKEN, "ADK_INSPECT_CONFIG": "not-read.toml"}
    with answering(status=401, headers={"X-Goog-IAP-Generated-Response": "true"}) as (origin, _):
        done = run("doctor", "--url", origin, **environment)
        assert "go with --config" in run("doctor", "--url", origin, "--app", "a").stderr
    assert (done.exit_code, "IAP refused the token" in done.stdout) == (1, True)


def test_a_site_that_is_down_and_a_token_that_is_no_token():
    with answering("") as (origin, _):
        pass
    assert "ConnectionError" in get("/me", "--url", origin).stderr
    said = get("/me", "--url", origin, token="Bearer s3cret").stderr
    assert ("token alone" in said, "s3cret" in said) == (True, False)


def test_a_service_account_gets_an_id_token_for_the_listed_client(tmp_path):
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    token = jwt.encode(RSASigner(key), {"exp": int(time.time()) + 3600}).decode()
    with (
        answering(json.dumps({"id_token": token})) as (google, asked),
        answering(status=401) as (origin, received),
    ):
        account = {"type": "service_account", "project_id": "acme", "token_uri": google}
        account |= {"client_email": "desk@acme.example", "private_key": pem.decode()}
        (path := tmp_path / "key.json").write_text(json.dumps(account))
        keyed = {"token": "", "GOOGLE_APPLICATION_CREDENTIALS": str(path)}
        assert "needs ADK_INSPECT_CLIENT_ID" in get("/me", "--url", origin, **keyed).stderr
        get("/me", "--url", origin, ADK_INSPECT_CLIENT_ID="desktop", **keyed)
    assert jwt.decode(asked[0].form["assertion"], public_pem(key))["target_audience"] == "desktop"
    assert [request.authorization.token for request in received] == [token]


@pytest.mark.parametrize("way", ["impersonation", "federation"])
def test_a_script_signs_in_as_the_account_that_it_impersonates(way, tmp_path, monkeypatch):
    key, account = rsa.generate_private_key(65537, 2048), "desk@acme.iam.gserviceaccount.com"
    token = jwt.encode(RSASigner(key), {"exp": int(time.time()) + 3600}).decode()
    answer = json.dumps({"token": token, "access_token": "federated", "expires_in": 3600})
    with answering(answer) as (google, asked), answering("") as (origin, received):
        monkeypatch.setenv("HTTPS_PROXY", google)  # so that nothing can leave this machine
        monkeypatch.setattr(iam, "_build_iam_endpoint", lambda email, *_: f"{google}/{email}")
        (tmp_path / "jwt").write_text("from the CI system")
        credentials = impersonated_credentials.Credentials(Credentials("own"), account, ["scope"])
        if way == "federation":
            credentials = identity_pool.Credentials(
                "pool",
                "jwt",
                token_url=google,
                credential_source={"file": str(tmp_path / "jwt")},
                service_account_impersonation_url=f"{google}/{account}:generateAccessToken",
            )
        monkeypatch.setattr(sign_in, "default_credentials", lambda: credentials)
        monkeypatch.setenv("ADK_INSPECT_CLIENT_ID", "desktop")
        RemoteClient(origin).send("GET", "/", {}).close()
    [minted] = (request for request in asked if request.path == f"/{account}")
    assert (minted.json["audience"], minted.json["includeEmail"]) == ("desktop", True)
    assert [request.authorization.token for request in received] == [token]


def test_a_person_sends_an_id_token_that_is_renewed(monkeypatch):
    tokens = json.dumps({"access_token": "opens-the-cloud", "id_token": "says-who"})
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    with answering(tokens) as (google, renewals), answering("") as (origin, received):
        person = Credentials(
            None, refresh_token="r", token_uri=google, client_id="desktop", client_secret="s"
        )
        monkeypatch.setattr(sign_in, "default_credentials", lambda: person)
        client = RemoteClient(origin)
        for seconds in (0, 60, 3600):
            now[0] += seconds
            client.send("GET", "/", {}).close()
    assert [request.authorization.token for request in received] == ["says-who"] * 3
    assert len(renewals) == 2


def test_nobody_is_signed_in(tmp_path):
    with answering("") as (origin, received):
        missing = str(tmp_path / "none.json")
        done = get("/me", "--url", origin, token="", GOOGLE_APPLICATION_CREDENTIALS=missing)
    assert ("DefaultCredentialsError" in done.stderr, received) == (True, [])
