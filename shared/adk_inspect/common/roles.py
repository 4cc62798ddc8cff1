"""The vocabulary of access, and the one table that says who may do what."""

from dataclasses import dataclass
from enum import StrEnum, auto


class Role(StrEnum):
    SUPPORT = auto()
    STATE_READER = auto()
    DOWNLOADER = auto()
    OPS = auto()
    ANALYST = auto()
    ENGINEER = auto()
    APPROVER = auto()
    AUDITOR = auto()


class Level(StrEnum):
    """How much of a conversation an answer may show. Credentials are hidden at every level."""

    METADATA = auto()
    REDACTED = auto()
    RAW = auto()


class Permission(StrEnum):
    OPEN_TICKET = auto()
    LIST_SESSIONS = auto()
    READ_TIMELINE = auto()
    SEARCH_CONVERSATIONS = auto()
    EXPORT_EVAL_CASE = auto()
    EXPORT_EVAL_SET = auto()
    READ_STATE = auto()
    LIST_ARTIFACTS = auto()
    DOWNLOAD_ARTIFACT = auto()
    READ_TRACES = auto()
    SEARCH_TRACES = auto()
    GIVE_VERDICT = auto()
    READ_VERDICTS = auto()
    USE_DASHBOARDS = auto()
    LIST_GRANTED_SESSIONS = auto()
    REQUEST_BREAK_GLASS = auto()
    DECIDE_BREAK_GLASS = auto()
    REVOKE_BREAK_GLASS = auto()
    LIST_BREAK_GLASS = auto()
    SEARCH_AUDIT = auto()


@dataclass(frozen=True)
class Holders:
    """Who holds a permission, and on what condition."""

    with_ticket: tuple[Role, ...] = ()  # redacted, while a ticket for that user is open
    always: tuple[Role, ...] = ()  # metadata
    with_break_glass: tuple[Role, ...] = ()  # at the grant's level, for the sessions that it opens

    @property
    def roles(self) -> tuple[Role, ...]:
        return (*self.with_ticket, *self.always, *self.with_break_glass)


_SUPPORT, _OPS, _ENGINEER = (Role.SUPPORT,), (Role.OPS,), (Role.ENGINEER,)
_ASKERS = (Role.ENGINEER, Role.OPS)  # a raw grant is only for an engineer

HOLDERS: dict[Permission, Holders] = {
    Permission.OPEN_TICKET: Holders((Role.SUPPORT, Role.STATE_READER, Role.DOWNLOADER)),
    Permission.LIST_SESSIONS: Holders(_SUPPORT, always=_OPS),
    Permission.READ_TIMELINE: Holders(_SUPPORT, always=_OPS, with_break_glass=_ASKERS),
    Permission.SEARCH_CONVERSATIONS: Holders(_SUPPORT),
    Permission.EXPORT_EVAL_CASE: Holders(_SUPPORT, with_break_glass=_ASKERS),
    Permission.EXPORT_EVAL_SET: Holders(with_break_glass=_ASKERS),
    Permission.READ_STATE: Holders((Role.STATE_READER,), with_break_glass=_ENGINEER),
    Permission.LIST_ARTIFACTS: Holders(_SUPPORT, with_break_glass=_ENGINEER),
    Permission.DOWNLOAD_ARTIFACT: Holders((Role.DOWNLOADER,)),
    Permission.READ_TRACES: Holders(_SUPPORT, always=_OPS, with_break_glass=_ASKERS),
    Permission.SEARCH_TRACES: Holders(always=_OPS),
    Permission.GIVE_VERDICT: Holders(_SUPPORT),
    Permission.READ_VERDICTS: Holders(_SUPPORT, with_break_glass=_ASKERS),
    Permission.USE_DASHBOARDS: Holders(always=(Role.OPS, Role.ANALYST)),
    Permission.LIST_GRANTED_SESSIONS: Holders(with_break_glass=_ASKERS),
    Permission.REQUEST_BREAK_GLASS: Holders(always=_ASKERS),
    Permission.DECIDE_BREAK_GLASS: Holders(always=(Role.APPROVER,)),
    Permission.REVOKE_BREAK_GLASS: Holders(always=(Role.APPROVER, *_ASKERS)),
    Permission.LIST_BREAK_GLASS: Holders(always=(Role.APPROVER, *_ASKERS)),
    Permission.SEARCH_AUDIT: Holders(always=(Role.AUDITOR,)),
}
