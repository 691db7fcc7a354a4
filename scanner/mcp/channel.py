"""What a session needs of a transport, and the part shared by those with one long stream of replies."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import suppress

from scanner.mcp.errors import Ended, Oversized, SessionError, Silent
from scanner.mcp.messages import Answer, Call, Inbox
from scoring import limits
from scoring.evidence.surface import Transport


class Channel(ABC):
    """Every failure is a SessionError."""

    transport: Transport

    def __init__(self, inbox: Inbox) -> None:
        self.inbox = inbox

    @abstractmethod
    async def request(self, call: Call, seconds: float) -> Answer: ...

    @abstractmethod
    async def notify(self, call: Call, seconds: float) -> None: ...

    def patience(self, seconds_left: float) -> float:
        """How long to wait for one answer."""
        return min(limits.RESPONSE_SECONDS, seconds_left)

    async def listen(self, seconds: float) -> None:
        """Wait for word that a list has changed, where the server can speak unasked."""
        return

    async def restart(self) -> bool:
        """Start the server afresh, where that is possible."""
        return False


class StreamChannel(Channel):
    """Answers arrive on one stream, in any order. A frame of None was too large to keep."""

    _frames: AsyncIterator[bytes | None]
    _reading: asyncio.Future[bytes | None] | None = None

    @abstractmethod
    async def send(self, message: bytes, seconds: float) -> None: ...

    async def notify(self, call: Call, seconds: float) -> None:
        await self.send(call.encode(), seconds)

    async def request(self, call: Call, seconds: float) -> Answer:
        try:
            async with asyncio.timeout(seconds):
                await self.send(call.encode(), seconds)
                while True:
                    if answer := await self._receive(call, seconds):
                        return answer
        except TimeoutError:
            raise Silent(f"The server did not answer {call.method} in time.") from None

    async def listen(self, seconds: float) -> None:
        with suppress(TimeoutError, SessionError):
            async with asyncio.timeout(seconds):
                while not self.inbox.changed:
                    await self._receive(None, seconds)

    async def stop_reading(self) -> None:
        if reading := self._reading:
            self._reading = None
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)

    async def _receive(self, call: Call | None, seconds: float) -> Answer | None:
        # Shielded, because giving up on one answer must not end the stream for the next.
        self._reading = self._reading or asyncio.ensure_future(self._next_frame())
        frame = await asyncio.shield(self._reading)
        self._reading = None
        if frame is None:
            raise too_large()
        message = self.inbox.answer_in(frame, call)
        for reply in self.inbox.owed_replies():
            await self.send(reply, seconds)
        return Answer(message, frame) if message else None

    async def _next_frame(self) -> bytes | None:
        try:
            return await anext(self._frames)
        except StopAsyncIteration:
            raise self.ended() from None

    @abstractmethod
    def ended(self) -> Ended: ...


def too_large() -> Oversized:
    return Oversized(
        f"One reply is larger than {limits.RESPONSE_BYTES // limits.MIB} MiB; split it into pages."
    )
