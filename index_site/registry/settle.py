"""Decides whose each component is, and lets only that listing say how it is scanned."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from index_site.assessments.assess import assess_components
from index_site.assessments.models import Standing
from index_site.catalogue.models import Cohort, Component, Link
from index_site.evidence.bulk import Derived, replace_derived
from index_site.evidence.models import Source
from index_site.evidence.store import lock
from index_site.registry.images import tag_to_assess
from index_site.registry.listers import Lister, last_releases, listers_of
from index_site.registry.models import SOURCE, Applied
from index_site.registry.records import KEY, records_of
from index_site.scans.enrolment import scan_soon
from index_site.work.models import Priority
from scanner.attribution import namespace_domain, on_domain
from scanner.registry.bridges import connection_model
from scoring.evidence.publisher import Attribution, Listing
from scoring.evidence.record import How, Observer
from scoring.secrets import REDACTED

_SLOTS = (f"{Attribution.check_id()}:{How.PUBLIC}:{KEY}", f"{Listing.check_id()}:{How.PUBLIC}")
_UNSET: dict[str, Any] = {
    "pinned_version": "",
    "expected_sha256": "",
    "recipe": {},
    "documentation_urls": [],
    "connection_model": "",
    "cohort": Cohort.PACKAGES.value,
}


@dataclass
class Settled:
    changed_ids: set[int] = field(default_factory=set)  # components that must be assessed again
    server_ids: set[int] = field(default_factory=set)  # servers that list or listed any of them

    def assess(self, at: datetime) -> None:
        """One that has no standing yet is assessed by its first scan."""
        assessed = Standing.objects.filter(component_id__in=self.changed_ids)
        if ids := set(assessed.values_list("component_id", flat=True)):
            assess_components(ids, at)


@transaction.atomic(savepoint=False)
def settle(component_ids: Collection[int]) -> Settled:
    """The caller assesses what changed, and tells of the servers."""
    components = lock(component_ids)
    releases = last_releases([component.pk for component in components if component.ecosystem])
    listers = listers_of(component_ids, releases)
    links: dict[int, list[Link]] = defaultdict(list)
    for link in Link.objects.filter(component_id__in=component_ids):
        links[link.component_id].append(link)
    applied = dict(Applied.objects.filter(component_id__in=component_ids).values_list("pk", "fields"))
    settled, derived, now_applied = Settled(), [], []
    now, snapshot_at = timezone.now(), _snapshot_time()
    for component in components:
        pk, release = component.pk, releases.get(component.pk)
        settled.server_ids |= {component.server_id, *(link.server_id for link in links[pk])}
        living = [lister for lister in listers[pk] if not lister.is_deleted]
        if listers[pk] and not any(link.from_catalogue and link.attributed for link in links[pk]):
            component.server_id, owner = _namer(listers[pk][0], links[pk]), component.server_id
            changes = {"server_id": component.server_id} if owner != component.server_id else {}
            fields = _apply(component, _wishes(living), applied.get(pk, {}), changes)
            if fields != applied.get(pk, {}):
                now_applied.append(Applied(component_id=pk, fields=fields))
            if changes:
                Component.objects.filter(pk=pk).update(**changes)
            if changes.keys() - {"server_id"}:
                settled.changed_ids.add(pk)
        is_live = bool(living and living[0].receipt)
        observer = Observer(component.identifier, now if is_live else min(snapshot_at or now, now))
        records = records_of(observer, living, release) if living else []
        derived.append(Derived(component, records, SOURCE if is_live else ""))
    Applied.objects.bulk_create(
        now_applied, update_conflicts=True, unique_fields=["component"], update_fields=["fields"]
    )
    _attribute_links(links, listers)
    rescan(settled.changed_ids)
    settled.changed_ids |= replace_derived(derived, _SLOTS)
    return settled


def rescan(component_ids: Collection[int]) -> None:
    """Look again soon at those that have been looked at. The others wait for their first turn."""
    # An image's first look, while it is being stored, may show that we read the wrong tag.
    looked_at = Q(checked_at__isnull=False) | (Q(ecosystem="oci") & ~Q(version=""))
    for component in Component.objects.filter(looked_at, pk__in=component_ids, listed=True):
        scan_soon(component, Priority.CHANGED)


def _namer(first: Lister, links: Sequence[Link]) -> int:
    """The server that names a component. A visitor's accepted suggestion gives way only to its publisher."""
    if first.attribution and not first.is_deleted:
        return first.server_id
    return next((link.server_id for link in links if link.from_catalogue), first.server_id)


def _wishes(living: Sequence[Lister]) -> dict[str, Any]:
    if not living:
        return {}
    first = living[0]
    entry, offer = first.entry, first.offer
    wishes: dict[str, Any] = {"pinned_version": tag_to_assess(living)} if offer.ecosystem == "oci" else {}
    if first.attribution is None:
        return wishes
    if on_domain(entry.website, namespace_domain(entry.name) or "") and REDACTED not in entry.website:
        wishes["documentation_urls"] = [entry.website]
    if offer.ecosystem and (model := connection_model(entry.description)):
        wishes |= {"cohort": Cohort.BRIDGES.value, "connection_model": model}
    recipe = msgspec.json.decode(msgspec.json.encode(offer.recipe))
    return wishes | {"expected_sha256": offer.sha256, "recipe": recipe}


def _apply(
    component: Component, wishes: dict[str, Any], applied: dict[str, Any], changes: dict[str, Any]
) -> dict[str, Any]:
    """Add to `changes` each field that is still as a listing left it. Returns what listings have now set."""
    fields = dict(applied)
    for name, unset in _UNSET.items():
        wished, held = wishes.get(name, unset), getattr(component, name)
        if held == applied.get(name, unset) and held != wished:
            changes[name] = fields[name] = wished
    return fields


def _attribute_links(links: dict[int, list[Link]], listers: dict[int, list[Lister]]) -> None:
    flips: dict[bool, list[int]] = {True: [], False: []}
    for pk, theirs in links.items():
        attributed = {lister.server_id: lister.attribution is not None for lister in listers[pk]}
        for link in theirs:
            if not link.from_catalogue and attributed.get(link.server_id, link.attributed) != link.attributed:
                flips[not link.attributed].append(link.pk)
    for value, ids in flips.items():
        Link.objects.filter(pk__in=ids).update(attributed=value)


def _snapshot_time() -> datetime | None:
    source = Source.objects.filter(name=SOURCE).first()
    stated = source and source.checkpoint.get("snapshot_at")
    return datetime.fromisoformat(stated) if stated else None
