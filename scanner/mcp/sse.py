"""The deprecated HTTP+SSE transport: replies arrive on one GET, and messages go where it says."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from scanner.egress import BadUrl, EgressError, Reply, join_url, origin_of
from scanner.mcp.channel import StreamChannel
from scanner.mcp.errors import Ended, NotMcp, SessionError
from scanner.mcp.events import Event, EventParser
from scanner.mcp.link import Link, unexpected
from scanner.mcp.messages import Inbox
from scanner.mcp.streamable import EVENT_STREAM
from scoring import limits
from scoring.evidence.endpoint import Outcome
from scoring.evidence.surface import Transport

_STREAM_BYTES = 4 * limits.CATALOGUE_BYTES + limits.RESPONSE_BYTES


class SseChannel(StreamChannel):
    transport = Transport.SSE

    def __init__(self, link: Link, endpoint: str, events: AsyncIterator[Event]) -> None:
        super().__init__(Inbox(link.redactor))
        self._link = link
        self._endpoint = endpoint
        self._frames = (event.data async for event in events if event.name == "message")

    async def send(self, message: bytes, seconds: float) -> None:
        headers = {"content-type": "application/json", "accept": f"application/json, {EVENT_STREAM}"}
        async with self._link.open("POST", headers, seconds, content=message, url=self._endpoint) as reply:
            if not reply.ok:
                raise unexpected(reply)

    def ended(self) -> Ended:
        return Ended("The event stream ended before the server answered.", code="stream_ended")


@asynccontextmanager
async def open_sse(link: Link, seconds: float) -> AsyncIterator[SseChannel]:
    try:
        async with (
            asyncio.timeout(min(seconds, limits.RESPONSE_SECONDS)) as opening,
            link.open("GET", {"accept": EVENT_STREAM}, seconds, max_bytes=_STREAM_BYTES) as reply,
        ):
            if not reply.ok or reply.media_type != EVENT_STREAM:
                raise unexpected(reply)
            events = _events(link, reply)
            channel = SseChannel(link, await _message_endpoint(reply.url, events), events)
            opening.reschedule(None)
            try:
                yield channel
            finally:
                await channel.stop_reading()
    except TimeoutError:
        raise _no_endpoint() from None


async def _events(link: Link, reply: Reply) -> AsyncIterator[Event]:
    parser = EventParser()
    try:
        async for chunk in reply.chunks():
            for event in parser.feed(chunk):
                yield event
    except EgressError as error:
        raise link.failure(error) from None


async def _message_endpoint(stream_url: str, events: AsyncIterator[Event]) -> str:
    async for event in events:
        if event.name == "endpoint" and event.data:
            try:
                endpoint = join_url(stream_url, event.data.decode(errors="replace").strip())
                if origin_of(endpoint) == origin_of(stream_url):
                    return endpoint
            except BadUrl:
                pass
            error = SessionError(
                "The event stream names a message endpoint on another origin, which we do not contact. "
                "Have it name a relative path.",
                code="foreign_endpoint",
            )
            error.outcome = Outcome.REFUSED
            raise error
    raise _no_endpoint()


def _no_endpoint() -> NotMcp:
    return NotMcp("The server opened no event stream that names a message endpoint.")
