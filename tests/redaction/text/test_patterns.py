"""The operator's own patterns."""

import pytest

from adk_inspect.redaction.text import KnownValues, Masker

MASKER = Masker({"voucher": r"GIFT-[a-z]{4}", "Project": r"(?i)blue\s+heron"})


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("é GIFT-abcd and BLUE  HERON", "é [VOUCHER] and [PROJECT]"),
        ("ＧＩＦＴ-ab\u200bcd", "[VOUCHER]"),
        ("\ud800 GIFT-abcd", "\ud800 [VOUCHER]"),
        ("GIFT-abcd@example.com", "[VOUCHER]"),
        ("gift-abcd, order 88214417", "gift-abcd, order ****4417"),
    ],
)
def test_matches_read_as_their_label(text, masked):
    assert MASKER.mask(text) == masked
    assert MASKER.knowing(KnownValues()).mask_field("note", text) == masked


def test_a_pattern_hides_what_would_otherwise_stay():
    masker = Masker({"figure": r"\d+(\.\d+)?"})
    assert masker.mask_field("order_id", "88214417") == "[FIGURE]"
    assert masker.mask_field("amount", "49.99") == "[FIGURE]"


@pytest.mark.parametrize(
    ("label", "expression", "cause"),
    [
        ("mine", "(", "mine is not valid"),
        ("mine", "a(?=b)", "no look-around"),
        ("mine", "a*", "matches the empty string"),
        ("<b>", "a", "cannot be shown"),
    ],
)
def test_a_bad_pattern_is_refused_with_its_cause(label, expression, cause):
    with pytest.raises(ValueError, match=cause):
        Masker({label: expression})
