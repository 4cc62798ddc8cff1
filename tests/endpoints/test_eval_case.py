"""The exported evaluation set, as ADK loads it."""

from google.adk.evaluation.eval_case import get_all_tool_calls
from google.adk.evaluation.eval_set import EvalSet

from tests.support.events import event, numbered, refund, user
from tests.support.site import USER, S


def test_adk_loads_the_export_and_it_is_redacted_and_audited(store, site):
    store.write(refund())
    response = site.get(f"{S}/eval-case")
    ((turn,),) = [
        case.conversation for case in EvalSet.model_validate_json(response.data).eval_cases
    ]

    assert turn.user_content.parts[0].text == "Please refund order ****4417"
    assert turn.final_response.parts[0].text.startswith("Your refund has been issued")
    assert [(call.name, call.args) for call in get_all_tool_calls(turn.intermediate_data)] == [
        ("issue_refund", {"order_id": "****4417", "amount": "[redacted]"})
    ]
    assert USER not in response.text
    assert [(r["operation"], r["level"]) for r in site.audit] == [("export_eval_case", "redacted")]


def test_the_export_is_whole_but_leaves_out_rewound_turns(store, site):
    turns = [e for n in range(300) for e in (user(f"Q{n}", run=f"r{n}"), event("A", run=f"r{n}"))]
    store.write(numbered([*turns, user(run="x", actions={"rewind_before_invocation_id": "r298"})]))
    (case,) = EvalSet.model_validate(site.read(f"{S}/eval-case")).eval_cases
    assert [turn.invocation_id for turn in case.conversation] == [f"r{n}" for n in range(298)]
