"""Classification plus text signals against Cisco's mcp-scanner in YARA mode, in tools per CPU-second.

    python benchmarks/text_signals.py LISTS --baseline-python ENV/bin/python

LISTS is a folder of saved tool lists. ENV is an environment of its own with `cisco-ai-mcp-scanner`.
Every round of either side is a new process with no network, so nothing is cached between rounds. Both read
and parse each file inside the timed part, and load their rules before it.
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

TARGET = 5
WARM_UP = {"name": "warm_up", "description": "Loads the rules ✓", "inputSchema": {"type": "object"}}


def ours(files: list[Path]) -> dict[str, float]:
    from scoring.editions import current_edition
    from scoring.evidence.surface import Catalogue, Definitions
    from scoring.exposure.classify import classify
    from scoring.text_signals import scan_definitions

    edition = current_edition("exposure")

    def flagged_in(tools: list[dict[str, object]]) -> int:
        for tool in tools:
            classify(tool, edition)
        findings = scan_definitions(Definitions(tools=Catalogue(entries=tuple(tools))))
        return len({finding.tool for finding in findings})

    flagged_in([WARM_UP])
    count = flagged = 0
    started = time.process_time()
    for file in files:
        tools = json.loads(file.read_bytes())["tools"]
        count += len(tools)
        flagged += flagged_in(tools)
    return {"tools": count, "flagged": flagged, "seconds": time.process_time() - started}


async def theirs(files: list[Path]) -> dict[str, float]:
    from mcpscanner.core.analyzers.static_analyzer import StaticAnalyzer
    from mcpscanner.core.analyzers.yara_analyzer import YaraAnalyzer

    analyzer = StaticAnalyzer(analyzers=[YaraAnalyzer()])
    count = flagged = 0
    started = time.process_time()
    for file in files:
        results = await analyzer.scan_tools_file(file)
        count += len(results)
        flagged += sum(bool(result["findings"]) for result in results)
    return {"tools": count, "flagged": flagged, "seconds": time.process_time() - started}


def one_round(python: str, side: str, lists: Path) -> dict[str, float]:
    command = ["unshare", "-n", python, __file__, str(lists), "--side", side]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        sys.exit(f"the {side} side failed:\n{finished.stderr}")
    return dict(json.loads(finished.stdout.splitlines()[-1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("lists", type=Path)
    parser.add_argument("--baseline-python")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--side", choices=["index", "baseline"], help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    files = sorted(arguments.lists.glob("*.json"))
    if not files:
        parser.error(f"no tool lists in {arguments.lists}")
    if arguments.side:
        print(json.dumps(ours(files) if arguments.side == "index" else asyncio.run(theirs(files))))
        return
    if not arguments.baseline_python:
        parser.error("--baseline-python is required")
    ratios = []
    for number in range(1, arguments.rounds + 1):
        rates = []
        for side, python in (("index", sys.executable), ("baseline", arguments.baseline_python)):
            result = one_round(python, side, arguments.lists)
            rates.append(result["tools"] / result["seconds"])
            flagged = f"{result['flagged']} of {result['tools']} flagged"
            print(f"round {number}  {side:8}  {rates[-1]:7,.0f} tools per CPU-second  {flagged}")
        ratios.append(rates[0] / rates[1])
    spread = f"{min(ratios):.1f} to {max(ratios):.1f}"
    print(f"median ratio {statistics.median(ratios):.1f} ({spread}); the target is {TARGET}")


if __name__ == "__main__":
    main()
