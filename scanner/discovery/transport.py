"""TLS, HTTPS enforcement, HSTS and DNSSEC."""

import json
import re
from collections.abc import Mapping
from typing import Literal
from urllib.parse import urlsplit

from scanner.discovery.documents import COLLECTOR, VERSION
from scanner.discovery.urls import Url
from scanner.egress import (
    BadResponse,
    Client,
    EgressError,
    RedirectRefused,
    Reply,
    TlsFailed,
    TlsInfo,
    Unreachable,
)
from scanner.egress.dnssec import look_up
from scoring import limits
from scoring.canonical import sha256_hex
from scoring.evidence.discovery import Dnssec, Hsts, HttpsEnforced, Tls
from scoring.evidence.record import Evidence, Observer, Reason, Receipt
from scoring.plain_text import clip, storable

PlainHttp = Literal["refused", "upgraded", "not_mcp", "serves_mcp"]

_PLAIN_SECONDS = 4
_REVISION = "2026-07-28"
# Unlike `initialize`, this opens no session. Older servers show themselves by a JSON-RPC error.
_DISCOVER = json.dumps(
    {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "server/discover",
        "params": {
            "_meta": {
                "io.modelcontextprotocol/protocolVersion": _REVISION,
                "io.modelcontextprotocol/clientCapabilities": {},
            }
        },
    }
).encode()
_DISCOVER_HEADERS = {
    "content-type": "application/json",
    "accept": "application/json, text/event-stream",
    "mcp-protocol-version": _REVISION,
    "mcp-method": "server/discover",
}
_JSON_RPC = re.compile(rb'"jsonrpc"\s*:\s*"2\.0"')
# Some SDKs turn a request away in plain text.
_SDK_COMPLAINT = re.compile(rb"\b(?:session.?id|protocol.version|server/discover)\b", re.IGNORECASE)
_ASKS_FOR_TLS = re.compile(rb"\b(?:https(?!:)|tls|ssl)\b", re.IGNORECASE)
_MAX_AGE = re.compile(r'max-age\s*=\s*"?0*([0-9]+)"?')

_PLAIN_URL = Reason("plain_http", "The endpoint's URL is plain HTTP. Serve it over HTTPS.")
_NO_REPLY = Reason("no_reply", "No request over HTTPS got a reply.")
_SERVES_MCP = Reason(
    "serves_plain_http", "The endpoint answers over plain HTTP. Refuse or redirect such requests."
)
_NO_HSTS = Reason("no_hsts", "Replies carry no Strict-Transport-Security header with a max-age above zero.")
_UNSIGNED = Reason("unsigned", "The host's name, or an alias that it points to, is not signed with DNSSEC.")


def tls_record(
    observer: Observer, endpoint: Url, tls: TlsInfo | None, error: EgressError | None
) -> Evidence[Tls]:
    source = observer.subject
    if endpoint.scheme == "http" and not (error and error.ours):
        return observer.absent(Tls, _PLAIN_URL, source=source)
    if tls:
        details = Tls(storable(tls.issuer), tls.expires_at, tls.protocol)
        seen = (
            f"{tls.protocol}; certificate verified; issued by {details.issuer}; valid until {tls.expires_at}"
        )
        return observer.present(details, receipt=_observed(observer, source, seen))
    if isinstance(error, TlsFailed) and error.bad_certificate:
        return observer.absent(Tls, error.reason, source=source)
    return observer.could_not_check(Tls, error.reason if error else _NO_REPLY, source=source)


def hsts_record(observer: Observer, endpoint: Url, headers: Mapping[str, str] | None) -> Evidence[Hsts]:
    if endpoint.scheme == "http":
        return observer.absent(Hsts, _PLAIN_URL, source=observer.subject)
    if headers is None:
        return observer.could_not_check(Hsts, _NO_REPLY, source=observer.subject)
    header = next(
        (value for name, value in headers.items() if name.lower() == "strict-transport-security"), ""
    )
    # RFC 6797: only the first header counts, and a repeated directive voids it.
    directives = [part.strip().lower() for part in header.partition(",")[0].split(";")]
    ages = [int(match[1][:12]) for part in directives if (match := _MAX_AGE.fullmatch(part[:100]))]
    if len(ages) != 1 or not ages[0]:
        return observer.absent(Hsts, _NO_HSTS, source=observer.subject)
    receipt = _observed(observer, observer.subject, f"Strict-Transport-Security: {header}")
    return observer.present(Hsts(ages[0], "includesubdomains" in directives), receipt=receipt)


def plain_twin(url: str, endpoint: Url) -> str:
    """The endpoint over plain HTTP: port 80 for the default port, else its own. No query is sent in clear."""
    default = endpoint.scheme == "https" and endpoint.port == 443
    return endpoint._replace(scheme="http", port=80 if default else endpoint.port).origin + urlsplit(url).path


async def check_plain_http(client: Client, observer: Observer, url: str) -> Evidence[HttpsEnforced]:
    try:
        status, answer = await _ask(client, "POST", url)
        if answer == "not_mcp" and status in (404, 405):
            # An HTTP+SSE server answers only GET.
            status, answer = await _ask(client, "GET", url)
    except EgressError as error:
        if isinstance(error, RedirectRefused) and error.location.startswith("https://"):
            status, answer = error.status, "upgraded"
        elif isinstance(error, Unreachable | BadResponse) and error.reason.code != "no_such_host":
            return observer.present(HttpsEnforced("refused"), source=url)
        else:
            return observer.could_not_check(HttpsEnforced, error.reason, source=url)
    if answer is None:
        reason = Reason("http_status", f"Plain HTTP answered {status}, which does not show what it serves.")
        return observer.could_not_check(HttpsEnforced, reason, source=url)
    receipt = _observed(observer, url, f"HTTP {status}: {answer}")
    if answer == "serves_mcp":
        return observer.absent(HttpsEnforced, _SERVES_MCP, details=HttpsEnforced(answer), receipt=receipt)
    return observer.present(HttpsEnforced(answer), receipt=receipt)


async def _ask(client: Client, method: str, url: str) -> tuple[int, PlainHttp | None]:
    async with client.stream(
        method,
        url,
        headers=_DISCOVER_HEADERS,
        content=_DISCOVER if method == "POST" else None,
        max_bytes=limits.DISCOVERY_DOCUMENT_BYTES,
        seconds=_PLAIN_SECONDS,
    ) as reply:
        return reply.status, await _judge(reply)


async def _judge(reply: Reply) -> PlainHttp | None:
    if reply.status in (403, 426):
        return "refused"
    if reply.status in (408, 429) or reply.status >= 500:
        return None
    if reply.status == 401:
        # A Bearer challenge invites a token in clear. Without one, this may be a refusal or a login.
        return "serves_mcp" if "bearer" in reply.headers.get("www-authenticate", "").lower() else None
    if reply.ok and reply.media_type == "text/event-stream":
        return "serves_mcp"
    if reply.media_type != "application/json" and reply.status != 400:
        return "not_mcp"
    try:
        body = await reply.read()
    except EgressError:
        return None
    if not (_JSON_RPC.search(body) or (reply.status == 400 and _SDK_COMPLAINT.search(body))):
        return "not_mcp"
    return "refused" if b'"result"' not in body and _ASKS_FOR_TLS.search(body) else "serves_mcp"


async def check_dnssec(client: Client, observer: Observer, endpoint: Url) -> Evidence[Dnssec]:
    source = f"dns:{endpoint.host}"
    try:
        answer = await look_up(client.egress, endpoint.origin)
    except EgressError as error:
        return observer.could_not_check(Dnssec, error.reason, source=source)
    seen = f"{endpoint.host} is {'' if answer.validated else 'not '}authenticated by a validating resolver"
    receipt = _observed(observer, source, seen)
    if answer.validated:
        return observer.present(Dnssec(answer.zone), receipt=receipt)
    return observer.absent(Dnssec, _UNSIGNED, receipt=receipt)


def _observed(observer: Observer, source: str, observation: str) -> Receipt:
    """What has no body to hash gets the hash of its normalised observation."""
    passage = clip(storable(observation), 600)
    return Receipt(COLLECTOR, VERSION, source, sha256_hex(passage.encode()), observer.at, passage)
