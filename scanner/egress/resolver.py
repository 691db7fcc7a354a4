"""Names to addresses, keeping "no such name" apart from "we cannot look names up"."""

import asyncio
import socket
from collections.abc import Sequence
from typing import Protocol

from scanner.egress.errors import OurOutage, Unreachable

# Exists for as long as DNS does. It is only ever looked up, never contacted.
ROOT_SERVER = "a.root-servers.net"
_NO_SUCH_NAME = {socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME)}


class Resolver(Protocol):
    async def resolve(self, host: str) -> Sequence[str]:
        """The host's addresses; none if the name does not exist. Raises OurOutage if it cannot tell."""


class SystemResolver:
    """Some systems report every name as missing while offline, so a miss counts only if `canary` resolves."""

    def __init__(self, canary: str | None = None) -> None:
        self._canary = canary

    async def resolve(self, host: str) -> Sequence[str]:
        addresses = await self._look_up(host)
        if not addresses and self._canary and not await self._look_up(self._canary):
            raise resolver_down(host)
        return addresses

    async def _look_up(self, host: str) -> list[str]:
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except OSError as error:
            if isinstance(error, socket.gaierror) and error.errno in _NO_SUCH_NAME:
                return []
            raise resolver_down(host) from None
        return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def resolver_down(host: str) -> OurOutage:
    return OurOutage(f"Our resolver gave no answer for {host}.", code="resolver_down")


def no_such_name(host: str) -> Unreachable:
    return Unreachable(f"{host} has no address in DNS.", code="no_such_host")
