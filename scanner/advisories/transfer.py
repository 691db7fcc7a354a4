"""What OSV's bucket and its API share: settings, failures, and fetching many records."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from scanner.advisories.osv_format import RECORD_BYTES, read_document
from scanner.advisories.records import AdvisoryRecord, Skipped, SourceError
from scanner.egress import Client, EgressError

RETRIES = 2
REQUEST_SECONDS = 30
_AT_ONCE = 8


def bucket_url() -> str:
    return (os.environ.get("INDEX_OSV_URL") or "https://storage.googleapis.com/osv-vulnerabilities").rstrip(
        "/"
    )


def api_url() -> str:
    return (os.environ.get("INDEX_OSV_API_URL") or "https://api.osv.dev").rstrip("/")


@contextmanager
def as_source_error() -> Iterator[None]:
    try:
        yield
    except EgressError as error:
        if error.reason.code == "not_checked":
            raise SourceError("not_checked", error.reason.message) from error
        raise SourceError(
            "advisory_source_unavailable", f"OSV could not be read. {error.reason.message}"
        ) from error


def require_success(status: int) -> None:
    if status != 200:
        raise SourceError("advisory_source_unavailable", f"OSV answered with HTTP status {status}.")


def malformed(what: str) -> SourceError:
    return SourceError("advisory_source_malformed", f"OSV's {what} is not in the documented form.")


async def fetch_records(
    client: Client, urls: Sequence[str]
) -> tuple[list[AdvisoryRecord], list[Skipped], list[str]]:
    """The records, the entries skipped, and the URLs that gave no record."""
    records: list[AdvisoryRecord] = []
    skipped: list[Skipped] = []
    lost: list[str] = []

    async def fetch(url: str) -> None:
        with as_source_error():
            reply = await client.fetch(
                "GET", url, max_bytes=RECORD_BYTES, seconds=REQUEST_SECONDS, retries=RETRIES
            )
        if reply.status == 404:
            lost.append(url)
            return
        require_success(reply.status)
        items = read_document(url.rpartition("/")[2], reply.body)
        if all(isinstance(item, Skipped) for item in items):
            lost.append(url)
        for item in items:
            if isinstance(item, Skipped):
                skipped.append(item)
            else:
                records.append(item)

    for start in range(0, len(urls), _AT_ONCE):
        outcomes = await asyncio.gather(*map(fetch, urls[start : start + _AT_ONCE]), return_exceptions=True)
        for outcome in outcomes:
            if outcome is not None:
                raise outcome
    return sorted(records, key=lambda record: record.id), skipped, lost
