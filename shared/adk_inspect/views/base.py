"""The base of every answer."""

from datetime import UTC, datetime
from typing import Annotated, NamedTuple

from pydantic import AliasGenerator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel


class Unredacted(NamedTuple):
    """Says why a field may hold a string that has not passed the redactor. Any other is `Shown`."""

    reason: str


OwnWords = Annotated[str, Unredacted("this program wrote it, from nothing that is stored")]
Configured = Annotated[str, Unredacted("the operator wrote it in the configuration")]
Opaque = Annotated[str, Unredacted("it is random, hashed or sealed")]
Decided = Annotated[str, Unredacted("it is an id that the caller gave, or that their grant opens")]
Composed = Annotated[str, Unredacted("it is this program's words around other fields of views")]
Staff = Annotated[str, Unredacted("it names a member of staff")]


Strict = Annotated[
    bool,
    Field(description="Every unusual word is masked, by choice or since some events are unknown."),
]


class View(BaseModel):
    """Built with snake_case names, sent as camelCase JSON."""

    model_config = ConfigDict(
        alias_generator=AliasGenerator(serialization_alias=to_camel),
        serialize_by_alias=True,
        json_schema_serialization_defaults_required=True,
        hide_input_in_errors=True,
        defer_build=True,
    )

    @property
    def is_empty(self) -> bool:
        """Whether it shows nothing of a customer's, so that the trail can say so."""
        return False


class ProblemView(View):
    """An RFC 9457 problem document."""

    type: OwnWords
    title: OwnWords
    status: int
    detail: OwnWords
    code: OwnWords
    cause: OwnWords
    remedy: OwnWords
    request_id: Opaque


def moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
