"""Tells speech from thoughts and streamed chunks, which ADK Java's Firestore store does not mark.

What an agent says without a pause is folded into one event. Only its last text can have been the
answer, and none of it if a call follows. The rest is treated as a thought.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from adk_inspect.adk.events import USER, Position

_ENDS_A_TEXT = (*'.!?:)*"\n', "\u3002", "\uff01", "\uff1f")
_MOST_COMPARED = 3


class Row(NamedTuple):
    position: Position
    data: dict[str, Any]
    weight: int

    @property
    def parts(self) -> list[dict[str, Any]]:
        """None of them, unless an agent wrote it and it is whole."""
        content = self.data.get("content")
        parts = content.get("parts") if isinstance(content, dict) else None
        is_whole = isinstance(parts, list) and all(isinstance(part, dict) for part in parts)
        return parts if is_whole and self.data.get("author") != USER else []  # type: ignore[return-value]

    def leads_to(self, later: "Row") -> bool:
        is_text = self.parts and all(isinstance(part.get("text"), str) for part in self.parts)
        goes_on = later.parts and not any("functionResponse" in part for part in later.parts)
        return bool(is_text and goes_on) and self.data.get("author") == later.data.get("author")


def folded(rows: Iterable[Row], *, newest_first: bool) -> Iterator[Row]:
    """The position of a folded row is that of its first, followed by that of its last."""
    run: list[Row] = []
    for row in rows:
        if run and not (row.leads_to(run[-1]) if newest_first else run[-1].leads_to(row)):
            yield _as_one(run[::-1] if newest_first else run)
            run = []
        run.append(row)
    if run:
        yield _as_one(run[::-1] if newest_first else run)


def _as_one(run: list[Row]) -> Row:
    last = run[-1]
    others = [part for part in last.parts if not isinstance(part.get("text"), str)]
    texts: list[str] = []  # the latest first
    is_speech = not any("functionCall" in part for part in others)
    for row in reversed(run):
        for part in reversed(row.parts):
            text = part.get("text")
            if isinstance(text, str) and not any(text in whole for whole in texts[:_MOST_COMPARED]):
                # Chunks that nothing repeats whole may have begun as a thought.
                if len(texts) == 1 and row is not last:
                    goes_on = texts[0].startswith(" ") or texts[0][:1].islower()
                    is_speech = is_speech and text.endswith(_ENDS_A_TEXT) and not goes_on
                texts.append(text)
    if not texts:
        return last
    parts = [{"text": text, "thought": n > 0 or not is_speech} for n, text in enumerate(texts)]
    data = last.data | {"content": {"parts": [*reversed(parts), *others]}}
    position = (*run[0].position, *last.position) if run[1:] else last.position
    return Row(position, data, sum(row.weight for row in run))
