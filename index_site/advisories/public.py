"""What pages, feeds and the API may read. Nothing here touches history."""

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from index_site.advisories.models import Bulletin, Hit


def recent_advisories() -> QuerySet[Bulletin]:
    """Advisories and incidents that touch an indexed component, newest first. Slice it.

    Each has `id`, `summary` (a stranger's text), `severity`, `malware`, `is_incident`, `dated`,
    `get_absolute_url()`, and `hits` with a `component` and a `reach`.
    """
    touching = Bulletin.objects.filter(Exists(Hit.objects.filter(bulletin=OuterRef("pk"))))
    return touching.order_by(Coalesce("disclosed_at", "first_seen_at").desc(), "-pk")
