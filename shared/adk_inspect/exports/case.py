"""One conversation as an evaluation case, with stand-ins for all that the reader may not see."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from adk_inspect.adk.events import ASKS_A_PERSON, CASE_KEY, FALSE_ALARM, Call, Event, Gap
from adk_inspect.adk.payloads import unpacked
from adk_inspect.common.problems import TooLarge
from adk_inspect.common.roles import Level
from adk_inspect.conversations.conversation import Conversation
from adk_inspect.conversations.redacting import policy
from adk_inspect.conversations.sessions import MAX_BATCH_ROWS, MAX_BATCH_WEIGHT
from adk_inspect.ledger.arguments import holds_id
from adk_inspect.ledger.entries import CallEntry, EventEntry
from adk_inspect.pipeline.permit import Permit
from adk_inspect.redaction.allow_list import NOTHING, AllowList
from adk_inspect.redaction.made_up import MadeUp
from adk_inspect.redaction.outcomes import with_outcome
from adk_inspect.redaction.redactor import MAX_MASKED
from adk_inspect.redaction.stand_ins import StandIns, TooMuchToMaskError, leaves, phrase_of
from adk_inspect.redaction.text.dates import Day, days_in
from adk_inspect.runs.schema import Cause
from adk_inspect.views import eval_set as views

_LONGEST_LABEL = 4  # words. A model words anything longer differently each time.
_WRONG_ANSWERS: tuple[Cause, ...] = (
    "wrong_action",
    "missing_action",
    "wrong_information",
    "gave_up",
)


def export_case(permit: Permit, causes: Mapping[str, Cause]) -> tuple[views.EvalCase, int]:
    """The case, and how many characters it took. `causes` are support's, by an event's id."""
    too_long = TooLarge(
        "too_long_to_export",
        f"The session has more than {MAX_BATCH_ROWS:,} events, {MAX_BATCH_WEIGHT // 2**20} MiB"
        f" of them, or {MAX_MASKED:,} characters to mask.",
        "Read it page by page in the timeline.",
    )
    source = _Source(permit, causes)
    if source.page.more or not (masker := source.redactor.masker):
        raise too_long
    stand_ins = StandIns(masker, MadeUp(permit.key, permit.ref))
    try:
        return stand_ins.read(lambda values: _Writer(source, values).case()), stand_ins.spent
    except TooMuchToMaskError:
        raise too_long from None


class _Source:
    """The conversation as it is stored, and what is known to be wrong in it."""

    def __init__(self, permit: Permit, causes: Mapping[str, Cause]) -> None:
        self.permit, self.policy = permit, policy(permit)
        self.conversation = Conversation(permit, permit.ref.session)
        self.page = self.conversation.page()
        self.redactor = self.page.redactor.at_most(Level.REDACTED)
        self.events = {
            entry: event
            for event, entry in reversed(self.page.events)
            if not (event.partial or entry.rewound)
        }
        problems = [finding for finding in self.page.findings if finding.severity == "problem"]
        claims = [finding for finding in problems if finding.type == "claim_without_action"]
        cleared = [
            claim
            for claim in claims
            if any(causes.get(self.redactor.id(e.id)) == "false_alarm" for e in claim.events)
        ]
        self.false_claims = {claim.events[-1] for claim in claims if claim not in cleared}
        self.cleared_turns = {claim.run.turn for claim in cleared}
        self.cleared_turns -= {entry.run.turn for entry in self.false_claims}
        self.loops = {(f.run, f.tool) for f in problems if f.type == "loop"}
        self.marked = {
            entry: cause
            for entry in self.events
            if (cause := causes.get(self.redactor.id(entry.id))) in _WRONG_ANSWERS
        }

    def is_marked(self, call: CallEntry) -> bool:
        """Of calls that were made together, a verdict is about those that change something."""
        entries = [call.event, *([call.result.event] if call.result else [])]
        is_bystander = call.effect == "read" and any(c.effect != "read" for c in call.event.calls)
        return not is_bystander and "wrong_action" in map(self.marked.get, entries)

    def first_state(self) -> dict[str, Any]:
        """What no event changed was there from the start. An instruction may need it."""
        changed = {key for event in self.events.values() for key in event.state_delta or ()}
        state = self.conversation.session.state
        shared = ("user:", "app:") if self.permit.decision.only_session else ()
        return {k: v for k, v in state.items() if k not in changed and not k.startswith(shared)}

    def remarks(self) -> Iterator[str]:
        if unreadable := sum(event.kind == "unreadable" for event in self.events.values()):
            yield f"Unreadable events left out: {unreadable}."
        if interrupted := sum(entry.interrupted for entry in self.events):
            yield f"Answers that the customer cut off: {interrupted}."
        if Gap.INNER_STEPS in self.conversation.gaps:
            yield "The steps of agents that were used as tools are not stored."
        if self.redactor.strict:
            yield "Masking was strict: every unusual word has a stand-in."
        if self.marked:
            yield "Support marked what is under `faults`. Write the right step into its turn."


class _Writer:
    def __init__(self, source: _Source, values: StandIns) -> None:
        self._source, self._values = source, values
        self._turns: list[views.EvalInvocation] = []
        self._faults: list[views.EvalFault] = []
        self._notes: list[views.EvalCallNote] = []
        self._told: set[str] = set()  # the words that the agent has been given so far
        self._told_days: set[Day] = set()
        self._made: set[object] = set()
        self._calls = 0
        self._is_faulty = False  # this turn's answer is not to be expected again

    def case(self) -> views.EvalCase:
        source, ref = self._source, self._source.permit.ref
        name = f"case_{source.permit.opaque_id('eval-case', *ref)[:12]}"
        # Reading state takes a role of its own, so here no value of it is shown.
        state = self._values.state(source.first_state(), NOTHING)
        self._hear(state)
        state[CASE_KEY] = name
        for entry, event in source.events.items():
            self._read(event, entry)
        user = self._values.data({"user_id": ref.user}, NOTHING).popitem()[1]
        notes = views.EvalNotes(
            description=" ".join(source.remarks()), faults=self._faults, calls=self._notes
        )
        session = views.EvalSessionInput(app_name=ref.app, user_id=user, state=state)
        return views.EvalCase(
            eval_id=name, adk_inspect=notes, conversation=self._turns, session_input=session
        )

    def _read(self, event: Event, entry: EventEntry) -> None:
        if event.is_question:
            asked, self._is_faulty = self._content("user", event), False
            self._hear(asked.parts[0].text)
            number = f"turn-{len(self._turns) + 1}"
            number += FALSE_ALARM * (entry.run.turn in self._source.cleared_turns)
            self._turns.append(
                views.EvalInvocation(
                    invocation_id=number, user_content=asked, creation_timestamp=event.at or 0
                )
            )
        if not self._turns:
            return
        turn = self._turns[-1]
        said = self._content("model", event) if event.text or event.kind == "final" else None
        cause = self._source.marked.get(entry)
        if cause == "wrong_action" and (entry.calls or entry.results):
            cause = None  # it is told with the call
        if cause or entry in self._source.false_claims:
            self._fault(cause, said=None if event.is_question else said)
        if event.kind == "final":
            turn.final_response = None if self._is_faulty else said
        for call, made in zip(event.calls, entry.calls, strict=True):
            is_repeat = (entry.run, call.name) in self._source.loops and (
                (entry.run, made.likeness) in self._made
            )
            self._made.add((entry.run, made.likeness))
            if not (call.name in ASKS_A_PERSON or is_repeat):
                self._call(turn, call, made)

    def _fault(self, cause: Cause | None, **step: Any) -> None:
        self._is_faulty = True
        self._faults.append(
            views.EvalFault(
                invocation_id=self._turns[-1].invocation_id,
                cause=cause or "claim_without_action",
                marked_by="support" if cause else "rules",
                **step,
            )
        )

    def _call(self, turn: views.EvalInvocation, call: Call, made: CallEntry) -> None:
        source, self._calls = self._source, self._calls + 1
        allowed = source.policy.args.get(call.name, NOTHING)
        use = views.EvalToolUse(
            id=f"call-{self._calls}",
            name=source.redactor.name(call.name),
            args=self._values.data(call.args, allowed, is_arguments=True),
        )
        ending = source.events.get(made.result.event) if made.result else None
        self._note(use, self._free_args(use, call, allowed, source.is_marked(made)), ending)
        result = self._result(use, made, ending) if ending else None
        if source.is_marked(made):
            self._fault("wrong_action", call=use, result=result)
            return
        turn.intermediate_data.tool_uses.append(use)
        turn.intermediate_data.tool_responses += [result] if result else []

    def _result(
        self, use: views.EvalToolUse, made: CallEntry, ending: Event
    ) -> views.EvalToolResponse:
        """An exception has no result, so it becomes one that says that the call failed."""
        results = zip(ending.results, made.result.event.results if made.result else (), strict=True)
        stored = next((result.response for result, entry in results if entry is made.result), None)
        allowed = self._source.policy.results.get(made.tool, NOTHING)
        rule = self._source.conversation.rules.errors
        response = with_outcome(self._values.data(stored, allowed), made, rule)
        self._hear(response)
        return views.EvalToolResponse(id=use.id, name=use.name, response=response)

    def _free_args(
        self, use: views.EvalToolUse, call: Call, allowed: AllowList, is_wrong: bool
    ) -> list[str]:
        """The model's own sentences, and stand-ins that the agent was never told.

        In a wrong call, a value that came from nowhere may be just what was wrong.
        """

        def is_free(key: str, value: object) -> bool:
            if isinstance(unpacked(value), dict | list) or holds_id(key, value):
                return False
            words, is_hidden = phrase_of(value), allowed.under(key) is NOTHING
            is_told = self._told.issuperset(words) and not isinstance(value, bool)
            is_told |= not self._told_days.isdisjoint(days_in(str(value).lower()))
            is_open = not is_wrong or len(phrase_of(real.get(key))) > _LONGEST_LABEL
            return len(words) > _LONGEST_LABEL or (is_hidden and is_open and not is_told)

        real = call.args if isinstance(call.args, dict) else {}
        return [key for key, value in use.args.items() if is_free(key, value)]

    def _note(self, use: views.EvalToolUse, free_args: list[str], ending: Event | None) -> None:
        name, changes = self._source.redactor.name, ending and ending.state_delta
        self._notes.append(
            views.EvalCallNote(
                id=use.id,
                free_args=free_args,
                state_delta=self._values.state(changes or {}, self._source.policy.state),
                transfer_to_agent=name(ending.transfer_to)
                if ending and ending.transfer_to
                else None,
                escalate=bool(ending and ending.escalate),
                skip_summarization=bool(ending and ending.skip_summarization),
            )
        )

    def _hear(self, data: object) -> None:
        for leaf in leaves(data):
            self._told.update(phrase_of(leaf))
            self._told_days |= days_in(str(leaf).lower())

    def _content(self, role: Literal["user", "model"], event: Event) -> views.EvalContent:
        parts = [f"[{part.type}]" for part in event.attachments]
        if event.step and not event.text:  # a workflow that answers with data
            allowed = self._source.policy.results.get(event.step.name, NOTHING)
            parts.append(json.dumps(self._values.data(event.step.output, allowed)))
        text = self._values.text(event.text) if event.text else " ".join(parts)
        return views.EvalContent(role=role, parts=[views.EvalPart(text=text)])
