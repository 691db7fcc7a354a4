"""Brings the catalogue up to date with the names whose rows changed, a batch a transaction."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec
from django.db import transaction
from django.utils import timezone

from index_site.catalogue.models import Cohort, Component, Link, Server
from index_site.evidence.liveness import refresh_listing
from index_site.evidence.models import Source
from index_site.registry.models import SOURCE, Mention, Name, Version
from index_site.registry.redaction import scrub_names
from index_site.registry.servers import update_servers
from index_site.registry.settle import rescan, settle
from index_site.registry.tally import Tally
from scanner.registry.entries import Entry, current_entry
from scanner.registry.offers import NotScanned, Offer, offers_of

_BATCH = 400


@dataclass(frozen=True)
class _Current:
    row_id: int
    entry: Entry
    offers: list[Offer]
    not_scanned: list[NotScanned]
    since: dict[str, datetime]


def apply_pending(tally: Tally, report: Callable[[str], None], *, but: str = "") -> None:
    """`but` is a name of which only some rows have been read."""
    pending = Name.objects.filter(pending=True).exclude(name=but).order_by("name")
    total, done = pending.count(), 0
    while True:
        with transaction.atomic():
            # Held so that two syncs take turns.
            Source.objects.select_for_update().get_or_create(name=SOURCE)
            names = list(pending.values_list("name", flat=True)[:_BATCH])
            if not names:
                return
            _apply(names, tally, timezone.now())
        done += len(names)
        report(f"Applied {done:,} of {max(total, done):,} Registry names")


def _apply(names: Sequence[str], tally: Tally, at: datetime) -> None:
    Name.objects.filter(name__in=names).update(pending=False, not_scanned=[])
    current = _current_versions(names)
    servers = update_servers(
        {name: current[name].entry if name in current else None for name in names}, tally, at
    )
    listed = {name: item for name, item in current.items() if name in servers}
    _keep_not_scanned(listed, tally)
    component_ids = _component_ids(listed, servers, tally, at)
    touched, new_releases = _update_mentions(listed, servers, component_ids, tally)
    scrub_names(servers)
    settled = settle(touched)
    refresh_listing({server.pk for server in servers.values()} | settled.server_ids, at)
    rescan(new_releases)
    settled.assess(at)


def _current_versions(names: Sequence[str]) -> dict[str, _Current]:
    versions: dict[str, dict[int, Entry]] = defaultdict(dict)
    for row in Version.objects.filter(name__in=names).only("name", "entry"):
        versions[row.name][row.pk] = row.parsed
    return {name: _current(entries) for name, entries in versions.items()}


def _current(entries: dict[int, Entry]) -> _Current:
    entry = current_entry(list(entries.values()))
    offers, not_scanned = offers_of(entry)
    since: dict[str, datetime] = {}
    undated = {offer.identifier for offer in offers}
    for earlier in sorted(entries.values(), key=lambda item: item.published_at):
        if not undated:
            break
        for offer in offers if earlier is entry else offers_of(earlier)[0]:
            since.setdefault(offer.identifier, earlier.published_at)
        undated -= since.keys()
    row_id = next(pk for pk, item in entries.items() if item is entry)
    return _Current(row_id, entry, offers, not_scanned, since)


def _keep_not_scanned(listed: Mapping[str, _Current], tally: Tally) -> None:
    for name, current in listed.items():
        if current.not_scanned:
            Name.objects.filter(name=name).update(not_scanned=msgspec.to_builtins(current.not_scanned))
        for item in current.not_scanned:
            tally.count(tally.not_scanned, item.code)


def _component_ids(
    listed: Mapping[str, _Current], servers: Mapping[str, Server], tally: Tally, at: datetime
) -> dict[str, int]:
    offers = {offer.identifier: (name, offer) for name, item in listed.items() for offer in item.offers}
    ids = dict(Component.objects.filter(identifier__in=offers).values_list("identifier", "pk"))
    created = Component.objects.bulk_create(
        Component(
            identifier=identifier,
            ecosystem=offer.ecosystem,
            cohort=Cohort.PACKAGES if offer.ecosystem else Cohort.HOSTED,
            server_id=servers[name].pk,
            created_at=at,
        )
        for identifier, (name, offer) in offers.items()
        if identifier not in ids
    )
    tally.components_added += len(created)
    return ids | {component.identifier: component.pk for component in created}


def _update_mentions(
    listed: Mapping[str, _Current], servers: Mapping[str, Server], ids: Mapping[str, int], tally: Tally
) -> tuple[set[int], set[int]]:
    """The components that these names list or listed, and those for which their owner lists a new release."""
    old = {(row.name_id, row.component_id): row for row in Mention.objects.filter(name__in=servers)}
    new = {
        (name, ids[offer.identifier]): Mention(
            name_id=name,
            component_id=ids[offer.identifier],
            version_id=current.row_id,
            offer=msgspec.to_builtins(offer),
            since=current.since[offer.identifier],
        )
        for name, current in listed.items()
        for offer in current.offers
    }
    Mention.objects.bulk_create(
        new.values(),
        update_conflicts=True,
        unique_fields=["name", "component"],
        update_fields=["version", "offer", "since"],
    )
    links = (Link(server_id=servers[name].pk, component_id=pk) for name, pk in new if (name, pk) not in old)
    Link.objects.bulk_create(links, ignore_conflicts=True)
    for name, pk in old.keys() - new.keys():
        old[name, pk].delete()
        Link.objects.filter(server=servers[name], component_id=pk, from_catalogue=False).delete()
        tally.links_dropped += 1
    republished = {
        pk
        for (name, pk), row in old.items()
        if (name, pk) in new and row.offer.get("version") != new[name, pk].offer.get("version")
        if Link.objects.filter(server=servers[name], component_id=pk, attributed=True).exists()
    }
    return {pk for _, pk in (*old, *new)}, republished
