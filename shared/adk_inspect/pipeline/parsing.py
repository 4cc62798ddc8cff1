"""From an HTTP request to a route and its checked input."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

from pydantic import ValidationError
from werkzeug import Request

from adk_inspect.access.decision import Note, valid_ids
from adk_inspect.common.ids import check_id
from adk_inspect.common.problems import (
    BadInput,
    Forbidden,
    NotFound,
    TooLarge,
    WrongMethod,
    describe,
)
from adk_inspect.pipeline.inputs import AppInput, Input
from adk_inspect.pipeline.route import Function, Route

MAX_BODY_BYTES = 16 * 1024
MAX_URL_BYTES = 8 * 1024
_SEE_API = "Correct it and send it again; /inspect/v1/openapi.json describes every route."


def _pattern(path: str) -> re.Pattern[str]:
    """`{name}` is one segment, and `{name*}` the rest of the path."""
    pattern = re.sub(r"\\{(\w+)\\\*\\}", r"(?P<\1>.+)", re.escape(path))
    return re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^/]+)", pattern))


class Router:
    def __init__(self, functions: Iterable[Function]) -> None:
        self._routes = [(_pattern(r.path), f, r) for f in functions for r in f.routes]

    def match(self, request: Request) -> tuple[Function, Route[Any], dict[str, str]]:
        # Split as sent: servers decode %2F, which would move an id's tail into the next segment.
        target = request.environ.get("RAW_URI") or request.environ["REQUEST_URI"]
        path = target.partition("?")[0]
        methods = []
        for pattern, function, route in self._routes:
            if found := pattern.fullmatch(path):
                if route.method == request.method:
                    return function, route, found.groupdict()
                methods.append(route.method)
        if methods:
            raise WrongMethod(
                "method_not_allowed",
                "This route does not take that method.",
                f"Use {' or '.join(methods)}.",
                {"Allow": ", ".join(methods)},
            )
        raise NotFound("route_not_found", "There is no such route here.", _SEE_API)


def _bad(cause: str) -> BadInput:
    return BadInput("bad_input", f"The request is not valid: {cause}.", _SEE_API)


def _decode(name: str, sent: str) -> str:
    try:
        return unquote_to_bytes(sent.encode("latin-1")).decode()
    except UnicodeError:
        raise _bad(f"{name}: must be percent-encoded UTF-8") from None


def named_in_path(segments: dict[str, str]) -> dict[str, str]:
    """The app, user and session as far as they are valid, for the record of an early refusal."""
    decoded = {}
    for name, sent in segments.items():
        with suppress(BadInput):
            decoded[name] = _decode(name, sent)
    return valid_ids(decoded)


def parse_input(request: Request, route: Route[Any], segments: dict[str, str], note: Note) -> Input:
    if len(request.query_string) > MAX_URL_BYTES:
        raise _bad(f"the query is longer than {MAX_URL_BYTES} bytes")
    values: dict[str, Any] = {name: _decode(name, sent) for name, sent in segments.items()}
    body = _body(request)
    if "session" in route.input.model_fields and issubclass(route.input, AppInput):
        # A body can name the customer, even a bad one.
        note(valid_ids(body | values))
    for name, value in [*request.args.items(multi=True), *body.items()] if route.permission else ():
        if name in values:
            raise _bad(f"{name[:60]}: is given twice")
        values[name] = value
    try:
        parsed: Input = route.input.model_validate(values)
    except ValidationError as error:
        raise _bad(describe(error, unknown="is not a parameter of this route")) from None
    return parsed


def _body(request: Request) -> dict[str, Any]:
    if request.method != "POST":
        return {}
    content = request.stream.read(MAX_BODY_BYTES + 1)
    if len(content) > MAX_BODY_BYTES:
        cause = f"The body is longer than {MAX_BODY_BYTES} bytes."
        raise TooLarge("body_too_large", cause, "Shorten it.")
    try:
        body = json.loads(content or b"{}")
        json.dumps(body, ensure_ascii=False).encode()  # half a surrogate pair is not text
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise _bad("the body must be a JSON object")
    return body


def id_header(request: Request, name: str) -> str | None:
    try:
        value = request.headers.get(name, "").encode("latin-1").decode().strip()
        return check_id(value) if value else None
    except UnicodeError:
        raise _bad(f"{name}: must be UTF-8") from None
    except ValueError as error:
        raise _bad(f"{name}: {error}") from None


def refuse_cross_site(request: Request) -> None:
    """A browser sends the sign-in cookie with any page's request. Only our own pages may ask."""
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if site is not None:
        foreign = site not in ("same-origin", "none")
    else:
        foreign = origin is not None and urlsplit(origin.replace("[", "")).netloc != request.host
    if foreign:
        raise Forbidden(
            "cross_site", "The request came from another site's page.", "Use this site's own pages."
        )
