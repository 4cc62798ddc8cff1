"""The `[tickets]` section. docs/tickets.md describes every key."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from adk_inspect.common.ids import Email, Id
from adk_inspect.config.addresses import scheme
from adk_inspect.config.base import Section, check_web_url, location

SECRET_VARIABLE = "ADK_INSPECT_TICKETS_SECRET"  # noqa: S105 - its name, not its value

_SITE = r"[A-Za-z0-9][A-Za-z0-9-]{0,62}"
_FORMS = {
    "zendesk://SUBDOMAIN": rf"zendesk://{_SITE}(\.zendesk\.com)?/?",
    "jira://SITE": rf"jira://{_SITE}(\.atlassian\.net)?/?",
    "gs://BUCKET/FILE": r"gs://[a-z0-9][a-z0-9_.-]+(/[^/\s*?#\"\\]+)+",
    "https://HOST/PATH (with no query)": r"https?://[^\s?#{}\\]+",
}
_FOR_EVERY_SOURCE = {"source", "require_assignee", "refuse_own"}
_FIELD_KEYS = ("app_field", "user_field", "session_field")
# For each ticket system: the keys that it needs, and those that it may have.
_KEYS = {
    "zendesk": (("client_id", "user_field"), ("app", *_FIELD_KEYS)),
    "jira": (("email", "projects", "user_field"), ("app", "cloud_id", "account_ids", *_FIELD_KEYS)),
}
_FIELDS = {
    "zendesk": (
        r"[1-9][0-9]*|external_id|requester\.(id|external_id|email)",
        "a custom field's number, external_id, requester.id, requester.external_id"
        " or requester.email",
    ),
    "jira": (
        r"customfield_[0-9]+|reporter\.(accountId|emailAddress)",
        "customfield_NUMBER, reporter.accountId or reporter.emailAddress",
    ),
}


def _check_source(source: str) -> str:
    match scheme(source):
        case "zendesk" | "jira":
            return source.rstrip("/").partition(".")[0].lower()
        case "http" | "https":
            return check_web_url(source).rstrip("/")
    return source


def _check_project(key: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", key.strip()):
        raise ValueError("must be a project's key, such as SUP")
    return key.strip().upper()


def _as_text(value: object) -> object:
    """Zendesk's field ids are numbers, and people type them with quotes or without."""
    return str(value).strip() if type(value) in (int, str) else value


_Text = Annotated[str, Field(min_length=1), BeforeValidator(_as_text)]


class Tickets(Section):
    source: Annotated[str, location(_FORMS, path=True), AfterValidator(_check_source)]
    require_assignee: bool = True
    refuse_own: bool | None = None
    app: Id | None = None
    app_field: _Text | None = None
    user_field: _Text | None = None
    session_field: _Text | None = None
    client_id: _Text | None = None
    email: Email | None = None
    cloud_id: Annotated[_Text, Field(pattern=r"^[0-9a-f-]{36}$")] | None = None
    projects: tuple[Annotated[str, AfterValidator(_check_project)], ...] = ()
    account_ids: dict[Email, _Text] = Field(default_factory=dict)

    @property
    def needs_secret(self) -> bool:
        return scheme(self.source) not in ("file", "gs")

    @property
    def fields(self) -> dict[str, str]:
        """Those of `app_field`, `user_field` and `session_field` that are set."""
        return {key: field for key in _FIELD_KEYS if (field := getattr(self, key))}

    @model_validator(mode="after")
    def _keys_fit_the_source(self) -> Self:
        kind = scheme(self.source)
        needed, allowed = _KEYS.get(kind, ((), ()))
        given = {key for key, value in self if value} - _FOR_EVERY_SOURCE
        if stray := sorted(given - {*needed, *allowed}):
            raise ValueError(f"this kind of source takes no {', '.join(stray)}; leave that out")
        if missing := [key for key in needed if key not in given]:
            raise ValueError(f"a {kind}:// source needs {', '.join(missing)}")
        if needed and bool(self.app) == bool(self.app_field):
            raise ValueError("set either app, if all tickets are about one app, or app_field")
        for key, field in self.fields.items():
            pattern, expected = _FIELDS[kind]
            if not re.fullmatch(pattern, field):
                raise ValueError(f"{key} must be {expected}")
        if len(set(self.account_ids.values())) < len(self.account_ids):
            raise ValueError("account_ids gives two people the same account")
        return self
