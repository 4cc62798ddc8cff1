"""What a model was sent and what it answered, under the timeline's rules.

ADK and callbacks turn all kinds of data into a prompt's text: another agent's tool calls, loaded
files, memories, thoughts. The forms that are known are turned back, and go through the allow-lists.
Any other text is shown, short of raw access, only if the stored conversation has the same text.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from typing import NamedTuple

from adk_inspect.adk.events import Attachment, Call, Event, Result
from adk_inspect.adk.payloads import unpacked
from adk_inspect.common.roles import Level
from adk_inspect.redaction.redactor import MASKED_BEYOND, MAX_TEXT, Redactor
from adk_inspect.redaction.shown import REDACTED
from adk_inspect.stores.traces.messages import MAX_PARTS, Exchange, Message, Part, Thought
from adk_inspect.traces.rows import ViewFields

_LITERALS_PER_ANSWER = 500_000
_PREAMBLE = re.compile(r"For context:( below is a transcript of what another agent did, .{,500})?")
_RELAYED = re.compile(
    r"(?:For context:\s*)?\[(?P<agent>[^\]\n]{1,200})\] (?:(?P<verb>said|thought)"
    r"|called tool `(?P<called>[^`]{,200})` with parameters"
    r"|`(?P<returned>[^`]{,200})` tool returned result):\s"
)
_BEGIN, _END = "<<<BEGIN_QUOTED_AGENT_CONTENT>>>\n", "\n<<<END_QUOTED_AGENT_CONTENT>>>"
_INSTRUCTION = re.compile(
    r"The text between <<<BEGIN_SYSTEM_INSTRUCTION>>>[^\n]*\n<<<BEGIN_SYSTEM_INSTRUCTION>>>\n"
    r"(.*)\n<<<END_SYSTEM_INSTRUCTION>>>",
    re.DOTALL,
)
_MEMORY = re.compile(r"(?<=<PAST_CONVERSATIONS>).*", re.DOTALL)  # from the user's other sessions
_UNREADABLE = object()


class _Instruction(NamedTuple):
    text: str


class _Piece(NamedTuple):
    agent: str | None  # whose it was, if ADK relayed it to another
    part: Part | _Instruction


class Speech:
    """Which texts the stored conversation has now."""

    def __init__(self, events: Iterable[Event]) -> None:
        said = (event.text for event in events if event.text and not event.partial)
        self._marks = {(len(text), _hash(text)) for text in said}
        self._lengths = {length for length, _ in self._marks}

    def __contains__(self, text: str) -> bool:
        return len(text) in self._lengths and (len(text), _hash(text)) in self._marks

    def among(self, texts: list[str]) -> tuple[int, int]:
        """The slice that makes up an event's text: thoughts come before it, and additions after."""
        count, offsets = len(texts), [0, *accumulate(map(len, texts))]
        slices = {cut for n in range(count) for cut in ((n, count), (0, n + 1), (n, n + 1))}
        sized = ((offsets[end] - offsets[start], start, end) for start, end in slices)
        for length, start, end in sorted(sized, reverse=True):
            if length in self._lengths and "".join(texts[start:end]) in self:
                return start, end
        return count, count


def _hash(text: str) -> bytes:
    shown = text[: MAX_TEXT + MASKED_BEYOND]
    return hashlib.blake2b(shown.encode(errors="surrogatepass"), digest_size=16).digest()


class Prompts:
    """Turns the exchanges of one answer back into what they were made from."""

    def __init__(self, speech: Speech, *, show_instructions: bool) -> None:
        self._speech, self._show_instructions = speech, show_instructions
        # Each prompt of a trace repeats the one before, so this is done once for each text.
        self._restored: dict[str, _Piece | None] = {}
        self._masked: dict[str, str | None] = {}
        self._literals_left = _LITERALS_PER_ANSWER

    def data(self, exchange: Exchange) -> list[object]:
        """The arguments and results in it, for the redactor to learn from."""
        parts = [part for m in (*exchange.input, *exchange.output) for _, part in self._pieces(m)]
        calls = [part.args for part in parts if isinstance(part, Call)]
        return [*calls, *(part.response for part in parts if isinstance(part, Result))]

    def view(self, exchange: Exchange, redactor: Redactor) -> ViewFields:
        self._redactor, self._raw = redactor, redactor.level is Level.RAW
        newest = list(accumulate(len(message.parts) or 1 for message in reversed(exchange.input)))
        omitted = sum(parts > MAX_PARTS for parts in newest)
        sent = [self._message(message) for message in exchange.input[omitted:]]
        if exchange.instructions:
            part = self._instruction("\n".join(exchange.instructions))
            sent.insert(0, {"role": "system", "parts": [part]})
        answers = [self._message(message) for message in exchange.output[:16]]
        return {
            "input": [message for message in sent if message["parts"]],
            "output": [message for message in answers if message["parts"]],
            "omitted_messages": omitted,
            "tools": [
                self._redactor.name(name, by_developer=True) for name in exchange.tools[:MAX_PARTS]
            ],
        }

    def _pieces(self, message: Message) -> Iterator[_Piece]:
        for part in message.parts[:MAX_PARTS]:
            if not isinstance(part, str) or message.role != "user" or part in self._speech:
                yield _Piece(None, part)
                continue
            if part not in self._restored:
                self._restored[part] = self._restore(part)
            if piece := self._restored[part]:
                yield piece

    def _restore(self, text: str) -> _Piece | None:
        """The part that ADK made this text from. None for the notice before relayed parts."""
        if _PREAMBLE.fullmatch(text):
            return None
        if instruction := _INSTRUCTION.fullmatch(text):
            return _Piece(None, _Instruction(instruction[1]))
        if not (relayed := _RELAYED.match(text)):
            return _Piece(None, text)
        agent, body = (
            relayed["agent"],
            text[relayed.end() :].removeprefix(_BEGIN).removesuffix(_END),
        )
        if relayed["verb"]:
            return _Piece(agent, body if relayed["verb"] == "said" else Thought(body))
        if relayed["called"] is not None:
            return _Piece(agent, Call(None, relayed["called"], self._literal(body), False))
        return _Piece(agent, Result(None, relayed["returned"], self._literal(body)))

    def _literal(self, text: str) -> object:
        """Java writes tool data as JSON, and Python as its repr."""
        if len(text) > self._literals_left:
            return _UNREADABLE
        self._literals_left -= len(text)
        return _UNREADABLE if (value := unpacked(text)) is text else value

    def _message(self, message: Message) -> ViewFields:
        parts: list[ViewFields] = []
        for agent, group in groupby(self._pieces(message), key=lambda piece: piece.agent):
            pieces = [piece.part for piece in group]
            texts = [part for part in pieces if isinstance(part, str) and part]
            others = [self._part(part) for part in pieces if not isinstance(part, str)]
            thoughts = [part for part in others if part["type"] == "thought"]
            shown = [
                *thoughts,
                *self._texts(texts),
                *(part for part in others if part["type"] != "thought"),
            ]
            parts += (part | {"agent": agent and self._redactor.name(agent)} for part in shown)
        return {"role": message.role, "parts": parts}

    def _texts(self, texts: list[str]) -> Iterator[ViewFields]:
        start, end = (0, len(texts)) if self._raw else self._speech.among(texts)
        if start:
            yield _withheld("not_in_conversation")
        if text := "".join(texts[start:end]):  # one value can be split over several parts
            yield {"type": "text", "text": self._text(text)}
        if end < len(texts):
            yield _withheld("not_in_conversation")

    def _text(self, text: str) -> str | None:
        if text not in self._masked:
            self._masked[text] = self._redactor.text(text)
        return self._masked[text]

    def _part(self, part: Thought | Call | Result | Attachment | _Instruction) -> ViewFields:
        redactor = self._redactor
        if isinstance(part, Thought):
            return {"type": "thought", "text": redactor.thought(part.text)}
        if isinstance(part, _Instruction):
            return self._instruction(part.text)
        if isinstance(part, Attachment):
            file = {"type": part.type, "mime_type": redactor.mime_type(part.mime_type)}
            return {"type": "attachment", "attachment": file | {"size": part.size}}
        kind, stored, treat = (
            ("tool_call", part.args, redactor.args)
            if isinstance(part, Call)
            else ("tool_result", part.response, redactor.result)
        )
        name = redactor.name(part.name) if part.name else REDACTED
        if stored is _UNREADABLE:
            return {"type": kind, "name": name, "reason": "unreadable"}
        return {"type": kind, "name": name, "data": treat(part.name, stored)}

    def _instruction(self, text: str) -> ViewFields:
        """ADK writes state and files into it unmarked, so only the operator can vouch for it."""
        if not self._raw:
            if not self._show_instructions:
                return _withheld("instructions_off")
            text = _MEMORY.sub(f"\n{REDACTED}", text)
        return {"type": "instruction", "text": self._text(text)}


def _withheld(reason: str) -> ViewFields:
    return {"type": "withheld", "reason": reason}
