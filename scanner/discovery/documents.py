"""Finds a document among its possible locations, within discovery's limits on hosts, size and number."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from scanner.discovery.receipts import COLLECTOR, VERSION
from scanner.discovery.urls import Url, parse_url
from scanner.egress import (
    Client,
    EgressError,
    Reply,
    TimedOut,
    TlsFailed,
    TooLarge,
    Unreachable,
    registrable_domain,
)
from scoring import bounded_json, limits
from scoring.canonical import JsonObject
from scoring.evidence.record import D, Evidence, Observer, Reason
from scoring.plain_text import clip, visible

TOTAL_SECONDS = 30

_GONE = (404, 410)
_TOO_MANY = Reason("too_many_documents", f"Discovery reads at most {limits.DISCOVERY_DOCUMENTS} documents.")
_OUT_OF_TIME = Reason("timed_out", f"Discovery did not finish within {TOTAL_SECONDS} seconds.")
_TOO_DEEP = Reason("too_deep", f"The document is nested more than {limits.JSON_DEPTH} levels deep.")


class _Unreadable(Exception):
    """We cannot tell whether the document is at this location."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


def from_json(parse: Callable[[JsonObject], D | None]) -> Callable[[Reply], D | None]:
    def parse_reply(reply: Reply) -> D | None:
        try:
            document = bounded_json.parse(reply.body)
        except bounded_json.JsonError:
            return None
        if not isinstance(document, dict):
            return None
        if bounded_json.was_cut(document):
            raise _Unreadable(_TOO_DEEP)
        return parse(document)

    return parse_reply


class Documents:
    def __init__(self, client: Client, observer: Observer, endpoint: Url, extra_hosts: Iterable[str]) -> None:
        self.observer = observer
        self.endpoint = endpoint
        self.configured = [url for host in extra_hosts if (url := parse_url(f"https://{host}"))]
        self._client = client
        self._issuer_hosts: set[str] = set()
        self._given_up: dict[str, Reason] = {}
        self._requests = 0
        self._now = asyncio.get_running_loop().time
        self._deadline = self._now() + TOTAL_SECONDS

    def admit_issuer(self, issuer: Url) -> None:
        self._issuer_hosts.add(issuer.host)

    async def find(
        self,
        kind: type[D],
        locations: Iterable[str],
        parse: Callable[[Reply], D | None],
        missing: Reason,
        *,
        key: str = "",
        accept: str = "application/json",
        conclusive: Callable[[D], bool] = lambda _: True,
    ) -> Evidence[D]:
        """The first document of the right shape. It is absent only if every location said so.

        One that is not `conclusive` counts only if every better location could be read.
        """
        doubt: Evidence[D] | None = None
        locations = list(dict.fromkeys(locations))
        for location in locations:
            try:
                reply = await self._get(location, accept)
                details = parse(reply) if reply else None
            except _Unreadable as unreadable:
                source = clip(visible(location), 500)
                doubt = doubt or self.observer.could_not_check(
                    kind, unreadable.reason, key=key, source=source
                )
                continue
            if reply and details:
                if doubt and not conclusive(details):
                    return doubt
                receipt = reply.receipt(COLLECTOR, VERSION, self.observer.at, _passage(reply))
                return self.observer.present(details, key=key, receipt=receipt)
        return doubt or self.observer.absent(kind, missing, key=key, source=locations[0])

    async def _get(self, location: str, accept: str) -> Reply | None:
        """None when the host says that nothing is there, or serves its site or stream in its place."""
        origin = self._admitted(location).origin
        self._requests += 1
        options: dict[str, Any] = {
            "headers": {"accept": f"{accept}, */*;q=0.1"},
            "max_bytes": limits.DISCOVERY_DOCUMENT_BYTES,
            "seconds": min(limits.RESPONSE_SECONDS, self._deadline - self._now()),
        }
        try:
            async with self._client.stream("GET", location, **options) as reply:
                if reply.status == 200:
                    return await _with_body(reply)
                # Reading the error page keeps the connection for the next document.
                with suppress(EgressError):
                    await _with_body(reply)
        except EgressError as error:
            if error.ours or isinstance(error, Unreachable | TimedOut | TlsFailed):
                self._given_up[origin] = error.reason
            raise _Unreadable(error.reason) from None
        if reply.status in _GONE:
            return None
        reason = Reason(
            "http_status", f"{origin} answered HTTP {reply.status} instead of the document or a 404."
        )
        if reply.status == 429 or "retry-after" in reply.headers:
            self._given_up[origin] = reason
        raise _Unreadable(reason)

    def _admitted(self, location: str) -> Url:
        url = parse_url(location)
        if url is None:
            raise _Unreadable(Reason("bad_url", "The document's advertised URL is malformed."))
        if url.scheme == "http" and self.endpoint.scheme == "https":
            raise _Unreadable(Reason("plain_http", "The document is advertised over plain HTTP; use HTTPS."))
        if not (
            url.host in self._issuer_hosts
            or any(url.host == other.host for other in self.configured)
            or registrable_domain(url.host) == registrable_domain(self.endpoint.host)
        ):
            message = f"{clip(url.host, 253)} is outside the endpoint's domain, so we did not read from it."
            raise _Unreadable(Reason("host_not_permitted", message))
        if url.origin in self._given_up:
            raise _Unreadable(self._given_up[url.origin])
        if self._requests >= limits.DISCOVERY_DOCUMENTS:
            raise _Unreadable(_TOO_MANY)
        if self._now() >= self._deadline:
            raise _Unreadable(_OUT_OF_TIME)
        return url


async def _with_body(reply: Reply) -> Reply | None:
    if reply.media_type == "text/event-stream":
        return None
    try:
        await reply.read()
    except TooLarge:
        if reply.media_type == "text/html":
            return None
        raise
    return reply


def _passage(reply: Reply) -> str:
    return " ".join(reply.body[:2000].decode("utf-8-sig", "replace").split())
