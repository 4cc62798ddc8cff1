"""Strict masking, and the same judgement for names and codes."""

import builtins
import errno
from http import HTTPStatus

import pytest
from google.genai.types import BlockedReason, FinishReason

from adk_inspect.common.masking import LANGUAGES, check_language
from adk_inspect.redaction.text import KnownValues, Masker


def strictly(text, *languages):
    return Masker(languages=languages).knowing(KnownValues(), strict=True).mask(text)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("please send it to vexlorn today", "please send it to [WORD] today"),
        ("vexlorn_quuxly_statement.pdf", "[WORD]_[WORD]_statement.pdf"),
        ("I gave it to Hadley, then left", "I gave it to [WORD], then left"),
        ("the parcel for ирина is late", "the parcel for [WORD] is late"),
        ("the parcel for 田中太郎 is late", "the parcel for [WORD] is late"),
        ("the parcel for محمد is late", "the parcel for [WORD] is late"),
        ("the parcel for राम is late", "the parcel for [WORD] is late"),
        ("I typed 5820 and paid $1250 in 2024", "I typed **** and paid $1250 in 2024"),
    ],
)
def test_hides_what_is_no_ordinary_word(text, masked):
    assert strictly(text) == masked
    assert Masker().mask(text) != masked


@pytest.mark.parametrize(
    "text",
    [
        "Will you refund the baggage fee for flight HAT170 from Denver (DEN) on May 3?",
        "user:avatar.png",
        "screenshot-2026-09-01.png and invoice-20260901.pdf",
    ],
)
def test_keeps_ordinary_text(text):
    assert strictly(text) == text


@pytest.mark.parametrize(
    ("language", "around", "name"),
    [
        ("es", "Quiero cambiar la fecha de entrega para §", "maría"),
        ("de", "Bitte alle Rechnungen an § senden", "Jürgen"),
        ("ru", "Где мой заказ, спрашивает §", "иван"),
        ("ja", "§の注文はどこですか", "鈴木一郎"),
        ("ko", "고객 § 주문", "김민수"),
        ("ar", "لم يصل طلب § بعد", "محمد"),
        ("zh", "§的订单在哪里", "王伟"),
    ],
)
def test_an_apps_languages_stay_readable_but_not_their_names(language, around, name):
    masked = strictly(around.replace("§", name), language)
    assert masked in (around.replace("§", "[NAME]"), around.replace("§", "[WORD]"))
    assert strictly(around, "en") != around


def test_incomplete_knowledge_is_strict_by_itself():
    known = KnownValues()
    masker = Masker().knowing(known)
    assert masker.mask("we sent it to vexlorn") == "we sent it to vexlorn"
    known.is_incomplete = True
    assert masker.mask("we sent it to vexlorn") == "we sent it to [WORD]"


def test_the_package_has_each_language_that_is_offered():
    import wordfreq

    assert wordfreq.available_languages("small").keys() == LANGUAGES
    with pytest.raises(ValueError, match="no words for the language 'EN'"):
        check_language("EN")


def test_programmers_codes_are_plain():
    codes = [
        *(name for name in vars(builtins) if name.endswith("Error")),
        *(code.name for codes in (HTTPStatus, FinishReason, BlockedReason) for code in codes),
        *map(errno.errorcode.get, (errno.ECONNRESET, errno.ENOENT, errno.ETIMEDOUT)),
        *("429", "card_declined", "ORA-00942", "UNAUTHENTICATED", "DEADLINE_EXCEEDED"),
        *(
            "ClientConnectorError",
            "DeadlineExceeded",
            "ThrottlingException",
            "HTTPStatusError",
            "JSONDecodeError",
            "exit_loop",
        ),
        *("vnd.ms-excel", "vnd.openxmlformats-officedocument.spreadsheetml.sheet", "svg+xml"),
        *("webm", "x-wav", "pcm", "heic", "mp4", "octet-stream", "gemini-2.5-flash"),
    ]
    assert [code for code in codes if not Masker().is_plain_name(code)] == []


@pytest.mark.parametrize(
    "name",
    [
        "order_88214417_not_found",
        "pin_5820_wrong",
        "jane_smith_has_diabetes",
        "will_brown_is_late",
        "NO_ACCOUNT_FOR_OKAFOR",
        "lookUpVexlorn",
        "ghp" + "_x7Kq92LmPz04RtYb61Nc",
        "田中さんの口座が見つかりません",
        "счёт_Соколовой",
        "two words",
        "",
    ],
)
def test_what_tells_of_a_customer_is_not_plain(name):
    assert not Masker().is_plain_name(name)


def test_a_known_name_is_not_plain_even_if_it_is_a_word():
    known = KnownValues()
    known.add("name", "Kit Carpenter")
    assert Masker().is_plain_name("NO_ACCOUNT_FOR_KIT")
    assert not Masker().knowing(known).is_plain_name("NO_ACCOUNT_FOR_KIT")
