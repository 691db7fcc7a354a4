"""The rows of a leaderboard, from standings alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from index_site.assessments.models import Standing
from index_site.catalogue.models import Link
from scoring.posture.facts import Unranked

# Above this many rows, a reason that every one of them has is about the index, not about any server.
_ROWS_TO_SHARE_A_REASON = 3


@dataclass(frozen=True)
class Board:
    method: str
    cohort: str
    category: str = ""
    search: str = ""
    by_observed: bool = False

    def standings(self, *, ranked: bool) -> QuerySet[Standing]:
        """A filter only hides rows: each keeps its rank in the whole cohort."""
        # `__in` makes SQLite compare the column, and so use the whole index, where `=` tests it bare.
        rows = Standing.objects.filter(
            listed=True, track=self.method, cohort=self.cohort, rankable__in=[ranked]
        )
        if self.category:
            rows = rows.filter(category=self.category)
        if self.search:
            named = Q(component__identifier__icontains=self.search)
            rows = rows.filter(named | Q(component__server__name__icontains=self.search))
        order = ("order_second", "order_first") if self.by_observed else ("order_first", "order_second")
        return rows.order_by(*order, "component_id").prefetch_related("component__server__provider")


@dataclass(frozen=True)
class Row:
    standing: Standing
    others: list[tuple[str, Standing | None]]
    attributed: bool
    other_names: int
    reasons: list[str]


def rows_of(
    standings: Sequence[Standing], other_methods: Sequence[str], said_once: Sequence[str] = ()
) -> list[Row]:
    if not standings:
        return []
    ids = [standing.component_id for standing in standings]
    others = Standing.objects.filter(component_id__in=ids, track__in=other_methods)
    by_track = {
        (row.component_id, row.track): row
        for row in others.only("component_id", "track", "score", "band", "facts")
    }
    listers: dict[int, dict[int, bool]] = defaultdict(dict)
    links = Link.objects.filter(component_id__in=ids).values_list("component_id", "server_id", "attributed")
    for component_id, server_id, attributed in links:
        listers[component_id][server_id] = attributed
    return [
        Row(
            standing=standing,
            others=[(method, by_track.get((standing.component_id, method))) for method in other_methods],
            attributed=listers[standing.component_id].get(standing.component.server_id, False),
            other_names=max(len(listers[standing.component_id]) - 1, 0),
            reasons=[reason for reason in _reasons(standing) if reason not in said_once],
        )
        for standing in standings
    ]


def shared_reasons(unranked: Sequence[Standing]) -> list[str]:
    """Reasons to give once, above the rows."""
    reasons = [_reasons(standing) for standing in unranked]
    shared = []
    if len(reasons) > _ROWS_TO_SHARE_A_REASON:
        shared = [reason for reason in reasons[0] if all(reason in others for others in reasons)]
    coded = (reason for standing in unranked for reason in standing.facts.get("unranked", ()))
    ours = (reason["message"] for reason in coded if reason["code"] == Unranked.NO_ADVISORY_SOURCE)
    return list(dict.fromkeys([*shared, *ours]))


def _reasons(standing: Standing) -> list[str]:
    return list(standing.unranked) or ([standing.note] if standing.note else [])
