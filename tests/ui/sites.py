"""Installations with one session that a test has written."""

from urllib.parse import quote

from tests.support.browser import aside
from tests.support.events import REFUND_POLICY, call, event, numbered, result, user
from tests.support.site import APP, SESSION, USER, Site
from tests.support.writers import ExportWriter

SESSIONS = f"/apps/{APP}/users/{quote(USER, safe='')}/sessions"
S = f"{SESSIONS}/{SESSION}"
OPEN = f"{S}?ticket=T-1"
REFUND = "/apps/billing/users/cus_3194820/sessions/refund"  # in the demo


def site_with(folder, events, app=REFUND_POLICY, state=None, **sections):
    writer = ExportWriter(folder)
    aside(writer.write, events, state=state)
    return Site(folder, {"sessions": writer.setting, **app}, **sections)


def long_session(turns):
    """Four events a turn. Only the first turn goes wrong."""
    events = []
    for n in range(turns):
        answer = {"error": "Gateway timed out"} if n == 0 else {"ok": True}
        events += [
            user(f"Question {n}, about order 88214417", run=f"run-{n}"),
            call("issue_refund", {"order_id": "88214417", "amount": n}, f"c{n}", run=f"run-{n}"),
            result("issue_refund", answer, f"c{n}", run=f"run-{n}"),
            event(f"Reply {n}. It should arrive in 3-5 days.", run=f"run-{n}"),
        ]
    return numbered(events)
