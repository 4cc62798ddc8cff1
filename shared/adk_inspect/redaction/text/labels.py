"""What the words before a number say that it is."""

import re
from typing import NamedTuple

from adk_inspect.redaction.text.lexicon import word_set
from adk_inspect.redaction.text.passage import Passage
from adk_inspect.redaction.text.spans import Kind

_WORDS_BY_KIND: dict[Kind | None, str] = {
    Kind.PHONE: """
        phone telephone tel mobile mob cell cellphone fax landline whatsapp call text sms dial ring
        callback ph telefon telefono telefone handy movil portable msisdn reach contact_number
    """,
    Kind.GOV_ID: """
        ssn social social_security passport nino ni national_insurance national_id licence license
        dl tax_id tax_number tax_file taxpayer tin itin ein utr tfn sin nhs medicare medicaid dni
        nie nif cpf cnpj curp rfc rut pesel bsn aadhaar aadhar pan nric pps ppsn personnummer cpr
        fiscale steuer identity id_card vat nir insee government_id state_id
    """,
    Kind.NUMBER: """
        account acct acc order booking reservation confirmation conf pnr locator reference ref
        customer cust client member membership loyalty flyer policy claim case ticket invoice inv
        receipt tracking shipment parcel waybill awb transaction txn payment card visa mastercard
        amex iban routing aba sort_code bsb subscription subscriber contract employee student
        patient mrn user userid uid rma po loan serial imei vin plate checking savings itinerary
        rewards pedido commande bestellung bestellnummer kundennummer konto cuenta compte ordine
    """,
    # What follows these is nobody's identifier.
    None: """
        error err errno exception status exit version ver build release firmware commit sha checksum
        digest revision model sku part product item isbn upc ean flight promo coupon discount port
        pid line page row count quantity qty total subtotal amount balance price cost fee salary
        income limit budget revenue sum paid charged timestamp ts time date epoch created updated
        expires created_at updated_at expires_at trace span request_id correlation invocation
        tokens bytes size length latency duration timeout iso mileage population cents
    """,
}
_KINDS = {word: kind for kind, words in _WORDS_BY_KIND.items() for word in word_set(words)}
_TAGS = word_set("# number numbers num no nr id ids code numero nummer identifier reference ref")
_FILLERS = word_set("""
    is was are s it its the my me us on at of a and or be should would new old that this here under
    ist es est de lautet value
""")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
_REACH = 64
_NEARBY_WORDS = 9


class Label(NamedTuple):
    """`kind` is None if there is no label or, with `is_direct`, if it says "not personal"."""

    kind: Kind | None
    is_direct: bool = False  # "order 123", not "my order came, 123"
    is_explicit: bool = False  # "order number 123"


def label_before(passage: Passage, position: int) -> Label:
    before = passage.text[max(0, position - _REACH) : position]
    if position < _REACH and passage.key:
        before = f"{passage.key[-_REACH:]} {before}"
    words = " ".join(_WORD.findall(before)[-_NEARBY_WORDS:]).lower().split()
    direct, tag = True, ""
    while words:
        word = words.pop()
        pair = f"{words[-1]} {word}" if words else word
        name = pair if pair in _KINDS else word if word in _KINDS else word.removesuffix("s")
        if direct and word in _TAGS:
            tag = tag or word
        if name in _KINDS and (direct or _KINDS[name]):
            return Label(_KINDS[name], direct, direct and bool(tag))
        if word not in _TAGS and word not in _FILLERS:
            if direct and tag in ("id", "ids", "identifier"):
                break
            direct = False
    if tag in ("id", "ids", "identifier"):
        return Label(Kind.NUMBER, is_direct=True)
    return Label(Kind.NUMBER if tag else None)
