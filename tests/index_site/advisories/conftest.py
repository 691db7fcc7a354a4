"""An index whose hourly job reads a stand-in for OSV, in any of the three ways."""

import json
import os
from datetime import timedelta

import pytest
from django.utils import timezone

from index_site.assessments.models import Standing
from index_site.catalogue.models import Component
from index_site.evidence.dossiers import load_dossier
from index_site.evidence.models import Source
from index_site.scans.recording import record_about_release, record_release
from index_site.work.models import Job
from index_site.work.runs import Run, claim
from index_site.work.schedule import schedule
from scanner.packages.identity import PackageRef, ReleaseReading
from scoring.evidence.package import Dependency, Tree
from scoring.evidence.supply_chain import Advisories
from tests.support import dossiers
from tests.support.loopback import Response, serve
from tests.support.osv_stand_in import OsvStandIn, advisory
from tests.support.site import make_component


class Index:
    def __init__(self, folder, monkeypatch, clock):
        self.osv, self.folder, self.monkeypatch, self.clock = OsvStandIn(), folder, monkeypatch, clock
        self.is_down = False
        folder.mkdir()
        self.publish(advisory("GHSA-else-0000", "unrelated", introduced="0"))

    def __call__(self, request):
        return Response(status=403) if self.is_down else self.osv(request)

    def use(self, mode):
        self.mode = mode
        self.monkeypatch.setenv("INDEX_OSV_MODE", "auto" if mode == "local" else mode)
        self.monkeypatch.setenv("INDEX_OSV_PATH", str(self.folder) if mode == "local" else "")
        return self

    def publish(self, *documents):
        self.clock.shift(timedelta(seconds=1))
        for document in documents:
            document = document | {"modified": timezone.now().isoformat()}
            self.osv.put(document)
            (self.folder / f"{document['id']}.json").write_text(json.dumps(document))
        self.date_files()

    def remove(self, name):
        del self.osv.documents[name]
        (self.folder / f"{name}.json").unlink()

    def date_files(self, **age):
        moment = (timezone.now() - timedelta(**age)).timestamp()
        for file in self.folder.iterdir():
            os.utime(file, (moment, moment))

    def later(self, **span):
        self.clock.shift(timedelta(**span))
        self.date_files()

    def hourly(self):
        schedule("advisories")
        self.run("advisories")
        return Source.objects.get(name="osv")

    def run(self, kind):
        Job.objects.exclude(kind=kind).delete()
        Job.objects.exclude(lease="").update(lease="", due_at=timezone.now())
        for queue in set(Job.objects.values_list("queue", flat=True)):
            for job in claim(queue, "test", 100):
                run = Run(job)
                run.kind.function(run)

    def package(self, name, version="1.0.0", needs=(), *, ecosystem="npm", published=None):
        """`needs` has "name@version" or "parent>name@version"; None leaves the tree unresolved."""
        ref, now = PackageRef(ecosystem, name, version), timezone.now()
        component = Component.objects.filter(identifier=ref.identifier).first()
        component = component or make_component(ref.identifier)
        release = dossiers.release(version, name=name, ecosystem=ecosystem)
        record = dossiers.seen(release, subject=ref.purl, at=now)
        record_release(component, ReleaseReading(record, published=published or {}), [], now)
        component.refresh_from_db()
        if needs is not None:
            self.resolve(component, *needs)
        return component

    def resolve(self, component, *needs):
        chains, now = [need.split(">") for need in needs], timezone.now()
        tree = Tree(tuple(Dependency(*last.split("@"), tuple(path)) for *path, last in chains))
        record = dossiers.seen(tree, subject=f"{component.identifier}@{component.version}", at=now)
        record_about_release(component, component.version, [record], now)

    def record(self, component):
        return load_dossier(component).dossier.record(Advisories)

    def affecting(self, component):
        return [match.id for match in self.record(component).found.matches if match.affected]

    def response_check(self, component):
        standing = Standing.objects.get(component=component, track="posture")
        return dossiers.check_of(standing.assessment.scorecard, "MCP-MNT-002")


@pytest.fixture
def index(db, tmp_path, monkeypatch, time_machine, settings):
    time_machine.move_to(dossiers.NOW)
    settings.DATA_DIR = tmp_path
    index = Index(tmp_path / "osv", monkeypatch, time_machine)
    with serve(index) as index.site:
        for name, value in (
            index.osv.environment(index.site) | {"INDEX_EGRESS_ALLOW": index.site.pair}
        ).items():
            monkeypatch.setenv(name, value)
        yield index.use("bulk")


@pytest.fixture(params=["bulk", "api", "local"])
def any_index(request, index):
    return index.use(request.param)
