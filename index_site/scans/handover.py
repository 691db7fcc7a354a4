"""How the sandbox worker stores records. It has no key to a redacted text, and no right to scrub one."""

from datetime import datetime

import msgspec
from django.db import transaction

from index_site.catalogue.models import Component
from index_site.evidence.store import Records, lock
from index_site.scans.models import HeldRecords
from index_site.scans.recording import record_about_release
from index_site.work.models import Priority
from index_site.work.schedule import schedule
from scoring.evidence.dossier import AnyEvidence


@transaction.atomic
def record_or_hold(component: Component, version: str, records: Records, at: datetime) -> None:
    """A component that has a redaction leaves them, unpublished, for an upkeep worker to store."""
    lock([component.pk])  # staff hold the same lock while they redact
    if component.redactions.exists():
        document = msgspec.json.encode(records)
        HeldRecords.objects.create(component=component, version=version, records=document, observed_at=at)
        schedule("store_held", component.pk, priority=Priority.CHANGED)
    else:
        record_about_release(component, version, records, at)


def record_held(component_id: int) -> None:
    for held in HeldRecords.objects.filter(component_id=component_id).order_by("pk"):
        records = msgspec.json.decode(held.records, type=list[AnyEvidence])
        record_about_release(held.component, held.version, records, held.observed_at)
        held.delete()
