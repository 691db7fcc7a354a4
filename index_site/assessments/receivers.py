from collections.abc import Iterable

from django.dispatch import receiver

from index_site.assessments.standings import refresh_placement
from index_site.catalogue.signals import servers_changed


@receiver(servers_changed)
def place_standings(server_ids: Iterable[int], **_: object) -> None:
    refresh_placement(server_ids)
