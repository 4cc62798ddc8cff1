"""What a session has shown so far, which can bear out what an agent says that it did."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple, get_args

from adk_inspect.adk.payloads import unpacked
from adk_inspect.ledger import english
from adk_inspect.ledger.actions import Action, deeds, tells_of_change
from adk_inspect.ledger.arguments import ids_in, plain_id
from adk_inspect.ledger.effects import Effect
from adk_inspect.ledger.english import name_words, stem
from adk_inspect.ledger.entries import CallEntry
from adk_inspect.ledger.grammar import Claim, Stance
from adk_inspect.ledger.wishes import NEVER, Wishes

_MOST_TOOLS, _MOST_WORDS, _MOST_IDS = 256, 500, 20_000
_MOST_CONTAINERS, _MOST_VALUES, _LONGEST_TEXT = 40, 60, 300  # that are read of one result
_LONGEST_KEY = 60
_STATUS_KEY = re.compile(r"status|state|type|result|message|text|output|response|summary", re.I)
_WENT_WELL = re.compile(r"(succe|complet|process|confirm|approv|issued|done|paid)", re.I)
_WORD = re.compile(r"[a-z]+")
Passing = Literal["handoff", "transfer", "case"]  # to a person, to an agent, or for approval


class Lack(NamedTuple):
    """Why a claim is not borne out."""

    reason: Literal["no_call", "other_record", "unknown_tool", "unsure"]
    tool: str | None


class Evidence:
    """Each fact is kept with the index of its latest event, to tell this turn's from older ones."""

    def __init__(self, effects: Iterable[tuple[str, Effect]]) -> None:
        self.is_blind = False  # some event was not read, and may have been a write
        self._tools: dict[Action, Effect] = {}  # all of the app's that do more than read
        self._vocabulary: set[str] = set()
        self._writes: dict[Action, int] = {}
        self._unknown: dict[Action, int] = {}  # calls that may have changed anything
        self._lookups: dict[Action, int] = {}
        self._passed_on = dict.fromkeys(get_args(Passing), NEVER)
        self._written: set[str] = set()  # ids that a write was given, or returned
        self._kinds: set[str] = set()  # of the ids that writes take: their shapes, and their keys
        self._keys: dict[str, str] = {}  # by id, the argument in which some call had it
        self._shown: dict[str, tuple[int, set[str]]] = {}  # by word: when, and of which ids
        self.wishes = Wishes(self._vocabulary, partial(_names_a_deed, self._tools))
        self._in_passing: set[Action] = set()  # what was announced along with another write
        for tool, effect in effects:
            self.offer(tool, effect)

    def offer(self, tool: str, effect: Effect) -> None:
        if effect != "read" and len(self._tools) < _MOST_TOOLS:
            self._tools[action := Action.of(tool)] = effect
            self._vocabulary |= action.verbs | action.things

    def tried(self, call: CallEntry) -> None:
        self.offer(call.tool, call.effect)
        for key, ids in call.subject if len(self._keys) < _MOST_IDS else ():
            self._keys |= dict.fromkeys(ids, key)
            if call.effect != "read":
                self._kinds.update([key], map(_shape, ids))

    def succeeded(self, call: CallEntry, response: object, at: int) -> None:
        if call.tool == "transfer_to_agent":
            self.pass_on("transfer", at)
        elif call.effect == "handoff":
            self.pass_on("handoff", at)
        elif call.effect == "unknown" or call.is_agent:
            self.doubt(call.action, at)
        else:
            _note(self._lookups if call.effect == "read" else self._writes, call.action, at)
            self._read_result(call, response, at)

    def doubt(self, action: Action, at: int) -> None:
        _note(self._unknown, action, at)

    def pass_on(self, how: Passing, at: int) -> None:
        self._passed_on[how] = at

    def records(self, claim: Claim, things: frozenset[str]) -> set[str]:
        """The ids in a claim that are of a kind that writes take, and not counts or prices."""
        return {
            value
            for before, value in claim.ids
            if (before == "#" or before in things or len(value) > 4 or not value[0].isdigit())
            and (_shape(value) in self._kinds or self._keys.get(value) in self._kinds)
        }

    def unwritten(self, records: set[str]) -> set[str]:
        return records - self._written

    def best_write(self, claim: Claim, since: int) -> int:
        """How well the writes that succeeded fit it. Any at all fits a little."""
        return max((a.fit(claim) or 1 for a, at in self._writes.items() if at >= since), default=0)

    def shows(self, claim: Claim, since: int) -> bool:
        """Whether a result showed it already so. News must rest on a lookup of this turn."""
        known = {value for _, value in claim.ids if value in self._keys}
        records = self.unwritten(known | self.records(claim, claim.words))
        oldest = since if claim.stance is Stance.ANNOUNCED else NEVER
        for word in deeds(claim) if claim.stance is not Stance.OWN else ():
            if (seen := self._shown.get(word)) and seen[0] >= oldest and records <= seen[1]:
                return bool(claim.ids) or not self._wants_another(word, seen[1])
        return False

    def _wants_another(self, deed: str, shown: set[str]) -> bool:
        """An order that was cancelled long ago says nothing of the one that the customer named."""
        named = {value for value in self.wishes.named.get(deed, ()) if len(value) > 4}
        return named.isdisjoint(shown) and not {*map(_shape, named)}.isdisjoint(map(_shape, shown))

    def lack(self, claim: Claim, since: int) -> Lack | None:
        """`since` is the index at which the claim's turn began."""
        if self.is_blind or self._is_report(claim, since):
            return None
        lack = self._hand_off(claim, since) if claim.hands_over else self._change(claim, since)
        if not lack:
            return None
        unknown = [a for a, at in self._unknown.items() if not self._was_asked_after(claim, at)]
        if unknown:
            tool = max(reversed(unknown), key=lambda action: action.fit(claim)).tool
            return Lack("unknown_tool", tool or lack.tool)
        return lack

    def _is_report(self, claim: Claim, since: int) -> bool:
        """Whether it tells how a record stands. The customer's wish settles a passive sentence."""
        is_wished = not self.wishes.asked.keys().isdisjoint(deeds(claim) - english.VAGUE)
        has_looked = max(self._lookups.values(), default=NEVER) >= since
        if claim.stance is Stance.MENTIONED:
            is_news = claim.is_plain and is_wished and not (has_looked or self._writes)
            return not (is_news and _names_a_deed(self._tools, claim))
        is_answer = self.wishes.enquired >= since and has_looked and claim.stance is not Stance.OWN
        return is_answer and not is_wished and claim.verb not in self.wishes.asked

    def _was_asked_after(self, claim: Claim, at: int) -> bool:
        """A call that was made before the customer first asked for a deed did not do it."""
        return claim.verb not in english.VAGUE and self.wishes.asked.get(claim.verb, NEVER) > at

    def _hand_off(self, claim: Claim, since: int) -> Lack | None:
        # A case, unlike a customer, can also be passed on by opening a ticket.
        is_case = bool(claim.head) or not claim.is_yours
        by_write = self.best_write(claim, since) > (not is_case)
        awaits = is_case and self._passed_on["case"] >= since
        if self._passed_on["handoff"] > NEVER or by_write or awaits or self.shows(claim, since):
            return None
        tool = next((a.tool for a, effect in self._tools.items() if effect == "handoff"), None)
        if self._passed_on["transfer"] >= since:  # the other agent may yet fetch a person
            return Lack("unsure", tool) if tool and "human" in claim.words else None
        return Lack("no_call" if tool else "unsure", tool)

    def _change(self, claim: Claim, since: int) -> Lack | None:
        tools = [action for action, effect in self._tools.items() if effect != "handoff"]
        action = max(tools, key=lambda t: (t.fit(claim), -len(t.things)), default=None)
        if action is None or not action.fit(claim):
            may_be_hidden = not tools or max(self._unknown.values(), default=NEVER) >= since
            may_be_hidden |= claim.stance >= Stance.ANNOUNCED
            is_loose = tells_of_change(claim) and claim.is_yours and not self._writes
            is_open = may_be_hidden and is_loose and not self.shows(claim, since)
            return Lack("unsure", None) if is_open else None
        if self._writes and self.unwritten(self.records(claim, action.things)):
            return None if self.shows(claim, since) else Lack("other_record", action.tool)
        named = action.things & claim.words - action.verbs
        if self._is_wanted_again(claim, action):
            return Lack("unsure", action.tool)
        if self._is_done(claim, action, named, since) or self.shows(claim, since):
            return None
        if claim.stance is not Stance.OWN and any(
            self.wishes.told.get(w, NEVER) >= since for w in named
        ):
            return None
        has_thing = not action.things.isdisjoint(claim.words)
        # The verb alone fits, and the thing is none of the tool's: "Airplane mode is disabled".
        is_elsewhere = claim.head and not has_thing and claim.verb in action.verbs
        is_wanted = claim.stance is Stance.OWN and claim.verb in self.wishes.asked
        if is_elsewhere and not (is_wanted or (claim.is_yours and claim.stance > Stance.STATE)):
            return None
        # A lookup of something that no write is named for may have been the deed, as `get_ride` is.
        lookups = [Action.of(lookup.tool) for lookup, at in self._lookups.items() if at >= since]
        others = [lookup for lookup in lookups if self._vocabulary.isdisjoint(lookup.things)]
        may_be_read = claim.stance is Stance.STATE or (claim.stance is Stance.STATED and lookups)
        is_unsure = (
            (is_elsewhere and claim.stance is not Stance.OWN)
            or any(not has_thing or a.things & claim.head for a in others)
            or (may_be_read and action.verbs.isdisjoint(self.wishes.asked))
            or self._tools[action] == "unknown"
        )
        is_named = claim.verb or len(tools) == 1  # an operator's phrase fits every tool alike
        return Lack("unsure" if is_unsure else "no_call", action.tool if is_named else None)

    def _is_wanted_again(self, claim: Claim, action: Action) -> bool:
        """An earlier write does not bear out news of a deed that was asked for since."""
        is_news = claim.stance >= Stance.ANNOUNCED and not self.records(claim, action.things)
        has_done = any(write.tool == action.tool for write in self._writes)
        wanted = self.wishes.ordered.get(claim.verb, NEVER)
        return is_news and has_done and wanted > max(self._writes.values())

    def _is_done(self, claim: Claim, action: Action, named: frozenset[str], since: int) -> bool:
        """Whether a write did it, or may have done it in passing, as cancelling refunds."""
        is_retold = claim.stance <= Stance.STATED
        wanted = named | (deeds(claim) - english.VAGUE) & self._vocabulary
        for write, at in self._writes.items():
            if write.tool == action.tool or (write.fit(claim) and named <= write.things):
                return True
            # What the customer asked for, of a thing that the write left alone, is no side effect.
            is_separate = named - write.things and wanted <= self.wishes.asked.keys()
            if at >= since and not is_separate:
                self._in_passing.add(action)
                return True
            # It is told in other words than the first time.
            if (
                is_retold
                and named
                and named <= write.things
                and not self._was_asked_after(claim, at)
            ):
                return True
        return action in self._in_passing

    def _read_result(self, call: CallEntry, response: object, at: int) -> None:
        given = {value for _, ids in call.subject for value in ids}
        is_noted = call.effect == "write" and len(self._written) < _MOST_IDS
        for values in _maps(response):
            words, ids = list[str](), set(given)
            for key, value in values.items():
                if value is True:
                    words += filter(english.is_participle, name_words(key))
                elif not (holds := _what_it_holds(key[-_LONGEST_KEY:])):
                    continue
                elif holds == "id" and type(value) in (str, int):
                    ids.add(plain_id(value))
                    if call.effect == "read":  # a record that exists was made at some time
                        self._show(name_words(key)[-2:-1], ids, NEVER)
                elif type(value) is str and len(value) <= _LONGEST_TEXT:
                    words += _statuses(value, call.tool)
            if words:
                self._show(words, ids, at)
            if is_noted:
                self._written |= ids | _new_ids(values) - self._keys.keys()

    def _show(self, words: Iterable[str], ids: set[str], at: int) -> None:
        for word in map(stem, words):
            if word in self._shown or len(self._shown) < _MOST_WORDS:
                before, known = self._shown.get(word) or (NEVER, set())
                known.update(ids if len(known) < _MOST_WORDS else ())
                self._shown[word] = max(at, before), known


def _names_a_deed(tools: Iterable[Action], claim: Claim) -> bool:
    """Whether it has both the verb and the thing of some tool."""
    return any(tool.fit(claim) > 2 for tool in tools)


def _note(facts: dict[Action, int], action: Action, at: int) -> None:
    if facts.pop(action, None) is not None or len(facts) < _MOST_TOOLS:
        facts[action] = at


@lru_cache(maxsize=1024)
def _what_it_holds(key: str) -> Literal["id", "status"] | None:
    if key.endswith(("id", "Id", "number")):
        return "id"
    return "status" if _STATUS_KEY.search(key) else None


def _new_ids(values: dict[str, Any]) -> set[str]:
    """A write may tell of the record that it made under any key, or in a sentence."""
    texts = (text for text in values.values() if type(text) is str and len(text) <= _LONGEST_TEXT)
    return ids_in(" ".join(texts))


def _shape(value: str) -> str:
    return re.sub(r"\d", "9", value)


def _statuses(text: str, tool: str) -> list[str]:
    """The words of a status, or what a message says has happened."""
    words = _WORD.findall(text.lower())
    if not english.DENIALS.isdisjoint(words) or not english.MODALS.isdisjoint(words[:-1][:4]):
        return []
    if len(words) > 3:
        return [*filter(english.is_participle, words)]
    # `get_refund` says "processed".
    return words + name_words(tool)[1:] if _WENT_WELL.match(text) and "succe" not in text else words


def _maps(response: object) -> Iterator[dict[str, Any]]:
    """The topmost maps in a result, also in JSON that it holds as text."""
    queue = [response]
    for item in queue:
        if type(item := unpacked(item)) is list:
            queue += item[: _MOST_CONTAINERS - len(queue)]
        elif type(item) is str:
            yield {"result": item}
        elif type(item) is dict and len(item) <= _MOST_VALUES:
            yield item
            for value in item.values() if len(queue) < _MOST_CONTAINERS else ():
                kind = type(value)
                if kind is dict or kind is list or (kind is str and value.startswith(("{", "["))):
                    queue.append(value)
            del queue[_MOST_CONTAINERS:]
