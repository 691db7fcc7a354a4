"""Measures every Exposure edition against model-labelled tools.

    python -m benchmarks.exposure_accuracy [--misses] [--toml]

The tool lists and the first file of labels are in ../shared/data; `exposure_labels/` has the rest.
"""

import argparse
import csv
import json
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from scoring.canonical import JsonObject
from scoring.editions import Edition, Table, editions_of
from scoring.exposure.classify import classify
from scoring.exposure.rules import IRREVERSIBLE, ActionClass
from scoring.tool_list import read_tool_list

OWN_LABELS = Path(__file__).resolve().parent / "exposure_labels"
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CLASSES = [action_class.value for action_class in ActionClass]


class Example(NamedTuple):
    """`action_class` is "any" for a catch-all; it and `catch_all` are "unclear" where no label fits."""

    tool: JsonObject
    action_class: str
    catch_all: str
    held_out: bool


def examples() -> list[Example]:
    held_out = set((OWN_LABELS / "held_out.txt").read_text("utf-8").split())
    rows = [
        row
        for path in (DATA / "labels.tsv", OWN_LABELS / "labels.tsv")
        for row in csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t")
    ]
    tools = {
        (file, tool["name"]): tool
        for file in {row["file"] for row in rows}
        for tool in read_tool_list((DATA / file).read_bytes()).entries
    }
    return [
        Example(tools[row["file"], row["tool"]], row["class"], row["catch_all"], row["file"] in held_out)
        for row in rows
    ]


def confusion(sample: list[Example], edition: Edition) -> Counter[tuple[str, str]]:
    """Counts by label, then by the class that the edition gives."""
    labelled = (item for item in sample if item.action_class in CLASSES)
    return Counter((item.action_class, classify(item.tool, edition).action_class.value) for item in labelled)


def measures(sample: list[Example], edition: Edition) -> dict[str, tuple[int, int]]:
    """Each as (right, out of)."""
    counts = confusion(sample, edition)
    flags = Counter((item.catch_all, classify(item.tool, edition).catch_all is not None) for item in sample)
    found = flags["yes", True]
    return {
        "Accuracy": (sum(counts[kind, kind] for kind in CLASSES), counts.total()),
        "Recall over send, delete and pay": (
            sum(counts[kind, kind] for kind in IRREVERSIBLE),
            sum(count for (label, _), count in counts.items() if label in IRREVERSIBLE),
        ),
        "Catch-all precision": (found, found + flags["no", True]),
        "Catch-all recall": (found, found + flags["yes", False]),
    }


def measured_tables(sample: list[Example], editions: tuple[Edition, ...]) -> dict[str, Table]:
    """As an edition publishes them, under `measured`."""
    parts = {
        "held-out": [item for item in sample if item.held_out],
        "tuning": [item for item in sample if not item.held_out],
        "all": sample,
    }
    summary = [
        (
            str(edition.text.number),
            name,
            *(f"{right / total:.1%} ({right}/{total})" for right, total in figures.values()),
        )
        for edition in editions
        for name, part in parts.items()
        for figures in [measures(part, edition)]
    ]
    tables = {"accuracy": Table(("Edition", "Servers", *measures([], editions[0])), tuple(summary))}
    for edition in editions:
        counts = confusion(parts["held-out"], edition)
        tables[f"confusion_{edition.text.number}"] = Table(
            (
                f"Edition {edition.text.number}, held-out: model label",
                *(f"classed {kind}" for kind in CLASSES),
            ),
            tuple((label, *(str(counts[label, kind]) for kind in CLASSES)) for label in CLASSES),
        )
    return tables


def print_misses(sample: list[Example], edition: Edition) -> None:
    for item in sample:
        result = classify(item.tool, edition)
        wrong_class = item.action_class in CLASSES and item.action_class != result.action_class
        if wrong_class or item.catch_all == ("no" if result.catch_all else "yes"):
            labels = f"labelled {item.action_class}, catch-all {item.catch_all}"
            print(f"{item.tool['name']!r}: {labels}; got {result}")


def print_speed(sample: list[Example], edition: Edition) -> None:
    started = time.process_time()
    for item in sample:
        json.loads(json.dumps(item.tool))
    baseline = time.process_time() - started
    for item in sample:
        classify(item.tool, edition)
    spent = time.process_time() - started - baseline
    print(f"\n{edition.id}: {len(sample) / spent:,.0f} tools/s, {spent / baseline:.1f} x a JSON round trip")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--misses", action="store_true", help="list what the newest edition gets wrong in tuning"
    )
    parser.add_argument("--toml", action="store_true", help="print the tables for an edition's file")
    arguments = parser.parse_args()
    if not DATA.is_dir():
        sys.exit("The labelled tool lists are not here: expected ../shared/data beside the checkout.")
    sample, editions = examples(), editions_of("exposure")
    if arguments.misses:
        print_misses([item for item in sample if not item.held_out], editions[-1])
        return
    for name, table in measured_tables(sample, editions).items():
        if arguments.toml:
            rows = "".join(f"    {json.dumps(row)},\n" for row in table.rows)
            print(f"\n[measured.{name}]\ncolumns = {json.dumps(table.columns)}\nrows = [\n{rows}]")
        else:
            print("", *(" | ".join(row) for row in (table.columns, *table.rows)), sep="\n")
    if not arguments.toml:
        print_speed(sample, editions[-1])


if __name__ == "__main__":
    main()
