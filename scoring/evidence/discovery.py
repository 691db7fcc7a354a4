"""An endpoint's transport security and its discovery documents."""

from datetime import datetime
from typing import Literal

from scoring.canonical import JsonObject
from scoring.evidence.record import Details


class Tls(Details, frozen=True, tag="endpoint.tls"):
    """Present when a verified request completed; absent for a bad certificate or a plain HTTP URL."""

    issuer: str = ""
    expires_at: datetime | None = None
    protocol: str = ""


class HttpsEnforced(Details, frozen=True, tag="endpoint.https_enforced"):
    """Absent only when plain HTTP serves MCP."""

    plain_http: Literal["refused", "upgraded", "not_mcp", "serves_mcp"]


class Hsts(Details, frozen=True, tag="endpoint.hsts"):
    max_age: int
    include_subdomains: bool = False


class Dnssec(Details, frozen=True, tag="endpoint.dnssec"):
    zone: str = ""


class ResourceMetadata(Details, frozen=True, tag="oauth.resource"):
    """RFC 9728. Absent only when every location answered and none had it."""

    resource: str
    binding: Literal["exact", "prefix", "mismatch"]
    authorization_servers: tuple[str, ...] = ()
    scopes: tuple[str, ...] = ()
    document: JsonObject = {}

    as_served = ("document", "scopes")


class AuthorizationServer(Details, frozen=True, tag="oauth.server"):
    """Keyed by position among the advertised issuers: "" for the first, then "1", "2".

    With no resource metadata, the endpoint's own origin stands as the issuer (revision 2025-03-26).
    """

    advertised_issuer: str
    issuer: str
    issuer_match: Literal["exact", "trailing_slash", "mismatch"]
    pkce_methods: tuple[str, ...] = ()
    scopes: tuple[str, ...] = ()
    grant_types: tuple[str, ...] = ()
    registration: Literal["client_id_document", "dynamic", "preregistered"] = "preregistered"
    insecure_endpoints: tuple[str, ...] = ()  # the names of endpoints given as plain HTTP
    document: JsonObject = {}

    as_served = ("document", "scopes", "grant_types", "pkce_methods")


class SecurityTxt(Details, frozen=True, tag="discovery.security_txt"):
    contacts: tuple[str, ...] = ()
    expires_at: datetime | None = None  # only once it has passed: many servers move it on with every request
    policy: str = ""
    signed: bool = False
    canonical_mismatch: bool = False
    problems: tuple[str, ...] = ()
    host: str = ""  # the host that was asked: the endpoint's, its registrable domain, or a configured one


class ServerCard(Details, frozen=True, tag="discovery.card"):
    """An optional card or manifest, keyed by its kind."""

    document: JsonObject

    as_served = ("document",)
