"""One look at an endpoint's transport and discovery documents."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from scanner.discovery import cards, oauth, transport
from scanner.discovery.documents import Documents
from scanner.discovery.plain_http import check_plain_http, plain_twin
from scanner.discovery.security_txt import find_security_txt
from scanner.discovery.urls import parse_url
from scanner.egress import BadUrl, Client, EgressError, TlsInfo
from scoring.evidence import discovery
from scoring.evidence.endpoint import Challenge
from scoring.evidence.record import Evidence, Observer, Reason


async def discover(
    client: Client,
    url: str,
    at: datetime,
    *,
    challenges: Sequence[Challenge] = (),
    tls: TlsInfo | None = None,
    response_headers: Mapping[str, str] | None = None,
    tls_error: EgressError | None = None,
    extra_hosts: Iterable[str] = (),
) -> list[Evidence[Any]]:
    """`tls` and `response_headers` are the handshake's; `tls_error` is what kept it from getting a reply.

    With a `tls_error` nothing is fetched. `extra_hosts` are configured for this endpoint, as HOST[:PORT].
    """
    observer = Observer(url, at)
    endpoint = parse_url(url)
    if endpoint is None:
        reason = BadUrl("The endpoint's URL is malformed.").reason
        return [observer.could_not_check(discovery.Tls, reason), *_unread(observer, reason)]
    tls_record = transport.tls_record(observer, endpoint, tls, tls_error)
    if tls_error:
        return [tls_record, *_unread(observer, tls_error.reason)]

    documents = Documents(client, observer, endpoint, extra_hosts)

    async def read_documents() -> list[Evidence[Any]]:
        # One after another, so that they share the handshake's connection.
        return [
            *await oauth.find_metadata(documents, challenges),
            await find_security_txt(documents),
            *await cards.find_cards(documents),
        ]

    enforced, dnssec, published = await asyncio.gather(
        check_plain_http(client, observer, plain_twin(url, endpoint)),
        transport.check_dnssec(client, observer, endpoint),
        read_documents(),
    )
    hsts = transport.hsts_record(observer, endpoint, response_headers if tls else None)
    return [tls_record, enforced, hsts, dnssec, *published]


def _unread(observer: Observer, reason: Reason) -> list[Evidence[Any]]:
    kinds = (
        discovery.HttpsEnforced,
        discovery.Hsts,
        discovery.Dnssec,
        discovery.ResourceMetadata,
        discovery.AuthorizationServer,
        discovery.SecurityTxt,
    )
    return [
        *(observer.could_not_check(kind, reason) for kind in kinds),
        *(observer.could_not_check(discovery.ServerCard, reason, key=key) for key in cards.KINDS),
    ]
