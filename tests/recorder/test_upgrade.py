"""The stack is upgraded first, so its tables must take the rows of older agents."""

from pathlib import Path

from adk_inspect.outbound.google_apis import bigquery_client
from adk_inspect.runs.schema import LOSSES, RUNS, STEPS
from tests.dashboards.rows import DATASET, run_tables
from tests.recorder.scenarios import stored
from tests.support.site import Site

RELEASED = Path(__file__).parents[1] / "released/0691653/runs"


def ops(tmp_path, path):
    site = Site(tmp_path, {}, dashboards={"store": DATASET})
    return site.read(f"/apps/billing/{path}since=2020-01-01&until=2100-01-01", "ops", None)


def test_new_tables_take_the_released_recorders_rows_as_unjudged(tmp_path, monkeypatch):
    with run_tables(monkeypatch):
        client = bigquery_client("my-project")
        for table in ("steps", "runs", "losses"):
            assert (
                client.insert_rows_json(f"my-project.runs.{table}", stored(RELEASED, table)) == []
            )
        runs = ops(tmp_path, "runs?")["runs"]
        assert runs
        assert {run["findings"] for run in runs} == {None}


def test_only_optional_columns_follow_the_released_ones():
    for table in (RUNS, STEPS, LOSSES):
        [released, *_] = stored(RELEASED, table.name)
        assert [column.name for column in table.columns] == [*released]
        assert not any(column.required for column in table.additions)
