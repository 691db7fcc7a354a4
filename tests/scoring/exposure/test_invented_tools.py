"""Model-written tools in the style of well-known servers. They are no part of the published tables."""

import csv
from pathlib import Path

import pytest

from scoring.editions import find_edition
from scoring.exposure.classify import classify
from tests.support.tool_fixtures import one_of, tool

EDITION = find_edition("exposure", "2")
LINES = Path(__file__).with_name("invented_tools.tsv").read_text("utf-8").splitlines()
SHAPES = {"[]": {"type": "array", "items": {"type": "string"}}, "{}": {"type": "object"}}


def an_input(notation):
    """`name` is text, `name[]` a list, `name{}` an object and `name=a/b` an enumeration."""
    name, _, values = notation.partition("=")
    if values:
        return name, one_of(*values.split("/"))
    return name.rstrip("[]{}"), SHAPES.get(name[-2:], {"type": "string"})


@pytest.mark.parametrize("row", list(csv.DictReader(LINES, delimiter="\t")), ids=lambda row: row["name"])
def test_a_tool_gets_its_label(row):
    definition = tool(row["name"], row["description"], hints=row["hint"] != "-" and {row["hint"]: True})
    definition["inputSchema"]["properties"] = dict(map(an_input, row["inputs"].strip("-").split()))
    result = classify(definition, EDITION)
    assert ("any" if result.catch_all else result.action_class) == row["class"]
