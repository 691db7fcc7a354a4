"""A capture of harmless stand-in packages, one of which a made-up malware record names."""

import pytest

from index_site.cli.main import main
from index_site.evidence.dossiers import load_dossier
from index_site.work.schedule import schedule
from scanner.sandbox import sandbox_status
from scoring.evidence.package import Capture
from scoring.evidence.surface import PREVIOUS
from tests.support.needs import require
from tests.support.osv_stand_in import advisory
from tests.support.package_registry import node_server, package_registry, tool
from tests.support.site import make_component

pytestmark = [pytest.mark.sandbox, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def registry(index, monkeypatch):
    require(sandbox_status().available, "the sandbox")
    with package_registry() as registry:
        for name, value in registry.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("INDEX_EGRESS_ALLOW", f"{registry.site.pair},{index.site.pair}")
        registry.publish_npm("flagged", "1.0.0")
        registry.publish_npm("notes", "1.0.0", script=node_server([tool("a")]), dependencies={"flagged": "1"})
        index.publish(advisory("MAL-2026-1", "flagged", introduced="0"))
        yield registry


def captured(index, registry, *kinds, key=""):
    component = make_component("pkg:npm/notes")
    for kind in ("release", *kinds):
        schedule(kind, component.pk)
        index.run(kind)
    assert not [request for request in registry.site.requests if "flagged-1.0.0.tgz" in request.path]
    return load_dossier(component).dossier.record(Capture, key=key)


@pytest.mark.parametrize(("mode", "loaded"), [("bulk", True), ("api", True), ("local", False)])
def test_a_tree_with_known_malware_is_not_installed(index, registry, mode, loaded):
    index.use(mode)
    if loaded:
        index.hourly()
    assert captured(index, registry, "capture").reason.code == "malware"


def test_the_previous_release_s_own_tree_is_screened_too(index, registry):
    registry.publish_npm("notes", "1.1.0", script=node_server([tool("a")]))
    index.hourly()
    assert captured(index, registry, "capture_previous", key=PREVIOUS).reason.code == "malware"


def test_a_one_off_scan_uses_an_old_copy_and_says_how_old(index, registry, capsys):
    index.use("local").date_files(days=3)
    main(["scan", "npm:notes", "--json"])
    printed = capsys.readouterr()
    assert "MAL-2026-1" in printed.out and "date from 2026-12-22" in printed.err
