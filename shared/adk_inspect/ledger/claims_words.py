"""The English in which agents say that something was done, and in which tools are named."""


def _index(groups: dict[str, str]) -> dict[str, str]:
    return {word: name for name, words in groups.items() for word in words.split()}


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _past(verb: str) -> str:
    if verb.endswith("y") and verb[-2] not in "aeiou":
        return f"{verb[:-1]}ied"
    return f"{verb}d" if verb.endswith("e") else f"{verb}ed"


# An action that only its object explains: a refund is "processed", a booking "completed".
ANY = "any"

VERBS = _index(
    {
        "create": "create book rebook reserve schedule order reorder purchase buy open register"
        " enroll enrol subscribe file log renew refill arrange generate report dispute",
        "add": "add attach insert assign grant redeem load top",
        "change": "update change modify amend edit adjust correct upgrade downgrade switch move"
        " reschedule reset rename extend increase decrease lower reduce save set patch postpone",
        "exchange": "exchange swap replace reissue",
        "remove": "remove delete erase clear drop waive unlink",
        "cancel": "cancel terminate close void revoke unsubscribe stop",
        "return": "return",
        "refund": "refund reimburse credit reverse",
        "pay": "pay charge bill debit transfer wire deposit withdraw settle",
        "send": "send resend email text mail notify forward",
        "block": "block freeze lock suspend pause deactivate disable",
        "enable": "activate reactivate enable unblock unfreeze unlock unsuspend resume restore"
        " reinstate reopen restart reboot",
        "hand_off": "escalate",
        ANY: "process complete submit initiate issue apply make place confirm finalize finalise"
        " request approve execute put start raise",
    }
)
_IRREGULAR = {
    "bought": "buy", "cancelled": "cancel", "dropped": "drop", "enrolled": "enroll",
    "froze": "freeze", "frozen": "freeze", "logged": "log", "made": "make", "paid": "pay",
    "put": "put", "resent": "resend", "reset": "reset", "sent": "send", "set": "set",
    "stopped": "stop", "submitted": "submit", "swapped": "swap", "topped": "top",
    "transferred": "transfer", "unfrozen": "unfreeze", "withdrawn": "withdraw",
}  # fmt: skip
DONE = {_past(verb): action for verb, action in VERBS.items()}
DONE |= {form: VERBS[verb] for form, verb in _IRREGULAR.items()}
# "The exchange is complete", "the line is now active".
DONE |= {"complete": ANY, "done": ANY, "successful": ANY, "active": "enable", "inactive": "block"}

ACTION_NOUNS = _index(
    {
        "create": "booking reservation order appointment purchase registration enrollment renewal"
        " refill ticket case claim dispute application complaint",
        "add": "addition",
        "change": "change update modification upgrade downgrade adjustment correction reset switch",
        "exchange": "exchange replacement swap",
        "remove": "removal deletion waiver",
        "cancel": "cancellation cancelation termination closure",
        "return": "return",
        "refund": "refund reimbursement reversal credit",
        "pay": "payment charge transfer transaction deposit withdrawal fee cost",
        "send": "certificate voucher coupon email link code",
        "block": "block freeze hold suspension lock",
        "enable": "activation reactivation",
    }
)
# Nearly every record shows something as created or updated, which proves little.
EVERYDAY = _set("create add change send")
# What else does an action's work: a bag is added by `update_baggage`, a plan changed by `add_plan`.
DONE_BY = {
    "create": _set("add exchange hand_off"),
    "add": _set("create change send refund pay enable"),
    "change": _set("add remove exchange enable block"),
    "exchange": _set("change create"),
    "remove": _set("change cancel block refund"),
    "cancel": _set("remove block"),
    "send": _set("create add"),
    "block": _set("change cancel"),
    "enable": _set("change add"),
    "hand_off": _set("create send"),
}
# What an action may bring about in passing: cancelling refunds, booking charges and confirms.
FOLLOWS_FROM = {
    "refund": _set("cancel change return exchange remove send add pay"),
    "pay": _set("create add change exchange"),
    "send": frozenset(VERBS.values()) - {"hand_off"},
    "return": _set("refund cancel exchange"),
    "create": _set("change"),
    "change": _set("create pay"),
    "remove": _set("exchange"),
    "block": _set("create exchange"),
    "enable": _set("create pay"),
}

# Parts of a record. A write that mentions none of a part's words has not touched it.
_PARTS = {
    "bag": "bag baggage luggage suitcase",
    "seat": "seat seating",
    "meal": "meal",
    "insurance": "insurance",
    "passenger": "passenger traveler traveller guest",
    "address": "address street zip postcode",
    "password": "password passcode pin credential",
    "voucher": "voucher certificate coupon promo discount compensation goodwill",
    "roaming": "roaming",
    "limit": "limit",
    "autopay": "autopay",
}
# Things that a write may well touch without naming them, unless it is named for another.
_THINGS = {
    "flight": "flight itinerary segment leg cabin class economy",
    "item": "item product",
    "payment": "payment card",
    "plan": "plan subscription tariff tier",
    "contact": "email phone contact",
    "appointment": "appointment visit",
    "prescription": "prescription medication refill",
}
PARTS = frozenset(_PARTS)
GOODS = _set("bag seat meal contact")
# Done to a record, these are done to its parts: booking a flight books a seat.
OF_THE_WHOLE = _set("create cancel refund return")
TOPICS = _index(_PARTS | _THINGS)
TOPICS |= {f"{word}es" if word[-1] == "s" else f"{word}s": t for word, t in TOPICS.items()}
ACTION_NOUNS |= {f"{word}s": action for word, action in ACTION_NOUNS.items()}

HAVE_A_STATUS = _set(
    "order refund return payment booking reservation account card line subscription plan claim"
    " ticket request appointment invoice transfer flight current new"
)

ADVERBS = _set("now just also all both already then since indeed officially therefore")
FRESH = _set("now just successfully")
DENIALS = _set("not never no nothing none neither nor")
MODALS = _set("will would should could may might must can to")
CONDITIONS = _set(
    "if once when whenever after before until unless whether ensure assuming provided cases"
)
# With one of these a sentence tells of a record or of what somebody said, not of the agent's work.
REPORTS = _set(
    "already previously earlier ago originally since because see shows show showing indicates"
    " indicate appears seems looks according records mentioned said understand sorry"
    " apologize apologise regret hear"
    " why typically usually"
)
PREPOSITIONS = _set(
    "to for of from on in at with under into using by as due because per via that which"
)
REASONS = _set("using due because under as for utilizing per since so while which without at")
PEOPLE = _set(
    "you agent team human person colleague specialist representative department support supervisor"
    " manager"
)
# Any other verb beside "successfully" is taken for a write.
NOT_WRITES = _set(
    "verified authenticated identified located retrieved accessed checked reviewed calculated"
    " validated pulled looked searched matched delivered shipped received landed arrived departed"
    " connected resolved fixed used logged signed passed"
)
# What an agent changes in its own answer.
OWN_WORK = _set(
    "note mistake error search calculation total summary list option options breakdown identity"
    " mind below above that following eligibility information sure estimate quote"
)
ENGLISH = _set(
    "the you your to and of for it that have has this with please i we can will be not are would"
    " what is there been or my"
)

ADMISSIONS = (
    "unable|not able|not be able|could not|can not|not possible|unfortunately|failed|failure|fails"
    "|unsuccessful|an error|a problem|an issue|issue with|issues with|problem with|error in"
    "|went wrong|not go through|not work|not available|no longer available|unavailable|declined"
    "|rejected|denied|insufficient|not enough|not sufficient|not eligible|not allowed|not permitted"
    "|not found|not have enough|not have sufficient|timed out|technical|is down|discrepancy"
    "|oversight|mistake|try again|invalid|not valid|not cover|not match|exceeds|not succeed"
    "|having trouble|had trouble|difficulty|difficulties"
    "|no available|no seats|sold out|out of stock|fully booked|am afraid"
)
# These suggest that all went well without saying what was done.
ASSURANCES = (
    "all set|done|taken care|sorted|good to go|fixed|resolved|handled|good news|great news|success"
    "|successfully|will receive|will see|will get|should see|should receive|will appear|will arrive"
    "|should appear|should arrive|will be refunded|will be credited|will be processed|see you|now"
    "|business days|enjoy|confirmation number"
)
