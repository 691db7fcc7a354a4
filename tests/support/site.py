"""Rows for tests of the site, made the way that the product makes them."""

from django.utils.text import slugify

from index_site.assessments.assess import assess
from index_site.assessments.ranks import rank_board
from index_site.catalogue.models import Cohort, Component, Link, Provider, Server
from index_site.evidence.store import store
from index_site.work.models import Queue
from index_site.work.runs import Run, claim
from scoring.evidence.package import Release
from scoring.methods import METHODS
from tests.support import dossiers


def make_server(name="Notes", *, publisher="Notes Ltd", **fields):
    provider, _ = Provider.objects.get_or_create(slug=slugify(publisher), defaults={"name": publisher})
    fields.setdefault("slug", slugify(name))
    return Server.objects.create(name=name, provider=provider, **fields)


def make_component(identifier=dossiers.URL, *, server=None, attributed=True, **fields):
    """An endpoint for a URL and a package for a purl, under `server` or a new one named after it."""
    ecosystem = identifier[4:].partition("/")[0] if identifier.startswith("pkg:") else ""
    fields.setdefault("cohort", Cohort.PACKAGES if ecosystem else Cohort.HOSTED)
    server = server or make_server(
        identifier.partition("/")[2].strip("/").replace("/", " ").replace(".", " ")
    )
    component = Component.objects.create(identifier=identifier, ecosystem=ecosystem, server=server, **fields)
    Link.objects.create(server=server, component=component, attributed=attributed)
    return component


def stored(dossier, *, identifier=None, server=None, at=dossiers.NOW, **fields):
    """A component that holds this dossier (see `dossiers`), assessed by every method."""
    release = dossier.found(Release)
    if release and dossier.ecosystem:
        fields.setdefault("version", release.version)
    component = make_component(
        identifier or dossier.identifier, server=server, cohort=dossier.cohort, **fields
    )
    store(component, dossier.evidence)
    assess(component, at)
    return component


def rank_all():
    for method in METHODS:
        for cohort in Cohort.values:
            rank_board(method, cohort)


def run_due_jobs(*queues):
    """Run jobs in this thread until none is due, and return their kinds. A job that fails fails the test."""
    ran = []
    while jobs := [job for queue in queues or Queue.values for job in claim(queue, "test")]:
        for job in jobs:
            run = Run(job)
            run.kind.function(run)
            if not run.finished:
                with run.finishing():
                    pass
            ran.append(job.kind)
        assert len(ran) < 5000, "jobs keep scheduling each other"
    return ran
