"""Copies a component's current advisories and incidents to the tables that lists read."""

from collections.abc import Iterator

from index_site.advisories.models import Bulletin, Hit, Watch
from index_site.catalogue.models import Component
from index_site.evidence.dossiers import load_dossier
from scoring.advisory_findings import standing_matches
from scoring.evidence.dossier import Dossier
from scoring.evidence.review import Incident
from scoring.evidence.supply_chain import Advisories, AdvisoryMatch
from scoring.plain_text import storable

_SHOWN = ("summary", "severity", "malware", "disclosed_at")


def rebuild_hits(component: Component) -> None:
    """What an accepted dispute has dismissed is left out, as it is from every score."""
    dossier = _without_corrected(load_dossier(component).dossier)
    record = dossier.record(Advisories)
    hits = [*map(_hit_of, standing_matches(record, dossier)), *_incident_hits(dossier)]
    for hit in hits:
        hit.component = component
    _save_bulletins({hit.bulletin.pk: hit.bulletin for hit in hits})
    Hit.objects.filter(component=component).delete()
    Hit.objects.bulk_create(hits)
    searched = bool(record and record.found and record.found.tree_checked and not record.found.undecided)
    Watch.objects.bulk_create(
        [Watch(component=component, searched=searched)],
        update_conflicts=True,
        unique_fields=["component"],
        update_fields=["searched"],
    )


def _without_corrected(dossier: Dossier) -> Dossier:
    corrected = {item.concerns for item in dossier.corrections if item.target == "evidence"}
    if not corrected:
        return dossier
    kept = tuple(record for record in dossier.evidence if record.content_digest() not in corrected)
    return Dossier(dossier.identifier, dossier.cohort, kept, dossier.corrections)


def _hit_of(match: AdvisoryMatch) -> Hit:
    affected = Hit.Reach.DEPENDENCY if match.in_dependency else Hit.Reach.DIRECT
    return Hit(
        bulletin=Bulletin(
            id=match.id,
            summary=storable(match.summary),
            severity=match.severity,
            malware=match.malware,
            disclosed_at=match.disclosed_at,
        ),
        reach=affected if match.affected else Hit.Reach.NOT_NOW,
        malware=match.malware,
        package=storable(match.package),
        version=storable(match.version),
        path=[storable(name) for name in match.path],
        fixed_in=storable(match.fixed_in),
        remediated_at=match.remediated_at,
    )


def _incident_hits(dossier: Dossier) -> Iterator[Hit]:
    for record in dossier.records(Incident):
        if incident := record.found:
            yield Hit(
                bulletin=Bulletin(
                    id=incident.id,
                    summary=storable(incident.summary),
                    severity="unknown",
                    disclosed_at=incident.disclosed_at,
                ),
                reach=Hit.Reach.NOT_NOW if incident.ended_at else Hit.Reach.DIRECT,
                remediated_at=incident.ended_at,
            )


def _save_bulletins(bulletins: dict[str, Bulletin]) -> None:
    """Thousands of components may share one, so it is written only when it differs."""
    held = {pk: shown for pk, *shown in Bulletin.objects.filter(pk__in=bulletins).values_list("pk", *_SHOWN)}
    differing = [
        bulletin
        for pk, bulletin in sorted(bulletins.items())
        if held.get(pk) != [getattr(bulletin, name) for name in _SHOWN]
    ]
    Bulletin.objects.bulk_create(differing, update_conflicts=True, unique_fields=["id"], update_fields=_SHOWN)
