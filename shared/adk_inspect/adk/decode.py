"""Turns an ADK event into the internal model: JSON in either letter case, or ADK's own object.

Only known fields can be shown, so a field that ADK adds later is only learnt from. Nothing here
raises: an event that cannot be read becomes one `unreadable` entry.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic.alias_generators import to_camel
from pydantic_core import from_json

from adk_inspect.adk.events import (
    USER,
    Attachment,
    Call,
    Compaction,
    Event,
    Kind,
    NodeOutput,
    Position,
    Result,
    Usage,
)
from adk_inspect.adk.payloads import unpacked

MAX_EVENT_WEIGHT = 20 * 2**20
_INLINE_FILE = re.compile(rb'"data": ?"[\w+/=-]*"')
_NODE_RUN = re.compile(r"@[\w-]*$")
THOUGHT_TAG = re.compile("</?(?:think|thinking|thought|reasoning)>", re.IGNORECASE)
_FROM_A_MODEL = re.compile(r"litellm\.|\d{3} [A-Z_]+\.")  # how models' clients word their errors
_JAVA_REMOVED = "__ADK_SENTINEL_REMOVED__"
_YEAR_5000 = 95_617_584_000  # in seconds; as milliseconds it is early 1973
_LONGEST_NAME = 2048  # names and ids are kept for a whole session, and none this long is shown
_READ_FIELDS = frozenset(
    spelling
    for name in (
        *("id", "timestamp", "author", "invocation_id", "branch", "partial", "content", "actions"),
        *("error_code", "usage_metadata", "long_running_tool_ids", "node_info", "finish_reason"),
        *("model_version", "input_transcription", "output_transcription", "state_delta"),
        *("artifact_delta", "transfer_to_agent", "rewind_before_invocation_id"),
    )
    for spelling in (name, to_camel(name))
)
_MALFORMED = (ValueError, TypeError, AttributeError, KeyError, OverflowError)


def decoded_size(payload: bytes) -> int:
    """About how many bytes the decoded JSON needs: each value costs far more than its text."""
    size = len(payload)
    if size < 2048:
        return 4 * size
    if not payload.isascii() or b"\\u" in payload:
        # One emoji makes every character of its string four bytes wide. Base64 holds none.
        size += 3 * (
            size - sum(file.end() - file.start() for file in _INLINE_FILE.finditer(payload))
        )
    return size + 64 * payload.count(b",") + 192 * (payload.count(b"{") + payload.count(b"["))


def seconds(value: object) -> float | None:
    """A stored time as seconds: Python writes seconds, Java milliseconds, REST an ISO string."""
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            return None
    if isinstance(value, datetime):
        value = value.replace(tzinfo=value.tzinfo or UTC).timestamp()
    if isinstance(value, int | float) and not isinstance(value, bool):
        if 0 <= value < _YEAR_5000:
            return value
        if 0 <= value < _YEAR_5000 * 1000:
            return value / 1000
    return None


def decode_json(payload: bytes | None, event_id: str, position: Position, at: object) -> Event:
    """Decodes one row. `at` is the row's own time, used if the payload has none."""
    weight = decoded_size(payload) if payload else 0
    if weight > MAX_EVENT_WEIGHT:
        event = too_large(event_id, position, at)
    else:
        try:
            return decode(from_json(payload or b""), event_id, position, at, weight)
        except ValueError:  # also for nesting deeper than 200
            event = Event(event_id, position, seconds(at), damage="damaged")
    # Its text can still be searched for the customer's details.
    event.other_data, event.weight = [payload], len(payload or b"")
    return event


def too_large(event_id: str, position: Position, at: object) -> Event:
    return Event(event_id, position, seconds(at), damage="too_large")


def decode(data: Any, event_id: str, position: Position, at: object, weight: int) -> Event:
    try:
        fields = _fields(data)
        get = fields.get
        time = get("timestamp")
        if type(time) is not float or not 0 <= time < _YEAR_5000:
            time = seconds(time)
        event = Event(event_id, position, seconds(at) if time is None else time, weight)
        event.author = _name(get("author"))
        event.invocation_id = _name(get("invocation_id") or get("invocationId"))
        event.branch = _name(get("branch"))
        event.model = _name(get("model_version") or get("modelVersion"))
        event.partial = get("partial") is True
        event.other_data = other = _unread(fields)
        if other:
            event.error_message = _text(get("error_message") or get("errorMessage"))
            event.interrupted = get("interrupted") is True
            event.ends_turn = bool(get("turn_complete") or get("turnComplete"))
        if code := get("error_code") or get("errorCode"):
            code = getattr(code, "value", code)  # ADK passes on genai's enums
            event.error_code = _name(str(code)) if isinstance(code, str | int) else "UNKNOWN"
        if usage := get("usage_metadata") or get("usageMetadata"):
            event.usage = _usage(_fields(usage))
        from_user, unfinished = event.author == USER, False
        if content := get("content"):
            content = _fields(content)
            from_user = from_user or content.get("role") == USER
            slow = get("long_running_tool_ids") or get("longRunningToolIds") or ()
            unfinished = _read_parts(event, content.get("parts") or (), slow, other)
        if event.text and "<" in event.text and not (from_user or event.partial):
            _take_out_thoughts(event, event.text)
        has_own_calls = event.calls or event.results
        if (
            other
            and not has_own_calls
            and (metadata := get("custom_metadata") or get("customMetadata"))
        ):
            event.remote_calls = _remote_calls(metadata)
        if event.text is None:
            from_user = _read_transcription(event, fields) or from_user
        if actions := get("actions"):
            _read_actions(event, _fields(actions), other)
        is_answer = _read_node(event, get("node_info") or get("nodeInfo"), get("output"))
        event.kind = _classify(event, from_user or unfinished, is_answer)
    except _MALFORMED:
        return Event(event_id, position, seconds(at), weight, damage="damaged", other_data=[data])
    return event


def _fields(value: Any) -> Mapping[str, Any]:
    return getattr(value, "__dict__", value)  # type: ignore[no-any-return]


def _unread(fields: Mapping[str, Any]) -> list[Any]:
    if _READ_FIELDS.issuperset(fields):
        return []
    return [value for name, value in fields.items() if value and name not in _READ_FIELDS]


def _text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value or None
    raise TypeError


def _name(value: object) -> str | None:
    if isinstance(value, str):
        return value[:_LONGEST_NAME] or None
    return _text(value)


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 10**9 else None


def _usage(usage: Mapping[str, Any]) -> Usage:
    get = usage.get
    counts = Usage(
        _count(get("prompt_token_count") or get("promptTokenCount")),
        _count(get("candidates_token_count") or get("candidatesTokenCount")),
        _count(get("thoughts_token_count") or get("thoughtsTokenCount")),
        _count(get("cached_content_token_count") or get("cachedContentTokenCount")),
        _count(get("total_token_count") or get("totalTokenCount")),
        _count(get("tool_use_prompt_token_count") or get("toolUsePromptTokenCount")),
    )
    sent, output, thoughts, _, total, tool_use = (count or 0 for count in counts)
    # LiteLLM counts thoughts among the candidates too, and Gemini does not. The total tells which.
    if 0 < thoughts <= output and total == sent + output + tool_use:
        return counts._replace(output=output - thoughts)
    return counts


def _read_parts(event: Event, parts: Any, long_running: Any, other: list[Any]) -> bool:
    """Says whether the parts end with code or its result, after which the model goes on."""
    texts: list[str] = []
    thoughts: list[str] = []
    calls, results, attachments = [], [], []
    runs_code = False
    for part in parts:
        get = _fields(part).get
        if (text := get("text")) is not None:
            (thoughts if get("thought") else texts).append(text)
            runs_code = runs_code and not (text.strip() and not get("thought"))
        elif call := get("function_call") or get("functionCall"):
            call = _fields(call)
            call_id, name = _name(call.get("id")), _name(call.get("name")) or ""
            calls.append(Call(call_id, name, call.get("args"), call_id in long_running))
        elif result := get("function_response") or get("functionResponse"):
            result = _fields(result)
            name = _name(result.get("name")) or ""
            results.append(Result(_name(result.get("id")), name, result.get("response")))
        elif attachment := _attachment(_fields(part), other):
            attachments.append(attachment)
            runs_code = attachment.type in ("code", "code_result")
    # One value can be split over several parts, so they are masked as one text.
    event.text = "".join(texts) or None
    event.thought = "".join(thoughts) or None
    event.calls, event.results, event.attachments = calls, results, attachments
    return runs_code


def _take_out_thoughts(event: Event, text: str) -> None:
    """Some models think aloud. A server may drop the opening tag, and a limit the closing one."""
    if tags := THOUGHT_TAG.findall(text):
        speech, thoughts = list[str](), [event.thought or ""]
        for before, piece, after in zip(
            ["</", *tags], THOUGHT_TAG.split(text), [*tags, "<"], strict=True
        ):
            is_speech = before.startswith("</") and not after.startswith("</")
            (speech if is_speech else thoughts).append(piece)
        event.text = "".join(speech).strip() or None
        event.thought = "".join(thoughts).strip() or None


def _remote_calls(metadata: object) -> list[tuple[Call, Result | None]] | None:
    """An A2A task's history holds the remote agent's calls, unless its server leaves them out."""
    if not isinstance(metadata, dict) or "a2a:response" not in metadata:
        return None
    relayed = Event("", (), None)
    with suppress(*_MALFORMED):
        parts = [
            {part["metadata"]["adk_type"]: part["data"]}
            for message in metadata["a2a:response"]["history"]
            for part in message.get("parts") or ()
            if "data" in part and "adk_type" in (part.get("metadata") or ())
        ]
        _read_parts(relayed, parts, (), [])
    results = {(result.id, result.name): result for result in relayed.results}
    return [(call, results.get((call.id, call.name))) for call in relayed.calls]


def _attachment(part: Mapping[str, Any], other: list[Any]) -> Attachment | None:
    get = part.get
    if blob := get("inline_data") or get("inlineData"):
        blob = _fields(blob)
        data = blob.get("data")
        if isinstance(data, str):  # base64
            size = (len(data) - data[-2:].count("=")) * 3 // 4
        else:
            size = len(data or b"")
        return Attachment("inline_data", _name(blob.get("mime_type") or blob.get("mimeType")), size)
    if file := get("file_data") or get("fileData"):
        file = _fields(file)
        return Attachment("file", _name(file.get("mime_type") or file.get("mimeType")))
    if code := get("executable_code") or get("executableCode"):
        other.append(source := _fields(code).get("code") or "")
        return Attachment("code", size=len(source))
    if ran := get("code_execution_result") or get("codeExecutionResult"):
        ran = _fields(ran)
        other.append(output := ran.get("output") or "")
        failed = ran.get("outcome") in ("OUTCOME_FAILED", "OUTCOME_DEADLINE_EXCEEDED")
        return Attachment("code_result", size=len(output), failed=failed)
    if get("thought") or get("thought_signature") or get("thoughtSignature"):
        return None
    other.append(part)
    return Attachment("unknown")


def _read_transcription(event: Event, data: Mapping[str, Any]) -> bool:
    """Takes speech as the event's text, and says whether it was the user's."""
    if heard := data.get("input_transcription") or data.get("inputTranscription"):
        event.text = _text(_fields(heard).get("text"))
    elif spoken := data.get("output_transcription") or data.get("outputTranscription"):
        event.text = _text(_fields(spoken).get("text"))
    return bool(heard)


def _read_actions(event: Event, actions: Mapping[str, Any], other: list[Any]) -> None:
    if not any(actions.values()):
        return
    get = actions.get
    other += _unread(actions)
    if delta := get("state_delta") or get("stateDelta"):
        event.state_delta = clean_state(delta)
        other += [{key: value} for key, value in delta.items() if key.startswith("temp:")]
    if files := get("artifact_delta") or get("artifactDelta"):
        event.artifact_delta = {name: n for name, n in files.items() if _count(n) is not None}
    event.transfer_to = _name(get("transfer_to_agent") or get("transferToAgent"))
    event.escalate = get("escalate") is True
    event.skip_summarization = bool(get("skip_summarization") or get("skipSummarization"))
    event.paused_calls = (
        *(get("requested_auth_configs") or get("requestedAuthConfigs") or ()),
        *(get("requested_tool_confirmations") or get("requestedToolConfirmations") or ()),
    )
    event.rewind_before = _name(
        get("rewind_before_invocation_id") or get("rewindBeforeInvocationId")
    )
    if compaction := get("compaction"):
        get = _fields(compaction).get
        start = seconds(get("start_timestamp") or get("startTimestamp"))
        end = seconds(get("end_timestamp") or get("endTimestamp"))
        event.compaction = Compaction(start or 0, end or 0)
        summary = _fields(get("compacted_content") or get("compactedContent") or {})
        _read_parts(event, summary.get("parts") or (), (), other)
        # The summariser reads tool results, and no customer saw its words.
        event.text, event.thought = None, event.text


def node_names(path: str) -> list[str]:
    """`wf@1/pay@2` is the second run of the node `pay` in the workflow `wf`."""
    return [_NODE_RUN.sub("", node) for node in path.split("/")]


def _read_node(event: Event, node: Any, output: object) -> bool:
    """Takes a workflow node's output or failure as a step. Says whether it is the answer."""
    node = _fields(node or {})
    path = event.node_path = _name(node.get("path"))
    if (output is None and not event.error_code) or event.text or event.calls or event.results:
        return False
    name = node_names(path)[-1] if path else event.author or ""
    if output is None:
        # Otherwise it is an agent's own error, or its model's, which the workflow passes on.
        if name != event.author and not _FROM_A_MODEL.match(event.error_message or ""):
            event.step = NodeOutput(name, None)
        return False
    event.step = NodeOutput(name, output)
    stands_for = node.get("output_for") or node.get("outputFor") or [path or ""]
    is_answer = any("/" not in whose for whose in stands_for)
    if is_answer and isinstance(unpacked(output), str):
        event.text = _text(output)
    return is_answer


def clean_state(state: Mapping[str, Any]) -> dict[str, Any]:
    """Without `temp:` keys, and with Java's removal marker as Python's null."""
    return {
        key: None if value == _JAVA_REMOVED else value
        for key, value in state.items()
        if not key.startswith("temp:")
    }


def _classify(event: Event, is_unfinished: bool, is_workflows_answer: bool) -> Kind:
    """ADK's is_final_response() is also true for user messages, errors, pauses and bare state."""
    if event.compaction or event.rewind_before:
        return "system"
    if event.calls:
        return "tool_call"
    if event.results:
        return "tool_result"
    if event.error_code or event.error_message:
        return "error"
    if event.step:
        return "final" if is_workflows_answer and not event.partial else "step"
    if event.text is None and not event.attachments:
        return "system"
    return "message" if is_unfinished or event.partial else "final"
