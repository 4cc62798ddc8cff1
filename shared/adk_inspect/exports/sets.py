"""The evaluation set of one conversation, or of those that a grant opens."""

from typing import Literal

from pydantic import Field
from werkzeug import Response

from adk_inspect.common.problems import NotFound, TooLarge
from adk_inspect.config.rules import rules_of
from adk_inspect.dashboards.verdicts import verdicts_by_session
from adk_inspect.exports.case import export_case
from adk_inspect.exports.files import zipped
from adk_inspect.pipeline.inputs import GrantInput, Input, Paged, SessionInput
from adk_inspect.pipeline.permit import Permit
from adk_inspect.pipeline.steps import json_response
from adk_inspect.redaction.redactor import MAX_MASKED
from adk_inspect.runs.schema import Cause
from adk_inspect.views.eval_set import EvalCase, EvalSetView
from adk_inspect.views.verdicts import VerdictView

MOST_CASES = 50
_ABOUT = "What the agent did, with made-up values in place of all that is hidden."


class _Formatted(Input):
    format: Literal["json", "zip"] = "json"


class CaseInput(SessionInput, _Formatted):
    pass


class SetInput(GrantInput, Paged, _Formatted):
    limit: int = Field(default=MOST_CASES, ge=1, le=MOST_CASES)


def export_conversation(permit: Permit, asked: CaseInput) -> Response:
    verdicts = verdicts_by_session(permit, [(asked.user, asked.session)])
    case, _ = export_case(permit, _causes(verdicts[asked.user, asked.session]))
    return _answer(permit, asked, case.eval_id, [case], case.adk_inspect.description)


def export_granted(permit: Permit, asked: SetInput) -> Response:
    """Each conversation is decided and audited on its own, under its customer."""
    granted = permit.granted
    cursors = permit.cursors(granted.id)
    [start] = cursors.read(asked.cursor) or [0]
    chosen = granted.conversations[start : start + asked.limit]
    verdicts, cases, spent, end = verdicts_by_session(permit, chosen), list[EvalCase](), 0, start
    for user, session in chosen:
        if spent > MAX_MASKED:
            break
        end += 1
        try:
            case, cost = export_case(permit.within(user, session), _causes(verdicts[user, session]))
        except (NotFound, TooLarge):
            cost = 0
        else:
            cases.append(case)
        spent += cost
    left_out = end - start - len(cases)
    remark = f"Left out, because they are gone or too long: {left_out}." if left_out else ""
    name = f"set_{permit.opaque_id('eval-set', granted.id, str(start))[:12]}"
    response = _answer(permit, asked, name, cases, remark)
    response.headers["X-Left-Out"] = str(left_out)
    if end < len(granted.conversations):
        response.headers["X-Next-Cursor"] = cursors.write([end]) or ""
    return response


def _causes(verdicts: list[VerdictView]) -> dict[str, Cause]:
    return {verdict.event_id: verdict.cause for verdict in verdicts}


def _answer(
    permit: Permit, asked: _Formatted, name: str, cases: list[EvalCase], remark: str
) -> Response:
    description = f"{_ABOUT} {remark}".strip()
    view = EvalSetView(eval_set_id=name, name=name, description=description, eval_cases=cases)
    if asked.format == "json":
        return json_response(view)
    return zipped(view, permit.decision.scope.app or "", rules_of(permit.config, permit.app))
