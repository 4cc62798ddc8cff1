"""What the words before a number say that it is."""

import re
from itertools import filterfalse
from typing import NamedTuple

from adk_inspect.common.masking import word_set
from adk_inspect.redaction.text.keys import key_words
from adk_inspect.redaction.text.lazy import lazy_regex
from adk_inspect.redaction.text.passage import MASKED, Passage
from adk_inspect.redaction.text.spans import PREFIX_WORDS, Kind

_WORDS_BY_KIND = {
    Kind.PHONE: """
        phone telephone tel mobile mob cell cellphone fax landline whatsapp call text sms dial ring
        callback ph telefon telefono telefone handy movil portable msisdn reach contact_number
    """,
    Kind.GOV_ID: """
        ssn social social_security passport nino ni_number national_insurance national_id licence
        license tax_id tax_number tax_file taxpayer tin itin ein utr tfn sin nhs medicare dni
        medicaid nie nif cpf cnpj curp rfc rut pesel bsn aadhaar aadhar pan nric pps ppsn cpr nir
        personnummer fiscale steuer identity id_card vat_number insee government_id state_id
    """,
    Kind.NUMBER: """
        account acct acc order booking reservation confirmation conf pnr locator reference ref
        customer cust client member membership loyalty flyer policy claim case ticket invoice inv
        receipt tracking shipment parcel waybill awb transaction txn payment card visa mastercard
        amex iban routing aba sort_code bsb subscription subscriber contract employee student
        patient mrn user userid username uid rma po loan serial imei vin plate checking savings
        itinerary rewards pedido commande bestellung bestellnummer kundennummer konto cuenta compte
        ordine registration
    """,
}
_KINDS = {word: kind for kind, words in _WORDS_BY_KIND.items() for word in word_set(words)}
_KINDS |= {f"{word}s": kind for word, kind in _KINDS.items() if len(word) > 2}

# Each of these labels vouches only for values of its own shape: "total 1250000" stays readable,
# and "total 4111111111111111" does not.
_WORDS_BY_READABLE_SHAPE = {
    r"\d{1,7}|\d{1,6}000": """
        count quantity qty total subtotal amount balance price cost fee salary income limit budget
        revenue sum paid charged tokens bytes size length latency duration timeout mileage cents
        points score population port pid line page row max ms
    """,
    r"1\d{9}(?:\d{3}){0,3}(?:\.\d+)?|20\d\d[01]\d[0-3]\d(?:[t_-]?\d{4,6}z?)?": """
        timestamp ts time date epoch created updated expires created_at updated_at expires_at iat
        exp
    """,
    r"\d{1,6}|[a-z][a-z_-]*\d{1,5}[a-z_-]*|\d{1,3}[a-z][a-z\d]{1,3}": """
        error err errno exception exit sqlstate status_code promo coupon discount flight iso
    """,
    r"[\d.]{1,12}|(?=.*[a-z])[\w.-]{1,72}": """
        version ver build release firmware commit sha checksum digest revision model sku trace_id
        span_id request_id correlation_id invocation_id product_id item_id part_number item_number
    """,
    r"\d{1,12}": "heap memory rss uptime offset elapsed",
    r"[\d -]{8,17}x?": "isbn upc ean gtin",
}
_READABLE = {
    word: lazy_regex(shape)
    for shape, words in _WORDS_BY_READABLE_SHAPE.items()
    for word in word_set(words)
}
_READABLE |= {f"{word}s": shape for word, shape in _READABLE.items() if word.endswith(" id")}
_ID_TAGS = word_set("id ids identifier")
_TAGS = _ID_TAGS | word_set("# number numbers num no nr code numero nummer reference ref")
_FILLERS = word_set("""
    is was are s it its the my me us on at of a and or be should would new old that this here under
    ist es est de lautet value
""")
_BETWEEN_LABEL_AND_VALUE = word_set("is was of code number no # hash")
_CAMEL_HUMP = lazy_regex(r"(?<=[a-z])(?=[A-Z])")
_LABEL_BYTES = bytes(b if bytes([b]).isalpha() or b == ord("#") else ord(" ") for b in range(256))
_REACH, _NEARBY_WORDS = 64, 9


class Label(NamedTuple):
    """The nearest word that names a kind of identifier, if there is one."""

    kind: Kind | None
    is_direct: bool = False  # "order 123", not "my order came, 123"
    is_explicit: bool = False  # "order number 123"
    readable: re.Pattern[str] | None = None  # what is nobody's identifier at this place

    def vouches_for(self, value: str) -> bool:
        """Whether the lower-case value is announced as an amount, an error code or the like."""
        return self.readable is not None and self.readable.fullmatch(value) is not None


LABEL_WORDS = PREFIX_WORDS.union(_KINDS, _READABLE)
_NO_LABEL = Label(None)
_LAST_WORDS = _TAGS.union(label.split()[-1] for label in (*_KINDS, *_READABLE))


def label_before(passage: Passage, position: int) -> Label:
    words = _words_before(passage, position)
    if _LAST_WORDS.isdisjoint(words):
        return _NO_LABEL
    before, last = ("", "", *filterfalse(_BETWEEN_LABEL_AND_VALUE.__contains__, words))[-2:]
    readable = _READABLE.get(f"{before} {last}") or _READABLE.get(last)
    readable = readable or _READABLE.get(" ".join(words[-2:]))
    is_direct, tag = True, ""
    while words:
        word = words.pop()
        if word in _LAST_WORDS:
            if is_direct and word in _TAGS:
                tag = tag or word
            if kind := (words and _KINDS.get(f"{words[-1]} {word}")) or _KINDS.get(word):
                return Label(kind, is_direct, is_direct and bool(tag), readable)
        if word not in _TAGS and word not in _FILLERS:
            if is_direct and tag in _ID_TAGS:
                break
            is_direct = False
    return Label(Kind.NUMBER if tag else None, tag in _ID_TAGS, readable=readable)


def _words_before(passage: Passage, position: int) -> list[str]:
    start = max(0, position - _REACH)
    if MASKED in passage.marks:  # a label before a mask was that value's
        start = max(start, passage.text.rfind(MASKED, start, position))
    before = passage.text[start:position]
    if "aA" in passage.shape[start:position]:
        before = _CAMEL_HUMP.sub(" ", before)
    words = before.replace("#", " # ").encode().translate(_LABEL_BYTES).decode().lower().split()
    if passage.key and not start:
        words[:0] = key_words(passage.key)
    return words[-_NEARBY_WORDS:]
