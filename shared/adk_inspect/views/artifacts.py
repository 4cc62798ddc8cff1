"""A session's files, without their content."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from adk_inspect.adk.events import Gap
from adk_inspect.common.roles import Level
from adk_inspect.redaction.shown import Shown
from adk_inspect.views.base import Decided, Opaque, Unredacted, View


class ArtifactVersionView(View):
    version: int
    size: int
    mime_type: Shown | None
    created_at: datetime | None
    status: Literal["stored", "reference", "removed"] = Field(
        description="`removed` is ADK's mark for that: empty, and of no type. A rewind writes it,"
        " and so does an agent that saves such a file."
    )
    download_url: Decided | None = Field(description="A path on this host. Null unless `stored`.")


class ArtifactView(View):
    id: Opaque = Field(description="Opaque, since a name may hold personal data. Audits name it.")
    name: Shown
    scope: Literal["session", "user"]
    latest_version: int
    versions: list[ArtifactVersionView] = Field(
        description="Of more than 1,000, the newest. The next page goes on with the same file."
    )


class ArtifactsView(View):
    level: Level
    strict: bool = Field(description="Names are masked strictly: no conversation is known here.")
    artifacts: list[ArtifactView]
    unavailable: list[Gap]
    next_cursor: Opaque | None

    @property
    def is_empty(self) -> bool:
        return not self.artifacts


class SignedUrlView(View):
    url: Annotated[str, Unredacted("only a caller who may download the file gets it")]
    expires_at: datetime
