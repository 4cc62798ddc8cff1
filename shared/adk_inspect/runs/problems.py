"""What counts as one problem, and its id: `FINDING:TOOL:REASON:HASH`, with parts left empty."""

import re
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, Field

from adk_inspect.ledger.findings import FindingType
from adk_inspect.runs.schema import Cause

ProblemKind = Literal[FindingType, "tool_failed", Cause]
PROBLEM_KINDS = [kind for kind in get_args(ProblemKind) if kind != "false_alarm"]
_ID = re.compile(
    rf"({'|'.join(PROBLEM_KINDS)}):[^\x00-\x20]{{0,128}}:[a-z_]{{0,20}}:[0-9a-f]{{0,12}}"
)
_MEANING = "the `id` of a row of the panel `problems`"


def _checked(problem: str) -> str:
    if not _ID.fullmatch(problem):
        raise ValueError(f"must be {_MEANING}")
    return problem


ProblemId = Annotated[str, AfterValidator(_checked), Field(description=f"It is {_MEANING}.")]


def problem_parts(problem: str) -> tuple[str, str, str]:
    """Its kind, its tool and its reason. A tool's name may hold a colon."""
    kind, _, rest = problem.partition(":")
    tool, reason, _ = rest.rsplit(":", 2)
    return kind, tool, reason


def problem_parameters(problem: str | None) -> dict[str, str | None]:
    """Its tool goes apart too, so that all hidden names match alike."""
    tool = problem and problem_parts(problem)[1]
    return {"problem": problem, "problem_tool": tool or None}
