"""The daily sync. It has a row only where INDEX_REGISTRY_SYNC is on."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from index_site.registry.sync import enrol_listed, sync
from index_site.work.kinds import job_kind
from index_site.work.models import Queue
from index_site.work.runs import Run
from scanner.registry.client import RegistryError

_RETRY_AFTER_FAILURE = timedelta(hours=2)


@job_kind(
    "sync_registry",
    Queue.UPKEEP,
    every=timedelta(days=1),
    singleton=settings.REGISTRY_SYNC,
    longest=timedelta(hours=12),
)
def sync_registry(run: Run) -> None:
    if not settings.REGISTRY_SYNC:
        with run.finishing(repeat=False):
            return
    again_at = None
    try:
        lines = list(sync(run).lines())
    except RegistryError as error:
        lines, again_at = [str(error)], timezone.now() + _RETRY_AFTER_FAILURE
    enrol_listed()
    with run.finishing(again_at=again_at):
        for line in lines:
            run.say(line)
