"""Loads reviewed catalogue entries. Loading the same ones again changes nothing."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from index_site.catalogue.merging import merge, rename
from index_site.catalogue.models import Component, Link, Provider, Server
from index_site.catalogue.signals import servers_changed
from index_site.evidence.models import Source
from index_site.evidence.store import store
from index_site.scans.enrolment import enrol_components, scan_soon
from index_site.work.models import Priority
from scanner.starter import REVIEWED_AT, Entry, parse_entries, starter_entries
from scoring.canonical import digest
from scoring.endpoint_url import endpoint_identifier
from scoring.evidence.publisher import Attribution
from scoring.evidence.record import How, Observer


def configured_entries() -> Sequence[Entry]:
    if settings.CATALOGUE_FILE:
        return parse_entries(Path(settings.CATALOGUE_FILE).read_text("utf-8-sig"))
    return starter_entries()


@transaction.atomic
def load_catalogue(entries: Sequence[Entry]) -> int:
    """Apply the entries that are new or have changed, so that later edits by staff stay. Says how many."""
    source, _ = Source.objects.get_or_create(name="catalogue")
    changed = [entry for entry in entries if source.checkpoint.get(_identifier(entry)) != digest(entry)]
    if not changed:
        return 0
    components = [_load(entry) for entry in changed]
    enrol_components(components)
    source.checkpoint |= {_identifier(entry): digest(entry) for entry in changed}
    source.confirmed_at = source.attempted_at = timezone.now()
    source.save()
    servers_changed.send(Server, server_ids={component.server_id for component in components})
    return len(changed)


def _identifier(entry: Entry) -> str:
    return entry.ref.identifier if entry.ref else endpoint_identifier(entry.endpoint)


def _load(entry: Entry) -> Component:
    server, ref = _server(entry), entry.ref
    component, is_new = Component.objects.update_or_create(
        identifier=_identifier(entry),
        defaults={
            "cohort": entry.cohort,
            "ecosystem": ref.ecosystem if ref else "",
            "server": server,
            "pinned_version": ref.version if ref else "",
            "recipe": msgspec.to_builtins(entry.recipe),
            "documentation_urls": list(entry.docs),
            "attribution_page": entry.docs[0] if entry.docs and entry.endpoint else "",
            "connection_model": entry.connection_model,
            "note": entry.note,
        },
    )
    Link.objects.update_or_create(
        server=server, component=component, defaults={"attributed": True, "from_catalogue": True}
    )
    observer = Observer(component.identifier, min(REVIEWED_AT, timezone.now()), How.REVIEWED)
    store(
        component,
        [observer.present(Attribution(entry.publisher, "catalogue", entry.domain), key="catalogue")],
    )
    if not is_new:
        scan_soon(component, Priority.CHANGED)
    return component


def _server(entry: Entry) -> Server:
    provider, _ = Provider.objects.update_or_create(
        slug=slugify(entry.publisher.replace(".", " ")), defaults={"name": entry.publisher, "reviewed": True}
    )
    named = Server.objects.filter(registry_name=entry.registry_name) if entry.registry_name else None
    server, imported = Server.objects.filter(slug=entry.slug).first(), named.first() if named else None
    if imported and server is None:
        rename(server := imported, entry.slug)
    elif imported and server and server != imported and not (imported.reviewed or server.registry_name):
        merge(imported, into=server)
    server = server or Server(slug=entry.slug)
    # A server's first entry describes it; a later one only adds a component.
    if not server.reviewed or not server.links.exclude(component__identifier=_identifier(entry)).exists():
        server.name, server.description, server.category = entry.name, entry.description, entry.category
    server.provider, server.reviewed, server.category_reviewed = provider, True, True
    if named is not None and not named.exists():
        server.registry_name = entry.registry_name
    server.save()
    return server
