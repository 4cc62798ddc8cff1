"""Checks a deployed site from outside. It opens no conversation."""

import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from adk_inspect.common.problems import SetupError
from adk_inspect.common.roles import HOLDERS, Role
from adk_inspect.endpoints import all_functions
from adk_inspect.local.doctor.checks import NOBODY, Outcome
from adk_inspect.local.remote import RemoteClient
from adk_inspect.local.sign_in import SIGN_IN_ADVICE
from adk_inspect.pipeline.route import BASE, USER, Function, Route

TRAIL_SECONDS = 60  # Cloud Logging shows an entry some time after it has accepted it
_ASK_AGAIN_SECONDS = 5
_CLOCK_SKEW = timedelta(minutes=10)
_REDEPLOY = "Run `pulumi up --refresh`."
_ODD_ID = f"{NOBODY}+%41 é@example.com"
_ID_CHANGED = (
    "An id did not arrive as it was sent. Something in front of the site decodes paths, such as"
    " %2F; turn off its path normalization."
)
_BY_CODE = {
    "not_signed_in": "It refuses IAP's assertion, so its ADK_INSPECT_AUDIENCE is probably not its"
    f" backend's id. {_REDEPLOY}",
    "route_not_found": "Another function got the request, so the balancer's URL map is wrong or"
    f" older than this command. {_REDEPLOY}",
    "group_directory_unavailable": "Give Groups Reader to each account in"
    " `pulumi stack output groupReaders`, and check the groups under [roles].",
    "iap_keys_unavailable": "Let the function reach www.gstatic.com.",
}
_BY_IAP = {
    401: "IAP refused the token. Add its OAuth client to the stack's scriptClientIds."
    f" {SIGN_IN_ADVICE}",
    403: "IAP does not admit you. Check [roles] and run `pulumi up`; a change takes minutes to"
    " apply, and one in a group can take hours.",
    502: "IAP has no OAuth client. A project outside an organization needs oauthClientId.",
}
_BY_PLATFORM = {
    403: f"Cloud Run refused IAP, whose account needs roles/run.invoker here. {_REDEPLOY}",
    404: f"No function is behind this address. Check --url against the stack's domain. {_REDEPLOY}",
}


class _Answer(NamedTuple):
    status: int
    request_id: str | None  # only adk-inspect's own answers have one
    from_iap: bool
    body: dict[str, Any]

    @property
    def code(self) -> str:
        return str(self.body.get("code", ""))


def check_site(client: RemoteClient) -> Iterator[Outcome]:
    try:
        yield from _SiteDoctor(client).outcomes()
    except SetupError as error:
        yield Outcome("FAIL", "site", [str(error)])


def _outcome(subject: str, faults: list[str | None]) -> Outcome:
    notes = list(dict.fromkeys(filter(None, faults)))
    return Outcome("FAIL" if notes else "OK", subject, notes)


def _fault(answer: _Answer, function: Function, app: str = "NAME") -> str | None:
    """A refusal by the function's own rules is none: it shows that the function works."""
    if not answer.request_id:
        known = (_BY_IAP if answer.from_iap else _BY_PLATFORM).get(answer.status)
        return known or (
            f"The answer was {answer.status}, and not adk-inspect's. The function may not start:"
            " its log names the setting."
        )
    if answer.status < 500:
        return _BY_CODE.get(answer.code)
    settings = {f"{backend.code}_unavailable": backend.setting for backend in function.backends}
    advice = _BY_CODE.get(answer.code) or "Read the function's log."
    if setting := settings.get(answer.code):
        advice = f"Check {setting.format(app=app)}, and that this function's account can reach it."
    return f"{answer.body.get('detail', answer.status)} {advice}"


def _target(route: Route[Any], app: str) -> str:
    path = re.sub(r"\{\w+\}", NOBODY, route.path.replace("{app}", quote(app, safe="")))
    return path + ("?limit=1" if "limit" in route.input.model_fields else "")


class _SiteDoctor:
    def __init__(self, client: RemoteClient) -> None:
        self._client, self._began = client, datetime.now(UTC)
        self._functions = {function.name: function for function in all_functions()}
        self._me: dict[str, Any] = {}
        self._audited: str | None = None  # the id of a request that the trail must hold

    def outcomes(self) -> Iterator[Outcome]:
        me = self._ask(f"{BASE}/me")
        fault = self._open_to_strangers(f"{BASE}/me") or _fault(me, self._functions["ui"])
        if fault or not {"email", "roles", "apps", "unavailable"} <= me.body.keys():
            yield _outcome("sign-in", [fault or "That is not adk-inspect. Check --url."])
            return
        self._me = me.body
        yield Outcome("OK", f"sign-in as {me.body['email']}", [])
        if "groups" in me.body["unavailable"]:
            yield _outcome("groups", [_BY_CODE["group_directory_unavailable"]])
        yield from (self._function(f) for f in self._functions.values() if f.permissions)
        yield self._encoded_id()
        yield self._trail()

    def _ask(self, target: str, *, signed_in: bool = True) -> _Answer:
        with self._client.send("GET", target, {}, signed_in=signed_in) as response:
            try:
                body = response.json()
            except (OSError, ValueError):
                body = None
        return _Answer(
            response.status_code,
            response.headers.get("X-Request-Id"),
            "X-Goog-IAP-Generated-Response" in response.headers,
            body if isinstance(body, dict) else {},
        )

    def _holds(self, roles: tuple[Role, ...]) -> bool:
        return any(role in self._me["roles"] for role in roles)

    def _open_to_strangers(self, target: str) -> str | None:
        answer = self._ask(target, signed_in=False)
        if answer.request_id or answer.status < 300:
            return f"A caller with no sign-in was not stopped by IAP, so that is off. {_REDEPLOY}"
        return None

    def _function(self, function: Function) -> Outcome:
        """Asks the route that gets furthest without a ticket, so that it also tries a store."""

        def without_ticket(route: Route[Any]) -> bool:
            return bool(route.permission and self._holds(HOLDERS[route.permission].always))

        # A function that only takes a POST still shows that it is there, by refusing the method.
        routes = [route for route in function.routes if route.method == "GET"] or function.routes
        route = min(routes, key=lambda r: (not without_ticket(r), r.path.count("{"), len(r.path)))
        apps = [app["name"] for app in self._me["apps"] if without_ticket(route)] or [NOBODY]
        targets = {_target(route, app): app for app in apps}
        subject = f"function {function.name}"
        if fault := self._open_to_strangers(next(iter(targets))):
            return _outcome(subject, [fault])
        faults = []
        for target, app in targets.items():
            answer = self._ask(target)
            if answer.from_iap and answer.status == 403 and not self._holds(function.roles):
                needed = " or ".join(function.roles)
                return Outcome("WARN", subject, [f"It is guarded. Only {needed} can try it."])
            if fault := _fault(answer, function, app):
                faults.append(fault)
            elif answer.request_id and route.method == "GET":
                self._audited = answer.request_id
        return _outcome(subject, [*faults])

    def _encoded_id(self) -> Outcome:
        """A slash that was decoded would make the path no route. The trail shows other changes."""
        subject = "encoded ids"
        slashed, odd = (
            self._ask(f"{USER}/sessions".format(app=NOBODY, user=quote(user, safe="")))
            for user in (f"{NOBODY}/1", _ODD_ID)
        )
        if odd.code == "route_not_found":
            return Outcome("WARN", subject, ["They cannot be tried until the URL map is right."])
        if odd.request_id and not _fault(odd, self._functions["sessions"]):
            self._audited = odd.request_id
        return _outcome(subject, [_ID_CHANGED if slashed.code == "route_not_found" else None])

    def _trail(self) -> Outcome:
        subject = "audit trail"
        if not self._audited:
            return Outcome("WARN", subject, ["No function answered, so no read could be recorded."])
        if not self._holds((Role.AUDITOR,)):
            note = f"Only an auditor can check that it holds your request {self._audited}."
            return Outcome("WARN", subject, [note])
        query = {"caller": self._me["email"], "since": (self._began - _CLOCK_SKEW).isoformat()}
        give_up = time.monotonic() + TRAIL_SECONDS
        while True:
            answer = self._ask(f"{BASE}/audit?{urlencode(query)}")
            if fault := _fault(answer, self._functions["audit"]):
                return _outcome(subject, [fault])
            for record in answer.body.get("records", ()):
                if record["requestId"] == self._audited:
                    intact = record["user"] in (None, NOBODY, _ODD_ID)
                    return _outcome(subject, [None if intact else _ID_CHANGED])
            if time.monotonic() >= give_up:
                fault = (
                    f"Request {self._audited} is not in the trail after {TRAIL_SECONDS} s. Check"
                    f" that the sink routes audit.sink into the bucket of audit.view. {_REDEPLOY}"
                )
                return _outcome(subject, [fault])
            time.sleep(_ASK_AGAIN_SECONDS)
