"""Each kind of value, and exactly how it reads once masked."""

import pytest

from adk_inspect.redaction.text import Masker

mask = Masker().mask

EMAILS = {
    "Write to jo.okafor+shop@example.co.uk.": "Write to [EMAIL].",
    "jo (at) example (dot) com": "[EMAIL]",
    "it's j dot marsh 84 at gmail dot com": "it's [EMAIL]",
    "https://example.com/?to=jo%40example.com": "https://example.com/?to=[EMAIL]",
}
PHONES = {
    "Call (415) 555-0133 after 5.": "Call [PHONE] after 5.",
    "+44 20 7946 0958 ext. 12": "[PHONE]",
    "portable 06 12 34 56 78": "portable [PHONE]",
    "my cell is four one five, five five five, zero one three two": "my cell is [PHONE]",
}
NUMBERS = {
    "invoice_2025.pdf, statement-2026-09.csv, mark_brown_2019": (
        "invoice_2025.pdf, statement-2026-09.csv, ****2019"
    ),
    "Please refund order 88214417": "Please refund order ****4417",
    "order #W1234567 cost $49.99": "order #W****4567 cost $49.99",
    "card 4111 1111 1111 1111 exp 09/27": "card ****1111 exp 09/27",
    "a mistyped card, 4111-1111-1111-1112": "a mistyped card, ****1112",
    "Pay DE89 3704 0044 0532 0130 00 today": "Pay ****3000 today",
    "order no 5521": "order no ****",
    "my id is ana_diaz_4821": "my id is ****4821",
    "use gift_card_7219486": "use gift_card_****9486",
    "Please cancel XEHM4B.": "Please cancel ****HM4B.",
    "reservation KAQPZW, flight HAT170": "reservation ****QPZW, flight HAT170",
    "policy HOM 4471 902 renews 01/03/2026": "policy ****1902 renews 01/03/2026",
    "the line is L1002": "the line is L****1002",
    "#9502127 or #W9502127 or INV-9502127": "#****2127 or #W****2127 or INV-****2127",
    "XYZ4180 and XYZ4181": "****4180 and ****4181",
    "error_88214417": "****4417",
    "order_88214417_not_found": "order_****4417_not_found",
    "invoice-20260901.pdf, invoice-88214417.pdf": "invoice-20260901.pdf, invoice-****4417.pdf",
    "card forty one eleven twenty two thirty three": "card [ID]",
    "es cuarenta y uno, once, veintidós, treinta": "es [ID]",
    "die Nummer ist einundvierzig elf zwo null acht": "die Nummer ist [ID]",
    "c'est zéro six quarante et un douze": "c'est [ID]",
    "username bluefalcon": "username [ID]",
    "booking ref Q 7 X 2 L M": "booking ref [ID]",
    "it is alpha bravo seven two kilo nine": "it is [ID]",
}
GOVERNMENT_IDS = {
    "536-90-4399": "[GOV_ID]",
    "passport number 533380006": "passport number [GOV_ID]",
    "It is QQ 12 34 56 C.": "It is [GOV_ID].",
    "CPF 123.456.789-09": "CPF [GOV_ID]",
    "Codice fiscale: RSS MRA 85T10 A562S": "Codice fiscale: [GOV_ID]",
}
HOSTS = {
    "from 203.0.113.77 port 443": "from [IP] port 443",
    "from 2001:db8::8a2e:370:7334.": "from [IP].",
    "MAC 00:1b:44:11:3a:b7": "MAC [IP]",
}
BIRTH_DATES = {
    "born on 9 January 2005, joined on 4 March 2024": "born on [DOB], joined on 4 March 2024",
    "DOB: 07/30/02": "DOB: [DOB]",
    "Né(e) le : 3 février 2002": "Né(e) le : [DOB]",
    "sure, 1985-06-15": "sure, [DOB]",
}
ADDRESSES = {
    "Sure — it's 445 Maple Drive, Fort Worth, Texas 76165.": "Sure — it's [ADDRESS].",
    "Ship to 517 Lakeview Drive, Suite 183, Austin, TX 76165 today": "Ship to [ADDRESS] today",
    "its 14 alder road, leeds ls6 2ab": "its [ADDRESS]",
    "Lindenweg 4, 27568 Bremerhaven": "[ADDRESS]",
    "Calle Mayor 12, Madrid": "[ADDRESS]",
    "The flat at 305 Whitfield Forks was sold.": "The flat at [ADDRESS] was sold.",
    "my zip is 60621, or maybe 60612": "my zip is [ADDRESS], or maybe [ADDRESS]",
    "- 14 Alder Road\n- Leeds LS6 2AB\n2. Pay": "- [ADDRESS]\n- [ADDRESS]\n2. Pay",
    "PO Box 4410": "[ADDRESS]",
}
NAMES = {
    "Hi, I'm Priya Raman.": "Hi, I'm [NAME].",
    "I am sorry about that, Maria.": "I am sorry about that, [NAME].",
    "my name is xhevdet brullhardt": "my name is [NAME]",
    "Dear Ms. Vukašinović,": "Dear Ms. [NAME],",
    "Thanks, Bill! Your bill is paid.": "Thanks, [NAME]! Your bill is paid.",
    "Refund Priya Raman bag fee": "Refund [NAME] bag fee",
    "thenmozhi 4521": "[WORD] 4521",
    "notesForOkafor, johnsmith": "notesFor[NAME], [WORD]",
    "priya_raman_statement.pdf": "[NAME]_statement.pdf",
    "JaneDoe.pdf": "[NAME].pdf",
    "Passengers:\n- Mia Li\n- Noah Day": "Passengers:\n- [NAME]\n- [NAME]",
    "First Name: Ivan, Last Name: Smith": "First Name: [NAME], Last Name: [NAME]",
    "it's spelled K-R-A-U-S-E": "it's spelled [NAME]",
}
DOCUMENTS = {
    '{"lastName": "Day", "plan": "Basic"}': '{"lastName": "[NAME]", "plan": "Basic"}',
    "<Street>Heron's Nest</Street>": "<Street>[ADDRESS]</Street>",
    "**Full name:** Sipho Day": "**Full name:** [NAME]",
    "<td>Surname</td><td>Day</td>": "<td>Surname</td><td>[NAME]</td>",
    "surname,dob,plan\r\nDay,2004-12-30,Plus\r\n": "surname,dob,plan\r\n[NAME],[DOB],Plus\r\n",
    "| Surname | Age |\n|--|--|\n| Day | 47 |": "| Surname | Age |\n|--|--|\n| [NAME] | 47 |",
}
AS_PEOPLE_TYPE = {
    "ＯＲＤＥＲ　８８２１４４１７": "ＯＲＤＥＲ　****４４１７",
    "order ٨٨٢١٤٤١٧": "order ****٤٤١٧",
    "order 88\u200b21\u200d44\u00ad17!": "order ****4417!",
    "jo＠example．com": "[EMAIL]",
    "jo\u200b@exam\u2060ple.com": "[EMAIL]",
    "JO @ EXAMPLE.COM": "[EMAIL]",
    "4111  1111   1111\u00a01111": "****1111",
    "4 1 1 1 1 1 1 1 1 1 1 1 1 2 3 4": "****1234",
    "ssn 536\u201390\u20134399": "ssn [GOV_ID]",
    "gb29 nwbk 6016 1331 9268 19": "****6819",
    "MY NAME IS PRIYA RAMAN": "MY NAME IS [NAME]",
    "it's Jose\u0301 Garci\u0301a": "it's [NAME]",
    "手机号是13812345678，谢谢": "手机号是****5678，谢谢",
}
TABLES = (EMAILS, PHONES, NUMBERS, GOVERNMENT_IDS, HOSTS, BIRTH_DATES, ADDRESSES, NAMES, DOCUMENTS)


@pytest.mark.parametrize(
    ("text", "masked"), [row for table in (*TABLES, AS_PEOPLE_TYPE) for row in table.items()]
)
def test_masks(text, masked):
    assert mask(text) == masked
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Your refund has been issued and should arrive in 3-5 days.",
        "$1,234,567.89, €12.450,00, 1 299,00 kr, ₹1,23,456, 10000 yen and 19.99%",
        "2025-03-14T09:26:53.589Z, 14/03/2025, March 14, 2025, 0900-1730 and 3:15 PM",
        "v2.14.3-rc1, Chrome/120.0.6099.109, version 10.2.0.1, nginx:1.25.3-alpine",
        "Flights HAT136, UA1523 and DL 2231 leave from gate B32, seat 14A.",
        "The Mechanical Keyboard, Galaxy S24 Ultra and iPhone 15 Pro Max",
        "Fecha de Entrega",
        "bitte alle Rechnungen senden",
        "12Personen",
        "thnaks",
        "IMG_20260901_123456.jpg",
        "It leaves at nine forty five a m, in twenty twenty four.",
        "128GB, 20000mAh, 1000 pieces, 2048Mi and 18234 rows in 5321ms",
        "Error 0x80070005, HTTP 502, ECONNRESET, ORA-00942 and exit code 137",
        "I forgot my password and the reset link is not arriving.",
        "My name is spelled wrong, and I want to change my address.",
        "the pin is blocked after 3 attempts, how do I unblock it?",
        "Will you mark the bill as paid in May?",
        "hmm thats wierd, it sayz my acount is expierd",
        "YOU ARE BEING TRANSFERRED. PLEASE HOLD ON.",
        "It is a 5 minute drive, and there are 2 ways to get there.",
        "Options A, B, C, D, E are open.",
        "max_tokens: 4096\nretries: 3\nhost: 127.0.0.1",
        "Ça coûte plus de 12 € — 谢谢 🙂",
    ],
)
def test_keeps(text):
    assert mask(text) == text


def test_a_lone_rare_word_is_hidden_in_speech_but_not_in_a_key():
    assert (mask("thenmozhi"), Masker().mask_key("toolu")) == ("[WORD]", "toolu")
    assert Masker().mask_key("notesForMaria") == "notesFor[NAME]"


@pytest.mark.parametrize(
    ("key", "value", "masked"),
    [
        ("order_id", "88214417", "****4417"),
        ("order_id", "#W1234567", "#W****4567"),
        ("orderId", "512", "****"),
        ("order_id", "none", "none"),
        ("last_name", "Day", "[NAME]"),
        ("name", "Garden Hose", "Garden Hose"),
        ("name", "Maria Keller", "[NAME]"),
        ("date_of_birth", "2004-12-30", "[DOB]"),
        ("delivered_on", "2004-12-30", "2004-12-30"),
        ("total", "1250000", "1250000"),
        ("total", "4111111111111111", "****1111"),
        ("amount", "49.99", "49.99"),
        ("created_at", "1741944413", "1741944413"),
        ("password", "sunflower", "[SECRET]"),
        ("note", "ask jo@example.com", "ask [EMAIL]"),
    ],
)
def test_a_key_is_the_label_of_its_value(key, value, masked):
    assert Masker().mask_field(key, value) == masked
