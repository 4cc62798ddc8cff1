"""A stand-in for Cloud Logging, which has no emulator. It speaks gRPC to the real client."""

import json
import operator
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import grpc
from google.cloud.logging_v2 import types
from google.protobuf.json_format import MessageToDict

_TERM = re.compile(r'([\w.]+(?:"[\w.]+")?)(>=|<=|=|<|>|:)("(?:[^"\\]|\\.)*")')
_ANY = re.compile(rf"({_TERM.pattern}|\({_TERM.pattern}( OR {_TERM.pattern})*\))(?: AND |$)")
_START = "start"
_COMPARE = {
    "=": operator.eq,
    ":": operator.contains,
    ">=": operator.ge,
    "<=": operator.le,
    "<": operator.lt,
    ">": operator.gt,
}


class LoggingServer:
    """Set `fail` to a gRPC status code, or `delay` to seconds, to make it misbehave.

    The next `empty_pages` lists get only a token, as from a search that is still going on.
    """

    def __init__(self):
        self.entries, self.list_requests, self._searches = [], [], set()
        self._as_maps = {}
        self.fail, self.delay, self.empty_pages, self._port = None, 0, 0, 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        def method(handler, request, response):
            return grpc.unary_unary_rpc_method_handler(
                handler, request.deserialize, response.serialize
            )

        methods = {
            "WriteLogEntries": method(
                self._write, types.WriteLogEntriesRequest, types.WriteLogEntriesResponse
            ),
            "ListLogEntries": method(
                self._list, types.ListLogEntriesRequest, types.ListLogEntriesResponse
            ),
        }
        service = grpc.method_handlers_generic_handler(
            "google.logging.v2.LoggingServiceV2", methods
        )
        self._server = grpc.server(ThreadPoolExecutor(64), [service])
        self._port = self._server.add_insecure_port(f"127.0.0.1:{self._port}")
        self.address = f"127.0.0.1:{self._port}"
        self._server.start()

    def stop(self):
        self._server.stop(0).wait()

    @property
    def records(self):
        own = (entry for entry in self.entries if not entry.log_name.endswith("-digests"))
        return [MessageToDict(types.LogEntry.pb(entry).json_payload) for entry in own]

    def _misbehave(self, context):
        time.sleep(self.delay)
        if self.fail:
            context.abort(self.fail, "refused by the test")

    def _write(self, request, context):
        self._misbehave(context)
        self.entries += request.entries
        return types.WriteLogEntriesResponse()

    def _list(self, request, context):
        self._misbehave(context)
        self.list_requests.append(request)
        search = (tuple(request.resource_names), request.filter, request.order_by)
        if not (
            1 <= len(request.resource_names) <= 100
            and len(request.filter) <= 20_000
            and not _ANY.sub("", request.filter)
            and request.order_by in ("", "timestamp asc", "timestamp desc")
            and 0 <= request.page_size <= 1000
            and (not request.page_token or search in self._searches)
        ):
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "not a request that the service takes")
        self._searches.add(search)  # a token is good only with the parameters that it came from
        if self.empty_pages:
            self.empty_pages -= 1
            return types.ListLogEntriesResponse(next_page_token=request.page_token or _START)
        groups = [_TERM.findall(group[1]) for group in _ANY.finditer(request.filter)]
        known = self._as_maps
        maps = self._as_maps = {
            id(entry): known.get(id(entry)) or (entry, MessageToDict(types.LogEntry.pb(entry)))
            for entry in [*self.entries]
        }
        found = [
            entry
            for entry, fields in maps.values()
            if all(any(_holds(entry, fields, *term) for term in terms) for terms in groups)
        ]
        found.sort(
            key=lambda entry: (entry.timestamp, entry.insert_id),
            reverse=request.order_by.endswith("desc"),
        )
        # A token is the id of the last entry given, so new ones do not shift pages.
        if request.page_token not in ("", _START):
            found = found[[entry.insert_id for entry in found].index(request.page_token) + 1 :]
        page = found[: request.page_size or 50]
        token = page[-1].insert_id if len(found) > len(page) else ""
        return types.ListLogEntriesResponse(entries=page, next_page_token=token)


def _holds(entry, value, path, comparison, quoted):
    wanted = json.loads(quoted)
    if path == "timestamp":
        return _COMPARE[comparison](entry.timestamp, datetime.fromisoformat(wanted))
    for step in re.findall(r'"[^"]+"|\w+', path):
        value = value.get(step.strip('"')) if isinstance(value, dict) else None
    values = value if isinstance(value, list) else [value]  # any of a repeated field may match
    return any(
        isinstance(each, str) and _COMPARE[comparison](each.lower(), wanted.lower())
        for each in values
    )
