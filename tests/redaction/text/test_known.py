"""Values that a conversation's tool data shows to be personal."""

import copy
import json
import tracemalloc

import pytest

from adk_inspect.redaction.text import (
    KnownValues,
    Masker,
    known,
)

CUSTOMER = {
    "name": {"first": "Will", "last": "Brüllhardt"},
    "address": {"line1": "6 Larch Rise", "city": "Stony Plain", "country": "Canada"},
    "date_of_birth": "2011-04-09",
    "reservations": ["BOHEMA"],
    "session": {"password": "purplemonkey"},
    "items": [{"name": "Willow Basket", "price": 12}],
}


def knowing(*data, keys=()):
    values = KnownValues(keys)
    for item in data:
        values.gather(item)
    return Masker().knowing(values)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("is it BRULLHARDT or bruellhardt", "is it [NAME] or [NAME]"),
        ("ｂｒüｌｌ\u200bｈａｒｄｔ came", "[NAME] came"),
        ("I will seat Will today.", "I will seat [NAME] today."),
        ("go to larch  rise, stony plain", "go to [ADDRESS]"),
        ("it was April 9, 2011 or 09/04/11", "it was [DOB] or [DOB]"),
        ("please find bohema", "please find ****hema"),
        ("see notesForBrullhardt, WillStatement.pdf", "see notesFor[NAME], [NAME]Statement.pdf"),
        ("I tried purplemonkey twice", "I tried [SECRET] twice"),
    ],
)
def test_hides_what_text_alone_would_not(text, masked):
    assert Masker().mask(text) != masked
    assert knowing(CUSTOMER).mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Will you send the Willow Basket?",
        "Prices rise, and the plain one ships within Canada in 6 days.",
        "Denver to Stony Plain (YEG)",
        "It was on April 9, 2025.",
    ],
)
def test_other_uses_of_the_same_words_stay(text):
    assert knowing(CUSTOMER).mask(text) == text


@pytest.mark.parametrize(
    "data",
    [
        {"customerName": "Zorblat"},
        {"user:last_name": "Zorblat"},
        {"orders": [{"passengers": [{"name": "Zorblat"}]}]},
        {"name": "Zorblat", "phone": "415 555 0133"},
        {"email": "zorblat84@example.com"},
        {"user_id": "ann_zorblat_4821"},
        {"fields": [{"label": "Surname", "value": "Zorblat"}]},
        {"result": json.dumps({"text": json.dumps({"surname": "Zorblat"})})},
        {"result": '{"surname": "Zorblat", "cut sho'},
        {"result": "{'surname': 'Zorblat'}"},
        "Status: open\nSurname: Zorblat",
    ],
)
def test_gathers_from(data):
    assert knowing(data).mask("was it zorblat who came") == "was it [NAME] who came"


@pytest.mark.parametrize(
    "data",
    [
        {"product_name": "Zorblat"},
        {"items": [{"name": "Zorblat"}]},
        {"name": "Zorblat", "price": 3},
        {1: None, None: [True, 1e999, b"\xff", 10**5000]},
    ],
)
def test_gathers_nothing_from(data):
    assert knowing(data).mask("was it zorblat who came") == "was it [WORD] who came"


@pytest.mark.parametrize("stored", ["4471", 4471, 4471.0])
def test_an_id_may_be_stored_as_a_number(stored):
    assert knowing({"member_id": stored}).mask("it is 44 71, $44.71") == "it is ****, $44.71"


def test_a_small_number_under_a_word_for_people_is_a_count():
    masker = knowing({"passengers": "2"})
    assert [masker.mask_field("passengers", n) for n in ("2", "771204")] == ["2", "****1204"]


def test_configured_keys_add_to_the_defaults():
    data = {"petName": "Zorblat", "surname": "Quuxly", "password": "purplemonkey"}
    masked = knowing(data, keys=["pet_name"]).mask("we saw a zorblat, a quuxly, a purplemonkey")
    assert masked == "we saw a [NAME], a [NAME], a [SECRET]"


def test_what_is_learnt_later_counts_and_stays_in_its_request():
    shared, values = Masker(), KnownValues()
    masker = shared.knowing(values)
    assert masker.mask("we saw a zorblat") == "we saw a [WORD]"
    values.add("name", "Zorblat")
    assert masker.mask("we saw a zorblat") == "we saw a [NAME]"
    assert shared.mask("we saw a zorblat") == "we saw a [WORD]"
    assert shared.knowing(KnownValues()).mask("we saw a zorblat") == "we saw a [WORD]"


def test_work_kept_from_an_earlier_request_never_shows_what_is_now_hidden():
    plain, values, text = Masker(), KnownValues(), "the Willow Basket is for Rose"
    values.vouch("item", "Willow Basket")
    assert plain.knowing(values).mask("is it in aisle seven") == "is it in aisle seven"
    before = plain.knowing(values).mask(text)
    assert before.startswith("the Willow Basket is for")
    later = copy.deepcopy(values)
    later.add("name", "Willow")
    assert plain.knowing(later).mask(text).startswith("the [NAME]")
    assert plain.knowing(values).mask(text) == before
    other = Masker({"aisle": "aisle [a-z]+"}).knowing(values)
    assert other.mask("is it in aisle seven") == "is it in [AISLE]"
    assert "Basket" not in repr(values.finds)


def test_any_depth_is_searched():
    data = {"surname": "Zorblat"}
    for _ in range(5000):
        data = {"next": [data]}
    assert knowing(data).mask("we saw a zorblat") == "we saw a [NAME]"


def test_a_long_result_and_a_photo_do_not_end_the_learning():
    values = KnownValues()
    row = {"status": "sent", "name": "Ann Lee", "address": "4 Elm Road"}
    values.gather(
        [{**row, "order_id": f"#W{n:07}", "phone": f"41555{n:05}"} for n in range(30_000)]
    )
    values.gather({"photo": "q7Zk+/" * 750_000 + "==", "surname": "Zorblat"})
    assert not values.is_incomplete
    assert Masker().knowing(values).mask("we saw a zorblat") == "we saw a [NAME]"


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(known, "MOST_ENTRIES", 1000)


@pytest.mark.usefixtures("small_limit")
def test_numbers_that_are_masked_anyway_never_fill_the_index():
    masker = knowing([{"order_id": f"{n:08}"} for n in range(5000)], {"surname": "Zorblat"})
    assert masker.mask("we saw a zorblat send 00000001") == "we saw a [NAME] send ****0001"


@pytest.mark.usefixtures("small_limit")
def test_past_the_limit_masking_is_strict_and_memory_stops_growing():
    values = KnownValues()

    def gather(numbers):
        for n in numbers:
            values.gather({"surname": f"Zorblat{n} Quuxly"})
        return tracemalloc.get_traced_memory()[0]

    values.add("name", "Ann")
    Masker().mask("loads the word lists")
    tracemalloc.start()
    try:
        at_limit, far_past = gather(range(5000)), gather(range(5000, 10_000))
    finally:
        tracemalloc.stop()
    assert far_past < at_limit * 1.1
    assert at_limit / 4 < values.size < at_limit * 4
    values.gather({"surname": "Carpenter", "password": "purple"})
    masker = Masker().knowing(values)
    assert masker.mask("we saw a vexlorn") == "we saw a [WORD]"
    assert masker.mask("the carpenter said purple") == "the [NAME] said [SECRET]"


@pytest.mark.usefixtures("small_limit")
def test_secrets_are_the_last_to_be_lost():
    values = KnownValues()
    values.gather([{"surname": f"Zorblat{n}"} for n in range(2000)])
    assert not values.has_lost_secrets
    values.gather([{"token": f"secret{n}"} for n in range(2000)])
    assert values.has_lost_secrets


def test_holds_finds_known_values_in_ids_and_applies_no_rule():
    values = KnownValues()
    values.gather({"order_id": "88214417", "pnr": "XK42PQ", "full_name": "Will Okonkwo"})
    held = ["order-88214417", "order88214417", "e.XK42PQ", "lookup_okonkwo", "callForWill"]
    assert [name for name in held if not values.holds(name)] == []
    assert not any(map(values.holds, ["order-99214417", "lookup_maria", "", "e-1"]))


def test_a_short_form_of_a_known_name_is_known():
    masker = knowing({"full_name": "Robert Feld"}, {"full_name": "Daniel Feld"})
    assert masker.mask("Rob wants a refund. Dan does too.") == (
        "[NAME] wants a refund. [NAME] does too."
    )
