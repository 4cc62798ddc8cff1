"""Which of the package's files a function can use, found by following its import statements."""

import ast
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from adk_inspect.common.problems import SetupError
from adk_inspect.config import Config
from adk_inspect.config.addresses import scheme
from adk_inspect.config.stores import session_store_kind, sql_server
from adk_inspect.conversations.sessions import SESSIONS
from adk_inspect.endpoints import all_functions
from infra.table import TABLE

ROOT = Path(__file__).resolve().parent.parent
_SOURCE = ROOT / "shared"
_PACKAGE = "adk_inspect"

# An import inside a Python function is followed like any other, except for those listed below.
# These need a backend of the function's, by its code, whose location starts like the pattern.
_ADAPTERS = {
    "access.break_glass.firestore": ("grant_store", "firestore:"),
    "access.tickets.contract": ("ticket_system", "https:"),
    "access.tickets.bucket": ("ticket_system", "gs:"),
    "access.tickets.file": ("ticket_system", "gs:"),
    "access.tickets.jira": ("ticket_system", "jira:"),
    "access.tickets.zendesk": ("ticket_system", "zendesk:"),
    "audit.cloud": ("audit|audit_search", "logging:"),
    "dashboards.bigquery": ("run_store|verdict_store", "bigquery:"),
    "stores.artifacts.gcs": ("artifact_store", "gs:"),
    "stores.traces.bigquery": ("trace_source", "bigquery:"),
    "stores.traces.cloud_trace": ("trace_source", "cloudtrace:"),
    "stores.traces.logs": ("trace_logs", "projects/"),
    "stores.traces.objects": ("trace_objects", "gs:"),
}
_NEVER_DEPLOYED = (
    "access.break_glass.sqlite",
    "audit.file",
    "dashboards.folder",
    "stores.artifacts.files",
    "stores.traces.sqlite",
)
# Helpers import these when called. Only a function that opens such a backend calls one.
_CALLERS_BRING = ("google.cloud.bigquery", "grpc")


def _opened(name: str, config: Config) -> list[tuple[str, str]]:
    """The code and the location of each backend that the function opens."""
    backends = {function.name: function.backends for function in all_functions()}
    schedule = TABLE[name].schedule
    return [
        (backend.code, where)
        for backend in ([schedule.reads] if schedule else backends[name])
        for app in (None, *config.apps.values())
        if (where := backend.where(config, app))
    ]


def _imported_by_name(name: str, config: Config) -> Iterator[str]:
    """The readers of session stores, which no import statement shows."""
    for code, where in _opened(name, config):
        if code == SESSIONS.code:
            yield session_store_kind(where).module
            if (server := sql_server(where)) and server.cloud_sql_instance:
                yield f"{_PACKAGE}.stores.sessions.cloud_sql"


def _left_out(name: str, config: Config) -> set[str]:
    opened = _opened(name, config)
    unused = [
        module
        for module, (wanted, pattern) in _ADAPTERS.items()
        if not any(
            re.fullmatch(wanted, code) and re.match(pattern, where) for code, where in opened
        )
    ]
    own = {f"{_PACKAGE}.{module}" for module in (*unused, *_NEVER_DEPLOYED)}
    return own | {*_CALLERS_BRING, *([] if config.redaction.patterns else ["re2"])}


def _statements(node: ast.AST, deferred: bool) -> Iterator[tuple[str, bool]]:
    match node:
        case ast.Import(names=names):
            yield from ((alias.name, deferred) for alias in names)
        case ast.ImportFrom(module=module, names=names):
            yield from ((f"{module}.{alias.name}", deferred) for alias in names)
        case ast.Call(func=ast.Name(id="find_spec"), args=[ast.Constant(value=str(name))]):
            yield name, deferred  # a package whose data is read without importing it
        case ast.If(test=ast.Name(id="TYPE_CHECKING")) | ast.expr():
            pass
        case _:
            inside = deferred or isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            for child in ast.iter_child_nodes(node):
                yield from _statements(child, inside)


@cache
def _imports(path: Path) -> list[tuple[str, bool]]:
    """Each dotted name that a file imports, and whether that waits for a call."""
    return list(_statements(ast.parse(path.read_bytes()), deferred=False))


def _prefixes(name: str) -> list[str]:
    steps = name.split(".")
    return [".".join(steps[:count]) for count in range(1, len(steps) + 1)]


def _modules(name: str) -> Iterator[Path]:
    """The files that importing `name` runs."""
    for prefix in _prefixes(name):
        base = _SOURCE.joinpath(*prefix.split("."))
        # Listed, because a disk that ignores letter case would take the class Route for route.py.
        if f"{base.name}.py" in _listing(base.parent):
            yield base.with_suffix(".py")
        elif base.name in _listing(base.parent):
            yield base / "__init__.py"


@cache
def _listing(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("*")}


def _data(folder: Path) -> Iterator[Path]:
    """A package's files that are no code: tables of languages, SQL and pages."""
    for child in folder.iterdir():
        is_code = child.name == "__pycache__" or "__init__.py" in _listing(child)
        for path in () if is_code else (child, *child.rglob("*")):
            if path.is_file() and not re.match(r"[.#]|.*(~|\.py)$", path.name):
                yield path


def contents(name: str, config: Config) -> tuple[dict[str, Path], set[str]]:
    """The function's files by their names in its zip, and what they import from libraries."""
    left_out, main = _left_out(name, config), ROOT / "functions" / name / "main.py"
    waiting, found, libraries = [main], set(), set()
    waiting += [path for module in _imported_by_name(name, config) for path in _modules(module)]
    while waiting:
        if (path := waiting.pop()) in found:
            continue
        found.add(path)
        for imported, deferred in _imports(path):
            top = imported.partition(".")[0]
            if top in sys.stdlib_module_names or (deferred and left_out & {*_prefixes(imported)}):
                continue
            if f"{_PACKAGE}.local" in _prefixes(imported):
                raise SetupError(f"{path} imports {imported}, which must never be deployed.")
            if top == _PACKAGE:
                waiting += _modules(imported)
            else:
                libraries.add(imported)
    if any(scheme(where) == "bigquery" for _, where in _opened(name, config)):
        libraries.add("google.cloud.bigquery")
    found.remove(main)
    packages = {path.parent for path in found}
    if name != "ui":  # the top package's only data is the pages
        packages.remove(_SOURCE / _PACKAGE)
    found.update(path for folder in packages for path in _data(folder))
    files = {path.relative_to(_SOURCE).as_posix(): path for path in found}
    return {"main.py": main, **files}, libraries
