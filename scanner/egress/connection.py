"""One HTTP/1.1 connection, on asyncio and httptools. It costs a fraction of the CPU of httpx's default."""

import asyncio
import ssl
from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, cast

import httptools

from scanner.egress.errors import BadResponse, EgressError, TimedOut, TooLarge
from scoring.limits import KIB

_HEADER_BYTES = 128 * KIB
_BUFFER_BYTES = 256 * KIB


@dataclass(frozen=True)
class TlsInfo:
    """Of a connection whose certificate was verified."""

    issuer: str
    expires_at: datetime | None
    protocol: str

    @classmethod
    def of(cls, session: ssl.SSLObject) -> "TlsInfo":
        certificate: dict[str, Any] = session.getpeercert() or {}
        names = dict(name for part in certificate.get("issuer", ()) for name in part)
        try:
            expires_at = datetime.fromtimestamp(ssl.cert_time_to_seconds(certificate["notAfter"]), UTC)
        except (KeyError, ValueError, OverflowError):
            expires_at = None
        issuer = names.get("organizationName") or names.get("commonName", "")
        return cls(issuer, expires_at, session.version() or "")


class Connection(asyncio.Protocol):
    """Carries one exchange at a time. The `on_` methods are the parser's callbacks."""

    def __init__(self) -> None:
        self.tls: TlsInfo | None = None
        self._loop = asyncio.get_running_loop()
        self._closed = False
        self._waiter: asyncio.Future[None] | None = None
        self._parser: httptools.HttpResponseParser | None = None
        self._reset()

    def _reset(self) -> None:
        self.status = 0
        self.headers: list[tuple[bytes, bytes]] = []
        self.answered = False
        self._body: deque[bytes] = deque()
        self._buffered = self._overhead = 0
        self._paused = self._complete = self._keep_alive = self._head_only = False
        self._error: EgressError | None = None

    @property
    def reusable(self) -> bool:
        return self._complete and self._keep_alive and not self._closed

    async def exchange(self, request: bytes, deadline: float, *, head_only: bool) -> None:
        """Send a request, and wait for the reply's status and headers."""
        self._resume()
        self._reset()
        self._head_only = head_only
        self._parser = httptools.HttpResponseParser(self)
        self._parser.set_dangerous_leniencies(lenient_optional_cr_before_lf=True)
        if self._closed:
            raise BadResponse("The server closed the connection without a reply.")
        self._transport.write(request)
        while not self.status:
            await self._more(deadline)

    async def read(self, deadline: float) -> bytes:
        """The next piece of the body, or nothing at its end."""
        while not self._body:
            if self._complete:
                return b""
            await self._more(deadline)
        piece = b"".join(self._body)
        self._body.clear()
        self._buffered = 0
        self._resume()
        return piece

    def close(self) -> None:
        # A polite TLS shutdown would let the peer keep us waiting.
        if not self._closed:
            self._closed = True
            self._transport.abort()

    async def _more(self, deadline: float) -> None:
        if self._error:
            raise self._error
        if self._loop.time() >= deadline:
            raise TimedOut("The server did not finish its reply in time.")
        self._waiter = self._loop.create_future()
        timer = self._loop.call_at(deadline, self._wake)
        try:
            await self._waiter
        finally:
            timer.cancel()

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def _resume(self) -> None:
        if self._paused and not self._closed:
            self._paused = False
            self._transport.resume_reading()

    def _fail(self, error: EgressError) -> None:
        self._error = self._error or error
        self.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if session := transport.get_extra_info("ssl_object"):
            self.tls = TlsInfo.of(session)

    def data_received(self, data: bytes) -> None:
        if self._parser is None or self._complete:
            self.close()
            return
        self.answered = True
        self._overhead += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._fail(BadResponse("The server's reply is not valid HTTP."))
        if self._overhead > _HEADER_BYTES and not self._complete:
            self._fail(TooLarge(f"The reply's headers are larger than {_HEADER_BYTES // KIB} KiB."))
        if self._buffered > _BUFFER_BYTES and not (self._paused or self._closed):
            self._paused = True
            self._transport.pause_reading()
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self._closed = True
        framed = any(
            name == b"content-length" or (name == b"transfer-encoding" and b"chunked" in value.lower())
            for name, value in self.headers
        )
        if self.status and not (framed or exc or self._error):
            self._complete = True
        self._fail(BadResponse("The server closed the connection before its reply was complete."))
        self._parser = None
        self._wake()

    def on_message_begin(self) -> None:
        if self._complete:
            self.close()

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:
            self.headers.append((name.lower(), value.strip()))

    def on_headers_complete(self) -> None:
        if self._parser is None or self.status:
            return
        status = self._parser.get_status_code()
        if status < 200:
            self.headers.clear()
            return
        self.status = status
        self._complete = self._head_only

    def on_body(self, body: bytes) -> None:
        if not self._complete:
            self._overhead = 0
            self._buffered += len(body)
            self._body.append(body)

    def on_message_complete(self) -> None:
        if self._parser and self.status and not self._complete:
            self._complete = True
            self._keep_alive = self._parser.should_keep_alive()
