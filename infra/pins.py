"""A bundle's requirements, from what uv found that each library needs on the deployed runtime.

`make pins` runs this module, which writes pins.json.
"""

import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from adk_inspect.common.problems import SetupError

PYTHON = "3.13"
RUNTIME = f"python{PYTHON.replace('.', '')}"
PINS = Path(__file__).resolve().with_name("pins.json")
CONSTRAINTS = PINS.parent.parent / "constraints.txt"
_FRAMEWORK = "functions-framework"
# All that a function may import from outside the standard library.
_PROVIDERS = {
    "cachetools": "cachetools",
    "cryptography": "cryptography",
    "google.api_core": "google-api-core",
    "google.auth": "google-auth",
    "google.auth.transport.requests": "google-auth[requests]",
    "google.cloud.bigquery": "google-cloud-bigquery",
    "google.cloud.firestore_v1": "google-cloud-firestore",
    "google.cloud.logging_v2": "google-cloud-logging",
    "google.cloud.sql": "cloud-sql-python-connector",
    "google.cloud.storage": "google-cloud-storage",
    "google.cloud.trace_v1": "google-cloud-trace",
    "google.oauth2": "google-auth",
    "google.protobuf": "protobuf",
    "grpc": "grpcio",
    "mimesis": "mimesis",
    "orjson": "orjson",
    "psycopg": "psycopg[binary]",
    "pydantic": "pydantic",
    "pydantic_core": "pydantic-core",
    "pymysql": "pymysql",
    "re2": "google-re2",
    "requests": "requests",
    "urllib3": "urllib3",
    "werkzeug": "werkzeug",
    "wordfreq": "wordfreq",
}


def _provider(module: str) -> str:
    packages = [name for name in _PROVIDERS if f"{module}.".startswith(f"{name}.")]
    if not packages:
        raise SetupError(
            f"A function would import {module}. List it in infra/pins.py,"
            " or make its import optional in infra/contents.py."
        )
    return _PROVIDERS[max(packages, key=len)]


def requirements(imports: Iterable[str]) -> str:
    """The text of requirements.txt."""
    pins, wanted = json.loads(PINS.read_bytes()), {_FRAMEWORK, *map(_provider, imports)}
    if unpinned := wanted - pins.keys():
        raise SetupError(f"A bundle needs {min(unpinned)}, which pins.json lacks. Run `make pins`.")
    return "".join(sorted({f"{pin}\n" for library in wanted for pin in pins[library].split()}))


def _resolved(library: str) -> str:
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--quiet", "--no-annotate"]
    command += ["--no-header", "--constraints", str(CONSTRAINTS), "--python-version", PYTHON]
    command += ["--python-platform", "x86_64-manylinux_2_28"]
    return " ".join(subprocess.check_output(command, input=library, text=True).split())  # noqa: S603


if __name__ == "__main__":
    found = {name: _resolved(name) for name in sorted({_FRAMEWORK, *_PROVIDERS.values()})}
    PINS.write_text(json.dumps(found, indent=1) + "\n", encoding="utf-8")
