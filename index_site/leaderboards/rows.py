"""What a page of a leaderboard shows, in two queries. Model instances would cost more than all the rest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
from django.db import connection
from django.db.models import TextField
from django.db.models.functions import Cast

from index_site.assessments.models import Standing
from index_site.catalogue.models import label_of
from scoring.posture.facts import Unranked

# Above this many rows, a reason that every one of them has is about the index, not about any server.
_ROWS_TO_SHARE_A_REASON = 3
_NAMES = """
    SELECT c.id, c.identifier, c.ecosystem, c.version, s.slug, s.name,
        (SELECT name FROM catalogue_provider WHERE id = s.provider_id),
        (SELECT attributed FROM catalogue_link WHERE component_id = c.id AND server_id = s.id),
        (SELECT COUNT(*) FROM catalogue_link WHERE component_id = c.id)
    FROM catalogue_component c JOIN catalogue_server s ON s.id = c.server_id
    WHERE c.id IN ({})
"""


class Result(msgspec.Struct):
    """The columns of a `Standing` that a row shows."""

    assessment_id: int
    score: int | None
    band: str | None
    coverage: float
    note: str
    evidence_at: datetime | None
    rank: int | None
    earlier_rank: int | None
    baseline: int
    earlier_baseline: int | None
    facts: dict[str, Any]
    unranked: list[str]

    @property
    def reasons(self) -> list[str]:
        return self.unranked or ([self.note] if self.note else [])


_JSON_COLUMNS = ("facts", "unranked")
_COLUMNS = [Cast(name, TextField()) if name in _JSON_COLUMNS else name for name in Result.__struct_fields__]


@dataclass(slots=True)
class Row:
    url: str
    label: str
    version: str
    server: str
    provider: str
    attributed: bool
    other_names: int
    results: dict[str, Result]  # by track


def rows_of(component_ids: Sequence[int]) -> list[Row]:
    if not component_ids:
        return []
    results = _results_of(component_ids)
    with connection.cursor() as cursor:
        cursor.execute(_NAMES.format(", ".join(str(int(pk)) for pk in component_ids)))
        rows = {
            pk: Row(
                url=f"/servers/{slug}/?component={pk}",
                label=label_of(identifier, ecosystem),
                version=version,
                server=server,
                provider=provider,
                attributed=bool(attributed),
                other_names=max(names - 1, 0),
                results=results[pk],
            )
            for pk, identifier, ecosystem, version, slug, server, provider, attributed, names in cursor.fetchall()
        }
    return [rows[pk] for pk in component_ids if pk in rows]


def _results_of(component_ids: Sequence[int]) -> dict[int, dict[str, Result]]:
    results: dict[int, dict[str, Result]] = defaultdict(dict)
    standings = Standing.objects.filter(component_id__in=component_ids)
    for pk, track, *columns, facts, unranked in standings.values_list("component_id", "track", *_COLUMNS):
        columns += [msgspec.json.decode(facts), msgspec.json.decode(unranked)]
        results[pk][track] = Result(*columns)
    return results


def shared_reasons(unranked: Sequence[Result]) -> list[str]:
    """Reasons to give once, above the rows."""
    reasons = [result.reasons for result in unranked]
    shared = []
    if len(reasons) > _ROWS_TO_SHARE_A_REASON:
        shared = [reason for reason in reasons[0] if all(reason in others for others in reasons)]
    coded = (reason for result in unranked for reason in result.facts.get("unranked", ()))
    ours = (reason["message"] for reason in coded if reason["code"] == Unranked.NO_ADVISORY_SOURCE)
    return list(dict.fromkeys([*shared, *ours]))
