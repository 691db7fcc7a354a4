from django.db.models import QuerySet

from index_site.evidence.models import Change


def recent_changes() -> QuerySet[Change]:
    """Changes of definitions across the index, newest first, without those of volatile components."""
    changes = Change.objects.filter(surface=Change.Surface.DEFINITIONS, volatile=False)
    return changes.select_related("component__server").order_by("-observed_at", "-pk")
