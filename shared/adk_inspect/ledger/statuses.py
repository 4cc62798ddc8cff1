"""What one result says of its call: that it succeeded, failed, was declined or still waits."""

import re

from adk_inspect.adk import results
from adk_inspect.adk.events import ABORTED, ASKS_A_PERSON, REQUEST_CONFIRMATION, Event, Result
from adk_inspect.adk.payloads import unpacked
from adk_inspect.adk.results import REFUSALS
from adk_inspect.ledger.actions import Action
from adk_inspect.ledger.english import CHANGE, is_participle, name_words, stem
from adk_inspect.ledger.entries import CallEntry, EventEntry
from adk_inspect.ledger.grammar import tells_of_failure
from adk_inspect.ledger.rules import Rules

_SAYS_NO = re.compile(r"cancel|declin|reject|denied|abort|\bnot\b|not_", re.IGNORECASE)
_REFUSING = frozenset(map(stem, REFUSALS))
_AWAITS_APPROVAL = re.compile(r"(pending|awaiting|needs|requires)[\w -]{1,30}approval|approval.req")
_UNDER_WAY = re.compile(r"pending|waiting|progress|processing|running|queued|started|submitted")
_DENIED = re.compile(r"[^.]*?(?:not|n't) (?:be )?(\w+)")  # "Sent orders cannot be cancelled."
_FINISHED = ("approved", "completed", "complete", "done")


def verdict_of(
    rules: Rules, event: Event, result: Result, call: CallEntry | None
) -> results.Verdict:
    if event.error_code == ABORTED:
        return "cancelled"
    if result.id in event.paused_calls:
        return "waiting"
    if result.name == REQUEST_CONFIRMATION:
        refused = _refuses(result.response)
        if call and call.confirms:
            call.confirms.refused = refused
        return "declined" if refused else "ok"
    action = call.action if call else Action.of(result.name)
    verdict = results.adks_verdict(result.response) or outcome_of(rules, action, result.response)
    # A tool that asks by itself words the refusal as it likes, and may even overrule it.
    if not (call and call.refused) or verdict == "waiting":
        return verdict
    obeyed = verdict != "ok" or _SAYS_NO.search(str(result.response)[:500])
    return "declined" if obeyed else verdict


def outcome_of(rules: Rules, action: Action, response: object) -> results.Verdict:
    """A lookup may return a record that has failed, and a write may be asked to refuse one."""
    is_lookup, own = (effect := rules.effect(action.tool)) == "read", list[str]()
    is_guessed = not (is_lookup or action.tool in rules.errors.tools)
    is_done = _says_done(action, response) if is_guessed else None
    may_refuse = is_lookup or is_done or not _REFUSING.isdisjoint(action.verbs)
    own += [*REFUSALS, "approved"] if may_refuse else []
    own += ["failed"] if is_lookup or is_done or "fail" in action.verbs else []
    if not rules.errors.failed(response, action.tool, own):
        if is_done is None and is_guessed and effect != "unknown":
            is_done = not _says_undone(action, response, own)
        return "failed" if is_done is False else "ok"
    # Something that was submitted and is not approved has not been refused yet.
    is_begun = _UNDER_WAY.search(results.status_of(response)) or (
        isinstance(response, dict) and results.says_success(response)
    )
    waits = is_begun and not rules.errors.failed(response, action.tool, [*own, "approved"])
    return "waiting" if waits else "failed"


def _says_done(action: Action, response: object) -> bool | None:
    """A flag in the tool's own verb, as `refill_prescription` has in `{"refilled": false}`."""
    if type(response) is dict and CHANGE not in action.verbs:  # it may be the value that was set
        for key, value in response.items():
            is_flag = type(value) is bool and is_participle(word := key[-30:].rpartition("_")[2])
            if is_flag and stem(word) in action.verbs - action.things:
                return bool(value) if value or word == key else None
    return None


def _says_undone(action: Action, response: object, own: list[str]) -> bool:
    """Reads a write's status as an answer is read, since no list holds `insufficient_funds`.

    `make_payment` may call it `payment_status`. A status that the call asked for is the record's.
    """
    if response in ({"result": False}, {"status": False}):
        return CHANGE not in action.verbs  # it may be the value that was set
    keys = ("status", "".join(name_words(action.tool)[-1:]) + "status")
    for layer in results.layers(response):
        if isinstance(layer, str):
            denied = _DENIED.match(layer[:300])
            return bool(denied and stem(denied[1].lower()) in action.verbs - action.things)
        for key, status in layer.items():
            if isinstance(status, str) and results.plain_key(key) in keys:
                words = name_words(status)
                is_asked_for = {*map(stem, words)} <= action.verbs | action.things
                if not is_asked_for and status.lower() not in own and tells_of_failure(words):
                    return True
    return False


def goes_on(call: CallEntry, entry: EventEntry, response: object) -> bool:
    """Whether a result that is no failure leaves its work unfinished."""
    if call.tool in ASKS_A_PERSON or (call.effect == "read" and not call.long_running):
        return False
    status = results.status_of(response)
    if not call.long_running:  # its `pending` is that of the record that it changed
        return bool(_AWAITS_APPROVAL.match(status))
    # A long-running tool's own result only says that it has started. Its client sends the rest.
    return bool(_UNDER_WAY.search(status)) if entry.by_customer else status not in _FINISHED


def _refuses(response: object) -> bool:
    """ADK's own web page sends its answer as JSON under `response`."""
    if isinstance(response, dict) and response.keys() == {"response"}:
        response = unpacked(response["response"])
    return isinstance(response, dict) and response.get("confirmed") is False
