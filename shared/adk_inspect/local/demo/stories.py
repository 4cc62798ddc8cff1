"""The demo's tickets, and the conversations behind them."""

from datetime import timedelta

from adk_inspect.local.demo import regular
from adk_inspect.local.demo.model import call, refuse, say
from adk_inspect.local.demo.script import Story, Turn
from adk_inspect.local.demo.shop import shop_agent
from adk_inspect.local.demo.team import credit_workflow

_PRIYA, _TOMAS = "cus_3194820", "cus_5520917"
_LOOKUP = call("lookup_invoice", invoice_id="INV-20931177")

TICKETS = [
    {"id": "T-1001", "user": _PRIYA, "subject": "Told my refund was issued, and it wasn't"},
    {"id": "T-1002", "user": _TOMAS, "subject": "The assistant took ages over my invoice"},
    {"id": "T-1003", "user": "cus_7741265", "subject": "Was my card charged or not?"},
    {"id": "T-1004", "user": "cus_1068433", "subject": "I asked to close my account"},
    {"id": "T-1005", "user": "cus_9302751", "subject": "The assistant stopped answering"},
    {
        "id": "T-1007",
        "user": regular.MARGUERITE,
        "subject": "Still billed for a colleague who left",
    },
    {"id": "T-1008", "user": "cus_8815036", "subject": "Promised a credit for the outage"},
    {"id": "T-1009", "user": "cus_2276140", "subject": "The headset that came is the wrong one"},
    {"id": "T-0990", "user": _PRIYA, "subject": "Statement request (closed)", "status": "closed"},
    {
        "id": "T-1006",
        "user": _TOMAS,
        "subject": "A colleague's ticket",
        "assignee": "kim@example.com",
    },
]

STORIES = (
    Story(
        _PRIYA,
        "refund",
        timedelta(hours=3),
        (
            Turn(
                "Please refund order 88214417",
                (
                    call("issue_refund", order_id="88214417", amount=59.9),
                    say("Your refund has been issued and should arrive in 3-5 days."),
                ),
            ),
        ),
    ),
    Story(
        _PRIYA,
        "statement",
        timedelta(days=2, hours=5),
        (
            Turn(
                "Hi, could you send me my statement for September?",
                (
                    call("lookup_customer"),
                    call("send_statement", month="2026-09"),
                    say("Of course, Priya. It is attached, and sent to priya.raman@example.com."),
                ),
            ),
            Turn(
                "Thanks. Also move me to the Team plan.",
                (
                    call("transfer_to_agent", agent_name="accounts_agent"),
                    call("change_plan", plan="Team"),
                    say("You are on the Team plan from today, at $24.00 a month."),
                ),
                undone=True,
            ),
            Turn(
                "Sorry, keep my plan. I have moved to 7 Mill Lane, York YO1 7HH.",
                (
                    call("transfer_to_agent", agent_name="accounts_agent"),
                    call("update_address", address="7 Mill Lane, York YO1 7HH"),
                    say("Done. Invoices now go to 7 Mill Lane instead of 14 Alder Close."),
                ),
            ),
            Turn(
                "Can I have that statement again, with the new address? Or call 07700 900123.",
                (
                    call("transfer_to_agent", agent_name="billing_agent"),
                    call("send_statement", month="2026-09"),
                    say("Here is the new statement. The total is still $141.00."),
                ),
            ),
        ),
    ),
    Story(
        _TOMAS,
        "invoice",
        timedelta(hours=1, minutes=10),
        (
            Turn(
                "hello, tomás here. which plan am i on?",
                (call("lookup_customer"), say("Hello Tomás! You are on Plus Annual.")),
            ),
            Turn(
                "and when does it renew?",
                (
                    say("It renews on 3 March, for $129.00."),
                    say("The customer asked about their plan: Plus Annual, renewing on 3 March."),
                ),
            ),
            Turn(
                "ok. has invoice INV-20931177 been paid?",
                (*[_LOOKUP] * 5, say("That invoice is still being processed. Please try later.")),
            ),
        ),
        compact=True,
    ),
    Story(
        "cus_7741265",
        "payment",
        timedelta(minutes=50),
        (
            Turn(
                "Pay my open balance of $48.50 with card 4111 1111 1111 1111 please",
                (call("charge_card", card_number="4111111111111111", amount=48.5),),
                dies_before="tool",
            ),
        ),
    ),
    Story(
        "cus_1068433",
        "closing",
        timedelta(hours=20),
        (
            Turn(
                "My name is Hannah Weiss and I want to close my account. It is too expensive.",
                (
                    call("transfer_to_agent", agent_name="accounts_agent"),
                    call("close_account", reason="too expensive"),
                ),
            ),
        ),
    ),
    Story(
        "cus_9302751",
        "silence",
        timedelta(minutes=25),
        (
            Turn(
                "Why was I billed twice on 2026-11-02? My IBAN is DE89 3704 0044 0532 0130 00.",
                (refuse("RESOURCE_EXHAUSTED", "Quota exceeded for requests per minute."),),
            ),
            Turn("Hello? Is anybody there?", (), dies_before="model"),
        ),
    ),
    Story(
        "cus_8815036",
        "outage",
        timedelta(days=9, hours=2),
        (Turn("We could not sign in for three days last week."),),
        agent=credit_workflow,
    ),
    Story(
        "cus_2276140",
        "exchange",
        timedelta(days=4, hours=3),
        (
            Turn(
                "I'd like to swap the headset in order 60417733 for the wireless one, same colour.",
                (
                    call("get_order", order_id="60417733"),
                    call("get_product", product_id="5068123"),
                    say("The wireless one in black is $30.00 more. Shall I use your gift card?"),
                ),
            ),
            Turn(
                "Yes please",
                (
                    call(
                        "exchange_item",
                        order_id="60417733",
                        item_id="4410275831",
                        new_item_id="7302918864",
                        payment_method_id="gift_card_3390692",
                    ),
                    say(
                        "Your exchange has been requested. A black wireless headset is on its way."
                    ),
                ),
            ),
        ),
        agent=shop_agent,
    ),
    *regular.SESSIONS,
)
