"""The `timeline` function: a conversation as pages, a summary, text or an evaluation set."""

from typing import Any

from pydantic import Field
from werkzeug import Response

from adk_inspect.access.decision import Note
from adk_inspect.adk.events import Position
from adk_inspect.common.roles import Permission
from adk_inspect.conversations.conversation import Conversation
from adk_inspect.conversations.listing import Listing, list_page
from adk_inspect.conversations.search import SearchInput, admit_search, search_conversations
from adk_inspect.conversations.sessions import SESSIONS
from adk_inspect.conversations.summaries import summarise, summarise_each
from adk_inspect.dashboards.verdicts import VERDICT_TABLE, verdicts_by_session
from adk_inspect.exports.sets import CaseInput, SetInput, export_conversation, export_granted
from adk_inspect.pipeline.inputs import Flag, Masked, Paged, SessionInput, Timed, UserInput
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.route import BASE, SESSION, USER, Function, Route
from adk_inspect.stores.sessions.base import TimeRange
from adk_inspect.traces.links import trace_links
from adk_inspect.views.eval_set import EvalSetView
from adk_inspect.views.summary import SearchView, SummariesView, SummaryView
from adk_inspect.views.timeline import EventViews, TimelineView, finding_view
from adk_inspect.views.transcript import transcript
from adk_inspect.views.verdicts import VerdictsView

DEFAULT_PAGE, LARGEST_PAGE = 200, 2000
PAGE_MASKED = 1_500_000  # characters, of speech and data alike, after which a page ends
_AS_FILES = {200: ("A folder that `adk eval` runs", "application/zip")}


class SummaryInput(SessionInput, Masked):
    pass


class SummariesInput(UserInput, Timed, Paged, Masked):
    limit: int = Field(default=20, ge=1, le=20)


class TranscriptInput(SummaryInput, Paged):
    limit: int = Field(default=LARGEST_PAGE, ge=1, le=LARGEST_PAGE)


class TimelineInput(TranscriptInput):
    limit: int = Field(default=DEFAULT_PAGE, ge=1, le=LARGEST_PAGE)
    include_partial: Flag = False


def _open(permit: Permit, asked: SummaryInput) -> Conversation:
    return Conversation(permit, asked.session, tell_apart=asked.tell_apart)


def _page(
    permit: Permit, conversation: Conversation, asked: TranscriptInput, *, partial: bool = False
) -> TimelineView:
    cursors = permit.cursors()
    page = conversation.page(asked.limit, cursors.read(asked.cursor))
    redactor, links = page.redactor, trace_links(permit.app, conversation.ref)
    views = EventViews(page.events, redactor, conversation.rules.effects, links)
    shown: dict[object, dict[str, Any]] = {}
    after: Position | None = None
    more = page.more
    for event, entry in page.events:
        if len(shown) == asked.limit or redactor.spent > PAGE_MASKED:
            more = True
            break
        if partial or not event.partial:
            shown[entry] = views.of(event, entry)
        after = event.position
    texts = {entry: event.text for event, entry in page.events}
    findings = [finding for finding in page.findings if finding.events[-1] in shown]
    return TimelineView.model_validate(
        {
            "level": redactor.level,
            "strict": redactor.strict,
            "events": [*reversed(shown.values())],
            "findings": [finding_view(f, texts[f.events[-1]], redactor) for f in findings],
            "unavailable": conversation.gaps,
            "next_cursor": cursors.write(after) if more else None,
        }
    )


def read_timeline(permit: Permit, asked: TimelineInput) -> TimelineView:
    return _page(permit, _open(permit, asked), asked, partial=asked.include_partial)


def read_summary(permit: Permit, asked: SummaryInput) -> SummaryView:
    return summarise(_open(permit, asked))


def _listed(permit: Permit, asked: SummariesInput) -> Listing:
    times = TimeRange(asked.since, asked.until)
    return permit.once(lambda: list_page(permit, times, asked.cursor, asked.limit))


def name_sessions(permit: Permit, asked: SummariesInput, note: Note) -> None:
    note({"sessions": [session.id for session in _listed(permit, asked).sessions]})


def read_summaries(permit: Permit, asked: SummariesInput) -> SummariesView:
    page = _listed(permit, asked)
    return SummariesView(
        level=permit.level,
        sessions=summarise_each(permit, page.sessions, tell_apart=asked.tell_apart),
        unavailable=page.gaps,
        next_cursor=page.cursor(permit),
    )


def read_transcript(permit: Permit, asked: TranscriptInput) -> Response:
    conversation = _open(permit, asked)
    page = _page(permit, conversation, asked)
    text = transcript(summarise(conversation), page)
    headers = {"X-Next-Cursor": page.next_cursor} if page.next_cursor else {}
    return Response(text, mimetype="text/plain", headers=headers)


def read_verdicts(permit: Permit, asked: SessionInput) -> VerdictsView:
    [verdicts] = verdicts_by_session(permit, [(asked.user, asked.session)]).values()
    return VerdictsView(verdicts=verdicts)


FUNCTION = Function(
    "timeline",
    (
        Route(
            name="read_timeline",
            summary="A session's events and findings: the newest page first, each in time order",
            path=SESSION + "/timeline",
            permission=Permission.READ_TIMELINE,
            input=TimelineInput,
            output=TimelineView,
            handler=read_timeline,
            uses=(SESSIONS,),
        ),
        Route(
            name="read_summary",
            summary="A whole session: its opening, its findings and a receipt for each write",
            path=SESSION + "/summary",
            permission=Permission.READ_TIMELINE,
            input=SummaryInput,
            output=SummaryView,
            handler=read_summary,
            uses=(SESSIONS,),
        ),
        Route(
            name="read_summaries",
            summary="A user's sessions, last updated first, each with its summary",
            path=USER + "/summaries",
            permission=Permission.READ_TIMELINE,
            input=SummariesInput,
            output=SummariesView,
            check=name_sessions,
            handler=read_summaries,
            uses=(SESSIONS,),
        ),
        Route(
            name="read_transcript",
            summary="The summary and the conversation as short text",
            path=SESSION + "/transcript",
            permission=Permission.READ_TIMELINE,
            input=TranscriptInput,
            output=None,
            handler=read_transcript,
            uses=(SESSIONS,),
            other_answers={200: ("The text; X-Next-Cursor leads to earlier events", "text/plain")},
        ),
        Route(
            name="read_verdicts",
            summary="Support's latest verdict on each event that has one",
            path=SESSION + "/verdicts",
            permission=Permission.READ_VERDICTS,
            input=SessionInput,
            output=VerdictsView,
            handler=read_verdicts,
            uses=(VERDICT_TABLE,),
        ),
        Route(
            name="search_conversations",
            summary="Where a customer's sessions show some words, or hide a value",
            method="POST",
            path=USER + "/search",
            permission=Permission.SEARCH_CONVERSATIONS,
            input=SearchInput,
            output=SearchView,
            check=admit_search,
            handler=search_conversations,
            uses=(SESSIONS,),
        ),
        Route(
            name="export_eval_case",
            summary="The conversation as an ADK evaluation set, with stand-ins for what is hidden",
            path=SESSION + "/eval-case",
            permission=Permission.EXPORT_EVAL_CASE,
            input=CaseInput,
            output=EvalSetView,
            handler=export_conversation,
            uses=(SESSIONS, VERDICT_TABLE),
            other_answers=_AS_FILES,
        ),
        Route(
            name="export_eval_set",
            summary="The conversations that one's own open grant opens, as one evaluation set",
            path=BASE + "/eval-sets/{id}",
            permission=Permission.EXPORT_EVAL_SET,
            input=SetInput,
            output=EvalSetView,
            handler=export_granted,
            uses=(SESSIONS, VERDICT_TABLE),
            other_answers=_AS_FILES,
        ),
    ),
)
