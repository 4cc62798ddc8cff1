"""What is kept of the words of a session, in bounded memory."""

import hashlib
from collections import deque
from itertools import accumulate

from adk_inspect.adk.events import Event
from adk_inspect.ledger.entries import EventEntry

_MOST_KEPT = 1_000_000  # characters of questions and answers, the newest
_LONGEST_KEPT = 61_000  # of one text, which is more than any answer shows of it


class Speech:
    def __init__(self) -> None:
        self.opening: str | None = None
        self.recent: deque[tuple[EventEntry, str]] = deque()
        self.characters = 0
        self._lengths: set[int] = set()
        self._hashes: set[bytes] = set()

    def add(self, event: Event, note: EventEntry) -> None:
        if not event.text or event.partial:
            return
        self._lengths.add(len(event.text))
        self._hashes.add(_hash(event.text))
        if event.kind == "final" or event.is_question:
            self.recent.append((note, text := event.text[:_LONGEST_KEPT]))
            self.characters += len(text)
            if self.opening is None and event.is_question:
                self.opening = text
            while self.characters > _MOST_KEPT:
                self.characters -= len(self.recent.popleft()[1])

    def __contains__(self, text: str) -> bool:
        """Whether some event has exactly this text."""
        return len(text) in self._lengths and _hash(text) in self._hashes

    def among(self, texts: list[str]) -> tuple[int, int]:
        """The slice that makes up an event's text: thoughts come before it, and additions after."""
        count, offsets = len(texts), [0, *accumulate(map(len, texts))]
        slices = {cut for n in range(count) for cut in ((n, count), (0, n + 1), (n, n + 1))}
        sized = ((offsets[end] - offsets[start], start, end) for start, end in slices)
        for length, start, end in sorted(sized, reverse=True):
            if length in self._lengths and "".join(texts[start:end]) in self:
                return start, end
        return count, count


def _hash(text: str) -> bytes:
    """Of as much as can be shown."""
    return hashlib.blake2b(
        text[:_LONGEST_KEPT].encode(errors="surrogatepass"), digest_size=16
    ).digest()
