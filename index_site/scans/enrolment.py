"""Puts components on the daily schedule."""

from collections.abc import Iterable
from datetime import timedelta

from django.utils import timezone

from index_site.catalogue.models import Component
from index_site.work.models import Job, Priority
from index_site.work.schedule import enrol, next_turn, schedule
from scanner.egress import registrable_domain

DAY = timedelta(days=1)


def enrol_components(components: Iterable[Component], *, spread: bool = False) -> None:
    """Their first scans are due now, or with `spread` at their own moments over the next day."""
    now = timezone.now()
    batch = list(components)
    for kind in ("probe", "release"):
        mine = (component for component in batch if daily_kind(component) == kind)
        enrol(
            kind, ((item.pk, lane_of(item), next_turn(item.pk, DAY, now) if spread else now) for item in mine)
        )


def scan_soon(component: Component, priority: Priority = Priority.REQUESTED) -> Job:
    return schedule(daily_kind(component), component.pk, priority=priority, lane=lane_of(component))


def daily_kind(component: Component) -> str:
    return "probe" if component.is_endpoint else "release"


def lane_of(component: Component) -> str:
    """One operator's endpoints share a lane, so that a host with a thousand cannot hold every worker."""
    return registrable_domain(component.host)[:255] if component.is_endpoint else ""
