import pytest

from scoring import limits
from scoring.editions import current_edition, ruleset
from scoring.methods import METHODS

PUBLISHED = ruleset("collection-1")["limits"]


def in_words(name, value):
    if name.endswith("_BYTES"):
        return f"{value / limits.MIB:g} MiB" if value >= limits.MIB else f"{value / limits.KIB:g} KiB"
    return f"{value} seconds" if name.endswith("_SECONDS") else f"{value:,} "


def test_the_published_limits_are_the_ones_that_the_scanner_keeps():
    kept = {name: value for name, value in vars(limits).items() if name.isupper() and "_" in name}
    assert {name: value for row in PUBLISHED for name, value in row["values"].items()} == kept


@pytest.mark.parametrize("row", PUBLISHED, ids=lambda row: row["what"])
def test_a_limits_wording_states_its_values(row):
    for name, value in row["values"].items():
        assert f" {in_words(name, value)}" in f" {row['limit']}"


@pytest.mark.parametrize("method", METHODS)
def test_every_current_edition_publishes_them(method):
    assert current_edition(method).data["collection"]["limits"] == PUBLISHED
