"""What a tool does and to what, in the words of its own name. The app supplies the vocabulary."""

from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from adk_inspect.ledger import english
from adk_inspect.ledger.effects import CHANGES, verb_in
from adk_inspect.ledger.english import name_words, stem
from adk_inspect.ledger.grammar import Claim, Stance

_CHOICES = ("status", "state", "action", "operation", "decision")
_MOST_KEYS = 40
_LEANING = english.LIGHT | english.VAGUE - {english.CHANGE}


class Action(NamedTuple):
    tool: str
    verbs: frozenset[str]  # `cancel_order` cancels, and `issue_refund` refunds
    things: frozenset[str]  # from the name and, for a call, from its arguments' names

    @classmethod
    def of(cls, tool: str, args: object = None) -> "Action":
        given = args if isinstance(args, dict) else {}
        keys = [*islice(given, _MOST_KEYS)]
        chosen = (given[key] for key in keys if key.lower().endswith(_CHOICES))
        values = tuple(value[:40] for value in chosen if isinstance(value, str))
        return _action(tool, tuple(key[:80] for key in keys), values)

    def fit(self, claim: Claim) -> int:
        """Positive if it does what the claim says, and the higher the more of it is named."""
        named = len(self.things & claim.words)
        if not claim.verb:
            return 1
        if not self.verbs.isdisjoint(deeds(claim)):
            needs_a_thing = claim.verb in english.VAGUE or _has_checked(claim)
            return 2 + named if named or not needs_a_thing else 0
        # `update_order` adds things to an order, and removes them.
        return int(bool(named) and claim.verb in english.VAGUE and english.CHANGE in self.verbs)


def deeds(claim: Claim) -> frozenset[str]:
    """The words that may say what was done: its verb, or the noun that a light verb leans on."""
    if claim.verb in _LEANING and not _has_checked(claim):
        return claim.head - english.LIGHT | {claim.verb} - english.LIGHT
    return frozenset([claim.verb])


def _has_checked(claim: Claim) -> bool:
    """As in "I have confirmed your identity"."""
    return claim.verb == "confirm" and claim.stance is Stance.OWN


def tells_of_change(claim: Claim) -> bool:
    """Whether it announces some change to the customer, whatever tools there may be."""
    is_own_work = claim.stance is Stance.OWN and claim.head and not claim.is_yours
    return (not claim.verb or claim.verb in CHANGES) and not (is_own_work or _has_checked(claim))


@lru_cache(maxsize=1024)
def _action(tool: str, keys: tuple[str, ...], chosen: tuple[str, ...]) -> Action:
    words = [
        word
        for word in name_words(tool.replace("set_up", "setup"))
        if word not in english.PREPOSITIONS
    ]
    verb = stem(verb_in(words))
    things = frozenset(map(stem, words)) - {verb} - english.LIGHT
    verbs = {verb, *(stem(word) for value in chosen for word in name_words(value))}
    if verb in english.LIGHT or verb == stem("send"):
        verbs |= things
    return Action(tool, frozenset(verbs), things.union(*(map(stem, name_words(k)) for k in keys)))
