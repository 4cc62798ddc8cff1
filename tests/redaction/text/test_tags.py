"""Telling masked values apart, and checking a typed value against them."""

import hashlib
import re

import pytest

from adk_inspect.redaction.text import KnownValues, Masker, spellings

MASKER = Masker().knowing(KnownValues(), tag=lambda v: hashlib.sha256(v.encode()).hexdigest()[:6])
SPELLINGS = [
    ("full_name", "José García", "JOSE  GARCIA", "García, José"),
    ("full_name", "José Keller", "jose keller"),
    ("order_id", "#W9502127", "w9502127"),
    ("order_id", "#8502127", "850 2127"),
    ("phone", "+44 20 7946 0958", "020 7946 0958"),
    ("phone", "+1 415 555 0133", "(415) 555-0133", "4155550133"),
    ("phone", "(515) 555-0133", "515.555.0133"),
    ("dob", "1990-04-15", "April 15, 1990", "15/04/90", "4/15/1990"),
    ("dob", "1990-04-05", "April 5, 1990", "5 Apr 1990"),
    ("email", "Jo.Okafor@example.com", "jo.okafor@EXAMPLE.com"),
    ("address", "14 Alder Road", "14 alder rd."),
]


def test_equal_values_share_a_tag_and_no_others_do():
    tags = [
        {
            frozenset(re.findall(r"#([0-9a-f]{6})", MASKER.mask_field(key, value)))
            for value in values
        }
        for key, *values in SPELLINGS
    ]
    assert [len(group) for group in tags] == [1] * len(SPELLINGS)
    assert len(set().union(*tags)) == len(SPELLINGS)


def test_how_tags_read():
    masker = Masker().knowing(KnownValues(), tag=lambda _: "k3x9qa")
    masked = masker.mask("Priya Raman, order 88212127, password: hunter2")
    assert masked == "[NAME#k3x9qa] [NAME#k3x9qa], order ****2127#k3x9qa, password: [SECRET]"
    assert masker.mask(masked) == masked


def test_a_typed_value_meets_only_its_own_spellings():
    for key, stored, *typings in SPELLINGS:
        for typed in typings:
            met = [v for k, v, *_ in SPELLINGS if spellings(typed) & MASKER.values(k, v)]
            assert met == [stored], (key, typed)


@pytest.mark.parametrize("typed", ["", "2127", "Li", "- - - - -"])
def test_a_short_value_stands_for_nothing(typed):
    assert spellings(typed) == set()


def test_secrets_are_no_values():
    assert MASKER.values("", "my password is hunter2, order 88214417") == {"88214417"}
