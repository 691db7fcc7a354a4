from datetime import timedelta

from django.utils import timezone

from index_site.syndication.exporting import export_dataset, export_is_due
from index_site.syndication.exports import prune
from index_site.work.kinds import job_kind
from index_site.work.models import Queue
from index_site.work.runs import Run


@job_kind("export", Queue.UPKEEP, every=timedelta(minutes=10), singleton=True, longest=timedelta(hours=2))
def export(run: Run) -> None:
    """Looks often, and exports seldom: see `export_is_due`."""
    prune(timezone.now())
    if export_is_due():
        export_dataset(run.report)
