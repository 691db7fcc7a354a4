"""A session with a hosted server, over whichever transport it speaks."""

import asyncio

from scanner.mcp.errors import NotMcp, RpcError, SessionError
from scanner.mcp.link import Link
from scanner.mcp.session import Surface, read_surface
from scanner.mcp.sse import open_sse
from scanner.mcp.streamable import OlderTransport, StreamableChannel
from scoring import limits
from scoring.evidence.endpoint import Outcome


async def read_hosted_server(link: Link, seconds: float = limits.SESSION_SECONDS) -> Surface:
    now = asyncio.get_running_loop().time
    deadline = now() + seconds
    channel = StreamableChannel(link)
    try:
        surface = await read_surface(channel, seconds)
    except SessionError as error:
        wrong_method = isinstance(error, NotMcp | RpcError) and error.status in (400, 404, 405)
        if not (wrong_method or isinstance(error, OlderTransport)):
            raise
        first_failure = error
    else:
        if not any(failure.final for failure in surface.failures.values()):
            await channel.goodbye()
        return surface

    opened = False
    try:
        async with open_sse(link, deadline - now()) as older:
            opened = True
            return await read_surface(older, deadline - now())
    except SessionError as error:
        # The GET was a guess. If it found nothing, the answer to the POST says more.
        if opened or error.outcome not in (Outcome.NOT_MCP, Outcome.PARTIAL):
            raise
        raise first_failure from None
