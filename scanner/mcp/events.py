"""Server-sent events, split as bytes: text splitting would also cut at a raw U+2028 inside JSON."""

from collections.abc import Iterator
from typing import NamedTuple

from scoring import limits


class Event(NamedTuple):
    """`data` is None for an event that was too large to keep."""

    name: str
    data: bytes | None


class EventParser:
    def __init__(self) -> None:
        self.last_id = ""
        self.retry_seconds: float | None = None
        self._line = bytearray()
        self._data = bytearray()
        self._name = ""
        self._after_cr = self._overlong = False

    def feed(self, chunk: bytes) -> Iterator[Event]:
        if not chunk:
            return
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        for piece in chunk.splitlines(keepends=True):
            self._line += piece
            if piece.endswith((b"\n", b"\r")):
                line = bytes(self._line).rstrip(b"\r\n").removeprefix(b"\xef\xbb\xbf")
                self._line.clear()
                if line:
                    self._field(line)
                else:
                    yield from self._dispatch()
            if len(self._line) + len(self._data) > limits.RESPONSE_BYTES:
                if not self._overlong:
                    yield Event("message", None)
                self._overlong = True
                self._data.clear()
                # The rest of this line reads as a comment.
                self._line[:] = b":" if self._line else b""

    def finish(self) -> Iterator[Event]:
        """Some servers close the stream without the last blank line."""
        yield from self.feed(b"\r\n\r\n")

    def _field(self, line: bytes) -> None:
        name, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if name == b"data":
            self._data += value + b"\n"
        elif name == b"event":
            self._name = value[:64].decode("ascii", "replace").strip()
        elif name == b"id" and b"\x00" not in value:
            self.last_id = value[:1024].decode("ascii", "replace")
        elif name == b"retry" and value.isdigit() and len(value) < 10:
            self.retry_seconds = int(value) / 1000

    def _dispatch(self) -> Iterator[Event]:
        event = Event(self._name or "message", bytes(self._data[:-1]))
        wanted = event.name in ("message", "endpoint") and self._data.strip() and not self._overlong
        self._data.clear()
        self._name, self._overlong = "", False
        if wanted:
            yield event
