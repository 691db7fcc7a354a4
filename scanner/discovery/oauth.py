"""From an endpoint to its resource metadata, and on to the authorization servers that it names."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from scanner.discovery.documents import Documents, from_json
from scanner.discovery.oauth_documents import (
    OAUTH_PATH,
    issuer_locations,
    parse_authorization_server,
    parse_resource_metadata,
    resource_locations,
)
from scanner.discovery.urls import parse_url
from scoring.evidence.discovery import AuthorizationServer, ResourceMetadata
from scoring.evidence.endpoint import Challenge
from scoring.evidence.record import Evidence, Reason

# With more, a long list could use up the documents that security.txt and the cards need.
ISSUERS_READ = 3

_NO_RESOURCE_METADATA = Reason(
    "not_published", "No protected-resource metadata is published at /.well-known/oauth-protected-resource."
)
_NO_ISSUER = Reason("not_advertised", "No authorization server is advertised, or published on this origin.")
_NO_ISSUER_METADATA = Reason(
    "not_published", "The advertised authorization server publishes neither OAuth nor OpenID metadata."
)


async def find_metadata(documents: Documents, challenges: Sequence[Challenge]) -> list[Evidence[Any]]:
    advertised = [url for challenge in challenges if (url := challenge.parameters.get("resource_metadata"))]
    if advertised and advertised[0].startswith("/"):
        advertised[0] = documents.endpoint.origin + advertised[0]
    resource = await documents.find(
        ResourceMetadata,
        [*advertised[:1], *resource_locations(documents.endpoint)],
        from_json(partial(parse_resource_metadata, endpoint=documents.endpoint)),
        _NO_RESOURCE_METADATA,
        # The root document may describe a neighbour of the endpoint whose own we failed to read.
        conclusive=lambda found: found.binding != "mismatch",
    )
    records: list[Evidence[Any]] = [resource]
    issuers = resource.found.authorization_servers if resource.found else ()
    for position, name in enumerate(issuers[:ISSUERS_READ]):
        if issuer := parse_url(name):
            documents.admit_issuer(issuer)
            key = str(position or "")
            records.append(
                await _find_server(documents, name, issuer_locations(issuer), _NO_ISSUER_METADATA, key)
            )
    if not issuers:
        # Revision 2025-03-26 has no resource metadata: the endpoint's origin is the issuer.
        origin = documents.endpoint.origin
        server = await _find_server(documents, origin, [origin + OAUTH_PATH], _NO_ISSUER)
        if not server.found and not resource.known and resource.reason:
            server = documents.observer.could_not_check(AuthorizationServer, resource.reason)
        records.append(server)
    return records


async def _find_server(
    documents: Documents, issuer: str, locations: list[str], missing: Reason, key: str = ""
) -> Evidence[AuthorizationServer]:
    return await documents.find(
        AuthorizationServer,
        locations,
        from_json(partial(parse_authorization_server, advertised=issuer)),
        missing,
        key=key,
        # An OpenID document often omits the PKCE methods that the OAuth one lists.
        conclusive=lambda found: "S256" in found.pkce_methods,
    )
