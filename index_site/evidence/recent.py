from django.db.models import Exists, OuterRef, QuerySet

from index_site.catalogue.models import Link
from index_site.evidence.models import Change


def recent_changes() -> QuerySet[Change]:
    """Changes of definitions across the index, newest first, without those of volatile components."""
    changes = Change.objects.filter(surface=Change.Surface.DEFINITIONS, volatile=False)
    own_link = Link.objects.filter(component=OuterRef("component"), server=OuterRef("component__server"))
    marked = changes.annotate(attributed=Exists(own_link.filter(attributed=True)))
    return marked.select_related("component__server").order_by("-observed_at", "-pk")
