"""A permit's redactor. Only the functions that show stored text import this, and the masker."""

import base64
from collections.abc import Callable

from adk_inspect.config import Config
from adk_inspect.pipeline.permit import Permit
from adk_inspect.redaction.redactor import Knowledge, Policy, Redactor
from adk_inspect.redaction.text import KnownValues


def _policies(config: Config) -> dict[str, Policy]:
    return {name: Policy(app, config.redaction) for name, app in config.apps.items()}


def policy(permit: Permit) -> Policy:
    _ = permit.app  # refuses an app that is not configured
    return permit.kept(_policies)[permit.decision.scope.app or ""]


def known_from_decision(permit: Permit) -> KnownValues:
    """What the user's id and the ticket say about the customer."""
    known = KnownValues(permit.config.redaction.identity_keys, permit.app.languages)
    if user := permit.decision.scope.user:
        known.add("id", user)
    if ticket := permit.decision.ticket:
        known.gather(dict(ticket.details))
    return known


def redactor_of(
    permit: Permit, knowledge: Knowledge | None = None, *, tell_apart_in: str | None = None
) -> Redactor:
    """Without `knowledge` of a conversation it masks strictly. `tell_apart_in` is a session."""
    knowledge = knowledge or Knowledge(known_from_decision(permit), is_whole=False)
    tag = None if tell_apart_in is None else _tagger(permit, tell_apart_in)
    return Redactor(policy(permit), permit.level, permit.key, knowledge, tag)


def _tagger(permit: Permit, session: str) -> Callable[[str], str]:
    """A keyed hash needs no memory to be the same on every page, and differs in each session."""
    app, user, _ = permit.decision.scope

    def tag(value: str) -> str:
        hashed = permit.opaque_id("mask", app or "", user or "", session, value)
        return base64.b32encode(bytes.fromhex(hashed))[:6].decode().lower()

    return tag
