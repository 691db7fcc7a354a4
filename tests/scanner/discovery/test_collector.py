import asyncio
import hashlib
from datetime import UTC, datetime

import pytest

from scanner.discovery import discover
from scanner.discovery.transport import hsts_record
from scanner.discovery.urls import parse_url
from scanner.egress import NotChecked, TlsFailed, Unreachable
from scoring import limits
from scoring.evidence.endpoint import Challenge
from scoring.evidence.record import Observer, State
from tests.support.loopback import Response, egress_for, redirect, serve

NOW = datetime(2026, 12, 25, tzinfo=UTC)
RESOURCE = "/.well-known/oauth-protected-resource"
OAUTH = "/.well-known/oauth-authorization-server"
SECURITY = "Contact: mailto:security@acme.example\nExpires: 2027-06-01T00:00:00Z\n"
CARD = {"name": "example.acme/mcp", "version": "1", "description": "Orders"}
HTML = {"Content-Type": "text/html"}


@pytest.fixture
def site():
    with serve({}, tls=True) as site:
        yield site


async def look(site, *others, metadata_url=None, **options):
    url = site.url + "/a/mcp"
    challenges = [Challenge("bearer", {"resource_metadata": metadata_url})] if metadata_url else []
    async with egress_for(site, *others).client() as client:
        reply = await client.fetch("POST", url)
        records = await discover(
            client, url, NOW, challenges=challenges, tls=reply.tls, response_headers=reply.headers, **options
        )
    return {record.slot.replace(":public", ""): record for record in records}


def resource(site, *issuers, path="/a/mcp"):
    return Response(json={"resource": site.url + path, "authorization_servers": list(issuers)})


def issuer(name, methods=("S256",)):
    fields = {"token_endpoint": name + "/token", "code_challenge_methods_supported": methods}
    return Response(json={"issuer": name, **fields})


async def test_a_well_kept_endpoint_has_every_record_with_a_receipt(site):
    site.routes |= {
        "/a/mcp": Response(status=401, headers={"Strict-Transport-Security": "max-age=600"}),
        "/meta": resource(site, site.url + "/t"),
        OAUTH + "/t": issuer(site.url + "/t"),
        "/.well-known/security.txt": Response(SECURITY),
        "/a/mcp/server-card": Response(json=CARD),
        "/.well-known/mcp.json": Response(json={"mcpServers": {}}),
    }
    records = await look(site, metadata_url=site.url + "/meta")

    assert records["endpoint.tls"].found.protocol.startswith("TLS")
    assert records["endpoint.hsts"].found.max_age == 600
    assert records["endpoint.https_enforced"].found.plain_http == "refused"
    assert records["oauth.resource"].found.binding == "exact"
    assert records["oauth.server"].found.pkce_methods == ("S256",)
    assert records["discovery.card:server-card"].found.document == CARD
    assert records["discovery.card:mcp-server.json"].state is State.ABSENT
    security = records["discovery.security_txt"]
    assert security.receipt.response_sha256 == hashlib.sha256(SECURITY.encode()).hexdigest()
    assert security.found.host == site.host
    unreceipted = {slot for slot, record in records.items() if record.found and not record.receipt}
    assert unreceipted == {"endpoint.https_enforced"}
    assert (site.connections, len(site.requests)) == (1, 8)


async def test_two_looks_at_an_unchanged_endpoint_are_equal(site):
    site.routes[RESOURCE] = resource(site, site.url)
    first, second = await look(site), await look(site)
    assert [r.content_digest() for r in first.values()] == [r.content_digest() for r in second.values()]


async def endless():
    while True:
        yield b": ping\n\n"
        await asyncio.sleep(0.01)


@pytest.mark.parametrize(
    "answer",
    [
        lambda: Response("x" * 100_000, 404),
        lambda: Response("<html>Contact: mailto:a@b.example</html>", headers=HTML),
        lambda: Response("<p>" * 50_000, headers=HTML),
        lambda: Response(json={"status": "ok", "name": "acme", "version": "1"}),
        lambda: Response(json=[1]),
        lambda: Response(endless(), headers={"Content-Type": "text/event-stream"}),
    ],
)
async def test_a_404_or_the_wrong_shape_everywhere_means_absent(site, answer):
    site.routes = lambda request: Response() if request.method == "POST" else answer()
    records = await look(site)
    assert {r.state for slot, r in records.items() if not slot.startswith("endpoint.")} == {State.ABSENT}


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (Response(status=401), "http_status"),
        (Response(status=403), "http_status"),
        (Response(status=500), "http_status"),
        (redirect("https://elsewhere.example/"), "redirect_refused"),
        (Response(json={"resource": "x" * limits.DISCOVERY_DOCUMENT_BYTES}), "too_large"),
        (Response('{"resource": "x", "a": ' + "[" * 99 + "]" * 99 + "}"), "too_deep"),
    ],
)
async def test_one_unreadable_location_never_reads_as_absent(site, answer, code):
    site.routes[RESOURCE + "/a/mcp"] = answer
    records = await look(site)
    for slot in "oauth.resource", "oauth.server":
        assert (records[slot].state, records[slot].reason.code) == (State.COULD_NOT_CHECK, code)


async def test_a_neighbours_root_document_is_no_mismatch_while_our_own_is_unreadable(site):
    site.routes[RESOURCE] = resource(site, site.url, path="/other")
    assert (await look(site))["oauth.resource"].found.binding == "mismatch"
    site.routes[RESOURCE + "/a/mcp"] = Response(status=502)
    assert not (await look(site))["oauth.resource"].known


async def test_a_rate_limit_ends_our_requests(site):
    site.routes[RESOURCE + "/a/mcp"] = Response(status=429)
    records = await look(site)
    assert len(site.requests) == 2
    assert not records["discovery.security_txt"].known


@pytest.mark.parametrize(
    "path", ["/.well-known/openid-configuration/t", "/t/.well-known/openid-configuration"]
)
async def test_a_named_issuer_on_another_domain_is_read_through_openid(site, path):
    with serve({}, tls=True, host="login.idp.example") as provider:
        provider.routes[path] = issuer(provider.url + "/t")
        site.routes[RESOURCE] = resource(site, provider.url + "/t/", site.url)
        records = await look(site, provider)
    assert records["oauth.server"].found.issuer_match == "trailing_slash"
    assert records["oauth.server:1"].state is State.ABSENT


async def test_without_resource_metadata_the_origin_is_the_issuer(site):
    site.routes[OAUTH] = issuer(site.url)
    records = await look(site)
    assert records["oauth.resource"].state is State.ABSENT
    assert records["oauth.server"].found.issuer_match == "exact"


async def test_a_challenge_cannot_send_us_to_a_stranger_unless_it_is_configured(site):
    with serve({"/meta": resource(site, site.url)}, tls=True, host="other.example") as other:
        refused = await look(site, other, metadata_url=other.url + "/meta")
        assert (refused["oauth.resource"].reason.code, other.requests) == ("host_not_permitted", [])
        other.routes["/security.txt"] = Response(SECURITY)
        records = await look(site, other, metadata_url=other.url + "/meta", extra_hosts=[other.pair])
    assert records["oauth.resource"].found.binding == "exact"
    assert records["discovery.security_txt"].found.host == "other.example"


async def test_many_issuers_and_hosts_stay_within_the_document_limit(site):
    site.routes[RESOURCE] = resource(site, *(f"{site.url}/{number}" for number in range(100)))
    hosts = [f"h{number}.example:{site.port}" for number in range(20)]
    records = await look(site, extra_hosts=hosts)
    assert len(site.requests) - 1 <= limits.DISCOVERY_DOCUMENTS
    assert records["discovery.card:mcp.json"].reason.code == "too_many_documents"


@pytest.mark.parametrize(
    ("error", "tls_state"),
    [
        (TlsFailed("Expired.", code="bad_certificate"), State.ABSENT),
        (TlsFailed("Broke off."), State.COULD_NOT_CHECK),
        (Unreachable("Refused."), State.COULD_NOT_CHECK),
        (NotChecked("Not checked."), State.COULD_NOT_CHECK),
    ],
)
async def test_after_a_failed_connection_nothing_is_fetched(site, error, tls_state):
    async with egress_for(site).client() as client:
        tls, *rest = await discover(client, site.url, NOW, tls_error=error)
    assert tls.state is tls_state
    assert {(record.state, record.reason) for record in rest} == {(State.COULD_NOT_CHECK, error.reason)}
    assert site.connections == 0


async def test_a_plain_http_endpoint_has_no_tls():
    with serve({"/a/mcp": Response(json={"jsonrpc": "2.0", "id": 1, "result": {}})}) as site:
        records = await look(site)
    assert records["endpoint.tls"].reason.code == "plain_http"
    assert records["endpoint.https_enforced"].state is State.ABSENT


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ('includeSubDomains; Max-Age="31536000"; preload', (31536000, True)),
        ("max-age=60, max-age=0; includeSubDomains", (60, False)),
        ("max-age=0", None),
        ("max-age=1; max-age=2", None),
        ("max-age=-1", None),
        ("", None),
    ],
)
def test_hsts(header, expected):
    url = "https://acme.example/"
    record = hsts_record(Observer(url, NOW), parse_url(url), {"Strict-Transport-Security": header})
    assert record.known
    assert (record.found and (record.found.max_age, record.found.include_subdomains)) == expected
