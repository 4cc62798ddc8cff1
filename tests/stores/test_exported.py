"""Exported sessions as people save them."""

import codecs
import json

import pytest

from tests.support import writers
from tests.support.events import refund
from tests.support.site import SESSIONS, S, refusal

TIMELINE = f"{S}/timeline"


@pytest.fixture
def store(tmp_path):
    writer = writers.ExportWriter(tmp_path)
    writer.write(refund())
    return writer


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
    ],
    ids=["mark", "crlf", "utf-16"],
)
def test_a_resaved_file_reads_the_same(store, site, save):
    clean = site.read(TIMELINE)
    store.path.write_bytes(save(json.dumps(json.loads(store.path.read_bytes()), indent=2)))
    assert site.read(TIMELINE) == clean


def test_one_file_is_a_store_too(store, make_site):
    assert len(make_site({"sessions": str(store.path)}).read(TIMELINE)["events"]) == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"events": [private', "line 1, column 13"),
        (b'{"id": "priv\xe4te"}', "not Unicode"),
        (b'["private"]', "no list of events"),
        (b'{"events": [], "id": "private"}', "does not name its app"),
    ],
)
def test_a_damaged_file_is_named_without_its_content(store, site, content, cause):
    store.path.write_bytes(content)
    response = site.get(TIMELINE)
    assert refusal(response) == (503, "session_store_unavailable")
    assert cause in response.json["detail"]
    assert "private" not in response.text
    assert store.path.stem not in response.text


def test_a_damaged_neighbour_hides_no_other_session(store, site):
    (store.folder / "other.json").write_text("{")
    listed = site.read(SESSIONS)
    assert (len(listed["sessions"]), listed["unavailable"]) == (1, ["unreadable_files"])
    assert len(site.read(TIMELINE)["events"]) == 4
