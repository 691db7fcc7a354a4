"""An httpx transport that dials only the addresses it is handed, and never looks a name up."""

import asyncio
import errno
import re
import socket
import ssl
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

import httpx

from scanner.egress.addresses import Address
from scanner.egress.connection import Connection
from scanner.egress.errors import BadResponse, EgressError, OurOutage, Refused, TlsFailed, Unreachable
from scanner.egress.urls import Origin

_TOKEN = re.compile(rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_CONNECT_SECONDS = 10
_REFUSALS = {errno.ECONNREFUSED, errno.ECONNRESET}


class Route(NamedTuple):
    """A request's vetted destination, and the event loop's time by which its reply must have ended."""

    origin: Origin
    addresses: Sequence[Address]
    deadline: float


class PinnedTransport(httpx.AsyncBaseTransport):
    def __init__(self, ssl_context: ssl.SSLContext) -> None:
        self._ssl_context = ssl_context
        self._open: set[Connection] = set()
        self._idle: defaultdict[Origin, list[Connection]] = defaultdict(list)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        route: Route = request.extensions["route"]
        message = _serialise(request)
        while True:
            idle = self._idle[route.origin]
            reused = bool(idle)
            connection = idle.pop() if idle else await self._connect(route)
            try:
                await connection.exchange(message, route.deadline, head_only=request.method == "HEAD")
            except BaseException as error:
                self._discard(connection)
                # A server may close an idle connection just as we reuse it.
                if not (reused and isinstance(error, BadResponse) and not connection.answered):
                    raise
            else:
                return httpx.Response(
                    connection.status,
                    headers=connection.headers,
                    stream=_Body(self, connection, route),
                    extensions={"tls": connection.tls},
                )

    def release(self, connection: Connection, origin: Origin) -> None:
        if connection.reusable:
            self._idle[origin].append(connection)
        else:
            self._discard(connection)

    async def aclose(self) -> None:
        for connection in list(self._open):
            self._discard(connection)
        # Sockets close on the loop's next turn, and the loop may be about to end.
        await asyncio.sleep(0)

    def _discard(self, connection: Connection) -> None:
        connection.close()
        self._open.discard(connection)

    async def _connect(self, route: Route) -> Connection:
        stream = await dial_any(route)
        host, secure = route.origin.host, route.origin.scheme == "https"
        try:
            async with asyncio.timeout_at(route.deadline):
                _, connection = await asyncio.get_running_loop().create_connection(
                    Connection,
                    sock=stream,
                    ssl=self._ssl_context if secure else None,
                    server_hostname=host if secure else None,
                )
        except ssl.SSLCertVerificationError as error:
            problem = error.verify_message.rstrip(".")
            raise TlsFailed(
                f"The certificate of {host} failed verification: {problem}.", code="bad_certificate"
            ) from None
        except OSError as error:
            if not secure:
                raise BadResponse("The server closed the connection without a reply.") from None
            problem = "it timed out" if isinstance(error, TimeoutError) else "the server broke it off"
            if isinstance(error, ssl.SSLError) and error.reason:
                problem = error.reason.lower().replace("_", " ")
            raise TlsFailed(f"The TLS handshake with {host} failed: {problem}.") from None
        self._open.add(connection)
        return connection


class _Body(httpx.AsyncByteStream):
    def __init__(self, transport: PinnedTransport, connection: Connection, route: Route) -> None:
        self._transport, self._connection, self._route = transport, connection, route

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while piece := await self._connection.read(self._route.deadline):
            yield piece

    async def aclose(self) -> None:
        self._transport.release(self._connection, self._route.origin)


def _serialise(request: httpx.Request) -> bytes:
    lines = [b"%s %s HTTP/1.1" % (request.method.encode(), request.url.raw_path)]
    for name, value in request.headers.raw:
        if not _TOKEN.fullmatch(name) or _CONTROL.search(value):
            raise Refused("A request header holds a character that HTTP forbids.", code="bad_header")
        lines.append(b"%s: %s" % (name, value))
    return b"\r\n".join([*lines, b"", request.content])


async def dial_any(route: Route) -> socket.socket:
    now = asyncio.get_running_loop().time
    failures: list[EgressError] = []
    for tried, address in enumerate(route.addresses):
        share = min((route.deadline - now()) / (len(route.addresses) - tried), _CONNECT_SECONDS)
        try:
            async with asyncio.timeout(share):
                return await dial(address, route.origin.port)
        except OSError as error:
            failures.append(_dial_failure(error, route.origin))
    # Having no IPv6 route does not excuse a server whose IPv4 address refused us.
    raise min(failures, key=lambda failure: failure.ours)


async def dial(address: Address, port: int) -> socket.socket:
    stream = socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6)
    try:
        stream.setblocking(False)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await asyncio.get_running_loop().sock_connect(stream, (str(address), port))
    except BaseException:
        stream.close()
        raise
    return stream


def _dial_failure(error: OSError, origin: Origin) -> EgressError:
    if isinstance(error, TimeoutError):
        return Unreachable(f"Connecting to {origin.pair} timed out.", code="connect_timeout")
    if error.errno in _REFUSALS:
        return Unreachable(f"{origin.pair} refused the connection.", code="connection_refused")
    return OurOutage(f"We have no route to {origin.host} ({errno.errorcode.get(error.errno or 0, 'error')}).")
