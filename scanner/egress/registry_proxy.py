"""A loopback proxy for npm and uv. It reaches the package registries, and refuses every other host."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from scanner.egress.client import Client, Egress
from scanner.egress.errors import EgressError, Refused
from scanner.egress.urls import Origin, origin_of, parse_url

_CONNECT_SECONDS = 20
_HOP_HEADERS = ("connection:", "proxy-connection:", "proxy-authorization:", "keep-alive:", "host:")


@dataclass
class RegistryProxy:
    """`refused` lists the hosts that were asked for in vain; `failure` is the registry's last fault."""

    client: Client
    origins: frozenset[Origin]
    url: str = ""
    refused: set[str] = field(default_factory=set)
    failure: EgressError | None = None

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, ValueError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            first, *headers = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").rstrip().split("\r\n")
            method, target, _ = first.split(" ")
            try:
                upstream, to_upstream = await self._connect(self._destination(method, target))
            except EgressError as error:
                status = "403 Forbidden" if isinstance(error, Refused) else "502 Bad Gateway"
                writer.write(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode())
                return
            try:
                if method == "CONNECT":
                    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                    await asyncio.gather(_copy(reader, to_upstream), _copy(upstream, writer))
                else:
                    to_upstream.write(_forwarded(method, target, headers))
                    # One request a connection, so that each one's host is checked.
                    head = (await upstream.readuntil(b"\r\n\r\n")).decode("latin-1").rstrip().split("\r\n")
                    writer.write(_closing_head(head))
                    await asyncio.gather(_close_after(reader, to_upstream), _copy(upstream, writer))
            finally:
                to_upstream.transport.abort()

    def _destination(self, method: str, target: str) -> Origin:
        origin = origin_of(f"https://{target}" if method == "CONNECT" else target)
        for registry in self.origins:
            if registry.pair == origin.pair and method in ("CONNECT", "GET", "HEAD"):
                return registry
        self.refused.add(origin.host)
        raise Refused(f"{origin.host} is not the package registry.")

    async def _connect(self, origin: Origin) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        try:
            return await asyncio.open_connection(sock=await self.client.connect(origin, _CONNECT_SECONDS))
        except EgressError as error:
            self.failure = error
            raise


@asynccontextmanager
async def registry_proxy(egress: Egress, urls: Iterable[str]) -> AsyncIterator[RegistryProxy]:
    """Lets through the origins of `urls` alone, and those only if the egress policy does."""
    conversations: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        conversation = asyncio.create_task(proxy.converse(reader, writer))
        conversations.add(conversation)
        conversation.add_done_callback(conversations.discard)
        conversation.add_done_callback(lambda _: writer.close())

    async with egress.client() as client:
        proxy = RegistryProxy(client, frozenset(map(origin_of, urls)))
        server = await asyncio.start_server(accept, "127.0.0.1", 0)
        proxy.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield proxy
        finally:
            server.close()
            for conversation in conversations:
                conversation.cancel()
            await asyncio.gather(*conversations, return_exceptions=True)


def _forwarded(method: str, target: str, headers: list[str]) -> bytes:
    url = parse_url(target)[0]
    first = f"{method} {url.raw_path.decode()} HTTP/1.1"
    return _closing_head([first, *headers], f"Host: {url.netloc.decode()}")


def _closing_head(lines: list[str], *added: str) -> bytes:
    kept = (line for line in lines if not line.lower().startswith(_HOP_HEADERS))
    return "\r\n".join([*kept, *added, "Connection: close", "", ""]).encode("latin-1")


async def _copy(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while chunk := await source.read(256 * 1024):
            target.write(chunk)
            await target.drain()
    target.close()


async def _close_after(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        await source.read(1)
    target.close()
