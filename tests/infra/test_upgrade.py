"""Today's program, given a release's own stack file, keeps what that release made.

`resources.json` has the released plan's resources that hold data, or whose identity others hold:
accounts, backends, the address and its certificate.
"""

import json
from pathlib import Path

import pytest
import yaml

from tests.infra.planning import Plan

RELEASES = sorted(
    path.parent for path in Path(__file__).parents[1].glob("released/*/resources.json")
)


def changes(released, plan):
    """What Pulumi would replace or alter. It knows a resource by its name and its types."""
    inputs = {(resource["type"], resource["name"]): resource["inputs"] for resource in plan.all}
    today = {u.split("::", 2)[2]: inputs.get((r.type, r.name)) for u, r in plan.requests.items()}
    for urn, before in released.items():
        after = today.get(urn) or {}
        in_place = {"filter"} if after else set()  # of a log view or a sink
        for key in (before.keys() | after.keys()) - in_place:
            same = _only_adds_columns if key == "schema" and after else lambda a, b: a == b
            if not same(before.get(key), after.get(key)):
                yield urn, key


def _only_adds_columns(before, after):
    """BigQuery makes any other change of a schema by dropping the table."""
    old, new = (
        [(column["name"], column["type"], column["mode"]) for column in json.loads(schema)]
        for schema in (before, after)
    )
    return new[: len(old)] == old and all(mode != "REQUIRED" for *_, mode in new[len(old) :])


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_an_upgrade_replaces_nothing_that_holds_data(release, tmp_path):
    stack = yaml.safe_load((release / "Pulumi.example.yaml").read_text())
    stack["config"]["adk-inspect:configFile"] = str(release / "example.toml")
    (path := tmp_path / "Pulumi.released.yaml").write_text(yaml.safe_dump(stack))
    plan, released = Plan().run(path), json.loads((release / "resources.json").read_text())
    assert list(changes(released, plan)) == []

    # The control: a release whose table had another name, or one more column, would be noticed.
    urn, table = next(item for item in released.items() if item[0].endswith("Table::runs"))
    extra = {"name": "gone", "type": "STRING", "mode": "NULLABLE"}
    wider = table | {"schema": json.dumps([*json.loads(table["schema"]), extra])}
    assert list(changes({urn: wider}, plan)) == [(urn, "schema")]
    assert list(changes({f"{urn}_old": table}, plan))
