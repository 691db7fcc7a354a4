from datetime import UTC, datetime

import pytest

from scanner.attribution import (
    attribute_by_page,
    namespace_attribution,
    namespace_record,
    on_domain,
    package_attribution,
)
from scoring.evidence.package import Release
from scoring.evidence.publisher import Attribution
from scoring.evidence.record import Observer, State
from tests.support.loopback import Response, egress_for, serve

ENDPOINT = "https://mcp.bank.example/mcp"
OBSERVER = Observer(ENDPOINT, datetime(2026, 12, 25, tzinfo=UTC))


@pytest.mark.parametrize(
    ("name", "url", "publisher"),
    [
        ("example.bank/pay", ENDPOINT, "bank.example"),
        ("Example.Bank.MCP/pay", "https://MCP.bank.example.:8443/", "mcp.bank.example"),
        ("uk.co.bank/pay", "https://a.bank.co.uk/", "bank.co.uk"),
        ("io.github.Someone/pay", "https://someone.github.io/mcp", "github.com/someone"),
        ("app.vercel.someone/pay", "https://someone.vercel.app/", "someone.vercel.app"),
        ("io.github.stranger/pay", ENDPOINT, None),
        ("io.github.stranger/pay", "https://someone.github.io/", None),
        ("io.github.bank/pay", "https://github.com/bank", None),
        ("example.bank/pay", "https://notbank.example/", None),
        ("example.bank/pay", "https://bank.example.other.example/", None),
        ("example.bank/pay", "https://bank.example@other.example/", None),
        ("example.bank/pay", "https://other.example\\.bank.example/", None),
        ("example.bank/pay", "https://{tenant}.bank.example/", None),
        ("example.bank.blog/pay", ENDPOINT, None),
        ("app.vercel/pay", "https://someone.vercel.app/", None),
        ("uk.co/pay", "https://bank.co.uk/", None),
        ("com.amazonaws/pay", "https://someone.s3.amazonaws.com/", None),
        ("io.modelcontextprotocol.anonymous/pay", "https://anonymous.modelcontextprotocol.io/", None),
        ("example/pay", ENDPOINT, None),
        ("example.bank", ENDPOINT, None),
    ],
)
def test_a_namespace_speaks_only_for_hosts_under_its_own_domain(name, url, publisher):
    found = namespace_attribution(name, url)
    assert (found and found.publisher) == publisher


@pytest.mark.parametrize(
    ("stated", "publisher"),
    [("io.github.Bank/pay", "github.com/bank"), ("example.other/pay", None), ("", None)],
)
def test_a_package_must_name_its_listing(stated, publisher):
    found = package_attribution("io.github.bank/pay", Release("npm", "pay", "1.0.0", registry_name=stated))
    assert (found and found.publisher) == publisher


def test_a_strangers_listing_neither_gains_nor_spoils_attribution():
    stranger, owner = (
        namespace_attribution(name, ENDPOINT) for name in ("io.github.x/pay", "example.bank/pay")
    )
    assert namespace_record(OBSERVER, [stranger]).state is State.ABSENT
    assert namespace_record(OBSERVER, [stranger, owner]).found.domain == "bank.example"


def test_a_website_is_first_party_only_on_the_attributed_domain():
    assert on_domain("https://docs.bank.example/mcp", "bank.example")
    assert not on_domain("https://bank.example/", "")
    assert not on_domain("https://someone.github.io/", "github.io")


async def by_page(response, host="docs.bank.example"):
    with serve({"/": response}, tls=True, host=host) as site:
        async with egress_for(site).client() as client:
            return await attribute_by_page(client, OBSERVER, "Bank", site.url + "/", ENDPOINT)


def html(body):
    return Response(body, headers={"Content-Type": "text/html"})


@pytest.mark.parametrize(
    ("host", "domain"), [("docs.bank.example", "bank.example"), ("bank-docs.example", "")]
)
async def test_a_page_that_names_both_gives_a_bound_receipt(host, domain):
    record = await by_page(html(f"<h1>Bank MCP</h1><pre>url: &quot;<b>{ENDPOINT}</b>&quot;,</pre>"), host)
    assert record.found == Attribution("Bank", "page", domain)
    assert record.receipt.bound_to == {"endpoint": ENDPOINT, "publisher": "Bank"}
    assert ENDPOINT in record.receipt.passage


@pytest.mark.parametrize(
    "body",
    [
        f"Bank is at {ENDPOINT}-admin.",
        f"Bank is at https://proxy.example/?to={ENDPOINT}",
        f"Banking is at {ENDPOINT}.",
        f"Bank <!-- {ENDPOINT} -->",
    ],
)
async def test_a_page_that_lacks_either_attributes_nothing(body):
    assert (await by_page(html(body))).reason.code == "not_named"


async def test_a_page_that_is_down_proves_nothing():
    assert (await by_page(Response(status=503))).state is State.COULD_NOT_CHECK
