"""What the configuration must know about masking, so that it need not import the masker."""

import re
from typing import Any

_PATTERN_LABEL = re.compile(r"\w[\w -]{0,63}")
_PROBES = ("", "a", "0", " a 0\n")


def word_set(words: str) -> frozenset[str]:
    """The words of a space-separated list. An underscore stands for a space within a phrase."""
    return frozenset(word.replace("_", " ") for word in words.split())


# Those that the wordfreq package has a list for.
LANGUAGES = word_set("""
    ar bg bn ca cs da de el en es fa fi fil fr he hi hu id is it ja ko lt lv mk ms nb nl pl pt ro ru
    sh sk sl sv ta tr uk ur vi zh
""")
PERSON_ROLES = word_set("""
    applicant assignee attendee beneficiary borrower buyer caller candidate cardholder claimant
    client contact customer dependent driver employee guardian guest holder insured member owner
    passenger patient payee payer person policyholder recipient requester requestor sender spouse
    student subscriber tenant traveler traveller user addressee consignee shopper receiver signer
    purchaser renter rider
""")
_NAME_QUALIFIERS = PERSON_ROLES | word_set(
    "account billing birth family first full given last legal maiden middle preferred real shipping"
)
NUMBERED_THINGS = word_set("""
    account acct booking card case claim client confirmation contract customer employee guest
    invoice loyalty member membership order patient payment policy reservation routing shipment
    student subscriber subscription tracking transaction user
""")
KEYS_BY_KIND = {
    "NAME": [
        *(f"{qualifier}_name" for qualifier in _NAME_QUALIFIERS),
        *PERSON_ROLES,
        *word_set("surname forename nickname fname lname attn"),
        *("name_on_card", "name_on_account", "next_of_kin", "signed_by", "received_by"),
    ],
    "ADDRESS": [
        *word_set("address addr street postcode zip plz"),
        *("address_line", "street_name", "house_number", "postal_code", "zip_code", "ship_to"),
        *("bill_to", "deliver_to", "residence", "strasse", "code_postal"),
    ],
    "EMAIL": ["email", "email_address"],
    "PHONE": [
        *(f"{line}_number" for line in word_set("phone mobile telephone contact cell fax")),
        *word_set("phone mobile telephone tel cell fax msisdn whatsapp"),
    ],
    "DOB": ["dob", "date_of_birth", "birth_date", "birth_year", "birthday", "born", "bod"],
    "GOV_ID": [
        *word_set("ssn nino passport cpf dni aadhaar pesel bsn"),
        *("social_security_number", "national_id", "national_insurance_number", "tax_id"),
        *("passport_number", "drivers_license", "license_number", "licence_number", "nhs_number"),
        *("driver_license", "driving_licence", "id_card", "id_card_number", "id_number"),
        *("social_number", "tax_number", "codice_fiscale"),
    ],
    "IP": ["ip", "ip_address", "ip_addr", "remote_addr", "mac_address"],
    "NUMBER": [
        *(f"{thing}_{tag}" for thing in NUMBERED_THINGS for tag in ("id", "number", "no")),
        *(f"{thing}_{tag}" for thing in ("booking", "order") for tag in ("ref", "reference")),
        *("booking_code", "confirmation_code", "reservation_code", "record_locator", "sort_code"),
        *("wallet_address", "iban", "pnr", "mrn", "line_id", "bill_id", "device_id", "login_id"),
        *("payment_method_id", "license_plate", "licence_plate", "medical_record_number", "imei"),
    ],
}
# These, `name` and `display_name` count only where the value is a person or a street address.
VAGUE_KEYS = word_set("to from for destination origin location pickup dropoff author")
DEFAULT_IDENTITY_KEYS: tuple[str, ...] = tuple(
    sorted({"name", "display_name", *VAGUE_KEYS}.union(*KEYS_BY_KIND.values()))
)


def check_language(code: str) -> None:
    """Raises ValueError unless the masker has words for the language."""
    if code not in LANGUAGES:
        raise ValueError(
            f"The masker has no words for the language {code!r}. "
            f"Use one of {', '.join(sorted(LANGUAGES))}."
        )


def compile_pattern(label: str, expression: str) -> Any:
    """An operator's pattern, compiled by RE2 so that it cannot backtrack. Raises ValueError."""
    import re2  # only those who configure patterns pay for loading it

    if not _PATTERN_LABEL.fullmatch(label):
        raise ValueError(
            f"The redaction pattern label {label!r} cannot be shown in a mask. "
            "Use up to 64 letters, digits and underscores."
        )
    options = re2.Options()
    options.log_errors = False
    try:
        pattern = re2.compile(expression, options)
    except (re2.error, UnicodeError) as error:
        reason = error.args[0]
        raise ValueError(
            f"The redaction pattern {label} is not valid: "
            f"{reason.decode(errors='replace') if isinstance(reason, bytes) else reason}. "
            "Write it in RE2 syntax, which has no look-around and no back-references."
        ) from None
    if any(not match[0] for probe in _PROBES for match in pattern.finditer(probe)):
        raise ValueError(
            f"The redaction pattern {label} matches the empty string. "
            "Make it require at least one character, for example with + in place of *."
        )
    return pattern
