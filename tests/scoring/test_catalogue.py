"""The finding catalogue and the editions agree with the engines."""

import re

import pytest

from scoring import text_signals
from scoring.audit import flags
from scoring.editions import editions_of
from scoring.findings import guides
from scoring.methods import METHODS, engine_of

EDITIONS = [edition for method in METHODS for edition in editions_of(method)]
REPORTED = {method: engine_of(method).FINDING_IDS for method in METHODS}


@pytest.mark.parametrize("method", METHODS)
def test_every_finding_of_a_method_has_a_guide_that_names_the_method(method):
    assert REPORTED[method]
    assert REPORTED[method] - {name for name, guide in guides().items() if method in guide.methods} == set()


def test_every_text_signal_and_audit_finding_has_a_guide():
    assert guides().keys() >= text_signals.FINDING_IDS | flags.FINDING_IDS


def test_no_guide_is_orphaned_or_names_a_method_that_never_reports_it():
    for name, guide in guides().items():
        assert guide.methods or name in flags.FINDING_IDS, name
        assert set(guide.methods) == {method for method in METHODS if name in REPORTED[method]}, name


def test_every_guide_is_whole_and_says_how_to_confirm_the_fix():
    for name, guide in guides().items():
        assert guide.title and guide.saw and guide.why and guide.steps, name
        assert re.search("mcp-index (scan|score|audit)", guide.confirm), name


@pytest.mark.parametrize("edition", EDITIONS, ids=lambda edition: f"{edition.method}-{edition.id}")
def test_sections_show_exactly_the_tables_that_the_engine_draws(edition):
    tables = engine_of(edition.method).tables(edition)
    assert {name for section in edition.text.sections for name in section.show} == tables.keys()
    for name, table in tables.items():
        assert {len(row) for row in table.rows} == {len(table.columns)}, name
