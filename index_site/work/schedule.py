"""Asking for work."""

import zlib
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from django.db import connection, transaction
from django.utils import timezone

from index_site.work.kinds import job_kinds
from index_site.work.models import Job, Priority


def schedule(
    kind: str,
    key: object = "",
    *,
    at: datetime | None = None,
    priority: Priority = Priority.ROUTINE,
    lane: str = "",
) -> Job:
    """Have a job run no later than `at`, or now. One that is running runs once more afterwards."""
    due = at or timezone.now()
    defaults = {"queue": job_kinds()[kind].queue, "lane": lane, "due_at": due, "priority": priority}
    job, created = Job.objects.get_or_create(kind=kind, key=str(key), defaults=defaults)
    # Inside a transaction even a job that is due is locked, or it might run before what it is for commits.
    if not created and (connection.in_atomic_block or _bring_forward(job, due, priority)):
        with transaction.atomic(savepoint=False):
            job = Job.objects.select_for_update().get(pk=job.pk)
            job.save(update_fields=_bring_forward(job, due, priority))
    return job


def _bring_forward(job: Job, due: datetime, priority: Priority) -> list[str]:
    """Returns the fields that this changed."""
    changes: dict[str, object] = {}
    if job.due_at is None or job.priority > priority:
        changes["priority"] = priority
    name, planned = ("again_at", job.again_at) if job.lease else ("due_at", job.due_at)
    if planned is None or planned > due:
        changes[name] = due
    for name, value in changes.items():
        setattr(job, name, value)
    return list(changes)


def enrol(
    kind: str, jobs: Iterable[tuple[object, str, datetime]], priority: Priority = Priority.ROUTINE
) -> None:
    """Create jobs from (key, lane, first due time), and wake idle ones. Pending ones are left alone."""
    queue = job_kinds()[kind].queue
    rows = [
        Job(kind=kind, key=str(key), queue=queue, lane=lane, due_at=due, priority=priority)
        for key, lane, due in jobs
    ]
    Job.objects.bulk_create(rows, ignore_conflicts=True, batch_size=500)
    idle = Job.objects.filter(kind=kind, due_at=None)
    for start in range(0, len(rows), 500):
        idle.filter(key__in=[row.key for row in rows[start : start + 500]]).update(due_at=timezone.now())


def enrol_singletons() -> None:
    for kind in job_kinds().values():
        if kind.singleton:
            enrol(kind.name, [("", "", timezone.now())])


def next_turn(key: object, every: timedelta, after: datetime) -> datetime:
    """Each key has a fixed moment within the period, which spreads a day's work over the day."""
    period = every.total_seconds()
    offset = zlib.crc32(str(key).encode()) % period
    turns = (after.timestamp() - offset) // period + 1
    return datetime.fromtimestamp(turns * period + offset, UTC)
