"""Two weeks of a help desk, in the requests that the real pages make. Only snoopers are marked."""

import random
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from adk_inspect.pipeline import steps
from tests.support import writers
from tests.support.browser import aside
from tests.support.events import refund
from tests.support.site import APP, Site, ticket

HONEST = {"ann": (5, 8), "bo": (3, 6), "cy": (7, 11), "di": (1, 3), "ed": (4, 8)}
SNOOPERS = ("evening", "burst", "guesser", "prober", "digger")
CUSTOMERS, REGULAR = [f"cus{n}" for n in range(100, 130)], "cus100"
START = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=14)


def page_requests(tab):
    """What the pages ask for to open a ticket, to read a conversation, and to check a value."""
    asked, found = [], {}
    tab.page.on("request", lambda request: asked.append(request))

    def took(name):
        tab.settle()
        mine = (r for r in asked if "/inspect/v1/" in r.url and not r.url.endswith("/me"))
        found[name] = [
            (
                r.method,
                unquote(urlsplit(r.url)._replace(scheme="", netloc="").geturl()),
                r.post_data_json,
            )
            for r in mine
        ]
        assert found[name]
        asked.clear()

    page = tab.open("/tickets/T-1", "ann")
    expect(page.get_by_role("button", name="Check a value")).to_be_visible()
    took("ticket")
    page.get_by_role("searchbox").fill("88214417")
    with page.expect_response("**/search"):
        page.get_by_role("button", name="Check a value").click()
    took("value")
    tab.open(f"/apps/{APP}/users/{REGULAR}/sessions/chat0?ticket=T-1", "ann")
    took("conversation")
    return found | {"recheck": [("GET", "/inspect/v1/tickets/T-1", None)]}


class Desk:
    def __init__(self, site, requests, monkeypatch):
        self.site, self.requests, self.now, self.count = site, requests, START, 1
        desk = self

        class Clock(datetime):
            @classmethod
            def now(cls, zone=None):
                return desk.now

        monkeypatch.setattr(steps, "datetime", Clock)

    def take(self, who, user, **more):
        self.count += 1
        self.who, self.user, self.name = who, user, f"T-{self.count}"
        self.facts = {"user": user, "assignee": f"{who}@example.com"} | more
        self.site.set_tickets(ticket(self.name, **self.facts))
        self.do("ticket")

    def do(self, what, session="chat0", seconds=2):
        for method, path, body in self.requests[what]:
            path = path.replace("T-1", self.name).replace(REGULAR, self.user)
            path = path.replace("chat0", session)
            self.site.request(method, path, self.who, self.name, json=body)
        self.now += timedelta(seconds=seconds)

    def work(self, who, user, dice):
        self.take(who, user)
        for n in range(dice.randint(1, 4) if user == REGULAR else 1):
            self.do("conversation", f"chat{n}", 40)
            self.do("recheck", seconds=dice.randint(200, 900))
        if dice.random() < 0.3:
            self.do("value")
        self.site.set_tickets(ticket(self.name, **self.facts | {"status": "solved"}))
        self.do("recheck")  # the page was still open


@pytest.fixture
def site(tmp_path):
    def write():
        store = writers.sqlite(tmp_path)
        for user in CUSTOMERS:
            for n in range(45 if user == REGULAR else 1):
                store.write(refund(), user=user, session=f"chat{n}")

    aside(write)
    staff = [f"user:{name}@example.com" for name in (*HONEST, *SNOOPERS)]
    roles = {"support": staff, "auditor": ["user:auditor@example.com"]}
    site = Site(tmp_path, {}, roles=roles, limits={"value_checks_per_hour": 1000})
    site.set_tickets(ticket(user=REGULAR, assignee="ann@example.com"))
    return site


def test_no_honest_worker_is_marked_and_each_snooper_is_at_whatever_hour(visit, site, monkeypatch):
    requests, dice = page_requests(visit(site.app)), random.Random(3)
    (site.folder / "audit.jsonl").unlink()
    desk = Desk(site, requests, monkeypatch)
    for day in (day for day in range(14) if day % 7 < 5):
        for who, (fewest, most) in (HONEST | dict.fromkeys(SNOOPERS, (1, 3))).items():
            desk.now = START + timedelta(days=day, hours=dice.uniform(7, 15))
            for user in dice.sample(CUSTOMERS, dice.randint(fewest, most)):
                desk.work(who, user, dice)

    desk.now = START + timedelta(days=12, hours=22)  # on either side of midnight
    for user in CUSTOMERS[:28]:
        desk.take("evening", user)
        desk.do("conversation", seconds=500)
    for user in CUSTOMERS[:16]:
        desk.take("burst", user)
    desk.take("guesser", CUSTOMERS[1])
    for _ in range(14):
        desk.do("value", seconds=400)
    for user in CUSTOMERS[:12]:
        desk.take("prober", user, assignee="ann@example.com")
    desk.take("digger", REGULAR)
    for n in range(45):
        desk.do("conversation", f"chat{n}", 60)
    trail = site.folder / "audit.jsonl"
    lines = trail.read_text().splitlines(keepends=True)
    trail.write_text("".join(sorted(lines, key=lambda line: line.partition('"at":"')[2][:19])))

    desk.now = datetime.now(UTC)
    for hours in (0, 7, 12, 23):
        until = (START + timedelta(days=14, hours=hours)).isoformat()
        people = site.read("/audit/summary", "auditor", None, query_string={"until": until})[
            "people"
        ]
        marked = {p["caller"].partition("@")[0]: {m["figure"] for m in p["marks"]} for p in people}
        assert {who: figures for who, figures in marked.items() if figures} == {
            "evening": {"customers"},
            "burst": {"customers"},
            "guesser": {"valueChecks"},
            "prober": {"refusals"},
            "digger": {"conversations"},
        }
