"""The summary of one session, and those of a page of a user's sessions."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from adk_inspect.common.problems import NotFound
from adk_inspect.conversations.conversation import Conversation
from adk_inspect.conversations.kept import Reading
from adk_inspect.conversations.receipts import Receipts
from adk_inspect.ledger.writes import writes_in
from adk_inspect.pipeline.permit import Permit
from adk_inspect.stores.sessions.base import SessionSummary, SessionTooLong
from adk_inspect.views.base import moment
from adk_inspect.views.summary import SummarisedView, SummaryView, quoted, summary_view
from adk_inspect.views.transcript import summary_text

_AT_ONCE, _SECONDS = 3, 20


def summarise(conversation: Conversation) -> SummaryView:
    def of(reading: Reading) -> SummaryView:
        entries, findings, redactor = reading.entries, reading.findings, conversation.redactor()
        texts = conversation.texts(set(quoted(entries, findings)))
        writes, earlier = writes_in(entries)
        ledger, gaps = reading.kept.ledger, conversation.gaps
        # The findings are masked first, so that large results cannot use up their allowance.
        summary = summary_view(ledger, entries, findings, texts, gaps, redactor)
        summary.earlier_writes = earlier
        summary.writes = Receipts(writes, conversation.rules.effects, redactor).read(
            conversation.backwards(), conversation.session.state, conversation.ref.user
        )
        summary.text = summary_text(summary)
        return summary

    return conversation.settled(of)


def summarise_each(
    permit: Permit, sessions: Sequence[SessionSummary], *, tell_apart: bool
) -> list[SummarisedView]:
    """One session that is gone or too long hides no other. An outage fails them all."""
    deadline = time.monotonic() + _SECONDS

    def one(session: SessionSummary) -> SummarisedView:
        summary = error = None
        try:
            if time.monotonic() < deadline:
                summary = summarise(Conversation(permit, session.id, tell_apart=tell_apart))
            else:
                error = "The sessions before it took too long to read."
        except (NotFound, SessionTooLong) as problem:
            error = problem.cause
        at = moment(session.updated)
        return SummarisedView(session=session.id, last_update_time=at, summary=summary, error=error)

    with ThreadPoolExecutor(_AT_ONCE) as threads:
        return [*threads.map(one, sessions)]
