"""The stored release that a follow-up job works on."""

from typing import NamedTuple

from index_site.catalogue.models import Component
from index_site.evidence.dossiers import load_dossier
from scoring.evidence.dossier import Dossier
from scoring.evidence.package import Release


class CurrentRelease(NamedTuple):
    component: Component
    dossier: Dossier
    release: Release


def current_release(component_id: int | str) -> CurrentRelease | None:
    component = Component.objects.filter(pk=component_id, listed=True).first()
    if component is None:
        return None
    dossier = load_dossier(component).dossier
    release = dossier.found(Release)
    return CurrentRelease(component, dossier, release) if release else None
