"""Prompts and answers that an agent uploaded to Cloud Storage, under one prefix."""

import re
from contextlib import suppress
from functools import cached_property

from google.api_core.exceptions import Forbidden, NotFound, RequestRangeNotSatisfiable
from google.cloud.storage import Bucket

from adk_inspect.config import addresses
from adk_inspect.outbound.gcs import storage_client
from adk_inspect.outbound.retry import again_if_reset

_UNSAFE_NAME = re.compile(r"(^|/)\.{0,2}(/|$)|[\x00-\x1f\\]")


class GcsObjects:
    def __init__(self, url: str, timeout: float) -> None:
        self._root, self._timeout = url.rstrip("/") + "/", timeout
        address = addresses.Bucket.at(url)
        self._name, self._prefix = address.name, address.folder and f"{address.folder}/"

    @cached_property
    def _bucket(self) -> Bucket:
        return storage_client().bucket(self._name)

    def check(self) -> None:
        with suppress(Forbidden):  # this finds a missing bucket, but a reader need not list
            list(self._bucket.list_blobs(max_results=1, timeout=self._timeout, retry=None))
        self.read(self._root + "adk-inspect-check", 1)  # a refusal raises; absence does not

    def covers(self, uri: str) -> bool:
        rest = uri.removeprefix(self._root)
        return rest != uri and len(uri) <= 1024 and not _UNSAFE_NAME.search(rest)

    def read(self, uri: str, size: int) -> bytes | None:
        if not self.covers(uri):
            raise LookupError("the object is outside the configured location")
        blob = self._bucket.blob(self._prefix + uri.removeprefix(self._root))
        try:
            # As stored: inflated, a gzip object could be any size.
            content: bytes = again_if_reset(
                lambda: blob.download_as_bytes(
                    start=0,
                    end=size - 1,
                    raw_download=True,
                    checksum=None,
                    timeout=self._timeout,
                    retry=None,
                )
            )
        except NotFound:
            return None
        except RequestRangeNotSatisfiable:
            return b""
        return content[:size]
