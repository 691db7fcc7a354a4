"""Tools read from source, against what the same releases list when they run; and their serious findings.

INDEX_EGRESS=packages python benchmarks/static_extraction.py [CAPTURES_FOLDER] [--also npm:NAME ...]
"""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from scanner.egress import Egress, EgressPolicy
from scanner.packages.download import fetch_artifact
from scanner.packages.identity import PackageRef, parse_target
from scanner.packages.releases import read_release
from scanner.static import analyse_artifact
from scoring.canonical import JsonObject, digest
from scoring.catalogues import build_catalogue
from scoring.editions import current_edition, editions_of
from scoring.evidence.dossier import Cohort, Dossier
from scoring.evidence.record import How, Observer
from scoring.evidence.surface import Definitions
from scoring.methods import assess
from scoring.scorecard import Severity

CAPTURES = Path(__file__).resolve().parents[2] / "shared" / "data" / "captures"
LEAST_FOUND, LEAST_REAL = 0.60, 0.95


async def read(egress: Egress, ref: PackageRef, at: datetime) -> Dossier:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "artifact"
        async with egress.client(registries=True) as client:
            record = (await read_release(client, ref, at)).release
            integrity = record.found and await fetch_artifact(client, record.found, path, at=at)
        if not (record.found and integrity and integrity.found):
            sys.exit(f"{ref.purl} could not be downloaded: {(integrity or record).reason}")
        reading = await analyse_artifact(path, record.found, at)
    return Dossier(ref.identifier, Cohort.PACKAGES, (record, integrity, *reading.evidence))


def report_grade(dossier: Dossier, at: datetime) -> tuple[float, float]:
    """Prints the serious findings. Returns the CPU seconds of grading the dossier, and of hashing it."""
    edition = current_edition("grade")
    for rubric in editions_of("grade"):
        for finding in assess(dossier, rubric, at).findings:
            if finding.severity.order <= Severity.HIGH.order:
                print(f"    {rubric.id} {finding.id} {finding.tool!a} {finding.details!a}")
    start = time.process_time()
    assess(dossier, edition, at)
    graded = time.process_time()
    digest(dossier)
    return graded - start, time.process_time() - graded


async def main(folder: Path, also: list[str]) -> int:
    egress, at = Egress(EgressPolicy.from_environment()), datetime.now(UTC)
    captures: list[JsonObject] = [json.loads(path.read_bytes()) for path in sorted(folder.glob("*.json"))]
    if not captures:
        sys.exit(f"no captures in {folder}")
    totals: Counter[str] = Counter()
    timings = []
    for capture in captures:
        ref = parse_target(f"{capture['ecosystem']}:{capture['package']}").at(capture["version"])
        dossier = await read(egress, ref, at)
        static = dossier.found(Definitions)
        reported = {tool["name"] for tool in static.tools.entries} if static else set()
        true = {tool["name"] for tool in capture["tools"]}
        totals.update(true=len(true), reported=len(reported), both=len(true & reported))
        print(f"{ref.purl}: {len(true & reported)} of {len(true)}; not listed: {sorted(reported - true)}")
        listed = Observer(ref.purl, at, How.SANDBOX).present(
            Definitions(build_catalogue("tools", capture["tools"]))
        )
        timings.append(report_grade(dossier.with_records(listed), at))
    for target in also:
        dossier = await read(egress, parse_target(target), at)
        print(dossier.evidence[0].subject)
        report_grade(dossier, at)
    found, real = totals["both"] / totals["true"], totals["both"] / (totals["reported"] or 1)
    print(
        f"found {totals['both']} of {totals['true']} ({found:.1%}); real {real:.1%} of {totals['reported']}"
    )
    grading, hashing = sorted(timings)[len(timings) // 2]
    print(f"median grading: {grading * 1000:.1f} ms, {grading / hashing:.1f} times hashing that dossier")
    return 0 if found >= LEAST_FOUND and real >= LEAST_REAL else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=CAPTURES)
    parser.add_argument("--also", nargs="*", default=[], help="more packages whose findings to print")
    arguments = parser.parse_args()
    sys.exit(asyncio.run(main(arguments.folder, arguments.also)))
