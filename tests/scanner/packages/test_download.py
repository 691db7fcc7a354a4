import gzip

import pytest

from scanner.packages.download import fetch_artifact
from scoring.evidence.record import State
from tests.support.loopback import Response
from tests.support.package_registry import read

PATH = "/npm/notes/-/notes-1.0.0.tgz"


async def download(registry, destination, **options):
    registry.publish_npm("notes", "1.0.0")
    release = (await read(registry, "npm:notes")).release.found
    async with registry.egress().client() as client:
        return await fetch_artifact(client, release, destination, **options)


async def test_a_matching_download_is_kept(registry, tmp_path):
    record = await download(registry, tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == registry.files[PATH]
    assert record.found.actual == record.found.expected == record.receipt.bound_to["digest"]


@pytest.mark.parametrize(
    ("response", "state", "code"),
    [
        (Response("other"), State.ABSENT, "digest_mismatch"),
        (Response("Sign in", headers={"Content-Type": "text/html"}), State.COULD_NOT_CHECK, "not_the_file"),
        (
            Response(gzip.compress(b"a tar file"), headers={"Content-Encoding": "gzip"}),
            State.COULD_NOT_CHECK,
            "not_the_file",
        ),
        (Response("x" * 2000), State.COULD_NOT_CHECK, "too_large"),
        (Response(status=404), State.COULD_NOT_CHECK, "registry_unavailable"),
        (
            Response("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut", raw=True),
            State.COULD_NOT_CHECK,
            "bad_response",
        ),
    ],
)
async def test_any_other_download_is_deleted(registry, tmp_path, response, state, code):
    registry.overrides[PATH] = response
    record = await download(registry, tmp_path / "file", max_bytes=1000)
    assert (record.state, record.reason.code, record.receipt) == (state, code, None)
    assert not (tmp_path / "file").exists()
