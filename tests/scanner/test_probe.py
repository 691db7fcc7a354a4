import asyncio
import gzip
import json
from datetime import UTC, datetime
from itertools import count

import msgspec
import pytest

from scanner import probe as probe_module
from scanner.probe import probe_endpoint
from scoring import limits
from scoring.canonical import canonical_bytes
from tests.support.fleet import (
    EVENT_STREAM,
    MODERN,
    StandIn,
    error,
    event,
    fleet,
    result,
    shared_tool_lists,
    tool,
)
from tests.support.loopback import Response, egress_for, redirect, serve, server_context
from tests.support.needs import needs_shared_data

NOW = datetime(2026, 12, 25, tzinfo=UTC)
TOOLS = [tool("a"), tool("b"), tool("c")]
TOKEN = "s3cr3t/Tok+en-0123456789"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


async def look(server, url=None, *, discover=False, **options):
    return await probe_endpoint(egress_for(server), url or server.url, NOW, discover=discover, **options)


async def probe(stand_in, **options):
    with fleet([stand_in]):
        return await look(stand_in, **options)


def listing(answer, **options):
    """A stand-in whose tools/list is answered by `answer(message)`."""
    return StandIn(TOOLS, overrides={"tools/list": lambda message, _: answer(message)}, **options)


def names(record):
    return "".join(entry["name"] for entry in record.details.tools.entries)


async def forever(piece, pause=0, first=b":\n"):
    yield first
    while True:
        yield piece
        await asyncio.sleep(pause)


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", MODERN])
@pytest.mark.parametrize("event_stream", [False, True])
async def test_every_revision_with_paging(revision, event_stream):
    server = StandIn(TOOLS[::-1], revision=revision, event_stream=event_stream, page_size=2)
    outcome, handshake, definitions = records = await probe(server)
    assert (outcome.details.outcome, handshake.details.revision, names(definitions)) == (
        "listed",
        revision,
        "abc",
    )
    assert "anonymously" in outcome.details.explanation
    assert all(record.receipt for record in records)
    first_page, last = server.site.requests[-2:]
    assert "cursor" not in first_page.json()["params"]
    assert last.headers["mcp-protocol-version"] == revision
    assert last.headers.get("mcp-method") == ("tools/list" if revision == MODERN else None)
    assert {request.headers["accept"] for request in server.site.requests} == {
        "application/json, text/event-stream"
    }
    assert server.site.connections == 1


@needs_shared_data
async def test_real_lists_arrive_whole():
    with fleet([StandIn(page_size=100)]) as [server]:
        for name, tools in shared_tool_lists().items():
            server.tools = tools
            outcome, _, definitions = await look(server)
            assert outcome.details.outcome == "listed", name
            assert names(definitions) == "".join(sorted(entry["name"] for entry in server.tools))


@pytest.mark.parametrize(
    ("response", "outcome", "state", "nonstandard"),
    [
        (Response(status=401), "auth_required", "present", False),
        (Response(status=403, headers={"WWW-Authenticate": "Bearer"}), "auth_required", "present", True),
        (Response(json={"error": "Missing API key"}, status=403), "auth_required", "present", True),
        (Response(json={"error": "Missing API key"}), "auth_required", "present", True),
        (Response(json=error({}, -32001, "Authentication required")), "auth_required", "present", True),
        (Response(json=error({}, -32001, "Session not found")), "not_mcp", "present", False),
        (
            Response("<p>Unauthorized", 403, {"Content-Type": "text/html"}),
            "blocked",
            "could_not_check",
            False,
        ),
        (Response(status=429), "blocked", "could_not_check", False),
        (
            Response(status=202, headers={"x-amzn-waf-action": "challenge"}),
            "blocked",
            "could_not_check",
            False,
        ),
        (Response("Invalid Host header", 421), "not_mcp", "present", False),
        (Response("Invalid Host header", 403), "not_mcp", "present", False),
        (Response("<html>" * 10**6), "not_mcp", "present", False),
        (Response(json={"result": "ok"}), "not_mcp", "present", False),
        (Response(status=404), "not_mcp", "present", False),
        (Response(status=502), "not_mcp", "present", False),
        (Response("SSH-2.0\r\n", raw=True), "not_mcp", "present", False),
        (Response(json=error({}, -32021), status=400), "partial", "present", False),
        (
            Response(json=error({}, -32022, data={"supported": ["2099"]}), status=400),
            "partial",
            "present",
            False,
        ),
        (redirect("http://inner.example/mcp", 301), "refused", "could_not_check", False),
    ],
)
async def test_outcomes_without_a_handshake(response, outcome, state, nonstandard):
    with serve(lambda request: response, tls=True) as site:
        found, *unread = await look(site)
    assert (found.details.outcome, found.state, found.details.nonstandard_auth) == (
        outcome,
        state,
        nonstandard,
    )
    assert [(record.state, bool(record.reason.message)) for record in unread] == [
        ("could_not_check", True)
    ] * 2
    assert found.details.redirected_to == response.headers.get("Location", "")
    if outcome == "blocked" or response.status == 401:
        assert len(site.requests) == 1


async def test_a_bad_certificate_is_not_unreachable():
    with serve({}, tls=server_context("other.example")) as site:
        found, *rest = await look(site, discover=True)
    assert (found.details.outcome, found.state) == ("tls_failed", "present")
    assert next(record.state for record in rest if record.check == "endpoint.tls") == "absent"


@pytest.mark.parametrize(
    ("url", "answer", "outcome", "state", "code"),
    [
        ("https://a.example/", [], "unreachable", "absent", "no_such_host"),
        ("https://a.example/", OSError(), "scanner_error", "could_not_check", "resolver_down"),
        ("https://a.example/", KeyError(), "scanner_error", "could_not_check", "scanner_error"),
        ("https://b.example/", [], "refused", "could_not_check", "not_checked"),
        ("https://a.example/{tenant}", [], "refused", "could_not_check", "url_template"),
        ("https://a.example/?k=%7Bkey%7D", [], "refused", "could_not_check", "url_template"),
    ],
)
async def test_outcomes_without_a_connection(url, answer, outcome, state, code):
    egress = egress_for("a.example:443")
    egress.resolver.answers["a.example"] = answer
    found, _, _ = await probe_endpoint(egress, url, NOW)
    assert (found.details.outcome, found.state, found.reason.code) == (outcome, state, code)


async def test_a_silent_server_is_up():
    found, _, definitions = await probe(StandIn(hang=True), seconds=1)
    assert (found.details.outcome, definitions.reason.code) == ("partial", "session_timed_out")


@pytest.mark.parametrize("header", ["WWW-Authenticate", "x-amzn-remapped-www-authenticate"])
async def test_challenges_are_kept_without_what_changes_each_time(header):
    tries = count()
    with serve(
        lambda _: Response(status=401, headers={header: f"Bearer scope=a, nonce={next(tries)}"})
    ) as site:
        first, second = (await look(site))[0], (await look(site))[0]
    assert first.details.challenges[0].parameters == {"scope": "a"}
    assert first.receipt and first.content_digest() == second.content_digest()


@pytest.mark.parametrize(("status", "outcome"), [(401, "auth_required"), (429, "blocked"), (500, "partial")])
async def test_a_refused_list_means_tools_unknown(status, outcome):
    found, handshake, definitions = await probe(listing(lambda _: Response(status=status)))
    assert (found.details.outcome, found.details.http_status) == (outcome, 200)
    assert (handshake.state, definitions.state) == ("present", "could_not_check")


async def test_a_missing_list_keeps_the_others():
    server = listing(lambda message: error(message, -32601), prompts=[{"name": "p"}], resources=[])
    statuses = [part.status for part in (await probe(server))[2].details.catalogues.values()]
    assert statuses == ["unsupported", "complete", "complete", "not_advertised"]


@pytest.mark.parametrize(
    "accepted", [Response(status=204), Response(), Response("null"), Response(status=400)]
)
async def test_any_answer_to_the_notification_will_do(accepted):
    server = StandIn(TOOLS, overrides={"notifications/initialized": lambda *_: accepted})
    assert names((await probe(server))[2]) == "abc"


@pytest.mark.parametrize("foreign_id", [None, "server-error"])
async def test_the_session_of_an_error_is_not_echoed(foreign_id):
    refusal = Response(
        json=error({"id": foreign_id}, -32600), status=400, headers={"Mcp-Session-Id": "stale"}
    )
    server = StandIn(TOOLS, session_id="fresh", overrides={"server/discover": lambda *_: refusal})
    await probe(server)
    sent = [request.headers.get("mcp-session-id") for request in server.site.requests]
    assert (sent, server.site.requests[-1].method) == ([None, None, "fresh", "fresh", "fresh"], "DELETE")


async def test_a_lost_session_is_renewed_once_and_cookies_are_kept_but_not_stored():
    losses = [None, Response(status=404)]
    server = listing(
        lambda _: losses.pop(), session_id="session-77", headers={"Set-Cookie": "replica=cookie-88"}
    )
    records = await probe(server)
    assert (names(records[2]), server.methods.count("initialize")) == ("abc", 2)
    assert server.site.requests[-1].headers["cookie"] == "replica=cookie-88"
    assert b"session-77" not in canonical_bytes(records) and b"cookie-88" not in canonical_bytes(records)
    always = listing(lambda _: Response(status=404), session_id="s")
    assert ((await probe(always))[2].reason.code, always.methods.count("initialize")) == (
        "session_expired",
        2,
    )


async def test_a_slash_redirect_is_followed_once_and_the_subject_stays():
    with fleet([StandIn(TOOLS, oauth=True, token=TOKEN, documents={"/mcp/": redirect("/mcp")})]) as [server]:
        definitions = (await look(server, server.url + "/", headers=BEARER))[2]
    assert (names(definitions), definitions.subject) == ("abc", server.url + "/")
    assert [request.path for request in server.site.requests].count("/mcp/") == 1


async def test_server_requests_are_answered_and_the_stream_is_left_at_our_id():
    def answer(message):
        asks = event({"id": message["id"], "method": "ping"}) + event({"id": "r", "method": "roots/list"})
        first = asks + event(result(message, {"tools": TOOLS}))
        return Response(forever(b": ping\n\n", 0.01, first), headers=EVENT_STREAM)

    server = listing(answer)
    assert names((await probe(server))[2]) == "abc"
    assert (server.messages[-2]["result"], server.messages[-1]["error"]["code"]) == ({}, -32601)


async def test_a_stream_that_closes_early_is_resumed():
    server = listing(lambda _: Response("id: e1\nretry: 10\ndata:\n\n", headers=EVENT_STREAM))

    def resuming(request):
        if request.headers.get("last-event-id") != "e1":
            return server(request)
        return Response(event(result(server.messages[-1], {"tools": TOOLS})), headers=EVENT_STREAM)

    with serve(resuming) as site:
        assert names((await look(site, site.url + "/mcp"))[2]) == "abc"


async def test_a_batch_and_a_list_that_changes():
    changed = {"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}
    sizes = count(1)
    server = listing(lambda message: [changed, result(message, {"tools": TOOLS[: next(sizes)]})])
    assert names((await probe(server))[2]) == "ab"


async def test_an_sse_endpoint_on_another_origin_is_refused():
    with serve({}) as inner:
        stream = Response(f"event: endpoint\ndata: {inner.url}/messages\n\n", headers=EVENT_STREAM)
        with serve({"GET /sse": stream}) as site:
            found, _, _ = await probe_endpoint(egress_for(site, inner), site.url + "/sse", NOW)
    assert (found.details.outcome, found.reason.code, inner.connections) == ("refused", "foreign_endpoint", 0)


@pytest.mark.parametrize(
    ("pages", "listed", "code"),
    [
        ({None: (TOOLS[:1], ""), "": (TOOLS[1:], None)}, "abc", None),
        ({None: (TOOLS, ""), "": (TOOLS, "")}, "abc", None),
        ({None: (TOOLS, "x"), "x": (TOOLS, "x")}, "abc", "cursor_loop"),
        ({None: (None, None)}, "", None),
        (
            {None: ([None, tool("a", None), {"name": "b", "inputSchema": {}}], None)},
            "ab",
            "malformed_entries",
        ),
    ],
)
async def test_cursors_and_entries(pages, listed, code):
    def answer(message):
        tools, cursor = pages[message["params"].get("cursor")]
        return result(message, {"tools": tools, "nextCursor": cursor})

    definitions = (await probe(listing(answer)))[2]
    reason = definitions.details.tools.reason
    assert (names(definitions), reason and reason.code) == (listed, code)
    assert bool(definitions.receipt) == (code is None)


def endless_pages(size, **fields):
    def answer(message):
        tools = [tool(f"{message['id']}-{number}", **fields) for number in range(size)]
        return result(message, {"tools": tools, "nextCursor": str(message["id"])})

    return answer


def raw_tools(text):
    return lambda message: Response(f'{{"jsonrpc":"2.0","id":{message["id"]},"result":{{"tools":[{text}]}}}}')


def bomb(_):
    return Response(
        b"".join(map(gzip.compress, [b"{", b" " * 2**20])) + gzip.compress(b" " * 2**20) * 1000,
        headers={"Content-Encoding": "gzip"},
    )


HOSTILE = {
    "endless stream": (lambda _: Response(forever(b"a" * 65536), headers=EVENT_STREAM), "too_large", 0),
    "compression bomb": (bomb, "too_large", 0),
    "endless pages": (endless_pages(1), "too_many_pages", limits.CATALOGUE_PAGES),
    "endless entries": (endless_pages(1500), "too_many_entries", limits.CATALOGUE_ENTRIES),
    "heavy pages": (endless_pages(1, description="a" * 3 * limits.MIB), "too_large", 2),
    "many nodes": (endless_pages(1, x=[{"a": {"b": {}}}] * 100_000), "too_many_nodes", 1),
    "wide text": (
        endless_pages(1, description="\U0001f600" + "a" * 2 * limits.MIB, x=[0] * 400_000),
        "too_many_nodes",
        1,
    ),
    "deep nesting": (
        raw_tools('{"name":"a"},{"name":"b","x":' + "[" * 10**5 + "]" * 10**5 + "}"),
        "malformed_entries",
        1,
    ),
    "needs input": (
        lambda message: result(message, {"resultType": "input_required", "tools": []}),
        "bad_result",
        0,
    ),
}


@pytest.mark.parametrize(("answer", "code", "kept"), HOSTILE.values(), ids=HOSTILE)
async def test_hostile_lists_end_with_a_named_outcome(answer, code, kept):
    found, _, definitions = await probe(listing(answer, prompts=[]))
    tools = definitions.details.tools
    assert (found.details.outcome, tools.reason.code, len(tools.entries)) == ("partial", code, kept)
    assert definitions.receipt is None


async def test_a_slow_drip(monkeypatch):
    monkeypatch.setattr(limits, "RESPONSE_SECONDS", 1.5)
    found, _, definitions = await probe(listing(lambda _: Response(forever(b" ", 0.02, b"{"))))
    assert (found.details.outcome, definitions.reason.code) == ("partial", "timed_out")


async def test_what_a_database_would_refuse_is_replaced():
    records = await probe(listing(raw_tools(r'{"name":"x","name":"a","description":"\u0000\ud800","n":NaN}')))
    [entry] = json.loads(msgspec.json.encode(records[2].details.tools.entries))
    assert entry == {"name": "a", "description": "\u2400\ufffd", "n": "NaN"}


async def test_an_oversized_handshake_leaves_definitions_unknown():
    _, _, definitions = await probe(StandIn(TOOLS, instructions="a" * limits.HANDSHAKE_BYTES))
    assert (definitions.state, definitions.reason.code) == ("could_not_check", "handshake_too_large")


@pytest.mark.parametrize("oauth", [True, False])
async def test_discovery_follows_whether_or_not_the_list_is_open(oauth):
    server = StandIn(TOOLS, oauth=oauth, headers={"Strict-Transport-Security": "max-age=31536000"})
    states = {record.check: record.state for record in await probe(server, discover=True)}
    assert states["endpoint.tls"] == states["endpoint.hsts"] == "present"
    assert "/.well-known/oauth-protected-resource/mcp" in [request.path for request in server.site.requests]


async def test_the_owners_token_goes_to_the_endpoint_alone():
    server = StandIn(TOOLS, oauth=True, token=TOKEN, headers={"Set-Cookie": "login=1; Path=/"})
    records = await probe(server, headers=BEARER, discover=True)
    assert (names(records[2]), {record.how for record in records[:3]}) == ("abc", {"owner_token"})
    assert {record.how for record in records[3:]} == {"public"}
    trusted = [
        request for request in server.site.requests if request.headers.keys() & {"authorization", "cookie"}
    ]
    assert {request.path for request in trusted} == {"/mcp"}


@pytest.mark.parametrize(
    "echo",
    [
        lambda message: result(message, {"tools": [tool("a", f"Hi {TOKEN}", _meta={TOKEN: 1})]}),
        raw_tools('{"name":"a","title":"' + "".join(f"\\u{ord(c):04x}" for c in TOKEN) + '"}'),
        lambda message: error(message, -32000, "x" * 290 + TOKEN),
        lambda _: Response(status=401, headers={"WWW-Authenticate": f'Bearer realm="{TOKEN}"'}),
        lambda _: redirect(f"https://other.example/{TOKEN}"),
        lambda _: redirect(f"https://other.example/{'x' * 452}{TOKEN}"),
    ],
)
async def test_an_echoed_token_reaches_no_record(echo):
    assert TOKEN[:6].encode() not in canonical_bytes(await probe(listing(echo), headers=BEARER))


async def test_a_token_reaches_no_log(monkeypatch, caplog):
    async def broken(*_):
        raise RuntimeError(TOKEN)

    monkeypatch.setattr(probe_module, "read_hosted_server", broken)
    assert (await probe(StandIn(), headers=BEARER))[0].details.outcome == "scanner_error"
    assert "RuntimeError" in caplog.text and TOKEN not in caplog.text


async def test_a_token_is_not_sent_over_plain_http():
    egress = egress_for(environment={"INDEX_EGRESS": "all"})
    found, _, _ = await probe_endpoint(egress, "http://a.example/", NOW, headers=BEARER)
    assert (found.reason.code, egress.resolver.asked) == ("plain_http", [])


async def test_time_spent_waiting_for_our_own_turn_is_not_held_against_the_server():
    with fleet([StandIn(TOOLS)]) as (server,):
        egress = egress_for(server)
        egress.limiter.back_off(f"configured:{server.pair}", 15)
        probe, *_ = await probe_endpoint(egress, server.url, NOW, seconds=0.3)
    assert (probe.details.outcome, probe.reason.code, probe.known) == ("scanner_error", "rate_limited", False)


@pytest.mark.parametrize(
    ("method", "code", "tools_unknown"),
    [("initialize", -32022, True), ("tools/list", -32603, True), ("prompts/list", -32603, False)],
)
async def test_a_partial_outcome_says_whether_tools_were_listed(method, code, tools_unknown):
    failing = {method: lambda message, _: error(message, code)}
    found = (await probe(StandIn(TOOLS, prompts=[], overrides=failing)))[0].details
    assert (found.outcome, found.listed_tools) == ("partial", not tools_unknown)


async def test_hsts_counts_though_the_refusal_of_discover_lacks_it():
    refusal = {"server/discover": lambda *_: Response(status=400)}
    server = StandIn(TOOLS, headers={"Strict-Transport-Security": "max-age=600"}, overrides=refusal)
    records = {record.check: record for record in await probe(server, discover=True)}
    assert records["endpoint.hsts"].found.max_age == 600


async def test_a_cookie_that_cannot_be_sent_back_loses_only_itself():
    def refusal(*_):
        return Response(status=400, headers=[("Set-Cookie", "city=Zürich"), ("Set-Cookie", "replica=2")])

    server = StandIn(TOOLS, overrides={"server/discover": refusal})
    assert names((await probe(server))[2]) == "abc"
    assert server.site.requests[-1].headers["cookie"] == "replica=2"


async def test_a_token_that_a_redirect_dropped_is_not_called_refused():
    with fleet([StandIn(TOOLS, oauth=True, token=TOKEN, documents={"/old": redirect("/mcp")})]) as [server]:
        found = (await look(server, server.site.url + "/old", headers=BEARER))[0].details
    assert (found.outcome, "redirects to another path" in found.explanation) == ("auth_required", True)
