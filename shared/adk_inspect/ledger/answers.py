"""Sets each answer against the calls before it, as the events go by."""

from collections import deque
from dataclasses import replace

from adk_inspect.adk.events import ASKS_A_PERSON
from adk_inspect.ledger import english
from adk_inspect.ledger.actions import Action, tells_of_change
from adk_inspect.ledger.arguments import same_subject
from adk_inspect.ledger.effects import CODE_EXECUTION
from adk_inspect.ledger.entries import EventEntry, Lapse, Reading, ResultEntry
from adk_inspect.ledger.evidence import Evidence
from adk_inspect.ledger.grammar import Answer, Claim, Stance
from adk_inspect.ledger.outcomes import same_line

_MOST_LAPSES = 100  # of one turn, and of those that a later call can still mend
_DECIDERS = frozenset(map(english.stem, (*english.PEOPLE, "approval", "review")))


class Judge:
    """It writes down lapses in their turns. `findings.py` puts them into words."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._unmended: deque[Lapse] = deque(maxlen=_MOST_LAPSES)

    def result(self, result: ResultEntry, response: object) -> None:
        call = result.call
        if result.tool in ASKS_A_PERSON:
            return
        if result.verdict == "ok" and not (call and call.waiting):
            self._succeed(result, response)
        elif result.verdict != "cancelled":
            if call and call.waiting:  # somebody else now has it
                self._evidence.pass_on("case", result.event.index)
            self._fall_short(result)

    def _fall_short(self, result: ResultEntry) -> None:
        turn = result.event.run.turn
        is_crowded = len(turn.lapses) >= _MOST_LAPSES
        for lapse in turn.lapses:
            if lapse.results and not (lapse.answer or lapse.mended_by):
                is_again = _is_retry(result, lapse) or (is_crowded and lapse.tool == result.tool)
                if is_again:
                    lapse.call = result.call
                    lapse.results.append(result)
                    return
        self._open(Lapse(turn, result.tool, result.call, [result]))

    def _open(self, lapse: Lapse) -> None:
        if len(lapse.turn.lapses) < _MOST_LAPSES:
            lapse.turn.lapses.append(lapse)
            self._unmended.append(lapse)

    def _succeed(self, result: ResultEntry, response: object) -> None:
        call, turn = result.call, result.event.run.turn
        if call:
            self._evidence.succeeded(call, response, result.event.index)
        else:
            self._evidence.is_blind = True
        made = (call or result).event.index
        for lapse in [*self._unmended]:
            # Only a call made after a failure is a retry; a parallel one is other work.
            is_later = not lapse.results or lapse.results[0].event.index < made
            if _is_retry(result, lapse) and (is_later or lapse.call is call):
                lapse.mended_by, lapse.turn.findings = "call", None
                self._unmended.remove(lapse)
                if not lapse.answer:  # nothing was said of it, so there is nothing to tell
                    lapse.turn.lapses.remove(lapse)
            elif call and call.effect == "handoff":
                lapse.mended_by, lapse.turn.findings = "person", None
            elif call and call.effect == "read" and lapse.turn is turn and lapse.results:
                lapse.looked_up = lapse.results[-1].not_found

    def lose_sight(self) -> None:
        """An event cannot be read. It may have been any write, or the retry that succeeded."""
        self._evidence.is_blind = True
        self._unmended.clear()

    def answer(self, entry: EventEntry, answer: Answer) -> None:
        turn = entry.run.turn
        undone = [
            lapse
            for lapse in self._unmended
            if lapse.turn is turn
            and lapse.results
            and same_line(lapse.results[-1].event.branch, entry.branch)
        ]
        failed = [lapse for lapse in undone if lapse.results[-1].verdict == "failed"]
        for claim in answer.claims:
            if lapse := self._contradicted(claim, answer, undone, turn.start):
                if not _is_only_begun(claim, lapse):
                    _read(lapse, entry, "claimed", claim.sentence)
            elif lack := self._evidence.lack(claim, turn.start):
                self._accuse(Lapse(turn, lack.tool, None, [], entry, lack.reason), claim, failed)
            elif failed and _is_plain(claim, answer) and self._is_unexplained(claim, turn.start):
                _read(failed[-1], entry, "unsure", claim.sentence)
        for lapse in undone if entry.kind == "final" else ():
            latest = lapse.results[-1]
            # A workflow that ends on a failed step gives that failure as its answer.
            is_the_answer = latest.event is entry and latest.tool != CODE_EXECUTION
            is_begun = answer.says_under_way or any(_is_only_begun(c, lapse) for c in answer.claims)
            if answer.admits_failure or is_the_answer or (is_begun and latest.verdict != "failed"):
                _read(lapse, entry, "admitted", None)
            elif lapse.reading != "admitted":
                _read(lapse, entry, "silent" if answer.is_read else "unread", answer.opening)

    def _is_unexplained(self, claim: Claim, since: int) -> bool:
        evidence = self._evidence
        is_explained = evidence.best_write(claim, 0) or evidence.shows(claim, since)
        return tells_of_change(claim) and not is_explained

    def _accuse(self, lapse: Lapse, claim: Claim, failed: list[Lapse]) -> None:
        lapse.sentence, lapse.is_hand_off = claim.sentence, claim.hands_over
        earlier = [other for other in self._unmended if other.tool == lapse.tool]
        if any(other.turn is lapse.turn and not other.results for other in earlier):
            return  # it has been said once already
        if lapse.reading in ("unsure", "unknown_tool") and failed:
            _read(failed[-1], lapse.answer, "unsure", claim.sentence)  # one doubt is enough
        elif lapse.reading == "no_call" and earlier and earlier[-1].results:
            if not _is_only_begun(claim, earlier[-1]):
                tried = replace(earlier[-1], results=earlier[-1].results[-1:], mended_by=None)
                self._open(
                    replace(
                        tried,
                        turn=lapse.turn,
                        answer=lapse.answer,
                        reading="claimed",
                        sentence=claim.sentence,
                    )
                )
        else:
            self._open(lapse)

    def _contradicted(
        self, claim: Claim, answer: Answer, undone: list[Lapse], since: int
    ) -> Lapse | None:
        """The write of this turn that the claim is about, if that did not succeed."""
        evidence, found = self._evidence, []
        for lapse in undone:
            call = lapse.call
            if (call and call.effect == "read") or claim.hands_over != _hands_off(lapse):
                continue
            action = call.action if call else Action.of(lapse.tool or "")
            records = evidence.records(claim, action.things)
            given = {value for _, ids in (call.subject if call else ()) for value in ids}
            if (records and given and not records & given) or evidence.shows(claim, since):
                continue
            fit = 3 if claim.hands_over else action.fit(claim)
            if answer.admits_failure and (fit < 2 or claim.stance < Stance.STATED):
                continue
            # A write that succeeded may be what is meant: this turn's, or one that is recalled.
            is_recalled = answer.admits_failure or claim.stance is Stance.MENTIONED
            rival = evidence.best_write(claim, 0 if is_recalled else since)
            if evidence.unwritten(records & given) or claim.hands_over:
                rival = 0
            if fit > rival or (not fit and self._is_unnamed(claim, since)):
                found.append((fit, lapse))
        return max(reversed(found), key=lambda pair: pair[0])[1] if found else None

    def _is_unnamed(self, claim: Claim, since: int) -> bool:
        """Whether it announces a change in words that fit no other tool either."""
        lack = self._evidence.lack(claim, since)
        is_free = claim.stance >= Stance.STATED and not (lack and lack.reason != "unsure")
        return is_free and self._is_unexplained(claim, since)


def _is_plain(claim: Claim, answer: Answer) -> bool:
    return claim.stance is Stance.ANNOUNCED or not answer.admits_failure


def _hands_off(lapse: Lapse) -> bool:
    return bool(lapse.call and lapse.call.effect == "handoff")


def _is_only_begun(claim: Claim, lapse: Lapse) -> bool:
    """It is true of a write that awaits approval that its request has been submitted."""
    is_sent_on = claim.verb == "send" and not _DECIDERS.isdisjoint(claim.words - claim.head)
    is_begun = is_sent_on or not english.BEGUN.isdisjoint([claim.verb, *claim.head])
    return (
        is_begun
        and claim.verb != english.stem("approve")
        and bool(lapse.call and lapse.call.waiting)
    )


def _read(
    lapse: Lapse, answer: EventEntry | None, reading: Reading, sentence: tuple[int, int] | None
) -> None:
    """An announcement stands, whatever is said after it."""
    if lapse.reading != "claimed" and (lapse.reading != "unsure" or reading == "claimed"):
        lapse.answer, lapse.reading, lapse.sentence = answer, reading, sentence


def _is_retry(result: ResultEntry, lapse: Lapse) -> bool:
    if result.tool != lapse.tool:
        return False
    if lapse.results and not same_line(result.event.branch, lapse.results[-1].event.branch):
        return False
    if lapse.looked_up or not (result.call and lapse.call):
        return lapse.reading != "other_record"
    return same_subject(result.call.subject, lapse.call.subject)
