"""Prompts and answers that an agent uploaded to Cloud Storage, under one prefix."""

import re
from functools import cached_property

from google.api_core.exceptions import NotFound, RequestRangeNotSatisfiable
from google.cloud.storage import Bucket

from adk_inspect.stores.gcs import storage_client

_UNSAFE_NAME = re.compile(r"(^|/)\.{0,2}(/|$)|[\x00-\x1f\\]")


class GcsObjects:
    def __init__(self, url: str, timeout: float) -> None:
        self._root, self._timeout = url.rstrip("/") + "/", timeout
        self._name, _, self._prefix = self._root.removeprefix("gs://").partition("/")

    @cached_property
    def _bucket(self) -> Bucket:
        return storage_client().bucket(self._name)

    def check(self) -> None:
        """A reader may not list, so this asks for a name: a refusal raises, and absence is fine."""
        self.read(self._root + "adk-inspect-check", 1)

    def covers(self, uri: str) -> bool:
        rest = uri.removeprefix(self._root)
        return rest != uri and len(uri) <= 1024 and not _UNSAFE_NAME.search(rest)

    def read(self, uri: str, size: int) -> bytes | None:
        if not self.covers(uri):
            raise LookupError("the object is outside the configured location")
        blob = self._bucket.blob(self._prefix + uri.removeprefix(self._root))
        try:
            # As stored: inflated, a gzip object could be any size.
            content: bytes = blob.download_as_bytes(
                start=0,
                end=size - 1,
                raw_download=True,
                checksum=None,
                timeout=self._timeout,
                retry=None,
            )
        except NotFound:
            return None
        except RequestRangeNotSatisfiable:
            return b""
        return content[:size]
