from django.db.models.signals import post_save
from django.dispatch import receiver

from index_site.advisories.hits import rebuild_hits
from index_site.catalogue.models import Component
from index_site.evidence.models import Correction
from index_site.evidence.signals import evidence_appended
from index_site.evidence.store import Records
from scoring.evidence.endpoint import Probe
from scoring.evidence.package import Release, Tree
from scoring.evidence.review import Incident
from scoring.evidence.supply_chain import Advisories

_LOOKED_UP = {kind.check_id() for kind in (Release, Tree, Probe)}
_LISTED = {kind.check_id() for kind in (Advisories, Incident)}


@receiver(evidence_appended)
def match_new_evidence(component: Component, records: Records, **_: object) -> None:
    checks = {record.check for record in records}
    if checks & _LOOKED_UP:
        # Imported here, to keep the version parsers and the HTTP client out of start-up.
        from index_site.advisories.matching import follow_new_evidence

        follow_new_evidence(component, answered=Advisories.check_id() in checks)
    if checks & _LISTED:
        rebuild_hits(component)


@receiver(post_save, sender=Correction)
def drop_dismissed_hits(instance: Correction, **_: object) -> None:
    rebuild_hits(instance.component)
