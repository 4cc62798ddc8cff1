"""Zendesk, Jira Cloud and a service that keeps the HTTP contract, as their APIs are documented.

Each holds one ticket, `ticket_id`, whose facts a test changes through `facts`.
"""

import re
from urllib.parse import unquote

from werkzeug import Response

from tests.support.site import APP, USER
from tests.support.stand_in import StandIn, as_json

SECRET = "tick3t-s3cret-Zq9"
CLOUD_ID = "11111111-2222-3333-4444-555555555555"
CUSTOMER = {"name": "Quorra Vantablu", "email": "quorra@example.org", "phone": "+44 20 7946 0000"}


class _System(StandIn):
    variable = None

    def __init__(self):
        super().__init__()
        self.facts = {"app": APP, "user": USER, "session": None, "open": True}
        self.facts["assignee"] = "Reader@Example.com"
        self.facts["createdBy"] = None  # the customer
        self.answers_as = self.ticket_id
        self.edit = lambda answer: None  # changes the ticket's JSON before it is sent

    def connect(self, monkeypatch):
        monkeypatch.setenv("ADK_INSPECT_TICKETS_SECRET", SECRET)
        if self.variable:
            monkeypatch.setenv(self.variable, self.address)
        return self

    def _edited(self, answer):
        self.edit(answer)
        return as_json(answer)


class Zendesk(_System):
    variable, ticket_id, other_id = "ADK_INSPECT_ZENDESK_ENDPOINT", "4417", "4418"
    status = None  # in place of what `facts` says
    made_through_api_by = None  # the submitter is then the requester

    def __init__(self):
        super().__init__()
        self.tokens, self.issued = set(), 0
        usual = {"active": True, "editable_in_portal": False}
        self.fields = {number: dict(usual) for number in (101, 102, 103)}
        self.settings = {"source": "zendesk://acme", "client_id": "adk-inspect"}
        self.settings |= {"app_field": 101, "user_field": 102, "session_field": 103}

    def answer(self, request):
        if (request.method, request.path) == ("POST", "/oauth/tokens"):
            return self._sign_in(request.json)
        if not request.authorization or request.authorization.token not in self.tokens:
            return as_json({"error": "invalid_token"}, 401)
        path = request.path.removeprefix("/api/v2/").removesuffix(".json")
        if path == f"tickets/{self.ticket_id}":
            return self._ticket(request.args.get("include"))
        if path == f"tickets/{self.ticket_id}/audits":
            maker = {"id": 4, "name": "Lee", "email": self.made_through_api_by}
            author = 4 if maker["email"] else 3 if self.facts["createdBy"] else 1
            users = {"users": [maker]} if request.args.get("include") == "users" else {}
            return as_json({"audits": [{"id": 9, "author_id": author, "events": []}], **users})
        if path == "tickets/count":
            return as_json({"count": {"value": 1}})
        field = re.fullmatch(r"ticket_fields/(\d+)", path)
        if field and int(field[1]) in self.fields:
            return as_json({"ticket_field": self.fields[int(field[1])]})
        return as_json({"error": "RecordNotFound", "description": "Not found"}, 404)

    def _sign_in(self, grant):
        expected = {"grant_type": "client_credentials", "scope": "read"}
        if grant != expected | {"client_id": "adk-inspect", "client_secret": SECRET}:
            return as_json({"error": "invalid_client"}, 401)
        self.issued += 1
        self.tokens.add(token := f"access-token-{self.issued}")
        issued = {"access_token": token, "token_type": "bearer", "scope": "read"}
        return as_json(issued | {"expires_in": 1800}, 201)

    def _ticket(self, include):
        facts = self.facts
        values = zip((101, 102, 103), (facts["app"], facts["user"], facts["session"]), strict=True)
        ticket = {
            "id": int(self.answers_as),
            "status": self.status or ("pending" if facts["open"] else "solved"),
            "external_id": "order-7",
            "requester_id": 1,
            "submitter_id": 3 if facts["createdBy"] else 1,
            "assignee_id": facts["assignee"] and 2,
            "custom_fields": [{"id": number, "value": value} for number, value in values],
        }
        users = [
            {"id": 2, "name": "Sam", "email": facts["assignee"], "external_id": None},
            {"id": 1, "external_id": "u-77", **CUSTOMER},
            {"id": 3, "name": "Kim", "email": facts["createdBy"], "external_id": None},
        ]
        return self._edited({"ticket": ticket} | ({"users": users} if include == "users" else {}))


class Jira(_System):
    variable, ticket_id, other_id = "ADK_INSPECT_JIRA_ENDPOINT", "SUP-4417", "SUP-4418"
    prefix, category = "/rest/api/3/", None

    def __init__(self):
        super().__init__()
        self.settings = {"source": "jira://acme", "email": "bot@example.com", "projects": ["SUP"]}
        for number, key in enumerate(("app_field", "user_field", "session_field"), start=101):
            self.settings[key] = f"customfield_{number}"

    def answer(self, request):
        missing = as_json({"errorMessages": ["It does not exist, or you may not see it."]}, 404)
        given = request.authorization
        if not given or (given.username, given.password) != ("bot@example.com", SECRET):
            missing.headers["X-Seraph-LoginReason"] = "AUTHENTICATED_FAILED"  # and anonymous
            return missing
        path, wanted = request.path.removeprefix(self.prefix), request.args.get("fields", "")
        if path.upper() == f"ISSUE/{self.ticket_id}":  # Jira takes a key in any letter case
            return self._edited(self._issue(wanted))
        if path == "search/jql":
            return as_json({"issues": [self._issue(wanted)], "isLast": True})
        known = {"myself": {"accountId": "bot"}, "project/SUP": {"key": "SUP"}}
        return as_json(known[path]) if path in known else missing

    def _issue(self, wanted):
        facts = self.facts
        category = self.category or ("indeterminate" if facts["open"] else "done")
        assignee = {"accountId": "712020:sam", "emailAddress": facts["assignee"]}
        reporter = {"displayName": CUSTOMER["name"], "emailAddress": CUSTOMER["email"]}
        creator = {"accountId": "qm:77", "accountType": "customer", "emailAddress": None}
        if facts["createdBy"]:
            creator = {"accountId": "712020:kim", "accountType": "atlassian"}
            creator["emailAddress"] = facts["createdBy"]
        fields = {
            "creator": creator,
            "status": {"name": "Open", "statusCategory": {"key": category}},
            "project": {"key": self.answers_as.partition("-")[0]},
            "assignee": facts["assignee"] and assignee,
            "reporter": {"accountId": "qm:77", **reporter},
            "customfield_101": facts["app"] and {"id": "9", "value": facts["app"]},
            "customfield_102": facts["user"],
            "customfield_103": facts["session"],
        }
        fields = {name: value for name, value in fields.items() if name in wanted.split(",")}
        return {"id": "10001", "key": self.answers_as, "fields": fields}


class Contract(_System):
    ticket_id, other_id = "INC0004417", "INC0004418"

    @property
    def settings(self):
        return {"source": f"{self.origin}/tickets/"}

    def answer(self, request):
        if request.headers.get("Authorization") != f"Bearer {SECRET}":
            return Response(status=401)
        if unquote(request.environ["RAW_URI"]) != f"/tickets/{self.ticket_id}":
            return Response(status=404)
        facts = dict(self.facts)
        status = "open" if facts.pop("open") else "resolved"
        return self._edited(
            {"id": self.answers_as, "status": status, "requester": CUSTOMER} | facts
        )
