"""The plugin that answers an agent's calls from an exported case.

ADK's own environment simulation lets a call that it has no answer for reach the tool.
"""

import copy
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from google.adk.agents import BaseAgent
from google.adk.agents.callback_context import CallbackContext
from google.adk.agents.invocation_context import InvocationContext
from google.adk.apps import App
from google.adk.evaluation.eval_case import EvalCase, get_all_tool_calls, get_all_tool_responses
from google.adk.evaluation.eval_set import EvalSet
from google.adk.plugins import BasePlugin
from google.adk.tools import BaseTool, ToolContext, exit_loop, transfer_to_agent

from adk_inspect.adk.events import CASE_KEY
from adk_inspect.adk.payloads import unpacked

NOT_RECORDED, MARKED_WRONG = "NOT_RECORDED", "MARKED_WRONG"
_ACTIONS = ("transfer_to_agent", "escalate", "skip_summarization")
# These only steer ADK, and touch nothing outside the run.
_STEERING_FUNCTIONS = (transfer_to_agent, exit_loop)
_STEERING_CLASSES = ("TransferToAgentTool", "SetModelResponseTool", "FinishTaskTool")


@dataclass(frozen=True, eq=False)
class _Recording:
    turn: int
    tool: str | None
    args: dict[str, Any]
    response: dict[str, Any]
    note: dict[str, Any]

    def answers(self, tool: str, args: dict[str, Any]) -> bool:
        compared = (self.args.keys() | args.keys()) - set(self.note.get("free_args", ()))
        return tool == self.tool and all(
            unpacked(self.args.get(key)) == unpacked(args.get(key)) for key in compared
        )


class RecordedTools(BasePlugin):
    """Answers each call from a case's recorded results, so that no live tool runs.

    Args:
        eval_set: The exported `.evalset.json` file.
        run_nodes: Whether to run a workflow. Its function nodes are no tools, so they run for real.
    """

    def __init__(self, eval_set: str | os.PathLike[str], *, run_nodes: bool = False) -> None:
        super().__init__(name="adk_inspect_recorded_tools")
        cases = EvalSet.model_validate_json(Path(eval_set).read_text("utf-8-sig")).eval_cases
        self._cases = {_name_of(case): _recordings(case) for case in cases}
        self._run_nodes = run_nodes
        self._turns = Counter[str]()  # by session
        self._used: set[tuple[str, _Recording]] = set()

    async def on_user_message_callback(
        self, *, invocation_context: InvocationContext, user_message: object
    ) -> None:
        if not (self._run_nodes or isinstance(invocation_context.agent, BaseAgent)):
            raise ValueError(
                "This agent is a workflow, and its function nodes would run for real."
                " If they are safe to run, pass run_nodes=True."
            )
        self._turns[invocation_context.session.id] += 1

    async def before_agent_callback(
        self, *, agent: BaseAgent, callback_context: CallbackContext
    ) -> None:
        if any(kind.__name__ == "RemoteA2aAgent" for kind in type(agent).__mro__):
            raise ValueError(f"{agent.name} is on another server, where its live tools would run.")

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> dict[str, Any] | None:
        if _only_steers(tool):
            return None
        session = tool_context.session.id
        only = next(iter(self._cases)) if len(self._cases) == 1 else ""
        recorded = self._cases.get(tool_context.state.get(CASE_KEY, only), [])
        if not (fitting := [r for r in recorded if r.answers(tool.name, tool_args)]):
            message = f"This case has no recorded call of {tool.name} with these arguments."
            return {"error": f"{message} The tool did not run.", "error_code": NOT_RECORDED}
        # A lookup can give one result before a change and another after it.
        turn = self._turns[session]
        due = [r for r in fitting if r.turn <= turn] or fitting[:1]
        unused = (r for r in due if r.turn == turn and (session, r) not in self._used)
        chosen = next(unused, due[-1])
        self._used.add((session, chosen))
        tool_context.state.update(copy.deepcopy(chosen.note.get("state_delta", {})))
        for action in filter(chosen.note.get, _ACTIONS):
            setattr(tool_context.actions, action, chosen.note[action])
        return copy.deepcopy(chosen.response) or {"result": None}


def recorded_app(
    agent_folder: str | os.PathLike[str],
    eval_set: str | os.PathLike[str],
    *,
    run_nodes: bool = False,
) -> App:
    """The agent that `adk web` would load from that folder, with `RecordedTools` first.

    The recorder is left out, so that a test's runs stay off the dashboards.
    """
    from google.adk.cli.utils.agent_loader import AgentLoader

    folder = Path(agent_folder).resolve()
    if not folder.is_dir():
        raise FileNotFoundError(
            f"There is no agent in {folder}. Put the exported folder beside the agent's,"
            " or name the agent's folder in the exported __init__.py."
        )
    loaded = AgentLoader(str(folder.parent)).load_agent(folder.name)
    app = loaded if isinstance(loaded, App) else App(name="recorded", root_agent=loaded)
    others = [plugin for plugin in app.plugins if plugin.name != "adk_inspect_recorder"]
    plugins = [RecordedTools(eval_set, run_nodes=run_nodes), *others]
    return app.model_copy(update={"plugins": plugins})


def _only_steers(tool: BaseTool) -> bool:
    kind = type(tool)
    is_adks = kind.__module__.startswith("google.adk.") and kind.__name__ in _STEERING_CLASSES
    return is_adks or getattr(tool, "func", None) in _STEERING_FUNCTIONS


def _name_of(case: EvalCase) -> str:
    name: str = (case.session_input.state if case.session_input else {}).get(CASE_KEY, case.eval_id)
    return name


def _recordings(case: EvalCase) -> list[_Recording]:
    own = (case.model_extra or {}).get("adk_inspect", {})
    if (version := own.get("format_version", 1)) != 1:
        raise ValueError(f"{case.eval_id} has format {version}. Upgrade adk-inspect to run it.")
    notes = {note["id"]: note for note in own.get("calls", ())}
    found, turns = [], {}
    for number, turn in enumerate(case.conversation or (), 1):
        turns[turn.invocation_id] = number
        results = [*get_all_tool_responses(turn.intermediate_data)]
        for call in get_all_tool_calls(turn.intermediate_data):
            if result := next((r for r in results if (r.id, r.name) == (call.id, call.name)), None):
                results.remove(result)
                note, response = notes.get(call.id, {}), result.response or {}
                found.append(_Recording(number, call.name, call.args or {}, response, note))
    for fault in (fault for fault in own.get("faults", ()) if fault.get("call")):
        wrong = fault["call"]
        if not any(right.answers(wrong["name"], wrong["args"]) for right in found):
            response = {"error": "Support marked this call as wrong.", "error_code": MARKED_WRONG}
            note = {"free_args": notes.get(wrong["id"], {}).get("free_args", ())}
            number = turns.get(fault["invocation_id"], 0)
            found.append(_Recording(number, wrong["name"], wrong["args"], response, note))
    return found
