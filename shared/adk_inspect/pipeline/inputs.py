"""What a request may say. An input model holds a route's path, query and body fields."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator
from pydantic.alias_generators import to_camel

from adk_inspect.access.decision import Scope
from adk_inspect.common.ids import Id


def parse_time(value: object) -> datetime:
    try:
        # An unescaped "+" in a query arrives as a space.
        text = re.sub(r"(?<=:\d\d) (?=\d\d:\d\d$)|(?<=\d{3}) (?=\d\d:\d\d$)", "+", str(value))
        time = datetime.fromisoformat(text.upper())
        if len(text) == len("2026-01-31"):
            return time.replace(tzinfo=UTC)
        if time.tzinfo:
            return time.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise ValueError("must be a date, or a time with its zone, such as 2026-01-31T09:00:00Z")


Time = Annotated[
    datetime, BeforeValidator(parse_time), WithJsonSchema({"type": "string", "format": "date-time"})
]
Flag = Annotated[bool, BeforeValidator(lambda value: value == "" or value)]  # a bare ?flag is true
Cursor = Annotated[str, Field(max_length=4096, description="`nextCursor` from the page before.")]


class Input(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", frozen=True, defer_build=True
    )

    def scope(self) -> Scope:
        """Whose data the request reaches for. The decision and the grant are about exactly this."""
        return Scope()

    def audited(self) -> dict[str, Any]:
        """Further fields of the audit record."""
        return {}


class AppInput(Input):
    app: Id

    def scope(self) -> Scope:
        return Scope(self.app)


class UserInput(AppInput):
    user: Id

    def scope(self) -> Scope:
        return Scope(self.app, self.user)


class SessionInput(UserInput):
    session: Id

    def scope(self) -> Scope:
        return Scope(self.app, self.user, self.session)


class Masked(Input):
    tell_apart: Flag = Field(False, description="Different values get different masks.")


class Paged(Input):
    limit: int = Field(default=100, ge=1, le=1000)
    cursor: Cursor | None = None


class Timed(Input):
    since: Time | None = Field(default=None, description="Inclusive.")
    until: Time | None = Field(default=None, description="Exclusive.")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("since must not be later than until")
        return self


class GrantInput(Input):
    id: Id

    def audited(self) -> dict[str, Any]:
        return {"break_glass_id": self.id}
