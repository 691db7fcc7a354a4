"""Memory and speed of downloading and reading a large OSV export, beside a plain read of the same zip.

python -m benchmarks.advisory_export [RECORDS]
"""

import asyncio
import json
import os
import resource
import sys
import time
import zipfile
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from scanner.advisories.bulk import download_export
from scanner.advisories.records import AdvisoryRecord
from tests.support.loopback import Response, egress_for, serve
from tests.support.osv_stand_in import advisory

_VECTOR = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H"


def write_export(path: Path, count: int) -> None:
    """Mostly malware records, as in npm's export, of about 1.3 KB each."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(count):
            document = advisory(
                f"MAL-2026-{number}", f"package-{number}", introduced="0", details="Text. " * 170
            )
            if number % 20 == 0:
                document |= {"id": f"GHSA-{number}", "severity": [{"type": "CVSS_V3", "score": _VECTOR}]}
            archive.writestr(f"{document['id']}.json", json.dumps(document))


def plain_read(path: Path) -> int:
    with zipfile.ZipFile(path) as archive:
        return len([json.loads(archive.read(entry)) for entry in archive.infolist()])


def download_and_read(path: Path) -> int:
    async def pieces() -> AsyncIterator[bytes]:
        with path.open("rb") as file:
            while piece := file.read(1 << 18):
                yield piece

    async def load() -> int:
        with serve(lambda request: Response(pieces())) as site:
            os.environ["INDEX_OSV_URL"] = site.url
            async with egress_for(site).client() as client:
                export = await download_export(client, "npm", path.parent, datetime.now(UTC))
        return sum(isinstance(item, AdvisoryRecord) for item in export)

    return asyncio.run(load())


def measure(work: Callable[[Path], int], path: Path) -> tuple[int, float, float]:
    started = time.process_time()
    count = work(path)
    return count, time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 250_000
    # A process a step, so that each peak is that step's own.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, pool:
        path = Path(folder, "all.zip")
        pool.submit(write_export, path, count).result()
        _, base_seconds, base_peak = pool.submit(measure, plain_read, path).result()
        read, seconds, peak = pool.submit(measure, download_and_read, path).result()
    print(f"zipfile and json, all kept: {base_seconds:.1f} CPU seconds, {base_peak:.0f} MiB")
    print(f"{read:,} records streamed: {seconds:.1f} CPU seconds, {peak:.0f} MiB")
    print(f"ratios: time {seconds / base_seconds:.2f}, memory {peak / base_peak:.2f}")
    if read != count or peak > 500:
        sys.exit("Records were lost, or the peak is over 500 MiB.")


if __name__ == "__main__":
    main()
