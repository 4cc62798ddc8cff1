"""Finders, and the cheap signs that decide which of them a text meets.

Most texts have few signs, so a finder costs nothing until a text gives it a reason to run.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from adk_inspect.redaction.text.passage import Passage
from adk_inspect.redaction.text.spans import Span

Find = Callable[[Passage], Iterable[Span]]


@dataclass(frozen=True)
class Finder:
    find: Find
    words: Iterable[str]
    shapes: Iterable[str]
    needs_digit: bool


def runs_on(
    *, words: Iterable[str] = (), shapes: Iterable[str] = (), needs_digit: bool = False
) -> Callable[[Find], Finder]:
    """Run a function on texts that hold one of the words, or one of the shapes.

    A shape is a piece of `Passage.shape`, such as "00/00", with more in it than "a" and spaces.
    With neither words nor shapes, the function runs on every text.
    """
    return lambda find: Finder(find, words, shapes, needs_digit)


class _Index:
    def __init__(self, finders: Iterable[Finder]) -> None:
        self.always: set[Find] = set()
        self.by_word: dict[str, list[Find]] = {}
        self.by_mark: dict[str, list[tuple[str, Find]]] = {}
        for finder in finders:
            if not (finder.words or finder.shapes):
                self.always.add(finder.find)
            for word in finder.words:
                self.by_word.setdefault(word, []).append(finder.find)
            for shape in finder.shapes:
                mark = shape.strip("aA0 ")[:1] or ("0" if "0" in shape else "A")
                self.by_mark.setdefault(mark, []).append((shape, finder.find))
        self.words = frozenset(self.by_word)


class Finders:
    """Runs those of its finders that a passage has signs of, in no particular order."""

    def __init__(self, *finders: Finder) -> None:
        self._with_digit = _Index(finders)
        self._without_digit = _Index(finder for finder in finders if not finder.needs_digit)

    def find(self, passage: Passage) -> list[Span]:
        index = self._with_digit if passage.has_digit else self._without_digit
        due = index.always.copy()
        for word in index.words & passage.words:
            due.update(index.by_word[word])
        for mark in passage.marks:
            for shape, find in index.by_mark.get(mark, ()):
                if shape in passage.shape:
                    due.add(find)
        spans: list[Span] = []
        for find in due:
            spans += find(passage)
        return spans
