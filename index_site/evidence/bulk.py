"""Stores, for many components at once, records that are worked out from a source as a whole."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db import transaction

from index_site.catalogue.models import Component
from index_site.evidence import models
from index_site.evidence.signals import evidence_appended
from index_site.evidence.store import Records, append, point, pointer


class Derived(NamedTuple):
    component: Component
    records: Records
    follows: str = ""


@transaction.atomic(savepoint=False)
def replace_derived(batch: Sequence[Derived], slots: Collection[str]) -> set[int]:
    """Make these records all that `slots` hold, and return the ids of the components that this changes.

    A record that is already there is not written again. The caller holds the components' locks.
    """
    current = models.CurrentEvidence.objects.filter(
        component_id__in=[item.component.pk for item in batch], slot__in=slots
    )
    columns = ("component_id", "slot", "pk", "evidence__content_digest", "follows")
    held = {(component_id, slot): rest for component_id, slot, *rest in current.values_list(*columns)}
    new, followed = [], []
    for component, records, follows in batch:
        for record in records:
            digest, source = record.content_digest(), follows if record.known else ""
            pk, held_digest, held_source = held.pop((component.pk, record.slot), (None, "", ""))
            if held_digest != digest:
                new.append((component, record, digest))
                followed.append(source)
            elif held_source != source:
                current.filter(pk=pk).update(follows=source)
    placed = zip(new, append(new), followed, strict=True)
    point([pointer(component, record, pk, follows) for (component, record, _), pk, follows in placed])
    current.filter(pk__in=[pk for pk, *_ in held.values()]).delete()
    appended = {(component.pk, record.slot) for component, record, _ in new}
    for component, records, _ in batch:
        if fresh := [record for record in records if (component.pk, record.slot) in appended]:
            evidence_appended.send(models.Evidence, component=component, records=fresh)
    return {component_id for component_id, _ in (*appended, *held)}
