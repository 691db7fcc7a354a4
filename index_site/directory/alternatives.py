"""Servers of the same kind that we know more about. They are no recommendation."""

from index_site.catalogue.models import Server
from index_site.directory.crowds import thin
from index_site.directory.models import ORDERS, Entry, has_any_bit
from index_site.directory.traits import ATTRIBUTION, LIVENESS

_CANDIDATES = 200
_RULED_OUT_BY = {"malware", "advisory", "incident", "critical", "withdrawn", "deprecated", "text"}


def alternatives_to(server: Server, limit: int = 4) -> list[Entry]:
    """Attributed, living servers of its category with more evidence, one for each unreviewed publisher.

    Show them with `{% include "directory/rows.html" with entries=... %}`, which needs directory.css.
    """
    if not server.category:
        return []
    own = Entry.objects.filter(pk=server.pk).values_list("evidence", flat=True).first() or 0
    peers = Entry.objects.filter(
        has_any_bit(ATTRIBUTION.mask(["attributed"])),
        has_any_bit(LIVENESS.mask(["up", "missed", "unknown"])),
        category=server.category,
    ).order_by(*ORDERS["evidence"])
    better = [
        (pk, crowd)
        for pk, crowd, evidence, flags in peers.values_list("pk", "crowd", "evidence", "flags")[:_CANDIDATES]
        if evidence > own and not _RULED_OUT_BY & set(flags)
    ]
    chosen = [pk for pk, _ in thin(better, 1).rows[:limit]]
    return list(
        Entry.objects.filter(pk__in=chosen).select_related("server", "provider").order_by(*ORDERS["evidence"])
    )
