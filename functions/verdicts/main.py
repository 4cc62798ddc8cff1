"""The `verdicts` function."""

from werkzeug import Request, Response

from adk_inspect.endpoints.verdicts import FUNCTION
from adk_inspect.pipeline.deployed import deploy

_pipeline = deploy(FUNCTION)


def main(request: Request) -> Response:
    return _pipeline(request)
