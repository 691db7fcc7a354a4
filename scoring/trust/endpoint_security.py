"""The signals on an endpoint's own security. A login wall hides none of them."""

from collections.abc import Callable

from msgspec.structs import replace

from scoring.current_evidence import why_unknown
from scoring.evidence.discovery import Dnssec, Hsts, HttpsEnforced, ResourceMetadata, Tls
from scoring.evidence.record import D
from scoring.trust.facts import Trigger
from scoring.trust.reading import Reading, measured, unchecked
from scoring.trust.served import Subject


def endpoint_security_readings(subject: Subject) -> dict[str, Reading]:
    def binary(kind: type[D], yes: str, no: str, meets: Callable[[D], object] = lambda _: True) -> Reading:
        record = subject.evidence.record(kind)
        if record is None or not record.known:
            return unchecked(record)
        return (
            measured(1, yes, record)
            if record.found is not None and meets(record.found)
            else measured(0, no, record)
        )

    broken = why_unknown(
        subject.evidence.record(Tls), "The address is plain HTTP, or its certificate does not verify."
    )
    tls = binary(Tls, "The certificate verifies.", broken)
    return {
        "tls": replace(tls, trigger=Trigger("broken_transport", broken)) if tls.value == 0 else tls,
        "authorization": binary(
            ResourceMetadata,
            "Resource metadata names an authorization server.",
            "No resource metadata names an authorization server.",
            lambda metadata: metadata.authorization_servers,
        ),
        "https_enforced": binary(
            HttpsEnforced, "MCP is not served over plain HTTP.", "MCP is also served over plain HTTP."
        ),
        "hsts": binary(
            Hsts, "HSTS is on.", "The endpoint does not turn HSTS on.", lambda hsts: hsts.max_age > 0
        ),
        "dnssec": binary(
            Dnssec, "The domain is signed with DNSSEC.", "The domain is not signed with DNSSEC."
        ),
    }
