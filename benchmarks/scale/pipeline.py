"""The daily pipeline (probe, discovery, store, four scores), run by the services of docker-compose.yml.

python -m benchmarks.scale.pipeline FOLDER [--size SIZE] [--endpoints 600]

It adds a loopback fleet to a copy of the population, and makes all of it due at once. It exits with 1 under
ten endpoints a second, at 500 MB in a worker, or if one host gets more than its rate.
"""

import argparse
import asyncio
import re
import sys
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.management import call_command
from django.db import transaction

from benchmarks.scale.database import SIZES, cluster_in, compose_command, name_of
from benchmarks.scale.operators import LARGE_HOST, MOST_OPERATORS, fleet_egress, host_of, operators, url_of
from benchmarks.scale.population import build, processes
from benchmarks.scale.serving import cpu_seconds, family_of, load_average, peak_mib, running
from scanner.egress import pace_of
from scanner.probe import probe_endpoint
from tests.support import services

_LEAST_A_SECOND, _MOST_MIB = 10, 500e6 / 2**20
_LARGE_HOST_ENDPOINTS = 1258
_AT_ONCE = 24  # enough to keep the baseline's one process busy
_DATABASE = "pipeline"
_GIVE_UP_SECONDS = 1800
_ENROL_THE_POPULATION = """
    INSERT INTO work_job (kind, key, queue, lane, priority, lease, worker, attempts, progress, error)
    SELECT CASE ecosystem WHEN '' THEN 'probe' ELSE 'release' END, id, 'network', '', 3, '', '', 0, '', ''
    FROM catalogue_component WHERE listed ON CONFLICT DO NOTHING"""


def add_endpoints(urls):
    """Returns the keys of their jobs, which are not yet due."""
    from index_site.scans.enrolment import enrol_components
    from index_site.work.models import Job
    from tests.support.site import make_component

    with transaction.atomic():
        components = [make_component(url) for url in urls]
        enrol_components(components)
        keys = [str(component.pk) for component in components]
        Job.objects.filter(kind="probe", key__in=keys).update(due_at=None)
    return keys


def probe_only(urls):
    """The baseline: the same probes and discovery, in one process, with nothing stored or scored."""

    async def probe_all(urls):
        room = asyncio.Semaphore(_AT_ONCE)

        async def probe(url):
            async with room:
                return (await probe_endpoint(fleet_egress(), url, datetime.now(UTC)))[0].details.outcome

        return await asyncio.gather(*map(probe, urls))

    asyncio.run(probe_all(urls[:1]))
    started, cpu = time.monotonic(), time.process_time()
    if (outcomes := set(asyncio.run(probe_all(urls)))) - {"listed", "partial"}:
        raise AssertionError(outcomes)
    return time.monotonic() - started, time.process_time() - cpu


class Rounds:
    """Makes jobs due, and watches the workers get through them."""

    def __init__(self, cluster, database, workers, keys):
        self.cluster, self.database, self.workers, self.keys = cluster, database, workers, keys
        self.rates = []

    def value(self, sql, *parameters):
        return self.database.execute(sql, parameters or None).fetchone()[0]

    def set_due(self, keys, when):
        # One may be running just now, at its own moment of the day.
        for column, held in (("due_at", "lease = ''"), ("again_at", "lease <> ''")):
            due = f"UPDATE work_job SET {column} = {when} WHERE kind = 'probe' AND key = ANY(%s) AND {held}"
            self.database.execute(due, [keys])

    def finished(self, keys, since):
        done = (
            "SELECT COUNT(*) FROM work_job WHERE kind = 'probe' AND key = ANY(%s) "
            "AND started_at > %s AND finished_at > started_at"
        )
        return self.value(done, keys, since)

    def run(self, name, keys=None):
        """Every one of `keys` must end with its tools confirmed and four scores."""
        keys, since = keys or self.keys, self.value("SELECT now()")
        held, before = self._history(), self._cpu()
        self.set_due(keys, "now()")
        started = time.monotonic()
        while self.finished(keys, since) < len(keys):
            if time.monotonic() - started > _GIVE_UP_SECONDS:
                raise AssertionError("The workers did not finish.")
            time.sleep(0.5)
        self.rates.append(len(keys) / (time.monotonic() - started))
        workers, database = (1000 * (b - a) / len(keys) for a, b in zip(before, self._cpu(), strict=True))
        self._check(keys, since)
        print(
            f"{name}: {self.rates[-1]:.1f} a second; CPU ms each: workers {workers:.0f}, PostgreSQL "
            f"{database:.0f}; {self._history() - held:,} rows of history; {self._resident()} MiB; "
            + load_average(),
            flush=True,
        )
        return since

    def turn_the_day(self):
        ids = [int(key) for key in self.keys]
        for table, day in (("evidence_vitals", "last_day"), ("evidence_baseline", "observed_on")):
            self.database.execute(f"UPDATE {table} SET {day} = {day} - 1 WHERE component_id = ANY(%s)", [ids])

    def _check(self, keys, since):
        ids = [int(key) for key in keys]
        confirmed = "WHERE component_id = ANY(%s) AND confirmed_at > %s"
        scores = self.value(f"SELECT COUNT(*) FROM assessments_standing {confirmed}", ids, since)
        lists = self.value(
            "SELECT COUNT(*) FROM evidence_currentevidence JOIN (SELECT id FROM evidence_evidence "
            "WHERE component_id = ANY(%s) AND check_id = 'mcp.definitions' AND state = 'present') AS listed "
            f"ON listed.id = evidence_id {confirmed}",
            *(ids, ids, since),
        )
        if (lists, scores) != (len(ids), 4 * len(ids)):
            raise AssertionError(f"{len(ids)} endpoints gave {lists} tool lists and {scores} scores.")

    def _history(self):
        last_ids = (
            f"SELECT MAX(id) FROM {table}" for table in ("evidence_evidence", "assessments_assessment")
        )
        return sum(map(self.value, last_ids))

    def _cpu(self):
        return sum(cpu_seconds(worker.pid) for worker in self.workers), cpu_seconds(self.cluster.pid)

    def _resident(self):
        """Of each process of the network service."""
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in family_of(self.workers[0].pid))
        return " + ".join(str(int(re.search(r"VmRSS:\s+(\d+)", status)[1]) // 1024) for status in statuses)


def beside_a_large_host(rounds, fleet, large):
    """Its endpoints are due before all the others. Says whether it was held to its rate."""
    rounds.set_due(large, "now() - interval '1 hour'")
    since = rounds.run(f"Beside a host with {len(large):,} endpoints")
    done, times = rounds.finished(large, since), fleet.prepare([])
    rounds.set_due(large, "NULL")
    pace, seconds = pace_of("domain:"), times[-1] - times[0]
    allowed = pace.burst + pace.per_second * seconds
    print(f"  That host: {done} probes, {len(times)} requests in {seconds:.0f} s, of {allowed:.0f} allowed")
    return done > 0 and len(times) <= allowed + pace.per_second


def beside_hanging_hosts(rounds, hanging):
    rounds.set_due(hanging, "now() - interval '1 hour'")
    rounds.run(f"Behind {len(hanging)} hosts that hang", rounds.keys[len(hanging) :])


def measure(cluster, size, count, folder):
    cluster.create(_DATABASE, name_of(size))
    with ExitStack() as stack:
        enter = stack.enter_context
        redis, fleet, database = (
            enter(services.redis()),
            enter(operators(folder)),
            enter(cluster.connect(_DATABASE)),
        )
        settings = {"REDIS_URL": redis.url, "INDEX_TICK_SECONDS": "1", "INDEX_RANK_DELAY_SECONDS": "30"}
        environment = cluster.environment(_DATABASE, **settings, **fleet.environment)
        hosts = (
            [host_of(number) for number in range(count)],
            [host_of(number, hangs=True) for number in range(count // 10)],
            [LARGE_HOST] * _LARGE_HOST_ENDPOINTS,
        )
        fleet.prepare(hosts[0] + hosts[1])
        urls = [[url_of(host, fleet.port, number) for number, host in enumerate(group)] for group in hosts]
        with processes(environment) as pool:
            pool.submit(call_command, "migrate", verbosity=0).result()
            # The rest of the index stays in the queue, due on a later day.
            pool.submit(_enrol_upkeep).result()
            database.execute(_ENROL_THE_POPULATION)
            database.execute(
                "UPDATE work_job SET due_at = now() + interval '2 days' + random() * interval '1 day'"
            )
            keys, hanging, large = pool.map(add_endpoints, urls)
            database.execute("ANALYZE work_job")
            seconds, cpu = pool.submit(probe_only, urls[0]).result()
        print(f"{size:,} servers, and a fleet of {count:,}")
        print(
            f"Probes alone: {count / seconds:.1f} a second; CPU ms each: {1000 * cpu / count:.0f}", flush=True
        )

        network = compose_command("celery, -A, index_site, worker")
        commands = (
            [word.replace("index_site", "benchmarks.scale.fleet_worker") for word in network],
            [word.replace("network", "upkeep") for word in network],
            compose_command("celery, -A, index_site, beat"),
        )
        workers = [enter(running(command, environment, folder)) for command in commands]
        rounds = Rounds(cluster, database, workers, keys)
        services.wait_until(lambda: (folder / "output").read_text().count("[queues]") == 2, "the workers")
        rounds.run("The first day")
        rounds.turn_the_day()
        rounds.run("The second day, unchanged")
        rounds.run("With nothing at all to add")
        is_paced = beside_a_large_host(rounds, fleet, large)
        beside_hanging_hosts(rounds, hanging)
        peak, output = max(peak_mib(worker.pid) for worker in workers), (folder / "output").read_text()
        print(
            f"Largest process: {peak:.0f} MiB. Jobs run again: {output.count('will run again')}", flush=True
        )
    return is_paced and min(rounds.rates) >= _LEAST_A_SECOND and peak < _MOST_MIB


def _enrol_upkeep():
    from index_site.work.schedule import enrol_singletons

    enrol_singletons()


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, choices=SIZES, help="default: both")
    parser.add_argument("--endpoints", type=int, default=600)
    arguments = parser.parse_args()
    if not 10 <= arguments.endpoints <= MOST_OPERATORS:
        parser.error(f"--endpoints must be from 10 to {MOST_OPERATORS}.")
    passed = True
    with cluster_in(arguments.folder) as cluster:
        for size in [arguments.size] if arguments.size else SIZES:
            if not cluster.has(name_of(size)):
                build(cluster)
            with TemporaryDirectory() as folder:
                passed &= measure(cluster, size, arguments.endpoints, Path(folder))
            cluster.drop(_DATABASE)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
