"""A new edition, applied by beat and the upkeep worker of docker-compose.yml while pages are served.

python -m benchmarks.scale.reassess FOLDER [--method METHOD] [--size SIZE]

It works on a copy of the population. The new edition is the current one under the next number, so every
component gets a new assessment. It exits with 1 when that takes over ten minutes.
"""

import argparse
import itertools
import re
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import semver
from django.db import connection

from benchmarks.scale.database import SIZES, cluster_in, compose_command, name_of
from benchmarks.scale.population import build, processes
from benchmarks.scale.serving import cpu_seconds, load_average, p95, peak_mib, running, web
from benchmarks.scale.visits import Visits
from scoring.editions import current_edition
from scoring.methods import METHODS
from tests.support import services
from tests.support.needs import ROOT

_MOST_SECONDS, _GIVE_UP_SECONDS = 600, 3600
_PAUSE_SECONDS = 0.2  # between two visits
_SCORED_ALONE = 500


def publish_next_edition(method, folder):
    """Writes a copy of the code with one more edition, and returns the edition's id."""
    for part in ("index_site", "scanner", "scoring", "templates", "static"):
        shutil.copytree(ROOT / part, folder / part)
    shutil.copy(ROOT / "pyproject.toml", folder)
    shutil.copy(ROOT / "manage.py", folder)
    old, editions = current_edition(method).text, folder / "scoring" / method / "editions"
    number = old.number + 1
    new = str(semver.Version.parse(old.id).bump_minor()) if method == "grade" else f"{old.date}.{number}"
    source = (editions / f"{old.number}.toml").read_text()
    source = re.sub(r"(?m)^id = .*", f'id = "{new}"', source, count=1)
    (editions / f"{number}.toml").write_text(
        re.sub(r"(?m)^number = .*", f"number = {number}", source, count=1)
    )
    return new


def scoring_alone(method):
    """The baseline: CPU-seconds a component for the method itself, with its evidence already in memory."""
    from index_site.catalogue.models import Component
    from index_site.evidence.dossiers import load_dossiers
    from scoring.methods import assess

    dossiers = load_dossiers(list(Component.objects.order_by("?")[:_SCORED_ALONE])).values()
    now, started = Component.objects.latest("created_at").created_at, time.process_time()
    for stored in dossiers:
        assess(stored.dossier, current_edition(method), now)
    return (time.process_time() - started) / len(dossiers)


def rank_largest_board(method):
    """Its rows, and the seconds when every rank moves and when none does."""
    from index_site.assessments.models import Standing
    from index_site.assessments.ranks import rank_board

    rows = Standing.objects.filter(track=method, listed=True, rankable=True)
    count, cohort = max((rows.filter(cohort=name).count(), name) for name in ("hosted", "packages"))
    rows.filter(cohort=cohort).update(rank=None)
    connection.cursor().execute("VACUUM ANALYZE assessments_standing")
    seconds = []
    for _ in range(2):
        started = time.monotonic()
        rank_board(method, cohort)
        seconds.append(time.monotonic() - started)
    return count, *seconds


def visit_until(finished, site, visits):
    """The milliseconds of each visit: the five kinds of page in turn, uncached."""
    times, deadline = [], time.monotonic() + _GIVE_UP_SECONDS
    for draw in itertools.cycle(visits.kinds().values()):
        if len(times) % 10 == 9 and finished(len(times)):
            break
        if time.monotonic() > deadline:
            raise AssertionError("The workers did not finish.")
        times.append(site.get(draw())[1])
        time.sleep(_PAUSE_SECONDS)
    return times


def apply_edition(cluster, environment, folder, method, edition, visits):
    upkeep = [word.replace("network", "upkeep") for word in compose_command("celery, -A, index_site, worker")]
    outdated = "SELECT 1 FROM assessments_standing WHERE track = %s AND edition <> %s LIMIT 1"
    waiting = "SELECT 1 FROM work_job WHERE kind IN ('review', 'new_edition') AND finished_at IS NULL LIMIT 1"
    with cluster.connect("scratch") as database, web(environment, folder) as site:

        def finished(_):
            return not (
                database.execute(waiting).fetchone()
                or database.execute(outdated, [method, edition]).fetchone()
            )

        # Other upkeep, such as the export, is not part of this.
        database.execute("UPDATE work_job SET due_at = now() + interval '1 day' WHERE kind <> 'review'")
        before = visit_until(lambda count: count > 60, site, visits)[10:]
        started, database_cpu = time.monotonic(), cpu_seconds(cluster.pid)
        with (
            running(upkeep, environment, folder) as worker,
            running(compose_command("celery, -A, index_site, beat"), environment, folder),
        ):
            meanwhile = visit_until(finished, site, visits)
            seconds, worker_cpu, peak = (
                time.monotonic() - started,
                cpu_seconds(worker.pid),
                peak_mib(worker.pid),
            )
        appended = "SELECT track, COUNT(*) FROM assessments_assessment WHERE cause = %s GROUP BY 1"
        counts = dict(database.execute(appended, ["method_changed"]).fetchall())
    if others := {track: count for track, count in counts.items() if track != method}:
        print(f"The population is out of date, so this also re-assessed {others}. Build it again.")
    count = counts[method]
    print(f"{method}: {count:,} new assessments in {seconds:.0f} s; {load_average()}")
    print(f"CPU-seconds: workers {worker_cpu:.0f}, PostgreSQL {cpu_seconds(cluster.pid) - database_cpu:.0f}")
    print(f"Largest worker process: {peak:.0f} MiB")
    print(
        f"Pages: p95 {p95(before):.0f} ms before, {p95(meanwhile):.0f} ms during ({len(meanwhile):,} visits)"
    )
    print(f"Deadlocks: {(folder / 'output').read_text().count('deadlock detected')}", flush=True)
    return count, seconds


def measure(cluster, size, method):
    cluster.create("scratch", name_of(size))
    with services.redis() as redis, TemporaryDirectory() as temporary:
        environment = cluster.environment("scratch", REDIS_URL=redis.url, INDEX_PAGE_CACHE_SECONDS="0")
        with processes(environment) as pool:
            alone = pool.submit(scoring_alone, method).result()
            rows, all_move, none_moves = pool.submit(rank_largest_board, method).result()
        print(
            f"{size:,} servers. Ranking {rows:,} rows: {all_move:.2f} s, or {none_moves:.2f} s if none moves"
        )
        edition = publish_next_edition(method, Path(temporary))
        count, seconds = apply_edition(
            cluster,
            environment | {"PYTHONPATH": temporary},
            Path(temporary),
            method,
            edition,
            Visits(cluster, size),
        )
    print(f"The method alone would take {alone * count:.0f} CPU-seconds", flush=True)
    cluster.drop("scratch")
    return seconds


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", choices=METHODS, default="posture")
    parser.add_argument("--size", type=int, choices=SIZES, help="default: both")
    arguments = parser.parse_args()
    with cluster_in(arguments.folder) as cluster:
        build(cluster)
        seconds = [
            measure(cluster, size, arguments.method) for size in SIZES if arguments.size in (None, size)
        ]
    sys.exit(0 if max(seconds) < _MOST_SECONDS else 1)


if __name__ == "__main__":
    main()
