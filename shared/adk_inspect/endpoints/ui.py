"""The `ui` function: the pages, and the two routes that describe the caller and the API."""

import hashlib
import json
from functools import cache
from pathlib import Path

from werkzeug import Response

from adk_inspect.common.problems import NotFound, Unavailable
from adk_inspect.common.roles import HOLDERS, Role
from adk_inspect.endpoints import all_functions
from adk_inspect.pipeline.inputs import Input
from adk_inspect.pipeline.openapi import openapi_document
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import BASE, Function, Route
from adk_inspect.views.me import AppView, MeView

READY_MADE_OPENAPI = Path(__file__).with_name("openapi.json")
_FILES = Path(__file__).parent.parent / "ui"
_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
# Nothing inline, nothing from another host, and no string ever becomes markup.
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'; trusted-types 'none'"
)


class FileInput(Input):
    file: str = "index.html"


def serve_file(_: Permit, asked: FileInput) -> Response:
    # Looked up among the files that exist, so what was asked for never becomes a path.
    files = {p.relative_to(_FILES).as_posix(): p for p in _FILES.rglob("*") if p.suffix in _TYPES}
    if asked.file not in files:
        raise NotFound("route_not_found", "There is no such file.", "Reload the page.")
    path = files[asked.file]
    headers = {"Content-Security-Policy": _PAGE_POLICY, "Cache-Control": "private, no-cache"}
    response = Response(path.read_bytes(), mimetype=_TYPES[path.suffix], headers=headers)
    response.set_etag(hashlib.sha256(response.data).hexdigest()[:32])
    return response


def describe_caller(permit: Permit, _: Input) -> MeView:
    roles, unsure = [], False
    for role in Role:
        try:
            if permit.holds(role):
                roles.append(role)
        except Unavailable:
            unsure = True
    config = permit.config
    return MeView(
        email=permit.caller,
        roles=roles,
        roles_for={name: [*dict.fromkeys(held.roles)] for name, held in HOLDERS.items()},
        permissions=[p for p, holders in HOLDERS.items() if set(holders.roles) & set(roles)],
        apps=[
            AppView(name=name, artifacts=bool(app.artifacts), traces=bool(app.traces))
            for name, app in config.apps.items()
            if roles
        ],
        dashboards=bool(config.dashboards),
        break_glass=bool(config.break_glass),
        unavailable=["groups"] if unsure else [],
        local=permit.local(),
    )


@cache
def _document() -> str:
    """A deployed bundle carries it ready-made, and none of the other functions' code."""
    if READY_MADE_OPENAPI.exists():
        return READY_MADE_OPENAPI.read_text(encoding="utf-8")
    return json.dumps(openapi_document(all_functions()))


FUNCTION = Function(
    "ui",
    (
        Route(
            name="me",
            summary="Who is signed in, their roles, and what is configured",
            path=BASE + "/me",
            permission=None,
            input=Input,
            output=MeView,
            handler=describe_caller,
        ),
        Route(
            name="openapi",
            summary="This document",
            path=BASE + "/openapi.json",
            permission=None,
            input=Input,
            output=None,
            handler=lambda _permit, _asked: Response(_document(), mimetype="application/json"),
        ),
        *(
            Route(
                name="page",
                summary="The support UI",
                path=path,
                permission=None,
                input=FileInput,
                output=None,
                handler=serve_file,
            )
            for path in ("/", "/ui/{file*}")
        ),
    ),
)
