"""What the customer has asked for, in the words of the app's tools."""

import re
from collections.abc import Callable, Set

from adk_inspect.ledger.arguments import ids_in
from adk_inspect.ledger.english import stem
from adk_inspect.ledger.grammar import Claim, Reader, claiming_sentences

NEVER = -1  # stands for an event's index
_LONGEST_MESSAGE = 2000
_WORD = re.compile(r"[a-z]+")
# "Has it been refunded?" asks how things stand. "Is it possible to refund it?" asks for a refund.
_ENQUIRY = re.compile(
    r"""(?:(?:^|(?<=[.!?,\n]))\ ?(?:is|are|was|were|has|have|did|when|where|why|any)\b
        (?![^.!?\n]{0,200}\b(?:possible|way|able|can|could|chance|will\ you)\b)
      |\b(?:check|see|know|me|confirm|wondering)\ (?:if|whether)\b(?!\ (?:i|you|we)\ c)
      |\bstatus\ of\b
    )[^.!?,\n]*""",
    re.VERBOSE,
)
_COMMAND = re.compile(r"(?:^|[.,!?] |\b(?:please|you|to|now|also|actually|and) )(?=([a-z]+) )")


class Wishes:
    """Each word is kept with the index of an event."""

    def __init__(self, vocabulary: Set[str], names_a_deed: Callable[[Claim], bool]) -> None:
        self._vocabulary, self._names_a_deed = vocabulary, names_a_deed
        self.asked: dict[str, int] = {}  # when they first used it, other than to enquire
        self.ordered: dict[str, int] = {}  # when they last used it as a request's verb
        self.named: dict[str, set[str]] = {}  # the ids in that request
        self.told: dict[str, int] = {}  # when they last said that they changed it themselves
        self.enquired = NEVER  # when they last asked how things stand

    def hear(self, message: str, reader: Reader, at: int) -> None:
        text = message[:_LONGEST_MESSAGE]
        wishes, enquiries = _ENQUIRY.subn("", text.lower())
        self.enquired = at if enquiries else self.enquired
        if used := self._tools_words(wishes):
            self.asked = dict.fromkeys(used, at) | self.asked
            if verbs := used & {*map(stem, _COMMAND.findall(wishes))}:
                self.ordered |= dict.fromkeys(verbs, at)
                self.named |= dict.fromkeys(verbs, ids_in(wishes))
            if any(map(self._tools_words, claiming_sentences(text))):
                for claim in filter(self._names_a_deed, reader.read(text).claims):
                    self.told |= dict.fromkeys(claim.head & used, at)

    def _tools_words(self, text: str) -> set[str]:
        return {word for word in map(stem, _WORD.findall(text)) if word in self._vocabulary}
