"""A regular customer's dozen sessions, as untidy as real ones. Only one of them has a problem."""

from datetime import timedelta
from uuid import NAMESPACE_OID, uuid5

from adk_inspect.local.demo.model import Reply, call, say
from adk_inspect.local.demo.script import Story, Turn
from adk_inspect.local.demo.team import credit_workflow, team_agent

MARGUERITE = "cus_6402958"
_PLAN, _SEATS = call("get_subscription"), call("list_seats")


def _turn(message: str | None, *replies: Reply | str) -> Turn:
    return Turn(message, tuple(say(r) if isinstance(r, str) else r for r in replies))


def _session(days_ago: float, *turns: Turn) -> Story:
    session = str(uuid5(NAMESPACE_OID, f"{days_ago}"))
    agent = team_agent if turns[0].replies else credit_workflow
    return Story(MARGUERITE, session, timedelta(days=days_ago), turns, agent=agent)


SESSIONS = (
    _session(0.21, _turn("hi", "Hello! How can I help with your team today?")),
    _session(
        1.13,
        _turn(
            "why is this months invoice the same as last month?? INV-30458812",
            call("lookup_invoice", invoice_id="INV-30458812") + _PLAN,
            "It is for the **Team** plan:\n\n| Item | Count | Price |\n|---|---|---|\n"
            "| Seats | 4 | $12.00 |\n\nIs there something on it that you did not expect?",
        ),
        _turn("should be 3. never mind ill write to support", "Of course. Sorry for the bother."),
    ),
    _session(
        2.9,
        _turn(
            "can i get invoices w/ our VAT number on them",
            call("search_help", query="VAT number on invoices"),
            "Yes:\n\n1. Open **Settings**, then *Billing*.\n2. Fill in `Tax ID`.\n\n"
            "There is more in [Invoices and tax](https://help.example.com/tax).",
        ),
    ),
    _session(
        5.2,
        _turn(
            "Daniel Feld has left us. can you take his seat off and put the invoices in my name",
            _SEATS,
            _PLAN,
            "Here is what I would change:\n\n- **Seat:** remove Daniel Feld, saving $12.00\n"
            "- **Billing contact:** Marguerite Okonkwo\n\nShall I go ahead?",
        ),
        _turn(
            "yes pls",
            call("update_billing_contact", name="Marguerite Okonkwo"),
            "The billing contact has been changed from Daniel Feld to Marguerite Okonkwo, and"
            " **his seat has been removed**. Your next invoice will be $36.00.",
        ),
    ),
    _session(
        8.4,
        _turn(
            "got a code SPRING20 from your newsletter",
            call("apply_coupon", code="SPRING20"),
            "I'm sorry, I couldn't apply that code, because it has expired.",
        ),
        _turn("it came YESTERDAY", "That is annoying, I know. Would you like to talk to a person?"),
        _turn("yes", call("transfer_to_human", summary="A coupon from the newsletter has expired")),
    ),
    _session(9.05, _turn("The service was down all of yesterday afternoon.")),
    _session(
        12.3,
        _turn(
            "add sam@example",
            call("add_seat", email="sam@example"),
            "That didn't work: the address looks incomplete. Could you check it?",
        ),
        _turn(
            "oops sam@example.net",
            call("add_seat", email="sam@example.net"),
            "A seat has been added, and Sam will get an invitation.",
        ),
        _turn("thx", "You're welcome!"),
    ),
    _session(
        12.31,
        _turn(
            "take kit@example.net off, and add a seat",
            call("remove_seat", email="kit@example.net"),
            "That seat has been removed. What is the new colleague's e-mail address?",
        ),
    ),
    _session(
        16.8,
        _turn("cancel", call("cancel_subscription")),
        _turn(None, "All right, nothing has been cancelled."),
        _turn("sorry i meant cancel the reminder emails", "Those are under **Settings**."),
    ),
    _session(
        21.1,
        _turn(
            "Bonjour, combien de places avons-nous ?",
            _PLAN,
            "Bonjour ! Vous avez quatre places, à 12 $ par mois chacune.",
        ),
    ),
    _session(
        24.6,
        _turn(
            "Fwd: Your invoice is ready\n\n> Dear customer,\n> see invoice INV-30117204.\n\n"
            "is this real or phishing\n\nSent from my phone",
            say("Let me check.") + call("lookup_invoice", invoice_id="INV-30117204"),
            "It is real: that invoice is ours.",
        ),
    ),
    _session(
        28.2,
        _turn(
            "who is on our account",
            _SEATS,
            "### Your team\n\n- Marguerite Okonkwo (owner)\n- Daniel Feld\n  - gets the invoices\n"
            "- Yuki Tanaka",
        ),
        _turn("and what does one more cost", _PLAN, "Each seat is **$12.00** a month."),
    ),
)
