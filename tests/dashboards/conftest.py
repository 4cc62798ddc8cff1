import pytest

from tests.dashboards.rows import DATASET, run_tables
from tests.support.site import Site


@pytest.fixture
def bigquery(monkeypatch):
    with run_tables(monkeypatch) as server:
        yield server


@pytest.fixture(params=["folder", "bigquery"])
def store(request, tmp_path):
    if request.param == "folder":
        return str(tmp_path / "runs")
    request.getfixturevalue("bigquery")
    return DATASET


@pytest.fixture
def site(store, tmp_path):
    return Site(tmp_path, {}, dashboards={"store": store})
