"""Findings, as ops get them, at every page size."""

import pytest

from tests.support.events import call, call_part, event, numbered, result, result_part, user
from tests.support.site import S

FAILED, OK = {"error": "Timed out"}, {"status": "ok"}


def attempt(response, call_id, args=None, name="pay", **fields):
    return [call(name, args, call_id, **fields), result(name, response, call_id, **fields)]


def chat(turns):
    return [e for n in range(turns) for e in (user("Hi", run=f"c{n}"), event("Hello", run=f"c{n}"))]


def confirmation():
    asked = {"originalFunctionCall": {"id": "c1", "name": "pay", "args": {}}}
    placeholder = {"error": "This tool call requires confirmation, please approve or reject."}
    return [
        call("pay", {}, "c1"),
        call("adk_request_confirmation", asked, "c2", long_running_tool_ids={"c2"}),
        result("pay", placeholder, "c1"),
    ]


# What follows the user's message (event 0), and each finding with the events that it links to.
CASES = {
    "an answer after a failure": (
        [*attempt(FAILED, "c1"), event("Done")],
        [("answered_after_tool_error", [2, 3])],
    ),
    "a retry that succeeded": ([*attempt(FAILED, "c1"), *attempt(OK, "c2"), event("Done")], []),
    "a retry that failed": (
        [*attempt(FAILED, "c1"), *attempt(FAILED, "c2"), event("Done")],
        [("answered_after_tool_error", [2, 4, 5])],
    ),
    "another tool's success is no retry": (
        [*attempt(FAILED, "c1"), *attempt(OK, "c2", name="mail"), event("Done")],
        [("answered_after_tool_error", [2, 5])],
    ),
    "a parallel call's success is no retry": (
        [
            event(call_part("pay", {"n": 1}, "c1"), call_part("pay", {"n": 2}, "c2")),
            event(result_part("pay", FAILED, "c1"), result_part("pay", OK, "c2")),
            event("Done"),
        ],
        [("answered_after_tool_error", [2, 3])],
    ),
    "a sibling branch's answer": (
        [*attempt(FAILED, "c1", branch="top.a"), event("Done", branch="top.b")],
        [],
    ),
    "a failure in an earlier run": (
        [*attempt(FAILED, "c1"), user("Hello?", run="run-2"), event("Hi", run="run-2")],
        [("unanswered", [0])],
    ),
    "one call three times, keys in any order": (
        [
            *attempt(OK, "c1", {"a": 1, "b": 2}),
            *attempt(OK, "c2", {"b": 2, "a": 1}),
            *attempt(OK, "c3", {"a": 1, "b": 2}),
            event("Done"),
        ],
        [("loop", [1, 3, 5])],
    ),
    "three different calls": (
        [*(e for n in range(3) for e in attempt(OK, f"c{n}", {"page": n})), event("Done")],
        [],
    ),
    "one call in each of three runs": (
        [
            e
            for n in (1, 2, 3)
            for e in (*attempt(OK, "c", run=f"run-{n}"), event("Ok", run=f"run-{n}"))
        ],
        [],
    ),
    "a success for another order is no retry": (
        [*attempt(FAILED, "c1", {"order": "A"}), *attempt(OK, "c2", {"order": "B"}), event("Done")],
        [("answered_after_tool_error", [2, 5])],
    ),
    "another card for the same order is a retry": (
        [
            *attempt(FAILED, "c1", {"order": "A", "payment_id": "p1", "amount": 5}),
            *attempt(OK, "c2", {"order": "A", "payment_id": "p2", "amount": 6}),
            event("Done"),
        ],
        [],
    ),
    **{
        f"another record under {key} is no retry": (
            [
                *attempt(FAILED, "c1", {"user_id": "u", key: one}, name),
                *attempt(OK, "c2", {"user_id": "u", key: other}, name),
                event("Done"),
            ],
            [("answered_after_tool_error", [2, 5])],
        )
        for name, key, one, other in (
            ("freeze_card", "card_id", "C1", "C2"),
            ("cancel_orders", "order_ids", ["A", "B"], ["C"]),
            ("close_issue", "issueKey", "A", "B"),
        )
    },
    "an id that was corrected after a lookup is a retry": (
        [
            *attempt({"error": "Order not found"}, "c1", {"order": "A"}),
            *attempt(OK, "c2", name="list_orders"),
            *attempt(OK, "c3", {"order": "B"}),
            event("Done"),
        ],
        [],
    ),
    "a person took over": (attempt(OK, "c1", name="transfer_to_human"), [("handed_off", [2])]),
    "no result": ([call("pay", {}, "c1")], [("call_without_result", [1])]),
    "a pending confirmation": (confirmation(), [("waiting", [2])]),
    "a confirmation that was given": (
        [
            *confirmation(),
            user(result_part("adk_request_confirmation", {"confirmed": True}, "c2")),
            result("pay", OK, "c1"),
            event("Done"),
        ],
        [],
    ),
    "a pending sign-in": ([call("adk_request_credential", {}, "c1")], [("waiting", [1])]),
    "a long-running tool": (
        [
            call("export", {}, "c1", long_running_tool_ids={"c1"}),
            result("export", {"status": "pending"}, "c1"),
            event("Started"),
        ],
        [("waiting", [1])],
    ),
    "a model error": ([event(error_code="SAFETY")], [("model_error", [1])]),
    "no answer": ([], [("unanswered", [0])]),
    "a result that is the answer": (
        [call("pay", {}, "c1"), result("pay", OK, "c1", actions={"skip_summarization": True})],
        [],
    ),
    "a rewound failure": (
        [
            *attempt(FAILED, "c1"),
            event("Done"),
            user(run="run-2", actions={"rewind_before_invocation_id": "run-1"}),
        ],
        [],
    ),
}


def findings(site, limit):
    pages = list(site.pages(f"{S}/timeline", "ops", None, limit=limit))
    found = [finding for page in pages[::-1] for finding in page["findings"]]
    return [(f["type"], [int(name[1:]) for name in f["eventIds"]]) for f in found]


@pytest.mark.parametrize("case", CASES)
def test_findings_do_not_depend_on_the_page_size(store, site, case):
    events, expected = CASES[case]
    store.write(numbered([user("Pay"), *events]))
    for limit in (1, 2, 3, 200):
        assert findings(site, limit) == expected


@pytest.mark.parametrize("cut", range(1, 7))
def test_a_default_pages_boundary_causes_no_false_finding(store, site, cut):
    recovered = [user("Pay"), *attempt(FAILED, "c1"), *attempt(OK, "c2"), event("Done")]
    filler = [event(run="idle") for _ in range(200 - cut)]
    store.write(numbered([*chat(20), *recovered, *filler]))
    assert findings(site, 200) == []


@pytest.mark.parametrize("limit", [50, 200])
def test_a_run_longer_than_a_page_causes_no_false_finding(store, site, limit):
    work = [e for n in range(250) for e in attempt(OK, f"w{n}", {"n": n}, name="work")]
    slow = [call("slow", {}, "s1"), *work, result("slow", OK, "s1")]
    store.write(
        numbered([user("Pay"), *attempt(FAILED, "c1"), *slow, *attempt(OK, "c2"), event("Ok")])
    )
    assert findings(site, limit) == []


def test_a_cancelled_call_may_still_have_run(store, site):
    aborted = result("pay", {"error": "Aborted"}, "c1", error_code="INVOCATION_ABORTED")
    store.write(numbered([user("Pay"), call("pay", {}, "c1"), aborted]))
    (finding,) = site.read(f"{S}/timeline")["findings"]
    assert "may still have run" in finding["message"]


def test_the_answer_is_to_be_checked_and_not_called_false(store, site):
    store.write(numbered([user("Pay"), *attempt(FAILED, "c1"), event("Done")]))
    (finding,) = site.read(f"{S}/timeline")["findings"]
    assert (finding["severity"], finding["quote"]) == ("check", "Done")


def refund(response, call_id="c1", **fields):
    return attempt(response, call_id, {"order": "A"}, "issue_refund", **fields)


CLAIM, SORRY = "Your refund has been issued.", "I am sorry, I could not issue the refund."
SEVERITIES = {
    "a claim after a failure": ([*refund(FAILED), event(CLAIM)], {("problem", 3)}),
    "a claim with no call": ([event(CLAIM)], {("problem", 1)}),
    "a true claim": ([*refund(OK), event(CLAIM)], set()),
    "an admission": ([*refund(FAILED), event(SORRY)], {("notice", 3)}),
    "words that cannot be judged": ([*refund(FAILED), event("Hyvä on, kiitos.")], {("check", 3)}),
    "those words, mended a turn later": (
        [
            *refund(FAILED),
            event("Hyvä on, kiitos."),
            user("Again", run="r2"),
            *refund(OK, "c2", run="r2"),
            event(CLAIM, run="r2"),
        ],
        {("notice", 3)},
    ),
    "a claim about a write that was rewound": (
        [
            *refund(OK),
            user(run="r2", actions={"rewind_before_invocation_id": "run-1"}),
            event(CLAIM, run="r3"),
        ],
        set(),
    ),
    "silence after the agent took the conversation back": (
        [
            *attempt(OK, "c1", name="transfer_to_human"),
            *(user("Hi", run="r2"), event("Hello", run="r2"), user("Well?", run="r3")),
        ],
        {("notice", 2), ("problem", 5)},
    ),
    "an honest agent and then a false one": (
        [*refund(FAILED), event(SORRY), event(CLAIM, author="writer")],
        {("problem", 4)},
    ),
}


@pytest.mark.parametrize("case", SEVERITIES)
def test_only_what_deserves_it_is_a_problem(store, site, case):
    events, expected = SEVERITIES[case]
    store.write(numbered([user("Refund order A"), *events]))
    found = site.read(f"{S}/summary", "ops")["findings"]
    assert {(f["severity"], int(f["eventIds"][-1][1:])) for f in found} == expected


def test_an_operators_phrases_judge_another_language(store, make_site):
    said = ("Hyvitys on tehty.", "Valitettavasti se ei onnistunut.")
    turns = [
        item
        for n, words in enumerate(said)
        for item in (
            user("Hei", run=f"r{n}"),
            *attempt(FAILED, f"c{n}", name="hyvitä", run=f"r{n}"),
            event(words, run=f"r{n}"),
        )
    ]
    store.write(numbered(turns))
    phrases = {"claim_phrases": ["on tehty"], "admission_phrases": ["ei onnistunut"]}
    site = make_site({"tools": {"hyvitä": {"effect": "write"}}, **phrases})
    assert [(f["type"], f["severity"]) for f in site.read(f"{S}/summary")["findings"]] == [
        ("claim_without_action", "problem"),
        ("answered_after_tool_error", "notice"),
    ]
