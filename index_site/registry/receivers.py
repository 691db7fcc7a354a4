from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver

from index_site.catalogue.models import Component, Server
from index_site.catalogue.signals import servers_changed
from index_site.evidence.signals import evidence_appended
from scoring.evidence.package import Release
from scoring.evidence.record import Evidence


@receiver(evidence_appended)
def attribute_package(component: Component, records: Sequence[Evidence[Any]], **_: object) -> None:
    """A release states which Registry name speaks for it, and the next one may state another."""
    release = next((record.found for record in records if isinstance(record.found, Release)), None)
    if release and component.mentions.exists():
        from index_site.registry.images import note_assessed
        from index_site.registry.settle import settle

        if component.ecosystem == "oci":
            note_assessed(component.pk, release)
        servers_changed.send(Server, server_ids=settle([component.pk]).server_ids)
