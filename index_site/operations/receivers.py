from django.dispatch import receiver

from index_site.catalogue.signals import servers_changed
from index_site.evidence.signals import evidence_appended
from index_site.operations.page_cache import pages_changed


@receiver([servers_changed, evidence_appended])
def drop_kept_pages(**_: object) -> None:
    pages_changed()
