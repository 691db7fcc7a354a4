"""Protected-resource metadata (RFC 9728) and authorization-server metadata (RFC 8414, OpenID)."""

from typing import Literal

from scanner.discovery.urls import Url, parse_url
from scoring.canonical import JsonObject
from scoring.evidence.discovery import AuthorizationServer, ResourceMetadata

RESOURCE_PATH = "/.well-known/oauth-protected-resource"
OAUTH_PATH = "/.well-known/oauth-authorization-server"
OPENID_PATH = "/.well-known/openid-configuration"


def resource_locations(endpoint: Url) -> list[str]:
    return [f"{endpoint.origin}{RESOURCE_PATH}{endpoint.path}", f"{endpoint.origin}{RESOURCE_PATH}"]


def issuer_locations(issuer: Url) -> list[str]:
    return [
        f"{issuer.origin}{OAUTH_PATH}{issuer.path}",
        f"{issuer.origin}{OPENID_PATH}{issuer.path}",
        f"{issuer.origin}{issuer.path}{OPENID_PATH}",
    ]


def parse_resource_metadata(document: JsonObject, endpoint: Url) -> ResourceMetadata | None:
    resource = document.get("resource")
    if not isinstance(resource, str) or not resource:
        return None
    return ResourceMetadata(
        resource=resource,
        binding=resource_binding(resource, endpoint),
        authorization_servers=tuple(filter(parse_url, _strings(document, "authorization_servers"))),
        scopes=_strings(document, "scopes_supported"),
        document=document,
    )


def resource_binding(resource: str, endpoint: Url) -> Literal["exact", "prefix", "mismatch"]:
    named = parse_url(resource)
    if named is None or "#" in resource or named.origin != endpoint.origin:
        return "mismatch"
    if named == endpoint:
        return "exact"
    covers = f"{endpoint.path}/".startswith(f"{named.path}/") and named.query in ("", endpoint.query)
    return "prefix" if covers else "mismatch"


def parse_authorization_server(document: JsonObject, advertised: str) -> AuthorizationServer | None:
    issuer = document.get("issuer")
    has_endpoint = any(
        isinstance(document.get(name), str) for name in ("authorization_endpoint", "token_endpoint")
    )
    if not isinstance(issuer, str) or not has_endpoint:
        return None
    return AuthorizationServer(
        advertised_issuer=advertised,
        issuer=issuer,
        issuer_match=_issuer_match(issuer, advertised),
        pkce_methods=_strings(document, "code_challenge_methods_supported"),
        scopes=_strings(document, "scopes_supported"),
        grant_types=_strings(document, "grant_types_supported"),
        registration=_registration(document),
        insecure_endpoints=tuple(
            sorted(
                name
                for name, value in document.items()
                if name.endswith("_endpoint") and str(value).lower().startswith("http://")
            )
        ),
        document=document,
    )


def _issuer_match(issuer: str, advertised: str) -> Literal["exact", "trailing_slash", "mismatch"]:
    if issuer == advertised:
        return "exact"
    return "trailing_slash" if issuer.removesuffix("/") == advertised.removesuffix("/") else "mismatch"


def _registration(document: JsonObject) -> Literal["client_id_document", "dynamic", "preregistered"]:
    if document.get("client_id_metadata_document_supported") is True:
        return "client_id_document"
    endpoint = document.get("registration_endpoint")
    return "dynamic" if isinstance(endpoint, str) and endpoint else "preregistered"


def _strings(document: JsonObject, name: str) -> tuple[str, ...]:
    values = document.get(name)
    if not isinstance(values, list):
        return ()
    return tuple(dict.fromkeys(value for value in values if isinstance(value, str) and value))
