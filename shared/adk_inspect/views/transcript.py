"""A summary and a conversation as short plain text, made only from their views.

Whatever a stranger wrote stays on one line, so it cannot pass for another speaker.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime

from adk_inspect.adk.events import REQUEST_CONFIRMATION, USER, Gap
from adk_inspect.redaction.shown import REDACTED
from adk_inspect.views.receipts import InputView, WriteView
from adk_inspect.views.summary import SummaryView
from adk_inspect.views.timeline import (
    EventView,
    FindingView,
    TimelineView,
    ToolCallView,
    WorkflowStepView,
)

_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LONGEST_DATA = 200
_MOST_LISTED = 30
_SEVERITIES = {"problem": "Problems", "check": "To check", "notice": "Notices"}
_ORIGINS = {
    "customer": "from the customer",
    "lookup": "from a lookup",
    "state": "from the state",
    "none": "from no message, lookup or state that was read",
}
_CAUTIONS = {
    Gap.UNREAD_EVENTS: "The session is too long to read whole, so this may not be everything.",
    Gap.UNREADABLE_EVENTS: "Some events could not be read.",
    Gap.INNER_STEPS: "An agent was used as a tool. Its steps are not stored, and may have failed.",
    Gap.CLAIMS_UNCHECKED: "Some answers are in a language that the rules cannot read.",
}


def summary_text(summary: SummaryView) -> str:
    turns = _count(summary.turns, "turn")
    lines = [f"{turns}, from {_time(summary.started_at)} to {_time(summary.ended_at)}."]
    if summary.opening:
        lines.append(f"Opened with: {_one_line(summary.opening)}")
    is_whole = Gap.UNREAD_EVENTS not in summary.unavailable
    for effect, title in (
        ("write", "Changes"),
        ("unknown", "Calls that may have changed something"),
    ):
        receipts = [*_receipts([write for write in summary.writes if write.effect == effect])]
        lines += receipts and [f"{title}:", *receipts]
    if summary.earlier_writes:
        lines.append(f"Before these came {_count(summary.earlier_writes, 'more such call')}.")
    lines += ["No tool that changes anything was called."] * (is_whole and not summary.writes)
    for severity, title in _SEVERITIES.items():
        lines += _listed(title, (_told(f) for f in summary.findings if f.severity == severity))
    if all(finding.severity == "notice" for finding in summary.findings):
        answers, calls = (
            _count(summary.checked.answers, "answer"),
            _count(summary.checked.calls, "call"),
        )
        lines.append(
            f"The rules compared {answers} with {calls}, and found no contradiction."
            " They cannot tell whether the agent did what the customer wanted."
        )
    lines += [caution for gap, caution in _CAUTIONS.items() if gap in summary.unavailable]
    if summary.strict:
        lines.append("Every unusual word is masked.")
    return "\n".join(lines)


def transcript(summary: SummaryView, page: TimelineView) -> str:
    events, more = page.events, page.next_cursor is not None
    # A page past the limit on reading has findings that the summary lacks.
    known = {(finding.type, finding.event_ids[-1]) for finding in summary.findings}
    further = [f for f in page.findings if (f.type, f.event_ids[-1]) not in known]
    summary = summary.model_copy(update={"findings": [*summary.findings, *further]})
    marked = {
        f.event_ids[-1]: f" [{f.severity}]"
        for s in ("check", "problem")
        for f in summary.findings
        if f.severity == s
    }
    lines = [summary_text(summary), "", *(["(Earlier events are left out.)"] if more else [])]
    for event in events:
        marks = _rewound(event) + marked.get(event.id, "")
        lines += (_one_line(line) + marks for line in _lines(event))
    return "\n".join(lines) + "\n"


def _rewound(event: EventView) -> str:
    """A rewind takes events out of the agent's memory. It cannot take back what a tool did."""
    calls: list[ToolCallView | WorkflowStepView] = [*event.tool_calls, *filter(None, [event.step])]
    stands = any(call.effect != "read" and call.status == "ok" for call in calls)
    return f" [rewound{'; what the tool did still stands' * stands}]" * event.rewound


def _receipts(writes: list[WriteView]) -> Iterator[str]:
    """Writes that share a request or an answer have it once, before or after them all."""
    for before, write, after in zip([None, *writes], writes, [*writes[1:], None], strict=False):
        is_first = not before or before.asked_event_id != write.asked_event_id
        is_last = not after or after.answer_event_id != write.answer_event_id
        yield from _receipt(write, is_first=is_first, is_last=is_last)


def _receipt(write: WriteView, *, is_first: bool, is_last: bool) -> Iterator[str]:
    ending = write.status + f" ({write.times} times)" * (write.times > 1)
    if write.status in ("failed", "declined", "waiting"):
        ending += "; a later try succeeded" if write.done_later else ", and not done"
    yield f"- {write.tool}: {ending}"
    asked = " … ".join(filter(None, [write.asked_before, write.asked]))
    inputs, paths = write.inputs, {each.path for each in write.inputs if each.value is not None}
    new = {each.replaces: each for each in inputs if each.replaces is not None}
    parts = [("Asked", asked * is_first)]
    for place, each in enumerate(inputs):
        if each.replaces is None:
            both = filter(None, [each, new.get(place)])
            parts.append((each.path, " → ".join(map(_input, both))))
    parts += [
        ("With", _data({key: value for key, value in write.args.items() if key not in paths})),
        ("Result", _data(write.result)),
        ("Answered", (write.answer or "") * is_last),
    ]
    yield from (f"  {_one_line(f'{label}: {text}')}" for label, text in parts if text)


def _input(each: InputView) -> str:
    about = [*filter(None, [each.label and each.value, _ORIGINS[each.origin]])]
    return f"{each.label or each.value or 'hidden'} ({', '.join(map(str, about))})"


def _one_line(text: str) -> str:
    """With the characters that would reorder it on a screen spelt out."""
    return _INVISIBLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", " ".join(text.split()))


def _time(at: datetime | None) -> str:
    return f"{at:%Y-%m-%d %H:%M} UTC" if at else "an unknown time"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _told(finding: FindingView) -> str:
    return finding.message + (f' "{_one_line(finding.quote)}"' if finding.quote else "")


def _listed(title: str, items: Iterable[str]) -> list[str]:
    lines = [f"- {item}" + f" ({n} times)" * (n > 1) for item, n in Counter(items).items()]
    if len(lines) > _MOST_LISTED:
        lines[:-_MOST_LISTED] = [f"- {len(lines) - _MOST_LISTED} earlier ones, and then:"]
    return lines and [f"{title}:", *lines]


def _lines(event: EventView) -> Iterator[str]:
    who = "Customer" if event.author == USER else event.author or "Agent"
    words = [event.text or "", *(f"[{p.type}{', failed' * p.failed}]" for p in event.attachments)]
    if step := event.step:
        yield f"> step {step.name}{_data(step.output)}: {step.status}"
    if event.kind == "system":
        yield from [f"({event.system})"] if event.system else []
    elif any(words) or event.kind in ("message", "final"):
        said = " ".join(filter(None, words)) or "(not shown)"
        yield f"{who}: {said}" + " [interrupted]" * event.interrupted
    for call in event.tool_calls:
        if call.name != REQUEST_CONFIRMATION:  # the status of the call that it is about tells all
            yield f"> {call.name}{_data(call.args)}: {call.status}"
    for result in event.tool_results:
        is_own = result.name != REQUEST_CONFIRMATION and result.status in ("ok", "failed")
        if is_own and (shown := _data(result.result)):
            yield f"< {result.name}{shown}"
    if event.error:
        yield f"! {' '.join(filter(None, ['error', event.error.code, event.error.message]))}"
    if event.transfer_to:
        yield f"(transferred to {event.transfer_to})"
    if event.kind == "unreadable":
        yield "(an event that could not be read)"


def _data(shown: object) -> str:
    if not (listed := _without_hidden(shown)):
        return ""
    text = json.dumps(listed, ensure_ascii=False)
    return " " + (text if len(text) <= _LONGEST_DATA else text[:_LONGEST_DATA] + "…")


def _without_hidden(value: object) -> object:
    if isinstance(value, dict):
        return {key: _without_hidden(item) for key, item in value.items() if item != REDACTED}
    return list(map(_without_hidden, value)) if isinstance(value, list) else value
