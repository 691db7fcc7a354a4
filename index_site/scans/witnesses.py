"""Tells a server's silence from ours, by asking hosts that were answering."""

import random
import re
from datetime import datetime, timedelta

from django.db.models import Max

from index_site.catalogue.models import Component
from index_site.evidence.models import Vitals
from index_site.scans.enrolment import lane_of
from scanner.egress import Egress, EgressError, Redirects, Refused, Unreachable

_WITNESSES = 3
_CANDIDATES = 50
_UP_WITHIN = timedelta(days=3)


def witnesses_for(egress: Egress, silent: Component, at: datetime) -> list[str]:
    """Endpoints of other operators that were up when last seen, picked at random to spread the requests."""
    lately_up = Component.objects.filter(
        ecosystem="",
        listed=True,
        vitals__days__endswith=Vitals.UP,
        vitals__last_day__gte=(at - _UP_WITHIN).date(),
    ).order_by("pk")
    others = lately_up.exclude(identifier__regex=_of_operator(lane_of(silent)))
    start = random.randint(0, Vitals.objects.aggregate(last=Max("pk"))["last"] or 0)
    by_operator: dict[str, str] = {}
    for candidates in (others.filter(pk__gte=start), others.filter(pk__lt=start)):
        for other in candidates[:_CANDIDATES]:
            if egress.policy.permits(other.identifier):
                by_operator.setdefault(lane_of(other), other.identifier)
            if len(by_operator) == _WITNESSES:
                return list(by_operator.values())
    return list(by_operator.values())


async def any_answers(egress: Egress, urls: list[str]) -> bool:
    async with egress.client(registries=False) as client:
        for url in urls:
            try:
                await client.fetch("HEAD", url, redirects=Redirects.NONE)
            except EgressError as error:
                if error.ours or isinstance(error, Unreachable | Refused):
                    continue
            return True
    return False


def _of_operator(domain: str) -> str:
    return rf"^[a-z]+://([^/]*\.)?\[?{re.escape(domain)}\]?([:/?]|$)"
