"""Properties that hold for any text. The seed is fixed in conftest.py."""

import re
import string

from hypothesis import given, settings
from hypothesis import strategies as st

from adk_inspect.redaction.text import KnownValues, Masker, mask_secrets

MASKER = Masker()
MASK = re.compile(r"\[[A-Z_]+\]")
WORDS = """
    my name is Maria Keller will Will mr order id card phone password token pin user zip born live
    at dot com street Road apt via May 1985 12 7 555 0133 88214417 4111 AB x one two QXZJKV a1b2c3
    jo@example.com 10.0.0.7 $49.99 2025-03-14 <td> </td> :// İ ß ﬃ ½ 市 ８ \u0301 \u200b \ud800
""".split()  # noqa: SIM905
GAPS = [" ", " ", " ", "", ", ", ". ", ": ", "\n", *"=-_/.\"'|#@()[]{}<>*+\\\t\0"]
pieces = st.tuples(st.sampled_from(WORDS), st.sampled_from(GAPS)).map("".join)
any_character = st.characters(exclude_categories=())
texts = st.lists(pieces, max_size=14).map("".join) | st.text(any_character, max_size=40)
keys = st.sampled_from(["name", "address", "dob", "order_id", "password", "value", "city"]) | texts
data = st.recursive(
    texts | st.integers() | st.floats() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=8,
)


def drawn(alphabet, length):
    """Evenly random, as real ids are. Hypothesis on its own favours "000000"."""
    return st.randoms(use_true_random=True).map(lambda r: "".join(r.choices(alphabet, k=length)))


def filled(*forms):
    """Each # in a form becomes a digit other than 0, and each ? a capital."""
    return st.builds(
        lambda form, digits, letters: "".join(
            {"#": digit, "?": letter}.get(character, character)
            for character, digit, letter in zip(form, digits, letters, strict=False)
        ),
        st.sampled_from(forms),
        drawn("123456789", 40),
        drawn(string.ascii_uppercase, 40),
    )


planted_values = filled(
    *(
        "#### #### #### ####",
        "################",
        "###-##-####",
        "(###) ###-####",
        "+## ### #######",
    ),
    *("DE## #### #### #### #### ##", "??????##@example.com", "1##.1##.##.##", "W#######"),
    *("?#?#?#", "ORD-######", "ana_diaz_####", "sk-?#?#?#?#?#?#?#?#?#?#"),
)
sentences = st.sampled_from(
    ["§", "It is §.", "see (§), thanks", 'note: "§"', "one\n§\ntwo", "**§**", "on 3 May, § failed"]
)
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
typings = st.sampled_from([str, str.lower, "\u200b".join, lambda text: text.translate(FULL_WIDTH)])


def knowing(*values):
    known = KnownValues()
    for value in values:
        known.gather(value)
    return Masker().knowing(known)


def readable(masked):
    return re.sub(r"[\W_]", "", MASK.sub("", masked))


@settings(max_examples=600)
@given(texts, keys, data)
def test_never_raises_and_adds_nothing_but_masks(text, key, tool_data):
    masker = knowing(tool_data)
    for masked in (masker.mask(text), masker.mask_field(key, text), mask_secrets(text)):
        rest = iter(text)
        assert all(character in rest for character in readable(masked))


@settings(max_examples=600)
@given(sentences, planted_values, typings)
def test_planted_values_never_survive(sentence, value, typed):
    masked = MASKER.mask(sentence.replace("§", typed(value)))
    assert readable(typed(value))[:-3] not in readable(masked)


@settings(max_examples=400)
@given(st.lists(st.tuples(sentences, planted_values), max_size=4), st.sampled_from([". ", "\n"]))
def test_masking_twice_changes_nothing(parts, gap):
    once = MASKER.mask(gap.join(sentence.replace("§", value) for sentence, value in parts))
    assert MASKER.mask(once) == once


@settings(max_examples=400)
@given(texts)
def test_masking_even_nonsense_twice_keeps_every_mask(text):
    once = MASKER.mask(text)
    twice = iter(MASK.findall(MASKER.mask(once)))
    assert all(mask in twice for mask in MASK.findall(once))


@settings(max_examples=300)
@given(texts, texts, drawn("bcdfgklmnprtvz", 7), typings, data)
def test_a_known_name_never_survives(before, after, letters, typed, other_data):
    name = f"Q{letters}o"
    masked = knowing(other_data, {"surname": name}).mask(f"{before} {typed(name)} {after}")
    assert readable(typed(name)) not in readable(masked)


@settings(max_examples=300)
@given(texts, data, data)
def test_knowing_more_never_shows_more(text, first, second):
    assert len(readable(knowing(first, second).mask(text))) <= len(
        readable(knowing(first).mask(text))
    )
