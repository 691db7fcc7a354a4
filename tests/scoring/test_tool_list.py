import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring import limits
from scoring.evidence.surface import Catalogue, ListStatus
from scoring.tool_list import ToolListError, read_tool_list

TOOLS = [
    {
        "name": "get_café",
        "description": "Uses ``` and ]} and\ndata: HTTP/1.1 200 OK",
        "inputSchema": {"type": "object"},
    },
    {"name": "delete_item", "inputSchema": True},
]
EXPECTED = Catalogue(ListStatus.COMPLETE, tuple(TOOLS))


def dump(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


def reply(tools, **more):
    return {"jsonrpc": "2.0", "id": 1, "result": {"tools": tools, **more}}


LINE, PRETTY = dump(reply(TOOLS)), dump(reply(TOOLS), indent=2)
PAGES = [reply(TOOLS[:1], nextCursor="2"), reply(TOOLS[1:], nextCursor=None)]
HEAD = "HTTP/1.1 200 OK\nContent-Type: application/json\nX-Odd: [{\n\n"
NOTIFICATION = '{"jsonrpc": "2.0", "method": "notifications/message"}'
FORMS = {
    "reply": PRETTY,
    "result": dump({"tools": TOOLS}),
    "bare array": dump(TOOLS),
    "one tool a line": "\n".join(map(dump, TOOLS)),
    "capture": dump({"package": "a", "initialize": {}, "tools": TOOLS, "prompts": []}),
    "array of pages": dump(PAGES),
    "JSON Lines": "\n".join([NOTIFICATION, *map(dump, PAGES), '{"id": 9, "error": {"code": -32601}}', ""]),
    "joined pages": "".join(dump(page, indent=1) for page in PAGES),
    "SSE": f": ping\n\nevent: endpoint\ndata: /m?a=[\n\nid: 1\ndata:\n\n"
    f"data: {NOTIFICATION}\n\nevent: message\ndata:{LINE}\n\n",
    "SSE over lines": "".join(f"data: {line}\n" for line in PRETTY.split("\n")),
    "SSE without blank lines": f"data: /m\ndata: {dump(PAGES[0])}\ndata: {dump(PAGES[1])}\ndata: [DONE]",
    "curl -i": "HTTP/1.1 100 Continue\n\n" + HEAD + PRETTY,
    "curl -i twice": "".join(HEAD + dump(page) for page in PAGES),
    "curl -i with SSE": f"HTTP/2 200 \ncontent-type: text/event-stream\n\nevent: message\ndata: {LINE}\n\n",
    "Markdown": f"```json\n{PRETTY}\n```",
    "Markdown in prose": f"[Note] I ran:\n```sh\ncurl -d '{{}}'\n```\n"
    f"and got:\n  ~~~\n{HEAD}{LINE}\n  ~~~\nThanks!",
    "SDK dump": dump([{"title": None, "annotations": None} | tool for tool in TOOLS]).replace(
        "inputS", "input_s"
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_list_however_it_is_saved(form):
    for line_end in ("\n", "\r\n", "\r"):
        text = FORMS[form].replace("\n", line_end)
        assert read_tool_list(text) == read_tool_list(text.encode("cp1252")) == EXPECTED
        for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
            assert read_tool_list(text.encode(encoding)) == EXPECTED
            assert read_tool_list(f"\ufeff{text}".encode(encoding)) == EXPECTED


def test_a_remaining_cursor_makes_the_list_partial():
    catalogue = read_tool_list(dump(PAGES[0]))
    assert (catalogue.status, catalogue.reason.code) == (ListStatus.PARTIAL, "more_pages")


@pytest.mark.parametrize("text", ["[]", '{"tools": []}'])
def test_an_empty_list_is_complete(text):
    assert read_tool_list(text) == Catalogue(ListStatus.COMPLETE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "empty"),
        ('{"error": {"code": -32601, "message": "No\\u001b method"}}', "error -32601.*No<U.001B> method"),
        ('HTTP/1.1 401 Unauthorized\n\n{"error": "invalid_token"}', "HTTP 401.*invalid_token"),
        ("HTTP/1.1 502 Bad Gateway\nServer: a\n\n", "HTTP 502"),
        ("<!doctype html><p>Sign in", "HTML"),
        ('{"mcpServers": {}}', "client configuration"),
        ('{"name": "a-package", "description": "Not a tool"}', "no tool list"),
        ('{"tools": null}', "not an array"),
        ('{"result": {"protocolVersion": "1", "capabilities": {"tools": {}}}}', "initialize"),
        ("[1, 2]", "no tool list"),
        ("null", "no tool list"),
        ('[{"name": "Ada", "age": 36}]', "no tool list"),
        ('[{"name": "a", "description": "A"}, {"name": "b", "arguments": []}]', "list of prompts"),
        ('[{"name": "a", "description": "A", "uri": "file:///a"}]', "list of resources"),
        ('[{"name": "a", "uri": "file:///a"}]', "list of resources"),
        ('[{"name": "a", "title": "A", "uriTemplate": "file:///{a}"}]', "list of resource templates"),
        ('{"resourceTemplates": []}', "list of resource templates"),
        ('{"name": "a", "arguments": []}\n{"name": "b"}', "list of prompts"),
        ('{"tools": [{"title": "a"}]}', 'has no "name"'),
        ('{"tools": [], "nextCursor": "2"}', "nextCursor"),
        ('{"tools": [\n  {"name": "a"} {}]}', "line 2, column 17"),
        ('Look:\r\n```json\r\n{"tools":\r\n [,]}\r\n```', "line 4, column 3"),
        ('HTTP/2 200\na: b\n\nevent: message\ndata: {"tools": ?}\n', "line 5, column 17"),
        ('{"tools": []}\n{"tools": [{"name": "cut', "line 2, column 21"),
    ],
)
def test_an_error_names_its_cause(text, cause):
    with pytest.raises(ToolListError, match=cause):
        read_tool_list(text)


@pytest.mark.parametrize(
    "text", ["```\n" + "`" * 300_000 + "x", "]HTTP/1.1 200 " * 40_000 + '"'], ids=["fence", "status"]
)
def test_text_that_invites_backtracking_is_refused(text):
    with pytest.raises(ToolListError):
        read_tool_list(text)


def test_the_size_limit_is_named():
    assert read_tool_list(b"[]".ljust(limits.UPLOAD_BYTES)).was_read
    with pytest.raises(ToolListError, match="8 MiB"):
        read_tool_list(b"[]".ljust(limits.UPLOAD_BYTES + 1))


@given(st.sampled_from(sorted(FORMS)), st.integers(0, 400), st.integers(0, 9), st.binary(max_size=4))
def test_damage_gives_a_list_or_one_clear_line(form, start, lost, inserted):
    data = FORMS[form].encode()
    try:
        assert read_tool_list(data[:start] + inserted + data[start + lost :]).was_read
    except ToolListError as error:
        assert str(error).isprintable()


def test_a_line_without_a_schema_is_not_lost_among_one_tool_a_line():
    catalogue = read_tool_list('{"name": "a", "description": "A"}\n{"name": "b", "inputSchema": {}}')
    assert [entry["name"] for entry in catalogue.entries] == ["a", "b"]


def test_a_keep_alive_after_the_first_page_does_not_complete_the_list():
    text = 'data: {"tools": [{"name": "a"}], "nextCursor": "2"}\n\nevent: ping\ndata: []\n\n'
    assert read_tool_list(text).status is ListStatus.PARTIAL


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"error": {"code": -32603}, "result": {"tools": []}}', "JSON-RPC error -32603"),
        ("HTTP/1.1 401 Unauthorized\n\n[]", "HTTP 401"),
    ],
)
def test_a_failure_with_an_empty_list_is_no_score_of_zero(text, cause):
    with pytest.raises(ToolListError, match=cause):
        read_tool_list(text)


def test_a_tool_with_a_schema_is_a_tool_whatever_else_it_has():
    assert read_tool_list('[{"name": "a", "inputSchema": {}, "uri": "ui://a", "arguments": []}]').entries
