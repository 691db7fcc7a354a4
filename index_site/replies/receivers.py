from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver

from index_site.catalogue.models import Component
from index_site.evidence.signals import evidence_appended
from index_site.replies.public import verified_claims
from index_site.work.models import Priority
from index_site.work.schedule import schedule
from scoring.evidence.package import Release
from scoring.evidence.record import Evidence


@receiver(evidence_appended)
def recheck_claims(component: Component, records: Sequence[Evidence[Any]], **_: object) -> None:
    """A package changes hands through its metadata, so a change there is not left until tomorrow."""
    if any(isinstance(record.details, Release) for record in records):
        for claim in verified_claims(component.pk):
            schedule("recheck_claim", claim.pk, priority=Priority.CLAIMED)


@receiver(evidence_appended)
def keep_redacted(component: Component, records: Sequence[Evidence[Any]], **_: object) -> None:
    if redactions := list(component.redactions.all()):
        from index_site.replies.redaction import redact_again

        redact_again(component, redactions, len(records))
