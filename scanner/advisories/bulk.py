"""OSV's bucket: a whole export once, then hourly only what has changed."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import quote

import msgspec

from scanner.advisories.export import Export
from scanner.advisories.osv_format import ADVISORY_ID, parse_time
from scanner.advisories.records import OSV_ECOSYSTEMS, Batch, Checkpoint, SourceError
from scanner.advisories.transfer import (
    RETRIES,
    as_source_error,
    bucket_url,
    fetch_records,
    malformed,
    require_success,
)
from scanner.egress import Client
from scoring.limits import MIB

# A record can reach the bucket well after the time that it carries.
OVERLAP = timedelta(hours=24)
MOST_CHANGES = 2000
_EXPORT_BYTES, _EXPORT_SECONDS = 4096 * MIB, 1800
_LIST_BYTES, _LIST_SECONDS = 256 * MIB, 120
_LONGEST_LINE = 1000
_NO_ECOSYSTEM = "[EMPTY]"
# That folder also gets the records of dozens of databases that say nothing about our ecosystems.
_OUR_DATABASES = ("GHSA-", "MAL-", "PYSEC-", "OSV-", "GSD-")


class ReloadNeeded(SourceError):
    """No increment can catch up from this checkpoint: download the whole export."""

    def __init__(self, why: str) -> None:
        super().__init__("advisory_reload_needed", f"The whole advisory export must be loaded: {why}.")


async def download_export(client: Client, ecosystem: str, folder: Path, at: datetime) -> Export:
    """Stream one ecosystem's export into `folder`, which the caller removes. Raises SourceError."""
    export = downloaded_export(ecosystem, folder, at)
    url, path = _export_url(ecosystem), export.path
    try:
        with as_source_error(), path.open("wb") as file:
            async with client.stream("GET", url, max_bytes=_EXPORT_BYTES, seconds=_EXPORT_SECONDS) as reply:
                require_success(reply.status)
                async for chunk in reply.chunks():
                    file.write(chunk)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return export


def downloaded_export(ecosystem: str, folder: Path, at: datetime) -> Export:
    """What `download_export` left in `folder` at the time `at`."""
    return Export(folder / f"{ecosystem}.zip", at, _export_url(ecosystem), ecosystem)


def increment_start(checkpoint: Checkpoint) -> datetime:
    """The next increment looks at records modified from this time on."""
    return min(checkpoint.watermark or checkpoint.at, checkpoint.at) - OVERLAP


async def fetch_increment(
    client: Client, checkpoint: Checkpoint, at: datetime, stored: Mapping[str, datetime]
) -> Batch:
    """Everything that changed since `checkpoint`, withdrawals included. Raises SourceError.

    `stored` gives the `modified` time, by id, of the records already held; those from
    `increment_start(checkpoint)` on are enough. They are not fetched again.
    """
    folder, homeless = _folder_url(OSV_ECOSYSTEMS[checkpoint.ecosystem]), _folder_url(_NO_ECOSYSTEM)
    if checkpoint.watermark is None or not checkpoint.source.startswith(f"{folder}/"):
        raise ReloadNeeded("the last checkpoint is from another source")
    listed = await _modified_since(client, folder, increment_start(checkpoint))
    if not listed:
        # Our own newest record is inside the overlap, so a list without it is not the whole list.
        raise ReloadNeeded("the list of changes does not reach the last checkpoint")
    emptied = await _modified_since(client, homeless, checkpoint.at - OVERLAP)
    emptied = {name: time for name, time in emptied.items() if name.startswith(_OUR_DATABASES)}
    urls = [
        f"{base}/{quote(name)}.json"
        for base, changes in ((folder, listed), (homeless, emptied))
        for name, modified in changes.items()
        if name not in stored or stored[name] < modified
    ]
    if len(urls) > MOST_CHANGES:
        raise ReloadNeeded(f"more than {MOST_CHANGES:,} records changed")
    records, skipped, lost = await fetch_records(client, urls)
    if any(url.startswith(f"{folder}/") for url in lost):
        raise ReloadNeeded("a changed record could not be had on its own")
    advanced = msgspec.structs.replace(
        checkpoint,
        source=f"{folder}/modified_id.csv",
        at=at,
        watermark=min(at, max(checkpoint.watermark, *listed.values())),
    )
    return Batch(tuple(records), tuple(skipped), (advanced,))


def _export_url(ecosystem: str) -> str:
    return f"{_folder_url(OSV_ECOSYSTEMS[ecosystem])}/all.zip"


def _folder_url(name: str) -> str:
    return f"{bucket_url()}/{quote(name)}"


async def _modified_since(client: Client, folder: str, start: datetime) -> dict[str, datetime]:
    """Read the list, which is newest first, only as far as `start`."""
    changes: dict[str, datetime] = {}

    def reached_start(lines: list[bytes]) -> bool:
        for name, modified in map(_change, filter(bytes.strip, lines)):
            if modified < start:
                return True
            changes.setdefault(name, modified)
        return False

    rest = b""
    with as_source_error():
        async with client.stream(
            "GET", f"{folder}/modified_id.csv", max_bytes=_LIST_BYTES, seconds=_LIST_SECONDS, retries=RETRIES
        ) as reply:
            require_success(reply.status)
            async for chunk in reply.chunks():
                *lines, rest = (rest + chunk).split(b"\n")
                if reached_start(lines):
                    return changes
                if len(rest) > _LONGEST_LINE:
                    raise malformed("list of changes")
    reached_start([rest])
    return changes


def _change(line: bytes) -> tuple[str, datetime]:
    time, _, name = line.decode("utf-8-sig", "replace").strip().partition(",")
    try:
        if ADVISORY_ID.fullmatch(name):
            return name, parse_time(time)
    except ValueError:
        pass
    raise malformed("list of changes")
