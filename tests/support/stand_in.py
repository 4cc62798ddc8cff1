"""What the stand-ins for JSON APIs share: a loopback server, a log of requests, and faults."""

import json

from werkzeug import Request, Response

from tests.support.servers import serving


def as_json(data, status=200, headers=None):
    return Response(json.dumps(data), status, headers, mimetype="application/json")


def google_error(status, name):
    return as_json({"error": {"code": status, "message": name, "status": name}}, status)


class StandIn:
    """Subclasses write `answer(request)`. `fault(request)` may return an answer in its place."""

    def __init__(self):
        self.requests, self.fault = [], None

    def __enter__(self):
        self._serving = serving(Request.application(lambda request: self._handle(request)))
        self.origin = self._serving.__enter__()
        self.address = self.origin.removeprefix("http://")
        return self

    def __exit__(self, *error):
        self._serving.__exit__(*error)

    def _handle(self, request):
        request.get_data()
        self.requests.append(request)
        return (self.fault and self.fault(request)) or self.answer(request)
