"""The demo as an installation in which every route has something real to answer."""

import re
import shutil
from contextlib import contextmanager

import tomlkit

from tests.support.pager import asking, receiving_pages
from tests.support.site import ROLES, Site

PLACE = {"app": "billing", "user": "cus_3194820", "session": "refund"}
REFUND = "/apps/{app}/users/{user}/sessions/{session}".format(**PLACE)
UNDER_A_GRANT = ("list_granted_sessions", "export_eval_set")


@contextmanager
def demo_site(built, folder):
    """Yields the site, and a function from a route to its path parameters and `body`.

    ROLE@example.com holds that role alone, everyone@example.com all, and T-1001 is anybody's.
    """
    site = Site(shutil.copytree(built, folder / "demo"))
    with receiving_pages() as pager:
        settings = tomlkit.parse(site.config_path.read_text())
        settings["roles"] = {
            r: [f"user:{r}@example.com", "user:everyone@example.com"] for r in ROLES
        }
        settings["roles"]["engineer"].append("user:colleague@example.com")
        settings["tickets"]["require_assignee"] = False
        settings["break_glass"] = pager.section
        settings["limits"] = {"timeout_seconds": 45, "reads_per_minute": 10**6}
        site.config_path.write_text(tomlkit.dumps(settings))
        yield site, lambda route, requester="colleague": _ids(site, route, requester)


def _ids(site, route, requester):
    def first(path, field):
        return site.read(path, "everyone", "T-1001")[field][0]

    def request_id():
        is_own = route.name in UNDER_A_GRANT
        who = "everyone" if is_own and requester == "colleague" else requester
        grant = site.post("/break-glass", who, asking(**PLACE)).json["id"]
        if is_own:
            site.post(f"/break-glass/{grant}/approve", "approver")
        return grant

    find = {
        "id": request_id if route.name != "open_ticket" else lambda: "T-1001",
        "artifact": lambda: first(f"{REFUND}/artifacts", "artifacts")["id"],
        "version": lambda: 0,
        "name": lambda: "outcomes",
        "runId": lambda: first("/apps/billing/runs", "runs")["runId"],
        "traceId": lambda: first(f"{REFUND}/traces", "traces")["traceId"],
        "spanId": lambda: first(f"{REFUND}/traces/{find['traceId']()}", "spans")["spanId"],
    }
    ids = {name: PLACE.get(name) or find[name]() for name in re.findall(r"{(\w+)}", route.path)}
    bodies = {"request_break_glass": asking(**PLACE), "search_conversations": {"text": "refund"}}
    if route.name == "give_verdict":
        event = first(f"{REFUND}/timeline", "events")["id"]
        bodies[route.name] = {"cause": "not_the_agent", "eventId": event}
    return ids | ({"body": bodies[route.name]} if route.name in bodies else {})
