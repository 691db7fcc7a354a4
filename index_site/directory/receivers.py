from collections.abc import Iterable, Sequence
from typing import Any

from django.apps import AppConfig
from django.db.migrations import Migration
from django.db.models.signals import post_migrate
from django.dispatch import receiver

from index_site.catalogue.models import Component
from index_site.catalogue.signals import servers_changed
from index_site.directory.observations import SLOTS
from index_site.directory.refresh import rebuild, request_refresh
from index_site.evidence.signals import evidence_appended
from scoring.evidence.record import Evidence


@receiver(servers_changed)
def refresh_servers(server_ids: Iterable[int], **_: object) -> None:
    request_refresh(server_ids)


@receiver(evidence_appended)
def refresh_observed(component: Component, records: Sequence[Evidence[Any]], **_: object) -> None:
    """Authentication or a release's status can change with no score moving."""
    if any(record.slot in SLOTS for record in records):
        request_refresh(component.links.values_list("server_id", flat=True))


@receiver(post_migrate)
def fill_new_tables(sender: AppConfig, plan: Sequence[tuple[Migration, bool]] = (), **_: object) -> None:
    applied = {migration.app_label for migration, backwards in plan if not backwards}
    if sender.label == "directory" and sender.label in applied:
        rebuild()
