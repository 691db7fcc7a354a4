"""Download a release's artifact, and keep it only if it is the one that its registry describes."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path

from scanner.egress import Client, EgressError, Redirects
from scanner.packages.identity import PackageRef
from scanner.packages.metadata import COLLECTOR_VERSION, CouldNotCheck
from scoring.evidence.artifact import ArtifactIntegrity
from scoring.evidence.package import Release
from scoring.evidence.record import Evidence, Observer, Reason, Receipt
from scoring.limits import MIB

ARTIFACT_BYTES = 256 * MIB
_SECONDS = 180
_ALGORITHMS = ("sha512", "sha384", "sha256", "sha1")


async def fetch_artifact(
    client: Client,
    release: Release,
    destination: Path,
    *,
    at: datetime | None = None,
    max_bytes: int = ARTIFACT_BYTES,
) -> Evidence[ArtifactIntegrity]:
    """The file `destination` exists afterwards only when the record is present."""
    observer = Observer(PackageRef.of(release).purl, at or datetime.now(UTC))
    url, verified = release.artifact_url, False
    try:
        actual, sha256 = await _download(client, release, destination, max_bytes)
        verified = actual == release.digest.lower()
    except (CouldNotCheck, EgressError) as failure:
        return observer.could_not_check(ArtifactIntegrity, failure.reason, source=url)
    except OSError as error:
        reason = Reason("scanner_error", f"We could not store the download: {error.strerror}.")
        return observer.could_not_check(ArtifactIntegrity, reason, source=url)
    finally:
        if not verified:
            destination.unlink(missing_ok=True)
    integrity = ArtifactIntegrity(expected=release.digest, actual=actual)
    if not verified:
        message = "The download does not match its published digest. Publish the release again."
        return observer.absent(
            ArtifactIntegrity, Reason("digest_mismatch", message), details=integrity, source=url
        )
    bound_to = {
        "registry": release.ecosystem,
        "name": release.name,
        "version": release.version,
        "digest": actual,
    }
    return observer.present(
        integrity, receipt=Receipt("artifact", COLLECTOR_VERSION, url, sha256, observer.at, actual, bound_to)
    )


async def _download(client: Client, release: Release, destination: Path, max_bytes: int) -> tuple[str, str]:
    algorithm = release.digest.partition(":")[0].lower()
    if not release.artifact_url:
        raise CouldNotCheck("no_artifact", "The registry names no file to download for this release.")
    if algorithm not in _ALGORITHMS:
        raise CouldNotCheck("no_digest", "The registry gives no digest to check a download against.")
    stated, sha256 = hashlib.new(algorithm), hashlib.sha256()
    async with client.stream(
        "GET",
        release.artifact_url,
        # Decoding a gzip-labelled tarball on the way would change its digest.
        headers={"Accept-Encoding": "identity"},
        max_bytes=max_bytes,
        seconds=_SECONDS,
        redirects=Redirects.VETTED,
    ) as reply:
        if reply.status != 200:
            raise CouldNotCheck("registry_unavailable", f"The download answered HTTP {reply.status}.")
        with destination.open("wb") as file:
            async for chunk in reply.chunks():
                file.write(chunk)
                stated.update(chunk)
                sha256.update(chunk)
    actual = f"{algorithm}:{stated.hexdigest()}"
    # A gateway's page, or a file that was decoded on the way, says nothing about what was published.
    decoded = reply.headers.get("content-encoding", "identity").lower() != "identity"
    if actual != release.digest.lower() and (decoded or reply.media_type == "text/html"):
        raise CouldNotCheck("not_the_file", "The download gave a web page or a re-encoded copy of the file.")
    return actual, sha256.hexdigest()
