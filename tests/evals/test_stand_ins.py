"""What an exported case holds in place of the values that the reader may not see."""

import json
import re
from datetime import date, datetime

import pytest
from google.adk.evaluation.eval_set import EvalSet

from tests.support.events import call, event, numbered, refund, result, user
from tests.support.site import SESSION, USER, S

PROFILE = {
    "name": {"first_name": "Priya", "last_name": "Raman"},
    "email": "priya.raman@mail.co.uk",
    "phone": "+1 415-555-0132",
    "dob": "1990-04-15",
    "address": {"address1": "14 Alder Street", "city": "Austin", "zip": "78701"},
    "orders": {"#W2378156": {"total": 59.9, "placed": "2026-03-02T10:30:00Z", "gift": True}},
    "cards": [{"id": "credit_card_9513926", "last_four": "3926"}],
    "conditions": {"psoriasis": "under treatment since the spring of last year"},
    "api_key": "sk_live_4eC39HqLyjWDarjtT1zdp7dc",
}
ASKED = (
    "I am Priya Raman, born April 15, 1990, at 14 Alder Street, Austin 78701. Mail"
    " PRIYA.RAMAN@mail.co.uk or call (415) 555-0132. Return W2378156 to my card ending in 3926."
)


def exported(site, session=S):
    response = site.get(f"{session}/eval-case")
    assert response.status_code == 200, response.text
    EvalSet.model_validate_json(response.data)
    return response.json["eval_cases"][0]


def parts(case):
    [turn] = case["conversation"]
    steps = turn["intermediate_data"]
    return (
        turn["user_content"]["parts"][0]["text"],
        [use["args"] for use in steps["tool_uses"]],
        [answer["response"] for answer in steps["tool_responses"]],
    )


def returning(profile):
    return numbered(
        [
            user(ASKED),
            call("get_user", {"email": "priya.raman@mail.co.uk"}, "a"),
            result("get_user", profile, "a"),
            call("return_order", {"order_id": "#W2378156", "card": "credit_card_9513926"}, "b"),
            result("return_order", {"success": True, "error": "none", "status_code": 200}, "b"),
            event("Thank you, Priya. Is Austin still right?"),
        ]
    )


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("listed", [[], ["*"]])
def test_equal_values_and_their_parts_agree_and_none_is_real(store, make_site, as_text, listed):
    store.write(returning({"result": json.dumps(PROFILE)} if as_text else PROFILE))
    site = make_site({"tools": {"get_user": {"show_args": listed, "show_result": listed}}})
    said, (looked_up, returned), (profile, ending) = parts(case := exported(site))
    profile = json.loads(profile["result"]) if as_text else profile

    first, last = profile["name"].values()
    assert f"I am {first} {last}," in said
    assert looked_up["email"] == profile["email"] == f"{first}.{last}@example.com".lower()
    assert profile["email"] in said.lower()
    assert re.fullmatch(r"#W\d{7}", returned["order_id"])
    assert [*profile["orders"]] == [returned["order_id"]]
    assert f"Return {returned['order_id'][1:]} " in said
    [card] = profile["cards"]
    assert re.fullmatch(rf"credit_card_\d{{3}}{card['last_four']}", returned["card"])
    assert f"ending in {card['last_four']}" in said
    assert re.sub(r"\D", "", profile["phone"])[-10:] in re.sub(r"\D", "", said)
    assert f"{date.fromisoformat(profile['dob']):%B %d, %Y}" in said
    assert "at {address1}, {city} {zip}.".format(**profile["address"]) in said
    assert profile["address"]["city"] == "Austin"  # the answer shows it
    [order] = profile["orders"].values()
    assert datetime.fromisoformat(order["placed"])
    assert (type(order["total"]), order["total"] == 59.9) == (float, bool(listed))
    assert profile["api_key"] == "[SECRET]"
    assert ending == {"success": True, "error": None, "status_code": ending["status_code"]}
    assert ending["status_code"] < 400 or ending["status_code"] > 599

    hidden = ["priya", "raman", "mail.co", "0132", "1990", "alder", "78701", "2378156", "3926"]
    hidden += ["4ec39", "jo+test"]
    hidden += [] if listed else ["psoriasis", "treatment", "2026-03-02", "10:30"]
    assert [value for value in hidden if value in json.dumps(case).lower()] == []


@pytest.mark.parametrize(
    ("said", "key"), [("NW1 6XE", "postcode"), ("DE89 3704 0044 0532 0130 00", "iban")]
)
def test_a_value_that_was_passed_without_its_spaces_agrees(store, site, said, key):
    passed = call("find_user", {key: said.replace(" ", "")}, "a")
    store.write(numbered([user(f"My {key} is {said}"), passed]))
    asked, [args], _ = parts(exported(site))
    assert asked.replace(" ", "") == f"My{key}is{args[key]}"
    assert said not in asked


def test_stand_ins_are_stable_in_one_session_and_differ_in_another(store, site):
    store.write(refund())
    store.write(refund(), session="s2")
    one, again, other = (parts(exported(site, s)) for s in (S, S, S.replace(SESSION, "s2")))
    assert one == again
    assert one[1][0]["order_id"] != other[1][0]["order_id"]
    assert (site.audit[0]["operation"], site.audit[0]["level"]) == ("export_eval_case", "redacted")


def test_a_hidden_value_stays_only_if_the_reader_can_see_it(store, make_site):
    plans = {"plans": ["Plus Annual", "Team Weekly"], "fee": 12.5, "cost": 7.25}
    store.write(
        numbered(
            [
                user("Move me to plus annual, for £12.50"),
                *(call("list_plans", {}, "a"), result("list_plans", plans, "a")),
            ]
        )
    )
    _, _, [listed] = parts(exported(make_site({})))
    assert (listed["plans"][0], listed["fee"]) == ("Plus Annual", 12.5)
    assert re.fullmatch(r"[A-Z][a-z]+ [A-Z][a-z]+", listed["plans"][1])
    assert {"Team", "Weekly"}.isdisjoint(listed["plans"][1].split())
    assert listed["cost"] != 7.25


@pytest.mark.parametrize(
    "failure",
    [{"status": "error"}, {"success": False}, {"result": "Error: no funds"}, {"status_code": 503}],
)
def test_a_failure_whose_words_are_hidden_is_still_a_failure(store, make_site, failure):
    store.write(
        numbered([user("Pay"), call("pay_bill", {}, "a"), result("pay_bill", failure, "a")])
    )
    _, _, [response] = parts(exported(make_site({})))
    assert (
        response.get("error") or response.get("success") is False or response["status_code"] > 399
    )
    assert "funds" not in json.dumps(response)


def test_a_false_claim_is_not_offered_as_the_right_answer(store, site):
    store.write(refund())
    case = exported(site)
    [fault] = case["adk_inspect"]["faults"]
    assert case["conversation"][0]["final_response"] is None
    assert (fault["cause"], fault["invocation_id"]) == ("claim_without_action", "turn-1")
    assert fault["said"]["parts"][0]["text"].startswith("Your refund has been issued")
    assert USER not in json.dumps(case)


def test_the_export_is_whole_but_leaves_out_rewound_turns(store, site):
    turns = [e for n in range(300) for e in (user(f"Q {n}", run=f"r{n}"), event("A", run=f"r{n}"))]
    store.write(numbered([*turns, user(run="x", actions={"rewind_before_invocation_id": "r298"})]))
    asked = [turn["user_content"]["parts"][0]["text"] for turn in exported(site)["conversation"]]
    assert asked == [f"Q {n}" for n in range(298)]


def booking(asked, args, response=None):
    made = [call("book", args, "a"), result("book", response or {"status": "success"}, "a")]
    return numbered([user(asked), *made, event("Thank you.")])


@pytest.mark.parametrize(
    ("asked", "args"),
    [
        ("I was born on 9 March 1985", {"dob": "1985-03-09"}),
        ("我叫王建国", {"name": "王建国"}),
        ("Cancel #W2378156", {"request": '{"order": "#W2378156", "why": "it is too late"}'}),
    ],
)
def test_what_the_agent_was_told_in_any_spelling_is_compared(store, site, asked, args):
    store.write(booking(asked, args | {"nonce": "zorblat"}))
    assert exported(site)["adk_inspect"]["calls"][0]["free_args"] == ["nonce"]


def test_a_day_is_valid_and_agrees_with_its_year_and_a_visible_one_stays(store, site):
    args = {"dob": "1990-03-03", "birth_year": 1990, "day": "2027-05-14"}
    store.write(booking("Book 14 May 2027", args))
    _, [given], [answer] = parts(exported(site))
    assert date.fromisoformat(given["dob"]).year == given["birth_year"] != 1990
    assert (given["day"], answer) == ("2027-05-14", {"status": "success"})


def test_a_name_that_is_a_key_of_a_hidden_map_gets_a_stand_in(store, site):
    store.write(booking("Pay them", {}, {"payees": {"Hope": 3, "Young": 4}}))
    assert not {"Hope", "Young"} & parts(exported(site))[2][0]["payees"].keys()
