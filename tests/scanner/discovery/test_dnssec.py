import asyncio
from datetime import UTC, datetime

import dns.flags
import dns.message
import dns.rcode
import dns.rrset
import pytest

from scanner.discovery.transport import check_dnssec
from scanner.discovery.urls import parse_url
from scanner.egress import dnssec
from scoring.evidence.record import Observer, State
from tests.support.loopback import HOST, egress_for

SIGNATURE = "A 13 3 60 20270101000000 20260101000000 1 signed.example. AAAA"


class Resolver(asyncio.DatagramProtocol):
    """Vouches for the root and for signed.example, fails for broken.example and ignores silent.example."""

    def __init__(self):
        self.validating = True
        self.asked = []

    def connection_made(self, transport):
        self.transport = transport
        self.pair = f"{HOST}:{transport.get_extra_info('sockname')[1]}"

    def datagram_received(self, data, sender):
        response = dns.message.make_response(dns.message.from_wire(data))
        name = str(response.question[0].name)
        self.asked.append(name)
        if name == "mcp.signed.example.":
            response.answer.append(dns.rrset.from_text(name, 60, "IN", "RRSIG", SIGNATURE))
        if self.validating and name in (".", "mcp.signed.example."):
            response.flags |= dns.flags.AD
        if name == "broken.example.":
            response.set_rcode(dns.rcode.SERVFAIL)
        if name != "silent.example.":
            self.transport.sendto(response.to_wire(), sender)


@pytest.fixture
async def resolver(monkeypatch):
    loop = asyncio.get_running_loop()
    transport, resolver = await loop.create_datagram_endpoint(Resolver, local_addr=(HOST, 0))
    monkeypatch.setenv(dnssec.SETTING, resolver.pair)
    monkeypatch.setattr(dnssec, "_known_to_validate_until", {})
    yield resolver
    transport.close()


async def check(host, *allowed):
    url = f"https://{host}/mcp"
    async with egress_for(*allowed).client() as client:
        return await check_dnssec(client, Observer(url, datetime(2026, 12, 25, tzinfo=UTC)), parse_url(url))


async def test_a_signed_name_is_present_with_its_zone(resolver):
    record = await check("mcp.signed.example", resolver, "mcp.signed.example:443")
    assert record.found.zone == "signed.example"
    assert record.receipt.source_url == "dns:mcp.signed.example"


async def test_an_unsigned_name_is_absent_and_the_resolver_is_tested_once(resolver):
    for _ in range(2):
        assert (await check("plain.example", resolver, "plain.example:443")).state is State.ABSENT
    assert resolver.asked.count(".") == 1


@pytest.mark.parametrize(
    ("host", "code"),
    [
        ("mcp.signed.example", "resolver_not_validating"),
        ("plain.example", "resolver_not_validating"),
        ("broken.example", "resolver_failed"),
        (HOST, "no_host_name"),
    ],
)
async def test_a_resolver_that_cannot_tell_accuses_nobody(resolver, host, code):
    resolver.validating = False
    record = await check(host, resolver, f"{host}:443")
    assert (record.state, record.reason.code) == (State.COULD_NOT_CHECK, code)


async def test_a_silent_resolver_is_our_outage(resolver, monkeypatch):
    monkeypatch.setattr(dnssec, "QUERY_SECONDS", 0.05)
    assert (await check("silent.example", resolver, "silent.example:443")).reason.code == "resolver_down"


async def test_neither_an_excluded_host_nor_an_excluded_resolver_is_asked(resolver):
    for allowed in resolver, "plain.example:443":
        assert (await check("plain.example", allowed)).reason.code == "not_checked"
    assert resolver.asked == []


async def test_a_bad_setting_is_named(monkeypatch):
    monkeypatch.setenv(dnssec.SETTING, "resolver.example")
    assert dnssec.SETTING in (await check("plain.example", "plain.example:443")).reason.message
