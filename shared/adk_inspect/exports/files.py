"""An evaluation set as a folder that `adk eval` runs, with no change to the agent."""

import io
import json
import zipfile
from dataclasses import asdict

from werkzeug import Response

from adk_inspect.ledger.rules import Rules
from adk_inspect.views.eval_set import EvalSetView

_METRICS = ("no_problems", "expected_writes")
_LOADER = """\
# Keep this folder beside the agent's own, and run this where both are:
#   {command}

from pathlib import Path

from adk_inspect.evals import recorded_app

HERE = Path(__file__).resolve().parent
app = recorded_app(HERE.parent / {agent!r}, HERE / {cases!r})
"""


def zipped(cases: EvalSetView, app: str, rules: Rules) -> Response:
    folder, name = cases.eval_set_id, "cases.evalset.json"
    command = f"adk eval {folder} {folder}/{name}"
    criterion = {"threshold": 1.0, "rules": asdict(rules)}
    config = {
        "criteria": dict.fromkeys(_METRICS, criterion),
        "custom_metrics": {
            m: {"code_config": {"name": f"adk_inspect.evals.{m}"}} for m in _METRICS
        },
    }
    files = {
        "__init__.py": _LOADER.format(command=command, agent=app, cases=name),
        name: cases.model_dump_json(indent=2),
        "test_config.json": json.dumps(config, indent=2),
    }
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(f"{folder}/{path}", text)
    headers = {"Content-Disposition": f"attachment; filename={folder}.zip", "X-Run-With": command}
    return Response(content.getvalue(), mimetype="application/zip", headers=headers)
