"""The `artifacts_list` function: names, versions, sizes and types. It cannot read content."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from adk_inspect.adk.events import Gap
from adk_inspect.common.roles import Permission
from adk_inspect.conversations.artifacts import ARTIFACTS, SessionArtifacts, id_parts
from adk_inspect.conversations.redacting import redactor_of
from adk_inspect.pipeline.inputs import Masked, Paged, SessionInput
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import SESSION, Function, Route
from adk_inspect.stores.artifacts.base import ArtifactVersion, StoredFile
from adk_inspect.views.artifacts import ArtifactsView, ArtifactVersionView, ArtifactView
from adk_inspect.views.base import moment

MAX_PAGE_VERSIONS = 1000
MAX_SORTED_NAMES = 2000  # masking more for each page would take seconds; the rest go by id


class ArtifactsInput(SessionInput, Paged, Masked):
    pass


class _Place(NamedTuple):
    """A file's place in the list. An order by stored names would tell of them."""

    scope: str
    shown_name: str
    id: str


class _Cursor(NamedTuple):
    by_name: bool
    last: Sequence[str]  # a _Place
    below: int  # that file's versions under this number are still to come


class _Entry(NamedTuple):
    id: str
    file: StoredFile
    latest: int
    versions: list[ArtifactVersion]


def _fill_page(
    files: Mapping[_Place, StoredFile], after: _Cursor | None, limit: int, by_name: bool
) -> tuple[list[_Entry], _Cursor | None]:
    """A file is split over pages, newest versions first, only if it alone would overfill one."""
    page: list[_Entry] = []
    room, last = MAX_PAGE_VERSIONS, tuple(after.last) if after else ()
    for place in sorted(place for place in files if place >= last):
        numbers = sorted((file := files[place]).numbers())
        wanted = [n for n in numbers if n < after.below] if after and place == last else numbers
        if not wanted:
            continue
        if page and (len(page) == limit or len(wanted) > room):
            return page, _Cursor(by_name, place, wanted[-1] + 1)
        versions = [found for number in wanted[-room:] if (found := file.version(number))]
        if versions:
            page.append(_Entry(place.id, file, numbers[-1], versions))
        if len(wanted) > room:
            return page, _Cursor(by_name, place, wanted[-room])
        room -= len(versions)
    return page, None


def list_artifacts(permit: Permit, asked: ArtifactsInput) -> ArtifactsView:
    cursors, ref = permit.cursors("by version", asked.tell_apart), permit.ref
    redactor = redactor_of(permit, tell_apart_in=ref.session if asked.tell_apart else None)
    after = (sealed := cursors.read(asked.cursor)) and _Cursor(*sealed)
    if permit.app.artifacts is None:
        return ArtifactsView(
            level=permit.level,
            strict=redactor.strict,
            artifacts=[],
            unavailable=[Gap.ARTIFACTS],
            next_cursor=None,
        )
    found = permit.use(ARTIFACTS, SessionArtifacts.files)
    by_name = after.by_name if after else len(found) <= MAX_SORTED_NAMES
    files = {
        _Place(
            file.scope,
            redactor.key(file.name) if by_name else "",
            permit.opaque_id(*id_parts(ref, file.scope, file.name)),
        ): file
        for file in found
    }
    page, following = permit.use(
        ARTIFACTS, lambda _: _fill_page(files, after, asked.limit, by_name)
    )
    session = SESSION.format(**{k: quote(v, safe="") for k, v in ref._asdict().items()})

    def view(version: ArtifactVersion, artifact_id: str) -> ArtifactVersionView:
        url = f"{session}/artifacts/{artifact_id}/versions/{version.version}"
        return ArtifactVersionView(
            version=version.version,
            size=version.size,
            mime_type=redactor.mime_type(version.mime_type),
            created_at=moment(version.created),
            status=version.status,
            download_url=url if version.status == "stored" else None,
        )

    return ArtifactsView(
        level=permit.level,
        strict=redactor.strict,
        artifacts=[
            ArtifactView(
                id=entry.id,
                name=redactor.key(entry.file.name),
                scope=entry.file.scope,
                latest_version=entry.latest,
                versions=[view(version, entry.id) for version in entry.versions],
            )
            for entry in page
        ],
        unavailable=[Gap.USER_ARTIFACTS] if permit.decision.only_session else [],
        next_cursor=cursors.write(following) if following else None,
    )


FUNCTION = Function(
    "artifacts_list",
    (
        Route(
            name="list_artifacts",
            summary="A session's files and its user's, without their content",
            path=SESSION + "/artifacts",
            permission=Permission.LIST_ARTIFACTS,
            input=ArtifactsInput,
            output=ArtifactsView,
            handler=list_artifacts,
            uses=(ARTIFACTS,),
        ),
    ),
)
