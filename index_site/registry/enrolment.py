"""Puts what the Registry lists on the daily schedule."""

from django.db.models import CharField, Exists, OuterRef
from django.db.models.functions import Cast
from django.utils import timezone

from index_site.catalogue.models import Component
from index_site.registry.images import unproven_listers
from index_site.registry.models import Mention
from index_site.scans.enrolment import DAY, enrol_components
from index_site.work.models import Job
from index_site.work.schedule import enrol, next_turn

_BATCH = 500


def enrol_listed() -> int:
    """Says how many were not on it. An image joins once its listed tags have been tried."""
    listed = Component.objects.filter(Exists(Mention.objects.filter(component=OuterRef("pk"))), listed=True)
    scheduled = Job.objects.filter(
        kind__in=["probe", "release"], key=Cast(OuterRef("pk"), CharField()), due_at__isnull=False
    )
    waiting = set(listed.filter(~Exists(scheduled)).values_list("pk", flat=True))
    images = list(listed.filter(ecosystem="oci").values_list("pk", flat=True))
    to_try, now = {lister.mention.component_id for lister in unproven_listers(images)}, timezone.now()
    enrol("try_image_tags", ((pk, "", next_turn(pk, DAY, now) if pk in waiting else now) for pk in to_try))
    ready = sorted(waiting - to_try)
    for start in range(0, len(ready), _BATCH):
        enrol_components(Component.objects.filter(pk__in=ready[start : start + _BATCH]), spread=True)
    return len(waiting)
