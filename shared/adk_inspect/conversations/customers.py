"""Which audit records are one customer's. Those of a trace or a run name only its sessions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from adk_inspect.audit.record import AuditRecord, Customer, owner_mark
from adk_inspect.audit.report import Theirs
from adk_inspect.common.keys import keyed_hash, user_hash
from adk_inspect.common.problems import Unavailable
from adk_inspect.conversations.owners import OWNERS, Mention, Owners
from adk_inspect.pipeline.permit import Permit

Place = tuple[str | None, str]  # an app, and a session's id as a record has it
_ANYBODY = ""


class CustomerRecords:
    """`earlier` are records that name the customer. They tell of sessions since deleted."""

    def __init__(
        self, permit: Permit, user: str, app: str | None, earlier: Iterable[AuditRecord]
    ) -> None:
        self._permit, self._user = permit, user
        self.is_whole = True  # every app's store has said whose its sessions are
        self._stored: dict[Place, str] = {}
        apps = [name for name in permit.config.apps if app in (None, name)]
        self._hashes = frozenset(user_hash(permit.key, name, user) or "" for name in apps)
        for name in apps:
            try:
                sessions = permit.of_app(name).use(OWNERS, lambda owners: owners.sessions_of(user))
            except Unavailable:
                self.is_whole, sessions = False, []
            for session in sessions:
                self._stored[name, session] = session
                # A record has a stand-in for an id that looks personal.
                self._stored[name, f"id-{keyed_hash(permit.key, 'id', session)}"] = session
        ended = set()
        self._once_theirs: set[Place] = set()
        for record in earlier:
            ended |= set() if record.outcome == "allowed" else {record.request_id}
            if record.is_read and record.request_id not in ended:
                self._once_theirs.update((record.app, session) for session in record.all_sessions)

    @property
    def customer(self) -> Customer:
        sessions = frozenset(session for _, session in (*self._stored, *self._once_theirs))
        return Customer(self._user, sessions, self._hashes)

    def among(self, records: Sequence[AuditRecord]) -> Iterator[Theirs]:
        owners = self._owners([r for r in records if not (r.user or "owners" in r.detail)])
        for record in records:
            if record.user or record.detail.get("userHash") in self._hashes:
                yield Theirs(record, record.all_sessions)
                continue
            if marks := set(record.detail.get("owners", "").split()):
                mark = partial(owner_mark, record.break_glass_id, self._user)
                found = {session: True for session in record.sessions if mark(session) in marks}
            else:
                found = {
                    self._stored.get((record.app, session), session): users == {self._user}
                    for session in record.all_sessions
                    if self._user in (users := owners[record.request_id, session])
                }
            if found:
                yield Theirs(record, (*found,), any(found.values()))

    def _owners(self, records: Sequence[AuditRecord]) -> dict[tuple[str, str], set[str]]:
        """For each request and session, the users whose it may have been."""
        by_app = defaultdict[str, dict[tuple[str, str], list[Mention]]](dict)
        for record in records:
            hashed = record.detail.get("userHash")
            runs = record.detail.get("invocationIds", record.detail.get("invocationId", ""))
            for session in record.all_sessions:
                place = (record.app, session)
                if record.app and (place in self._stored or place in self._once_theirs):
                    stored = self._stored.get(place, session)
                    mentions = [Mention(stored, hashed, run or None) for run in runs.split(" ")]
                    by_app[record.app][record.request_id, session] = mentions
        owners = defaultdict[tuple[str, str], set[str]](set)
        for app, asked in by_app.items():
            # Where no store can say, it is enough that a record once tied it to this customer.
            owners |= {name: {self._user} for name in asked}
            if app in self._permit.config.apps:
                try:
                    owners |= self._permit.of_app(app).use(OWNERS, partial(self._ask, asked))
                except Unavailable:
                    self.is_whole = False
        return owners

    def _ask(
        self, asked: dict[tuple[str, str], list[Mention]], owners: Owners
    ) -> dict[tuple[str, str], set[str]]:
        mentions = [*{mention for some in asked.values() for mention in some}]
        candidates = owners.candidates({mention.session for mention in mentions})
        certain = owners.of(mentions, self._permit.key)
        return {
            name: {certain[mention].user for mention in some if mention in certain}
            # A run that none of them holds may be of a deleted session, which was anybody's.
            or {ref.user for ref in candidates[some[0].session]}
            | ({_ANYBODY} if some[0].invocation else set())
            for name, some in asked.items()
            if candidates[some[0].session]
        }
