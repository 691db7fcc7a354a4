from datetime import UTC, datetime

import pytest

from scanner.documentation import fetch_pages, read_text
from scanner.documentation.collector import PAGES
from scoring.evidence.record import Observer, Receipt, State
from tests.support.loopback import Response, egress_for, redirect, serve

NOW = datetime(2026, 12, 25, tzinfo=UTC)
OBSERVER = Observer("https://mcp.acme.example/mcp", NOW)
STATEMENT = "Refunds require approval."


def html(body, status=200):
    return Response(body, status, {"Content-Type": "text/html"})


async def fetch(routes, *paths):
    with serve(routes) as site:
        async with egress_for(site).client() as client:
            return await fetch_pages(client, OBSERVER, [site.url + path for path in paths])


@pytest.mark.parametrize(
    "page",
    [
        html(f"<script src=a.js></script><h1>Docs</h1><p>{STATEMENT}"),
        html(f"<p>Payouts don’t need approval.<p>{STATEMENT}".encode("cp1252")),
        Response(STATEMENT.encode("utf-16"), headers={"Content-Type": "text/markdown"}),
    ],
)
async def test_a_page_gives_its_passages_and_a_receipt(page):
    [record] = await fetch({"/docs": redirect("/docs/"), "/docs/": page}, "/docs", "/docs")
    assert [passage.text for passage in record.found.passages] == [STATEMENT]
    assert record.key.endswith("/docs")
    assert (record.receipt.source_url, record.receipt.passage) == (record.key + "/", STATEMENT)


@pytest.mark.parametrize(
    ("page", "state", "code"),
    [
        (
            html("<div id=root>Loading…</div><script src=a.js></script>"),
            State.COULD_NOT_CHECK,
            "script_shell",
        ),
        (html("<noscript>Turn scripts on.</noscript>"), State.COULD_NOT_CHECK, "script_shell"),
        (html("<p>Welcome back.<input type=password>"), State.COULD_NOT_CHECK, "login_wall"),
        (redirect("/login?next=/docs"), State.COULD_NOT_CHECK, "login_wall"),
        (html(STATEMENT, 401), State.COULD_NOT_CHECK, "login_wall"),
        (html(STATEMENT, 403), State.COULD_NOT_CHECK, "http_status"),
        (
            Response("%PDF", headers={"Content-Type": "application/pdf"}),
            State.COULD_NOT_CHECK,
            "unsupported_format",
        ),
        (redirect("https://elsewhere.example/"), State.COULD_NOT_CHECK, "redirect_refused"),
        (html(STATEMENT, 404), State.ABSENT, "not_found"),
    ],
)
async def test_a_page_that_was_not_read_says_why_and_spoils_no_other(page, state, code):
    bad, good = await fetch({"/docs": page, "/login": html("Hi."), "/b": html(STATEMENT)}, "/docs", "/b")
    assert (bad.state, bad.reason.code, bad.receipt) == (state, code, None)
    assert good.found.passages


async def test_pages_past_the_limit_are_recorded_as_unread():
    records = await fetch(lambda _: html(STATEMENT), *(f"/{number}" for number in range(PAGES + 1)))
    assert [record.known for record in records] == [True] * PAGES + [False]


def test_a_readme_keeps_the_receipt_of_its_release():
    receipt = Receipt("packages", "1", "https://registry.example/a", "0" * 64, NOW, bound_to={"name": "a"})
    record = read_text(OBSERVER, STATEMENT, receipt=receipt)
    assert (record.key, record.receipt.bound_to, record.receipt.passage) == (
        "readme",
        {"name": "a"},
        STATEMENT,
    )


def test_no_match_an_empty_readme_and_an_overlong_one_stay_apart():
    assert read_text(OBSERVER, "A weather server.").found.passages == ()
    assert read_text(OBSERVER, " \n").state is State.ABSENT
    for text in "x" * 600_000, "A. " * 11_000:
        assert read_text(OBSERVER, text).reason.code == "too_large"


async def test_oauth_that_is_kept_for_the_hosted_service_earns_a_package_nothing():
    text = "The server supports OAuth.\n\nIt has tools.\n\nOAuth is not available over stdio."
    [page] = await fetch({"/": Response(text)}, "/")
    assert [passage.rule for passage in page.found.passages] == ["credentials.oauth"]
    assert read_text(OBSERVER, text).found.passages == ()
