"""A user's sessions, page by page.

An updated session moves to the head of the list, where later pages would never meet it. So each
later page looks at the head again, and says if it has changed.
"""

from collections.abc import Sequence
from typing import NamedTuple

from adk_inspect.adk.events import Gap, Position
from adk_inspect.common.keys import keyed_hash
from adk_inspect.conversations.sessions import SESSIONS
from adk_inspect.pipeline.permit import Permit
from adk_inspect.stores.sessions.base import SessionSummary, TimeRange

_WATCHED = 20
Head = tuple[int, str]  # how many sessions are watched, and their hash


class Listing(NamedTuple):
    sessions: list[SessionSummary]
    more: bool
    gaps: list[Gap]
    head: Head

    def cursor(self, permit: Permit) -> str | None:
        last = (self.sessions[-1].position, *self.head) if self.more else None
        return last and permit.cursors("with its head").write(last)


def list_after(
    permit: Permit, times: TimeRange, after: Position | None, head: Head | None, limit: int
) -> Listing:
    def newest(after: Position | None, limit: int) -> tuple[list[SessionSummary], tuple[Gap, ...]]:
        return permit.use(SESSIONS, lambda sessions: sessions.newest(times, after, limit))

    found, gaps = newest(after, limit + 1)
    if head is None:
        head = _head_of(found[: min(limit, _WATCHED)])
    elif _head_of(newest(None, head[0])[0]) != tuple(head):
        gaps = (*gaps, Gap.LIST_CHANGED)
    return Listing(found[:limit], len(found) > limit, [*gaps], head)


def list_page(permit: Permit, times: TimeRange, cursor: str | None, limit: int) -> Listing:
    after, *head = permit.cursors("with its head").read(cursor) or [None]
    return list_after(permit, times, after, (head[0], head[1]) if head else None, limit)


def _head_of(newest: Sequence[SessionSummary]) -> Head:
    return len(newest), keyed_hash(b"", "list-head", *(session.id for session in newest))
