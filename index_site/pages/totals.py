"""The size of the index, for the home page."""

from django.core.cache import cache
from django.db.models import Count

from index_site.catalogue.models import Component

# Counting a small index is quick, and its numbers move while it first fills.
_WORTH_KEEPING = 5000
_KEPT_SECONDS = 600


def totals() -> dict[str, int]:
    """Listed components, by cohort."""
    counts: dict[str, int] | None = cache.get("totals")
    if counts is None:
        counts = dict(Component.objects.filter(listed=True).values_list("cohort").annotate(Count("pk")))
        if sum(counts.values()) > _WORTH_KEEPING:
            cache.set("totals", counts, _KEPT_SECONDS)
    return counts
