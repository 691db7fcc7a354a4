"""One deployment for the fault tests to share, with its upstreams on loopback."""

import asyncio
import zlib
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pytest

from scoring.evidence.endpoint import Probe
from scoring.evidence.package import Release
from tests.support.deployment import deployed
from tests.support.fleet import StandIn, tool
from tests.support.loopback import environment_for, serve
from tests.support.osv_stand_in import OsvStandIn, advisory
from tests.support.package_registry import package_registry, python_server
from tests.support.running import write_catalogue

_RECORDED_TWICE = """
    SELECT what, component_id FROM (
        SELECT check_id AS what, component_id, content_digest = lag(content_digest)
            OVER (PARTITION BY component_id, check_id, how, key ORDER BY id) AS again
        FROM evidence_evidence WHERE check_id LIKE 'mcp.%'
        UNION ALL
        SELECT track, component_id, result_id = lag(result_id)
            OVER (PARTITION BY component_id, track ORDER BY id)
        FROM assessments_assessment
    ) AS history WHERE again"""
_UNSETTLED = """
    SELECT kind, key, error FROM work_job
    WHERE queue <> 'sandbox' AND (lease <> '' OR due_at < now() + interval '20 seconds') AND key <> ''
    UNION ALL SELECT 'unranked', track, '' FROM assessments_standing WHERE rankable AND rank IS NULL"""


@dataclass
class Endpoint(StandIn):
    """While `held`, requests wait, so that a fault can strike in the middle of a job."""

    slug: str = ""
    component_id: int = 0
    held: bool = False
    waiting: int = 0
    changes: int = 0

    async def __call__(self, request):
        self.waiting += self.held
        while self.held:
            await asyncio.sleep(0.02)
        return await super().__call__(request)

    @property
    def looks(self):
        return self.methods.count("tools/list")


class Scene:
    def __init__(self, index, endpoints, registry, osv):
        self.index, self.endpoints, self.registry, self.osv = index, endpoints, registry, osv
        self.query, self.wait_for = index.query, index.wait_for
        self.running = {}
        for endpoint in endpoints:
            endpoint.component_id = self.component_id(endpoint.url)

    def component_id(self, identifier):
        return self.query("SELECT id FROM catalogue_component WHERE identifier = %s", identifier)[0][0]

    def start(self, *services):
        self.running |= {service: self.index.start(service) for service in services}

    def make_due(self, kind, *keys):
        due = "UPDATE work_job SET due_at = now() WHERE kind = %s AND key = ANY(%s) AND lease = ''"
        self.query(due, kind, [str(key) for key in keys or [""]])

    def probe(self, *endpoints):
        self.make_due("probe", *(endpoint.component_id for endpoint in endpoints or self.endpoints))

    def job(self, column, kind, key=""):
        rows = self.query(f"SELECT {column} FROM work_job WHERE kind = %s AND key = %s", kind, str(key))
        return rows[0][0] if rows else None

    def change(self, *endpoints):
        """Each gains a tool, and its daily probe falls due."""
        for endpoint in endpoints or self.endpoints:
            endpoint.changes += 1
            endpoint.tools.append(tool(f"get_item_{endpoint.changes}"))
        self.probe(*endpoints)

    @contextmanager
    def in_mid_job(self, *endpoints):
        endpoints = endpoints or self.endpoints
        for endpoint in endpoints:
            endpoint.held, endpoint.waiting = True, 0
        try:
            self.change(*endpoints)
            self.wait_for(lambda: all(endpoint.waiting for endpoint in endpoints), "probes to start")
            yield
        finally:
            for endpoint in endpoints:
                endpoint.held = False

    def settle(self):
        self.wait_for(lambda: not self.query(_UNSETTLED), "the work to end")

    def is_stored(self, text):
        return any(
            text.encode() in zlib.decompress(data) for (data,) in self.query("SELECT data FROM evidence_blob")
        )

    def assert_all_is_recorded_once(self):
        self.settle()
        changes = dict(self.query("SELECT component_id, COUNT(*) FROM evidence_change GROUP BY 1"))
        for endpoint in self.endpoints:
            self.index.wait_for_page(f"/servers/{endpoint.slug}/", endpoint.tools[-1]["name"])
            assert changes.get(endpoint.component_id, 0) == endpoint.changes
        assert self.query(_RECORDED_TWICE) == []
        self.assert_nobody_is_marked_down()

    def assert_nobody_is_marked_down(self):
        assert self.query("SELECT * FROM evidence_vitals WHERE streak > 0 OR days LIKE '%d%'") == []
        unreachable = "SELECT subject FROM evidence_evidence WHERE state = 'absent' AND check_id = ANY(%s)"
        assert self.query(unreachable, [Probe.check_id(), Release.check_id()]) == []


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    endpoints = [Endpoint([tool("get_note")], slug=f"notes{number}") for number in range(3)]
    advisories = OsvStandIn([advisory("GHSA-test-0001", "unrelated", ecosystem="PyPI", introduced="0")])
    with ExitStack() as running:
        for number, endpoint in enumerate(endpoints, 2):  # an operator each
            endpoint.site = running.enter_context(serve(endpoint, tls=True, host=f"127.0.0.{number}"))
        registry, osv = running.enter_context(package_registry()), running.enter_context(serve(advisories))
        registry.publish_pypi(
            "clock-mcp", "2.0.0", script=python_server([tool("get_time", "Ask private-0123.")])
        )
        settings = registry.environment | advisories.environment(osv)
        settings |= environment_for(folder, *endpoints, registry.site, osv)
        settings |= write_catalogue(
            folder, clock="pypi:clock-mcp", **{each.slug: each.url for each in endpoints}
        )
        settings |= {"INDEX_LEASE_SECONDS": "5", "INDEX_TICK_SECONDS": "1"}
        settings |= {"INDEX_OSV_MODE": "bulk", "INDEX_REGISTRY_URL": osv.url}
        scene = Scene(running.enter_context(deployed(folder, **settings)), endpoints, registry, osv)
        scene.start("web", "network", "upkeep", "packages", "beat")
        scene.wait_for(lambda: scene.job("finished_at", "advisories"), "the first advisories")
        scene.assert_all_is_recorded_once()
        yield scene
