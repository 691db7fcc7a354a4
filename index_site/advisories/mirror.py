"""Our copy of OSV's records. Every write is a short transaction that also notes which packages it touched."""

import zlib
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import TypeVar

import msgspec
from django.db import transaction

from index_site.advisories.keys import alias_number, package_numbers
from index_site.advisories.models import Advisory, AdvisoryKey, ChangedKey
from scanner.advisories.records import AdvisoryRecord, PackageKey

T = TypeVar("T")
BATCH = 500


def batches(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def records_about(packages: Iterable[PackageKey]) -> dict[str, AdvisoryRecord]:
    return {
        row.id: row.record
        for numbers in batches(package_numbers(packages))
        for row in Advisory.objects.filter(
            pk__in=AdvisoryKey.objects.filter(key__in=numbers).values("advisory_id")
        )
    }


def records_named(ids: Iterable[str]) -> list[AdvisoryRecord]:
    return [row.record for row in Advisory.objects.filter(pk__in=list(ids))]


def save_records(records: Iterable[AdvisoryRecord], origin: str) -> None:
    """What is already stored is not written again, so an interrupted load catches up by reading alone."""
    for batch in batches(records):
        rows = Advisory.objects.filter(pk__in=[record.id for record in batch])
        held = {pk: (revision, at) for pk, revision, at in rows.values_list("pk", "revision", "modified")}
        earlier, new = {pk: revision for pk, (revision, _) in held.items()}, {}
        for record in batch:
            if record.id not in held or _replaces(record, *held[record.id]):
                new[record.id], held[record.id] = record, (record.revision, record.modified)
        if new:
            revised = [item for item in new.values() if item.revision != earlier.get(item.id)]
            _write([_row(record, origin) for record in new.values()], revised, earlier)


def drop_records(ids: Iterable[str]) -> None:
    for batch in batches(ids):
        with transaction.atomic():
            _unlink(batch)
            Advisory.objects.filter(pk__in=batch).delete()


def stored_ids(**filters: object) -> Iterator[str]:
    """Page by page, since SQLite lets nobody write while a long read is open."""
    last = ""
    ids = Advisory.objects.filter(**filters).order_by("pk").values_list("pk", flat=True)
    while page := list(ids.filter(pk__gt=last)[: 10 * BATCH]):
        yield from page
        last = page[-1]


def modified_since(start: datetime) -> dict[str, datetime]:
    rows = Advisory.objects.filter(modified__gte=start).values_list("pk", "modified")
    return {pk: modified for pk, modified in rows if modified}


def _replaces(record: AdvisoryRecord, revision: str, modified: datetime | None) -> bool:
    """An export lags behind the increments, so an older revision never replaces a newer one."""
    if record.modified and modified and record.modified != modified:
        return record.modified > modified
    # What remains of a damaged record has no time and no ranges: it must not clear known malware.
    return record.revision != revision and not (record.malware and modified and not record.modified)


def _row(record: AdvisoryRecord, origin: str) -> Advisory:
    data = zlib.compress(msgspec.json.encode(record))
    return Advisory(
        id=record.id, revision=record.revision, modified=record.modified, origin=origin, data=data
    )


def _write(rows: list[Advisory], revised: list[AdvisoryRecord], held: Collection[str]) -> None:
    packages = {record.id: package_numbers(record.keys) for record in revised}
    keys = [
        AdvisoryKey(key=number, advisory_id=record.id)
        for record in revised
        for number in packages[record.id] | set(map(alias_number, record.aliases))
    ]
    with transaction.atomic():
        _unlink([record.id for record in revised if record.id in held])
        Advisory.objects.bulk_create(
            sorted(rows, key=str),
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=["revision", "modified", "origin", "data"],
        )
        AdvisoryKey.objects.bulk_create(keys)
        _note_changed(number for numbers in packages.values() for number in numbers)


def _unlink(ids: list[str]) -> None:
    keys = AdvisoryKey.objects.filter(advisory_id__in=ids)
    _note_changed(keys.values_list("key", flat=True))
    keys.delete()


def _note_changed(numbers: Iterable[int]) -> None:
    ChangedKey.objects.bulk_create([ChangedKey(key) for key in sorted(set(numbers))], ignore_conflicts=True)
