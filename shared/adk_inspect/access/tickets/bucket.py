"""A ticket file in Cloud Storage. A deployment reads it on every request, as a laptop does."""

from functools import cached_property

from google.cloud.storage import Client

from adk_inspect.access.tickets.file import FileTickets
from adk_inspect.config.addresses import Bucket
from adk_inspect.outbound.gcs import storage_client
from adk_inspect.outbound.retry import again_if_reset


class BucketTickets(FileTickets):
    def __init__(self, place: str, timeout: float) -> None:
        super().__init__(place)
        self._timeout = timeout

    @cached_property
    def _client(self) -> Client:
        return storage_client()

    def _start(self, size: int) -> bytes:
        place = Bucket.at(self._place)
        file = self._client.bucket(place.name).blob(place.folder)
        content: bytes = again_if_reset(
            lambda: file.download_as_bytes(end=size - 1, timeout=self._timeout, retry=None)
        )
        return content
