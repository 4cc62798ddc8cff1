"""Receives pages as Slack, PagerDuty or any webhook would."""

import time
from contextlib import contextmanager
from types import SimpleNamespace

from werkzeug import Request, Response

from tests.support.servers import serving
from tests.support.site import APP, SESSION, USER


@contextmanager
def receiving_pages():
    """Set `status` or `delay` on what it yields to make it misbehave."""
    pager = SimpleNamespace(pages=[], status=200, delay=0)

    @Request.application
    def receive(request):
        time.sleep(pager.delay)
        pager.pages.append(request.get_json())
        return Response(status=pager.status, headers={"Location": "/elsewhere"})

    with serving(receive) as pager.url:
        pager.section = {"store": "sqlite:///grants.db", "page_url": pager.url}
        yield pager


def asking(**changed):
    return {
        "app": APP,
        "user": USER,
        "session": SESSION,
        "reason": "Outage",
        "minutes": 15,
    } | changed


def approved_grant(site, **changed):
    grant = site.post("/break-glass", "engineer", asking(**changed)).json["id"]
    assert site.post(f"/break-glass/{grant}/approve", "approver").status_code == 200
    return grant
