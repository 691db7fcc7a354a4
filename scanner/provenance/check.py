"""The provenance collector."""

import asyncio
from datetime import datetime
from importlib.util import find_spec

from scanner.egress import Client, EgressError, Redirects
from scanner.packages.identity import PackageRef
from scoring.evidence.package import Release
from scoring.evidence.record import Evidence, Observer, Reason, Receipt
from scoring.evidence.supply_chain import Provenance, Repository

COLLECTOR, COLLECTOR_VERSION = "provenance", "1"
_ACCEPT = {"npm": "application/json", "pypi": "application/vnd.pypi.integrity.v1+json"}

_MIRROR = Reason(
    "mirror", "This release was read through a mirror, which may leave out its provenance attestations."
)
_UNSUPPORTED = Reason("unsupported", "This kind of registry does not say whether a release has provenance.")
_NOT_SAID = Reason("not_stated", "The registry did not say whether this release has provenance.")
_NONE = Reason(
    "no_provenance",
    "The registry lists no provenance for this release. Publish from CI with attestations on.",
)


async def check_provenance(
    client: Client,
    release: Release,
    at: datetime,
    *,
    repository: Repository | None = None,
    release_receipt: Receipt | None = None,
) -> Evidence[Provenance]:
    """Without `repository`, a signer of another name decides nothing: it may have been renamed.

    `release_receipt` backs the answers that rest on the registry's metadata alone.
    """
    observer = Observer(PackageRef.of(release).purl, at)

    def advertised(details: Provenance) -> Evidence[Provenance]:
        return observer.present(details, source=release.provenance_url, receipt=release_receipt)

    def not_attempted(why: str) -> Evidence[Provenance]:
        return advertised(Provenance("not_attempted", explanation=why))

    if not release.provenance_advertised:
        if release.ecosystem not in _ACCEPT:
            return observer.could_not_check(Provenance, _UNSUPPORTED)
        if release.from_mirror or release.provenance_advertised is None:
            return observer.could_not_check(Provenance, _MIRROR if release.from_mirror else _NOT_SAID)
        return observer.absent(Provenance, _NONE, receipt=release_receipt)
    if release.ecosystem not in _ACCEPT:
        return advertised(Provenance("unsupported", explanation="We verify npm and PyPI attestations only."))
    if not (find_spec("sigstore") and find_spec("pypi_attestations")):
        return not_attempted("This installation lacks the provenance extra, which verifies signatures.")
    if not release.provenance_url:
        return not_attempted("The registry gave no address for the attestation.")
    try:
        reply = await client.fetch(
            "GET",
            release.provenance_url,
            headers={"Accept": _ACCEPT[release.ecosystem]},
            redirects=Redirects.VETTED,
            retries=2,
        )
    except EgressError as error:
        return not_attempted(f"The attestation could not be fetched ({error.reason.code.replace('_', ' ')}).")
    if reply.status != 200:
        return not_attempted(f"The attestation could not be fetched (HTTP status {reply.status}).")
    details = await asyncio.to_thread(_verify, reply.body, release, repository)
    if details.verification in ("unsupported", "not_attempted"):
        return advertised(details)
    bound_to = {
        "registry": release.ecosystem,
        "name": release.name,
        "version": release.version,
        "digest": release.digest,
    }
    return observer.present(
        details, receipt=reply.receipt(COLLECTOR, COLLECTOR_VERSION, at, details.explanation, bound_to)
    )


def _verify(document: bytes, release: Release, repository: Repository | None) -> Provenance:
    from scanner.provenance.signatures import verify_document

    return verify_document(document, release, repository)
