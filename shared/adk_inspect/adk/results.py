"""Whether a tool's result is a failure. ADK has no flag for it, only people's conventions."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from adk_inspect.adk.payloads import unpacked

Verdict = Literal["ok", "failed", "waiting", "declined", "cancelled"]

# ADK answers for a tool, under `error`, while it needs approval and when that is refused.
_ADK_VERDICTS: dict[str, Verdict] = {
    "This tool call requires confirmation": "waiting",
    "This tool call is rejected": "declined",
}
_WRAPPERS = frozenset({"output", "response", "message", "text", "body"})
_STATUS_KEYS = ("status", "status_code", "statusCode", "http_status", "outcome")
_NO_ERROR = re.compile(r"\W*(none|null|nil|false|no( errors?)?|n/?a|ok|success|0|)\W*", re.I)
_FAILURE = re.compile(
    r"""\W{,8}(?:
        (?:(?:\w+\ )?(?:error|exception|failure)|failed|fatal|err|fehler|erreur|erro|errore|fout
          |ошибка|エラー|错误|오류|[\w.]+(?-i:Error|Exception))
        (?:[\]*!.]*\s*$|\**\s*[]:：(—–]|\ -\ |\ (?:code\ )?[45]\d\d\b
          |\ (?:occurred|while|when|during|al|ao|beim?|lors)\b)
      | error\ (?!handling|logging|reporting|tracking|monitoring)\w+ing\b
      | (?:sorry,?\ )?(?:(?:i|we)\ (?:was\ |were\ |am\ |are\ )?)?
        (?:failed\ to|unable\ to|could\ not|couldn.t|cannot|can.t)\ \w
      | (?:[\w#-]+\ ){1,3}(?:failed|timed\ out|not\ found)
        (?:\.?\s*$|[:.,]\ |\ (?:because|due|with)\b)
      | an?\ (?:\w+\ )?error\ (?:has\ )?occurred | something\ went\ wrong | traceback\ \(most
      | (?:permission|access)\ denied | http\ [45]\d\d\b
      | [45]\d\d\ (?:bad|unauthorized|forbidden|not|too|internal|service|gateway)\b
    )""",  # noqa: RUF001 - the colon and dashes of other scripts
    re.IGNORECASE | re.VERBOSE,
)
_NOTHING_FAILED = re.compile(r"\W*(no|zero|0|without)\b", re.I)
_NOT_FOUND = re.compile(r"not[ _](found|exist)|no such|unknown|invalid \w+[ _](id|number)", re.I)
_NO_SUCH_TOOL = re.compile(
    r"\b(no|no such|unknown|invalid|unregistered) (tool|function)\b"
    r"|\b(tool|function)\b.{,300}\b(not found|not exist|not registered|is unknown)",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class ToolErrorRule:
    """A result failed if any of these holds for it, or for the value that it wraps.

    Args:
        keys: It has a value under one of these.
        statuses: Its `status` is one of these, or an HTTP error.
        flags: One of these is false.
        phrases: It is text that begins with one of these, or in a usual way such as `Error:`.
        tools: Rules that take this one's place for single tools.
    """

    keys: tuple[str, ...] = (
        *("error", "isError", "is_error", "error_details", "errors", "exception"),
        *("error_message", "errorMessage", "error_msg", "error_code", "errorCode"),
    )
    statuses: tuple[str, ...] = ("error", "failed", "failure", "fail", "timeout", "not_found")
    flags: tuple[str, ...] = ("success", "succeeded", "successful", "ok", "is_success")
    phrases: tuple[str, ...] = ()
    tools: Mapping[str, "ToolErrorRule"] = field(default_factory=dict, hash=False)

    def failed(self, response: object) -> bool:
        return self.verdict("", response) == "failed"

    def verdict(self, tool: str, response: object) -> Verdict:
        rule = self.tools.get(tool, self)
        for layer in _layers(response):
            if isinstance(layer, str):
                if rule._text_failed(layer):
                    return "failed"
                continue
            if isinstance(error := layer.get("error"), str):
                for words, verdict in _ADK_VERDICTS.items():
                    if error.startswith(words):
                        return verdict
            if rule._map_failed(layer):
                return "failed"
        return "ok"

    def _map_failed(self, values: Mapping[str, Any]) -> bool:
        for key in values.keys() & self.keys:
            value = values[key]
            if isinstance(value, str):
                value = not _NO_ERROR.fullmatch(value[:30])
            elif key == "errors" and isinstance(value, int):  # a count, as in a report
                continue
            if value:
                return True
        if any(values[key] in (False, "false", "False") for key in values.keys() & self.flags):
            return True
        return any(self._is_bad_status(values[key]) for key in values.keys() & _STATUS_KEYS)

    def _is_bad_status(self, status: object) -> bool:
        if isinstance(status, str) and status.lower() in map(str.lower, self.statuses):
            return True
        return bool(self.statuses) and isinstance(status, int | float) and 400 <= status < 600

    def _text_failed(self, text: str) -> bool:
        start = text[:300].strip()
        if start.casefold().startswith(tuple(phrase.casefold() for phrase in self.phrases)):
            return True
        found = _FAILURE.match(start)
        if not found or _NOTHING_FAILED.match(start):
            return False
        rest = start[found.end() :].partition("\n")[0].strip()
        return not (rest[:1].isalnum() and _NO_ERROR.fullmatch(rest))  # as in "Error: none"


def _layers(response: object, depth: int = 0) -> Iterator[str | Mapping[str, Any]]:
    """The result, and each value that it only wraps. ADK puts all but a dict under `result`."""
    value = unpacked(response)
    if hasattr(value, "model_fields_set"):  # a pydantic model that ADK has not stored yet
        value = vars(value)
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict) and depth < 4:
        yield value
        inner = [value[key] for key in ("result", "structuredContent") if key in value]
        if len(value) == 1 and not _WRAPPERS.isdisjoint(value):
            inner += value.values()
        elif isinstance(parts := value.get("content"), list) and len(parts) == 1:  # MCP's
            inner += [part.get("text") for part in parts if isinstance(part, dict)]
        for wrapped in inner:
            yield from _layers(wrapped, depth + 1)


def below_text(value: object) -> object:
    """What an allow-list's path reaches when it goes on below a string.

    That is the JSON in it. A failure in words stands under `error`, so that a tool's reason for
    failing can be listed without listing all that it returns.
    """
    value = unpacked(value)
    return {"error": value} if isinstance(value, str) and ToolErrorRule().failed(value) else value


def declared_code(response: object) -> str | None:
    """The code that a failed result gives itself. A tool may have put anything there."""
    for layer in _layers(response):
        if not isinstance(layer, str):
            error = layer.get("error")
            code = layer.get("error_code") or layer.get("errorCode")
            code = code or (error.get("code") if isinstance(error, dict) else None)
            if isinstance(code := getattr(code, "value", code), str | int):
                return str(code)[:256]
    return None


def says_no_such_tool(failure: object) -> bool:
    """Whether a failed result, or an error's message, says that the model made the tool up."""
    return _says(_NO_SUCH_TOOL, failure)


def says_not_found(failure: object) -> bool:
    return _says(_NOT_FOUND, failure)


def _says(words: re.Pattern[str], failure: object) -> bool:
    texts = (
        text
        for layer in _layers(failure)
        for text in ([layer] if isinstance(layer, str) else layer.values())
    )
    return any(isinstance(text, str) and words.search(text[:3000]) for text in texts)
