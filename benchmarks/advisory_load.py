"""Memory and speed of storing a large OSV export, and of finding the components that a change concerns.

python -m benchmarks.advisory_load [RECORDS] [PACKAGES]

It uses a SQLite file of its own, or the empty database that DATABASE_URL names.
"""

import os
import random
import sys
import time
from collections.abc import AsyncIterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from benchmarks.advisory_export import measure, plain_read, write_export
from tests.support.loopback import Request, Response, serve

_DEPENDENCIES = 100


def load(export: Path) -> int:
    from index_site.advisories.models import Advisory
    from index_site.work.models import Queue
    from index_site.work.runs import Run, claim
    from index_site.work.schedule import schedule

    async def pieces() -> AsyncIterator[bytes]:
        with export.open("rb") as file:
            while piece := file.read(1 << 18):
                yield piece

    def bucket(request: Request) -> Response:
        if request.path.endswith("all.zip"):
            return Response(pieces())
        return Response("2026-03-01T00:00:00Z,GHSA-0\n" if request.path.startswith("/npm/") else "")

    with serve(bucket) as site:
        os.environ.update(INDEX_OSV_URL=site.url, INDEX_OSV_MODE="bulk", INDEX_EGRESS_ALLOW=site.pair)
        schedule("advisories")
        (job,) = claim(Queue.UPKEEP, "benchmark")
        Run(job).execute()
    return Advisory.objects.count()


def fan_out(packages: int) -> None:
    from index_site.advisories.keys import pack, package_numbers
    from index_site.advisories.matching import mark_holders_of_changed_packages
    from index_site.advisories.mirror import batches
    from index_site.advisories.models import ChangedKey, Watch
    from index_site.catalogue.models import Component, Provider, Server

    numbers = sorted(package_numbers(("npm", f"package-{number}") for number in range(20_000)))
    server = Server.objects.create(slug="any", provider=Provider.objects.create(slug="any"))
    chance, holders = random.Random(1), 0
    for batch in batches(range(packages)):
        components = Component.objects.bulk_create(
            Component(identifier=f"pkg:npm/server-{number}", ecosystem="npm", server=server)
            for number in batch
        )
        trees = [set(chance.sample(numbers, _DEPENDENCIES)) for _ in components]
        holders += sum(numbers[0] in tree for tree in trees)
        Watch.objects.bulk_create(
            Watch(component=item, keys=pack(tree), due=False)
            for item, tree in zip(components, trees, strict=True)
        )
    ChangedKey.objects.create(key=numbers[0])
    started = time.process_time()
    mark_holders_of_changed_packages()
    seconds, due = time.process_time() - started, Watch.objects.filter(due=True).count()
    size = packages * _DEPENDENCIES * 8 / 2**20
    print(f"{due:,} holders among {packages:,} packages: {seconds:.1f} CPU seconds, {size:.0f} MiB of keys")
    if due != holders:
        sys.exit(f"{holders:,} packages hold it.")


def main() -> None:
    count, packages = [*map(int, sys.argv[1:]), *(250_000, 50_000)[len(sys.argv) - 1 :]]
    with TemporaryDirectory() as folder:
        export = Path(folder, "all.zip")
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            pool.submit(write_export, export, count).result()
            _, base_seconds, base_peak = pool.submit(measure, plain_read, export).result()
        os.environ.update(INDEX_DATA_DIR=folder, INDEX_EGRESS="none", INDEX_OSV_PATH="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "index_site.settings"
        django.setup()
        from django.core.management import call_command

        from index_site.evidence.models import Source

        call_command("migrate", verbosity=0)
        stored, seconds, peak = measure(load, export)
        disk = sum(f.stat().st_size for f in Path(folder).glob("*.sqlite3"))
        print(f"zipfile and json, all kept: {base_seconds:.1f} CPU seconds, {base_peak:.0f} MiB")
        print(
            f"{stored:,} records stored: {seconds:.1f} CPU seconds, {peak:.0f} MiB, {disk >> 20} MiB on disk"
        )
        print(f"ratios: time {seconds / base_seconds:.2f}, memory {peak / base_peak:.2f}")
        if stored != count or peak > 500e6 / 2**20 or not Source.objects.get(name="osv").confirmed_at:
            sys.exit("Records were lost, the load did not finish, or the peak is over 500 MB.")
        fan_out(packages)


if __name__ == "__main__":
    main()
