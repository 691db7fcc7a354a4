"""Keeps our copy of the Registry's rows, and marks the names whose rows changed."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec
from django.db import transaction
from django.views.decorators.debug import sensitive_variables

from index_site.registry.models import Name, Version
from index_site.registry.redaction import redacted_texts, scrubbed_entry
from index_site.registry.tally import Tally
from scanner.registry.entries import Entry, Malformed, Row
from scoring.evidence.record import Receipt


@sensitive_variables()
@transaction.atomic(savepoint=False)
def keep_rows(
    rows: Sequence[Row], tally: Tally, *, receipt: Receipt | None = None, seen_at: datetime | None = None
) -> None:
    """Rows from the Registry itself come with a receipt. Those from a snapshot never replace newer ones."""
    texts = redacted_texts({row.name for row in rows})
    entries = [scrubbed_entry(row, texts[row.name]) for row in rows if isinstance(row, Entry)]
    held = Version.objects.filter(name__in={entry.name for entry in entries})
    known = {(row.name, row.version): row for row in held.filter(version__in={e.version for e in entries})}
    stored_receipt = msgspec.to_builtins(receipt)
    written: dict[tuple[str, str], Version] = {}
    met: list[int] = []
    for entry in entries:
        key, document = (entry.name, entry.version), msgspec.json.encode(entry).decode()
        old = written.get(key) or known.get(key)
        outcome = _outcome(old, entry, document, is_live=receipt is not None)
        tally.count(tally.rows, outcome)
        if outcome in ("new", "changed") or (old and receipt and not old.receipt):
            written[key] = Version(
                name=entry.name,
                version=entry.version,
                entry=document,
                updated_at=entry.updated_at,
                receipt=stored_receipt,
                seen_at=seen_at,
            )
        elif old and old.pk:
            met.append(old.pk)
    Version.objects.bulk_create(
        written.values(),
        update_conflicts=True,
        unique_fields=["name", "version"],
        update_fields=["entry", "updated_at", "receipt", "seen_at"],
    )
    mark_pending(name for name, _ in written)
    malformed = [row for row in rows if isinstance(row, Malformed)]
    for row in malformed:
        tally.skip(str(row))
    if seen_at:
        Version.objects.filter(pk__in=met).update(seen_at=seen_at)
        # A row that we cannot read is still there.
        Version.objects.filter(name__in={row.name for row in malformed}).update(seen_at=seen_at)


def mark_pending(names: Iterable[str]) -> None:
    Name.objects.bulk_create(
        [Name(name=name) for name in sorted(set(names))],
        update_conflicts=True,
        unique_fields=["name"],
        update_fields=["pending"],
    )


def _outcome(old: Version | None, entry: Entry, document: str, *, is_live: bool) -> str:
    if old is None:
        return "new"
    if old.entry == document:
        return "unchanged"
    as_new_as_ours = entry.updated_at > old.updated_at or (
        entry.updated_at == old.updated_at and not old.receipt
    )
    return "changed" if is_live or as_new_as_ours else "older than ours"
