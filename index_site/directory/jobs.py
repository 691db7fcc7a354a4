from datetime import timedelta

from index_site.directory.census import keep, take_census
from index_site.work.kinds import job_kind
from index_site.work.models import Queue
from index_site.work.runs import Run


@job_kind("census", Queue.UPKEEP, every=timedelta(hours=1), singleton=True)
def count_the_index(run: Run) -> None:
    census = take_census()
    with run.finishing():
        keep(census)
