import asyncio
import threading
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db import connection, transaction
from django.utils import timezone

from index_site.catalogue.models import Provider
from index_site.work.kinds import JobKind, job_kinds
from index_site.work.models import Job, Priority, Queue
from index_site.work.runs import LEASE, Run, claim, release_leases
from index_site.work.schedule import enrol, next_turn, schedule
from index_site.work.worker import Worker
from tests.support.site import run_due_jobs

pytestmark = pytest.mark.django_db
DAY = timedelta(days=1)


@pytest.fixture
def declare(monkeypatch):
    def declare(function, every=None, may_start=None):
        kind = JobKind("test", function, Queue.NETWORK, every, False, timedelta(minutes=15), may_start)
        monkeypatch.setitem(job_kinds(), "test", kind)

    return declare


def store_one(run):
    with run.finishing():
        Provider.objects.create(slug=f"{run.key}-{Provider.objects.count()}", name=run.key)


def later(delta):
    return time_machine.travel(timezone.now() + delta)


def test_a_leased_job_is_not_claimed_twice(declare):
    declare(store_one)
    schedule("test", "a")
    assert [job.key for job in claim(Queue.NETWORK, "one")] == ["a"]
    assert claim(Queue.NETWORK, "two") == []


def test_a_run_that_lost_its_lease_records_nothing(declare):
    declare(store_one)
    schedule("test", "a")
    (slow,) = claim(Queue.NETWORK, "one")
    with later(LEASE * 2):
        (quick,) = claim(Queue.NETWORK, "two")
        Run(quick).execute()
        Run(slow).execute()
    assert Provider.objects.count() == 1
    assert Job.objects.get().due_at is None


def test_a_restart_takes_back_its_own_leases_at_once(declare):
    declare(store_one)
    schedule("test", "a")
    schedule("test", "b")
    claim(Queue.NETWORK, "ours")
    claim(Queue.NETWORK, "theirs")
    release_leases("ours")
    assert [job.key for job in claim(Queue.NETWORK, "ours", 5)] == ["a"]


def test_a_crash_rolls_back_and_backs_off(declare):
    def crash(run):
        with run.finishing():
            Provider.objects.create(slug="half", name="half")
            raise RuntimeError("boom")

    declare(crash)
    schedule("test", "a")
    Run(*claim(Queue.NETWORK, "one")).execute()
    assert not Provider.objects.exists()
    assert Job.objects.get().error == "RuntimeError: boom"
    assert claim(Queue.NETWORK, "one") == []
    with later(timedelta(minutes=1)):
        assert len(claim(Queue.NETWORK, "one")) == 1


def test_a_job_that_keeps_killing_its_worker_is_put_off_then_tried_again(declare):
    declare(store_one)
    schedule("test", "a")
    for _ in range(3):
        claim(Queue.NETWORK, "one")
        release_leases("one")
    Run(*claim(Queue.NETWORK, "one")).execute()
    assert not Provider.objects.exists()
    with later(DAY):
        Run(*claim(Queue.NETWORK, "one")).execute()
    assert Provider.objects.exists()


def test_asking_while_it_runs_runs_it_once_more(declare):
    declare(store_one)
    schedule("test", "a")
    (job,) = claim(Queue.NETWORK, "one")
    schedule("test", "a")
    schedule("test", "a")
    Run(job).execute()
    Run(*claim(Queue.NETWORK, "one")).execute()
    assert claim(Queue.NETWORK, "one") == []
    assert Provider.objects.count() == 2


def test_urgent_work_goes_first_and_then_returns_to_routine(declare):
    declare(store_one, every=DAY)
    schedule("test", "routine")
    schedule("test", "claimed", priority=Priority.CLAIMED)
    (job,) = claim(Queue.NETWORK, "one")
    Run(job).execute()
    job.refresh_from_db()
    assert (job.key, job.priority) == ("claimed", Priority.ROUTINE)
    assert timezone.now() < job.due_at <= timezone.now() + DAY


def test_one_busy_lane_does_not_hold_up_others(declare):
    declare(store_one)
    now = timezone.now()
    enrol(
        "test", [*((f"big{n}", "big.example", now - DAY) for n in range(50)), ("small", "small.example", now)]
    )
    assert Counter(job.lane for job in claim(Queue.NETWORK, "one", 10)) == {
        "big.example": 2,
        "small.example": 1,
    }


def test_a_kind_that_may_not_start_stays_due(declare):
    declare(store_one, may_start=lambda: False)
    schedule("test", "a")
    assert claim(Queue.NETWORK, "one") == []


def test_stopping_cancels_the_collector_and_hands_the_job_back(declare):
    stopping = threading.Event()

    async def collect():
        stopping.set()
        await asyncio.sleep(60)

    declare(lambda run: run.wait(collect()))
    schedule("test", "a")
    Run(*claim(Queue.NETWORK, "one"), stopping).execute()
    (job,) = claim(Queue.NETWORK, "two")
    assert (job.attempts, job.finished_at) == (1, None)


def test_daily_turns_are_spread_and_a_day_apart():
    start = datetime(2026, 12, 25, tzinfo=UTC)
    turns = [next_turn(key, DAY, start) for key in range(2400)]
    assert max(Counter(turn.hour for turn in turns).values()) < 150
    assert next_turn(0, DAY, turns[0]) == turns[0] + DAY


def someone_waits_for_our_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return cursor.fetchone() is not None


@pytest.mark.django_db(transaction=True)
def test_a_job_that_is_already_due_waits_for_the_data_that_it_is_asked_for(declare):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite has one writer at a time")
    seen = []
    declare(lambda run: seen.append(Provider.objects.count()))
    schedule("test", "a")

    def work():
        try:
            run_due_jobs(Queue.NETWORK)
        finally:
            connection.close()

    worker = threading.Thread(target=work)
    with transaction.atomic():
        Provider.objects.create(slug="new", name="New")
        schedule("test", "a")
        worker.start()
        while worker.is_alive() and not someone_waits_for_our_lock():
            worker.join(0.01)
    worker.join()
    assert seen == [1]


@pytest.mark.django_db(transaction=True)
def test_competing_workers_run_each_job_once(declare):
    ran = []
    declare(lambda run: ran.append(run.key))
    enrol("test", [(key, "", timezone.now()) for key in range(40)])
    workers = [Worker(Queue.NETWORK, name, threads=3) for name in "ab"]
    threads = [threading.Thread(target=worker.work, kwargs={"until_idle": True}) for worker in workers]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(map(int, ran)) == list(range(40))


@pytest.mark.django_db(transaction=True)
def test_many_jobs_wait_for_hosts_at_once_and_few_use_the_database(declare):
    jobs, storing, most_storing = 12, set(), []
    all_waiting = threading.Barrier(jobs, timeout=60)

    def job(run):
        run.wait(asyncio.to_thread(all_waiting.wait))
        storing.add(run.key)
        time.sleep(0.05)
        most_storing.append(len(storing))
        storing.remove(run.key)

    declare(job)
    enrol("test", [(key, "", timezone.now()) for key in range(jobs)])
    Worker(Queue.NETWORK, "one", threads=jobs).work(until_idle=True)
    assert len(most_storing) == jobs and max(most_storing) <= 4
