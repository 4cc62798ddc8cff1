"""A bundle's requirements: all that its imports need on the deployed runtime, pinned."""

from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from adk_inspect.common.problems import SetupError

PYTHON = "3.13"
RUNTIME = f"python{PYTHON.replace('.', '')}"
CONSTRAINTS = Path(__file__).resolve().parent.parent / "constraints.txt"
# Markers are judged for Cloud Run, whichever machine makes the bundle.
_CLOUD_RUN = {
    "implementation_name": "cpython",
    "implementation_version": f"{PYTHON}.0",
    "os_name": "posix",
    "platform_machine": "x86_64",
    "platform_python_implementation": "CPython",
    "platform_system": "Linux",
    "python_full_version": f"{PYTHON}.0",
    "python_version": PYTHON,
    "sys_platform": "linux",
}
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
_REMEDY = 'Run: pip install -c constraints.txt -e ".[infra]"'


def _applies(requirement: Requirement, extra: str = "") -> bool:
    return not requirement.marker or requirement.marker.evaluate({**_CLOUD_RUN, "extra": extra})


@cache
def _pinned() -> dict[str, str]:
    lines = CONSTRAINTS.read_text(encoding="utf-8").splitlines()
    pins = [Requirement(text) for line in lines if (text := line.partition("#")[0].strip())]
    return {
        canonicalize_name(pin.name): next(iter(pin.specifier)).version
        for pin in pins
        if _applies(pin)
    }


@cache
def _dependencies(name: str) -> list[Requirement]:
    """They are read from the installed copy, so that copy must be the pinned one."""
    if name not in _pinned():
        raise SetupError(f"A bundle needs {name}, which constraints.txt lacks. Run `make pins`.")
    try:
        installed = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        raise SetupError(f"A bundle needs {name}, which is not installed. {_REMEDY}") from None
    if installed.version != _pinned()[name]:
        raise SetupError(f"{name} {installed.version} is not the pinned version. {_REMEDY}")
    return [Requirement(line) for line in installed.requires or ()]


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
    waiting = [Requirement(name) for name in ("functions-framework", *map(_provider, imports))]
    seen: set[tuple[str, str]] = set()
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        for extra in ("", *wanted.extras):
            if (name, extra) not in seen:
                seen.add((name, extra))
                waiting += [found for found in _dependencies(name) if _applies(found, extra)]
    return "".join(f"{name}=={_pinned()[name]}\n" for name in sorted({name for name, _ in seen}))
