"""HTTP and HTTPS stand-ins on loopback, and an Egress that may reach them and nothing else.

    with serve({"/a": Response(json={"b": 1}), "POST /c": handler}, tls=True) as site:
        async with egress_for(site).client() as client:
            await client.fetch("GET", site.url + "/a")
        assert site.requests[0].path == "/a"

A handler takes a Request and returns a Response; it may be async. Servers run on a background thread, so
synchronous tests and subprocesses can use them too.
"""

import asyncio
import inspect
import json
import ssl
import threading
from collections.abc import Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

import trustme

from scanner.egress import Egress, EgressPolicy, MemoryRateLimiter

HOST = "127.0.0.1"


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]  # names in lower case
    body: bytes

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        return dict(parse_qsl(self.target.partition("?")[2]))

    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    """`body` is bytes, text or an async iterator of bytes. `raw` sends the body alone, then hangs up."""

    body: Any = b""
    status: int = 200
    headers: Any = field(default_factory=dict)  # a mapping, or a list of pairs
    json: Any = None
    raw: bool = False


def redirect(location, status=307):
    return Response(status=status, headers={"Location": location})


@cache
def authority():
    return trustme.CA()


@cache
def client_context():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority().configure_trust(context)
    return context


@cache
def server_context(*names, issuer=None, **certificate_options):
    """For a bad certificate, pass other names, `issuer=trustme.CA()` or a past `not_after`."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (issuer or authority()).issue_cert(*names, **certificate_options).configure_cert(context)
    return context


@cache
def _background_loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="loopback", daemon=True).start()
    return loop


def _in_background(coroutine):
    return asyncio.run_coroutine_threadsafe(coroutine, _background_loop()).result(30)


class Site:
    """`routes` is one handler, or a mapping from "/path" or "METHOD /path" that may be changed later."""

    def __init__(self, routes, *, tls=False, host=HOST, record=True):
        self.routes = routes
        self.host = host
        self.port = 0
        self.requests = []
        self.connections = 0
        self._context = server_context(host) if tls is True else tls or None
        self._record = record
        self._conversations = set()

    @property
    def pair(self):
        return f"{self.host}:{self.port}"

    @property
    def url(self):
        return f"{'https' if self._context else 'http'}://{self.pair}"

    async def start(self):
        address = self.host if self.host.startswith("127.") else HOST
        self._server = await asyncio.start_server(
            self._converse, address, self.port, ssl=self._context, backlog=1024
        )
        self.port = self._server.sockets[0].getsockname()[1]

    async def stop(self):
        self._server.close()
        for conversation in self._conversations:
            conversation.cancel()
        await asyncio.gather(*self._conversations, return_exceptions=True)

    async def _converse(self, reader, writer):
        self.connections += 1
        self._conversations.add(asyncio.current_task())
        try:
            with suppress(
                OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError, asyncio.CancelledError
            ):
                while True:
                    request = await _read_request(reader)
                    if self._record:
                        self.requests.append(request)
                    response = await self._answer(request)
                    await _write_response(writer, request, response)
                    if response.raw:
                        writer.close()
                        await writer.wait_closed()
                        break
        finally:
            writer.transport.abort()
            self._conversations.discard(asyncio.current_task())

    async def _answer(self, request):
        answer = self.routes
        if isinstance(answer, Mapping):
            keys = (f"{request.method} {request.path}", request.target, request.path)
            answer = next((answer[key] for key in keys if key in answer), None)
        if callable(answer):
            answer = answer(request)
        if inspect.isawaitable(answer):
            answer = await answer
        return answer or Response("Not found", 404)


async def _read_request(reader):
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").rstrip().split("\r\n")
    method, target, _ = first.split(" ")
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    return Request(method, target, headers, await reader.readexactly(int(headers.get("content-length", 0))))


async def _write_response(writer, request, response):
    body = response.body if response.json is None else json.dumps(response.json)
    body = body.encode() if isinstance(body, str) else body
    headers = list(response.headers.items() if isinstance(response.headers, Mapping) else response.headers)
    if response.json is not None and not any(name.lower() == "content-type" for name, _ in headers):
        headers.append(("Content-Type", "application/json"))
    whole = isinstance(body, bytes)
    headers.append(("Content-Length", len(body)) if whole else ("Transfer-Encoding", "chunked"))
    lines = [f"HTTP/1.1 {response.status} Status", *(f"{name}: {value}" for name, value in headers), "", ""]
    head = b"" if response.raw else "\r\n".join(lines).encode()
    if request.method == "HEAD":
        writer.write(head)
    elif whole:
        writer.write(head + body)
    else:
        writer.write(head)
        async for piece in body:
            writer.write(piece if response.raw else b"%x\r\n%s\r\n" % (len(piece), piece))
            await writer.drain()
            await asyncio.sleep(0)
        writer.write(b"" if response.raw else b"0\r\n\r\n")
    await writer.drain()


@contextmanager
def serve(routes, **options):
    """`tls` is True or an SSLContext. `host` may be any name: `egress_for` resolves it to loopback."""
    site = Site(routes, **options)
    _in_background(site.start())
    try:
        yield site
    finally:
        _in_background(site.stop())


@contextmanager
def down(*sites):
    """They refuse connections, and then come back at the same addresses."""
    for site in sites:
        _in_background(site.stop())
    try:
        yield
    finally:
        for site in sites:
            _in_background(site.start())


class FakeResolver:
    """Answers from a table whose values are lists of addresses, or an exception to raise."""

    def __init__(self, answers=None):
        self.answers = dict(answers or {})
        self.asked = []

    async def resolve(self, host):
        self.asked.append(host)
        answer = self.answers.get(host, [])
        if isinstance(answer, Exception):
            raise answer
        return answer


def egress_for(*sites, environment=None, limiter=None):
    """Takes anything with a `pair`, or "host:port". `environment` may set INDEX_NPM_URL and the like."""
    pairs = [getattr(site, "pair", site) for site in sites]
    policy = EgressPolicy.from_environment(pairs, environment={"INDEX_EGRESS": "none", **(environment or {})})
    return Egress(
        policy,
        resolver=FakeResolver({pair.rpartition(":")[0]: [HOST] for pair in pairs}),
        limiter=limiter or MemoryRateLimiter(),
        ssl_context=client_context(),
    )


def environment_for(folder, *sites):
    """The settings with which a subprocess reaches and trusts these sites."""
    trusted = folder / "loopback-ca.pem"
    authority().cert_pem.write_to_path(trusted)
    return {
        "INDEX_EGRESS": "none",
        "INDEX_EGRESS_ALLOW": ",".join(site.pair for site in sites),
        "SSL_CERT_FILE": str(trusted),
    }
