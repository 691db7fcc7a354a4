"""The events are the same however the bytes arrive, and whichever line end the server uses."""

import random
import re
import zlib

from scanner.mcp.events import EventParser
from tests.fuzz.properties import assert_storable

SEEDS = [
    b'event: message\ndata: {"jsonrpc":"2.0","id":1,"result":{}}\n\n',
    b"\xef\xbb\xbfevent: endpoint\r\ndata: /messages?session=1\r\n\r\n: keep-alive\r\n\r\n",
    b'id: 7\rretry: 250\rdata:\r\rdata: {"a":\rdata: "\xe2\x80\xa8"}\r\r',
    b"event: ping\ndata: 1\n\ndata\n\nid\ndata: the last blank line is missing",
]
WORDS = ["data:", "event:", "id:", "retry:", "message", "endpoint", "\r\n", "\n\n", "\ufeff", "\u2028"]


def read(chunks):
    parser = EventParser()
    events = [event for chunk in chunks for event in parser.feed(chunk)]
    return [*events, *parser.finish()], parser.last_id, parser.retry_seconds


def check(data):
    whole = read([data])
    cuts = sorted(random.Random(zlib.crc32(data)).choices(range(len(data) + 1), k=6))
    assert read(data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)) == whole
    assert read(data[place : place + 1] for place in range(len(data))) == whole
    assert read([re.sub(rb"\r\n|\r", b"\n", data)]) == whole
    for event in whole[0]:
        assert event.name in ("message", "endpoint")
        assert event.data.strip()
    assert_storable(whole[1:])
