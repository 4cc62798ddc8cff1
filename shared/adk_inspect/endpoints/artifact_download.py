"""The `artifact_download` function: one version's bytes, unredacted, as an attachment."""

import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from pydantic import Field
from werkzeug import Response
from werkzeug.wsgi import FileWrapper

from adk_inspect.common.problems import NotFound
from adk_inspect.common.roles import Permission
from adk_inspect.conversations.artifacts import ARTIFACTS, SessionArtifacts, id_parts
from adk_inspect.conversations.redacting import redactor_of
from adk_inspect.pipeline.inputs import Flag, Masked, SessionInput
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import SESSION, Function, Route
from adk_inspect.stores.artifacts.base import SIGNED_URL_LIFE, Scope
from adk_inspect.views.artifacts import SignedUrlView

_NOT_STORED = {
    "reference": "This version only points to a file elsewhere, and references are not followed.",
    "removed": "This version is empty, which is also how a rewind marks a file as removed.",
}


class DownloadInput(SessionInput, Masked):
    artifact: str = Field(pattern=r"^[0-9a-f]{32}$")
    version: int = Field(ge=0, lt=10**9)
    redirect: Flag = Field(
        default=True, description="If false, a large file's signed URL comes as JSON, not as a 303."
    )

    def audited(self) -> dict[str, Any]:
        return {"artifact": self.artifact, "artifact_version": self.version}


def _disposition(shown_name: str) -> str:
    name = re.sub(r"[^\w .()\[\]-]+", "_", re.split(r"[/\\]|^user:", shown_name)[-1])[-150:]
    name = name.strip(" .") or "artifact"
    plain = re.sub(r"[^ -~]", "_", name)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"


def download(permit: Permit, asked: DownloadInput) -> Response | SignedUrlView:
    ref = permit.ref
    redactor = redactor_of(permit, tell_apart_in=ref.session if asked.tell_apart else None)

    def is_wanted(scope: Scope, name: str) -> bool:
        return permit.opaque_id(*id_parts(ref, scope, name)) == asked.artifact

    def send(store: SessionArtifacts) -> Response | SignedUrlView:
        if (version := store.find(is_wanted, asked.version)) is None:
            raise NotFound(
                "artifact_not_found",
                "This session has no such artifact version.",
                "Use a `downloadUrl` from its list of artifacts.",
            )
        if version.status != "stored":
            raise NotFound("artifact_not_stored", _NOT_STORED[version.status], "Choose another.")
        disposition = _disposition(redactor.key(version.name))
        large = version.size > permit.config.limits.download_bytes
        if large and (url := store.signed_url(version, disposition)):
            if asked.redirect:
                return Response(status=303, headers={"Location": url})
            return SignedUrlView(url=url, expires_at=datetime.now(UTC) + SIGNED_URL_LIFE)
        return Response(
            FileWrapper(store.open(version), buffer_size=2**16),
            content_type=redactor.mime_type(version.mime_type) or "application/octet-stream",
            headers={
                "Content-Disposition": disposition,
                "Content-Length": str(version.size),
                **({"Content-Encoding": "gzip"} if version.gzipped else {}),
            },
        )

    return permit.use(ARTIFACTS, send)


FUNCTION = Function(
    "artifact_download",
    (
        Route(
            name="download_artifact",
            summary="One version of a file, as an attachment",
            path=SESSION + "/artifacts/{artifact}/versions/{version}",
            permission=Permission.DOWNLOAD_ARTIFACT,
            input=DownloadInput,
            output=SignedUrlView,
            handler=download,
            uses=(ARTIFACTS,),
            other_answers={
                200: ("The file", "*/*"),
                303: ("A large file's signed URL, which lasts a minute", None),
            },
        ),
    ),
)
