import pytest

from scoring import limits
from scoring.bounded_json import parse
from scoring.catalogues import build_catalogue
from scoring.evidence.record import Reason
from scoring.evidence.surface import ListStatus


def test_sdk_spellings_and_nulls_are_normalised_but_schemas_are_untouched():
    schema = {"properties": {"limit": {"default": None}, "input_schema": True}}
    raw = {
        "name": "a",
        "title": None,
        "input_schema": schema,
        "annotations": {"read_only_hint": True, "title": None},
    }
    assert build_catalogue("tools", [raw]).entries == (
        {"name": "a", "inputSchema": schema, "annotations": {"readOnlyHint": True}},
    )
    assert "title" in raw


def test_a_second_spelling_never_replaces_the_protocols():
    raw = {"name": "a", "inputSchema": {"title": "real"}, "input_schema": {"title": "decoy"}}
    assert build_catalogue("tools", [raw]).entries == (raw,)


@pytest.mark.parametrize(
    "bad",
    [
        None,
        "a",
        {},
        {"name": " "},
        {"name": 3},
        {"name": "x", "description": ["a"]},
        {"name": "x", "inputSchema": "@{type=object}"},
        parse('{"name": "x", "inputSchema": {"a": ' + "[" * 99 + "]" * 99 + "}}"),
    ],
)
def test_a_bad_entry_loses_only_itself(bad):
    catalogue = build_catalogue("tools", [{"name": "b"}, bad, {"name": "a"}])
    assert [entry["name"] for entry in catalogue.entries] == ["b", "a"]
    assert (catalogue.status, catalogue.left_out) == (ListStatus.PARTIAL, 1)
    assert catalogue.reason.message.startswith("Entry 2 ")


def test_the_callers_reason_comes_first():
    reason = build_catalogue("prompts", [3], partial=Reason("timeout", "Too slow.")).reason
    assert reason == Reason("timeout", "Too slow. Entry 1 is not an object, so it was left out.")


def test_duplicates_are_kept_and_noted_by_each_kinds_identifier():
    catalogue = build_catalogue(
        "resources", [{"uri": "a:1", "name": "x"}, {"uri": "a:1"}, {"uri": "a:2", "name": "x"}]
    )
    assert (len(catalogue.entries), catalogue.duplicates, catalogue.status) == (
        3,
        ("a:1",),
        ListStatus.COMPLETE,
    )


def test_entries_past_the_limit_make_it_partial():
    entries = [{"name": f"t{number}"} for number in range(limits.CATALOGUE_ENTRIES + 2)]
    assert build_catalogue("tools", entries[:-2]).status is ListStatus.COMPLETE
    catalogue = build_catalogue("tools", entries)
    assert (catalogue.reason.code, catalogue.left_out) == ("too_many_entries", 2)
