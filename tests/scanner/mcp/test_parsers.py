import csv
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scanner.mcp.challenges import parse_challenges
from scanner.mcp.events import EventParser
from scanner.mcp.messages import Call
from scoring import limits
from tests.support.needs import SHARED_DATA, needs_shared_data


@pytest.mark.parametrize("method", ["tools/call", "resources/read", "prompts/get", "ping"])
def test_nothing_but_handshakes_and_lists_can_be_sent(method):
    with pytest.raises(ValueError, match="never sends"):
        Call(method, 1, {})


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (["Bearer"], [("bearer", {})]),
        (['BEARER Realm = "a, \\"b\\"",scope=""'], [("bearer", {"realm": 'a, "b"', "scope": ""})]),
        (
            ['Basic realm="a", Bearer error=x', "DPoP"],
            [("basic", {"realm": "a"}), ("bearer", {"error": "x"}), ("dpop", {})],
        ),
        (
            ["Bearer uri=https://a.example/?b=c scope=read write"],
            [("bearer", {"uri": "https://a.example/?b=c", "scope": "read write"})],
        ),
        (["Negotiate YWJj==, NTLM YQ=, Bearer abc"], [("negotiate", {}), ("ntlm", {}), ("bearer", {})]),
        (['Bearer a="1" b="2", a="3", c="open'], [("bearer", {"a": "1", "b": "2", "c": "open"})]),
        (['realm="no scheme"', "", ",,"], []),
    ],
)
def test_challenges(headers, expected):
    assert [(found.scheme, found.parameters) for found in parse_challenges(headers)] == expected


@given(st.text(alphabet='ab =,"\\\t\x00'))
def test_any_header_parses(header):
    assert all(found.scheme and "\x00" not in found.scheme for found in parse_challenges([header]))


@needs_shared_data
def test_real_challenges():
    lines = (SHARED_DATA / "endpoints/www-authenticate.tsv").read_text().splitlines()
    headers = [
        row["www_authenticate"] for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    ]
    assert headers
    for header in headers:
        [found] = parse_challenges([header])
        assert (found.scheme, found.parameters) == ("bearer", dict(re.findall(r'(\w+)="([^"]*)"', header)))


@given(st.sampled_from(["\n", "\r", "\r\n"]), st.integers(1, 40))
def test_events_do_not_depend_on_line_ends_or_chunking(newline, size):
    text = "\ufeffdata: a\u2028b\ndata:  c\n\n: hi\n\n"
    text += "event: ping\ndata: x\n\nid: 7\nretry: 20\ndata:\n\ndata:end"
    stream, parser = text.replace("\n", newline).encode(), EventParser()
    events = [event for at in range(0, len(stream), size) for event in parser.feed(stream[at : at + size])]
    assert [event.data.decode() for event in [*events, *parser.finish()]] == ["a\u2028b\n c", "end"]
    assert (parser.last_id, parser.retry_seconds) == ("7", 0.02)


def test_an_oversized_event_loses_only_itself():
    parser = EventParser()
    chunks = [b"data: ", *[b"a" * limits.MIB] * 9, b"\n", b"data: more\n\ndata: next\n\n"]
    assert [event.data for chunk in chunks for event in parser.feed(chunk)] == [None, b"next"]


def test_an_id_with_a_nul_is_ignored():
    parser = EventParser()
    list(parser.feed(b"id: 1\nid: 2\x00\n"))
    assert parser.last_id == "1"


def test_an_empty_chunk_inside_a_line_end_does_not_end_the_event():
    parser = EventParser()
    chunks = (b"data: a\r", b"", b"\ndata: b\r\n\r\n")
    assert [event.data for chunk in chunks for event in parser.feed(chunk)] == [b"a\nb"]
