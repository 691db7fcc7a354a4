import base64
import json
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path

import pytest
from msgspec.structs import replace

from scanner.provenance import check as collector
from scanner.provenance import check_provenance
from scanner.provenance.statements import GITHUB_ACTIONS, SLSA_PREDICATES, Signer, judge
from scoring.evidence.package import Release
from scoring.evidence.record import State
from scoring.evidence.supply_chain import Repository
from tests.support.loopback import Response, egress_for, serve
from tests.support.needs import require

NOW = datetime(2026, 6, 1, tzinfo=UTC)
GENUINE = Path(__file__).with_name("attestations")
BUILT_IN = "https://github.com/trailofbits/pypi-attestations"
RENAMED = "https://github.com/pypi/pypi-attestations"
RELEASE = Release(
    "pypi",
    "pypi-attestations",
    "0.0.19",
    "sha256:9bb1add04b1b4e182be6b0b80931593f7a291eb49d69b4fd728a5d4cbcdc4bd3",
    "https://files.test/pypi_attestations-0.0.19.tar.gz",
    repository=f"git+{BUILT_IN}.git",
    provenance_advertised=True,
)
NPM = Release(
    "npm", "@acme/server", "1.0.0", "sha512:ab", repository="acme/server", provenance_advertised=True
)


@pytest.fixture
def verifying(monkeypatch, tmp_path):
    require(find_spec("sigstore"), "The provenance extra")
    monkeypatch.setenv("INDEX_SIGSTORE_DIR", str(tmp_path))


def pypi_document():
    return json.loads((GENUINE / "pypi-publish.json").read_text())


def only_attestation(document):
    return document["attestation_bundles"][0]["attestations"][0]


async def check(answer, release=RELEASE, **options):
    with serve({"/p": answer if isinstance(answer, Response) else Response(json=answer)}) as site:
        async with egress_for(site).client() as client:
            return await check_provenance(
                client, replace(release, provenance_url=f"{site.url}/p"), NOW, **options
            )


async def test_a_genuine_attestation_is_verified_offline(verifying):
    evidence = await check(pypi_document())
    found = evidence.found
    assert (found.verification, found.repository, found.matches_stated_repository) == (
        "verified",
        BUILT_IN,
        True,
    )
    assert "/.github/workflows/release.yml@" in found.workflow
    assert evidence.receipt.bound_to["digest"] == RELEASE.digest


@pytest.mark.parametrize(
    ("stated", "repository", "matches"),
    [
        (RENAMED, Repository(RENAMED, host_id="1"), False),
        (RENAMED, Repository(RENAMED, host_id="772247423"), True),
        (RENAMED, Repository(RENAMED, moved_to=BUILT_IN), True),
        ("", None, None),
    ],
)
async def test_the_signers_repository_is_compared_with_the_stated_one(verifying, stated, repository, matches):
    found = (await check(pypi_document(), replace(RELEASE, repository=stated), repository=repository)).found
    assert (found.verification, found.matches_stated_repository) == ("verified", matches)


async def test_a_rename_that_we_could_not_look_up_accuses_nobody(verifying):
    found = (await check(pypi_document(), replace(RELEASE, repository=RENAMED), repository=None)).found
    assert (found.verification, found.matches_stated_repository) == ("not_attempted", None)
    assert found.repository == BUILT_IN


@pytest.mark.parametrize(
    "change", [{"digest": "sha256:" + "0" * 64}, {"version": "0.0.20"}, {"name": "other"}]
)
async def test_an_attestation_of_something_else_is_invalid(verifying, change):
    assert (await check(pypi_document(), replace(RELEASE, **change))).found.verification == "invalid"


async def test_an_altered_statement_is_invalid(verifying):
    document = pypi_document()
    envelope = only_attestation(document)["envelope"]
    envelope["statement"] = base64.b64encode(base64.b64decode(envelope["statement"]) + b" ").decode()
    assert (await check(document)).found.verification == "invalid"


@pytest.mark.parametrize(
    "change",
    [
        {"kindVersion": {"kind": "intoto", "version": "0.0.2"}},
        {"logId": {"keyId": base64.b64encode(bytes(32)).decode()}},
        {"inclusionProof": None},
    ],
)
async def test_an_older_format_or_an_unknown_key_is_unsupported(verifying, change):
    document = pypi_document()
    only_attestation(document)["verification_material"]["transparency_entries"][0].update(change)
    assert (await check(document)).found.verification == "unsupported"


@pytest.mark.parametrize("release", [RELEASE, NPM])
@pytest.mark.parametrize(
    "body",
    ["<html>", "[]", json.dumps({"attestations": [{"predicateType": SLSA_PREDICATES[0], "bundle": {}}]})],
)
async def test_what_cannot_be_read_is_unsupported(verifying, release, body):
    assert (await check(Response(body), release)).found.verification == "unsupported"


async def test_a_genuine_bundle_in_npms_form_cannot_be_borrowed_by_another_package(verifying):
    from pypi_attestations import Attestation

    bundle = Attestation.model_validate_json((GENUINE / "pypi-slsa.json").read_bytes()).to_bundle()
    document = {
        "attestations": [{"predicateType": SLSA_PREDICATES[0], "bundle": json.loads(bundle.to_json())}]
    }
    found = (await check(document, replace(NPM, digest=RELEASE.digest))).found
    assert (found.verification, "another package" in found.explanation) == ("invalid", True)


@pytest.mark.parametrize(
    ("issuer", "digest", "predicate", "verification"),
    [
        (GITHUB_ACTIONS, {"sha512": "ab"}, SLSA_PREDICATES[0], "verified"),
        (GITHUB_ACTIONS, {"sha512": "cd"}, SLSA_PREDICATES[1], "invalid"),
        (GITHUB_ACTIONS, {"sha256": "ab"}, SLSA_PREDICATES[0], "unsupported"),
        (GITHUB_ACTIONS, {"sha512": "ab"}, "https://spdx.dev/Document", "unsupported"),
        ("https://issuer.test", {"sha512": "ab"}, SLSA_PREDICATES[0], "unsupported"),
    ],
)
def test_npm_statements(issuer, digest, predicate, verification):
    statement = {
        "subject": [{"name": "pkg:npm/%40acme/server@1.0.0", "digest": digest}],
        "predicateType": predicate,
    }
    result = judge(
        json.dumps(statement).encode(), Signer(issuer, "https://github.com/acme/server"), NPM, None
    )
    assert result.verification == verification
    assert bool(result.matches_stated_repository) is (verification == "verified")


async def test_a_failed_fetch_leaves_it_advertised(verifying):
    evidence = await check(Response(status=403))
    assert (evidence.found.verification, evidence.receipt) == ("not_attempted", None)


async def test_a_damaged_trust_root_accuses_nobody(verifying, tmp_path):
    (tmp_path / "trusted_root.json").write_text("{")
    assert (await check(pypi_document())).found.verification == "not_attempted"


async def test_without_the_extra_it_is_not_attempted(monkeypatch):
    monkeypatch.setattr(collector, "find_spec", lambda name: None)
    assert (await check(pypi_document())).found.verification == "not_attempted"


@pytest.mark.parametrize(
    ("change", "state", "code"),
    [
        ({"provenance_advertised": False}, State.ABSENT, "no_provenance"),
        ({"provenance_advertised": False, "from_mirror": True}, State.COULD_NOT_CHECK, "mirror"),
        ({"provenance_advertised": None, "from_mirror": True}, State.COULD_NOT_CHECK, "mirror"),
        ({"provenance_advertised": None, "ecosystem": "nuget"}, State.COULD_NOT_CHECK, "unsupported"),
    ],
)
async def test_only_the_registry_itself_can_say_that_there_is_none(change, state, code):
    evidence = await check({}, replace(RELEASE, **change))
    assert (evidence.state, evidence.reason.code) == (state, code)
