"""A release of any ecosystem, and what we cannot learn in each."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from datetime import datetime
from typing import Literal, get_args

from scanner.egress import Client, Egress
from scanner.packages import mcpb, npm, nuget, oci, pypi
from scanner.packages.identity import PackageRef, ReleaseReading
from scoring.evidence.package import Release
from scoring.evidence.record import Observer, Reason

Capability = Literal["tree", "advisories", "capture", "artifact", "provenance"]

_READERS = {
    "npm": npm.read_release,
    "pypi": pypi.read_release,
    "nuget": nuget.read_release,
    "oci": oci.read_release,
}
_UNSUPPORTED = "We do not read this type of package. We read npm, PyPI, NuGet, OCI and MCPB."
_GAPS: Mapping[str, Mapping[Capability, str]] = {
    "npm": {},
    "pypi": {},
    "nuget": {
        "tree": "We do not resolve NuGet dependencies, so advisories are matched against the package alone.",
        "capture": "Our sandbox has no .NET runtime, so we cannot start a NuGet package to list its tools.",
        "artifact": "A NuGet package holds compiled code, which we do not read.",
        "provenance": "NuGet does not say whether a release has build provenance.",
    },
    "oci": {
        "tree": "We do not look inside an image's layers, so the software in them is unknown.",
        "advisories": "OSV does not cover images, so no advisory or malware record can be looked up.",
        "capture": "Our sandbox does not run container images, so we cannot list an image's tools.",
        "artifact": "We read an image's manifest and configuration, but not its files.",
        "provenance": "We note provenance that is attached to an image, but do not verify it.",
    },
    "mcpb": {
        "tree": "A bundle carries its own copies of its dependencies, and we do not identify them.",
        "advisories": "OSV does not cover MCP bundles, so no advisory or malware record can be looked up.",
        "capture": "We do not start bundles, so we cannot list a bundle's tools.",
        "artifact": "We check a bundle's digest and read its manifest, but not its code.",
        "provenance": "A bundle has no registry to list build provenance, and we check no signature on it.",
    },
}


def client_for(egress: Egress, ecosystem: str) -> AbstractAsyncContextManager[Client]:
    """The client for reading a release. Only npm and PyPI packages may lead to our private registries.

    An image's or a bundle's address is a stranger's choice.
    """
    return egress.client(registries=ecosystem in ("npm", "pypi"))


async def read_release(
    client: Client, ref: PackageRef, at: datetime, *, expected_sha256: str = ""
) -> ReleaseReading:
    """`expected_sha256` is the listing's `fileSha256`. Only a bundle needs it: it has no registry to ask."""
    if ref.ecosystem == "mcpb":
        return await mcpb.read_release(client, ref, at, expected_sha256=expected_sha256)
    if ref.ecosystem in _READERS:
        return await _READERS[ref.ecosystem](client, ref, at)
    return ReleaseReading(
        Observer(ref.purl, at).could_not_check(Release, Reason("unsupported", _UNSUPPORTED))
    )


def gaps(ecosystem: str) -> Mapping[Capability, str]:
    """What we cannot do for this ecosystem, each with a sentence for the page."""
    return _GAPS.get(ecosystem, dict.fromkeys(get_args(Capability), _UNSUPPORTED))


def gap_reason(ecosystem: str, capability: Capability) -> Reason | None:
    """The reason for a could-not-check record, or None where we can check."""
    sentence = gaps(ecosystem).get(capability)
    return Reason("unsupported", sentence) if sentence else None
