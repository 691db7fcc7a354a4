"""An image or a bundle that names our private registry as its home gets no request sent there."""

import pytest

from scanner import survey
from scanner.egress import Egress, EgressPolicy
from scanner.ownership import Result, check_proof
from scanner.packages.identity import parse_target
from scoring.evidence.package import Recipe, Release
from tests.support.dossiers import NOW
from tests.support.loopback import HOST, FakeResolver, client_context
from tests.support.package_registry import package_registry

TOKEN = "mcp-index-claim-0123456789abcdef"


@pytest.fixture
def private():
    with package_registry(tls=True, host="registry.test") as registry:
        yield registry


@pytest.fixture
def egress(private):
    environment = private.environment | {"INDEX_EGRESS": "packages", "INDEX_EGRESS_ALLOW": ""}
    policy = EgressPolicy.from_environment([], environment=environment)
    return Egress(policy, resolver=FakeResolver({"registry.test": [HOST]}), ssl_context=client_context())


@pytest.mark.parametrize("target", ["oci:{pair}/acme/server:2", "mcpb:https://{pair}/server.mcpb"])
@pytest.mark.parametrize("look", ["package", "repository", "survey", "inspect", "capture"])
async def test_no_look_at_an_image_or_a_bundle_reaches_it(private, egress, tmp_path, target, look):
    ref = parse_target(target.format(pair=private.site.pair))
    file = f"{private.site.url}/server.mcpb"
    release = Release(ref.ecosystem, ref.name, ref.version, "sha256:" + "0" * 64, file, previous_version="1")
    match look:
        case "survey":
            await survey.survey_release(egress, ref, NOW)
        case "inspect":
            await survey.inspect_release(egress, release, NOW, work_dir=tmp_path)
        case "capture":
            await survey.capture_previous(egress, release, Recipe(), NOW, work_dir=tmp_path)
        case proof:
            assert (await check_proof(egress, proof, ref.identifier, TOKEN, NOW)).result is Result.NOT_CHECKED
    assert (egress.resolver.asked, private.site.connections) == ([], 0)


@pytest.mark.parametrize("purl", ["pkg:npm/notes", "pkg:pypi/notes"])
async def test_its_own_packages_are_still_read_from_it(private, egress, purl):
    private.publish_npm("notes", "1.0.0", description=TOKEN)
    private.publish_pypi("notes", "1.0", summary=TOKEN)
    assert (await check_proof(egress, "package", purl, TOKEN, NOW)).result is Result.FOUND
