import asyncio
import gzip
import hashlib
import zlib
from datetime import UTC, datetime

import pytest
import trustme

from scanner.egress import EgressError, Redirects
from tests.support.loopback import FakeResolver, Response, egress_for, redirect, serve, server_context

NOW = datetime(2026, 12, 25, tzinfo=UTC)


async def get(*sites, method="GET", environment=None, **options):
    async with egress_for(*sites, environment=environment).client() as client:
        return await client.fetch(method, sites[0].url + "/", **options)


async def code_of(*sites, **options):
    with pytest.raises(EgressError) as caught:
        await get(*sites, **options)
    return caught.value.reason.code


async def forever(piece, pause=0):
    while True:
        yield piece
        await asyncio.sleep(pause)


async def test_a_named_host_keeps_its_name_and_we_say_who_we_are():
    with serve({"/": Response("hello")}, tls=True, host="a.example") as site:
        reply = await get(site, environment={"INDEX_CONTACT_URL": "https://index.example/about"})
    sent = site.requests[0].headers
    assert sent["host"] == site.pair
    assert (
        sent["user-agent"].startswith("mcp-index/") and "+https://index.example/about" in sent["user-agent"]
    )
    assert reply.tls.protocol == "TLSv1.3" and reply.tls.expires_at > NOW
    assert reply.receipt("test", "1", NOW).response_sha256 == hashlib.sha256(b"hello").hexdigest()


@pytest.mark.parametrize(
    "context",
    [
        lambda: server_context("other.example"),
        lambda: server_context("a.example", issuer=trustme.CA()),
        lambda: server_context("a.example", not_after=datetime(2020, 1, 1, tzinfo=UTC)),
    ],
    ids=["wrong name", "unknown issuer", "expired"],
)
async def test_a_bad_certificate(context):
    with serve({}, tls=context(), host="a.example") as site:
        assert await code_of(site) == "bad_certificate"
    assert not site.requests


@pytest.mark.parametrize(
    "raw",
    [
        b"HTTP/1.0 200 OK\r\n\r\nhi",
        b"HTTP/1.1 200 OK\nContent-Length: 2\n\nhi",
        b"HTTP/1.1 103 Early\r\nLink: a\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1\r\ni\r\n0\r\nA: b\r\n\r\n",
        b"HTTP/1.1 200\r\nX: \xff\r\nContent-Length: 2\r\n\r\nhiHTTP/1.1 500 No\r\n\r\n!",
    ],
    ids=["until close", "bare LF", "informational", "trailers", "unasked second reply"],
)
@pytest.mark.parametrize("tls", [False, True])
async def test_framing(raw, tls):
    with serve({"/": Response(raw, raw=True)}, tls=tls) as site:
        reply = await get(site)
    assert (reply.status, reply.body) == (200, b"hi")


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (lambda: Response(b"SSH-2.0\r\n", raw=True), "bad_response"),
        (lambda: Response(b"", raw=True), "bad_response"),
        (lambda: Response(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhi", raw=True), "bad_response"),
        (
            lambda: Response(gzip.compress(b"hello")[:-6], headers={"Content-Encoding": "gzip"}),
            "bad_response",
        ),
        (lambda: Response(b"hi", headers={"Content-Encoding": "br"}), "bad_response"),
        (lambda: Response(forever(b"HTTP/1.1 100 Continue\r\n\r\n" * 999), raw=True), "too_large"),
        (lambda: Response(headers={"X": "a" * 900_000}), "too_large"),
        (lambda: Response(forever(b"a" * 9999)), "too_large"),
        (lambda: Response(gzip.compress(bytes(10**7)), headers={"Content-Encoding": "gzip"}), "too_large"),
        (
            lambda: Response(forever(gzip.compress(b"") * 999), headers={"Content-Encoding": "gzip"}),
            "too_large",
        ),
    ],
)
async def test_broken_and_endless_replies(response, code):
    with serve({"/": response()}) as site:
        assert await code_of(site, max_bytes=100_000) == code


async def test_the_deadline_is_for_the_whole_reply():
    with serve({"/": Response(forever(b"a", 0.02))}) as site:
        assert await code_of(site, seconds=0.5) == "timed_out"


@pytest.mark.parametrize(
    ("encoding", "compress"), [("gzip", gzip.compress), ("deflate", zlib.compress), ("", bytes)]
)
async def test_a_body_of_exactly_the_limit(encoding, compress):
    body = b"abcd" * 2**18
    with serve({"/": Response(compress(body), headers={"Content-Encoding": encoding})}) as site:
        assert (await get(site, max_bytes=len(body))).body == body
        assert await code_of(site, max_bytes=len(body) - 1) == "too_large"
        assert (await get(site, method="HEAD")).body == b""


async def test_an_unfinished_stream_gives_no_receipt():
    with serve({"/": Response(forever(b"a", 0.02))}) as site:
        async with egress_for(site).client() as client, client.stream("GET", site.url) as reply:
            await anext(reply.chunks())
    with pytest.raises(ValueError, match="no receipt"):
        reply.receipt("test", "1", NOW)


async def test_connections_are_reused_and_replaced_when_closed():
    closing = Response(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", raw=True)
    with serve({"/": Response(), "/last": closing}) as site:
        async with egress_for(site).client() as client:
            statuses = [(await client.fetch("GET", site.url + path)).status for path in ("/", "/last", "/")]
    assert (statuses, site.connections) == ([200] * 3, 2)


@pytest.mark.parametrize("headers", [{"X": "a\r\nY: b"}, {"X Y": "a"}, {"X": "é"}])
async def test_a_header_cannot_smuggle_another(headers):
    with serve({}) as site:
        assert await code_of(site, headers=headers) == "bad_header"
    assert not site.connections


async def test_two_same_origin_redirects_keep_the_post_but_not_the_credentials():
    with serve({"/": redirect("/a", 301), "/a": redirect("b"), "/b": Response("end")}) as site:
        reply = await get(site, method="POST", content=b"x", credentials={"X-Key": "secret"})
        assert reply.url == site.url + "/b"
        sent = [(request.body, request.headers.get("x-key")) for request in site.requests]
        assert sent == [(b"x", "secret"), (b"x", None), (b"x", None)]
        assert (await get(site, redirects=Redirects.NONE)).status == 301
        site.routes.update({"/b": redirect("/c"), "/c": Response()})
        assert await code_of(site) == "redirect_refused"


async def test_another_origin_only_when_vetted_and_without_credentials():
    with serve({"/": Response("there")}) as there, serve({"/": redirect(there.url)}) as here:
        assert await code_of(here, there) == "redirect_refused"
        assert await code_of(here, redirects=Redirects.VETTED) == "not_checked"
        assert not there.connections
        await get(here, there, redirects=Redirects.VETTED, headers={"X-Key": "secret", "Accept": "a/b"})
        assert "x-key" not in there.requests[0].headers and there.requests[0].headers["accept"] == "a/b"
        with serve({"/": redirect(there.url)}, tls=True) as secure:
            assert await code_of(secure, there, redirects=Redirects.VETTED) == "redirect_refused"


async def test_a_redirect_to_a_private_address_is_refused_before_connecting():
    with serve({}, host="inner.example") as inner, serve({"/": redirect(inner.url)}) as outer:
        egress = egress_for(outer, environment={"INDEX_EGRESS": "all"})
        egress.resolver = FakeResolver({"inner.example": ["127.0.0.1"]})
        async with egress.client() as client:
            with pytest.raises(EgressError, match="not a public address"):
                await client.fetch("GET", outer.url, redirects=Redirects.VETTED)
    assert not inner.connections


@pytest.mark.parametrize("location", ["https://[bad", "javascript:alert(1)", "//a:b@c/"])
async def test_an_unusable_redirect(location):
    with serve({"/": redirect(location)}) as site:
        assert await code_of(site, redirects=Redirects.VETTED) == "redirect_refused"


async def test_passing_failures_are_retried():
    answers = [Response("ok"), Response(b"", raw=True), Response(status=503)]
    with serve(lambda request: answers.pop()) as site:
        assert (await get(site, retries=2)).body == b"ok"


async def test_a_long_retry_after_holds_later_clients_too():
    with serve({"/": Response(status=429, headers={"Retry-After": "600"})}) as site:
        egress = egress_for(site)
        async with egress.client() as client:
            assert (await client.fetch("GET", site.url, retries=3)).status == 429
        async with egress.client() as client:
            with pytest.raises(EgressError, match="holding back"):
                await client.fetch("GET", site.url)
    assert len(site.requests) == 1
