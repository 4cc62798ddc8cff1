"""Firestore reads on bare protobuf messages.

The client's document snapshots cost about three times as much as the query itself.
"""

import os
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from google.api_core.gapic_v1.routing_header import to_grpc_metadata
from google.cloud.firestore_v1.services.firestore.transports import FirestoreGrpcTransport
from google.cloud.firestore_v1.types import document, firestore

from adk_inspect.config.addresses import FirestoreDatabase
from adk_inspect.outbound.google_apis import grpc_transport
from adk_inspect.outbound.retry import again_if_reset, is_reset

_SPARE, _MOST_CHOICES = 16, 30
_MOST_HELD_BYTES = 8 * 2**20  # the rest of a larger group is fetched again, one by one
Value = document.Value.pb()
_RunQuery, _RunQueryResponse = firestore.RunQueryRequest.pb(), firestore.RunQueryResponse.pb()
_BatchGet = firestore.BatchGetDocumentsRequest.pb()
_BatchGetResponse = firestore.BatchGetDocumentsResponse.pb()


class Database:
    def __init__(self, url: str, timeout: float) -> None:
        address = FirestoreDatabase.at(url)
        self.name = f"projects/{address.project}/databases/{address.name}"
        self.documents = f"{self.name}/documents"
        self.root = address.root
        self.timeout = timeout
        self._emulator = os.environ.get("FIRESTORE_EMULATOR_HOST")
        self._headers = [("google-cloud-resource-prefix", self.name)]
        if self._emulator:
            self._headers.append(("authorization", "Bearer owner"))

    def headers(self, **route: str) -> list[tuple[str, str]]:
        """Google routes a call by these fields of its request, which its client also sends."""
        return [*self._headers, to_grpc_metadata(route)]

    @cached_property
    def transport(self) -> Any:
        return grpc_transport(FirestoreGrpcTransport, self._emulator)

    def _name(self, path: str) -> str:
        return f"{self.documents}/{path}" if path else self.documents

    def _stream(
        self, method: str, request: Any, response: Any, **route: str
    ) -> Generator[Any, None, None]:
        call = self.transport.grpc_channel.unary_stream(
            f"/google.firestore.v1.Firestore/{method}",
            type(request).SerializeToString,
            response.FromString,
        )(request, timeout=self.timeout, metadata=self.headers(**route))
        try:
            yield from call
        finally:
            call.cancel()

    def get(self, *paths: str) -> list[Any]:
        """The fields of each document, in order; None for one that does not exist."""
        return [found and found.fields for found in self.get_documents(*paths)]

    def get_documents(self, *paths: str) -> list[Any]:
        names = [self._name(path) for path in paths]
        request = _BatchGet(database=self.name, documents=names)
        answers = again_if_reset(
            lambda: list(
                self._stream("BatchGetDocuments", request, _BatchGetResponse, database=self.name)
            )
        )
        found = {answer.found.name: answer.found for answer in answers}
        return [found.get(name) for name in names]

    def query(self, parent: str, query: Mapping[str, Any]) -> list[tuple[str, Any]]:
        """The id and the fields of each document that a StructuredQuery finds under `parent`."""
        documents = again_if_reset(lambda: list(self._documents(parent, query)))
        return [(name, found.fields) for name, found in documents]

    def _documents(
        self, parent: str, query: Mapping[str, Any]
    ) -> Generator[tuple[str, Any], None, None]:
        request = _RunQuery(parent=self._name(parent), structured_query=query)
        for answer in self._stream("RunQuery", request, _RunQueryResponse, parent=request.parent):
            found = answer.document
            if name := found.name:
                yield name.rpartition("/")[2], found

    def sessions_with_ids(self, app: str, ids: Collection[str]) -> Iterator[tuple[list[str], Any]]:
        """The path and the status of each. In both of ADK's layouts, a session holds its own id."""
        remaining = iter(ids)
        while some := [Value(string_value=name) for name in islice(remaining, _MOST_CHOICES)]:
            tests = [("appName", "EQUAL", Value(string_value=app))]
            tests.append(("id", "IN", Value(array_value={"values": some})))
            query = {
                "from_": [{"collection_id": "sessions", "all_descendants": True}],
                "select": {"fields": [{"field_path": "status"}]},
                "where": _all_of(tests),
            }
            for _, found in again_if_reset(partial(self._listed, query)):
                path = found.name.removeprefix(f"{self.documents}/").split("/")
                if path[0] == self.root:
                    yield path, found.fields

    def _listed(self, query: Mapping[str, Any]) -> list[tuple[str, Any]]:
        return list(self._documents("", query))

    def children(self, parent: str, collection: str) -> Generator[str, None, None]:
        """Document ids, with those that only hold subcollections, as ADK's users do."""
        request = firestore.ListDocumentsRequest(
            parent=self._name(parent),
            collection_id=collection,
            show_missing=True,
            mask={"field_paths": ["id"]},
            page_size=300,
        )
        headers = self.headers(parent=request.parent, collection_id=collection)
        read = partial(self.transport.list_documents, timeout=self.timeout, metadata=headers)
        while True:
            page = again_if_reset(partial(read, request))
            yield from (child.name.rpartition("/")[2] for child in page.documents)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def scan(
        self,
        parent: str,
        collection: str,
        field: str,
        *,
        descending: bool,
        expected: int,
        select: tuple[str, ...],
        where: tuple[tuple[str, str, Any], ...] = (),
        start: tuple[Any, ...] = (),
    ) -> Generator[tuple[str, Any], None, None]:
        """Ids and documents by `field`, then id, for as long as the caller goes on.

        `where` holds (field, operator, Value) conditions. `start` is a value to start at, or a
        value and an id to start after. Only the `expected` number is asked for at first.
        """
        direction = "DESCENDING" if descending else "ASCENDING"
        query: dict[str, Any] = {
            "from_": [{"collection_id": collection}],
            "select": {"fields": [{"field_path": path} for path in (field, *select)]},
            "order_by": [
                {"field": {"field_path": path}, "direction": direction}
                for path in (field, "__name__")
            ],
        }
        if where:
            query["where"] = _all_of(where)
        folder, count, was_reset = f"{self._name(parent)}/{collection}", 0, False
        while True:
            if start:
                names = [Value(reference_value=f"{folder}/{name}") for name in start[1:]]
                query["start_at"] = {"values": [start[0], *names], "before": not names}
            limit = expected - count if count < expected else max(_SPARE, count - expected)
            last, wanted = None, count + limit
            try:
                for last in self._documents(parent, query | {"limit": {"value": limit}}):
                    count += 1
                    yield last
                if count < wanted:
                    return
            except Exception as error:
                if was_reset or not is_reset(error):
                    raise
                was_reset = True
            if last:
                start = (last[1].fields[field], last[0])

    def ordered(
        self, *where: str, limit: int, after: tuple[Any, str] | None = None, **query: Any
    ) -> Iterable[tuple[str, Any]]:
        """The ids and fields of the first `limit` documents of a `scan`."""
        found = self.scan(*where, expected=limit, start=after or (), **query)
        return [(name, document.fields) for name, document in islice(found, limit)]

    def regrouped(
        self,
        documents: Iterable[tuple[str, Any]],
        position: Callable[[str, Any], tuple[Any, ...]],
        *,
        descending: bool,
        after: Sequence[Any] | None,
    ) -> Generator[tuple[tuple[Any, ...], Any], None, None]:
        """Positions and fields, in an order that no index has.

        A position starts with the group that `documents` come in, and sorts within that group.
        """
        placed = ((position(name, found), found) for name, found in documents)
        last = tuple(after or ())
        for key, group in groupby(placed, lambda row: row[0][0]):
            if last and key == last[0]:
                group = (r for r in group if (r[0] < last if descending else r[0] > last))
            held: list[tuple[tuple[Any, ...], Any]] = []
            size = 0
            for place, found in group:
                size += found.ByteSize() if held else 0
                held.append((place, found if size < _MOST_HELD_BYTES else found.name))
            held.sort(key=itemgetter(0), reverse=descending)
            for place, found in held:
                if not isinstance(found, str):
                    yield place, found.fields
                elif fields := self.get(found.removeprefix(f"{self.documents}/"))[0]:
                    yield place, fields


def _all_of(tests: Iterable[tuple[str, str, Any]]) -> dict[str, Any]:
    filters = [
        {"field_filter": {"field": {"field_path": path}, "op": op, "value": value}}
        for path, op, value in tests
    ]
    return {"composite_filter": {"op": "AND", "filters": filters}}


def stored_at(document: Any) -> int:
    """When the server first stored a document, in nanoseconds."""
    time = document.create_time
    return int(time.seconds * 10**9 + time.nanos)


def plain(value: Any, in_list: bool = False) -> Any:
    """A Firestore value as JSON-like data, with ADK's wrappers around nested lists undone."""
    kind = value.WhichOneof("value_type")
    if kind == "map_value":
        fields = value.map_value.fields
        if (
            in_list
            and len(fields) == 1
            and (key := next(iter(fields))) in ("_adk_list", "_adk_dict")
        ):
            return plain(fields[key])
        return plain_map(fields)
    if kind == "array_value":
        return [plain(item, in_list=True) for item in value.array_value.values]
    if kind == "timestamp_value":
        return value.timestamp_value.ToJsonString()
    if kind == "geo_point_value":
        point = value.geo_point_value
        return {"latitude": point.latitude, "longitude": point.longitude}
    if kind in ("string_value", "integer_value", "double_value", "boolean_value", "bytes_value"):
        return getattr(value, kind)
    return value.reference_value or None


def plain_map(fields: Any) -> dict[str, Any]:
    return {key: plain(value) for key, value in sorted((fields or {}).items())}
