"""The `traces` function."""

from werkzeug import Request, Response

from adk_inspect.endpoints.deployed import deploy
from adk_inspect.endpoints.traces import FUNCTION

_pipeline = deploy(FUNCTION)


def main(request: Request) -> Response:
    return _pipeline(request)
