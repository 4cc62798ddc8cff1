"""Cloud Storage, as ADK's `GcsArtifactService` names objects in Python and in Java."""

import io
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import islice
from typing import BinaryIO

from google.auth import iam
from google.auth.credentials import Credentials, Signing
from google.auth.transport.requests import Request
from google.cloud.storage import Bucket
from google.oauth2 import service_account

from adk_inspect.adk.decode import seconds
from adk_inspect.adk.events import SessionRef
from adk_inspect.config import addresses
from adk_inspect.outbound.gcs import storage_client
from adk_inspect.outbound.google_apis import default_credentials
from adk_inspect.outbound.http_session import http_session
from adk_inspect.outbound.retry import again_if_reset
from adk_inspect.stores.artifacts.base import (
    MAX_LISTED,
    SIGNED_URL_LIFE,
    ArtifactStore,
    ArtifactVersion,
    Scope,
    StoredFile,
    too_many_artifacts,
    version_number,
)

_FIELDS = (
    "items(name,size,contentType,contentEncoding,timeCreated,generation,metadata),nextPageToken"
)


def _signing(credentials: Credentials) -> Signing:
    """A function has no key, so IAM signs for it. The client's own call would keep no deadline."""
    if isinstance(credentials, Signing):
        return credentials
    request = Request(http_session())
    credentials.refresh(request)  # this also learns the account's address
    account = credentials.service_account_email  # type: ignore[attr-defined]
    signer = iam.Signer(request, credentials, account)
    return service_account.Credentials(signer, account, token_uri="")


class GcsArtifacts(ArtifactStore):
    patience = 4  # the longest list is 20 requests

    def __init__(self, url: str, timeout: float) -> None:
        self._name, self._timeout = addresses.Bucket.at(url).name, timeout

    @cached_property
    def _bucket(self) -> Bucket:
        return storage_client().bucket(self._name)

    def check(self) -> None:
        list(self._bucket.list_blobs(max_results=1, timeout=self._timeout, retry=None))

    def files(self, ref: SessionRef, scope: Scope) -> Iterator[StoredFile]:
        """Names may hold "/", so a bucket cannot list them without their versions."""
        versions = again_if_reset(lambda: list(islice(self._versions(ref, scope), MAX_LISTED + 1)))
        if len(versions) > MAX_LISTED:
            raise too_many_artifacts()
        files: dict[str, dict[int, ArtifactVersion]] = {}
        for version in versions:
            files.setdefault(version.name, {})[version.version] = version
        return (StoredFile(name, scope, own.keys, own.get) for name, own in files.items())

    def find(
        self, ref: SessionRef, scope: Scope, is_named: Callable[[str], bool], number: int
    ) -> ArtifactVersion | None:
        def read() -> ArtifactVersion | None:
            versions = self._versions(ref, scope, match_glob=f"**/{number}")
            return next((v for v in versions if v.version == number and is_named(v.name)), None)

        return again_if_reset(read)

    def _versions(self, ref: SessionRef, scope: Scope, **only: str) -> Iterator[ArtifactVersion]:
        if scope == "session" and ref.session == "user":
            return  # that folder holds the user's own files, whatever a session is called
        prefix = f"{ref.app}/{ref.user}/{'user' if scope == 'user' else ref.session}/"
        # A listing carries each object's metadata, so this needs no permission to read content.
        blobs = self._bucket.list_blobs(
            prefix=prefix, fields=_FIELDS, timeout=self._timeout, retry=None, **only
        )
        for blob in blobs:
            name, _, tail = blob.name.removeprefix(prefix).rpartition("/")  # names may hold "/"
            number = version_number(tail)
            if number is None or not name or (scope == "user" and not name.startswith("user:")):
                continue
            metadata = blob.metadata or {}
            yield ArtifactVersion(
                name=name,
                scope=scope,
                version=number,
                size=blob.size or 0,
                mime_type=metadata.get("adkFileMimeType") or blob.content_type,
                created=seconds(blob.time_created),
                path=blob.name,
                generation=blob.generation,
                gzipped=blob.content_encoding == "gzip",
                reference="adkFileUri" in metadata,
            )

    def open(self, version: ArtifactVersion) -> BinaryIO:
        blob = self._bucket.blob(version.path, generation=version.generation)
        # As stored: inflated, a gzip object could be any size.
        read = partial(blob.download_as_bytes, raw_download=True, timeout=self._timeout, retry=None)
        return io.BytesIO(again_if_reset(read))

    def signed_url(self, version: ArtifactVersion, disposition: str) -> str:
        url: str = self._bucket.blob(version.path).generate_signed_url(
            version="v4",
            expiration=SIGNED_URL_LIFE,
            generation=version.generation,
            response_disposition=disposition,
            credentials=_signing(default_credentials()),
        )
        return url
