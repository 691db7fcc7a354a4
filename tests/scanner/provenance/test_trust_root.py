from datetime import UTC, datetime, timedelta
from importlib.util import find_spec

import pytest

from scanner.provenance import refresh_trust_root
from scanner.provenance.trust_root import trusted_root_path
from tests.support.loopback import Response, egress_for, serve
from tests.support.needs import require

TARGET = "/targets/trusted_root.json"


def tuf_repository(trusted_root):
    from securesystemslib.signer import CryptoSigner
    from tuf.api.metadata import Metadata, Root, Snapshot, TargetFile, Targets, Timestamp

    signer, expires = CryptoSigner.generate_ed25519(), datetime.now(UTC) + timedelta(days=1)
    root, targets = Root(expires=expires, consistent_snapshot=False), Targets(expires=expires)
    for role in root.roles:
        root.add_key(signer.public_key, role)
    targets.targets["trusted_root.json"] = TargetFile.from_data("trusted_root.json", trusted_root)
    routes = {TARGET: Response(trusted_root)}
    for role in (root, targets, Snapshot(expires=expires), Timestamp(expires=expires)):
        document = Metadata(role)
        document.sign(signer)
        routes[f"/{role.type}.json"] = Response(document.to_bytes())
    return routes


@pytest.fixture
def site(monkeypatch, tmp_path):
    require(find_spec("sigstore"), "The provenance extra")
    monkeypatch.setenv("INDEX_SIGSTORE_DIR", str(tmp_path))
    with serve(tuf_repository(trusted_root_path().read_bytes() + b"\n")) as started:
        monkeypatch.setenv("INDEX_SIGSTORE_URL", started.url)
        yield started


async def refresh(egress, site):
    async with egress.client() as client:
        return await refresh_trust_root(client, bootstrap=site.routes["/root.json"].body)


async def test_a_refresh_replaces_the_shipped_copy(site):
    assert await refresh(egress_for(site), site) is None
    assert trusted_root_path().read_bytes() == site.routes[TARGET].body


async def test_a_file_that_tuf_did_not_sign_is_refused(site):
    before = trusted_root_path()
    site.routes[TARGET] = Response(before.read_bytes() + b" ")
    assert (await refresh(egress_for(site), site)).code == "refresh_failed"
    assert trusted_root_path() == before


async def test_by_default_only_sigstores_own_keys_are_trusted(site):
    async with egress_for(site).client() as client:
        assert (await refresh_trust_root(client)).code == "refresh_failed"


async def test_the_refresh_obeys_the_egress_setting(site):
    assert (await refresh(egress_for(), site)).code == "not_checked"
    assert site.requests == []
