"""Strict masking, and the same judgement for names and codes."""

import builtins
import errno
from http import HTTPStatus

import pytest
from google.genai.types import BlockedReason, FinishReason

from adk_inspect.common.masking import LANGUAGES, check_language
from adk_inspect.redaction.text import KnownValues, Masker
from adk_inspect.redaction.text.languages import tables


def strictly(text):
    return Masker().knowing(KnownValues(), strict=True).mask(text)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("it says my acount is expierd", "it says my [WORD] is [WORD]"),
        ("ask hadley about it when you can", "ask [WORD] about it when you can"),
        ("I typed 5820 and paid $1250 in 2024", "I typed **** and paid $1250 in 2024"),
    ],
)
def test_hides_more_than_the_default(text, masked):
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


def test_incomplete_knowledge_is_strict_by_itself():
    known = KnownValues()
    masker = Masker().knowing(known)
    assert masker.mask("I typed 5820 there") == "I typed 5820 there"
    known.is_incomplete = True
    assert masker.mask("I typed 5820 there") == "I typed **** there"


def test_the_package_has_each_language_that_is_offered():
    import wordfreq

    assert wordfreq.available_languages("small").keys() == LANGUAGES == tables().keys()
    with pytest.raises(ValueError, match="no words for the language 'EN'"):
        check_language("EN")


def test_programmers_codes_are_plain():
    codes = [
        *(name for name in vars(builtins) if name.endswith("Error")),
        *(code.name for codes in (HTTPStatus, FinishReason, BlockedReason) for code in codes),
        *map(errno.errorcode.get, (errno.ECONNRESET, errno.ENOENT, errno.ETIMEDOUT)),
        *("429", "card_declined", "UNAUTHENTICATED", "DEADLINE_EXCEEDED"),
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
