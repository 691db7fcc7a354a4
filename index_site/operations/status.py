"""How current the index is. The status page and the metrics both read it from the database."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.db.models import Count, Max, Min, Q
from django.utils import timezone

from index_site.catalogue.models import Cohort, Component
from index_site.evidence.models import Source
from index_site.scans.budget import CaptureBacklog, capture_backlog
from index_site.work.models import Job, Queue

# A day, and the time that a look may take to come round.
_LAST_DAY = timedelta(hours=25)
_SOURCES = {
    "registry": ("MCP Registry", timedelta(days=2)),
    "osv": ("Advisories (OSV)", timedelta(hours=2)),
    "sigstore": ("Sigstore trust root", timedelta(days=7)),
}
_WORTH_KEEPING = 5000
_KEPT_SECONDS = 30


@dataclass(frozen=True)
class SourceStatus:
    name: str
    title: str
    state: str  # "current", "stale", "never read" or "off"
    confirmed_at: datetime | None
    problem: str


@dataclass(frozen=True)
class Coverage:
    cohort: str
    title: str
    listed: int
    checked: int

    @property
    def share(self) -> float:
        return self.checked / self.listed if self.listed else 0.0


@dataclass(frozen=True)
class QueueStatus:
    name: str
    due: int = 0
    running: int = 0
    failing: int = 0
    oldest_due_at: datetime | None = None
    last_finished_at: datetime | None = None


@dataclass(frozen=True)
class Status:
    at: datetime
    sources: list[SourceStatus]
    coverage: list[Coverage]
    queues: list[QueueStatus]
    captures: CaptureBacklog


def current_status() -> Status:
    status: Status | None = cache.get("status")
    if status is None:
        now = timezone.now()
        status = Status(now, _sources(now), _coverage(now), _queues(now), capture_backlog())
        if sum(cohort.listed for cohort in status.coverage) > _WORTH_KEEPING:
            cache.set("status", status, _KEPT_SECONDS)
    return status


def _sources(now: datetime) -> list[SourceStatus]:
    rows = Source.objects.defer("checkpoint").in_bulk(_SOURCES)
    found = []
    for name, (title, lasts) in _SOURCES.items():
        row = rows.get(name) or Source(name=name)
        if row.confirmed_at:
            state = "current" if now - row.confirmed_at <= lasts else "stale"
        else:
            state = "off" if name == "registry" and not settings.REGISTRY_SYNC else "never read"
        found.append(SourceStatus(name, title, state, row.confirmed_at, row.problem))
    return found


def _coverage(now: datetime) -> list[Coverage]:
    recently = Count("pk", filter=Q(checked_at__gt=now - _LAST_DAY))
    counted = (
        Component.objects.filter(listed=True).values_list("cohort").annotate(Count("pk"), recently=recently)
    )
    counts = {cohort: (listed, checked) for cohort, listed, checked in counted}
    return [Coverage(cohort, str(title), *counts.get(cohort, (0, 0))) for cohort, title in Cohort.choices]


def _queues(now: datetime) -> list[QueueStatus]:
    due = Q(due_at__lte=now)
    counted = Job.objects.values("queue").annotate(
        due=Count("pk", filter=due),
        running=Count("pk", filter=~Q(lease="") & Q(due_at__gt=now)),
        failing=Count("pk", filter=~Q(error="") & Q(lease="")),
        oldest_due_at=Min("due_at", filter=due),
        last_finished_at=Max("finished_at"),
    )
    counts: dict[object, dict[str, Any]] = {row.pop("queue"): row for row in map(dict, counted)}
    return [QueueStatus(name, **counts.get(name, {})) for name in Queue.values]
