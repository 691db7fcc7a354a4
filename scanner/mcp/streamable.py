"""Streamable HTTP: one POST a message, answered in JSON or as an event stream."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import suppress

from scanner.egress import EgressError, Reply
from scanner.mcp.channel import Channel, too_large
from scanner.mcp.errors import Ended, LoginRequired, NotMcp, SessionError, SessionExpired, asks_for_login
from scanner.mcp.events import Event, EventParser
from scanner.mcp.link import Link, unexpected
from scanner.mcp.messages import INITIALIZE, MODERN_REVISIONS, Answer, Call, Inbox
from scoring.evidence.surface import Transport

EVENT_STREAM = "text/event-stream"
_HEADER_SAFE = re.compile(r"[!-~]{1,1024}")
_MOST_RESUMPTIONS = 8
_DEFAULT_RETRY_SECONDS = 0.5
_GOODBYE_SECONDS = 2
# A stream that ends this soon after our answer leaves its connection fit for the next request.
_LINGER_SECONDS = 0.1


class OlderTransport(NotMcp):
    """The reply opened an HTTP+SSE stream."""


class StreamableChannel(Channel):
    transport = Transport.STREAMABLE_HTTP

    def __init__(self, link: Link) -> None:
        super().__init__(Inbox(link.redactor))
        self._link = link
        self._session_id = ""
        self._revision = ""

    async def request(self, call: Call, seconds: float) -> Answer:
        now = asyncio.get_running_loop().time
        deadline = now() + seconds
        self._revision = call.revision
        if call.method == INITIALIZE:
            self._session_id = ""
        headers = self._headers()
        if call.revision in MODERN_REVISIONS:
            headers["mcp-method"] = call.method
        parser = EventParser()
        async with self._link.open("POST", headers, seconds, content=call.encode()) as reply:
            if not reply.ok:
                return self._error_in(reply, call)
            offered = reply.headers.get("mcp-session-id", "")
            if call.method == INITIALIZE and _HEADER_SAFE.fullmatch(offered):
                self._session_id = offered
            answer = await self._answer_in(reply, call, parser)
        for _ in range(_MOST_RESUMPTIONS):
            pause = _DEFAULT_RETRY_SECONDS if parser.retry_seconds is None else parser.retry_seconds
            if answer or not _HEADER_SAFE.fullmatch(parser.last_id) or now() + pause >= deadline:
                break
            await asyncio.sleep(pause)
            headers = {**self._headers(), "accept": EVENT_STREAM, "last-event-id": parser.last_id}
            async with self._link.open("GET", headers, deadline - now()) as reply:
                if not reply.ok:
                    break
                answer = await self._answer_in(reply, call, parser)
        if call.method == INITIALIZE and (answer is None or answer.message.get("error")):
            self._session_id = ""
        if answer is None:
            raise Ended(f"The event stream ended before {call.method} was answered.", code="stream_ended")
        return answer

    async def notify(self, call: Call, seconds: float) -> None:
        self._revision = call.revision
        await self._post(call.encode(), seconds)

    async def goodbye(self) -> None:
        if self._session_id:
            with suppress(SessionError):
                async with self._link.open("DELETE", self._headers(), _GOODBYE_SECONDS):
                    pass

    def _headers(self) -> dict[str, str]:
        headers = {
            "accept": f"application/json, {EVENT_STREAM}",
            "content-type": "application/json",
            "mcp-protocol-version": self._revision,
            "mcp-session-id": self._session_id,
        }
        return {name: value for name, value in headers.items() if value}

    async def _post(self, message: bytes, seconds: float) -> None:
        async with self._link.open("POST", self._headers(), seconds, content=message) as reply:
            if reply.ok:
                await _linger(reply.chunks())

    def _error_in(self, reply: Reply, call: Call) -> Answer:
        # Some frameworks send "method not found" as a 404 too; those carry our id.
        message = self.inbox.answer_in(reply.body, call, any_error=True)
        if reply.status == 404 and self._session_id and not (message and message.get("id") == call.id):
            raise SessionExpired("The server lost our session. Replicas must share sessions, or use none.")
        if message and message.get("error") and "jsonrpc" in message and reply.status < 500:
            return Answer(message, reply.body, reply.status)
        raise self._not_an_answer(reply, reply.body)

    def _not_an_answer(self, reply: Reply, body: bytes) -> SessionError:
        is_json = body.lstrip().startswith(b"{")
        if is_json and reply.status in (200, 400) and asks_for_login(body[:500].decode(errors="replace")):
            message = f"The server asks for a login, with HTTP {reply.status} in place of 401."
            return LoginRequired(message, status=reply.status)
        return unexpected(reply)

    async def _answer_in(self, reply: Reply, call: Call, parser: EventParser) -> Answer | None:
        chunks = reply.chunks()
        first = b""
        while not first and (chunk := await anext(chunks, None)) is not None:
            first = chunk.lstrip(b" \t\r\n\xef\xbb\xbf")
        # Content types are often wrong, so the first bytes decide.
        if first.startswith((b"{", b"[")):
            body = b"".join([first, *[chunk async for chunk in chunks]])
            message = self.inbox.answer_in(body, call, any_error=True)
            if message is None or not message.keys() & {"jsonrpc", "id"}:
                raise self._not_an_answer(reply, body)
            return Answer(message, body, reply.status)
        if reply.media_type != EVENT_STREAM and not first.startswith((b"event:", b"data:")):
            raise unexpected(reply)
        piece: bytes | None = first
        while True:
            for event in parser.finish() if piece is None else parser.feed(piece):
                if answer := await self._answer_in_event(event, call, reply.status):
                    await _linger(chunks)
                    return answer
            if piece is None:
                return None
            piece = await anext(chunks, None)

    async def _answer_in_event(self, event: Event, call: Call, status: int) -> Answer | None:
        if event.name == "endpoint":
            raise OlderTransport("The server answered a POST with the start of an HTTP+SSE stream.")
        if event.data is None:
            raise too_large()
        message = self.inbox.answer_in(event.data, call, any_error=True)
        for owed in self.inbox.owed_replies():
            await self._post(owed, _GOODBYE_SECONDS)
        return Answer(message, event.data, status) if message else None


async def _linger(chunks: AsyncIterator[bytes]) -> None:
    with suppress(TimeoutError, EgressError):
        async with asyncio.timeout(_LINGER_SECONDS):
            async for _ in chunks:
                pass
