"""What a handler is given: the outcome of the decision, and its only way to a store."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, TypeVar, overload

from adk_inspect.access.break_glass.model import Request
from adk_inspect.access.decision import Decision, Scope
from adk_inspect.adk.events import SessionRef
from adk_inspect.common.keys import keyed_hash
from adk_inspect.common.roles import Level, Role
from adk_inspect.config import App, Config
from adk_inspect.pipeline.backends import Backend, ScopedBackend
from adk_inspect.pipeline.cursors import Cursors
from adk_inspect.pipeline.services import Services
from adk_inspect.views.me import LocalView

T = TypeVar("T")
R = TypeVar("R")


class Permit:
    """It lives for one request. Its scoped readers reach only what was decided."""

    def __init__(
        self,
        services: Services,
        caller: str,
        decision: Decision,
        operation: str,
        uses: Collection[Backend[Any]],
        enter: "Callable[[Scope], Permit] | None" = None,
    ) -> None:
        self._enter = enter
        self.caller, self._decision = caller, decision
        self._services, self._operation, self._uses = services, operation, uses
        self._found: list[Any] = []

    @property
    def decision(self) -> Decision:
        return self._decision

    @property
    def level(self) -> Level:
        return self._decision.level

    @property
    def config(self) -> Config:
        return self._services.config

    @property
    def app(self) -> App:
        return self._services.app(self.decision.scope.app)

    @property
    def ref(self) -> SessionRef:
        app, user, session = self.decision.scope
        if app is None or user is None or session is None:
            raise LookupError("this permit is not for one session")
        return SessionRef(app, user, session)

    @property
    def granted(self) -> Request:
        if self.decision.granted is None:
            raise LookupError("this permit is not under a grant")
        return self.decision.granted

    def within(self, user: str, session: str) -> "Permit":
        """One for a conversation, once that is decided and audited as a read of its own."""
        if self._enter is None:
            raise LookupError("this permit leads to no other")
        return self._enter(Scope(self.decision.scope.app, user, session))

    def of_app(self, app: str) -> "Permit":
        """For a request that is about no one app, such as an auditor's."""
        if self.decision.scope != Scope():
            raise LookupError("this permit is already for one app")
        decision = replace(self.decision, scope=Scope(app))
        return Permit(self._services, self.caller, decision, self._operation, self._uses)

    def holds(self, role: Role) -> bool:
        return self._services.members.first_held(self.caller, (role,)) is not None

    def local(self) -> LocalView | None:
        return self._services.local() if self._services.local else None

    def cursors(self, *filters: object) -> Cursors:
        """For this route and scope, and for these `filters` if a cursor depends on them."""
        identity = (self._operation, *self.decision.scope, *filters)
        return Cursors(self._services.key, *map(repr, identity))

    def opaque_id(self, purpose: str, *parts: str) -> str:
        return keyed_hash(self._services.key, purpose, *parts)

    def once(self, work: Callable[[], T]) -> T:
        """What a route's check found, so that its handler reads just what the record names."""
        if not self._found:
            self._found.append(work())
        found: T = self._found[0]
        return found

    def kept(self, kind: Callable[[Config], T]) -> T:
        """The instance's one `kind`, which outlives the request."""
        return self._services.kept(kind)

    @property
    def key(self) -> bytes:
        return self._services.key

    @overload
    def use(self, backend: ScopedBackend[Any, T], work: Callable[[T], R]) -> R: ...
    @overload
    def use(self, backend: Backend[T], work: Callable[[T], R]) -> R: ...
    def use(self, backend: Backend[Any], work: Callable[[Any], R]) -> R:
        """Runs `work` on one of the route's backends, or on its scoped reader, by a deadline."""
        if backend not in self._uses:
            raise LookupError(f"the route does not declare the {backend.label}")

        def run(client: Any) -> R:
            scoped = isinstance(backend, ScopedBackend) and backend.scoped
            return work(scoped(client, self.decision) if scoped else client)

        return self._services.call(backend, self.decision.scope.app, run)
