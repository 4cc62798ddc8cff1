"""A bounded search of one customer's sessions, for words that are shown or a value that is not."""

import math
import unicodedata
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, model_validator

from adk_inspect.access.decision import Note
from adk_inspect.access.rate import RateLimit
from adk_inspect.adk.events import REQUEST_CREDENTIAL, Event, Gap, Position
from adk_inspect.common.problems import BadInput, NotFound, TooFrequent, Unavailable
from adk_inspect.config import Config
from adk_inspect.conversations.conversation import Conversation, Page
from adk_inspect.conversations.listing import list_after
from adk_inspect.ledger.entries import EventEntry
from adk_inspect.pipeline.inputs import Cursor, Timed, UserInput
from adk_inspect.pipeline.permit import Permit
from adk_inspect.redaction.text import spellings
from adk_inspect.stores.sessions.base import SessionTooLong, TimeRange
from adk_inspect.views.base import moment
from adk_inspect.views.summary import HitView, SearchView
from adk_inspect.views.timeline import EventViews

MOST_SESSIONS, MOST_EVENTS, MOST_MASKED, MOST_HITS = 50, 20_000, 2_000_000, 200
_HOUR, _CURSOR_FORM = 3600, 2
_WORDS_IN = ("text", "error", "tool_calls", "tool_results", "step", "name", "message", "code")
_DATA_IN = ("args", "result", "output")
Terms = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class SearchInput(UserInput, Timed):
    text: Terms | None = Field(None, description="Words, as the caller would read them.")
    value: Terms | None = Field(None, description="A whole value that the customer quotes.")
    cursor: Cursor | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.text is None) == (self.value is None):
            raise ValueError("give either text or value")
        return self

    def audited(self) -> dict[str, Any]:
        return {"detail": {"kind": "text" if self.text else "value"}}  # never the words


def _value_checks(config: Config) -> RateLimit:
    """Each check confirms or refutes a guess, so few are allowed to one caller for one customer."""
    return RateLimit(config.limits.value_checks_per_hour, _HOUR)


def _spend_a_guess(permit: Permit, *, counts: bool) -> None:
    checks = permit.kept(_value_checks)
    if seconds := checks.wait((permit.caller, permit.decision.scope), counts=counts):
        raise TooFrequent(
            "value_checks_spent",
            f"You have made {checks.most} value checks for this customer within an hour.",
            f"Try again in {math.ceil(seconds / 60)} minutes. A search for text still works.",
            {"Retry-After": str(seconds)},
        )


def admit_search(permit: Permit, asked: SearchInput, note: Note) -> None:
    if only := permit.decision.only_session:
        note({"session": only})
    if permit.cursors(asked.text, asked.value, _CURSOR_FORM).read(
        asked.cursor
    ):  # it is sealed to these words
        note({"detail": {"page": "further"}})
    elif asked.value is not None:
        if not spellings(asked.value):
            raise BadInput(
                "value_too_short",
                "That value is too short to check: guessing it would be too easy.",
                "Give the whole number, name or date.",
            )
        _spend_a_guess(permit, counts=False)


def search_conversations(permit: Permit, asked: SearchInput) -> SearchView:
    """A value is one guess however many pages it takes, and none if it gets no answer."""
    if asked.value is None or asked.cursor:
        return _Search(permit, asked).run()
    _spend_a_guess(permit, counts=True)
    try:
        return _Search(permit, asked).run()
    except Unavailable:
        permit.kept(_value_checks).give_back((permit.caller, permit.decision.scope))
        raise


class _Search:
    def __init__(self, permit: Permit, asked: SearchInput) -> None:
        self._permit, self._asked = permit, asked
        self._words = _folded(asked.text or "")
        self._forms = spellings(asked.value) if asked.value else set()
        self._hits: list[HitView] = []
        self._gaps: dict[Gap, None] = {}
        self._events = self._masked = 0
        self._has_missed = False
        self._after: Position | None = None  # the last event searched in the session at hand

    def run(self) -> SearchView:
        asked = self._asked
        cursors, times = (
            self._permit.cursors(asked.text, asked.value, _CURSOR_FORM),
            TimeRange(asked.since, asked.until),
        )
        # The last session that was searched whole, how far the search got in the next, the head of
        # the list when it began, and whether it has had to pass over something.
        done, begun, after, head, missed = cursors.read(asked.cursor) or (None,) * 5
        found = list_after(self._permit, times, done, head, MOST_SESSIONS)
        self._gaps = dict.fromkeys(found.gaps)
        self._has_missed = bool(missed or found.gaps)
        more, searched = found.more, []
        for session in found.sessions:
            searched.append(session)
            self._after = after if session.id == begun else None
            if not self._search(session.id):
                more = True
                break
            done, self._after = session.position, None
        missed = self._has_missed or Gap.UNREADABLE_EVENTS in self._gaps
        place = (done, searched[-1].id, self._after, found.head, missed) if more else None
        return SearchView(
            hits=self._hits,
            sessions_searched=len(searched),
            events_searched=self._events,
            complete=not (more or missed),
            looked_back_to=moment(searched[-1].updated) if searched else None,
            unavailable=list(self._gaps),
            next_cursor=place and cursors.write(place),
        )

    def _search(self, session: str) -> bool:
        """False if a limit was reached."""
        try:
            conversation = Conversation(self._permit, session)
            while True:
                page = conversation.page(2000, self._after)
                self._gaps |= dict.fromkeys(conversation.gaps)
                is_searched = self._search_page(session, page)
                if page.redactor.has_cut:
                    self._has_missed, self._gaps[Gap.LONG_VALUES] = True, None
                if not (is_searched and page.more):
                    return is_searched
        except NotFound:  # deleted since it was listed
            return True
        except SessionTooLong:
            self._has_missed, self._gaps[Gap.UNREAD_EVENTS] = True, None
            return True

    def _search_page(self, session: str, page: Page) -> bool:
        redactor = page.redactor
        views = EventViews(page.events, redactor, (), lambda *_: None)
        for event, entry in page.events:
            spent = self._masked + redactor.spent
            if spent > MOST_MASKED or self._events == MOST_EVENTS or len(self._hits) == MOST_HITS:
                return False
            self._events, self._after = self._events + 1, event.position
            if not event.partial and self._matches(event, entry, page, views):
                at, excerpt = moment(event.at), redactor.excerpt(event.text, 120, self._words)
                hit = HitView(
                    session=session, event_id=redactor.id(event.id), at=at, excerpt=excerpt
                )
                self._hits.append(hit)
        self._masked += redactor.spent
        return True

    def _matches(self, event: Event, entry: EventEntry, page: Page, views: EventViews) -> bool:
        if self._words:
            return any(self._words in _folded(text) for text in _readable(views.of(event, entry)))
        if any(step.name == REQUEST_CREDENTIAL for step in (*event.calls, *event.results)):  # type: ignore[attr-defined]
            return False
        return not event.damage and page.redactor.hides(self._forms, [event.text, *event.data()])


def _folded(text: str) -> str:
    """As it reads on a page: in any case, and without Markdown's emphasis."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    return " ".join(text.replace("*", "").replace("`", "").split()) or text


def _readable(view: object, *, is_data: bool = False) -> Iterator[str]:
    if isinstance(view, dict):
        for key, value in view.items():
            if is_data:
                yield key
            if is_data or key in _WORDS_IN or key in _DATA_IN:
                yield from _readable(value, is_data=is_data or key in _DATA_IN)
    elif isinstance(view, list):
        for item in view:
            yield from _readable(item, is_data=is_data)
    elif view is not None:
        yield str(view)
