"""A receipt for one write: what was asked, what was done, and to which record."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, computed_field

from adk_inspect.ledger.effects import Effect
from adk_inspect.ledger.english import name_words
from adk_inspect.ledger.entries import CallStatus
from adk_inspect.redaction.shown import Shown, ShownMap, check_value
from adk_inspect.views.base import View

Origin = Literal["customer", "lookup", "state", "none"]
_MOST_IN_A_LABEL = 8
_SAY_NOTHING_ALONE = ("yes", "no", "none", "true", "false", "low", "medium", "high")


class InputView(View):
    """One id among a write's arguments."""

    path: Shown = Field(description="As an allow-list spells it, so a list's ids share one.")
    value: Annotated[Any, AfterValidator(check_value)] = Field(description="Null if it is hidden.")
    origin: Origin = Field("none", description="Where it first stood, among the events read.")
    event_id: Shown | None = Field(None, description="The event in which it first stood.")
    record: ShownMap | None = Field(None, description="What may be shown of its record.")
    lookup: Shown | None = Field(None, description="The tool that last returned that record.")
    lookup_event_id: Shown | None = None
    replaces: int | None = Field(description="The index of the input whose place it takes.")

    @computed_field(description="The record in a few words.")  # type: ignore[prop-decorator]
    @property
    def label(self) -> str | None:
        parts = sorted(_described(self.record or {}, str(self.value)), key=lambda part: part[0])
        return ", ".join([*dict.fromkeys(words for _, words in parts)][:_MOST_IN_A_LABEL]) or None


class WriteView(View):
    tool: Shown
    status: CallStatus
    effect: Effect = Field(description="`write`, or `unknown` for a tool that may be one.")
    event_id: Shown
    result_event_id: Shown | None
    guessed: bool = Field(description="The tool's effect is guessed from its name.")
    rewound: bool = Field(description="A rewind undid the event, but not what the tool did.")
    times: int = Field(description="How often a loop made this call. These ids are the last's.")
    done_later: bool = Field(description="A later call with one of its ids succeeded.")
    args: ShownMap
    inputs: list[InputView] = Field(default_factory=list)
    result: ShownMap = Field(description="Its shown values, with only the names of other records.")
    asked_event_id: Shown | None
    asked: Shown | None = Field(None, description="The customer's last message before it.")
    asked_before: Shown | None = Field(None, description="The one before, if that is short.")
    answer_event_id: Shown | None
    answer: Shown | None = Field(None, description="The agent's first answer after it.")


def _described(record: dict[str, Any], own_id: str) -> Iterator[tuple[int, str]]:
    """Words for each value that is no id. The name comes first, and numbers last."""
    for key, value in record.items():
        words, text = name_words(key), str(value)
        if isinstance(value, dict):
            yield from _described(value, own_id)
        elif isinstance(value, list):
            names = (part for item in value if isinstance(item, dict) for part in item.values())
            for name, times in Counter(n for n in names if isinstance(n, str)).items():
                yield 1, name + f" ({times})" * (times > 1)
        elif words[-1:] == ["id"] or text == own_id or "****" in text:
            continue
        elif isinstance(value, bool):
            yield 3, f"{'not ' * (not value)}{' '.join(words)}"
        elif not isinstance(value, str):
            yield 2, f"{' '.join(words)} {text}"
        elif len(text) < 3 or not any(map(str.isalpha, text)) or text.lower() in _SAY_NOTHING_ALONE:
            yield 1, f"{' '.join(words)} {text}"
        else:
            yield int(key not in ("name", "title")), text
