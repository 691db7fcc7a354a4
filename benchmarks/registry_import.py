"""Time and memory of importing a Registry snapshot twice, beside a plain read of the same file.

python -m benchmarks.registry_import SNAPSHOT.jsonl.gz

It uses a new SQLite database, or the empty database that DATABASE_URL names. Nothing is scanned.
"""

import gzip
import hashlib
import json
import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import django
from django.apps import apps

_MOST_MIB = 500


def manage(*arguments: str) -> tuple[str, float, float]:
    """What the command printed, its seconds, and its peak in MiB."""
    started = time.monotonic()
    command = [sys.executable, "-m", "index_site.cli", "manage", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as child:
        printed = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"`mcp-index manage {' '.join(arguments)}` failed.")
    return printed, time.monotonic() - started, usage.ru_maxrss / 1024


def plain_read(path: str) -> tuple[int, float]:
    started = time.monotonic()
    with gzip.open(path) as lines:
        return sum(bool(json.loads(line)) for line in lines), time.monotonic() - started


def database_digest() -> str:
    digest = hashlib.sha256()
    for model in apps.get_models():
        for values in model._base_manager.order_by("pk").values_list().iterator():
            digest.update(repr(values).encode())
    return digest.hexdigest()


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    rows, base_seconds = plain_read(sys.argv[1])
    with TemporaryDirectory() as folder:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="index_site.settings",
            INDEX_DATA_DIR=folder,
            INDEX_EGRESS="none",
            INDEX_REGISTRY_SYNC="0",
        )
        manage("migrate")
        manage("load_catalogue")
        django.setup()
        print(f"gzip and json alone: {rows:,} rows in {base_seconds:.1f} s")
        digests = []
        for turn in ("first", "second"):
            printed, seconds, peak = manage("sync_registry", "--snapshot", sys.argv[1])
            print(f"{turn} import: {seconds:.0f} s (ratio {seconds / base_seconds:.0f}), {peak:.0f} MiB")
            print(printed)
            if not printed.startswith(f"{rows:,} rows") or peak > _MOST_MIB:
                sys.exit(f"Rows were lost, or the peak is over {_MOST_MIB} MiB.")
            digests.append(database_digest())
    if digests[0] != digests[1]:
        sys.exit("The second import changed the database.")
    print("The second import changed no row of any table.")


if __name__ == "__main__":
    main()
