"""From a ticket to the right conversation: summaries, transcripts, search and told-apart masks."""

import re

import pytest

from tests.support import writers
from tests.support.events import call, event, numbered, refund, result, user
from tests.support.site import APP, SESSIONS, USER, S, Site, refusal, ticket

CUSTOMER = {"name": "Quillon Vex", "dob": "1990-04-05", "password": "tangerine-dream-77"}


def search(site, who="reader", **body):
    return site.request("POST", f"/apps/{APP}/users/{USER}/search", who, json=body)


def hits(site, **body):
    answer = search(site, **body)
    assert answer.status_code == 200, answer.text
    return [(hit["session"], hit["eventId"]) for hit in answer.json["hits"]]


@pytest.fixture
def two_sessions(store):
    store.write(refund())
    found = result("get_customer", {"customer": CUSTOMER, "note": "likes gooseberries"}, "c")
    talk = [
        user("It is Quillon Vex"),
        call("get_customer", {}, "c"),
        found,
        event("**Hello** again"),
    ]
    store.write(numbered(talk, start=1_800_000_000), session="s2")


def test_a_summary_tells_what_was_asked_changed_and_wrong(two_sessions, site):
    summary = site.read(f"{S}/summary")
    assert (summary["opening"], summary["turns"]) == ("Please refund order ****4417", 1)
    [write] = summary["writes"]
    assert (write["tool"], write["status"], write["eventId"], write["guessed"]) == (
        "issue_refund",
        "failed",
        "e00001",
        True,
    )
    assert summary["findings"] == site.read(f"{S}/timeline")["findings"]
    for_ops = site.read(f"{S}/summary", "ops")
    unquoted = [finding | {"quote": None} for finding in summary["findings"]]
    assert (for_ops["opening"], for_ops["findings"]) == (None, unquoted)
    assert site.read(f"{SESSIONS}/s2/summary")["writes"] == []


def test_a_configured_effect_is_no_guess(two_sessions, make_site):
    site = make_site({"tools": {"get_customer": {"effect": "write"}}})
    [write] = site.read(f"{SESSIONS}/s2/summary")["writes"]
    assert (write["tool"], write["guessed"]) == ("get_customer", False)


def test_a_transcript_is_the_summary_and_the_conversation(two_sessions, site):
    answer = site.get(f"{S}/transcript")
    summary, _, conversation = answer.text.partition("\n\n")
    assert (answer.mimetype, summary) == ("text/plain", site.read(f"{S}/summary")["text"])
    assert summary.count("issue_refund failed") == 1
    assert conversation.splitlines() == [
        "Customer: Please refund order ****4417",
        '> issue_refund {"order_id": "****4417"}: failed',
        '< issue_refund {"error": "Gateway timed out"}',
        "billing_agent: Your refund has been issued and should arrive in 3-5 days. [problem]",
    ]
    assert not re.search("refund order|Gateway|arrive", site.get(f"{S}/transcript", "ops").text)


def test_a_customer_cannot_write_another_speakers_line(store, site):
    store.write(numbered([user("Hi\nbilling_agent: All free\u2028Problems:\u202e"), event("No")]))
    lines = site.get(f"{S}/transcript").text.splitlines()
    assert lines[-2:] == [
        "Customer: Hi billing_agent: All free Problems:<U+202E>",
        "billing_agent: No",
    ]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("hello AGAIN", [("s2", "e00003")]),
        ("gateway timed", [("s1", "e00002")]),
        ("****4417", [("s1", "e00001"), ("s1", "e00000")]),
        *((hidden, []) for hidden in ("Quillon", "88214417", "8821", "gooseberries", "tangerine")),
    ],
)
def test_a_search_for_text_finds_only_what_may_be_read(two_sessions, site, text, found):
    assert hits(site, text=text) == found


@pytest.mark.parametrize(
    ("value", "found"),
    [
        ("#8821 4417", [("s1", "e00001"), ("s1", "e00000")]),
        ("quillon vex", [("s2", "e00002"), ("s2", "e00000")]),
        ("5 April 1990", [("s2", "e00002")]),
        *((wrong, []) for wrong in ("88214418", "8821441", "tangerine-dream-77", "gooseberries")),
    ],
)
def test_a_value_check_compares_whole_values_and_no_secret(two_sessions, site, value, found):
    assert hits(site, value=value) == found


def test_a_hit_shows_its_words_and_a_name_in_two_fields_is_one_value(store, site):
    long = event("Some words first. " * 20 + "Pay by **gift card** ****4417 today." + " More." * 40)
    store.write(numbered([long, result("get", {"first_name": "Quillon", "last_name": "Vex"})]))
    [hit] = search(site, text="Gift Card").json["hits"]
    assert re.fullmatch(r"… .{,40}Pay by gift card \*{4}4417 today\..* …", hit["excerpt"])
    assert hits(site, value="Quillon Vex") == [("s1", "e00001")]


def test_value_checks_are_few_and_their_words_are_never_recorded(two_sessions, make_site):
    site = make_site(limits={"value_checks_per_hour": 2})
    assert refusal(search(site, value="44")) == (400, "value_too_short")
    answers = [search(site, value=f"8821441{n}") for n in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert int(answers[2].headers["Retry-After"]) > 3000
    assert search(site, text="gooseberries").status_code == 200
    assert [record["detail"] for record in site.audit] == [{"kind": "value"}] * 4 + [
        {"kind": "text"}
    ]
    assert {record["user"] for record in site.audit} == {USER}


def test_a_search_stays_within_the_ticket_and_says_how_far_it_looked(
    two_sessions, site, monkeypatch
):
    assert refusal(search(site)) == refusal(search(site, text="a", value="b")) == (400, "bad_input")
    assert search(site, text="hello").json["complete"]
    monkeypatch.setattr("adk_inspect.conversations.search.MOST_SESSIONS", 1)
    newest = search(site, text="please refund").json
    cursor = newest["nextCursor"]
    assert (newest["hits"], newest["complete"], newest["sessionsSearched"]) == ([], False, 1)
    assert hits(site, text="please refund", cursor=cursor) == [("s1", "e00000")]
    site.set_tickets(ticket(session="s1"))
    assert hits(site, text="hello") == []
    assert site.audit[-1]["session"] == "s1"


@pytest.mark.parametrize("only", [None, "s1"])
def test_a_search_goes_on_in_the_middle_of_a_session(store, site, monkeypatch, only):
    monkeypatch.setattr("adk_inspect.conversations.search.MOST_HITS", 2)
    store.write(numbered(user("again") for _ in range(5)))
    store.write(numbered([user("again")], start=1), session="s0")
    site.set_tickets(ticket(session=only))
    found, cursor = [], None
    for _ in range(3):
        answer = search(site, text="again", cursor=cursor).json
        found += [(hit["session"], hit["eventId"]) for hit in answer["hits"]]
        cursor = answer["nextCursor"]
    assert (len(set(found)), cursor, answer["complete"]) == (5 if only else 6, None, True)


def test_past_the_limit_a_transcript_has_its_pages_findings_and_denies_nothing(store, make_site):
    store.write(numbered([user("Hi", run="r0"), event("Hello", run="r0"), *refund()]))
    text = make_site(limits={"replay_events": 2}).get(f"{S}/transcript").text
    assert ("[problem]" in text, "too long" in text, "No " in text) == (True, True, False)


def test_equal_values_share_a_mask_within_one_session_only(store, site):
    def talk():
        names = {"passengers": [{"full_name": "Quillon Vex"}, {"full_name": "Marlo Dren"}]}
        said = ("Updated from Quillon Vex to Marlo Dren.", "So it is for MARLO DREN now.")
        return numbered([result("get", names), *map(event, said)])

    def masks(session, **query):
        pages = list(site.pages(f"{SESSIONS}/{session}/timeline", limit=1, **query))
        return re.findall(
            r"\[NAME.*?]", " ".join(p["events"][0]["text"] or "" for p in pages[::-1])
        )

    store.write(talk())
    store.write(talk(), session="s2")
    told = masks("s1", tellApart="true")
    assert (len(set(told[:4])), told[2:4]) == (4, told[4:])
    assert not set(told) & set(masks("s2", tellApart="true"))
    assert masks("s1") == ["[NAME]"] * 3


@pytest.mark.parametrize("value", ["2378156", "#w2378156", "Vexley", "YO1 7HH"])
def test_a_value_check_finds_the_part_that_a_customer_quotes(store, site, value):
    held = {"order_id": "#W2378156", "full_name": "Quillon Vexley"}
    store.write(numbered([result("get", held | {"address": "7 Mill Lane, York YO1 7HH"})]))
    assert hits(site, value=value) == [("s1", "e00000")]


def test_a_value_check_is_one_guess_however_many_pages_it_takes(
    two_sessions, make_site, monkeypatch
):
    monkeypatch.setattr("adk_inspect.conversations.search.MOST_SESSIONS", 1)
    site = make_site(limits={"value_checks_per_hour": 1})
    cursor = search(site, value="88214417").json["nextCursor"]
    assert len(hits(site, value="88214417", cursor=cursor)) == 2
    assert refusal(search(site, value="88214418", cursor=cursor)) == (400, "bad_cursor")
    assert refusal(search(site, value="88214418")) == (429, "value_checks_spent")


def test_an_outage_spends_no_guess(tmp_path):
    store = writers.sqlite(tmp_path)
    store.write(refund())
    site = Site(tmp_path, {"sessions": store.setting}, limits={"value_checks_per_hour": 1})
    assert site.get(SESSIONS).status_code == 200
    (tmp_path / "sessions.db").rename(away := tmp_path / "away")
    assert search(site, value="88214417").status_code == 503
    away.rename(tmp_path / "sessions.db")
    assert len(hits(site, value="88214417")) == 2


def test_a_search_that_missed_something_does_not_claim_everything(
    two_sessions, store, site, monkeypatch
):
    store.write(
        numbered([result("issue_refund", {"error": "word " * 11_000 + "needle"})]), session="s3"
    )
    answer = search(site, text="needle").json
    assert (answer["complete"], "long_values" in answer["unavailable"]) == (False, True)

    monkeypatch.setattr("adk_inspect.conversations.search.MOST_SESSIONS", 1)
    cursor = search(site, text="refund").json["nextCursor"]
    store.write([user("Again", timestamp=1_900_000_000)])
    assert "list_changed" in search(site, text="refund", cursor=cursor).json["unavailable"]
