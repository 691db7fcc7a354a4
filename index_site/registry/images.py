"""Which tag of an image is assessed. Many have no `latest`, and anyone can list any tag."""

from collections.abc import Sequence
from datetime import datetime

from index_site.registry.listers import Lister, listers_of
from index_site.registry.models import Mention
from scanner.attribution import package_attribution
from scanner.registry.offers import attribution_by_address
from scoring.evidence.package import Release


def tag_to_assess(living: Sequence[Lister]) -> str:
    """The newest image of the listings that can speak for it, since a renamed server leaves its old one."""
    chosen = max(filter(_has_a_say, living), key=_date, default=None)
    return chosen.offer.version if chosen else ""


def unproven_listers(component_ids: Sequence[int]) -> list[Lister]:
    """Those whose tag has not been seen to state their name. It may have moved since it last did not."""
    return [
        lister
        for listers in listers_of(component_ids, {}).values()
        for lister in listers
        if not lister.is_deleted and not _is_proven(lister)
    ]


def note_assessed(component_id: int, release: Release) -> None:
    """A tag can move to an image that states another name."""
    for lister in listers_of([component_id], {})[component_id]:
        if _tag(lister) in (release.version, release.digest):
            note_reading(lister, release)


def note_reading(lister: Lister, release: Release | None) -> None:
    """`release` is what the lister's tag names, or None when there is no such tag."""
    mention, tag = lister.mention, _tag(lister)
    if release and (_owns_the_address(lister) or package_attribution(lister.entry.name, release)):
        mention.proven_tag, mention.refuted_tag, mention.built_at = tag, "", release.published_at
    else:
        mention.proven_tag, mention.refuted_tag, mention.built_at = "", tag, None
    noted = {name: getattr(mention, name) for name in ("proven_tag", "refuted_tag", "built_at")}
    Mention.objects.filter(pk=mention.pk).exclude(**noted).update(**noted)


def _has_a_say(lister: Lister) -> bool:
    if _is_proven(lister) or _owns_the_address(lister):
        return True
    return lister.attribution is not None and lister.mention.refuted_tag != _tag(lister)


def _date(lister: Lister) -> datetime:
    return (lister.mention.built_at if _is_proven(lister) else None) or lister.entry.published_at


def _owns_the_address(lister: Lister) -> bool:
    return attribution_by_address(lister.entry.name, lister.offer) is not None


def _is_proven(lister: Lister) -> bool:
    return lister.mention.proven_tag == _tag(lister)


def _tag(lister: Lister) -> str:
    return lister.offer.version or "latest"
