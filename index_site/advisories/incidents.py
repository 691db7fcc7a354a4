"""Turns staff's entries about a hosted endpoint's incident into evidence."""

from django.db import transaction
from django.utils import timezone

from index_site.advisories.models import Incident, IncidentReview
from index_site.assessments.assess import assess
from index_site.evidence.store import lock, store
from scoring.evidence import review
from scoring.evidence.record import How, Observer, Reason


@transaction.atomic
def publish(incident: Incident) -> None:
    """Store the incident as its latest review leaves it, and assess the endpoint again."""
    (component,) = lock([incident.component_id])
    latest = incident.reviews.order_by("pk").last()
    observer, key = Observer(component.identifier, timezone.now(), How.REVIEWED), incident.reference
    if latest and latest.outcome == IncidentReview.Outcome.RETRACTED:
        record = observer.absent(review.Incident, Reason("retracted", latest.reason), key=key)
    else:
        ended_at = latest.ended_at if latest else None
        details = review.Incident(key, incident.summary, incident.source_url, incident.disclosed_at, ended_at)
        record = observer.present(details, key=key, source=incident.source_url)
    store(component, [record])
    assess(component)
