"""The reader of the files that a decision opens."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import BinaryIO

from adk_inspect.access.decision import Decision
from adk_inspect.adk.events import SessionRef
from adk_inspect.pipeline.backends import ScopedBackend
from adk_inspect.stores.artifacts import open_artifact_store
from adk_inspect.stores.artifacts.base import (
    MAX_LISTED,
    ArtifactStore,
    ArtifactVersion,
    Scope,
    StoredFile,
    too_many_artifacts,
)


def id_parts(ref: SessionRef, scope: Scope, name: str) -> tuple[str, ...]:
    """What a file's opaque id is made from. Audit records hold these ids, so it must not change."""
    return "artifact", ref.app, ref.user, ref.session if scope == "session" else "", name


class SessionArtifacts:
    def __init__(self, store: ArtifactStore, decision: Decision) -> None:
        app, user, session = decision.scope
        if app is None or user is None or session is None:
            raise LookupError("this permit is not for one session")
        self._store, self._ref = store, SessionRef(app, user, session)
        # A permit for one session leaves out the user's own files: other sessions made them.
        self._scopes: tuple[Scope, ...] = (
            ("session",) if decision.only_session else ("session", "user")
        )
        self._found: ArtifactVersion | None = None

    def files(self) -> list[StoredFile]:
        found = (file for scope in self._scopes for file in self._store.files(self._ref, scope))
        files = list(islice(found, MAX_LISTED + 1))
        if len(files) > MAX_LISTED:
            raise too_many_artifacts()
        return files

    def find(self, is_wanted: Callable[[Scope, str], bool], number: int) -> ArtifactVersion | None:
        for scope in self._scopes:
            self._found = self._store.find(self._ref, scope, partial(is_wanted, scope), number)
            if self._found:
                break
        return self._found

    def open(self, version: ArtifactVersion) -> BinaryIO:
        return self._store.open(self._own(version))

    def signed_url(self, version: ArtifactVersion, disposition: str) -> str | None:
        return self._store.signed_url(self._own(version), disposition)

    def _own(self, version: ArtifactVersion) -> ArtifactVersion:
        if version is not self._found:
            raise LookupError("this permit did not find that file")
        return version


ARTIFACTS: ScopedBackend[ArtifactStore, SessionArtifacts] = ScopedBackend(
    "artifact_store",
    "artifact store",
    "apps.{app}.artifacts",
    lambda _, app: app.artifacts if app else None,
    lambda where, config: open_artifact_store(where, config.limits.timeout_seconds),
    scoped=SessionArtifacts,
)
