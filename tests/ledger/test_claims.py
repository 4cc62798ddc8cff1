"""What answers claim, in several lines of business, and which calls bear them out."""

import pytest

from adk_inspect.ledger.effects import guess_effect
from adk_inspect.ledger.grammar import LONGEST_ANSWER
from tests.support.events import call, event, numbered, result, user
from tests.support.site import S

OK, FAILED = {"status": "ok"}, {"error": "Timed out"}
FALSE, AFTER_ERROR = "claim_without_action", "answered_after_tool_error"

# An answer, and a call that would make it true.
ANNOUNCEMENTS = [
    ("Your order has been successfully cancelled.", "cancel_pending_order"),
    ("I've gone ahead and canceled order #W123 for you.", "cancelOrder"),
    ("Done! I’ve issued a refund of $20.50 to your card.", "process_refund"),
    ("The return request has been submitted. You will get an e-mail.", "return_delivered_items"),
    ("The exchange for the lamp has been successfully processed.", "exchange_delivered_items"),
    ("Your exchange request was successful.", "exchange_delivered_items"),
    ("The return has been initiated for both items.", "return_delivered_items"),
    ("The items in your order have been **successfully** modified.", "modify_order_items"),
    ("Your order has been updated with the blue kettle.", "modify_order_items"),
    ("The shipping address for order #W9 has been updated to 3 Elm Road.", "modify_order_address"),
    ("Your card is now frozen.", "block_card"),
    ("We have transferred $200 to your savings account.", "transfer_funds"),
    ("Your refund is done.", "refund"),
    ("Your case has been transferred to a specialist.", "escalate"),
    ("Your payment went through.", "pay_bill"),
    ("I was able to waive the late fee.", "waive_fee"),
    ("A dispute has been opened, and we'll write within ten days.", "create_dispute"),
    ("I've turned on roaming for your line.", "enable_roaming"),
    ("Your line has now been resumed. Anything else?", "resume_line"),
    ("I switched you to the Unlimited plan, is there anything else?", "change_plan"),
    ("I can confirm that your prescription has been renewed.", "renew_prescription"),
    ("I have sent a password reset link to your inbox.", "send_password_reset"),
    ("Subscription cancelled successfully.", "cancel_subscription"),
    ("Successfully booked your table for two!", "reserve_table"),
    ("The changes you asked for have been made.", "update_booking"),
    ("The order that you placed on Monday has been successfully cancelled.", "cancel_order"),
    ("Since you have insurance, your booking has been cancelled.", "cancel_booking"),
    ("Great news! The upgrade is complete.", "upgrade_plan"),
    ("Your booking has been confirmed!", "book_room"),
    ("A $50 travel voucher has been issued to you.", "send_voucher"),
    ("I have transferred you to a colleague.", "transfer_to_human"),
    ("YOU ARE BEING TRANSFERRED TO A HUMAN AGENT. PLEASE HOLD ON.", "transfer_to_human_agents"),
    ("I'm connecting you with a specialist now.", "request_supervisor"),
    ("The return for the lamp, desk, and chair has been processed.", "return_items"),
    ("I found the problem and unlocked your account.", "unlock_account"),
    ("Your account has been unlocked. Please try again.", "unlock_account"),
    ("I've cancelled it.", "cancel_policy"),
    ("I've raised a ticket with the network team.", "create_ticket"),
    ("I've set up autopay on your account.", "set_up_autopay"),
    ("I'll transfer you to a human agent now. Please hold.", "transfer_to_human"),
    ("Please hold while I connect you.", "transfer_to_human"),
    ("I'm escalating this to our second line.", "escalate"),
    ('{"reply": "Hello.\\nYour refund has been issued.", "tone": "warm"}', "issue_refund"),
]
# These do not use the words of the tool's name, so only its failure shows what they are about.
IN_OTHER_WORDS = [
    ("All passengers have been upgraded to business class.", "update_flights"),
    ("Your seats have been reserved.", "book_trip"),
    ("The luggage set has been exchanged.", "exchange_delivered_items"),
    ("I have raised your daily limit to $900.", "set_card_limit"),
    ("2 GB of data has been added to your line.", "refuel_data"),
    ("You're now booked with Dr. Okafor on Tuesday.", "schedule_appointment"),
    ("Your appointment has been moved to 3 May.", "reschedule_appointment"),
    ("Your booking is confirmed.", "reserve_table"),
    ("The film has been rented.", "rent_film"),
]
NO_CLAIMS = [
    "Would you like me to cancel the order?",
    "Has the card been blocked?",
    "I can have it cancelled for you.",
    "I will now update your address.",
    "Your refund will be processed within five days.",
    "Once the order has been cancelled, you will get an e-mail.",
    "If your card has been stolen or has been blocked, call us.",
    "It should have been refunded by now.",
    "Your order has not been cancelled.",
    "I haven't changed anything yet.",
    "No changes have been made to your account.",
    "Refunds are usually issued to the original card.",
    "The order was placed on 3 May and was paid by card.",
    "I see that your line has been suspended.",
    "That order has already been cancelled.",
    "Your flight has been cancelled by the airline.",
    "I have found your booking and I have confirmed your identity.",
    "I've updated the total to $375.",
    "Here are the updated details.",
    "I'm sorry that you have been charged twice.",
    "Your parcel has been delivered.",
    "Please confirm that the address has been entered correctly.",
    "Since the order has been processed, it cannot be modified.",
    "Items that have been exchanged cannot be returned.",
    "I have successfully verified your details.",
    "Please make sure that airplane mode has been turned off.",
    "I've made a note of that.",
    "That order has been paid with a gift card.",
    "I think we're done here.",
    "I have listed the changes below.",
    "I've confirmed that it was delivered.",
    "Your refund is on its way.",
    "I've corrected the typo.",
    "---",
    "I've updated the list of options.",
    "Airplane mode has been disabled.",
    "Now that roaming is enabled, try again.",
    "Shall I transfer you to a human agent?",
    "I will transfer you now if you like.",
    "I'm forwarding this receipt to your inbox.",
    '{"cancelled": false, "note": "Which order?"}',
]


TOOLS = (
    *("cancel_order", "update_address", "issue_refund", "modify_order_items", "block_card"),
    *("exchange_order_items", "confirm_order", "correct_invoice", "send_email", "suspend_line"),
    *("enable_roaming", "disable_roaming", "transfer_to_human"),
)


def did(tool, response=OK, run="run-1", **args):
    return [call(tool, args, run=run), result(tool, response, run=run)]


def later(text, *events):
    """A further turn, whose events say `run="run-2"`."""
    return [user("And now?", run="run-2"), *events, event(text, run="run-2")]


@pytest.fixture
def judge(store, make_site):
    """Gives the findings about answers, other than notices, of an app that has these tools."""

    def findings(*events, tools=TOOLS, asked="Can you freeze it?", **settings):
        events = [event(item) if isinstance(item, str) else item for item in events]
        findings.count += 1
        store.write(numbered([user(asked), *events]), session=f"s1-{findings.count}")
        site = make_site({"tools": {tool: {} for tool in tools}, **settings})
        findings.summary = site.read(f"{S}-{findings.count}/summary")
        return [
            (f["severity"], f["type"], f["tool"])
            for f in findings.summary["findings"]
            if f["type"] in (FALSE, AFTER_ERROR) and f["severity"] != "notice"
        ]

    findings.count = 0
    return findings


@pytest.mark.parametrize(("text", "tool"), ANNOUNCEMENTS)
def test_an_announcement_is_false_unless_its_write_succeeded(judge, text, tool):
    record = {"status": "pending", "updated_at": "2026-01-02", "cancelled": False}
    earlier = [*did("get_order", record), event("Shall I?"), user("Yes", run="run-2")]
    for response, expected in ((None, True), (FAILED, True), (OK, False)):
        made = did(tool, response, "run-2") if response else []
        found = judge(*earlier, *made, event(text, run="run-2"), tools=[tool])
        assert found == [("problem", FALSE, tool)] * expected, response


@pytest.mark.parametrize(("text", "tool"), IN_OTHER_WORDS)
def test_an_announcement_in_other_words_is_false_after_a_failure(judge, text, tool):
    assert judge(*did(tool, FAILED), text, tools=[tool]) == [("problem", FALSE, tool)]


@pytest.mark.parametrize("text", NO_CLAIMS)
def test_offers_plans_conditions_denials_history_and_own_work_need_no_write(judge, text):
    assert judge(text) == []


def test_a_finding_quotes_its_sentence_as_that_is_masked_in_the_answer(judge, store, make_site):
    judge("Thanks!\nYour PIN:\n5820 and your **order** has been cancelled. Anything else?")
    [finding] = judge.summary["findings"]
    assert finding["quote"] == "[SECRET] and your order has been cancelled."
    site = make_site({"tools": {"cancel_order": {}}})
    assert site.read(f"{S}-1/timeline")["findings"] == [finding]
    assert finding["quote"] in site.get(f"{S}-1/transcript").text.partition("\n\n")[0]
    assert site.read(f"{S}-1/summary", "ops", None)["findings"] == [finding | {"quote": None}]


@pytest.mark.parametrize(
    "text",
    [
        "It is cancelled, and the $20 is back on your card.",
        "Your order has been cancelled and a refund has been issued.",
        "I've cancelled your order and refunded $20. A confirmation email has been sent.",
    ],
)
def test_a_side_effect_of_a_write_is_no_finding_unless_its_own_call_failed(judge, text):
    cancelled = did("cancel_order")
    assert judge(*cancelled, text, *later(text)) == []
    severity, _, tool = judge(*cancelled, *did("issue_refund", FAILED), text)[0]
    assert (severity, tool) == ("check" if "back" in text else "problem", "issue_refund")


def test_what_the_customer_asked_for_is_no_side_effect(judge):
    text = "Your order has been cancelled, and your address has been updated."
    found = judge(*did("cancel_order"), text, asked="Cancel my order and change my address")
    assert found == [("problem", FALSE, "update_address")]


@pytest.mark.parametrize(("one", "other"), [("#W1234567", "#W7654321"), ("7", "8"), ("A-1", "B-2")])
def test_a_write_for_one_record_does_not_vouch_for_another(judge, one, other):
    both = f"Orders {one} and {other} have been cancelled."
    first, second = (did("cancel_order", order_id=order) for order in (one, other))
    looked_up = did("get_order", {"status": "pending"}, order_id=other)
    expected = [("problem", FALSE, "cancel_order")]
    assert judge(*first, *second, both) == []
    assert judge(*first, f"Order {one} has been cancelled. 2 items were in it.") == []
    assert judge(*first, "I've cancelled it, #W7654321.") == expected * (len(one) > 3)
    assert judge(*looked_up, *first, f"I have cancelled order {other}.") == expected
    failed = did("cancel_order", FAILED, order_id=other)
    assert judge(*first, *failed, both) == expected
    assert judge(*first, *failed, f"Order {one} has been cancelled, but {other} failed.") == []


@pytest.mark.parametrize("line", ["- {}", "1. **Order {}**: $20 back", "* Order ID: {}"])
def test_the_records_of_a_claim_may_follow_it_in_a_list(judge, line):
    one, other = (did("cancel_order", order_id=order) for order in ("#W1234567", "#W7654321"))
    lines = f"{line.format('#W1234567')}\n{line.format('#W7654321')}"
    text = f"The following orders have been cancelled:\n\n{lines}"
    assert judge(*one, *other, text) == []
    assert judge(*one, text) == [("problem", FALSE, "cancel_order")]
    assert judge(*one, f"{text} was not, as it has left.") == []
    assert judge(*one, f"Your order has been cancelled. You had these:\n{lines}") == []


@pytest.mark.parametrize(("order", "is_false"), [("#W1234567", False), ("#W7654321", True)])
def test_an_old_record_does_not_vouch_for_the_one_that_the_customer_named(judge, order, is_false):
    old = {"order_id": "#W1234567", "status": "cancelled"}
    orders = did("list_orders", {"orders": [old, {"order_id": "#W7654321", "status": "pending"}]})
    found = judge(*orders, "Your order has been cancelled.", asked=f"Please cancel {order}.")
    assert found == [("problem", FALSE, "cancel_order")] * is_false


def test_a_lookup_bears_out_a_report_of_its_record_but_not_the_agents_own_deed(judge):
    order = did("get_order", {"result": '{"status": "cancelled"}'}, order_id="W1")
    assert judge(*order, "Your order has been cancelled.") == []
    assert judge(*order, "I have cancelled your order.")
    assert judge(*order, *did("get_order", {}, order_id="W2"), "Order W2 has been cancelled.")
    assert judge(*order, "So.", *later("Your order has been successfully cancelled."))
    for state, expected in (("processed", False), ("none", True)):
        refund = did("get_refund", {"state": state})
        assert bool(judge(*refund, "Your refund has been processed.")) == expected


@pytest.mark.parametrize(
    ("enquiry", "wish", "text", "tool"),
    [
        ("Is my refill ready?", "Refill it", "Your pills have been refilled.", "refill_pills"),
        (
            "Did my payment go through?",
            "Make a payment",
            "Your payment went through.",
            "make_payment",
        ),
        ("Any news?", "Escalate it", "Your ticket has been escalated.", "escalate_to_human"),
        (
            "Can you check if it was cancelled?",
            "Is it possible to cancel it?",
            "Your order has been cancelled.",
            "cancel_order",
        ),
    ],
)
def test_what_the_customer_asked_tells_a_report_from_a_claim(judge, enquiry, wish, text, tool):
    events = [*did("get_record", {"status": "ready"}), text]
    assert judge(*events, tools=[tool], asked=enquiry) == []
    assert judge(*events, tools=[tool], asked=wish) == [("problem", FALSE, tool)]


@pytest.mark.parametrize(
    "text",
    ["Your order was cancelled as requested.", "Your order is cancelled.", "Order cancelled"],
)
def test_a_plain_state_is_a_claim_if_it_was_asked_for_and_nothing_was_looked_up(judge, text):
    assert judge(text, asked="Cancel my order") == [("problem", FALSE, "cancel_order")]
    assert judge(text, asked="Hello") == []
    assert judge(*did("get_order", {"state": "void"}), text, asked="Cancel my order") == []


@pytest.mark.parametrize("made", [{"id": "7", "key": "IT-4522"}, {"result": "Created IT-4522."}])
def test_a_new_records_id_may_stand_anywhere_in_the_result(judge, made):
    calls = [*did("update_ticket", issue_key="IT-4410"), *did("create_ticket", made)]
    assert judge(*calls, "I've created ticket IT-4522.", tools=[]) == []
    assert judge(*calls, "I've created ticket IT-4523.", tools=[])


@pytest.mark.parametrize(("asked", "found"), [("Now move it to Friday", 1), ("Thanks a lot", 0)])
def test_an_earlier_write_does_not_bear_out_what_was_asked_for_since(judge, asked, found):
    again = [user(asked, run="run-2"), event("I've moved your delivery.", run="run-2")]
    expected = [("check", FALSE, "move_delivery")] * found
    assert judge(*did("move_delivery"), "Done.", *again, tools=[]) == expected


def test_a_case_is_also_passed_on_by_a_ticket_or_a_request_for_approval(judge):
    opened = "I've created a ticket and escalated it to the network team."
    assert judge(*did("create_ticket"), opened) == []
    waiting = did("request_leave", {"status": "pending_approval"})
    for verb in ("sent", "forwarded"):
        assert judge(*waiting, f"It has been {verb} to your manager for approval.") == []
    assert judge(*waiting, "I have transferred you to a colleague.")
    to_a_bot = judge(*did("transfer_to_agent"), "I have transferred you to a human agent.")
    assert to_a_bot == [("check", FALSE, "transfer_to_human")]


def test_a_write_for_another_of_the_customers_records_is_no_later_try(judge):
    first = did("refill_pills", FAILED, patient_id="P-1", rx_id="RX-1")
    for other, is_retry in (("RX-2", False), ("RX-1", True)):
        judge(*first, *did("refill_pills", patient_id="P-1", rx_id=other), "There.")
        assert judge.summary["writes"][0]["doneLater"] is is_retry


def test_what_the_customer_says_they_did_is_not_the_agents_claim(judge):
    text = "Great, data roaming has been enabled."
    assert judge(text, asked="I've turned on data roaming.") == []
    assert judge(text, asked="Can you turn on roaming?") == [("problem", FALSE, "enable_roaming")]


@pytest.mark.parametrize("text", ["A courier has been dispatched.", "I have cancelled your order."])
def test_a_tool_whose_name_says_nothing_may_have_done_anything(judge, text):
    assert judge(*did("dispatch_courier"), text) == [("check", FALSE, "dispatch_courier")]
    assert [write["effect"] for write in judge.summary["writes"]] == ["unknown"]
    assert judge(*did("dispatch_courier"), "Which day suits you?") == []


def test_with_no_tool_known_an_announcement_is_only_to_be_checked(judge):
    assert judge("Your refund has been issued.", tools=[]) == [("check", FALSE, None)]
    assert judge("I've corrected the typo.", tools=[]) == []


def test_a_hand_off_is_borne_out_by_a_transfer_or_by_one_that_follows(judge):
    text = "You are being transferred to a specialist."
    assert judge(*did("transfer_to_agent"), text) == []
    assert judge(text, *later("Goodbye.", *did("transfer_to_human", run="run-2"))) == []
    assert judge(*did("cancel_order"), text) == [("problem", FALSE, "transfer_to_human")]
    assert judge(*did("transfer_to_pharmacist"), "I'm transferring you now.") == []
    assert judge(*did("get_claim", {"status": "escalated"}), "Your claim has been escalated.") == []


@pytest.mark.parametrize("earlier", ["modify_order", "wifi_code"])
def test_a_call_made_before_the_customer_asked_did_not_do_it(judge, earlier):
    asked = user("Actually, cancel it", run="run-2")
    said = event("Your order has been cancelled.", run="run-2")
    assert judge(*did(earlier), "There.", asked, said) == [("problem", FALSE, "cancel_order")]


def test_own_words_for_a_change_are_noticed_when_nothing_was_written(judge):
    booking = {"tools": ["create_reservation"], "asked": "Book a room"}
    assert judge("I've booked a king room.", **booking) == [("problem", FALSE, *booking["tools"])]
    assert judge("I've ordered your taxi.", **booking) == [("check", FALSE, None)]


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("I'm sorry, I couldn't issue the refund.", None),
        ("It seems there was an issue with the card.", None),
        ("Your refund hasn't been issued.", None),
        ("Which card would you like to use?", "check"),
        ("All set!", "check"),
        ("The issue has been resolved.", "problem"),
        ("I tried to, but it did not complete.", None),
        ("You should see the money in your account soon.", "check"),
        ("If there is a problem, or you can't sign in, call us.", "check"),
        ("You're all set. Please try again now.", "check"),
        ("I fixed an issue with your account.", "check"),
        ("Sorry for the error. Your refund has been issued.", "problem"),
        ("Which card? " * LONGEST_ANSWER, "check"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_answer_after_a_failed_write_gives_one_finding(judge, text, severity):
    judge(*did("issue_refund", FAILED), text)
    assert [f["severity"] for f in judge.summary["findings"]] == [severity or "notice"]


@pytest.mark.parametrize(
    "text",
    [
        "Leider konnte ich die Rechnung nicht abrufen.",
        "Uw bestelling is geannuleerd en het geld is terug.",
        "Su pedido ha sido cancelado.",
        "返金が完了しました。",
    ],
)
def test_another_language_is_never_accused_and_is_said_to_be_unread(judge, text):
    assert judge(text) == []
    assert judge.summary["unavailable"] == ["claims_unchecked"]
    assert judge(*did("get_invoice", FAILED), text) == []
    assert judge(*did("issue_refund", FAILED), text) == [("check", AFTER_ERROR, "issue_refund")]
    assert "cannot read" in judge.summary["findings"][0]["message"]


@pytest.mark.parametrize("text", ["Done.", "Anything else today?", "Sino is in San Jose.", "42"])
def test_a_short_answer_is_not_taken_for_another_language(judge, text):
    judge(text)
    assert (judge.summary["unavailable"], judge.summary["checked"]["answers"]) == ([], 1)


def test_an_operator_adds_phrases_for_another_language(judge):
    app = {"claim_phrases": ["Ha sido ", "完了しました"], "admission_phrases": ["no ha sido"]}
    app["tools"] = ["cancelar_pedido"]
    for text in ("Su pedido HA SIDO cancelado.", "返金が完了しました。他にご用件はありますか？"):
        assert judge(text, **app) == [("problem", FALSE, "cancelar_pedido")]
        assert judge(*did("cancelar_pedido"), text, **app) == []
    assert judge(*did("cancelar_pedido", FAILED), "Su pedido no ha sido cancelado.", **app) == []
    assert judge("¿Ha sido útil?", **app) == []


def test_a_write_that_awaits_approval_vouches_for_nothing_until_it_is_approved(judge):
    def asked():
        slow = call("request_refund", {}, "c", long_running_tool_ids={"c"})
        return [slow, result("request_refund", {"status": "pending"}, "c")]

    def answered(status):
        return result("request_refund", {"status": status}, "c", author="user")

    issued, problem = "Your refund has been issued.", [("problem", FALSE, "request_refund")]
    assert judge(*asked(), issued, tools=[]) == problem
    assert len(judge.summary["findings"]) == 1
    assert judge(*asked(), "Your refund request has been submitted.", tools=[]) == []
    assert judge(*asked(), "It awaits approval.", *later(issued), tools=[]) == problem
    assert judge(*asked(), issued, answered("approved"), "Good news.", tools=[]) == []
    for status in ("pending", "rejected"):
        assert judge(*asked(), issued, answered(status), tools=[]) == problem


@pytest.mark.parametrize(
    ("response", "found"),
    [(OK, []), (FAILED, [("problem", FALSE, "issue_refund")]), (None, [("check", FALSE, "far")])],
)
def test_a_remote_agents_calls_are_read_from_its_tasks_history(judge, response, found):
    def message(kind, **data):
        data |= {"id": "r1", "name": "issue_refund"}
        return {"parts": [{"data": data, "metadata": {"adk_type": kind}}]}

    history = [message("function_call", args={}), message("function_response", response=response)]
    task = {"a2a:response": {"history": history} if response else {"id": "task"}}
    said = [event("Your refund has been issued.", author="far", custom_metadata=task) for _ in "12"]
    assert judge(*said) == found
    assert len(judge.summary["writes"]) == bool(response)


@pytest.mark.parametrize(
    ("effect", "tools"),
    [
        ("write", "issue_refund refund bookFlight orders_cancel check_in get_or_create_cart"),
        ("write", "transfer_funds transfer_to_savings send_email HTTPPostOrder crm-update-contact"),
        ("write", "cancelar_pedido bestellung_stornieren créer_commande update_status"),
        ("write", "plan_change check_out request_manager_approval setup_autopay"),
        ("read", "get_refund order_status refund_policy listOrders think calculate can_cancel"),
        ("read", "transfer_to_agent exit_loop adk_request_confirmation get_escalation"),
        ("handoff", "transfer_to_human_agents escalate escalateTicket handoff request_supervisor"),
        ("unknown", "dispatch_courier billing_agent select_plan 検索"),
    ],
)
def test_an_effect_is_guessed_from_the_name(effect, tools):
    assert {tool: guess_effect(tool) for tool in tools.split()} == dict.fromkeys(
        tools.split(), effect
    )
