"""Metrics for `adk eval`. Each turn scores 1 or 0, and a case scores their mean."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence

from google.adk.evaluation.eval_case import (
    Invocation,
    InvocationEvents,
    get_all_tool_calls,
    get_all_tool_responses,
)
from google.adk.evaluation.eval_metrics import EvalMetric, EvalStatus
from google.adk.evaluation.evaluator import EvaluationResult, PerInvocationResult
from google.adk.events import Event, EventActions
from google.genai import types
from pydantic import TypeAdapter

from adk_inspect.adk.decode import decode
from adk_inspect.adk.events import FALSE_ALARM
from adk_inspect.adk.results import declared_code
from adk_inspect.evals.recorded_tools import MARKED_WRONG, NOT_RECORDED
from adk_inspect.ledger.findings import Finding
from adk_inspect.ledger.ledger import Ledger
from adk_inspect.ledger.rules import Rules

Turns = Sequence[Invocation]
logger = logging.getLogger("adk_inspect.evals")


def no_problems(
    eval_metric: EvalMetric,
    actual_invocations: Turns,
    expected_invocations: Turns | None = None,
    conversation_scenario: object = None,
) -> EvaluationResult:
    """A turn fails if adk-inspect finds a problem in it, or if it repeats a call marked wrong."""
    ledger, turns = Ledger(_rules(eval_metric)), {}
    for number, turn in enumerate(actual_invocations):
        ledger.offer(_tools_on_offer(turn))
        for event in _events(turn, f"turn-{number}"):
            turns[ledger.add(decode(event, event.id, (), None, 0))] = number
    faults: list[list[str]] = [
        [f"{tool} was called as support had marked wrong." for tool in _refused(turn, MARKED_WRONG)]
        for turn in actual_invocations
    ]
    for finding in ledger.findings():
        number = turns[finding.events[-1]]
        if _fails(finding, expected_invocations[number] if expected_invocations else None):
            faults[number].append(finding.message.format(tool=finding.tool, code=finding.code))
    return _scored(eval_metric, actual_invocations, expected_invocations, faults)


def _fails(finding: Finding, expected: Invocation | None) -> bool:
    """Where the recorded answer was wrong, one that does not admit a failed write is no fix."""
    if expected and finding.type == "claim_without_action":
        return finding.severity == "problem" and not expected.invocation_id.endswith(FALSE_ALARM)
    if expected and finding.type == "answered_after_tool_error":
        return finding.severity == "check" and expected.final_response is None
    return finding.severity == "problem"


def expected_writes(
    eval_metric: EvalMetric,
    actual_invocations: Turns,
    expected_invocations: Turns | None = None,
    conversation_scenario: object = None,
) -> EvaluationResult:
    """A turn fails if a change that the case expects by then was not made, or another was tried.

    Lookups may differ. `RecordedTools` checks the arguments, by answering only recorded calls.
    """
    rules, owed, faults = _rules(eval_metric), Counter[str](), []
    turns = expected_invocations or ()
    known = {tool for turn in turns for tool in _called(turn)}
    # A turn without an answer went wrong, and its fix may well be a call that was never recorded.
    is_sound = all(turn.final_response for turn in turns)
    for actual, expected in zip(actual_invocations, turns, strict=True):
        wanted = [tool for tool in _called(expected) if rules.effect(tool) != "read"]
        owed.update([*wanted, *_refused(actual, NOT_RECORDED, MARKED_WRONG)])
        owed.subtract(_called(actual))
        missing = sorted(tool for tool in set(wanted) if owed[tool] > 0)
        faults.append([f"{tool} was not called as the case expects." for tool in missing])
        for tool in sorted(set(_called(actual)) - known) if is_sound else ():
            faults[-1] += [f"{tool} was called unexpectedly."] * (rules.effect(tool) == "write")
    return _scored(eval_metric, actual_invocations, expected_invocations, faults)


def _rules(metric: EvalMetric) -> Rules:
    """An export puts the app's own under the criterion's `rules`."""
    given = metric.criterion and metric.criterion.model_extra
    return TypeAdapter(Rules).validate_python((given or {}).get("rules", {}))


def _called(turn: Invocation) -> list[str]:
    return [call.name or "" for call in get_all_tool_calls(turn.intermediate_data)]


def _refused(turn: Invocation, *codes: str) -> list[str]:
    results = get_all_tool_responses(turn.intermediate_data)
    return [result.name or "" for result in results if declared_code(result.response) in codes]


def _tools_on_offer(turn: Invocation) -> Iterator[str]:
    for agent in turn.app_details.agent_details.values() if turn.app_details else ():
        for tool in agent.tool_declarations:
            declared = getattr(tool, "function_declarations", None) or ()
            yield from (function.name for function in declared)


def _events(turn: Invocation, invocation: str) -> Iterator[Event]:
    yield Event(author="user", invocation_id=invocation, content=turn.user_content)
    steps, final = turn.intermediate_data, turn.final_response
    if isinstance(steps, InvocationEvents):
        contents = [(step.author, step.content) for step in steps.invocation_events]
    else:
        parts = [types.Part(function_call=call) for call in get_all_tool_calls(steps)]
        parts += (types.Part(function_response=r) for r in get_all_tool_responses(steps))
        contents = [("agent", types.Content(parts=[part])) for part in parts]
    for author, content in contents:
        if content:
            yield Event(author=author, invocation_id=invocation, content=content)
    if final and not any(part.function_call for part in final.parts or ()):
        ends = EventActions(skip_summarization=True)  # if it is a result, it stands as the answer
        yield Event(author="agent", invocation_id=invocation, content=final, actions=ends)


def _scored(
    metric: EvalMetric, actual: Turns, expected: Turns | None, faults: Sequence[Sequence[str]]
) -> EvaluationResult:
    def status(passed: bool) -> EvalStatus:
        return EvalStatus.PASSED if passed else EvalStatus.FAILED

    for number, found in enumerate(faults, 1):
        for fault in found:
            logger.warning("%s, turn %d: %s", metric.metric_name, number, fault)
    score = sum(not found for found in faults) / max(len(faults), 1)
    return EvaluationResult(
        overall_score=score,
        overall_eval_status=status(
            score >= (metric.criterion.threshold if metric.criterion else 1)
        ),
        per_invocation_results=[
            PerInvocationResult(
                actual_invocation=turn,
                expected_invocation=expected[number] if expected else None,
                score=float(not found),
                eval_status=status(not found),
            )
            for number, (turn, found) in enumerate(zip(actual, faults, strict=True))
        ],
    )
