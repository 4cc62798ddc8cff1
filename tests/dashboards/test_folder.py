"""The folder of runs as other programs, people and crashes leave it."""

import json
import shutil

import pytest

from adk_inspect.dashboards.index import Index
from tests.dashboards.rows import made_run, write
from tests.support.site import Site


@pytest.fixture
def site(tmp_path):
    write(tmp_path / "runs", [made_run(), made_run()])
    return Site(tmp_path, {}, dashboards={"store": "runs"})


@pytest.fixture
def day(site):
    return next(site.folder.glob("runs/runs/*.jsonl"))


def shown(site):
    answer = site.read("/apps/billing/panels/outcomes", "ops")
    return sum(row["runs"] for row in answer["rows"]), answer["warnings"]


def line(**changed):
    return json.dumps(made_run().run | changed, default=str).encode()


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


@pytest.mark.parametrize(
    "damage",
    [
        b'{"run_id": "torn',
        b"\x00\xff\xfe binary",
        b'{"nested": {"torn": 1}',
        b'{"app": "\xff"}',
        line(format_version=2),
        line(outcome="great"),
        line(tool_calls="many"),
        line(started_at=None),
    ],
    ids=range(8),
)
def test_a_damaged_line_is_named_and_the_others_show(site, day, damage):
    append(day, damage + b"\n" + line() + b"\n")
    runs, [warning] = shown(site)
    assert runs == 3
    assert f"{day.name}: left out 1 line" in warning


def test_an_unreadable_file_is_named_and_the_others_show(site, day):
    day.with_name("gone.jsonl").symlink_to("nowhere")
    runs, [warning] = shown(site)
    assert runs == 2
    assert "runs/gone.jsonl cannot be read" in warning


def test_a_line_counts_once_it_is_whole(site, day):
    whole = line()
    append(day, whole[:50])
    assert shown(site) == (2, [])
    append(day, whole[50:])
    assert shown(site) == (3, [])


def test_a_file_saved_on_windows_with_an_offset_and_a_new_column(site, day):
    lines = [line(later_column=1), line(ended_at="2030-01-01T09:00:00+09:00")]
    day.with_name("Java.JSONL").write_bytes(b"\r\n".join(lines))
    assert shown(site) == (4, [])
    ends = {run["endedAt"] for run in site.read("/apps/billing/runs", "ops")["runs"]}
    assert "2030-01-01T00:00:00Z" in ends


def test_editing_or_deleting_a_file_takes_its_rows_away(site, day):
    assert shown(site) == (2, [])
    day.write_bytes(line() + b"\n")
    assert shown(site) == (1, [])
    shutil.rmtree(day.parent)
    assert shown(site) == (0, [])


def test_a_damaged_index_is_passed_over(site, tmp_path_factory):
    assert shown(site) == (2, [])
    copy = shutil.copytree(site.folder, tmp_path_factory.mktemp("copy") / "site")
    [index] = copy.glob("runs/.index/*.duckdb")
    index.write_bytes(b"not a database" * 1000)
    assert shown(Site(copy)) == (2, [])


def test_among_many_small_files_each_damaged_one_is_named(site, day):
    for number in range(200):
        damage = [line(outcome="great"), b"{}"] if number in (7, 150) else []
        day.with_name(f"part-{number}.jsonl").write_bytes(b"\n".join([line(), *damage]))
    shutil.copy(day, day.with_name("copy.jsonl"))
    runs, warnings = shown(site)
    assert runs == 202
    assert [warning.partition(" line")[0] for warning in warnings] == [
        "runs/part-150.jsonl: left out 2",
        "runs/part-7.jsonl: left out 2",
    ]


def test_a_missing_folder_is_named(tmp_path):
    runs, [warning] = shown(Site(tmp_path, {}, dashboards={"store": "typo"}))
    assert runs == 0
    assert "no folder typo" in warning


def test_text_from_a_careless_recorder_is_not_shown(site, day):
    said = "Priya said hello"
    fields = ("repeated_tool", "agent_path", "error_code", "failure_class", "user_hash", "trace_id")
    append(day, line(max_repeat=3, **dict.fromkeys(fields, said)))
    assert shown(site) == (3, [])
    for path in ("runs", "panels/outcomes"):
        assert "Priya" not in site.get(f"/apps/billing/{path}", "ops").text


def test_duckdb_downloads_nothing(site):
    setting = "SELECT current_setting('autoinstall_known_extensions')"
    assert Index.of(site.folder / "runs").cursor().execute(setting).fetchone() == (False,)
