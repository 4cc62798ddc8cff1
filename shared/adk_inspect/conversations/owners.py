"""The one place that finds whose a session is. It gives out ids, and nothing that was said."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

from adk_inspect.access.decision import Decision
from adk_inspect.adk.events import SessionRef
from adk_inspect.common.keys import user_hash
from adk_inspect.conversations.sessions import SESSIONS
from adk_inspect.pipeline.backends import ScopedBackend
from adk_inspect.stores.sessions.base import SessionStore, SessionSummary, TimeRange

_MOST_SEARCHED, _MOST_EVENTS, _AT_ONCE = 2000, 5000, 4
_MOST_LISTED, _LISTED_AT_ONCE = 20_000, 1000


class Mention(NamedTuple):
    """What a row or a span knows of a conversation."""

    session: str
    user_hash: str | None = None
    invocation: str | None = None


class Owners:
    """Different users' sessions can share an id, at once or in turn, so an id names nobody."""

    def __init__(self, store: SessionStore, decision: Decision) -> None:
        if decision.scope.app is None:
            raise LookupError("this permit is not for one app")
        self._store, self._app = store, decision.scope.app

    def sessions_of(self, user: str) -> list[str]:
        found: list[SessionSummary] = []
        while len(found) < _MOST_LISTED:
            after = found[-1].position if found else None
            page = self._store.sessions(self._app, user, TimeRange(), after, _LISTED_AT_ONCE)
            found += page
            if len(page) < _LISTED_AT_ONCE:
                break
        return [session.id for session in found]

    def candidates(self, sessions: Collection[str]) -> dict[str, list[SessionRef]]:
        """For each id, the sessions that have it."""
        found = defaultdict(list)
        for ref in self._store.with_ids(self._app, sessions) if sessions else ():
            found[ref.session].append(ref)
        return {session: found[session] for session in sessions}

    def of(self, mentions: Sequence[Mention], key: bytes) -> dict[Mention, SessionRef]:
        """Those whose owner is certain. The agents may have hashed their users with another key."""
        by_id = self.candidates({mention.session for mention in mentions})
        hashed = {
            (ref.session, user_hash(key, ref.app, ref.user)): ref
            for refs in by_id.values()
            for ref in refs
        }
        found = {m: hashed[m[:2]] for m in mentions if m[:2] in hashed}
        doubtful, room = list[Mention](), _MOST_SEARCHED
        for mention in (m for m in mentions if m not in found):
            refs = by_id[mention.session]
            if len(refs) == 1 and self._store.has_unique_ids:
                found[mention] = refs[0]
            elif mention.invocation:
                doubtful.append(mention)
        searched = list[SessionRef]()
        for refs in sorted(map(by_id.__getitem__, {m.session for m in doubtful}), key=len):
            searched += refs if (room := room - len(refs)) >= 0 else ()
        with ThreadPoolExecutor(_AT_ONCE) as threads:
            runs = dict(zip(searched, threads.map(self._invocations, searched), strict=True))
        for mention in doubtful:
            holders = [r for r in by_id[mention.session] if mention.invocation in runs.get(r, ())]
            found |= {mention: holders[0]} if len(holders) == 1 else {}
        return found

    def _invocations(self, ref: SessionRef) -> set[str]:
        """A backfill names a run without an invocation id after its first event."""
        events = self._store.events(ref, newest_first=True, after=None, limit=_MOST_EVENTS)
        with closing(events):
            return {event.invocation_id or event.id for event in events}


_same_store: Any = SESSIONS
OWNERS: ScopedBackend[SessionStore, Owners] = replace(_same_store, scoped=Owners, patience=6)
