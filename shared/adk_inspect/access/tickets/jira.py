"""Jira Cloud and Jira Service Management, with an account's API token."""

import re
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, ConfigDict, Field

from adk_inspect.access.tickets.base import Ticket, address
from adk_inspect.access.tickets.remote import RemoteTickets, no_such_ticket
from adk_inspect.config.tickets import Tickets
from adk_inspect.outbound.google_apis import stand_in
from adk_inspect.outbound.json_http import Answer

_OPEN = ("new", "indeterminate")  # categories: each site names its statuses as it likes


class _Account(BaseModel):
    id: str = Field(alias="accountId")
    name: str | None = Field(default=None, alias="displayName")
    email: str | None = Field(default=None, alias="emailAddress")  # a profile can hide it
    kind: str = Field(default="atlassian", alias="accountType")  # or app, or customer


class _Fields(BaseModel):
    model_config = ConfigDict(extra="allow")

    category: Literal["new", "indeterminate", "done", "undefined"] = Field(
        validation_alias=AliasPath("status", "statusCategory", "key")
    )
    project_key: str = Field(validation_alias=AliasPath("project", "key"))
    assignee: _Account | None = None
    reporter: _Account | None = None
    creator: _Account | None = None  # unlike the reporter, it cannot be chosen or edited


class _Issue(BaseModel):
    key: str
    fields: _Fields


class _Project(BaseModel):
    key: str


class _Sample(BaseModel):
    fields: dict[str, Any] = {}


class _Search(BaseModel):
    issues: list[_Sample]


def _chosen(value: Any) -> object:
    """A select list gives its choice as an object, where a text field gives the text."""
    return value["value"] if isinstance(value, dict) and "value" in value else value


class JiraTickets(RemoteTickets):
    name = "The ticket system (Jira)"

    def __init__(self, settings: Tickets, timeout: float) -> None:
        super().__init__(settings, timeout)
        host, path = f"{settings.source.removeprefix('jira://')}.atlassian.net", ""
        if settings.cloud_id:  # a token with scopes works only through this gateway
            host, path = "api.atlassian.com", f"/ex/jira/{settings.cloud_id}"
        origin = f"http://{local}" if (local := stand_in("jira")) else f"https://{host}"
        self._base = f"{origin}{path}/rest/api/3"
        self._custom = [field for field in settings.fields.values() if "." not in field]
        self._emails = {account: email for email, account in settings.account_ids.items()}

    def _get(self, path: str, **query: str) -> Answer:
        credentials = (self._settings.email, self._secret)
        answer = self._request("GET", f"{self._base}/{path}", params=query, auth=credentials)
        # With bad credentials Jira may carry on as an anonymous user, and say so only here.
        if answer.status == 401 or answer.headers.get("X-Seraph-LoginReason", "OK") != "OK":
            raise self._refused_credentials("email", "cloud_id")
        return answer

    def _read(self, ticket_id: str) -> Ticket | None:
        projects = self._settings.projects
        key = re.fullmatch(r"([A-Z][A-Z0-9_]*)-[1-9][0-9]{0,17}", ticket_id)
        # Whoever administers any other project could make a ticket for any customer there.
        if not key or key[1] not in projects:
            raise no_such_ticket(
                f"A ticket is an issue in the Jira project {' or '.join(projects)}.",
                f"Give its key in capitals, such as {projects[0]}-4417.",
            )
        wanted = ",".join(["status", "project", "assignee", "reporter", "creator", *self._custom])
        answer = self._get(f"issue/{ticket_id}", fields=wanted)
        if answer.status == 404 and "errorMessages" in (answer.data or {}):
            return None
        issue = self._parse(answer, _Issue)
        fields, reporter = issue.fields, issue.fields.reporter
        if fields.project_key != issue.key.rpartition("-")[0]:
            raise self._trouble("answered with an issue whose project does not fit its key")
        values = {name: _chosen(value) for name, value in (fields.model_extra or {}).items()}
        values["reporter.accountId"] = reporter and reporter.id
        if reporter is None or reporter.email:
            values["reporter.emailAddress"] = reporter and reporter.email
        is_open = fields.category in _OPEN
        return Ticket(
            id=issue.key,
            is_open=is_open,
            assignee=self._assignee(fields.assignee),
            **self._authorship(fields),
            details={"requester": reporter.model_dump(include={"name", "email"})}
            if reporter
            else {},
            **self._scope(values),
        )

    def _email(self, account: _Account) -> str | None:
        return self._emails.get(account.id) or address(account.email)

    def _authorship(self, fields: _Fields) -> dict[str, Any]:
        if (creator := fields.creator) is None:
            return {}
        author = self._email(creator)
        # A hidden address leaves a doubt only if it could be a caller's. Where the caller must be
        # the assignee, whose address is known, it cannot.
        no_caller = creator.kind != "atlassian" or self._settings.require_assignee
        return {"authors": (author,), "author_known": author is not None or no_caller}

    def _assignee(self, account: _Account | None) -> str | None:
        if account is None:
            return None
        email = self._email(account)
        if email is None and self._settings.require_assignee:
            raise self._trouble(
                "hides the assignee's e-mail address",
                "Make it visible in the Atlassian profile,"
                " or ask an operator to list the account in tickets.account_ids.",
            )
        return email

    def check(self) -> None:
        self._parse(self._get("myself"), _Account)
        for project in self._settings.projects:
            answer = self._get(f"project/{project}")
            if answer.status == 404:
                raise self._trouble(
                    f"shows adk-inspect's account no project {project}",
                    "Correct tickets.projects, or give the account Browse Projects there.",
                )
            self._parse(answer, _Project)

    def warnings(self) -> list[str]:
        found = []
        for project in self._settings.projects:
            newest = f'project = "{project}" ORDER BY created DESC'
            wanted = ",".join(["project", *self._custom])
            answer = self._get("search/jql", jql=newest, maxResults="1", fields=wanted)
            found += [
                f"The newest issue in {project} has no field {field}, and such an issue opens"
                " nothing. Correct the id under [tickets], or add the field to the project."
                for issue in self._parse(answer, _Search).issues
                for field in self._custom
                if field not in issue.fields
            ]
        return found
