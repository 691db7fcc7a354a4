from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from index_site.scans.budget import capture_backlog, count_install, used_today
from index_site.work.models import Priority, Queue
from index_site.work.runs import claim
from index_site.work.schedule import schedule
from scanner.starter import starter_entries
from scoring.evidence.dossier import Cohort, Dossier
from scoring.evidence.package import Release
from scoring.evidence.record import Observer
from tests.support import dossiers
from tests.support.site import run_due_jobs, stored

pytestmark = pytest.mark.django_db


def start_all():
    started = []
    while jobs := claim(Queue.SANDBOX, "test"):
        count_install()
        started += [job.key for job in jobs]
    return started


def test_captures_go_by_priority_until_the_days_budget_is_used(settings):
    settings.CAPTURES_PER_DAY = 3
    for priority in reversed(Priority):
        schedule(
            "capture_previous" if priority is Priority.BACKGROUND else "capture",
            priority.name,
            priority=priority,
        )
    assert start_all() == ["CLAIMED", "REQUESTED", "CHANGED"]
    backlog = capture_backlog()
    assert (backlog.total, backlog.waiting[Priority.ROUTINE], backlog.used_today) == (2, 1, 3)
    assert backlog.days_to_clear == 1
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert used_today() == 0
        assert claim(Queue.SANDBOX, "test")


def test_the_last_tenth_is_kept_for_maintainers(settings):
    settings.CAPTURES_PER_DAY = 10
    for key in range(12):
        schedule("capture", key)
    assert len(start_all()) == 9
    schedule("capture", "asked", priority=Priority.REQUESTED)
    assert start_all() == ["asked"]


def test_no_budget_means_no_captures_and_no_estimate(settings):
    settings.CAPTURES_PER_DAY = 0
    schedule("capture", 1, priority=Priority.CLAIMED)
    assert (start_all(), capture_backlog().days_to_clear) == ([], None)


def test_what_is_not_installed_costs_nothing():
    release = Release("npm", "relay", "1.0.0")
    record = Observer("pkg:npm/relay@1.0.0", dossiers.NOW).present(release)
    component = stored(Dossier("pkg:npm/relay", Cohort.BRIDGES, (record,)))
    schedule("capture", component.pk)
    assert (run_due_jobs(Queue.SANDBOX), used_today()) == (["capture"], 0)


def test_the_starter_catalogue_and_its_previous_releases_fit_in_a_day(settings):
    assert 2 * sum(bool(entry.package) for entry in starter_entries()) < 0.9 * settings.CAPTURES_PER_DAY
