from django.dispatch import receiver

from index_site.catalogue.models import Component
from index_site.evidence.signals import evidence_appended
from index_site.evidence.store import Records
from index_site.work.schedule import schedule
from scoring.evidence.package import Release


@receiver(evidence_appended)
def tell_hosted_services(component: Component, records: Records, **_: object) -> None:
    """By a job, so that no transaction holds a package's lock while it waits for an endpoint's."""
    if component.ecosystem and any(record.check == Release.check_id() for record in records):
        from index_site.catalogue.public_packages import endpoints_beside

        for pk in endpoints_beside(component).values_list("pk", flat=True):
            schedule("public_package", pk)
