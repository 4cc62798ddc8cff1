"""Secrets are hidden at every level, raw access included."""

import pytest

from adk_inspect.redaction.credentials import is_credential
from adk_inspect.redaction.text import Masker, is_secret_key, mask_secrets

# In two pieces, so that scanners do not take this file for a leak.
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEow\nIBAAKC\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize("mask", [mask_secrets, Masker().mask], ids=["raw", "redacted"])
@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ('{"password": "§", "retries": 3}', "open sesame"),
        ('{"password": "§"}', "changed"),
        ('{"password": "§"}', 'a\\"b c'),
        ('{\\"api_key\\": \\"§\\"}', "sunflower"),
        ("{'clientSecret': '§'}", "sunflower"),
        ("db:\n  password: §\n  port: 5432", "sunflower"),
        ("db:\r\n  password: §\r\n  port: 5432", "sunflower"),
        ("password: |\n  §\nport: 5432", "correct horse\n  battery"),
        ("- name: DB_PASSWORD\n  value: §", "sunflower"),
        ("export DB_PASSWORD=§\nPOOL=20", "sunflower"),
        ("<Password>§</Password>", "sunflower"),
        ("<b>Password:</b> §", "n{4Ye"),
        ("| Password | § |", "sunflower"),
        ("host,password\ndb,§", "sunflower"),
        ("define('DB_PASSWORD', '§');", "sunflower"),
        ('password: str = "§"', "sunflower"),
        ('user.setPassword("§");', "sunflower"),
        ('auth=("admin", "§")', "sunflower"),
        ("ENV DB_PASS §", "sunflower"),
        ("Server=db;Password=§;Encrypt=True", "my pass"),
        ("my password is §.", "sunflower"),
        ("ＭＹ ＰＡＳＳＷＯＲＤ ＩＳ §", "ｈｕｎｔｅｒ２"),
        ("§ is my password", "hunter2"),
        ("my PIN is § and it fails", "9921"),
        ("§ is your verification code", "447201"),
        ("postgres://app:§@db.internal:5432/orders", "p@ss/w0rd"),
        ("https://example.com/reset?token=§&lang=en", "Zk3n8Qp1"),
        ("Authorization: Bearer §", "abc.def-123456"),
        ("curl -u admin:§ https://example.com", "sunflower"),
        ("CREATE ROLE app IDENTIFIED BY '§';", "winter"),
        ("it was § all along", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("it was § all along", "ghp" + "_x7Kq92LmPz04RtYb61Nc"),
        ("it was § all along", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln"),
        ("it was § all along", "q7Zk2Lx9Vb4Nw8Rt1Yc6Hm3P"),
        ("it was § all along", "9c1185a5c5e9fc54612808977ee8f548"),
        ("here:\n§\nthanks", PEM),
    ],
)
def test_hides_the_secret_and_nothing_around_it(mask, around, secret):
    assert mask(around.replace("§", secret)) == around.replace("§", "[SECRET]")


@pytest.mark.parametrize("mask", [mask_secrets, Masker().mask], ids=["raw", "redacted"])
@pytest.mark.parametrize(
    "text",
    [
        "My password is wrong.",
        "Forgot your password: click on the link",
        'password = os.getenv("DB_PASSWORD")',
        "password: ${DB_PASSWORD}",
        "def login(user: str, password: str) -> bool:",
        '{"password": null, "max_tokens": 4096, "token_type": "Bearer"}',
    ],
)
def test_talk_about_secrets_stays(mask, text):
    assert mask(text) == text


def test_a_secret_inside_another_value_is_hidden_in_raw_text():
    assert mask_secrets('{"address": "4 Elm Road, psk=lemon"}') == (
        '{"address": "4 Elm Road, psk=[SECRET]"}'
    )


def test_raw_text_keeps_personal_data():
    text = 'Maria Keller, jo@example.com, order 88214417, {"phone": "415-555-0133", "pin": "§"}'
    assert mask_secrets(text.replace("§", "9921")) == text.replace("§", "[SECRET]")


@pytest.mark.parametrize("key", ["password", "apiKey", "X-Api-Key", "user:access_token", "CVV"])
def test_secret_keys(key):
    assert is_secret_key(key)


@pytest.mark.parametrize("key", ["", "key", "max_tokens", "next_page_token", "has_password"])
def test_other_keys(key):
    assert not is_secret_key(key)


def test_adk_credentials_are_known_by_key_or_by_shape():
    assert is_credential("bigquery_token_cache", "x")
    assert is_credential("anything", {"auth_type": "oauth2"})
    assert not is_credential("anything", {"type": "refund"})
