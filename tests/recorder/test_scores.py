"""Scores, from the recorder and from files as people save them."""

import pytest
from click.testing import CliRunner

from adk_inspect.local.cli import main
from adk_inspect.recorder import InvocationRecorder
from tests.recorder.scenarios import play, stored
from tests.support.site import USER, Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, {}, dashboards={"store": "runs"})


def panel(site):
    rows = site.read("/apps/billing/panels/scores", "ops", None)["rows"]
    return sorted((row["agentVersion"], row["name"], row["count"], row["mean"]) for row in rows)


def served(site, version, *sessions):
    recorder = InvocationRecorder(site.folder / "runs", version)
    for session in sessions:
        play("streaming", recorder, session=session)
    assert recorder.flush(60)
    return recorder


def imported(site, content, *flags, status=0):
    (file := site.folder / "scores").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    ran = CliRunner().invoke(main, ["scores", str(file), "--config", str(site.config_path), *flags])
    assert ran.exit_code == status, ran.output or ran.exception
    return ran.output


def test_a_score_counts_for_the_release_that_served_it_and_the_latest_wins(site):
    old = served(site, "v1", "a", "b")
    old.score("a", "csat", 1)
    old.score("a", "csat", 5, user_id=USER)
    old.score("a", "csat", 1, user_id="someone else")
    fresh = InvocationRecorder(site.folder / "runs", "v2")  # It has seen no run, and no app.
    fresh.score("b", "csat", -1)
    fresh.score("b", "solved", True)
    assert old.flush(60)
    assert fresh.flush(60)
    assert panel(site) == [("v1", "csat", 2, 2), ("v1", "solved", 1, 1)]


@pytest.mark.parametrize(
    "score",
    [
        ("s", "csat", "great"),
        ("s", "csat", float("nan")),
        ("s", "csat", 10**400),
        ("s", "csat", None),
        ("s", "", 1),
        ("s", "jo@example.com", 1),
        ("s", "order 88214417", 1),
        (None, "csat", 1),
    ],
)
def test_a_bad_score_is_refused_at_once(tmp_path, score):
    with pytest.raises(ValueError, match="must be"):
        InvocationRecorder(tmp_path).score(*score)


def test_scores_past_the_queues_bound_are_counted(tmp_path):
    recorder = InvocationRecorder(tmp_path, max_queued_rows=0)
    recorder.score("s", "csat", 1, app="billing")
    assert recorder.flush(60)
    assert [(row["app"], row["dropped_scores"]) for row in stored(tmp_path, "losses")] == [
        ("billing", 1)
    ]


def test_importing_twice_changes_nothing_and_a_stray_session_is_named(site):
    served(site, "v1", "a", "b")
    for _ in range(2):
        output = imported(site, "session_id,name,value\na,csat,4\nb,csat,1\nb,csat,2\nc,csat,5\n")
        assert "1 scores, such as line 5's, name a session with no recorded run" in output
        assert panel(site) == [("v1", "csat", 2, 3)]


def test_a_file_with_user_ids_needs_no_key_of_the_agents(site, monkeypatch):
    served(site, "v1", "a")
    monkeypatch.setenv("ADK_INSPECT_KEY", "a key that the agent never had, long enough")
    imported(site, f"session_id,user_id,name,value\na,{USER},csat,4\n")
    assert panel(site) == [("v1", "csat", 1, 4)]


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ("session_id,name,value\n007,csat,4.5\nb,csat,-1", []),
        ('\ufeff"Session ID";"Name";"Value"\r\n007;csat;4,5\r\n;;\r\nb;CSAT;\u22121\r\n', []),
        (
            "sep=\t\nRatings, May\n\nvalue\tname\tsessionId\t\n 4.5 \tcsat\t007\t\n-1\tcsat\tb\t\n",
            [],
        ),
        ('session_id,name,rating,note\r007,csat,"4,5","a,\rb"\rb,csat,-1\rc,csat,N/A\r', []),
        ("session_id,score\n007,4.5\nb,-1\n", ["--name", "csat"]),
        ("session_id,name,CSAT\n007,Jo Smith,4.5\nb,Al,-1\nc,Ed,\n", ["--name", "csat"]),
        (
            '{"session_id":"007","name":"csat","value":4.5}\n\n{"sessionId":"b","name":"csat","value":"-1"}',
            [],
        ),
        (
            '[\n {"session_id": "007",\n "csat": 4.5},\n {"session_id": "b", "csat": -1}\n]',
            ["--name", "csat"],
        ),
    ],
    ids=["clean", "excel", "title", "notes", "unnamed", "a column", "json lines", "json list"],
)
def test_files_as_people_save_them(site, content, flags):
    imported(site, content, *flags)
    rows = stored(site.folder / "runs", "scores")
    assert [(row["session_id"], row["name"], row["value"]) for row in rows] == [
        ("007", "csat", 4.5),
        ("b", "csat", -1),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("session_id,name,value\na,csat,4\nb,csat,Zanzibar\n", "Line 3: its value is not a plain"),
        ("session_id;name;value\na;csat;1,250\n", "thousands or decimals"),
        ("session_id,name,value\na,csat,4,5\n", "Line 2: it has more cells"),
        ("session_id,name,value\n,csat,4\n", "Line 2: it has no session_id"),
        ("session_id,name,value\na,csat,1e999\n", "Line 2: A score's value must be"),
        ("session_id,csat\na,4\n", "--name"),
        ("session_id,name,rating\na,Zanzibar Smith,4\n", "looks like personal data"),
        ("a,csat,4\n", "no header"),
        ("session_id,name,value\n", "no scores"),
        ('{"session_id":"a","name":"csat","value":4}\n{"session_id":"Zanzibar', "Line 2"),
        ("session_id,name,value\na,csat,4\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_explained_and_nothing_of_it_is_stored(site, content, message):
    output = imported(site, content, status=1)
    assert message in output
    assert "Zanzibar" not in output
    assert stored(site.folder / "runs", "scores") == []


def test_a_name_is_one_score_in_any_language_case_or_way_of_typing_its_accent(site):
    lines = "a,satisfacción,4\nb,Satisfaccio\u0301n,2\nc,Kundenzufriedenheit,1\n"
    imported(site, f"session_id,name,value\n{lines}")
    names = [row["name"] for row in stored(site.folder / "runs", "scores")]
    assert names == ["satisfacción", "satisfacción", "kundenzufriedenheit"]
    for person in ("María García", "Jürgen Müller", "Fatima"):
        assert "personal data" in imported(site, f"session_id,name,value\na,{person},4", status=1)


def test_a_score_for_an_app_that_the_configuration_lacks_is_refused(site):
    with pytest.raises(ValueError, match="must be one of"):
        InvocationRecorder(config=site.config_path).score("s", "csat", 4, app="biling")
