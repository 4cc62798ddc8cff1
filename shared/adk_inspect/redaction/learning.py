"""Learns the customer's details from a session's events, to mask them wherever they stand."""

from adk_inspect.adk.events import REQUEST_INPUT, USER, Event
from adk_inspect.redaction.allow_list import EVERYTHING
from adk_inspect.redaction.redactor import MASKED_BEYOND, MAX_TEXT, Policy
from adk_inspect.redaction.text import KnownValues

# These bound the work of one request. Past either, masking is strict.
MAX_HEARD = 6_000_000  # characters of one session's messages
MAX_LARGE_EVENTS = 48 * 2**20  # of events above _LARGE; smaller ones are always learnt from
_LARGE = 16 * 2**10
_SLICE, _OVERLAP = 2**20, 2**10
_LONGEST_QUESTION = 2000
# Where the agent's words were not read, the customer's next message may answer the worst question.
_UNREAD_QUESTION = "What is your password?"


class Learner:
    """With the app's `policy` it also learns the app's own words, from allow-listed results."""

    def __init__(self, values: KnownValues, policy: Policy | None = None) -> None:
        self.values, self.is_whole = values, True
        self._allowed = policy.results if policy else {}
        self._arguments: list[object] = []  # of the latest calls
        self._heard = self._large = 0
        self._asked = ""
        self._is_answered = False

    def learn(self, event: Event) -> None:
        is_spent = False
        if (weight := event.weight_without_files) > _LARGE:
            is_spent, self._large = self._large > MAX_LARGE_EVENTS, self._large + weight
        if is_spent:
            self.is_whole = False
        elif event.damage:
            self._search(event)
        elif data := event.data():
            self.values.gather(data)
            self._vouch(event)
        if event.damage:
            self._ask(_UNREAD_QUESTION)
        elif not event.partial:
            self._listen(event)

    def _vouch(self, event: Event) -> None:
        """A value that a tool only hands back may be the customer's word, and not the app's."""
        self._arguments = [call.args for call in event.calls] or self._arguments
        for result in event.results:
            if allowed := self._allowed.get(result.name):
                sent = {text.lower() for _, text in EVERYTHING.texts(self._arguments)}
                for key, text in allowed.texts(result.response):
                    if text.lower() not in sent:
                        self.values.vouch(key, text)

    def _listen(self, event: Event) -> None:
        # Java's Firestore store, which keeps no invocation ids, does not mark thoughts either.
        may_be_speech = not (
            event.calls or event.compaction or (event.text and event.invocation_id)
        )
        if event.thought and may_be_speech:
            self._ask(event.thought)
        if event.text:
            self._hear(event.text, by_customer=event.is_question)
            if event.author != USER:
                self._ask(event.text)
        for call in event.calls:  # ADK can also put a question to the customer as a call
            if call.name == REQUEST_INPUT:
                self._ask("\n".join(_texts(call.args)))
        for result in event.results:
            for answer in _texts(result.response) if result.name == REQUEST_INPUT else ():
                self._hear(answer, by_customer=True)

    def _ask(self, text: str) -> None:
        """Several agents may speak between a question and its answer."""
        earlier = "" if self._is_answered else self._asked
        self._asked, self._is_answered = f"{earlier}\n{text}"[-_LONGEST_QUESTION:], False

    def _hear(self, text: str, *, by_customer: bool) -> None:
        shown = text[: MAX_TEXT + MASKED_BEYOND]
        self._heard += len(shown)
        self._is_answered = self._is_answered or by_customer
        if self._heard > MAX_HEARD:
            self.is_whole = False
            return
        asked = self._asked.strip() if by_customer else None
        self.values.hear(shown, by_customer=by_customer, asked=asked or None)
        if len(text) > len(shown) and self.is_whole:  # a document, which may have labels
            self._gather_slices(text)

    def _search(self, event: Event) -> None:
        """What cannot be decoded still has labels in its text. Values without one stay unknown."""
        self.is_whole = False
        for stored in event.other_data:
            if isinstance(stored, bytes):
                self._gather_slices(stored)
            else:
                self.values.gather(stored)

    def _gather_slices(self, stored: str | bytes) -> None:
        for start in range(0, len(stored), _SLICE):
            part = stored[start : start + _SLICE + _OVERLAP]
            text = part.decode(errors="replace") if isinstance(part, bytes) else part
            self.values.gather(text.replace('\\"', '"'))


def _texts(data: object) -> list[str]:
    values = data.values() if isinstance(data, dict) else [data]
    return [str(value) for value in values if type(value) in (str, int)]
