"""Who is in a Google group, according to Cloud Identity. IAP's assertion names no groups."""

import re
import threading
from collections.abc import Callable
from functools import cached_property
from time import monotonic
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache

from adk_inspect.access.members import InGroup
from adk_inspect.common.problems import Unavailable
from adk_inspect.config import Config
from adk_inspect.outbound.dependency import Dependency
from adk_inspect.outbound.google_apis import rest_session
from adk_inspect.outbound.json_http import Answer, fetch

if TYPE_CHECKING:
    import requests

API = "cloudidentity"
REMEMBER_SECONDS = 60
_SCOPE = "https://www.googleapis.com/auth/cloud-identity.groups.readonly"
_MAX_ANSWER_WEIGHT = 2**18


def named_groups(config: Config) -> list[str]:
    members = {member for members in config.roles.values() for member in members}
    return sorted(m.removeprefix("group:") for m in members if m.startswith("group:"))


def group_resolver(config: Config) -> InGroup | None:
    """None if no role names a group. It connects when first used."""
    if not named_groups(config):
        return None
    return Groups(config.limits.timeout_seconds).has_member


def _trouble(what: str, remedy: str) -> Unavailable:
    cause = f"The group directory (Cloud Identity) {what}."
    return Unavailable("group_directory_unavailable", cause, remedy)


def _failure(answer: Answer, group: str) -> Unavailable:
    if answer.status in (403, 404):  # it does not tell a missing group from a hidden one
        return _trouble(
            f"does not show adk-inspect the group {group} ({answer.status})",
            "Ask an operator to check the address, that the Cloud Identity API is on,"
            " and that adk-inspect's accounts may read groups (docs/tickets.md).",
        )
    return _trouble(
        "gave an answer of the wrong form" if answer.status == 200 else f"answered {answer.status}",
        "Try again shortly. If it lasts, ask an operator to run `adk-inspect doctor`.",
    )


class Groups:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._guard = Dependency("group_directory", "group directory (Cloud Identity)", timeout)
        self._lock = threading.Lock()
        self._known: LRUCache[tuple[str, ...], tuple[float, Any]] = LRUCache(8192)

    def has_member(self, group: str, email: str) -> bool:
        """Raises Unavailable if unsure. An expired answer is never used, even in an outage."""

        def ask() -> bool:
            nested = self._nested_member(group, email)
            return self._direct_member(group, email) if nested is None else nested

        return bool(self._remembered((group, email), lambda: self._guard.call(ask)))

    def warnings(self, group: str) -> list[str]:
        """For `doctor`. Raises if the group's members cannot be looked up."""
        # It asks about the group itself, which is the one address that is known to exist.
        if self._nested_member(group, group) is not None:
            return []
        self._direct_member(group, group)
        return [
            "Cloud Identity refused to look through nested groups, as it does without Workspace"
            " Enterprise or Cloud Identity Premium. Name any inner group under [roles] too."
        ]

    def _remembered(self, key: tuple[str, ...], ask: Callable[[], Any]) -> Any:
        asked_at = monotonic()
        with self._lock:
            until, value = self._known.get(key, (asked_at, None))
        if asked_at >= until:
            value = ask()
            with self._lock:
                self._known[key] = (asked_at + REMEMBER_SECONDS, value)
        return value

    @cached_property
    def _api(self) -> "tuple[requests.Session, str]":
        return rest_session(API, "cloudidentity.googleapis.com", _SCOPE)

    def _get(self, path: str, query: dict[str, str]) -> Answer:
        session, origin = self._api
        url = f"{origin}/v1/{path}"
        return fetch(session, "GET", url, self._timeout, _MAX_ANSWER_WEIGHT, params=query)

    def _name(self, group: str) -> str:
        def ask() -> object:
            answer = self._get("groups:lookup", {"groupKey.id": group})
            name = (answer.data or {}).get("name")
            if answer.status != 200 or not re.fullmatch(r"groups/[\w-]+", str(name)):
                raise _failure(answer, group)
            return name

        return str(self._remembered((group,), ask))

    def _nested_member(self, group: str, email: str) -> bool | None:
        """None if the call is refused, which it is for all but the premium editions."""
        literal = email.replace("\\", "\\\\").replace("'", "\\'")
        answer = self._get(
            f"{self._name(group)}/memberships:checkTransitiveMembership",
            {"query": f"member_key_id == '{literal}'"},
        )
        if answer.status == 403:
            return None
        # Google's JSON may leave out a field that is false.
        member = None if answer.data is None else answer.data.get("hasMembership", False)
        if answer.status != 200 or not isinstance(member, bool):
            raise _failure(answer, group)
        return member

    def _direct_member(self, group: str, email: str) -> bool:
        name = self._name(group)
        answer = self._get(f"{name}/memberships:lookup", {"memberKey.id": email})
        if answer.status == 404:
            return False
        membership = str((answer.data or {}).get("name"))
        if answer.status != 200 or not membership.startswith(f"{name}/memberships/"):
            raise _failure(answer, group)
        return True
