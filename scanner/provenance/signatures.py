"""Offline Sigstore verification. It needs the provenance extra, so it is imported only when used."""

import json
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec
from cryptography import x509
from cryptography.hazmat import asn1
from pypi_attestations import Attestation
from sigstore.errors import VerificationError
from sigstore.models import Bundle, TrustedRoot
from sigstore.verify import Verifier

from scanner.provenance.statements import SLSA_PREDICATES, Signer, judge, unsupported
from scanner.provenance.trust_root import trusted_root_path
from scoring import bounded_json
from scoring.evidence.package import Release
from scoring.evidence.supply_chain import Provenance, Repository

_MOST_ATTESTATIONS = 8
_IN_TOTO = "application/vnd.in-toto+json"
_FULCIO = "1.3.6.1.4.1.57264.1"
_ISSUER, _REPOSITORY, _REPOSITORY_ID, _WORKFLOW = 8, 12, 15, 18
# An attestation that we cannot read might be the good one, so it outranks an invalid one.
_WORST_FIRST = ("invalid", "unsupported", "not_attempted", "verified")
_UNREADABLE = "The attestation is in a form that our Sigstore library cannot read."


class _NpmAttestation(msgspec.Struct, rename="camel"):
    predicate_type: str = ""
    bundle: Any = None


class _Attestations(msgspec.Struct):
    attestations: list[Any]


class _PypiProvenance(msgspec.Struct):
    attestation_bundles: list[_Attestations]


class _AnySigner:
    """Who signed is compared afterwards, so that another repository is not taken for a bad signature."""

    def verify(self, cert: x509.Certificate) -> None:
        return None


def verify_document(document: bytes, release: Release, repository: Repository | None) -> Provenance:
    """`document` is npm's list of attestations or PyPI's provenance object. The best attestation decides."""
    try:
        readers = _bundle_readers(bounded_json.parse(document), release.ecosystem)
    except (ValueError, msgspec.ValidationError):
        readers = []
    try:
        root = trusted_root_path()
        verifier = _verifier(root, root.stat().st_mtime_ns)
    except Exception:
        return Provenance("not_attempted", explanation="Our copy of Sigstore's trust root cannot be read.")
    results = [_verify_one(verifier, read, release, repository) for read in readers[:_MOST_ATTESTATIONS]]
    return max(results, key=_merit, default=unsupported(_UNREADABLE))


def _merit(result: Provenance) -> tuple[int, bool]:
    return _WORST_FIRST.index(result.verification), bool(result.matches_stated_repository)


def _bundle_readers(document: object, ecosystem: str) -> list[Callable[[], Bundle]]:
    if ecosystem == "pypi":
        bundles = msgspec.convert(document, _PypiProvenance).attestation_bundles
        return [partial(_pypi_bundle, item) for bundle in bundles for item in bundle.attestations]
    listed = msgspec.convert(msgspec.convert(document, _Attestations).attestations, list[_NpmAttestation])
    return [
        partial(Bundle.from_json, json.dumps(item.bundle))
        for item in listed
        if item.predicate_type in SLSA_PREDICATES
    ]


def _pypi_bundle(attestation: object) -> Bundle:
    return Attestation.model_validate_json(json.dumps(attestation)).to_bundle()


@lru_cache(maxsize=1)
def _verifier(root: Path, changed_at: int) -> Verifier:
    return Verifier(trusted_root=TrustedRoot.from_file(str(root)))


def _verify_one(
    verifier: Verifier, read: Callable[[], Bundle], release: Release, repository: Repository | None
) -> Provenance:
    try:
        bundle = read()
        payload_type, payload = verifier.verify_dsse(bundle, _AnySigner())
        signer = _signer(bundle.signing_certificate)
    except VerificationError as error:
        # The library fails alike for forgeries, older log formats and keys newer than our trust root.
        # Only a signature that does not fit its own statement is certainly bad.
        if "DSSE: invalid signature" in str(error):
            return Provenance(
                "invalid", explanation="The attestation's signature does not fit its statement."
            )
        return unsupported(
            "The attestation uses a log format or a key that our Sigstore library does not know."
        )
    except Exception:
        # Malformed bundles raise from a dozen libraries, with no common base.
        return unsupported(_UNREADABLE)
    return (
        judge(payload, signer, release, repository) if payload_type == _IN_TOTO else unsupported(_UNREADABLE)
    )


def _signer(certificate: x509.Certificate) -> Signer:
    extensions = {extension.oid.dotted_string: extension.value for extension in certificate.extensions}

    def claim(number: int) -> str:
        value = extensions.get(f"{_FULCIO}.{number}")
        return asn1.decode_der(str, value.public_bytes()) if value else ""

    return Signer(claim(_ISSUER), claim(_REPOSITORY), claim(_REPOSITORY_ID), claim(_WORKFLOW))
