import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.bounded_json import JsonError, JsonTooLarge, parse, was_cut
from scoring.canonical import digest

texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x00"))
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts,
    lambda inner: st.lists(inner) | st.dictionaries(texts, inner),
)


@given(values)
def test_ordinary_json_is_unchanged(value):
    assert parse(json.dumps(value)) == value


def test_only_the_deep_entry_is_cut():
    deep = "[" * 100_000 + '"]"' + "]" * 100_000
    first, second, third = parse(f'[{{"name": "a"}}, {{"name": "b", "x": {deep}, "y": 1}}, "[[["]')
    assert (first, third) == ({"name": "a"}, "[[[")
    assert was_cut(second)
    assert not was_cut(first)


@pytest.mark.parametrize(("depth", "cut"), [(64, False), (65, True)])
def test_the_depth_limit_is_exact(depth, cut):
    assert was_cut(parse("[" * depth + "]" * depth)) is cut


def test_input_cannot_pose_as_a_cut():
    assert not was_cut(parse('["\\u0000cut"]'))


def test_what_cannot_be_stored_is_replaced():
    parsed = parse(r'["a\u0000", "\ud800", "\ud83d\ude00", "\\u0000", NaN, 1e999]')
    assert parsed == ["a\u2400", "\ufffd", "\U0001f600", r"\u0000", "NaN", "1e999"]


def test_equal_numbers_have_one_digest():
    assert digest(parse('{"a": 1.0, "b": 2}')) == digest(parse('{"b": 2, "a": 1}'))


def test_too_many_values():
    with pytest.raises(JsonTooLarge):
        parse("[" + "0," * 1_000_000 + "0]")


@pytest.mark.parametrize("text", ['{\n  "a": }', "[" * 500, '"' * 3 + "[" * 100])
def test_broken_json_names_the_place(text):
    with pytest.raises(JsonError, match=r"line \d+, column \d+"):
        parse(text)


def test_a_cut_in_the_place_of_a_key_is_found():
    assert was_cut(parse("[" * 63 + "{[]: 1}" + "]" * 63))
