"""Why a result moved: the method, a correction, the server, new evidence, or age alone."""

from collections.abc import Sequence

from index_site.assessments.models import Assessment
from index_site.evidence.models import Evidence
from scoring.evidence.endpoint import Probe
from scoring.evidence.history import ChangeHistory, Liveness
from scoring.evidence.record import How, State
from scoring.evidence.supply_chain import Advisories

Cause = Assessment.Cause
# These change while the server stays as it was.
_NOT_THE_SERVERS_DOING = {kind.check_id() for kind in (Probe, Liveness, ChangeHistory, Advisories)}


def causes_of(assessments: Sequence[Assessment], earlier_ids: Sequence[int | None]) -> list[Cause]:
    """The cause of each new assessment, given the id of the one that it follows."""
    earlier = Assessment.objects.in_bulk([pk for pk in earlier_ids if pk])
    pairs = [(earlier[pk] if pk else None, new) for pk, new in zip(earlier_ids, assessments, strict=True)]
    replaced = {pk for old, new in pairs if old for pk in _evidence_ids(old) - _evidence_ids(new)}
    observations_replaced = set(
        Evidence.objects.filter(pk__in=replaced)
        .exclude(state=State.COULD_NOT_CHECK)
        .exclude(how__in=[How.REVIEWED, How.SUBMITTED])
        .exclude(check_id__in=_NOT_THE_SERVERS_DOING)
        .values_list("pk", flat=True)
    )
    return [_cause(old, new, observations_replaced) for old, new in pairs]


def _cause(old: Assessment | None, new: Assessment, observations_replaced: set[int]) -> Cause:
    if old is None:
        return Cause.FIRST
    if old.edition != new.edition:
        return Cause.METHOD_CHANGED
    if old.corrections != new.corrections:
        return Cause.CORRECTION
    before, after = _evidence_ids(old), _evidence_ids(new)
    if (before - after) & observations_replaced:
        return Cause.SERVER_CHANGED
    renewed = old.score is not None and new.score is not None and new.score > old.score
    return Cause.NEW_EVIDENCE if before != after or renewed else Cause.EVIDENCE_AGED


def _evidence_ids(assessment: Assessment) -> set[int]:
    return {evidence_id for evidence_id, _ in assessment.inputs}
