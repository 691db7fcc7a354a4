"""The names that list a component, and which of them can speak for it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import msgspec
from django.db.models import Max

from index_site.catalogue.models import Server
from index_site.evidence.dossiers import load_records
from index_site.evidence.models import Evidence
from index_site.registry.models import Mention
from scanner.attribution import package_attribution
from scanner.registry.entries import Entry, Status
from scanner.registry.offers import Offer, attribution_by_address
from scoring.evidence.package import Release
from scoring.evidence.publisher import Attribution
from scoring.evidence.record import Receipt, State


@dataclass(frozen=True)
class Lister:
    mention: Mention
    server_id: int
    entry: Entry
    offer: Offer
    receipt: Receipt | None
    attribution: Attribution | None

    @property
    def is_deleted(self) -> bool:
        return self.entry.status is Status.DELETED


def last_releases(component_ids: Collection[int]) -> dict[int, Release]:
    """The last release that we could read of each. An outage or an unpublish changes nobody's standing."""
    rows = Evidence.objects.filter(
        component_id__in=component_ids, check_id=Release.check_id(), state=State.PRESENT, key=""
    )
    last = dict(rows.values_list("component_id").annotate(Max("pk")))
    records = load_records(last.values())
    return {pk: found for pk, row_id in last.items() if isinstance(found := records[row_id].found, Release)}


def listers_of(component_ids: Collection[int], releases: dict[int, Release]) -> dict[int, list[Lister]]:
    """By component, the one with the best right to it first."""
    mentions = list(Mention.objects.filter(component_id__in=component_ids).select_related("version"))
    named = Server.objects.filter(registry_name__in={mention.name_id for mention in mentions})
    server_ids = dict(named.values_list("registry_name", "pk"))
    listers = defaultdict(list)
    for mention in mentions:
        name, release = mention.name_id, releases.get(mention.component_id)
        if mention.version is None or name not in server_ids:
            continue
        offer = msgspec.convert(mention.offer, Offer)
        attribution = attribution_by_address(name, offer)
        if release and not attribution:
            attribution = package_attribution(name, release)
        receipt = msgspec.convert(mention.version.receipt, Receipt) if mention.version.receipt else None
        listers[mention.component_id].append(
            Lister(mention, server_ids[name], mention.version.parsed, offer, receipt, attribution)
        )
    return {pk: sorted(listers[pk], key=_precedence) for pk in component_ids}


def _precedence(lister: Lister) -> tuple[object, ...]:
    deprecated = lister.entry.status is Status.DEPRECATED
    return lister.is_deleted, not lister.attribution, deprecated, lister.mention.since, lister.entry.name
