"""Saves artifacts through ADK's own services."""

import asyncio
import uuid

from google.adk.artifacts.file_artifact_service import FileArtifactService
from google.adk.artifacts.gcs_artifact_service import GcsArtifactService
from google.auth.credentials import AnonymousCredentials
from google.genai import types

from tests.support.site import APP, SESSION, USER


class ArtifactWriter:
    def __init__(self, setting, service):
        self.setting, self.service = setting, service

    def save(self, name, content, mime_type="application/pdf", session=SESSION, user=USER):
        if isinstance(content, bytes):
            content = types.Part.from_bytes(data=content, mime_type=mime_type)
        ids = {"app_name": APP, "user_id": user, "session_id": session}
        asyncio.run(self.service.save_artifact(**ids, filename=name, artifact=content))


def in_folder(folder):
    return ArtifactWriter(str(folder / "artifacts"), FileArtifactService(folder / "artifacts"))


def in_bucket():
    name = f"b{uuid.uuid4().hex}"
    service = GcsArtifactService(name, project="test", credentials=AnonymousCredentials())
    service.storage_client.create_bucket(name)
    return ArtifactWriter(f"gs://{name}", service)
