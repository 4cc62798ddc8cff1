"""The conventions of a tool's result: how it is wrapped, and how failures are worded."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal

from adk_inspect.adk.payloads import unpacked

Verdict = Literal["ok", "failed", "waiting", "declined", "cancelled"]
Layer = str | Mapping[str, Any]

STATUS_KEYS = ("status", "status_code", "statusCode", "http_status", "outcome", "decision")
REFUSALS = ("declined", "rejected", "denied", "refused")
NO_ERROR = re.compile(r"\W*(none|null|nil|false|no( errors?)?|n/?a|ok|success|0|)\W*", re.I)
# ADK answers for a tool, under `error`, while it needs approval and when that is refused.
_ADK_VERDICTS: dict[str, Verdict] = {
    "This tool call requires confirmation": "waiting",
    "This tool call is rejected": "declined",
}
_WRAPPERS = frozenset({"output", "response", "message", "text", "body", "data"})
_WELL = ("success", "ok")
_MOST_PARTS = 20
_FAILURE = re.compile(
    r"""\W{,8}(?:
        (?:(?:\w+\ )?(?:error|exception|failure)|failed|fatal|err|fehler|erreur|erro|errore|fout
          |ошибка|エラー|错误|오류|[\w.]+(?-i:Error|Exception))
        (?:[\]*!.]*\s*$|\**\s*[]:：(—–]|\ -\ |\ (?:code\ )?[45]\d\d\b
          |\ (?:occurred|while|when|during|al|ao|beim?|lors)\b)
      | error\ (?!handling|logging|reporting|tracking|monitoring)\w+ing\b
      | (?:sorry,?\ )?(?:(?:i|we)\ (?:was\ |were\ |am\ |are\ )?)?
        (?:failed\ to|unable\ to|could\ not|couldn.t|cannot|can.t)\ \w
      | (?:[\w#-]+\ ){1,3}(?:failed|timed\ out|could\ not\ be\ \w+|(?:['"\w#-]+\ ){0,3}not\ found)
        (?:\.?\s*$|[:.,]\ |\ (?:because|due|with)\b)
      | (?:invalid|insufficient)(?:\ [\w#-]+){1,4}(?:\.?\s*$|[:.,]\ )
      | an?\ (?:\w+\ )?error\ (?:has\ )?occurred | something\ went\ wrong | traceback\ \(most
      | (?:permission|access)\ denied | http\ [45]\d\d\b
      | [45]\d\d\ (?:bad|unauthorized|forbidden|not|too|internal|service|gateway)\b
    )""",  # noqa: RUF001 - the colon and dashes of other scripts
    re.IGNORECASE | re.VERBOSE,
)
_REFUSAL = re.compile(
    rf"\W*(?:[\w#-]+ ){{0,3}}({'|'.join(REFUSALS)})(?:\.?\s*$|[:.,] | (?:because|due|by)\b)", re.I
)
_NOTHING_FAILED = re.compile(r"\W*(no|zero|0|without)\b", re.I)
_NOT_FOUND = re.compile(r"not[ _](found|exist)|no such|unknown|invalid \w+[ _](id|number)", re.I)
_NO_SUCH_TOOL = re.compile(
    r"\b(no|no such|unknown|invalid|unregistered) (tool|function)\b"
    r"|\b(tool|function)\b.{,300}\b(not found|not exist|not registered|is unknown)",
    re.IGNORECASE | re.DOTALL,
)


def layers(response: object, depth: int = 0) -> Iterator[Layer]:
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
        elif isinstance(parts := value.get("content"), list):  # MCP's, in Python
            inner += [part.get("text") for part in parts[:_MOST_PARTS] if isinstance(part, dict)]
        elif isinstance(parts := value.get("text_output"), list):  # and in Java
            inner += parts[:_MOST_PARTS]
        for wrapped in inner:
            yield from layers(wrapped, depth + 1)


@lru_cache(maxsize=4096)
def plain_key(key: object) -> str:
    return str(key)[:80].replace("_", "").replace("-", "").lower()


def says_success(values: Mapping[str, Any]) -> bool:
    status = values.get("status")
    return values.get("success") is True or (isinstance(status, str) and status.lower() in _WELL)


def reads_as_failure(text: str) -> bool:
    start = text[:300].strip()
    found = _FAILURE.match(start)
    if not found or _NOTHING_FAILED.match(start):
        return False
    rest = start[found.end() :].partition("\n")[0].strip()
    return not (rest[:1].isalnum() and NO_ERROR.fullmatch(rest))  # as in "Error: none"


def refusal_in(text: str) -> str | None:
    """As in "Payment declined: no funds", which from a lookup is that record's own status."""
    found = _REFUSAL.match(text[:300].strip())
    return found[1].lower() if found and not _NOTHING_FAILED.match(text) else None


def is_reason(text: str) -> bool:
    return reads_as_failure(text) or bool(refusal_in(text))


def adks_verdict(response: object) -> Verdict | None:
    error = response.get("error") if isinstance(response, dict) else None
    said = error if isinstance(error, str) else ""
    return next((v for words, v in _ADK_VERDICTS.items() if said.startswith(words)), None)


def status_of(response: object) -> str:
    """The status that a result gives itself, in lower case, or else nothing."""
    statuses = (layer.get("status") for layer in layers(response) if not isinstance(layer, str))
    return next((status[:80].lower() for status in statuses if isinstance(status, str)), "")


def below_text(value: object) -> object:
    """What an allow-list's path reaches when it goes on below a string.

    That is the JSON in it. A failure in words stands under `error`, so that a tool's reason for
    failing can be listed without listing all that it returns.
    """
    value = unpacked(value)
    return {"error": value} if isinstance(value, str) and is_reason(value) else value


def declared_code(response: object) -> str | None:
    """The code that a failed result gives itself. A tool may have put anything there."""
    for layer in layers(response):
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
        for layer in layers(failure)
        for text in ([layer] if isinstance(layer, str) else layer.values())
    )
    return any(isinstance(text, str) and words.search(text[:3000]) for text in texts)
