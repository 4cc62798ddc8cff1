"""Puts one run's events together again, from the callbacks that the Agent Analytics plugin logged.

They are built as ADK would have stored them, so that the ledger alone says what they mean.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from adk_inspect.adk.events import ASKS_A_PERSON, USER
from adk_inspect.adk.results import says_no_such_tool
from adk_inspect.dashboards.queries import QueryRow

MODEL_ERROR = "LLM_ERROR"  # The table keeps the message, and not always the code.
_TEXT_PART = re.compile(r"(?:^| \| )text: '(.*?)(?:'(?= \| (?:text|call|resp): |$)|$)", re.DOTALL)
_JAVAS_TOKEN_KEYS = {"prompt": "prompt_token_count", "completion": "candidates_token_count"}

StoredEvent = dict[str, Any]


class LoggedError(NamedTuple):
    """An exception, which no event need show. Without a `tool` it is a model's."""

    at: float
    agent: str
    call_id: str | None = None
    tool: str | None = None
    message: str = ""


class LoggedRun:
    def __init__(self, invocation: str, waiting: dict[str, str]) -> None:
        """`waiting` is the session's: by tool, the id of a call that a later run may answer."""
        self.start: QueryRow | None = None
        self.sent: StoredEvent = {"author": USER, "invocation_id": invocation}
        self.happened: list[StoredEvent | LoggedError] = []
        self.durations: dict[str | None, float] = {}
        self.made_up: set[str] = set()
        self._invocation, self._waiting = invocation, waiting
        # By agent: its latest model, that one's reply, and the results of that reply's calls.
        self._models: dict[str, str | None] = {}
        self._replies: dict[str, StoredEvent] = {}
        self._results: dict[str, StoredEvent] = {}
        self._started: dict[tuple[str, str], tuple[str, float]] = {}
        self._raised: dict[str, list[LoggedError]] = {}
        self._long_running: set[str] = set()
        self._send({"text": "(a message)"})

    def add(self, row: QueryRow) -> None:
        agent, kind, payload = row["agent"], row["event_type"], as_map(row["payload"])
        tool = str(payload.get("tool"))
        if kind == "USER_MESSAGE_RECEIVED":
            self._send({"text": str(payload.get("text_summary") or "(a message)")})
        elif self.start is None:  # The user has answered a call.
            answer = {
                "id": self._waiting.get(tool),
                "name": tool,
                "response": payload.get("result"),
            }
            self._send({"function_response": answer})
        elif kind == "LLM_REQUEST":
            self._answer_exceptions(row)
            self._models[agent] = row["model"]
            self._replies.pop(agent, None)
            self._results.pop(agent, None)
        elif kind == "LLM_RESPONSE":
            self._reply(row, payload.get("response"))
        elif kind == "LLM_ERROR":
            self.happened.append(LoggedError(row["timestamp"].timestamp(), agent))
        elif kind in ("NODE_OUTPUT", "NODE_ERROR"):
            self._node(row, payload.get("error_code") if kind == "NODE_ERROR" else None)
        elif kind == "AGENT_TRANSFER":
            event = self._results.get(agent) or self._event(row)
            event["actions"]["transfer_to_agent"] = str(payload.get("to_agent"))
        elif tool in ASKS_A_PERSON:
            if kind.startswith("HITL_") and "args" in payload:
                self._request(row, tool, as_map(payload["args"]))
        elif kind == "TOOL_PAUSED":  # It comes before the tool starts.
            self._long_running.add(tool)
        elif kind == "TOOL_STARTING":
            self._call(row, tool, payload.get("args"))
        elif kind in ("TOOL_COMPLETED", "TOOL_ERROR"):
            self._result(row, tool, payload.get("result"))

    def complete(self) -> None:
        """The run has closed normally, so an output or a result that came last was its answer."""
        last = self.happened[-1] if self.happened else None
        if isinstance(last, dict):
            last["actions"]["skip_summarization"] = not last.get("long_running_tool_ids")
            if "output" in last:
                last["node_info"]["output_for"] = [last["author"]]

    def _send(self, part: StoredEvent) -> None:
        self.sent["content"] = {"parts": [part]}

    def _event(self, row: QueryRow, latest: dict[str, StoredEvent] | None = None) -> StoredEvent:
        """A new event, or the agent's one in `latest`, which then ends with this row."""
        agent = row["agent"]
        event = None if latest is None else latest.get(agent)
        if event is None:
            event = {"author": agent, "invocation_id": self._invocation, "actions": {}}
            event["content"] = {"parts": []}
            self.happened.append(event)
            if latest is not None:
                latest[agent] = event
        event["timestamp"] = row["timestamp"].timestamp()
        return event

    def _answer_exceptions(self, row: QueryRow) -> None:
        """The model is asked again, so a callback answered those calls. That is not logged."""
        for raised in self._raised.pop(row["agent"], ()):
            result: StoredEvent = {"id": raised.call_id, "name": raised.tool, "response": {}}
            self._event(row, self._results)["content"]["parts"].append(
                {"function_response": result}
            )

    def _reply(self, row: QueryRow, response: object) -> None:
        """Streamed chunks are logged too, and the whole response comes last."""
        event, reason = self._event(row, self._replies), row["finish_reason"]
        event["model_version"] = row["model"] or self._models.get(row["agent"])
        is_empty = response in (None, "None")
        event["content"]["parts"] = [] if is_empty else [_speech(response)]
        if row["has_error"] or is_empty:
            event["error_code"] = MODEL_ERROR if reason in (None, "STOP") else reason
        counts = as_map(row["token_counts"])
        event["usage_metadata"] = {_JAVAS_TOKEN_KEYS.get(k, k): n for k, n in counts.items()}

    def _node(self, row: QueryRow, error_code: object) -> None:
        reply = self._replies.get(row["agent"])
        if reply and self.happened[-1] is reply and not self._started:  # It tells of that reply.
            reply["error_code"] = error_code or reply.get("error_code")
            return
        last, event = self.happened[-1:], self._event(row)
        if not (error_code and last and isinstance(last[0], LoggedError) and not last[0].tool):
            event["node_info"] = {"path": row["node_path"]}  # else it passes on its model's error
        event.update({"error_code": error_code} if error_code else {"output": row["payload"]})

    def _call(self, row: QueryRow, tool: str, args: object) -> None:
        reply, at = self._replies.get(row["agent"]), row["timestamp"].timestamp()
        call_id = f"{self._invocation}/{at}/{len(self._started)}"
        if reply:
            call = {"id": call_id, "name": tool, "args": args}
            parts = [part for part in reply["content"]["parts"] if "inline_data" not in part]
            reply["content"]["parts"] = [*parts, {"function_call": call}]
            if tool in self._long_running:
                reply.setdefault("long_running_tool_ids", []).append(call_id)
            self._waiting[tool] = call_id
        self._started[row["span_id"], tool] = self._waiting.get(tool, call_id), at

    def _request(self, row: QueryRow, tool: str, args: Mapping[str, Any]) -> None:
        inner = as_map(args.get("originalFunctionCall"))
        inner_id = self._waiting.get(str(inner.get("name")))
        call_id = self._waiting[tool] = f"{inner_id}/{tool}"
        args = {"originalFunctionCall": {**inner, "id": inner_id}}
        event = self._event(row)
        event["content"]["parts"] = [{"function_call": {"id": call_id, "name": tool, "args": args}}]
        event["long_running_tool_ids"] = [call_id]
        if inner_id and (results := self._results.get(row["agent"])):
            results["actions"].setdefault("requested_tool_confirmations", []).append(inner_id)

    def _result(self, row: QueryRow, tool: str, response: object) -> None:
        at, agent = row["timestamp"].timestamp(), row["agent"]
        call_id, started_at = self._started.pop((row["span_id"], tool), (None, None))
        if started_at is not None:
            self.durations[call_id] = at - started_at
        if row["event_type"] == "TOOL_ERROR":
            if says_no_such_tool(row["tool_error"]):
                self.made_up.add(tool)
            if row["tool_error"] != "CancelledError":  # Then it did not fail: it was stopped.
                self.happened.append(
                    raised := LoggedError(at, agent, call_id, tool, str(row["tool_error"] or ""))
                )
                self._raised.setdefault(agent, []).append(raised)
            return
        if tool in self._long_running and not response:
            return
        event = self._event(row, self._results)
        result = {"id": call_id, "name": tool, "response": response}
        event["content"]["parts"].append({"function_response": result})
        if tool == "transfer_to_agent" and (reply := self._replies.get(agent)):
            # Java's plugin logs no AGENT_TRANSFER.
            for part in reply["content"]["parts"]:
                if target := as_map(as_map(part.get("function_call")).get("args")).get(
                    "agent_name"
                ):
                    event["actions"]["transfer_to_agent"] = str(target)


def _speech(response: object) -> StoredEvent:
    """Python's plugin logs `text: 'Hello' | call: lookup`, and Java's a `text_summary`."""
    summary = as_map(response).get("text_summary")
    text = summary if isinstance(summary, str) else "".join(_TEXT_PART.findall(str(response)))
    return {"text": text} if text else {"inline_data": {"data": ""}}


def as_map(value: object) -> Mapping[str, Any]:
    """A content formatter may have put anything in a JSON column."""
    return value if isinstance(value, dict) else {}
