import pytest

from infra.settings import FOLDER
from tests.infra.planning import Plan, write_stack


@pytest.fixture(scope="session")
def example():
    return Plan().run(FOLDER / "Pulumi.example.yaml")


@pytest.fixture
def planned(tmp_path):
    return lambda config=(), stack=(): Plan().run(write_stack(tmp_path, config, stack))
