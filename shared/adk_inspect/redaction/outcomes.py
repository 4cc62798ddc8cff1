"""Makes a result with stand-ins end as the real one did, which the reader can see anyway."""

import json
from typing import Any

from adk_inspect.adk.payloads import unpacked
from adk_inspect.adk.results import STATUS_KEYS, plain_key
from adk_inspect.ledger.entries import CallEntry
from adk_inspect.redaction.shown import ShownMap
from adk_inspect.tool_errors import ToolErrorRule

_ENDINGS = {
    "failed": "The call failed.",
    "declined": "The customer declined this call.",
    "cancelled": "The call was cancelled.",
    "waiting": "The call has not been approved or finished.",
}


def with_outcome(response: ShownMap, call: CallEntry, rule: ToolErrorRule) -> ShownMap:
    if call.status == "ok":
        return ShownMap(_as_success(response, rule.tools.get(call.tool, rule)))
    if call.status == "failed" and rule.failed(response, call.tool):
        return response
    key = next(iter(rule.tools.get(call.tool, rule).keys), "error")
    return ShownMap(response, **{key: _ENDINGS.get(call.status, _ENDINGS["failed"])})


def _as_success(value: Any, rule: ToolErrorRule) -> Any:
    """The stand-in of `"success": true`, of `"error": "none"` or of 200 can read as a failure."""
    inner = unpacked(value)
    if not (isinstance(inner, dict) and rule.failed(inner)):
        return value
    kinds = ((rule.keys, None), (STATUS_KEYS, 200), (rule.flags, True))
    mended, sound = {}, {plain_key(key): well for keys, well in kinds for key in keys}
    for key, item in inner.items():
        is_own = key in STATUS_KEYS and isinstance(item, str)  # that of a record which has failed
        if is_own or not rule.failed({key: item}):
            mended[key] = item
        elif (plain := plain_key(key)) in sound:
            mended[key] = sound[plain]
        else:
            mended[key] = _as_success(item, rule)
    return mended if inner is value else json.dumps(mended, ensure_ascii=False)
